//! How data crosses between host and script: straight into and out of the heap, with no tree in between.
//!
//! The traits here are sealed by their hidden methods, whose types no other crate can name.

pub(crate) mod foreign;
mod key;
mod malformed;
pub(crate) mod parcel;
mod read;
mod refusal;
mod tree;
mod write;

use std::mem;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;
use tollgate_cost::CostAccumulator;
use tollgate_primitives::json::Numbers;
use tollgate_vm::data;
use tollgate_vm::fault::Fault;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::Value as Raw;

pub use self::read::Dynamic;
pub(crate) use self::refusal::{Refusal, spell_key};
pub(crate) use self::tree::read_tree;
use crate::{ErrorKind, PriceList, Result};

/// The name of the newtype that holds the spelling of a decimal.
pub(crate) const DECIMAL_NAME: &str = "$tollgate::Decimal";

/// The name of the newtype that a [`Value`](crate::Value) asks for.
pub(crate) const VALUE_NAME: &str = "$tollgate::Value";

/// What can be given to a script: every type that is [`Serialize`], and [`Json`] text.
///
/// Data takes the form that it has in JSON, but keeps what JSON would lose: 64-bit integers, [`Decimal`](crate::Decimal)s,
/// infinities and keys that are ints or bools. `()` and `None` are null.
pub trait ToScript {
    #[doc(hidden)]
    fn to_heap(&self, runtime: &mut Runtime) -> Result<Raw, Refusal>;

    /// The length of its JSON text, if it is one.
    #[doc(hidden)]
    fn text_bytes(&self) -> Option<usize> {
        None
    }
}

/// What can be made of a script's value: every type that is [`DeserializeOwned`], [`Json`] text and [`Literal`] text.
///
/// The choice changes no cost. [`IgnoredAny`](serde::de::IgnoredAny) takes any value and reads none of it.
pub trait FromScript: Sized {
    #[doc(hidden)]
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal>;
}

impl<T: Serialize + ?Sized> ToScript for T {
    #[inline]
    fn to_heap(&self, runtime: &mut Runtime) -> Result<Raw, Refusal> {
        write::write(self, runtime, Depth::TOP)
    }
}

impl<T: DeserializeOwned> FromScript for T {
    #[inline]
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        let read = read::read(runtime, value);
        runtime.count_leases();
        read
    }
}

/// JSON text. Going in it may be any UTF-8 bytes, with or without a BOM; coming out it is a compact `String`.
///
/// ```
/// use tollgate::{Engine, Json, Limits, Vm};
///
/// let program = Engine::new().compile("double.toll", "{twice: input.n * 2.50d}")?;
/// let Json(text) = Vm::new(&program, Limits::default()).run(&Json(r#"{"n": 3}"#))?.value;
/// assert_eq!(text, r#"{"twice":7.50}"#);
/// # Ok::<(), tollgate::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Json<Text = String>(pub Text);

impl<Text: AsRef<[u8]>> ToScript for Json<Text> {
    fn to_heap(&self, runtime: &mut Runtime) -> Result<Raw, Refusal> {
        read_json(runtime, self.0.as_ref(), Numbers::Floats)
    }

    fn text_bytes(&self) -> Option<usize> {
        Some(self.0.as_ref().len())
    }
}

impl<Text: AsRef<[u8]>> Json<Text> {
    /// The same text, where each number that is no int is read as a decimal, digit for digit. A number that no decimal
    /// holds exactly is still a float.
    ///
    /// ```
    /// use tollgate::{Engine, Json, Limits, Vm};
    ///
    /// let program = Engine::new().compile("triple.toll", "input.price * 3")?;
    /// let Json(text) = Vm::new(&program, Limits::default()).run(&Json(r#"{"price": 0.10}"#).with_decimals())?.value;
    /// assert_eq!(text, "0.30");
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn with_decimals(self) -> DecimalJson<Text> {
        DecimalJson(self.0)
    }
}

/// JSON text whose numbers are read as ints and decimals, from [`Json::with_decimals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecimalJson<Text = String>(Text);

impl<Text: AsRef<[u8]>> ToScript for DecimalJson<Text> {
    fn to_heap(&self, runtime: &mut Runtime) -> Result<Raw, Refusal> {
        read_json(runtime, self.0.as_ref(), Numbers::Decimals)
    }

    fn text_bytes(&self) -> Option<usize> {
        Some(self.0.as_ref().len())
    }
}

fn read_json(runtime: &mut Runtime, bytes: &[u8], numbers: Numbers) -> Result<Raw, Refusal> {
    data::read_input(runtime, bytes, numbers)?.map_err(|flaw| Refusal::in_text(malformed::explain(flaw, bytes)))
}

impl FromScript for Json {
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        prepaid_text(runtime, |runtime, out| data::write_json(runtime, value, None, out)).map(Self)
    }
}

/// A value in the language's literal form, such as `{"a": [1, 2.0]}` or `Line("a", 1)`. Even a function has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Literal(pub String);

impl FromScript for Literal {
    fn from_heap(runtime: &mut Runtime, value: Raw) -> Result<Self, Refusal> {
        prepaid_text(runtime, |runtime, out| data::literal(runtime, value, out)).map(Self)
    }
}

/// Runs a writer off the run's account: handing the value over has paid for every form of it.
fn prepaid_text(
    runtime: &mut Runtime,
    write: impl FnOnce(&mut Runtime, &mut String) -> Result<(), Fault>,
) -> Result<String, Refusal> {
    let account = mem::replace(&mut runtime.till.account, CostAccumulator::new(0, u64::MAX));
    let mut text = String::with_capacity(64);
    let written = write(runtime, &mut text);
    runtime.till.account = account;
    written?;
    Ok(text)
}

pub(crate) type RawArguments = SmallVec<[Raw; 4]>;

/// The arguments of a script's function: a tuple of up to eight [`ToScript`] values, such as `()`, `(1,)` or
/// `("a", &order)`, or a slice of any length.
pub trait Arguments {
    #[doc(hidden)]
    fn each_to_heap(&self, runtime: &mut Runtime, all: &mut RawArguments) -> Result<(), Refusal>;
}

impl<T: ToScript> Arguments for &[T] {
    fn each_to_heap(&self, runtime: &mut Runtime, all: &mut RawArguments) -> Result<(), Refusal> {
        for (index, one) in self.iter().enumerate() {
            all.push(one.to_heap(runtime).map_err(|why| why.at_index(index))?);
        }
        Ok(())
    }
}

impl Arguments for () {
    fn each_to_heap(&self, _: &mut Runtime, _: &mut RawArguments) -> Result<(), Refusal> {
        Ok(())
    }
}

macro_rules! tuples {
    ($(($($kind:ident $index:tt),*))*) => {$(
        impl<$($kind: ToScript),*> Arguments for ($($kind,)*) {
            fn each_to_heap(&self, runtime: &mut Runtime, all: &mut RawArguments) -> Result<(), Refusal> {
                $(all.push(self.$index.to_heap(runtime).map_err(|why| why.at_index($index))?);)*
                Ok(())
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

/// Passes data through a heap of its own, so that it is converted exactly as a run would convert it.
pub(crate) fn transfer<T: FromScript>(data: &(impl ToScript + ?Sized)) -> Result<T> {
    let mut runtime = Runtime::new(PriceList::default().table(), u64::MAX, usize::MAX);
    let value = data.to_heap(&mut runtime).map_err(|refusal| refusal.into_error(ErrorKind::Input, "value"))?;
    T::from_heap(&mut runtime, value).map_err(|refusal| refusal.into_error(ErrorKind::Mismatch, "value"))
}

/// How many lists, maps and structs hold a value.
#[derive(Clone, Copy)]
pub(crate) struct Depth(u32);

impl Depth {
    pub(crate) const TOP: Self = Self(0);
    const REFUSAL: &str = "the data is nested over 1,000 deep";

    #[inline(always)]
    pub(crate) fn deeper(self) -> Option<Self> {
        let lacks_stack = cfg!(target_family = "wasm") && self.0 % 32 == 31 && tollgate_syntax::stack::is_short(0);
        (self.0 < 1000 && !lacks_stack).then_some(Self(self.0 + 1))
    }

    /// One deeper, in data that has been converted and so is not too deep.
    #[inline(always)]
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline(always)]
    pub(crate) fn is_shallow(self) -> bool {
        self.0 < 16
    }

    /// Serde recurses, through frames whose size the host's types decide. Shallow data skips the look at the stack.
    #[inline(always)]
    pub(crate) fn with_stack<T>(self, recurse: impl FnOnce() -> T) -> T {
        if self.is_shallow() { recurse() } else { on_ample_stack(recurse) }
    }
}

#[cold]
#[inline(never)]
pub(crate) fn on_ample_stack<T>(recurse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, recurse)
}
