//! Runs a script again with a journal in place of the host, until it has caught up with that.
//!
//! The journal's prices and answers are taken as they are, so a host may change its functions while a run is stored. An
//! answer goes into the heap no earlier than it first did, so the run needs no more memory than it did then. Nothing is
//! added to the journal for what it already tells, and a run that fails to catch up adds no end.

use std::collections::{BTreeMap, BTreeSet};

use tollgate_ir::HostId;
use tollgate_primitives::{clip, grouped};
use tollgate_vm::fault::Fault;
use tollgate_vm::{Answer, Machine, Ticket};

use super::drive::{Driver, Stop};
use super::requests::shown;
use super::{Vm, place};
use crate::journal::{Cbor, History, Identity, PastCall, Said, another_script, encode_onto, write_list};
use crate::{Call, Error, ErrorKind, FromScript, HostError, Journal, Progress, Result, ToScript};

/// What is left to repeat of a journal.
pub(super) struct Replay {
    journal: Journal,
    /// How many of its answers have been given.
    answered: usize,
    /// The calls that have been repeated, and whose answers have yet to be.
    tickets: BTreeMap<u64, (HostId, Ticket)>,
}

/// What a journal has made of a call.
pub(super) enum Repeated {
    Met,
    /// It has the call, and no answer.
    Open {
        price: u64,
    },
    /// The run has caught up, and the call comes after that.
    New,
}

fn wrong_journal(message: String) -> Error {
    Error::new(ErrorKind::Journal, message)
}

impl Vm {
    /// Brings back the run of a journal, in place of any that is in progress. The run is repeated up to the last unit that the
    /// journal tells of, and is then paused: take it on by [`step`](Self::step), [`resume`](Self::resume) or
    /// [`finish_async`](Self::finish_async). If it had ended, they give that end again.
    ///
    /// No host function is called, and no line is sent to [`on_print`](Self::on_print) again. The input, globals and constants
    /// are the journal's, and each limit is the lower of the journal's and this VM's. The run goes on being recorded.
    ///
    /// If the journal is of another script or price list, or the script does not do what it says, the error is of kind
    /// [`Journal`](ErrorKind::Journal). After any error, the journal is as good as it was.
    pub fn restore(&mut self, journal: &Journal) -> Result<()> {
        self.start_replay(journal)?;
        let History { reached, end, .. } = &journal.0.history;
        self.machine.runtime.output.sent_until = if end.is_some() { u64::MAX } else { *reached };
        self.over = match self.advance(None, Driver::Restore, None) {
            Ok(Stop::Finished(value)) => Some(Ok(value)),
            Ok(Stop::Paused | Stop::Waiting | Stop::Started(..)) => None,
            Err(error) if self.replay.is_none() => Some(Err(error)),
            Err(error) => return Err(error),
        };
        self.running = true;
        Ok(())
    }

    /// Repeats the run of a journal as far as that goes, with its printing. This is for `tollgate replay`.
    #[doc(hidden)]
    pub fn replay<T: FromScript>(&mut self, journal: &Journal) -> Result<Progress<T>> {
        self.start_replay(journal)?;
        match self.advance(None, Driver::Restore, None)? {
            Stop::Finished(value) => self.conclude(value).map(Progress::Finished),
            _ if self.requests().len() == 0 => Ok(Progress::Paused),
            _ => Ok(Progress::Waiting(self.requests().cloned().collect())),
        }
    }

    /// What a run that is not over has captured, and the most bytes that it has held. This is for `tollgate replay`.
    #[doc(hidden)]
    pub fn output_and_peak(&self) -> (&str, usize) {
        (&self.machine.runtime.output.captured, self.machine.runtime.heap.peak())
    }

    fn start_replay(&mut self, journal: &Journal) -> Result<()> {
        let history = &journal.0.history;
        self.compare_identity(history)?;
        let limits = self.limits.within(history.limits);
        self.prepare_within(limits);
        self.forget_script();
        let input = self.give_input(&|runtime| journal.cbor(&history.input).to_heap(runtime))?;
        self.admit_input(input, None)?;
        let program = self.program.clone();
        let values: BTreeMap<_, _> = history.values.iter().map(|(name, value)| (name.as_str(), value)).collect();
        for &(id, slot) in &program.ir().host_globals {
            let name = &*program.ir()[program.ir()[slot].name];
            let placed = place(&mut self.machine, |runtime| journal.cbor(values[name]).to_heap(runtime));
            let value = placed.and_then(|value| self.admit_global(id, value)).map_err(|why| self.refuse(why, name))?;
            self.machine.set_global(slot, value);
        }
        self.begin(Machine::function(program.0.entry), &[]);
        self.recording.continue_from(journal, limits.memory);
        self.replay = Some(Box::new(Replay { journal: journal.clone(), answered: 0, tickets: BTreeMap::new() }));
        Ok(())
    }

    fn compare_identity(&self, history: &History) -> Result<()> {
        let (ir, own, past) = (self.program.ir(), Identity::of(&self.program), &history.identity);
        if own.sources != past.sources {
            let same = own.sources.iter().zip(&past.sources).take_while(|(own, past)| own == past).count();
            let name = ir.sources.files().nth(same).map_or(self.program.name(), |file| file.name());
            return Err(another_script(name));
        } else if own.prices != past.prices {
            let message = format!("the journal is under the price list {}, and the engine {}", past.prices, own.prices);
            return Err(wrong_journal(message).with_help("build the engine with `prices(journal.prices())`"));
        }
        let own_values = ir.host_globals.iter().map(|&(_, slot)| &*ir[ir[slot].name]);
        let own_names = names(&own.functions, own_values);
        let past_names = names(&past.functions, history.values.iter().map(|(name, _)| name.as_str()));
        own_names.symmetric_difference(&past_names).next().map_or(Ok(()), |(name, _)| {
            Err(wrong_journal(format!(
                "the journal is of another host: `{}` does not stand for what it did",
                clip(name)
            )))
        })
    }

    fn journal_in_hand(&self) -> Option<Journal> {
        Some(self.replay.as_ref()?.journal.clone())
    }

    fn next_call<'a>(&self, history: &'a History) -> Option<&'a PastCall> {
        history.calls.get(usize::try_from(self.requests.made).ok()?)
    }

    /// The error that ended the run from outside, which running it again would not bring about.
    fn outside_end<'a>(&self, history: &'a History) -> Option<&'a (ErrorKind, String)> {
        let is_outside = |kind: ErrorKind| match kind {
            ErrorKind::Cost => history.reached < self.requests.limits().cost,
            _ => kind != ErrorKind::Thrown && kind.built_in().is_none(),
        };
        history.end.as_ref()?.error.as_ref().filter(|(kind, _)| self.next_call(history).is_none() && is_outside(*kind))
    }

    /// Sees whether the run has caught up, or gone past what comes next. If neither, gives the cost at which to look again.
    pub(super) fn keep_course(&mut self) -> Result<Option<u64>, HostError> {
        let Some(journal) = self.journal_in_hand() else { return Ok(None) };
        let (history, cost) = (&journal.0.history, self.machine.cost());
        let due = self.next_call(history).map(|call| call.cost);
        let due = due.or((history.end.is_some() && self.outside_end(history).is_none()).then_some(history.reached));
        match due {
            Some(due) if cost <= due => Ok(Some(due.saturating_add(1))),
            // A slice that ended on the very unit would let through whatever is free to begin.
            None if cost < history.reached => Ok(Some(history.reached - 1)),
            None if history.end.is_none() => {
                while self.repeat_answer(&journal)? {}
                self.replay = None;
                Ok(None)
            }
            _ => Err(self.off_course(&journal, "goes on")),
        }
    }

    /// Finds the answer that the machine is waiting for, or else that the run has caught up.
    pub(super) fn repeat_wait(&mut self) -> Result<(), HostError> {
        let Some(journal) = self.journal_in_hand() else { return Ok(()) };
        if self.repeat_answer(&journal)? || self.keep_course()?.is_none() {
            return Ok(());
        }
        Err(self.off_course(&journal, "waits for a reply"))
    }

    /// Gives the next answer, unless a call comes before it.
    fn repeat_answer(&mut self, journal: &Journal) -> Result<bool, HostError> {
        let Some(replay) = &mut self.replay else { return Ok(false) };
        let next = journal.0.history.answers.get(replay.answered);
        let Some(past) = next.filter(|past| past.calls_before <= self.requests.made) else { return Ok(false) };
        replay.answered += 1;
        let Some((function, ticket)) = replay.tickets.remove(&past.call) else { return Ok(true) };
        let answer = match &past.said {
            Said::Reply { value, price } => {
                let placed = place(&mut self.machine, |runtime| journal.cbor(value).to_heap(runtime));
                let value = placed.map_err(|refusal| self.wrong_reply(function, refusal))?;
                Answer::Reply { value: self.admit_reply(function, value)?, price: *price }
            }
            Said::Failure { message, data } => self.failure(function, message, &journal.cbor(data))?,
            Said::Refusal { .. } => return Ok(true),
        };
        self.machine.settle(ticket, answer);
        Ok(true)
    }

    /// Holds the call at which the machine stands to the journal's next, and meets it if the journal can.
    pub(super) fn repeat_call(&mut self, function: HostId) -> Result<Repeated, HostError> {
        let Some(journal) = self.journal_in_hand() else { return Ok(Repeated::New) };
        let (history, id, mut arguments) = (&journal.0.history, self.requests.made, Vec::new());
        while self.repeat_answer(&journal)? {}
        encode_onto(&mut arguments, |out| write_list(out, &self.machine.runtime, self.machine.host_arguments()));
        let (next, engine) = (self.next_call(history), self.program.0.engine.clone());
        let host = &engine.0.functions[function.index()];
        let Some(past) = next.filter(|past| {
            (past.cost, &*history.identity.functions[past.function]) == (self.machine.cost(), host.name())
                && journal.cbor(&past.arguments).0 == arguments
        }) else {
            if next.is_none() && self.keep_course()?.is_none() {
                return Ok(Repeated::New);
            }
            return Err(self.off_course(&journal, &format!("calls `{}`", shown(host.name(), &Cbor(&arguments)))));
        };
        let answer = past.answer.map(|at| &history.answers[at]);
        if answer.is_none() && history.end.is_none() {
            return Ok(Repeated::Open { price: past.price });
        }
        self.requests.made += 1;
        let price = past.price.saturating_add(answer.map_or(0, |answer| answer.charged));
        match (self.machine.runtime.till.account.add(price), answer.map(|answer| &answer.said)) {
            (_, Some(Said::Refusal { kind, message })) if *kind != ErrorKind::Cost && kind.built_in().is_none() => {
                return Err(HostError::ending(*kind, message.clone()));
            }
            (Err(halt), _) => self.machine.refuse(halt.into()),
            (Ok(()), Some(Said::Refusal { kind, message })) => match kind.built_in() {
                Some(kind) => self.machine.refuse(Fault::new(kind, message)),
                None => return Err(self.off_course(&journal, "can pay for a call that it could not")),
            },
            (Ok(()), Some(Said::Reply { .. } | Said::Failure { .. })) => {
                let ticket = self.machine.defer().map_err(HostError::fault)?;
                self.replay.iter_mut().for_each(|replay| replay.tickets.extend([(id, (function, ticket))]));
            }
            (Ok(()), None) => {
                let mut call = Call::new(&mut self.machine, host);
                let arguments = call.arguments().map(Result::unwrap_or_default).collect();
                self.leave_open(id, function, arguments, 0, true)?;
            }
        }
        Ok(Repeated::Met)
    }

    /// What ends a run that `does` something which the journal has no place for.
    #[cold]
    fn off_course(&self, journal: &Journal, does: &str) -> HostError {
        let history = &journal.0.history;
        if let Some((kind, message)) = self.outside_end(history) {
            return HostError::ending(*kind, message.clone());
        }
        let (recorded, then) = match (self.next_call(history), history.end.as_ref().map(|end| &end.error)) {
            (Some(call), _) => {
                let shown = shown(&history.identity.functions[call.function], &journal.cbor(&call.arguments));
                (format!("calls `{shown}`"), call.cost)
            }
            (None, Some(error)) => (ends(error.as_ref().map(|error| error.0)), history.reached),
            (None, None) => ("is still going".to_owned(), history.reached),
        };
        let (calls, now, then) = (self.requests.made, grouped(self.machine.cost()), grouped(then));
        let plural = if calls == 1 { "" } else { "s" };
        let message = format!(
            "the run departs from its journal after {calls} host call{plural}: \
             at cost {now} it {does}, where at cost {then} the recorded run {recorded}"
        );
        HostError::ending(ErrorKind::Journal, message)
    }

    /// Holds the end of the run to the journal, and gives what must take its place. The replay is over only if they agree.
    pub(super) fn repeat_end(&mut self, error: Option<&mut Error>) -> Result<(), HostError> {
        let Some(journal) = self.journal_in_hand() else { return Ok(()) };
        let (history, cost, kind) = (&journal.0.history, self.machine.cost(), error.as_ref().map(|error| error.kind()));
        // Whether the script and its journal have brought this about, and not this host.
        let is_own = kind.is_none_or(|kind| match (kind, history.answers.last().map(|last| &last.said)) {
            (ErrorKind::Cost | ErrorKind::Depth, _) => !self.is_lowered(kind),
            (_, Some(&Said::Refusal { kind: refused, .. })) if kind == refused => self.next_call(history).is_none(),
            _ => kind == ErrorKind::Thrown || kind.built_in().is_some(),
        });
        let outside = self.outside_end(history);
        let agrees = self.next_call(history).is_none()
            && match (&history.end, outside) {
                (None, _) => cost >= history.reached && is_own,
                (_, Some((recorded, message))) => {
                    error.as_ref().is_some_and(|error| (error.kind(), error.message()) == (*recorded, message))
                }
                (Some(end), None) => (cost, kind) == (history.reached, end.error.as_ref().map(|error| error.0)),
            };
        if agrees || is_own && outside.is_some() && cost >= history.reached {
            self.replay = None;
            error.into_iter().filter(|_| outside.is_some()).for_each(|error| error.0.cost = history.reached);
            let replaced = outside.filter(|_| !agrees);
            return replaced.map_or(Ok(()), |(kind, message)| Err(HostError::ending(*kind, message.clone())));
        }
        self.recording.close();
        if is_own { Err(self.off_course(&journal, &ends(kind))) } else { Ok(()) }
    }
}

/// What a script takes from its host, each with whether it is a function.
fn names<'a>(functions: &'a [String], values: impl Iterator<Item = &'a str>) -> BTreeSet<(&'a str, bool)> {
    functions.iter().map(|name| (name.as_str(), true)).chain(values.map(|name| (name, false))).collect()
}

fn ends(kind: Option<ErrorKind>) -> String {
    kind.map_or("finishes".to_owned(), |kind| format!("fails with kind `{kind}`"))
}
