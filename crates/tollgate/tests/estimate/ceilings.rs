//! No line of a run that succeeds costs more than its own bound, whether or not the script has one.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::json;
use tollgate::{Engine, Estimator, Json, Limits, Price, Program, Schema, Value, Vm};

use crate::inputs::{Dice, Maker};
use crate::{schema, scripts};

/// By line: its bound, or the first reason why it has none. There are no lines if the analysis was cut short.
fn ceilings(script: &str, program: &Program, schema: &Schema) -> BTreeMap<usize, Result<u64, String>> {
    let (_, ceilings) = Estimator::new().allowance(300_000).ceilings(program, schema);
    let line = |offset: u32| script[..offset as usize].matches('\n').count() + 1;
    ceilings.into_iter().map(|it| (line(it.line.start), it.bound.map_err(|causes| causes[0].reason.clone()))).collect()
}

/// By line: what it cost, if the run succeeds.
fn costs(program: &Program, input: &str) -> Option<BTreeMap<usize, u64>> {
    let mut vm = Vm::new(program, Limits::default().cost(300_000));
    vm.set_profiling(true);
    vm.run::<IgnoredAny>(&Json(input)).ok()?;
    Some(vm.profile()?.lines().iter().map(|line| (line.line, line.cost)).collect())
}

#[test]
fn a_line_has_a_bound_of_its_own_or_a_reason_of_its_own() {
    let script = "var n = 0\nfor x in input.few {\n  n += 1\n}\nfor x in input.many {\n  n += 1\n}\nif input.few.len() > 3 {\n  n = 1\n} else {\n  input.few.reversed()\n}\nnull";
    let program = Engine::new().compile("test", script).unwrap();
    let list = |most: serde_json::Value| json!({"type": "array", "items": {"type": "null"}, "maxItems": most});
    let root = json!({"type": "object", "properties": {"few": list(10.into()), "many": {"type": "array"}}});
    let found = ceilings(script, &program, &schema(&root));
    let real = costs(&program, &json!({"few": vec![(); 10], "many": []}).to_string()).unwrap();
    assert_eq!((&found[&3], &found[&9]), (&Ok(real[&3]), &Ok(real[&9])));
    assert!(found[&11].is_ok());
    assert_eq!([&found[&5], &found[&6]], [&Err("`input.many` has no maxItems".to_owned()); 2]);
}

#[test]
fn generated_scripts_keep_within_the_bound_of_each_line() {
    let seeds = std::env::var("ESTIMATE_SEEDS").map_or(60, |number| number.parse().unwrap());
    let engine = Engine::builder().function("see", Price::flat(1), |_: i64, _: Value| ()).build();
    let mut compared = 0;
    for seed in 0..seeds {
        let dice = &mut Dice::new(seed);
        let (script, root) = (scripts::script(dice), scripts::schema(dice));
        let program = engine.compile("generated", &script).unwrap();
        let inputs: Vec<_> = (0..4)
            .map(|round| Maker { root: &root, dice, full: round < 2, style: None }.make(&root).to_string())
            .collect();
        let (open, longest) = (schema(&scripts::without_lengths(&root)), inputs.iter().map(String::len).max().unwrap());
        let runs: Vec<_> = inputs.iter().filter_map(|input| costs(&program, input)).collect();
        for schema in [schema(&root), open.clone(), open.max_input(longest as u64)].iter().filter(|_| !runs.is_empty())
        {
            let found = ceilings(&script, &program, schema);
            let most = |line: &usize| found.get(line).cloned().unwrap_or(Ok(0)).unwrap_or(u64::MAX);
            for run in runs.iter().filter(|_| !found.is_empty()) {
                // A profile has a caught error on the line that raised it, and a ceiling on the line of its `try`.
                let tries = (1..).zip(script.lines()).filter(|(_, text)| text.contains("try"));
                let spare = tries.map(|(line, _)| most(&line).saturating_sub(run.get(&line).copied().unwrap_or(0)));
                let over: Vec<_> = run.iter().filter(|&(line, &cost)| cost > most(line)).collect();
                let excess: u64 = over.iter().map(|&(line, cost)| cost - most(line)).sum();
                assert!(excess <= spare.fold(0, u64::saturating_add), "seed {seed}: {over:?}, {found:?}\n{script}");
                compared += run.len();
            }
        }
    }
    assert!(compared > 10 * seeds as usize, "{compared}");
}
