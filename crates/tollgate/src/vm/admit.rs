//! The four ways by which the host's data comes in, each of which passes the [door](crate::door) if the program has one.

use tollgate_ir::HostId;
use tollgate_vm::value::Value as Raw;

use super::Vm;
use crate::convert::Refusal;
use crate::{Error, ErrorKind, HostError, Result};

impl Vm {
    #[inline]
    pub(super) fn admit_input(&mut self, input: Raw, text_bytes: Option<usize>) -> Result<()> {
        let Some(rules) = self.program.0.door.as_ref().and_then(|door| door.input.as_ref()) else { return Ok(()) };
        let admitted = rules.admit(input, text_bytes, &self.machine.runtime.heap, &mut self.plans);
        admitted.map_err(|refusal| self.refuse(refusal, "input"))
    }

    #[inline]
    pub(super) fn admit_arguments(&mut self, function: &str, arguments: &[Raw]) -> Result<()> {
        let Some(all) = self.program.0.door.as_ref().and_then(|door| door.arguments.get(function)) else {
            return Ok(());
        };
        if all.len() != arguments.len() {
            let (described, given) = (all.len(), arguments.len());
            let message = format!("`{function}` needs one schema for each argument: it has {described} for {given}");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let admitted = all.iter().zip(arguments).enumerate().try_for_each(|(index, (rules, &argument))| {
            rules.admit(argument, None, &self.machine.runtime.heap, &mut self.plans).map_err(|why| why.at_index(index))
        });
        admitted.map_err(|refusal| self.refuse(refusal, "arguments"))
    }

    #[inline]
    pub(super) fn admit_global(&mut self, id: HostId, value: Raw) -> Result<Raw, Refusal> {
        if let Some(rules) = self.program.0.door.as_ref().and_then(|door| door.globals[id.index()].as_ref()) {
            rules.admit(value, None, &self.machine.runtime.heap, &mut self.plans)?;
        }
        Ok(value)
    }

    /// A misfit ends the run: it is the host's mistake, which a script that caught it would hide.
    #[inline]
    pub(super) fn admit_reply(&mut self, id: HostId, reply: Raw) -> Result<Raw, HostError> {
        let Some(rules) = self.program.0.door.as_ref().and_then(|door| door.replies[id.index()].as_ref()) else {
            return Ok(reply);
        };
        let admitted = rules.admit(reply, None, &self.machine.runtime.heap, &mut self.plans);
        admitted.map(|()| reply).map_err(|refusal| self.wrong_reply(id, refusal))
    }

    #[cold]
    pub(super) fn wrong_reply(&self, id: HostId, refusal: Refusal) -> HostError {
        let name = self.program.0.engine.0.functions[id.index()].name();
        refusal.into_misfit().map_or_else(HostError::fault, |misfit| {
            HostError::ending(ErrorKind::Input, format!("`{name}`, {}", misfit.describe("reply")))
        })
    }
}
