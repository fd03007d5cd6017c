//! Each limit, at its boundary and one past it. The limit on cost is tried so on every script, by `check_modes`.

use tollgate_ir::Host;
use tollgate_syntax::SourceMap;
use tollgate_tests::{Limits, Mode, Script, check_memory, check_modes};

use crate::{check_each, compile};

#[test]
fn cost_stops_an_endless_run_at_any_limit_however_it_catches() {
    let script =
        compile("while true { try { budget(1 << 62, () => [1].each(_ => { while true {} })) } catch { null } }");
    for cost in [0, 1, 255, 256, 10_000] {
        let outcome = check_modes(&script, Limits { cost, ..Limits::DEFAULT });
        assert_eq!((outcome.kind(), outcome.cost), (Some("cost"), cost));
    }
}

#[test]
fn the_largest_limits_are_as_good_as_none() {
    let script = compile("budget(9223372036854775807, () => budget(9223372036854775807, () => (0..9).sum(abs)))");
    let limits = Limits { cost: u64::MAX, memory: usize::MAX, depth: usize::MAX };
    assert_eq!(check_modes(&script, limits).result.unwrap(), "36");
}

#[test]
fn depth_counts_calls_and_forces_in_progress() {
    // Each has 41 in progress at its deepest.
    let cases = [
        ("functions", "fn f(n) { if n > 0 { f(n - 1) } }\nf(40)"),
        ("closures", "let f = (me, n) => if n > 0 { me(me, n - 1) }\nf(f, 40)"),
        ("methods", "struct S() { fn f(self, n) { if n > 0 { self.f(n - 1) } } }\nS().f(40)"),
        ("callbacks", "fn f(n) { (0..n).slice(-1).each(f) }\nf(40)"),
        ("thunks", "fn f(n) { if n > 0 { force(lazy f(n - 1)) } }\nf(20)"),
        ("force as a callback", "fn f(n) { if n > 0 { [lazy f(n - 1)].each(force) } }\nf(20)"),
        ("budgets", "fn f(n) { if n > 0 { budget(1 << 40, () => f(n - 1)) } }\nf(20)"),
        ("after errors", "fn f(n) { if n > 0 { f(n - 1) } }\ntry { budget(1 << 40, () => f('x')) } catch { f(40) }"),
    ];
    check_each(cases.map(|(name, source)| (name.to_owned(), source)), |source| {
        let script = compile(&format!("{source}\n0"));
        let kind = |depth| check_modes(&script, Limits { depth, ..Limits::DEFAULT }).kind();
        assert_eq!((kind(41), kind(40)), (None, Some("depth")));
    });
}

#[test]
fn memory_has_a_least_limit_that_is_enough() {
    let script = compile("try { let text = 'x'.repeat(100_000); [text, text + 'y'].len() } catch { 'caught' }");
    let run = |memory| script.run(Mode::COLLECTING, Limits { memory, ..Limits::DEFAULT });
    let limits: Vec<_> = (0..300_000).collect();
    let least = limits.partition_point(|&memory| run(memory).result.is_err());
    assert!((200_001..216_000).contains(&least), "{least}");
    assert_eq!((run(least).result.unwrap(), run(least - 1).kind()), ("2".into(), Some("memory")));
    assert_eq!(run(least).cost, run(usize::MAX).cost);
}

#[test]
fn memory_counts_what_is_live_and_not_garbage() {
    let limits = Limits { memory: 64 << 10, ..Limits::DEFAULT };
    let cycles = |keep| {
        compile(&format!("let kept = []\nfor i in 0..2000 {{ let a = [i]; a.push({{a, f: () => a}}); {keep} }}"))
    };
    assert_eq!(check_modes(&cycles(""), limits).kind(), None);
    for script in [cycles("kept.push(a)"), compile("fn f() { f() }\nf()"), compile("while true { print('a line') }")] {
        for mode in [Mode::DEFAULT, Mode::PLAIN] {
            assert_eq!(script.run(mode, limits).kind(), Some("memory"));
        }
    }
}

#[test]
fn a_full_table_of_shapes_changes_no_run_and_none_after_it() {
    let script = compile(
        "fn total(m) { m.late = 1; m.first + m.late + m.len() }
        (0..5000).sum(n => total(parse_json(f'{{\"a long key {n}\": 0, \"first\": {n}}}')) + total({first: 1}))",
    );
    let (mut runner, plain) = (script.runner(Mode::DEFAULT), script.run(Mode::PLAIN, Limits::DEFAULT));
    assert_eq!(plain.result, Ok((5000 * 4999 / 2 + 5000 * 8).to_string()));
    (0..3).for_each(|_| assert_eq!(runner.run(Limits::DEFAULT), plain));
}

#[test]
fn work_that_is_tried_again_for_want_of_memory_happens_and_is_paid_for_once() {
    let operations = [
        "list.push(i)",
        "list.insert(0, i)",
        "list.extend(0..100)",
        "list = [...list, ...0..100, i]",
        "map[f'a long key {i}'] = i",
        "map = {...map, ...(0..40).group_by(n => n + i), last: i}",
        "map.remove(i - 1); map[i] = 'x'.repeat(900)",
        "list = (0..200).map(n => n + i).filter(n => n > 5)",
        "list = (0..30).flat_map(n => [n, i, n]).sorted_by(n => -n).unique()",
        "list = (0..100).map(str).chunks(7).flatten()",
        "list = copy(parse_json(to_json((0..20).map(n => ({n, i})))))",
        "list = 'ab '.repeat(100 + i).split(' ').zip(0..30)",
        "print(f'{i:300}'.trim())",
        "list.push(try { 'x'.repeat(700).absent } catch e { e.kind })",
        "list.push(try { budget(i * 100, () => 'x'.repeat(2000).upper().len()) } catch e { e.kind })",
        "list.push(force(lazy deep(i * 2)))",
    ];
    check_each(operations.map(|operation| (operation.to_owned(), operation)), |operation| {
        let script = compile(&format!(
            "fn deep(n) {{ if n == 0 {{ [] }} else {{ [n].map(_ => deep(n - 1).len()) }} }}
            var [list, map] = [[], {{}}]
            for i in 0..12 {{ 'garbage'.repeat(i * 37 % 200); {operation}\n print(cost()) }}
            [list, map]"
        ));
        let whole = script.run(Mode::DEFAULT, Limits::DEFAULT);
        assert_eq!(whole.kind(), None);
        let limits = std::iter::successors(Some(5_000), |memory| Some(memory + memory / 16));
        limits
            .take_while(|&memory| memory < 60_000)
            .for_each(|memory| check_memory(&script, Limits::DEFAULT, &whole, memory));
    });
}

/// A script of so many bytes.
fn padded(script: &str, bytes: usize) -> String {
    format!("{script}//{}", "x".repeat(bytes - script.len() - 2))
}

/// The module `n` imports `n - 1`, and the module `0` has this many bytes.
struct Chain(usize);

impl Host for Chain {
    fn locate(&self, path: &str, _: &str) -> Result<String, String> {
        Ok(path.to_owned())
    }

    fn load(&self, name: &str) -> Result<String, String> {
        Ok(match name.parse::<u32>().unwrap() {
            0 => padded("let count = 1", self.0),
            number => format!("import '{}' as inner\nlet count = inner.count + 1", number - 1),
        })
    }
}

fn importing(source: &str, host: &Chain) -> Result<String, &'static str> {
    let script = Script::with_host("script.toll", source, host).map_err(|error| error.kind)?;
    Ok(script.run(Mode::DEFAULT, Limits::DEFAULT).result.unwrap())
}

#[test]
fn source_size_counts_a_script_with_its_imports() {
    const MOST: usize = SourceMap::MOST_BYTES;
    let alone = |bytes| importing(&padded("7", bytes), &Chain(0));
    assert_eq!((alone(MOST), alone(MOST + 1)), (Ok("7".into()), Err("compile")));
    let shared = |bytes| importing(&padded("import '0' as m\nm.count", 100), &Chain(bytes - 100));
    assert_eq!((shared(MOST), shared(MOST + 1)), (Ok("1".into()), Err("compile")));
}

#[test]
fn imports_nest_32_deep() {
    let chain = |modules: u32| importing(&format!("import '{}' as m\nm.count", modules - 1), &Chain(20));
    assert_eq!((chain(32), chain(33)), (Ok("32".into()), Err("compile")));
}
