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
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_response_goes_however_often_it_was_quoted() {
        let response = json!(r#"{"message":"a \"b\" c\\"}\"#);
        let (mut line, mut expected) = (format!("a {LABEL}{response} z"), format!("a {LABEL} z"));
        for _ in 0..3 {
            assert_eq!(without_responses(&line).as_ref(), Some(&expected));
            (line, expected) = (json!(line).to_string(), json!(expected).to_string());
        }
        let cut = format!("{LABEL}\"a b");
        assert_eq!(without_responses(&cut).as_deref(), Some(LABEL));
    }
}
