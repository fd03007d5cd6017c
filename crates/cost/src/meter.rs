//! The running total, held as fuel that counts down so that a charge is one subtraction and one test.
//!
//! The total is always `horizon - fuel`. Fuel runs out at the deadline, at the end of a slice, and at least once a
//! [`STRIDE`]. Only the deadline is exact.
//!
//! A new deadline, a new slice and a rewind all refill the fuel, so a script can keep it from ever running out. Every
//! refill therefore looks at the interrupt flag, and gives no fuel once that is set.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The most units between two looks at the interrupt flag: about a quarter of a millisecond.
const STRIDE: u64 = 1 << 18;

/// Why a price was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It would pass the deadline. All that was left has been spent.
    Exhausted,
    /// The interrupt flag is set.
    Interrupted,
}

/// Whether an instruction that found too little fuel may go ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// There is now fuel for it.
    Granted,
    /// The slice is over.
    Paused,
}

/// Counts units against a deadline.
#[derive(Debug)]
pub struct Meter {
    /// What may be spent before anything else needs a look. A dispatch loop may count this down in a local, if it
    /// stores it back before any other use of the meter and calls [`admit`](Self::admit) rather than go below zero.
    pub fuel: i64,
    horizon: u64,
    deadline: u64,
    pause_at: u64,
    interrupt: Option<Arc<AtomicBool>>,
}

impl Meter {
    pub(crate) fn new(total: u64, deadline: u64) -> Self {
        let mut meter = Self { fuel: 0, horizon: 0, deadline, pause_at: u64::MAX, interrupt: None };
        meter.set_total(total);
        meter
    }

    pub(crate) fn restart(&mut self, total: u64, deadline: u64) {
        (self.deadline, self.pause_at) = (deadline, u64::MAX);
        self.set_total(total);
    }

    /// The units spent.
    #[inline(always)]
    pub fn total(&self) -> u64 {
        self.total_at(self.fuel)
    }

    /// The units spent, given fuel that was counted down elsewhere.
    #[inline(always)]
    pub fn total_at(&self, fuel: i64) -> u64 {
        self.horizon.wrapping_sub(fuel as u64)
    }

    /// The total that may not be passed.
    pub fn deadline(&self) -> u64 {
        self.deadline
    }

    pub(crate) fn set_deadline(&mut self, deadline: u64) {
        self.deadline = deadline;
        self.top_up();
    }

    /// Spends `price`. The end of a slice refuses nothing here: it leaves the fuel negative for the next instruction.
    #[inline(always)]
    pub fn add(&mut self, price: u64) -> Result<(), Halt> {
        match i64::try_from(price) {
            Ok(price) if price <= self.fuel => {
                self.fuel -= price;
                Ok(())
            }
            _ => self.add_past_fuel(price),
        }
    }

    #[cold]
    fn add_past_fuel(&mut self, price: u64) -> Result<(), Halt> {
        self.check(price)?;
        self.refill(self.total() + price);
        Ok(())
    }

    /// Finds fuel for an instruction of this price, without spending it.
    pub fn admit(&mut self, price: u8) -> Result<Admission, Halt> {
        self.check(price.into())?;
        self.refill(self.total());
        Ok(if i64::from(price) <= self.fuel { Admission::Granted } else { Admission::Paused })
    }

    fn check(&mut self, price: u64) -> Result<(), Halt> {
        if price > self.deadline - self.total() {
            self.set_total(self.deadline);
            Err(Halt::Exhausted)
        } else if self.is_interrupted() {
            Err(Halt::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Takes all the fuel that the deadline, the slice and the interrupt flag allow.
    pub fn top_up(&mut self) {
        self.set_total(self.total());
    }

    /// Goes back to an earlier total, for work that had no effect and will be done again.
    pub fn rewind(&mut self, total: u64) {
        self.set_total(total.min(self.total()));
    }

    /// Ends the slice once `units` more have been spent, or never.
    pub fn pause_after(&mut self, units: Option<u64>) {
        self.pause_at = units.map_or(u64::MAX, |units| self.total().saturating_add(units));
        self.top_up();
    }

    /// Refuses every price, within a stride, once `flag` is set. It takes the place of any earlier flag.
    pub fn interrupt_on(&mut self, flag: Option<Arc<AtomicBool>>) {
        self.interrupt = flag;
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn set_total(&mut self, total: u64) {
        if self.is_interrupted() {
            (self.fuel, self.horizon) = (-1, total.wrapping_sub(1));
        } else {
            self.refill(total);
        }
    }

    /// Only for a caller that has just found the flag clear.
    fn refill(&mut self, total: u64) {
        self.fuel = self.deadline.min(self.pause_at).checked_sub(total).map_or(-1, |left| left.min(STRIDE) as i64);
        self.horizon = total.wrapping_add(self.fuel as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deadline_is_exact_across_strides() {
        let mut meter = Meter::new(0, 3 * STRIDE + 1);
        for _ in 0..3 {
            assert_eq!(meter.add(STRIDE), Ok(()));
        }
        assert_eq!((meter.add(1), meter.add(0), meter.add(1)), (Ok(()), Ok(()), Err(Halt::Exhausted)));
    }

    #[test]
    fn a_refused_price_spends_what_was_left() {
        let mut meter = Meter::new(5, 100);
        assert_eq!((meter.add(u64::MAX), meter.total()), (Err(Halt::Exhausted), 100));
    }

    #[test]
    fn a_slice_pauses_the_next_instruction_and_refuses_no_work() {
        let mut meter = Meter::new(0, 100);
        meter.pause_after(Some(10));
        assert_eq!((meter.add(30), meter.total(), meter.admit(0)), (Ok(()), 30, Ok(Admission::Paused)));
        meter.pause_after(Some(10));
        assert_eq!((meter.admit(10), meter.admit(11)), (Ok(Admission::Granted), Ok(Admission::Paused)));
    }

    #[test]
    fn an_interrupt_is_noticed_within_a_stride() {
        let mut meter = Meter::new(0, u64::MAX);
        meter.interrupt_on(Some(Arc::new(AtomicBool::new(true))));
        assert_eq!((meter.add(STRIDE), meter.add(1)), (Ok(()), Err(Halt::Interrupted)));
    }

    #[test]
    fn no_refill_puts_an_interrupt_off() {
        let refills: [fn(&mut Meter); 3] =
            [|meter| meter.set_deadline(1000), |meter| meter.rewind(7), |meter| meter.pause_after(None)];
        for refill in refills {
            let mut meter = Meter::new(7, u64::MAX);
            meter.interrupt_on(Some(Arc::new(AtomicBool::new(true))));
            refill(&mut meter);
            assert_eq!(
                (meter.add(1), meter.admit(1), meter.total()),
                (Err(Halt::Interrupted), Err(Halt::Interrupted), 7)
            );
        }
    }
}
