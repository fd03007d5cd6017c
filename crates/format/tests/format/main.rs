//! The formatter, through its one function.

mod limits;
mod properties;
mod style;

#[track_caller]
fn formatted(text: &str) -> String {
    tollgate_format::format(text).unwrap_or_else(|errors| panic!("{}:\n{text}", errors[0].message))
}
