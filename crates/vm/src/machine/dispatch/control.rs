//! Branches and loops.

use std::cmp::Ordering;
use std::hint::cold_path;

use tollgate_bytecode::{Address, NearConstant, Packed, Reg};

use super::arithmetic::{apart, floats, ints};
use super::core::{Core, FALL_BACK, Step};
use crate::machine::cursor::{self, Stepped};
use crate::machine::operate::unpriced_equal;
use crate::machine::{Exit, Registers};
use crate::value::{Tag, Value};

impl Core<'_> {
    #[inline(always)]
    pub(super) fn jump_if(&mut self, condition: bool, to: &Address) -> Step {
        if condition { self.go_to(to.index()) } else { self.next_stretch() }
    }

    /// Goes to `to` if a truth is `when`, and falls back if there is none.
    #[inline(always)]
    pub(super) fn jump_when(&mut self, truth: Option<bool>, when: bool, to: &Address) -> Step {
        let Some(truth) = truth else {
            cold_path();
            return FALL_BACK;
        };
        self.jump_if(truth == when, to)
    }

    /// With a `nan`, the opposite of a comparison is not what the emitter has put in its place.
    #[inline(always)]
    pub(super) fn jump_if_less(&mut self, lhs: &Value, rhs: &Value, or_equal: bool, to: &Address) -> Step {
        if let Some((a, b)) = ints(lhs, rhs) {
            return self.jump_if(if or_equal { a <= b } else { a < b }, to);
        }
        if let Some((a, b)) = floats(lhs, rhs).filter(|(a, b)| a.partial_cmp(b).is_some()) {
            return self.jump_if(if or_equal { a <= b } else { a < b }, to);
        }
        cold_path();
        self.jump_when(apart(*lhs, *rhs).map(|(a, b)| a < b), true, to)
    }

    /// The emitter writes `x <= 3` as `x < 4`, which is the same for a float unless it is near.
    #[inline(always)]
    pub(super) fn jump_if_beyond(&mut self, lhs: &Value, side: Ordering, rhs: &Packed<i16>, to: &Address) -> Step {
        if lhs.tag == Tag::Int {
            let (a, b) = (lhs.bits as i64, i64::from(rhs.get()));
            return self.jump_if(if side.is_lt() { a < b } else { a > b }, to);
        }
        cold_path();
        let b = f64::from(rhs.get());
        self.jump_when(lhs.as_float().filter(|a| (a - b).abs() > 1.0).map(|a| a < b), side.is_lt(), to)
    }

    #[inline(always)]
    pub(super) fn jump_on_int(&mut self, lhs: &Value, rhs: &Packed<i16>, when: bool, to: &Address) -> Step {
        if lhs.tag == Tag::Int {
            return self.jump_if((lhs.bits as i64 == i64::from(rhs.get())) == when, to);
        }
        cold_path();
        self.jump_when(unpriced_equal(*lhs, Value::int(rhs.get().into())), when, to)
    }

    #[inline(always)]
    pub(super) fn jump_on_constant(&mut self, lhs: &Value, rhs: &NearConstant, when: bool, to: &Address) -> Step {
        self.jump_if(lhs.is(self.machine.constants[rhs.index()]) == when, to)
    }

    /// The length of a value, if it is a list.
    #[inline(always)]
    pub(super) fn list_len(&self, value: Value) -> Option<usize> {
        (value.tag == Tag::List).then(|| self.machine.runtime.heap.list_len(value))
    }

    #[inline(always)]
    pub(super) fn start_loop(&mut self) -> Step {
        let site = self.pc as u32;
        self.settled_account().start_loop(site).or_else(|_| self.leave(Exit::Room))
    }

    #[inline(always)]
    pub(super) fn start_pass(&mut self, body: usize) -> Step {
        self.account().start_pass();
        self.go_to(body)
    }

    #[inline(always)]
    pub(super) fn end_loop(&mut self) -> Step {
        self.account().end_loop();
        self.next_stretch()
    }

    #[inline(always)]
    pub(super) fn step_repeat(&mut self, counter: &mut Value, step: i8, to: &Address) -> Step {
        let Some(int) = counter.as_int().and_then(|int| int.checked_add(step.into())) else { return FALL_BACK };
        counter.bits = int as u64;
        if self.is_observed { self.next() } else { self.start_pass(to.index()) }
    }

    #[inline(always)]
    pub(super) fn start_count(&mut self, r: &mut Registers, [item, end, to]: [&Reg; 3], inclusive: bool) -> Step {
        let holds_every_int = |&bounds: &_| inclusive && bounds == (i64::MIN, i64::MAX);
        let Some((first, last)) = ints(&r[*item], &r[*to]).filter(|bounds| !holds_every_int(bounds)) else {
            return FALL_BACK;
        };
        self.start_loop()?;
        r[*item].bits = first.wrapping_sub(1) as u64;
        self.give_last(r, end, Value::int(if first > last { first } else { last.wrapping_add(inclusive.into()) }))
    }

    #[inline(always)]
    pub(super) fn next_count(&mut self, r: &mut Registers, [item, end]: [&Reg; 2], body: &Address) -> Step {
        let next = r[*item].bits.wrapping_add(1);
        if next == r[*end].bits {
            cold_path();
            return self.end_loop();
        }
        r[*item].bits = next;
        self.start_pass(body.index())
    }

    #[inline(always)]
    pub(super) fn start_items(&mut self, r: &mut Registers, [cursor, source]: [&Reg; 2]) -> Step {
        let Some(start) = cursor::start(self.heap(), r[*source]) else { return FALL_BACK };
        self.start_loop()?;
        self.give_last(r, cursor, start)
    }

    #[inline(always)]
    pub(super) fn next_item(&mut self, r: &mut Registers, [item, cursor, source]: [&Reg; 3], body: &Address) -> Step {
        let (value, after) = match cursor::step(self.heap(), &r[*source], &r[*cursor]) {
            Stepped::Item(value, after) => (value, after),
            Stepped::Done => return self.end_loop(),
            Stepped::Changed => return FALL_BACK,
            Stepped::Other => {
                cold_path();
                match cursor::step_other(self.heap(), &r[*source], &r[*cursor]) {
                    Stepped::Item(value, after) => (value, after),
                    _ => return FALL_BACK,
                }
            }
        };
        r[*cursor].bits = after;
        r[*item] = value;
        self.start_pass(body.index())
    }
}
