//! Numbers that are read before their Rust type is known.
//!
//! Under `#[serde(tag)]`, `flatten` and `untagged`, serde copies the data to a buffer of its own and fills the type
//! from that. So a number's form must be chosen blind, and no one form fits every type:
//!
//! | number | exact form | fits | plain form | fits |
//! |---|---|---|---|---|
//! | `0.15d` | the string `"0.15"` | `Decimal`, `String` | the float `0.15` | `f64`, and `Decimal` with a loss |
//! | `3.00d` | the string `"3.00"` | `Decimal`, `String` | the int `3` | any number |
//! | `100.0` | the float | `f64`, `Decimal` | the int `100` | any number |
//!
//! The first reading gives every number its exact form. If the type refuses one, the error says which, and the value is
//! read again with that number plain. To keep the readings few, the guess then widens from single numbers to the fields
//! that held them, and last to all. Once a reading succeeds, each field that was made plain is tried in exact form
//! again, so that a `Decimal` beside an `f64` keeps its digits even if the two are equal.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::convert::Refusal;

/// How many refused numbers are made plain one by one, and then how many more with their fields.
const MOST_NUMBERS: usize = 8;

/// How many fields are told apart.
const MOST_FIELDS: usize = 16;

/// Which numbers are given in plain form. A field is known by a hash of its name.
#[derive(Default)]
pub(super) struct Guess {
    /// The numbers that have been refused in exact form.
    refused: Vec<f64>,
    /// Whether all numbers are plain.
    is_general: bool,
    /// The fields in which a number has been plain.
    plain_fields: RefCell<Vec<u64>>,
    /// The fields in which none is, whatever the above say.
    exact_fields: Vec<u64>,
    /// The field that is being read.
    field: Cell<u64>,
}

impl Guess {
    /// Notes that the values to come are in the field of this name.
    pub(super) fn enter(&self, name: &str) {
        self.field.set(BuildHasherDefault::<DefaultHasher>::default().hash_one(name));
    }

    /// Whether this number, in the present field, is given in plain form.
    pub(super) fn is_plain(&self, number: f64) -> bool {
        let (field, mut plain_fields) = (self.field.get(), self.plain_fields.borrow_mut());
        let is_known = plain_fields.contains(&field);
        let is_plain =
            self.is_general || self.refused.contains(&number) || is_known && self.refused.len() > MOST_NUMBERS;
        if is_plain && !is_known && plain_fields.len() < MOST_FIELDS {
            plain_fields.push(field);
        }
        is_plain && !self.exact_fields.contains(&field)
    }
}

/// Reads a value again, under one guess after another, when a reading in exact forms has ended in `refusal`.
#[cold]
pub(super) fn read_again<T>(mut refusal: Refusal, read: &dyn Fn(&Guess) -> Result<T, Refusal>) -> Result<T, Refusal> {
    let mut guess = Guess::default();
    let mut value = loop {
        let refused = refusal.number();
        if guess.is_general || refused.is_some_and(|number| guess.refused.contains(&number)) {
            return Err(refusal);
        }
        guess.refused.extend(refused);
        // An untagged enum does not say what it has refused.
        guess.is_general = refused.is_none() || guess.refused.len() > 2 * MOST_NUMBERS;
        match read(&guess) {
            Ok(value) => break value,
            Err(later) if refused.is_some() => refusal = later,
            Err(_) => {}
        }
    };
    let fields = guess.plain_fields.borrow().clone();
    for &field in fields.iter().filter(|_| fields.len() > 1) {
        guess.exact_fields.push(field);
        match read(&guess) {
            Ok(closer) => value = closer,
            Err(_) => drop(guess.exact_fields.pop()),
        }
    }
    Ok(value)
}
