//! The entries of a journal, as they are written and read. Each is a CBOR array whose first item names its kind.
//! `docs/journals.md` lists them, and every later release must read them as they are.

use std::ops::Range;

use minicbor::Decoder;
use sha2::{Digest, Sha256};
use tollgate_vm::Answer;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::Value as Raw;

use super::frame::{Encoded, Out};
use super::values;
use crate::convert::Depth;
use crate::{ErrorKind, Limits, Program};

/// What makes a program the one that a journal is of.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Identity {
    /// The name of the price list.
    pub(crate) prices: String,
    /// The SHA-256 of the script and of each import, with no BOM and with LF for each line's end.
    pub(crate) sources: Vec<[u8; 32]>,
    /// The host functions that those mention, in order of name.
    pub(crate) functions: Vec<String>,
}

impl Identity {
    pub(crate) fn of(program: &Program) -> &Self {
        program.0.identity.get_or_init(|| Self {
            prices: program.0.engine.0.prices.name().to_owned(),
            sources: program.ir().sources.files().map(digest).collect(),
            functions: program.host_function_names(),
        })
    }
}

pub(super) fn digest(file: &tollgate_syntax::SourceFile) -> [u8; 32] {
    Sha256::digest(file.text()).into()
}

/// An entry that is to be written.
pub(crate) enum Entry<'a> {
    Start {
        identity: &'a Identity,
        limits: Limits,
        values: &'a [(&'a str, Raw)],
        input: Raw,
    },
    /// The cost is that before the price. A call that the host never sees has its refusal with it, so that no torn end can
    /// leave it open.
    Call {
        refusal: Option<(ErrorKind, &'a str)>,
        function: &'a str,
        arguments: &'a [Raw],
        cost: u64,
        price: u64,
    },
    /// `charged` is what the function's body charged, on top of the price.
    Answer {
        call: u64,
        charged: u64,
        answer: Answer,
    },
    /// An error that a body gave at the call itself.
    Refusal {
        call: u64,
        charged: u64,
        kind: ErrorKind,
        message: &'a str,
    },
    Pause {
        cost: u64,
    },
    End {
        cost: u64,
        error: Option<(ErrorKind, &'a str)>,
    },
}

impl Entry<'_> {
    pub(crate) fn write(&self, out: &mut Out<'_>, runtime: &Runtime) -> Encoded {
        match *self {
            Self::Start { identity, limits: Limits { cost, memory, depth, in_flight }, values, input } => {
                out.array(7)?.str("start")?.str(&identity.prices)?.array(identity.sources.len() as u64)?;
                identity.sources.iter().try_for_each(|digest| out.bytes(digest)?.ok())?;
                out.array(4)?.u64(cost)?.u64(memory as u64)?.u64(depth as u64)?.u64(in_flight as u64)?;
                out.array(identity.functions.len() as u64)?;
                identity.functions.iter().try_for_each(|name| out.str(name)?.ok())?;
                out.map(values.len() as u64)?;
                values.iter().try_for_each(|&(name, value)| values::write(out.str(name)?, runtime, value))?;
                values::write(out, runtime, input)
            }
            Self::Call { function, arguments, cost, price, refusal } => {
                out.array(if refusal.is_some() { 7 } else { 5 })?.str("call")?.u64(cost)?.u64(price)?.str(function)?;
                values::write_list(out, runtime, arguments)?;
                refusal.map_or(Ok(()), |(kind, message)| out.str(kind.name())?.str(message)?.ok())
            }
            Self::Answer { call, charged, answer: Answer::Reply { value, price } } => {
                values::write(out.array(5)?.str("reply")?.u64(call)?.u64(charged)?.u64(price)?, runtime, value)
            }
            Self::Answer { call, charged, answer: Answer::Failure { message, data } } => {
                out.array(5)?.str("failure")?.u64(call)?.u64(charged)?.str(&runtime.heap.text(message))?;
                values::write(out, runtime, data)
            }
            Self::Refusal { call, charged, kind, message } => {
                out.array(5)?.str("refusal")?.u64(call)?.u64(charged)?.str(kind.name())?.str(message)?.ok()
            }
            Self::Pause { cost } => out.array(2)?.str("pause")?.u64(cost)?.ok(),
            Self::End { cost, error: None } => out.array(2)?.str("end")?.u64(cost)?.ok(),
            Self::End { cost, error: Some((kind, message)) } => {
                out.array(4)?.str("end")?.u64(cost)?.str(kind.name())?.str(message)?.ok()
            }
        }
    }
}

/// Where some CBOR lies in the journal.
pub(crate) type Place = Range<usize>;

/// All that a journal's entries say.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) identity: Identity,
    pub(crate) limits: Limits,
    /// The globals and constants.
    pub(crate) values: Vec<(String, Place)>,
    pub(crate) input: Place,
    pub(crate) calls: Vec<PastCall>,
    /// In the order in which they came.
    pub(crate) answers: Vec<PastAnswer>,
    /// The highest cost that the run is known to have come to.
    pub(crate) reached: u64,
    pub(crate) end: Option<PastEnd>,
}

pub(crate) struct PastCall {
    /// Among the identity's.
    pub(crate) function: usize,
    pub(crate) arguments: Place,
    pub(crate) cost: u64,
    pub(crate) price: u64,
    /// Among the answers.
    pub(crate) answer: Option<usize>,
}

pub(crate) struct PastAnswer {
    pub(crate) call: u64,
    /// How many calls had been made by then.
    pub(crate) calls_before: u64,
    pub(crate) charged: u64,
    pub(crate) said: Said,
}

pub(crate) enum Said {
    Reply { value: Place, price: u64 },
    Failure { message: String, data: Place },
    Refusal { kind: ErrorKind, message: String },
}

pub(crate) struct PastEnd {
    pub(crate) error: Option<(ErrorKind, String)>,
}

/// Reads the items of one entry.
struct Items<'a>(Decoder<'a>);

impl Items<'_> {
    fn count(&mut self) -> Option<u64> {
        self.0.u64().ok()
    }

    fn size(&mut self) -> Option<usize> {
        Some(self.count()?.try_into().unwrap_or(usize::MAX))
    }

    fn text(&mut self) -> Option<String> {
        self.0.str().ok().map(str::to_owned)
    }

    fn kind(&mut self) -> Option<ErrorKind> {
        ErrorKind::named(self.0.str().ok()?).filter(|&kind| !matches!(kind, ErrorKind::Compile | ErrorKind::Journal))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.0.array().ok()??).map(|_| item(self)).collect()
    }

    fn placed(&mut self, pass: impl FnOnce(&mut Self) -> Option<()>) -> Option<Place> {
        let start = self.0.position();
        pass(self).map(|()| start..self.0.position())
    }

    fn value(&mut self) -> Option<Place> {
        self.placed(|items| values::skip(&mut items.0, Depth::TOP))
    }
}

impl History {
    /// Takes in the entry that lies at a place, unless it makes no sense after those before it.
    pub(super) fn add(&mut self, bytes: &[u8], entry: Place, is_first: bool) -> Option<()> {
        let mut items = Items(Decoder::new(&bytes[..entry.end]));
        items.0.set_position(entry.start);
        let (count, kind) = (items.0.array().ok()??, items.0.str().ok()?);
        (self.end.is_none() && is_first == (kind == "start")).then_some(())?;
        match (kind, count) {
            ("start", 7) => self.start(&mut items)?,
            ("call", 5 | 7) => {
                let (cost, price, name) = (self.reach(&mut items)?, items.count()?, items.0.str().ok()?);
                let function = self.identity.functions.binary_search_by(|known| known.as_str().cmp(name)).ok()?;
                let arguments = items.placed(|items| items.list(|items| items.value().map(drop)).map(drop))?;
                self.calls.push(PastCall { function, arguments, cost, price, answer: None });
                if count == 7 {
                    let said = Said::Refusal { kind: items.kind()?, message: items.text()? };
                    self.add_answer(self.calls.len() as u64 - 1, 0, said)?;
                }
            }
            ("reply" | "failure" | "refusal", 5) => self.answer(kind, &mut items)?,
            ("pause", 2) => drop(self.reach(&mut items)?),
            ("end", 2 | 4) => {
                self.reach(&mut items)?;
                let error = if count == 4 { Some((items.kind()?, items.text()?)) } else { None };
                self.end = Some(PastEnd { error });
            }
            _ => return None,
        }
        (items.0.position() == entry.end).then_some(())
    }

    fn start(&mut self, items: &mut Items<'_>) -> Option<()> {
        let (prices, sources) = (items.text()?, items.list(|items| items.0.bytes().ok()?.try_into().ok())?);
        (items.0.array().ok()? == Some(4)).then_some(())?;
        self.limits =
            Limits { cost: items.count()?, memory: items.size()?, depth: items.size()?, in_flight: items.size()? };
        self.identity = Identity { prices, sources, functions: items.list(Items::text)? };
        self.values =
            (0..items.0.map().ok()??).map(|_| Some((items.text()?, items.value()?))).collect::<Option<_>>()?;
        self.input = items.value()?;
        self.identity.functions.is_sorted().then_some(())
    }

    fn answer(&mut self, kind: &str, items: &mut Items<'_>) -> Option<()> {
        let (call, charged) = (items.count()?, items.count()?);
        let said = match kind {
            "reply" => Said::Reply { price: items.count()?, value: items.value()? },
            "failure" => Said::Failure { message: items.text()?, data: items.value()? },
            _ => Said::Refusal { kind: items.kind()?, message: items.text()? },
        };
        self.add_answer(call, charged, said)
    }

    fn add_answer(&mut self, call: u64, charged: u64, said: Said) -> Option<()> {
        let calls_before = self.calls.len() as u64;
        let earlier = self.calls.get_mut(usize::try_from(call).ok()?)?.answer.replace(self.answers.len());
        self.answers.push(PastAnswer { call, calls_before, charged, said });
        earlier.is_none().then_some(())
    }

    /// Reads a cost, which never falls.
    fn reach(&mut self, items: &mut Items<'_>) -> Option<u64> {
        self.reached = items.count().filter(|&cost| cost >= self.reached)?;
        Some(self.reached)
    }
}
