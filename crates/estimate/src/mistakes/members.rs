//! Fields and methods that a value lacks, or may lack.

use std::sync::Arc;

use smallvec::SmallVec;
use tollgate_cost::{Builtin, Receiver};
use tollgate_ir::{Missing, OpKind, Span, TextId};
use tollgate_primitives::clip;
use tollgate_vm::habits;
use tollgate_vm::heap::HandleMember;

use super::guards::{Ask, Asks};
use super::unreached::Index;
use super::verdicts::{Basis, Finding, Remedy};
use super::visits::Visit;
use super::words::listed;
use crate::domain::{Atom, Context, Kind, Kinds, Name, Origin, Tree, Value};
use crate::outline::{Field, Form, Node, Outline, field_path};

/// Where a value was read from a field that a schema declares.
pub(super) struct Source<'a> {
    owner: Arc<str>,
    name: Name,
    pub span: Span,
    /// What it fits: one of these.
    pub nodes: SmallVec<[&'a Node; 1]>,
    /// If the read may have given null, and nothing had ruled that out: the asks whose answer would.
    doubt: Option<Asks>,
    is_nullable: bool,
}

impl Source<'_> {
    pub fn path(&self, context: &Context) -> Arc<str> {
        field_path(&self.owner, &context.spelling(self.name).text)
    }
}

/// One form of map that a value may be, by a schema.
struct Declared<'v, 'a> {
    tree: &'v Tree,
    origin: Origin,
    outline: &'a Outline,
    fields: &'a [Field],
    is_closed: bool,
}

impl Declared<'_, '_> {
    /// Whether what it requires depends on what it holds.
    fn has_variants(&self) -> bool {
        let (node, is_map) = (self.origin.node as usize, |form: &&Form| matches!(form, Form::Map { .. }));
        self.outline.conditional.contains(&node)
            || self.outline.nodes[node].forms.iter().filter(is_map).nth(1).is_some()
    }
}

/// Whether a schema says that a value may be null, and does not merely leave its type open.
fn is_nullable(node: &Node) -> bool {
    let has = |is_it: fn(&Form) -> bool| node.forms.iter().any(is_it);
    has(|form| matches!(form, Form::Null))
        && !(has(|form| matches!(form, Form::Bool { .. })) && has(|form| matches!(form, Form::Number { .. })))
}

/// Whether a field has so few values that it may tell alternatives apart.
fn is_tag(node: &Node) -> bool {
    node.forms.iter().all(|form| match *form {
        Form::Number { low, high, .. } => low == high,
        _ => matches!(form, Form::Literal(_) | Form::Bool { .. } | Form::Null),
    })
}

impl<'a> Visit<'_, 'a> {
    fn declared<'v>(&self, owner: &'v Value) -> SmallVec<[Declared<'v, 'a>; 1]> {
        let declared = |atom: &'v Atom| {
            let Atom::Tree(tree) = atom else { return None };
            let (outline, Form::Map { fields, others, .. }) = self.analysis.outline_of(tree)? else { return None };
            self.spend(1 + fields.len() / 8);
            Some(Declared { tree, origin: tree.origin?, outline, fields, is_closed: others.is_none() })
        };
        owner.atoms.iter().filter_map(declared).collect()
    }

    /// Notes that the keys of a map have been looked at.
    pub fn ask_keys(&self, owner: &Value) {
        for map in self.declared(owner) {
            let guards = &mut *self.inspector.guards.borrow_mut();
            guards.asked |= guards.bit(map.origin, Ask::Keys);
        }
    }

    /// `owner.name`, which has given `value`.
    pub fn field(&self, name: TextId, missing: Missing, value: &Value) -> Option<Finding> {
        let is_strict = matches!(missing, Missing::Error | Missing::NoMatch);
        // In a pattern the place is that of a variable.
        let sources = &self.analysis.program.sources;
        let file = sources.file(sources.file_of(self.span));
        let follows_dot = file.text()[..(self.span.start - file.start()) as usize].ends_with('.');
        let place = Some(self.span).filter(|&span| follows_dot && *sources.text(span) == *self.analysis.program[name]);
        let fix = |right: &str| place.filter(|_| tollgate_syntax::is_name(right)).map(|span| (span, right.to_owned()));
        let members = self.analysis.handle_members(self.state, &self.operands[0], name);
        if members.iter().any(|member| matches!(member, HandleMember::Field(_))) {
            return self.may_be_null(0, &self.operands[0]).filter(|_| is_strict);
        }
        let name = self.analysis.name(name);
        self.member(0, name, is_strict, Some(value), &fix).or_else(|| {
            let owner = &self.operands[0];
            let is_keyed = |kind| matches!(kind, Kind::Map | Kind::Struct(_));
            if self.analysis.of_kind(self.state, owner, is_keyed).is_never() {
                return self.fieldless(name, is_strict, place);
            }
            self.may_be_null(0, owner).filter(|_| is_strict)
        })
    }

    /// The operand at `owner`, looked into by a key. If that is not strict and `value` is never, the key is only asked for.
    pub fn key(&self, owner: usize, key: &Value, is_strict: bool, value: &Value) -> Option<Finding> {
        let Some(name) = key.single_name() else {
            self.ask_keys(&self.operands[owner]);
            return None;
        };
        let wrong = self.analysis.context.spelling(name);
        let value = Some(value).filter(|value| is_strict || !value.is_never());
        self.member(owner, name, is_strict, value, &|right| self.literal_fix(&wrong.text, right))
    }

    /// What is wrong with reading a name from the maps and structs that an operand may be.
    fn member(
        &self,
        at: usize,
        name: Name,
        is_strict: bool,
        value: Option<&Value>,
        fix: &dyn Fn(&str) -> Option<(Span, String)>,
    ) -> Option<Finding> {
        let (analysis, owner) = (self.analysis, &self.operands[at]);
        let (maps, text) = (self.declared(owner), analysis.context.spelling(name).text.clone());
        let fields: SmallVec<[_; 1]> = maps.iter().map(|map| map.fields.iter().find(|it| it.name == text)).collect();
        let found = |name: Name| {
            let of_map = analysis.index(self.state, owner, &Value::literal(analysis.context, name));
            let id = analysis.program.find_text(&analysis.context.spelling(name).text);
            id.map_or(of_map, |id| analysis.field(self.state, owner, id))
        };
        let is_written = maps.iter().any(|map| analysis.patch(self.state, map.tree).is_some());
        if is_written {
            return None;
        } else if fields.iter().any(Option::is_some) {
            return self.declared_field(at, (&maps, &fields), name, is_strict, value, || found(name));
        }
        let is_missing = value.is_none_or(|value| value.is_only(Kinds::NULL | Kinds::ABSENT));
        if maps.is_empty() && !is_missing {
            return None;
        }
        // What else it may be must lack the name too.
        let mut names: Vec<Arc<str>> = maps.iter().flat_map(|map| map.fields).map(|it| it.name.clone()).collect();
        let (mut is_keyed, mut is_typed) = (!maps.is_empty(), false);
        for atom in &owner.atoms {
            match (atom, analysis.kind_of(self.state, atom)) {
                (Atom::Tree(tree), _) if maps.iter().any(|map| Some(map.origin) == tree.origin) => {}
                (_, Some(Kind::Map)) => {
                    let map = analysis.container(self.state, owner, atom).filter(|_| !matches!(atom, Atom::Tree(_)))?;
                    map.at(name.0).is_only(Kinds::ABSENT).then_some(())?;
                    names.extend(map.parts.iter().map(|part| analysis.context.spelling(Name(part.0)).text.clone()));
                    is_keyed = true;
                }
                (_, Some(Kind::Struct(id))) => {
                    let own = analysis.program[id].fields.iter().map(|&field| analysis.program[field].clone());
                    own.clone().all(|field| field != text).then_some(())?;
                    names.extend(own);
                    (is_keyed, is_typed) = (true, true);
                }
                (_, Some(Kind::Handle(kind))) => {
                    let members = &analysis.handle_kind(kind).members;
                    let is_field = |member: &(_, &HandleMember)| matches!(member.1, HandleMember::Field(_));
                    names.extend(members.iter().filter(is_field).map(|member| Arc::clone(member.0)));
                    (is_keyed, is_typed) = (is_keyed || !members.contains_key(&text), true);
                }
                _ if analysis.unknown_in(self.state, atom).is_some() => return None,
                _ => {}
            }
        }
        self.spend(names.len());
        names.sort_unstable();
        names.dedup();
        let names: Vec<_> = names.iter().map(|name| &**name).collect();
        let (near, is_closed) = (self.meant(&text, &names), maps.iter().all(|map| map.is_closed));
        let is_slip =
            near.is_some_and(|near| near.is_slip && (is_closed || is_strict || !self.falls_back_on(near.name)));
        // A script's own map is often asked for what it may have one day.
        if !is_keyed || !is_slip && !(is_closed && (is_strict || !maps.is_empty())) {
            return None;
        }
        let shown = listed([&*text]);
        let (message, basis) = match (maps.first(), is_typed) {
            (Some(map), _) if is_closed => (format!("`{}` has no field {shown}", map.tree.path), Basis::Schema),
            (Some(map), _) => (format!("the schema of `{}` has no field {shown}", map.tree.path), Basis::Schema),
            (None, true) => (format!("{} has no field {shown}", self.types(owner)), Basis::Types),
            (None, false) => (format!("the map has no key {shown}"), Basis::Contents),
        };
        let basis = if is_slip && basis != Basis::Contents { Basis::Slip } else { basis };
        let help = match (near, self.synonym(owner, &text)) {
            (Some(near), _) => Some(format!("did you mean {}?", listed([near.name]))),
            (None, Some((method, _))) => Some(format!("did you mean the method `.{}()`?", clip(&method))),
            (None, None) => (!names.is_empty()).then(|| format!("its fields are {}", listed(names.iter().copied()))),
        };
        let remedy = match near.filter(|near| near.is_slip).map(|near| found(analysis.context.name(near.name))) {
            _ if value.is_none() => Remedy::Instead(Kinds::BOOL.into()),
            Some(meant) if !meant.is_only(Kinds::ABSENT) => {
                let lenient = Kinds::NULL.when(!is_strict && meant.may_be(Kinds::ABSENT));
                let absent = value.map_or(Kinds::NONE, |value| value.kinds.only(Kinds::ABSENT));
                let missing = if absent == Kinds::NONE { lenient } else { absent };
                Remedy::Instead(meant.without(Kinds::ABSENT).or(missing).with_identity(0))
            }
            _ => Remedy::Unknown,
        };
        // An open schema allows the name as it stands, and another call may hand over a map that has it.
        let certain = near.filter(|near| near.is_certain && is_closed && (is_strict || !maps.is_empty()));
        let finding = Finding::new(basis, self.span, message).help(help).fix(certain.and_then(|near| fix(near.name)));
        let finding = finding.remedy(remedy).general(!is_strict);
        Some(if is_strict && is_closed {
            finding
        } else {
            finding.label(if is_closed { "never there" } else { "not declared" })
        })
    }

    /// Whether the rest of this line reads a field of this name, as one that allows for two spellings does.
    fn falls_back_on(&self, name: &str) -> bool {
        let program = self.analysis.program;
        let (Some(name), blocks) = (program.find_text(name), &program[self.function].blocks) else { return false };
        self.spend(blocks.iter().map(|block| block.ops.len() + 1).sum::<usize>() / 16);
        let file = program.sources.file(program.sources.file_of(self.span));
        blocks.iter().flat_map(|block| &block.ops).any(|op| {
            matches!(op.kind, OpKind::GetField(own, _) if own == name)
                && op.span.start > self.span.start
                && file.line_of(op.span.start) == file.line_of(self.span.start)
        })
    }

    /// Notes the read of a field that some of these maps declare, which is wrong if it relies on an optional one.
    fn declared_field(
        &self,
        at: usize,
        (maps, fields): (&[Declared<'_, 'a>], &[Option<&'a Field>]),
        name: Name,
        is_strict: bool,
        value: Option<&Value>,
        found: impl FnOnce() -> Value,
    ) -> Option<Finding> {
        let declared = maps.iter().zip(fields).filter_map(|(map, field)| Some(&map.outline.nodes[(*field)?.node.0]));
        let nodes: SmallVec<[_; 1]> = declared.collect();
        let is_optional = !fields.iter().all(|field| field.is_some_and(|field| field.required));
        let (is_nullable, known) = (nodes.iter().any(|node| is_nullable(node)), self.answered() | self.asks_of(at));
        let (mut presence, mut nullness) = (0, 0);
        for (map, guards) in maps.iter().map(|map| (map, self.inspector.guards.borrow_mut())) {
            let (mut guards, origin) = (guards, map.origin);
            let variant = if map.has_variants() { guards.bit(origin, Ask::Variant) } else { 0 };
            let has = if is_optional { guards.bit(origin, Ask::Has(name)) } else { 0 };
            let is_null = if is_nullable { guards.bit(origin, Ask::IsNull(name)) } else { 0 };
            let general = variant | guards.known_bit(origin, Ask::Keys);
            (presence, nullness) = (presence | has | general, nullness | is_null | general);
            guards.asked |= if is_strict { 0 } else { has | variant };
            guards.asked |= if value.is_some() { is_null } else { 0 };
            guards.asked |= if nodes.iter().any(|node| is_tag(node)) { variant } else { 0 };
        }
        let (value, owner) = (value?, maps[0].tree.path.clone());
        let doubt = if is_nullable { Some(nullness) } else { (is_optional && !is_strict).then_some(presence) };
        let doubt = doubt.filter(|doubt| doubt & known == 0);
        let source = Source { owner, name, span: self.span, nodes, doubt, is_nullable };
        let context = self.analysis.context;
        let path = (is_optional && is_strict).then(|| source.path(context));
        self.spend(4);
        self.inspector.sources.borrow_mut().insert(value.identity, source);
        let (path, found) = (path?, found());
        if value.is_never() {
            let finding =
                Finding::new(Basis::Optional, self.span, format!("`{path}` is missing whenever this is reached"));
            return Some(finding.label("this fails").remedy(Remedy::Unknown).general(true));
        } else if !found.may_be(Kinds::ABSENT) || presence & known != 0 {
            return None;
        }
        let text = context.spelling(name).text.clone();
        let help = format!("read it with `?.`, give a default with `??`, or first test `{:?} in …`", clip(&text));
        let finding =
            Finding::new(Basis::Optional, self.span, format!("`{path}` is optional, and may be missing here"));
        Some(finding.help(Some(help)).remedy(Remedy::Present(found)))
    }

    /// What to say if the operand at this position must not be null, where a schema says that it may be.
    pub fn may_be_null(&self, at: usize, value: &Value) -> Option<Finding> {
        if !value.may_be(Kinds::NULL) || value.unknown_causes().is_some() {
            return None;
        }
        let (sources, guards) = (self.inspector.sources.borrow(), self.inspector.guards.borrow());
        let (source, doubt) = match sources.get(&value.identity) {
            Some(source) => (source, source.doubt?),
            None => {
                let written = *self.written.get(at)?;
                (sources.get(&guards.chain(self.function, written)?)?, guards.of(self.function, written))
            }
        };
        if doubt == 0 || doubt & self.answered() != 0 {
            return None;
        }
        let path = source.path(self.analysis.context);
        let message = match source.is_nullable {
            true => format!("`{path}` may be null here"),
            false => format!("`{path}` may be missing, and is then null here"),
        };
        let finding = Finding::new(Basis::Optional, self.span, message).remedy(Remedy::Present(value.clone()));
        Some(finding.help(Some("give a default with `??`, or first test it with `!= null`")))
    }

    /// A field of something that has none.
    fn fieldless(&self, name: Name, is_strict: bool, place: Option<Span>) -> Option<Finding> {
        let (owner, text) = (&self.operands[0], self.analysis.context.spelling(name).text.clone());
        let method = self.synonym(owner, &text);
        // A pattern such as `{count}` is there to tell maps from lists.
        if !is_strict && (method.is_none() || place.is_none()) {
            return None;
        }
        let message = format!("{} has no field {}", self.described(owner), listed([&*text]));
        let is_list = self.receivers(owner) == [Receiver::List];
        let help = match &method {
            Some((method, _)) => Some(format!("did you mean the method `.{method}()`?")),
            None if is_list => Some("take one item, as in `items[0]`, or each, as in `items.map(item => …)`".into()),
            None => None,
        };
        let takes_none = |method: &str| self.builtins(owner, method).all(|builtin| builtin.takes(0));
        let fix = place.zip(method.as_ref().filter(|(method, is_alike)| *is_alike && takes_none(method)));
        let basis =
            if method.is_some() && owner.constant.is_none() { Basis::Slip } else { self.basis(0, self.operands) };
        let finding = Finding::new(basis, self.span, message).help(help).general(!is_strict);
        Some(finding.fix(fix.map(|(span, (method, _))| (span, format!("{method}()")))))
    }

    /// `owner.name = …`, which cannot succeed.
    pub fn field_write(&self, name: TextId) -> Option<Finding> {
        let owner = &self.operands[0];
        let is_other = |kind| !matches!(kind, Kind::Handle(_));
        if !self.analysis.handle_members(self.state, owner, name).is_empty()
            && self.analysis.of_kind(self.state, owner, is_other).is_never()
        {
            let message = format!("the fields of {} cannot be assigned", self.described(owner));
            return Some(Finding::new(Basis::Types, self.span, message));
        }
        let name = self.analysis.name(name);
        self.member(0, name, true, Some(&Value::never()), &|_| None)
            .or_else(|| self.fieldless(name, true, None))
            .map(|finding| finding.fix(None))
    }

    /// The types with builtin methods that a value may have.
    fn receivers(&self, value: &Value) -> Vec<Receiver> {
        Receiver::ALL
            .into_iter()
            .filter(|&it| !self.analysis.as_receiver(self.state, value, &[it]).is_never())
            .collect()
    }

    fn builtins(&self, value: &Value, name: &str) -> impl Iterator<Item = Builtin> {
        self.receivers(value).into_iter().filter_map(move |receiver| Builtin::method(receiver, name))
    }

    /// The names of all that can be called on a value.
    fn methods(&self, value: &Value) -> Vec<Arc<str>> {
        let (analysis, receivers) = (self.analysis, self.receivers(value));
        let builtins = Builtin::ALL.iter().filter(|it| it.receivers().iter().any(|own| receivers.contains(own)));
        let mut names: Vec<Arc<str>> = builtins.map(|builtin| builtin.name().into()).collect();
        for atom in value.atoms.iter().filter(|atom| !matches!(atom, Atom::Tree(_))) {
            let Some(container) = analysis.container(self.state, value, atom) else { continue };
            let is_function = |part: &&(u32, Value)| {
                part.1.atoms.iter().any(|it| analysis.type_name(self.state, it) == Some("function"))
            };
            match container.kind {
                Kind::Struct(id) => {
                    names.extend(analysis.program[id].methods.iter().map(|it| analysis.program[it.0].clone()))
                }
                Kind::Handle(kind) => {
                    let members = analysis.handle_kind(kind).members.iter();
                    names.extend(
                        members.filter(|it| matches!(it.1, HandleMember::Method(_))).map(|it| Arc::clone(it.0)),
                    );
                }
                Kind::Map => {
                    let functions = container.parts.iter().filter(is_function);
                    names.extend(functions.map(|part| analysis.context.spelling(Name(part.0)).text.clone()));
                }
                _ => {}
            }
        }
        self.spend(names.len());
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The method of a value that has this name here or in another language, and whether it can stand in its place.
    fn synonym(&self, value: &Value, name: &str) -> Option<(String, bool)> {
        let methods = self.methods(value);
        let mut names = [Some((name, true)), habits::synonym(name)].into_iter().flatten();
        names.find(|it| methods.iter().any(|own| **own == *it.0)).map(|(name, is_alike)| (name.to_owned(), is_alike))
    }

    /// Whether a value is data that nothing describes, and some type of the host's has a member of this name.
    fn may_be_undescribed_handle(&self, value: &Value, name: TextId) -> bool {
        let (analysis, kinds) = (self.analysis, self.analysis.question.hosts.handle_kinds());
        let is_open = |atom: &Atom| matches!(atom, Atom::Tree(tree) if matches!(analysis.outline_of(tree), Some((_, Form::Any(_)))));
        kinds.iter().any(|kind| kind.members.contains_key(&analysis.program[name])) && value.atoms.iter().any(is_open)
    }

    /// `receiver.name(…)`, for which `found` may be called.
    pub fn method(&self, id: TextId, missing: Missing, found: &Value) -> Option<Finding> {
        let (analysis, receiver, name) = (self.analysis, &self.operands[0], &*self.analysis.program[id]);
        let (is_strict, is_unknown) = (missing == Missing::Error, receiver.unknown_causes().is_some());
        if is_unknown {
            let is_builtin = Receiver::ALL.into_iter().any(|it| Builtin::method(it, name).is_some());
            if is_builtin || self.may_be_own_member(id) {
                return None;
            }
        } else if !found.is_only(Kinds::ABSENT) || self.may_be_undescribed_handle(receiver, id) {
            return self.may_be_null(0, receiver).filter(|_| is_strict);
        }
        let methods = self.methods(receiver);
        let methods: Vec<_> = methods.iter().map(|name| &**name).collect();
        let (synonym, near) = (self.synonym(receiver, name), self.meant(name, &methods));
        let is_function = Builtin::function(name).is_some();
        let slip = near.filter(|near| near.is_slip && !is_function).map(|near| (near.name, near.is_certain));
        let right = synonym.as_ref().map(|(name, is_alike)| (&**name, *is_alike)).or(slip);
        // Of a value that may be anything, only a name that is all but sure to be a slip is taken for one.
        if is_unknown && !right.is_some_and(|right| right.1) || !is_strict && right.is_none() {
            return None;
        }
        let kinds = self.receivers(receiver);
        let only = if let [only] = kinds[..] { Some(only) } else { None };
        let is_field = !is_unknown && !analysis.field(self.state, receiver, id).may_be(Kinds::ABSENT);
        let help = match right {
            _ if is_field => Some(format!("{} holds no function: read it without `()`", listed([name]))),
            Some((right, _)) => Some(format!("did you mean `.{}()`?", clip(right))),
            None => {
                habits::advice(only.or(receiver.text.as_ref().map(|_| Receiver::String)), name, methods.iter().copied())
            }
        };
        let is_listable = kinds.len() <= 1 && !methods.is_empty();
        let help = help.or_else(|| is_listable.then(|| format!("its methods are {}", listed(methods.iter().copied()))));
        let subject = if kinds.len() > 2 { "this value".to_owned() } else { self.described(receiver) };
        // A map of the script's may be given a function by code that was not followed.
        let is_own_map =
            receiver.atoms.iter().any(|it| matches!(it, Atom::Object(_))) && kinds.contains(&Receiver::Map);
        let basis = match right {
            Some(_) if !is_field => Basis::Slip,
            _ if is_own_map => Basis::Contents,
            _ => self.basis(0, self.operands),
        };
        let right = right.filter(|_| !is_field);
        let meant = right.iter().filter(|_| !is_unknown).flat_map(|right| self.builtins(receiver, right.0));
        let meant = meant.fold(Value::never(), |all, builtin| all.join(&builtin.into(), analysis.context));
        let finding = Finding::new(basis, self.span, format!("{subject} has no method {}", listed([name]))).help(help);
        let fix = right.filter(|right| right.1 && !is_unknown).map(|right| (self.span, right.0.to_owned()));
        let remedy = if meant.is_never() { Remedy::Unknown } else { Remedy::Instead(meant) };
        Some(finding.fix(fix).remedy(remedy).general(!is_strict))
    }

    /// Whether any struct or map of the script's may have a function under a name.
    pub fn may_be_own_member(&self, name: TextId) -> bool {
        let (program, kinds) = (self.analysis.program, self.analysis.question.hosts.handle_kinds());
        self.inspector.index.get_or_init(|| Index::of(program)).members.contains(&name)
            || kinds.iter().any(|kind| kind.members.contains_key(&program[name]))
    }
}
