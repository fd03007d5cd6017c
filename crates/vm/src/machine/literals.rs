//! The instructions that take a window of operands and call no script.

use std::borrow::Cow;
use std::iter::once;

use tollgate_bytecode::{Program, Reg, SiteId, SiteKind, Window};
use tollgate_cost::{Builtin, Rate};

use super::{Machine, Registers};
use crate::fault::Result;
use crate::heap::{KeyOrigin, ShapeId};
use crate::value::{Tag, Value};
use crate::{builtins, data};

impl Machine {
    #[inline(always)]
    fn operands<'a>(&self, registers: &'a Registers, Window { base, count }: Window) -> Cow<'a, [Value]> {
        if count == Window::LISTED {
            Cow::Owned(self.listed(registers[base]))
        } else {
            Cow::Borrowed(&registers[usize::from(base.0)..][..count.into()])
        }
    }

    #[cold]
    fn listed(&self, list: Value) -> Vec<Value> {
        self.runtime.heap.items(list).to_vec()
    }

    /// A closure or a struct.
    #[cold]
    #[inline(never)]
    pub(super) fn new_object(&mut self, registers: &Registers, tag: Tag, id: usize, slots: Window) -> Result<Value> {
        let slots = self.operands(registers, slots);
        self.runtime.heap.new_object(tag, id as u32, None, &slots)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn new_thunk(&mut self, registers: &Registers, id: usize, captures: Window) -> Result<Value> {
        let captures = self.operands(registers, captures);
        self.runtime.heap.new_object(Tag::Thunk, id as u32, Some(Value::ABSENT), &captures)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn new_cell(&mut self, content: Value) -> Result<Value> {
        self.runtime.heap.new_inline(Tag::Cell, 0, once(content))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn new_list(&mut self, registers: &Registers, items: Window) -> Result<Value> {
        let items = self.operands(registers, items);
        self.runtime.heap.new_list(items.iter().copied())
    }

    #[cold]
    #[inline(never)]
    pub(super) fn append(&mut self, registers: &Registers, list: Reg, items: Window) -> Result<()> {
        let items = self.operands(registers, items);
        self.runtime.heap.reserve(registers[list], items.len())?;
        items.iter().try_for_each(|&item| self.runtime.heap.push(registers[list], item))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn new_record(
        &mut self,
        program: &Program,
        registers: &Registers,
        values: Window,
        site: SiteId,
    ) -> Result<Value> {
        let values = self.operands(registers, values);
        match self.caches.get(site.index(), 0) {
            Some(shape) if shape != ShapeId::DICTIONARY.0 => {
                self.runtime.heap.new_record(ShapeId(shape), values.iter().copied())
            }
            known => self.record_by_keys(program, site, &values, known.is_none()),
        }
    }

    #[cold]
    fn record_by_keys(&mut self, program: &Program, site: SiteId, values: &[Value], missed: bool) -> Result<Value> {
        let SiteKind::Record { first, .. } = program.sites[site.index()].kind else {
            unreachable!("a record's instruction has a record's site")
        };
        let heap = &mut self.runtime.heap;
        let map = heap.new_map(values.len())?;
        for (&key, &value) in self.constants[first.index()..].iter().zip(values) {
            heap.add_key(map, key, value, KeyOrigin::Source)?;
        }
        if missed {
            self.caches.record(site, 0, heap.layout(map).0.0);
        }
        Ok(map)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn concat(&mut self, registers: &Registers, strings: Window) -> Result<Value> {
        let strings = self.operands(registers, strings);
        data::concat(&mut self.runtime, &strings)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn rest(&mut self, list: Value, before: u16, after: u16) -> Result<Value> {
        let part = before.into()..self.runtime.heap.list_len(list) - usize::from(after);
        self.runtime.till.pay(Rate::ItemsCopied, part.len())?;
        self.runtime.heap.copy_list(list, part)
    }

    /// `format` counts from 1, and 0 is none.
    #[cold]
    #[inline(never)]
    pub(super) fn show(&mut self, program: &Program, value: Value, format: u32) -> Result<Value> {
        data::show(&mut self.runtime, value, format.checked_sub(1).map(|index| program.ir.formats[index as usize]))
    }

    #[cold]
    #[inline(never)]
    pub(super) fn call_builtin(&mut self, registers: &Registers, builtin: Builtin, arguments: Window) -> Result<Value> {
        let arguments = self.operands(registers, arguments);
        builtins::call(&mut self.runtime, builtin, &arguments)
    }

    /// Calls a builtin method. `receiver` is in the register before the arguments.
    #[cold]
    #[inline(never)]
    pub(super) fn call_builtin_method(
        &mut self,
        registers: &Registers,
        index: usize,
        receiver: Reg,
        count: u8,
    ) -> Result<Value> {
        let builtin = Builtin::ALL[index];
        self.admit_builtin(builtin, count.into())?;
        builtins::call(&mut self.runtime, builtin, &registers[usize::from(receiver.0)..][..=count.into()])
    }
}
