//! The ways these logs write a time. Those that stand on every line are read by hand, for speed.

use regex::regex;

use crate::model::duration::number;
use crate::model::time::{
    HOUR, MILLISECOND, MINUTE, Nanos, SECOND, Stamp, TimeOfDay, Wall, YEARS, Yearless,
};

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// Hours ahead of UTC, for the usual names that mean one zone. `CST`, `IST` and `PST` mean several.
#[rustfmt::skip]
const ZONES: [(i64, &str); 12] = [
    (-7, "MST PDT"), (-6, "MDT"), (-5, "EST"), (-4, "EDT"), (0, "UTC GMT WET"), (1, "CET BST WEST"),
    (2, "CEST EET"), (3, "EEST MSK"), (8, "HKT"), (9, "JST KST"), (10, "AEST"), (11, "AEDT"),
];

#[inline]
fn pair(tens: u8, ones: u8) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
}

/// `15:04:05`, with a fraction of any length or none.
pub(crate) fn time_of_day(text: &[u8]) -> Option<TimeOfDay> {
    let &[h, hh, b':', m, mm, b':', s, ss, ref fraction @ ..] = text else {
        return None;
    };
    let (hour, minute, second) = (pair(h, hh)?, pair(m, mm)?, pair(s, ss)?);
    if hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    let nanos = match *fraction {
        [] => 0,
        [b'.', a, b, c] => (pair(b'0', a)? * 100 + pair(b, c)?) * MILLISECOND,
        [b'.', a, b, c, d, e, f] => ((pair(a, b)? * 100 + pair(c, d)?) * 100 + pair(e, f)?) * 1000,
        [b'.', a, b, c, d, e, f, g, h, i] => {
            let micros = (pair(a, b)? * 100 + pair(c, d)?) * 100 + pair(e, f)?;
            (micros * 100 + pair(g, h)?) * 10 + pair(b'0', i)?
        }
        [b'.' | b',', ref digits @ ..] => {
            let length = digits.len().min(9);
            number(&digits[..length])? * 10_i64.pow(9 - length as u32)
        }
        _ => return None,
    };
    Some(TimeOfDay(
        (hour * 60 + minute) * MINUTE + second * SECOND + nanos,
    ))
}

/// klog's `0102 15:04:05.000000`.
pub(crate) fn klog(text: &[u8]) -> Option<Yearless> {
    let (date, time) = text.split_at_checked(5)?;
    let (month, day) = (pair(date[0], date[1])? as i8, pair(date[2], date[3])? as i8);
    let is_date = (1..=12).contains(&month) && (1..=31).contains(&day) && date[4] == b' ';
    is_date.then_some(Yearless {
        month,
        day,
        time: time_of_day(time)?,
    })
}

/// A block header's `02-Jan-2006 15:04:05.000`.
pub(crate) fn block_header(text: &[u8]) -> Option<Wall> {
    let (date, time) = text.split_at_checked(12)?;
    let (year, day) = (number(&date[7..11])? as i16, number(&date[..2])? as i8);
    Wall::new(year, month(&date[3..6])?, day, time_of_day(time)?)
}

fn month(name: &[u8]) -> Option<i8> {
    let name = <[u8; 3]>::try_from(name)
        .ok()?
        .map(|letter| letter.to_ascii_lowercase());
    let index = MONTHS.iter().position(|month| month.as_bytes() == name)?;
    Some(index as i8 + 1)
}

/// `2006-01-02T15:04:05.999999999Z`, or with an offset.
pub(super) fn rfc3339(text: &[u8]) -> Option<Stamp> {
    let (&[a, b, c, d, b'-', m, mm, b'-', day, dd, b'T'], rest) = text.split_first_chunk()? else {
        return None;
    };
    let (time, offset) = match *rest {
        [ref time @ .., b'Z'] => (time, 0),
        [ref time @ .., sign @ (b'+' | b'-'), h, hh, b':', m, mm]
        | [ref time @ .., sign @ (b'+' | b'-'), h, hh, m, mm] => {
            let hours = pair(h, hh).filter(|hours| *hours < 24)?;
            let minutes = hours * 60 + pair(m, mm).filter(|minutes| *minutes < 60)?;
            (time, MINUTE * if sign == b'+' { minutes } else { -minutes })
        }
        _ => return None,
    };
    let is_usual = time.len() <= "15:04:05.999999999".len()
        && matches!(time.get(6..)?, [..b'6', _] | [..b'6', _, b'.', ..]);
    let (year, month) = (pair(a, b)? * 100 + pair(c, d)?, pair(m, mm)?);
    let time = time_of_day(time).filter(|_| is_usual)?;
    let wall = Wall::new(year as i16, month as i8, pair(day, dd)? as i8, time)?;
    Some(Stamp::Instant {
        time: wall.0 - offset,
        offset: Some(offset),
    })
}

/// RFC 3339 and its relatives: a blank for the `T`, an offset with no colon, or no offset.
pub(crate) fn dated(text: &str) -> Option<Stamp> {
    rfc3339(text.as_bytes()).or_else(|| dated_in_any_form(text))
}

fn dated_in_any_form(text: &str) -> Option<Stamp> {
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let (date, time) = (pieces.date(), pieces.time()?);
    let since_midnight = time
        .duration_since(jiff::civil::Time::midnight())
        .as_nanos() as Nanos;
    let wall = Wall::new(
        date.year(),
        date.month(),
        date.day(),
        TimeOfDay(since_midnight),
    )?;
    Some(match pieces.to_numeric_offset() {
        Some(offset) => {
            let offset = i64::from(offset.seconds()) * SECOND;
            Stamp::Instant {
                time: wall.0 - offset,
                offset: Some(offset),
            }
        }
        None => Stamp::Wall(wall),
    })
}

/// A decimal count since 1970. Its size tells the unit, from seconds to nanoseconds.
pub(crate) fn epoch(text: &str) -> Option<Stamp> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let scale: u32 = match whole.len() {
        10 => 9,
        13 => 6,
        16 => 3,
        19 => 0,
        _ => return None,
    };
    let fraction = &fraction.as_bytes()[..fraction.len().min(scale as usize)];
    let part = number(fraction).unwrap_or(0) * 10_i64.pow(scale - fraction.len() as u32);
    let time = whole
        .parse::<i64>()
        .ok()?
        .checked_mul(10_i64.pow(scale))?
        .checked_add(part)?;
    YEARS
        .contains(&Wall(time).year())
        .then_some(Stamp::Instant { time, offset: None })
}

/// The stamp that begins `text` in any form that the journal has, and the text after it.
pub(crate) fn leading(text: &str) -> Option<(Stamp, &str)> {
    leading_syslog(text).or_else(|| {
        let (word, rest) = text.split_at(memchr::memchr(b' ', text.as_bytes())?);
        match word.as_bytes() {
            [b'A'..=b'Z', _, _] => leading_zoned(&rest[1..]),
            // `1775552400.000000`
            [_, _, _, _, _, _, _, _, _, _, b'.', _, _, _, _, _, _] => Some((epoch(word)?, rest)),
            word => Some((rfc3339(word)?, rest)),
        }
    })
}

/// `Jul 22 02:38:42`
fn leading_syslog(text: &str) -> Option<(Stamp, &str)> {
    let [a, b, c, b' ', tens, ones, b' ', ref rest @ ..] = *text.as_bytes() else {
        return None;
    };
    let time = &rest[..memchr::memchr(b' ', rest)?];
    let day = pair(if tens == b' ' { b'0' } else { tens }, ones)? as i8;
    let rest = &text["Jul 22 ".len() + time.len()..];
    Some((yearless(month(&[a, b, c])?, day, time)?, rest))
}

fn yearless(month: i8, day: i8, time: &[u8]) -> Option<Stamp> {
    let time = time_of_day(time)?;
    Some(Stamp::Yearless(Yearless { month, day, time }))
}

/// `2026-04-07 02:00:00 PDT`, after the weekday. Where the name tells no offset, this is the
/// journal's short stamp, whose zone is found from the daemons' own stamps.
fn leading_zoned(text: &str) -> Option<(Stamp, &str)> {
    let (clock, rest) = text.split_at_checked("2026-04-07 02:00:00".len())?;
    let zone = rest.strip_prefix(' ')?.split(' ').next()?;
    let named = ZONES
        .iter()
        .find(|(_, names)| names.split(' ').any(|name| name == zone));
    let stamp = match (dated(clock)?, named) {
        (Stamp::Wall(wall), Some((hours, _))) => {
            let (time, offset) = (wall.0 - hours * HOUR, Some(hours * HOUR));
            Stamp::Instant { time, offset }
        }
        _ if zone.starts_with(['+', '-']) => dated(&[clock, zone].concat())?,
        (Stamp::Wall(wall), None) if zone.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            let date = wall.civil();
            yearless(date.month(), date.day(), &clock.as_bytes()[11..])?
        }
        _ => return None,
    };
    Some((stamp, &rest[1 + zone.len()..]))
}

/// The first dated or syslog stamp in free text.
pub(crate) fn find(text: &str) -> Option<Stamp> {
    let stamp = regex!(
        r"(?x-u) \d{4}-\d\d-\d\d[T\x20]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?
        | [A-Za-z]{3}\x20+\d\d?\x20\d\d:\d\d:\d\d(\.\d+)?"
    );
    let found = stamp.find(text)?.as_str();
    if found.starts_with(|first: char| first.is_ascii_digit()) {
        return dated(found);
    }
    let mut words = found.split_ascii_whitespace().map(str::as_bytes);
    yearless(
        month(words.next()?)?,
        number(words.next()?)? as i8,
        words.next()?,
    )
}

#[cfg(test)]
mod tests;
