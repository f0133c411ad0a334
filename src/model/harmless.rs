//! Keeps untrusted text from acting on a terminal or a page.

use std::fmt::{self, Write};

/// Control characters, line and paragraph separators, and those that set the direction of text.
pub(crate) fn acts_on_display(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Displays its text with control and direction characters escaped.
pub(crate) struct Harmless<'a>(pub &'a str);

impl fmt::Display for Harmless<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            if acts_on_display(character) {
                write!(f, "{}", character.escape_default())
            } else {
                f.write_char(character)
            }
        })
    }
}

/// Harmless text of at most about `length` characters.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((cut, _)) => format!("{}…", Harmless(&text[..cut])),
        None => Harmless(text).to_string(),
    }
}

/// The same for an error, whose reason stands at its end. The middle goes.
pub(crate) fn abridged(text: &str, length: usize) -> String {
    match text
        .char_indices()
        .nth_back(length / 2)
        .filter(|_| text.chars().count() > length + 3)
    {
        Some((ending, _)) => format!(
            "{} {}",
            shortened(text, length / 2),
            Harmless(&text[ending..])
        ),
        None => Harmless(text).to_string(),
    }
}

/// Backticks for a piece of Markdown code that `text` cannot close.
#[cfg(feature = "cli")]
pub(crate) fn fence(text: &str, least: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max();
    "`".repeat(least.max(longest_run.unwrap_or(0) + 1))
}

#[cfg(test)]
mod tests;
