//! Stopping a run from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Waker;

/// Stops one run or call, from any thread. [`Vm::cancel_handle`](crate::Vm::cancel_handle) says which.
#[derive(Clone, Debug)]
pub struct CancelHandle {
    pub(super) flag: Arc<AtomicBool>,
    /// The task that is waiting for an async host function.
    waiter: Arc<Mutex<Option<Waker>>>,
}

impl CancelHandle {
    pub(super) fn new() -> Self {
        Self { flag: Arc::default(), waiter: Arc::default() }
    }

    /// Makes the run fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled), which a script cannot catch.
    ///
    /// The run notices within about 260,000 units, at its next host call, or at once if it is waiting for an async one.
    /// If the run has ended, nothing happens.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
        let waiter = self.waiter.lock().unwrap_or_else(PoisonError::into_inner).take();
        waiter.into_iter().for_each(Waker::wake);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Look at the flag after this, not before: the lock orders it against `cancel`.
    pub(super) fn wake_on_cancel(&self, waker: &Waker) {
        *self.waiter.lock().unwrap_or_else(PoisonError::into_inner) = Some(waker.clone());
    }
}
