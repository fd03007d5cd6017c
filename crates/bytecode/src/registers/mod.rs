//! Gives each local a register or a spill slot.
//!
//! A frame has its homes first, which the policy hands out, and then the outgoing area, which is used as a stack: the
//! operands of a call or a literal are laid out there, and a callee's frame starts there.

#[cfg(test)]
mod checker;
mod lives;
mod outgoing;
mod policies;

use tollgate_ir::{Function, FunctionKind, Liveness, Local, Point};

pub(crate) use self::lives::{Life, dead_cells};
pub(crate) use self::outgoing::Passing;
use crate::Reg;

/// The most homes. The outgoing area needs the other registers.
const MOST_HOMES: usize = 128;

/// How to decide which values share a register. No policy changes a result or a cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RegisterAlloc {
    /// No analysis: every value has a register of its own.
    Heuristic,
    /// Variables have their own, and temporaries go round the smallest ring that overwrites no live value.
    ExactStaticBuff,
    /// Liveness and a free list, so that the homes are as many as the peak of live values.
    #[default]
    ExactDynamicBuff,
}

/// Where a local lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Reg),
    Spill(u32),
}

pub(crate) struct Allocation {
    /// By local; `None` for one that nothing names.
    places: Vec<Option<Place>>,
    homes: u8,
    /// How many spill slots there are. If there are any, the inputs arrive in the first of them.
    pub(crate) spills: u32,
    /// By operation, how much of the outgoing area is taken by operands of later ones.
    pending: Vec<u8>,
    /// Sorted. `None` under a policy that does not know them.
    pub(crate) lives: Option<Vec<Life>>,
}

impl Allocation {
    pub(crate) fn new(function: &Function, policy: RegisterAlloc) -> Self {
        let operations = function.blocks.outlines().map(|block| block.ops as usize + 1).sum();
        let exact = match policy {
            RegisterAlloc::Heuristic => {
                let places = policies::one_each(function);
                return Self::with_places(function, places, vec![0; operations]);
            }
            RegisterAlloc::ExactStaticBuff => policies::ring,
            RegisterAlloc::ExactDynamicBuff => policies::free_list,
        };
        let liveness = Liveness::of(function);
        let (slots, pending) = outgoing::plan(function, &liveness, operations);
        let mut lives: Vec<_> = liveness.iter().filter(|(local, _)| slots[local.index()].is_none()).collect();
        lives.sort_by_key(|(_, life)| life.start);
        let places = exact(function, &lives);
        let mut allocation = Self::with_places(function, places, pending);
        for (place, slot) in allocation.places.iter_mut().zip(slots) {
            *place = slot.map(|slot| Place::Register(Reg(allocation.homes + slot))).or(*place);
        }
        allocation.lives = Some(allocation.lives_of(function, &liveness));
        allocation
    }

    fn with_places(function: &Function, places: Vec<Option<Place>>, pending: Vec<u8>) -> Self {
        let (mut homes, mut spills) = (0, 0);
        for place in places.iter().flatten() {
            match *place {
                Place::Register(register) => homes = homes.max(register.0 + 1),
                Place::Spill(slot) => spills = spills.max(slot + 1),
            }
        }
        if spills > 0 {
            spills = spills.max(function.inputs() as u32);
        }
        Self { places, homes, spills, pending, lives: None }
    }

    fn lives_of(&self, function: &Function, liveness: &Liveness) -> Vec<Life> {
        let placed = liveness.iter().filter_map(|(local, life)| {
            Some(Life { cell: self.cell(self.place(local)?), start: life.start, end: life.end })
        });
        let mut lives: Vec<_> = placed.filter(|life| life.start < life.end).collect();
        // The unwinder finds a running thunk where it arrived, even if it has since been fetched into a register.
        if function.kind == FunctionKind::Thunk && self.spills > 0 {
            lives.retain(|life| life.cell != 0);
            lives.push(Life { cell: 0, start: Point::ENTRY, end: Point(u32::MAX) });
        }
        lives.sort_unstable();
        lives
    }

    fn cell(&self, place: Place) -> u32 {
        match place {
            Place::Spill(slot) => slot,
            Place::Register(register) => self.spills + u32::from(register.0),
        }
    }

    pub(crate) fn place(&self, local: Local) -> Option<Place> {
        self.places[local.index()]
    }

    /// The first register that an operation may use as it likes.
    pub(crate) fn first_free(&self, operation: usize) -> Reg {
        Reg(self.homes + self.pending[operation])
    }
}
