//! The builtins and operators, called without a script.

mod behaviour;
mod declarations;
mod support;
