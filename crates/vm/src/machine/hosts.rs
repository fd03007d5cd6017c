//! Calls of host functions, whose answers may come at once or much later.
//!
//! An answer that comes later is kept in a thunk, whose state is a [`Tag::Spawned`]. A plain call that must wait is a force
//! of such a thunk. Storing an answer changes nothing that a script can see, and costs nothing: its price is paid at the
//! first force, or else when the run finishes. So neither result nor cost depends on the order of the answers.

use tollgate_bytecode::Reg;
use tollgate_bytecode::ir::{HostId, Span};

use super::calls::Call;
use super::{Event, Machine};
use crate::data;
use crate::fault::{ErrorKind, Fault, Hint, Result};
use crate::value::{Tag, Value};

/// What the host says to a call.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants' words cover their parts")]
pub enum Answer {
    /// A value, and what it costs.
    Reply { value: Value, price: u64 },
    /// A string, and null or the data that goes with it.
    Failure { message: Value, data: Value },
}

/// Stands for a call from [`Machine::defer`] until [`Machine::settle`], within one run or call.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(usize);

/// The items of a [`Tag::Spawned`].
mod slot {
    /// One of the states below.
    pub const STATE: usize = 0;
    /// The value or the message.
    pub const CONTENT: usize = 1;
    /// The price or the data.
    pub const EXTRA: usize = 2;
    /// The run or call that made it. Only that one owes its price.
    pub const ERA: usize = 3;
    /// Whether it was spawned. A plain call that cannot pay for its reply has lost it, and owes nothing.
    pub const IS_SPAWNED: usize = 4;
}

const OPEN: i64 = 0;
const REPLIED: i64 = 1;
const FAILED: i64 = 2;

/// The instruction at which the machine stands, and where that goes on.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    at: At,
    dst: Reg,
    resume: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum At {
    Call(HostId),
    Spawn(HostId),
    /// The thunk is the one host argument.
    Force,
}

/// The calls of a machine that have yet to be answered or paid for.
#[derive(Default)]
pub(super) struct Spawned {
    /// By ticket, the state of each open call, or null.
    pub(super) open: Vec<Value>,
    free: Vec<usize>,
    /// The prices of the replies that have not been forced.
    owed: u128,
    /// Tells the call in progress from every other.
    pub(super) era: i64,
}

impl Spawned {
    pub(super) fn has_open(&self) -> bool {
        self.open.len() > self.free.len()
    }

    /// Forgets every call. Forcing one that was open is an error from now on.
    #[inline]
    pub(super) fn abandon(&mut self) {
        self.open.clear();
        self.free.clear();
        self.owed = 0;
    }

    pub(super) fn owed(&self) -> u64 {
        self.owed.try_into().unwrap_or(u64::MAX)
    }
}

impl Machine {
    /// The arguments of the host function that is being called. Handing them over is paid for.
    pub fn host_arguments(&self) -> &[Value] {
        &self.task.host_arguments
    }

    /// The place of that call.
    pub fn host_call_span(&self) -> Span {
        self.program.info(self.place(&self.program) as usize).span
    }

    /// Gives that call exactly `count` arguments: null for those left out, and with `gathers`, as the last a list of all
    /// from there on.
    pub fn shape_host_arguments(&mut self, count: usize, gathers: bool) -> Result<()> {
        let single = count - usize::from(gathers);
        let rest = gathers.then(|| {
            self.twice(|this| {
                this.runtime.heap.new_list(this.task.host_arguments.get(single..).unwrap_or_default().iter().copied())
            })
        });
        let rest = rest.transpose()?;
        self.task.host_arguments.resize(single, Value::NULL);
        self.task.host_arguments.extend(rest);
        Ok(())
    }

    /// Meets an [`Event::HostCall`] with a fault at the call itself, even if it was spawned.
    pub fn refuse(&mut self, fault: Fault) {
        self.task.host_arguments.clear();
        (self.task.standing, self.task.pending) = (None, Some(fault));
    }

    /// Meets an [`Event::HostCall`] with its answer.
    #[inline]
    pub fn answer(&mut self, answer: Answer) {
        match self.task.standing {
            Some(Standing { at: At::Call(_), dst, resume }) => {
                let taken = self.take(answer);
                self.go_on(taken, dst, resume);
            }
            _ => self.answer_spawned(answer),
        }
    }

    fn answer_spawned(&mut self, answer: Answer) {
        self.task.host_arguments.clear();
        match answer {
            Answer::Reply { value, .. } => self.task.host_arguments.push(value),
            Answer::Failure { message, data } => self.task.host_arguments.extend([message, data]),
        }
        let thunk = match self.new_spawned() {
            Ok(thunk) => thunk,
            Err(fault) => return self.refuse(fault),
        };
        let moved = match answer {
            Answer::Reply { price, .. } => Answer::Reply { value: self.task.host_arguments[0], price },
            Answer::Failure { .. } => {
                Answer::Failure { message: self.task.host_arguments[0], data: self.task.host_arguments[1] }
            }
        };
        let ticket = self.open(thunk);
        self.settle(ticket, moved);
    }

    /// Meets an [`Event::HostCall`] with the promise of an answer. After a fault, the call has yet to be met.
    pub fn defer(&mut self) -> Result<Ticket> {
        self.new_spawned().map(|thunk| self.open(thunk))
    }

    /// Gives a deferred call its answer.
    pub fn settle(&mut self, Ticket(index): Ticket, answer: Answer) {
        let state = std::mem::take(&mut self.task.spawned.open[index]);
        self.task.spawned.free.push(index);
        let items = match answer {
            Answer::Reply { value, price } => {
                self.task.spawned.owed += u128::from(price * self.runtime.heap.items(state)[slot::IS_SPAWNED].bits);
                [(slot::STATE, Value::int(REPLIED)), (slot::CONTENT, value), (slot::EXTRA, Value::int(price as i64))]
            }
            Answer::Failure { message, data } => {
                [(slot::STATE, Value::int(FAILED)), (slot::CONTENT, message), (slot::EXTRA, data)]
            }
        };
        for (at, item) in items {
            self.runtime.heap.set_item(state, at as u64, item);
        }
    }

    fn new_spawned(&mut self) -> Result<Value> {
        let is_spawned = Value::bool(matches!(self.task.standing, Some(Standing { at: At::Spawn(_), .. })));
        let items = [Value::int(OPEN), Value::NULL, Value::NULL, Value::int(self.task.spawned.era), is_spawned];
        self.with_room(|rt| {
            let state = Value { tag: Tag::Spawned, ..rt.heap.new_list(items.into_iter())? };
            rt.heap.new_object(Tag::Thunk, 0, Some(state), &[])
        })
    }

    /// Counts the call in hand as open. A spawn goes on with its thunk, and a plain call forces it.
    fn open(&mut self, thunk: Value) -> Ticket {
        self.task.host_arguments.clear();
        match self.task.standing.take() {
            Some(Standing { at: At::Spawn(_), dst, resume }) => self.deliver(thunk, dst, resume),
            standing => {
                self.task.standing = standing.map(|standing| Standing { at: At::Force, ..standing });
                self.task.host_arguments.push(thunk);
            }
        }
        let Spawned { open, free, .. } = &mut self.task.spawned;
        let index = free.pop().unwrap_or(open.len());
        open.resize(open.len().max(index + 1), Value::NULL);
        open[index] = self.runtime.heap.slot(thunk.low());
        Ticket(index)
    }

    /// The call of a host function, plain or by `spawn`.
    pub(super) fn call_host(&mut self, call: Call, spawns: bool) -> Result<Option<Event>> {
        let (id, arguments) = (HostId(call.callee.low() as u32), &self.task.stack[call.first..][..call.count]);
        arguments.iter().try_for_each(|&argument| data::pay_for_handover(&mut self.runtime, argument))?;
        self.task.host_arguments.clear();
        self.task.host_arguments.extend_from_slice(arguments);
        let at = if spawns { At::Spawn(id) } else { At::Call(id) };
        self.task.standing = Some(Standing { at, dst: call.dst, resume: call.resume });
        Ok(Some(Event::HostCall(id)))
    }

    /// Reads a field of a handle, which is a call of the host.
    pub(super) fn call_getter(&mut self, id: HostId, owner: Value, dst: Reg, resume: u32) -> Result<Option<Event>> {
        data::pay_for_handover(&mut self.runtime, owner)?;
        self.task.host_arguments.clear();
        self.task.host_arguments.push(owner);
        self.task.standing = Some(Standing { at: At::Call(id), dst, resume });
        Ok(Some(Event::HostCall(id)))
    }

    pub(super) fn spawn(&mut self, call: Call) -> Result<Option<Event>> {
        let callee = self.task.stack[call.first];
        if callee.tag != Tag::Host {
            let found = if callee.is_function() { "any other".into() } else { data::described(&self.runtime, callee) };
            let message = format!("`spawn` needs a function of the host's, not {found}");
            let help = "give the function and then its arguments, as in `spawn(fetch, id)`; \
                        the script's own functions cannot run in parallel";
            return Err(Fault::new(ErrorKind::Type, message).with_hint(Hint::Text(help)));
        }
        self.call_host(Call { callee, first: call.first + 1, count: call.count - 1, ..call }, true)
    }

    /// Forces a thunk whose state is a [`Tag::Spawned`], and waits if it must.
    pub(super) fn force_spawned(&mut self, thunk: Value, dst: Reg, resume: u32) -> Result<Option<Event>> {
        let Some(forced) = self.try_to_force(thunk) else {
            self.task.host_arguments.clear();
            self.task.host_arguments.push(thunk);
            self.task.standing = Some(Standing { at: At::Force, dst, resume });
            return Ok(Some(Event::Waiting));
        };
        self.deliver(forced?, dst, resume);
        Ok(None)
    }

    /// Takes up the instruction at which the machine was left standing, and says if it still needs the host.
    pub(super) fn stand(&mut self, Standing { at, dst, resume }: Standing) -> Option<Event> {
        if let At::Call(id) | At::Spawn(id) = at {
            return Some(Event::HostCall(id));
        }
        let Some(forced) = self.try_to_force(self.task.host_arguments[0]) else { return Some(Event::Waiting) };
        self.go_on(forced, dst, resume);
        None
    }

    fn try_to_force(&mut self, thunk: Value) -> Option<Result<Value>> {
        let items = self.runtime.heap.items(self.runtime.heap.slot(thunk.low()));
        let (content, extra) = (items[slot::CONTENT], items[slot::EXTRA]);
        let (is_own, is_spawned) =
            (items[slot::ERA].as_int() == Some(self.task.spawned.era), items[slot::IS_SPAWNED].bits);
        Some(match items[slot::STATE].bits as i64 {
            OPEN if is_own => return None,
            OPEN => Err(Fault::new(ErrorKind::Host, "this call has no reply, and what spawned it is not running")),
            FAILED => self.take(Answer::Failure { message: content, data: extra }),
            _ => {
                let price = if is_own { extra.bits } else { 0 };
                self.take(Answer::Reply { value: content, price }).inspect(|&value| {
                    self.task.spawned.owed -= u128::from(price * is_spawned);
                    self.runtime.heap.set_slot(thunk.low(), value);
                })
            }
        })
    }

    /// Pays for a reply, or makes the fault of a failure.
    #[inline]
    fn take(&mut self, answer: Answer) -> Result<Value> {
        self.task.host_arguments.clear();
        match answer {
            Answer::Reply { value, price: 0 } => Ok(value),
            Answer::Reply { value, price } => Ok(self.runtime.till.account.add(price).map(|()| value)?),
            Answer::Failure { message, data } => {
                self.task.host_arguments.extend([message, data]);
                Err(Fault::new(ErrorKind::Host, "").with_hint(Hint::FromHost))
            }
        }
    }

    #[inline]
    fn go_on(&mut self, result: Result<Value>, dst: Reg, resume: u32) {
        self.task.standing = None;
        match result {
            Ok(value) => self.deliver(value, dst, resume),
            Err(fault) => self.task.pending = Some(fault),
        }
    }
}
