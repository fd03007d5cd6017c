//! The crate's behaviour through its public interface, one module for each topic.

mod formats;
mod globs;
mod json;
mod json_peer;
mod numbers;
mod regex_limits;
mod regex_matching;
mod times;

use std::fmt::Display;

use proptest::test_runner::{Config, RngSeed};
use tollgate_primitives::number::{parse_decimal, parse_float};
use tollgate_primitives::{Error, Number};

/// The same cases in every run, unless `PROPTEST_CASES` asks for more.
fn seeded() -> Config {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { 1000 };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The number that a script's literal stands for.
fn number(literal: &str) -> Number {
    match literal.strip_suffix('d') {
        Some(digits) => Number::Decimal(parse_decimal(digits).unwrap()),
        None => literal.parse().map_or_else(|_| Number::Float(parse_float(literal).unwrap()), Number::Int),
    }
}

/// A value as it is shown, or the kind of its error.
fn shown(result: Result<impl Display, Error>) -> String {
    result.map_or_else(|error| format!("{:?}", error.kind), |value| value.to_string())
}

/// The words of each line of a table.
fn rows<const COLUMNS: usize>(table: &str) -> impl Iterator<Item = [&str; COLUMNS]> {
    table.trim().lines().map(|line| line.split_whitespace().collect::<Vec<_>>().try_into().expect(line))
}
