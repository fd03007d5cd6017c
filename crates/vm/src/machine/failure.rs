//! What the host is told of a call that failed: the cause in words, the place, and the scopes and loops that were open.

use std::collections::HashMap;

use tollgate_bytecode::ir::{FunctionId, Span, StructId};
use tollgate_cost::Halt;

use super::Machine;
use super::members::builtin_methods;
use crate::fault::{Cause, ErrorKind, Fault, Hint};
use crate::value::{Tag, Value};

/// The most entries of a trace.
const MOST_ENTRIES: usize = 24;
/// The most keys of a map that are searched for one like a missing key.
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

/// The method that does what other languages call this.
fn habit(name: &str) -> Option<&'static str> {
    Some(match name {
        "length" | "size" | "count" => "len",
        "append" | "add" => "push",
        "includes" | "has" | "contains_key" | "has_key" | "hasOwnProperty" => "contains",
        "indexOf" | "index" | "find" | "position" => "index_of",
        "forEach" | "for_each" => "each",
        "reduce" => "fold",
        "some" => "any",
        "every" => "all",
        "sort" => "sorted",
        "sort_by" | "sort_by_key" => "sorted_by",
        "reverse" | "rev" => "reversed",
        "items" => "entries",
        "delete" | "pop" => "remove",
        "strip" => "trim",
        "substring" | "substr" | "sub" => "slice",
        "toUpperCase" | "to_uppercase" => "upper",
        "toLowerCase" | "to_lowercase" => "lower",
        _ => return None,
    })
}

impl Machine {
    /// A failure at the present instruction.
    pub(super) fn failure(&self, kind: FailureKind, message: String, help: Option<String>) -> Box<Failure> {
        let (program, account) = (&*self.program, &self.runtime.till.account);
        let (total, scopes) = (account.total_cost(), account.scopes());
        let (mut trace, mut omitted) = (Vec::<TraceEntry>::new(), 0);
        let mut entry_at = HashMap::with_hasher(foldhash::fast::RandomState::default());
        let mut loops = account.loops().peekable();
        for ((address, scope), depth) in self.addresses().zip(scopes.iter().rev()).zip((1..=scopes.len() as u32).rev())
        {
            let (info, spent) = (program.infos[address as usize], total - scope.started_at);
            let open = std::iter::from_fn(|| loops.next_if(|open| open.depth == depth)).map(|open| LoopEntry {
                span: program.infos[open.site as usize].span,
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
        let last_return = || Some(program.ir[self.entry?].blocks.last()?.exit.span);
        let span = trace.first().map(|innermost| innermost.span).or_else(last_return).unwrap_or_default();
        Box::new(Failure { kind, message, help, span, trace, omitted })
    }

    /// A fault in words.
    pub(super) fn explain(&self, fault: Fault) -> (FailureKind, String, Option<String>) {
        let super::Settings { cost, memory, depth, .. } = self.settings;
        let (kind, message) = match *fault.0 {
            Cause::Error { kind, message, hint } => return (FailureKind::Error(kind), message, self.advice(hint)),
            Cause::Halt(Halt::Exhausted) => (FailureKind::Cost, format!("the cost limit of {cost} units was reached")),
            Cause::Halt(Halt::Interrupted) => (FailureKind::Interrupted, "the run was interrupted".into()),
            Cause::NeedsRoom => (FailureKind::Memory, format!("the memory limit of {memory} bytes was reached")),
            Cause::TooDeep => (FailureKind::Depth, format!("the depth limit of {depth} calls was reached")),
        };
        (kind, message, None)
    }

    fn advice(&self, hint: Hint) -> Option<String> {
        let (owner, name, is_call) = match hint {
            Hint::None => return None,
            Hint::Text(text) => return Some(text.into()),
            Hint::Member { owner, name } => (owner, name, false),
            Hint::Method { owner, name } => (owner, name, true),
        };
        let optional = "if it may be missing, read it with `?.`, or give a default with `??`";
        if !name.is_string() || owner.tag == Tag::Null {
            return Some(optional.into());
        }
        let (name, fields, methods) =
            (&*self.runtime.heap.text(name), self.field_names(owner), self.method_names(owner));
        let close =
            |names: &[String]| tollgate_syntax::closest(name, names.iter().map(String::as_str)).map(str::to_owned);
        let meant =
            [Some(name), habit(name)].into_iter().flatten().find(|meant| methods.iter().any(|method| method == meant));
        Some(match (is_call, close(&fields), meant.map(str::to_owned)) {
            (true, Some(field), None) if field == name => format!("`{name}` holds no function: read it without `()`"),
            (false, Some(field), _) => format!("did you mean `{field}`? Or, {optional}"),
            (false, None, Some(method)) if owner.tag == Tag::Map => {
                format!("did you mean the method `.{method}()`? Or, {optional}")
            }
            (_, _, Some(method)) => format!("did you mean the method `.{method}()`?"),
            (false, ..) if matches!(owner.tag, Tag::Map | Tag::Struct) => optional.into(),
            (_, field, None) => match close(&methods).or(field) {
                Some(method) => format!("did you mean `.{method}()`?"),
                None if name == "toString" || name == "to_string" => "write `str(x)`".into(),
                None => format!("`{0}` is a function: write `{0}(x)`", tollgate_cost::Builtin::function(name)?.name()),
            },
        })
    }

    /// The fields of a struct, or the first short string keys of a map.
    pub fn field_names(&self, owner: Value) -> Vec<String> {
        let heap = &self.runtime.heap;
        match owner.tag {
            Tag::Struct => {
                self.runtime.structs[owner.high() as usize].fields.iter().map(|name| name.to_string()).collect()
            }
            Tag::Map => {
                let keys = heap.entries(owner).take(MOST_CANDIDATES).map(|(key, _)| key);
                keys.filter(|key| key.is_string() && key.byte_len() <= 64)
                    .map(|key| heap.text(key).to_string())
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The methods of a value.
    pub fn method_names(&self, owner: Value) -> Vec<String> {
        let ir = &self.program.ir;
        match owner.tag {
            Tag::Struct => ir[StructId(owner.high())].methods.iter().map(|&(name, _)| ir[name].to_string()).collect(),
            _ => builtin_methods(owner).map(|builtin| builtin.name().to_owned()).collect(),
        }
    }
}
