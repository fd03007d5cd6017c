//! The functions that take any value, and the conversions to and from text.

use tollgate_cost::Rate;

use super::Call;
use crate::data::{self, Writer};
use crate::fault::{ErrorKind, Fault, Result};
use crate::heap::Range;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

pub(super) fn print(rt: &mut Runtime, args: &[Value]) -> Result<Value> {
    rt.with_buffer(|rt, line| {
        let mut writer = Writer::new(rt, line);
        for (index, &value) in args.iter().enumerate() {
            if index > 0 {
                writer.text(" ")?;
            }
            writer.bare(value)?;
        }
        writer.text("\n")?;
        rt.print(line)?;
        Ok(Value::NULL)
    })
}

pub(super) fn type_name(rt: &mut Runtime, value: Value) -> Result<Value> {
    if let Some(short) = Value::short(rt.type_name(value)) {
        return Ok(short);
    }
    rt.till.pay(Rate::TextMade, rt.type_name(value).len())?;
    rt.build_text(|rt, out| {
        out.push_str(rt.type_name(value));
        Ok(())
    })
}

pub(super) fn same(a: Value, b: Value) -> bool {
    matches!(a.tag, Tag::List | Tag::Map | Tag::Struct) && a.is(b)
}

pub(super) fn assert(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    if call.bool(rt, 0)? {
        return Ok(Value::NULL);
    }
    let mut message = String::new();
    if call.has(1) {
        Writer::new(rt, &mut message).bare(call.get(1))?;
    } else {
        message.push_str("assertion failed");
    }
    Err(Fault::new(ErrorKind::Assert, message))
}

pub(super) fn parse_json(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.string(rt, 0)?;
    // The heap grows while the text is read, so the parser needs a copy.
    rt.till.pay(Rate::TextMade, text.byte_len())?;
    rt.heap.check_room(text.byte_len())?;
    rt.with_buffer(|rt, copy| {
        rt.heap.push_text(copy, text);
        data::read_json(rt, copy, true)
    })
}

pub(super) fn to_json(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let indent = if call.has(1) { Some(call.count(rt, 1, 0)?) } else { None };
    rt.build_text(|rt, out| data::write_json(rt, call.get(0), indent, out))
}

pub(super) fn compare_versions(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let [a, b] = call.paid_strings(rt, Rate::TextRead)?;
    rt.heap.check_room(a.byte_len() + b.byte_len())?;
    Ok(Value::int(tollgate_primitives::compare_versions(&rt.heap.text(a), &rt.heap.text(b))? as i64))
}

pub(super) fn range(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let (start, end, step) = (call.int(rt, 0)?, call.int(rt, 1)?, call.int(rt, 2)?);
    if step == 0 {
        return Err(call.wrong_value(rt, 2, "positive or negative"));
    }
    let len = if (end > start) == (step > 0) { end.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    rt.heap.new_range(Range { start, step, len })
}

pub(super) fn character(rt: &Runtime, call: Call<'_>) -> Result<Value> {
    let character = u32::try_from(call.int(rt, 0)?).ok().and_then(char::from_u32);
    character.map(Value::char).ok_or_else(|| call.wrong_value(rt, 0, "the code point of a character"))
}
