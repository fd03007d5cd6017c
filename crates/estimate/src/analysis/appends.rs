//! Recognises an assignment that replaces a map's entry by one made from it, such as `m[k] = (m[k] ?? []) + [x]`. The
//! lengths of all the entries together then grow only by what was added.

use tollgate_ir::{BinaryOperator, BlockId, Constant, Exit, Function, Local, Op, OpKind, Operand, Program};

use super::Analysis;
use super::containers::only;
use crate::domain::{Atom, Bound, Heap, Kind, State, Total, Value};

/// How far back from the assignment its parts are looked for.
const MOST_OPS: usize = 64;

/// How many copies and reads are followed from one value.
const MOST_STEPS: usize = 6;

/// How many operations of a function write each local.
pub(super) struct Writers(Vec<u32>);

impl Writers {
    pub fn of(function: &Function) -> Self {
        let mut writers = vec![0; function.locals.len()];
        for block in &function.blocks {
            let by_ops = block.ops.iter().flat_map(|op| op.dst.into_iter().chain(op.updates()));
            by_ops.chain(block.exit.dst).chain(block.exit.updates()).for_each(|local| writers[local.index()] += 1);
        }
        Self(writers)
    }
}

/// The operations before an assignment, back to no further than the start of a pass. Any that has run since one of
/// them did is among those after it.
struct Stretch<'a> {
    program: &'a Program,
    writers: &'a Writers,
    ops: Vec<&'a Op>,
    /// The map and the key that are assigned to.
    place: [Operand; 2],
    /// Where a `push` is sure to be that of a list.
    list: Option<Operand>,
}

impl<'a> Stretch<'a> {
    fn ops_before(function: &'a Function, (id, at): (BlockId, usize)) -> Vec<&'a Op> {
        let is_in_pass = |block: &&tollgate_ir::Block| {
            matches!(block.exit.kind, Exit::Jump(_) | Exit::Branch { .. })
                && block.handler == function.blocks[id.index()].handler
        };
        let earlier = function.blocks[..id.index()].iter().rev().take(MOST_OPS).take_while(is_in_pass);
        let all =
            function.blocks[id.index()].ops[..at].iter().rev().chain(earlier.flat_map(|block| block.ops.iter().rev()));
        let is_plain = |op: &&Op| !matches!(op.kind, OpKind::StartLoop | OpKind::EndLoops(_) | OpKind::Catch { .. });
        let mut ops: Vec<_> = all.take(MOST_OPS).take_while(is_plain).collect();
        ops.reverse();
        ops
    }

    fn writes(&self, local: Local) -> impl Iterator<Item = usize> + '_ {
        (0..self.ops.len()).filter(move |&at| self.ops[at].dst == Some(local))
    }

    /// Where a value is written, if that is nowhere but here.
    fn sources(&self, operand: Operand) -> Option<Vec<usize>> {
        let local = operand.local()?;
        Some(Vec::from_iter(self.writes(local)))
            .filter(|all| !all.is_empty() && all.len() == self.writers.0[local.index()] as usize)
    }

    fn source(&self, operand: Operand) -> Option<usize> {
        if let [only] = self.sources(operand)?[..] { Some(only) } else { None }
    }

    /// Whether the operations in a range leave every variable, field and entry as it was, if the map's `get` does.
    fn are_harmless(&self, range: std::ops::Range<usize>) -> bool {
        use OpKind::*;
        self.ops[range].iter().all(|op| match op.kind {
            Charge | Copy | GetGlobal(_) | GetCell | GetCapture(_) | GetCapturedCell(_) | GetField(..)
            | GetIndex(_) => true,
            FindMethod(..) | NewList | Append | Extend | NewRecord(_) | NewStruct(_) | Binary(_) | Show(_) | Concat => {
                true
            }
            CallFound(name) if &*self.program[name] == "push" => Some(op.operands[1]) == self.list,
            _ => false,
        })
    }

    fn same(&self, a: Operand, b: Operand, steps: usize) -> bool {
        use OpKind::{Copy, GetCapture, GetCapturedCell, GetCell, GetField, GetGlobal};
        if a == b {
            return a.local().is_none_or(|local| self.writes(local).next().is_none() || self.source(a).is_some());
        }
        self.source(a).zip(self.source(b)).filter(|_| steps > 0).is_some_and(|(a, b)| {
            let (one, other) = (self.ops[a], self.ops[b]);
            matches!(one.kind, Copy | GetCapture(_) | GetCapturedCell(_) | GetCell | GetField(..) | GetGlobal(_))
                && one.kind == other.kind
                && self.are_harmless(a.min(b)..a.max(b))
                && one.operands.iter().zip(&other.operands).all(|(&a, &b)| self.same(a, b, steps - 1))
        })
    }

    /// Whether a value is the entry that is assigned to, or else an empty string or a list that was made here.
    fn is_entry(&self, value: Operand, steps: usize) -> bool {
        if let Operand::Constant(constant) = value {
            return matches!(constant, Constant::String(text) if self.program[text].is_empty());
        }
        let is_place =
            |map, key| self.same(map, self.place[0], MOST_STEPS) && self.same(key, self.place[1], MOST_STEPS);
        self.sources(value).filter(|sources| steps > 0 && sources.len() <= 3).is_some_and(|sources| {
            sources.into_iter().all(|at| match (self.ops[at].kind, &self.ops[at].operands[..]) {
                (OpKind::NewList, _) => true,
                (OpKind::Copy, &[original]) => self.is_entry(original, steps - 1),
                (OpKind::GetIndex(_), &[map, key]) => is_place(map, key),
                (OpKind::CallFound(name), &[_, map, key, ref default @ ..]) if &*self.program[name] == "get" => {
                    is_place(map, key) && default.iter().all(|&default| self.is_entry(default, steps - 1))
                }
                _ => false,
            })
        })
    }

    /// For a list literal with one spread, after which nothing was changed: what is spread, and the number of other items.
    fn spread(&self, list: Operand) -> Option<(Operand, usize)> {
        let made = self.source(list).filter(|&at| self.ops[at].kind == OpKind::NewList)?;
        let adding = |kind| {
            (made..self.ops.len()).filter(move |&at| self.ops[at].kind == kind && self.ops[at].operands[0] == list)
        };
        let [spread] = Vec::from_iter(adding(OpKind::Extend))[..] else { return None };
        let appended: usize = adding(OpKind::Append).map(|at| self.ops[at].operands.len() - 1).sum();
        let is_pushed = self.ops[spread..].iter().any(|op| matches!(op.kind, OpKind::CallFound(_)));
        (!is_pushed && self.are_harmless(spread..self.ops.len()))
            .then(|| (self.ops[spread].operands[1], self.ops[made].operands.len() + appended))
    }
}

/// The lists in a value that may have been made in place of a missing entry.
fn defaults(heap: &Heap, value: &Value) -> Value {
    let single = heap.objects(value).filter(|(_, list)| !list.many).map(|(address, _)| Atom::Object(address));
    Value { atoms: single.collect(), ..Value::never() }
}

impl Analysis<'_> {
    /// What an assignment adds to the lengths of a map's entries, if its value is made from the entry that it replaces.
    pub(super) fn appended(
        &mut self,
        function: &Function,
        writers: &Writers,
        at: (BlockId, usize),
        state: &State,
    ) -> Option<Total> {
        let (ops, heap) = (&function.blocks[at.0.index()].ops, &state.heap);
        let (OpKind::SetIndex, &[map, key, stored]) = (ops[at.1].kind, &ops[at.1].operands[..]) else { return None };
        let (maps, value) = (self.operand(state, map), self.operand(state, stored));
        let (entries, is_list) = (self.items_of(heap, &maps), |kind| kind == Kind::List);
        // A function among the entries could be called in place of `get`.
        if only(heap, &entries, is_list).atoms != entries.atoms || self.longest(heap, &value).is_zero() {
            return None;
        }
        self.allowance.spend(MOST_OPS / 4);
        let list = (only(heap, &value, is_list).atoms == value.atoms).then_some(stored);
        let stretch =
            Stretch { program: self.program, writers, ops: Stretch::ops_before(function, at), place: [map, key], list };
        let last = ops[..at.1].last().filter(|last| last.dst.is_some() && last.dst == stored.local());
        let (old, added) = match last.map(|last| (last.kind, &last.operands[..])) {
            Some((OpKind::Binary(BinaryOperator::Add), &[old, more])) => {
                let more = self.operand(state, more);
                (old, self.longest(heap, &more))
            }
            _ => stretch.spread(stored).map_or((stored, Bound::ZERO), |(old, items)| (old, items.into())),
        };
        let known = old.local().and_then(|old| state.locals.get(old)).filter(|_| stretch.is_entry(old, MOST_STEPS))?;
        // The items of a range are not among the lengths until they are spread.
        if known.range.is_some() {
            return None;
        }
        let made = defaults(heap, known);
        let distinct = old != stored || made.atoms.iter().all(|list| !entries.atoms.contains(list));
        Some(Total { most: added.plus(&self.longest(heap, &made)), distinct })
    }
}
