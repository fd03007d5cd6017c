//! A handle stops its own run, whatever that is doing, and no other.

use std::future::pending;
use std::pin::pin;
use std::task::{Context, Waker};

use tollgate::{CancelHandle, Engine, ErrorKind, Limits, Price, Session, Step, Vm};

use crate::{error_of, vm, vm_of};

/// Runs for ever if its input is 1, waits for ever if it is 2, and otherwise gives 7 after more than a stride.
const WORK: &str = "while input == 1 {}\nif input == 2 { forever() }\nfor _ in 0..200_000 {}\n7";

fn engine() -> Engine {
    Engine::builder().async_function("forever", Price::flat(1), pending::<()>).build()
}

fn poll_and_drop(future: impl Future) {
    assert!(pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

/// Cancels the run from its first `print`.
fn cancel_on_print(vm: &mut Vm, handle: CancelHandle) {
    vm.on_print(move |_| {
        handle.cancel();
        Ok(())
    });
}

#[test]
fn nothing_that_a_script_does_puts_a_cancel_off() {
    for body in [
        "budget(100, () => 1)",
        "try { budget(100, () => { while true {} }) } catch {}",
        "try { budget(0, () => 1) } catch {}",
        "try { [][0] } catch {}",
        "force(lazy budget(9, () => 1))",
        "'x'.repeat(20_000)",
        "one()",
    ] {
        let engine = Engine::builder().function("one", Price::flat(1), || 1).build();
        let mut vm = vm_of(&engine, &format!("print()\nwhile true {{ {body} }}"));
        vm.set_limits(Limits::default().cost(2_000_000).memory(64 << 10));
        let handle = vm.cancel_handle();
        cancel_on_print(&mut vm, handle);
        let error = error_of(&mut vm);
        assert!(error.kind() == ErrorKind::Cancelled && error.cost() < 300_000, "{body}: {error}");
    }
}

#[test]
fn the_handle_of_a_run_that_another_start_abandons_is_spent() {
    for is_taken_first in [true, false] {
        let mut vm = vm_of(&engine(), WORK);
        let early = is_taken_first.then(|| vm.cancel_handle());
        vm.start(&1).unwrap();
        let handle = early.unwrap_or_else(|| vm.cancel_handle());
        assert_eq!(vm.resume::<u8>(100).unwrap(), Step::Paused);
        handle.cancel();
        assert_eq!(vm.run::<u8>(&0).unwrap().value, 7);
    }
}

#[test]
fn the_handle_of_a_dropped_future_is_spent_and_the_next_is_for_the_next_run() {
    for input in [1, 2] {
        let mut vm = vm_of(&engine(), WORK);
        let stale = vm.cancel_handle();
        poll_and_drop(vm.run_async::<u8>(&input));
        stale.cancel();
        assert_eq!(vm.run::<u8>(&0).unwrap().value, 7);

        for (cancels_fresh, expected) in [(false, Ok(7)), (true, Err(ErrorKind::Cancelled))] {
            let stale = vm.cancel_handle();
            poll_and_drop(vm.run_async::<u8>(&input));
            let fresh = vm.cancel_handle();
            (if cancels_fresh { fresh } else { stale }).cancel();
            assert_eq!(vm.run::<u8>(&0).map(|outcome| outcome.value).map_err(|error| error.kind()), expected);
        }
    }
}

#[test]
fn the_handle_of_a_call_that_could_not_begin_is_spent() {
    let mut vm = vm("fn seven() { 7 }");
    vm.load(&()).unwrap();
    let handle = vm.cancel_handle();
    assert_eq!(vm.call::<u8>("eight", ()).unwrap_err().kind(), ErrorKind::Usage);
    handle.cancel();
    assert_eq!(vm.call::<u8>("seven", ()).unwrap().value, 7);
}

#[test]
fn the_handle_of_a_session_s_dropped_entry_is_spent() {
    for entry in ["while true {}", "forever()"] {
        let mut session = Session::new(&engine(), Limits::default());
        let stale = session.cancel_handle();
        poll_and_drop(session.run_async::<()>(entry));
        stale.cancel();
        assert_eq!(session.run::<u8>("7").unwrap().value, 7);

        poll_and_drop(session.run_async::<()>(entry));
        session.cancel_handle().cancel();
        session.set_input(&1).unwrap();
        assert_eq!(session.run::<u8>("7").unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
