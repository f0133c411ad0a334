//! Saved summaries with chosen figures, and `compare` on them.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::binary::{Run, items, run};

pub const FIXTURE: &str = "tests/fixtures/summary-v1.json";

pub fn time(ms: i64) -> String {
    let noon: Timestamp = "2026-03-02T12:00:00Z".parse().unwrap();
    format!("{:.3}", noon + SignedDuration::from_millis(ms))
}

/// A phase named `a + b` covers both.
pub fn boot(component: &str, outcome: &str, start: i64, phases: &[(&str, i64)]) -> Value {
    let phase = |(name, ms): &(&str, i64)| json!({"name": name, "covers": name.split(" + ").collect::<Vec<_>>(), "duration_ms": ms});
    json!({
        "component": component,
        "outcome": outcome,
        "error": if outcome == "failed" { "no storage" } else { "" },
        "start": time(start),
        "duration_ms": phases.iter().map(|(_, ms)| ms).sum::<i64>(),
        "phases": phases.iter().map(phase).collect::<Vec<_>>(),
    })
}

pub fn apiserver(outcome: &str, start: i64, length: i64) -> Value {
    boot("kube-apiserver", outcome, start, &[("configure", length)])
}

/// It ends as its last boot does.
pub fn bootstrap(boots: &[Value]) -> Value {
    let (first, last) = (&boots[0], boots.last().unwrap());
    let start = |boot: &Value| {
        let time: Timestamp = boot["start"].as_str().unwrap().parse().unwrap();
        time.as_millisecond()
    };
    let length = start(last) - start(first) + last["duration_ms"].as_i64().unwrap();
    json!({
        "start": first["start"],
        "duration_ms": length,
        "outcome": last["outcome"],
        "ready_ms": (last["outcome"] == "ready").then_some(length),
        "boots": boots,
    })
}

/// Of a log that is a minute long.
pub fn summary(bootstraps: &[Value]) -> Value {
    json!({
        "format_version": 1,
        "start": time(0),
        "end": time(60_000),
        "totals": {"bootstraps": bootstraps.len()},
        "bootstraps": bootstraps,
    })
}

pub fn of_boots(boots: &[Value]) -> Value {
    summary(&[bootstrap(boots)])
}

pub fn ready_by(ms: i64) -> Value {
    of_boots(&[apiserver("ready", 0, ms)])
}

/// The runs are named `a`, `b` and so on.
pub fn compare(summaries: &[Value], flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<String> = ('a'..='z')
        .zip(summaries)
        .map(|(name, summary)| save(folder.path(), &name.to_string(), summary.to_string()))
        .collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    run(&[&["compare"], flags, &paths].concat(), "")
}

pub fn save(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> String {
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name).display().to_string()
}

pub fn as_json(summaries: &[Value]) -> Value {
    let run = compare(summaries, &["--format", "json"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

/// The cells of the row with this label in the text output, with `|` between them.
#[track_caller]
pub fn row(text: &str, label: &str) -> String {
    // A table that is too wide goes on below, under the same heading.
    let heading = |table: &str| table.split("  ").next().map(str::to_owned);
    let found = text.split("\n\n").filter_map(|table| {
        let cells = table
            .lines()
            .find_map(|line| line.trim_start().strip_prefix(label)?.strip_prefix("  "));
        Some((heading(table), cells?))
    });
    let found = Vec::from_iter(found);
    assert!(!found.is_empty(), "no row {label} in\n{text}");
    let parts = found.iter().filter(|(heading, _)| *heading == found[0].0);
    parts
        .flat_map(|(_, cells)| cells.split("  "))
        .map(str::trim)
        .filter(|cell| !cell.is_empty())
        .collect::<Vec<_>>()
        .join("|")
}

#[track_caller]
pub fn assert_says(sentences: &Value, words: &str) {
    let has_words = |sentence: &Value| sentence.as_str().unwrap().contains(words);
    assert!(
        items(sentences).iter().any(has_words),
        "no \"{words}\" in {sentences:#}"
    );
}
