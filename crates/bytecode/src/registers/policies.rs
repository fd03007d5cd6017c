//! The three ways of handing out homes. In each, the inputs come first, in order: in registers, or in spill slots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tollgate_ir::{Frequencies, Function, Interval, Local, LocalKind, OpKind, Point};

use super::{MOST_HOMES, Place};
use crate::Reg;

/// The largest ring. A temporary that would need a larger one gets a home of its own.
const MOST_RING: usize = 48;

/// By local.
type Places = Vec<Option<Place>>;

/// The locals that need a home, in order of their first write.
type Lives = [(Local, Interval)];

/// Gives these locals a register each from the first, and when `registers` run out, a spill slot each.
fn own_homes(function: &Function, locals: impl Iterator<Item = Local>, registers: usize, places: &mut Places) -> usize {
    let (mut taken, mut slots) = (0, function.inputs() as u32..);
    for local in locals {
        places[local.index()] = Some(if taken < registers {
            taken += 1;
            Place::Register(Reg(taken as u8 - 1))
        } else if local.index() < function.inputs() {
            Place::Spill(local.0)
        } else {
            Place::Spill(slots.next().unwrap_or_default())
        });
    }
    taken
}

pub(super) fn one_each(function: &Function) -> Places {
    let mut places = vec![None; function.locals.len()];
    own_homes(function, (0..function.locals.len() as u32).map(Local), MOST_HOMES, &mut places);
    places
}

pub(super) fn ring(function: &Function, lives: &Lives) -> Places {
    let mut temporaries: Vec<_> =
        lives.iter().filter(|(local, _)| function.locals[local.index()] == LocalKind::Temporary).copied().collect();
    // A ring must be as long as the run of temporaries that start during any one's life, itself included.
    let needs = |all: &Lives, index: usize| all.partition_point(|(_, later)| later.start <= all[index].1.end) - index;
    let fits: Vec<_> = (0..temporaries.len()).map(|index| needs(&temporaries, index) <= MOST_RING).collect();
    let mut fits = fits.into_iter();
    temporaries.retain(|_| fits.next() == Some(true));
    let size = (0..temporaries.len()).map(|index| needs(&temporaries, index)).max().unwrap_or(0);

    let mut in_ring = vec![false; function.locals.len()];
    temporaries.iter().for_each(|(local, _)| in_ring[local.index()] = true);
    let mut places = vec![None; function.locals.len()];
    let others = lives.iter().map(|&(local, _)| local).filter(|local| !in_ring[local.index()]);
    let first = own_homes(function, others, MOST_HOMES - size, &mut places);
    for (register, (local, _)) in (first..first + size).cycle().zip(temporaries) {
        places[local.index()] = Some(Place::Register(Reg(register as u8)));
    }
    places
}

pub(super) fn free_list(function: &Function, lives: &Lives) -> Places {
    let spilled = choose_spills(function, lives);
    let is_spilled = |local: Local| spilled.get(local.index()) == Some(&true);
    // A copy needs no instruction if it takes over the register of its source.
    let mut sources = vec![None; function.locals.len()];
    function.blocks.visit(|_, block| {
        for op in block.ops.iter().filter(|op| op.kind == OpKind::Copy) {
            if let Some(source @ None) = op.dst.map(|dst| &mut sources[dst.index()]) {
                *source = op.operands[0].local();
            }
        }
    });

    let mut places: Places = vec![None; function.locals.len()];
    let (mut free_registers, mut free_slots) = (u128::MAX, Vec::new());
    let mut new_slots = function.inputs() as u32..;
    let mut active = BinaryHeap::new();
    for &(local, life) in lives {
        while let Some(Reverse((_, ended))) = active.peek().copied().filter(|&Reverse((end, _))| end < life.start) {
            active.pop();
            match places[Local::index(ended)] {
                Some(Place::Register(register)) => free_registers |= 1 << register.0,
                Some(Place::Spill(slot)) => free_slots.push(slot),
                None => {}
            }
        }
        places[local.index()] = Some(match is_spilled(local) {
            true if life.start == Point::ENTRY => Place::Spill(local.0),
            true => Place::Spill(free_slots.pop().or_else(|| new_slots.next()).unwrap_or_default()),
            false => {
                let register = match sources[local.index()].and_then(|source: Local| places[source.index()]) {
                    Some(Place::Register(register)) if free_registers >> register.0 & 1 == 1 => register,
                    _ => Reg(free_registers.trailing_zeros() as u8),
                };
                free_registers &= !(1 << register.0);
                Place::Register(register)
            }
        });
        active.push(Reverse((life.end, local)));
    }
    places
}

/// By local, whether it must be spilled; empty if none need be. Where too many are live at once, the one goes that is
/// used least often for the time that it holds a register.
fn choose_spills(function: &Function, lives: &Lives) -> Vec<bool> {
    let (mut spilled, mut uses) = (Vec::new(), Vec::new());
    if lives.len() <= MOST_HOMES {
        return spilled;
    }
    let worth =
        |uses: &[f64], local: Local, life: Interval| uses[local.index()] / f64::from(life.end.0 - life.start.0 + 1);
    // Each with its worth, once that is needed.
    let mut active: Vec<(Local, Interval, f64)> = Vec::new();
    for &(local, life) in lives {
        active.push((local, life, if uses.is_empty() { 0.0 } else { worth(&uses, local, life) }));
        if active.len() > MOST_HOMES {
            active.retain(|(_, earlier, _)| earlier.end >= life.start);
        }
        if active.len() > MOST_HOMES {
            if spilled.is_empty() {
                (spilled, uses) = (vec![false; function.locals.len()], expected_uses(function));
                active.iter_mut().for_each(|one| one.2 = worth(&uses, one.0, one.1));
            }
            let least = active.iter().enumerate().min_by(|(_, a), (_, b)| a.2.total_cmp(&b.2)).map_or(0, |(at, _)| at);
            spilled[active.swap_remove(least).0.index()] = true;
        }
    }
    spilled
}

/// By local, how often a call is expected to read or write it.
fn expected_uses(function: &Function) -> Vec<f64> {
    let (frequencies, mut uses) = (Frequencies::of(function), vec![0.0; function.locals.len()]);
    function.blocks.visit(|id, block| {
        let named = block.ops.iter().flat_map(|op| op.reads().chain(op.dst)).chain(block.exit.reads());
        named.for_each(|local| uses[local.index()] += frequencies.block(id));
    });
    uses
}
