//! Text that is kept from a log. This is the one place where secrets are taken out of it, so
//! every output is free of them.
//!
//! Only text that is kept is searched. A line that nothing quotes costs nothing here.

mod dumps;
mod names;
mod scan;
mod signs;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::ops::{Deref, Range};

use super::limits::clip;

const REDACTED: &str = "[redacted]";

/// Words of a log, without secrets and no longer than the limit for one value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LogText(String);

/// A record, and where its secrets lie. A part of a record is cut from this, because the part
/// alone may not show what it is: the `hunter2` of `--password=hunter2`.
pub(crate) struct Redacted<'a> {
    text: &'a str,
    secrets: Cow<'a, [Range<usize>]>,
}

/// Where the secrets of a text lie, in order and apart.
pub(crate) struct Secrets(Vec<Range<usize>>);

impl<'a> Redacted<'a> {
    pub fn new(text: &'a str) -> Redacted<'a> {
        let text = clip(text);
        let secrets = scan::secrets(text).into();
        Redacted { text, secrets }
    }

    /// `found` holds the secrets of texts that are the same from byte `from` on, and have none before it.
    pub fn like(text: &'a str, from: usize, found: &'a OnceCell<Secrets>) -> Redacted<'a> {
        let text = clip(text);
        let Secrets(secrets) = found.get_or_init(|| {
            let from = text.floor_char_boundary(from);
            let shifted = |range: Range<usize>| from + range.start..from + range.end;
            Secrets(
                scan::secrets(&text[from..])
                    .into_iter()
                    .map(shifted)
                    .collect(),
            )
        });
        Redacted {
            text,
            secrets: secrets.into(),
        }
    }

    /// `part` is a slice of the record.
    pub fn part(&self, part: &str) -> LogText {
        let start = part.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let range = start..start.saturating_add(part.len());
        LogText(clip(&self.without_secrets(range)).to_owned())
    }

    fn without_secrets(&self, range: Range<usize>) -> Cow<'a, str> {
        let [mut at, end] = [range.start, range.end].map(|at| at.min(self.text.len()));
        let mut kept = String::new();
        for secret in self.secrets.iter() {
            if at < secret.end && secret.start < end {
                kept.extend([&self.text[at..secret.start.max(at)], REDACTED]);
                at = secret.end.min(end);
            }
        }
        if kept.is_empty() {
            return self.text[at..end].into();
        }
        (kept + &self.text[at..end]).into()
    }
}

/// For a type that keeps its text in a buffer of its own.
#[inline]
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    match Redacted::new(text).without_secrets(0..text.len()) {
        Cow::Owned(longer) => clip(&longer).to_owned().into(),
        same => same,
    }
}

/// The same for a value that has been taken apart from its name.
pub(crate) fn redact_field<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if names::is_secret_field(name, value) {
        return REDACTED.into();
    }
    redact(value)
}

impl LogText {
    pub fn new(text: &str) -> LogText {
        LogText(redact(text).into_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Keeps at most this many bytes.
    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(self.0.floor_char_boundary(length));
    }

    /// `namespace/name`
    pub fn with_name(self, name: &LogText) -> LogText {
        LogText(format!("{self}/{name}"))
    }
}

impl Deref for LogText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for LogText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: AsRef<str> + ?Sized> PartialEq<&T> for LogText {
    fn eq(&self, other: &&T) -> bool {
        self.0 == other.as_ref()
    }
}
