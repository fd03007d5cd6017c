//! Compares the JSON reader with serde_json. The fuzz target includes this file too.

use serde_json::Value;
use tollgate_primitives::Number;
use tollgate_primitives::json::{Flaw, Numbers, Reader, Token};

pub fn read(text: &str) -> Result<Value, Flaw> {
    let mut reader = Reader::new(text, Numbers::Floats);
    let value = value(&mut reader)?;
    reader.end().map(|()| value)
}

fn value(reader: &mut Reader<'_>) -> Result<Value, Flaw> {
    let string = |reader: &mut Reader<'_>| reader.string(&mut String::new(), |_| Ok::<_, Flaw>(())).map(str::to_owned);
    Ok(match reader.value()? {
        Token::Null => Value::Null,
        Token::Bool(truth) => truth.into(),
        Token::Number(Number::Int(int), _) => int.into(),
        Token::Number(Number::Float(float), _) => float.into(),
        Token::Number(Number::Decimal(id), _) => u64::try_from(id.mantissa()).unwrap().into(),
        Token::String => string(reader)?.into(),
        Token::List => {
            let mut items = Vec::new();
            while reader.has_item()? {
                items.push(value(reader)?);
            }
            items.into()
        }
        Token::Map => {
            let mut entries = serde_json::Map::new();
            while reader.has_key()? {
                let key = string(reader)?;
                reader.colon()?;
                entries.insert(key, value(reader)?);
            }
            entries.into()
        }
    })
}

/// Both read the same value, to the bit, or find the same flaw at the same place.
pub fn agree(text: &str) {
    let ours = read(text).map(|value| value.to_string()).map_err(|flaw| flaw.to_string());
    let theirs = serde_json::from_str::<Value>(text).map(|value| value.to_string());
    match theirs
        .map_err(|error| format!("invalid JSON: {error}").replace("recursion limit exceeded", "nested over 127 deep"))
    {
        // It refuses half of a surrogate pair, and gives its own keys a meaning.
        Err(message) if message.contains("hex escape") => {}
        _ if text.contains("$serde_json") => {}
        // It stops in the middle of a very long exponent.
        Err(message) if message.contains("out of range") => {
            assert!(ours.unwrap_err().contains("out of range"), "{text}")
        }
        theirs => assert_eq!(ours, theirs, "{text}"),
    }
}
