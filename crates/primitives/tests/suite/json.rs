//! The JSON reader: the grammar of RFC 8259, what that leaves to a reader, and agreement with serde_json.

use proptest::prelude::*;
use tollgate_primitives::json::{self, Malformed, Numbers, Reader, Token};

use crate::json_peer::{agree, read};
use crate::{rows, seeded};

#[test]
fn every_form_of_the_grammar_is_read() {
    for (text, value) in [
        (" \t\r\n[ ] \t\r\n", "[]"),
        ("[null,true,false,[[]],{}]", "[null,true,false,[[]],{}]"),
        (r#"{ "" : 0 , "a" : 1 , "a" : 2 }"#, r#"{"":0,"a":2}"#),
        ("[0,-0,-1,0e0,0E+1,1e-2,-0.5,1E2]", "[0,-0.0,-1,0.0,0.0,0.01,-0.5,100.0]"),
        ("[1e-999,0e99999999999999999999,1e-99999999999999999999]", "[0.0,0.0,0.0]"),
        (r#""\"\\\/\b\f\n\r\t\u0000""#, r#""\"\\/\b\f\n\r\t\u0000""#),
        (r#""\u00e9\u00E9\ud83d\uDE00\uDBFF\uDFFF\uffff""#, "\"éé😀\u{10ffff}\u{ffff}\""),
        ("\"\u{7f}\u{2028} !#[]\"", "\"\u{7f}\u{2028} !#[]\""),
    ] {
        assert_eq!(read(text).unwrap().to_string(), value, "{text}");
    }
}

#[test]
fn all_that_is_outside_the_grammar_is_refused() {
    let words = r#"[ ] { } , : [,] [1,] [,1] [1,,2] [1:2] [1} [1]] [1], [][] {,} {"a"} {"a":} {"a":1,} {"a"::1} {"a",1}
        {a:1} {1:1} {null:1} {'a':1} {"a":1] {"a":1}} {"a":1"b":2} tru True nul nulll NaN Infinity -Infinity - +1 --1 01 -01
        00 .5 -.5 1. 1.e1 1e 1e+ 1e+-1 1e1.0 1.2.3 0x1 1_0 1a １ 1e999 -1e999 " "a "\" "\a" "\x00" "\U0041" "\u" "\u004"
        "\u00g0" "\u+041" "\u{41}" "\é" "\u00é" "\ud800\u" "\ud800\x" 'a' /**/1 1// #"#;
    let spaced =
        ["", " ", "1 2", "[1 2]", "- 1", "\"\n\"", "\"\t\"", "\"\0\"", "1\0", "\u{c}1", "\u{a0}1", "\u{feff}1"];
    for text in words.split_whitespace().chain(spaced) {
        assert!(read(text).is_err(), "{text}");
        agree(text);
    }
}

#[test]
fn half_of_a_surrogate_pair_is_a_replacement_character() {
    let table = r#"
        "\ud83d"              �
        "\ude00"              �
        "a\ud83db"            a�b
        "\ude00\ud83d"        ��
        "\ud83d\u0041"        �A
        "\ud83d\/"            �/
        "\ud83d\ud83d\ude00"  �😀"#;
    for [text, value] in rows(table) {
        assert_eq!(read(text).unwrap(), value, "{text}");
    }
}

#[test]
fn a_number_has_its_text_and_a_type() {
    let table = "
        9223372036854775807               int:9223372036854775807       int:9223372036854775807
        -9223372036854775808              int:-9223372036854775808      int:-9223372036854775808
        9223372036854775808               decimal:9223372036854775808   decimal:9223372036854775808
        -9223372036854775809              float:-9.223372036854776e+18  decimal:-9223372036854775809
        18446744073709551616              float:1.8446744073709552e+19  decimal:18446744073709551616
        79228162514264337593543950335     float:7.922816251426434e+28   decimal:79228162514264337593543950335
        79228162514264337593543950336     float:7.922816251426434e+28   float:7.922816251426434e+28
        0.10                              float:0.1                     decimal:0.10
        -0                                float:-0.0                    decimal:0
        -0.00                             float:-0.0                    decimal:0.00
        1.50e1                            float:15.0                    decimal:15.0
        15E2                              float:1500.0                  decimal:1500
        1e-28                             float:1e-28                   decimal:0.0000000000000000000000000001
        1e-29                             float:1e-29                   float:1e-29
        0.12345678901234567890123456789   float:0.12345678901234568     float:0.12345678901234568
        0.500000000000000000000000000000  float:0.5                     decimal:0.5000000000000000000000000000
        1.0000000000000000000000000000000000000001  float:1.0           float:1.0";
    for [text, as_floats, as_decimals] in rows(table) {
        for (numbers, expected) in [(Numbers::Floats, as_floats), (Numbers::Decimals, as_decimals)] {
            let padded = format!(" {text},");
            let Ok(Token::Number(number, spelling)) = Reader::new(&padded, numbers).value() else { panic!("{text}") };
            assert_eq!((&*format!("{}:{number}", number.type_name()), spelling), (expected, text));
        }
    }
}

#[test]
fn lists_and_maps_nest_127_deep() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert!(read(&nested(127)).is_ok());
        assert!(read(&nested(128)).unwrap_err().to_string().contains("nested over 127 deep"));
        assert!(read(&open.repeat(100_000)).is_err());
    }
    assert!(read(&format!("[{}1]", "[],".repeat(200))).is_ok());
}

#[test]
fn a_file_s_flaw_is_placed_in_code_points() {
    for (bytes, place) in [("\u{feff}[\r\n\"é\" ?".as_bytes(), (2, 5)), (b"\"\xc3\xa9\x80", (1, 3)), (b"", (1, 1))] {
        let Malformed { line, column, .. } = json::decode(bytes).and_then(read).unwrap_err().into();
        assert_eq!((line, column), place);
    }
}

#[test]
fn the_buffer_grows_no_further_than_it_is_allowed() {
    let (text, mut buffer) = (format!("\"{}\"", r"line\n".repeat(1000)), String::new());
    let refusal = read("").unwrap_err();
    let allow = |capacity| if capacity <= 2000 { Ok(()) } else { Err(refusal.clone()) };
    assert!(Reader::new(&text, Numbers::Floats).string(&mut buffer, allow).is_err());
    assert!((1000..=2000).contains(&buffer.capacity()));
}

#[test]
fn a_string_ends_or_goes_wrong_at_any_offset() {
    for length in 0..140 {
        for special in ["\"", "\\n", "\u{1f}", "é"] {
            agree(&format!("\"{}{special}{}\"", "x".repeat(length), " ".repeat(70)));
        }
    }
}

fn json_text() -> impl Strategy<Value = String> {
    let number = r"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?";
    let string = r#""([ -!#-\[\]-~é€😀]{0,12}|\\["\\/bfnrt]|\\u[0-9a-cA-C][0-9a-fA-F]{3}|\\ud83d\\ude00){0,4}""#;
    prop_oneof![number, string, "null|true|false"].prop_recursive(4, 24, 4, move |value| {
        let value = ("[ \t\r\n]{0,2}", value, "[ \n]?").prop_map(|(before, value, after)| before + &value + &after);
        let entry = (string, value.clone()).prop_map(|(key, value)| format!("{key}:{value}"));
        prop_oneof![
            prop::collection::vec(value, 0..4).prop_map(|items| format!("[{}]", items.join(","))),
            prop::collection::vec(entry, 0..4).prop_map(|entries| format!("{{{}}}", entries.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn serde_json_agrees_on_a_text_and_on_its_damaged_forms(
        text in json_text(),
        place: prop::sample::Index,
        stray in r#"[\]\[{}",:\\ \n\x00\x1f0-9eE.+\-tué]"#,
    ) {
        let (before, after) = text.split_at(text.floor_char_boundary(place.index(text.len())));
        let later = &after[after.ceil_char_boundary(1)..];
        for parts in [[before, "", after], [before, "", ""], [before, "", later], [before, &stray, after], [before, &stray, later]] {
            agree(&parts.concat());
        }
    }
}
