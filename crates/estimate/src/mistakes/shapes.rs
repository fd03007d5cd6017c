//! What is known of the values at one place of the source, for an editor.

use std::fmt;

use tollgate_ir::{HostName, Op, OpKind, Span};
use tollgate_vm::heap::HandleMember;

use super::super::inputs::From;
use super::visits::Visit;
use crate::domain::{Atom, Kind, Kinds, Name, Value};

/// What is known at one place, over every time that a run may come to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Known {
    /// What the innermost field, index, call, operator or literal list or map there gives.
    pub value: Option<Shape>,
    /// If that is a field or a method, what stands before its dot. The member need not exist.
    pub owner: Option<Shape>,
}

/// What a value may be. It shows as its types, such as `string or null`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// What `type` may give for it; none if that may be anything. A schema's `integer` counts as `int`.
    pub types: Vec<String>,
    /// The strings that it may be, if they are few.
    pub strings: Vec<String>,
    /// The fields of a struct, and the keys of a map that a schema or a literal names.
    pub fields: Vec<Member>,
    /// The methods that a struct or a handle declares.
    pub methods: Vec<String>,
    /// How the script reached it, such as `input.items[]`, if it came from outside.
    pub path: Option<String>,
}

/// A field of a [`Shape`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: String,
    /// As [`Shape::types`].
    pub types: Vec<String>,
    /// Whether it may be missing.
    pub optional: bool,
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.types.is_empty() { out.write_str("anything") } else { out.write_str(&self.types.join(" or ")) }
    }
}

fn unite(all: &mut Vec<String>, more: Vec<String>) {
    all.extend(more);
    all.sort_by(|one, other| (one == "null", one).cmp(&(other == "null", other)));
    all.dedup();
}

impl Shape {
    /// Adds what it was at another visit. One at which nothing was known adds nothing.
    fn add(&mut self, other: Self) {
        let is_any_string = |it: &Self| it.strings.is_empty() && it.types.iter().any(|name| name == "string");
        let has_many = is_any_string(self) || is_any_string(&other);
        unite(&mut self.types, other.types);
        unite(&mut self.strings, other.strings);
        self.strings.retain(|_| !has_many);
        unite(&mut self.methods, other.methods);
        self.path = self.path.take().or(other.path);
        self.fields.extend(other.fields);
        self.fields.sort_by(|one, other| one.name.cmp(&other.name));
        self.fields.dedup_by(|later, first| {
            let is_same = later.name == first.name;
            if is_same {
                unite(&mut first.types, std::mem::take(&mut later.types));
                first.optional |= later.optional;
            }
            is_same
        });
    }
}

/// The innermost operation so far that holds the place, and what is known there.
#[derive(Default)]
pub(super) struct Sighting {
    span: Option<Span>,
    pub known: Known,
}

impl Visit<'_, '_> {
    pub fn note_sighting(&self, op: &Op, value: &Value) {
        let is_here = self.inspector.inquiry.place.is_some_and(|at| (op.span.start..op.span.end).contains(&at));
        let is_plumbing = matches!(op.kind, OpKind::Catch { .. } | OpKind::StartItems | OpKind::StartCount { .. });
        if !is_here || op.dst.is_none() || is_plumbing {
            return;
        }
        let (sighting, length) = (&mut *self.inspector.sighting.borrow_mut(), |span: Span| span.end - span.start);
        match sighting.span {
            Some(known) if known == op.span => {}
            Some(known) if length(known) <= length(op.span) => return,
            _ => *sighting = Sighting { span: Some(op.span), known: Known::default() },
        }
        if matches!(op.kind, OpKind::GetField(..) | OpKind::FindMethod(..)) {
            sighting.known.owner.get_or_insert_default().add(self.shape(&self.operands[0]));
        }
        if !matches!(op.kind, OpKind::FindMethod(..) | OpKind::Show(_)) {
            sighting.known.value.get_or_insert_default().add(self.shape(value));
        }
    }

    fn type_list(&self, value: &Value) -> Vec<String> {
        let is_whole = value.may_be(Kinds::INT) && !value.may_be(Kinds::FRACTION);
        let names = self.analysis.type_names(self.state, value).unwrap_or_default().into_iter();
        let mut types = Vec::new();
        unite(
            &mut types,
            names.filter(|&name| !(is_whole && matches!(name, "float" | "decimal"))).map(Into::into).collect(),
        );
        types
    }

    fn shape(&self, value: &Value) -> Shape {
        let (analysis, program) = (self.analysis, self.analysis.program);
        let spelled = |name: Name| analysis.context.spelling(name).text.to_string();
        let known = value.text.iter().flat_map(|text| text.known.iter().flat_map(|known| known.iter().copied()));
        let mut shape =
            Shape { types: self.type_list(value), strings: known.map(spelled).collect(), ..Shape::default() };
        shape.path =
            self.inspector.sources.borrow().get(&value.identity).map(|it| it.path(analysis.context).to_string());
        for atom in &value.atoms {
            if let Atom::Tree(tree) = atom {
                shape.path = shape.path.or(tree.origin.map(|_| tree.path.to_string()));
            }
            let Some(container) = analysis.container(self.state, value, atom) else { continue };
            self.spend(container.parts.len());
            for (key, part) in container.parts.iter().filter(|part| !part.1.is_only(Kinds::ABSENT)) {
                let name = match container.kind {
                    Kind::Map => spelled(Name(*key)),
                    Kind::Struct(id) => program[program[id].fields[*key as usize]].to_string(),
                    _ => break,
                };
                shape.fields.push(Member { name, types: self.type_list(part), optional: part.may_be(Kinds::ABSENT) });
            }
            // Of data that may be anything, a handle's members are no more likely than any other's.
            if let (Kind::Handle(kind), None) = (container.kind, &value.text) {
                for (name, &member) in &analysis.handle_kind(kind).members {
                    let HandleMember::Field(getter) = member else {
                        shape.methods.push(name.to_string());
                        continue;
                    };
                    let types = self.type_list(&analysis.input(From::Host(HostName::Function(getter))));
                    shape.fields.push(Member { name: name.to_string(), types, optional: false });
                }
            }
            if let Kind::Struct(id) = container.kind {
                shape.methods.extend(program[id].methods.iter().map(|method| program[method.0].to_string()));
            }
        }
        shape
    }
}
