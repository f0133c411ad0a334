//! Lines that are neither klog's nor zap's into notes. Any program may write such a line, so it
//! counts as a record only if a row matches it, or a component wrote it with a stamp.

use super::context::Context;
use super::line_table::{LineTable, Match};
use super::writer::Writer;
use super::{Parsing, bare};
use crate::frame::Plain;
use crate::model::component::Dialect;
use crate::model::process::Membership;
use crate::model::signal::Signal;
use crate::model::time::Stamp;

impl Parsing<'_> {
    pub(super) fn plain(&mut self, plain: &Plain<'_>, outer: Context<'_>) {
        let found = LineTable::find_plain(&plain.text);
        let is_bare = plain.stamp.is_none();
        let is_etcd = is_bare && bare::is_by_etcd(plain.prefix, outer.wrapper);
        let is_last_words = is_bare && !plain.prefix.is_empty() && bare::is_last_words(&plain.text);
        if found.is_none() && is_bare && !is_etcd && !is_last_words {
            return;
        }
        let wrapper = outer.wrapper.with_prefix(plain.prefix);
        let context = Context {
            wrapper: &wrapper,
            prefix_hash: wrapper.prefix_hash.wrapping_add(self.parser.section),
            ..outer
        };
        if is_last_words && self.last_words(&plain.text, context) {
            return;
        } else if is_etcd {
            return self.bare_etcd(&plain.text, context);
        } else if found.is_none() && is_bare {
            return;
        }
        let borrowed = || self.stamp_before(found.as_ref()?, context);
        let Some(stamp) = plain.stamp.or(wrapper.stamp).or_else(borrowed) else {
            return self.untimed(found, context);
        };
        let writer = self.plain_writer(stamp, context);
        let process = &writer.process;
        // A component in a workload's pod is read too, in case its log was named alone.
        let is_by_component =
            process.component.is_some() && process.membership != Membership::Unknown;
        if found.is_some() || is_by_component {
            let is_fatal = matches!(&*plain.level, "fatal" | "panic");
            self.ordinary(found, is_fatal.then_some(&plain.text), stamp, context);
        }
    }

    fn plain_writer(&mut self, stamp: Stamp, context: Context<'_>) -> &mut Writer {
        let (writers, records) = (&mut self.parser.writers, &mut self.parser.records);
        let key = context.key(Dialect::Plain, None);
        let writer = writers.select(
            key,
            |_| false,
            context.wrapper,
            || context.position(),
            records,
        );
        writer.saw_line(context.line_time(stamp), records);
        writer
    }

    /// An installer's verdict has no stamp, and comes after its last line that has one. Without
    /// `--v`, that is some warning from long before, and its writer is unknown.
    fn stamp_before(&mut self, found: &Match<'_>, context: Context<'_>) -> Option<Stamp> {
        let is_verdict = matches!(found.note.marker.signal, Some(Signal::Verdict(_)));
        let writer = self
            .parser
            .writers
            .latest_with_records(context.prefix_hash)?;
        let is_its_own = writer.process.component == found.listed.owner;
        Some(writer.last().filter(|_| is_verdict && is_its_own)?.stamp)
    }

    /// Without a time, only a duration or a verdict says anything.
    fn untimed(&mut self, found: Option<Match<'_>>, context: Context<'_>) {
        match found.map(|found| (found.note.marker.signal, found.note)) {
            Some((Some(Signal::Took | Signal::Verdict(_)), note)) => {
                let (parser, position) = (&mut *self.parser, context.position());
                if parser.writers.is_by_workload(context.wrapper) {
                    parser.hold_untimed(note, position, self.tally);
                } else {
                    self.tally.keep_untimed(note, position);
                }
            }
            _ => self.tally.ignored += 1,
        }
    }
}
