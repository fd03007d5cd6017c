//! What must hold of every script. Each check panics if it does not.
//!
//! Only a stop on memory may depend on the mode, so a run that stops so is compared with nothing.

use crate::{Limits, Mode, Outcome, Script};

/// If a script has a function of this name, it is called after each run to look at what that has left.
const PROBE: &str = "probe";

#[track_caller]
fn assert_alike(found: &Outcome, wanted: &Outcome, when: impl Fn() -> String) {
    if ![found, wanted].iter().any(|outcome| outcome.kind() == Some("memory")) {
        assert!(found == wanted, "{}\n found {found:?}\nwanted {wanted:?}", when());
    }
}

/// No mode changes the outcome, and the cost is exactly the least limit that is enough. Gives the outcome.
pub fn check_modes(script: &Script, limits: Limits) -> Outcome {
    let whole = script.run(Mode::DEFAULT, limits);
    assert!(whole.cost <= limits.cost, "{whole:?} is past the limit");
    for mode in Mode::OTHERS {
        assert_alike(&script.run(mode, limits), &whole, || format!("in {mode:?}"));
    }
    if whole.kind() != Some("memory") {
        let exact = script.run(Mode::DEFAULT, Limits { cost: whole.cost, ..limits });
        assert_alike(&exact, &whole, || "under a limit of its own cost".into());
        if let Some(one_less) = whole.cost.checked_sub(1) {
            check_limit(script, limits, &whole, one_less);
        }
    }
    whole
}

/// A `limit` below the cost of the `whole` run stops it in the same way in any mode, having spent just that and printed
/// the start of its output. The machine is then sound, for a call and for another run.
pub fn check_limit(script: &Script, limits: Limits, whole: &Outcome, limit: u64) {
    let [default, others @ ..] = [Mode::DEFAULT, Mode::PLAIN, Mode::COLLECTING].map(|mode| {
        let mut runner = script.runner(mode);
        let cut = runner.run(Limits { cost: limit, ..limits });
        let probed = runner.call(PROBE, limits);
        (mode, runner, cut, probed)
    });
    let (_, mut runner, cut, probed) = default;
    if cut.kind() == Some("memory") {
        return;
    }
    assert_eq!((cut.kind(), cut.cost), (Some("cost"), limit), "{cut:?} is not a clean stop of {whole:?}");
    assert!(whole.output.starts_with(&cut.output), "{cut:?} does not print the start of {whole:?}");
    for (mode, _, other_cut, other_probed) in others.into_iter().filter(|other| other.2.kind() != Some("memory")) {
        assert_alike(&other_cut, &cut, || format!("under a limit of {limit}, in {mode:?}"));
        if let Some((found, wanted)) = other_probed.as_ref().zip(probed.as_ref()) {
            assert_alike(found, wanted, || format!("in a call after a stop at {limit}, in {mode:?}"));
        }
    }
    assert_alike(&runner.run(limits), whole, || format!("in a run after a stop at {limit}"));
}

/// The same script with probes gives the same outcome, and stops in the same way under each of several lower limits.
pub fn check_explained(plain: &Script, explained: &Script, limits: Limits) {
    let whole = plain.run(Mode::DEFAULT, limits);
    for mode in [Mode::DEFAULT, Mode::PLAIN, Mode::AGEING] {
        assert_alike(&explained.run(mode, limits), &whole, || format!("explained, in {mode:?}"));
    }
    let early = (0..8).map(|step| step * step * step).filter(|&cost| cost < whole.cost);
    for cost in early.chain([whole.cost / 7, whole.cost / 2, whole.cost.saturating_sub(1), whole.cost]) {
        let [found, wanted] = [explained, plain].map(|script| script.run(Mode::DEFAULT, Limits { cost, ..limits }));
        assert_alike(&found, &wanted, || format!("explained, under a limit of {cost}"));
    }
}

/// Under less memory, an instruction that finds no room is run again after a collection. That changes nothing, unless the
/// run stops on memory, part of the way through the `whole` one.
pub fn check_memory(script: &Script, limits: Limits, whole: &Outcome, memory: usize) {
    let cramped = script.run(Mode::DEFAULT, Limits { memory, ..limits });
    assert_alike(&cramped, whole, || format!("in {memory} bytes"));
    let is_start = cramped.cost <= whole.cost && whole.output.starts_with(&cramped.output);
    assert!(is_start || whole.kind() == Some("memory"), "in {memory} bytes, {cramped:?} is no start of {whole:?}");
}
