//! The native half of the Python package, `tollgate._native`. The public API is the Python in `python/tollgate`.
//!
//! Three rules hold throughout:
//!
//! - **Python's collector sees each lasting reference.** It cannot look inside an engine or a VM, so the closures in those
//!   hold only indices, and the objects lie in a class with `__traverse__`. A cycle through a host function is then freed.
//! - **Nothing waits for a lock while Python code may run.** A VM that is in use is locked in, or missing from, its
//!   [`Seat`](seat::Seat), so re-entry and a second thread get an error and never a deadlock.
//! - **Every entry that reaches the library is [`guarded`](errors::guarded)**, so a panic becomes a `tollgate.Error`.

#![cfg(feature = "extension")]

mod context;
mod engine;
mod errors;
mod future;
mod handles;
mod host;
mod input;
mod machine;
mod output;
mod pace;
mod program;
mod reports;
mod schema;
mod seat;
mod session;

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pymodule(name = "_native", gil_used = true)]
mod native {
    #[pymodule_export]
    use crate::{
        engine::{Engine, is_name, price_listing, price_lists, read_declarations},
        future::{Running, Ticket},
        input::{Json, snapshot},
        machine::{Journal, Machine},
        output::{Callback, Outcome},
        program::Program,
        schema::Schema,
        session::Session,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
