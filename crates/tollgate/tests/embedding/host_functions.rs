//! Functions of the host's: their types, prices, state and failures.

use std::error::Error as _;
use std::io;

use serde::Deserialize;
use tollgate::{Call, Decimal, Engine, ErrorKind, HostError, Json, Limits, Literal, Price, Value};

use crate::{error_of, vm_of};

const FREE: Price = Price::flat(0);

#[derive(Deserialize)]
struct Parcel {
    kilos: u32,
}

fn shown(engine: &Engine, source: &str) -> String {
    vm_of(engine, source).run::<Literal>(&()).unwrap().value.0
}

fn caught(engine: &Engine, call: &str) -> String {
    vm_of(engine, &format!("try {{ {call} }} catch e {{ e.kind + ': ' + e.message }}")).run(&()).unwrap().value
}

#[test]
fn closures_take_and_give_plain_types() {
    let engine = Engine::builder()
        .function("answer", FREE, || 42)
        .function("greet", FREE, |name: &str, times: usize| name.repeat(times))
        .function("weigh", FREE, |parcel: &Parcel, more: &[Parcel]| [parcel.kilos, more.len() as u32])
        .function("half", FREE, |price: Option<Decimal>| price.map(|price| price / Decimal::TWO))
        .function("echo", FREE, |value: Value, json: Json| (value, json.0))
        .build();
    assert_eq!(shown(&engine, "[answer(), greet('hé', 2), weigh({kilos: 3}, [])]"), r#"[42, "héhé", [3, 0]]"#);
    let halves = if crate::features::decimals_are_floats() { "[1.5, null]" } else { "[1.50, null]" };
    assert_eq!(shown(&engine, "[3.00d, null].map(half)"), halves);
    assert_eq!(shown(&engine, "echo({b: 1, a: 2}, 0..2)"), r#"[{"b": 1, "a": 2}, "[0,1]"]"#);
}

#[test]
fn wrong_arguments_are_type_errors() {
    let engine = Engine::builder().function("weigh", FREE, |parcels: &[Parcel]| parcels.len()).build();
    assert_eq!(caught(&engine, "weigh()"), "type: `weigh` takes 1 argument, not 0");
    assert_eq!(
        caught(&engine, "weigh([{kilos: -1}])"),
        "type: `weigh`, argument 1[0].kilos: expected u32, found the int -1"
    );
}

#[test]
fn a_call_pays_its_price_and_its_charges() {
    let cost = |price: Price, extra: u64| {
        let work = move |call: &mut Call, _: &str, _: Vec<u8>| call.charge(extra);
        let engine = Engine::builder().function("work", price, work).build();
        vm_of(&engine, "work('ééé', [1, 2, 3])").run::<()>(&()).unwrap().cost
    };
    let free = cost(FREE, 0);
    assert_eq!(cost(Price::flat(20), 0) - free, 20);
    assert_eq!(cost(Price::by_size(20, 100, 4), 7) - free, 20 + 300 + 7);
}

#[test]
fn a_call_that_cannot_be_paid_for_is_not_made() {
    let count = |call: &mut Call| call.state::<u32>().map(|calls| *calls += 1);
    let mut vm =
        vm_of(&Engine::builder().function("count", Price::flat(10_000), count).build(), "while true { count() }");
    vm.set_limits(Limits::default().cost(35_000));
    vm.set_state(0_u32);
    let error = error_of(&mut vm);
    assert_eq!((error.kind(), error.cost(), vm.take_state::<u32>()), (ErrorKind::Cost, 35_000, Some(3)));
    assert_eq!(error_of(&mut vm).kind(), ErrorKind::Usage);
}

#[test]
fn a_refused_charge_holds_even_if_it_is_ignored() {
    let greedy = |call: &mut Call| call.charge(call.remaining() + 1).is_ok();
    let engine = Engine::builder().function("greedy", FREE, greedy).build();
    assert_eq!(error_of(&mut vm_of(&engine, "try { greedy() } catch { 1 }")).kind(), ErrorKind::Cost);
    assert!(caught(&engine, "budget(1000, () => greedy())").starts_with("budget: "));
}

#[test]
fn a_script_can_catch_a_host_error() {
    let engine = Engine::builder()
        .function("refuse", FREE, || Err::<(), _>(HostError::new("not today")))
        .function("parse", FREE, |text: &str| text.parse::<u8>())
        .function("even", FREE, |n: i64| if n % 2 == 0 { Ok(n) } else { Err(format!("{n} is odd")) })
        .build();
    assert_eq!(caught(&engine, "refuse()"), "host: not today");
    assert_eq!(caught(&engine, "parse('x')"), "host: invalid digit found in string");
    assert_eq!(caught(&engine, "even(3)"), "host: 3 is odd");
    assert_eq!(shown(&engine, "[parse('7'), even(2)]"), "[7, 2]");
    let error = error_of(&mut vm_of(&engine, "1\n[refuse()]"));
    assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Host, 2));
}

#[test]
fn errors_may_be_boxed_and_a_question_mark_takes_any() {
    let stock = std::sync::Mutex::new(1_u8);
    let take = move |text: &str| -> Result<u8, HostError> {
        let wanted: u8 = text.parse().map_err(Box::<dyn std::error::Error + Send + Sync>::from)?;
        Ok(stock.lock()?.checked_sub(wanted).ok_or("out of stock")?)
    };
    assert_eq!(take("2").unwrap_err().message(), "out of stock");
    let engine = Engine::builder()
        .function("take", FREE, take)
        .function("local", FREE, || Err::<(), Box<dyn std::error::Error>>("here".into()))
        .function("shared", FREE, || Err::<(), Box<dyn std::error::Error + Send + Sync>>("there".into()))
        .build();
    assert_eq!(shown(&engine, "take('1')"), "0");
    assert_eq!(
        ["take('2')", "take('x')", "local()", "shared()"].map(|call| caught(&engine, call)),
        ["host: out of stock", "host: invalid digit found in string", "host: here", "host: there"]
    );
}

#[test]
fn an_abort_cannot_be_caught_and_keeps_the_host_s_error() {
    let deny = || Err::<(), _>(HostError::abort(io::Error::from(io::ErrorKind::PermissionDenied)));
    let engine = Engine::builder().function("deny", FREE, deny).build();
    let error = error_of(&mut vm_of(&engine, "print('so far')\ntry { deny() } catch { 1 }"));
    assert_eq!((error.kind(), error.message(), error.output()), (ErrorKind::Aborted, "permission denied", "so far\n"));
    assert!(error.source().unwrap().is::<io::Error>() && error.location().unwrap().line == 2);
}

#[test]
fn a_panic_ends_the_run_and_spares_the_vm() {
    let engine = Engine::builder().function("pick", FREE, |index: usize| vec![10, 20][index]).build();
    let mut vm = vm_of(&engine, "try { pick(input) } catch { 0 }");
    let error = vm.run::<i64>(&5).unwrap_err();
    assert!(error.kind() == ErrorKind::Aborted && error.message().contains("`pick` panicked: index out of"), "{error}");
    assert_eq!(vm.run::<i64>(&1).unwrap().value, 20);
}

#[test]
fn replies_survive_collections_and_respect_the_memory_limit() {
    let engine = Engine::builder().function("numbers", FREE, |count: u32| (0..count).collect::<Vec<_>>()).build();
    let mut vm =
        vm_of(&engine, "let kept = numbers(10)\n(0..200).sum(i => [kept, numbers(input)][1].len()) + kept.sum()");
    vm.set_limits(Limits::default().memory(100_000));
    assert_eq!(vm.run::<i64>(&2000).unwrap().value, 400_045);
    assert_eq!(vm.run::<i64>(&100_000).unwrap_err().kind(), ErrorKind::Memory);
}

#[test]
fn the_host_hides_a_builtin_and_a_script_hides_the_host() {
    let engine = Engine::builder().constant("abs", 0).function("abs", FREE, |_: i64| "host").build();
    assert_eq!(shown(&engine, "let first = abs(1)\nlet abs = 2\n[first, abs]"), r#"["host", 2]"#);
}
