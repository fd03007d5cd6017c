//! Gives each local a register or a spill slot.
//!
//! A frame has its homes first, which the policy hands out, and then the outgoing area, which is used as a stack: the
//! operands of a call or a literal are laid out there, and a callee's frame starts there.

#[cfg(test)]
mod checker;
mod outgoing;
mod policies;

use tollgate_ir::{Function, Liveness, Local};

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
    /// By operation, which of the first 64 registers hold a live value when it starts.
    live: Vec<u64>,
}

impl Allocation {
    pub(crate) fn new(function: &Function, policy: RegisterAlloc) -> Self {
        let operations = function.blocks.iter().map(|block| block.ops.len() + 1).sum();
        let exact = match policy {
            RegisterAlloc::Heuristic => {
                let places = policies::one_each(function);
                return Self::with_places(function, places, vec![0; operations], vec![u64::MAX; operations]);
            }
            RegisterAlloc::ExactStaticBuff => policies::ring,
            RegisterAlloc::ExactDynamicBuff => policies::free_list,
        };
        let liveness = Liveness::of(function);
        let (slots, pending) = outgoing::plan(function, &liveness, operations);
        let mut lives: Vec<_> = liveness.iter().filter(|(local, _)| slots[local.index()].is_none()).collect();
        lives.sort_by_key(|(_, life)| life.start);
        let places = exact(function, &lives);
        let mut allocation = Self::with_places(function, places, pending, vec![0; operations + 2]);
        for (place, slot) in allocation.places.iter_mut().zip(slots) {
            *place = slot.map(|slot| Place::Register(Reg(allocation.homes + slot))).or(*place);
        }
        allocation.note_live(&liveness);
        allocation
    }

    fn with_places(function: &Function, places: Vec<Option<Place>>, pending: Vec<u8>, live: Vec<u64>) -> Self {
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
        Self { places, homes, spills, pending, live }
    }

    /// The lives of one register's values are apart, so a bit that flips at the ends of each is set just within them.
    fn note_live(&mut self, liveness: &Liveness) {
        for (local, life) in liveness.iter() {
            if let Some(Place::Register(Reg(register @ 0..64))) = self.places[local.index()] {
                self.live[life.start.next_operation()] ^= 1 << register;
                self.live[life.end.next_operation()] ^= 1 << register;
            }
        }
        self.live.iter_mut().fold(0, |live, flips| {
            *flips ^= live;
            *flips
        });
    }

    pub(crate) fn place(&self, local: Local) -> Option<Place> {
        self.places[local.index()]
    }

    /// The first register that an operation may use as it likes.
    pub(crate) fn first_free(&self, operation: usize) -> Reg {
        Reg(self.homes + self.pending[operation])
    }

    /// Which registers below [`first_free`](Self::first_free) hold nothing that is needed when an operation starts.
    pub(crate) fn dead(&self, operation: usize) -> u64 {
        !self.live[operation] & !u64::MAX.checked_shl(self.first_free(operation).0.into()).unwrap_or(0)
    }
}
