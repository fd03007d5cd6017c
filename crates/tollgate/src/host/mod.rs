//! Host functions. A call is paid for before the host sees it, and no panic of the host's gets past it.
//!
//! The machine stands still between instructions during a call, and the host can only add garbage to its heap, so a
//! panic leaves nothing half done.

mod call;
mod callback;
mod declaration;
mod error;
mod handle;
mod price;
mod signature;
mod variadic;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;

use tollgate_ir::Arity;
use tollgate_vm::fault::{self, Fault};
use tollgate_vm::value::Value as Raw;

pub use self::call::Call;
pub use self::callback::Callback;
pub use self::declaration::Declaration;
pub use self::error::HostError;
pub(crate) use self::error::Trouble;
pub use self::handle::{Handle, HandleType};
pub use self::price::Price;
pub use self::signature::{HostFunction, Parameter, Reply};
pub use self::variadic::Variadic;
use crate::{ErrorKind, Schema};

/// Puts the reply of a finished future in the heap.
pub(crate) type Delivery = Box<dyn FnOnce(&mut Call<'_>) -> Result<Raw, HostError> + Send>;

/// The future of an async function.
pub(crate) type Pending = Pin<Box<dyn Future<Output = Delivery> + Send>>;

type Code<T> = Box<dyn Fn(&mut Call<'_>) -> Result<T, HostError> + Send + Sync>;

/// What answers a function's calls.
pub(crate) enum Body {
    Immediate(Code<Raw>),
    Deferred(Code<Pending>),
    /// The host does, between steps.
    Missing,
}

/// A host function with its types erased.
pub(crate) struct Function {
    pub(crate) declared: Declaration,
    pub(crate) body: Body,
    /// That of the declaration, or of the body if no parameter is declared.
    pub(crate) arity: Arity,
    /// A JSON Schema for each parameter of the body, as far as its Rust type tells. A [`Variadic`] has none of its own.
    typed: Option<&'static [&'static str]>,
    /// How many arguments come before the declared ones: one, the handle, for a member of a type.
    pub(crate) receivers: usize,
}

impl Function {
    fn new(declared: Declaration, body: Body, typed: Option<&'static [&'static str]>) -> Self {
        let own = typed.filter(|_| declared.parameters.is_empty());
        let arity = own.map_or(declared.arity, |typed| Arity::exactly(typed.len()));
        Self { declared, body, arity, typed, receivers: 0 }
    }

    /// The same as a member of the type that has this name.
    pub(crate) fn member_of(self, owner: &str) -> Self {
        let declared = Declaration { name: format!("{owner}.{}", self.name()), ..self.declared };
        Self {
            receivers: 1,
            ..Self::new(declared, self.body, self.typed.map(|typed| typed.get(1..).unwrap_or_default()))
        }
    }

    pub(crate) fn bodiless(declared: Declaration) -> Self {
        Self::new(declared, Body::Missing, None)
    }

    pub(crate) fn immediate<F, Signature, Kind>(declared: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Reply<Kind>>,
    {
        let code: Code<_> = Box::new(move |call| Ok(body.invoke(call)?.0.reply_to(call)?.0));
        Self::new(declared, Body::Immediate(code), F::PARAMETERS)
    }

    pub(crate) fn deferred<F, Signature, Kind>(declared: Declaration, body: F) -> Self
    where
        F: HostFunction<Signature, Output: Future<Output: Reply<Kind> + Send + 'static> + Send + 'static>,
    {
        let code: Code<Pending> = Box::new(move |call| {
            let future = body.invoke(call)?.0;
            Ok(Box::pin(async move {
                let reply = future.await;
                Box::new(move |call: &mut Call<'_>| Ok(reply.reply_to(call)?.0)) as Delivery
            }))
        });
        Self::new(declared, Body::Deferred(code), F::PARAMETERS)
    }

    pub(crate) fn name(&self) -> &str {
        &self.declared.name
    }

    /// Its declaration, with the parameters of the body if it has none of its own. Those have no names.
    pub(crate) fn in_full(&self) -> Cow<'_, Declaration> {
        if !self.declared.parameters.is_empty() {
            return Cow::Borrowed(&self.declared);
        }
        let schemas =
            self.typed.unwrap_or_default().iter().map(|typed| Schema::parse(typed).unwrap_or_else(|_| Schema::any()));
        Cow::Owned(schemas.fold(self.declared.clone(), |declared, schema| declared.parameter("", schema)))
    }

    /// Checks the arguments of the call that the machine is waiting at.
    #[inline]
    pub(crate) fn admit(&self, call: &mut Call<'_>) -> Result<(), HostError> {
        let given = call.machine.host_arguments().len() - self.receivers;
        if !self.arity.takes(given) {
            let message = format!("`{}` takes {}, not {given}", self.name(), self.arity);
            return Err(HostError::fault(Fault::new(fault::ErrorKind::Type, message)));
        }
        if self.declared.parameters.is_empty() {
            Ok(())
        } else {
            (0..given).try_for_each(|at| call.hold_to_schema(self.receivers + at))
        }
    }

    /// Runs a body on those arguments.
    #[inline]
    pub(crate) fn invoke<T>(&self, code: &Code<T>, call: &mut Call<'_>) -> Result<T, HostError> {
        if let Some(typed) = self.typed
            && !self.declared.parameters.is_empty()
        {
            self.shape_arguments(call, typed.len())?;
        }
        match (self.guard(|| code(call))?, call.refused) {
            (abort @ Err(HostError(Trouble::Abort(_))), _) => abort,
            (_, Some(halt)) => Err(HostError::fault(halt.into())),
            (result, None) => result,
        }
    }

    fn shape_arguments(&self, call: &mut Call<'_>, typed: usize) -> Result<(), HostError> {
        let declared = self.declared.parameters.len();
        if declared != typed {
            let message =
                format!("the declaration of `{}` has {declared} parameters, and its body {typed}", self.name());
            return Err(HostError::ending(ErrorKind::Usage, message));
        }
        call.machine.shape_host_arguments(self.receivers + declared, self.arity.has_rest).map_err(HostError::fault)
    }

    pub(crate) fn guard<T>(&self, host_code: impl FnOnce() -> T) -> Result<T, HostError> {
        catch_unwind(AssertUnwindSafe(host_code)).map_err(|payload| HostError::panic(self.name(), &*payload))
    }
}
