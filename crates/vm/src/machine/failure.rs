//! What the host is told of a call that failed: the cause in words, the place, and the scopes and loops that were open.

use std::collections::HashMap;

use tollgate_bytecode::Op;
use tollgate_bytecode::ir::{FunctionId, Span, StructId};
use tollgate_cost::Halt;
use tollgate_primitives::grouped;

use super::Machine;
use super::members::builtin_methods;
use crate::fault::{Cause, ErrorKind, Fault, Hint};
use crate::heap::HandleMember;
use crate::value::{Tag, Value};

/// The most entries of a trace.
const MOST_ENTRIES: usize = 24;
/// The most keys, fields or methods that are searched for one like a missing one.
const MOST_CANDIDATES: usize = 1000;

/// Why a call failed.
#[derive(Clone, Copy, Debug)]
pub enum FailureKind {
    /// A built-in error that nothing caught.
    Error(ErrorKind),
    /// A `throw` that nothing caught. Handing its value over is paid for, and it is good until the next collection.
    Thrown(Value),
    /// The cost limit.
    Cost,
    /// The memory limit.
    Memory,
    /// The depth limit.
    Depth,
    /// The host stopped it.
    Interrupted,
}

/// A loop that was open.
#[derive(Clone, Copy, Debug)]
pub struct LoopEntry {
    /// Where it starts.
    pub span: Span,
    /// The pass that it was in, from 1.
    pub pass: u64,
    /// What it had spent.
    pub spent: u64,
}

/// The frames that were at one place of one function.
#[derive(Clone, Debug)]
pub struct TraceEntry {
    /// The function.
    pub function: FunctionId,
    /// The place.
    pub span: Span,
    /// What the outermost of them had spent.
    pub spent: u64,
    /// How many there were: more than one under recursion.
    pub repeats: usize,
    /// The open loops of the innermost, innermost first.
    pub loops: Vec<LoopEntry>,
}

/// A call that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Why.
    pub kind: FailureKind,
    /// The same in words.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where.
    pub span: Span,
    /// The open scopes, innermost first.
    pub trace: Vec<TraceEntry>,
    /// How many frames the trace leaves out.
    pub omitted: usize,
}

impl Failure {
    /// A script may put any text in an error that it throws again.
    pub(super) const MOST_MESSAGE_BYTES: usize = 1000;
}

/// A size as a person would have given it.
fn size(bytes: usize) -> String {
    let unit = [("GiB", 30), ("MiB", 20), ("KiB", 10)].into_iter().find(|&(_, bits)| bytes.trailing_zeros() >= bits);
    let (name, bits) = unit.filter(|_| bytes > 0).unwrap_or(("bytes", 0));
    format!("{} {name}", grouped((bytes >> bits) as u64))
}

impl Machine {
    /// A failure at the present instruction.
    pub(super) fn failure(&self, kind: FailureKind, message: String, help: Option<String>) -> Box<Failure> {
        let (program, account) = (&*self.program, &self.runtime.till.account);
        let (total, scopes) = (account.total_cost(), account.scopes());
        let (mut trace, mut omitted) = (Vec::<TraceEntry>::new(), 0);
        let mut entry_at = HashMap::with_hasher(tollgate_syntax::hashing::RandomState::default());
        let mut loops = account.loops().peekable();
        for ((address, scope), depth) in self.addresses().zip(scopes.iter().rev()).zip((1..=scopes.len() as u32).rev())
        {
            let (info, spent) = (program.info(address as usize), total - scope.started_at);
            let open = std::iter::from_fn(|| loops.next_if(|open| open.depth == depth)).map(|open| LoopEntry {
                span: program.info(open.site as usize).span,
                pass: open.pass.max(1),
                spent: total - open.started_at,
            });
            let loops = open.collect();
            let Some(function) = info.function else { continue };
            if let Some(entry) = entry_at.get(&address).map(|&index: &usize| &mut trace[index]) {
                (entry.spent, entry.repeats) = (spent, entry.repeats + 1);
            } else if trace.len() < MOST_ENTRIES {
                entry_at.insert(address, trace.len());
                trace.push(TraceEntry { function, span: info.span, spent, repeats: 1, loops });
            } else {
                omitted += 1;
            }
        }
        // With no frame open, it is the call itself that failed, or handing over its value.
        let last_return = || {
            if let address @ 1.. = self.task.last_return {
                return Some(program.info(address as usize).span);
            }
            let blocks = &program.ir[self.task.entry?].blocks;
            Some(blocks.read(blocks.ids().next_back()?).exit.span)
        };
        let span = trace.first().map(|innermost| innermost.span).or_else(last_return).unwrap_or_default();
        Box::new(Failure { kind, message, help, span, trace, omitted })
    }

    /// A fault in words.
    pub(super) fn explain(&self, fault: Fault) -> (FailureKind, String, Option<String>) {
        let super::Settings { cost, memory, depth, .. } = self.settings;
        let is_handing_over = matches!(self.program.instructions[self.task.pc as usize].op, Op::Finish { .. });
        let when = if is_handing_over { " in handing over the result" } else { "" };
        let (kind, limit) = match *fault.0 {
            Cause::Error { kind, hint: Hint::FromHost, .. } => {
                return (
                    FailureKind::Error(kind),
                    self.runtime.heap.text(self.task.host_arguments[0]).to_string(),
                    None,
                );
            }
            Cause::Error { kind, message, hint } => {
                return (FailureKind::Error(kind), message, self.advice(kind, hint));
            }
            Cause::Halt(Halt::Interrupted) => {
                return (FailureKind::Interrupted, "the run was interrupted".into(), None);
            }
            Cause::Halt(Halt::Exhausted) => (FailureKind::Cost, format!("cost limit of {} units", grouped(cost))),
            Cause::NeedsRoom(_) if self.runtime.heap.is_overworked() => {
                let message = format!("the run is too near the memory limit of {} to go on{when}", size(memory));
                let help = "it needs over three quarters of the limit, and asks for memory faster than that can be freed: \
                            keep less data, or raise the limit";
                return (FailureKind::Memory, message, Some(help.into()));
            }
            Cause::NeedsRoom(_) => (FailureKind::Memory, format!("memory limit of {}", size(memory))),
            Cause::TooDeep => (FailureKind::Depth, format!("depth limit of {} calls", grouped(depth as u64))),
        };
        (kind, format!("the {limit} was reached{when}"), None)
    }

    /// The first fields of a struct, or the first short string keys of a map.
    pub fn field_names(&self, owner: Value) -> Vec<String> {
        let heap = &self.runtime.heap;
        match owner.tag {
            Tag::Struct => self.runtime.structs[owner.high() as usize]
                .fields
                .iter()
                .take(MOST_CANDIDATES)
                .map(|name| name.to_string())
                .collect(),
            Tag::Map => {
                let keys = heap.entries(owner).take(MOST_CANDIDATES).map(|(key, _)| key);
                keys.filter(|key| key.is_string() && key.byte_len() <= 64)
                    .map(|key| heap.text(key).to_string())
                    .collect()
            }
            Tag::Handle => self.handle_members(owner, |member| matches!(member, HandleMember::Field(_))),
            _ => Vec::new(),
        }
    }

    /// The methods of a value: of a struct, the first ones.
    pub fn method_names(&self, owner: Value) -> Vec<String> {
        let ir = &self.program.ir;
        match owner.tag {
            Tag::Struct => ir[StructId(owner.high())]
                .methods
                .iter()
                .take(MOST_CANDIDATES)
                .map(|&(name, _)| ir[name].to_string())
                .collect(),
            Tag::Handle => self.handle_members(owner, |member| matches!(member, HandleMember::Method(_))),
            _ => builtin_methods(owner).map(|builtin| builtin.name().to_owned()).collect(),
        }
    }

    fn handle_members(&self, owner: Value, is_wanted: impl Fn(&HandleMember) -> bool) -> Vec<String> {
        let members = self.runtime.heap.handle_kind(owner).members.iter();
        members.filter(|(_, member)| is_wanted(member)).map(|(name, _)| name.to_string()).collect()
    }
}
