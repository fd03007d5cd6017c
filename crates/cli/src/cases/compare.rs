//! Where a value that a run gave differs from one that a file expects.
//!
//! The two are compared as `==` would compare them after both had been through JSON: the order of keys does not matter,
//! a key is its spelling, and numbers of different types may be equal. The recursion follows the expected value, which
//! nests 127 deep at most.

use std::borrow::Cow;
use std::collections::HashMap;

use tollgate::Value;
use tollgate_primitives::Number;
use tollgate_syntax::{contrasted, one_line};

/// The most differences that are found in one value.
const MOST_DIFFERENCES: usize = 10;
/// The most characters that are shown of a value.
const MOST_CHARACTERS: usize = 200;

/// A place at which two values differ. A side is `None` where it has no such key or item.
pub struct Difference<'a> {
    /// Such as `value.items[2].price`.
    pub path: String,
    pub expected: Option<&'a Value>,
    pub found: Option<&'a Value>,
}

/// The first differences.
pub fn differences<'a>(expected: &'a Value, found: &'a Value) -> Vec<Difference<'a>> {
    let mut search = Search { path: "value".to_owned(), found: Vec::new(), most: MOST_DIFFERENCES };
    search.compare(Some(expected), Some(found));
    search.found
}

pub fn is_equal(expected: &Value, found: &Value) -> bool {
    let mut search = Search { path: String::new(), found: Vec::new(), most: 1 };
    search.compare(Some(expected), Some(found));
    search.found.is_empty()
}

/// The start of a value's literal form.
pub fn show(value: &Value) -> String {
    one_line(&value.to_string(), MOST_CHARACTERS)
}

/// The same for the two sides of a difference. Long ones are shown from near where they part.
pub fn show_sides(expected: Option<&Value>, found: Option<&Value>) -> [Option<String>; 2] {
    match expected.zip(found) {
        Some((expected, found)) => contrasted([&expected.to_string(), &found.to_string()], MOST_CHARACTERS).map(Some),
        None => [expected, found].map(|side| side.map(show)),
    }
}

/// A key as JSON has it.
pub fn spelling(key: &Value) -> Cow<'_, str> {
    key.as_str().map_or_else(|| key.to_string().into(), Cow::Borrowed)
}

pub fn by_key(entries: &[(Value, Value)]) -> HashMap<Cow<'_, str>, &Value> {
    entries.iter().map(|(key, value)| (spelling(key), value)).collect()
}

fn number(value: &Value) -> Option<Number> {
    value.as_int().map(Number::Int).or(value.as_float().map(Number::Float)).or(value.as_decimal().map(Number::Decimal))
}

fn scalars_are_equal(expected: &Value, found: &Value) -> bool {
    match (expected, found) {
        // The expected number has kept its digits in case it met a decimal. In a script it would be a float.
        (Value::Decimal(digits), &Value::Float(float)) => digits.to_string().parse() == Ok(float),
        _ => number(expected).zip(number(found)).map_or_else(|| expected == found, |(left, right)| left == right),
    }
}

struct Search<'a> {
    path: String,
    found: Vec<Difference<'a>>,
    most: usize,
}

impl<'a> Search<'a> {
    fn compare(&mut self, expected: Option<&'a Value>, found: Option<&'a Value>) {
        match (expected, found) {
            _ if self.found.len() == self.most => {}
            (Some(Value::List(expected)), Some(Value::List(found))) => {
                for index in 0..expected.len().max(found.len()) {
                    self.within(&format!("[{index}]"), expected.get(index), found.get(index));
                }
            }
            (Some(Value::Map(expected)), Some(Value::Map(found))) => {
                let mut unmatched = by_key(found);
                for (key, value) in expected {
                    self.within(&step(key), Some(value), unmatched.remove(&*spelling(key)));
                }
                for (key, value) in found.iter().filter(|(key, _)| unmatched.contains_key(&*spelling(key))) {
                    self.within(&step(key), None, Some(value));
                }
            }
            (Some(expected), Some(found)) if scalars_are_equal(expected, found) => {}
            _ => self.found.push(Difference { path: self.path.clone(), expected, found }),
        }
    }

    fn within(&mut self, step: &str, expected: Option<&'a Value>, found: Option<&'a Value>) {
        let outer = self.path.len();
        self.path.push_str(step);
        self.compare(expected, found);
        self.path.truncate(outer);
    }
}

fn step(key: &Value) -> String {
    let key = one_line(&spelling(key), 60);
    let is_word = key.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_word && key.starts_with(|first: char| !first.is_numeric()) { format!(".{key}") } else { format!("[{key:?}]") }
}
