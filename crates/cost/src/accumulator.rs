//! The state machine that the VM drives on every instruction, scope and loop.
//!
//! A scope or loop records only the total at its start. What it has spent is the difference from the total now, so a
//! scope's cost is its parent's too without any work when it ends, however it ends.

use crate::{Halt, Meter};

/// A stack of the accumulator has no room. The caller, who accounts for memory and depth, must make some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

/// A call or first force in progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope<P> {
    /// The total when it started.
    pub started_at: u64,
    /// What the VM needs to go back to the caller.
    pub payload: P,
}

/// A loop in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenLoop {
    /// Where it is, in the VM's terms.
    pub site: u32,
    /// How many scopes were open when it started.
    pub depth: u32,
    /// The total when it started.
    pub started_at: u64,
    /// The pass that it is in, from 1.
    pub pass: u64,
}

#[derive(Clone, Copy, Debug)]
struct Budget {
    depth: usize,
    outer_deadline: u64,
}

/// What a run has spent, and in which scopes and loops. `P` is the payload of a scope.
#[derive(Debug)]
pub struct CostAccumulator<P> {
    /// The total and its deadline.
    pub meter: Meter,
    initial_cost: u64,
    limit: u64,
    /// Filled to its length in advance, so that one test checks both room and depth.
    scopes: Vec<Scope<P>>,
    depth: usize,
    /// Here `pass` is that of the next loop out, so that the innermost count is a plain field.
    loops: Vec<OpenLoop>,
    pass: u64,
    budgets: Vec<Budget>,
}

impl<P: Copy + Default> CostAccumulator<P> {
    /// An account that starts at `initial_cost` and may not pass `limit`. It has room for no scope or loop yet.
    pub fn new(initial_cost: u64, limit: u64) -> Self {
        let meter = Meter::new(initial_cost.min(limit), limit);
        Self { meter, initial_cost, limit, scopes: vec![], depth: 0, loops: vec![], pass: 0, budgets: vec![] }
    }

    /// Goes back to the initial cost, with no scope or loop open.
    pub fn reset(&mut self) {
        self.meter.restart(self.initial_cost.min(self.limit), self.limit);
        self.depth = 0;
        self.loops.clear();
        self.budgets.clear();
    }

    /// Resets with another limit.
    pub fn reset_with_limit(&mut self, limit: u64) {
        self.limit = limit;
        self.reset();
    }

    /// Spends `price`, and checks the limit at once.
    #[inline(always)]
    pub fn add(&mut self, price: u64) -> Result<(), Halt> {
        self.meter.add(price)
    }

    /// The units spent so far.
    #[inline(always)]
    pub fn total_cost(&self) -> u64 {
        self.meter.total()
    }

    /// Opens a scope.
    #[inline(always)]
    pub fn start_scope(&mut self, payload: P) -> Result<(), Full> {
        self.start_scope_at(self.meter.total(), payload)
    }

    /// The same, given the total by a loop that counts the fuel down in a local.
    #[inline(always)]
    pub fn start_scope_at(&mut self, total: u64, payload: P) -> Result<(), Full> {
        *self.scopes.get_mut(self.depth).ok_or(Full)? = Scope { started_at: total, payload };
        self.depth += 1;
        Ok(())
    }

    /// Closes the innermost scope, whose loops must have ended.
    #[inline(always)]
    pub fn end_scope(&mut self) -> Option<P> {
        let depth = self.depth.wrapping_sub(1);
        let payload = self.scopes.get(depth)?.payload;
        self.depth = depth;
        Some(payload)
    }

    /// Opens a loop, before its first pass.
    #[inline(always)]
    pub fn start_loop(&mut self, site: u32) -> Result<(), Full> {
        if !self.has_loop_room() {
            return Err(Full);
        }
        self.loops.push(OpenLoop { site, depth: self.depth as u32, started_at: self.meter.total(), pass: self.pass });
        self.pass = 0;
        Ok(())
    }

    /// Counts a pass of the innermost loop.
    #[inline(always)]
    pub fn start_pass(&mut self) {
        self.pass = self.pass.wrapping_add(1);
    }

    /// Closes the innermost loop.
    #[inline(always)]
    pub fn end_loop(&mut self) {
        if let Some(ended) = self.loops.pop() {
            self.pass = ended.pass;
        }
    }

    /// Gives the innermost scope a deadline `units` from now, unless an earlier one holds.
    pub fn start_budget(&mut self, units: u64) {
        let outer_deadline = self.meter.deadline();
        self.budgets.push(Budget { depth: self.depth, outer_deadline });
        self.meter.set_deadline(outer_deadline.min(self.total_cost().saturating_add(units)));
    }

    /// Lifts the innermost budget's deadline.
    pub fn end_budget(&mut self) {
        if let Some(budget) = self.budgets.pop() {
            self.meter.set_deadline(budget.outer_deadline);
        }
    }

    /// After [`Halt::Exhausted`]: the depth of the scope whose budget ran out, or `None` if the limit did.
    pub fn spent_budget(&self) -> Option<usize> {
        // Of equal deadlines the outermost fires.
        let deadline = self.meter.deadline();
        self.budgets.iter().rev().find(|budget| budget.outer_deadline > deadline).map(|budget| budget.depth)
    }

    /// Closes every scope deeper than `depth`, with its budget and loops, and all but `loops_kept` loops at `depth`.
    pub fn unwind(&mut self, depth: usize, loops_kept: usize) {
        self.depth = self.depth.min(depth);
        while self.budgets.last().is_some_and(|budget| budget.depth > depth) {
            self.end_budget();
        }
        let outside = self.loops.partition_point(|open| (open.depth as usize) < depth);
        let within = self.loops.partition_point(|open| open.depth as usize <= depth);
        while self.loops.len() > within.min(outside.saturating_add(loops_kept)) {
            self.end_loop();
        }
    }

    /// The open scopes, outermost first.
    #[inline(always)]
    pub fn scopes(&self) -> &[Scope<P>] {
        &self.scopes[..self.depth]
    }

    /// The open loops, innermost first.
    pub fn loops(&self) -> impl Iterator<Item = OpenLoop> + '_ {
        self.loops
            .iter()
            .rev()
            .scan(self.pass, |pass, open| Some(OpenLoop { pass: std::mem::replace(pass, open.pass), ..*open }))
    }

    /// How many budgets are in force.
    pub fn budgets(&self) -> usize {
        self.budgets.len()
    }

    /// Whether [`start_scope`](Self::start_scope) would succeed.
    #[inline(always)]
    pub fn has_scope_room(&self) -> bool {
        self.depth < self.scopes.len()
    }

    /// Lets [`start_scope`](Self::start_scope) use all the memory that is reserved, up to a depth of `most`.
    pub fn allow_scopes(&mut self, most: usize) {
        self.scopes.resize(most.min(self.scopes.capacity()).max(self.depth), Scope::default());
    }

    /// Whether [`start_loop`](Self::start_loop) would succeed.
    #[inline(always)]
    pub fn has_loop_room(&self) -> bool {
        self.loops.len() < self.loops.capacity()
    }

    /// Reserves memory for another scope if there is none, once `ask` has agreed to the bytes that this adds.
    pub fn reserve_scope<E>(&mut self, ask: impl FnOnce(usize) -> Result<(), E>) -> Result<(), E> {
        reserve(&mut self.scopes, self.depth, ask)
    }

    /// The same, for another loop.
    pub fn reserve_loop<E>(&mut self, ask: impl FnOnce(usize) -> Result<(), E>) -> Result<(), E> {
        let open = self.loops.len();
        reserve(&mut self.loops, open, ask)
    }

    /// The same, for another budget.
    pub fn reserve_budget<E>(&mut self, ask: impl FnOnce(usize) -> Result<(), E>) -> Result<(), E> {
        let open = self.budgets.len();
        reserve(&mut self.budgets, open, ask)
    }

    /// Gives back the memory that reserving afresh would not have taken.
    pub fn shrink(&mut self) {
        self.scopes.truncate(with_margin(self.depth));
        self.scopes.shrink_to(with_margin(self.depth));
        self.loops.shrink_to(with_margin(self.loops.len()));
        self.budgets.shrink_to(with_margin(self.budgets.len()));
    }

    /// The memory that the stacks hold.
    pub fn bytes(&self) -> usize {
        self.scopes.capacity() * size_of::<Scope<P>>()
            + self.loops.capacity() * size_of::<OpenLoop>()
            + self.budgets.capacity() * size_of::<Budget>()
    }
}

/// The capacity that a stack with so many open entries is given.
fn with_margin(open: usize) -> usize {
    open + open / 4 + 8
}

fn reserve<T, E>(stack: &mut Vec<T>, open: usize, ask: impl FnOnce(usize) -> Result<(), E>) -> Result<(), E> {
    if open == stack.capacity() {
        let more = with_margin(open) - open;
        ask(more * size_of::<T>())?;
        stack.reserve_exact(more);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn account(initial_cost: u64, limit: u64) -> CostAccumulator<char> {
        let mut account = CostAccumulator::new(initial_cost, limit);
        let agree = |_| Ok::<(), Full>(());
        account.reserve_scope(agree).and_then(|()| account.reserve_loop(agree)).unwrap();
        account.allow_scopes(4);
        account
    }

    #[test]
    fn a_scope_s_cost_goes_to_its_parent() {
        let mut account = account(7, 100);
        account.start_scope('a').unwrap();
        account.add(3).unwrap();
        account.start_scope('b').unwrap();
        account.add(5).unwrap();
        assert_eq!(account.end_scope(), Some('b'));
        assert_eq!((account.total_cost(), account.total_cost() - account.scopes()[0].started_at), (15, 8));
        account.reset();
        assert_eq!((account.total_cost(), account.end_scope()), (7, None));
    }

    #[test]
    fn scopes_stop_at_the_room_given() {
        let mut account = account(0, 100);
        let started: Vec<_> = (0..5).map(|_| account.start_scope('a').is_ok()).collect();
        assert_eq!(started, [true, true, true, true, false]);
    }

    #[test]
    fn only_growth_is_asked_for() {
        let (mut account, mut asked) = (CostAccumulator::new(0, 100), 0);
        for _ in 0..1000 {
            let ask = |bytes| {
                asked += bytes;
                Ok::<(), Full>(())
            };
            account.reserve_scope(ask).unwrap();
            account.allow_scopes(account.scopes().len() + 1);
            account.start_scope('a').unwrap();
        }
        assert_eq!(asked, account.bytes());
    }

    #[test]
    fn each_loop_keeps_its_own_pass() {
        let mut account = account(0, 100);
        for (site, passes) in [(10, 2), (20, 5), (30, 1)] {
            account.start_loop(site).unwrap();
            (0..passes).for_each(|_| account.start_pass());
            account.start_scope('a').unwrap();
        }
        let passes = |account: &CostAccumulator<char>| account.loops().map(|l| (l.site, l.pass)).collect::<Vec<_>>();
        assert_eq!(passes(&account), [(30, 1), (20, 5), (10, 2)]);
        account.unwind(1, usize::MAX);
        assert_eq!(passes(&account), [(20, 5), (10, 2)]);
        account.unwind(1, 0);
        assert_eq!(passes(&account), [(10, 2)]);
    }

    #[test]
    fn the_earliest_deadline_fires_and_of_equal_ones_the_outermost() {
        for (budgets, fired, spent) in
            [([50, 20, 30], Some(2), 20), ([20, 20, 20], Some(1), 20), ([100, 200, 100], None, 100)]
        {
            let mut account = account(0, 100);
            for units in budgets {
                account.start_scope('a').unwrap();
                account.start_budget(units);
            }
            assert_eq!(account.add(101), Err(Halt::Exhausted));
            assert_eq!((account.spent_budget(), account.total_cost()), (fired, spent));
            account.unwind(0, 0);
            assert_eq!(account.meter.deadline(), 100);
        }
    }
}
