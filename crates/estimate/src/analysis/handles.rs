//! Objects of the host's. A method or a field of one is a host function, so two reads of a field may differ.

use tollgate_ir::{HostId, TextId};
use tollgate_vm::heap::{HandleKind, HandleMember};

use super::Analysis;
use crate::domain::{Atom, Contents, Kind, State, Value};

impl<'a> Analysis<'a> {
    pub(super) fn handle_kind(&self, kind: u32) -> &'a HandleKind {
        &self.question.hosts.handle_kinds()[kind as usize]
    }

    /// The handles of the type that has this name, or with none, of every type.
    pub(super) fn handles(&self, name: Option<&str>) -> Value {
        let kinds = (0..)
            .zip(self.question.hosts.handle_kinds())
            .filter(|(_, kind)| name.is_none_or(|name| *kind.name == *name));
        let handle = |kind| Value::from(Contents::fixed(Kind::Handle(kind), []).seal(self.context));
        kinds.fold(Value::never(), |all, (kind, _)| all.join(&handle(kind), self.context))
    }

    /// The types of the handles that an atom may be.
    pub(super) fn handle_kinds_of(&self, state: &State, atom: &Atom) -> &'a [HandleKind] {
        match self.kind_of(state, atom) {
            Some(Kind::Handle(kind)) => std::slice::from_ref(self.handle_kind(kind)),
            None if self.unknown_in(state, atom).is_some() => self.question.hosts.handle_kinds(),
            _ => &[],
        }
    }

    /// What the handles that a value may be have under a name.
    pub(super) fn handle_members(&self, state: &State, owner: &Value, name: TextId) -> Vec<HandleMember> {
        if self.question.hosts.handle_kinds().is_empty() {
            return Vec::new();
        }
        let kinds = owner.atoms.iter().flat_map(|atom| self.handle_kinds_of(state, atom));
        kinds
            .filter(|_| self.context.step(1))
            .filter_map(|kind| kind.members.get(&self.program[name]).copied())
            .collect()
    }

    pub(super) fn call_member(&self, state: &mut State, function: HostId, arguments: &[Value]) -> Value {
        // Handing over the handle costs what any one node does.
        let all: Vec<_> = std::iter::once(Value::null()).chain(arguments.iter().cloned()).collect();
        self.call_host(state, function, &all)
    }

    /// `owner.name`, which is absent where there is none, if that may call the host.
    pub(super) fn field_of_handles(&self, state: &mut State, owner: &Value, name: TextId) -> Option<Value> {
        let getter = |member| if let HandleMember::Field(id) = member { Some(id) } else { None };
        let getters: Vec<_> = self.handle_members(state, owner, name).into_iter().filter_map(getter).collect();
        getters.first()?;
        let has_getter = |atom: &Atom| {
            matches!(self.kind_of(state, atom), Some(Kind::Handle(kind))
                if matches!(self.handle_kind(kind).members.get(&self.program[name]), Some(HandleMember::Field(_))))
        };
        let mut others = owner.clone().with_identity(0);
        others.atoms.retain(|atom| !has_getter(atom));
        let count = getters.len() + usize::from(!others.is_never());
        let plain = if others.is_never() { others } else { self.field(state, &others, name) };
        let mut ways = vec![State { value: plain, ..self.one_way(state, count) }];
        for getter in getters {
            let mut own = self.one_way(state, count);
            own.value = self.call_member(&mut own, getter, &[]);
            ways.push(own);
        }
        Some(self.rejoin(state, ways).with_identity(0))
    }
}
