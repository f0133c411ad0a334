//! Summaries compare only if the same filter made them.

use crate::binary::{EXAMPLE, run};

#[test]
fn summaries_whose_filters_differ_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let saved = |name: &str, until: &str| {
        let path = folder.path().join(name);
        let shown = run(&["show", "--format=json", "--until", until, EXAMPLE], "");
        std::fs::write(&path, shown.stdout).unwrap();
        path.display().to_string()
    };
    let (one, same, other) = (
        saved("one.json", "+20s"),
        saved("same.json", "+20000ms"),
        saved("other.json", "+9s"),
    );
    for (path, words) in [(&*other, "has --until +9s"), (EXAMPLE, "has none")] {
        let refused = run(&["compare", &one, path], "");
        assert_eq!((refused.code, &*refused.stdout), (2, ""));
        assert!(
            refused.stderr.contains("the filters differ") && refused.stderr.contains(words),
            "{}",
            refused.stderr
        );
    }
    let compared = run(&["compare", "--max-regression=0", &one, &same], "");
    assert_eq!(compared.code, 0, "{}", compared.stderr);
    assert!(compared.stdout.contains("20.0 s"), "{}", compared.stdout);
    assert!(
        compared.stdout.contains("--until +20s"),
        "{}",
        compared.stdout
    );
}
