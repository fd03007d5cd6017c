//! Host functions. A call is paid for before the host sees it, and no panic of the host's gets past it.
//!
//! The machine stands still between instructions during a call, and the host can only add garbage to its heap, so a
//! panic leaves nothing half done.

mod call;
mod error;
mod price;
mod signature;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use tollgate_vm::fault::{self, Fault};
use tollgate_vm::value::Value as Raw;

pub use self::call::Call;
pub use self::error::HostError;
pub(crate) use self::error::Trouble;
pub use self::price::Price;
pub use self::signature::{HostFunction, Parameter, Reply};

/// Puts the reply of a finished future in the heap.
pub(crate) type Delivery = Box<dyn FnOnce(&mut Call<'_>) -> Result<Raw, HostError> + Send>;

/// The future of an async function.
pub(crate) type Pending = Pin<Box<dyn Future<Output = Delivery> + Send>>;

/// How a call went.
pub(crate) enum Progress {
    Replied(Raw),
    Waiting(Pending),
}

type Body = Box<dyn Fn(&mut Call<'_>) -> Result<Progress, HostError> + Send + Sync>;

/// A host function with its types erased.
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) price: Price,
    /// A JSON Schema for each, as far as its Rust type tells.
    pub(crate) parameters: &'static [&'static str],
    pub(crate) is_async: bool,
    body: Body,
}

impl Function {
    pub(crate) fn immediate<F, Signature, Kind>(name: &str, price: Price, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        let body: Body = Box::new(move |call| Ok(Progress::Replied(body.invoke(call)?.0.reply_to(call)?.0)));
        Self { name: name.to_owned(), price, parameters: F::PARAMETERS, is_async: false, body }
    }

    pub(crate) fn deferred<F, Signature, Kind>(name: &str, price: Price, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Future<Output: Reply<Kind> + Send + 'static> + Send + 'static>,
    {
        let body: Body = Box::new(move |call| {
            let future = body.invoke(call)?.0;
            Ok(Progress::Waiting(Box::pin(async move {
                let reply = future.await;
                Box::new(move |call: &mut Call<'_>| Ok(reply.reply_to(call)?.0)) as Delivery
            })))
        });
        Self { name: name.to_owned(), price, parameters: F::PARAMETERS, is_async: true, body }
    }

    /// Pays for the call that the machine is waiting at, and makes it.
    pub(crate) fn call(&self, mut call: Call<'_>) -> Result<Progress, HostError> {
        self.pay(&mut call).map_err(HostError::fault)?;
        let progress = self.guard(|| (self.body)(&mut call))?;
        match (call.refused, progress) {
            (_, abort @ Err(HostError(Trouble::Abort(_)))) => abort,
            (Some(halt), _) => Err(HostError::fault(halt.into())),
            (None, progress) => progress,
        }
    }

    pub(crate) fn poll(&self, pending: &mut Pending, context: &mut Context<'_>) -> Poll<Result<Delivery, HostError>> {
        match self.guard(|| pending.as_mut().poll(context)) {
            Ok(polled) => polled.map(Ok),
            Err(panic) => Poll::Ready(Err(panic)),
        }
    }

    pub(crate) fn deliver(&self, delivery: Delivery, mut call: Call<'_>) -> Result<Raw, HostError> {
        self.guard(|| delivery(&mut call))?
    }

    fn pay(&self, call: &mut Call<'_>) -> fault::Result<()> {
        let machine = &mut *call.machine;
        let (given, wanted) = (machine.host_arguments().len(), self.parameters.len());
        if given != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{}` takes {wanted} argument{plural}, not {given}", self.name);
            return Err(Fault::new(fault::ErrorKind::Type, message));
        }
        let price = self.price.of_arguments(machine.host_arguments(), &machine.runtime.heap);
        Ok(machine.runtime.till.account.add(price)?)
    }

    fn guard<T>(&self, host_code: impl FnOnce() -> T) -> Result<T, HostError> {
        catch_unwind(AssertUnwindSafe(host_code)).map_err(|payload| HostError::panic(&self.name, &*payload))
    }
}
