//! Saving a run, and bringing it back.

use std::io;
use std::sync::{Arc, Mutex};

use tollgate::{
    Call, Declaration, Engine, ErrorKind, HostError, Journal, Json, Limits, Literal, Price, Schema, Value, Vm,
};
use tollgate_vm::heap::Collecting;

use crate::{SCRIPTS, answer, end_of, finish, step, tools, vm, vm_of, waiting};

fn saved(vm: &mut Vm) -> Journal {
    Journal::parse(vm.journal().unwrap()).unwrap()
}

fn recorded(mut vm: Vm) -> Vm {
    vm.set_recording(true);
    vm.start(&()).unwrap();
    vm
}

fn printing_to(mut vm: Vm, printed: &Arc<Mutex<String>>) -> Vm {
    let printed = Arc::clone(printed);
    vm.on_print(move |line| {
        printed.lock().unwrap().push_str(line);
        Ok(())
    });
    vm
}

#[test]
fn a_run_that_is_restored_at_every_point_ends_as_one_that_never_was() {
    for (source, slice) in SCRIPTS.iter().flat_map(|source| [(source, 1), (source, 23), (source, u64::MAX)]) {
        let (whole, printed) = (end_of(source), Arc::default());
        let program = tools().build().compile("test.toll", source).unwrap();
        let fresh = || printing_to(Vm::new(&program, Limits::default().in_flight(2)), &printed);
        let moved = |mut old: Vm| {
            let (journal, mut new) = (saved(&mut old), fresh());
            new.restore(&journal).unwrap();
            assert_eq!(new.cost(), old.cost(), "{source}");
            assert!(new.requests().map(ToString::to_string).eq(old.requests().map(ToString::to_string)), "{source}");
            assert!(new.requests().all(|request| request.is_restored()));
            assert_eq!(new.journal().unwrap(), journal.as_bytes());
            new
        };
        let mut vm = moved(recorded(fresh()));
        let end = loop {
            let before = vm.cost();
            match step(&mut vm, slice) {
                Err(end) => break end,
                Ok(Some(requests)) => {
                    vm = moved(vm);
                    answer(&mut vm, &requests[requests.len() - 1]);
                }
                // What is free leaves no mark, and would be done again for ever.
                Ok(None) if vm.cost() == before => continue,
                Ok(None) => {}
            }
            vm = moved(vm);
        };
        assert_eq!((&end.0, &*printed.lock().unwrap(), end.2), (&whole.0, &whole.1, whole.2), "{source}");
        assert_eq!(finish(&mut moved(vm)), end, "{source}");
        assert_eq!(*printed.lock().unwrap(), whole.1);
    }
}

#[test]
fn a_journal_that_is_cut_at_any_byte_gives_the_same_end_under_any_engine_options() {
    for source in SCRIPTS {
        let mut first = recorded(vm(source));
        let (whole, bytes) = (finish(&mut first), first.journal().unwrap().to_vec());
        let engines = [tools().optimize(false).collecting(Collecting::Always), tools().caches(false)];
        let mut vms = engines.map(|engine| vm_of(&engine.build(), source));
        let mut last = 0;
        for length in 0..=bytes.len() {
            let journal = match Journal::parse(&bytes[..length]) {
                Ok(journal) => journal,
                Err(error) => {
                    assert_eq!((last, error.message()), (0, "the journal ends before its first entry"));
                    continue;
                }
            };
            let zeroed = Journal::parse([&bytes[..length], &[0; 40]].concat()).unwrap();
            assert!(zeroed.is_torn() && zeroed.as_bytes().starts_with(journal.as_bytes()));
            assert_eq!(journal.as_bytes().len(), if journal.is_torn() { last } else { length });
            last = journal.as_bytes().len();
            for vm in vms.iter_mut().filter(|_| !journal.is_torn()) {
                vm.restore(&journal).unwrap();
                assert_eq!(finish(vm), whole, "{source} at {length}");
                let longer = saved(vm);
                vm.restore(&longer).unwrap();
                assert_eq!(step(vm, u64::MAX).unwrap_err(), whole, "{source} at {length}");
            }
        }
    }
}

#[test]
fn values_keep_their_types() {
    let decimal = |text: &str| Value::Decimal(text.parse().unwrap());
    let numbers =
        ["1.10", "-0.000", "-79228162514264337593543950335", "18446744073709551616", "0.0000000000000000000000000001"];
    let floats = [f64::NAN, -0.0, 1.0, f64::INFINITY].map(Value::from);
    let keys = [Value::Null, true.into(), 1.into(), "1".into()].map(|key| (key, Value::from(i64::MIN)));
    let data = Value::from(vec![numbers.map(decimal).to_vec().into(), floats.to_vec().into(), Value::Map(keys.into())]);
    let source = "[input, G, C, echo()].map(all => [all, all[0].map(type), all[1].map(type)])";
    let mut first = vm_of(&tools().global("G").constant("C", data.clone()).build(), source);
    first.set_global("G", data.clone()).unwrap();
    first.set_recording(true);
    first.start(&data).unwrap();
    waiting(&mut first);
    first.reply(0, &data).unwrap();
    let (journal, whole) = (saved(&mut first), finish(&mut first));
    assert!(whole.0.contains(r#"[nan, -0.0, 1.0, inf], {null: -9223372036854775808, true"#), "{whole:?}");
    let mut second = vm_of(&tools().constant("G", 1).global("C").build(), source);
    second.restore(&journal).unwrap();
    assert_eq!(finish(&mut second), whole);
}

#[test]
fn bodies_are_not_called_again_and_the_past_keeps_its_prices() {
    let engine = |price: u64, calls: &Arc<Mutex<u32>>| {
        let calls = Arc::clone(calls);
        let work = move |call: &mut Call, n: u32| {
            *calls.lock().unwrap() += 1;
            call.charge(n.into())?;
            if n == 7 { Err(HostError::new("unlucky")) } else { Ok(n) }
        };
        tools().function("work", Price::flat(price), work).build()
    };
    let source = "let tried = [5, 7, 'a', 900].map(n => try { budget(500, () => work(n)) } catch e { e })\n\
                  let then = cost()\necho()\n[tried, then, force(spawn(work, 1))]";
    let calls = Arc::default();
    let mut first = recorded(vm_of(&engine(10, &calls), source));
    waiting(&mut first);
    let (journal, whole) = (saved(&mut first), finish(&mut first));
    let mut second = vm_of(&engine(1_010, &calls), source);
    *calls.lock().unwrap() = 0;
    second.restore(&journal).unwrap();
    assert_eq!(finish(&mut second), (whole.0, whole.1, whole.2 + 1_000));
    assert_eq!(*calls.lock().unwrap(), 1);
}

#[test]
fn an_end_from_outside_is_repeated() {
    let engine = tools().function("quit", Price::flat(1), || Err::<(), _>(HostError::abort("quit"))).build();
    type Interference = fn(&mut Vm);
    let endings: [(&str, Limits, Interference); 6] = [
        ("spawn(echo)\nspawn(quit)\nprint(1)", Limits::default(), |_| ()),
        ("echo()", Limits::default(), |vm| vm.fail(0, HostError::abort("no")).unwrap()),
        ("while true { 'ab'.repeat(500) }", Limits::default(), |vm| vm.cancel_handle().cancel()),
        ("while true {}", Limits::default().cost(5_000), |_| ()),
        ("fn f() { f() }\nf()", Limits::default().depth(500), |_| ()),
        ("var all = []\nwhile true { all.push([1]) }", Limits::default().memory(1 << 18), |_| ()),
    ];
    for (source, limits, interfere) in endings {
        let mut first = vm_of(&engine, source);
        first.set_limits(limits);
        let mut first = recorded(first);
        let whole = step(&mut first, 1_000).err().unwrap_or_else(|| {
            interfere(&mut first);
            finish(&mut first)
        });
        let mut second = vm_of(&engine, source);
        second.restore(&saved(&mut first)).unwrap();
        assert_eq!(finish(&mut second), whole, "{source}");
        assert_eq!(second.journal(), first.journal());
    }
}

#[test]
fn restoring_is_within_the_limits_of_the_host_and_harms_no_journal() {
    let source = "let all = (0..20_000).map(n => [n])\necho(1)\nall.len()";
    let mut first = recorded(vm(source));
    waiting(&mut first);
    let (journal, mut second, written) = (saved(&mut first), vm(source), Arc::new(Mutex::new(0)));
    let counted = Arc::clone(&written);
    second.on_journal(move |bytes| {
        *counted.lock().unwrap() += bytes.len();
        Ok(())
    });
    for (limits, kind) in
        [(Limits::default().cost(1_000), ErrorKind::Cost), (Limits::default().memory(1 << 16), ErrorKind::Memory)]
    {
        second.set_limits(limits);
        assert_eq!(second.restore(&journal).unwrap_err().kind(), kind);
    }
    second.set_limits(Limits::default());
    second.cancel_handle().cancel();
    assert_eq!(second.restore(&journal).unwrap_err().kind(), ErrorKind::Cancelled);
    second.restore(&journal).unwrap();
    assert_eq!(second.resume::<()>(100).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(*written.lock().unwrap(), 0);
    second.restore(&journal).unwrap();
    assert_eq!(finish(&mut second).0, "20000");
}

#[test]
fn the_sink_has_a_call_before_its_body_runs_and_its_failure_ends_the_run() {
    let stored = Arc::new(Mutex::new(Vec::new()));
    let (seen, sunk) = (Arc::clone(&stored), Arc::clone(&stored));
    let peek = move |text: String| seen.lock().unwrap().windows(text.len()).any(|part| part == text.as_bytes());
    let engine = Engine::builder().function("peek", Price::flat(1), peek).build();
    let source = "[peek('the first'), peek('the second')]";
    let mut vm = vm_of(&engine, source);
    vm.on_journal(move |bytes| {
        let is_full = bytes.windows(6).any(|part| part == b"second");
        sunk.lock().unwrap().extend(if is_full { &bytes[..9] } else { bytes });
        if is_full { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    });
    let error = vm.run::<Value>(&()).unwrap_err();
    assert!(error.kind() == ErrorKind::Aborted && error.message().starts_with("cannot store the journal"), "{error}");
    let (journal, mut again) = (Journal::parse(stored.lock().unwrap().clone()).unwrap(), vm_of(&engine, source));
    again.restore(&journal).unwrap();
    assert_eq!((journal.is_torn(), &*finish(&mut again).0), (true, "[true, false]"));
}

#[test]
fn a_journal_holds_no_heap_and_no_mark_for_each_slice() {
    let mut vm = recorded(vm("let all = (0..20_000).map(n => [n])\necho(1)"));
    while step(&mut vm, 100).unwrap().is_none() {}
    assert!(vm.journal().unwrap().len() < 200);
}

#[test]
fn a_journal_cannot_outgrow_the_memory_limit() {
    let engine = Engine::builder().function("log", Price::flat(1), |_: &str| ()).build();
    let mut vm = vm_of(&engine, "let line = 'x'.repeat(10_000)\nwhile true { log(line) }");
    vm.set_limits(Limits::default().memory(1 << 20));
    let mut vm = recorded(vm);
    assert!(finish(&mut vm).0.starts_with("memory: the journal has outgrown"));
    assert!(vm.journal().unwrap().len() < (1 << 20) + 200);
}

#[test]
fn only_the_same_script_and_names_can_restore() {
    let engine = |module: &'static str| tools().resolver(move |_: &str| Ok(module.to_owned()));
    let source = "import 'lib' as lib\necho(lib.n, abs)\n";
    let journal = saved(&mut recorded(vm_of(&engine("let n = 1").build(), source)));
    let refusal = |engine: tollgate::EngineBuilder, source: &str| {
        let error = vm_of(&engine.build(), source).restore(&journal).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Journal);
        error.message().to_owned()
    };
    assert_eq!(refusal(engine("let n = 2"), source), "the journal is of another script: lib is not as it was");
    assert_eq!(refusal(engine(""), "1"), "the journal is of another script: test.toll is not as it was");
    assert_eq!(
        refusal(engine("let n = 1").global("abs"), source),
        "the journal is of another host: `abs` does not stand for what it did"
    );
    let resaved = engine("\u{feff}let n = 1").build().compile("elsewhere.toll", &source.replace('\n', "\r\n")).unwrap();
    Vm::new(&resaved, Limits::default()).restore(&journal).unwrap();
}

#[test]
fn what_a_journal_gives_must_pass_the_door() {
    let mut first = vm("get(1)");
    first.set_recording(true);
    first.start(&Json("[1, 2]")).unwrap();
    waiting(&mut first);
    first.reply(0, "no rows").unwrap();
    let journal = saved(&mut first);
    for (schema, part) in [(Schema::any().max_items(1), "input: "), (Schema::any(), "`get`, reply: ")] {
        let mut second = Vm::new(&first.program().clone().with_schema(&schema), Limits::default());
        let error = second.restore(&journal).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.message().starts_with(part), "{error}");
    }
}

#[test]
fn a_journal_can_be_repeated_with_no_host() {
    let note = Declaration::new("note", Price::flat(77)).parameter("text", Schema::any());
    let source = "note(RATE * 2)";
    let mut first = vm_of(&Engine::builder().define(note, |text: Literal| text.0).constant("RATE", 21).build(), source);
    first.set_recording(true);
    let (outcome, journal) = (first.run::<String>(&()).unwrap(), saved(&mut first));
    let mut second = vm_of(&Engine::builder().declare_all(&journal.declarations()).build(), source);
    second.restore(&journal).unwrap();
    assert_eq!(finish(&mut second), (r#""42""#.to_owned(), String::new(), outcome.cost));
}

#[test]
fn a_run_that_its_last_entry_dooms_is_restored_and_then_ends() {
    let dear = Declaration::new("dear", Price::flat(10)).reply_price(Price::flat(1_000));
    let engine = Engine::builder()
        .define(dear, || 1)
        .function("quit", Price::flat(1), || Err::<(), _>(HostError::abort("stop")));
    let engine = engine.build();
    for (source, cancels, wanted) in
        [("dear()", false, "cost"), ("dear()", true, "cancelled"), ("quit()", false, "aborted")]
    {
        let mut first = vm_of(&engine, source);
        first.set_limits(Limits::default().cost(500));
        let mut first = recorded(first);
        if step(&mut first, 20).is_ok() {
            first.journal();
            cancels.then(|| first.cancel_handle().cancel());
            assert!(finish(&mut first).0.starts_with(wanted));
        }
        let bytes = first.journal().unwrap();
        for (cut, wanted) in [(0, wanted), (1, if cancels { "cost" } else { wanted })] {
            let mut second = vm_of(&engine, source);
            second.restore(&Journal::parse(&bytes[..bytes.len() - cut]).unwrap()).unwrap();
            assert!(finish(&mut second).0.starts_with(wanted), "{source} {cut}");
        }
    }
}

#[test]
fn an_open_request_comes_back_whatever_its_declaration_has_become() {
    let source = "try { get(5) } catch e { e.kind }";
    let mut first = recorded(vm(source));
    waiting(&mut first);
    let mut second = vm_of(&tools().declare(Declaration::new("get", Price::flat(1))).build(), source);
    second.restore(&saved(&mut first)).unwrap();
    assert!(matches!(&waiting(&mut second)[..], [request] if request.is_restored() && request.to_string() == "get(5)"));
}

#[test]
fn a_limit_that_the_restoring_host_has_lowered_ends_no_journal() {
    for source in &SCRIPTS[..2] {
        let (whole, mut first) = (end_of(source), recorded(vm(source)));
        waiting(&mut first);
        let journal = saved(&mut first);
        for limit in (0..whole.2).step_by(13) {
            let (mut second, mut third) = (vm(source), vm(source));
            second.set_limits(Limits::default().cost(limit));
            if second.restore(&journal).is_ok() {
                while let Ok(requests) = step(&mut second, 5) {
                    second.journal();
                    requests.iter().for_each(|requests| answer(&mut second, &requests[0]));
                }
            }
            third.restore(&saved(&mut second)).unwrap();
            assert_eq!(finish(&mut third), whole, "{limit}");
        }
    }
}
