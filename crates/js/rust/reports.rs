//! The library's reports as the objects that `src/reports.ts` describes.

use tollgate::inspect::Site;
use tollgate::{
    Declarations, Diagnostic, Error, Explanation, Fix, Frame, LineCost, Location, Loop, Loss, Observation,
    ObservationKind, Profile, Request, Sample, ScopeCost,
};

use crate::wire::{Put, Writer, object};

/// Gives each type the form of an object: `Type as it => (members)`.
macro_rules! objects {
    ($($report:ty as $it:ident => ($($members:tt)*))*) => {$(
        impl Put for $report {
            fn put(&self, out: &mut Writer) {
                let $it = self;
                object!(out, $($members)*)
            }
        }
    )*};
}

objects! {
    Error as it => (at it.location(),
        "kind": it.kind().name(),
        "message": it.message(),
        "help": it.help(),
        "report": it.render(false),
        "cost": it.cost(),
        "peakMemory": it.peak_memory(),
        "output": it.output(),
        "value": it.thrown(),
        "trace": it.trace(),
        "diagnostics": it.diagnostics(),
        "openRequests": it.open_requests(),
    )
    Location as it => (at it,)
    Frame as it => (at &it.location, "function": it.function, "calls": it.calls, "cost": it.cost, "loops": it.loops)
    Loop as it => (at &it.location, "pass": it.pass, "cost": it.cost)
    Diagnostic as it => (at it.location(),
        "severity": if it.is_error() { "error" } else { "warning" },
        "message": it.message(),
        "help": it.help(),
        "fix": it.fix(),
        "endLine": it.end().line,
        "endColumn": it.end().column,
    )
    Fix as it => (at &it.start, "text": it.text, "endLine": it.end.line, "endColumn": it.end.column)
    Request as it => (at &it.location(),
        "id": it.id(),
        "function": it.function(),
        "arguments": it.arguments(),
        "cost": it.cost(),
        "isRestored": it.is_restored(),
    )
    Loss as it => ("name": it.name, "reason": it.reason)
    Declarations as it => ("json": it.to_json(), "markdown": it.to_string(), "warnings": it.warnings())
    Profile as it => ("cost": it.cost(), "lines": it.lines(), "scopes": it.scopes(), "folded": it.folded())
    LineCost as it => ("file": it.file, "line": it.line, "cost": it.cost)
    ScopeCost as it => (at &it.location,
        "name": it.name,
        "calls": it.calls,
        "selfCost": it.self_cost,
        "totalCost": it.total_cost,
    )
    Explanation as it => ("observations": it.observations(), "isComplete": it.is_complete(), "text": it.to_string())
    Observation as it => (at &it.location,
        "kind": kind_name(it.kind),
        "code": it.code,
        "count": it.count,
        "trueCount": it.true_count,
        "samples": it.samples,
    )
    Sample as it => (
        "number": it.number,
        "value": it.value,
        "left": it.sides.as_ref().map(|sides| &sides.0),
        "right": it.sides.as_ref().map(|sides| &sides.1),
        "index": it.item.as_ref().map(|item| item.0),
        "item": it.item.as_ref().map(|item| &item.1),
    )
    Site as it => (at &it.location, "kind": it.kind, "state": it.state, "hits": it.hits, "misses": it.misses)
}

#[cfg(feature = "tools")]
objects! {
    tollgate::Uses as it => (
        "input": it.input.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "functions": it.functions,
    )
    tollgate::Estimate as it => (
        "bound": it.bound().ok().map(rounded_up),
        "expected": it.expected(),
        "causes": it.causes(),
        "certainFailure": it.certain_failure(),
        "lines": it.lines(),
    )
    tollgate::Unbounded as it => (at &it.location, "reason": it.reason, "help": it.help)
    tollgate::inspect::Inspection as it => (
        "ir": it.ir(),
        "dot": it.dot(),
        "bytecode": it.bytecode(),
        "graphs": it.graphs(),
        "codeSizes": it.code_sizes(),
    )
    tollgate::inspect::Graph as it => ("name": it.name, "blocks": it.blocks)
    tollgate::inspect::Block as it => ("frequency": it.frequency, "price": it.price, "edges": it.edges)
    tollgate::inspect::Edge as it => ("to": it.to, "probability": it.probability)
    tollgate::inspect::CodeSize as it => ("name": it.name, "registers": it.registers, "instructions": it.instructions)
}

/// A bound as a `number`. Past 2⁵³, the nearest may be too low.
#[cfg(feature = "tools")]
pub fn rounded_up(bound: u64) -> f64 {
    let nearest = bound as f64;
    if (nearest as u64) < bound { nearest.next_up() } else { nearest }
}

fn kind_name(kind: ObservationKind) -> String {
    format!("{kind:?}").to_lowercase()
}
