//! The instruction set. Each row gives an instruction's variant, its name and its operands in a listing.
//!
//! A *stretch* is a run of instructions that follow one another with no jump, call or loop step between them. Only its last
//! needs to know the total so far in its common case, so the VM pays for all of a stretch when it comes to it.
//!
//! An instruction that fails writes no register. A specialised operator states its fast path; off that path the VM does
//! what the source said, which it finds in the instruction's [`Operator`](crate::Operator) site.

use std::fmt::Debug;
use std::num::NonZeroU32;

use tollgate_cost::{Builtin, Walk};
use tollgate_ir::{Missing, Probe, UnaryOperator};

use crate::{Address, CaptureIndex, ConstantId, Declaration, NearConstant, Packed, Reg, SiteId, WideSiteId, Window};

/// An operation, and what must be paid to run from it to the end of its stretch.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// The sum of its [price](crate::Program::price) and those of the instructions after it in its stretch.
    pub due: u8,
}

// Eight to a cache line.
const _: () = assert!(size_of::<Instruction>() == 8);

/// An operand, as listings and jump patching need to see it.
pub(crate) trait Field: Debug + std::any::Any {}

impl<T: Debug + std::any::Any> Field for T {}

macro_rules! instructions {
    ($($(#[$doc:meta])+ $name:ident { $($field:ident: $type:ty),* } $($ends_stretch:ident)?;)*) => {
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

            /// Whether it is the last instruction of its stretch.
            #[inline(always)]
            pub fn ends_stretch(&self) -> bool {
                match self {
                    $(Self::$name { .. } => !stringify!($($ends_stretch)?).is_empty(),)*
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
    Charge { units: Packed<u32> } ends_stretch;
    /// `dst = src`
    Move { dst: Reg, src: Reg };
    /// `dst = first`, and the register after it `= second`.
    MoveTwo { dst: Reg, first: Reg, second: Reg };
    /// `dst = value`
    LoadInt { dst: Reg, value: Packed<i32> };
    /// `dst = constant`
    LoadConstant { dst: Reg, constant: ConstantId };
    /// Moves the frame up by `slots`, which become its spill slots. The parameters are the first of them.
    Widen { slots: Packed<u32> } ends_stretch;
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
    Binary { dst: Reg, lhs: Reg, rhs: Reg } ends_stretch;
    /// `dst = (item in container) == when`
    Contains { dst: Reg, item: Reg, container: Reg, when: bool } ends_stretch;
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

    /// `dst = lhs * rhs`; then, if it can, `sum = dst + other` in place of the next instruction.
    MultiplyAdd { dst: Reg, lhs: Reg, rhs: Reg, sum: Reg, other: Reg };
    /// `dst = lhs * rhs`; then likewise `difference = other - dst`.
    MultiplySubtract { dst: Reg, lhs: Reg, rhs: Reg, difference: Reg, other: Reg };
    /// `dst = container[key]`; then likewise `item = dst[column]`.
    GetIndexTwice { dst: Reg, container: Reg, key: Reg, item: Reg, column: Reg };
    /// `dst = lhs + rhs`; then likewise `item = container[dst]`.
    AddGetIndex { dst: Reg, lhs: Reg, rhs: Reg, item: Reg, container: Reg };
    /// `counter += step`; then likewise [`Repeat`](Op::Repeat).
    StepRepeat { counter: Reg, step: i8, to: Address };

    /// Goes to `to`.
    Jump { to: Address } ends_stretch;
    /// Goes to `to` if `src == when`; fails if `src` is no bool.
    JumpIf { src: Reg, when: bool, to: Address } ends_stretch;
    /// Goes to `to` if `(src == null) == when`.
    JumpIfNull { src: Reg, when: bool, to: Address } ends_stretch;
    /// Goes to `to` if whether `src` is the marker of something missing is `when`.
    JumpIfAbsent { src: Reg, when: bool, to: Address } ends_stretch;
    /// Goes to `to` if `(lhs == rhs) == when`.
    JumpIfEqual { lhs: Reg, rhs: Reg, when: bool, to: Address } ends_stretch;
    /// Goes to `to` if `lhs < rhs`.
    JumpIfLess { lhs: Reg, rhs: Reg, to: Address } ends_stretch;
    /// Goes to `to` if `lhs <= rhs`.
    JumpIfLessEqual { lhs: Reg, rhs: Reg, to: Address } ends_stretch;
    /// Goes to `to` if `lhs == rhs`.
    JumpIfEqualInt { lhs: Reg, rhs: Packed<i16>, to: Address } ends_stretch;
    /// Goes to `to` if `lhs != rhs`.
    JumpUnlessEqualInt { lhs: Reg, rhs: Packed<i16>, to: Address } ends_stretch;
    /// Goes to `to` if `lhs < rhs`.
    JumpIfLessInt { lhs: Reg, rhs: Packed<i16>, to: Address } ends_stretch;
    /// Goes to `to` if `lhs > rhs`.
    JumpIfGreaterInt { lhs: Reg, rhs: Packed<i16>, to: Address } ends_stretch;
    /// Goes to `to` if `lhs == rhs`, for a bool or a short string `rhs`, which only its own bits equal.
    JumpIfIs { lhs: Reg, rhs: NearConstant, to: Address } ends_stretch;
    /// Goes to `to` if `lhs != rhs`, for a bool or a short string `rhs`.
    JumpUnlessIs { lhs: Reg, rhs: NearConstant, to: Address } ends_stretch;
    /// Goes to `to` unless `src` is a struct of this declaration.
    JumpUnlessStruct { src: Reg, declaration: Packed<u16>, to: Address } ends_stretch;
    /// Goes to `to` unless `src` is a list of `len` items.
    JumpUnlessList { src: Reg, len: Packed<u16>, to: Address } ends_stretch;
    /// Goes to `to` unless `src` is a list of `len` items or more.
    JumpUnlessListFrom { src: Reg, len: Packed<u16>, to: Address } ends_stretch;

    /// Opens a `while` loop, in its first pass.
    StartLoop {} ends_stretch;
    /// Counts a pass, and goes to `to`.
    Repeat { to: Address } ends_stretch;
    /// Opens a counting loop: `item -= 1`, and `end =` the first int that it will not take.
    StartCount { item: Reg, end: Reg, to: Reg, inclusive: bool } ends_stretch;
    /// `item += 1`; goes to `body` unless that is `end`, and else closes the loop.
    NextCount { item: Reg, end: Reg, body: Address } ends_stretch;
    /// Opens a loop over `source`: `cursor =` its start.
    StartItems { cursor: Reg, source: Reg } ends_stretch;
    /// `item =` the next of `source` and goes to `body`, or else closes the loop.
    NextItem { item: Reg, cursor: Reg, source: Reg, body: Address } ends_stretch;
    /// Closes a loop.
    EndLoop {};
    /// Closes `count` loops, so that the code of a `return` does not grow with the loops around it.
    EndLoops { count: Packed<u32> } ends_stretch;

    /// `dst = global`; fails if it is not yet defined.
    GetGlobal { dst: Reg, global: Packed<u32> };
    /// `global = src`; fails if it is not yet defined.
    SetGlobal { global: Packed<u32>, src: Reg };
    /// `global = src`
    DefineGlobal { global: Packed<u32>, src: Reg };
    /// `dst =` whether `global` is defined.
    IsDefined { dst: Reg, global: Packed<u32> };
    /// `dst =` a cell that holds `src`.
    NewCell { dst: Reg, src: Reg } ends_stretch;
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
    NewClosure { dst: Reg, function: Declaration, captures: Window } ends_stretch;
    /// `dst =` a thunk of `function` over `captures`.
    NewThunk { dst: Reg, function: Declaration, captures: Window } ends_stretch;
    /// `dst = declaration(fields)`
    NewStruct { dst: Reg, declaration: Declaration, fields: Window } ends_stretch;
    /// `dst = [items]`
    NewList { dst: Reg, items: Window } ends_stretch;
    /// Adds `items` to `list`.
    Append { list: Reg, items: Window } ends_stretch;
    /// Adds the items of `source` to `list`.
    Extend { list: Reg, source: Reg } ends_stretch;
    /// `dst =` a map from the site's keys to `values`.
    NewRecord { dst: Reg, values: Window, site: SiteId } ends_stretch;
    /// Adds the entries of `source` to `map`.
    Merge { map: Reg, source: Reg } ends_stretch;
    /// `dst = f"{src:format}"`; formats count from 1, and 0 is none.
    Show { dst: Reg, src: Reg, format: Packed<u32> } ends_stretch;
    /// `dst =` the `strings` joined.
    Concat { dst: Reg, strings: Window } ends_stretch;

    /// `dst = owner.name`, with the site's name.
    GetField { dst: Reg, owner: Reg, site: WideSiteId };
    /// [`GetField`](Op::GetField), and then past the [`JumpIfAbsent`](Op::JumpIfAbsent) that follows, if it need not run.
    FindField { dst: Reg, owner: Reg, site: WideSiteId } ends_stretch;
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
    IsBetween { dst: Reg, src: Reg, low: Reg, high: Reg, inclusive: bool } ends_stretch;
    /// `dst =` a copy of `list` less its first `before` and last `after` items.
    Rest { dst: Reg, list: Reg, before: Packed<u16>, after: Packed<u16> } ends_stretch;

    /// `dst = callee(arguments)`, with the site's count of them from `base`, where the new frame starts.
    Call { dst: Reg, callee: Reg, base: Reg, site: SiteId } ends_stretch;
    /// `dst =` the function at `entry`, on the arguments from `base`.
    CallFunction { dst: Reg, base: Reg, entry: Packed<u32> } ends_stretch;
    /// `dst = builtin(arguments)`, whose count is right and whose base price is paid.
    CallBuiltin { dst: Reg, builtin: Builtin, arguments: Window } ends_stretch;
    /// `dst = assert(…)` on the `operands` after the first two, which are the sides that its condition has compared.
    AssertComparison { dst: Reg, operands: Window } ends_stretch;
    /// `dst = receiver.name(arguments)`, with the site's name and count of them. They follow `base`.
    CallMethod { dst: Reg, receiver: Reg, base: Reg, site: SiteId } ends_stretch;
    /// `dst =` the method of `receiver` that the site names.
    FindMethod { dst: Reg, receiver: Reg, site: WideSiteId };
    /// `dst = method(receiver, arguments)`. The register before the arguments is free for the receiver.
    CallFound { dst: Reg, method: Reg, receiver: Reg, arguments: Window } ends_stretch;
    /// Starts the [`Walk`](Op::Walk) that follows if `method` is a builtin that calls back. Otherwise it is
    /// [`CallFound`](Op::CallFound), and skips the walk.
    StartWalk { dst: Reg, method: Reg, receiver: Reg, arguments: Window } ends_stretch;
    /// One step of a builtin that calls back, with its [state](crate::WalkSlot) from `base`: takes in the last result, then
    /// calls the function on the next item and comes back here, or sets `dst`.
    Walk { dst: Reg, base: Reg, walk: Walk } ends_stretch;
    /// `dst = force(src)`. A thunk's frame starts at `base`.
    Force { dst: Reg, src: Reg, base: Reg } ends_stretch;
    /// Returns `src`.
    Return { src: Reg } ends_stretch;
    /// Returns `null`.
    ReturnNull {} ends_stretch;
    /// Keeps `src` as the value of `thunk`, and returns it.
    FinishThunk { thunk: Reg, src: Reg } ends_stretch;
    /// Throws `src`.
    Throw { src: Reg } ends_stretch;
    /// Raises a `match` error about `src`.
    NoMatch { src: Reg } ends_stretch;
    /// `dst =` what was thrown. The unwinder leaves `loops` of this function's loops open.
    Catch { dst: Reg, loops: Packed<u32> };
    /// Shows `values` to the observer, if there is one.
    Probe { probe: Probe, values: Window } ends_stretch;

    /// `r0 = r0(arguments)`, with `r1` of them from `r2`: the call that the host or `budget` makes.
    Enter {} ends_stretch;
    /// Lifts the innermost budget, and returns `r0`.
    EndBudget {} ends_stretch;
    /// Ends the run with the value of `r0`.
    Finish {} ends_stretch;
}
