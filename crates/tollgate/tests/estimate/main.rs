//! Bounds are sound and close, and where there is none the reason is the right one.

mod bounds;
mod inputs;
mod rules;
mod schemas;
mod scripts;
mod searches;
mod soundness;
mod texts;

use serde::de::IgnoredAny;
use tollgate::{Json, Limits, Program, Vm};
use tollgate_cost::{PriceList, Rate};

/// What every bound allows for a run that fails.
fn one_error() -> u64 {
    PriceList::V1.rate(Rate::Error).of(1)
}

/// What a run costs, whether it succeeds or not, and whether it does.
fn run(program: &Program, input: &str, limit: u64) -> (u64, bool) {
    match Vm::new(program, Limits::default().cost(limit)).run::<IgnoredAny>(&Json(input)) {
        Ok(outcome) => (outcome.cost, true),
        Err(error) => (error.cost(), false),
    }
}
