//! All that an engine gives its scripts, without the code: for the tools that have no host, and for a script's author.

mod file;
mod text;

use std::collections::BTreeMap;

use tollgate_ir::HostName;
use tollgate_vm::heap::HandleMember;

use crate::engine::HostValue;
use crate::host::Function;
use crate::{Declaration, Engine, EngineBuilder, HandleType, Schema, Value};

/// An engine's functions, globals, constants and types.
///
/// As JSON, it is the file that the command's `--declarations` and the language server read. It shows as Markdown that
/// tells a script's author, or a model, what can be called.
///
/// ```
/// use tollgate::{Declaration, Declarations, Engine, Price, Schema};
///
/// let stock = Declaration::new("stock", Price::flat(500))
///     .help("How many are in the warehouse.")
///     .parameter("sku", Schema::parse(r#"{"type": "string"}"#)?)
///     .returns(Schema::parse(r#"{"type": "integer"}"#)?);
/// let file = Engine::builder().declare(stock).build().declarations().to_json();
/// assert!(Declarations::parse(&file)?.to_string().contains("`stock(sku: string) -> int`"));
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    functions: BTreeMap<String, Declaration>,
    globals: BTreeMap<String, Option<Schema>>,
    constants: BTreeMap<String, (Value, Option<Schema>)>,
    types: BTreeMap<String, Members>,
}

/// Those of a handle's type, by their own names.
#[derive(Clone, Debug, Default)]
struct Members {
    fields: BTreeMap<String, Declaration>,
    methods: BTreeMap<String, Declaration>,
}

impl Declarations {
    pub(crate) fn of_names(
        functions: impl Iterator<Item = Declaration>,
        globals: impl Iterator<Item = String>,
    ) -> Self {
        Self {
            functions: functions.map(|function| (function.name.clone(), function)).collect(),
            globals: globals.map(|name| (name, None)).collect(),
            ..Self::default()
        }
    }

    /// The [warnings](Schema::warnings) of its schemas, each after the name that it belongs to.
    pub fn warnings(&self) -> Vec<String> {
        let members = self.types.values().flat_map(|members| members.fields.iter().chain(&members.methods));
        let of_functions = self.functions.iter().chain(members).flat_map(|(name, function)| {
            function.parameters.iter().map(|it| &it.schema).chain(&function.returns).map(move |schema| (name, schema))
        });
        let values = self.globals.iter().chain(self.constants.iter().map(|(name, constant)| (name, &constant.1)));
        let all = of_functions.chain(values.filter_map(|(name, schema)| Some((name, schema.as_ref()?))));
        all.flat_map(|(name, schema)| schema.warnings().iter().map(move |warning| format!("`{name}`: {warning}")))
            .collect()
    }

    /// The name of each function, and of each global and constant. This is for the language server.
    #[doc(hidden)]
    pub fn names(&self) -> (Vec<&str>, Vec<&str>) {
        let values = self.globals.keys().chain(self.constants.keys());
        (self.functions.keys().map(String::as_str).collect(), values.map(String::as_str).collect())
    }
}

impl Engine {
    /// What it gives its scripts.
    pub fn declarations(&self) -> Declarations {
        let (engine, mut all) = (&*self.0, Declarations::default());
        for (name, &item) in engine.names.iter().filter(|(name, _)| tollgate_syntax::is_name(name)) {
            let (name, schema) = (name.clone(), engine.schemas.get(name).cloned());
            match item {
                HostName::Function(id) => {
                    let declared = engine.functions[id.index()].in_full().into_owned();
                    all.functions.insert(name, Declaration { returns: schema, ..declared });
                }
                // A constant that is no data fails every run that uses it, so only its name is of use.
                HostName::Value(id) => match &engine.values[id.index()] {
                    HostValue::Constant(value) if let Ok(value) = Value::new(&**value) => {
                        all.constants.insert(name, (value, schema));
                    }
                    HostValue::Constant(_) | HostValue::Global => drop(all.globals.insert(name, schema)),
                },
            }
        }
        for kind in engine.handle_kinds.iter() {
            let members = all.types.entry(kind.name.to_string()).or_default();
            for (name, &member) in &kind.members {
                let (own, id) = match member {
                    HandleMember::Field(id) => (&mut members.fields, id),
                    HandleMember::Method(id) => (&mut members.methods, id),
                };
                let declared = engine.functions[id.index()].in_full().into_owned();
                let returns = engine.schemas.get(&declared.name).cloned();
                own.insert(name.to_string(), Declaration { name: name.to_string(), returns, ..declared });
            }
        }
        all
    }
}

impl EngineBuilder {
    /// Gives scripts all that is declared. The functions have no bodies.
    pub fn declare_all(self, declarations: &Declarations) -> Self {
        let Declarations { functions, globals, constants, types } = declarations;
        let described = |builder: Self, name: &str, schema: &Option<Schema>| {
            schema.iter().fold(builder, |builder, schema| builder.describe(name, schema.clone()))
        };
        let types = types.iter().map(|(name, Members { fields, methods })| {
            let members =
                fields.values().map(|field| (field, true)).chain(methods.values().map(|method| (method, false)));
            let members = members.map(|(declared, is_field)| (Function::bodiless(declared.clone()), is_field));
            HandleType { members: members.collect(), ..HandleType::declared(name) }
        });
        let builder = functions.values().cloned().fold(types.fold(self, Self::handle_type), Self::declare);
        let builder =
            globals.iter().fold(builder, |builder, (name, schema)| described(builder.global(name), name, schema));
        constants.iter().fold(builder, |builder, (name, (value, schema))| {
            described(builder.constant(name, value.clone()), name, schema)
        })
    }
}
