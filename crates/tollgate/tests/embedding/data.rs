//! Data on its way in and out.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tollgate::{Decimal, ErrorKind, Json, Limits, Literal, ToScript, Value};

use crate::features::decimals_are_floats;
use crate::{error_of, value_of, vm};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f64),
    Pair(i32, i32),
    Frame { width: u8, height: u8 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    sku: String,
    quantity: u32,
    price: Decimal,
    rebate: Option<Decimal>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    id: u64,
    lines: Vec<Line>,
}

pub fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

pub fn seen(data: &(impl ToScript + ?Sized)) -> String {
    vm("input").run::<Literal>(data).unwrap().value.0
}

#[track_caller]
fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(data: T) {
    assert_eq!(vm("input").run::<T>(&data).unwrap().value, data);
}

pub fn mismatch<T: DeserializeOwned + Debug>(source: &str) -> String {
    let error = vm(source).run::<T>(&()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch, "{error:?}");
    error.message().to_owned()
}

#[test]
fn numbers_lose_nothing() {
    survives((i64::MIN, i64::MAX, u64::MAX, -(1_i128 << 90), 1_u128 << 95));
    survives((0.1_f32, f64::MIN_POSITIVE, f64::INFINITY));
    if !decimals_are_floats() {
        survives(Decimal::MAX);
    }
    assert_eq!(seen(&(u64::MAX, 0.1_f32, 2.0)), "[18446744073709551615, 0.1, 2.0]");
    assert_eq!(value_of::<Decimal>("1.50d").to_string(), "1.50");
    assert_eq!(value_of::<(f64, u8, String)>("[1.5d, 3.00d, 1.50d]"), (1.5, 3, "1.50".to_owned()));
    assert_eq!(vm("input").run::<Value>(&u128::MAX).unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn a_decimal_arrives_as_one_wherever_it_stands() {
    let price = decimal("19.90");
    let data = (price, &price, Some(price), Box::new(price), [price], BTreeMap::from([("p", price)]), "19.90");
    let types = "input.map(x => match x { [y] => y, {p} => p, _ => x }).map(type).join(' ')";
    assert_eq!(vm(types).run::<String>(&data).unwrap().value, "decimal ".repeat(6) + "string");
}

#[test]
fn structs_and_collections_come_back_equal() {
    let line = Line { sku: "naïve 😀 socks".to_owned(), quantity: 3, price: decimal("4.50"), rebate: None };
    survives(Order { id: u64::MAX, lines: vec![line] });
    survives(HashMap::from([(u64::MAX, 'é'), (1, 'x')]));
    survives(BTreeMap::from([(true, ()), (false, ())]));
    survives((0..500).map(|n| (format!("key number {n}"), n)).collect::<BTreeMap<_, _>>());
    assert_eq!(seen(&(Vec::<u8>::new(), BTreeMap::<u8, u8>::new(), None::<u8>)), "[[], {}, null]");
}

#[test]
fn enums_take_the_form_that_json_gives_them() {
    let shapes = vec![Shape::Point, Shape::Circle(1.5), Shape::Pair(1, 2), Shape::Frame { width: 3, height: 4 }];
    assert_eq!(vm("input").run::<Json>(&shapes).unwrap().value.0, serde_json::to_string(&shapes).unwrap());
    survives(shapes);

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Verdict {
        Allow,
        Charge { fee: Decimal },
    }
    survives([Verdict::Allow, Verdict::Charge { fee: decimal("0.30") }]);
}

#[test]
fn a_script_s_struct_fills_a_struct_or_the_variant_of_its_name() {
    let line: Line = value_of("struct L(price, sku, quantity)\nL(2.5, 'a', 1)");
    assert_eq!(line, Line { sku: "a".to_owned(), quantity: 1, price: decimal("2.5"), rebate: None });
    let shapes: Vec<Shape> = value_of("struct Pair(a, b)\nstruct Frame(width, height)\n[Pair(1, 2), Frame(3, 4)]");
    assert_eq!(shapes, [Shape::Pair(1, 2), Shape::Frame { width: 3, height: 4 }]);
}

#[test]
fn ranges_times_and_durations_come_out_as_in_json() {
    let value: serde_json::Value = value_of("{r: 1..4, t: time('2024-02-29'), d: duration('90m'), 7: null}");
    assert_eq!(value, json!({"r": [1, 2, 3], "t": "2024-02-29T00:00:00Z", "d": "PT1H30M", "7": null}));
}

#[test]
fn a_mismatch_names_its_path() {
    let wrong = "{id: 1, lines: [{sku: 'a', quantity: 1, price: 1}, {sku: 'b', quantity: 'two', price: 1}]}";
    assert_eq!(mismatch::<Order>(wrong), r#"result.lines[1].quantity: expected u32, found the string "two""#);
    assert_eq!(mismatch::<Order>("{id: 1, lines: [{sku: 'a'}]}"), "result.lines[0]: missing field `quantity`");
    assert_eq!(mismatch::<Shape>("{Pair: [1, 2, 3]}"), "result.Pair: expected 2 items, found 3");
    assert_eq!(mismatch::<HashMap<String, u8>>("{'a b': 256}"), r#"result["a b"]: expected u8, found the int 256"#);
    assert_eq!(mismatch::<i64>("1.5d"), "result: expected i64, found the decimal 1.5");
    assert!(mismatch::<Value>("[x => x]").ends_with("found a value of type function"));
    assert!(mismatch::<Shape>("'x'.repeat(100_000)").len() < 1000);
}

#[test]
fn an_input_that_no_script_can_hold_names_its_path() {
    let error = vm("1").run::<i64>(&BTreeMap::from([("grid", BTreeMap::from([((1, 2), 3)]))])).unwrap_err();
    assert_eq!((error.kind(), error.cost()), (ErrorKind::Input, 0));
    assert_eq!(error.message(), "input.grid: a map's key must be null, a bool, an int or a string");
}

#[test]
fn an_owned_value_keeps_order_keys_and_decimals() {
    let value: Value = value_of("{z: [1, 2.0, 1.50d], 3: {}, a: [], null: true}");
    assert_eq!(value.to_string(), r#"{"z": [1, 2.0, 1.50], 3: {}, "a": [], null: true}"#);
    assert_eq!((value["z"][2].as_decimal(), &value["missing"][4]), (Some(decimal("1.50")), &Value::Null));
    assert_eq!(value["z"].convert::<Json>().unwrap().0, "[1,2.0,1.50]");
    assert_eq!(serde_json::to_string(&value["z"]).unwrap(), r#"[1,2.0,"1.50"]"#);
    survives(value);
    let parsed: Value = serde_json::from_str(r#"{"b": 18446744073709551615, "a": null}"#).unwrap();
    assert_eq!(parsed, Value::Map(vec![("b".into(), Decimal::from(u64::MAX).into()), ("a".into(), Value::Null)]));
}

#[test]
fn json_text_is_read_as_saved_and_refused_with_its_place() {
    assert_eq!(seen(&Json("\u{feff}{\r\n\"a\": 1\r\n}\r\n")), r#"{"a": 1}"#);
    for (text, place) in
        [("{\n\"é\": ?}".as_bytes(), "input:2:6"), (b"[\n\"caf\xe9\"]", "input:2:5"), (b"", "input:1:1")]
    {
        let error = vm("1").run::<i64>(&Json(text)).unwrap_err();
        assert_eq!((error.kind(), error.location().unwrap().to_string()), (ErrorKind::Input, place.to_owned()));
    }
    assert_eq!(vm("[x => x]").run::<Json>(&()).unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn the_form_of_a_result_changes_no_cost() {
    let mut vm = vm("{names: ['a long enough name', 'b'], price: 1.50d}");
    let cost = vm.run::<Value>(&()).unwrap().cost;
    vm.set_limits(Limits::default().cost(cost));
    assert_eq!((vm.run::<Json>(&()).unwrap().cost, vm.cost()), (cost, cost));
    assert_eq!(vm.run::<Literal>(&()).unwrap().cost, cost);
    assert_eq!(vm.run::<IgnoredAny>(&()).unwrap().cost, cost);
}

#[test]
fn data_may_nest_a_thousand_deep_on_a_small_stack() {
    let test = || {
        let nested = |depth: usize| format!("var x = 1\nfor _ in 0..{depth} {{ x = {{a: x}} }}\nx");
        let deepest: Value = value_of(&nested(1000));
        assert!(vm("input").run::<Value>(&deepest).unwrap().value == deepest);
        assert!(value_of::<serde_json::Value>(&nested(1000)).is_object());
        assert_eq!(error_of(&mut vm(&nested(1001))).kind(), ErrorKind::Value);
        let error = vm("1").run::<i64>(&[deepest]).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.message().len() < 200, "{error}");
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_small_heap_cannot_unfold_into_a_huge_result() {
    for source in ["var x = [1]\nfor _ in 0..60 { x = [x, x] }\nx", "0..10_000_000"] {
        let mut vm = vm(source);
        vm.set_limits(Limits::default().cost(u64::MAX).memory(1 << 20));
        assert_eq!(error_of(&mut vm).kind(), ErrorKind::Memory);
    }
}

#[test]
fn an_input_costs_memory_but_no_units() {
    let mut vm = vm("1");
    let (small, large) = (vm.run::<i64>(&()).unwrap(), vm.run::<i64>(&vec![0; 100_000]).unwrap());
    assert!(small.cost == large.cost && large.peak_memory > 100_000 && small.peak_memory < 100_000);
    vm.set_limits(Limits::default().memory(100_000));
    assert_eq!(vm.run::<i64>(&vec![0; 100_000]).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(vm.run::<i64>(&()).unwrap().value, 1);
}
