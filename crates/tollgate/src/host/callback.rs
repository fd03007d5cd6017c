//! Functions of a script, in the hands of the host.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, de};
use tollgate_vm::lease::Lease;

use crate::convert::parcel::{self, CALLBACK_NAME, Parcel};

/// A function that a script has given to the host, which [`Vm::invoke`](crate::Vm::invoke) calls later.
///
/// It can be a parameter of a host function, a result, or a part of either. The function and all that it captures stay
/// alive, within the VM's memory limit, until the last clone is dropped or the VM forgets its state.
#[derive(Clone)]
pub struct Callback(pub(crate) Arc<Lease>);

impl Callback {
    /// Whether its VM has been dropped, or has forgotten its state by another run, load or reload.
    pub fn is_stale(&self) -> bool {
        self.0.is_stale()
    }
}

impl<'de> Deserialize<'de> for Callback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match parcel::receive(deserializer, CALLBACK_NAME)? {
            Parcel::Function(lease) => Ok(Self(Arc::new(lease))),
            Parcel::Wanted | Parcel::Handle(..) => Err(de::Error::custom("expected a function")),
        }
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Callback").field("is_stale", &self.is_stale()).finish_non_exhaustive()
    }
}
