//! One small log for each known form, beside the spans that it must give.

use std::path::Path;

use serde_json::Value;

use crate::harness::{MS, Span, Spans, items, nanos, read_json};

#[test]
fn every_form_gives_its_spans() {
    let folders: Vec<_> = std::fs::read_dir("tests/fixtures/cases")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(folders.len() >= 55);
    folders.iter().for_each(|folder| check(folder));
}

/// The flags in the `expected.json` of `folder`, and the inputs beside it.
pub fn arguments(folder: &Path) -> Vec<String> {
    let expected = read_json(folder.join("expected.json"));
    let flags = items(&expected["args"]).iter();
    let inputs = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string())
        .filter(|path| !path.ends_with("expected.json"));
    let flags = flags.map(|flag| flag.as_str().unwrap().to_owned());
    flags.chain(inputs).collect()
}

/// Holds the inputs in `folder` against its `expected.json`.
pub fn check(folder: &Path) {
    let expected = read_json(folder.join("expected.json"));
    let arguments = arguments(folder);
    let spans = Spans::of_paths(&arguments.iter().map(String::as_str).collect::<Vec<_>>());

    for (key, kind) in [("blocks", "trace"), ("nested", "nested"), ("steps", "step")] {
        if let Some(count) = expected["count"][key].as_u64() {
            assert_eq!(
                spans.of_kind(kind).len() as u64,
                count,
                "{key} in {folder:?}"
            );
        }
    }
    for wanted in items(&expected["spans"]) {
        assert!(
            spans.all.iter().any(|span| fits(&spans, span, wanted)),
            "{folder:?} lacks {wanted}"
        );
    }
}

fn label_of(span: &Span) -> &str {
    span.attributes.get("retrace.label").unwrap_or(&span.name)
}

fn fits(spans: &Spans, span: &Span, wanted: &Value) -> bool {
    let time = |value: &Value| value.as_f64().map(|ms| (ms * MS as f64) as i64);
    let tolerance = time(&wanted["tolerance_ms"]).unwrap_or(MS);
    let longest = time(&wanted["duration_ms"]).unwrap();
    let shortest = time(&wanted["min_duration_ms"]).unwrap_or(longest);
    label_of(span) == wanted["name"]
        && (span.start - nanos(wanted["start"].as_str().unwrap())).abs() <= tolerance
        && (shortest - tolerance..=longest + tolerance).contains(&(span.end - span.start))
        && wanted["error"]
            .as_bool()
            .is_none_or(|error| error == span.error.is_some())
        && items(&wanted["attributes_contain"])
            .iter()
            .all(|value| span.attributes.values().any(|own| own == value))
        && match wanted["parent"].as_str() {
            Some(label) => spans
                .parent(span)
                .is_some_and(|parent| label_of(parent) == label),
            None => matches!(span.kind(), "trace" | "warning"),
        }
}
