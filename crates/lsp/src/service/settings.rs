//! What the host that will run a script gives it and takes from it. An editor has no host, so settings stand in.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::Value as Json;
use tollgate::{Declarations, Engine, PriceList, Schema};

/// The settings as they are written. `docs/editors.md` describes each.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    max_input: Option<Json>,
    max_items: Option<Json>,
    max_length: Option<Json>,
    decimals: Option<Json>,
    prices: Option<Json>,
    declarations: Option<Json>,
    #[serde(flatten)]
    others: BTreeMap<String, Json>,
}

const NAMES: [&str; 6] = ["maxInput", "maxItems", "maxLength", "decimals", "prices", "declarations"];

/// The caps on the input, the price list, and the host's functions and globals.
#[derive(Default)]
pub struct Settings {
    pub(super) engine: Engine,
    pub(super) prices: PriceList,
    pub(super) declarations: Declarations,
    max_input: Option<u64>,
    max_items: Option<u64>,
    max_length: Option<u64>,
    decimals: bool,
}

impl Settings {
    /// Reads settings. One that is wrong is left out, with a complaint that names it, and the others hold.
    ///
    /// `file` is what the [file of declarations](Self::file_of_declarations) holds, as JSON, or why it cannot be read.
    pub fn read(json: &Json, file: Option<&Result<Vec<u8>, String>>) -> (Self, Vec<String>) {
        let mut reader = Reader::default();
        let written: Written = reader.take("tollgate", json, |json| parse(&as_object(json)?)).unwrap_or_default();
        // An editor may send settings of its own too, so only a name that is nearly ours is a mistake.
        for key in written.others.keys() {
            if let Some(meant) = tollgate_syntax::closest(key, NAMES) {
                reader.take(key, json, |_| Err::<(), _>(format!("did you mean `{meant}`?")));
            }
        }
        let mut settings = Self {
            max_input: written.max_input.and_then(|json| reader.take("maxInput", &json, size)),
            max_items: written.max_items.and_then(|json| reader.take("maxItems", &json, parse)),
            max_length: written.max_length.and_then(|json| reader.take("maxLength", &json, parse)),
            decimals: written.decimals.and_then(|json| reader.take("decimals", &json, parse)).unwrap_or_default(),
            prices: written.prices.and_then(|json| reader.take("prices", &json, price_list)).unwrap_or_default(),
            ..Self::default()
        };
        let declarations = written.declarations.and_then(|json| {
            reader.take("declarations", &json, |json| {
                let text =
                    file.cloned().unwrap_or_else(|| as_object(json).map(|json| json.to_string().into_bytes()))?;
                Declarations::parse(text).map_err(|error| error.to_string())
            })
        });
        settings.declarations = declarations.unwrap_or_default();
        let engine = Engine::builder().prices(settings.prices).declare_all(&settings.declarations).build();
        (Self { engine, ..settings }, reader.complaints)
    }

    /// The path in the setting `declarations`, unless that is left out or holds the declarations themselves.
    pub fn file_of_declarations(json: &Json) -> Option<&str> {
        json["declarations"].as_str()
    }

    /// What the input may be: what a schema allows, or else anything, within the caps.
    pub(super) fn input(&self, schema: Option<Schema>) -> Schema {
        let schema = schema.unwrap_or_else(Schema::any);
        let schema = if self.decimals { schema.with_decimals() } else { schema };
        let schema = self.max_input.into_iter().fold(schema, Schema::max_input);
        let schema = self.max_items.into_iter().fold(schema, Schema::max_items);
        self.max_length.into_iter().fold(schema, Schema::max_length)
    }
}

#[derive(Default)]
struct Reader {
    complaints: Vec<String>,
}

impl Reader {
    fn take<T>(&mut self, key: &str, json: &Json, read: impl FnOnce(&Json) -> Result<T, String>) -> Option<T> {
        read(json).map_err(|why| self.complaints.push(format!("the setting `{key}` is ignored: {why}"))).ok()
    }
}

/// Lua has one empty table for both, so Neovim sends `[]` for an empty object.
fn as_object(json: &Json) -> Result<Json, String> {
    match json {
        Json::Object(_) => Ok(json.clone()),
        _ if json.is_null() || json.as_array().is_some_and(Vec::is_empty) => Ok(Json::Object(Default::default())),
        _ => Err("expected an object".to_owned()),
    }
}

fn parse<T: serde::de::DeserializeOwned>(json: &Json) -> Result<T, String> {
    T::deserialize(json).map_err(|error| error.to_string().replace("u64", "a whole number"))
}

fn size(json: &Json) -> Result<u64, String> {
    let spelled = || Some(json.as_str()?.parse::<ByteSize>().ok()?.as_u64());
    json.as_u64().or_else(spelled).ok_or_else(|| "expected a size such as 65536 or \"512KiB\"".to_owned())
}

fn price_list(json: &Json) -> Result<PriceList, String> {
    let names = || PriceList::ALL.iter().map(|list| list.name()).collect::<Vec<_>>().join(", ");
    let found = PriceList::ALL.iter().copied().find(|list| json == list.name());
    found.ok_or_else(|| format!("expected one of {}", names()))
}
