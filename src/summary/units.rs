//! Times and counts as the summary stores them, and as people read them.

use crate::model::time::{MILLISECOND, Nanos, timestamp};

/// To the microsecond, which is all that a log gives.
pub(crate) fn milliseconds(time: Nanos) -> f64 {
    (time / 1000) as f64 / 1000.0
}

pub(crate) fn rfc3339(time: Nanos) -> String {
    format!("{:.6}", timestamp(time))
}

/// The reverse of `rfc3339`, and the epoch for anything else.
pub(crate) fn instant(text: &str) -> Nanos {
    let time = text.parse::<jiff::Timestamp>().ok();
    time.and_then(|time| time.as_nanosecond().try_into().ok())
        .unwrap_or(0)
}

/// Milliseconds from one stored time to another.
pub(crate) fn between(from: &str, to: &str) -> f64 {
    instant(to).saturating_sub(instant(from)) as f64 / MILLISECOND as f64
}

/// About three significant digits: `0.9 ms`, `516 ms`, `4.59 s`, `79.1 s`, `12.5 min`.
pub(crate) fn duration(milliseconds: f64) -> String {
    match milliseconds.abs() {
        ..9.95 => format!("{milliseconds:.1} ms"),
        ..999.5 => format!("{milliseconds:.0} ms"),
        ..9995.0 => format!("{:.2} s", milliseconds / 1e3),
        ..700e3 => format!("{:.1} s", milliseconds / 1e3),
        ..7200e3 => format!("{:.1} min", milliseconds / 60e3),
        ..172_800e3 => format!("{:.1} h", milliseconds / 3600e3),
        _ => format!("{:.1} days", milliseconds / 86_400e3),
    }
}

/// `1 stall`, `2 stalls`.
pub(crate) fn count(number: impl Into<u64>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// `2026-05-29 02:00:47 UTC`.
pub(crate) fn moment(text: &str) -> String {
    timestamp(instant(text)).strftime("%F %T UTC").to_string()
}

/// `a, b and c`.
pub(crate) fn listed(clauses: &[String]) -> String {
    match clauses {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => clauses.concat(),
    }
}
