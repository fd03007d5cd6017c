//! A script that repeats some code for ever in a heap that is filled to a chosen point, and the work that it does.

use std::{fmt, io};

use serde::de::IgnoredAny;
use tollgate::{Limits, PriceList, Result, Vm};

use crate::cases::{self, Case};
use crate::counter::Counter;

/// What is added for each step of the collector, in instructions. Those that it runs are counted anyway, but it also waits
/// for memory, which a small heap under Callgrind does not show.
const WAIT_PER_STEP: u64 = 15;

/// The most units for making the data.
const SETUP_UNITS: u64 = 3_000_000;

#[derive(Clone)]
pub struct Candidate {
    /// That of the case which it comes from.
    pub subject: &'static str,
    pub code: String,
    /// The `n` of its data.
    pub size: u64,
    /// The memory limit.
    pub memory: usize,
    /// The thousandths of that which are linked cells.
    pub linked: usize,
    /// The thousandths that are live once a long string has been added.
    pub filled: usize,
    /// How many calls are in progress around the loop, and how many more the depth limit allows.
    pub depth: usize,
    pub deeper: usize,
}

impl Candidate {
    pub fn new(Case { subject, code }: Case) -> Self {
        Self {
            subject,
            code: code.to_owned(),
            size: 200,
            memory: 256 << 10,
            linked: 0,
            filled: 0,
            depth: 0,
            deeper: 1000,
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.linked.max(self.filled) > 500
    }

    fn source(&self) -> String {
        let (ballast, code) = (cases::ballast(self.memory * self.linked / 1000), &self.code);
        format!(
            "{ballast}\n{}
            var [padding, ring] = [null, [0].repeat(64)]
            fn pad(bytes) {{ padding = 'x'.repeat(bytes) }}
            fn work(depth) {{
              if depth > 0 {{ return work(depth - 1) }}
              var [kept, i] = [null, 0]
              while true {{ i += 1; try {{ kept = {{; {code} }} }} catch {{}} }}
            }}",
            cases::data_for(code)
        )
    }

    /// The units that are counted: enough for several collections.
    fn units(&self) -> u64 {
        self.memory as u64 / 4
    }

    /// A VM that is in the loop, and past the work that a call may do once because of the heap that it is given.
    fn start(&self) -> Result<Vm> {
        let limits = Limits::default().cost(SETUP_UNITS).memory(self.memory);
        let mut vm = cases::vm(PriceList::default(), &self.source(), limits)?;
        vm.load(&self.size)?;
        // A string that cannot fit makes the VM collect, so the peak of the next call is what is live.
        drop(vm.call::<()>("pad", (self.memory + 1,)));
        let live = vm.call::<()>("pad", (0,))?.peak_memory;
        vm.call::<()>("pad", ((self.memory * self.filled / 1000).saturating_sub(live),))?;
        vm.set_limits(limits.cost(4 * self.units()).depth(self.depth + 1 + self.deeper));
        vm.start_call("work", (self.depth,))?;
        drop(vm.resume::<IgnoredAny>(self.units() / 4 + 20 * self.depth as u64)?);
        Ok(vm)
    }

    /// Its instructions for each unit, unless it does not get as far as the loop. A run that stops early, as on memory,
    /// is measured against the units that it was offered.
    pub fn work_per_unit(&self, counter: &mut Counter) -> io::Result<Option<f64>> {
        let Ok(mut vm) = self.start() else { return Ok(None) };
        let (cost, steps) = (vm.cost(), vm.collector_steps());
        let instructions = counter.count(|| drop(vm.resume::<IgnoredAny>(self.units())))?;
        let work = instructions + WAIT_PER_STEP * (vm.collector_steps() - steps);
        Ok(Some(work as f64 / (vm.cost() - cost).max(self.units()) as f64))
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, size, memory, linked, filled, depth, deeper, .. } = self;
        write!(
            out,
            "n {size}, {} KiB, linked {linked}‰, filled {filled}‰, depth {depth}+{deeper}: {code}",
            memory >> 10
        )
    }
}
