//! What the estimator, the checker and the profiler make of `spawn` and of declarations.

use tollgate::{Declaration, Price, Schema};

use crate::declarations::shop;
use crate::{end_of, finish, tools, vm};

fn bound(source: &str) -> Result<u64, String> {
    let estimate = tools().build().compile("test.toll", source).unwrap().estimate(&Schema::any());
    estimate.bound().map_err(|why| why.reason.clone())
}

#[test]
fn a_bound_covers_spawned_calls_and_their_replies() {
    for source in [
        "get(9).sum(row => row.price)",
        "[9, 9, 9].map(n => spawn(get, n)).map(force).sum(rows => rows.sum(row => row.price))",
        "(0..5).each(_ => spawn(get, 9))",
        "var all = []\nfor _ in 0..5 { all.push(spawn(get, 9)) }\nall.sum(t => force(t).len())",
        "let t = spawn(get, 9)\nforce(t).push(1)\nforce(t).push(2)\nforce(t).count(_ => true)",
        "budget(200, () => spawn(get, 9)); 0",
        "if budget(400, () => get(9)).is_empty() { throw 'none' }\ntry { 1 } catch { 2 }",
        "try { budget(1000, () => { while true { spawn(get, 9) } }) } catch { 0 }",
        "let t = spawn(get, 9)\n(0..20).each(_ => try { budget(150, () => force(t)) } catch { 0 })",
        "let t = spawn(get, -1)\n(0..20).count(_ => try { force(t); true } catch e { e.kind == 'host' })",
        "let [s, f] = [spawn, force]\nf(s(get, 9)).len()",
    ] {
        let (cost, bound) = (end_of(source).2, bound(source).expect(source));
        assert!(cost <= bound && bound <= 8 * cost, "{source}: {cost} against {bound}");
    }
}

#[test]
fn what_the_host_has_not_described_has_no_bound() {
    assert!(bound("try { get(-1); 0 } catch e { str(e.data) }").unwrap_err().contains("error from the host's `get`"));
    assert!(bound("let t = spawn(get, -1)\ntry { force(t); 0 } catch e { e.message }").is_err());
    let rows = Declaration::new("rows", Price::flat(1)).reply_price(Price::by_size(0, 1, 1));
    let estimate =
        |rows| tools().declare(rows).build().compile("a", "spawn(rows); 0").unwrap().estimate(&Schema::any());
    assert!(estimate(rows.clone()).bound().is_err());
    assert!(estimate(rows.returns(Schema::any().max_input(1_000))).bound().is_ok_and(|bound| bound >= 1_000));
}

#[test]
fn a_check_follows_a_spawn() {
    let check = |source: &str| {
        let report =
            tools().declare_all(&shop().declarations()).build().compile("a", source).unwrap().check(&Schema::any());
        report
            .diagnostics()
            .iter()
            .map(|found| format!("{}; {}", found.message(), found.help().unwrap_or_default()))
            .collect::<String>()
    };
    for (source, wanted) in [
        ("spawn(get, 'a')", "`n` of `get` must be an int"),
        ("spawn(get)", "`get` takes 1 argument, not 0"),
        ("spawn(() => get(1))", "`spawn` needs a function of the host's"),
        ("force(spawn(get, 1)).map(row => row.prise)", "did you mean `price`?"),
        ("spawn(get, 1).len()", "thunk"),
        ("find()", "`find` takes at least 1 argument, not 0"),
        ("find('a', 1, 'x', 5)", "`tags` of `find` must be a string"),
    ] {
        assert!(check(source).contains(wanted), "{source}: {}", check(source));
    }
    for source in [
        "find('a', null, 'x')",
        "try { force(spawn(get, 1)) } catch e { e.data.status ?? e.message }",
        "input.map(n => spawn(echo, n, 1)).map(force)",
    ] {
        assert_eq!(check(source), "", "{source}");
    }
}

#[test]
fn what_is_given_to_a_spawned_call_is_used() {
    let uses = tools().build().compile("a", "force(spawn(echo, input.order)); input.n + 1").unwrap().uses();
    assert_eq!(uses.input.iter().map(ToString::to_string).collect::<Vec<_>>(), ["input.n", "input.order"]);
    assert_eq!(uses.functions, ["echo"]);
}

#[test]
fn a_profile_has_the_call_at_the_spawn_and_the_reply_at_the_force() {
    let mut vm = vm("let t = spawn(get, 9)\nlet rows = force(t)\n0");
    vm.set_profiling(true);
    vm.start(&()).unwrap();
    finish(&mut vm);
    let profile = vm.profile().unwrap();
    let cost_of = |line| profile.lines().iter().find(|it| it.line == line).unwrap().cost;
    assert!((100..200).contains(&cost_of(1)) && (170..200).contains(&cost_of(2)), "{profile}");
}
