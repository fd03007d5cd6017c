//! Where a VM or a session waits between uses.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use pyo3::prelude::*;
use tollgate::ErrorKind;

use crate::{errors, lock};

const BUSY: &str = "it is in use, by another thread or task or by the run that has called this host function";

pub struct Seat<T>(Arc<Mutex<Option<Box<T>>>>);

/// The sole use of what a seat holds. It goes back when this is dropped, so a future may own it.
pub struct Loan<T> {
    /// It is missing only while it is given back.
    lent: Option<Box<T>>,
    seat: Seat<T>,
}

impl<T> Seat<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(value)))))
    }

    /// Uses it where it is. The error calls the thing `name`.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, name: &str, work: impl FnOnce(&mut T) -> PyResult<R>) -> PyResult<R> {
        // An empty seat is unlocked before the error is made, since that runs Python and a loan may come back meanwhile.
        match self.try_lock().filter(|seat| seat.is_some()).as_mut().and_then(|seat| seat.as_deref_mut()) {
            Some(held) => work(held),
            None => Err(busy(py, name)),
        }
    }

    /// The library leaves a VM sound after a panic, so that poisons nothing.
    #[inline]
    fn try_lock(&self) -> Option<MutexGuard<'_, Option<Box<T>>>> {
        match self.0.try_lock() {
            Ok(seat) => Some(seat),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Takes it out, for a future.
    pub fn borrow(&self, py: Python<'_>, name: &str) -> PyResult<Loan<T>> {
        let lent = self.try_lock().and_then(|mut seat| seat.take()).ok_or_else(|| busy(py, name))?;
        Ok(Loan { lent: Some(lent), seat: Self(Arc::clone(&self.0)) })
    }
}

#[cold]
fn busy(py: Python<'_>, name: &str) -> PyErr {
    errors::plain(py, ErrorKind::Usage, &format!("cannot use the {name}: {BUSY}"))
}

impl<T> Deref for Loan<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.lent.as_ref().expect("a loan is held until it is dropped")
    }
}

impl<T> DerefMut for Loan<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.lent.as_mut().expect("a loan is held until it is dropped")
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        *lock(&self.seat.0) = self.lent.take();
    }
}
