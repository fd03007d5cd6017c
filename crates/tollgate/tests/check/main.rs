//! The checker finds what is wrong with a script, and nothing in one that is right.

mod fixes;
mod hosts;
mod limits;
mod marked;
mod shapes;
mod uses;

use tollgate::{Diagnostic, Engine, Program, Report, Schema};

fn shop() -> Schema {
    Schema::parse(include_str!("scripts/shop.schema.json")).unwrap()
}

fn compile(script: &str) -> Program {
    Engine::new().compile("test", script).unwrap_or_else(|error| panic!("{script}\n{error}"))
}

/// Its message and its help.
fn words(diagnostic: &Diagnostic) -> String {
    [diagnostic.message()].into_iter().chain(diagnostic.help()).collect::<Vec<_>>().join("; ")
}

fn all_words(report: &Report) -> Vec<String> {
    report.diagnostics().iter().map(words).collect()
}
