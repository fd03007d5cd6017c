//! The code of the builtins that `tollgate-cost` declares.
//!
//! The caller has checked the number of arguments and the type of the receiver, and has paid the base price. Each
//! builtin pays the rest before the work, within its declared formula, and changes nothing that a script can see until
//! it can no longer fail.

mod address;
mod arguments;
mod encoding;
mod general;
mod list;
mod map;
mod number;
mod pieces;
mod regex;
mod reshape;
mod string;
mod time;
pub mod walk;

use std::cmp::Ordering::{Greater, Less};

use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use tollgate_cost::Builtin;
use tollgate_primitives::number::Rounding;
use tollgate_primitives::{Duration, Time, number as maths};

use self::arguments::Call;
pub(crate) use self::regex::RegexCache;
pub(crate) use self::string::find_text;
use self::string::{Case, End};
use crate::data::{self, count_value};
use crate::fault::{ErrorKind, Fault, Result};
use crate::runtime::Runtime;
use crate::value::Value;

/// Calls a builtin that calls no function. A method's receiver is the first argument.
pub fn call(rt: &mut Runtime, builtin: Builtin, args: &[Value]) -> Result<Value> {
    use Builtin as B;
    let call = Call::new(builtin, args);
    let first = call.get(0);
    match builtin {
        B::Print => general::print(rt, args),
        B::Str => data::show(rt, first, None),
        B::Type => general::type_name(rt, first),
        B::Same => Ok(Value::bool(general::same(first, call.get(1)))),
        B::Copy => data::copy(rt, first),
        B::Assert => general::assert(rt, call),
        B::Cost => count_value(rt.till.account.total_cost()),
        B::ParseJson => general::parse_json(rt, call),
        B::ToJson => general::to_json(rt, call),
        B::Range => general::range(rt, call),
        B::Char => general::character(rt, call),

        B::Base64 => encoding::base64(rt, call, &STANDARD),
        B::Base64Url => encoding::base64(rt, call, &URL_SAFE_NO_PAD),
        B::FromBase64 => encoding::from_base64(rt, call),
        B::UrlEncode => encoding::url_encode(rt, call),
        B::UrlDecode => encoding::url_decode(rt, call),
        B::Sha256 => encoding::sha256(rt, call),
        B::HmacSha256 => encoding::hmac_sha256(rt, call),
        B::ParseUrl => address::parse_url(rt, call),
        B::InNetwork => address::in_network(rt, call),
        B::CompareVersions => general::compare_versions(rt, call),

        B::Int => number::int(rt, call),
        B::Float => number::float(rt, call),
        B::Decimal => number::decimal(rt, call),
        B::Abs => number::abs(rt, call),
        B::Min => number::extreme(rt, args, Less),
        B::Max => number::extreme(rt, args, Greater),
        B::Div => number::div(rt, call),
        B::Clamp => number::clamp(rt, call),
        B::Quantity => number::quantity(rt, call),
        B::Floor => number::round(rt, call, Rounding::Floor),
        B::Ceil => number::round(rt, call, Rounding::Ceiling),
        B::Trunc => number::round(rt, call, Rounding::Truncate),
        B::Round => number::round(rt, call, Rounding::HalfAway),
        B::RoundEven => number::round(rt, call, Rounding::HalfEven),
        B::Sqrt => number::maths(rt, call, maths::sqrt),
        B::Exp => number::maths(rt, call, maths::exp),
        B::Ln => number::maths(rt, call, maths::ln),
        B::Log2 => number::maths(rt, call, maths::log2),
        B::Log10 => number::maths(rt, call, maths::log10),
        B::Sin => number::maths(rt, call, maths::sin),
        B::Cos => number::maths(rt, call, maths::cos),
        B::Tan => number::maths(rt, call, maths::tan),
        B::Asin => number::maths(rt, call, maths::asin),
        B::Acos => number::maths(rt, call, maths::acos),
        B::Atan => number::maths(rt, call, maths::atan),
        B::Atan2 => number::atan2(rt, call),
        B::IsNan => Ok(Value::bool(call.number(rt, 0)?.is_nan())),

        B::ListLen => count_value(call.sequence(rt, 0)?.len()),
        B::ListIsEmpty => Ok(Value::bool(call.sequence(rt, 0)?.len() == 0)),
        B::ListFirst => Ok(call.sequence(rt, 0)?.get(&rt.heap, 0).unwrap_or_default()),
        B::ListLast => Ok(call.sequence(rt, 0)?.get(&rt.heap, -1).unwrap_or_default()),
        B::ListGet => Ok(call.sequence(rt, 0)?.get(&rt.heap, call.int(rt, 1)?).unwrap_or(call.get(2))),
        B::ListContains => Ok(Value::bool(call.sequence(rt, 0)?.position(rt, call.get(1))?.is_some())),
        B::ListIndexOf => call.sequence(rt, 0)?.position(rt, call.get(1))?.map_or(Ok(Value::NULL), count_value),
        B::ListSum => list::sum(rt, call),
        B::ListMin => list::extreme(rt, call, Less),
        B::ListMax => list::extreme(rt, call, Greater),
        B::ListPush => rt.heap.push(first, call.get(1)).map(|()| Value::NULL),
        B::ListInsert => list::insert(rt, call),
        B::ListExtend => list::extend(rt, call),
        B::ListClear => list::clear(rt, first),
        B::ListPop => list::pop(rt, first),
        B::ListRemove => list::remove(rt, call),

        B::ListSlice => reshape::slice(rt, call),
        B::ListToList => reshape::to_list(rt, call),
        B::ListReversed => reshape::reversed(rt, call),
        B::ListSorted => reshape::sorted(rt, call),
        B::ListUnique => data::unique(rt, call.sequence(rt, 0)?),
        B::ListIntersection => data::intersection(rt, call.sequence(rt, 0)?, call.sequence(rt, 1)?),
        B::ListDifference => data::difference(rt, call.sequence(rt, 0)?, call.sequence(rt, 1)?),
        B::ListFlatten => reshape::flatten(rt, call),
        B::ListZip => reshape::zip(rt, call),
        B::ListEnumerate => reshape::enumerate(rt, call),
        B::ListChunks => reshape::chunks(rt, call),
        B::ListJoin => reshape::join(rt, call),
        B::ListRepeat => reshape::repeat(rt, call),
        B::ListToMap => reshape::to_map(rt, call),

        B::MapLen => Ok(Value::int(rt.heap.map_len(first) as i64)),
        B::MapIsEmpty => Ok(Value::bool(rt.heap.map_len(first) == 0)),
        B::MapContains => Ok(Value::bool(map::find(rt, call)?.is_some())),
        B::MapGet => Ok(map::find(rt, call)?.map_or(call.get(2), |position| rt.heap.value_at(first, position))),
        B::MapKeys => map::keys(rt, first),
        B::MapValues => map::values(rt, first),
        B::MapEntries => map::entries(rt, first),
        B::MapMerged => map::merged(rt, call),
        B::MapRemove => map::remove(rt, call),
        B::MapClear => map::clear(rt, first),

        B::StringLen => Ok(Value::int(rt.heap.char_len(first) as i64)),
        B::StringIsEmpty => Ok(Value::bool(first.is(Value::EMPTY_STRING))),
        B::StringSlice => string::slice(rt, call),
        B::StringChars => string::characters(rt, first, Value::char),
        B::StringCodePoints => string::characters(rt, first, |character| Value::int(u32::from(character).into())),
        B::StringContains => Ok(Value::bool(find_text(rt, first, call.string(rt, 1)?)?.is_some())),
        B::StringStartsWith => string::has_at(rt, call, End::Start).map(Value::bool),
        B::StringEndsWith => string::has_at(rt, call, End::Finish).map(Value::bool),
        B::StringStripPrefix => string::strip(rt, call, End::Start),
        B::StringStripSuffix => string::strip(rt, call, End::Finish),
        B::StringLastIndexOf => string::last_index_of(rt, call),
        B::StringNormalized => string::normalized(rt, first),
        B::StringIndexOf => string::index_of(rt, call),
        B::StringSplit => string::split(rt, call),
        B::StringWords => string::words(rt, first),
        B::StringLines => string::lines(rt, first),
        B::StringTrim => string::trim(rt, first, str::trim),
        B::StringTrimStart => string::trim(rt, first, str::trim_start),
        B::StringTrimEnd => string::trim(rt, first, str::trim_end),
        B::StringUpper => string::change_case(rt, first, Case::Upper),
        B::StringLower => string::change_case(rt, first, Case::Lower),
        B::StringReplace => string::replace(rt, call),
        B::StringRepeat => string::repeat(rt, call),
        B::StringReversed => string::reversed(rt, first),
        B::StringPadStart => string::pad(rt, call, End::Start),
        B::StringPadEnd => string::pad(rt, call, End::Finish),

        B::Regex => regex::compile(rt, call),
        B::Glob => regex::glob(rt, call),
        B::RegexTest => regex::test(rt, call),
        B::RegexFind => regex::find(rt, call),
        B::RegexFindAll => regex::find_all(rt, call),
        B::RegexCaptures => regex::captures(rt, call),
        B::RegexCapturesAll => regex::captures_all(rt, call),
        B::RegexReplace => regex::replace(rt, call),
        B::RegexSplit => regex::split(rt, call),

        B::Time => time::time(rt, call),
        B::TimeYear => time::part(rt, first, Time::year),
        B::TimeMonth => time::part(rt, first, Time::month),
        B::TimeDay => time::part(rt, first, Time::day),
        B::TimeHour => time::part(rt, first, Time::hour),
        B::TimeMinute => time::part(rt, first, Time::minute),
        B::TimeSecond => time::part(rt, first, Time::second),
        B::TimeWeekday => time::part(rt, first, Time::weekday),
        B::TimeUnix => time::part(rt, first, Time::unix),
        B::TimeInZone => time::in_zone(rt, call),
        B::TimeStartOfDay => rt.heap.new_time(rt.heap.time(first).start_of_day()?),
        B::TimeAddDays => time::add(rt, call, Time::add_days),
        B::TimeAddMonths => time::add(rt, call, Time::add_months),
        B::TimeDaysUntil => time::until(rt, call, Time::days_until),
        B::TimeMonthsUntil => time::until(rt, call, Time::months_until),
        B::TimeFormat => time::format(rt, call),
        B::Duration => time::duration(rt, call),
        B::DurationSeconds => time::total(rt, first, Duration::seconds),
        B::DurationMinutes => time::total(rt, first, Duration::minutes),
        B::DurationHours => time::total(rt, first, Duration::hours),
        B::DurationDays => time::total(rt, first, Duration::days),

        B::Force
        | B::Budget
        | B::Spawn
        | B::ListMap
        | B::ListFilter
        | B::ListFlatMap
        | B::ListFold
        | B::ListEach
        | B::ListAny
        | B::ListAll
        | B::ListCount
        | B::ListFind
        | B::ListFindIndex
        | B::ListMinBy
        | B::ListMaxBy
        | B::ListSortedBy
        | B::ListGroupBy
        | B::MapMapValues => Err(Fault::new(ErrorKind::Type, format!("`{}` cannot be called here", builtin.name()))),
    }
}
