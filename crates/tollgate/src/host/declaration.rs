//! What a host says of one of its functions, apart from the code.

use tollgate_ir::Arity;

use crate::{Price, Schema};

/// A host function's name, parameters and prices, for runs, checks, estimates, editors and prompts alike.
/// [`EngineBuilder::declare`](crate::EngineBuilder::declare) gives it to scripts with no body, and
/// [`define`](crate::EngineBuilder::define) with one.
///
/// ```
/// use tollgate::{Declaration, Engine, Limits, Price, Schema, Vm};
///
/// let text = Schema::parse(r#"{"type": "string"}"#)?;
/// let greet = Declaration::new("greet", Price::flat(50))
///     .help("Greets someone, by default in English.")
///     .parameter("name", text.clone())
///     .optional("word", text.clone())
///     .returns(text);
/// let body = |name: &str, word: Option<String>| format!("{}, {name}", word.as_deref().unwrap_or("Hello"));
/// let program = Engine::builder().define(greet, body).build().compile("a.toll", "greet('Ada')")?;
/// assert_eq!(Vm::new(&program, Limits::default()).run::<String>(&())?.value, "Hello, Ada");
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Declaration {
    pub(crate) name: String,
    pub(crate) help: String,
    pub(crate) price: Price,
    pub(crate) reply_price: Price,
    /// The required, then the optional, then the rest.
    pub(crate) parameters: Vec<Declared>,
    pub(crate) arity: Arity,
    pub(crate) returns: Option<Schema>,
}

/// One parameter of a declaration.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) schema: Schema,
    /// What an argument is held to, unless it may be anything. A script's numbers may be decimals.
    pub(crate) fit: Option<Schema>,
}

impl Declared {
    fn new(name: &str, schema: Schema) -> Self {
        let fit = (!schema.is_any()).then(|| schema.clone().with_decimals());
        Self { name: name.to_owned(), schema, fit }
    }
}

impl Declaration {
    /// A function with no parameters, of which each call pays `price` and the handing over of its arguments first.
    pub fn new(name: &str, price: Price) -> Self {
        Self {
            name: name.to_owned(),
            help: String::new(),
            price,
            reply_price: Price::flat(0),
            parameters: Vec::new(),
            arity: Arity::exactly(0),
            returns: None,
        }
    }

    /// Says what it does, for a script's author.
    pub fn help(self, text: &str) -> Self {
        Self { help: text.to_owned(), ..self }
    }

    /// Adds a parameter that every call must give. These come before the optional ones. An argument that does not fit
    /// `schema`, as far as [`Program::with_schema`](crate::Program::with_schema) would check, is a `type` error.
    pub fn parameter(mut self, name: &str, schema: Schema) -> Self {
        self.parameters.insert(self.arity.required, Declared::new(name, schema));
        self.arity.required += 1;
        self
    }

    /// Adds a parameter that a call may leave out, or give as null. A body then gets null.
    pub fn optional(mut self, name: &str, schema: Schema) -> Self {
        self.parameters.insert(self.arity.required + self.arity.optional, Declared::new(name, schema));
        self.arity.optional += 1;
        self
    }

    /// Lets a call give any number of arguments after all the others, each of which must fit `schema`. A body gets them
    /// as one list, in its last parameter.
    pub fn rest(mut self, name: &str, schema: Schema) -> Self {
        self.parameters.truncate(self.arity.required + self.arity.optional);
        self.parameters.push(Declared::new(name, schema));
        self.arity.has_rest = true;
        self
    }

    /// Says what it replies, as [`EngineBuilder::describe`](crate::EngineBuilder::describe) does.
    pub fn returns(self, schema: Schema) -> Self {
        Self { returns: Some(schema), ..self }
    }

    /// Prices each reply. Its size is the count of its values and keys, at any depth, plus the UTF-8 bytes of those that
    /// are strings. A failure is free.
    pub fn reply_price(self, price: Price) -> Self {
        Self { reply_price: price, ..self }
    }

    /// The parameter that takes the argument at a position.
    pub(crate) fn parameter_at(&self, position: usize) -> Option<&Declared> {
        self.parameters.get(position).or(self.parameters.last().filter(|_| self.arity.has_rest))
    }
}
