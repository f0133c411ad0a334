//! Log text made fit to read: of a bounded length, and with nothing in it that cannot be seen.

use crate::model::harmless::{Harmless, shortened};

const NAME_CHARACTERS: usize = 120;
const VALUE_CHARACTERS: usize = 600;

/// The causes of the summary's attribution.
pub(super) const CAUSES: [(&str, &str); 11] = [
    ("etcd-commit", "etcd's commit"),
    ("storage", "storage calls"),
    ("webhook", "webhooks, at most"),
    ("write", "writes, admission and storage together"),
    ("get-wait", "GETs waiting to respond"),
    ("response", "writing the response"),
    ("queue", "queued by priority and fairness"),
    ("auth", "authentication and authorization"),
    ("other-steps", "other steps"),
    ("unmeasured", "not measured, storage included"),
    ("unlogged", "not logged"),
];

pub(super) fn name(text: &str) -> String {
    shortened(text, NAME_CHARACTERS)
}

pub(super) fn value(text: &str) -> String {
    shortened(text, VALUE_CHARACTERS)
}

/// `etcd cp-1: failed`, so that colour is not the only sign.
pub(super) fn with_outcome(name: &str, outcome: &str) -> String {
    match outcome {
        "ready" | "running" => name.to_owned(),
        "unknown" => format!("{name}: not seen ready"),
        outcome => format!("{name}: {outcome}"),
    }
}

/// Whole, and with its line ends and tabs.
pub(super) fn lines(text: &str) -> String {
    let piece = |piece: &str| {
        let words = piece.trim_end_matches(['\n', '\t']);
        format!("{}{}", Harmless(words), &piece[words.len()..])
    };
    text.split_inclusive(['\n', '\t']).map(piece).collect()
}

/// A `file:line` without the folder that holds all inputs. A long one keeps its end.
pub(super) fn citation(line: &str, folder: &str) -> String {
    let line = line.strip_prefix(folder).unwrap_or(line);
    match line.char_indices().nth_back(NAME_CHARACTERS) {
        Some((cut, _)) => format!("…{}", Harmless(&line[cut..])),
        None => Harmless(line).to_string(),
    }
}
