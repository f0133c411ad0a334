//! Recognises what is left of an etcd record that was cut or wrapped, so that its loss is counted.

use std::sync::LazyLock;

use regex::Regex;

/// A record may lie over several lines, and counts once.
#[derive(Default)]
pub(super) struct CutRecords {
    /// The last trace that was counted.
    trace: String,
    /// The line of a counted record that had not yet shown its number.
    unnumbered: Option<u64>,
}

/// How many lines a wrapped record may take to reach its message.
const HEAD_LINES: u64 = 3;

impl CutRecords {
    /// Whether `text`, in which no record was found, is part of one that is not yet counted.
    pub fn is_new_loss(&mut self, text: &str, line: u64) -> bool {
        static TRACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"trace\[[0-9]+\]").expect("a valid pattern"));
        let is_head = text.starts_with("\"level\":") && text.contains("\"ts\":");
        let found = text.contains("trace[").then(|| TRACE.find(text)).flatten();
        let Some(trace) = found.map(|found| found.as_str()) else {
            self.unnumbered = is_head.then_some(line).or(self.unnumbered);
            return is_head;
        };
        let head = self.unnumbered.take();
        let is_counted = self.trace == trace || head.is_some_and(|head| line <= head + HEAD_LINES);
        trace.clone_into(&mut self.trace);
        is_head || !is_counted
    }
}
