//! The host drives, and `spawn` has several calls under way at once.

use tollgate::{Declaration, Engine, ErrorKind, HostError, Limits, Literal, Price, Progress, Schema, Value};
use tollgate_vm::heap::Collecting;

use crate::{SCRIPTS, answer, end_of, finish, step, tools, vm, vm_of, waiting};

#[test]
fn a_request_tells_its_function_arguments_place_and_cost() {
    let mut vm = vm("let a = 1\n  echo(a, 'b')");
    vm.start(&()).unwrap();
    let [request] = &waiting(&mut vm)[..] else { panic!() };
    assert_eq!((request.id(), request.function(), request.arguments()), (0, "echo", &[1.into(), "b".into()][..]));
    assert_eq!((request.location().to_string(), request.cost()), ("test.toll:2:3".to_owned(), vm.cost()));
    assert_eq!(request.to_string(), r#"echo(1, "b")"#);
    assert_eq!(waiting(&mut vm).len(), 1);
    assert_eq!(vm.cost(), request.cost());
    vm.reply(0, "done").unwrap();
    assert_eq!(vm.reply(0, "again").unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(finish(&mut vm).0, r#""done""#);
}

#[test]
fn spawned_calls_are_all_open_at_once() {
    let mut vm = vm(SCRIPTS[0]);
    vm.start(&()).unwrap();
    assert_eq!(waiting(&mut vm).iter().map(ToString::to_string).collect::<Vec<_>>(), ["get(1)", "get(2)", "get(3)"]);
    assert_eq!(finish(&mut vm).0, "[0.00, 1.50, 4.50]");
}

#[test]
fn no_order_of_replies_changes_a_result_or_a_cost() {
    let mut random = fastrand::Rng::with_seed(15);
    for (source, round) in SCRIPTS.iter().flat_map(|source| (0..24).map(move |round| (source, round))) {
        let collecting = [Collecting::default(), Collecting::Always, Collecting::Often][round % 3];
        let mut vm = vm_of(&tools().collecting(collecting).optimize(random.bool()).build(), source);
        vm.set_limits(Limits::default().in_flight(random.usize(..5)));
        vm.set_profiling(random.bool());
        vm.start(&()).unwrap();
        let end = loop {
            let is_waiting = match step(&mut vm, [1, 7, 200, u64::MAX][random.usize(..4)]) {
                Ok(requests) => requests.is_some(),
                Err(end) => break end,
            };
            let mut open: Vec<_> = vm.requests().cloned().collect();
            assert!(open.len() <= vm.limits().in_flight.max(1));
            random.shuffle(&mut open);
            let count = random.usize(usize::from(is_waiting)..=open.len());
            open[..count].iter().for_each(|request| answer(&mut vm, request));
        };
        assert_eq!(end, end_of(source), "{source}");
        assert!(vm.profile().is_none_or(|profile| profile.lines().iter().map(|line| line.cost).sum::<u64>() == end.2));
    }
}

#[test]
fn the_limit_is_exact_with_replies_that_are_never_forced() {
    for source in &SCRIPTS[..3] {
        let (whole, mut vm) = (end_of(source), vm(source));
        for (limit, is_enough) in [(whole.2, true), (whole.2 - 1, false)] {
            vm.set_limits(Limits::default().cost(limit));
            vm.start(&()).unwrap();
            let end = finish(&mut vm);
            assert_eq!((end == whole, end.2), (is_enough, limit));
        }
    }
}

#[test]
fn a_reply_is_paid_for_once_by_its_size() {
    // A row is a map, two keys of 2 and 5 bytes, and two values: 12 in all. The list is one more.
    let price = |rows: u64| 5 + 3 * (1 + 12 * rows).div_ceil(2);
    for form in
        ["get(N); 0", "force(spawn(get, N)); 0", "let t = spawn(get, N); force(t); force(t); 0", "spawn(get, N); 0"]
    {
        let [none, nine] = ["0", "9"].map(|rows| end_of(&form.replace('N', rows)).2);
        assert_eq!(nine - none, price(9) - price(0), "{form}");
    }
}

#[test]
fn a_failure_is_raised_at_each_force_and_only_there() {
    let caught = r#"{"kind": "host", "message": "no such rows", "data": [404, -1]}"#;
    assert_eq!(
        end_of("let t = spawn(get, -1)\n[1, 2].map(_ => try { force(t) } catch e { e })").0,
        format!("[{caught}, {caught}]")
    );
    assert_eq!(end_of("spawn(get, -1)\n'unseen'").0, r#""unseen""#);
    assert_eq!(end_of("try { get(-1) } catch e { match e { {data: [404, n]} => n } }").0, "-1");
    let mut vm = vm("let t = spawn(get, -1)\n\nforce(t)");
    vm.start(&()).unwrap();
    waiting(&mut vm);
    vm.fail(0, "gone").unwrap();
    assert_eq!(vm.step::<()>(u64::MAX).unwrap_err().to_string(), "test.toll:3:1: gone");
}

#[test]
fn a_call_that_is_wrong_is_refused_at_the_spawn() {
    for (source, message) in [
        ("spawn(get)", "`get` takes 1 argument, not 0"),
        ("spawn(get, 'a')", r#"`get`, n: expected an integer, found "a""#),
        ("spawn(() => get(1))", "`spawn` needs a function of the host's, not any other"),
    ] {
        assert_eq!(end_of(source).0, format!("type: {message}"));
    }
}

#[test]
fn a_run_finishes_only_once_every_call_is_answered() {
    let mut vm = vm("spawn(echo, 1)\nspawn(echo, 2)\n['a long result']");
    vm.start(&()).unwrap();
    for id in [1, 0] {
        assert_eq!(waiting(&mut vm).len(), id + 1);
        vm.reply(id as u64, &()).unwrap();
    }
    assert_eq!(finish(&mut vm).0, r#"["a long result"]"#);
}

#[test]
fn a_run_that_stops_tells_which_calls_were_open() {
    let mut vm = vm("spawn(echo, 1)\necho(2)\nspawn(echo, 3)\nassert(false)");
    vm.start(&()).unwrap();
    waiting(&mut vm);
    vm.reply(1, &()).unwrap();
    let error = vm.step::<()>(u64::MAX).unwrap_err();
    assert_eq!(error.open_requests().iter().map(ToString::to_string).collect::<Vec<_>>(), ["echo(1)", "echo(3)"]);
    assert_eq!(vm.reply(0, &()).unwrap_err().kind(), ErrorKind::Usage);

    vm.start(&()).unwrap();
    waiting(&mut vm);
    vm.fail(0, HostError::abort("enough")).unwrap();
    let error = vm.step::<()>(u64::MAX).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Aborted, "enough"));

    vm.start(&()).unwrap();
    waiting(&mut vm);
    vm.cancel_handle().cancel();
    let error = vm.step::<()>(u64::MAX).unwrap_err();
    assert_eq!((error.kind(), error.open_requests().len()), (ErrorKind::Cancelled, 2));
}

#[test]
fn a_call_past_the_cap_waits_for_any_answer() {
    let mut vm = vm("(0..4).map(n => spawn(echo, n)).map(force)");
    vm.set_limits(Limits::default().in_flight(2));
    vm.start(&()).unwrap();
    for (answered, open) in [(1, [0, 1]), (2, [0, 2]), (3, [0, 3])] {
        assert_eq!(waiting(&mut vm).iter().map(|request| request.id()).collect::<Vec<_>>(), open);
        vm.reply(answered, &answered).unwrap();
    }
    assert_eq!(finish(&mut vm).0, "[[0], 1, 2, 3]");
}

#[test]
fn large_arguments_are_not_all_held_at_once() {
    let mut vm = vm("let big = 'x'.repeat(200_000)\n(0..50).each(_ => spawn(echo, big))");
    vm.set_limits(Limits::default().memory(1 << 20));
    vm.start(&()).unwrap();
    assert_eq!(waiting(&mut vm).len(), 2);
}

#[test]
fn a_reply_that_cannot_be_taken_leaves_its_request_open() {
    let program = tools().build().compile("test.toll", "get(1)").unwrap().with_schema(&Schema::any());
    let mut vm = tollgate::Vm::new(&program, Limits::default().memory(1 << 20));
    vm.start(&()).unwrap();
    waiting(&mut vm);
    let misfit = vm.reply(0, "rows").unwrap_err();
    assert!(misfit.kind() == ErrorKind::Input && misfit.message().starts_with("`get`, reply: expected"), "{misfit}");
    assert_eq!(vm.reply(0, &vec![0; 1 << 20]).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(finish(&mut vm).0, r#"[{"id": 0, "price": 0.00}]"#);
}

#[test]
fn only_stepping_can_call_a_function_with_no_body() {
    let error = vm("get(1)").run::<Value>(&()).unwrap_err();
    assert_eq!(error.message(), "`get` has no body");
    let mut vm = vm("get(1)");
    vm.start(&()).unwrap();
    waiting(&mut vm);
    assert_eq!(vm.resume::<()>(100).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_function_with_a_body_can_be_spawned() {
    let half = |n: u32| if n.is_multiple_of(2) { Ok(n / 2) } else { Err(HostError::new("odd").with_data(&n)) };
    for collecting in [Collecting::Always, Collecting::Often] {
        let engine = Engine::builder().function("half", Price::flat(1), half).collecting(collecting).build();
        let mut vm = vm_of(&engine, "[4, 3].map(n => spawn(half, n)).map(t => try { force(t) } catch e { [e.data] })");
        assert_eq!(vm.run::<Literal>(&()).unwrap().value.0, "[2, [3]]");
    }
}

#[test]
fn a_thunk_outlives_the_call_that_spawned_it() {
    let source = "var t = null\nfn ask(ok) { t = spawn(get, 9); assert(ok) }\nfn take() { force(t).len() }";
    let mut vm = vm(source);
    vm.load(&()).unwrap();
    vm.start_call("ask", (true,)).unwrap();
    finish(&mut vm);
    let [first, second] = [(); 2].map(|()| vm.call::<u8>("take", ()).unwrap());
    assert_eq!((first.value, first.cost), (9, second.cost));
    vm.start_call("ask", (false,)).unwrap();
    finish(&mut vm);
    let error = vm.call::<u8>("take", ()).unwrap_err();
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Host, "this call has no reply, and what spawned it is not running")
    );
}

#[test]
fn replies_that_nothing_holds_are_freed() {
    let note = Declaration::new("note", Price::flat(1_000));
    let mut vm = vm_of(&Engine::builder().declare(note).build(), "for _ in 0..400 { spawn(note) }");
    vm.set_limits(Limits::default().memory(1 << 20));
    vm.start(&()).unwrap();
    while let Progress::Waiting(requests) = vm.step::<()>(u64::MAX).unwrap() {
        requests.iter().for_each(|request| vm.reply(request.id(), &"x".repeat(10_000)).unwrap());
    }
    assert_eq!(vm.requests().len(), 0);
}

#[tokio::test]
async fn a_reply_that_a_budget_refuses_costs_the_same_whoever_gives_it() {
    let declared = || {
        Declaration::new("f", Price::flat(10)).reply_price(Price::flat(100_000)).returns(Schema::any().max_input(10))
    };
    let source = "(0..3).map(_ => try { budget(500, () => f()) } catch e { e.kind })";
    let plain = vm_of(&Engine::builder().define(declared(), || 1).build(), source).run::<Literal>(&()).unwrap();
    let mut later = vm_of(&Engine::builder().define_async(declared(), || async { 1 }).build(), source);
    let mut stepped = vm_of(&Engine::builder().declare(declared()).build(), source);
    stepped.start(&()).unwrap();
    assert_eq!([later.run_async::<Literal>(&()).await.unwrap().cost, finish(&mut stepped).2], [plain.cost; 2]);
    assert!(plain.cost <= stepped.program().estimate(&Schema::any()).bound().unwrap() && plain.cost < 3_000);
}
