//! Data whose serde form depends on the Cargo features of serde_json and rust_decimal. `.ci/run` runs all the tests of
//! this folder again with those features on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tollgate::{Decimal, ErrorKind, Json, Value};

use crate::data::{decimal, mismatch, seen};
use crate::{value_of, vm};

/// Whether a `Decimal` gives a serializer only a float, as it does under `serde-float` alone.
pub fn decimals_are_floats() -> bool {
    serde_json::to_string(&decimal("1.10")).unwrap() == "1.1"
}

#[test]
fn a_number_of_serde_json_s_is_a_number() {
    assert!(vm("input.qty == 3 && input.rate == 9.5").run::<bool>(&json!({"qty": 3, "rate": 9.5})).unwrap().value);
    let text = "[-0.0, 2.0, 1.50, 1e2, 18446744073709551615, 18446744073709551616, -9223372036854775809]";
    let tree: serde_json::Value = serde_json::from_str(text).unwrap();
    let expected = Value::new(&Json(text)).unwrap();
    assert_eq!(Value::new(&tree).unwrap(), expected);
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), expected);
    assert_eq!(serde_json::from_value::<Value>(tree).unwrap(), expected);
    assert_eq!(value_of::<serde_json::Value>("[3, 9.5, 2.0, 1.50d]").to_string(), r#"[3,9.5,2.0,"1.50"]"#);
}

#[test]
fn a_raw_value_is_the_json_that_it_holds() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Event {
        body: Box<RawValue>,
    }
    let event = |text: &str| Event { body: RawValue::from_string(text.to_owned()).unwrap() };
    assert_eq!(seen(&event(r#"{"z": [1, 2.5], "a": null}"#)), r#"{"body": {"z": [1, 2.5], "a": null}}"#);
    assert_eq!(value_of::<Event>("{body: {z: 1.50d, 1: 0..2}}").body.get(), r#"{"z":1.50,"1":[0,1]}"#);
    assert!(mismatch::<Event>("{body: [INF]}").starts_with("result.body: "));
    let error = vm("1").run::<u8>(&event("1e999")).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Input, "input.body: invalid JSON: number out of range"));
}

#[test]
fn a_script_cannot_forge_serde_json_s_markers() {
    for key in ["$serde_json::private::Number", "$serde_json::private::RawValue"] {
        let source = format!("{{'{key}': '1'}}");
        assert!(mismatch::<serde_json::Value>(&source).contains("keeps the key"));
        assert!(mismatch::<Decimal>(&source).ends_with("found a map"));
        assert_eq!(value_of::<Value>(&source)[key].as_str(), Some("1"));
        assert_eq!(seen(&value_of::<BTreeMap<String, String>>(&source)), format!(r#"{{"{key}": "1"}}"#));
    }
}

#[test]
fn a_decimal_goes_in_with_its_value_or_not_at_all() {
    let triple = |number: &str| vm("input * 3").run::<Json>(&decimal(number)).map(|outcome| outcome.value.0);
    let third = "0.3333333333333333333333333333";
    if decimals_are_floats() {
        assert_eq!(triple("1.10").unwrap(), "3.3");
        assert_eq!(triple("-19.990000000000000000").unwrap(), "-59.97");
        assert_eq!(triple("9999999999999.99").unwrap(), "29999999999999.97");
        assert_eq!(triple("0.00").unwrap(), "0");
        assert!(triple("9007199254740992").is_err());
        let error = triple(third).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.message().contains("`serde-float`"), "{error}");
    } else {
        assert_eq!(triple("1.10").unwrap(), "3.30");
        assert_eq!(triple(third).unwrap(), "0.9999999999999999999999999999");
    }
    assert_eq!(seen(&[Value::from(decimal("1.10")), decimal(third).into()]), format!("[1.10, {third}]"));
}

#[test]
fn a_decimal_comes_out_with_all_its_digits() {
    let found: Vec<Option<Decimal>> = value_of("[1.10d, 1d / 3, 5, 2.0, 0.1, '1.50']");
    let found: Vec<_> = found.iter().flatten().map(Decimal::to_string).collect();
    assert_eq!(found, ["1.10", "0.3333333333333333333333333333", "5", "2", "0.1", "1.50"]);
    assert!(mismatch::<Decimal>("1e300").ends_with("found the float 1e300"));
}
