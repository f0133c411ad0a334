//! Lines with no stamp of their own: last words, and what etcd up to 3.4 sends to the journal.

use std::sync::LazyLock;

use regex::Regex;

use super::context::Context;
use super::notes::{fatal, noted};
use super::{Parser, Parsing};
use crate::component;
use crate::frame::{Structured, Wrapper};
use crate::model::component::Dialect;
use crate::model::marker::{FATAL, UNSTAMPED_FATAL};

/// How Go's own `flag` package, which etcd uses, refuses one.
const UNDEFINED_FLAG: &str = "flag provided but not defined: ";

pub(super) fn is_last_words(text: &str) -> bool {
    ["Error: ", "panic: ", UNDEFINED_FLAG]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Whether the journal names a writer whose records may be bare messages.
pub(super) fn is_by_etcd(prefix: &str, wrapper: &Wrapper<'_>) -> bool {
    let tag = prefix
        .trim_end_matches([':', ' '])
        .rsplit([' ', '/'])
        .next();
    let tag = tag.and_then(|tag| tag.split('[').next());
    let mut names = tag.into_iter().chain(wrapper.program);
    names.any(|name| {
        component::named(name.trim_end_matches(".service"))
            .is_some_and(|one| one.dialect == Dialect::Zap)
    })
}

/// A program reads its flags before it logs anything.
fn is_flag_error(text: &str) -> bool {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^Error: (?:unknown (?:shorthand )?flag|flag needs|bad flag|invalid argument .*" flag)"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    text.starts_with(UNDEFINED_FLAG) || FLAG.is_match(text)
}

impl Parsing<'_> {
    /// False if the line is not the last words of a known writer.
    pub(super) fn last_words(&mut self, text: &str, context: Context<'_>) -> bool {
        if !is_last_words(text) {
            return false;
        }
        let Parser {
            records, writers, ..
        } = &mut *self.parser;
        let earlier = writers.latest_with_records(context.prefix_hash);
        let last = earlier.and_then(|writer| Some((writer.key, writer.last()?)));
        // Only a line like this one has given a klog writer its wrapper's stamp.
        let is_new_run = is_flag_error(text)
            || last.is_none_or(|(key, last)| {
                (key.dialect, key.pid) == (Dialect::Klog, None)
                    && Some(last.stamp) == last.wrapper_stamp
            });
        let record = if let Some(stamp) = context.wrapper.stamp.filter(|_| is_new_run) {
            let dialect = if text.starts_with(UNDEFINED_FLAG) {
                Dialect::Zap
            } else {
                Dialect::Klog
            };
            let (key, position) = (context.key(dialect, None), || context.position());
            let writer = writers.select(key, |_| true, context.wrapper, position, records);
            if writer
                .process
                .component
                .is_none_or(|one| one.boot.is_none())
            {
                return false;
            }
            writer.saw_line(context.line_time(stamp), records);
            writer.is_running = true;
            let note = fatal(&FATAL, writer, text.trim_start_matches("Error: "));
            noted(writer, note, context.line_time(stamp), context.position())
        } else if let Some((writer, (_, last))) =
            writers.latest_with_records(context.prefix_hash).zip(last)
        {
            writer.is_running = true;
            noted(
                writer,
                fatal(&UNSTAMPED_FATAL, writer, text),
                last,
                context.position(),
            )
        } else {
            return false;
        };
        self.tally.used += 1;
        records.push(record);
        true
    }

    /// As a systemd unit, etcd leaves its stamp and level to the journal.
    pub(super) fn bare_etcd(&mut self, text: &str, context: Context<'_>) {
        let record = Structured {
            stamp: context.wrapper.stamp,
            level: "".into(),
            message: text.into(),
            fields: Default::default(),
            written: text,
            is_cut: false,
        };
        self.structured(&record, context);
    }
}
