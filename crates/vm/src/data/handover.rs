//! The price of handing a value to the host, which covers turning it into any of the output forms afterwards.

use tollgate_cost::Rate;

use super::cursor::{Cursor, Path, enter, is_container};
use super::writer::escaped_len;
use super::{quick, saturate};
use crate::fault::Result;
use crate::runtime::Runtime;
use crate::value::{Tag, Value, function, machinery};

/// What a node takes in an output form, apart from its text.
pub(super) const NODE_BYTES: u64 = 32;

/// Pays for handing over a result or a host function's argument. Refuses data that is nested too
/// deep, or that would not fit the memory limit with all that it shares written out.
#[inline]
pub fn pay_for_handover(rt: &mut Runtime, value: Value) -> Result<()> {
    // Even the quick pass adds 3% to a call from the host that gives one of these.
    if matches!(value.tag, Tag::Null | Tag::Bool | Tag::Int | Tag::Float) {
        return Handover { rt, bytes: 0, copies: 1 }.node(value);
    }
    quick::hand_over(rt, value).map_or_else(|| pay_node_by_node(rt, value), Ok)
}

pub(super) fn pay_node_by_node(rt: &mut Runtime, value: Value) -> Result<()> {
    pay(Handover { rt, bytes: 0, copies: 1 }, value)
}

/// The same for an uncaught value. Its error keeps a copy, from which the host makes the form that it wants.
pub fn pay_for_uncaught(rt: &mut Runtime, value: Value) -> Result<()> {
    pay(Handover { rt, bytes: 0, copies: 2 }, value)
}

fn pay(mut handover: Handover<'_>, mut value: Value) -> Result<()> {
    let mut path = Path::new();
    loop {
        handover.node(value)?;
        if is_container(value) {
            enter(&mut path, Cursor::new(value))?;
        }
        let child = loop {
            let Some(cursor) = path.last_mut() else { return Ok(()) };
            match cursor.next(&handover.rt.heap, &handover.rt.structs) {
                Some(child) => break child,
                None => path.pop(),
            };
        };
        if child.key.is_key() {
            handover.node(child.key)?;
        }
        value = child.value;
    }
}

struct Handover<'a> {
    rt: &'a mut Runtime,
    /// The size of what has been paid for.
    bytes: u64,
    /// How many times it must fit.
    copies: u64,
}

impl Handover<'_> {
    #[inline(always)]
    fn node(&mut self, value: Value) -> Result<()> {
        let Runtime { heap, till, structs, .. } = self.rt;
        till.pay(Rate::Handover, 1)?;
        let mut text =
            |bytes: &[u8]| till.pay_whole_chunks(Rate::TextWritten, bytes.len()).map(|()| escaped_len(bytes));
        let more = match value.tag {
            Tag::Short | Tag::Symbol | Tag::Text => text(&heap.bytes(value))?,
            Tag::Regex => text(heap.regex(value).pattern().as_bytes())?,
            Tag::Struct => {
                let names = &structs[value.high() as usize];
                names.fields.iter().chain([&names.name]).map(|name| text(name.as_bytes())).sum::<Result<u64>>()?
            }
            Tag::Range => {
                let len = heap.range(value).len;
                till.pay_many(Rate::Handover, len)?;
                len.saturating_add(2).saturating_mul(NODE_BYTES)
            }
            Tag::Handle => heap.handle_kind(value).name.len() as u64,
            Tag::Decimal | Tag::Time | Tag::Duration => NODE_BYTES,
            Tag::Null | Tag::Bool | Tag::Int | Tag::Float | Tag::List | Tag::Map => 0,
            Tag::Thunk | function!() | machinery!() => 0,
        };
        self.bytes = self.bytes.saturating_add(more).saturating_add(NODE_BYTES);
        heap.check_room(saturate(self.bytes.saturating_mul(self.copies)))
    }
}
