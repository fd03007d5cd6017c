//! The subcommands. Each is a struct of its arguments with an `execute` method.

pub mod check;
pub mod completions;
pub mod estimate;
pub mod fmt;
pub mod guide;
pub mod inspect;
pub mod lsp;
pub mod prices;
pub mod profile;
pub mod replay;
pub mod run;
pub mod test;
