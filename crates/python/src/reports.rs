//! What the library reports, as JSON for the dataclasses of `tollgate._reports`. `text` is the form for people.

use serde_json::{Value, json};
use tollgate::inspect::{Inspection, Site};
use tollgate::{Declarations, Diagnostic, Error, Estimate, Explanation, Frame, Location, Profile, ScopeCost};

/// An object with the keys of a place added.
fn placed(place: &Location, mut object: Value) -> Value {
    (object["file"], object["line"], object["column"]) = (json!(place.file), json!(place.line), json!(place.column));
    object
}

pub fn diagnostics(all: &[Diagnostic]) -> Value {
    let one = |diagnostic: &Diagnostic| {
        let mut object = json!(diagnostic);
        object["text"] = diagnostic.render(false).into();
        object
    };
    all.iter().map(one).collect()
}

fn frame(Frame { function, location, cost, calls, loops, .. }: &Frame) -> Value {
    let loops: Value =
        loops.iter().map(|it| placed(&it.location, json!({"passes": it.pass, "cost": it.cost}))).collect();
    placed(location, json!({"function": function, "cost": cost, "calls": calls, "loops": loops}))
}

pub fn error(error: &Error) -> String {
    let report = json!({
        "kind": error.kind().name(),
        "message": error.message(),
        "help": error.help(),
        "place": error.location(),
        "cost": error.cost(),
        "peak_memory": error.peak_memory(),
        "output": error.output(),
        "trace": Value::from_iter(error.trace().iter().map(frame)),
        "diagnostics": diagnostics(error.diagnostics()),
        "text": error.render(false),
    });
    report.to_string()
}

pub fn estimate(estimate: &Estimate) -> String {
    let report = json!({
        "bound": estimate.bound().ok(),
        "expected": estimate.expected(),
        "causes": estimate.causes(),
        "certain_failure": estimate.certain_failure(),
        "lines": estimate.lines(),
        "text": estimate.to_string(),
    });
    report.to_string()
}

pub fn profile(profile: &Profile) -> String {
    let scope = |ScopeCost { name, location, calls, self_cost, total_cost, .. }: &ScopeCost| {
        placed(location, json!({"name": name, "calls": calls, "self_cost": self_cost, "total_cost": total_cost}))
    };
    let report = json!({
        "cost": profile.cost(),
        "lines": profile.lines(),
        "scopes": Value::from_iter(profile.scopes().iter().map(scope)),
        "folded": profile.folded(),
        "text": profile.to_string(),
    });
    report.to_string()
}

pub fn sites(all: &[Site]) -> String {
    let site = |Site { location, kind, state, hits, misses, .. }: &Site| {
        placed(location, json!({"kind": kind, "state": state, "hits": hits, "misses": misses}))
    };
    Value::from_iter(all.iter().map(site)).to_string()
}

pub fn explanation(explanation: &Explanation) -> String {
    let (observations, is_complete) = (explanation.observations(), explanation.is_complete());
    json!({"observations": observations, "is_complete": is_complete, "text": explanation.to_string()}).to_string()
}

pub fn inspection(inspection: &Inspection) -> [String; 3] {
    [inspection.ir(), inspection.bytecode(), inspection.dot()]
}

/// The JSON, the warnings and the Markdown.
pub type Declared = (String, Vec<String>, String);

pub fn declarations(all: &Declarations) -> Declared {
    (all.to_json(), all.warnings(), all.to_string())
}
