//! Records that lost the end of their line. What is left is read, and the loss is counted once.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use super::block::Block;
use super::context::Context;
use super::{Parsing, grammar};
use crate::frame::{KlogHeader, Structured};
use crate::model::tally::Problem;

impl Parsing<'_> {
    pub(super) fn cut_record(&mut self, record: &Structured<'_>, context: Context<'_>) {
        // Its rest may follow as loose text, which is then no new loss.
        let text = &record.written["{".len()..];
        (self.parser.cut_records).is_new_loss(text, context.place.line);
        let dropped = self.tally.dropped;
        self.structured(record, context);
        if self.tally.dropped == dropped {
            self.tally.note(Problem::CutRecord, &context.position());
        }
    }

    /// The first line of a block, which could not be read whole.
    pub(super) fn cut_header(
        &mut self,
        number: i64,
        text: &str,
        klog: Option<&KlogHeader<'_>>,
        context: Context<'_>,
    ) {
        match grammar::cut_header(text).zip(klog) {
            Some(((name, fields), header)) => {
                self.open(
                    Block::cut(number, &name, fields, header.stamp),
                    klog,
                    context,
                );
            }
            None => (self.tally).drop_record(Problem::UnreadableRecord, &context.position()),
        }
    }
}

/// A record may lie over several lines, and counts once.
#[derive(Default)]
pub(super) struct CutRecords {
    /// The last trace that was counted.
    trace: String,
    /// The line of a counted record that was cut before its `trace[number]`.
    unnumbered: Option<u64>,
}

/// How many lines a wrapped record may take to reach its message.
const HEAD_LINES: u64 = 3;

const HEAD: &str = "\"level\":";

pub(super) fn may_be_cut(text: &str) -> bool {
    static TRACE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("trace["));
    text.starts_with(HEAD) || TRACE.find(text.as_bytes()).is_some()
}

impl CutRecords {
    /// Whether `text`, in which no record was found, is part of one that is not yet counted.
    pub fn is_new_loss(&mut self, text: &str, line: u64) -> bool {
        static TRACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"trace\[[0-9]+\]").expect("a valid pattern"));
        if !may_be_cut(text) {
            return false;
        }
        let is_head = text.starts_with(HEAD) && text.contains("\"ts\":");
        let Some(trace) = TRACE.find(text).map(|found| found.as_str()) else {
            self.unnumbered = is_head.then_some(line).or(self.unnumbered);
            return is_head;
        };
        let head = self.unnumbered.take();
        let is_counted = self.trace == trace || head.is_some_and(|head| line <= head + HEAD_LINES);
        trace.clone_into(&mut self.trace);
        is_head || !is_counted
    }
}
