//! Records with named fields: etcd's, and Kubernetes' JSON format.

use std::fmt::Write;

use super::context::Context;
use super::line_table::LineTable;
use super::naming::Evidence;
use super::served::Httplog;
use super::{Parsing, block, etcd};
use crate::frame::Structured;
use crate::model::component::Dialect;
use crate::model::event::Content;
use crate::model::operation::OperationKind;
use crate::model::tally::Problem;
use crate::model::time::{SECOND, Stamp};

/// In JSON these fields are objects, with the name and the namespace apart.
const OBJECTS: [&str; 2] = ["service", "node"];

impl Parsing<'_> {
    pub(super) fn structured(&mut self, record: &Structured<'_>, context: Context<'_>) {
        let Some(mut stamp) = record.stamp else {
            match etcd::operation(record) {
                Some(_) => self
                    .tally
                    .drop_record(Problem::UnknownTime, &context.position()),
                None => self.tally.ignored += 1,
            }
            return;
        };
        // `raft2026/01/02 15:04:05 INFO: …` is in whole seconds, and must not go before the line above it.
        let is_rough =
            matches!(record.level.as_ref(), "INFO" | "WARN") && matches!(stamp, Stamp::Wall(_));
        if is_rough
            && let Some(last) = self
                .parser
                .writers
                .latest_with_records(context.prefix_hash)
                .and_then(|writer| writer.last())
        {
            stamp = if last
                .stamp
                .since(stamp)
                .is_some_and(|ahead| (0..SECOND).contains(&ahead))
            {
                last.stamp
            } else {
                stamp
            };
        }
        let format = dialect(record, stamp);
        if format == Dialect::Zap
            && let Some(parsed) = etcd::operation(record)
        {
            // Only the warning says how much was read, and why a request failed.
            let is_telling = parsed.as_ref().is_ok_and(|read| {
                read.operation.kind == OperationKind::EtcdApply
                    && read.operation.duration() >= SECOND
            });
            self.etcd_operation(parsed, stamp, context);
            if is_telling {
                self.sight_record(record.written, false, stamp, context);
            }
            return;
        }
        if let Some(line) = Httplog::of_json(record) {
            return self.httplog(&line, stamp, None, context);
        }
        let table = LineTable::of(format);
        let candidate = table.candidate(&record.message);
        let is_fatal = is_fatal(record);
        let text = candidate
            .filter(|_| !is_fatal)
            .map(|_| as_klog_text(record));
        let mut found = text.as_deref().and_then(|text| table.find(text));
        if found.as_ref().is_some_and(|found| found.has_open_end) {
            // Fields that a shipper added are no part of the error.
            found = table.find(&record.message);
        }
        if let Some(found) = found
            .as_mut()
            .filter(|_| is_rough || record.has_rough_stamp())
        {
            found.note.marker = found.listed.line.if_rough.unwrap_or(found.note.marker);
        }
        // A library with a logger of its own writes in its program's log, by a clock of its own.
        let library = candidate.filter(|listed| listed.line.also_in.is_some());
        self.writer(
            context.key(library.map_or(format, |listed| listed.dialect), None),
            library.is_none().then_some(stamp),
            found.as_ref(),
            context,
        );
        self.sight_structured(record, is_fatal, stamp, context);
        let last_words = is_fatal.then(|| match record.fields.text("error") {
            Some(error) => format!("{}: {error}", record.message),
            None => record.message.to_string(),
        });
        self.ordinary(found, last_words.as_deref(), stamp, context);
    }

    fn etcd_operation(
        &mut self,
        parsed: Result<block::Finished, Problem>,
        stamp: Stamp,
        context: Context<'_>,
    ) {
        let mut finished = match parsed {
            Ok(finished) => finished,
            Err(problem) => return self.tally.drop_record(problem, &context.position()),
        };
        let writer = self.writer(context.key(Dialect::Zap, None), Some(stamp), None, context);
        writer.name_by(Evidence::Statement, |one| (one.writes)(&finished.operation));
        finished.operation.excerpts.extend(context.excerpt());
        writer.is_running = true;
        let content = Content::Operation(finished.operation);
        let mut record = writer.record(
            finished.id,
            context.line_time(stamp),
            context.position(),
            content,
        );
        record.entry.started = finished.start;
        if let Some(problem) = finished.problem {
            self.tally.note(problem, &record.entry.position);
        }
        self.tally.used += 1;
        self.parser.records.push(record);
    }
}

/// Kubernetes' JSON has `"ts":1772514367000.978`, and zap's a date with an offset.
pub(super) fn dialect(record: &Structured<'_>, stamp: Stamp) -> Dialect {
    match stamp {
        Stamp::Instant { offset: None, .. } if !record.is_bare() => Dialect::Klog,
        _ => Dialect::Zap,
    }
}

pub(super) fn is_fatal(record: &Structured<'_>) -> bool {
    matches!(record.level.as_ref(), "fatal" | "panic" | "C")
}

/// A structured record as klog would have written it, so that one table reads both.
fn as_klog_text(record: &Structured<'_>) -> String {
    let is_own = |key: &str| !matches!(key, "msg" | "ts" | "caller" | "level" | "logger" | "v");
    let mut fields = record
        .fields
        .scalars()
        .filter(|(key, _)| is_own(key))
        .peekable();
    let has_object = OBJECTS.iter().any(|key| record.fields.raw(key).is_some());
    if fields.peek().is_none() && !has_object {
        return record.message.to_string();
    }
    let mut text = format!("\"{}\"", record.message);
    for (key, value) in fields {
        // Writing to a string cannot fail.
        let _ = write!(text, " {key}=\"{value}\"");
    }
    for key in OBJECTS {
        if let Some(object) = record.fields.object(key)
            && let Some(name) = object.text("name")
        {
            let namespace = object
                .text("namespace")
                .map(|namespace| format!("{namespace}/"));
            let _ = write!(text, " {key}=\"{}{name}\"", namespace.unwrap_or_default());
        }
    }
    text
}
