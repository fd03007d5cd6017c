//! Making times and durations, and their methods.

use tollgate_cost::Rate;
use tollgate_primitives::{Duration, Error, Time};

use super::Call;
use crate::fault::Result;
use crate::runtime::Runtime;
use crate::value::{Tag, Value};

pub(super) fn time(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let time = if call.has(1) {
        let (text, format) = (call.paid_string(rt, 0, Rate::TextRead)?, call.paid_string(rt, 1, Rate::TimeFormat)?);
        rt.heap.check_room(text.byte_len() + format.byte_len())?;
        Time::parse_with_format(&rt.heap.text(text), &rt.heap.text(format))?
    } else if let Some(seconds) = rt.heap.number(call.get(0)) {
        Time::from_unix(seconds)?
    } else if call.get(0).is_string() {
        let text = call.paid_string(rt, 0, Rate::TextRead)?;
        rt.heap.check_room(text.byte_len())?;
        Time::parse(&rt.heap.text(text))?
    } else {
        return Err(call.wrong_type(rt, 0, "a string or a number of seconds"));
    };
    rt.heap.new_time(time)
}

pub(super) fn duration(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.paid_string(rt, 0, Rate::TextRead)?;
    let duration = Duration::parse(&rt.heap.text(text))?;
    rt.heap.new_duration(duration)
}

pub(super) fn part(rt: &Runtime, time: Value, part: fn(Time) -> i64) -> Result<Value> {
    Ok(Value::int(part(rt.heap.time(time))))
}

pub(super) fn total(rt: &Runtime, duration: Value, total: fn(Duration) -> f64) -> Result<Value> {
    Ok(Value::float(total(rt.heap.duration(duration))))
}

pub(super) fn in_zone(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let time = rt.heap.time(call.get(0)).in_zone(&rt.heap.text(call.string(rt, 1)?))?;
    rt.heap.new_time(time)
}

pub(super) fn add(rt: &mut Runtime, call: Call<'_>, add: fn(Time, i64) -> Result<Time, Error>) -> Result<Value> {
    let time = add(rt.heap.time(call.get(0)), call.int(rt, 1)?)?;
    rt.heap.new_time(time)
}

pub(super) fn until(rt: &Runtime, call: Call<'_>, until: fn(Time, Time) -> i64) -> Result<Value> {
    if call.get(1).tag != Tag::Time {
        return Err(call.wrong_type(rt, 1, "a time"));
    }
    Ok(Value::int(until(rt.heap.time(call.get(0)), rt.heap.time(call.get(1)))))
}

pub(super) fn format(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let format = call.paid_string(rt, 1, Rate::TimeFormat)?;
    rt.heap.check_room(format.byte_len().saturating_mul(Time::FORMAT_GROWTH))?;
    rt.build_text(|rt, out| Ok(rt.heap.time(call.get(0)).format(&rt.heap.text(format), out)?))
}
