use proptest::prelude::*;
use tollgate_primitives::format::{MAX_NUMBER_BYTES, MAX_WIDTH};
use tollgate_primitives::number::Rounding;
use tollgate_primitives::{Error, FormatSpec, Number};

use crate::numbers::numbers;
use crate::{number, rows, seeded, shown};

/// Formats a number's literal, or text in quotes.
fn format(value: &str, spec: &str) -> Result<String, Error> {
    let (spec, mut out) = (FormatSpec::parse(spec)?, String::new());
    match value.strip_prefix('"') {
        Some(text) => spec.write_text(text.trim_end_matches('"'), &mut out)?,
        None => spec.write_number(number(value), &mut out)?,
    }
    Ok(out)
}

/// Checks rows of `value format result`, in which `·` is a space.
fn check(table: &str) {
    for [value, spec, expected] in rows(table) {
        assert_eq!(shown(format(value, spec)).replace(' ', "·"), expected, "{value}:{spec}");
    }
}

#[test]
fn numbers_align_right_and_text_left() {
    check(
        r#"42 5 ···42
        1.50d 5 ·1.50
        42 <5 42···
        7 é^5 éé7éé
        7 <<3 7<<
        -42 05 -0042
        -42 *<05 -0042
        3.14159 07.2 0003.14
        12345 2 12345
        -inf 6.2 ··-inf
        "😀é" 4 😀é··
        "ab" >5 ···ab
        "a" ^4 ·a··
        "7" 03 007"#,
    );
}

#[test]
fn precision_rounds_as_round_does() {
    check(
        "2.675 .2 2.68
        2.5 .0 3
        0.0 .0 0
        0.1 .20 0.10000000000000000000
        1.5e-7 .8 0.00000015
        1e-30 .2 0.00
        -0.001 .2 -0.00
        -0.001d .2 0.00
        1e21 .1 1000000000000000000000.0
        19.999d .2 20.00
        5d .30 5.000000000000000000000000000000
        5 .0 5",
    );
}

#[test]
fn commas_group_thousands() {
    check(
        "999 , 999
        -123456 , -123,456
        -9223372036854775808 , -9,223,372,036,854,775,808
        1234.5678 , 1,234.5678
        1234567.50d , 1,234,567.50
        999.999d ,.2 1,000.00
        1234 ,.1 1,234.0
        1e21 , 1e+21
        1.5e21 ,.0 1,500,000,000,000,000,000,000
        -1234.5d *>12,.2 ***-1,234.50
        1234 ,>7, ,,1,234",
    );
}

#[test]
fn hexadecimal_is_for_ints() {
    check(
        r#"0 x 0
        255 04x 00ff
        -255 x -ff
        -9223372036854775808 x -8000000000000000
        1.5 x Type
        1d x Type
        "a" x Type
        "a" .2 Type
        "a" , Type"#,
    );
}

#[test]
fn malformed_formats_are_refused() {
    for spec in [".", ".x", "+5", "5<5>", ",5", "x5", "é", " 5", ".2f"] {
        assert_eq!(shown(FormatSpec::parse(spec)), "Value", "{spec}");
    }
    assert_eq!(FormatSpec::parse(""), Ok(FormatSpec::default()));
    for prefix in ["", "."] {
        assert!(FormatSpec::parse(&format!("{prefix}{MAX_WIDTH}")).is_ok());
        assert_eq!(shown(FormatSpec::parse(&format!("{prefix}{}", u64::from(MAX_WIDTH) + 1))), "Value");
    }
}

#[test]
fn the_largest_outputs_are_within_their_bounds() {
    assert_eq!(format("7", "é^1000000").unwrap(), "é".repeat(499_999) + "7" + &"é".repeat(500_000));
    assert!(format("-1.7976931348623157e308", ",.1").unwrap().len() as u64 <= MAX_NUMBER_BYTES + 1);
    let spec = FormatSpec::parse("é^10.3").unwrap();
    assert_eq!((spec.width(), spec.precision(), spec.fill_bytes(), spec.added_bytes()), (10, Some(3), 2, 23));
}

const SPECS: &str = r"([*é😀0<]?[<>^])?0?([1-9][0-9]?)?,?(\.(0|[1-9][0-9]?))?x?";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn output_fills_the_width_and_keeps_to_the_bound(text in SPECS, value in numbers()) {
        let (spec, mut out) = (FormatSpec::parse(&text).unwrap(), String::new());
        prop_assert_eq!(spec.to_string(), text.as_str());
        if spec.write_number(value, &mut out).is_ok() {
            prop_assert!(out.len() as u64 <= spec.number_bound(value));
            prop_assert!(out.chars().count() >= spec.width() as usize);
        } else {
            prop_assert!(out.is_empty() && text.ends_with('x') && !matches!(value, Number::Int(_)));
        }
    }

    #[test]
    fn precision_agrees_with_round(value in numbers(), places in 0..28_i64) {
        let mut out = String::new();
        FormatSpec::default().write_number(value, &mut out).unwrap();
        prop_assert_eq!(&out, &value.to_string());
        out.clear();
        FormatSpec::parse(&format!(".{places}")).unwrap().write_number(value, &mut out).unwrap();
        match value.round_to(Rounding::HalfAway, places) {
            Ok(Number::Decimal(rounded)) => prop_assert_eq!(out, rounded.to_string()),
            Ok(rounded) if !rounded.is_nan() => prop_assert_eq!(out.parse(), Ok(rounded.to_float())),
            _ => {}
        }
    }
}
