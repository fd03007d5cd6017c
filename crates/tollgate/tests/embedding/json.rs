//! JSON text, as an input, a schema and the argument of `parse_json`.

use tollgate::{Engine, ErrorKind, Json, Limits, Literal, Schema};

use crate::{value_of, vm};

#[test]
fn a_failed_parse_has_paid_for_the_values_that_it_began_and_the_keys_that_it_read() {
    let cost = |text: &str| vm("try { parse_json(input) } catch { 0 }").run::<u8>(&format!("{text:16}")).unwrap().cost;
    let (first, each) = (cost("?"), cost("[?") - cost("?"));
    for (text, paid) in [
        ("", 1),
        ("1 2", 1),
        ("[", 1),
        ("[,", 2),
        ("[1,", 2),
        ("[1,]", 2),
        ("[1,}", 3),
        ("[1 2]", 2),
        ("{a", 1),
        (r#"{"a\?"#, 1),
        (r#"{"a"?"#, 2),
        (r#"{"a":"#, 3),
        (r#"{"a":1,}"#, 3),
        (r#"{"a":1,"a":[?"#, 6),
    ] {
        assert_eq!(cost(text), first + (paid - 1) * each, "{text}");
    }
}

#[test]
fn a_fraction_is_a_float_unless_decimals_are_asked_for() {
    assert!(value_of::<bool>("parse_json('9.5') == 9.5"));
    let text = Json("\u{feff}[3, 0.10, 31415926535897932384626, 1e-30]");
    let mut vm = vm("[input, input.map(type).join(' '), type(parse_json('0.1'))]");
    let Literal(plain) = vm.run(&text).unwrap().value;
    assert_eq!(plain, r#"[[3, 0.1, 3.1415926535897934e+22, 1e-30], "int float float float", "float"]"#);
    let Literal(exact) = vm.run(&text.with_decimals()).unwrap().value;
    assert_eq!(exact, r#"[[3, 0.10, 31415926535897932384626, 1e-30], "int decimal decimal float", "float"]"#);
}

#[test]
fn half_of_a_surrogate_pair_spoils_nothing_else() {
    let text = r#"{"cut \ud83d": "\ude00 on"}"#;
    let expected = "{\"cut \u{fffd}\": \"\u{fffd} on\"}";
    assert_eq!(vm("input").run::<Literal>(&Json(text)).unwrap().value.0, expected);
    assert_eq!(vm("parse_json(input)").run::<Literal>(text).unwrap().value.0, expected);
    assert!(Schema::from_sample(text).is_ok());
}

#[test]
fn no_key_of_a_text_has_a_hidden_meaning() {
    for key in ["$serde_json::private::Number", "$serde_json::private::RawValue"] {
        let text = format!(r#"{{"{key}":"1"}}"#);
        assert_eq!(vm("input").run::<Json>(&Json(&text)).unwrap().value.0, text);
        let program = Engine::new().compile("a.toll", "input.keys()").unwrap();
        assert_eq!(program.estimate(&Schema::from_sample(&text).unwrap()).certain_failure(), None);
    }
}

#[test]
fn an_input_may_fill_three_quarters_of_the_memory_and_no_more_than_all() {
    let mut vm = vm("1");
    vm.set_limits(Limits::default().memory(1 << 20));
    let list = |bytes: usize| format!("[{}0]", "0,".repeat(bytes / 16));
    let escaped = |bytes: usize| format!("\"{}\"", r"abc\n".repeat(bytes / 4));
    for text in [list, escaped] {
        assert_eq!(vm.run::<u8>(&Json(text(3 << 18))).unwrap().value, 1);
        assert_eq!(vm.run::<u8>(&Json(text(2 << 20))).unwrap_err().kind(), ErrorKind::Memory);
    }
}
