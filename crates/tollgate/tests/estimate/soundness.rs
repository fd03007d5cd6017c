//! In generated scripts on generated inputs, each value that is looked at lies within its description, and no run costs
//! more than its bound. The first is the sharper test, since a total has slack to hide a mistake in.
//!
//! `ESTIMATE_SEEDS=5000` tries more, and `ESTIMATE_FIRST_SEED` says where to begin.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tollgate::{Declaration, Engine, Estimator, Price, Schema, Value};
use tollgate_estimate::Description;

use crate::inputs::{Dice, Maker};
use crate::{run, scripts};

/// Runs are cut short here, which still shows that any lower bound is too low.
const MOST_COST: u64 = 300_000;

/// The nodes and the bytes of a value. A struct has become a map by now, so those of keys are not counted.
fn extent(value: &Value) -> (f64, f64) {
    let sum = |(nodes, bytes): (f64, f64), value| (nodes + extent(value).0, bytes + extent(value).1);
    match value {
        Value::List(items) => items.iter().fold((1.0, 0.0), sum),
        Value::Map(entries) => entries.iter().map(|entry| &entry.1).fold((1.0, 0.0), sum),
        _ => (1.0, value.as_str().map_or(0.0, |text| text.len() as f64)),
    }
}

/// Whether a value, as the host receives it, lies within a description.
fn is_within(value: &Value, described: &Description) -> bool {
    let is = |name: &str| described.types.iter().any(|own| own == name);
    let has = |(low, high): (f64, f64), number: f64| low <= number && number <= high;
    let number = |number: f64| {
        has(described.numbers, number) && (described.fraction || number.is_infinite() || number.fract() == 0.0)
    };
    // A time or a duration arrives as a string, whose bytes nothing describes.
    let is_converted = is("time") || is("duration");
    let fits = match value {
        _ if is("anything") => return true,
        Value::Null => is("null"),
        Value::Bool(truth) => is(&truth.to_string()),
        &Value::Int(int) => is("int") && number(int as f64),
        &Value::Float(float) => is("float") && if float.is_nan() { described.nan } else { number(float) },
        Value::Decimal(decimal) => is("decimal") && number(decimal.to_string().parse().unwrap()),
        Value::String(_) if is_converted => return true,
        Value::String(text) => {
            is("string")
                && has(described.characters, text.chars().count() as f64)
                && text.len() as f64 <= described.bytes
                && described.strings.as_ref().is_none_or(|strings| strings.contains(text))
        }
        Value::List(items) => {
            (is("list") || is("range"))
                && described.list.as_ref().is_none_or(|list| {
                    has(list.len, items.len() as f64)
                        && items.iter().all(|item| is_within(item, &list.items))
                        && items.iter().zip(&list.positions).all(|(item, own)| is_within(item, own))
                })
        }
        Value::Map(_) if is("Box") => true,
        Value::Map(entries) => {
            is("map")
                && described.map.as_ref().is_none_or(|map| {
                    let fits = |(key, item): &(Value, Value)| match map
                        .fields
                        .iter()
                        .find(|field| key.as_str() == Some(&field.0))
                    {
                        Some(field) => is_within(item, &field.1),
                        None => is_within(key, &map.keys) && is_within(item, &map.items),
                    };
                    has(map.len, entries.len() as f64)
                        && entries.iter().all(fits)
                        && map.fields.iter().all(|(name, _, is_sure)| !is_sure || value.get(name).is_some())
                })
        }
        _ => false,
    };
    let has_times =
        value.to_string().contains("1970-") || value.to_string().contains("1969-") || value.to_string().contains("PT");
    fits && extent(value).0 <= described.all_nodes && (has_times || extent(value).1 <= described.all_bytes)
}

#[test]
fn runs_keep_within_their_descriptions_and_their_bounds() {
    let setting = |name, default| std::env::var(name).map_or(default, |number: String| number.parse().unwrap());
    let (first, seeds) = (setting("ESTIMATE_FIRST_SEED", 0), setting("ESTIMATE_SEEDS", 150));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let see = move |place: i64, value: Value| log.lock().unwrap().push((place, value));
    let engine =
        Engine::builder().define(Declaration::new("see", Price::flat(1)).reply_price(Price::flat(90)), see).build();
    let (mut bounded, mut outcomes, mut values) = (0, [0, 0], 0);
    for seed in first..first + seeds {
        let dice = &mut Dice::new(seed);
        let (script, root) = (scripts::script(dice), scripts::schema(dice));
        let program = engine.compile("generated", &script).unwrap_or_else(|error| panic!("{error}\n{script}"));
        let inputs: Vec<_> = (0..8)
            .map(|round| {
                Maker { root: &root, dice, full: round < 4, style: (round < 3).then_some(round) }
                    .make(&root)
                    .to_string()
            })
            .collect();
        // Each script is tried by its schema, and by one more way of saying what its input may be.
        let (sample, longest) = (&inputs[4..5], inputs.iter().map(String::len).max().unwrap() as u64);
        let other = match seed % 3 {
            0 => (Schema::from_sample(&sample[0]).unwrap(), sample),
            1 => (
                Schema::parse(scripts::without_lengths(&root).to_string()).unwrap().max_input(sample[0].len() as u64),
                sample,
            ),
            _ => (Schema::parse(json!({}).to_string()).unwrap().max_input(longest), &inputs[..]),
        };
        for (way, (schema, inputs)) in
            [(Schema::parse(root.to_string()).unwrap(), &inputs[..]), other].into_iter().enumerate()
        {
            let (bound, calls) = Estimator::new().allowance(1_000_000).watch(&program, &schema, "see");
            bounded += u64::from(way == 0 && bound.is_some());
            for input in inputs {
                let (cost, succeeded) = run(&program, input, MOST_COST);
                outcomes[usize::from(succeeded)] += 1;
                let case = || format!("seed {seed}, way {way}\n{script}\n{input}");
                for (place, value) in seen.lock().unwrap().drain(..).take(200) {
                    let Some(calls) = &calls else { continue };
                    let here = || calls.iter().filter(|call| call[0].numbers.0 == place as f64).map(|call| &call[1]);
                    assert!(
                        here().any(|it| is_within(&value, it)),
                        "at {place}, {value} is outside {:?}: {}",
                        here().next(),
                        case()
                    );
                    values += 1;
                }
                assert!(cost <= bound.unwrap_or(u64::MAX), "{cost} is over {bound:?}: {}", case());
            }
        }
    }
    println!(
        "{bounded} of {seeds} scripts have a bound; {outcomes:?} runs failed and succeeded; {values} values were seen"
    );
    assert!(bounded > seeds * 2 / 3 && outcomes.iter().all(|&count| count > seeds), "{bounded}, {outcomes:?}");
    assert!(values > 10 * seeds, "{values}");
}

#[test]
fn the_generator_can_call_every_builtin() {
    let is_missing = |builtin: &&tollgate_cost::Builtin| !scripts::can_write(&format!("{}(", builtin.name()));
    assert_eq!(
        tollgate_cost::Builtin::ALL.iter().filter(is_missing).collect::<Vec<_>>(),
        Vec::<&tollgate_cost::Builtin>::new()
    );
}
