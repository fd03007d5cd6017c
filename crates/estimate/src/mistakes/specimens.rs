//! Asks the VM whether an operator or a builtin takes some types, by having it try one value of each.
//!
//! So there is no second list of what each builtin takes, and a warning has the words of the error that it foresees. If
//! every choice of *specimens* ends in a `type` error, so does every real call. Other errors depend on the value, and count
//! only where the value at fault is known exactly, as the zone is in `at.in_zone("Europe/Pariss")`.

use std::rc::Rc;

use smallvec::SmallVec;
use tollgate_cost::Builtin;
use tollgate_ir::{BinaryOperator, FormatId, Program, UnaryOperator};
use tollgate_primitives::{Decimal, clip};
use tollgate_syntax::hashing::HashMap;
use tollgate_vm::fault::{Cause, ErrorKind, Hint, Result};
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value as Raw};
use tollgate_vm::{builtins, data, operators};

use super::visits::Visit;
use crate::domain::{Context, Kind, Kinds, Name, Value};

/// The memory of the heap in which specimens are tried, and the most units that one trial may cost.
const MEMORY: usize = 1 << 20;
const MOST_UNITS: u64 = 200_000;
const UNITS_PER_STEP: u64 = 16;

/// The most choices of specimens that are tried for one operation.
const MOST_CHOICES: usize = 256;

/// Strings, of which a builtin that reads one is likely to take some, and so go on to its other arguments.
const TEXTS: [&str; 4] = ["1", "1.0.0", "10.0.0.1", "10.0.0.0/8"];

/// An operation of the VM's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Trial {
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    Show(FormatId),
    /// With `true`, it is an error if there is no such item.
    Index(bool),
    SetIndex,
    Extend,
    Merge,
    Builtin(Builtin),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Specimen {
    Null,
    Bool,
    Int,
    Float,
    Decimal,
    Text(&'static str),
    Time,
    Duration,
    Regex,
    Range,
    Map,
    Function,
    /// A list that has this item so many times.
    List(Box<Specimen>, usize),
    /// An item for which no specimen can be made. A function stands in for it, and no error about that counts.
    Unknown,
    ExactInt(i64),
    ExactText(Name),
}

type Specimens = SmallVec<[Specimen; 2]>;

/// An operation with the specimens of each of its operands.
type Case = (Trial, SmallVec<[Specimens; 2]>);

/// The most telling error, where every choice ends in one.
pub(super) struct Refusal {
    pub kind: ErrorKind,
    message: String,
    pub help: Option<&'static str>,
    /// Whether the message quotes a string that is known exactly, and none that only stands for others.
    pub quotes_literal: bool,
    /// How the message may speak of the specimen of each operand, and of its item.
    mentions: Vec<[String; 2]>,
}

pub(super) struct Bench {
    runtime: Runtime,
    refusals: HashMap<Case, Option<Rc<Refusal>>>,
}

impl Bench {
    pub fn new(program: &Program) -> Self {
        Self { runtime: Runtime::new(program.prices, MOST_UNITS, MEMORY), refusals: HashMap::default() }
    }

    fn make(&mut self, specimen: &Specimen, context: &Context) -> Result<Raw> {
        let mut read = |builtin, text| {
            let text = self.runtime.heap.new_text(text)?;
            builtins::call(&mut self.runtime, builtin, &[text])
        };
        match specimen {
            Specimen::Null => Ok(Raw::NULL),
            Specimen::Bool => Ok(Raw::bool(true)),
            Specimen::Int => Ok(Raw::int(2)),
            Specimen::Float => Ok(Raw::float(2.0)),
            Specimen::Decimal => self.runtime.heap.new_decimal(Decimal::TWO),
            Specimen::Text(text) => self.runtime.heap.new_text(text),
            Specimen::Time => read(Builtin::Time, "2025-10-26T09:30:00Z"),
            Specimen::Duration => read(Builtin::Duration, "1h"),
            Specimen::Regex => read(Builtin::Regex, "1"),
            Specimen::Range => operators::binary(&mut self.runtime, BinaryOperator::Range, Raw::int(0), Raw::int(3)),
            Specimen::Map => self.runtime.heap.new_map(0),
            Specimen::Function | Specimen::Unknown => Ok(Raw { tag: Tag::Builtin, bits: Builtin::Str as u64 }),
            Specimen::List(item, count) => {
                let item = self.make(item, context)?;
                self.runtime.heap.new_list(std::iter::repeat_n(item, *count))
            }
            &Specimen::ExactInt(int) => Ok(Raw::int(int)),
            &Specimen::ExactText(name) => self.runtime.heap.new_text(&context.spelling(name).text),
        }
    }

    fn carry_out(&mut self, trial: Trial, raws: &[Raw], program: &Program) -> Result<()> {
        let runtime = &mut self.runtime;
        match trial {
            Trial::Unary(operator) => operators::unary(runtime, operator, raws[0]).map(drop),
            Trial::Binary(operator) => operators::binary(runtime, operator, raws[0], raws[1]).map(drop),
            Trial::Show(format) => data::show(runtime, raws[0], Some(program[format])).map(drop),
            Trial::Index(is_strict) => match operators::index(runtime, raws[0], raws[1])? {
                None if is_strict => Err(operators::missing_index(runtime, raws[0], raws[1])),
                _ => Ok(()),
            },
            Trial::SetIndex => operators::set_index(runtime, raws[0], raws[1], Raw::NULL),
            Trial::Extend => operators::extend(runtime, raws[0], raws[1]),
            Trial::Merge => operators::merge(runtime, raws[0], raws[1]),
            Trial::Builtin(builtin) => builtins::call(runtime, builtin, raws).map(drop),
        }
    }

    /// Tries every choice of one specimen for each operand, until one does not end in an error of type or value.
    fn try_all<'s>(&mut self, (trial, all): &'s Case, (program, context): (&Program, &Context)) -> Option<Refusal> {
        let choices = all.iter().try_fold(1, |count: usize, each| count.checked_mul(each.len()));
        let mut first = None;
        for mut choice in 0..choices.filter(|&count| count <= MOST_CHOICES)? {
            self.runtime.till.account.reset();
            let choose = |each: &'s Specimens| {
                let at = choice % each.len();
                choice /= each.len();
                &each[at]
            };
            let chosen: Vec<_> = all.iter().map(choose).collect();
            let raws: Result<Vec<_>> = chosen.iter().map(|specimen| self.make(specimen, context)).collect();
            let fault = match &raws {
                Ok(raws) => self.carry_out(*trial, raws, program).err(),
                Err(_) => None,
            };
            context.allowance.spend((8 + self.runtime.till.account.total_cost() / UNITS_PER_STEP) as usize);
            let Ok(raws) = raws else {
                self.runtime = Runtime::new(program.prices, MOST_UNITS, MEMORY);
                return None;
            };
            let Cause::Error { kind, message, hint } = *fault?.0 else { return None };
            let is_unknown = |it: &&Specimen| matches!(it, Specimen::List(item, _) if **item == Specimen::Unknown);
            let is_about_unknown = chosen.iter().any(is_unknown) && message.contains("a function");
            if is_about_unknown || !matches!(kind, ErrorKind::Type | ErrorKind::Value | ErrorKind::Arithmetic) {
                return None;
            }
            let is_quoted = |text: &str| message.contains(&format!("{:?}", clip(text)));
            let quotes_literal = !chosen.iter().any(|it| matches!(it, Specimen::Text(text) if is_quoted(text)))
                && chosen
                    .iter()
                    .any(|it| matches!(it, Specimen::ExactText(name) if is_quoted(&context.spelling(*name).text)));
            // An error that is not of type shows that the types of this choice are right, so it says more.
            let rank = |kind, quotes_literal| (kind != ErrorKind::Type, kind != ErrorKind::Type && quotes_literal);
            if first.as_ref().is_none_or(|it: &Refusal| rank(it.kind, it.quotes_literal) < rank(kind, quotes_literal)) {
                let mention = |&raw: &Raw| {
                    let item = (raw.tag == Tag::List).then(|| self.runtime.heap.items(raw).first().copied()).flatten();
                    [raw, item.unwrap_or(raw)].map(|raw| data::described(&self.runtime, raw))
                };
                let help = if let Hint::Text(help) = hint { Some(help) } else { None };
                first =
                    Some(Refusal { kind, message, help, quotes_literal, mentions: raws.iter().map(mention).collect() });
            }
        }
        first
    }
}

impl Visit<'_, '_> {
    /// One specimen for each type that a value may have, unless there is a type for which none can be made.
    fn specimens(&self, value: &Value, is_item: bool) -> Option<Specimens> {
        let simple = [
            (Kinds::INT, Specimen::Int),
            (Kinds::FLOAT, Specimen::Float),
            (Kinds::DECIMAL, Specimen::Decimal),
            (Kinds::BOOL, Specimen::Bool),
            (Kinds::TIME, Specimen::Time),
            (Kinds::DURATION, Specimen::Duration),
        ];
        let mut all: Specimens = value.text.iter().map(|_| Specimen::Text(TEXTS[0])).collect();
        all.extend(simple.into_iter().filter(|it| value.may_be(it.0)).map(|it| it.1));
        for atom in &value.atoms {
            let one = match self.analysis.kind_of(self.state, atom) {
                None if self.analysis.unknown_in(self.state, atom).is_some() => return None,
                None | Some(Kind::Closure(_)) => Specimen::Function,
                Some(Kind::List) if !is_item => {
                    let list = self.analysis.container(self.state, value, atom)?;
                    let (items, count) =
                        (list.any_item(self.analysis.context), if list.len.high() > 1.0 { 2 } else { 1 });
                    let items =
                        self.specimens(&items, true).unwrap_or_else(|| Specimens::from_iter([Specimen::Unknown]));
                    if !items.is_empty() {
                        all.extend(items.into_iter().map(|item| Specimen::List(Box::new(item), count)));
                        continue;
                    }
                    Specimen::List(Box::new(Specimen::Null), 0)
                }
                Some(Kind::Range) => Specimen::Range,
                Some(Kind::Map) => Specimen::Map,
                Some(Kind::Regex) => Specimen::Regex,
                Some(
                    Kind::List | Kind::Struct(_) | Kind::Thunk(_) | Kind::Spawned(_) | Kind::Handle(_) | Kind::Cell,
                ) => return None,
            };
            if !all.contains(&one) {
                all.push(one);
            }
        }
        all.extend(value.may_be(Kinds::NULL).then_some(Specimen::Null));
        Some(all)
    }

    /// How the VM refuses an operation, if it does so whatever the operands are. With `exactly`, an int or a string that
    /// is known stands for itself, and errors in values count too.
    pub fn refusal(&self, trial: Trial, operands: &[Value], exactly: bool) -> Option<Rc<Refusal>> {
        let exact =
            |value: &Value| value.single_int().map(Specimen::ExactInt).or(value.single_name().map(Specimen::ExactText));
        let specimens = |value: &Value| match exact(value).filter(|_| exactly) {
            Some(exact) => Some(Specimens::from_iter([exact])),
            None if exactly && value.is_only_text() => Some(TEXTS.into_iter().map(Specimen::Text).collect()),
            None => self.specimens(value, false),
        };
        let key = (trial, operands.iter().map(specimens).collect::<Option<_>>()?);
        let bench = &mut *self.inspector.bench.borrow_mut();
        self.spend(2 + operands.len());
        if let Some(known) = bench.refusals.get(&key) {
            return known.clone().filter(|known| exactly || known.kind == ErrorKind::Type);
        }
        let found = bench.try_all(&key, (self.analysis.program, self.analysis.context)).map(Rc::new);
        bench.refusals.insert(key, found.clone());
        found.filter(|found| exactly || found.kind == ErrorKind::Type)
    }

    /// The message of a refusal, with what is known of each operand in place of its specimen.
    pub fn reworded(&self, refusal: &Refusal, operands: &[Value]) -> String {
        // What a message has found follows its last "not". Before that, "null" may be among what is wanted.
        let (wanted, found) = refusal.message.split_at(refusal.message.rfind(", not ").unwrap_or(0));
        // The parts of the message, each with whether it is still in the VM's words.
        let mut parts = vec![(wanted.to_owned(), false), (found.to_owned(), refusal.kind == ErrorKind::Type)];
        for (operand, [whole, item]) in operands.iter().zip(&refusal.mentions) {
            let place = |mention: &str| {
                let mut open = parts.iter().enumerate().filter(|(_, part)| part.1);
                open.find_map(|(at, part)| part.0.split_once(mention).map(|(a, b)| (at, [a, b].map(str::to_owned))))
            };
            let is_shared = !wanted.is_empty() && refusal.mentions.iter().filter(|it| it[0] == *whole).count() > 1;
            let ((at, [before, after]), words) =
                match (place(whole), place(item), self.analysis.sequence(self.state, operand)) {
                    (Some(place), ..) if is_shared => (place, self.types(operand)),
                    (Some(place), ..) => (place, self.described(operand)),
                    (_, Some(place), Some(list)) => (place, self.types(&list.any_item(self.analysis.context))),
                    _ => continue,
                };
            parts.splice(at..=at, [(before, true), (words, false), (after, true)]);
        }
        parts.into_iter().map(|part| part.0).collect()
    }

    /// Whether a refusal is of the value of the parameter at this position, which counts a receiver.
    pub fn blames(refusal: &Refusal, builtin: Builtin, at: usize) -> bool {
        let name =
            at.checked_sub(usize::from(!builtin.receivers().is_empty())).and_then(|at| builtin.parameters().nth(at));
        name.is_some_and(|name| refusal.message.starts_with(&format!("`{name}` in ")))
    }
}
