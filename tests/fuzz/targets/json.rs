//! The JSON reader agrees with serde_json on any text, and a number that it reads as a decimal has lost nothing.

#![no_main]

#[path = "../../../crates/primitives/tests/suite/json_peer.rs"]
mod json_peer;

use tollgate_primitives::Number;
use tollgate_primitives::json::{Numbers, Reader, Token};

libfuzzer_sys::fuzz_target!(|text: &str| {
    json_peer::agree(text);
    if let Ok(Token::Number(Number::Decimal(decimal), spelling)) = Reader::new(text, Numbers::Decimals).value() {
        let digits =
            |text: &str| text.split(['e', 'E']).next().unwrap().replace(['-', '.'], "").trim_matches('0').to_owned();
        assert_eq!(digits(&decimal.to_string()), digits(spelling));
        assert_eq!(decimal.to_string().parse::<f64>(), spelling.parse());
    }
});
