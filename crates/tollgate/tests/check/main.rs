//! The checker finds what is wrong with a script, and nothing in one that is right.

mod fixes;
mod hosts;
#[path = "../estimate/inputs.rs"]
#[allow(dead_code, reason = "the tests of the estimator use the rest")]
mod inputs;
mod limits;
mod marked;
#[path = "../estimate/scripts.rs"]
#[allow(dead_code, reason = "the tests of the estimator use the rest")]
mod scripts;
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
