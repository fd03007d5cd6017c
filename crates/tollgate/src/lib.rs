//! A small scripting language for untrusted code. Every run has an exact, repeatable cost, and limits on cost, memory
//! and depth that no script can escape.
//!
//! ```
//! use tollgate::{Engine, Limits, Outcome, Price, Vm};
//!
//! #[derive(serde::Serialize)]
//! struct Order {
//!     net: f64,
//!     country: &'static str,
//! }
//!
//! let vat = |country: &str| if country == "DK" { 0.25 } else { 0.2 };
//! let engine = Engine::builder().function("vat", Price::flat(20), vat).build();
//! let program = engine.compile("gross.toll", "input.net * (1 + vat(input.country))")?;
//! let mut vm = Vm::new(&program, Limits::default().cost(50_000));
//! let outcome: Outcome<f64> = vm.run(&Order { net: 80.0, country: "DK" })?;
//! assert_eq!(outcome.value, 100.0);
//! # Ok::<(), tollgate::Error>(())
//! ```
//!
//! - An [`Engine`] holds what scripts may use: host functions, constants, globals and modules.
//! - A [`Program`] is a compiled script. Threads share it.
//! - An [`Estimate`] says what a program can cost for the inputs that fit a [`Schema`], without running it.
//!   [`Program::with_schema`] refuses all other inputs.
//! - A [`Report`] lists the mistakes that a [`Checker`] finds in a program without running it.
//! - A [`Vm`] runs one program any number of times, at one go, in slices or as a future.
//! - A host can [`step`](Vm::step) a run and answer its [`Request`]s when it likes. A [`Journal`] restores it elsewhere.
//! - A plugin can give its host a [`Callback`], and be given a [`Handle`] to a value of the host's own.
//! - A [`Session`] runs entries one after another, for a console.
//! - Data goes in as [`ToScript`] and comes out as [`FromScript`]: any serde type, a [`Value`], or [`Json`] text.
//! - Every failure is an [`Error`].

#![forbid(unsafe_code)]

mod check;
mod compiler;
mod convert;
mod declarations;
mod diagnostic;
mod door;
mod engine;
mod error;
mod estimate;
mod explanation;
mod host;
pub mod inspect;
mod journal;
mod limits;
pub mod prices;
mod profile;
mod program;
mod reports;
mod resolver;
mod schema;
mod session;
mod table;
mod value;
mod vm;

pub use check::{Checker, Report, Uses};
pub use compiler::Compiler;
pub use convert::{Arguments, DecimalJson, Dynamic, FromScript, Json, Literal, ToScript};
pub use declarations::Declarations;
pub use diagnostic::{Diagnostic, Fix, Location};
pub use engine::{Engine, EngineBuilder, RegisterAlloc};
pub use error::{Error, ErrorKind, Frame, Loop, Result};
pub use estimate::{Estimate, Estimator, Unbounded};
pub use explanation::{Explanation, Observation, ObservationKind, Sample};
pub use host::{
    Call, Callback, Declaration, Handle, HandleType, HostError, HostFunction, Parameter, Price, Reply, Variadic,
};
pub use journal::Journal;
pub use limits::Limits;
pub use prices::PriceList;
pub use profile::{LineCost, Profile, ScopeCost};
pub use program::Program;
pub use resolver::Resolver;
/// The type of a script's `decimal`.
pub use rust_decimal::Decimal;
pub use schema::Schema;
pub use session::{Completions, Session};
pub use tollgate_estimate::{InputPath, PathStep};
#[doc(hidden)]
pub use tollgate_estimate::{Known, Member, Shape};
pub use value::Value;
pub use vm::{CancelHandle, Loss, Outcome, Progress, Request, Step, Vm};
