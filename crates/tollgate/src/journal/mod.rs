//! Journals: all that a run was given, from which it can be run again. Nothing here knows the inside of a VM.
//!
//! | module | job |
//! |---|---|
//! | `frame` | keeps entries apart, and finds a torn end or damage |
//! | `entries` | says what each entry holds |
//! | `values` | turns a script's data into CBOR and back |

mod entries;
mod frame;
mod values;

use std::fmt;
use std::sync::Arc;

use tollgate_primitives::grouped;

pub(crate) use self::entries::{Entry, History, Identity, PastCall, Place, Said};
use self::frame::{FrameReader, Gap, VERSION};
pub(crate) use self::frame::{Frames, encode_onto};
pub(crate) use self::values::{Cbor, write_list};
use crate::{Declaration, Declarations, Error, ErrorKind, HostError, Price, PriceList, Result, Schema, Value};

/// The record of a run: its input, its limits, and each call of a host function with its answer. It is cheap to clone.
///
/// [`Vm::set_recording`](crate::Vm::set_recording) makes the bytes, and [`Vm::restore`](crate::Vm::restore) brings the run
/// back, on any machine and under any later release.
#[derive(Clone)]
pub struct Journal(pub(crate) Arc<Parsed>);

pub(crate) struct Parsed {
    pub(crate) frames: Frames,
    pub(crate) history: History,
    prices: PriceList,
    is_torn: bool,
}

/// A call as a journal has it: the function, the arguments, and the answer if there was one that the host gave.
type Exchange = (String, Vec<Value>, Option<Result<Value, HostError>>);

impl Journal {
    /// Reads a journal, in time and memory that are in proportion to its length. Any bytes are safe to give.
    ///
    /// A last entry that was not written to its end is left out. Other damage, or a format or price list of a later release,
    /// is an error of kind [`Journal`](ErrorKind::Journal).
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let (bytes, refuse) = (bytes.into(), |message: &str| Error::new(ErrorKind::Journal, message));
        let unbegun =
            || refuse("the journal ends before its first entry").with_help("its run did nothing: start it anew");
        let (mut reader, version) = FrameReader::open(&bytes).map_err(|gap| match gap {
            Gap::Cut => unbegun(),
            Gap::Damage => {
                refuse("this is no Tollgate journal").with_help("a journal is binary, and must be kept byte for byte")
            }
        })?;
        if version > VERSION {
            let message = format!("the journal is in format {version}, and this release reads formats up to {VERSION}");
            return Err(refuse(&message).with_help("use a later release of Tollgate"));
        }
        let mut history = History::default();
        for number in 1_u64.. {
            let offset = reader.offset;
            let problem = match reader.next() {
                Ok(entry) if version > 0 && history.add(&bytes, entry.clone(), number == 1).is_some() => continue,
                Err(Gap::Cut) if number == 1 => return Err(unbegun()),
                Err(Gap::Cut) => break,
                Ok(_) => "makes no sense",
                Err(Gap::Damage) => "is damaged",
            };
            return Err(refuse(&format!(
                "entry {number} of the journal, at byte {}, {problem}",
                grouped(offset as u64)
            )));
        }
        let prices =
            PriceList::ALL.iter().copied().find(|list| list.name() == history.identity.prices).ok_or_else(|| {
                let name = tollgate_primitives::clip(&history.identity.prices);
                refuse(&format!("the journal is under the price list {name:?}, which this release does not have"))
            })?;
        let (is_torn, keep) = (reader.offset < bytes.len(), reader.keeper());
        Ok(Self(Arc::new(Parsed { frames: keep(bytes), history, prices, is_torn })))
    }

    /// Its whole entries. A file must be cut to this length before more is appended to it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.frames.bytes
    }

    /// Whether it ended in a part of an entry, which has been left out.
    pub fn is_torn(&self) -> bool {
        self.0.is_torn
    }

    /// The price list of its run, which the engine that restores it must have.
    pub fn prices(&self) -> PriceList {
        self.0.prices
    }

    /// The names that its script took from the host: enough to compile that, and to repeat the run with no host at all.
    pub fn declarations(&self) -> Declarations {
        let History { identity, values, .. } = &self.0.history;
        let function = |name: &String| Declaration::new(name, Price::flat(0)).rest("arguments", Schema::any());
        Declarations::of_names(identity.functions.iter().map(function), values.iter().map(|(name, _)| name.clone()))
    }

    /// For `tollgate replay`, where another script might not even compile: refuses one that its run did not begin with.
    #[doc(hidden)]
    pub fn expect_script(&self, name: &str, text: &str) -> Result<()> {
        let mut sources = tollgate_syntax::SourceMap::default();
        let digest = sources.add(name, text).ok().map(|file| entries::digest(sources.file(file)));
        if digest.as_ref() == self.0.history.identity.sources.first() { Ok(()) } else { Err(another_script(name)) }
    }

    /// For test cases: the input, and the globals and constants.
    #[doc(hidden)]
    pub fn given(&self) -> Result<(Value, Vec<(String, Value)>)> {
        let History { input, values, .. } = &self.0.history;
        let values = values.iter().map(|(name, value)| Ok((name.clone(), Value::new(&self.cbor(value))?)));
        Ok((Value::new(&self.cbor(input))?, values.collect::<Result<_>>()?))
    }

    /// For test cases: the calls, apart from those that never reached the host's code.
    #[doc(hidden)]
    pub fn exchanges(&self) -> Result<Vec<Exchange>> {
        let History { identity, calls, answers, .. } = &self.0.history;
        let mut all = Vec::new();
        for call in calls {
            let answer = match call.answer.map(|at| &answers[at].said) {
                None => None,
                Some(Said::Reply { value, .. }) => Some(Ok(Value::new(&self.cbor(value))?)),
                Some(Said::Failure { message, data }) => Some(Err(HostError::new(message).with_data(&self.cbor(data)))),
                Some(Said::Refusal { .. }) => continue,
            };
            let arguments = crate::convert::transfer(&self.cbor(&call.arguments))?;
            all.push((identity.functions[call.function].clone(), arguments, answer));
        }
        Ok(all)
    }

    pub(crate) fn cbor(&self, place: &Place) -> Cbor<&[u8]> {
        Cbor(&self.as_bytes()[place.clone()])
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Journal").field("calls", &self.0.history.calls.len()).finish_non_exhaustive()
    }
}

/// The value that some CBOR holds, if it holds one and nothing else.
pub(crate) fn read_value(bytes: &[u8]) -> Option<Value> {
    let mut decoder = minicbor::Decoder::new(bytes);
    values::skip(&mut decoder, crate::convert::Depth::TOP).filter(|()| decoder.position() == bytes.len())?;
    Value::new(&Cbor(bytes)).ok()
}

pub(crate) fn another_script(changed: &str) -> Error {
    Error::new(ErrorKind::Journal, format!("the journal is of another script: {changed} is not as it was"))
        .with_help("a run can be restored only with the very text that it began with, imports included")
}
