//! An observer that gives every unit of a run to one construct, one function and one stack.
//!
//! What the total has grown by between two steps belongs to the instruction of the first. An instruction that is tried
//! again has been refunded by then, so it counts once. No step looks at the parts of a price, of which one
//! instruction may have a million: they are shared out when the profile is read. A step closes only frames that earlier
//! steps opened, and the tree of stacks has a fixed greatest size.

use std::collections::{BTreeMap, HashMap};

use tollgate_bytecode::Program;
use tollgate_bytecode::ir::{FunctionId, Span};
use tollgate_cost::CostAccumulator;
use tollgate_syntax::hashing::RandomState;

use crate::Observer;
use crate::runtime::Frame;

/// The most frames of a stack that are told apart. Beyond them only the innermost is kept.
const MOST_STACK_DEPTH: u32 = 64;
/// The most stacks that are told apart. Of any further one, only the outermost and innermost frames are kept.
const MOST_STACKS: usize = 1 << 14;

/// What the calls of one function have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionCost {
    /// How often it was entered.
    pub calls: u64,
    /// The units of its own instructions.
    pub own: u64,
    /// The units spent while any call of it was in progress.
    pub total: u64,
    /// How many of its calls are in progress.
    open: u32,
    /// The total when the outermost of them began.
    opened_at: u64,
}

/// The place of a [`Stack`] among [`Profiler::stacks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackId(pub u32);

/// A chain of calls. A function that calls itself directly is one frame of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack {
    /// The same without its innermost frame. It comes earlier in the list.
    pub parent: Option<StackId>,
    /// Its innermost frame; `None` stands for frames that are left out.
    pub function: Option<FunctionId>,
    /// The units spent with exactly this chain open.
    pub cost: u64,
    depth: u32,
}

/// What one instruction has cost.
#[derive(Clone, Copy, Debug, Default)]
struct Tally<Count> {
    /// How often it paid all its parts.
    paid: Count,
    /// What it charged on top.
    beyond: Count,
}

/// Who pays for the present instruction.
#[derive(Clone, Copy, Debug)]
struct Payer {
    function: FunctionId,
    stack: StackId,
    /// The instruction, or in a stub the call that led to it.
    address: u32,
    in_stub: bool,
    deadline: u64,
}

/// Watches one run or call, from its start.
#[derive(Clone, Debug)]
pub struct Profiler {
    /// By address. There is one for each instruction, so they are narrow.
    tallies: Vec<Tally<u32>>,
    /// By address, what has not fitted in those.
    carried: BTreeMap<u32, Tally<u64>>,
    /// How often a deadline has cut an instruction short, by its address and the units that it had paid by then.
    cuts: BTreeMap<(u32, u64), u64>,
    functions: Vec<FunctionCost>,
    stacks: Vec<Stack>,
    children: HashMap<(Option<StackId>, Option<FunctionId>), StackId, RandomState>,
    /// One for each open scope. The outermost stays when it returns, to pay for handing over its value.
    frames: Vec<Payer>,
    /// The total that has been given out.
    settled: u64,
    top_level: FunctionId,
}

impl Profiler {
    /// A profiler that has seen nothing. `top_level` pays if the call is not of a function of the script's.
    pub fn new(program: &Program, top_level: FunctionId) -> Self {
        Self {
            tallies: vec![Tally::default(); program.instructions.len()],
            carried: BTreeMap::new(),
            cuts: BTreeMap::new(),
            functions: vec![FunctionCost::default(); program.functions.len()],
            stacks: Vec::new(),
            children: HashMap::default(),
            frames: Vec::new(),
            settled: 0,
            top_level,
        }
    }

    /// Closes the books at the run's cost, however it ended. The figures are complete only after this.
    pub fn finish(&mut self, program: &Program, cost: u64) {
        self.settle(program, cost);
        while !self.frames.is_empty() {
            self.close();
        }
    }

    /// Whether [`finish`](Self::finish) at this cost would change nothing.
    pub fn is_finished_at(&self, cost: u64) -> bool {
        self.frames.is_empty() && self.settled >= cost
    }

    /// What the constructs have cost. A span may come more than once.
    pub fn constructs<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = (Span, u64)> + 'a {
        let of_instruction = |(address, tally): (u32, &Tally<u32>)| {
            let Tally { paid, beyond } = self.carried.get(&address).copied().unwrap_or_default();
            let tally = Tally { paid: paid + u64::from(tally.paid), beyond: beyond + u64::from(tally.beyond) };
            // In order of the units that they reached. Each has paid in full the parts before the one where it ended.
            let mut cuts = self.cuts.range((address, 0)..(address + 1, 0)).peekable();
            let (mut reaching, mut start) = (tally.paid + cuts.clone().map(|(_, count)| count).sum::<u64>(), 0);
            let parts = program.parts(address as usize).iter().map(move |&(span, price)| {
                let (end, mut cost) = (start + u64::from(price), 0);
                while let Some((&(_, units), &count)) = cuts.next_if(|&(&(_, units), _)| units < end) {
                    (cost, reaching) = (cost + (units - start) * count, reaching - count);
                }
                start = end;
                (span, cost + u64::from(price) * reaching)
            });
            parts.chain([(program.info(address as usize).span, tally.beyond)])
        };
        (0..).zip(&self.tallies).flat_map(of_instruction).filter(|&(_, cost)| cost > 0)
    }

    /// The functions that were entered.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> + '_ {
        (0..self.functions.len() as u32).map(FunctionId).filter(|&id| self.function(id).calls > 0)
    }

    /// What the calls of one function have cost.
    pub fn function(&self, id: FunctionId) -> FunctionCost {
        self.functions[id.index()]
    }

    /// The stacks, by [`StackId`].
    pub fn stacks(&self) -> &[Stack] {
        &self.stacks
    }

    /// Gives out what has been spent since the last step.
    fn settle(&mut self, program: &Program, total: u64) {
        while self.settled < total {
            let Some(&payer) = self.frames.last() else {
                self.open_top_level(program);
                continue;
            };
            let reached = if self.frames.len() > 1 { total.min(payer.deadline) } else { total };
            self.pay(program, payer, reached - self.settled);
            if reached < total {
                // A budget has run out, and the call of `budget` pays for the error.
                while self.frames.len() > 1 && self.frames.last().is_some_and(|frame| frame.deadline <= reached) {
                    self.close();
                }
                self.frames.last_mut().into_iter().for_each(|caller| caller.in_stub = true);
            }
        }
    }

    fn pay(&mut self, program: &Program, payer: Payer, units: u64) {
        self.settled += units;
        self.functions[payer.function.index()].own += units;
        self.stacks[payer.stack.0 as usize].cost += units;
        let price = if payer.in_stub { 0 } else { program.fixed_price(payer.address as usize) };
        let Some(beyond) = units.checked_sub(price) else {
            return *self.cuts.entry((payer.address, units)).or_default() += 1;
        };
        let tally = &mut self.tallies[payer.address as usize];
        let (paid, beyond) = (u64::from(tally.paid) + u64::from(!payer.in_stub), u64::from(tally.beyond) + beyond);
        if let (Ok(paid), Ok(beyond)) = (paid.try_into(), beyond.try_into()) {
            *tally = Tally { paid, beyond };
        } else {
            let carried = self.carried.entry(payer.address).or_default();
            (*tally, *carried) =
                (Tally::default(), Tally { paid: carried.paid + paid, beyond: carried.beyond + beyond });
        }
    }

    fn open(&mut self, function: FunctionId, address: u32, deadline: u64) {
        let stack = match self.frames.last() {
            Some(caller) if caller.function == function => caller.stack,
            caller => self.stack_after(caller.map(|caller| caller.stack), function),
        };
        self.frames.push(Payer { function, stack, address, in_stub: false, deadline });
        self.functions[function.index()].calls += 1;
        self.hold(function);
    }

    fn open_top_level(&mut self, program: &Program) {
        self.open(self.top_level, program.functions[self.top_level.index()].entry, u64::MAX);
        self.frames[0].in_stub = true;
    }

    fn hold(&mut self, function: FunctionId) {
        let cost = &mut self.functions[function.index()];
        if cost.open == 0 {
            cost.opened_at = self.settled;
        }
        cost.open += 1;
    }

    fn close(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        let cost = &mut self.functions[frame.function.index()];
        cost.open -= 1;
        if cost.open == 0 {
            cost.total += self.settled - cost.opened_at;
        }
    }

    /// The stack of a call of `function` from `caller`.
    fn stack_after(&mut self, caller: Option<StackId>, function: FunctionId) -> StackId {
        if let Some(&known) = self.children.get(&(caller, Some(function))) {
            return known;
        }
        let parent = caller.map(|id| {
            let Stack { parent, depth, .. } = self.stacks[id.0 as usize];
            let gap = parent.filter(|parent| self.stacks[parent.0 as usize].function.is_none());
            let is_full = self.stacks.len() >= MOST_STACKS;
            match gap {
                Some(gap) if !is_full || self.children.contains_key(&(Some(gap), Some(function))) => gap,
                _ if is_full => self.child(Some(StackId(0)), None),
                _ if depth >= MOST_STACK_DEPTH => self.child(caller, None),
                _ => id,
            }
        });
        self.child(parent, Some(function))
    }

    fn child(&mut self, parent: Option<StackId>, function: Option<FunctionId>) -> StackId {
        *self.children.entry((parent, function)).or_insert_with(|| {
            let depth = parent.map_or(0, |parent| self.stacks[parent.0 as usize].depth) + 1;
            self.stacks.push(Stack { parent, function, cost: 0, depth });
            StackId(self.stacks.len() as u32 - 1)
        })
    }
}

impl Observer for Profiler {
    fn step(&mut self, program: &Program, address: usize, account: &CostAccumulator<Frame>) {
        self.settle(program, account.total_cost());
        let (depth, function) = (account.scopes().len(), program.info(address).function);
        while self.frames.len() > depth.max(1) {
            self.close();
        }
        let is_new = self.frames.len() < depth;
        match (function, self.frames.last_mut()) {
            (Some(function), _) if is_new => self.open(function, address as u32, account.meter.deadline()),
            (Some(_), Some(frame)) => (frame.address, frame.in_stub) = (address as u32, false),
            (None, Some(&mut caller)) if is_new => {
                self.frames.push(Payer { in_stub: true, deadline: account.meter.deadline(), ..caller });
                self.hold(caller.function);
            }
            (None, Some(frame)) => frame.in_stub = true,
            (None, None) if is_new => self.open_top_level(program),
            (_, None) => {}
        }
    }
}
