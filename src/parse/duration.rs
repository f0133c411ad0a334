//! Lengths of time as Go prints them.

use crate::frame::stamps;
use crate::model::time::{LONGEST_DURATION, MILLISECOND, Nanos, SECOND, go_duration};

/// Such as `1h2m3.4s` or `412.5µs`.
pub(super) fn duration(text: &str) -> Option<Nanos> {
    plain_duration(text.as_bytes())
        .filter(|nanos| *nanos <= LONGEST_DURATION)
        .or_else(|| go_duration(text))
        .or_else(|| garbled_microseconds(text))
}

/// The forms that stand on nearly every line, `1334ms` and `1.335701327s`, read by hand for speed.
fn plain_duration(text: &[u8]) -> Option<Nanos> {
    let (number, unit, places) = match text {
        [number @ .., b'm', b's'] => (number, MILLISECOND, 6_u32),
        [number @ .., b's'] => (number, SECOND, 9),
        _ => return None,
    };
    let Some(point) = number.iter().position(|byte| *byte == b'.') else {
        return stamps::number(number)?.checked_mul(unit);
    };
    let (whole, fraction) = (&number[..point], &number[point + 1..]);
    let fraction =
        stamps::number(fraction)? * 10_i64.pow(places.checked_sub(fraction.len() as u32)?);
    stamps::number(whole)?
        .checked_mul(unit)?
        .checked_add(fraction)
}

/// A wrong code page turns `µ` into other characters, and no other unit has any beyond ASCII.
fn garbled_microseconds(text: &str) -> Option<Nanos> {
    let unit = text.strip_suffix('s')?;
    let number = unit.trim_end_matches(|c: char| !c.is_ascii());
    (number.len() < unit.len()).then(|| go_duration(&format!("{number}us")))?
}

/// A duration that is not negative.
pub(super) fn length(text: &str) -> Option<Nanos> {
    duration(text).filter(|nanos| *nanos >= 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_come_in_every_unit_and_absurd_ones_are_refused() {
        assert_eq!(duration("412.5µs"), Some(412_500));
        assert_eq!(duration("1h2m3.4s"), Some(3_723_400_000_000));
        assert_eq!(duration("-811ms"), Some(-811_000_000));
        for absurd in ["999999999999999999ms", "99999999h", "1e9s", ""] {
            assert_eq!(duration(absurd), None, "{absurd}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::model::testing::seeded(2000))]

        #[test]
        fn plain_forms_are_read_as_jiff_reads_them(text in r"[0-9]{0,8}(\.[0-9]{0,10})?m?s") {
            let expected = text.parse::<jiff::SignedDuration>().ok().map(|parsed| parsed.as_nanos() as Nanos);
            assert_eq!(duration(&text), expected.filter(|nanos| *nanos <= LONGEST_DURATION));
        }
    }
}
