//! The response that httplog prints after a 5xx, as a quoted string on a line of its own. It may
//! quote a rejected value, so it is taken out before anything reads the line.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::json::Object;

pub(super) const LABEL: &str = "logging error output: ";

/// The line without those strings, or None if it has none.
pub(super) fn without_responses(line: &str) -> Option<String> {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(LABEL));
    FINDER.find(line.as_bytes())?;
    // An envelope is opened first, and a whole record is read by its keys.
    if Object::leading(line).is_ok() {
        return None;
    }
    let (mut kept, mut rest) = (String::new(), line);
    while let Some((front, quoted)) = rest.split_once(LABEL) {
        kept.extend([front, LABEL]);
        rest = after_string(quoted);
    }
    kept.push_str(rest);
    Some(kept)
}

/// What follows the string that `text` begins with, under any number of escapes.
fn after_string(text: &str) -> &str {
    let escapes = |at: usize| at - text[..at].trim_end_matches('\\').len();
    let mut quotes = memchr::memchr_iter(b'"', text.as_bytes());
    let Some(own) = quotes.next().filter(|at| escapes(*at) == *at) else {
        return "";
    };
    // Quoting a text again doubles the backslashes before each of its quotes, and adds one.
    let end = quotes.find(|at| escapes(*at) % (2 * own + 2) == own);
    // In a table's cell the quotes are doubled instead.
    end.filter(|end| *end > own + 1)
        .map_or("", |end| &text[end + 1..])
}

#[cfg(test)]
mod tests;
