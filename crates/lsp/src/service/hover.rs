//! What to say of the name under the pointer.

use std::ops::Range;

use tollgate_cost::Builtin;
use tollgate_estimate::Shape;
use tollgate_ir::{After, DefinitionKind, Occurrence, Target};
use tollgate_syntax::{Span, TokenKind};

use super::{Analysis, Help, Kind, bytes};

/// The most fields that are listed.
const MOST_FIELDS: usize = 24;

/// Whether a builtin is a method of some type that a value may have. One of which nothing is known may have any.
pub(super) fn is_method_of(builtin: Builtin, owner: Option<&Shape>) -> bool {
    let may_be = |name: &str| owner.is_none_or(|owner| owner.types.iter().any(|own| own == name));
    builtin.receivers().iter().any(|receiver| may_be(receiver.name()))
}

fn with_shape(help: Help, shape: Option<Shape>) -> Help {
    let Some(shape) = shape else { return help };
    let mut fields: Vec<_> = shape
        .fields
        .iter()
        .take(MOST_FIELDS)
        .map(|field| field.name.clone() + if field.optional { "?" } else { "" })
        .collect();
    fields.extend((shape.fields.len() > MOST_FIELDS).then(|| "…".to_owned()));
    let fields = if fields.is_empty() { String::new() } else { format!(" {{{}}}", fields.join(", ")) };
    let mut values = shape.to_string();
    if shape.strings.len() > 1 {
        let strings = shape.strings.iter().map(|string| serde_json::Value::from(&**string).to_string());
        let others = shape.types.iter().filter(|name| *name != "string").cloned();
        values = strings.chain(others).collect::<Vec<_>>().join(" or ");
    }
    Help { title: Help::titled(&format!("{}: {values}{fields}", help.title)).title, ..help }
}

impl Analysis {
    /// The name at an offset, and what there is to say of it.
    pub fn hover(&self, offset: usize) -> Option<(Range<usize>, Help)> {
        let offset = self.place(offset);
        if let Some(named) = self.document.occurrence_at(offset) {
            return Some((bytes(named.span), self.help_on_name(named)?));
        }
        let word = self
            .document
            .word_at(offset)
            .filter(|word| matches!(word.after, After::Dot(_)) && word.span.start < word.span.end)?;
        Some((bytes(word.span), self.help_on_member(word.span)?))
    }

    fn help_on_name(&self, named: &Occurrence) -> Option<Help> {
        let name = &self.text()[bytes(named.span)];
        let declared = |kind: DefinitionKind, span| {
            let help = self.help_on_declared(kind, span);
            if Kind::from(kind) == Kind::Variable { with_shape(help, self.shape_of(named)) } else { help }
        };
        let given = |body: &str| with_shape(Help { body: body.to_owned(), ..Help::titled(name) }, self.shape_of(named));
        match named.target {
            Target::Definition(id) => Some(declared(self.document[id].kind, self.document[id].span)),
            Target::Member(span) => {
                let file = Some(self.document.sources.file_of(span));
                let (alias, _) = self.document.definitions().find(|&(id, _)| self.document.module_file(id) == file)?;
                self.document
                    .members(alias)
                    .iter()
                    .find(|member| member.span == span)
                    .map(|member| declared(member.kind, span))
            }
            Target::Host(_) => self.help_on_host_function(name).or_else(|| Some(given("A value that the host gives."))),
            Target::Input => Some(given("What the host gives to a run.")),
            Target::Builtin(builtin) => Some(self.help_on_builtin(builtin)),
            Target::Constant => Self::help_on_constant(name),
            Target::Unknown => None,
        }
    }

    fn help_on_member(&self, span: Span) -> Option<Help> {
        let (name, tokens) = (&self.text()[bytes(span)], &self.document.tokens);
        let of_owner =
            |_| self.help_on_handle_member(&self.known_of_member(span)?.owner.unwrap_or_default().types, name);
        if let Some(help) = self.help_on_handle_member(&[], name).and_then(of_owner) {
            return Some(help);
        }
        let next = tokens.get(tokens.partition_point(|token| token.span.start < span.end));
        if next.is_none_or(|next| next.kind != TokenKind::ParenOpen || next.starts_line) {
            let known = self.known_of_member(span)?;
            let is_optional =
                known.owner.iter().flat_map(|owner| &owner.fields).any(|field| field.name == name && field.optional);
            let body = if is_optional { "It may be missing." } else { "" }.to_owned();
            return Some(with_shape(Help { body, ..Help::titled(name) }, Some(known.value?)));
        }
        let builtins =
            || Builtin::ALL.iter().copied().filter(|&builtin| builtin.name() == name && is_method_of(builtin, None));
        let own = self.members_named(name).next();
        // Most names leave no choice, and need no analysis.
        let has_choice = builtins().count() + usize::from(own.is_some()) > 1;
        let owner = has_choice.then(|| self.known_of_member(span)?.owner).flatten();
        let builtins: Vec<_> = builtins().filter(|&builtin| is_method_of(builtin, owner.as_ref())).collect();
        match (own, &builtins[..]) {
            (Some(own), _) if builtins.is_empty() || owner.is_none() => Some(self.help_on_declared(own.kind, own.span)),
            (_, []) => None,
            (_, [first, others @ ..]) => {
                let more = others.iter().map(|&other| self.help_on_builtin(other));
                let add = |all: Help, next: Help| Help {
                    body: format!("{}\n\n`{}`\n\n{}", all.body, next.title, next.body),
                    ..all
                };
                Some(more.fold(self.help_on_builtin(*first), add))
            }
        }
    }
}
