//! Sessions: what entries keep, what a failed one leaves, and what a console is told.

use tollgate::{Engine, ErrorKind, Json, Limits, Literal, Price, Session};

fn session_of(engine: &Engine, entries: &[&str]) -> Session {
    let mut session = Session::new(engine, Limits::default().memory(1 << 20));
    entries.iter().for_each(|entry| _ = shown(&mut session, entry));
    session
}

fn session(entries: &[&str]) -> Session {
    session_of(&Engine::new(), entries)
}

#[track_caller]
fn shown(session: &mut Session, entry: &str) -> String {
    session.run::<Literal>(entry).unwrap().value.0
}

#[track_caller]
fn failure(session: &mut Session, entry: &str) -> ErrorKind {
    session.run::<Literal>(entry).unwrap_err().kind()
}

#[test]
fn an_entry_leaves_its_variables_as_they_are_wherever_it_returns() {
    let many: String = (0..12).map(|index| format!("var v{index} = 0; v{index} += {index}\n")).collect();
    for (entry, asked, wanted) in [
        ("var n = 0; for i in 1..=4 { n += i }", "n += 1; n", "11"),
        ("var n = 0; while true { n += 1; try { if n == 3 { return 0 } } catch { } }", "n", "3"),
        ("var n = 1; if n > 0 { n += 1; 'yes' } else { 'no' }", "n", "2"),
        ("var n = 1; n += 1; var n = [n]; n = n + n", "n", "[2, 2]"),
        ("var n = 1; let read = () => n; n = 5", "n += 1; read()", "6"),
        (&many, "[v1, v11]", "[1, 11]"),
    ] {
        assert_eq!(shown(&mut session(&[entry]), asked), wanted, "{entry}");
    }
    let mut session = session(&["var early = 1; early = 2; if early > 1 { return 0 }; var late = 1; late = 2"]);
    assert_eq!((shown(&mut session, "early"), failure(&mut session, "late")), ("2".into(), ErrorKind::Value));
}

#[test]
fn entries_run_once_and_a_function_keeps_the_names_that_it_saw() {
    let mut session = session(&["var n = 1; print('once')", "fn next() { n += 1; n }", "next()", "let n = 'new'"]);
    let outcome = session.run::<Literal>("[next(), n]").unwrap();
    assert_eq!((&*outcome.value.0, &*outcome.output), (r#"[3, "new"]"#, ""));
}

#[test]
fn a_failed_entry_defines_nothing_but_keeps_its_changes() {
    let mut session = session(&["var n = 1", "fn f() { 'old' }"]);
    assert_eq!(failure(&mut session, "n = 2; let m = 3; let n = 4; fn f() { 'new' }; [][0]"), ErrorKind::Index);
    assert_eq!(failure(&mut session, "m"), ErrorKind::Compile);
    assert_eq!(shown(&mut session, "[n, f()]"), r#"[2, "old"]"#);
}

#[test]
fn each_entry_has_the_whole_limit_and_pays_for_its_value() {
    let mut session = session(&["let items = (0..100).to_list()", "lazy let sum = items.sum(n => n)"]);
    let cost = session.run::<Literal>("items").unwrap().cost;
    session.set_limits(session.limits().cost(cost));
    assert!(session.run::<Literal>("items").is_ok() && session.run::<Literal>("items").is_ok());
    session.set_limits(session.limits().cost(cost - 1));
    assert_eq!(failure(&mut session, "items"), ErrorKind::Cost);
    assert_eq!(shown(&mut session, "items.len()"), "100");

    session.set_limits(session.limits().cost(100));
    assert_eq!(failure(&mut session, "sum"), ErrorKind::Cost);
    session.set_limits(session.limits().cost(u64::MAX));
    assert_eq!(shown(&mut session, "sum"), "4950");
}

#[test]
fn memory_comes_back_from_a_stop_and_from_a_name_defined_again() {
    let mut session = session(&["let kept = ['a', 'long enough for the heap']"]);
    for _ in 0..3 {
        assert_eq!(
            failure(&mut session, "let all = []; fn add() { all.push([1]) }; while true { add() }"),
            ErrorKind::Memory
        );
        assert_eq!(failure(&mut session, "fn down(n) { down(n) }; down(0)"), ErrorKind::Memory);
    }
    for _ in 0..10 {
        shown(&mut session, "let text = 'x'.repeat(400_000)");
    }
    shown(&mut session, "var full = []");
    assert_eq!(failure(&mut session, "while true { full.push([1]) }"), ErrorKind::Memory);
    shown(&mut session, "full = []");
    assert_eq!(shown(&mut session, "[kept[1].len(), (text + '!').len()]"), "[24, 400001]");
}

#[test]
fn a_handle_stops_one_entry() {
    let mut session = session(&["let n = 1"]);
    session.cancel_handle().cancel();
    assert_eq!(failure(&mut session, "while true {}"), ErrorKind::Cancelled);
    let handle = session.cancel_handle();
    assert_eq!(failure(&mut session, "1 +"), ErrorKind::Compile);
    handle.cancel();
    assert_eq!(shown(&mut session, "n"), "1");
}

#[test]
fn a_module_runs_once_unless_its_entry_failed() {
    let engine = Engine::builder().resolver(|_: &str| Ok("print('ran'); let rate = [25]".to_owned())).build();
    let mut session = session_of(&engine, &[]);
    assert_eq!(session.run::<()>("import 'tax' as tax; [][0]").unwrap_err().output(), "ran\n");
    assert_eq!(session.run::<()>("import 'tax' as tax").unwrap().output, "ran\n");
    assert_eq!(session.run::<()>("import 'tax' as again").unwrap().output, "");
    assert_eq!(shown(&mut session, "tax.rate + again.rate"), "[25, 25]");
    assert_eq!(session.complete("tax.r").words, ["rate"]);
}

#[test]
fn the_host_s_values_and_input_reach_entries() {
    let engine = Engine::builder().constant("limits", [1, 2]).global("user").build();
    let mut session = session_of(&engine, &["fn both() { [input, user] }"]);
    session.set_input(&Json("{\"a\": 1}")).unwrap();
    session.set_global("user", "ada").unwrap();
    assert_eq!(session.set_input(&Json("{")).unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(shown(&mut session, "both() + limits"), r#"[{"a": 1}, "ada", 1, 2]"#);
}

#[tokio::test]
async fn an_entry_may_wait_and_one_that_is_dropped_has_failed() {
    let engine = Engine::builder().async_function("double", Price::flat(1), |n: i64| async move { n * 2 }).build();
    let mut session = session_of(&engine, &[]);
    session.run_async::<()>("let n = double(21)").await.unwrap();
    tokio::select! {
        biased;
        _ = session.run_async::<()>("let n = 0; while true {}") => unreachable!(),
        () = async {} => {}
    }
    assert_eq!(shown(&mut session, "n"), "42");
}

#[test]
fn names_fields_and_methods_are_completed() {
    let session = session(&[
        "struct Line(sku, size) { fn subtotal(self) { 1 } }",
        "let größe = {lines: Line('a', [1]), 'no name': 1, list: 2}",
        "lazy let later = {a: 1}",
    ]);
    for (typed, words) in [
        ("1 + grö", &["größe"][..]),
        ("größe.l", &["len", "lines", "list"]),
        ("größe.n", &[]),
        ("größe?.lines.s", &["size", "sku", "subtotal"]),
        ("größe.lines.size.sor", &["sorted", "sorted_by"]),
        ("'a'.tr", &["trim", "trim_end", "trim_start"]),
        ("later.a", &["add_days", "add_months", "all", "any"]),
        ("[1].map(whole => wh", &["while", "whole"]),
        ("[1].map(whole => 0) + wh", &["while"]),
        ("fn f(sole) {\r\n  let [_, solo] = sol", &["sole"]),
        ("[1].map(größe => größe.lin", &["lines"]),
        ("größe => größe.lis", &[]),
        ("f'{sq", &["sqrt"]),
        ("'sq", &[]),
        ("// sq", &[]),
    ] {
        assert_eq!(session.complete(typed).words, words, "{typed}");
    }
    assert_eq!((session.complete("größe.").start, session.complete("größe.li").start), (8, 8));
}

#[test]
fn help_knows_builtins_the_host_and_the_session() {
    let engine = Engine::builder().function("vat", Price::by_size(1200, 3, 8), |_: &str| 25).build();
    let session = session_of(&engine, &["struct P(x, y)", "var n = [1]"]);
    for (name, part) in [
        ("slice", "list.slice(from, to?), range.slice(from, to?)\n"),
        ("string.slice", "  Price: "),
        ("vat", "Price: 1,200, and handing over its arguments.\n    + 3 per 8 units"),
        ("P", "struct P(x, y)\n"),
        ("n", "var n\n  It is the list [1].\n"),
        ("PI", "radians"),
    ] {
        assert!(session.help(name).unwrap().contains(part), "{name}");
    }
    assert!(!session.help("string.slice").unwrap().contains("list"));
    assert_eq!(session.help("slcie").unwrap_err().help(), Some("did you mean `slice`?"));
}

#[test]
fn inspecting_an_entry_keeps_nothing() {
    let mut session = session(&["fn earlier() { 1 }"]);
    let names: Vec<_> = session.inspect("fn f() { earlier() }").unwrap().graphs().into_iter().map(|g| g.name).collect();
    assert_eq!(names, ["<top level>", "f"]);
    assert_eq!(failure(&mut session, "f()"), ErrorKind::Compile);
}

#[test]
fn naming_another_host_value_leaves_the_earlier_ones_as_they_are() {
    let engine = Engine::builder().constant("SEEN", [0]).constant("MAX", 5).global("tags").global("plan").build();
    let mut session = session_of(&engine, &[]);
    session.set_global("tags", [7]).unwrap();
    session.set_global("plan", "free").unwrap();
    shown(&mut session, "tags.push(8); SEEN.push(1)");
    assert_eq!(shown(&mut session, "[MAX, plan, tags, SEEN]"), r#"[5, "free", [7, 8], [0, 1]]"#);
}

#[test]
fn the_names_of_a_host_a_module_and_an_earlier_entry_come_before_builtins() {
    let engine = Engine::builder()
        .function("in_network", Price::flat(1), |name: String| name == "office")
        .resolver(|_: &str| Ok("fn clamp(x) { 'module' }\nlet glob = clamp(in_network('home'))".to_owned()))
        .build();
    let mut session = session_of(&engine, &["let quantity = 3", "fn trunc(x) { 'entry' }", "import 'm' as m"]);
    let names = "[in_network('office'), quantity, trunc(1.5), m.clamp(1), m.glob, clamp(5, 0, 1)]";
    assert_eq!(shown(&mut session, names), r#"[true, 3, "entry", "module", "module", 1]"#);
}
