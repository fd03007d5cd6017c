//! The first reading gives every number its exact form. If the type refuses one, the error says which, and the value is
//! read again with that number plain. To keep the readings few, the guess then widens from single numbers to the *places*
//! that held them, and last to all. Once a reading succeeds, each place that was made plain is tried in exact form again,
//! so that a `Decimal` beside an `f64` keeps its digits even if the two are equal. A number that a float would round is
//! left plain only in a place that has failed that trial.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::convert::Refusal;

/// How many refused numbers are made plain one by one, and then how many more with their places.
const MOST_NUMBERS: usize = 8;

/// How many places are tried in exact form again.
const MOST_PLACES: usize = 16;

/// The longest list that may be a tuple, whose items differ in type.
const MOST_TUPLE_ITEMS: usize = 8;

/// Numbers that are taken to have one Rust type: a hash of the nearest key above them, and their position in a short list.
type Place = (u64, Option<usize>);

/// Which numbers are given in plain form.
#[derive(Default)]
pub(super) struct Guess {
    /// The numbers that have been refused in exact form.
    refused: Vec<f64>,
    /// Whether all numbers are plain.
    is_general: bool,
    /// The first places in which a number has been plain, and those in which one has been rounded for that.
    plain: RefCell<Vec<Place>>,
    rounded: RefCell<Vec<Place>>,
    /// The places in which none is plain, whatever the above say.
    exact: Vec<Place>,
    /// The place that is being read.
    place: Cell<Place>,
}

impl Guess {
    fn within<T>(&self, place: Place, read: impl FnOnce() -> T) -> T {
        let outer = self.place.replace(place);
        let value = read();
        self.place.set(outer);
        value
    }

    /// Reads the value of a key or a field.
    pub(super) fn under_key<T>(&self, key: &str, read: impl FnOnce() -> T) -> T {
        self.within((BuildHasherDefault::<DefaultHasher>::default().hash_one(key), None), read)
    }

    /// Reads an item of a list.
    pub(super) fn at_index<T>(&self, index: usize, len: usize, read: impl FnOnce() -> T) -> T {
        self.within((self.place.get().0, (len <= MOST_TUPLE_ITEMS).then_some(index)), read)
    }

    /// Whether this number, in the present place, is given in plain form.
    pub(super) fn is_plain(&self, number: f64, would_round: impl FnOnce() -> bool) -> bool {
        let (place, mut plain, mut rounded) = (self.place.get(), self.plain.borrow_mut(), self.rounded.borrow_mut());
        let is_known = plain.contains(&place);
        let is_plain =
            self.is_general || self.refused.contains(&number) || is_known && self.refused.len() > MOST_NUMBERS;
        if is_plain && !is_known && plain.len() < MOST_PLACES {
            plain.push(place);
        }
        if is_plain && rounded.len() <= MOST_PLACES && !rounded.contains(&place) && would_round() {
            rounded.push(place);
        }
        is_plain && !self.exact.contains(&place)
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
    let mut places = guess.rounded.borrow().clone();
    if places.len() > MOST_PLACES {
        return Err(Refusal::misfit(
            "too many fields hold a decimal that a float would round, to tell which of them want a float; \
             convert those in the script, with `float`",
        ));
    }
    let others = Vec::from_iter(guess.plain.borrow().iter().copied().filter(|place| !places.contains(place)));
    places.extend(others);
    for &place in places.iter().take(MOST_PLACES).filter(|_| places.len() > 1) {
        guess.exact.push(place);
        match read(&guess) {
            Ok(closer) => value = closer,
            Err(_) => drop(guess.exact.pop()),
        }
    }
    Ok(value)
}
