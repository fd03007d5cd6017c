//! A body whose parameters are known only from its declaration.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;
use tollgate_vm::value::Tag;

use super::handle::Fresh;
use super::signature::Returned;
use crate::{Call, Dynamic, HostError, HostFunction};

/// The body of a host function, method or field that takes as many arguments as its
/// [`Declaration`](crate::Declaration) allows, for a host that learns of its functions while it runs.
///
/// It gets the arguments that the script gave, and no nulls for those left out. A member's first is the handle. An
/// argument that is a stale handle is a `value` error.
///
/// ```
/// use tollgate::{Call, Declaration, Dynamic, Engine, Limits, Price, Schema, Variadic, Vm};
///
/// let count = Declaration::new("count", Price::flat(10)).rest("things", Schema::any());
/// let body = Variadic::new(|_: &mut Call, arguments: &[Dynamic<()>]| arguments.len());
/// let program = Engine::builder().define(count, body).build().compile("a.toll", "count(1, 'a', [])")?;
/// assert_eq!(Vm::new(&program, Limits::default()).run::<u8>(&())?.value, 3);
/// # Ok::<(), tollgate::Error>(())
/// ```
pub struct Variadic<F, T>(F, PhantomData<fn(T)>);

impl<F, T> Variadic<F, T> {
    /// Wraps a closure. `T` is what the host's handles hold.
    pub fn new<Out>(body: F) -> Self
    where
        F: Fn(&mut Call<'_>, &[Dynamic<T>]) -> Out,
    {
        Self(body, PhantomData)
    }
}

impl<F, T, Out> HostFunction<Out> for Variadic<F, T>
where
    F: Fn(&mut Call<'_>, &[Dynamic<T>]) -> Out + Send + Sync + 'static,
    T: Any + Send + Sync,
{
    type Output = Out;
    const PARAMETERS: Option<&'static [&'static str]> = None;

    fn invoke(&self, call: &mut Call<'_>) -> Result<Returned<Out>, HostError> {
        let mut arguments = SmallVec::<[Dynamic<T>; 4]>::new();
        for index in 0..call.machine.host_arguments().len() {
            arguments.push(match call.machine.host_arguments()[index].tag {
                Tag::Handle => Dynamic::Handle(call.argument::<Fresh<T>>(index)?.0),
                _ => call.argument(index)?,
            });
        }
        Ok(Returned((self.0)(call, &arguments)))
    }
}

impl<F, T> fmt::Debug for Variadic<F, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Variadic").finish_non_exhaustive()
    }
}
