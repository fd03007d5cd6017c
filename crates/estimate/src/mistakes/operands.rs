//! Operands that an operator, a builtin, a condition or a pattern cannot take.

use tollgate_cost::formula::Outcome;
use tollgate_cost::{Builtin, Walk};
use tollgate_ir::BinaryOperator::{self, *};
use tollgate_ir::{Constant, Missing, OpKind, Operand, Span};
use tollgate_primitives::Time;
use tollgate_vm::fault::ErrorKind;

use super::specimens::Trial;
use super::verdicts::{Basis, Finding, Remedy};
use super::visits::Visit;
use super::words::strings;
use crate::domain::{Kind, Kinds, Value};

const TRUTHY: &str = "nothing is truthy: test `x != null`, `x != 0` or `!x.is_empty()`";

/// Whether a description is of one value.
pub(super) fn is_exact(value: &Value) -> bool {
    value.constant.is_some()
        || value.single_name().is_some()
        || value.single_int().is_some()
        || [Kinds::NULL, Kinds::TRUE, Kinds::FALSE].into_iter().any(|kind| value.is_only(kind))
}

impl Visit<'_, '_> {
    /// What is wrong with an operation that runs no function, and has given `value`.
    pub fn operation(&self, kind: OpKind, value: &Value) -> Option<Finding> {
        let operands = self.operands;
        match kind {
            OpKind::GetField(name, missing) => self.field(name, missing, value),
            OpKind::SetField(name) if value.is_never() => self.field_write(name),
            OpKind::FindMethod(name, missing) => self.method(name, missing, value),
            OpKind::GetIndex(missing) => {
                let is_strict = matches!(missing, Missing::Error | Missing::NoMatch);
                self.key(0, &operands[1], is_strict, value).or_else(|| self.trial(Trial::Index(is_strict), 0, operands))
            }
            OpKind::Binary(Equal | NotEqual) => self.equality(kind == OpKind::Binary(Equal)),
            OpKind::Binary(operator @ (In | NotIn)) => {
                self.trial(Trial::Binary(operator), 0, operands).or_else(|| self.membership([0, 1], operator == In))
            }
            OpKind::Binary(operator) => self.binary(operator, value),
            OpKind::StartCount { inclusive } => self.binary(if inclusive { RangeInclusive } else { Range }, value),
            OpKind::Unary(operator) => self.trial(Trial::Unary(operator), 0, operands),
            OpKind::Show(Some(format)) => self.trial(Trial::Show(format), 0, operands),
            OpKind::SetIndex => self.trial(Trial::SetIndex, 0, &operands[..2]),
            OpKind::Extend => self.trial(Trial::Extend, 0, operands),
            OpKind::Merge => self.trial(Trial::Merge, 0, operands),
            OpKind::StartItems => {
                let is_walked = |kind| matches!(kind, Kind::List | Kind::Range | Kind::Map);
                let takes =
                    |it: &Value| it.text.is_some() || !self.analysis.of_kind(self.state, it, is_walked).is_never();
                let help = operands[0].number.is_some().then_some("to count, write `for i in 0..n`");
                self.needs("`for` needs a list, a range, a map or a string", takes, help)
            }
            OpKind::CallBuiltin(builtin) if value.constant.is_some() && builtin.outcome() == Outcome::Regex => {
                self.recompiled(builtin)
            }
            OpKind::CallBuiltin(_) if value.constant.is_some() => None,
            OpKind::CallBuiltin(builtin) => self.builtin(builtin, 0, operands),
            _ => None,
        }
    }

    /// What a finding about some operands rests on. They begin at `first` among those of the operation.
    pub fn basis(&self, first: usize, operands: &[Value]) -> Basis {
        let written = self.written.get(first..first + operands.len());
        if written.is_some_and(|written| written.iter().all(|operand| operand.local().is_none())) {
            Basis::Literal
        } else if operands.iter().any(|operand| operand.is_only(Kinds::NULL)) {
            Basis::Contents
        } else if operands.iter().any(|operand| self.inspector.sources.borrow().contains_key(&operand.identity)) {
            Basis::Schema
        } else {
            Basis::Types
        }
    }

    fn binary(&self, operator: BinaryOperator, value: &Value) -> Option<Finding> {
        let [lhs, rhs] = [&self.operands[0], &self.operands[1]];
        if matches!(operator, Divide | Remainder) && self.written[1] == Operand::Constant(Constant::Int(0)) {
            return Some(Finding::new(Basis::Literal, self.span, "division by zero"));
        } else if !value.is_never() && lhs.is_only(Kinds::NUMBER) && rhs.is_only(Kinds::NUMBER) {
            return self.order(operator);
        }
        let is_opaque = |it: &Value| {
            !self
                .analysis
                .of_kind(self.state, it, |kind| matches!(kind, Kind::Struct(_) | Kind::Thunk(_) | Kind::Spawned(_)))
                .is_never()
        };
        let finding = self.trial(Trial::Binary(operator), 0, self.operands).or_else(|| {
            let [left, right] = [lhs, rhs].map(|side| self.described(side));
            let message = format!("cannot apply `{}` to {left} and {right}", operator.symbol());
            let is_refused = value.is_never() && [lhs, rhs].into_iter().any(|it| it.sole().is_some() && is_opaque(it));
            is_refused.then(|| Finding::new(Basis::Types, self.span, message))
        })?;
        // In `total += item.price`, a total that became unknown would let the next pass of the loop succeed.
        let is_total = |it: &&Value| self.path(it).is_none() && (it.is_only(Kinds::NUMBER) || it.is_only_text());
        let remedy = match (operator, [lhs, rhs].into_iter().find(is_total), self.analysis.anything()) {
            _ if finding.basis == Basis::Optional => return Some(finding),
            (Less | LessEqual | Greater | GreaterEqual, ..) => Kinds::BOOL.into(),
            (Add, Some(total), any) if total.is_only_text() => any.only_text(),
            (Add | Subtract | Multiply, Some(total), any) if total.number.is_some() => any.only(total.kinds),
            (.., any) => any,
        };
        Some(finding.remedy(Remedy::Instead(remedy)))
    }

    /// Whether the VM refuses some operands for their types, or would if one that may be null were.
    pub fn trial(&self, trial: Trial, first: usize, operands: &[Value]) -> Option<Finding> {
        if let Some(refusal) = self.refusal(trial, operands, false) {
            let mut message = self.reworded(&refusal, operands);
            if matches!(trial, Trial::Show(_)) && !message.contains(", not ") {
                message = format!("{message}, not {}", self.described(&operands[0]));
            }
            return Some(Finding::new(self.basis(first, operands), self.span, message).help(refusal.help));
        }
        (0..operands.len()).find_map(|at| {
            let finding = self.may_be_null(first + at, &operands[at])?;
            let mut operands = operands.to_vec();
            operands[at] = Value::null();
            self.refusal(trial, &operands, false).map(|_| finding)
        })
    }

    /// What is wrong with the arguments of a builtin that calls nothing. A receiver is the first of them.
    pub fn builtin(&self, builtin: Builtin, first: usize, arguments: &[Value]) -> Option<Finding> {
        if matches!(builtin, Builtin::Print | Builtin::Force | Builtin::Budget) {
            return None;
        }
        let trial = Trial::Builtin(builtin);
        let is_known = |it: &Value| it.single_int().is_some() || it.single_name().is_some();
        self.trial(trial, first, arguments).or_else(|| self.time_format(builtin, arguments)).or_else(|| {
            let refusal = arguments.iter().any(is_known).then(|| self.refusal(trial, arguments, true))??;
            let is_blamed = |(at, it): (usize, &Value)| is_known(it) && Self::blames(&refusal, builtin, at);
            let is_sure = arguments.iter().all(|it| is_known(it) || it.is_only(Kinds::TIME))
                || arguments.iter().enumerate().any(is_blamed)
                || refusal.quotes_literal;
            if !is_sure || refusal.kind == ErrorKind::Type {
                return None;
            }
            let is_written = |at: usize| self.written.get(first + at).is_some_and(|it| it.local().is_none());
            let is_literal = arguments.iter().enumerate().all(|(at, it)| is_written(at) || !is_known(it));
            let message = match self.reworded(&refusal, arguments) {
                message if builtin == Builtin::Regex && !message.contains("regex") => {
                    format!("invalid regex: {message}")
                }
                message => message,
            };
            let basis = if is_literal { Basis::Literal } else { Basis::Contents };
            let mut finding = Finding::new(basis, self.span, message).help(refusal.help);
            let text = arguments.last().and_then(Value::single_name);
            let spelling = text.map(|name| self.analysis.context.spelling(name));
            // One bad pattern among several in a list is still bad.
            if matches!(
                builtin,
                Builtin::Regex | Builtin::Glob | Builtin::Time | Builtin::Duration | Builtin::TimeInZone
            ) && let Some((name, spelling)) = text.zip(spelling).filter(|it| it.1.chars > 0)
            {
                (finding.variant, finding.is_general) = (name.0 + 1, false);
                finding.basis = if is_literal { basis } else { Basis::Types };
                if builtin == Builtin::TimeInZone {
                    finding = self.with_zone(finding, &spelling.text);
                }
            }
            Some(finding)
        })
    }

    fn with_zone(&self, finding: Finding, wrong: &str) -> Finding {
        let zones: Vec<_> = Time::zone_names().collect();
        let city = wrong.rsplit('/').next().unwrap_or(wrong).replace(' ', "_");
        let is_of_city = |zone: &&str| zone.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(&city));
        let near = self.meant(wrong, &zones);
        let certain = near.filter(|near| near.is_certain).map(|near| near.name);
        let Some(zone) = certain.or(zones.iter().copied().find(is_of_city)).or(near.map(|near| near.name)) else {
            return finding;
        };
        let fix = certain.and_then(|zone| self.literal_fix(wrong, zone));
        finding.help(Some(format!("did you mean {}?", strings([zone])))).fix(fix)
    }

    /// A format that `format` would only copy, or by which `time` can read nothing.
    fn time_format(&self, builtin: Builtin, arguments: &[Value]) -> Option<Finding> {
        let (Builtin::Time | Builtin::TimeFormat, [_, format]) = (builtin, arguments) else { return None };
        let format = self.analysis.context.spelling(format.single_name()?).text.clone();
        self.spend(format.len());
        let help = Some("a format has the codes of strftime, as in \"%Y-%m-%d %H:%M:%S\"");
        if !format.contains('%') && ["yy", "YY", "dd", "DD", "HH", "MM"].iter().any(|code| format.contains(code)) {
            let message = format!("the format {} has no `%` code, so it stands only for itself", strings([&*format]));
            return Some(Finding::new(Basis::Sense, self.span, message).help(help));
        }
        // A format that can read any time can read back one that it has written.
        let reads_back = |(time, zone)| {
            let mut text = String::new();
            Time::parse(time)?.in_zone(zone)?.format(&format, &mut text)?;
            Time::parse_with_format(&text, &format)
        };
        let trials = [("2025-10-26T19:30:45Z", "Europe/Paris"), ("2011-11-11T11:11:11Z", "UTC")];
        let is_hopeless = builtin == Builtin::Time && trials.into_iter().all(|trial| reads_back(trial).is_err());
        let message = format!("no time can be read in the format {}", strings([&*format]));
        is_hopeless.then(|| Finding::new(Basis::Literal, self.span, message).help(help))
    }

    /// A literal regex in a loop.
    fn recompiled(&self, builtin: Builtin) -> Option<Finding> {
        if !self.caller.recurs {
            return None;
        }
        let blocks = &self.analysis.program[self.function].blocks;
        let is_constant = self.written[0].local().is_none_or(|local| {
            self.spend(blocks.iter().map(|block| block.ops.len() + 1).sum::<usize>() / 16);
            let made = blocks.iter().flat_map(|block| &block.ops).find(|op| op.dst == Some(local));
            made.is_some_and(|op| matches!(op.kind, OpKind::GetGlobal(id) if !self.analysis.assigned[id.index()]))
        });
        let mut finding = Finding::new(Basis::Sense, self.span, "this regex is compiled again on every pass of a loop")
            .label("paid for each time")
            .help(Some(format!("compile it once, outside the loop: `let pattern = {}(…)`", builtin.name())));
        finding.is_general = false;
        is_constant.then_some(finding)
    }

    /// A first operand that is nothing that `takes` allows.
    fn needs(&self, wanted: &str, takes: impl Fn(&Value) -> bool, help: Option<&str>) -> Option<Finding> {
        let value = &self.operands[0];
        if takes(value) {
            return self.may_be_null(0, value).filter(|_| !takes(&Value::null()));
        }
        let message = format!("{wanted}, not {}", self.described(value));
        (!value.is_never()).then(|| Finding::new(self.basis(0, &self.operands[..1]), self.span, message).help(help))
    }

    fn needs_bool(&self, wanted: &str) -> Option<Finding> {
        let finding = self.needs(wanted, |it| it.may_be(Kinds::BOOL), Some(TRUTHY))?;
        let is_only_doubt = finding.basis == Basis::Optional;
        Some(if is_only_doubt { finding } else { finding.remedy(Remedy::Instead(Kinds::BOOL.into())) })
    }

    pub fn condition(&self) -> Option<Finding> {
        self.needs_bool("a condition must be a bool")
    }

    /// A list pattern that must fit.
    pub fn list_pattern(&self) -> Option<Finding> {
        let takes = |it: &Value| !self.analysis.of_kind(self.state, it, |kind| kind == Kind::List).is_never();
        let help = self.operands[0].text.as_ref().map(|_| "`for` walks a map's keys; for pairs, walk `map.entries()`");
        self.needs("this pattern needs a list", takes, help)
    }

    /// What is wrong with the value that a callback has given.
    pub fn returned(&self, walk: Walk) -> Option<Finding> {
        let (name, analysis) = (walk.builtin().name(), self.analysis);
        let wanted = |what: &str| format!("`{name}` needs its function to give {what}");
        let may_be =
            |it: &Value, kinds: &[Kind]| !analysis.of_kind(self.state, it, |own| kinds.contains(&own)).is_never();
        match walk {
            Walk::Filter | Walk::Any | Walk::All | Walk::Count | Walk::Find | Walk::FindIndex => {
                self.needs_bool(&wanted("a bool"))
            }
            Walk::Sum => {
                let help =
                    self.operands[0].text.as_ref().map(|_| "`decimal(s)` and `int(s)` read a number from a string");
                self.needs(&wanted("a number or a duration"), |it| it.may_be(Kinds::NUMBER | Kinds::DURATION), help)
            }
            Walk::FlatMap => self.needs(&wanted("a list"), |it| may_be(it, &[Kind::List, Kind::Range]), None),
            Walk::GroupBy => {
                self.needs(&wanted("null, a bool, an int or a string"), |it| !it.as_key().is_never(), None)
            }
            Walk::SortedBy | Walk::MinBy | Walk::MaxBy => {
                let takes = |it: &Value| {
                    it.may_be(Kinds::NUMBER | Kinds::TEMPORAL | Kinds::BOOL)
                        || it.text.is_some()
                        || may_be(it, &[Kind::List])
                };
                // One item alone is compared with nothing, so this need not fail.
                self.needs(&wanted("something that has an order"), takes, None).map(|finding| finding.general(true))
            }
            _ => None,
        }
    }

    /// Puts `right` in place of the string `wrong`, if that is written out once, beside this operation.
    pub fn literal_fix(&self, wrong: &str, right: &str) -> Option<(Span, String)> {
        let (program, is_plain) =
            (self.analysis.program, |text: &str| !text.contains(['"', '\'', '\\', '{', '}', '\n']));
        let text = program.find_text(wrong).filter(|_| is_plain(wrong) && is_plain(right))?;
        if !self.written.contains(&Operand::Constant(Constant::String(text))) {
            return None;
        }
        let file = program.sources.file(program.sources.file_of(self.span));
        let line = file.line_of(self.span.start);
        let (start, source) = (file.line_start(line)?, file.line(line)?);
        self.spend(source.len() / 32);
        let is_quoted = |&(at, _): &(usize, &str)| {
            ['"', '\'']
                .into_iter()
                .any(|quote| source[..at].ends_with(quote) && source[at + wrong.len()..].starts_with(quote))
        };
        let mut places = source.match_indices(wrong).filter(is_quoted).map(|(at, _)| start + at as u32);
        let (start, None) = (places.next()?, places.next()) else { return None };
        let span = Span { start, end: start + wrong.len() as u32 };
        // A variable may stand for the literal, and have other uses.
        let gap = if start < self.span.start { span.end..self.span.start } else { self.span.end.min(start)..start };
        let between = program.sources.text(Span { start: gap.start, end: gap.end.max(gap.start) });
        between.chars().all(|next| matches!(next, ' ' | '"' | '\'' | '(')).then(|| (span, right.to_owned()))
    }
}
