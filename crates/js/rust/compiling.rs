//! Makes schemas, engines and programs of their descriptions.

use tollgate::{Declaration, Declarations, Engine, EngineBuilder, HandleType, Price, PriceList, Result, Schema};

use crate::running::loans::Lent;
use crate::wire::{Reader, Writer, object};
use crate::{host, objects};

pub fn schema(fields: &mut Reader<'_>) -> Result<Schema> {
    let (json, pointer) = (fields.bytes(), fields.optional(Reader::text));
    let mut schema = pointer.map_or_else(|| Schema::from_sample(json), |pointer| Schema::parse_at(json, pointer))?;
    for cap in [Schema::max_input, Schema::max_items, Schema::max_length] {
        schema = fields.optional(Reader::count).into_iter().fold(schema, cap);
    }
    Ok(if fields.flag() { schema.with_decimals() } else { schema })
}

pub fn optional_schema(fields: &mut Reader<'_>) -> Result<Option<Schema>> {
    fields.optional(schema).transpose()
}

fn price(fields: &mut Reader<'_>) -> Price {
    Price::by_size(fields.count(), fields.count(), fields.count())
}

fn declaration(name: &str, fields: &mut Reader<'_>) -> Result<Declaration> {
    let mut declared = Declaration::new(name, price(fields)).reply_price(price(fields)).help(fields.text());
    declared = optional_schema(fields)?.into_iter().fold(declared, Declaration::returns);
    for _ in 0..fields.id() {
        let add = [Declaration::parameter, Declaration::optional, Declaration::rest][usize::from(fields.byte())];
        declared = add(declared, fields.text(), optional_schema(fields)?.unwrap_or_else(Schema::any));
    }
    Ok(declared)
}

fn handle_type(name: &str, fields: &mut Reader<'_>) -> Result<HandleType> {
    let mut kind = HandleType::named::<Lent>(name).weight(fields.size());
    for _ in 0..fields.id() {
        let (is_field, member) = (fields.flag(), fields.text());
        let (declared, body) = (declaration(member, fields)?, host::body(fields.id(), &format!("{name}.{member}")));
        kind = if is_field { kind.field(declared, body) } else { kind.method(declared, body) };
    }
    Ok(kind)
}

/// Adds what one call of a method of JavaScript's `Engine` has given.
fn add(builder: EngineBuilder, fields: &mut Reader<'_>) -> Result<EngineBuilder> {
    let (what, name) = (fields.text(), fields.text());
    let described = |builder, fields: &mut Reader<'_>| {
        Ok(optional_schema(fields)?.into_iter().fold(builder, |builder: EngineBuilder, it| builder.describe(name, it)))
    };
    match what {
        "function" => Ok(builder.define(declaration(name, fields)?, host::body(fields.id(), name))),
        "declare" => Ok(builder.declare(declaration(name, fields)?)),
        "declareAll" => Ok(builder.declare_all(&Declarations::parse(fields.bytes())?)),
        "constant" => described(builder.constant(name, fields.data().to_owned()), fields),
        "declareGlobal" => described(builder.global(name), fields),
        "handleType" => Ok(builder.handle_type(handle_type(name, fields)?)),
        _ => unreachable!("an engine has no `{what}`"),
    }
}

/// The price list of a name that JavaScript has checked, or else the newest.
pub fn prices(fields: &mut Reader<'_>) -> PriceList {
    let name = fields.text();
    PriceList::ALL.iter().copied().find(|list| list.name() == name).unwrap_or_default()
}

pub fn engine(request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    let builder = Engine::builder().prices(prices(request)).resolver(host::Modules);
    let builder = (0..request.id()).try_fold(builder, |builder, _| add(builder, request))?;
    out.put(objects::insert(builder.build()));
    Ok(())
}

pub fn compile(request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    let engine = objects::get::<Engine>(request.id());
    let compiler =
        engine.compiler().source_limit(request.size()).explain(request.flag()).keep_variables(request.flag());
    let mut program = compiler.compile(request.text(), request.text())?;
    if let Some(schema) = optional_schema(request)? {
        program = program.with_schema(&schema);
    }
    let mut lacking = None;
    for _ in 0..request.id() {
        let name = request.text();
        lacking = lacking.or((!program.exposes(name)).then_some(name));
        program = program.with_call_schemas(name, &request.list::<_, Result<Vec<_>>>(schema)?);
    }
    out.put(lacking);
    if lacking.is_some() {
        return Ok(());
    }
    object!(out,
        "imports": program.imports().collect::<Vec<_>>(),
        "warnings": program.warnings(),
        "memoryBytes": program.memory_bytes(),
        "sourceBytes": program.source_bytes(),
    );
    out.put(objects::insert(program));
    Ok(())
}
