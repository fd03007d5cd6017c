//! Values that the host keeps. Each is a root until its lease is dropped, on any thread, or the machine forgets its heap.

use std::cell::RefCell;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::value::Value;

/// What a lease takes, with its root and the host's hold on it.
const LEASE_BYTES: usize = 96;

/// The leases of one heap. They are granted while a value is being read, which only borrows the heap.
#[derive(Default)]
pub struct Leases(Box<RefCell<Table>>);

#[derive(Default)]
struct Table {
    values: Vec<Value>,
    /// There is one from the first lease on.
    dropped: Option<Arc<Dropped>>,
    /// The places that hold null.
    free: Vec<usize>,
    /// How many have been granted and not yet counted as memory.
    fresh: usize,
}

/// The places of the leases that have been dropped, which may still hold their values.
#[derive(Default)]
struct Dropped(Mutex<Vec<usize>>);

impl Dropped {
    fn places(&self) -> MutexGuard<'_, Vec<usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps one value alive.
pub struct Lease {
    dropped: Weak<Dropped>,
    place: usize,
}

impl Lease {
    /// Whether its heap has been forgotten.
    pub fn is_stale(&self) -> bool {
        self.dropped.strong_count() == 0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.dropped.upgrade().into_iter().for_each(|dropped| dropped.places().push(self.place));
    }
}

impl Leases {
    /// Lets the host keep a value.
    pub fn grant(&self, value: Value) -> Lease {
        let Table { values, dropped, free, fresh } = &mut *self.0.borrow_mut();
        let dropped = dropped.get_or_insert_default();
        let place = dropped.places().pop().or_else(|| free.pop()).unwrap_or(values.len());
        *fresh += usize::from(place == values.len());
        values.resize(values.len().max(place + 1), Value::NULL);
        values[place] = value;
        Lease { dropped: Arc::downgrade(dropped), place }
    }

    /// Whether a lease is one of these.
    #[inline]
    pub fn hold(&self, lease: &Lease) -> bool {
        self.0.borrow().dropped.as_ref().is_some_and(|own| std::ptr::eq(lease.dropped.as_ptr(), Arc::as_ptr(own)))
    }

    /// The value of one of these.
    #[inline]
    pub fn value(&self, lease: &Lease) -> Value {
        self.0.borrow().values[lease.place]
    }

    #[inline]
    pub(crate) fn take_fresh_bytes(&mut self) -> usize {
        mem::take(&mut self.0.get_mut().fresh) * LEASE_BYTES
    }

    /// Makes every lease stale.
    #[inline]
    pub(crate) fn forget(&mut self) {
        if self.0.get_mut().dropped.is_some() {
            self.0.take();
        }
    }

    /// The roots for a collection, with the memory of their leases.
    pub(crate) fn roots(&mut self) -> (&mut Vec<Value>, usize) {
        let Table { values, dropped, free, .. } = self.0.get_mut();
        for place in dropped.iter().flat_map(|dropped| mem::take(&mut *dropped.places())) {
            values[place] = Value::NULL;
            free.push(place);
        }
        // The places at the end that are free are given back.
        while values.pop_if(|last| last.is(Value::NULL)).is_some() {}
        free.retain(|&place| place < values.len());
        let bytes = values.len() * LEASE_BYTES;
        (values, bytes)
    }
}
