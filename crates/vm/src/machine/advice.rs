//! What to do about a built-in error that nothing caught. A script never sees these words, and they cost it nothing.
//!
//! The machine is still at the instruction that failed, so what the compiler noted of that place can tell what was being
//! attempted.

use tollgate_bytecode::Op;
use tollgate_bytecode::ir::{self, Construct};
use tollgate_syntax::{closest, contrasted};

use super::Machine;
use super::members::receiver;
use crate::BinaryOperator::{Add, Multiply, Power, Subtract};
use crate::fault::{ErrorKind, Hint};
use crate::value::{Tag, Value};
use crate::{data, habits};

const OPTIONAL: &str = "if it may be missing, read it with `?.`, or give a default with `??`";
const OPTIONAL_TOO_LATE: &str = "`?.` allows for a missing member after it, not before it: write `a?.b?.c` for \
                                 `a.b?.c`, or `a?.[i]?.c` for `a[i]?.c`";

/// The most bytes of each side of a failed `assert` that are searched for a difference, and the most characters shown.
const COMPARED_BYTES: usize = 16 << 10;
const COMPARED_CHARACTERS: usize = 200;

/// The most fields that are listed of a struct.
const MOST_LISTED: usize = 8;

impl Machine {
    pub(super) fn advice(&self, kind: ErrorKind, hint: Hint) -> Option<String> {
        let is_in_walk = || matches!(self.program.instructions[self.task.pc as usize].op, Op::Walk { .. });
        let fixed = match hint {
            Hint::Text(_) | Hint::Member { .. } | Hint::Method { .. } if self.reads_missing_input() => {
                "`input` is null unless the run is given one"
            }
            Hint::Text(text) => text,
            Hint::FromHost => return None,
            Hint::Member { owner, name } => return self.member_advice(owner, name, false),
            Hint::Method { owner, name } => return self.member_advice(owner, name, true),
            Hint::Operands { operator, lhs, rhs } => {
                // Zero to a negative power is a division by zero.
                let grows =
                    matches!(operator, Add | Subtract | Multiply) || operator == Power && lhs.as_int() != Some(0);
                let overflows = grows && [lhs.tag, rhs.tag] == [Tag::Int; 2];
                let [lhs, rhs] = [lhs, rhs].map(|operand| data::clipped(&self.runtime, operand));
                let remedy =
                    if overflows { "; `decimal(x)` holds 28 digits, and `float(x)` more, rounded" } else { "" };
                return Some(format!("the operation was {lhs} {} {rhs}{remedy}", operator.symbol()));
            }
            Hint::Compared(sides) => {
                let [left, right] = sides.map(|side| data::clipped_to(&self.runtime, side, COMPARED_BYTES));
                let [left, right] = contrasted([&left, &right], COMPARED_CHARACTERS);
                return Some(format!("the left side is {left}, and the right side is {right}"));
            }
            Hint::ArgumentCount if is_in_walk() => {
                "the function is given each item alone, or by `fold` the total and the item; for positions, write \
                 `.enumerate().map(([i, x]) => …)`"
            }
            Hint::None if kind == ErrorKind::Match && self.is_in(Construct::LoopPattern) => {
                "`for` walks a map's keys; for pairs, walk `map.entries()` or `list.enumerate()`"
            }
            Hint::None if kind == ErrorKind::Match && self.is_in(Construct::BindingPattern) => {
                "a list pattern needs exactly its length, unless it has `...rest`, and a map pattern all its keys"
            }
            Hint::None if kind == ErrorKind::Match && self.is_in(Construct::Match) => {
                "a last arm `_ => …` takes every other value"
            }
            Hint::None if kind == ErrorKind::Type && self.is_in(Construct::Extreme) => {
                "for the items of a list, write `items.min()` or `items.max()`"
            }
            Hint::None
                if matches!(kind, ErrorKind::Key | ErrorKind::Index) && self.is_in(Construct::BeforeOptional) =>
            {
                OPTIONAL_TOO_LATE
            }
            Hint::None | Hint::ArgumentCount => return None,
        };
        Some(fixed.to_owned())
    }

    fn reads_missing_input(&self) -> bool {
        self.globals[ir::Program::INPUT.index()].tag == Tag::Null && self.is_in(Construct::OnInput)
    }

    /// Whether the instruction that failed is part of such a construct.
    fn is_in(&self, construct: Construct) -> bool {
        let info = self.program.info(self.task.pc as usize);
        info.function.is_some() && self.program.ir.is_part_of(info.span, construct)
    }

    fn member_advice(&self, owner: Value, name: Value, is_call: bool) -> Option<String> {
        let is_written = self.is_in(Construct::Assigned);
        let optional = if self.is_in(Construct::BeforeOptional) { OPTIONAL_TOO_LATE } else { OPTIONAL };
        if owner.tag == Tag::Null {
            return (!is_written).then(|| optional.into());
        }
        if owner.tag == Tag::Constructor {
            return Some("this is the struct itself; call it to make one, as in `Point(1, 2).norm()`".into());
        }
        if !name.is_string() {
            return Some(optional.into());
        }
        let (name, fields) = (&*self.runtime.heap.text(name), self.field_names(owner));
        let close_field = closest(name, fields.iter().map(String::as_str));
        let methods = self.method_names(owner);
        let method = [Some(name), habits::synonym(name).map(|found| found.0)]
            .into_iter()
            .flatten()
            .find(|meant| methods.iter().any(|m| m == meant));
        let method = method.filter(|_| !is_written);
        Some(match (owner.tag, close_field, method) {
            _ if is_call && fields.iter().any(|field| field == name) => {
                format!("`{name}` holds no function: read it without `()`")
            }
            (_, Some(field), _) if !is_call => format!("did you mean `{field}`?"),
            (Tag::Map, _, Some(method)) if !is_call => format!("did you mean the method `.{method}()`? Or, {optional}"),
            (_, _, Some(method)) => format!("did you mean the method `.{method}()`?"),
            (Tag::Map, ..) if is_written => "a new key needs a first value, as in `m[k] = (m[k] ?? 0) + 1`".into(),
            (Tag::Map, ..) if !is_call => optional.into(),
            (Tag::Struct | Tag::Handle, ..) if !is_call && (1..=MOST_LISTED).contains(&fields.len()) => {
                format!("its fields are `{}`", fields.join("`, `"))
            }
            _ => habits::advice(receiver(owner), name, methods.iter().chain(&fields).map(String::as_str))?,
        })
    }
}
