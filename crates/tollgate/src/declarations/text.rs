//! Declarations as Markdown, to follow `tollgate guide` in a prompt.

use std::fmt;

use tollgate_estimate::outline::{Form, NodeId, Openness, Outline};
use tollgate_primitives::grouped;
use tollgate_syntax::{is_name, one_line};

use super::Declarations;
use crate::{Declaration, Price, Schema, Value};

/// The most types that are spelled out for one schema, and the most levels. A Pod has thousands.
const MOST_TYPES: usize = 120;
const MOST_LEVELS: usize = 6;

/// The most characters of a constant that are shown.
const MOST_CHARACTERS: usize = 400;

const CALLING: &str = "\
Call these as you would a builtin. Each call costs its price in units. One that fails throws
`{kind: \"host\", message}`, perhaps with `data`. To have several calls under way at once, spawn them all and then force
them, as in `ids.map(id => spawn(f, id)).map(force)`. A `?` marks what may be left out.";

/// Spells the types of an outline, as far as an allowance goes.
struct Speller<'a> {
    outline: &'a Outline,
    /// The nodes that the present one lies in.
    path: Vec<NodeId>,
    left: usize,
}

fn type_of(schema: &Schema) -> String {
    Speller { outline: schema.outline(), path: Vec::new(), left: MOST_TYPES }.node(NodeId(0))
}

impl Speller<'_> {
    fn node(&mut self, id: NodeId) -> String {
        if self.path.len() == MOST_LEVELS || self.path.contains(&id) {
            return "…".to_owned();
        }
        self.path.push(id);
        let mut forms = self.each(&self.outline.nodes[id.0].forms, Self::form);
        self.path.pop();
        forms.dedup();
        if forms.is_empty() { "nothing".to_owned() } else { forms.join(" | ") }
    }

    fn each<T>(&mut self, all: &[T], mut spell: impl FnMut(&mut Self, &T) -> String) -> Vec<String> {
        let mut spelt = Vec::new();
        for one in all {
            let Some(left) = self.left.checked_sub(1) else { return [spelt, vec!["…".to_owned()]].concat() };
            self.left = left;
            spelt.push(spell(self, one));
        }
        spelt
    }

    fn form(&mut self, form: &Form) -> String {
        match form {
            Form::Any(_) => "any".to_owned(),
            Form::Handle(name) => name.to_string(),
            Form::Null => "null".to_owned(),
            Form::Bool { .. } => "bool".to_owned(),
            Form::Number { low, high, .. } if low == high => low.to_string(),
            Form::Number { whole: true, .. } => "int".to_owned(),
            Form::Number { .. } => "number".to_owned(),
            Form::Literal(text) => Value::from(&**text).to_string(),
            Form::Text { .. } => "string".to_owned(),
            Form::List { items, .. } => format!("[{}]", self.node(*items)),
            Form::Map { fields, others, .. } => {
                let mut members = self.each(fields, |this, field| {
                    let name = if is_name(&field.name) {
                        field.name.to_string()
                    } else {
                        Value::from(&*field.name).to_string()
                    };
                    format!("{name}{}: {}", if field.required { "" } else { "?" }, this.node(field.node))
                });
                let is_described = |&(_, values): &(NodeId, NodeId)| {
                    fields.is_empty()
                        || !matches!(self.outline.nodes[values.0].forms[..], [Form::Any(Openness::Extensible)])
                };
                members
                    .extend(others.filter(is_described).map(|(_, values)| format!("[string]: {}", self.node(values))));
                format!("{{{}}}", members.join(", "))
            }
        }
    }
}

/// The literal form does not tell a decimal from a float or an int.
fn has_decimal(value: &Value) -> bool {
    value.as_decimal().is_some()
        || value.as_list().is_some_and(|items| items.iter().any(has_decimal))
        || value.as_map().is_some_and(|entries| entries.iter().any(|(_, value)| has_decimal(value)))
}

/// Text as a span of code, whatever backticks it holds.
fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", text.replace(char::is_control, " "))
}

impl Declaration {
    pub(crate) fn signature(&self) -> String {
        let parameters = self.parameters.iter().enumerate().map(|(at, parameter)| {
            let dots = if at == self.arity.required + self.arity.optional { "..." } else { "" };
            let mark = if self.arity.is_optional(at) { "?" } else { "" };
            let name = if parameter.name.is_empty() { "_" } else { &parameter.name };
            let typed =
                if parameter.schema.is_any() { String::new() } else { format!(": {}", type_of(&parameter.schema)) };
            format!("{dots}{name}{mark}{typed}")
        });
        let returns = self.returns.as_ref().map(|schema| format!(" -> {}", type_of(schema))).unwrap_or_default();
        format!("{}({}){returns}", self.name, parameters.collect::<Vec<_>>().join(", "))
    }

    fn as_field(&self) -> String {
        self.returns.as_ref().map_or(self.name.clone(), |schema| format!("{}: {}", self.name, type_of(schema)))
    }

    fn write_item(&self, title: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "- {}", code(title))?;
        self.help.lines().try_for_each(|line| writeln!(out, "  {}", line.replace(char::is_control, " ")))?;
        writeln!(out, "  {}", self.prices())
    }

    fn prices(&self) -> String {
        let by_size = |price: Price, what: &str| match (price.per_chunk, price.chunk) {
            (0, _) => String::new(),
            (units, 1) => format!(" + {} for each byte or item of its {what}", grouped(units)),
            (units, chunk) => format!(" + {} for each {} bytes or items of its {what}", grouped(units), grouped(chunk)),
        };
        let base = grouped(self.price.base.saturating_add(self.reply_price.base));
        format!("Price: {base}{}{}.", by_size(self.price, "arguments"), by_size(self.reply_price, "reply"))
    }
}

impl Declarations {
    /// A function's signature, its help and its prices in words. This is for the language server.
    #[doc(hidden)]
    pub fn help_on(&self, function: &str) -> Option<[String; 3]> {
        self.functions.get(function).map(|function| [function.signature(), function.help.clone(), function.prices()])
    }

    /// The same for a member of one of these types, or with none, of the first type that has it.
    #[doc(hidden)]
    pub fn help_on_member(&self, types: &[String], name: &str) -> Option<[String; 3]> {
        self.types.iter().filter(|(own, _)| types.is_empty() || types.contains(own)).find_map(|(own, members)| {
            let field = members.fields.get(name).map(|field| (field, field.as_field()));
            let (member, title) =
                field.or_else(|| members.methods.get(name).map(|method| (method, method.signature())))?;
            Some([format!("{own}.{title}"), member.help.clone(), member.prices()])
        })
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.functions.is_empty() {
            writeln!(out, "## The host's functions\n\n{CALLING}\n")?;
        }
        self.functions.values().try_for_each(|function| function.write_item(&function.signature(), out))?;
        if !self.globals.is_empty() || !self.constants.is_empty() {
            writeln!(out, "{}## The host's values\n", if self.functions.is_empty() { "" } else { "\n" })?;
        }
        for (name, schema) in &self.globals {
            let typed = schema.as_ref().map(|schema| format!(": {}", type_of(schema))).unwrap_or_default();
            writeln!(out, "- {}", code(&format!("{name}{typed}")))?;
        }
        for (name, (value, _)) in &self.constants {
            let note = if has_decimal(value) { ", with decimals" } else { "" };
            writeln!(out, "- {}{note}", code(&format!("{name} = {}", one_line(&value.to_string(), MOST_CHARACTERS))))?;
        }
        for (name, members) in &self.types {
            writeln!(out, "\n## The host's type {}\n", code(name))?;
            members.fields.values().try_for_each(|field| field.write_item(&format!(".{}", field.as_field()), out))?;
            members
                .methods
                .values()
                .try_for_each(|method| method.write_item(&format!(".{}", method.signature()), out))?;
        }
        Ok(())
    }
}
