//! Making times and durations, and their methods.

use tollgate_cost::Rate;
use tollgate_primitives::{Duration, Error, Time};

use super::Call;
use crate::fault::Result;
use crate::runtime::Runtime;
use crate::value::Value;

/// The first argument, as a string that is paid for.
fn text_to_read(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = call.string(rt, 0)?;
    rt.till.pay(Rate::TextRead, text.byte_len())?;
    Ok(text)
}

/// The second argument, as a format that is paid for.
fn strftime(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let format = call.string(rt, 1)?;
    rt.till.pay(Rate::TimeFormat, format.byte_len())?;
    Ok(format)
}

pub(super) fn time(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let time = if call.has(1) {
        let (text, format) = (text_to_read(rt, call)?, strftime(rt, call)?);
        Time::parse_with_format(&rt.heap.text(text), &rt.heap.text(format))?
    } else if let Some(seconds) = rt.heap.number(call.get(0)) {
        Time::from_unix(seconds)?
    } else if call.get(0).is_string() {
        let text = text_to_read(rt, call)?;
        Time::parse(&rt.heap.text(text))?
    } else {
        return Err(call.wrong_type(rt, 0, "a string or a number of seconds"));
    };
    rt.heap.new_time(time)
}

pub(super) fn duration(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let text = text_to_read(rt, call)?;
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

pub(super) fn format(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let format = strftime(rt, call)?;
    rt.heap.check_room(format.byte_len().saturating_mul(Time::FORMAT_GROWTH))?;
    rt.build_text(|rt, out| Ok(rt.heap.time(call.get(0)).format(&rt.heap.text(format), out)?))
}
