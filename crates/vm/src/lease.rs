//! Values that the host keeps. Each is a root until its lease is dropped, on any thread, or the machine forgets its heap.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::value::Value;

/// What a lease takes, with its root and the host's hold on it.
const LEASE_BYTES: usize = 96;

/// The leases of one heap.
#[derive(Default)]
pub struct Leases(Arc<Ledger>);

#[derive(Default)]
struct Ledger {
    /// Whether any has been granted. Most heaps never need the lock.
    is_used: AtomicBool,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// Taken out during a collection, which may drop a host's object, and with that a lease.
    values: Vec<Value>,
    /// The places of the leases that have been dropped, which may still hold their values.
    dropped: Vec<usize>,
    /// The places that hold null.
    free: Vec<usize>,
    /// How many have been granted and not yet counted as memory.
    fresh: usize,
}

impl Ledger {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps one value alive.
pub struct Lease {
    ledger: Weak<Ledger>,
    place: usize,
}

impl Lease {
    /// Whether its heap has been forgotten.
    pub fn is_stale(&self) -> bool {
        self.ledger.strong_count() == 0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.ledger.upgrade().into_iter().for_each(|ledger| ledger.table().dropped.push(self.place));
    }
}

impl Leases {
    /// Lets the host keep a value.
    pub fn grant(&self, value: Value) -> Lease {
        self.0.is_used.store(true, Relaxed);
        let table = &mut *self.0.table();
        let place = table.dropped.pop().or_else(|| table.free.pop()).unwrap_or(table.values.len());
        table.fresh += usize::from(place == table.values.len());
        table.values.resize(table.values.len().max(place + 1), Value::NULL);
        table.values[place] = value;
        Lease { ledger: Arc::downgrade(&self.0), place }
    }

    /// Whether a lease is one of these.
    #[inline]
    pub fn hold(&self, lease: &Lease) -> bool {
        std::ptr::eq(lease.ledger.as_ptr(), Arc::as_ptr(&self.0))
    }

    /// The value of one of these.
    #[inline]
    pub fn value(&self, lease: &Lease) -> Value {
        self.0.table().values[lease.place]
    }

    #[inline]
    pub(crate) fn are_used(&self) -> bool {
        self.0.is_used.load(Relaxed)
    }

    pub(crate) fn take_fresh_bytes(&self) -> usize {
        mem::take(&mut self.0.table().fresh) * LEASE_BYTES
    }

    /// Makes every lease stale.
    #[inline]
    pub(crate) fn forget(&mut self) {
        if self.are_used() {
            *self = Self::default();
        }
    }

    /// Gives the roots to a collection, with the memory of their leases.
    pub(crate) fn take_roots(&self) -> (Vec<Value>, usize) {
        if !self.are_used() {
            return (Vec::new(), 0);
        }
        let table = &mut *self.0.table();
        table.dropped.iter().for_each(|&place| table.values[place] = Value::NULL);
        table.free.append(&mut table.dropped);
        // The places at the end that are free are given back.
        while table.values.pop_if(|last| last.is(Value::NULL)).is_some() {}
        table.free.retain(|&place| place < table.values.len());
        let bytes = table.values.len() * LEASE_BYTES;
        (mem::take(&mut table.values), bytes)
    }

    pub(crate) fn return_roots(&self, values: Vec<Value>) {
        if !values.is_empty() {
            self.0.table().values = values;
        }
    }
}
