//! Recognises `map[key] = [...map.get(key, []), item]` and its like. Such an entry is replaced by a longer one, so the
//! lengths of all the entries together grow only by what was added.

use tollgate_ir::{BinaryOperator, Constant, Function, LocalKind, Op, OpKind, Operand};

use super::Analysis;
use crate::domain::{Bound, Kind, State};

/// How far back from the assignment its parts are looked for.
const MOST_OPS: usize = 32;

/// Operations that change nothing which was there before them, provided that the one `get` among them is a map's.
#[derive(Clone, Copy)]
struct Stretch<'a>(&'a [Op]);

impl<'a> Stretch<'a> {
    fn source(self, operand: Operand) -> Option<&'a Op> {
        self.0.iter().find(|op| op.dst.is_some() && op.dst == operand.local())
    }

    fn same(self, a: Operand, b: Operand) -> bool {
        use OpKind::{Copy, GetCapture, GetCapturedCell, GetCell, GetField, GetGlobal};
        a == b
            || self.source(a).zip(self.source(b)).is_some_and(|(a, b)| {
                matches!(a.kind, Copy | GetCapture(_) | GetCapturedCell(_) | GetCell | GetField(..) | GetGlobal(_))
                    && a.kind == b.kind
                    && a.operands.iter().zip(&b.operands).all(|(&a, &b)| self.same(a, b))
            })
    }

    /// The operations that make a list literal.
    fn literal(self, list: Operand) -> impl Iterator<Item = &'a Op> {
        let adds = move |op: &&Op| matches!(op.kind, OpKind::Append | OpKind::Extend) && op.operands[0] == list;
        self.source(list).into_iter().chain(self.0.iter().filter(adds))
    }
}

impl Analysis<'_> {
    /// How much longer the value that an assignment stores is than the entry that it replaces, if it is made from that.
    pub(super) fn appended(&mut self, function: &Function, before: &[Op], store: &Op, state: &State) -> Option<Bound> {
        use OpKind::*;
        let (SetIndex, &[map, key, value]) = (store.kind, &store.operands[..]) else { return None };
        let program = self.program;
        let harmless = |op: &&Op| match op.kind {
            Copy => op.dst.is_some_and(|dst| function.locals[dst.index()] != LocalKind::Slot),
            CallFound(name) => &*program[name] == "get",
            Charge | GetGlobal(_) | GetCell | GetCapture(_) | GetCapturedCell(_) | GetField(..) | GetIndex(_) => true,
            FindMethod(..) | NewList | Append | Extend | NewRecord(_) | NewStruct(_) | Binary(_) | Show(_) | Concat => {
                true
            }
            _ => false,
        };
        let stretch =
            Stretch(&before[before.len() - before.iter().rev().take(MOST_OPS).take_while(harmless).count()..]);
        let made = stretch.source(value)?;
        let (old, added) = match (made.kind, &made.operands[..]) {
            (Binary(BinaryOperator::Add), &[old, more]) => {
                let more = self.operand(state, more);
                (old, self.longest(&state.heap, &more))
            }
            (NewList, _) => {
                let (spreads, items): (Vec<_>, Vec<_>) = stretch.literal(value).partition(|op| op.kind == Extend);
                let [spread] = spreads[..] else { return None };
                let count: usize = items.iter().map(|op| op.operands.len() - usize::from(op.kind == Append)).sum();
                (spread.operands[1], count.into())
            }
            _ => return None,
        };
        let is_empty = |default| match default {
            Operand::Constant(Constant::String(text)) => program[text].is_empty(),
            _ => {
                stretch.source(default).is_some()
                    && stretch.literal(default).all(|op| op.kind == NewList && op.operands.is_empty())
            }
        };
        let read = stretch.source(old)?;
        let (owner, asked) = match (read.kind, &read.operands[..]) {
            (GetIndex(_), &[owner, asked]) => (owner, asked),
            (CallFound(_), &[_, owner, asked, default]) if is_empty(default) => (owner, asked),
            _ => return None,
        };
        let calls_alone = stretch.0.iter().all(|op| !matches!(op.kind, CallFound(_)) || std::ptr::eq(op, read));
        let maps = self.operand(state, map);
        let contents = self.items_of(&state.heap, &maps);
        let holds_no_function = state.heap.each(Kind::List, &contents).count() == contents.atoms.len();
        (calls_alone && holds_no_function && stretch.same(map, owner) && stretch.same(key, asked)).then_some(added)
    }
}
