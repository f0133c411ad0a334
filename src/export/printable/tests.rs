use super::*;

#[test]
fn text_becomes_one_harmless_line() {
    let printable = Printable::default();
    assert_eq!(printable.text("a\r\n\x1b[2Jb\u{9b}\u{202e}c\n"), "a [2Jb c");
    assert_eq!(printable.text(&"€".repeat(9999)), "€".repeat(166) + "…");
}
