//! Reads ahead for causes while the reader waits for the back end, which is often down with the cluster.
//! It sends nothing, and leaves out the apiserver's requests, which would take as much memory again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use tracing::subscriber::{NoSubscriber, with_default};

use super::POLL;
use super::merge::Merge;
use super::pipe::is_pipe;
use super::status::Status;
use crate::Replay;
use crate::layout::{Appeared, SpanSink};
use crate::model::span::Span;
use crate::model::time::{Nanos, SECOND};

/// It starts when the reader has waited this long, and ends when the reader is no further behind.
const PATIENCE: Nanos = 5 * SECOND;

struct Nowhere;

impl SpanSink for Nowhere {
    fn span(&mut self, _: Span<'_>) {}
}

pub(super) fn start(mut replay: Replay, status: Arc<Status>) {
    // A pipe cannot be read twice.
    replay.paths.retain(|path| !is_pipe(path));
    thread::spawn(move || {
        loop {
            thread::sleep(5 * POLL);
            if status.is_sending.load(Relaxed)
                && status.now() - status.reading().stepped >= PATIENCE
            {
                read_ahead(&replay, &status);
            }
        }
    });
}

fn read_ahead(replay: &Replay, status: &Status) {
    let told_through = status.reading().log_time;
    // The reader says what is wrong with the logs, when it gets there.
    let mut merge = with_default(NoSubscriber::new(), || {
        Merge::new(replay, Nowhere, None, status.now())
    });
    merge.skips_requests = true;
    while status.now() - status.reading().delivered >= PATIENCE {
        with_default(NoSubscriber::new(), || {
            merge.poll(status.now());
            while merge.step(&|| status.now()) {}
        });
        // A line with no time may be a month old.
        let is_new = |one: &Appeared| one.time > told_through && one.trace.is_some();
        for appeared in merge.take_causes().into_iter().filter(is_new) {
            status.causes().tell(Appeared {
                trace: None,
                ..appeared
            });
        }
        thread::sleep(POLL);
    }
}
