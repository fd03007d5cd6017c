//! Builds operands in place: a value that only one call or literal reads is written straight where that expects it.

use tollgate_cost::Builtin;
use tollgate_ir::{Function, Liveness, Op, OpKind, Point};

use crate::Window;

/// The most of the outgoing area that may wait for later operations, so that any window still fits above it.
const MOST_PENDING: usize = 48;

/// How an operation takes operands in consecutive registers.
#[derive(Clone, Copy)]
pub(crate) struct Passing {
    /// How many of its operands come before them.
    pub(crate) skip: usize,
    /// How many registers are left free before them, for a receiver.
    pub(crate) gap: u8,
}

impl Passing {
    pub(crate) fn of(kind: OpKind) -> Option<Self> {
        use OpKind::*;
        let (skip, gap) = match kind {
            CallBuiltin(Builtin::Div | Builtin::Sqrt) => return None,
            NewClosure(_) | NewList | NewRecord(_) | NewStruct(_) | Concat | CallFunction(_) | CallBuiltin(_) => (0, 0),
            NewThunk(_) | AssertComparison | Probe(_) => (0, 0),
            Append | Call => (1, 0),
            CallMethod(_) => (1, 1),
            CallFound(_) => (2, 1),
            _ => return None,
        };
        Some(Self { skip, gap })
    }
}

/// The slot in the outgoing area of each local that is built in place, and how many slots are taken at each operation.
///
/// Going backwards, each operation's window is put above all the operands of later ones that have been written by then.
pub(super) fn plan(function: &Function, liveness: &Liveness, operations: usize) -> (Vec<Option<u8>>, Vec<u8>) {
    const UNUSED: Point = Point(u32::MAX);
    let (mut slots, mut pending) = (vec![None; function.locals.len()], vec![0; operations]);
    // When each taken slot is first written.
    let mut written: Vec<Point> = Vec::new();
    let mut indexes = (0..operations).rev();
    // An exit is no `op`.
    let mut place = |op: Option<&Op>| {
        let Some(index) = indexes.next() else { return };
        let now = Point::reading(index);
        while written.pop_if(|start| *start > now).is_some() {}
        pending[index] = written.len() as u8;
        let Some((Op { operands, .. }, passing)) = op.and_then(|op| Some((op, Passing::of(op.kind)?))) else {
            return;
        };
        let passed = &operands[passing.skip..];
        if passed.len() > Window::MOST {
            return;
        }
        for (slot, operand) in (written.len() + usize::from(passing.gap)..MOST_PENDING).zip(passed) {
            let life = operand.local().and_then(|local| Some((local, liveness.interval(local)?)));
            if let Some((local, life)) =
                life.filter(|(_, life)| life.reads == 1 && life.end == now && life.start > Point::ENTRY)
            {
                slots[local.index()] = Some(slot as u8);
                written.resize(slot, UNUSED);
                written.push(life.start);
            }
        }
    };
    for id in function.blocks.ids().rev() {
        place(None);
        function.blocks.read(id).ops.iter().rev().map(Some).for_each(&mut place);
    }
    (slots, pending)
}
