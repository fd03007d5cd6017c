//! The services, on texts in which `¦` marks the cursor. The protocol is tested through the command.

mod any_text;
mod completion;
mod grammar;
mod hover;
mod margin;
mod names;
mod problems;

use std::io::ErrorKind::NotFound;
use std::sync::Arc;

use serde_json::{Value, json};
use tollgate::Schema;
use tollgate_lsp::service::{Analysis, Settings};

const TAX: &str =
    "// The usual rate.\nlet rate = 25\nlet _secret = 1\nfn gross(net) { net * (100 + rate) / 100 + _secret }\n";

fn order() -> Schema {
    let item = json!({"type": "object", "required": ["qty", "sku"], "properties": {
        "qty": {"type": "integer", "minimum": 0, "maximum": 9}, "sku": {"type": "string", "maxLength": 8}}});
    let order = json!({"type": "object", "required": ["items", "tags"], "additionalProperties": false, "properties": {
        "items": {"type": "array", "maxItems": 100, "items": item},
        "tags": {"type": "array", "items": {"type": "string", "maxLength": 8}},
        "note": {"type": "string", "maxLength": 80},
        "content-type": {"type": "string", "maxLength": 80}}});
    Schema::parse(order.to_string()).unwrap()
}

fn configured(text: &str, settings: &Value) -> Analysis {
    let (settings, complaints) = Settings::read(settings, None);
    assert_eq!(complaints, [""; 0]);
    let modules = |name: &str| match name {
        "tax" => Ok(TAX.to_owned()),
        "broken" => Ok("let a = 1\nlet b = nope".to_owned()),
        _ => Err(NotFound.into()),
    };
    Analysis::new("rule.toll", text, Arc::new(settings), Some(order()), modules).unwrap()
}

fn host() -> Value {
    let country = json!({"name": "country", "schema": {"type": "string"}});
    json!({"declarations": {
        "functions": {"vat": {"parameters": [country], "price": 5000, "returns": {"type": "number"}, "help": "The *rate* <b>there</b>."}},
        "types": {"Till": {"fields": {"cash": {"price": 1, "returns": {"type": "integer"}}}, "methods": {"open": {"price": 9, "help": "Opens it."}}}},
        "globals": {"shop": {"type": "object", "required": ["owner"], "properties": {"owner": {"type": "string"}, "till": {"x-tollgate-handle": "Till"}}},
            "tier": {"enum": ["gold", "king's"]}},
    }})
}

fn analysis(text: &str) -> Analysis {
    configured(text, &host())
}

fn at(marked: &str) -> (Analysis, usize) {
    (analysis(&marked.replace('¦', "")), marked.find('¦').unwrap())
}
