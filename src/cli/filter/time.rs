//! The TIME of `--since` and `--until`.

use std::str::FromStr;

use anyhow::bail;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};

use crate::model::order::Order;
use crate::model::time::{DAY, Nanos, timestamp};
use crate::summary::units::{moment, rfc3339};

const FORMS: &str = "a date and time (2026-05-29T14:05:00Z, or \"2026-05-29 14:05\"), \
    a time of day (14:05 or 14:05:30.250), a time before the end of the logs (1h), \
    or one from their start (+90s or +1h30m)";

#[derive(Clone, Debug)]
pub(super) struct Time {
    pub as_typed: String,
    form: Form,
    is_utc: bool,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Instant(Timestamp),
    Dated(civil::DateTime),
    OfDay(civil::Time),
    FromStart(SignedDuration),
    /// kubectl counts `1h` back from the present, which for a saved log is its end.
    BeforeEnd(SignedDuration),
}

impl FromStr for Time {
    type Err = String;

    fn from_str(typed: &str) -> Result<Time, String> {
        let typed = typed.trim();
        // `show` prints times with `UTC` after them.
        let in_utc = ["UTC", "Z"].iter().find_map(|end| typed.strip_suffix(end));
        let text = in_utc.unwrap_or(typed).trim_end();
        // jiff would pass over an offset or a zone after a civil time, and take `1405` for a time.
        let is_clock = |text: &str| {
            text.chars()
                .all(|c| c.is_ascii_digit() || ":.,".contains(c))
        };
        let form = if let Ok(instant) = typed.parse() {
            Some(Form::Instant(instant))
        } else if typed.starts_with('+') {
            typed.parse().ok().map(Form::FromStart)
        } else if typed.starts_with(|c: char| c.is_ascii_digit())
            && typed.ends_with(['h', 'm', 's'])
        {
            typed.parse().ok().map(Form::BeforeEnd)
        } else if is_clock(text) && text.contains(':') {
            let padding = if text.find(':') == Some(1) { "0" } else { "" };
            format!("{padding}{text}").parse().ok().map(Form::OfDay)
        } else if text.contains('-') && !text.contains('[') {
            text.parse().ok().map(Form::Dated)
        } else {
            None
        };
        Ok(Time {
            as_typed: typed.to_owned(),
            form: form.ok_or_else(|| format!("expected {FORMS}"))?,
            is_utc: in_utc.is_some(),
        })
    }
}

impl Time {
    pub fn needs_range(&self) -> bool {
        matches!(
            self.form,
            Form::OfDay(_) | Form::FromStart(_) | Form::BeforeEnd(_)
        )
    }

    /// The instant that it means in logs with this range.
    pub fn place(
        &self,
        zone: Option<&TimeZone>,
        range: Option<(Nanos, Nanos)>,
    ) -> anyhow::Result<Nanos> {
        let utc = TimeZone::UTC;
        let zone = zone.filter(|_| !self.is_utc).unwrap_or(&utc);
        let (start, end) = range.unwrap_or_default();
        match self.form {
            Form::Instant(instant) => Ok(clamped(instant.as_nanosecond())),
            Form::FromStart(offset) => Ok(clamped(i128::from(start) + offset.as_nanos())),
            Form::BeforeEnd(length) => Ok(clamped(i128::from(end) - length.as_nanos())),
            Form::Dated(time) => match instants(time, zone)?.as_slice() {
                [only] => Ok(*only),
                _ => bail!("the clocks changed then, so it needs an offset, as in {time}+02:00"),
            },
            Form::OfDay(time) => on_its_day(time, zone, start, end),
        }
    }
}

/// The one instant within the logs, or else the nearest on a day that they touch.
fn on_its_day(
    time: civil::Time,
    zone: &TimeZone,
    start: Nanos,
    end: Nanos,
) -> anyhow::Result<Nanos> {
    let date = |time| zone.to_datetime(timestamp(time)).date();
    let last = date(end.min(start + 4 * DAY));
    let mut candidates = Vec::new();
    for day in date(start)
        .series(jiff::Span::new().days(1))
        .take_while(|day| *day <= last)
    {
        candidates.extend(instants(day.to_datetime(time), zone)?);
    }
    let distance = |time: &Nanos| (start - time).max(time - end).max(0);
    candidates.order_by_key(distance);
    match candidates.as_slice() {
        [first, second, ..] if distance(second) == 0 => bail!(
            "it comes more than once in the logs, which run from {} to {}. Give its date, as in {}. TIME is {FORMS}",
            moment(&rfc3339(start)),
            moment(&rfc3339(end)),
            timestamp(*first)
        ),
        nearest => Ok(nearest.first().copied().unwrap_or(start)),
    }
}

/// Two where the clocks changed.
fn instants(time: civil::DateTime, zone: &TimeZone) -> anyhow::Result<Vec<Nanos>> {
    let ambiguous = zone.to_ambiguous_timestamp(time);
    let both = [ambiguous.earlier()?, ambiguous.later()?];
    let mut both = both
        .map(|instant| clamped(instant.as_nanosecond()))
        .to_vec();
    both.dedup();
    Ok(both)
}

fn clamped(time: i128) -> Nanos {
    time.clamp(0, Nanos::MAX.into()) as Nanos
}
