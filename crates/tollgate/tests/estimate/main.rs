//! Bounds are sound and close, and where there is none the reason is the right one.

mod bounds;
mod inputs;
mod rules;
mod scripts;
mod soundness;

use serde::de::IgnoredAny;
use tollgate::{Json, Limits, Program, Vm};

/// What a run costs, whether it succeeds or not, and whether it does.
fn run(program: &Program, input: &str, limit: u64) -> (u64, bool) {
    match Vm::new(program, Limits::default().cost(limit)).run::<IgnoredAny>(&Json(input)) {
        Ok(outcome) => (outcome.cost, true),
        Err(error) => (error.cost(), false),
    }
}
