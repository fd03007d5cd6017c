//! Runs as futures, under tokio and under no runtime at all.

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::sync::Notify;
use tokio::task::yield_now;
use tollgate::{Engine, ErrorKind, HostError, Limits, Price};

use crate::{error_of, vm, vm_of};

fn stock_of(sku: &str) -> Result<usize, HostError> {
    if sku.is_empty() { Err(HostError::new("no such item")) } else { Ok(sku.len()) }
}

fn shop() -> Engine {
    let stock = |sku: String| async move {
        yield_now().await;
        assert_ne!(sku, "cursed");
        stock_of(&sku)
    };
    Engine::builder().async_function("stock", Price::flat(500), stock).build()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_async_function_gives_what_a_plain_one_does() {
    let source = "input.map(sku => try { str(stock(sku)) } catch e { e.message })";
    let plain = Engine::builder().function("stock", Price::flat(500), stock_of).build();
    let expected = vm_of(&plain, source).run::<Vec<String>>(&["ab", ""]).unwrap();
    let mut vm = vm_of(&shop(), source);
    let task = tokio::spawn(async move { vm.run_async::<Vec<String>>(&["ab", ""]).await });
    let outcome = task.await.unwrap().unwrap();
    assert_eq!(outcome.value, ["2", "no such item"]);
    assert_eq!(outcome.cost, expected.cost);
}

#[tokio::test]
async fn a_panic_in_a_future_spares_the_plugin() {
    let mut plugin = vm_of(&shop(), "var asked = 0\nfn ask(sku) { asked += 1; stock(sku) + asked }");
    plugin.load(&()).unwrap();
    assert_eq!(plugin.call_async::<i64>("ask", ("cursed",)).await.unwrap_err().kind(), ErrorKind::Aborted);
    assert_eq!(plugin.call_async::<i64>("ask", ("abc",)).await.unwrap().value, 5);
}

#[tokio::test]
async fn an_endless_script_lets_other_tasks_run() {
    let mut vm = vm("while true {}");
    vm.set_limits(Limits::default().cost(u64::MAX));
    let handle = vm.cancel_handle();
    let task = tokio::spawn(async move { vm.run_async::<()>(&()).await });
    yield_now().await;
    handle.cancel();
    assert_eq!(task.await.unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
}

#[tokio::test]
async fn cancelling_wakes_a_run_that_waits() {
    let waiting = Arc::new(Notify::new());
    let signal = Arc::clone(&waiting);
    let forever = move || {
        signal.notify_one();
        pending::<()>()
    };
    let mut vm = vm_of(&Engine::builder().async_function("forever", Price::flat(1), forever).build(), "forever()");
    let handle = vm.cancel_handle();
    let task = tokio::spawn(async move { vm.run_async::<()>(&()).await });
    waiting.notified().await;
    handle.cancel();
    assert_eq!(task.await.unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_future_yields_between_slices_even_if_its_host_calls_never_wait() {
    let engine = Engine::builder().async_function("one", Price::flat(100), || async { 1 }).build();
    let mut vm = vm_of(&engine, "(0..1000).sum(_ => one())");
    vm.start(&()).unwrap();
    let (mut future, mut yields) = (pin!(vm.finish_async::<i64>(10_000)), 0);
    let outcome = loop {
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => break outcome.unwrap(),
            Poll::Pending => yields += 1,
        }
    };
    assert_eq!(outcome.value, 1000);
    assert!((outcome.cost / 11_000..=outcome.cost / 9_000).contains(&yields), "{yields} in {}", outcome.cost);
}

#[test]
fn a_dropped_future_abandons_its_run() {
    let engine = Engine::builder().async_function("forever", Price::flat(1), pending::<()>).build();
    let mut vm = vm_of(&engine, "if input { forever() }\n7");
    assert!(pin!(vm.run_async::<i64>(&true)).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(vm.resume::<i64>(100).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(vm.run::<i64>(&false).unwrap().value, 7);
}

#[test]
fn a_plain_run_refuses_an_async_function() {
    let error = error_of(&mut vm_of(&shop(), "try { stock('a') } catch { 0 }"));
    assert!(error.kind() == ErrorKind::Usage && error.message().contains("`stock` is an async"));
}
