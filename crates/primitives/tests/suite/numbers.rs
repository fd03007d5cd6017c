use std::cmp::Ordering;

use proptest::prelude::*;
use tollgate_primitives::number::Rounding;
use tollgate_primitives::number::{self, MAX_SPELLING_BYTES, parse_decimal, parse_float, parse_int};
use tollgate_primitives::{Decimal, Error, ErrorKind, Number, clip};

use crate::{number, rows, seeded, shown};

fn apply(left: Number, operator: &str, right: Number) -> Result<Number, Error> {
    match operator {
        "+" => left.add(right),
        "-" => left.subtract(right),
        "*" => left.multiply(right),
        "/" => left.divide(right),
        "%" => left.remainder(right),
        "div" => left.floor_divide(right),
        "**" => left.power(right),
        "round" => left.round_to(Rounding::HalfAway, right.to_int()?),
        _ => panic!("unknown operator {operator}"),
    }
}

/// Checks rows of `left operator right result`, in which a decimal ends in `d`.
fn check(table: &str) {
    for [left, operator, right, expected] in rows(table) {
        let result = apply(number(left), operator, number(right));
        let suffix = if matches!(result, Ok(Number::Decimal(_))) { "d" } else { "" };
        assert_eq!(shown(result) + suffix, expected, "{left} {operator} {right}");
    }
}

#[test]
fn ints_floor_and_refuse_to_overflow() {
    check(
        "7 / 2 3.5
        6 / 2 3.0
        -7 div 2 -4
        7 div -2 -4
        -7 div -2 3
        -6 div 2 -3
        -7 % 3 2
        7 % -3 -2
        -6 % 3 0
        9223372036854775807 + 1 Arithmetic
        -9223372036854775808 - 1 Arithmetic
        -9223372036854775808 * -1 Arithmetic
        -9223372036854775808 div -1 Arithmetic
        -9223372036854775808 % -1 0
        -9223372036854775808 / -1 9.223372036854776e+18",
    );
    assert_eq!(shown(Number::Int(i64::MIN).negate()), "Arithmetic");
    assert_eq!(shown(Number::Int(i64::MIN).abs()), "Arithmetic");
}

#[test]
fn floats_floor() {
    check(
        "1 + 0.5 1.5
        -5.5 % 2 0.5
        5.5 % -2 -0.5
        -4.0 % 2 0.0
        -7.5 div 2 -4.0
        1 div 0.1 9.0
        1 % 0.1 0.09999999999999995
        inf div 2 inf
        -1 div inf -1.0
        1e308 * 10 inf
        inf - inf nan",
    );
}

#[test]
fn powers_take_any_exponent() {
    check(
        "0 ** 0 1
        -2 ** 63 -9223372036854775808
        2 ** 63 Arithmetic
        2 ** 9223372036854775807 Arithmetic
        -1 ** 9223372036854775807 -1
        -1 ** 9223372036854775806 1
        0 ** 9223372036854775807 0
        2 ** -1 0.5
        -1 ** -9223372036854775807 -1.0
        0 ** -1 Arithmetic
        0d ** -1 Arithmetic
        4 ** 0.5 2.0
        -8 ** 0.5 nan
        1.50d ** 2 2.2500d
        1.5d ** 2.0 2.25d
        2 ** 3d 8d
        4d ** 0.5 2d
        -4d ** 0.5 Value
        2d ** -2 0.25d
        0.3d ** -2 11.111111111111111111111111111d
        0.5d ** -90 1237940039285380274899124224d
        0.5d ** -200 Arithmetic
        2d ** -200 0d
        2d ** 96 Arithmetic
        -1d ** 79228162514264337593543950335d -1d",
    );
    assert_eq!(number("2").power_multiplications(number("1000")), 0);
    assert_eq!(number("2d").power_multiplications(number("12")), 8);
    assert_eq!(number("2d").power_multiplications(number("-79228162514264337593543950335d")), 384);
}

#[test]
fn decimals_keep_their_scales() {
    check(
        "1.5d + 0.250d 1.750d
        1.500d - 1 0.500d
        0.00d + 1 1.00d
        1 + 0.00d 1.00d
        0.000d - 1.5d -1.500d
        -1.50d + 1.5d 0.00d
        0.5d * 0.20d 0.100d
        -1.50d * 0 0.00d
        0.0d * 0.00d 0.000d
        0.000000000000001d * -0.000000000000001d 0.0000000000000000000000000000d
        10.00d / 4 2.5d
        100d / 1.00d 100d
        0.00d / -3 0d
        2d / 3 0.6666666666666666666666666667d
        -7.5d % 2 0.5d
        7.5d % -2.00d -0.50d
        -6.0d % 2 0.0d
        -7.5d div 2 -4d
        0.9999999999999999999999999999d div 1 0d
        79228162514264337593543950334d div 79228162514264337593543950335d 0d
        79228162514264337593543950335d % 0.0000000000000000000000000011d 0.0000000000000000000000000008d
        79228162514264337593543950335d div 0.1d Arithmetic
        0.1 + 0.2d 0.3d
        2.0 * 1.5d 3.00d
        0.30000000000000004 + 1d 1.30000000000000004d
        79228162514264337593543950335d + 0.00d 79228162514264337593543950335d
        79228162514264337593543950335d + 1 Arithmetic
        79228162514264337593543950335d / 0.5d Arithmetic
        inf + 1d Arithmetic
        nan + 1d Value
        1d % 1e-40 Arithmetic",
    );
    let Ok(Number::Decimal(zero)) = number("0.0d").negate() else { panic!("not a decimal") };
    assert!(zero.is_sign_positive());
}

#[test]
fn dividing_by_any_zero_fails() {
    for zero in ["0", "0.0", "-0.0", "0d", "0.00d"] {
        for left in ["1", "0", "1.5", "2d", "nan"] {
            for operator in ["/", "%", "div"] {
                assert_eq!(apply(number(left), operator, number(zero)).unwrap_err().message, "division by zero");
            }
        }
    }
}

#[test]
fn rounding_to_places_keeps_the_type() {
    check(
        "2.675 round 2 2.68
        1.005 round 2 1.01
        -2.5 round 0 -3.0
        5e-324 round 2 0.0
        0.1 round 9223372036854775807 0.1
        0.1 round -9223372036854775808 0.0
        inf round 2 inf
        7 round 2 7
        1250 round -2 1300
        9223372036854775807 round -1 Arithmetic
        -2.665d round 2 -2.67d
        5d round 2 5.00d
        9.999d round 2 10.00d
        -0.001d round 2 0.00d
        1250.5d round -2 1300d
        1d round 28 1.0000000000000000000000000000d
        1d round 29 Value
        100d round 28 Arithmetic",
    );
}

#[test]
fn rounding_to_an_int() {
    let table = "-1.5 -1 -2 -1 -2
        -1.5d -1 -2 -1 -2
        2.5d 2 2 3 3
        1.01d 1 1 2 1
        0.49999999999999994 0 0 1 0
        -9223372036854775808.0 -9223372036854775808 -9223372036854775808 -9223372036854775808 -9223372036854775808
        9223372036854775808.0 Arithmetic Arithmetic Arithmetic Arithmetic
        9223372036854775807.5d 9223372036854775807 9223372036854775807 Arithmetic Arithmetic
        nan Value Value Value Value";
    for [literal, expected @ ..] in rows::<5>(table) {
        let value = number(literal);
        assert_eq!(
            [Rounding::Truncate, Rounding::Floor, Rounding::Ceiling, Rounding::HalfAway]
                .map(|way| shown(value.to_int_by(way))),
            expected,
            "{literal}"
        );
    }
}

#[test]
fn text_is_read_strictly() {
    let table = "-7 -7 -7.0 -7
        1.50 Value 1.5 1.50
        -0.0 Value -0.0 0.0
        1.5e3 Value 1500.0 1500
        15e-4 Value 0.0015 0.0015
        9223372036854775808 Arithmetic 9.223372036854776e+18 9223372036854775808
        99999999999999999999x Value Value Value
        79228162514264337593543950336 Arithmetic 7.922816251426434e+28 Arithmetic
        9.99999999999999999999999999999999999999999 Value 10.0 10.000000000000000000000000000
        1e99999999999999999999999 Value Arithmetic Arithmetic
        0e99999999999999999999999 Value 0.0 0
        1e-99999999999999999999999 Value 0.0 0.0000000000000000000000000000
        inf Value inf Value
        1_0 Value Value Value
        1e Value Value Value
        1.2.3 Value Value Value
        - Value Value Value
        . Value Value Value
        ٣ Value Value Value";
    for [text, expected @ ..] in rows::<4>(table) {
        let results = [parse_int(text, 10).map(Number::Int), parse_float(text).map(Number::Float)];
        let [int, float] = results.map(shown);
        assert_eq!([int, float, shown(parse_decimal(text))], expected, "{text}");
    }
    assert_eq!(parse_int("-8000000000000000", 16), Ok(i64::MIN));
    assert_eq!(parse_int("Z", 36), Ok(35));
    assert!(!number::may_parse_slowly("-0.001234567890123456789e-300"));
    assert!(number::may_parse_slowly("1.2345678901234567891"));
    for (text, radix) in [("", 10), (" 1", 10), ("2", 2), ("0", 1), ("0", 37), ("0", -2)] {
        assert_eq!(parse_int(text, radix).unwrap_err().kind, ErrorKind::Value);
    }
}

#[test]
fn floats_take_their_shortest_spelling() {
    let spellings = "1000000000000000.0 9999999999999998.0 1e+16 -1.5e+16 1.7976931348623157e+308 0.00001 0.000012 \
        9.9e-6 -1.5e-7 5e-324 0.30000000000000004 -0.0 inf -inf nan";
    for spelling in spellings.split_whitespace() {
        assert_eq!(number(spelling).to_string(), spelling);
    }
}

#[test]
fn comparison_is_exact_across_types() {
    let table = "1 = 1.00d
        0.0 = -0.0
        -0.0 = 0.0d
        19.99 = 19.99d
        1e20 = 100000000000000000000d
        0.30000000000000004 > 0.3d
        9007199254740993 > 9007199254740992.0
        9223372036854775807 < 9223372036854775808.0
        -9223372036854775808 = -9223372036854775808.0
        1e-300 > 0d
        -1e300 < -79228162514264337593543950335d
        inf > 79228162514264337593543950335d
        -inf < inf
        nan ? 1d
        nan ? 1";
    for [left, relation, right] in rows(table) {
        let expected = ["<", "=", ">"].iter().position(|&symbol| symbol == relation).map(|index| index.cmp(&1));
        let (left, right) = (number(left), number(right));
        assert_eq!(left.compare(right), expected, "{left} {right}");
        assert_eq!(right.compare(left), expected.map(Ordering::reverse), "{left} {right}");
        assert_eq!(left.key() == right.key(), relation == "=", "{left} {right}");
    }
}

#[test]
fn maths_gives_the_same_bits_everywhere() {
    let results = [number::sqrt(2.0), number::exp(2.0), number::ln(10.0), number::log10(1000.0), number::sin(1e22)];
    assert_eq!(
        results,
        [std::f64::consts::SQRT_2, 7.38905609893065, std::f64::consts::LN_10, 3.0, -0.8522008497671888]
    );
    assert_eq!([number::cos(0.0), number::tan(0.0), number::atan2(0.0, -1.0)], [1.0, 0.0, std::f64::consts::PI]);
    assert!(number::sqrt(-1.0).is_nan());
}

#[test]
fn messages_clip_what_they_quote() {
    assert_eq!(clip(&"é".repeat(40)), "é".repeat(40));
    assert_eq!(clip(&"é".repeat(41)), "é".repeat(40) + "…");
    assert_eq!(parse_int("a\n", 10).unwrap_err().message, r#""a\n" is not an int"#);
    assert!(parse_decimal(&"x".repeat(10_000)).unwrap_err().message.len() < 80);
}

fn decimals() -> impl Strategy<Value = Decimal> {
    let mantissas = prop_oneof![(any::<i128>(), 32..128).prop_map(|(bits, shift)| bits >> shift), Just((1 << 96) - 1)];
    (mantissas, 0..=28_u32).prop_map(|(mantissa, scale)| Decimal::from_i128_with_scale(mantissa, scale))
}

pub fn numbers() -> impl Strategy<Value = Number> {
    prop_oneof![
        (any::<i64>(), 0..64).prop_map(|(bits, shift)| Number::Int(bits >> shift)),
        any::<u64>().prop_map(|bits| Number::Float(f64::from_bits(bits))),
        proptest::num::f64::ANY.prop_map(Number::Float),
        decimals().prop_map(|decimal| Number::Float(Number::Decimal(decimal).to_float())),
        decimals().prop_map(Number::Decimal),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_result_reads_back(left in numbers(), right in numbers()) {
        for operator in ["+", "-", "*", "/", "%", "div", "**", "round"] {
            let Ok(result) = apply(left, operator, right) else { continue };
            let text = result.to_string();
            prop_assert!(text.len() <= MAX_SPELLING_BYTES);
            let suffix = if matches!(result, Number::Decimal(_)) { "d" } else { "" };
            prop_assert_eq!(format!("{:?}", number(&(text + suffix))), format!("{result:?}"));
        }
    }

    #[test]
    fn int_division_matches_wider_arithmetic(left in any::<i64>(), right in any::<i64>(), shift in 0..64_u32) {
        let right = (right >> shift) | 1;
        let quotient = (i128::from(left) * i128::from(right.signum())).div_euclid(i128::from(right).abs());
        prop_assert_eq!(number::int_floor_divide(left, right), quotient.try_into().ok());
        let remainder = i128::from(left) - quotient * i128::from(right);
        prop_assert_eq!(number::int_remainder(left, right), remainder.try_into().ok());
    }

    #[test]
    fn decimal_division_matches_ints(left in any::<i64>(), right in any::<i32>(), scales in [0..=18_u32, 0..=18]) {
        let right = i64::from(right | 1);
        let scale = scales[0].max(scales[1]);
        let [dividend, divisor] = [(left, scales[0]), (right, scales[1])]
            .map(|(mantissa, own)| i128::from(mantissa) * 10_i128.pow(scale - own));
        let quotient = (dividend * divisor.signum()).div_euclid(divisor.abs());
        let [left, right] = [Decimal::new(left, scales[0]), Decimal::new(right, scales[1])].map(Number::Decimal);
        let exact = |mantissa, scale| Decimal::try_from_i128_with_scale(mantissa, scale).ok().map(|d| d.to_string());
        prop_assert_eq!(left.floor_divide(right).ok().map(|result| result.to_string()), exact(quotient, 0));
        prop_assert_eq!(Some(shown(left.remainder(right))), exact(dividend - quotient * divisor, scale));
    }

    #[test]
    fn decimals_agree_with_their_library(left in decimals(), right in decimals()) {
        prop_assert_eq!(Number::Decimal(left).compare(Number::Decimal(right)), Some(left.cmp(&right)));
        prop_assert_eq!(Number::Decimal(left).to_string(), left.to_string());
        prop_assert_eq!(Number::Decimal(left).to_float(), left.to_string().parse::<f64>().unwrap());
    }

    #[test]
    fn keys_follow_equality(value in numbers()) {
        let others = [value.to_int().map(Number::Int), value.to_decimal().map(Number::Decimal), Ok(value.to_float().into())];
        let has_two_readings = (2_f64.powi(53)..=2_f64.powi(63)).contains(&value.to_float().abs());
        for other in others.into_iter().flatten() {
            let same_key = value.key().is_some() && value.key() == other.key();
            prop_assert!(has_two_readings || same_key == (value == other), "{value} {other}");
        }
    }
}
