//! Reads a time from text or from a count of seconds.
//!
//! jiff does the reading. What it refuses and we take, which is `%Z` and the digits of a second after the ninth, is
//! cut out of the text before a second try. So a text that jiff reads is always read as jiff reads it.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::{EPOCH, Time};
use crate::error::quote;
use crate::number::Digits;
use crate::zone::Zone;
use crate::{Error, Number};

/// The digits of a second that a time keeps.
const FRACTION_DIGITS: usize = 9;

const NO_LEAP_DAY: &str = "a year that is left out is 1970, which has no 29 February; add a year to the text, and `%Y`";

impl Time {
    /// `time(text)`: RFC 3339 or a date, in UTC if it has no offset. Time and memory are linear in the text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let read = |text: &str| {
            let pieces = Pieces::parse(text).ok().filter(|pieces| pieces.time_zone_annotation().is_none())?;
            let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
            Some((pieces.date().to_datetime(pieces.time().unwrap_or_default()), offset))
        };
        let without_excess = || {
            let fraction = memchr::memchr2(b'.', b',', text.as_bytes())? + 1;
            let excess = Some(excess_digits(text, fraction)).filter(|excess| !excess.is_empty())?;
            read(&[&text[..excess.start], &text[excess.end..]].concat())
        };
        let (clock, offset) = read(text).or_else(without_excess).ok_or_else(|| {
            Error::value(format!("{} is not a time, such as \"2024-03-09\" or \"2024-03-09T17:00:00Z\"", quote(text)))
                .with_help(
                    as_count(text).map(|count| {
                        finer_unit(count as f64).unwrap_or("for seconds since 1970, write `time(int(text))`")
                    }),
                )
        })?;
        Self::from_clock(clock, offset, Zone::Fixed(offset))
    }

    /// `time(text, format)`, by strftime's directives. A part that is left out is as in 1970-01-01T00:00:00Z. Time and
    /// memory are linear in the two lengths.
    pub fn parse_with_format(text: &str, format: &str) -> Result<Self, Error> {
        let mismatch = || {
            Error::value(format!("{} is not a time in the format {}", quote(text), quote(format)))
                .with_help(format_help(text, format))
        };
        let fields = BrokenDownTime::parse(format, text).ok().or_else(|| parse_leniently(text, format));
        let fields = fields.ok_or_else(mismatch)?;
        let zone = match fields.iana_time_zone() {
            Some(name) => Zone::named(name)?,
            None => fields.offset().map_or(Zone::UTC, Zone::Fixed),
        };
        if let Some(timestamp) = fields.timestamp() {
            let fraction = SignedDuration::from_nanos(fields.subsec_nanosecond().unwrap_or(0).into());
            // The whole seconds of "-0.5" have no sign, so that is looked for in the text.
            let is_negative = match timestamp.as_second() {
                0 => !fraction.is_zero() && Simplified::of(text, format).is_some_and(|read| read.is_before_epoch),
                seconds => seconds < 0,
            };
            let fraction = if is_negative { -fraction } else { fraction };
            return Self::new(timestamp.as_duration().checked_add(fraction), zone);
        }
        let offset = fields.offset();
        let is_leap_day_of_no_year = (fields.year(), fields.month(), fields.day()) == (None, Some(2), Some(29));
        let clock =
            fields.to_datetime().ok().or_else(|| completed(fields)).ok_or_else(|| {
                if is_leap_day_of_no_year { mismatch().with_help(Some(NO_LEAP_DAY)) } else { mismatch() }
            })?;
        Self::from_clock(clock, offset.unwrap_or_else(|| zone.offset_for_clock(clock)), zone)
    }

    /// `time(seconds)`: so long after the start of 1970, in UTC, to the nearest nanosecond.
    pub fn from_unix(seconds: Number) -> Result<Self, Error> {
        let digits = Digits::of(seconds).ok_or_else(|| seconds.does_not_fit("a time"))?;
        Self::new(digits.round(9).scaled(9).and_then(SignedDuration::try_from_nanos_i128), Zone::UTC)
            .map_err(|error| error.with_help(finer_unit(seconds.to_float())))
    }
}

/// The digits after the ninth of a fraction that starts at `start`.
fn excess_digits(text: &str, start: usize) -> Range<usize> {
    let digits = text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    start + digits.min(FRACTION_DIGITS)..start + digits
}

fn as_count(text: &str) -> Option<i64> {
    // Leading zeros aside, no longer text is an int.
    (text.len() <= 20).then(|| text.parse().ok()).flatten()
}

/// Help for a count that is too large for seconds, and would be a likely time in a finer unit.
fn finer_unit(count: f64) -> Option<&'static str> {
    Some(match count.abs() {
        2.5e11..1e14 => "`time` takes seconds, and this looks like milliseconds: write `time(decimal(n) / 1000)`",
        1e14..1e17 => "`time` takes seconds, and this looks like microseconds: write `time(decimal(n) / 1_000_000)`",
        1e17..1e20 => "`time` takes seconds, and this looks like nanoseconds: write `time(decimal(n) / 1_000_000_000)`",
        _ => return None,
    })
}

fn format_help(text: &str, format: &str) -> Option<&'static str> {
    if format == "%s" {
        as_count(text).and_then(|count| finer_unit(count as f64))
    } else if !format.contains('%') {
        Some("a format is made of `%` codes, as in \"%d/%m/%Y %H:%M\"")
    } else if format.contains("%Z") {
        Some(
            "`%Z` reads only UTC and GMT, since other abbreviations are ambiguous; `%z` reads an offset, and `%Q` a zone",
        )
    } else {
        None
    }
}

/// Each directive of a format: where it stands, and the character that ends it.
pub(super) fn directives(format: &str) -> impl Iterator<Item = (Range<usize>, u8)> {
    let mut bytes = format.bytes().enumerate();
    std::iter::from_fn(move || {
        let (start, _) = bytes.find(|&(_, byte)| byte == b'%')?;
        let (last, letter) = bytes.find(|&(_, byte)| !byte.is_ascii_digit() && !b"_-^#:.".contains(&byte))?;
        Some((start..last + 1, letter))
    })
}

/// A text and its format without what jiff refuses, and what was learned on the way.
#[derive(Default)]
struct Simplified {
    text: String,
    format: String,
    /// `%Z` has read `UTC` or `GMT`.
    names_utc: bool,
    /// What `%s` reads starts with a minus sign.
    is_before_epoch: bool,
}

impl Simplified {
    /// None if there is nothing to cut out or to learn, or the text does not fit the format that far.
    fn of(mut text: &str, format: &str) -> Option<Self> {
        let (mut simplified, mut done) = (Self::default(), 0);
        for (place, letter) in directives(format).filter(|(_, letter)| b"ZfNs".contains(letter)) {
            let (before, directive) = (&format[done..place.start], &format[place.clone()]);
            simplified.take(&mut text, before)?;
            match letter {
                b'Z' => {
                    let (name, rest) = text.split_at_checked("UTC".len())?;
                    if !name.eq_ignore_ascii_case("UTC") && !name.eq_ignore_ascii_case("GMT") {
                        return None;
                    }
                    // The text on each side must not run together, so a mark stands between, in both.
                    simplified.text.push('!');
                    simplified.format.push('!');
                    (simplified.names_utc, text) = (true, rest);
                }
                b's' => {
                    simplified.is_before_epoch = text.starts_with('-');
                    simplified.take(&mut text, directive)?;
                }
                _ => {
                    let is_full = simplified.take(&mut text, directive)? >= FRACTION_DIGITS;
                    text = text.trim_start_matches(|next: char| is_full && next.is_ascii_digit());
                }
            }
            done = place.end;
        }
        if done == 0 {
            return None;
        }
        simplified.text.push_str(text);
        simplified.format.push_str(&format[done..]);
        Some(simplified)
    }

    /// Keeps a part of the format with as much of the text as it reads, and gives the bytes of that.
    fn take(&mut self, text: &mut &str, format: &str) -> Option<usize> {
        let (_, bytes) = BrokenDownTime::parse_prefix(format, *text).ok()?;
        let (read, rest) = text.split_at_checked(bytes)?;
        self.text.push_str(read);
        self.format.push_str(format);
        *text = rest;
        Some(bytes)
    }
}

fn parse_leniently(text: &str, format: &str) -> Option<BrokenDownTime> {
    let simplified = Simplified::of(text, format)?;
    let mut fields = BrokenDownTime::parse(&simplified.format, &simplified.text).ok()?;
    fields.set_offset(fields.offset().or(simplified.names_utc.then_some(Offset::UTC)));
    Some(fields)
}

/// The clock that some fields stand for once those that are missing are filled in, unless they are all missing.
fn completed(mut fields: BrokenDownTime) -> Option<DateTime> {
    let clock = [fields.hour(), fields.minute(), fields.second()];
    let has_clock = clock != [None; 3] || fields.subsec_nanosecond().is_some();
    let date = fields.to_date().ok().or_else(|| completed_date(&mut fields, has_clock))?;
    let [hour, minute, second] = clock.map(Option::unwrap_or_default);
    let clock = jiff::civil::Time::new(hour, minute, second, fields.subsec_nanosecond().unwrap_or(0)).ok()?;
    Some(date.to_datetime(clock))
}

/// The first day that fits the fields, in 1970 if they name no year.
fn completed_date(fields: &mut BrokenDownTime, has_clock: bool) -> Option<Date> {
    let (year, weekday) = (fields.year(), fields.weekday());
    let week = fields.sunday_based_week().map(|week| (week, Weekday::Sunday));
    let week = week.or(fields.monday_based_week().map(|week| (week, Weekday::Monday)));
    let has_day = fields.day().is_some() || fields.day_of_year().is_some();
    if fields.iso_week_year().is_some() || fields.iso_week().is_some() {
        // `%G-%m-%d` and `%Y-W%V` mix two calendars, and a part that was read would be dropped.
        if has_day || year.is_some() || fields.month().is_some() {
            return None;
        }
        fields.set_iso_week(fields.iso_week().or(Some(1))).ok()?;
        fields.set_weekday(weekday.or(Some(Weekday::Monday)));
        return fields.to_date().ok();
    }
    if !(has_clock || has_day || year.is_some() || fields.month().is_some() || week.is_some() || weekday.is_some()) {
        return None;
    }
    let first = Date::new(year.unwrap_or(EPOCH.year()), fields.month().unwrap_or(1), 1).ok()?;
    if !has_day && week.is_none() {
        return weekday.map_or(Some(first), |weekday| first.nth_weekday_of_month(1, weekday).ok());
    }
    if let Some((number, start)) = week.filter(|_| !has_day) {
        // Week 0 starts with the year.
        fields.set_weekday(weekday.or(Some(if number == 0 { first.first_of_year().weekday() } else { start })));
    } else if year.is_none() || fields.month().is_none() && fields.day_of_year().is_none() {
        // The weekday is that of a date which is not known, so it cannot be checked.
        fields.set_weekday(None);
    }
    fields.set_year(Some(first.year())).ok()?;
    fields.set_month(Some(first.month()).filter(|_| fields.day_of_year().is_none()).or(fields.month())).ok()?;
    fields.to_date().ok()
}
