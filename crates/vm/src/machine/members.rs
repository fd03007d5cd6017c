//! Fields, indexes and methods: what their caches hold, and what happens off their fast paths.

use tollgate_bytecode::ir::{HostId, Missing, StructId, TextId};
use tollgate_bytecode::{Program, SiteKind, Window};
use tollgate_cost::{Builtin, Rate, Receiver};

use super::Machine;
use super::operate::{no_match, type_key};
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::heap::{HandleMember, Heap, KeyOrigin, Position, ShapeId};
use crate::value::{Tag, Value};
use crate::{data, operators};

/// The target of a field's site is the field's position, or one of these, which are past the end of any heap.
pub(super) mod field {
    pub(in crate::machine) const NULL: u32 = u32::MAX;
    pub(in crate::machine) const ABSENT: u32 = u32::MAX - 1;
    pub(in crate::machine) const GENERAL: u32 = u32::MAX - 2;
}

/// The target of a method's site has one of these in its top byte, and below it what the comment says.
pub(super) mod method {
    use super::{Heap, Value, locate};

    /// A struct's method: its entry if the site calls it, else its id.
    pub(in crate::machine) const SCRIPT: u32 = 0;
    /// A builtin: the count of arguments, then its index, a byte each.
    pub(in crate::machine) const BUILTIN: u32 = 1;
    /// The same, unless the dictionary holds a function.
    pub(in crate::machine) const OF_DICTIONARY: u32 = 2;
    /// A field, which may hold a function: the count of arguments in a byte, then its position in two.
    pub(in crate::machine) const FIELD: u32 = 3;
    /// Nothing.
    pub(in crate::machine) const GENERAL: u32 = 4;

    /// Whether the target is a builtin that nothing in `owner` can stand in for.
    #[inline(always)]
    pub(in crate::machine) fn is_builtin(heap: &Heap, owner: Value, target: u32) -> bool {
        target >> 24 == BUILTIN || target >> 24 == OF_DICTIONARY && !heap.may_hold_functions(owner)
    }

    /// What the field holds, if the target is one.
    #[inline(always)]
    pub(in crate::machine) fn field(heap: &Heap, owner: Value, target: u32) -> Option<Value> {
        let (_, fields) = locate(heap, &owner).filter(|_| target >> 24 == FIELD)?;
        Some(heap.slot(fields + usize::from(target as u16)))
    }
}

/// The key that a struct or a map has at a site, and the offset of its fields.
#[inline(always)]
pub(super) fn locate(heap: &Heap, owner: &Value) -> Option<(u32, usize)> {
    if owner.tag == Tag::Struct {
        return Some((owner.high(), owner.low()));
    }
    (owner.tag == Tag::Map).then(|| heap.layout(*owner)).map(|(shape, data)| (shape.0, data))
}

/// The key that any value has at a field's or a method's site.
#[inline(always)]
pub(super) fn receiver_key(heap: &Heap, owner: &Value) -> u32 {
    locate(heap, owner).map_or_else(|| 1 << 30 | type_key(*owner), |(key, _)| key)
}

pub(super) fn receiver(value: Value) -> Option<Receiver> {
    Some(match value.tag {
        Tag::List => Receiver::List,
        Tag::Range => Receiver::Range,
        Tag::Map => Receiver::Map,
        Tag::Short | Tag::Symbol | Tag::Text => Receiver::String,
        Tag::Regex => Receiver::Regex,
        Tag::Time => Receiver::Time,
        Tag::Duration => Receiver::Duration,
        _ => return None,
    })
}

/// The builtin methods of a value.
pub(super) fn builtin_methods(value: Value) -> impl Iterator<Item = Builtin> {
    let receiver = receiver(value);
    Builtin::ALL
        .iter()
        .copied()
        .filter(move |builtin| receiver.is_some_and(|found| builtin.receivers().contains(&found)))
}

/// A member's name, as the program and as the heap have it.
#[derive(Clone, Copy)]
struct Member {
    name: TextId,
    key: Value,
    missing: Missing,
}

impl Machine {
    fn member(&self, program: &Program, address: usize) -> Member {
        let (name, key, missing) = match *program.site(address).1 {
            SiteKind::GetField { name, key, missing } | SiteKind::Method { name, key, missing, .. } => {
                (name, key, missing)
            }
            SiteKind::SetField { name, key } => (name, key, Missing::Error),
            _ => unreachable!("a member's instruction has a member's site"),
        };
        Member { name, key: self.constants[key.index()], missing }
    }

    fn is_dictionary(&self, owner: Value) -> bool {
        owner.tag == Tag::Map && self.runtime.heap.layout(owner).0 == ShapeId::DICTIONARY
    }

    /// The position of a struct's field, or of a key in a map's order.
    fn position(&self, program: &Program, owner: Value, member: Member) -> Option<u32> {
        match owner.tag {
            Tag::Struct => program.field(StructId(owner.high()), member.name),
            Tag::Map => self.runtime.heap.find(owner, member.key).map(|position| position.0),
            _ => None,
        }
    }

    fn field(&self, program: &Program, owner: Value, member: Member) -> Option<Value> {
        match owner.tag {
            Tag::Map => self.runtime.heap.get(owner, member.key),
            _ => self.position(program, owner, member).map(|at| self.runtime.heap.slot(owner.low() + at as usize)),
        }
    }

    /// Records a target at the site at `address`, if its cache has none for this owner.
    #[inline(always)]
    fn note_owner(&mut self, program: &Program, address: usize, owner: Value, target: impl FnOnce(&Self) -> u32) {
        let (site, key) = (program.site(address).0, receiver_key(&self.runtime.heap, &owner));
        if self.caches.get(site.index(), key).is_none() {
            self.caches.record(site, key, target(self));
        }
    }

    #[cold]
    fn field_target(&self, program: &Program, owner: Value, member: Member) -> u32 {
        match member.missing {
            _ if self.is_dictionary(owner) => field::GENERAL,
            _ if let Some(position) = self.position(program, owner, member) => position,
            Missing::Null => field::NULL,
            Missing::Absent => field::ABSENT,
            Missing::Error | Missing::NoMatch => field::GENERAL,
        }
    }

    #[inline(never)]
    pub(super) fn get_field(&mut self, program: &Program, address: usize, owner: Value) -> Result<Value> {
        let member = self.member(program, address);
        self.note_owner(program, address, owner, |this| this.field_target(program, owner, member));
        let error = |this: &Self| this.no_field(program, owner, member);
        self.field(program, owner, member).map_or_else(|| self.in_place_of(member.missing, owner, error), Ok)
    }

    #[inline(never)]
    pub(super) fn set_field(&mut self, program: &Program, address: usize, owner: Value, value: Value) -> Result<()> {
        let member = self.member(program, address);
        self.note_owner(program, address, owner, |this| this.field_target(program, owner, member));
        match (owner.tag, self.position(program, owner, member)) {
            (Tag::Map, Some(position)) => self.runtime.heap.set_value_at(owner, Position(position), value),
            (Tag::Map, None) => {
                self.runtime.till.pay(Rate::NewKey, 1)?;
                self.runtime.heap.add_key(owner, member.key, value, KeyOrigin::Source)?;
            }
            (_, Some(position)) => self.runtime.heap.set_slot(owner.low() + position as usize, value),
            (Tag::Handle, None) => {
                let message = format!("cannot change {}", data::described(&self.runtime, owner));
                let help = "a handle's fields can only be read; the host may have a method for this";
                return Err(Fault::new(ErrorKind::Type, message).with_hint(Hint::Text(help)));
            }
            (_, None) => return Err(self.no_field(program, owner, member)),
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn get_index(&mut self, &container: &Value, &key: &Value, missing: Missing) -> Result<Value> {
        let error = |this: &Self| operators::missing_index(&this.runtime, container, key);
        operators::index(&mut self.runtime, container, key)?
            .map_or_else(|| self.in_place_of(missing, container, error), Ok)
    }

    #[inline(never)]
    pub(super) fn set_index(&mut self, &container: &Value, &key: &Value, &value: &Value) -> Result<()> {
        operators::set_index(&mut self.runtime, container, key, value)
    }

    /// What reading a member that is not there gives.
    fn in_place_of(&self, missing: Missing, owner: Value, error: impl FnOnce(&Self) -> Fault) -> Result<Value> {
        match missing {
            Missing::Error => Err(error(self)),
            Missing::Null => Ok(Value::NULL),
            Missing::Absent => Ok(Value::ABSENT),
            Missing::NoMatch => Err(no_match(&self.runtime, owner)),
        }
    }

    #[cold]
    fn no_field(&self, program: &Program, owner: Value, member: Member) -> Fault {
        let name = tollgate_primitives::clip(&program.ir[member.name]);
        let (kind, what) = match owner.tag {
            Tag::Map => (ErrorKind::Key, "key"),
            Tag::Struct | Tag::Handle => (ErrorKind::Key, "field"),
            _ => (ErrorKind::Type, "field"),
        };
        let message = format!("{} has no {what} `{name}`", data::described(&self.runtime, owner));
        Fault::new(kind, message).with_hint(Hint::Member { owner, name: member.key })
    }

    #[cold]
    fn method_target(&self, program: &Program, address: usize, owner: Value) -> u32 {
        let member = self.member(program, address);
        let count = if let SiteKind::Method { count, .. } = *program.site(address).1 { count } else { None };
        let (arguments, is_dictionary) = (u32::from(count.unwrap_or(0)), self.is_dictionary(owner));
        let general = method::GENERAL << 24;
        if count == Some(Window::LISTED) {
            general
        } else if let Some(id) =
            (owner.tag == Tag::Struct).then(|| program.method(StructId(owner.high()), member.name)).flatten()
        {
            let code = program.functions[id.index()];
            count.map_or(id.0, |_| if code.parameters == arguments + 1 { code.entry } else { general })
        } else if let Some(position) = self.position(program, owner, member).filter(|_| !is_dictionary) {
            u16::try_from(position)
                .map_or(general, |position| method::FIELD << 24 | arguments << 16 | u32::from(position))
        } else if let Some(builtin) = receiver(owner).and_then(|found| Builtin::method(found, &program.ir[member.name]))
        {
            (if is_dictionary { method::OF_DICTIONARY } else { method::BUILTIN }) << 24
                | arguments << 8
                | builtin as u32
        } else {
            general
        }
    }

    /// What a handle has under the name of the site at `address`.
    #[inline]
    pub(super) fn handle_member(&mut self, program: &Program, address: usize, owner: Value) -> Option<HandleMember> {
        // The dispatch loop asks under the key of the tag alone, finds nothing, and so leaves every handle to the driver.
        let key = 1 << 30 | (owner.high() + 1) << 8 | type_key(owner);
        let site = program.site(address).0;
        let target = self.caches.get(site.index(), key).unwrap_or_else(|| {
            let name = &program.ir[self.member(program, address).name];
            let target = match self.runtime.heap.handle_kind(owner).members.get(name) {
                Some(HandleMember::Method(id)) => id.0 << 1,
                Some(HandleMember::Field(id)) => id.0 << 1 | 1,
                None => u32::MAX,
            };
            self.caches.record(site, key, target)
        });
        let member = if target & 1 == 1 { HandleMember::Field } else { HandleMember::Method };
        (target != u32::MAX).then(|| member(HostId(target >> 1)))
    }

    /// What the site at `address` gives for a field that its owner does not have.
    pub(super) fn lacking_field(&self, program: &Program, address: usize, owner: Value) -> Result<Value> {
        let member = self.member(program, address);
        self.in_place_of(member.missing, owner, |this| this.no_field(program, owner, member))
    }

    /// A struct's or a handle's method; else the function in a field or key; else the builtin method of the type.
    #[inline(never)]
    pub(super) fn find_method(&mut self, program: &Program, address: usize, owner: Value) -> Result<Value> {
        if owner.tag != Tag::Handle {
            self.note_owner(program, address, owner, |this| this.method_target(program, address, owner));
        } else if let Some(HandleMember::Method(id)) = self.handle_member(program, address, owner) {
            return Ok(Value { tag: Tag::HostMethod, bits: id.0.into() });
        }
        let member = self.member(program, address);
        let name = &program.ir[member.name];
        if let Some(id) =
            (owner.tag == Tag::Struct).then(|| program.method(StructId(owner.high()), member.name)).flatten()
        {
            Ok(Value::pair(Tag::Method, id.0, 0))
        } else if let Some(function) = self.field(program, owner, member).filter(|value| value.is_function()) {
            Ok(function)
        } else if let Some(builtin) = receiver(owner).and_then(|found| Builtin::method(found, name)) {
            Ok(Value { tag: Tag::BuiltinMethod, bits: builtin as u64 })
        } else {
            self.in_place_of(member.missing, owner, |this| {
                let name = tollgate_primitives::clip(name);
                let message = format!("{} has no method `{name}`", data::described(&this.runtime, owner));
                Fault::new(ErrorKind::Type, message).with_hint(Hint::Method { owner, name: member.key })
            })
        }
    }
}
