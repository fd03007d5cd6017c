//! What the host that will run a script gives it and takes from it. An editor has no host, so settings stand in.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::Value as Json;
use tollgate::{Engine, EngineBuilder, Price, PriceList, Schema, Value};

/// The settings as they are written. `docs/editors.md` describes each.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    max_input: Option<Json>,
    max_items: Option<Json>,
    max_length: Option<Json>,
    decimals: Option<Json>,
    prices: Option<Json>,
    functions: Json,
    globals: Json,
    #[serde(flatten)]
    others: BTreeMap<String, Json>,
}

const NAMES: [&str; 7] = ["maxInput", "maxItems", "maxLength", "decimals", "prices", "functions", "globals"];

/// A function of the host's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `parameters` and a `price`")]
pub(super) struct Function {
    parameters: Vec<Parameter>,
    price: WrittenPrice,
    returns: Option<Json>,
    pub help: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a parameter is a name, or an object with a `name` and a `schema`")]
enum Parameter {
    Name(String),
    Described { name: String, schema: Option<Json> },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, deny_unknown_fields, rename_all_fields = "camelCase")]
#[serde(expecting = "a price is a whole number, or an object with `base`, `perChunk` and `chunk`")]
enum WrittenPrice {
    Flat(u64),
    BySize { base: u64, per_chunk: u64, chunk: u64 },
}

/// The caps on the input, the price list, and the host's functions and globals.
#[derive(Default)]
pub struct Settings {
    pub(super) engine: Engine,
    pub(super) prices: PriceList,
    pub(super) functions: BTreeMap<String, Function>,
    pub(super) globals: Vec<String>,
    max_input: Option<u64>,
    max_items: Option<u64>,
    max_length: Option<u64>,
    decimals: bool,
}

impl Settings {
    /// Reads settings. One that is wrong is left out, with a complaint that names it, and the others hold.
    pub fn read(json: &Json) -> (Self, Vec<String>) {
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
        let mut builder = Engine::builder().prices(settings.prices);
        for (name, json) in reader.members("globals", &written.globals) {
            let schema = reader.take(&format!("globals.{name}"), &json, schema);
            builder = builder.global(&name).describe(&name, schema.unwrap_or_else(Schema::any));
            settings.globals.push(name);
        }
        for (name, json) in reader.members("functions", &written.functions) {
            let key = format!("functions.{name}");
            let Some(function) = reader.take(&key, &json, Function::read) else { continue };
            builder =
                function.declare(builder, &name, |part, json| reader.take(&format!("{key}.{part}"), json, schema));
            settings.functions.insert(name, function);
        }
        (Self { engine: builder.build(), ..settings }, reader.complaints)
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

    fn members(&mut self, key: &str, json: &Json) -> BTreeMap<String, Json> {
        self.take(key, json, |json| parse(&as_object(json)?)).unwrap_or_default()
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

fn schema(json: &Json) -> Result<Schema, String> {
    let json = as_object(json).unwrap_or_else(|_| json.clone());
    Schema::parse(json.to_string()).map_err(|error| error.message().to_owned())
}

impl Function {
    const MOST_PARAMETERS: usize = 8;

    fn read(json: &Json) -> Result<Self, String> {
        let function: Self = parse(json)?;
        let is_possible = function.parameters.len() <= Self::MOST_PARAMETERS;
        is_possible
            .then_some(function)
            .ok_or(format!("a host function has at most {} parameters", Self::MOST_PARAMETERS))
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|(Parameter::Name(name) | Parameter::Described { name, .. })| name.as_str())
    }

    /// The base price, the price of a chunk, and the size of a chunk.
    pub fn price(&self) -> [u64; 3] {
        match self.price {
            WrittenPrice::Flat(base) => [base, 0, 1],
            WrittenPrice::BySize { base, per_chunk, chunk } => [base, per_chunk, chunk],
        }
    }

    /// Gives an engine a function like this one. Nothing is run, so it needs no body.
    fn declare(
        &self,
        builder: EngineBuilder,
        name: &str,
        mut schema: impl FnMut(&str, &Json) -> Option<Schema>,
    ) -> EngineBuilder {
        let [base, per_chunk, chunk] = self.price();
        let price = Price::by_size(base, per_chunk, chunk);
        macro_rules! taking {
            ($($parameter:tt)*) => { builder.function(name, price, |$($parameter: Value),*| ()) };
        }
        let builder = match self.parameters.len() {
            0 => taking!(),
            1 => taking!(_),
            2 => taking!(_ _),
            3 => taking!(_ _ _),
            4 => taking!(_ _ _ _),
            5 => taking!(_ _ _ _ _),
            6 => taking!(_ _ _ _ _ _),
            7 => taking!(_ _ _ _ _ _ _),
            _ => taking!(_ _ _ _ _ _ _ _),
        };
        let parameters = self.parameters.iter().map(|parameter| match parameter {
            Parameter::Described { name, schema: Some(json) } => {
                (name.as_str(), schema(name, json).unwrap_or_else(Schema::any))
            }
            Parameter::Described { name, .. } | Parameter::Name(name) => (name.as_str(), Schema::any()),
        });
        let builder = builder.describe_parameters(name, parameters);
        match self.returns.as_ref().and_then(|json| schema("returns", json)) {
            Some(result) => builder.describe(name, result),
            None => builder,
        }
    }
}
