//! What to do about a built-in error that nothing caught. A script never sees these words, and they cost it nothing.
//!
//! The machine is still at the instruction that failed, so the source around it can tell what was being attempted.

use tollgate_bytecode::Op;
use tollgate_bytecode::ir::{self, Span};
use tollgate_cost::{Builtin, Receiver};
use tollgate_syntax::closest;

use super::Machine;
use crate::BinaryOperator::{Add, Multiply, Power, Subtract};
use crate::data;
use crate::fault::{ErrorKind, Hint};
use crate::value::{Tag, Value};

const OPTIONAL: &str = "if it may be missing, read it with `?.`, or give a default with `??`";

/// The most fields that are listed of a struct.
const MOST_LISTED: usize = 8;

/// The method that does what other languages call this.
fn synonym(name: &str) -> Option<&'static str> {
    Some(match name {
        "length" | "size" | "count" => "len",
        "append" | "add" => "push",
        "includes" | "has" | "contains_key" | "has_key" | "hasOwnProperty" => "contains",
        "indexOf" | "index" | "find" | "position" => "index_of",
        "forEach" | "for_each" => "each",
        "reduce" => "fold",
        "some" => "any",
        "every" => "all",
        "sort" => "sorted",
        "sort_by" | "sort_by_key" => "sorted_by",
        "reverse" | "rev" => "reversed",
        "items" => "entries",
        "delete" | "pop" | "splice" => "remove",
        "flat" => "flatten",
        "strip" => "trim",
        "lstrip" => "trim_start",
        "rstrip" => "trim_end",
        "splitlines" => "lines",
        "replaceAll" | "gsub" => "replace",
        "substring" | "substr" | "sub" | "take" | "skip" => "slice",
        "toUpperCase" | "to_uppercase" => "upper",
        "toLowerCase" | "to_lowercase" => "lower",
        _ => return None,
    })
}

/// What to write instead of a method of other languages that has no namesake here.
fn idiom(owner: Value, name: &str) -> Option<&'static str> {
    Some(match name {
        "toString" | "to_string" => "write `str(x)`",
        "toFixed" => "write `round(x, 2)`, or f\"{x:.2}\" for text",
        "format" if owner.is_string() => "an f-string formats values, as in f\"{name}: {total:.2}\"",
        "join" if owner.is_string() => "the list comes first: `items.join(\", \")`",
        "parse" if owner.is_string() => "write `int(s)`, `float(s)`, `decimal(s)` or `parse_json(s)`",
        "iter" | "into_iter" if owner.tag == Tag::Map => "`entries()` gives a map's pairs as a list",
        "iter" | "into_iter" | "collect" => "leave it out: methods such as `map` take a list and give one",
        "unwrap" | "unwrap_or" => "a value needs no unwrapping; `x ?? fallback` gives a default for null",
        "clone" => "`copy(x)` makes a deep copy",
        "concat" => "`+` joins two lists or two strings",
        "shift" if owner.tag == Tag::List => "write `.remove(0)`",
        "unshift" if owner.tag == Tag::List => "write `.insert(0, x)`",
        "set" | "insert" | "put" if owner.tag == Tag::Map => "assigning adds a key: `map[key] = value`",
        _ => return None,
    })
}

/// The source on each side of the construct that failed, up to the ends of its file.
struct Around<'a> {
    before: &'a str,
    after: &'a str,
}

impl Around<'_> {
    fn follows_word(&self, word: &str) -> bool {
        let rest = self.before.trim_end().trim_end_matches('.').strip_suffix(word);
        rest.is_some_and(|rest| !rest.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '.')))
    }

    fn is_updated(&self) -> bool {
        self.after.trim_start().strip_prefix(['+', '-', '*', '/', '%']).is_some_and(|rest| rest.starts_with('='))
    }

    fn is_assigned(&self) -> bool {
        self.after.trim_start().strip_prefix('=').is_some_and(|rest| !rest.starts_with(['=', '>']))
    }
}

impl Machine {
    pub(super) fn advice(&self, kind: ErrorKind, hint: Hint) -> Option<String> {
        let is_in_walk = || matches!(self.program.instructions[self.pc as usize].op, Op::Walk { .. });
        let fixed = match hint {
            Hint::Text(_) | Hint::Member { .. } | Hint::Method { .. } if self.reads_missing_input() => {
                "`input` is null unless the run is given one"
            }
            Hint::Text(text) => text,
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
            Hint::ArgumentCount if is_in_walk() => {
                "the function is given each item alone, or by `fold` the total and the item; for positions, write \
                 `.enumerate().map(([i, x]) => …)`"
            }
            Hint::None if kind == ErrorKind::Match => match self.around()? {
                around if around.follows_word("for") => {
                    "`for` walks a map's keys; for pairs, walk `map.entries()` or `list.enumerate()`"
                }
                around if around.follows_word("let") || around.follows_word("var") => {
                    "a list pattern needs exactly its length, unless it has `...rest`, and a map pattern all its keys"
                }
                _ if self.construct().starts_with("match") => "a last arm `_ => …` takes every other value",
                _ => return None,
            },
            Hint::None
                if kind == ErrorKind::Type
                    && ["min(", "max("].iter().any(|call| self.construct().starts_with(call)) =>
            {
                "for the items of a list, write `items.min()` or `items.max()`"
            }
            Hint::None | Hint::ArgumentCount => return None,
        };
        Some(fixed.to_owned())
    }

    fn reads_missing_input(&self) -> bool {
        self.globals[ir::Program::INPUT.index()].tag == Tag::Null
            && self.around().is_some_and(|around| around.follows_word("input"))
    }

    fn span(&self) -> Option<Span> {
        let info = self.program.info(self.pc as usize);
        info.function.map(|_| info.span)
    }

    fn construct(&self) -> &str {
        self.span().map_or("", |span| self.program.ir.sources.text(span))
    }

    fn around(&self) -> Option<Around<'_>> {
        let (sources, span) = (&self.program.ir.sources, self.span()?);
        let file = sources.file(sources.file_of(span));
        let [start, end] = [span.start, span.end].map(|offset| (offset - file.start()) as usize);
        Some(Around { before: file.text().get(..start)?, after: file.text().get(end..)? })
    }

    fn member_advice(&self, owner: Value, name: Value, is_call: bool) -> Option<String> {
        let around = self.around()?;
        let is_written = around.is_assigned() || around.is_updated();
        if owner.tag == Tag::Null {
            return (!is_written).then(|| OPTIONAL.into());
        }
        if owner.tag == Tag::Constructor {
            return Some("this is the struct itself; call it to make one, as in `Point(1, 2).norm()`".into());
        }
        if !name.is_string() {
            return Some(OPTIONAL.into());
        }
        let (name, fields) = (&*self.runtime.heap.text(name), self.field_names(owner));
        let close_field = closest(name, fields.iter().map(String::as_str));
        let methods = self.method_names(owner);
        let method = [Some(name), synonym(name)].into_iter().flatten().find(|meant| methods.iter().any(|m| m == meant));
        let method = method.filter(|_| !is_written);
        Some(match (owner.tag, close_field, method) {
            _ if is_call && fields.iter().any(|field| field == name) => {
                format!("`{name}` holds no function: read it without `()`")
            }
            (_, Some(field), _) if !is_call => format!("did you mean `{field}`?"),
            (Tag::Map, _, Some(method)) if !is_call => format!("did you mean the method `.{method}()`? Or, {OPTIONAL}"),
            (_, _, Some(method)) => format!("did you mean the method `.{method}()`?"),
            (Tag::Map, ..) if is_written => "a new key needs a first value, as in `m[k] = (m[k] ?? 0) + 1`".into(),
            (Tag::Map, ..) if !is_call => OPTIONAL.into(),
            (Tag::Struct, ..) if !is_call && (1..=MOST_LISTED).contains(&fields.len()) => {
                format!("its fields are `{}`", fields.join("`, `"))
            }
            _ if let Some(idiom) = idiom(owner, name) => idiom.into(),
            _ if let Some(function) = Builtin::function(name) => {
                format!("`{name}` is a function: write `{}`", function.signature())
            }
            _ if let Some(close) = closest(name, methods.iter().map(String::as_str)).or(close_field) => {
                format!("did you mean `.{close}()`?")
            }
            _ => {
                let meant = synonym(name).unwrap_or(name);
                let receiver =
                    Receiver::ALL.into_iter().find(|&receiver| Builtin::method(receiver, meant).is_some())?;
                let bridge =
                    if owner.tag == Tag::Map { "; `keys()`, `values()` and `entries()` give lists" } else { "" };
                let bridge = if receiver == Receiver::List { bridge } else { "" };
                format!("`{meant}` is a method of a {}{bridge}", receiver.name())
            }
        })
    }
}
