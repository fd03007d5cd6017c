//! The Python objects that a VM has been given as handles.
//!
//! The table gives one object the same handle each time, so that a script can compare them, and it shows the objects to
//! Python's collector. An entry that no script holds any more is swept out when the table has doubled, or on request.

use std::collections::HashMap;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use tollgate::Handle;

use crate::lock;

/// What a handle holds.
pub type Held = Py<PyAny>;

const FIRST_SWEEP: usize = 64;

#[pyclass(frozen, module = "tollgate._native")]
#[derive(Default)]
pub struct Handles(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_address: HashMap<usize, Handle<Held>>,
    /// How many the last sweep left.
    survivors: usize,
}

impl Handles {
    pub fn handle_of(&self, object: &Bound<'_, PyAny>, type_name: &str) -> Handle<Held> {
        let mut table = lock(&self.0);
        let entry = table.by_address.entry(object.as_ptr().addr());
        let handle = entry.or_insert_with(|| Handle::named(type_name, object.clone().unbind())).clone();
        if table.by_address.len() >= FIRST_SWEEP.max(2 * table.survivors) {
            drop(table);
            self.sweep();
        }
        handle
    }

    pub fn revoke(&self, object: &Bound<'_, PyAny>) {
        let handle = lock(&self.0).by_address.remove(&object.as_ptr().addr());
        handle.inspect(Handle::revoke);
    }

    pub fn sweep(&self) {
        let mut table = lock(&self.0);
        let unused: Vec<_> = table.by_address.extract_if(|_, handle| handle.holders() == 1).collect();
        table.survivors = table.by_address.len();
        // An object's `__del__` may come back here.
        drop(table);
        drop(unused);
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).by_address.is_empty()
    }
}

#[pymethods]
impl Handles {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let Ok(table) = self.0.try_lock() else { return Ok(()) };
        table.by_address.values().try_for_each(|handle| visit.call(&**handle))
    }
}
