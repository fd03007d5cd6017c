//! What a machine holds for the one call that it is running.

use tollgate_bytecode::Program;
use tollgate_bytecode::ir::FunctionId;

use super::hosts::{Spawned, Standing};
use super::memory::LEAST_STACK;
use crate::fault::Fault;
use crate::value::Value;

pub(super) struct Task {
    /// Taken out while the dispatch loop runs.
    pub(super) stack: Vec<Value>,
    pub(super) pc: u32,
    /// Where the running frame starts in the stack.
    pub(super) base: usize,
    /// The total once the running instruction had paid its price, which a retry goes back to.
    pub(super) paid: u64,
    /// The address, depth and total of the last instruction that was tried again after a collection.
    pub(super) retried: Option<(u32, usize, u64)>,
    /// On its way from a throw to a catch.
    pub(super) thrown: Value,
    /// The arguments of a host function, a thunk that is waited for, or the parts of a failure on their way to a catch.
    pub(super) host_arguments: Vec<Value>,
    pub(super) standing: Option<Standing>,
    pub(super) spawned: Spawned,
    /// A failure that the driver is yet to deal with.
    pub(super) pending: Option<Fault>,
    /// The function that the present call is of, if it is one of the program's.
    pub(super) entry: Option<FunctionId>,
    /// The address of the last instruction that returned in the present call, or zero.
    pub(super) last_return: u32,
    /// The cost of the last call, once it is over.
    pub(super) spent: Option<u64>,
}

impl Default for Task {
    /// Nothing is running.
    fn default() -> Self {
        Self {
            stack: vec![Value::NULL; LEAST_STACK],
            pc: Program::RUN,
            base: 0,
            paid: 0,
            retried: None,
            thrown: Value::NULL,
            host_arguments: Vec::new(),
            standing: None,
            spawned: Spawned::default(),
            pending: None,
            entry: None,
            last_return: 0,
            spent: Some(0),
        }
    }
}
