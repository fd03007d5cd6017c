//! What scripts cannot easily show: agreement with the standard library, limits at their edges, and prices.

use tollgate_cost::{Builtin, Walk};
use tollgate_vm::fault::Result;
use tollgate_vm::heap::KeyOrigin;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::Value;
use tollgate_vm::{BinaryOperator, builtins, data, operators};

use crate::support::*;

/// Seeded numbers below a bound.
fn dice() -> impl FnMut(usize) -> usize {
    let mut seed = 11_u64;
    move |below| {
        seed = seed * 48271 % 2_147_483_647;
        seed as usize % below
    }
}

fn random_text(roll: &mut impl FnMut(usize) -> usize, parts: &[&str], most: usize) -> String {
    (0..roll(most + 1)).map(|_| parts[roll(parts.len())]).collect()
}

fn called(rt: &mut Runtime, builtin: Builtin, args: &[Value]) -> String {
    let result = builtins::call(rt, builtin, args);
    outcome(rt, result)
}

/// Calls a builtin with the items of a JSON list.
fn called_with(builtin: Builtin, args: &str) -> String {
    let rt = &mut runtime();
    let args = json(rt, args);
    called(rt, builtin, &items(rt, args))
}

#[test]
fn sorting_is_stable_for_every_kind_of_key() {
    let (rt, mut roll) = (&mut runtime(), dice());
    for round in 0..300 {
        let mut key = |rt: &mut Runtime| match round % 7 {
            0 => Value::int([i64::MIN, -1, 0, 1, i64::MAX][roll(5)]),
            1 => Value::float([f64::NEG_INFINITY, -2.0, -1.5, -0.0, 0.0, 5e-324, 3.0][roll(7)]),
            2 => text(rt, &random_text(&mut roll, &["\0", "a", "\x7f", "é"], 4)),
            3 => text(rt, &random_text(&mut roll, &["\0", "abcdefg", "\u{10ffff}"], 4)),
            4 => text(rt, &("a shared start: ".to_owned() + &random_text(&mut roll, &["é", "è", "abcdefg"], 4))),
            5 => text(rt, &("ab".to_owned() + &random_text(&mut roll, &["\0", "abcdefg"], 3))),
            _ => json(rt, ["[]", "[1]", "[1.0]", "[1, 0]", "[0.5, 9]"][roll(5)]),
        };
        let keys: Vec<_> = (0..round % 41).map(|_| key(rt)).collect();
        let (indexes, descending) = (range(rt, 0, 1, keys.len() as u64), round % 2 == 1);
        let sorted = walked(rt, Walk::SortedBy, &[indexes, function(Builtin::Str), Value::bool(descending)], &keys);
        let mut expected: Vec<_> = (0..keys.len()).collect();
        expected.sort_by(|&a, &b| {
            let (a, b) = if descending { (keys[b], keys[a]) } else { (keys[a], keys[b]) };
            if a.is_string() { rt.heap.text(a).cmp(&rt.heap.text(b)) } else { data::total_order(rt, a, b).unwrap() }
        });
        assert_eq!(outcome(rt, sorted), format!("{expected:?}"));
    }
}

#[test]
fn strings_are_cut_and_changed_as_the_standard_library_does() {
    let (rt, mut roll) = (&mut runtime(), dice());
    for round in 0..400 {
        let parts = ["a", "aB", "a long word", " ", "\n", "\r\n", "\x0b", "\x1f", "\"\\", "é", "\u{2003}", "Σ"];
        let source = random_text(&mut roll, &parts[..if round % 2 == 0 { 9 } else { 12 }], 60);
        let part = parts[roll(parts.len())];
        let args = [text(rt, &source), text(rt, part), text(rt, "é!")];
        let cases = [
            (Builtin::StringWords, 1, serde_json::json!(source.split_whitespace().collect::<Vec<_>>())),
            (Builtin::StringLines, 1, serde_json::json!(source.lines().collect::<Vec<_>>())),
            (Builtin::StringSplit, 2, serde_json::json!(source.split(part).collect::<Vec<_>>())),
            (Builtin::StringReplace, 3, serde_json::json!(source.replace(part, "é!"))),
            (Builtin::StringLower, 1, serde_json::json!(source.to_lowercase())),
            (Builtin::StringTrim, 1, serde_json::json!(source.trim())),
            (Builtin::StringIndexOf, 2, serde_json::json!(source.find(part).map(|at| source[..at].chars().count()))),
        ];
        for (builtin, count, expected) in cases {
            let (value, mut written) = (builtins::call(rt, builtin, &args[..count]).unwrap(), String::new());
            data::write_json(rt, value, None, &mut written).unwrap();
            assert_eq!(written, expected.to_string(), "{builtin:?} of {source:?}");
        }
    }
}

#[test]
fn data_may_nest_a_thousand_deep_and_no_more() {
    type Pass = fn(&mut Runtime, Value) -> Result<()>;
    let passes: [Pass; 7] = [
        |rt, value| data::equal(rt, value, value).map(drop),
        |rt, value| data::order(rt, value, value).map(drop),
        |rt, value| data::literal(rt, value, &mut String::new()),
        |rt, value| data::write_json(rt, value, Some(1), &mut String::new()),
        |rt, value| builtins::call(rt, Builtin::Copy, &[value]).map(drop),
        |rt, value| {
            rt.heap
                .new_list([value].into_iter())
                .and_then(|it| builtins::call(rt, Builtin::ListUnique, &[it]))
                .map(drop)
        },
        data::pay_for_handover,
    ];
    let rt = &mut runtime();
    let deepest = (0..data::MOST_DEPTH).fold(Value::int(1), |inner, _| list(rt, &[inner]));
    let too_deep = list(rt, &[deepest]);
    for pass in passes {
        assert!(pass(rt, deepest).is_ok());
        let refused = pass(rt, too_deep).map(|()| Value::NULL);
        assert_eq!(outcome(rt, refused), "value: the data is nested over 1,000 deep");
    }
}

#[test]
fn shared_data_is_stopped_by_whichever_limit_comes_first() {
    for (cost, memory, stop) in [(50_000, 64 << 20, "cost"), (u64::MAX, 100_000, "memory")] {
        let rt = &mut limited(cost, memory);
        let tower = (0..60).fold(Value::NULL, |inner, _| list(rt, &[inner, inner]));
        let handed = data::pay_for_handover(rt, tower).map(|()| Value::NULL);
        assert_eq!(outcome(rt, handed), stop);
        for builtin in [Builtin::Str, Builtin::ToJson, Builtin::Print, Builtin::Copy] {
            rt.till.account.reset();
            assert_eq!(called(rt, builtin, &[tower]), stop);
        }
        assert_eq!(data::clipped(rt, tower), "[".repeat(60) + "…");
    }
}

#[test]
fn sizes_that_overflow_are_stops() {
    let rt = &mut runtime();
    let (huge, most) = (range(rt, i64::MIN, 1, u64::MAX), Value::int(i64::MAX));
    let (word, pair, ranges) = (text(rt, "😀"), json(rt, "[[1], 2]"), list(rt, &[huge, huge]));
    let calls: [(Builtin, &[Value]); 13] = [
        (Builtin::StringRepeat, &[word, most]),
        (Builtin::StringPadStart, &[word, most, word]),
        (Builtin::ListRepeat, &[pair, most]),
        (Builtin::ToJson, &[pair, most]),
        (Builtin::ListExtend, &[pair, huge]),
        (Builtin::ListFlatten, &[ranges]),
        (Builtin::ListRepeat, &[huge, most]),
        (Builtin::ListChunks, &[huge, most]),
        (Builtin::ListZip, &[huge, huge]),
        (Builtin::ListSlice, &[huge, most]),
        (Builtin::ListSorted, &[huge]),
        (Builtin::ListUnique, &[huge]),
        (Builtin::ListReversed, &[huge]),
    ];
    for (builtin, args) in calls {
        rt.till.account.reset();
        let stop = called(rt, builtin, args);
        assert!(stop == "cost" || stop == "memory", "{builtin:?}: {stop}");
    }
}

#[test]
fn a_range_may_reach_the_ends_of_the_ints() {
    let rt = &mut runtime();
    let [least, most] = [i64::MIN, i64::MAX].map(Value::int);
    let all = operators::binary(rt, BinaryOperator::Range, least, most).unwrap();
    assert_eq!(called(rt, Builtin::ListLen, &[all]), "arithmetic: 18446744073709551615 does not fit an int");
    assert_eq!(called(rt, Builtin::ListLast, &[all]), "9223372036854775806");
    assert_eq!(called(rt, Builtin::ListContains, &[all, most]), "false");
    assert_eq!(called(rt, Builtin::ListContains, &[all, Value::float(-1e18)]), "true");
    assert_eq!(called(rt, Builtin::ListContains, &[all, Value::float(-1e19)]), "false");
    let top = operators::binary(rt, BinaryOperator::RangeInclusive, Value::int(1), most);
    assert_eq!(outcome(rt, top), "1..=9223372036854775807");
    assert!(operators::range_len(i64::MIN, i64::MAX, true).is_err());
    assert_eq!(called(rt, Builtin::Range, &[most, least, least]), format!("range({}, {1}, {1})", i64::MAX, i64::MIN));
}

#[test]
fn the_cases_with_fast_paths_cost_nothing_more() {
    use BinaryOperator::*;
    let rt = &mut runtime();
    let (two, half, short, long) = (Value::int(2), Value::float(0.5), text(rt, "short"), text(rt, &"long".repeat(99)));
    let (_, cost) = priced(rt, |rt| {
        for (lhs, rhs) in [(two, two), (two, half), (half, two), (half, half)] {
            for operator in [Add, Subtract, Multiply, Divide, Less, GreaterEqual, Equal] {
                operators::binary(rt, operator, lhs, rhs).unwrap();
            }
            builtins::call(rt, Builtin::Min, &[lhs, rhs]).unwrap();
            builtins::call(rt, Builtin::Sqrt, &[lhs]).unwrap();
            builtins::call(rt, Builtin::Abs, &[lhs]).unwrap();
        }
        let others = [(Remainder, two, two), (ShiftLeft, two, two), (Range, two, two), (Less, short, short)];
        for (operator, lhs, rhs) in others.into_iter().chain([(Equal, long, short), (NotEqual, two, long)]) {
            operators::binary(rt, operator, lhs, rhs).unwrap();
        }
        builtins::call(rt, Builtin::Div, &[two, two]).unwrap();
    });
    assert_eq!(cost, 0);
}

#[test]
fn cost_does_not_depend_on_layout_identity_or_caches() {
    let rt = &mut runtime();
    let shaped = json(rt, r#"{"a key of many bytes": [1], "b": "a value of many more bytes"}"#);
    let hashed = rt.heap.new_dictionary(2).unwrap();
    let copied = builtins::call(rt, Builtin::Copy, &[shaped]).unwrap();
    for (key, value) in ["a key of many bytes", "b"].into_iter().zip(items(rt, copied)) {
        let key = text(rt, key);
        rt.heap.insert(hashed, key, value, KeyOrigin::Computed).unwrap();
    }
    let [first, second] = [shaped, hashed].map(|map| {
        let (both, pattern) = (list(rt, &[map, shaped]), text(rt, r"\d+"));
        [
            priced(rt, |rt| assert!(data::equal(rt, map, shaped).unwrap())).1,
            priced(rt, |rt| operators::merge(rt, copied, map).unwrap()).1,
            priced(rt, |rt| builtins::call(rt, Builtin::ListUnique, &[both]).unwrap()).1,
            priced(rt, |rt| builtins::call(rt, Builtin::Copy, &[map]).unwrap()).1,
            priced(rt, |rt| builtins::call(rt, Builtin::Regex, &[pattern]).unwrap()).1,
        ]
    });
    assert_eq!(first, second);
}

#[test]
fn unique_goes_by_equality() {
    let maps = r#"[[{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, {"a": [2], "b": 1}, [[1], 2], [1, [2]], 0, -0.0]]"#;
    assert_eq!(
        called_with(Builtin::ListUnique, maps),
        r#"[{"a": 1, "b": [2]}, {"a": [2], "b": 1}, [[1], 2], [1, [2]], 0]"#
    );
    let rt = &mut runtime();
    let nan = list(rt, &[Value::float(f64::NAN)]);
    let mixed =
        [nan, nan, made(rt, Builtin::Decimal, "0.10"), Value::float(0.1), range(rt, 5, 1, 0), range(rt, 0, 2, 0)];
    let mixed = list(rt, &mixed);
    assert_eq!(called(rt, Builtin::ListUnique, &[mixed]), "[[nan], [nan], 0.10, 5..5]");
}

#[test]
fn unique_finds_a_number_in_any_of_its_types() {
    let rt = &mut runtime();
    for spelling in ["0", "7", "-0.5", "0.30000000000000004", "0.1000000000000000000000000000", "1e20", "1.25e-20"] {
        let (decimal, float) = (made(rt, Builtin::Decimal, spelling), made(rt, Builtin::Float, spelling));
        let near = made(rt, Builtin::Decimal, "0.1000000000000000000000000001");
        let (all, distinct) = (list(rt, &[decimal, near, float, near, decimal]), list(rt, &[decimal, near]));
        assert_eq!(called(rt, Builtin::ListUnique, &[all]), literal(rt, distinct));
    }
}

#[test]
fn json_objects_of_any_size_keep_first_places_and_last_values() {
    let rt = &mut runtime();
    for count in [1, 3, 64, 65, 200] {
        let entries = |first: i64| {
            let entry = |index| format!("\"key number {index}\": {}", if index == 0 { first } else { index });
            (0..count).map(entry).collect::<Vec<_>>().join(", ")
        };
        let map = json(rt, &format!("\u{feff}{{{},\r\n\"key number 0\": -1}}", entries(0)));
        assert_eq!(literal(rt, map), format!("{{{}}}", entries(-1)));
    }
}

#[test]
fn a_long_int_key_clashes_with_its_spelling_in_json() {
    let rt = &mut runtime();
    let map = json(rt, r#"{"12345678901": 0}"#);
    operators::set_index(rt, map, Value::int(12_345_678_901), Value::NULL).unwrap();
    assert_eq!(
        called(rt, Builtin::ToJson, &[map]),
        r#"value: the keys 12345678901 and "12345678901" are the same in JSON"#
    );
}

#[test]
fn messages_name_the_parameter_and_clip_the_value() {
    let long = format!(r#"[[1], "{}"]"#, "é".repeat(5000));
    let clipped = format!(r#"type: `size` in `chunks(size)` must be an int, not the string "{}…"#, "é".repeat(29));
    assert_eq!(called_with(Builtin::ListChunks, &long), clipped);
    assert_eq!(
        called_with(Builtin::StringSplit, r#"["a", ",", 0]"#),
        "value: `most_parts` in `split(separator, most_parts?)` must be at least 1, not 0"
    );
    assert_eq!(called_with(Builtin::Sqrt, "[null]"), "type: `x` in `sqrt(x)` must be a number, not null");
    assert_eq!(
        called_with(Builtin::ParseJson, r#"["[1,\n x]"]"#),
        "value: invalid JSON: expected value at line 2 column 2"
    );
}
