//! The operations of the graph. Each is described as `dst = …` over its operands, in order.
//!
//! An operation first pays its `price`, then works, and writes its destination last, so one that fails writes nothing.
//! A construct's fixed price is due when evaluation reaches its operator or opening bracket, so it often stands in a
//! [`OpKind::Charge`] ahead of the operands. Work that depends on types or sizes is charged on top, as it is done.

use smallvec::SmallVec;
use tollgate_cost::Builtin;
use tollgate_syntax::Span;

use crate::{
    BinaryOperator, BlockId, Constant, FormatId, FunctionId, GlobalId, KeysId, Local, StructId, TextId, UnaryOperator,
};

/// What an operation reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    /// The present value of a local.
    Local(Local),
    /// A value known at compile time.
    Constant(Constant),
}

impl Operand {
    /// `null`
    pub const NULL: Self = Self::Constant(Constant::Null);

    /// The local, if it is one.
    pub fn local(self) -> Option<Local> {
        match self {
            Self::Local(local) => Some(local),
            Self::Constant(_) => None,
        }
    }
}

impl From<Local> for Operand {
    fn from(local: Local) -> Self {
        Self::Local(local)
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

/// The operands of one operation.
pub type Operands = SmallVec<[Operand; 2]>;

/// An operation, or with [`Exit`] as its kind, the way out of a block.
#[derive(Clone, Debug)]
pub struct Op<Kind = OpKind> {
    /// What it does.
    pub kind: Kind,
    /// What it writes.
    pub dst: Option<Local>,
    /// What it reads.
    pub operands: Operands,
    /// Where an error or a stop is reported, and where the price is counted.
    pub span: Span,
    /// What it pays first.
    pub price: u32,
}

/// What reading a member that is not there gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Missing {
    /// A `key`, `index` or `type` error.
    Error,
    /// `null`.
    Null,
    /// A marker that only [`Test::Absent`] reads.
    Absent,
    /// A `match` error.
    NoMatch,
}

/// What a probe shows an observer of the run. Its operation has the span of the construct concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    /// That a statement, or an expression that a run may pass by, is begun.
    Start,
    /// The `value` that a variable or a place is given.
    Binding,
    /// The `value` of a condition; for a comparison, then its `lhs` and `rhs`.
    Condition,
    /// The `subject` of a `match`, as this arm is taken.
    Arm,
}

/// What an [`Op`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant's description names its fields")]
pub enum OpKind {
    /// Nothing but pay.
    Charge,
    /// `dst = value`
    Copy,
    /// `dst = operator value`
    Unary(UnaryOperator),
    /// `dst = lhs operator rhs`
    Binary(BinaryOperator),

    /// `dst = global`; fails if it is not yet defined.
    GetGlobal(GlobalId),
    /// `global = value`; fails if it is not yet defined.
    SetGlobal(GlobalId),
    /// `global = value`
    DefineGlobal(GlobalId),
    /// `dst =` whether the global is defined.
    IsDefined(GlobalId),
    /// `dst =` a cell that holds `value`, or with no operand, one that is not yet defined.
    NewCell,
    /// `dst = *cell`; fails if it is not yet defined.
    GetCell,
    /// `*cell = value`; fails if it is not yet defined.
    SetCell,
    /// `*cell = value`
    DefineCell,
    /// `dst =` a capture of `closure`: a value, or the cell of a variable that is assigned or defined late.
    GetCapture(u32),
    /// [`GetCapture`](Self::GetCapture), then [`GetCell`](Self::GetCell).
    GetCapturedCell(u32),
    /// [`GetCapture`](Self::GetCapture) of `closure`, then [`SetCell`](Self::SetCell) to `value`.
    SetCapturedCell(u32),

    /// `dst =` a closure over `captures…`
    NewClosure(FunctionId),
    /// `dst =` a thunk over `captures…`
    NewThunk(FunctionId),
    /// `dst = [items…]`
    NewList,
    /// Adds `items…` to `list`, the first operand.
    Append,
    /// Adds the items of `source` to `list`, the first operand.
    Extend,
    /// `dst =` a map from these keys, which all differ, to `values…`
    NewRecord(KeysId),
    /// Adds the entries of `source` to `map`, the first operand.
    Merge,
    /// `dst = Struct(fields…)`
    NewStruct(StructId),
    /// `dst = f"{value:format}"`
    Show(Option<FormatId>),
    /// `dst =` the `strings…` joined.
    Concat,

    /// `dst = owner.name`
    GetField(TextId, Missing),
    /// `owner.name = value`
    SetField(TextId),
    /// `dst = container[key]`
    GetIndex(Missing),
    /// `container[key] = value`
    SetIndex,

    /// `dst = callee(arguments…)`. A builtin pays its base on top, and a struct its `Literal` and `Item`s.
    Call,
    /// `dst = function(arguments…)`, for a function that captures nothing and takes that many.
    CallFunction(FunctionId),
    /// `dst = builtin(arguments…)`, for a builtin that takes that many, other than `budget` and `force`.
    /// Its base is part of the fixed price.
    CallBuiltin(Builtin),
    /// `dst = assert(arguments…)` as a [`CallBuiltin`](Self::CallBuiltin), after two more operands: the sides of the
    /// comparison that its condition is. They serve only the advice on a failure.
    AssertComparison,
    /// `dst =` the method of this name that `receiver` has.
    FindMethod(TextId, Missing),
    /// `dst = method(receiver, arguments…)`, after [`FindMethod`](Self::FindMethod) of this name. A builtin pays its base on
    /// top; one that calls back also pays [`step_price`](crate::step_price) for each item and once more.
    CallFound(TextId),
    /// `dst = receiver.name(arguments…)`: the last two at once. Only the optimiser makes it.
    CallMethod(TextId),
    /// `dst = force(value)`, all of whose price is fixed but for the thunk's body.
    Force,

    /// `dst =` whether `value` is a map or a struct.
    IsKeyed,
    /// `dst =` whether `value` is a number from `low` to `high`.
    IsBetween { inclusive: bool },
    /// `dst =` the field at this position of `value`, which is known to be a struct with one.
    FieldAt(u32),
    /// `dst =` a copy of `list` less its first `before` and last `after` items; pays `ItemsCopied` on top.
    Rest { before: u32, after: u32 },

    /// Opens a `while` loop.
    StartLoop,
    /// Opens `for item in from..to`, where `item`, the first operand, holds `from` and is updated.
    /// `dst` is the end, for [`Exit::NextCount`].
    StartCount { inclusive: bool },
    /// Opens a `for` over `source`. `dst` is the cursor, for [`Exit::NextItem`].
    StartItems,
    /// Closes this many loops.
    EndLoops(u32),
    /// `dst =` what was thrown. `loops` loops of this function are open here.
    Catch { loops: u32 },

    /// Shows `values…` to the run's observer, if it has one.
    Probe(Probe),
}

impl OpKind {
    /// Whether it can neither fail, nor charge beyond its price, nor do anything but write its destination.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Copy | Self::GetCapture(_) | Self::FieldAt(_) | Self::IsKeyed | Self::IsDefined(_))
    }
}

/// What a [`Exit::Branch`] asks of its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variant's description names its fields")]
pub enum Test {
    /// Whether it is `true`; fails if it is no bool.
    True,
    /// Whether it is `null`.
    Null,
    /// Whether it is the marker of [`Missing::Absent`].
    Absent,
    /// One of `== != < <= > >=` between two, exactly as [`OpKind::Binary`] does it.
    Compare(BinaryOperator),
    /// Whether it is a list of `len` items, or with `or_more`, of at least that many.
    List { len: u32, or_more: bool },
    /// Whether it is a struct of this declaration.
    Struct(StructId),
}

impl Test {
    /// The most structs that a program may declare, so that a test of one fits an instruction.
    pub const MOST_STRUCTS: usize = 1 << 16;
    /// The most items of a list pattern, for the same reason.
    pub const MOST_ITEMS: usize = (1 << 16) - 1;
}

/// The way out of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's description names its fields")]
pub enum Exit {
    /// Goes on there. It may go back to the header of a `for`.
    Jump(BlockId),
    /// Goes back to the header of a `while`, for another pass.
    Repeat(BlockId),
    /// Goes to `then` if the test holds, else to `otherwise`.
    Branch { test: Test, then: BlockId, otherwise: BlockId },
    /// All of the header of a counting `for`: steps `item` and goes to `body`, or at `end` closes the loop and is `done`.
    NextCount { body: BlockId, done: BlockId },
    /// All of the header of any other `for`: steps `cursor` over `source` into `dst` and goes to `body`, or closes the
    /// loop and is `done`. Fails if the source has changed its length or keys.
    NextItem { body: BlockId, done: BlockId },
    /// Returns `value`. No loop of the function is open.
    Return,
    /// Throws `value`.
    Throw,
    /// Raises a `match` error about `value`.
    NoMatch,
}

impl Exit {
    /// Where it can go, errors aside: `then` or `body` first.
    pub fn successors(self) -> impl Iterator<Item = BlockId> + Clone {
        let (first, second) = match self {
            Self::Jump(to) | Self::Repeat(to) => (Some(to), None),
            Self::Branch { then, otherwise, .. } => (Some(then), Some(otherwise)),
            Self::NextCount { body, done } | Self::NextItem { body, done } => (Some(body), Some(done)),
            Self::Return | Self::Throw | Self::NoMatch => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub(crate) fn retarget(&mut self, to: impl Fn(BlockId) -> BlockId) {
        match self {
            Self::Jump(block) | Self::Repeat(block) => *block = to(*block),
            Self::Branch { then: first, otherwise: second, .. }
            | Self::NextCount { body: first, done: second }
            | Self::NextItem { body: first, done: second } => (*first, *second) = (to(*first), to(*second)),
            Self::Return | Self::Throw | Self::NoMatch => {}
        }
    }
}

impl<Kind> Op<Kind> {
    /// The locals that it reads.
    pub fn reads(&self) -> impl Iterator<Item = Local> + '_ {
        self.operands.iter().filter_map(|operand| operand.local())
    }
}

impl Op {
    /// The operand that it also writes, if any.
    pub fn updates(&self) -> Option<Local> {
        self.reads().next().filter(|_| matches!(self.kind, OpKind::StartCount { .. }))
    }

    /// Leaves only its price.
    pub fn erase(&mut self) {
        (self.kind, self.dst) = (OpKind::Charge, None);
        self.operands.clear();
    }
}

impl Op<Exit> {
    /// The operand that it also writes, if any.
    pub fn updates(&self) -> Option<Local> {
        self.reads().next().filter(|_| matches!(self.kind, Exit::NextCount { .. } | Exit::NextItem { .. }))
    }
}
