//! The state of the dispatch loop, and the ways in which an instruction can end.
//!
//! Every method of [`Core`] is inlined into the loop, so its fields live in the processor's registers. They are stored back
//! before anything else can look at them. Whatever the loop calls is `#[cold]`, or the compiler would keep them in memory for
//! the sake of that call. It has no register to spare, so even a harmless edit here can slow every instruction by a fifth:
//! `docs/performance.md` says how to see that.

use std::hint::{black_box, cold_path};

use tollgate_bytecode::{Instruction, Program, Reg};
use tollgate_cost::CostAccumulator;

use crate::fault::Result;
use crate::heap::Heap;
use crate::machine::{Exit, Machine, Registers, WINDOW};
use crate::runtime::Frame;
use crate::value::Value;

/// Why the loop cannot simply run the instruction that the core has moved to. None has a field: with one, the compiler no
/// longer sees which of them an instruction ends in, and every instruction takes half as long again.
pub(super) enum Detour {
    /// That instruction is in the frame that the machine has moved to, and has yet to pay.
    NewFrame,
    /// The core's `result` is to be handed to the caller.
    Return,
    /// A value is to move to or from a spill slot, which lies below the registers that an instruction can reach.
    Spill,
    /// This is not the instruction's common case. Nothing has changed, and its general case is to run.
    FallBack,
    /// The driver is needed for the machine's `exit`, and must not see what the rest of the stretch has paid.
    Leave,
    /// The same, when nothing has been paid ahead.
    Stop,
}

/// How an instruction ends. If it is `Ok`, the core has moved to the next that is to run, which is paid for.
pub(super) type Step<T = ()> = std::result::Result<T, Detour>;

pub(super) const FALL_BACK: Step = Err(Detour::FallBack);

/// An opaque call keeps the compiler from merging the ends of instructions, which would cost each a jump more.
#[inline(always)]
pub(super) fn keep_apart() -> Step {
    black_box(());
    Ok(())
}

pub(super) struct Core<'a> {
    pub(super) machine: &'a mut Machine,
    pub(super) program: &'a Program,
    code: &'a [Instruction],
    /// The present instruction, and its address.
    pub(super) instruction: &'a Instruction,
    pub(super) pc: usize,
    pub(super) fuel: i64,
    /// What the present instruction returns, if it does.
    pub(super) result: Value,
    /// Where the last frame that the stack has room for would start.
    pub(super) last_base: usize,
    /// Whether each instruction is to be seen and paid for by itself. A constant.
    pub(super) is_observed: bool,
    /// Whether to count what runs. A constant.
    is_counted: bool,
}

impl<'a> Core<'a> {
    #[inline(always)]
    pub(super) fn new<const OBSERVED: bool, const COUNTED: bool>(
        machine: &'a mut Machine,
        program: &'a Program,
        stack_len: usize,
    ) -> Self {
        let (code, pc) = (&program.instructions[..], machine.task.pc as usize);
        let (instruction, fuel) = (&code[pc], machine.runtime.till.account.meter.fuel);
        Self {
            machine,
            program,
            code,
            instruction,
            pc,
            fuel,
            result: Value::NULL,
            last_base: stack_len - WINDOW,
            is_observed: OBSERVED,
            is_counted: COUNTED,
        }
    }

    #[inline(always)]
    pub(super) fn heap(&mut self) -> &mut Heap {
        &mut self.machine.runtime.heap
    }

    /// The account, whose fuel is out of date.
    #[inline(always)]
    pub(super) fn account(&mut self) -> &mut CostAccumulator<Frame> {
        &mut self.machine.runtime.till.account
    }

    /// The account, with its fuel up to date.
    #[inline(always)]
    pub(super) fn settled_account(&mut self) -> &mut CostAccumulator<Frame> {
        self.account().meter.fuel = self.fuel;
        self.account()
    }

    /// Spends units out of the fuel in hand, and says whether there was enough. If not, it spends none.
    #[inline(always)]
    pub(super) fn spend(&mut self, units: impl Into<i64>) -> bool {
        let units = units.into();
        self.fuel -= units;
        if self.fuel < 0 {
            cold_path();
            self.unspend(units);
            return false;
        }
        true
    }

    #[inline(always)]
    pub(super) fn unspend(&mut self, units: i64) {
        // Were this known to be the fuel from before, that would be kept in a second register throughout the loop.
        self.fuel = black_box(self.fuel) + units;
    }

    #[inline(always)]
    pub(super) fn move_to(&mut self, address: usize) {
        (self.pc, self.instruction) = (address, &self.code[address]);
    }

    #[inline(always)]
    pub(super) fn leave<T>(&mut self, exit: Exit) -> Step<T> {
        cold_path();
        self.machine.exit = exit;
        keep_apart()?;
        Err(Detour::Leave)
    }

    #[inline(always)]
    pub(super) fn stop<T>(&mut self, exit: Exit) -> Step<T> {
        cold_path();
        self.machine.exit = exit;
        keep_apart()?;
        Err(Detour::Stop)
    }

    /// Pays for the present instruction alone.
    #[inline(always)]
    pub(super) fn pay_price(&mut self) -> Step {
        self.fuel -= i64::from(self.program.price(self.pc));
        if self.fuel < 0 {
            return self.stop(Exit::Fuel);
        }
        self.machine.runs.count_one(self.program, self.pc, 1);
        Ok(())
    }

    /// Pays from the present instruction to the end of its stretch.
    #[inline(always)]
    pub(super) fn pay_stretch(&mut self) -> Step {
        if !self.is_observed {
            self.fuel -= i64::from(self.instruction.due);
            if self.fuel < 0 {
                return self.stop(Exit::Short);
            }
            if self.is_counted {
                self.machine.runs.count_from(self.pc, 1);
            }
        }
        keep_apart()
    }

    /// Takes back what was paid for the instructions after the present one.
    #[inline(always)]
    pub(super) fn refund(&mut self) {
        if !self.is_observed {
            self.fuel += i64::from(self.program.due_after(self.pc));
            if self.is_counted {
                self.machine.runs.count_after(self.program, self.pc, -1);
            }
        }
    }

    /// Goes to an instruction that is not paid for.
    #[inline(always)]
    pub(super) fn go_to(&mut self, address: usize) -> Step {
        self.move_to(address);
        self.pay_stretch()
    }

    /// Goes on from the last instruction of a stretch.
    #[inline(always)]
    pub(super) fn next_stretch(&mut self) -> Step {
        self.go_to(self.pc + 1)
    }

    /// Goes on within a stretch.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Step {
        debug_assert!(!self.instruction.op.ends_stretch());
        self.move_to(self.pc + 1);
        keep_apart()
    }

    /// Ends a stretch with a value.
    #[inline(always)]
    pub(super) fn give_last(&mut self, r: &mut Registers, dst: &Reg, value: Value) -> Step {
        debug_assert!(self.instruction.op.ends_stretch());
        r[*dst] = value;
        self.next_stretch()
    }

    #[inline(always)]
    pub(super) fn give(&mut self, r: &mut Registers, dst: &Reg, value: Value) -> Step {
        r[*dst] = value;
        self.next()
    }

    #[inline(always)]
    pub(super) fn give_back(&mut self, result: Value) -> Step {
        self.result = result;
        Err(Detour::Return)
    }

    /// Gives a value if there is one, and else falls back.
    #[inline(always)]
    pub(super) fn give_some(&mut self, r: &mut Registers, dst: &Reg, value: Option<Value>) -> Step {
        let Some(value) = value else { return FALL_BACK };
        self.give(r, dst, value)
    }

    /// Ends the first instruction of a pair, and the second too if that has a value.
    #[inline(always)]
    pub(super) fn give_second(&mut self, r: &mut Registers, dst: &Reg, value: Option<Value>) -> Step {
        if !self.is_observed
            && let Some(value) = value
        {
            r[*dst] = value;
            self.move_to(self.pc + 2);
            return keep_apart();
        }
        cold_path();
        self.next()
    }

    /// Calls something that may charge or fail. Nothing may have been paid ahead.
    #[inline(always)]
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Machine) -> Result<T>) -> Step<T> {
        self.settled_account();
        self.machine.note_paid();
        let result = work(self.machine);
        self.fuel = self.account().meter.fuel;
        result.map_err(|fault| {
            self.machine.hold_fault(fault);
            Detour::Stop
        })
    }

    /// Goes to `address` from an instruction that may have allocated.
    #[inline(always)]
    pub(super) fn go_after_allocating(&mut self, address: usize) -> Step {
        self.move_to(address);
        if self.heap().wants_collection() { self.stop(Exit::Collect) } else { self.pay_stretch() }
    }

    /// Ends the instruction with something that may charge, fail or allocate.
    #[inline(always)]
    pub(super) fn perform(&mut self, work: impl FnOnce(&mut Machine) -> Result<()>) -> Step {
        self.attempt(work)?;
        self.go_after_allocating(self.pc + 1)
    }

    /// The same, for something that gives a value.
    #[inline(always)]
    pub(super) fn produce(
        &mut self,
        r: &mut Registers,
        dst: &Reg,
        work: impl FnOnce(&mut Machine, &Registers) -> Result<Value>,
    ) -> Step {
        r[*dst] = self.attempt(|machine| work(machine, r))?;
        self.go_after_allocating(self.pc + 1)
    }
}
