//! A new version of a plugin, with the variables of the old.

use tollgate::{ErrorKind, Limits, Step, Vm};

use crate::{COLLECTING, call, game, loaded, loaded_by, vm_of, world};

fn reload(vm: &mut Vm, source: &str) -> Vec<String> {
    let losses = vm.reload(&game().build().compile("new.toll", source).unwrap(), &()).unwrap().value;
    losses.iter().map(ToString::to_string).collect()
}

#[test]
fn data_keeps_its_sharing_its_cycles_and_its_types() {
    let version = |norm: &str| {
        format!(
            "struct P(x, y) {{ fn norm(self) {{ {norm} }} }}
            fn double(n) {{ n * {} }}
            let all = []
            var ring = null
            fn fill() {{
              ring = {{at: time('2025-03-01T11:00:00Z').in_zone('Europe/Paris'), 'a long key': 1.50d, 7: 0..3}}
              ring.self = ring
              let done = lazy [ring]
              force(done)
              all.extend([P(3, ring), ring, make(8), regex('a+'), duration('PT1H'), done, double, P, abs, make])
            }}
            fn show() {{
              let [p, r, e, re, d, t, f, s, b, m] = all
              [p.norm(), same(p.y, r), same(r.self, ring), r.at.hour(), r['a long key'], r[7], e.hp, re, d.hours(), same(force(t)[0], r), f(1), s(1, 2), b(-1), m(4).hp]
            }}",
            norm.len()
        )
    };
    for collecting in COLLECTING {
        let mut vm = loaded_by(game().collecting(collecting), &version("1"));
        call(&mut vm, "fill");
        let before = call(&mut vm, "show");
        let program = game().function("shift", tollgate::Price::flat(1), || ()).collecting(collecting).build();
        let program = program.compile("new.toll", &format!("struct Other(a)\nfn first() {{}}\n{}", version("self.x")));
        assert_eq!(vm.reload(&program.unwrap(), &()).unwrap().value, []);
        assert_eq!(before, r#"[1, true, true, 12, 1.50, 0..3, 8, regex("a+"), 1.0, true, 1, P(1, 2), 1, 4]"#);
        assert_eq!(call(&mut vm, "show"), before.replacen('1', "3", 1).replace("true, 1, P", "true, 6, P"));
        vm.collect();
        assert_eq!(world(&mut vm).alive(), 1);
    }
}

#[test]
fn an_edited_let_takes_its_new_value_and_so_does_one_that_uses_it() {
    let version = |size: u32, gap: &str| {
        format!(
            "let SIZE = {size}\nlet grid = [0].repeat(SIZE)\nlet seen = {{SIZE: 0,{gap}}}\nvar turns = {size}
            let step = n => n + {size}
            fn go() {{ grid[0] += 1; seen.SIZE += 1; turns = step(turns); [grid, seen.SIZE, turns] }}"
        )
    };
    let mut vm = loaded(&version(1, ""));
    assert_eq!(call(&mut vm, "go"), "[[1], 1, 2]");
    assert_eq!(reload(&mut vm, &version(1, " // a note\n")), [""; 0]);
    assert_eq!(call(&mut vm, "go"), "[[2], 2, 3]");
    assert_eq!(reload(&mut vm, &version(2, "")), ["grid: its declaration has changed, so it starts anew"]);
    assert_eq!(call(&mut vm, "go"), "[[1, 0], 3, 5]");
}

#[test]
fn what_cannot_be_kept_is_reported_and_the_rest_is_kept() {
    let old = "struct P(x, y)\nstruct Gone(a)\nvar [p, shared, a, b, c, d, dropped] = [P(1, 2), [], 0, 0, 0, 0, 0]
        fn fill() { shared.push(1); a = [shared, [n => n + dropped]]; b = {g: Gone(1)}; c = lazy 1; d = [a]; p.x = 5 }";
    let mut vm = loaded(old);
    call(&mut vm, "fill");
    let new = "struct P(z, x)\nvar [p, shared, a, b, c, d] = [0, 0, 0, 0, 0, 0]\nfn show() { [p, shared, a, b, c, d] }";
    let losses = [
        "P.y: the new version has no such field",
        "P.z: the field is new, and is null in the structs that were kept",
        "a: it holds a function that the new version has no name for, so it starts anew",
        "b: it holds a `Gone`, which the new version lacks, so it starts anew",
        "c: it holds a thunk that has not been forced, so it starts anew",
        "d: it holds a function that the new version has no name for, so it starts anew",
        "dropped: the new version keeps no such variable",
    ];
    assert_eq!(reload(&mut vm, new), losses);
    assert_eq!(call(&mut vm, "show"), "[P(null, 5), [1], 0, 0, 0, 0]");
}

#[test]
fn the_variables_of_modules_are_kept() {
    let engine = |rate: u32| {
        game().resolver(move |_: &str| {
            Ok(format!("let RATE = {rate}\nvar _calls = 0\nfn next() {{ _calls += 1; _calls }}"))
        })
    };
    let source = "import 'lib' as lib\nlet twice = [lib.RATE * 2]\nfn go() { [lib.next(), twice] }";
    let mut vm = loaded_by(engine(1), source);
    call(&mut vm, "go");
    let losses = vm.reload(&engine(4).build().compile("test.toll", source).unwrap(), &()).unwrap().value;
    assert!(losses.iter().map(|loss| &loss.name).eq(["lib:RATE", "twice"]));
    assert_eq!(call(&mut vm, "go"), "[2, [8]]");
}

#[test]
fn a_version_that_fails_leaves_the_old_one_untouched() {
    let engine = || game().global("speed");
    let mut vm = crate::vm_of(engine(), "var n = 0\non(() => n)\nfn work() { for _ in 0..100 { n += speed }; n }");
    vm.set_global("speed", 2).unwrap();
    vm.load(&()).unwrap();
    vm.start_call("work", ()).unwrap();
    assert_eq!(vm.resume::<u32>(50).unwrap(), Step::Paused);
    let broken = engine().build().compile("new.toll", "var n = 5\non(() => n)\nthrow speed").unwrap();
    assert_eq!(vm.reload(&broken, &()).unwrap_err().thrown(), Some(&2.into()));
    assert!(matches!(vm.resume::<u32>(u64::MAX).unwrap(), Step::Finished(outcome) if outcome.value == 200));
    let stale = |vm: &mut Vm| world(vm).handlers.iter().map(|handler| handler.is_stale()).collect::<Vec<_>>();
    assert_eq!(stale(&mut vm), [false, true]);

    let mended =
        game().global("other").global("speed").build().compile("new.toll", "var n = 5\non(() => n + speed)").unwrap();
    vm.reload(&mended, &()).unwrap();
    assert_eq!(stale(&mut vm), [true, true, false]);
    let handler = world(&mut vm).handlers[2].clone();
    assert_eq!(vm.invoke::<u32>(&handler, ()).unwrap().value, 202);
}

#[test]
fn deep_and_shared_data_is_copied_once_within_the_new_limit() {
    let source = "var [deep, wide] = [null, [1]]
        fn fill() { for _ in 0..100_000 { deep = [deep] }; for _ in 0..60 { wide = [wide, wide] } }
        fn depth() { var [n, at] = [0, deep]; while at != null { at = at[0]; n += 1 }; [n, same(wide[0], wide[1])] }";
    let mut old = loaded(source);
    call(&mut old, "fill");
    let mut new = vm_of(game(), source);
    assert_eq!(new.keep_variables_of(&old).unwrap_err().kind(), ErrorKind::Usage);
    new.set_limits(Limits::default().memory(1 << 20));
    new.load(&()).unwrap();
    assert_eq!(new.keep_variables_of(&old).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(reload(&mut old, source), [""; 0]);
    assert_eq!(call(&mut old, "depth"), "[100000, true]");
}

#[test]
fn what_the_new_top_level_takes_from_a_kept_variable_is_the_kept_part() {
    let source = "struct Team(players)\nlet teams = {red: Team([{hp: 10, body: make(5)}])}\nlet log = []
        for p in teams.red.players { let body = p.body; on(d => { p.hp -= d; body.hit(d) }) }
        fn appender(list) { it => list.push(it) }\nlet add = appender(log)
        fn get() { add(1); let p = teams.red.players[0]; [p.hp, p.body.hp, log] }";
    for collecting in COLLECTING {
        let hit = |vm: &mut Vm, points: u8| {
            let handler = world(vm).handlers.pop().unwrap();
            vm.invoke::<i8>(&handler, (points,)).unwrap();
        };
        let mut vm = loaded_by(game().collecting(collecting), source);
        hit(&mut vm, 1);
        assert_eq!(call(&mut vm, "get"), "[9, 4, [1]]");
        let added = "let first = teams.red.players[0]\nlet w = {log}\nfn more() { [first.hp, same(w.log, log)] }";
        let program = game().collecting(collecting).build().compile("new.toll", &format!("{source}\n{added}"));
        let losses = vm.reload(&program.unwrap(), &()).unwrap().value;
        assert!(losses.iter().map(|loss| &loss.name).eq(["add"]));
        hit(&mut vm, 5);
        assert_eq!([call(&mut vm, "get"), call(&mut vm, "more")], ["[4, -1, [1, 1]]", "[4, true]"]);
    }
}

#[test]
fn kept_data_undoes_neither_an_edit_nor_the_new_input() {
    let version = |n: u8| {
        let source = format!(
            "var early = {{}}\nlet RATES = {{all: [{n}]}}\nearly.rates = RATES\nvar late = {{all: RATES.all}}\nlet part = input.part
            fn get() {{ [early.rates.all, RATES.all, late.all, part, input.part] }}"
        );
        game().build().compile("a.toll", &source).unwrap()
    };
    let mut vm = Vm::new(&version(1), Limits::default());
    vm.load(&tollgate::Json(r#"{"part": [3]}"#)).unwrap();
    vm.reload(&version(2), &tollgate::Json(r#"{"part": [4]}"#)).unwrap();
    assert_eq!(call(&mut vm, "get"), "[[1], [2], [1], [3], [4]]");
}

#[test]
fn a_function_is_known_by_its_own_name() {
    let version = |start: &str| {
        format!(
            "fn idle() {{ 1 }}\nfn chase() {{ 2 }}\nlet start = {start}\nvar state = idle\nfn get() {{ [state(), start()] }}"
        )
    };
    let mut vm = loaded(&version("idle"));
    assert_eq!(reload(&mut vm, &version("chase")), [""; 0]);
    assert_eq!(call(&mut vm, "get"), "[1, 2]");
}

#[test]
fn a_line_end_is_an_edit_if_it_changes_the_meaning_and_a_quote_is_none() {
    let version = |gap: &str, quote: char| {
        format!("let a = if true {{ let x = [7]; x{gap}[0] }}\nlet b = [{quote}b{quote}]\nfn get() {{ b.push(a); b }}")
    };
    let mut vm = loaded(&version("\n", '\''));
    call(&mut vm, "get");
    assert_eq!(reload(&mut vm, &version("", '"')), ["a: its declaration has changed, so it starts anew"]);
    assert_eq!(call(&mut vm, "get"), r#"["b", [0], 7]"#);
}

#[test]
fn a_paused_call_is_not_cut_off_within_a_pass() {
    let source = "var [a, b] = [0, 0]\nfn work() { while true { a -= 1; b += 1 } }\nfn sum() { a + b }";
    for slice in 1..60 {
        let mut vm = loaded(source);
        vm.start_call("work", ()).unwrap();
        assert_eq!(vm.resume::<()>(slice).unwrap(), Step::Paused);
        reload(&mut vm, source);
        assert_eq!(call(&mut vm, "sum"), "0");
    }
}
