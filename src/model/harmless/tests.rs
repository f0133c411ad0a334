use super::*;

#[test]
fn escape_sequences_become_text() {
    assert_eq!(
        Harmless("a\x1b[2J\r\u{9b}\u{202e}µ").to_string(),
        r"a\u{1b}[2J\r\u{9b}\u{202e}µ"
    );
    assert_eq!(shortened("µµµ", 2), "µµ…");
    assert_eq!(
        abridged("pull µ: a long name: refused", 14),
        "pull µ:…  refused"
    );
}
