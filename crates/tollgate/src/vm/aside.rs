//! Delivering an event while a long call is paused.

use std::mem;

use tollgate_vm::Event;

use super::Vm;
use super::cancel::Cancellation;
use super::requests::Requests;
use super::watch::Watchers;
use crate::{Error, ErrorKind, Result};

/// What the VM holds for a call that its machine has set aside.
pub(super) struct Aside {
    requests: Requests,
    cancel: Cancellation,
    watchers: Watchers,
}

impl Vm {
    /// Keeps the call that is paused or waiting, so that others can run before [`take_up`](Self::take_up) goes on with it.
    /// It keeps its own cost, limits, output and cancel handle, and sees what the others have done to the script's variables.
    ///
    /// It first runs on to the start of a loop's next pass or of a function, or to a call of the host, so that no other call
    /// comes in the middle of `score += 1`. If it fails on the way, that is the error. With no call in progress, the error is
    /// of kind [`Usage`](ErrorKind::Usage).
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Step, Vm};
    ///
    /// let source = "var stop = false\nfn work() { var n = 0; while !stop { n += 1 }; n }\nfn halt() { stop = true }";
    /// let mut vm = Vm::new(&Engine::new().compile("a.toll", source)?, Limits::default());
    /// vm.load(&())?;
    /// vm.start_call("work", ())?;
    /// assert_eq!(vm.resume::<u32>(1_000)?, Step::Paused);
    /// vm.set_aside()?;
    /// vm.call::<()>("halt", ())?;
    /// vm.take_up()?;
    /// assert!(matches!(vm.resume::<u32>(1_000)?, Step::Finished(_)));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn set_aside(&mut self) -> Result<()> {
        if !self.running || !self.loaded {
            let why = if self.running { "a top level cannot be set aside" } else { "there is no call to set aside" };
            return Err(Error::new(ErrorKind::Usage, why));
        }
        self.reach_seam()?;
        self.machine.set_aside();
        let mut aside = Aside {
            requests: mem::take(&mut self.requests),
            cancel: self.cancel.take(),
            watchers: Watchers::default(),
        };
        self.requests.made = aside.requests.made;
        self.watchers.exchange(&mut aside.watchers);
        self.asides.push(aside);
        self.listen_for_cancel();
        Ok(())
    }

    /// Takes the call in progress on to where another may come between, and leaves the VM not running.
    pub(super) fn reach_seam(&mut self) -> Result<()> {
        (self.running, self.yielded) = (false, false);
        self.over.take().transpose()?;
        match self.machine.reach_seam(&mut self.watchers) {
            Event::Failed(failure) => Err(self.end_in(&failure, None)),
            _ => Ok(()),
        }
    }

    /// Makes the call that was last [set aside](Self::set_aside) the one that is paused, and abandons any other. If there is
    /// none, as after another run or load, the error is of kind [`Usage`](ErrorKind::Usage).
    pub fn take_up(&mut self) -> Result<()> {
        let Some(mut aside) = self.asides.pop() else {
            return Err(Error::new(ErrorKind::Usage, "no call has been set aside"));
        };
        self.prepare();
        self.machine.take_up();
        self.watchers.exchange(&mut aside.watchers);
        aside.requests.made = self.requests.made;
        (self.requests, self.running) = (aside.requests, true);
        // A handle that was taken since the last call ended is for this one, unless that has its own.
        if aside.cancel.handle.is_some() {
            self.cancel = aside.cancel;
        }
        self.cancel.bind();
        self.listen_for_cancel();
        Ok(())
    }
}
