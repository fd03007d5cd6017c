//! Reading and writing globals, cells, fields and items.

use std::hint::cold_path;

use tollgate_bytecode::ir::Missing;
use tollgate_bytecode::{Packed, Reg, WideSiteId};

use super::arithmetic::ints;
use super::core::{Core, FALL_BACK, Step};
use crate::heap::ShapeId;
use crate::machine::members::{field, locate};
use crate::machine::{Exit, Registers};
use crate::value::{Tag, Value};
use tollgate_cost::Work;

impl Core<'_> {
    /// Gives the content of a global or a cell, if its declaration has run.
    #[inline(always)]
    pub(super) fn give_defined(&mut self, r: &mut Registers, dst: &Reg, content: Value) -> Step {
        if content.tag == Tag::Absent { self.leave(Exit::Undefined) } else { self.give(r, dst, content) }
    }

    #[inline(always)]
    pub(super) fn global(&mut self, global: &Packed<u32>) -> &mut Value {
        &mut self.machine.globals[global.get() as usize]
    }

    #[inline(always)]
    pub(super) fn define_global(&mut self, global: &Packed<u32>, value: Value) -> Step {
        *self.global(global) = value;
        self.next()
    }

    /// A slot of a closure, thunk, struct or cell.
    #[inline(always)]
    pub(super) fn slot(&self, object: Value, index: u32) -> Value {
        self.machine.runtime.heap.slot(object.low() + index as usize)
    }

    #[inline(always)]
    pub(super) fn define_cell(&mut self, cell: Value, value: Value) -> Step {
        self.heap().set_slot(cell.low(), value);
        self.next()
    }

    #[inline(always)]
    pub(super) fn set_cell(&mut self, cell: Value, value: Value) -> Step {
        if self.slot(cell, 0).tag == Tag::Absent { self.leave(Exit::Undefined) } else { self.define_cell(cell, value) }
    }

    /// Where the fields of a struct or a map are, and what the site has recorded for it.
    #[inline(always)]
    fn find_field(&self, owner: &Value, site: &WideSiteId) -> Option<(usize, u32)> {
        let (key, fields) = locate(&self.machine.runtime.heap, owner)?;
        Some((fields, self.machine.caches.get(site.index(), key)?))
    }

    /// With `skips_test`, this ends a stretch, and goes past the next instruction if the field is there.
    #[inline(always)]
    pub(super) fn get_field(
        &mut self,
        r: &mut Registers,
        [dst, owner]: [&Reg; 2],
        site: &WideSiteId,
        skips_test: bool,
    ) -> Step {
        if let Some((fields, target)) = self.find_field(&r[*owner], site) {
            if let Some(value) = self.heap().slot_at(fields, target) {
                r[*dst] = value;
                return if skips_test { self.go_to(self.pc + 2) } else { self.next() };
            }
            cold_path();
            if target != field::GENERAL {
                r[*dst] = if target == field::NULL { Value::NULL } else { Value::ABSENT };
                return if skips_test { self.next_stretch() } else { self.next() };
            }
        }
        cold_path();
        // Were the tag known here, the test for a handle would come before those for a struct and a map.
        if std::hint::black_box(r[*owner].tag) == Tag::Handle { self.leave(Exit::General) } else { FALL_BACK }
    }

    #[inline(always)]
    pub(super) fn set_field(&mut self, owner: &Value, value: &Value, site: &WideSiteId) -> Step {
        match self.find_field(owner, site) {
            Some((fields, target)) if self.heap().set_slot_at(fields, target, *value) => self.next(),
            _ => FALL_BACK,
        }
    }

    /// `container[key]`, for a list that has an item at that index from its start.
    #[inline(always)]
    pub(super) fn list_item(&self, container: &Value, key: &Value) -> Option<Value> {
        let is_listed = container.tag == Tag::List && key.tag == Tag::Int;
        if is_listed { self.machine.runtime.heap.item(*container, key.bits) } else { None }
    }

    /// If this is a map with a shape and the key is a short string: the offset of that key's value, if it has one.
    #[inline(always)]
    fn record_slot(&self, container: &Value, key: &Value) -> Option<Option<usize>> {
        let heap = &self.machine.runtime.heap;
        let (shape, values) = (container.tag == Tag::Map && key.tag == Tag::Short).then(|| heap.layout(*container))?;
        if shape == ShapeId::DICTIONARY { None } else { Some(heap.record_slot(shape, values, *key)) }
    }

    #[inline(always)]
    fn spend_on_lookup(&mut self) -> bool {
        self.spend(self.machine.runtime.till.prices.work(Work::Lookup(0u64)) as i64)
    }

    #[inline(always)]
    pub(super) fn contains(&mut self, r: &mut Registers, [dst, item, container]: [&Reg; 3], when: bool) -> Step {
        if let Some(slot) = self.record_slot(&r[*container], &r[*item])
            && self.spend_on_lookup()
        {
            return self.give_last(r, dst, Value::bool(slot.is_some() == when));
        }
        let (item, container) = (r[*item], r[*container]);
        self.produce(r, dst, |machine, _| machine.contains(item, container, when))
    }

    #[inline(always)]
    pub(super) fn get_index(&mut self, r: &mut Registers, [dst, container, key]: [&Reg; 3], missing: &Missing) -> Step {
        if let Some(item) = self.list_item(&r[*container], &r[*key]) {
            return self.give(r, dst, item);
        }
        cold_path();
        if let Some(Some(offset)) = self.record_slot(&r[*container], &r[*key])
            && self.spend_on_lookup()
        {
            let value = self.heap().slot(offset);
            return self.give(r, dst, value);
        }
        self.refund();
        r[*dst] = self.attempt(|machine| machine.get_index(&r[*container], &r[*key], *missing))?;
        self.next_stretch()
    }

    #[inline(always)]
    pub(super) fn set_index(&mut self, container: &Value, key: &Value, value: &Value) -> Step {
        if container.tag == Tag::List && key.tag == Tag::Int && self.heap().set_item(*container, key.bits, *value) {
            return self.next();
        }
        cold_path();
        if let Some(Some(offset)) = self.record_slot(container, key)
            && self.spend_on_lookup()
        {
            self.heap().set_slot(offset, *value);
            return self.next();
        }
        self.refund();
        self.perform(|machine| machine.set_index(container, key, value))
    }

    /// `dst = container[key]`, and then `item = dst[column]`.
    #[inline(always)]
    pub(super) fn get_index_twice(
        &mut self,
        r: &mut Registers,
        [dst, container, key, item, column]: [&Reg; 5],
    ) -> Step {
        let Some(row) = self.list_item(&r[*container], &r[*key]) else { return FALL_BACK };
        r[*dst] = row;
        self.give_second(r, item, self.list_item(&row, &r[*column]))
    }

    /// `dst = lhs + rhs`, and then `item = container[dst]`.
    #[inline(always)]
    pub(super) fn add_get_index(&mut self, r: &mut Registers, [dst, lhs, rhs, item, container]: [&Reg; 5]) -> Step {
        let Some(key) = ints(&r[*lhs], &r[*rhs]).and_then(|(a, b)| a.checked_add(b)) else { return FALL_BACK };
        r[*dst] = Value::int(key);
        self.give_second(r, item, self.list_item(&r[*container], &Value::int(key)))
    }
}
