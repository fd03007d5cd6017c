//! The expected cost from frequencies and fixed prices alone, for what the abstract execution cannot follow.

use std::collections::BTreeMap;

use tollgate_ir::{BlockId, Constant, Frequencies, Function, FunctionId, Op, OpKind, Operand, Program, Span};

use crate::outline::USUAL_SIZE;

/// Keeps sums finite.
const MOST_RUNS: f64 = 1e12;

/// Each operation with how often it runs for one call.
fn weighed(function: &Function) -> impl Iterator<Item = (Span, u32, Option<&Op>, f64)> {
    let frequencies = Frequencies::of(function);
    (0..).zip(&function.blocks).flat_map(move |(id, block)| {
        let (runs, exit) = (frequencies.block(BlockId(id)).min(MOST_RUNS), &block.exit);
        block.ops.iter().map(move |op| (op.span, op.price, Some(op), runs)).chain([(exit.span, exit.price, None, runs)])
    })
}

/// The functions that an operation calls or hands on to be called, each with how often that is taken to happen.
fn callees(op: &Op) -> impl Iterator<Item = (FunctionId, f64)> + '_ {
    let own = match op.kind {
        OpKind::CallFunction(id) | OpKind::NewThunk(id) => Some((id, 1.0)),
        OpKind::NewClosure(id) => Some((id, USUAL_SIZE as f64)),
        _ => None,
    };
    own.into_iter().chain(op.operands.iter().filter_map(|operand| match *operand {
        Operand::Constant(Constant::Function(id)) => Some((id, USUAL_SIZE as f64)),
        _ => None,
    }))
}

/// One call of `entry`, through calls. A call that closes a cycle is left out.
pub(crate) fn cost(program: &Program, entry: FunctionId) -> BTreeMap<Span, f64> {
    let (mut seen, mut callees_first) = (vec![false; program.functions.len()], Vec::new());
    let mut pending = vec![(entry, false)];
    while let Some((id, finished)) = pending.pop() {
        if finished {
            callees_first.push(id);
        } else if !std::mem::replace(&mut seen[id.index()], true) {
            pending.push((id, true));
            let ops = program[id].blocks.iter().flat_map(|block| &block.ops);
            pending.extend(ops.flat_map(callees).map(|(callee, _)| (callee, false)));
        }
    }
    let (mut calls, mut spans) = (vec![0.0; program.functions.len()], BTreeMap::<Span, f64>::new());
    calls[entry.index()] = 1.0;
    for id in callees_first.into_iter().rev() {
        let entries = f64::min(calls[id.index()], MOST_RUNS);
        for (span, price, op, runs) in weighed(&program[id]) {
            *spans.entry(span).or_default() += entries * runs * f64::from(price);
            op.into_iter()
                .flat_map(callees)
                .for_each(|(callee, times)| calls[callee.index()] += entries * runs * times);
        }
    }
    spans
}
