//! Tells each cause in the follower's own log, and counts it for the metrics.

use std::collections::BTreeMap;

use crate::layout::Appeared;
use crate::model::harmless::Harmless;
use crate::model::time::{MINUTE, Nanos};
use crate::summary::causes::describe;

/// The lookout and the reader may find one cause a few looks apart.
const SAME_CAUSE: Nanos = 10 * MINUTE;

#[derive(Default)]
pub(super) struct Causes {
    pub counts: BTreeMap<&'static str, u64>,
    /// When each was last told of each program, in log time.
    latest: BTreeMap<(&'static str, &'static str), Nanos>,
}

impl Causes {
    pub fn tell(&mut self, Appeared { cause, time, trace }: Appeared) {
        let (id, trace_id) = (
            cause.root.fault.id,
            trace.map(|span| const_hex::encode(span.trace_id)),
        );
        let key = (id, cause.root.who.called);
        if self
            .latest
            .get(&key)
            .is_none_or(|latest| time - latest > SAME_CAUSE)
        {
            self.latest.insert(key, time);
            *self.counts.entry(id).or_default() += 1;
            let told = describe(&cause);
            tracing::warn!(
                cause = id,
                confidence = told.confidence,
                line = %Harmless(&told.lines[0]),
                next = told.next,
                trace_id,
                "{}",
                Harmless(&told.text)
            );
        } else if trace_id.is_some() {
            tracing::info!(cause = id, trace_id, "a trace shows the cause");
        }
    }
}
