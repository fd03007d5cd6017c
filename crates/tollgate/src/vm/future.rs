//! Runs as futures. They use only the waker that they are polled with, so any executor will do.
//!
//! The future of a run is a host that steps it. It owns the futures of the async functions, and answers each request when
//! its future is ready.

use std::any::Any;
use std::future::poll_fn;
use std::mem;
use std::task::{Context, Poll};

use futures_util::stream::{FuturesUnordered, StreamExt};
use tollgate_cost::Halt;
use tollgate_ir::HostId;
use tollgate_vm::value::Value as Raw;

use super::drive::{Driver, Lent, Stop};
use super::{Outcome, Vm};
use crate::host::{Delivery, Pending};
use crate::{Arguments, Call, Callback, Engine, FromScript, HostError, Result, ToScript};

/// About a tenth of a millisecond: long enough that yielding is free, short enough not to hold up other tasks.
pub(crate) const SLICE: u64 = 100_000;

impl Vm {
    /// As [`run`](Self::run), as a future that can wait for async host functions and yields to its executor every
    /// 100,000 units. It is `Send` if the input is `Sync`. Dropping it abandons the run.
    pub async fn run_async<T: FromScript>(&mut self, input: &(impl ToScript + ?Sized)) -> Result<Outcome<T>> {
        self.start(input)?;
        self.finish_async(SLICE).await
    }

    /// As [`call`](Self::call), as a future like that of [`run_async`](Self::run_async).
    pub async fn call_async<T: FromScript>(&mut self, function: &str, arguments: impl Arguments) -> Result<Outcome<T>> {
        self.start_call(function, arguments)?;
        self.finish_async(SLICE).await
    }

    /// Takes what was started to its end, as a `Send` future that yields every `slice` units.
    pub async fn finish_async<T: FromScript>(&mut self, slice: u64) -> Result<Outcome<T>> {
        let value = self.drive_async(None, slice).await?;
        self.conclude(value)
    }

    /// As [`finish_async`](Self::finish_async), with a state that host functions can borrow, as under
    /// [`finish_with`](Self::finish_with).
    pub async fn finish_async_with<T: FromScript>(
        &mut self,
        state: &mut (impl Any + Send),
        slice: u64,
    ) -> Result<Outcome<T>> {
        let value = self.drive_async(Some(state), slice).await?;
        self.conclude(value)
    }

    /// As [`invoke`](Self::invoke), as a future like that of [`run_async`](Self::run_async).
    pub async fn invoke_async<T: FromScript>(
        &mut self,
        callback: &Callback,
        arguments: impl Arguments,
    ) -> Result<Outcome<T>> {
        self.start_invoke(callback, arguments)?;
        self.finish_async(SLICE).await
    }

    async fn drive_async(&mut self, mut lent: Lent<'_>, slice: u64) -> Result<Raw> {
        let (mut end, mut in_flight) = (self.machine.cost().saturating_add(slice), FuturesUnordered::new());
        loop {
            let stop = self.advance(Some(end), Driver::Future, lent.as_deref_mut())?;
            let (is_paused, must_wait) = (matches!(stop, Stop::Paused), matches!(stop, Stop::Waiting));
            match stop {
                Stop::Finished(value) => return Ok(value),
                Stop::Started(id, function, future) => {
                    in_flight.push(guarded(self.program.0.engine.clone(), id, function, future));
                }
                Stop::Waiting if in_flight.is_empty() => return Err(self.cannot_wait()),
                Stop::Waiting | Stop::Paused => {}
            }
            // If this future is dropped while it holds others, nothing can answer their requests.
            self.running = false;
            let answered = poll_fn(|context| self.take_answers(&mut in_flight, must_wait, context)).await;
            answered.map_err(|error| self.end_with(error))?;
            // A future that was ready at once has not let other tasks run, so the slice goes on.
            if is_paused || self.machine.cost() >= end {
                (self.running, self.yielded) = (in_flight.is_empty(), true);
                yield_now().await;
                end = self.machine.cost().saturating_add(slice);
            }
            self.running = true;
        }
    }

    /// Answers the requests whose futures are ready: with `must_wait`, one at least.
    fn take_answers(
        &mut self,
        in_flight: &mut FuturesUnordered<impl Future<Output = Ready>>,
        mut must_wait: bool,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), HostError>> {
        if let Some(handle) = self.cancel.handle.as_ref().filter(|_| must_wait) {
            handle.wake_on_cancel(context.waker());
            if handle.is_cancelled() {
                return Poll::Ready(Err(HostError::fault(Halt::Interrupted.into())));
            }
        }
        while let Poll::Ready(Some((id, function, delivery))) = in_flight.poll_next_unpin(context) {
            let host = &self.program.0.engine.0.functions[function.index()];
            let mut call = Call::new(&mut self.machine, host);
            let given = delivery.and_then(|delivery| host.guard(|| delivery(&mut call))?);
            let answer = self.answer_of(function, given)?;
            self.settle(id, answer)?;
            must_wait = false;
        }
        if must_wait { Poll::Pending } else { Poll::Ready(Ok(())) }
    }
}

/// A request, its function, and what its future gave.
type Ready = (u64, HostId, Result<Delivery, HostError>);

/// The future of a request, from which no panic escapes.
fn guarded(engine: Engine, id: u64, function: HostId, mut future: Pending) -> impl Future<Output = Ready> {
    poll_fn(move |context| match engine.0.functions[function.index()].guard(|| future.as_mut().poll(context)) {
        Ok(polled) => polled.map(|delivery| (id, function, Ok(delivery))),
        Err(panic) => Poll::Ready((id, function, Err(panic))),
    })
}

fn yield_now() -> impl Future<Output = ()> {
    let mut yielded = false;
    poll_fn(move |context| {
        if mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}
