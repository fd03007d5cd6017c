//! Keeps the journal of a run. Each entry is stored before anything is done that it tells of.

use std::io;

use tollgate_primitives::grouped;
use tollgate_vm::runtime::Runtime;

use super::Vm;
use crate::journal::{Entry, Frames, Identity, encode_onto};
use crate::{Error, ErrorKind, HostError, Journal, Limits};

type Sink = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

#[derive(Default)]
pub(super) struct Recording {
    is_wanted: bool,
    sink: Option<Sink>,
    /// Of the run in progress, or else the last.
    kept: Option<Box<Kept>>,
}

struct Kept {
    frames: Frames,
    /// How many of its bytes the sink has had.
    sent: usize,
    most_bytes: usize,
    /// Those that the run began with, which a host that restores it may lower.
    limits: Limits,
    /// The cost in the last entry that has one.
    reached: u64,
    /// Whether nothing more may be added: the run is over, or the sink has failed.
    is_closed: bool,
}

impl Recording {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.kept.as_ref().is_some_and(|kept| !kept.is_closed)
    }

    #[inline]
    pub(super) fn forget(&mut self) {
        self.kept = None;
    }

    pub(super) fn close(&mut self) {
        self.kept.iter_mut().for_each(|kept| kept.is_closed = true);
    }

    /// Goes on with a journal that the sink has had already.
    pub(super) fn continue_from(&mut self, journal: &Journal, most_bytes: usize) {
        let (frames, history) = (journal.0.frames.clone(), &journal.0.history);
        let (sent, reached, is_closed) = (frames.bytes.len(), history.reached, history.end.is_some());
        self.kept = Some(Box::new(Kept { frames, sent, most_bytes, limits: history.limits, reached, is_closed }));
    }

    /// Adds an entry, if a journal is being kept. An error ends the run.
    pub(super) fn record(&mut self, entry: &Entry<'_>, runtime: &Runtime) -> Result<(), HostError> {
        let Some(kept) = self.kept.as_deref_mut().filter(|kept| !kept.is_closed) else { return Ok(()) };
        let mut bytes = Vec::new();
        if !encode_onto(&mut bytes, |out| entry.write(out, runtime)) {
            let mut error =
                Error::new(ErrorKind::Journal, "a journal cannot hold a handle, so this run cannot be recorded");
            error = error.with_help("give the script an id in its place, or switch recording off");
            return Err(HostError(crate::host::Trouble::Abort(error)));
        }
        // An answer tells of what has been done, so it is never left out. The limit stops the run before it does more.
        let is_optional = matches!(entry, Entry::Call { .. } | Entry::Pause { .. });
        if is_optional && kept.frames.bytes.len() + bytes.len() > kept.most_bytes {
            let message =
                format!("the journal has outgrown the memory limit of {} bytes", grouped(kept.most_bytes as u64));
            return Err(HostError::ending(ErrorKind::Memory, message));
        }
        kept.frames.append(&bytes);
        if let Entry::Call { cost, .. } | Entry::Pause { cost } = *entry {
            kept.reached = cost;
        }
        let fresh = &kept.frames.bytes[std::mem::replace(&mut kept.sent, kept.frames.bytes.len())..];
        self.sink.as_mut().map_or(Ok(()), |sink| sink(fresh)).map_err(|cause| {
            kept.is_closed = true;
            let mut error = Error::new(ErrorKind::Aborted, format!("cannot store the journal: {cause}"));
            error.0.source = Some(Box::new(cause));
            HostError(crate::host::Trouble::Abort(error))
        })
    }
}

impl Vm {
    /// Switches the keeping of a [`journal`](Self::journal), from the next run on. It changes no result and no cost. Only
    /// runs have journals, and a [`call`](Self::call) has none.
    ///
    /// ```
    /// use tollgate::{Declaration, Engine, Journal, Limits, Price, Progress, Vm};
    ///
    /// let engine = Engine::builder().declare(Declaration::new("approve", Price::flat(1_000))).build();
    /// let program = engine.compile("a.toll", "if approve() { input } else { 0 }")?;
    /// let mut vm = Vm::new(&program, Limits::default());
    /// vm.set_recording(true);
    /// vm.start(&250)?;
    /// let Progress::Waiting(requests) = vm.step::<u32>(u64::MAX)? else { panic!() };
    /// let saved = vm.journal().expect("the run is recorded").to_vec();
    ///
    /// let mut later = Vm::new(&program, Limits::default());
    /// later.restore(&Journal::parse(saved)?)?;
    /// later.reply(requests[0].id(), &true)?;
    /// assert!(matches!(later.step::<u32>(u64::MAX)?, Progress::Finished(outcome) if outcome.value == 250));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn set_recording(&mut self, on: bool) {
        self.recording.is_wanted = on;
    }

    /// Switches recording on, and gives `sink` each new part of a journal, to append to those before it. It gets a call's
    /// entry before the host can act on the call. An error from it ends the run with kind [`Aborted`](ErrorKind::Aborted),
    /// and what it had stored can still be restored.
    ///
    /// Each run begins a journal of its own, so give each a sink of its own before it starts or is restored.
    pub fn on_journal(&mut self, sink: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static) {
        self.recording.is_wanted = true;
        self.recording.sink = Some(Box::new(sink));
    }

    /// The journal of the run that waits or is paused, up to the present unit, or else of the last run, with its end. There
    /// is none unless the run was recorded or restored. Whatever this gives later begins with the same bytes.
    pub fn journal(&mut self) -> Option<&[u8]> {
        if self.running
            && self.over.is_none()
            && let Err(error) = self.mark_pause()
        {
            (self.over, self.running) = (Some(Err(self.end_with(error))), true);
        }
        Some(&self.recording.kept.as_ref()?.frames.bytes)
    }

    /// Begins the journal of a run whose input and globals are in place, if one is wanted.
    #[inline]
    pub(super) fn record_start(&mut self) -> Result<(), HostError> {
        if self.recording.is_wanted { self.begin_journal() } else { Ok(()) }
    }

    fn begin_journal(&mut self) -> Result<(), HostError> {
        let (ir, limits) = (self.program.ir(), self.requests.limits());
        let values = ir.host_globals.iter().map(|&(_, slot)| (&*ir[ir[slot].name], self.machine.global(slot)));
        let (values, input) = (Vec::from_iter(values), self.machine.global(tollgate_ir::Program::INPUT));
        let kept =
            Kept { frames: Frames::new(), sent: 0, most_bytes: limits.memory, limits, reached: 0, is_closed: false };
        self.recording.kept = Some(Box::new(kept));
        let start = Entry::Start { identity: Identity::of(&self.program), limits, values: &values, input };
        self.recording.record(&start, &self.machine.runtime).inspect_err(|_| self.recording.forget())
    }

    /// Records how far the run has come, if the journal does not tell that yet.
    pub(super) fn mark_pause(&mut self) -> Result<(), HostError> {
        let cost = self.machine.cost();
        let is_new = self.replay.is_none() && self.recording.kept.as_ref().is_some_and(|kept| cost > kept.reached);
        if is_new && !self.is_at_lowered_limit() {
            self.recording.record(&Entry::Pause { cost }, &self.machine.runtime)
        } else {
            Ok(())
        }
    }

    /// The same, only if a restored run would otherwise print some line again. A mark for each slice would swell a journal.
    #[inline]
    pub(super) fn mark_printing(&mut self) -> Result<(), HostError> {
        let sent_until = self.machine.runtime.output.sent_until;
        if self.recording.kept.as_ref().is_some_and(|kept| sent_until > kept.reached) {
            self.mark_pause()
        } else {
            Ok(())
        }
    }

    /// Whether an error of this kind would come from a limit that the restoring host has lowered, and not from the run's own.
    pub(super) fn is_lowered(&self, kind: ErrorKind) -> bool {
        let (now, own) = (self.requests.limits(), self.recording.kept.as_ref().map(|kept| kept.limits));
        own.is_some_and(|own| match kind {
            ErrorKind::Cost => now.cost < own.cost,
            ErrorKind::Memory => now.memory < own.memory,
            ErrorKind::Depth => now.depth < own.depth,
            _ => false,
        })
    }

    pub(super) fn is_at_lowered_limit(&self) -> bool {
        self.machine.cost() == self.requests.limits().cost && self.is_lowered(ErrorKind::Cost)
    }

    /// Records how the run has ended. A mistake in using the library, or a lowered limit, leaves the journal open.
    pub(super) fn record_end(&mut self, error: Option<&Error>) -> Result<(), HostError> {
        let error = error.map(|error| (error.kind(), error.message()));
        let recorded = match error {
            Some((ErrorKind::Usage | ErrorKind::Journal, _)) => Ok(()),
            Some((kind, _)) if self.is_lowered(kind) => Ok(()),
            _ => self.recording.record(&Entry::End { cost: self.machine.cost(), error }, &self.machine.runtime),
        };
        self.recording.close();
        recorded
    }
}
