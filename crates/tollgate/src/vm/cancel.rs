//! Stopping a run from another thread.
//!
//! A handle belongs to one run. One that is taken between runs is *bound* to the next when that begins, and a bound
//! handle is *retired*, so that the VM no longer hears it, as soon as its run is known to be over: because it has ended,
//! another has begun, or its future has been dropped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Waker;

use super::Vm;

/// Stops one run or call, from any thread. [`Vm::cancel_handle`](crate::Vm::cancel_handle) says which.
#[derive(Clone, Debug)]
pub struct CancelHandle {
    pub(crate) flag: Arc<AtomicBool>,
    /// The task that is waiting for an async host function.
    waiter: Arc<Mutex<Option<Waker>>>,
}

impl CancelHandle {
    pub(crate) fn new() -> Self {
        Self { flag: Arc::default(), waiter: Arc::default() }
    }

    /// Makes the run fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled), which a script cannot catch.
    ///
    /// The run notices within about 260,000 units, at its next host call, or at once if it is waiting for an async one.
    /// If the run has ended or been abandoned, nothing happens.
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

/// What can stop a VM's runs.
#[derive(Default)]
pub(super) struct Cancellation {
    pub(super) handle: Option<CancelHandle>,
    /// Whether the handle's run has begun.
    is_bound: bool,
    /// Stops every run that has no handle.
    standing: Option<Arc<AtomicBool>>,
}

impl Cancellation {
    /// Gives the handle, if there is one, to the run that is beginning or going on.
    #[inline]
    pub(super) fn bind(&mut self) {
        self.is_bound = true;
    }

    /// Takes out the handle of the call in progress, to go with that.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self { standing: self.standing.clone(), ..Self::default() })
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.handle.as_ref().is_some_and(CancelHandle::is_cancelled)
    }
}

impl Vm {
    /// A handle that stops the run or call in progress, or else the next. It is spent once that finishes, fails or is
    /// abandoned, so a late `cancel` cannot stop another.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        if !self.running || self.yielded {
            self.retire_bound_handle();
            self.cancel.is_bound = false;
        }
        let handle = self.cancel.handle.get_or_insert_with(CancelHandle::new);
        self.machine.runtime.till.account.meter.interrupt_on(Some(Arc::clone(&handle.flag)));
        handle.clone()
    }

    /// Cancels every run from when `flag` is set. The command uses this for Ctrl-C, since a handle for each line of a
    /// batch would slow it.
    #[doc(hidden)]
    pub fn cancel_all_on(&mut self, flag: Arc<AtomicBool>) {
        self.cancel = Cancellation { standing: Some(Arc::clone(&flag)), handle: None, ..self.cancel };
        self.machine.runtime.till.account.meter.interrupt_on(Some(flag));
    }

    /// Makes a machine that is new, or has a new account, hear what can stop this VM.
    pub(super) fn listen_for_cancel(&mut self) {
        let flag = self.cancel.handle.as_ref().map(|handle| Arc::clone(&handle.flag)).or(self.cancel.standing.clone());
        self.machine.runtime.till.account.meter.interrupt_on(flag);
    }

    #[inline]
    pub(super) fn retire_bound_handle(&mut self) {
        if self.cancel.is_bound {
            self.retire_cancel_handle();
        }
    }

    #[inline]
    pub(crate) fn retire_cancel_handle(&mut self) {
        if self.cancel.handle.take().is_some() {
            self.machine.runtime.till.account.meter.interrupt_on(self.cancel.standing.clone());
        }
    }
}
