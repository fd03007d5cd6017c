//! What an error carries, and how it reads.

use tollgate::{Engine, ErrorKind, Limits, Price, Program};

use crate::{error_of, vm};

#[test]
fn a_failure_has_its_kind_place_trace_cost_and_output() {
    let error = error_of(&mut vm("fn inner(n) {\n  10 / n\n}\nfn outer() { [inner(0)] }\nprint('before')\nouter()"));
    assert_eq!((error.kind(), error.output()), (ErrorKind::Arithmetic, "before\n"));
    assert_eq!(error.to_string(), "test.toll:2:6: division by zero");
    let trace: Vec<_> = error.trace().iter().map(|frame| (&*frame.function, frame.location.line)).collect();
    assert_eq!(trace, [("inner", 2), ("outer", 4), ("<top level>", 6)]);
    assert!(error.cost() > error.trace()[1].cost && error.trace()[1].cost > error.trace()[0].cost);
    let report = error.render(false);
    assert!(report.contains("10 / n") && report.contains("in outer at test.toll:4:"), "{report}");
    assert!(!report.contains('\x1b') && error.render(true).contains('\x1b'));
}

#[test]
fn an_uncaught_throw_carries_its_value() {
    let error = error_of(&mut vm("throw {code: 402}"));
    assert_eq!((error.kind(), error.thrown().unwrap()["code"].as_int()), (ErrorKind::Thrown, Some(402)));
    let error = error_of(&mut vm("throw x => x"));
    assert_eq!((error.kind(), error.thrown()), (ErrorKind::Thrown, None));
}

#[test]
fn a_stop_names_the_loop_and_its_pass() {
    let mut vm = vm("fn spin() {\n  while true {}\n}\nfor i in 0..5 {\n  if i == 2 { spin() }\n}");
    vm.set_limits(Limits::default().cost(10_000));
    let error = error_of(&mut vm);
    assert_eq!((error.kind(), error.cost()), (ErrorKind::Cost, 10_000));
    let outer = &error.trace()[1].loops[0];
    assert_eq!((error.trace()[0].loops[0].location.line, outer.location.line, outer.pass), (2, 4, 3));
    let report = error.with_help("upgrade your plan").render(false);
    for part in ["in pass 3 of the loop at test.toll:4:", "spent 10,000", "help: upgrade your plan"] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn deep_recursion_is_folded() {
    let error = error_of(&mut vm("fn down(n) { 1 + down(n + 1) }\ndown(0)"));
    assert_eq!(error.kind(), ErrorKind::Depth);
    assert!(error.trace().len() <= 3 && error.trace().iter().any(|frame| frame.calls > 99_000), "{error:?}");
}

#[test]
fn a_compile_error_lists_every_fault() {
    let error = Engine::new().compile("a.toll", "let total = 1\ntotl + total\nnope").unwrap_err();
    let places: Vec<_> = error.diagnostics().iter().map(|one| one.location().to_string()).collect();
    assert_eq!((error.kind(), &places[..]), (ErrorKind::Compile, &["a.toll:2:1", "a.toll:3:1"].map(String::from)[..]));
    assert!(error.help().unwrap().contains("total"));
    assert_eq!(error.render(false).matches("error:").count(), 2);
}

#[test]
fn a_report_that_is_cut_short_says_so() {
    for (lines, kept, is_full) in [(49, 49, false), (50, 50, true), (500, 50, true)] {
        let compile = |line: &str| Engine::new().compile("a.toll", &line.repeat(lines));
        let [syntax, names] = ["let = 1\n", "nope\n"].map(|line| compile(line).unwrap_err());
        let program = compile("let unused = 1\n").unwrap();
        for found in [syntax.diagnostics(), names.diagnostics(), program.warnings()] {
            assert_eq!((found.len(), found[kept - 1].render(false).contains("there may be more")), (kept, is_full));
        }
    }
}

#[test]
fn warnings_stay_with_the_program() {
    let program = Engine::new().compile("a.toll", "let unused = 1\n2").unwrap();
    assert!(matches!(program.warnings(), [one] if one.message().contains("unused") && one.location().line == 1));
}

#[test]
fn a_call_with_the_wrong_number_of_arguments_is_warned_of() {
    let modules = |_: &str| Ok("fn on(net) { net }".to_owned());
    let engine = Engine::builder().function("vat", Price::flat(1), |net: f64| net).resolver(modules).build();
    let warned = |calls: &str| {
        let source = format!("import 'tax' as tax\n{calls}\nfn add(a, b) {{ a + b }}\nstruct Box(item)");
        let program = engine.compile("a.toll", &source).unwrap();
        program.warnings().iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(
        warned("print(add(1, 2), Box(1), vat(1), tax.on(1), round(1), round(1, 2), (vat => vat())(print))"),
        [""; 0]
    );
    assert_eq!(
        warned("add(1); Box(); vat(1, 2); tax.on(); round()"),
        [
            "a.toll:2:1: `add` takes 2 arguments, not 1",
            "a.toll:2:9: `Box` takes 1 argument, not 0",
            "a.toll:2:16: `vat` takes 1 argument, not 2",
            "a.toll:2:27: `on` takes 1 argument, not 0",
            "a.toll:2:37: `round(x, digits?)` cannot take 0 arguments",
        ]
    );
}

#[test]
fn source_has_a_limit() {
    let padded = |bytes: usize| Engine::new().compile("a.toll", &" ".repeat(bytes));
    assert!(padded(Program::MAX_SOURCE_BYTES).is_ok());
    assert!(padded(Program::MAX_SOURCE_BYTES + 1).unwrap_err().message().contains("too large"));
}

#[test]
fn a_session_that_is_full_says_so() {
    let mut session = tollgate::Session::new(&Engine::new(), Limits::default());
    let entry = format!("//{}", "-".repeat(Program::MAX_SOURCE_BYTES / 2));
    session.run::<()>(&entry).unwrap();
    assert!(session.run::<()>(&entry).unwrap_err().help().unwrap().starts_with("all the entries of a session count"));
}
