//! A follower with no clock, thread or back end, for the fuzz target of the checkpoint.

use super::merge::{HOLD, Merge};
use crate::Replay;
use crate::layout::SpanSink;
use crate::model::saved::proto::Checkpoint;

/// Reads what the logs hold now. Returns the checkpoint of a stop there, and the sink with every span.
pub(crate) fn catch_up<S: SpanSink>(
    replay: &Replay,
    sink: S,
    saved: Option<Checkpoint>,
) -> (Option<Checkpoint>, S) {
    let mut merge = Merge::new(replay, sink, saved, 0);
    for now in [0, HOLD, 2 * HOLD] {
        merge.poll(now);
        while merge.step(&|| now) {}
    }
    let next = merge.save();
    merge.finish();
    (next, merge.into_sink())
}
