//! The collector: what it frees, what it keeps, and that its work is paid for. Work is counted in steps, never timed.

use tollgate_tests::{Limits, Mode, check_modes};

use crate::{check_each, compile};

const MEMORY: usize = 1 << 20;

/// The steps that a unit covers, with some to spare for the one collection that each call is given.
const MOST_STEPS_PER_UNIT: u64 = 8;

/// A script that fills so many hundredths of the limit with small objects that point at each other, and then repeats some
/// work for ever.
fn crowded(percent: usize, work: &str) -> String {
    let cells = MEMORY * percent / 100 / 48;
    format!(
        "let keep = [0].repeat({cells}).chunks(1)
        for i in 0..{cells} {{ keep[i][0] = keep[i * 7919 % {cells}] }}
        let table = (0..500).group_by(n => n).map_values(_ => 0)
        let ring = [0].repeat(4)
        fn deep(n, f) {{ if n == 0 {{ f() }} else {{ deep(n - 1, f) }} }}
        fn work() {{ var i = 0; while true {{ i += 1; {work}; keep.len() }} }}"
    )
}

/// How `work` is stopped in a heap that is so full, and the collector's steps for each unit that it spent.
fn strain(percent: usize, work: &str) -> (&'static str, u64) {
    let script = compile(&crowded(percent, work));
    let (mut runner, limits) = (script.runner(Mode::DEFAULT), Limits { memory: MEMORY, ..Limits::DEFAULT });
    assert_eq!(runner.run(limits).kind(), None);
    let before = runner.collector_steps();
    let limits = Limits { cost: 500_000, ..limits };
    let outcome = runner.call("work", limits).unwrap();
    (outcome.kind().unwrap(), (runner.collector_steps() - before) / limits.cost)
}

const GREEDY: [&str; 7] = [
    "ring[i % 4] = copy(table)",
    "ring[i % 4] = [i].repeat(2000)",
    "let list = [i].repeat(1000); list.push(i); ring[i % 4] = list",
    "ring[i % 4] = regex('^' + '(a)'.repeat(20) + f'a{{200}}{i}')",
    "regex('(a?)'.repeat(40)).captures('')",
    "deep(2000, () => ring[i % 4].repeat)",
    "deep(2000, () => budget(100, () => 1))",
];

#[test]
fn collections_are_paid_for_however_full_the_heap() {
    check_each(GREEDY.map(|work| (work.to_owned(), format!("try {{ {work} }} catch {{}}"))), |work| {
        for percent in [30, 55, 80, 88] {
            let (kind, steps) = strain(percent, &work);
            assert!(steps <= MOST_STEPS_PER_UNIT, "{steps} steps a unit at {percent}%");
            assert!(kind == "cost" || kind == "memory" && percent > 75, "stopped on {kind} at {percent}%");
        }
    });
}

#[test]
fn a_run_that_cannot_pay_for_its_collections_is_told_so() {
    let script = compile(&format!("{}\nwork()", crowded(80, "ring[i % 4] = [i].repeat(2000)")));
    let stop = script.run(Mode::DEFAULT, Limits { memory: MEMORY, cost: 5_000_000, ..Limits::DEFAULT }).result;
    assert_eq!(stop.unwrap_err().message, "the run is too near the memory limit of 1 MiB to go on");
}

#[test]
fn a_budget_at_full_depth_asks_for_no_room() {
    let script = compile(
        "fn down(n) { if n == 0 { for _ in 0..1000 { budget(100, () => 1) } } else { down(n - 1) } }
        fn work() { down(4995) }",
    );
    let steps = |memory| {
        let (mut runner, limits) = (script.runner(Mode::DEFAULT), Limits { memory, depth: 4998, ..Limits::DEFAULT });
        runner.run(limits);
        runner.call("work", limits).unwrap().result.ok().map(|_| runner.collector_steps())
    };
    let limits: Vec<_> = (0..1 << 12).map(|kibibytes| kibibytes << 10).collect();
    let least = limits[limits.partition_point(|&memory| steps(memory).is_none())];
    assert!(steps(least).unwrap() < 200_000, "{:?} steps in {least} bytes", steps(least));
}

#[test]
fn garbage_that_dies_young_does_not_make_old_data_be_copied() {
    let script = compile(
        "let keep = (0..30_000).map(i => ({id: i, tags: [i]}))
        fn work() { for i in 0..100_000 { keep[i % 50].tags = [i, [i], [i, i]] } }",
    );
    let mut runner = script.runner(Mode::DEFAULT);
    runner.run(Limits::DEFAULT);
    runner.call("work", Limits::DEFAULT);
    let before = runner.collector_steps();
    runner.call("work", Limits::DEFAULT);
    // Copying the records even once would take over 180,000 steps for their slots alone.
    assert!((1..180_000).contains(&(runner.collector_steps() - before)));
}

#[test]
fn live_data_over_the_limit_is_found_while_all_garbage_dies_young() {
    let script =
        compile("let keep = [0].repeat(900_000)\nlet more = [0].repeat(160_000)\nwhile true { [keep, more] == [] }");
    let limits = Limits { memory: 16 << 20, cost: 5_000_000, ..Limits::DEFAULT };
    assert_eq!(script.run(Mode::DEFAULT, limits).kind(), Some("memory"));
}

#[test]
fn what_grows_step_by_step_gets_three_quarters_of_the_limit() {
    // With the bytes that each step needs; an idle VM takes under 6,000. The garbage keeps what grows from lying at the end of the heap.
    let cases = [
        ("let all = []", "all.push(i)", 16),
        ("let all = {}", "all[i] = i", 44),
        ("let all = (0..20).map(_ => [])", "all[i % 20].push(i)", 16),
    ];
    check_each(cases.map(|case| (case.0.to_owned(), case)), |(start, step, bytes)| {
        for memory in (256 << 10..512 << 10).step_by(37 << 10) {
            let steps = (memory * 3 / 4 - 6000) / bytes;
            let script = compile(&format!("{start}\nfor i in 0..{steps} {{ {step}; [i].len() }}\nall.is_empty()"));
            assert_eq!(script.run(Mode::DEFAULT, Limits { memory, ..Limits::DEFAULT }).kind(), None, "in {memory}");
        }
    });
}

#[test]
fn frames_that_have_ended_hold_no_memory() {
    let script = compile(
        "fn f(n) { if n == 0 { 'x'.repeat(700_000).upper().len() } else { f(n - 1) + 0 } }
        fn g(n) { if n > 0 { g(n - 1) + 0 } else { 0 } }
        g(9000)
        (0..4).map(_ => f(3000))",
    );
    let outcome = script.run(Mode::DEFAULT, Limits { memory: 1700 << 10, ..Limits::DEFAULT });
    assert_eq!(outcome.result.unwrap(), "[700000, 700000, 700000, 700000]");
}

#[test]
fn a_fold_lets_go_of_its_start_value() {
    let script = compile("[0, 1].fold('x'.repeat(900_000), (_, n) => 'y'.repeat(n * 900_000).len())");
    assert_eq!(script.run(Mode::DEFAULT, Limits { memory: 1 << 20, ..Limits::DEFAULT }).result, Ok("900000".into()));
}

#[test]
fn a_dead_variable_holds_no_memory_in_a_frame_of_any_width() {
    // The variables fill low registers, high ones too, and spill slots too. They and the long text do not fit together.
    for width in [10, 120, 300] {
        let names: Vec<_> = (0..width).map(|index| format!("v{index}")).collect();
        let bytes = 900_000 / width;
        let declarations: String = names.iter().map(|name| format!("let {name} = 'x'.repeat({bytes})\n")).collect();
        let body = format!("{{ {declarations}{}.len()\n'x'.repeat(950_000).len() }}", names.join(".len(); "));
        for source in [format!("fn f() {body}\nf()"), format!("force(lazy {body})")] {
            let outcome = compile(&source).run(Mode::DEFAULT, Limits { memory: 1 << 20, ..Limits::DEFAULT });
            assert_eq!(outcome.result, Ok("950000".into()), "{width} wide");
        }
    }
}

#[test]
fn old_objects_keep_what_is_stored_in_them() {
    let stores = [
        "list[i % 3] = young",
        "list.push(young)",
        "list.insert(1, young)",
        "list.push(young); list.push(i); list.remove(0)",
        "list.extend([young, young])",
        "list.clear(); list.push(young)",
        "record.a = young",
        "record[f'key number {i % 12}'] = young",
        "record.clear(); record.b = young",
        "table[i % 7] = young",
        "table[f'key number {i}'] = young",
        "table[i] = young; table.remove(i - 3)",
        "point.x = young",
        "set(young)",
        "list[0] = list[1]; list[1] = lazy [young, i]; [i].repeat(20); force(list[0])",
        "list = list.map(old => [young, i].repeat(9)).group_by(pair => pair[1] % 2).values().flatten()",
    ];
    check_each(stores.map(|store| (store.to_owned(), store)), |store| {
        let script = compile(&format!(
            "struct Point(x)
            fn variable() {{ var held = null; [new => {{ held = new }}, () => held] }}
            var [list, record, table, point, [set, get]] = [[0, 0, 0], {{a: 0}}, {{[-9]: 0}}, Point(0), variable()]
            for i in 0..30 {{ let young = [i, f'a long text {{i}}', 1.5d, regex('a')].slice(0, i % 5); {store} }}
            str([list, record, table, point, get()])"
        ));
        assert_eq!(check_modes(&script, Limits::DEFAULT).kind(), None);
    });
}
