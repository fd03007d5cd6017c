//! Seeded schemas, each with data that is made to fit it and data that is then spoilt.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde::de::IgnoredAny;
use serde_json::{Value as Tree, json};
use tollgate::{Decimal, Engine, ErrorKind, Limits, Value, Vm};

use crate::{door, refusal, schema};

const ITEMS: usize = 3;
const LENGTH: usize = 12;

/// Between them they pay for every list, key, string and number of an input.
const SCRIPTS: [&str; 4] = [
    "str(input)",
    "for x in input { try { for y in x { print(y) } } catch {} }",
    "for _ in 0..int(input) {}",
    "try { input.values().map(x => x * x) } catch { input.map(x => x / 3) }",
];

struct Dice(TestRng);

impl Dice {
    fn up_to(&mut self, most: usize) -> usize {
        (self.0.next_u64() % (most as u64 + 1)) as usize
    }

    /// A schema, and a value that fits it and the caps.
    fn pair(&mut self, depth: usize) -> (Tree, Tree) {
        let (own, is_open) = (self.up_to(6), self.up_to(2) == 0);
        let limited = |mut schema: Tree, keyword: &str, most: usize| {
            if !is_open {
                schema[keyword] = most.into();
            }
            schema
        };
        match self.up_to(if depth == 0 { 3 } else { 8 }) {
            0 => (json!({"type": "integer", "minimum": -1, "maximum": own}), self.up_to(own).into()),
            1 => (json!({"type": "number", "minimum": 0, "maximum": 9}), json!(own as f64 + 0.5)),
            2 => (
                json!({"enum": ["a", "a longer constant", 2, [null]]}),
                json!(["a", "a longer constant", 2, [null]])[own % 4].clone(),
            ),
            3 => {
                let text = ["a", "📦", "\u{1}"][own % 3].repeat(if is_open { LENGTH } else { 4 * own });
                (limited(json!({"type": "string"}), "maxLength", 4 * own), text.into())
            }
            4 | 5 => {
                let (items, item) = self.pair(depth - 1);
                let list = vec![item; if is_open { ITEMS } else { own }];
                (limited(json!({"type": "array", "items": items}), "maxItems", own), list.into())
            }
            6 => {
                let [(a, one), (b, _), (others, other)] = [(); 3].map(|()| self.pair(depth - 1));
                let record = json!({"type": "object", "required": ["a"], "properties": {"a": a, "b": b}, "additionalProperties": others});
                (record, json!({"a": one, "x": other, "y": other}))
            }
            _ => {
                let mut pairs = [(); 2].map(|()| self.pair(depth - 1));
                (json!({"anyOf": [pairs[0].0, pairs[1].0]}), pairs[own % 2].1.take())
            }
        }
    }

    /// The same data, of which a part may be far larger, or what JSON cannot hold.
    fn spoil(&mut self, tree: &Tree) -> Value {
        match (tree, self.up_to(9)) {
            (Tree::String(text), 0..=2) => Value::String(text.repeat(200)),
            (Tree::Number(_), 0) => Value::Int(5000),
            (Tree::Number(_), 1) => Value::Decimal(Decimal::new(1_000_000_000_000_000_001, 18)),
            (Tree::Number(_), 2) => Value::Float(f64::NAN),
            (Tree::Array(items), roll) => {
                let count = items.len() * if roll == 0 { 40 } else { 1 };
                Value::List(items.iter().cycle().take(count).map(|item| self.spoil(item)).collect())
            }
            (Tree::Object(entries), roll) => {
                let own = entries.iter().map(|(key, value)| (key.as_str().into(), self.spoil(value)));
                let mut entries: Vec<_> = own.collect();
                let last = entries[entries.len() - 1].1.clone();
                let key = |index: i64| if roll == 0 { Value::Int(index) } else { Value::String(index.to_string()) };
                entries.extend((0..if roll < 2 { 80 } else { 0 }).map(|index| (key(index), last.clone())));
                Value::Map(entries)
            }
            _ => serde_json::from_value(tree.clone()).unwrap(),
        }
    }
}

#[test]
fn what_fits_is_let_in_and_what_is_let_in_stays_within_the_bound() {
    let programs = SCRIPTS.map(|script| Engine::new().compile("generated", script).unwrap());
    let (mut bounded, mut refused, mut dearer) = (0, 0, 0);
    for seed in 0..200_u64 {
        let mut dice = Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)));
        let (tree, fitting) = dice.pair(2);
        let capped = schema(&tree).max_items(ITEMS as u64).max_length(LENGTH as u64);
        let capped = if seed % 2 == 0 { capped } else { capped.max_input(fitting.to_string().len() as u64) };
        assert_eq!(refusal(&mut door(&capped), &fitting), None, "seed {seed}: {fitting} under {tree}");

        let inputs = [(); 6].map(|()| dice.spoil(&fitting));
        for program in &programs {
            let Ok(bound) = program.estimate(&capped).bound() else { continue };
            let limits = Limits::default().cost(bound + 1);
            let [mut open, mut tied] = [program, &program.clone().with_schema(&capped)].map(|one| Vm::new(one, limits));
            for input in &inputs {
                let is_refused = tied.run::<IgnoredAny>(input).is_err_and(|error| error.kind() == ErrorKind::Input);
                let cost = open.run::<IgnoredAny>(input).map_or_else(|error| error.cost(), |outcome| outcome.cost);
                assert!(is_refused || cost <= bound, "seed {seed}: {cost} is over {bound} for {input:?} under {tree}");
                (bounded, refused) = (bounded + 1, refused + usize::from(is_refused));
                dearer += usize::from(cost > bound);
            }
        }
    }
    // Both verdicts are common, and without the door many runs would have been over their bound.
    assert!((bounded / 5..bounded * 4 / 5).contains(&refused) && dearer > 50, "{bounded}, {refused}, {dearer}");
}
