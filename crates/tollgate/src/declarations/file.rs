//! Declarations as JSON. This is a stored format: `docs/tools.md` describes it, and a key that is not known is refused.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use tollgate_primitives::clip;
use tollgate_syntax::Arrange;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::Value as Raw;

use super::{Declarations, Members};
use crate::convert::{Refusal, transfer};
use crate::journal::Cbor;
use crate::{Declaration, Error, ErrorKind, FromScript, Json, Price, Result, Schema, Value};

const VERSION: i64 = 1;

/// The one key of an object that stands for a schema with more to it than a JSON Schema says.
const WRAPPER: &str = "x-tollgate";

/// JSON text with an item on each line.
struct Indented(String);

impl FromScript for Indented {
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        let mut text = String::new();
        tollgate_vm::data::write_json(runtime, value, Some(2), &mut text)?;
        Ok(Self(text))
    }
}

/// An object of the members that have a value.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Value {
    Value::Map(members.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

fn count(number: u64) -> Value {
    i64::try_from(number).map_or(Value::Decimal(number.into()), Value::Int)
}

fn flag(is_set: bool) -> Option<Value> {
    is_set.then_some(Value::Bool(true))
}

fn write_price(Price { base, per_chunk, chunk }: Price) -> Value {
    let parts = [("base", base), ("per_chunk", per_chunk), ("chunk", chunk)];
    if per_chunk == 0 { count(base) } else { object(parts.map(|(key, units)| (key, Some(count(units))))) }
}

fn write_schema(schema: &Schema) -> Value {
    let (origin, caps) = (schema.origin(), schema.outline().caps);
    let json = origin.json.as_ref().and_then(|json| Value::new(&Json(json)).ok());
    let (key, json) = match json {
        Some(sample) if origin.pointer.is_none() => ("sample", sample),
        json => ("schema", json.unwrap_or(Value::Bool(true))),
    };
    let more = [
        ("pointer", origin.pointer.as_deref().filter(|pointer| !pointer.is_empty()).map(Value::from)),
        ("decimals", flag(origin.has_decimals)),
        ("max_input", caps.input.map(count)),
        ("max_items", caps.items.map(count)),
        ("max_length", caps.length.map(count)),
    ];
    if key == "schema" && more.iter().all(|(_, value)| value.is_none()) && json.get(WRAPPER).is_none() {
        return json;
    }
    object([(WRAPPER, Some(object([(key, Some(json))].into_iter().chain(more))))])
}

fn write_function(function: &Declaration) -> Value {
    let parameters = function.parameters.iter().enumerate().map(|(at, parameter)| {
        object([
            ("name", Some(parameter.name.as_str().into()).filter(|_| !parameter.name.is_empty())),
            ("schema", (!parameter.schema.is_any()).then(|| write_schema(&parameter.schema))),
            ("optional", flag(function.arity.is_optional(at))),
            ("rest", flag(at == function.arity.required + function.arity.optional)),
        ])
    });
    object([
        ("help", Some(function.help.as_str().into()).filter(|_| !function.help.is_empty())),
        ("parameters", Some(Value::List(parameters.collect()))),
        ("returns", function.returns.as_ref().map(write_schema)),
        ("price", Some(write_price(function.price))),
        ("reply_price", (function.reply_price != Price::flat(0)).then(|| write_price(function.reply_price))),
    ])
}

fn write_functions(functions: &BTreeMap<String, Declaration>) -> Value {
    object(functions.iter().map(|(name, function)| (&**name, Some(write_function(function)))))
}

/// An object of the members that are not empty objects.
fn sections<const N: usize>(members: [(&str, Value); N]) -> Value {
    object(members.map(|(key, part)| (key, Some(part).filter(|part| part.as_map().is_none_or(|all| !all.is_empty())))))
}

/// As JSON if that gives back the very same data, and otherwise as a journal would have it.
fn write_constant((value, schema): &(Value, Option<Schema>)) -> Value {
    let cbor = |value: &Value| value.convert().map(|Cbor::<Vec<u8>>(bytes)| bytes).unwrap_or_default();
    // It lies three deep in the file, and JSON may nest only so far.
    let nested = (0..3).fold(value.clone(), |inner, _| Value::List(vec![inner]));
    let (exact, text) = (cbor(&nested), nested.convert::<Json>().unwrap_or(Json(String::new())));
    let is_exact = |read: Result<Value>| read.is_ok_and(|read| cbor(&read) == exact);
    let is_plain = is_exact(Value::new(&text));
    let is_json = is_plain || is_exact(Value::new(&text.with_decimals()));
    object([
        ("value", is_json.then(|| value.clone())),
        ("decimals", flag(is_json && !is_plain)),
        ("cbor", (!is_json).then(|| STANDARD.encode(cbor(value)).into())),
        ("schema", schema.as_ref().map(write_schema)),
    ])
}

/// A part of a file, and the way to it.
struct Part<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Part<'a> {
    fn wrong<T>(&self, problem: impl std::fmt::Display) -> Result<T> {
        let path = if self.path.is_empty() { "the declarations" } else { &self.path[1..] };
        Err(Error::new(ErrorKind::Input, format!("{path}: {problem}")))
    }

    fn members(&self) -> Result<Vec<(&'a str, Self)>> {
        let member = |(key, value): &'a (Value, Value)| {
            let key = key.as_str().unwrap_or_default();
            (key, Self { value, path: format!("{}.{}", self.path, clip(key)) })
        };
        self.value.as_map().map_or_else(|| self.wrong("expected an object"), |all| Ok(all.iter().map(member).collect()))
    }

    /// The members of an object that may have only these keys.
    fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut found = [const { None }; N];
        for (key, member) in self.members()? {
            let Some(at) = keys.iter().position(|&known| known == key) else {
                let close = tollgate_syntax::closest(key, keys).map(|close| format!("did you mean `{close}`?"));
                let advice = close.unwrap_or_else(|| format!("the keys here are `{}`", keys.join("`, `")));
                return self.wrong(format_args!("there is no key `{}`; {advice}", clip(key)));
            };
            found[at] = Some(member);
        }
        Ok(found)
    }

    fn text(&self) -> Result<&'a str> {
        self.value.as_str().map_or_else(|| self.wrong("expected a string"), Ok)
    }

    fn count(&self) -> Result<u64> {
        self.value.convert().or_else(|_| self.wrong("expected a whole number, zero or more"))
    }

    fn is_set(flag: Option<Self>) -> Result<bool> {
        flag.map_or(Ok(false), |flag| flag.value.as_bool().map_or_else(|| flag.wrong("expected true or false"), Ok))
    }

    fn price(&self) -> Result<Price> {
        if self.value.as_map().is_none() {
            return self.count().map(Price::flat);
        }
        let [base, per_chunk, chunk] = self.fields(["base", "per_chunk", "chunk"])?;
        let units = |part: Option<Self>| part.map_or(Ok(0), |part| part.count());
        Ok(Price::by_size(units(base)?, units(per_chunk)?, units(chunk)?))
    }

    fn json<T>(&self, read: impl FnOnce(String) -> Result<T>) -> Result<T> {
        self.value.convert().and_then(|Json(text)| read(text)).or_else(|error| self.wrong(error.message()))
    }

    fn schema(&self) -> Result<Schema> {
        let Some(Some(wrapped)) = self.value.get(WRAPPER).map(|_| self.fields([WRAPPER])).transpose()?.map(|[it]| it)
        else {
            return self.json(Schema::parse);
        };
        let [schema, sample, pointer, decimals, caps @ ..] =
            wrapped.fields(["schema", "sample", "pointer", "decimals", "max_input", "max_items", "max_length"])?;
        let pointer = pointer.map_or(Ok(""), |pointer| pointer.text())?;
        let mut schema = match (schema, sample) {
            (Some(schema), None) => schema.json(|text| Schema::parse_at(text, pointer))?,
            (None, Some(sample)) => sample.json(Schema::from_sample)?,
            _ => return wrapped.wrong("expected a `schema` or a `sample`"),
        };
        for (cap, apply) in caps.into_iter().zip([Schema::max_input, Schema::max_items, Schema::max_length]) {
            schema = cap.map(|cap| cap.count()).transpose()?.into_iter().fold(schema, apply);
        }
        Ok(if Self::is_set(decimals)? { schema.with_decimals() } else { schema })
    }

    fn functions(part: Option<Self>) -> Result<BTreeMap<String, Declaration>> {
        let members = part.map_or(Ok(Vec::new()), |part| part.members())?;
        members.into_iter().map(|(name, part)| Ok((name.to_owned(), part.function(name)?))).collect()
    }

    fn function(&self, name: &str) -> Result<Declaration> {
        let [help, parameters, returns, price, reply_price] =
            self.fields(["help", "parameters", "returns", "price", "reply_price"])?;
        let mut function =
            Declaration::new(name, price.map_or_else(|| self.wrong("it needs a `price`"), |it| it.price())?)
                .help(help.map_or(Ok(""), |help| help.text())?)
                .reply_price(reply_price.map_or(Ok(Price::flat(0)), |price| price.price())?);
        function.returns = returns.map(|schema| schema.schema()).transpose()?;
        let Some(parameters) = parameters else { return Ok(function) };
        let all = parameters.value.as_list().map_or_else(|| parameters.wrong("expected a list"), Ok)?;
        let mut each =
            all.iter().enumerate().map(|(at, value)| Self { value, path: format!("{}[{at}]", parameters.path) });
        each.try_fold(function, |function, parameter| parameter.add_to(function))
    }

    fn add_to(&self, function: Declaration) -> Result<Declaration> {
        let [name, schema, optional, rest] = match self.value {
            Value::String(_) => [Some(Self { path: self.path.clone(), ..*self }), None, None, None],
            _ => self.fields(["name", "schema", "optional", "rest"])?,
        };
        let (name, schema) =
            (name.map_or(Ok(""), |it| it.text())?, schema.map_or(Ok(Schema::any()), |it| it.schema())?);
        match (Self::is_set(optional)?, Self::is_set(rest)?) {
            _ if function.arity.has_rest => self.wrong("no parameter can follow the `rest`"),
            (_, true) => Ok(function.rest(name, schema)),
            (true, false) => Ok(function.optional(name, schema)),
            _ if function.arity.optional > 0 => self.wrong("a parameter that follows an optional one must be optional"),
            _ => Ok(function.parameter(name, schema)),
        }
    }

    /// `with_decimals` is the same constant in a reading of the file that has decimals for floats.
    fn constant(&self, with_decimals: &Value) -> Result<(Value, Option<Schema>)> {
        let [value, decimals, cbor, schema] = self.fields(["value", "decimals", "cbor", "schema"])?;
        let value = match (value, cbor) {
            (Some(_), None) if Self::is_set(decimals)? => with_decimals["value"].clone(),
            (Some(part), None) => part.value.clone(),
            (None, Some(part)) => {
                let bytes = STANDARD.decode(part.text()?).or_else(|_| part.wrong("expected base 64"))?;
                crate::journal::read_value(&bytes).map_or_else(|| part.wrong("expected a value in CBOR"), Ok)?
            }
            _ => return self.wrong("expected a `value`"),
        };
        Ok((value, schema.map(|schema| schema.schema()).transpose()?))
    }
}

impl Declarations {
    /// Reads the JSON that [`to_json`](Self::to_json) writes. A mistake is an error of kind [`Input`](ErrorKind::Input),
    /// which names the part that is wrong.
    pub fn parse(json: impl AsRef<[u8]>) -> Result<Self> {
        let file = Value::new(&Json(&json))?;
        let root = Part { value: &file, path: String::new() };
        if let Some(version) = file.get("version").filter(|version| version.as_int() != Some(VERSION)) {
            let version = clip(&version.to_string()).to_string();
            return root
                .wrong(format_args!("they are in format {version}, and this release reads formats up to {VERSION}"));
        }
        let [_, functions, parts @ ..] = root.fields(["version", "functions", "globals", "constants", "types"])?;
        let [globals, constants, types] = parts.map(|part| part.map_or(Ok(Vec::new()), |part| part.members()));
        let mut all = Self { functions: Part::functions(functions)?, ..Self::default() };
        for (name, part) in types? {
            let [fields, methods] = part.fields(["fields", "methods"])?.map(Part::functions);
            all.types.insert(name.to_owned(), Members { fields: fields?, methods: methods? });
        }
        for (name, part) in globals? {
            all.globals.insert(name.to_owned(), (!part.value.is_null()).then(|| part.schema()).transpose()?);
        }
        let with_decimals = Value::new(&Json(&json).with_decimals())?;
        for ((name, part), (_, again)) in
            constants?.into_iter().zip(with_decimals["constants"].as_map().unwrap_or_default())
        {
            all.constants.insert(name.to_owned(), part.constant(again)?);
        }
        let (functions, values) = all.names();
        let mut names = [functions, values].concat();
        names.arrange();
        if let Some(name) = names.iter().find(|name| !tollgate_syntax::is_name(name)) {
            return root.wrong(format_args!("no script can write the name {:?}", clip(name)));
        }
        match names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => root.wrong(format_args!("`{}` is declared twice", clip(pair[0]))),
            None => Ok(all),
        }
    }

    /// The text of a file for `--declarations`.
    pub fn to_json(&self) -> String {
        let globals =
            self.globals.iter().map(|(name, it)| (&**name, Some(it.as_ref().map_or(Value::Null, write_schema))));
        let constants = self.constants.iter().map(|(name, constant)| (&**name, Some(write_constant(constant))));
        let types = self.types.iter().map(|(name, Members { fields, methods })| {
            (&**name, Some(sections([("fields", write_functions(fields)), ("methods", write_functions(methods))])))
        });
        let file = sections([
            ("version", VERSION.into()),
            ("functions", write_functions(&self.functions)),
            ("globals", object(globals)),
            ("constants", object(constants)),
            ("types", object(types)),
        ]);
        let Indented(text) = transfer(&file).expect("each part was read from JSON, or has been written as JSON before");
        text + "\n"
    }
}
