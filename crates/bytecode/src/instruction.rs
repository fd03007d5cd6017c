//! The instruction set. Each row gives an instruction's variant, its name and its operands in a listing.
//!
//! An instruction that fails writes no register. A specialised operator states its fast path; off that path the VM does
//! what the source said, which it finds in the instruction's [`Operator`](crate::Operator) site.

use std::fmt::Debug;
use std::num::NonZeroU32;

use tollgate_cost::{Builtin, Walk};
use tollgate_ir::{Missing, Probe, UnaryOperator};

use crate::{Address, CaptureIndex, ConstantId, Declaration, NearConstant, Packed, Reg, SiteId, WideSiteId, Window};

/// An operation, and the sum of the prices to be paid before it.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// What it pays first.
    pub price: u8,
}

// Eight to a cache line.
const _: () = assert!(size_of::<Instruction>() == 8);

/// An operand, as listings and jump patching need to see it.
pub(crate) trait Field: Debug + std::any::Any {}

impl<T: Debug + std::any::Any> Field for T {}

macro_rules! instructions {
    ($($(#[$doc:meta])+ $name:ident { $($field:ident: $type:ty),* };)*) => {
        /// What an [`Instruction`] does.
        #[derive(Clone, Copy, Debug)]
        #[repr(u8)]
        #[expect(missing_docs, reason = "each variant's effect names its operands")]
        pub enum Op {
            $($(#[$doc])+ $name { $($field: $type),* },)*
        }

        impl Op {
            /// Its name in a listing.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            pub(crate) fn visit_fields(&mut self, mut visit: impl FnMut(&mut dyn Field)) {
                match self {
                    $(Self::$name { $($field),* } => { $(visit($field);)* })*
                }
            }
        }
    };
}

instructions! {
    /// Pays `units`: a sum too large for a price, or one that has no other instruction to go with.
    Charge { units: Packed<u32> };
    /// `dst = src`
    Move { dst: Reg, src: Reg };
    /// `dst = first`, and the register after it `= second`.
    MoveTwo { dst: Reg, first: Reg, second: Reg };
    /// `dst = value`
    LoadInt { dst: Reg, value: Packed<i32> };
    /// `dst = constant`
    LoadConstant { dst: Reg, constant: ConstantId };
    /// Moves the frame up by `slots`, which become its spill slots. The parameters are the first of them.
    Widen { slots: Packed<u32> };
    /// Stores `src` in the spill slot `below` the frame.
    Spill { below: Packed<u32>, src: Reg };
    /// `dst =` the spill slot `below` the frame.
    Reload { dst: Reg, below: Packed<u32> };

    /// `dst = lhs + rhs`
    Add { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs - rhs`
    Subtract { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs * rhs`
    Multiply { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs / rhs`
    Divide { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs % rhs`
    Remainder { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs & rhs`
    BitAnd { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs | rhs`
    BitOr { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs ^ rhs`
    BitXor { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs << rhs`
    ShiftLeft { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = lhs >> rhs`
    ShiftRight { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = (lhs == rhs) == when`
    Equal { dst: Reg, lhs: Reg, rhs: Reg, when: bool };
    /// `dst = lhs < rhs`, or with `or_equal`, `lhs <= rhs`
    Less { dst: Reg, lhs: Reg, rhs: Reg, or_equal: bool };
    /// `dst =` the site's operator on `lhs` and `rhs`, with no fast path.
    Binary { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = (item in container) == when`
    Contains { dst: Reg, item: Reg, container: Reg, when: bool };
    /// `dst = lhs + rhs`
    AddInt { dst: Reg, lhs: Reg, rhs: Packed<i32> };
    /// `dst = lhs * rhs`
    MultiplyInt { dst: Reg, lhs: Reg, rhs: Packed<i32> };
    /// `dst = lhs % rhs`
    RemainderInt { dst: Reg, lhs: Reg, rhs: Packed<NonZeroU32> };
    /// `dst = lhs & rhs`
    BitAndInt { dst: Reg, lhs: Reg, rhs: Packed<i32> };
    /// `dst = lhs << rhs`, for `rhs` below 64.
    ShiftLeftInt { dst: Reg, lhs: Reg, rhs: u8 };
    /// `dst = lhs >> rhs`, for `rhs` below 64.
    ShiftRightInt { dst: Reg, lhs: Reg, rhs: u8 };
    /// `dst = lhs + rhs`, for a float `rhs`.
    AddFloat { dst: Reg, lhs: Reg, rhs: ConstantId };
    /// `dst = lhs * rhs`, for a float `rhs`.
    MultiplyFloat { dst: Reg, lhs: Reg, rhs: ConstantId };
    /// `dst = operator src`
    Unary { dst: Reg, operator: UnaryOperator, src: Reg };
    /// `dst = div(lhs, rhs)`
    FloorDivide { dst: Reg, lhs: Reg, rhs: Reg };
    /// `dst = div(lhs, rhs)`
    FloorDivideInt { dst: Reg, lhs: Reg, rhs: Packed<NonZeroU32> };
    /// `dst = sqrt(src)`
    SquareRoot { dst: Reg, src: Reg };

    /// `dst = lhs * rhs`; then, if it can, `sum = dst + other` in place of the next instruction, whose `price` it pays.
    MultiplyAdd { dst: Reg, lhs: Reg, rhs: Reg, sum: Reg, other: Reg, price: u8 };
    /// `dst = lhs * rhs`; then likewise `difference = other - dst`.
    MultiplySubtract { dst: Reg, lhs: Reg, rhs: Reg, difference: Reg, other: Reg, price: u8 };
    /// `dst = container[key]`; then likewise `item = dst[column]`.
    GetIndexTwice { dst: Reg, container: Reg, key: Reg, item: Reg, column: Reg, price: u8 };
    /// `dst = lhs + rhs`; then likewise `item = container[dst]`.
    AddGetIndex { dst: Reg, lhs: Reg, rhs: Reg, item: Reg, container: Reg, price: u8 };
    /// `counter += step`; then likewise [`Repeat`](Op::Repeat).
    StepRepeat { counter: Reg, step: i8, to: Address, price: u8 };

    /// Goes to `to`.
    Jump { to: Address };
    /// Goes to `to` if `src == when`; fails if `src` is no bool.
    JumpIf { src: Reg, when: bool, to: Address };
    /// Goes to `to` if `(src == null) == when`.
    JumpIfNull { src: Reg, when: bool, to: Address };
    /// Goes to `to` if whether `src` is the marker of something missing is `when`.
    JumpIfAbsent { src: Reg, when: bool, to: Address };
    /// Goes to `to` if `(lhs == rhs) == when`.
    JumpIfEqual { lhs: Reg, rhs: Reg, when: bool, to: Address };
    /// Goes to `to` if `lhs < rhs`.
    JumpIfLess { lhs: Reg, rhs: Reg, to: Address };
    /// Goes to `to` if `lhs <= rhs`.
    JumpIfLessEqual { lhs: Reg, rhs: Reg, to: Address };
    /// Goes to `to` if `lhs == rhs`.
    JumpIfEqualInt { lhs: Reg, rhs: Packed<i16>, to: Address };
    /// Goes to `to` if `lhs != rhs`.
    JumpUnlessEqualInt { lhs: Reg, rhs: Packed<i16>, to: Address };
    /// Goes to `to` if `lhs < rhs`.
    JumpIfLessInt { lhs: Reg, rhs: Packed<i16>, to: Address };
    /// Goes to `to` if `lhs > rhs`.
    JumpIfGreaterInt { lhs: Reg, rhs: Packed<i16>, to: Address };
    /// Goes to `to` if `lhs == rhs`, for a bool or a short string `rhs`, which only its own bits equal.
    JumpIfIs { lhs: Reg, rhs: NearConstant, to: Address };
    /// Goes to `to` if `lhs != rhs`, for a bool or a short string `rhs`.
    JumpUnlessIs { lhs: Reg, rhs: NearConstant, to: Address };
    /// Goes to `to` unless `src` is a struct of this declaration.
    JumpUnlessStruct { src: Reg, declaration: Packed<u16>, to: Address };
    /// Goes to `to` unless `src` is a list of `len` items.
    JumpUnlessList { src: Reg, len: Packed<u16>, to: Address };
    /// Goes to `to` unless `src` is a list of `len` items or more.
    JumpUnlessListFrom { src: Reg, len: Packed<u16>, to: Address };

    /// Opens a `while` loop, in its first pass.
    StartLoop {};
    /// Counts a pass, and goes to `to`.
    Repeat { to: Address };
    /// Opens a counting loop: `item -= 1`, and `end =` the first int that it will not take.
    StartCount { item: Reg, end: Reg, to: Reg, inclusive: bool };
    /// `item += 1`; goes to `body` unless that is `end`, and else closes the loop.
    NextCount { item: Reg, end: Reg, body: Address };
    /// Opens a loop over `source`: `cursor =` its start.
    StartItems { cursor: Reg, source: Reg };
    /// `item =` the next of `source` and goes to `body`, or else closes the loop.
    NextItem { item: Reg, cursor: Reg, source: Reg, body: Address };
    /// Closes a loop.
    EndLoop {};
    /// Closes `count` loops, so that the code of a `return` does not grow with the loops around it.
    EndLoops { count: Packed<u32> };

    /// `dst = global`; fails if it is not yet defined.
    GetGlobal { dst: Reg, global: Packed<u32> };
    /// `global = src`; fails if it is not yet defined.
    SetGlobal { global: Packed<u32>, src: Reg };
    /// `global = src`
    DefineGlobal { global: Packed<u32>, src: Reg };
    /// `dst =` whether `global` is defined.
    IsDefined { dst: Reg, global: Packed<u32> };
    /// `dst =` a cell that holds `src`.
    NewCell { dst: Reg, src: Reg };
    /// `dst = *cell`; fails if it is not yet defined.
    GetCell { dst: Reg, cell: Reg };
    /// `*cell = src`; fails if it is not yet defined.
    SetCell { cell: Reg, src: Reg };
    /// `*cell = src`
    DefineCell { cell: Reg, src: Reg };
    /// `dst =` slot `index` of a closure, thunk or struct.
    GetSlot { dst: Reg, object: Reg, index: Packed<u32> };
    /// `count` registers from `dst` = as many slots of a closure or thunk, from `first`.
    GetCaptures { dst: Reg, closure: Reg, first: CaptureIndex, count: u8 };
    /// `dst = *closure[index]`; fails if it is not yet defined.
    GetCapturedCell { dst: Reg, closure: Reg, index: Packed<u32> };
    /// `*closure[index] = src`; fails if it is not yet defined.
    SetCapturedCell { closure: Reg, index: Packed<u32>, src: Reg };

    /// `dst =` a closure of `function` over `captures`.
    NewClosure { dst: Reg, function: Declaration, captures: Window };
    /// `dst =` a thunk of `function` over `captures`.
    NewThunk { dst: Reg, function: Declaration, captures: Window };
    /// `dst = declaration(fields)`
    NewStruct { dst: Reg, declaration: Declaration, fields: Window };
    /// `dst = [items]`
    NewList { dst: Reg, items: Window };
    /// Adds `items` to `list`.
    Append { list: Reg, items: Window };
    /// Adds the items of `source` to `list`.
    Extend { list: Reg, source: Reg };
    /// `dst =` a map from the site's keys to `values`.
    NewRecord { dst: Reg, values: Window, site: SiteId };
    /// Adds the entries of `source` to `map`.
    Merge { map: Reg, source: Reg };
    /// `dst = f"{src:format}"`; formats count from 1, and 0 is none.
    Show { dst: Reg, src: Reg, format: Packed<u32> };
    /// `dst =` the `strings` joined.
    Concat { dst: Reg, strings: Window };

    /// `dst = owner.name`, with the site's name.
    GetField { dst: Reg, owner: Reg, site: WideSiteId };
    /// [`GetField`](Op::GetField), and then past the [`JumpIfAbsent`](Op::JumpIfAbsent) that follows, if it need not run.
    FindField { dst: Reg, owner: Reg, site: WideSiteId };
    /// `owner.name = src`, with the site's name.
    SetField { owner: Reg, src: Reg, site: WideSiteId };
    /// `dst = container[key]`
    GetIndex { dst: Reg, container: Reg, key: Reg, missing: Missing };
    /// `dst = container[index]`
    GetIndexInt { dst: Reg, container: Reg, index: Packed<i16>, missing: Missing };
    /// `container[key] = src`
    SetIndex { container: Reg, key: Reg, src: Reg };
    /// `dst =` whether `src` is a map or a struct.
    IsKeyed { dst: Reg, src: Reg };
    /// `dst =` whether `src` is a number from `low` to `high`.
    IsBetween { dst: Reg, src: Reg, low: Reg, high: Reg, inclusive: bool };
    /// `dst =` a copy of `list` less its first `before` and last `after` items.
    Rest { dst: Reg, list: Reg, before: Packed<u16>, after: Packed<u16> };

    /// `dst = callee(arguments)`, with the site's count of them from `base`, where the new frame starts.
    Call { dst: Reg, callee: Reg, base: Reg, site: SiteId };
    /// `dst =` the function at `entry`, on the arguments from `base`.
    CallFunction { dst: Reg, base: Reg, entry: Packed<u32> };
    /// `dst = builtin(arguments)`, whose count is right and whose base price is paid.
    CallBuiltin { dst: Reg, builtin: Builtin, arguments: Window };
    /// `dst = assert(…)` on the `operands` after the first two, which are the sides that its condition has compared.
    AssertComparison { dst: Reg, operands: Window };
    /// `dst = receiver.name(arguments)`, with the site's name and count of them. They follow `base`.
    CallMethod { dst: Reg, receiver: Reg, base: Reg, site: SiteId };
    /// `dst =` the method of `receiver` that the site names.
    FindMethod { dst: Reg, receiver: Reg, site: WideSiteId };
    /// `dst = method(receiver, arguments)`. The register before the arguments is free for the receiver.
    CallFound { dst: Reg, method: Reg, receiver: Reg, arguments: Window };
    /// Starts the [`Walk`](Op::Walk) that follows if `method` is a builtin that calls back. Otherwise it is
    /// [`CallFound`](Op::CallFound), and skips the walk.
    StartWalk { dst: Reg, method: Reg, receiver: Reg, arguments: Window };
    /// One step of a builtin that calls back, with its [state](crate::WalkSlot) from `base`: takes in the last result, then
    /// calls the function on the next item and comes back here, or sets `dst`.
    Walk { dst: Reg, base: Reg, walk: Walk };
    /// `dst = force(src)`. A thunk's frame starts at `base`.
    Force { dst: Reg, src: Reg, base: Reg };
    /// Returns `src`.
    Return { src: Reg };
    /// Returns `null`.
    ReturnNull {};
    /// Keeps `src` as the value of `thunk`, and returns it.
    FinishThunk { thunk: Reg, src: Reg };
    /// Throws `src`.
    Throw { src: Reg };
    /// Raises a `match` error about `src`.
    NoMatch { src: Reg };
    /// `dst =` what was thrown. The unwinder leaves `loops` of this function's loops open.
    Catch { dst: Reg, loops: Packed<u32> };
    /// Shows `values` to the observer, if there is one.
    Probe { probe: Probe, values: Window };

    /// `r0 = r0(arguments)`, with `r1` of them from `r2`: the call that the host or `budget` makes.
    Enter {};
    /// Lifts the innermost budget, and returns `r0`.
    EndBudget {};
    /// Ends the run with the value of `r0`.
    Finish {};
}
