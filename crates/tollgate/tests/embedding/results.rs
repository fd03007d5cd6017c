//! Results that fit their Rust type only after a conversion, and those that would lose something by it.

use std::collections::BTreeMap;
use std::ops::{Range, RangeFrom, RangeInclusive};

use serde::Deserialize;
use serde_json::json;
use tollgate::{Decimal, Engine, Price};

use crate::data::mismatch;
use crate::{value_of, vm, vm_of};

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "kind")]
enum Discount {
    Share { rate: f64 },
    Days { count: u32 },
}

#[test]
fn a_whole_float_fits_an_integer() {
    assert_eq!(value_of::<(u32, i8, u64)>("[1000 / 10, -0.0, 2.0 ** 53 - 1]"), (100, 0, (1 << 53) - 1));
    assert_eq!(mismatch::<u32>("7 / 2"), "result: expected u32, found the float 3.5");
    assert_eq!(mismatch::<u8>("1000 / 2"), "result: expected u8, found the int 500");
    for rounded in ["(2 ** 53 + 1) / 1", "INF", "INF - INF"] {
        assert!(mismatch::<i64>(rounded).contains("found the float"));
    }
    let engine = Engine::builder().function("double", Price::flat(1), |count: u32| 2 * count).build();
    assert_eq!(vm_of(&engine, "double(10 / 2)").run::<u32>(&()).unwrap().value, 10);
}

#[test]
fn a_number_fits_under_a_tag_or_flatten_as_it_does_elsewhere() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Offer {
        #[serde(flatten)]
        rates: BTreeMap<String, f64>,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Flag(bool),
        Rate(f64),
    }
    let found: [Discount; 3] =
        value_of("[{kind: 'Share', rate: 0.15d}, {count: 1000 / 10, kind: 'Days'}, {kind: 'Days', count: 3.00d}]");
    assert_eq!(found, [Discount::Share { rate: 0.15 }, Discount::Days { count: 100 }, Discount::Days { count: 3 }]);
    let offer: Offer = value_of("let m = {}\nfor n in 1..100 { m[f'r{n}'] = n * 0.25d }\nm");
    assert_eq!(offer.rates, (1..100).map(|n| (format!("r{n}"), f64::from(n) / 4.0)).collect());
    assert_eq!(value_of::<Loose>("0.15d"), Loose::Rate(0.15));

    assert_eq!(mismatch::<Discount>("{kind: 'Days', count: 0.5d}"), "result: expected u32, found the float 0.5");
    assert_eq!(mismatch::<Discount>("{kind: 'Days', other: 0.5d}"), "result: missing field `count`");
    assert!(mismatch::<Discount>("{kind: 'Share', rate: '0.5', other: 0.5d}").ends_with(r#"the string "0.5""#));
}

#[test]
fn the_neighbours_of_such_a_number_keep_their_digits() {
    #[derive(Debug, Deserialize)]
    #[serde(tag = "kind")]
    enum Charge {
        Fee { rate: f64, exact: Decimal, note: serde_json::Value },
    }
    // With both `serde-float` and `serde-str`, a `Decimal` takes only a float from serde's buffer.
    let takes_strings = serde_json::from_str::<Decimal>(r#""1.10""#).is_ok();
    for count in [1, 500] {
        let fee = "{kind: 'Fee', exact: n * 0.10d, rate: n * 0.10d, note: 2.0}";
        let charges: Vec<Charge> = value_of(&format!("(1..={count}).map(n => {fee})"));
        assert_eq!(charges.len(), count);
        for (n, Charge::Fee { rate, exact, note }) in (1..).zip(charges) {
            assert_eq!((rate, exact, note), (f64::from(n) / 10.0, Decimal::new(n.into(), 1), json!(2.0)));
            assert_eq!(exact.scale() == 2, takes_strings);
        }
    }
}

#[test]
fn a_decimal_is_not_rounded_however_many_floats_are_beside_it() {
    #[derive(Debug, Deserialize)]
    #[serde(tag = "kind")]
    enum Quote {
        Rates { rates: BTreeMap<String, f64>, total: Decimal },
        Rows { rows: Vec<(f64, Decimal)> },
    }
    // With both `serde-float` and `serde-str`, a `Decimal` takes only a float from serde's buffer.
    if serde_json::from_str::<Decimal>(r#""1.10""#).is_err() {
        return;
    }
    let third = |n: u32| Decimal::from(n) / Decimal::from(3);
    let rates =
        |rate| format!("{{kind: 'Rates', rates: (1..40).map(n => [f'k{{n}}', {rate}]).to_map(), total: 10d / 3}}");
    assert!(
        matches!(value_of(&rates("n + 0.5d")), Quote::Rates { rates, total } if rates["k2"] == 2.5 && total == third(10))
    );
    assert!(mismatch::<Quote>(&rates("n / 7d")).contains("with `float`"));
    let Quote::Rows { rows } = value_of("{kind: 'Rows', rows: (1..40).map(n => [n / 3d, n / 3d])}") else { panic!() };
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.1)), Vec::from_iter((1..40).map(third)));
}

#[test]
fn a_float_that_json_cannot_hold_does_not_become_null() {
    assert!(mismatch::<serde_json::Value>("{rate: INF}").starts_with("result.rate: "));
    assert_eq!(value_of::<f64>("INF"), f64::INFINITY);
}

#[test]
fn a_range_fills_a_range_by_its_ends() {
    assert_eq!(value_of::<[Range<u8>; 4]>("[1..3, 1..=3, 7..7, {start: 1, end: 3}]"), [1..3, 1..4, 7..7, 1..3]);
    assert_eq!(value_of::<[RangeInclusive<i64>; 2]>("[1..3, 1..=2]"), [1..=2, 1..=2]);
    assert_eq!(value_of::<(Vec<u8>, (u8, u8))>("[1..3, 1..3]"), (vec![1, 2], (1, 2)));
    assert_eq!(mismatch::<Range<u8>>("range(0, 4, 2)"), "result: expected struct Range, found a range with a step");
    assert!(mismatch::<RangeFrom<u8>>("1..2").ends_with("found a value of type range"));
}

#[test]
fn two_keys_are_never_read_as_one() {
    let refusal = |key| format!("result: two of the map's keys would both be read as {key}");
    assert_eq!(mismatch::<serde_json::Value>("{1: 1, '1': 2}"), refusal("1"));
    assert_eq!(mismatch::<BTreeMap<String, u8>>("{'true': 1, 2: 2, true: 3}"), refusal("true"));
    assert_eq!(mismatch::<BTreeMap<u8, u8>>("{1: 1, '1': 2}"), refusal("1"));
    assert_eq!(mismatch::<BTreeMap<u8, u8>>("{'07': 1, '7': 2}"), refusal("7"));
    assert_eq!(mismatch::<BTreeMap<Decimal, u8>>("{'1.0': 1, '1': 2}"), refusal("1.0"));
    assert_eq!(value_of::<BTreeMap<u8, u8>>("{1: 1, '02': 2}"), BTreeMap::from([(1, 1), (2, 2)]));
    assert_eq!(value_of::<tollgate::Value>("{1: 1, '1': 2}").to_string(), r#"{1: 1, "1": 2}"#);
}

#[test]
fn a_result_of_the_wrong_shape_is_placed_where_it_is_given() {
    let mut vm = vm("fn name() {\n  'a'\n}\nlet n = 1\n[n]");
    let error = vm.run::<bool>(&()).unwrap_err();
    assert_eq!(error.to_string(), "test.toll:5:1: result: expected a boolean, found a list");
    assert!(error.render(false).contains("returned here") && error.cost() == vm.load(&()).unwrap().cost);
    assert_eq!(vm.call::<bool>("name", ()).unwrap_err().location().unwrap().to_string(), "test.toll:2:3");
}

#[test]
fn of_several_returns_the_one_that_ran_is_the_place() {
    let mut vm = vm("fn one() { 1 }\nif input == 1 {\n  return one()\n}\nif input == 2 { 'two' } else {\n  [one()]\n}");
    let lines = [1, 2, 3].map(|input| vm.run::<bool>(&input).unwrap_err().location().unwrap().line);
    assert_eq!(lines, [3, 5, 6]);
}
