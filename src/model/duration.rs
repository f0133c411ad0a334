//! Lengths of time as Go prints them.

use super::time::{LONGEST_DURATION, MILLISECOND, Nanos, SECOND};

/// Such as `1h2m3.4s` or `412.5µs`.
pub(crate) fn duration(text: &str) -> Option<Nanos> {
    plain_duration(text.as_bytes())
        .filter(|nanos| *nanos <= LONGEST_DURATION)
        .or_else(|| go_duration(text))
        .or_else(|| garbled_microseconds(text))
}

/// The forms that stand on nearly every line, `1334ms` and `1.335701327s`, read by hand for speed.
fn plain_duration(text: &[u8]) -> Option<Nanos> {
    let (digits, unit, places) = match text {
        [digits @ .., b'm', b's'] => (digits, MILLISECOND, 6_u32),
        [digits @ .., b's'] => (digits, SECOND, 9),
        _ => return None,
    };
    let Some(point) = digits.iter().position(|byte| *byte == b'.') else {
        return number(digits)?.checked_mul(unit);
    };
    let (whole, fraction) = (&digits[..point], &digits[point + 1..]);
    let fraction = number(fraction)? * 10_i64.pow(places.checked_sub(fraction.len() as u32)?);
    number(whole)?.checked_mul(unit)?.checked_add(fraction)
}

/// A wrong code page turns `µ` into other characters, and no other unit has any beyond ASCII.
fn garbled_microseconds(text: &str) -> Option<Nanos> {
    let unit = text.strip_suffix('s')?;
    let number = unit.trim_end_matches(|c: char| !c.is_ascii());
    (number.len() < unit.len()).then(|| go_duration(&format!("{number}us")))?
}

/// A duration that is not negative.
pub(crate) fn length(text: &str) -> Option<Nanos> {
    duration(text).filter(|nanos| *nanos >= 0)
}

/// This many always fit in an `i64`.
pub(crate) const MOST_DIGITS: usize = 18;

/// A non-empty run of ASCII digits that fits.
#[inline]
pub(crate) fn number(digits: &[u8]) -> Option<i64> {
    if digits.is_empty() || digits.len() > MOST_DIGITS {
        return None;
    }
    digits.iter().try_fold(0, |value, digit| {
        digit
            .is_ascii_digit()
            .then(|| value * 10 + i64::from(digit - b'0'))
    })
}

/// A length of time as Go prints it, such as `1h2m3.4s`, unless it is absurd.
fn go_duration(text: &str) -> Option<Nanos> {
    let nanos = text.parse::<jiff::SignedDuration>().ok()?.as_nanos();
    (nanos.abs() <= LONGEST_DURATION.into()).then_some(nanos as Nanos)
}

/// A length in a rule file: `"30s"`.
pub(crate) fn duration_in_rule<'de, D: serde::Deserializer<'de>>(
    written: D,
) -> Result<Nanos, D::Error> {
    let text: String = serde::Deserialize::deserialize(written)?;
    length(&text)
        .ok_or_else(|| serde::de::Error::custom(format!("`{text}` is no duration such as 30s")))
}

#[cfg(test)]
mod tests;
