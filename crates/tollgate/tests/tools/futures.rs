//! Async functions are requests that the run's own future answers.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use tokio::sync::Barrier;
use tollgate::{Call, Engine, ErrorKind, Journal, Limits, Price};

use crate::vm_of;

#[tokio::test]
async fn spawned_calls_overlap_up_to_the_cap() {
    let (barrier, most, now) =
        (Arc::new(Barrier::new(3)), Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    // Unless three are under way together, none returns.
    let meet = move |n: u32| {
        let (barrier, most, now) = (Arc::clone(&barrier), Arc::clone(&most), Arc::clone(&now));
        async move {
            most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
            barrier.wait().await;
            now.fetch_sub(1, SeqCst);
            n * 2
        }
    };
    let engine = Engine::builder().async_function("meet", Price::flat(1), meet).build();
    let mut vm = vm_of(&engine, "(0..6).map(n => spawn(meet, n)).map(force)");
    vm.set_limits(Limits::default().in_flight(3));
    assert_eq!(vm.run_async::<Vec<u32>>(&()).await.unwrap().value, [0, 2, 4, 6, 8, 10]);
    assert_eq!(seen.load(SeqCst), 3);
}

#[tokio::test]
async fn a_run_that_fails_drops_its_futures_and_names_them() {
    let alive = Arc::new(());
    let held = Arc::downgrade(&alive);
    let never = move |_: u32| {
        let held = held.upgrade();
        async move {
            std::future::pending::<()>().await;
            drop(held);
        }
    };
    let engine = Engine::builder().async_function("never", Price::flat(1), never).build();
    let error = vm_of(&engine, "spawn(never, 7)\nthrow 1").run_async::<()>(&()).await.unwrap_err();
    assert_eq!((error.kind(), error.open_requests()[0].to_string()), (ErrorKind::Thrown, "never(7)".to_owned()));
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[tokio::test]
async fn a_restored_run_starts_again_only_the_bodies_that_had_not_answered() {
    let engine = |hangs: bool, calls: Arc<std::sync::Mutex<Vec<u32>>>| {
        let work = move |call: &mut Call, n: u32| {
            calls.lock().unwrap().push(n);
            let charged = call.charge(u64::from(n) * 10);
            async move {
                if hangs && n == 1 {
                    std::future::pending::<()>().await;
                }
                charged.map(|()| n + 100)
            }
        };
        Engine::builder().async_function("work", Price::flat(1), work).build()
    };
    let source =
        "let slow = spawn(work, 1)\nlet quick = [work(2), work(3)]\n[force(slow), quick, work(4)].len() + cost()";
    let whole = vm_of(&engine(false, Arc::default()), source).run_async::<u64>(&()).await.unwrap();

    let mut first = vm_of(&engine(true, Arc::default()), source);
    first.set_recording(true);
    tokio::select! {
        biased;
        _ = first.run_async::<u64>(&()) => panic!("it waits for ever"),
        () = async { for _ in 0..20 { tokio::task::yield_now().await } } => {}
    }
    let (journal, calls) = (Journal::parse(first.journal().unwrap()).unwrap(), Arc::default());
    let mut second = vm_of(&engine(false, Arc::clone(&calls)), source);
    second.restore(&journal).unwrap();
    assert!(calls.lock().unwrap().is_empty());
    let outcome = second.finish_async::<u64>(1_000).await.unwrap();
    assert_eq!((outcome.value, outcome.cost, &calls.lock().unwrap()[..]), (whole.value, whole.cost, &[1, 4][..]));

    let journal = Journal::parse(second.journal().unwrap()).unwrap();
    second.restore(&journal).unwrap();
    assert_eq!(second.finish_async::<u64>(1_000).await.unwrap().value, whole.value);
    assert_eq!(calls.lock().unwrap().len(), 2);
}
