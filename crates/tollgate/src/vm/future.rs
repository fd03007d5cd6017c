//! Runs as futures. They use only the waker that they are polled with, so any executor will do.

use std::future::poll_fn;
use std::mem;
use std::task::Poll;

use tollgate_cost::Halt;
use tollgate_ir::HostId;
use tollgate_vm::value::Value as Raw;

use super::drive::Stop;
use super::{Outcome, Vm};
use crate::host::Pending;
use crate::{Arguments, Call, FromScript, HostError, Result, ToScript};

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
        let value = self.drive_async(slice).await?;
        self.conclude(value)
    }

    async fn drive_async(&mut self, slice: u64) -> Result<Raw> {
        let mut end = self.machine.cost().saturating_add(slice);
        loop {
            let stop = self.advance(Some(end), true)?;
            match stop {
                Stop::Finished(value) => return Ok(value),
                Stop::Paused => {}
                Stop::Waiting(id, pending) => {
                    match self.wait(id, pending).await {
                        Ok(value) => self.machine.reply(Ok(value)),
                        Err(error) => self.reply_with_error(error)?,
                    }
                    self.running = true;
                    // A future that was ready at once has not let other tasks run, so the slice goes on.
                    if self.machine.cost() < end {
                        continue;
                    }
                }
            }
            self.yielded = true;
            yield_now().await;
            end = self.machine.cost().saturating_add(slice);
        }
    }

    async fn wait(&mut self, id: HostId, mut pending: Pending) -> Result<Raw, HostError> {
        let (function, cancel) = (&self.program.0.engine.0.functions[id.index()], self.cancel.handle.as_ref());
        let delivery = poll_fn(|context| {
            if let Some(handle) = cancel {
                handle.wake_on_cancel(context.waker());
                if handle.is_cancelled() {
                    return Poll::Ready(Err(HostError::fault(Halt::Interrupted.into())));
                }
            }
            function.poll(&mut pending, context)
        });
        let reply = function.deliver(delivery.await?, Call::new(&mut self.machine, None, &function.name))?;
        self.admit_reply(id, reply)
    }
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
