//! An instant, with the offset or the zone in which it is read.
//!
//! A time's wall clock lies in the years -9999 to 9999. That is a day wider at each end than jiff's timestamps, so that
//! `9999-12-31`, the usual way to write "no end", is a time; hence the instant is held as a length since 1970.
//! Equality, order and hash look at the instant alone.

mod read;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::fmt::temporal::{DateTimePrinter, Pieces, PiecesOffset};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

use self::read::directives;
use crate::error::quote;
use crate::zone::Zone;
use crate::{Duration, Error};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The widest field of a strftime format. jiff pads most fields no further, whatever is asked.
const MAX_FIELD_WIDTH: u32 = 20;

/// An instant, with the offset or the zone in which it is read.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    since_epoch: Duration,
    zone: Zone,
}

impl Time {
    /// The most bytes that [`Time::write`] appends.
    pub const MAX_TEXT_BYTES: usize = 38;

    /// The most bytes that [`Time::format`] appends for each byte of its format: `%Q` may name a zone of 32 letters.
    pub const FORMAT_GROWTH: usize = 16;

    fn new(since_epoch: Option<SignedDuration>, zone: Zone) -> Result<Self, Error> {
        let time = Self { since_epoch: Duration::new(since_epoch).map_err(|_| out_of_range())?, zone };
        if time.timestamp().is_some() || time.clock_at(time.offset()).is_some() {
            Ok(time)
        } else {
            Err(out_of_range())
        }
    }

    fn from_clock(clock: DateTime, offset: Offset, zone: Zone) -> Result<Self, Error> {
        Self::new(clock.duration_since(EPOCH).checked_sub(SignedDuration::from_secs(offset.seconds().into())), zone)
    }

    fn with_clock(self, clock: DateTime) -> Result<Self, Error> {
        Self::from_clock(clock, self.zone.offset_for_clock(clock), self.zone)
    }

    /// Packs the time, for [`Time::from_words`] in a build with the same zone database.
    #[inline]
    pub fn to_words(self) -> [u64; 2] {
        let [seconds, nanoseconds] = self.since_epoch.to_words();
        [seconds, u64::from(self.zone.to_bits()) << 32 | nanoseconds]
    }

    /// Unpacks what [`Time::to_words`] gave. Any other words make a time that is meaningless but harmless.
    #[inline]
    pub fn from_words(words: [u64; 2]) -> Self {
        Self { since_epoch: Duration::from_words(words), zone: Zone::from_bits((words[1] >> 32) as u32) }
    }

    /// The year on the wall clock.
    pub fn year(self) -> i64 {
        self.clock().year().into()
    }

    /// The month, from 1.
    pub fn month(self) -> i64 {
        self.clock().month().into()
    }

    /// The day of the month, from 1.
    pub fn day(self) -> i64 {
        self.clock().day().into()
    }

    /// The hour, from 0 to 23.
    pub fn hour(self) -> i64 {
        self.clock().hour().into()
    }

    /// The minute, from 0 to 59.
    pub fn minute(self) -> i64 {
        self.clock().minute().into()
    }

    /// The second, from 0 to 59.
    pub fn second(self) -> i64 {
        self.clock().second().into()
    }

    /// The day of the week, from 1 for Monday to 7.
    pub fn weekday(self) -> i64 {
        self.clock().weekday().to_monday_one_offset().into()
    }

    /// The seconds since the start of 1970, rounded down.
    pub fn unix(self) -> i64 {
        let length = self.since_epoch.length();
        length.as_secs() - i64::from(length.subsec_nanos() < 0)
    }

    /// The same instant in the IANA zone `name`, or at an offset such as `+05:30`.
    pub fn in_zone(self, name: &str) -> Result<Self, Error> {
        Self::new(Some(self.since_epoch.length()), Zone::at_offset(name).map_or_else(|| Zone::named(name), Ok)?)
    }

    /// The name of every zone that [`in_zone`](Self::in_zone) takes.
    pub fn zone_names() -> impl Iterator<Item = &'static str> {
        Zone::names()
    }

    /// The first instant of this day, which is not midnight where a clock change skips that.
    pub fn start_of_day(self) -> Result<Self, Error> {
        match self.zoned().and_then(|zoned| zoned.start_of_day().ok()) {
            Some(start) => Self::new(Some(start.timestamp().as_duration()), self.zone),
            None => self.with_clock(self.clock().start_of_day()),
        }
    }

    /// The same wall clock, `days` later.
    pub fn add_days(self, days: i64) -> Result<Self, Error> {
        self.add_to_calendar(Span::new().try_days(days))
    }

    /// The same wall clock, `months` later, on the month's last day if it is too short.
    pub fn add_months(self, months: i64) -> Result<Self, Error> {
        self.add_to_calendar(Span::new().try_months(months))
    }

    /// The most days that [`add_days`](Self::add_days) can go towards `other` without passing it.
    pub fn days_until(self, other: Self) -> i64 {
        self.steps_until(other, Self::add_days, |from, to| to.duration_since(from).as_hours() / 24)
    }

    /// The most months that [`add_months`](Self::add_months) can go towards `other` without passing it.
    pub fn months_until(self, other: Self) -> i64 {
        let months = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
        // No span of jiff's holds all the months between the first time and the last.
        let add = |time: Self, count: i64| {
            time.add_to_calendar(Span::new().try_years(count / 12).and_then(|span| span.try_months(count % 12)))
        };
        self.steps_until(other, add, |from, to| months(to) - months(from))
    }

    /// `apart` counts the steps between two dates, which is within two of the answer.
    fn steps_until(
        self,
        other: Self,
        add: fn(Self, i64) -> Result<Self, Error>,
        apart: impl Fn(Date, Date) -> i64,
    ) -> i64 {
        let way = other.cmp(&self);
        let there = other.clock_at(Self { zone: self.zone, ..other }.offset()).unwrap_or_else(|| other.clock());
        // A change of the clocks at midnight can move a time to another date, so the search starts one step beyond.
        let most = apart(self.clock().date(), there.date()) * way as i64 + 1;
        let mut counts = (1..=most).rev().map(|count| count * way as i64);
        counts.find(|&count| add(self, count).is_ok_and(|reached| reached.cmp(&other) != way)).unwrap_or(0)
    }

    fn add_to_calendar(self, span: Result<Span, jiff::Error>) -> Result<Self, Error> {
        let span = span.map_err(|_| out_of_range())?;
        // Reading the clock again would move the second of two repeated hours to the first.
        if span.is_zero() {
            return Ok(self);
        }
        let clock = self.clock();
        self.with_clock(clock.date().checked_add(span).map_err(|_| out_of_range())?.to_datetime(clock.time()))
    }

    /// `self + duration`.
    #[expect(clippy::should_implement_trait, reason = "it can fail, like the operators named after it")]
    pub fn add(self, duration: Duration) -> Result<Self, Error> {
        Self::new(self.since_epoch.length().checked_add(duration.length()), self.zone)
    }

    /// `self - duration`.
    pub fn subtract(self, duration: Duration) -> Result<Self, Error> {
        self.add(duration.negate())
    }

    /// `self - earlier`.
    pub fn since(self, earlier: Self) -> Duration {
        // Twenty thousand years are far within a duration's range.
        self.since_epoch.subtract(earlier.since_epoch).unwrap_or_default()
    }

    /// Appends the time by a strftime format, or nothing if the format is wrong. Time is linear in the format, and the
    /// output at most [`Time::FORMAT_GROWTH`] times as long.
    pub fn format(self, format: &str, out: &mut String) -> Result<(), Error> {
        check_widths(format)?;
        let start = out.len();
        self.format_signed(format, out).map_err(|_| {
            out.truncate(start);
            Error::value(format!("{} is not a strftime format for this time", quote(format)))
        })
    }

    /// Writes `%s` and a fraction that follows it as one number. Before 1970 jiff would join seconds that are counted
    /// backwards to a fraction that is counted forwards, and give -1.75 for -1.25.
    fn format_signed(self, format: &str, out: &mut String) -> Result<(), jiff::Error> {
        let (length, mut done) = (self.since_epoch.length(), 0);
        if length.subsec_nanos() < 0 {
            let nanoseconds = SignedDuration::from_nanos(-i64::from(length.subsec_nanos()));
            let fraction = Self::new(Some(nanoseconds), Zone::UTC).unwrap_or(self);
            for ((seconds, _), (digits, letter)) in directives(format).zip(directives(format).skip(1)) {
                if b"fN".contains(&letter) && matches!(&format[seconds.start..digits.start], "%s" | "%s." | "%s,") {
                    self.format_fields(&format[done..seconds.start], out)?;
                    out.extend(["-", &length.as_secs().unsigned_abs().to_string()]);
                    fraction.format_fields(&format[seconds.end..digits.end], out)?;
                    done = digits.end;
                }
            }
        }
        self.format_fields(&format[done..], out)
    }

    fn format_fields(self, format: &str, out: &mut String) -> Result<(), jiff::Error> {
        let fields = self.zoned().map(|zoned| BrokenDownTime::from(&zoned)).unwrap_or_else(|| {
            let mut fields = BrokenDownTime::from(self.clock());
            fields.set_offset(Some(self.offset()));
            fields
        });
        fields.format_with_config(&Config::new().custom(PosixCustom::new()), format, out)
    }

    /// Appends the RFC 3339 form, with `Z` for an offset of zero.
    pub fn write(self, out: &mut String) {
        // RFC 3339 has no seconds in an offset, as old local times do. The clock moves with them, to keep the instant.
        let exact = self.offset();
        let truncated = exact.seconds() / 60 * 60;
        // Within a minute of either end of the range, only one of the two neighbours leaves a clock to show.
        let (clock, offset) = [truncated, truncated + 60 * exact.seconds().signum()]
            .into_iter()
            .filter_map(|seconds| Offset::from_seconds(seconds).ok())
            .find_map(|offset| Some((self.clock_at(offset)?, offset)))
            .unwrap_or_else(|| (self.clock(), exact));
        let offset = if offset.is_zero() { PiecesOffset::Zulu } else { offset.into() };
        // Writing to a string cannot fail.
        _ = DateTimePrinter::new().print_pieces(&Pieces::from(clock).with_offset(offset), out);
    }

    fn timestamp(self) -> Option<Timestamp> {
        Timestamp::from_duration(self.since_epoch.length()).ok()
    }

    fn zoned(self) -> Option<ZonedDateTime> {
        Some(ZonedDateTime::new(self.timestamp()?, self.zone.to_time_zone()))
    }

    fn offset(self) -> Offset {
        let nearest_end = if self.since_epoch.length().is_negative() { Timestamp::MIN } else { Timestamp::MAX };
        self.zone.offset_at(self.timestamp().unwrap_or(nearest_end))
    }

    fn clock_at(self, offset: Offset) -> Option<DateTime> {
        if let Some(timestamp) = self.timestamp() {
            return Some(offset.to_datetime(timestamp));
        }
        let local = self.since_epoch.length().checked_add(SignedDuration::from_secs(offset.seconds().into()))?;
        EPOCH.checked_add(local).ok()
    }

    fn clock(self) -> DateTime {
        self.clock_at(self.offset()).unwrap_or(EPOCH)
    }
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        self.since_epoch == other.since_epoch
    }
}

impl Eq for Time {}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Time {
    fn cmp(&self, other: &Self) -> Ordering {
        self.since_epoch.cmp(&other.since_epoch)
    }
}

impl Hash for Time {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.since_epoch.hash(state);
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        formatter.pad(&text)
    }
}

/// Refuses a directive such as `%200Y`, which would break the bound on the output.
fn check_widths(format: &str) -> Result<(), Error> {
    let mut bytes = format.bytes().peekable();
    while bytes.any(|byte| byte == b'%') {
        bytes.next_if(|byte| b"_-^#".contains(byte));
        let mut width = 0;
        // The loop also takes the byte after the digits, so the second `%` of `%%` starts no directive.
        while let Some(digit @ b'0'..=b'9') = bytes.next() {
            width = width * 10 + u32::from(digit - b'0');
            if width > MAX_FIELD_WIDTH {
                return Err(Error::value(format!("a field of a time format can be at most {MAX_FIELD_WIDTH} wide")));
            }
        }
    }
    Ok(())
}

fn out_of_range() -> Error {
    Error::arithmetic("a time must lie in the years -9999 to 9999")
}
