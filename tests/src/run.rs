//! Runs a script on the machine itself, which has switches that the public library leaves out.

use std::cell::RefCell;
use std::sync::Arc;

use tollgate_bytecode::{Options, Program, RegisterAlloc};
use tollgate_cost::{CostAccumulator, PriceList};
use tollgate_ir::{Host, Span, Unit};
use tollgate_vm::explainer::{Explainer, Sight};
use tollgate_vm::heap::Collecting;
use tollgate_vm::runtime::{Frame, Runtime};
use tollgate_vm::value::Value;
use tollgate_vm::{Event, Failure, FailureKind, Machine, Observer, Settings, data};

/// One choice of all that must change neither a result nor a cost.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    options: Options,
    caches: bool,
    collecting: Collecting,
    slice: Option<u64>,
}

impl Mode {
    /// What a host gets unless it asks otherwise.
    pub const DEFAULT: Self = Self::compiled(true, RegisterAlloc::ExactDynamicBuff);

    /// As far from the default as can be.
    pub const PLAIN: Self = Self { caches: false, slice: Some(5), ..Self::compiled(false, RegisterAlloc::Heuristic) };

    /// The default, collecting at every allocation.
    pub const COLLECTING: Self = Self { collecting: Collecting::Always, ..Self::DEFAULT };

    /// The default, collecting the young objects after every few.
    pub const AGEING: Self = Self { collecting: Collecting::Often, ..Self::DEFAULT };

    /// Each option alone, and then the ways of compiling that those leave out.
    pub const OTHERS: [Self; 11] = [
        Self::compiled(false, RegisterAlloc::ExactDynamicBuff),
        Self::compiled(true, RegisterAlloc::Heuristic),
        Self::compiled(true, RegisterAlloc::ExactStaticBuff),
        Self { caches: false, ..Self::DEFAULT },
        Self { slice: Some(1), ..Self::DEFAULT },
        Self { slice: Some(97), ..Self::DEFAULT },
        Self::COLLECTING,
        Self::AGEING,
        Self::PLAIN,
        Self { collecting: Collecting::Always, ..Self::compiled(false, RegisterAlloc::ExactStaticBuff) },
        Self { collecting: Collecting::Always, slice: Some(1), ..Self::compiled(true, RegisterAlloc::Heuristic) },
    ];

    const fn compiled(optimize: bool, regalloc: RegisterAlloc) -> Self {
        Self { options: Options { optimize, regalloc }, caches: true, collecting: Collecting::WhenDue, slice: None }
    }
}

/// What a run may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Units.
    pub cost: u64,
    /// Bytes.
    pub memory: usize,
    /// Calls and forces in progress.
    pub depth: usize,
}

impl Limits {
    /// Those that a host gets unless it asks otherwise.
    pub const DEFAULT: Self = Self { cost: 1_000_000_000, memory: 256 << 20, depth: 100_000 };

    /// For scripts that may never end.
    pub const SMALL: Self = Self { cost: 100_000, memory: 1 << 20, depth: 50 };
}

/// All that a host can tell of a run, except the memory that it took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What it printed.
    pub output: String,
    /// The literal form of its result, or why it has none.
    pub result: Result<String, Stop>,
    /// What it cost.
    pub cost: u64,
}

impl Outcome {
    /// The kind of its error, if it failed.
    pub fn kind(&self) -> Option<&'static str> {
        self.result.as_ref().err().map(|stop| stop.kind)
    }
}

/// Why a script did not compile or did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The kind, as the command spells it.
    pub kind: &'static str,
    /// The cause in words; of compile errors, the whole report.
    pub message: String,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// Each open scope with what it had spent, and the pass that each of its loops was in.
    pub trace: Vec<String>,
}

/// A script that has been lowered, and can be emitted in any mode.
pub struct Script {
    lowered: Program,
    unit: Unit,
    emitted: RefCell<Vec<Arc<Program>>>,
    /// Its input, as JSON.
    pub input: Option<String>,
}

impl Script {
    /// Compiles a script that imports nothing.
    pub fn new(source: &str) -> Result<Self, Stop> {
        Self::with_host("script.toll", source, &())
    }

    /// Compiles a script with its imports.
    pub fn with_host(name: &str, source: &str, host: &dyn Host) -> Result<Self, Stop> {
        Self::added_to(Program::new(PriceList::V1, Options::default()), name, source, host)
    }

    /// The same, with the probes that explain its runs.
    pub fn explained(name: &str, source: &str, host: &dyn Host) -> Result<Self, Stop> {
        let mut program = Program::new(PriceList::V1, Options::default());
        program.ir.has_probes = true;
        Self::added_to(program, name, source, host)
    }

    /// The same, onto an empty program that the caller has set up.
    pub fn added_to(mut lowered: Program, name: &str, source: &str, host: &dyn Host) -> Result<Self, Stop> {
        let added = lowered.ir.add_script(name, source, host);
        let (Ok(Unit { warnings: diagnostics, .. }) | Err(diagnostics)) = &added;
        let sources = &lowered.ir.sources;
        let message = diagnostics.iter().map(|one| tollgate_syntax::render(one, sources, false)).collect();
        match added {
            Ok(unit) => Ok(Self { lowered, unit, emitted: Default::default(), input: None }),
            Err(errors) => {
                let position = sources.position(errors[0].span);
                Err(Stop { kind: "compile", message, line: position.line, column: position.column, trace: Vec::new() })
            }
        }
    }

    /// Its bytecode in a mode.
    pub fn program(&self, mode: Mode) -> Arc<Program> {
        let mut emitted = self.emitted.borrow_mut();
        emitted.iter().find(|program| program.options == mode.options).cloned().unwrap_or_else(|| {
            let mut program = self.lowered.clone();
            program.options = mode.options;
            program.emit().expect("no test has so many instructions");
            Arc::clone(emitted.push_mut(Arc::new(program)))
        })
    }

    /// A machine for it.
    pub fn runner(&self, mode: Mode) -> Runner<'_> {
        Runner { script: self, mode, machine: Machine::new(self.program(mode), settings(mode, Limits::DEFAULT)) }
    }

    /// Runs it on a new machine.
    pub fn run(&self, mode: Mode, limits: Limits) -> Outcome {
        self.runner(mode).run(limits)
    }
}

fn settings(Mode { caches, collecting, .. }: Mode, Limits { cost, memory, depth }: Limits) -> Settings {
    Settings { cost, memory, depth, caches, collecting }
}

/// Watches the runs of a script that has probes, so that each value which they show is read.
#[derive(Default)]
struct Explaining(Explainer);

impl Observer for Explaining {
    fn step(&mut self, _: &Program, _: usize, _: &CostAccumulator<Frame>) {}

    fn see(&mut self, span: Span, sight: Sight<'_>, runtime: &Runtime) {
        self.0.see(span, sight, runtime);
    }
}

/// A machine that is kept from run to run.
pub struct Runner<'a> {
    script: &'a Script,
    mode: Mode,
    machine: Machine,
}

impl Runner<'_> {
    /// Runs the script from its start.
    pub fn run(&mut self, limits: Limits) -> Outcome {
        self.machine.set_settings(settings(self.mode, limits));
        self.machine.reset();
        if let Some(json) = &self.script.input {
            let input = self.machine.with_room(|rt| data::read_json(rt, json, false)).expect("the input is JSON");
            self.machine.set_global(tollgate_ir::Program::INPUT, input);
        }
        self.drive(Machine::function(self.script.unit.entry))
    }

    /// Calls a top-level function, if there is one of this name, on the heap as the last run left it.
    pub fn call(&mut self, name: &str, limits: Limits) -> Option<Outcome> {
        self.machine.set_settings(settings(self.mode, limits));
        let function = self.machine.export(*self.script.unit.exports.get(name)?)?;
        Some(self.drive(function))
    }

    /// The work of every collection on this machine so far.
    pub fn collector_steps(&self) -> u64 {
        self.machine.runtime.heap.collector_steps()
    }

    fn drive(&mut self, function: Value) -> Outcome {
        self.machine.start(function, &[]);
        let mut explaining = Explaining::default();
        let result = loop {
            let event = if self.script.lowered.ir.has_probes {
                self.machine.resume_observed(self.mode.slice, &mut explaining)
            } else {
                self.machine.resume(self.mode.slice)
            };
            match event {
                Event::Paused => {}
                Event::Finished(value) => break Ok(self.literal(value)),
                Event::Failed(failure) => break Err(self.stop(&failure)),
                Event::HostCall(_) | Event::Waiting => unreachable!("the host has no functions"),
            }
        };
        let output = std::mem::take(&mut self.machine.runtime.output.captured);
        Outcome { output, result, cost: self.machine.cost() }
    }

    fn literal(&mut self, value: Value) -> String {
        // Whether the text fits must not depend on the garbage that the run has left.
        self.machine.runtime.heap.set_limit(usize::MAX);
        let mut text = String::new();
        data::literal(&mut self.machine.runtime, value, &mut text).expect("what is handed over can be shown");
        text
    }

    fn stop(&mut self, failure: &Failure) -> Stop {
        let (kind, message) = match failure.kind {
            FailureKind::Error(kind) => (kind.name(), failure.message.clone()),
            FailureKind::Thrown(value) => ("thrown", self.literal(value)),
            FailureKind::Cost => ("cost", failure.message.clone()),
            FailureKind::Memory => ("memory", failure.message.clone()),
            FailureKind::Depth => ("depth", failure.message.clone()),
            FailureKind::Interrupted => unreachable!("nothing interrupts a test"),
        };
        let ir = &self.script.lowered.ir;
        let trace = failure.trace.iter().map(|entry| {
            let passes: Vec<_> = entry.loops.iter().map(|open| open.pass).collect();
            format!("{} ×{} spent {} in passes {passes:?}", ir[ir[entry.function].name], entry.repeats, entry.spent)
        });
        let position = ir.sources.position(failure.span);
        Stop { kind, message, line: position.line, column: position.column, trace: trace.collect() }
    }
}
