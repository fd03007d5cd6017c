//! Makes values, and calls any builtin as the dispatch loop would.

use tollgate_cost::{Builtin, PriceList, Walk};
use tollgate_vm::builtins::{self, walk};
use tollgate_vm::data;
use tollgate_vm::fault::{Cause, Result};
use tollgate_vm::heap::Range;
use tollgate_vm::runtime::{Runtime, StructNames};
use tollgate_vm::value::{Tag, Value};

pub fn runtime() -> Runtime {
    limited(u64::MAX, 256 << 20)
}

pub fn limited(cost: u64, memory: usize) -> Runtime {
    let mut rt = Runtime::new(PriceList::V1, cost, memory);
    rt.structs.push(StructNames { name: "Coordinates".into(), fields: vec!["x".into(), "elevation".into()] });
    rt
}

pub fn json(rt: &mut Runtime, text: &str) -> Value {
    data::read_json(rt, text, false).unwrap()
}

pub fn text(rt: &mut Runtime, text: &str) -> Value {
    rt.heap.new_text(text).unwrap()
}

pub fn list(rt: &mut Runtime, items: &[Value]) -> Value {
    rt.heap.new_list(items.iter().copied()).unwrap()
}

pub fn range(rt: &mut Runtime, start: i64, step: i64, len: u64) -> Value {
    rt.heap.new_range(Range { start, step, len }).unwrap()
}

pub fn coordinates(rt: &mut Runtime, fields: [Value; 2]) -> Value {
    rt.heap.new_inline(Tag::Struct, 0, fields.into_iter()).unwrap()
}

pub fn function(builtin: Builtin) -> Value {
    Value { tag: Tag::Builtin, bits: builtin as u64 }
}

/// What a builtin function makes of a string.
pub fn made(rt: &mut Runtime, builtin: Builtin, from: &str) -> Value {
    let from = text(rt, from);
    builtins::call(rt, builtin, &[from]).unwrap()
}

/// The items of a list or range, or the values of a map.
pub fn items(rt: &Runtime, value: Value) -> Vec<Value> {
    match value.tag {
        Tag::List => rt.heap.items(value).to_vec(),
        Tag::Map => rt.heap.entries(value).map(|(_, value)| value).collect(),
        Tag::Range => (0..rt.heap.range(value).len).map(|at| Value::int(rt.heap.range(value).item(at))).collect(),
        _ => vec![],
    }
}

/// Runs a walk whose callback gives these results, one for each item.
pub fn walked(rt: &mut Runtime, kind: Walk, args: &[Value], results: &[Value]) -> Result<Value> {
    let mut state = [walk::start(rt, kind, args[0], &args[1..])?, Value::ABSENT];
    for (item, &result) in items(rt, args[0]).into_iter().zip(results) {
        if walk::absorb(rt, kind, &mut state, item, result)? {
            break;
        }
    }
    walk::finish(rt, kind, args[0], &args[1..], state)
}

pub fn literal(rt: &mut Runtime, value: Value) -> String {
    let mut out = String::new();
    data::literal(rt, value, &mut out).unwrap();
    out
}

/// The literal form of a result, or else why there is none.
pub fn outcome(rt: &mut Runtime, result: Result<Value>) -> String {
    match result.map_err(|fault| *fault.0) {
        Ok(value) => literal(rt, value),
        Err(Cause::Error { kind, message, .. }) => format!("{}: {message}", kind.name()),
        Err(Cause::Halt(_)) => "cost".into(),
        Err(Cause::NeedsRoom(_)) => "memory".into(),
        Err(Cause::TooDeep) => "depth".into(),
    }
}

/// What some work gives, and what it costs.
pub fn priced<T>(rt: &mut Runtime, work: impl FnOnce(&mut Runtime) -> T) -> (T, u64) {
    let before = rt.till.account.total_cost();
    let result = work(rt);
    (result, rt.till.account.total_cost() - before)
}
