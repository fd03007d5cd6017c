//! Seeded inputs that fit a schema.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Map, Value, json};

/// The source of every choice.
pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// What the strings without `examples` are made of: the widest characters, escapes, separators and digits.
const ALPHABETS: [&str; 7] = ["📦🚚🛒🎁🐍🐢🐙🦀", "\u{1}\u{2}\"", "ΐİß", "a,", "a \n", "19", "aaab"];

pub struct Maker<'a> {
    pub root: &'a Value,
    pub dice: &'a mut Dice,
    /// Whether every length and number is the greatest that is allowed.
    pub full: bool,
    /// Which alphabet, example and branch is taken throughout; with none, any.
    pub style: Option<usize>,
}

impl Maker<'_> {
    fn size(&mut self, most: &Value) -> usize {
        let most = most.as_u64().unwrap() as usize;
        if self.full || self.dice.one_in(2) { most } else { self.dice.below(most + 1) }
    }

    fn choose<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        self.style.map_or_else(|| self.dice.pick(choices), |style| &choices[style % choices.len()])
    }

    fn text(&mut self, schema: &Value) -> String {
        if let Some(examples) = schema["examples"].as_array() {
            return self.choose(examples).as_str().unwrap().to_owned();
        }
        let alphabet: Vec<_> = self.choose(&ALPHABETS).chars().collect();
        (0..self.size(&schema["maxLength"])).map(|_| *self.dice.pick(&alphabet)).collect()
    }

    pub fn make(&mut self, schema: &Value) -> Value {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.make(self.root.pointer(&reference[1..]).unwrap());
        } else if let Some(branches) = schema["anyOf"].as_array() {
            let branch = self.choose(branches);
            return self.make(branch);
        } else if let Some(values) = schema["enum"].as_array() {
            return self.dice.pick(values).clone();
        }
        match schema["type"].as_str() {
            None => schema["const"].clone(),
            Some("null") => Value::Null,
            Some("boolean") => self.dice.one_in(2).into(),
            Some("string") => self.text(schema).into(),
            Some("array") => (0..self.size(&schema["maxItems"])).map(|_| self.make(&schema["items"])).collect(),
            Some("object") => self.object(schema).into(),
            Some(kind) => {
                let [low, high] = ["minimum", "maximum"].map(|end| schema[end].as_i64().unwrap());
                let whole = low + self.size(&json!(high - low)) as i64;
                match kind {
                    "number" if whole > low && self.dice.one_in(2) => json!(whole as f64 - 1.0 / 3.0),
                    _ if !self.full && self.dice.one_in(12) => json!(whole as f64),
                    _ => json!(whole),
                }
            }
        }
    }

    fn object(&mut self, schema: &Value) -> Map<String, Value> {
        let Some(properties) = schema["properties"].as_object() else {
            let count = self.size(&schema["maxProperties"]);
            return (0..count)
                .map(|_| (self.text(&schema["propertyNames"]), self.make(&schema["additionalProperties"])))
                .collect();
        };
        let required = schema["required"].as_array().unwrap();
        let entry = |(name, property): (&String, _)| {
            (self.full || required.contains(&json!(name)) || !self.dice.one_in(4))
                .then(|| (name.clone(), self.make(property)))
        };
        properties.iter().filter_map(entry).collect()
    }
}
