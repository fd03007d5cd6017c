//! What a scalar means under YAML 1.2's core schema, in which `NO`, `on`, `1_000` and `12:30` are strings.
//!
//! A number is only respelt and never converted, so it keeps all its digits.

use std::borrow::Cow;

use tollgate_syntax::one_line;

/// How a scalar is written in JSON.
pub(super) enum Scalar {
    /// As a string of its text.
    String,
    /// Its text is JSON already.
    AsWritten,
    Respelt(Cow<'static, str>),
}

/// The meaning of a scalar's text, given the type that a tag or quotes say it has.
pub(super) fn resolve(text: &str, kind: Option<&str>) -> Result<Scalar, String> {
    let refuse = |problem: &str| Err(format!("{} {problem}", one_line(text, 60)));
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (found, mut json): (_, Cow<'static, str>) = match text {
        _ if matches!(kind, Some("str" | "binary" | "timestamp")) => return Ok(Scalar::String),
        "" | "~" | "null" | "Null" | "NULL" => ("null", "null".into()),
        "true" | "True" | "TRUE" => ("bool", "true".into()),
        "false" | "False" | "FALSE" => ("bool", "false".into()),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") => {
            return refuse("is no number of JSON's; put it in quotes if it is text");
        }
        _ => match number(text) {
            Some((found, json)) if json.parse().is_ok_and(f64::is_finite) => (found, json.into()),
            Some(_) => return refuse("is too large for a number; put it in quotes if it is text"),
            None if kind.is_none() => return Ok(Scalar::String),
            None => ("str", "".into()),
        },
    };
    match kind {
        Some("float") if found == "int" => json += ".0",
        Some(kind) if kind != found => return refuse(&format!("is not what its tag !!{kind} says")),
        _ => {}
    }
    Ok(if json == text { Scalar::AsWritten } else { Scalar::Respelt(json) })
}

/// The type of a number and its spelling in JSON, which is empty if it is too large to have one.
fn number(text: &str) -> Option<(&'static str, String)> {
    let are_digits = |text: &str, radix| text.chars().all(|digit| digit.is_digit(radix));
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.is_empty() && are_digits(digits, radix))
        {
            return Some(("int", u128::from_str_radix(digits, radix).map(|int| int.to_string()).unwrap_or_default()));
        }
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (figures, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = figures.split_once('.').map_or((figures, None), |(whole, places)| (whole, Some(places)));
    let power = exponent.get(1..).map(|power| power.strip_prefix(['+', '-']).unwrap_or(power));
    let is_number = [whole, fraction.unwrap_or(""), power.unwrap_or("")].iter().all(|part| are_digits(part, 10));
    if !is_number || matches!(figures, "" | ".") || power == Some("") {
        return None;
    }
    let (whole, is_int) = (or_zero(whole.trim_start_matches('0')), fraction.is_none() && power.is_none());
    // JSON's `-0` is a float.
    let sign = if text.starts_with('-') && !(is_int && whole == "0") { "-" } else { "" };
    let (point, fraction) = fraction.map_or(("", ""), |places| (".", or_zero(places)));
    Some((if is_int { "int" } else { "float" }, [sign, whole, point, fraction, exponent].concat()))
}

fn or_zero(digits: &str) -> &str {
    if digits.is_empty() { "0" } else { digits }
}
