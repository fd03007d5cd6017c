//! Profiles: every unit is given out once, to the right line, scope and stack.

use std::collections::BTreeMap;

use tollgate::{Engine, Limits, Literal, Price, Profile, RegisterAlloc, ScopeCost, Step, Vm};

use crate::{vm, vm_of};

/// Loops, recursion, callbacks, thunks, errors and budgets, with constructs of one instruction on several lines.
const MIXED: &str = "fn even(n) { n == 0 || odd(n - 1) }
fn odd(n) { n != 0 && even(n - 1) }
fn spin() { while true {} }
lazy let table = (0..4).map(n =>
  n * n)
var total = 1 +
  2 *
  3
for item in table {
  total += try { [item][1] } catch { table.len() }
}
let spent = try {
  budget(300, () => try { budget(40, spin) } catch { budget(500, spin) })
} catch { budget(50, cost) }
[even(5), table.map(str), total]";

fn profile_of(vm: &mut Vm, slice: u64) -> Profile {
    vm.set_profiling(true);
    vm.start(&()).unwrap();
    while let Ok(Step::Paused) = vm.resume::<Literal>(slice) {}
    let profile = vm.profile().unwrap();
    assert_adds_up(&profile, vm.cost());
    profile
}

#[track_caller]
fn assert_adds_up(profile: &Profile, cost: u64) {
    let lines = profile.lines().iter().map(|line| line.cost).sum();
    let scopes = profile.scopes().iter().map(|scope| scope.self_cost).sum();
    assert_eq!([profile.cost(), lines, scopes, stacks(profile).values().sum()], [cost; 4]);
    assert_eq!(profile.scopes().iter().map(|scope| scope.total_cost).max().unwrap_or(0), cost);
}

fn stacks(profile: &Profile) -> BTreeMap<String, u64> {
    let split = |line: &str| line.rsplit_once(' ').map(|(stack, cost)| (stack.to_owned(), cost.parse().unwrap()));
    profile.folded().lines().map(|line| split(line).unwrap()).collect()
}

fn scope<'a>(profile: &'a Profile, name: &str) -> &'a ScopeCost {
    profile.scopes().iter().find(|scope| scope.name == name).unwrap()
}

#[test]
fn no_option_changes_a_profile_under_any_limit() {
    let plain = Engine::builder().optimize(false).caches(false).register_alloc(RegisterAlloc::Heuristic).build();
    let (mut optimized, mut plain) = (vm(MIXED), vm_of(&plain, MIXED));
    for limit in 0..=optimized.run::<Literal>(&()).unwrap().cost {
        let [first, second] = [(&mut optimized, u64::MAX), (&mut plain, 3)].map(|(vm, slice)| {
            vm.set_limits(Limits::default().cost(limit));
            profile_of(vm, slice)
        });
        assert_eq!(first.cost(), limit);
        assert_eq!((first.lines(), first.scopes(), first.folded()), (second.lines(), second.scopes(), second.folded()));
    }
}

#[test]
fn a_line_has_what_the_meter_counts_across_it() {
    let mut vm =
        vm("let a = cost()\nlet b = cost()\nlet _ = 'ab'.repeat(500) + 'c'\nlet c = cost()\n(c - b) - (b - a)");
    let between = vm.run::<u64>(&()).unwrap().value;
    assert_eq!(profile_of(&mut vm, u64::MAX).lines()[2].cost, between);
}

#[test]
fn recursion_counts_each_unit_once() {
    let source = "fn leaf() { [1, 2] }\nfn fib(n) { if n < 2 { leaf()[0] } else { fib(n - 1) + fib(n - 2) } }\nfib(10)";
    let profile = profile_of(&mut vm(source), u64::MAX);
    let (fib, leaf) = (scope(&profile, "fib"), scope(&profile, "leaf"));
    assert_eq!((fib.calls, leaf.calls, fib.total_cost), (177, 89, fib.self_cost + leaf.self_cost));
    assert_eq!(
        Vec::from_iter(stacks(&profile).into_keys()),
        ["<top level>", "<top level>;fib", "<top level>;fib;leaf"]
    );
}

#[test]
fn a_budget_gets_its_units_and_its_caller_pays_for_the_error() {
    let profile = profile_of(&mut vm("fn spin() { while true {} }\ntry { budget(1000, spin) } catch { 0 }"), u64::MAX);
    assert_eq!((scope(&profile, "spin").total_cost, profile.lines()[0].cost), (1000, 1000));
}

#[test]
fn work_that_is_tried_again_after_a_collection_counts_once() {
    let source = "var kept = []\nfor i in 0..300 {\n  kept = 'x'.repeat(20_000)\n}\nkept.len()";
    let [tight, roomy] = [64 << 10, 64 << 20].map(|bytes| {
        let mut vm = vm(source);
        vm.set_limits(Limits::default().memory(bytes));
        profile_of(&mut vm, u64::MAX)
    });
    assert_eq!(tight.lines(), roomy.lines());
}

#[test]
fn deep_stacks_are_cut_in_the_middle() {
    let profile = profile_of(&mut vm("fn ping() { pong() }\nfn pong() { ping() }\nping()"), u64::MAX);
    assert_eq!(scope(&profile, "ping").calls + scope(&profile, "pong").calls, 100_000);
    let stacks = stacks(&profile);
    assert_eq!((stacks.len(), stacks.keys().map(|stack| stack.split(';').count()).max()), (66, Some(66)));
    let in_pong = stacks.iter().filter(|(stack, _)| stack.ends_with(";pong")).map(|(_, cost)| cost);
    assert_eq!(in_pong.sum::<u64>(), scope(&profile, "pong").self_cost);
}

#[test]
fn the_number_of_stacks_is_capped() {
    let function = |name| format!("fn {name}(n) {{ if n > 0 {{ a(n - 1); b(n - 1); c(n - 1); d(n - 1) }} }}\n");
    let profile = profile_of(&mut vm(&(["a", "b", "c", "d"].map(function).concat() + "a(9)")), u64::MAX);
    let stacks = stacks(&profile);
    assert!((16_384..16_400).contains(&stacks.len()) && stacks.contains_key("<top level>;…;d"), "{}", stacks.len());
}

#[test]
fn calls_host_functions_and_modules_are_profiled() {
    let module = |_: &str| Ok("let rates = [1, 2]\nfn gross(n) { toll(n) }".to_owned());
    let engine = Engine::builder().resolver(module).function("toll", Price::flat(9000), |n: i64| n).build();
    let mut vm = vm_of(&engine, "import 'a;b' as tax\nfn price(n) { tax.gross(n) }");
    assert!(vm.load(&()).is_ok() && vm.profile().is_none());
    assert!(stacks(&profile_of(&mut vm, u64::MAX)).contains_key("<top level>;<module> at a,b:1:1"));

    let cost = vm.call::<i64>("price", (1,)).unwrap().cost;
    let profile = vm.profile().unwrap();
    assert_adds_up(&profile, cost);
    let dearest = profile.lines().iter().max_by_key(|line| line.cost).unwrap();
    assert_eq!((&*dearest.file, dearest.line, dearest.cost > 9000), ("a;b", 2, true));
    assert_eq!(Vec::from_iter(stacks(&profile).into_keys()), ["price", "price;gross"]);
}

#[test]
fn budgets_that_end_inside_a_folded_sum_pay_for_the_lines_that_they_reach() {
    let source = format!(
        "fn f() {{ 1{} }}\nfor n in [5, 300, 5, 2, 9000] {{ try {{ budget(n, f) }} catch {{}} }}",
        " +\n1".repeat(400)
    );
    let plain = Engine::builder().optimize(false).build();
    let [folded, plain] = [vm(&source), vm_of(&plain, &source)].map(|mut vm| profile_of(&mut vm, u64::MAX));
    assert_eq!(folded.lines(), plain.lines());
    assert_eq!([100, 350].map(|index| folded.lines()[index].cost), [2, 1]);
}

#[test]
fn a_line_may_cost_more_than_32_bits_count() {
    let engine = Engine::builder().function("dear", Price::flat(3_000_000_000), || 1).build();
    let mut vm = vm_of(&engine, "for _ in 0..5 {\ndear()\n}");
    vm.set_limits(Limits::default().cost(u64::MAX));
    assert_eq!(profile_of(&mut vm, u64::MAX).lines()[1].cost / 1_000, 15_000_000);
}

#[test]
fn long_stacks_are_cut_short_if_their_lines_would_be_too_long() {
    let name = |number: usize| format!("{}{number}", "𠀀".repeat(55));
    // Each of the last twelve calls the next in two ways, which doubles the stacks.
    let function = |at: usize| match (name(at), name(at + 1), name(at + 100)) {
        (this, next, _) if at < 20 => format!("fn {this}() {{ {next}() }}\n"),
        (this, next, other) => format!("fn {this}() {{ {next}(); {other}() }}\nfn {other}() {{ {next}() }}\n"),
    };
    let source = format!("{}fn {}() {{}}\n{}()", String::from_iter((0..32).map(function)), name(32), name(0));
    let stacks = stacks(&profile_of(&mut vm(&source), u64::MAX));
    assert!(stacks.contains_key(&format!("<top level>;{};{};…;{}", name(0), name(1), name(31))));
    assert!(stacks.len() < 50, "{} lines", stacks.len());
}
