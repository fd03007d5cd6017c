//! Comparisons that are never true, and `in` a range for a number that may not be whole.
//!
//! Many comparisons are never true and still right: a setting against its other values, a check that the schema makes
//! needless, the arms of a helper that serves other callers too. So only those count where the two sides could not have
//! been meant to meet: they are of different types, or one is a string that the other's schema does not list.

use std::sync::Arc;

use tollgate_ir::{BinaryOperator, Constant, HostId, HostName, OpKind, Operand};
use tollgate_syntax::hashing::HashMap;

use super::super::identities::Term;
use super::operands::is_exact;
use super::verdicts::{Basis, Finding, Remedy};
use super::visits::Visit;
use super::words::strings;
use crate::domain::{Atom, Kind, Kinds, Name, Value};
use crate::outline::{Form, Node};

/// What `type` gives, other than for a struct.
const TYPES: [&str; 14] = [
    "null", "bool", "int", "float", "decimal", "string", "list", "map", "range", "function", "thunk", "time",
    "duration", "regex",
];

/// The most items of a literal list that are looked at for slips.
const MOST_ITEMS: usize = 32;

/// The nodes of the schemas that list their strings, by each of those.
pub(super) type Enums<'a> = HashMap<&'a str, Vec<&'a Node>>;

/// The strings that a node allows, if it lists them.
fn literals(node: &Node) -> Option<Vec<&str>> {
    let is_open = node.forms.iter().any(|form| matches!(form, Form::Any(_) | Form::Text { .. }));
    let all = node.forms.iter().filter_map(|form| if let Form::Literal(text) = form { Some(&**text) } else { None });
    (!is_open).then(|| all.collect())
}

/// Why one side of a comparison is never the other.
struct Reason {
    words: String,
    help: Option<String>,
    /// The string that was written, and the one that was certainly meant.
    mend: Option<(Arc<str>, String)>,
    is_slip: bool,
}

impl From<String> for Reason {
    fn from(words: String) -> Self {
        Self { words, help: None, mend: None, is_slip: false }
    }
}

impl<'a> Visit<'_, 'a> {
    fn never(&self, reason: Reason, is_true_if_equal: bool) -> Finding {
        let outcome = if is_true_if_equal { "never" } else { "always" };
        let basis = if reason.is_slip { Basis::Slip } else { Basis::Sense };
        let finding = Finding::new(basis, self.span, format!("this is {outcome} true: {}", reason.words));
        let fix = reason.mend.and_then(|(wrong, right)| self.literal_fix(&wrong, &right));
        let finding = finding.label(&format!("{outcome} true")).help(reason.help).fix(fix).general(true);
        finding.remedy(Remedy::Instead(Kinds::BOOL.into()))
    }

    /// `==`, `!=`, or a literal in a pattern.
    pub fn equality(&self, is_equal: bool) -> Option<Finding> {
        let [subject, other] = if self.is_literal(&self.operands[0]) { [1, 0] } else { [0, 1] };
        let reason = self.apart(&self.operands[subject], &self.operands[other])?;
        (!self.is_generic(subject, other)).then(|| self.never(reason, is_equal))
    }

    /// Whether a value is one that the script has written out or worked out from those.
    fn is_literal(&self, value: &Value) -> bool {
        is_exact(value)
            && !self.inspector.sources.borrow().contains_key(&value.identity)
            && !matches!(self.analysis.term(value).as_deref(), Some(Term::Type(_)))
    }

    /// Whether the function compares a parameter as one does that takes any type: with an empty value, or with literals of
    /// several types.
    fn is_generic(&self, subject: usize, other: usize) -> bool {
        let (program, written) = (self.analysis.program, self.written[subject]);
        let function = &program[self.function];
        let (Some(local), Operand::Constant(literal)) = (written.local(), self.written[other]) else { return false };
        if local.0 >= function.parameters
            || self.operands[subject].text.is_some() && matches!(literal, Constant::String(_))
        {
            return false;
        }
        let is_empty = match literal {
            Constant::String(text) => program[text].is_empty(),
            _ => matches!(literal, Constant::Bool(_) | Constant::Int(0)),
        };
        self.spend(function.blocks.iter().map(|block| block.ops.len() + 1).sum::<usize>() / 16);
        let is_other_type = |operand: &Operand| matches!(operand, Operand::Constant(own) if *own != Constant::Null && own.identity().0 != literal.identity().0);
        let mut comparisons = function.blocks.iter().flat_map(|block| &block.ops).filter(|op| {
            matches!(op.kind, OpKind::Binary(BinaryOperator::Equal | BinaryOperator::NotEqual))
                && op.operands.contains(&written)
        });
        is_empty || comparisons.any(|op| op.operands.iter().any(is_other_type))
    }

    /// The types that a value may have, where all numbers are of one and null is left out.
    fn families(&self, value: &Value) -> Option<Vec<&str>> {
        let mut names = self.analysis.type_names(self.state, &value.without(Kinds::NUMBER | Kinds::NULL))?;
        names.extend(value.number.as_ref().map(|_| "number"));
        Some(names)
    }

    /// Why `subject` was not meant to be compared with `other`.
    fn apart(&self, subject: &Value, other: &Value) -> Option<Reason> {
        if self.is_literal(subject) || subject.may_be(Kinds::NULL) && other.may_be(Kinds::NULL) {
            return None;
        } else if let (Some(name), Some(_)) = (other.single_name(), &subject.text) {
            return self.stray_string(subject, name);
        } else if subject.number.is_some() && other.number.is_some() {
            return self.stray_number(subject, other);
        }
        let is_built = |it: &Value| it.sole().is_some_and(|atom| matches!(atom, Atom::Frozen(_) | Atom::Object(_)));
        if is_built(subject) && is_built(other) {
            return None;
        }
        let (own, theirs) = (self.families(subject)?, self.families(other)?);
        let is_apart = !own.is_empty() && !theirs.is_empty() && own.iter().all(|name| !theirs.contains(name));
        let has = |name| own.contains(&name) || theirs.contains(&name);
        let help = match () {
            () if has("string") && has("number") => {
                Some("`int(s)` and `decimal(s)` read a number, and `str(x)` writes one")
            }
            () if has("string") && has("time") => Some("`time(s)` reads a time from a string"),
            () if has("function") => Some("to call a function, write `()` after it"),
            () => None,
        };
        is_apart.then(|| Reason {
            help: help.map(str::to_owned),
            ..format!("{} is never equal to {}", self.described(subject), self.described(other)).into()
        })
    }

    fn enums(&self) -> &Enums<'a> {
        self.inspector.enums.get_or_init(|| {
            let (question, mut enums) = (self.analysis.question, Enums::default());
            let items = (0..question.hosts.counts()[0] as u32).map(|id| HostName::Function(HostId(id)));
            let values = self.analysis.program.host_globals.iter().map(|&(id, _)| HostName::Value(id));
            let outlines = items.chain(values).filter_map(|item| question.hosts.outline(item)).chain([question.input]);
            for node in outlines.flat_map(|outline| &outline.nodes) {
                literals(node).into_iter().flatten().for_each(|text| enums.entry(text).or_default().push(node));
            }
            enums
        })
    }

    fn stray_string(&self, subject: &Value, name: Name) -> Option<Reason> {
        let (context, program) = (self.analysis.context, self.analysis.program);
        let (wrong, own) = (context.spelling(name).text.clone(), subject.text.as_ref()?);
        if own.known.as_ref().is_some_and(|known| known.contains(&name)) {
            return None;
        }
        let known: Vec<_> =
            own.known.iter().flat_map(|all| all.iter()).map(|&it| context.spelling(it).text.clone()).collect();
        let declared = self.inspector.sources.borrow().get(&subject.identity).map(|source| source.nodes.to_vec());
        let is_type = matches!(self.analysis.term(subject).as_deref(), Some(Term::Type(_)));
        // The strings that it may be before any test has narrowed it.
        let (mut allowed, is_listed): (Vec<&str>, _) = match declared {
            _ if is_type => {
                self.spend(program.structs.len());
                (TYPES.into_iter().chain(program.structs.iter().map(|it| &*program[it.name])).collect(), true)
            }
            Some(nodes) if let Some(all) = nodes.iter().map(|node| literals(node)).collect::<Option<Vec<_>>>() => {
                (all.concat(), true)
            }
            Some(_) => return None,
            None if known.len() < 2 => return None,
            None => {
                let nodes = known.iter().filter_map(|text| self.enums().get(&**text)).flatten();
                let listed: Vec<_> = nodes.take(MOST_ITEMS).filter_map(|node| literals(node)).flatten().collect();
                // What the script makes of them, or strings of its own that happen to be among them, may be anything.
                let is_listed = known.iter().all(|text| listed.contains(&&**text));
                (listed.into_iter().chain(known.iter().map(|text| &**text)).collect(), is_listed)
            }
        };
        self.spend(allowed.len());
        if allowed.contains(&&*wrong) {
            return None;
        }
        if !is_type {
            allowed.sort_unstable();
            allowed.dedup();
        }
        let near = self.meant(&wrong, &allowed);
        let is_slip = near.is_some_and(|near| near.is_slip);
        // A module does not know the structs of its importer.
        let may_be_struct = is_type && wrong.starts_with(char::is_uppercase) && subject.text.as_ref()?.known.is_none();
        if !is_slip && (!is_listed || may_be_struct) {
            return None;
        }
        let subject = if is_type { "`type(…)`".into() } else { self.path(subject).unwrap_or("the value".into()) };
        let all = strings(allowed.iter().copied());
        Some(Reason {
            words: format!("{subject} is never {}", strings([&*wrong])),
            help: Some(
                near.map_or(format!("it is one of {all}"), |near| format!("did you mean {}?", strings([near.name]))),
            ),
            mend: near.filter(|near| near.is_certain && is_listed).map(|near| (wrong.clone(), near.name.to_owned())),
            is_slip: is_slip && is_listed,
        })
    }

    fn stray_number(&self, subject: &Value, other: &Value) -> Option<Reason> {
        let number = other.number.as_ref().filter(|_| other.is_only(Kinds::NUMBER))?.single()?;
        let name = || self.path(subject).unwrap_or("the value".into());
        if number == -1.0 && subject.is_only(Kinds::INT | Kinds::NULL) && subject.may_be(Kinds::NULL) {
            let help = Some("`index_of` gives null if it finds nothing, and `in` says whether it would".into());
            let is_position = subject.number.as_ref()?.low() == 0.0 && self.path(subject).is_none();
            return is_position.then(|| Reason { help, ..format!("{} is never -1", name()).into() });
        }
        let nodes = self.inspector.sources.borrow().get(&subject.identity)?.nodes.to_vec();
        let (mut points, mut is_whole) = (Some(Vec::new()), true);
        for form in nodes.iter().flat_map(|node| &node.forms) {
            match *form {
                Form::Number { low, high, whole, .. } => {
                    is_whole &= whole;
                    points = points.filter(|_| low == high);
                    points.iter_mut().for_each(|points| points.push(low));
                }
                Form::Any(_) => return None,
                _ => {}
            }
        }
        self.spend(points.as_ref().map_or(0, Vec::len));
        let help = match points {
            Some(points) if points.is_empty() || points.contains(&number) => return None,
            Some(points) => {
                let all: Vec<_> = points.iter().take(MOST_ITEMS).map(f64::to_string).collect();
                format!("it is one of {}", all.join(", "))
            }
            None if is_whole && number.fract() != 0.0 => "it is an int".to_owned(),
            None => return None,
        };
        Some(Reason { help: Some(help), ..format!("{} is never {number}", name()).into() })
    }

    /// An order of two numbers.
    pub fn order(&self, operator: BinaryOperator) -> Option<Finding> {
        let is_zero = self.written[1] == Operand::Constant(Constant::Int(0));
        let is_length = || matches!(self.analysis.term(&self.operands[0]).as_deref(), Some(Term::Len(..)));
        let reason =
            || Reason { help: Some("write `x.is_empty()`".into()), .."a length is never below 0".to_owned().into() };
        (operator == BinaryOperator::Less && is_zero && is_length()).then(|| self.never(reason(), true))
    }

    /// `wanted in container`, or unless `is_in` its negation, for the operands at these positions.
    pub fn membership(&self, [wanted, at]: [usize; 2], is_in: bool) -> Option<Finding> {
        let (analysis, wanted, container) = (self.analysis, &self.operands[wanted], &self.operands[at]);
        let is_only = |kind| {
            container.text.is_none() && container.atoms.iter().all(|it| analysis.kind_of(self.state, it) == Some(kind))
        };
        if !analysis.of_kind(self.state, container, |kind| kind == Kind::Map).is_never() {
            return self.key(at, wanted, false, &Value::never());
        } else if is_only(Kind::Range) && wanted.is_only(Kinds::NUMBER | Kinds::NULL) && wanted.may_be(Kinds::FRACTION)
        {
            let subject = self.path(wanted).unwrap_or("this number".into());
            let message = format!("a range holds only ints, and {subject} may not be whole");
            let help = "write `low <= x && x < high`, or match it with the pattern `low..high`, which takes any number";
            let finding =
                Finding::new(Basis::Sense, self.span, message).label("no fraction is in a range").help(Some(help));
            return (!is_exact(wanted)).then_some(Finding { is_general: false, ..finding });
        } else if !is_only(Kind::List) && !is_only(Kind::Range) {
            return None;
        }
        let list = analysis.sequence(self.state, container)?;
        let items = list.any_item(analysis.context);
        if self.is_literal(wanted) {
            // What a list of the script's holds may be a setting.
            let is_from_outside = list.parts.is_empty() && items.text.as_ref().is_some_and(|text| text.known.is_none())
                || container.atoms.iter().all(|atom| matches!(atom, Atom::Tree(_)));
            let reason = is_from_outside.then(|| self.apart(&Value { constant: None, ..items }, wanted))??;
            return Some(self.never(reason, is_in));
        } else if list.parts.is_empty() || container.constant.is_none() {
            return self.apart(wanted, &items).filter(|_| !is_exact(&items)).map(|reason| self.never(reason, is_in));
        }
        let mut reasons: Vec<_> = list.parts.iter().take(MOST_ITEMS).map(|part| self.apart(wanted, &part.1)).collect();
        if list.parts.len() <= MOST_ITEMS && reasons.iter().all(Option::is_some) {
            let first = reasons.iter().position(|it| it.as_ref().is_some_and(|it| it.is_slip)).unwrap_or(0);
            return Some(self.never(reasons.swap_remove(first)?, is_in));
        }
        // A list that several rules share may hold more than this schema allows, but not what is nearly in it.
        let is_absent = |right: &str| items.text.as_ref().is_some_and(|all| !all.may_be(analysis.context.name(right)));
        let slip = reasons.into_iter().flatten().find(|it| it.mend.as_ref().is_some_and(|mend| is_absent(&mend.1)))?;
        let finding = Finding::new(Basis::Slip, self.span, slip.words).label("one item never matches").help(slip.help);
        Some(finding.general(true).remedy(Remedy::Instead(Kinds::BOOL.into())))
    }
}
