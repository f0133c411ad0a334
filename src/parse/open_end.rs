//! Text whose end nothing marks: a step up to Kubernetes 1.18, or a webhook's error. Whatever a
//! wrapper or a paste put after the record would otherwise become part of it.

use std::sync::LazyLock;

use regex::Regex;

/// These stand for a newline, or part the cells of a table.
static STOP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\t|\r|│| \| |#012|\^M|<br/?>").expect("a valid pattern"));

/// Steps of Kubernetes up to 1.18 whose text is fixed. Any other is read as it stands.
const FIXED_STEPS: [&str; 18] = [
    "About to List from storage",
    "About to apply patch",
    "About to check admission control",
    "About to convert to expected version",
    "About to delete object from database",
    "About to store object in database",
    "About to write a response",
    "Conversion done",
    "Listing from storage done",
    "Object deleted from database",
    "Object stored in database",
    "Objects listed",
    "Recorded the audit event",
    "Self-link added",
    "Self-linking done",
    "Transaction committed",
    "Transaction prepared",
    "initial value restored",
];

/// What followed the last block header on its line, and so follows the other lines too.
#[derive(Default)]
pub(super) struct Suffix(String);

impl Suffix {
    pub fn learn(&mut self, header: &str) {
        self.0.clear();
        if !header.ends_with("s):")
            && let Some((_, suffix)) = header.rsplit_once("s):")
        {
            self.0.push_str(suffix.trim_ascii());
        }
    }

    /// `text` without anything that is not its record's.
    pub fn trim<'a>(&self, text: &'a str) -> &'a str {
        let text = self.strip(text.trim_ascii()).unwrap_or(text);
        let stop = STOP.find(text).map(|stop| stop.start());
        let text = text[..stop.unwrap_or(text.len())].trim_end_matches([' ', '|']);
        let text = text.trim_end_matches("\\n");
        let closes_code = || text.matches('`').count() % 2 == 1;
        text.strip_suffix('`')
            .filter(|_| closes_code())
            .unwrap_or(text)
    }

    /// Numbers in a suffix are stamps and counters, so any number matches any other.
    fn strip<'a>(&self, mut text: &'a str) -> Option<&'a str> {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut suffix = self.0.as_str();
        while let Some(last) = suffix.chars().next_back() {
            if is_digit(last) {
                text = text.strip_suffix(is_digit)?.trim_end_matches(is_digit);
                suffix = suffix.trim_end_matches(is_digit);
            } else {
                (text, suffix) = (text.strip_suffix(last)?, suffix.strip_suffix(last)?);
            }
        }
        // A bare number must stand apart, or it is the record's own.
        (!self.0.starts_with(is_digit) || text.ends_with([' ', '\t'])).then_some(text)
    }
}

/// A step's label and fields without what runs on after them, or none if the label was cut short.
/// Only in a flattened log can plain words run on.
pub(super) fn step<'a>(
    label: &'a str,
    fields: &'a str,
    is_flattened: bool,
) -> Option<(&'a str, &'a str)> {
    for fixed in FIXED_STEPS {
        if let Some(rest) = label.strip_prefix(fixed) {
            let runs_on = match rest.strip_prefix(' ') {
                Some(words) => is_flattened && !words.starts_with('('),
                None => rest.starts_with(|c: char| !c.is_alphanumeric()),
            };
            if runs_on {
                return Some((fixed, ""));
            }
        } else if fixed
            .strip_prefix(label)
            .is_some_and(|lost| label.contains(' ') && !lost.starts_with(' '))
        {
            return None;
        }
    }
    // A count is a number, and is a step's last field.
    let after_count = fields
        .strip_prefix("count:")
        .map(|count| count.trim_start_matches(|c: char| c.is_ascii_digit()))
        .filter(|rest| !rest.contains(':') || !rest.starts_with(','));
    let end = fields.len() - after_count.map_or(0, str::len);
    Some((label, &fields[..end]))
}
