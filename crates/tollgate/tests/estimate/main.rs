//! Bounds are sound and close, and where there is none the reason is the right one.

mod bounds;
mod ceilings;
mod guards;
mod inputs;
mod library;
mod plugins;
mod recursion;
mod rules;
mod schemas;
mod scripts;
mod searches;
mod sizes;
mod soundness;
mod texts;

use serde::de::IgnoredAny;
use serde_json::Value;
use tollgate::{Engine, Json, Limits, Program, Schema, Vm};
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

fn schema(json: &Value) -> Schema {
    Schema::parse(json.to_string()).unwrap()
}

fn bound(script: &str, schema: &Schema) -> u64 {
    let estimate = Engine::new().compile("test", script).unwrap().estimate(schema);
    estimate.bound().unwrap_or_else(|why| panic!("{script}: {why}"))
}

/// Holds a script's bound between its cost for an input and so many times that, with one error to spare.
#[track_caller]
fn assert_within(times: u64, script: &str, schema: &Schema, input: &Value) {
    let (cost, _) = run(&Engine::new().compile("test", script).unwrap(), &input.to_string(), 100_000_000);
    let bound = bound(script, schema);
    assert!((cost..=times * cost + one_error()).contains(&bound), "{script} costs {cost}, and its bound is {bound}");
}
