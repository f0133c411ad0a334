//! Lines that are neither klog's nor zap's into notes. Any program may write such a line, so it
//! counts as a record only if a row matches it, or a component wrote it with a stamp.

use super::Parsing;
use super::context::Context;
use super::line_table::{LineTable, Match};
use super::writer::Writer;
use crate::frame::Plain;
use crate::model::component::Dialect;
use crate::model::process::Membership;
use crate::model::signal::{Signal, Verdict};
use crate::model::time::Stamp;

impl Parsing<'_> {
    pub(super) fn plain(&mut self, line: &str, outer: Context<'_>) {
        let plain = Plain::read(line);
        let found = LineTable::of(Dialect::Plain).find(&plain.text);
        if found.is_none() && plain.stamp.is_none() {
            return;
        }
        let wrapper = outer.wrapper.with_prefix(plain.prefix);
        let context = Context {
            wrapper: &wrapper,
            prefix_hash: wrapper.prefix_hash.wrapping_add(self.parser.section),
            ..outer
        };
        let borrowed = || self.stamp_before(found.as_ref()?, context);
        let Some(stamp) = plain.stamp.or(wrapper.stamp).or_else(borrowed) else {
            return self.untimed(found, context);
        };
        let writer = self.plain_writer(stamp, context);
        if found.is_some() || writer.process.membership == Membership::Cluster {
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

    /// An installer's last words have no stamp, and come after its last line that has one.
    fn stamp_before(&mut self, found: &Match<'_>, context: Context<'_>) -> Option<Stamp> {
        let Some(Signal::Verdict(Verdict::TryFailed)) = found.note.marker.signal else {
            return None;
        };
        Some(
            self.parser
                .writers
                .latest(context.prefix_hash)?
                .last()?
                .stamp,
        )
    }

    /// Without a time, only a duration or a verdict says anything.
    fn untimed(&mut self, found: Option<Match<'_>>, context: Context<'_>) {
        match found.map(|found| (found.note.marker.signal, found.note)) {
            Some((Some(Signal::Took | Signal::Verdict(_)), note)) => {
                self.tally.keep_untimed(note, context.position());
            }
            _ => self.tally.ignored += 1,
        }
    }
}
