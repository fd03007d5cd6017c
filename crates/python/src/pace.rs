//! When a run holds the GIL.
//!
//! To take the GIL back from a busy thread takes 5 ms, which neither a short run nor each call of a host function can
//! afford. So a run goes in slices. It holds the GIL for the first, and for each that follows one which called Python. It
//! lets go for all others, and comes back now and then to hear of signals.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use tollgate::CancelHandle;

use crate::context::Context;

/// A unit is about a nanosecond.
const FIRST_SLICE: u64 = 100_000;
const SLICE: u64 = 20_000;

/// How long Ctrl-C may go unheard.
const LONGEST_AWAY: Duration = Duration::from_millis(50);

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Calls `slice` with a number of units until it gives something. An error leaves the run paused.
#[inline]
pub fn pace<T: Send>(py: Python<'_>, context: &Context, mut slice: impl FnMut(u64) -> Option<T> + Send) -> PyResult<T> {
    context.has_called.store(false, Relaxed);
    slice(FIRST_SLICE).map_or_else(|| go_on(py, context, &mut slice), Ok)
}

#[cold]
fn go_on<T: Send>(py: Python<'_>, context: &Context, slice: &mut (dyn FnMut(u64) -> Option<T> + Send)) -> PyResult<T> {
    static BREATHE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    loop {
        context.raised.check()?;
        py.check_signals()?;
        let ended = if context.has_called.swap(false, Relaxed) {
            BREATHE.import(py, "tollgate._hooks", "breathe")?.call0()?;
            slice(SLICE)
        } else {
            py.detach(|| {
                let since = Instant::now();
                loop {
                    let ended = slice(SLICE);
                    if ended.is_some() || context.has_called.load(Relaxed) || since.elapsed() > LONGEST_AWAY {
                        break ended;
                    }
                }
            })
        };
        if let Some(ended) = ended {
            return Ok(ended);
        }
    }
}

/// Does work that has no slices and calls no Python. It is given a thread, so that this one can hear Ctrl-C and cancel it.
pub fn aside<T: Send>(py: Python<'_>, cancel: &CancelHandle, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _alive = alive;
                work()
            })?;
            while ended.recv_timeout(LONGEST_AWAY) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
        })
    })
}
