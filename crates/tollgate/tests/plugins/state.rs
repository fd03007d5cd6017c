//! Variables, memory, borrowed state, and events during a long call.

use tollgate::{Declaration, ErrorKind, Limits, Literal, Price, Progress, Step, Value, Vm};

use crate::{COLLECTING, World, call, game, loaded, loaded_by};

#[test]
fn the_host_reads_and_writes_variables_and_lists_names() {
    let source = "struct P(x)\nlet title = 'Snake'\nlet seen = {}\nvar lives = 3\nlazy let table = [1]\nlet twice = n => 2 * n\nfn go() { seen.a = lives; table }";
    let mut vm = loaded(source);
    assert!(vm.functions().eq(["go", "twice"]) && vm.variables().eq(["lives", "seen", "table"]));
    assert_eq!(vm.variable::<Value>("table").unwrap_err().message(), "table: it is lazy, and has not been used yet");
    vm.set_variable("lives", &[9]).unwrap();
    call(&mut vm, "go");
    assert_eq!(["seen", "table"].map(|name| vm.variable::<Literal>(name).unwrap().0), [r#"{"a": [9]}"#, "[1]"]);
    assert_eq!(vm.variable::<u8>("lives").unwrap_err().message(), "lives: expected u8, found a list");
    assert_eq!(vm.set_variable("seen", &1).unwrap_err().message(), "`seen` is a `let`, and only a `var` can be set");
    assert_eq!(vm.variable::<u8>("livs").unwrap_err().help(), Some("did you mean `lives`?"));
    assert!(vm.variable::<String>("title").unwrap_err().help().unwrap().contains("keep_variables"));

    let program = game().build().compiler().keep_variables(true).compile("test.toll", source).unwrap();
    let mut keeping = Vm::new(&program, Limits::default());
    assert_eq!(keeping.variable::<String>("title").unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!((keeping.load(&()).unwrap().cost, program.warnings().len()), (vm.load(&()).unwrap().cost, 0));
    assert_eq!(keeping.variable::<String>("title").unwrap(), "Snake");
}

#[test]
fn a_variable_that_would_unfold_for_ever_is_refused() {
    let mut vm = loaded(
        "var x = [1]\nfor _ in 0..60 { x = [x, x] }\nlet ring = []\nring.push(ring)\nfn f() { [x, ring].len() }",
    );
    vm.set_limits(Limits::default().cost(10_000));
    assert_eq!(vm.variable::<Value>("x").unwrap_err().kind(), ErrorKind::Cost);
    vm.set_limits(Limits::default());
    assert_eq!(vm.variable::<Value>("ring").unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(call(&mut vm, "f"), "2");
}

#[test]
fn collecting_gives_the_live_memory() {
    let mut vm = loaded("var big = 'x'.repeat(100_000)\nfn clear() { big = null }");
    let full = vm.collect();
    call(&mut vm, "clear");
    assert!(vm.memory_in_use() >= full && (99_000..101_000).contains(&(full - vm.collect())));
}

#[test]
fn a_call_borrows_a_state_for_each_step() {
    let mut vm = loaded("var all = []\nfn fill() { for i in 0..40 { all.push(make(i)) } }");
    let (mut one, mut other) = (World::default(), World::default());
    vm.start_call("fill", ()).unwrap();
    assert!(matches!(vm.step_with::<()>(&mut one, 500).unwrap(), Progress::Paused));
    vm.finish_with::<()>(&mut other).unwrap();
    assert!(one.alive() > 0 && one.alive() + other.alive() == 40);
    vm.start_call("fill", ()).unwrap();
    vm.finish_with::<()>(&mut "of another type").unwrap();
    assert_eq!(crate::world(&mut vm).alive(), 40);
}

#[tokio::test]
async fn a_future_that_borrows_a_state_can_be_sent() {
    let (mut vm, mut world) = (loaded("var e = null\nfn go() { e = make(1) }"), World::default());
    vm.start_call("go", ()).unwrap();
    let task = tokio::spawn(async move { vm.finish_async_with::<()>(&mut world, 1).await.map(|_| world.alive()) });
    assert_eq!(task.await.unwrap().unwrap(), 1);
}

const BUSY: &str = "var score = 0
    let log = {events: 0}
    fn bump(n) { score += n }
    fn work() {
      let own = []
      for i in 0..12 { score += 1; log.events += 1; own.push(f'a long text {i}') }
      var i = 0
      while i < 12 { i += 1; score += 1 }
      (0..12).each(_ => { score += 1; bump(1) })
      print(try { budget(90, () => { while true { own.len() } }) } catch e { e.kind })
      own.len()
    }
    fn event() { score += 1000; log.events += 1000; print('event'); [[1], 'some more garbage' + str(score)].len() }";

#[test]
fn events_between_any_slices_lose_no_update_and_change_no_cost() {
    let alone = loaded(BUSY).call::<u32>("work", ()).unwrap();
    for (collecting, slice) in
        COLLECTING.into_iter().flat_map(|collecting| (1..12).map(move |slice| (collecting, slice)))
    {
        let (mut vm, mut events) = (loaded_by(game().collecting(collecting).optimize(slice % 2 == 0), BUSY), 0);
        vm.set_profiling(slice > 8);
        vm.start_call("work", ()).unwrap();
        let outcome = loop {
            vm.set_aside().unwrap();
            assert_eq!(vm.call::<u32>("event", ()).unwrap().output, "event\n");
            assert!(vm.call::<()>("missing", ()).is_err() && vm.collect() > 0);
            events += 1;
            vm.take_up().unwrap();
            if let Step::Finished(outcome) = vm.resume::<u32>(slice).unwrap() {
                break outcome;
            }
        };
        assert_eq!((outcome.value, outcome.cost, &outcome.output), (alone.value, alone.cost, &alone.output));
        assert!(
            vm.profile().is_none_or(|profile| profile.lines().iter().map(|line| line.cost).sum::<u64>() == alone.cost)
        );
        assert!(events > 20);
        assert_eq!(
            (vm.variable::<u32>("score").unwrap(), vm.variable::<Value>("log").unwrap()["events"].as_int()),
            (48 + 1000 * events, Some(12 + 1000 * i64::from(events)))
        );
    }
}

#[test]
fn a_call_that_is_set_aside_keeps_its_limit_its_requests_and_its_cancel_handle() {
    let ask = Declaration::new("ask", Price::flat(1));
    let mut vm = loaded_by(game().declare(ask), "fn wait() { [ask()] }\nfn spin() { while true {} }\nfn ping() { 1 }");
    vm.start_call("wait", ()).unwrap();
    assert!(matches!(vm.step::<()>(u64::MAX).unwrap(), Progress::Waiting(_)));
    vm.set_aside().unwrap();
    vm.set_limits(Limits::default().cost(5_000));
    vm.start_call("spin", ()).unwrap();
    vm.set_aside().unwrap();
    vm.set_limits(Limits::default());
    vm.start_call("spin", ()).unwrap();
    let handle = vm.cancel_handle();
    vm.set_aside().unwrap();
    handle.cancel();
    assert_eq!((call(&mut vm, "ping"), vm.requests().len()), ("1".to_owned(), 0));
    for kind in [ErrorKind::Cancelled, ErrorKind::Cost] {
        vm.take_up().unwrap();
        assert_eq!(vm.resume::<()>(10_000).unwrap_err().kind(), kind);
    }
    vm.take_up().unwrap();
    vm.reply(0, "the answer, at last").unwrap();
    assert!(
        matches!(vm.step::<Vec<String>>(u64::MAX).unwrap(), Progress::Finished(outcome) if outcome.value == ["the answer, at last"])
    );
    assert_eq!([vm.take_up(), vm.set_aside()].map(|refused| refused.unwrap_err().kind()), [ErrorKind::Usage; 2]);
}

#[test]
fn what_a_call_that_is_set_aside_holds_counts_as_memory_until_a_load() {
    let mut vm = loaded(
        "fn hold() { let big = 'x'.repeat(600_000); while big.len() > 0 {} }\nfn both() { let big = 'x'.repeat(800_000); big.len() }",
    );
    vm.set_limits(Limits::default().memory(1 << 20));
    vm.start_call("hold", ()).unwrap();
    assert_eq!(vm.resume::<()>(500_000).unwrap(), Step::Paused);
    vm.set_aside().unwrap();
    assert!(vm.collect() > 600_000);
    assert_eq!(vm.call::<u32>("both", ()).unwrap_err().kind(), ErrorKind::Memory);
    vm.load(&()).unwrap();
    assert_eq!((call(&mut vm, "both"), vm.take_up().unwrap_err().kind()), ("800000".to_owned(), ErrorKind::Usage));
}

#[test]
fn no_request_of_an_event_has_the_id_of_one_that_is_set_aside() {
    let ask = tollgate::Declaration::new("ask", tollgate::Price::flat(1));
    let mut vm = loaded_by(game().declare(ask), "fn twice() { ask() + ask() }");
    let wait = |vm: &mut Vm| {
        assert!(matches!(vm.step::<u8>(u64::MAX).unwrap(), tollgate::Progress::Waiting(_)));
        vm.requests().next().unwrap().id()
    };
    vm.start_call("twice", ()).unwrap();
    let first = wait(&mut vm);
    vm.set_aside().unwrap();
    vm.start_call("twice", ()).unwrap();
    let event = wait(&mut vm);
    assert_eq!(vm.reply(first, &1).unwrap_err().kind(), ErrorKind::Usage);
    vm.take_up().unwrap();
    vm.reply(first, &1).unwrap();
    assert_eq!([first, event, wait(&mut vm)], [0, 1, 2]);
}

#[test]
fn a_call_that_is_taken_up_has_its_own_memory_limit_and_a_handle_taken_meanwhile() {
    let mut vm = loaded("fn big() { 'x'.repeat(2_000_000).len() }\nfn nothing() {}");
    for cancels in [false, true] {
        vm.set_limits(Limits::default());
        vm.start_call("big", ()).unwrap();
        vm.set_aside().unwrap();
        vm.set_limits(Limits::default().memory(1 << 20));
        call(&mut vm, "nothing");
        let handle = vm.cancel_handle();
        vm.take_up().unwrap();
        cancels.then(|| handle.cancel());
        let ended = vm.finish_with::<u32>(&mut ()).map(|outcome| outcome.value).map_err(|error| error.kind());
        assert_eq!(ended, if cancels { Err(ErrorKind::Cancelled) } else { Ok(2_000_000) });
    }
}
