//! Each target's way through the product, and what must be true at its end.
//! Nothing may panic or overflow.

use std::io::Cursor;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

use prost::Message;

use super::{script, seeds};
use crate::compare::{Comparison, Gated, Input, saved};
use crate::fuzz::{Traces, events};
use crate::input::{self, NamedReader, Plan};
use crate::layout::{RequestsLayout, SpanSettings, SpanWriter, TimelineLayout};
use crate::model::saved::proto::Checkpoint;
use crate::report::html::{self, Cluster, Requests};
use crate::summary::proto;
use crate::{Replay, Summary};

/// Begins each file of a bundle, and the file's path follows on that line.
pub(super) const NEXT_FILE: &str = "\n@@@ ";

/// One log, whose events must not depend on the chunks that it arrives in.
pub(super) fn log(bytes: &[u8]) {
    let whole = events(bytes, usize::MAX).0;
    assert_eq!(whole, events(bytes, 1 + bytes.len() % 97).0);
    replay(streams([("log".to_owned(), bytes.to_vec())]));
    follow(bytes, None);
}

/// Several logs, which are merged and joined.
pub(super) fn bundle(bytes: &[u8]) {
    let mut starts = Vec::from_iter(memchr::memmem::find_iter(bytes, NEXT_FILE));
    starts.push(bytes.len());
    let files = starts.windows(2).filter_map(|ends| {
        let file = &bytes[ends[0] + NEXT_FILE.len()..ends[1]];
        let (path, text) = file.split_at(memchr::memchr(b'\n', file)?);
        Some((String::from_utf8_lossy(path).into(), text[1..].to_vec()))
    });
    replay(streams(files));
}

/// The logs that a script describes.
pub(super) fn startup(bytes: &[u8]) {
    replay(streams(script::logs(bytes)));
}

/// A file on disk, which may be an archive, an export, or itself a bundle of such files.
pub(super) fn input(bytes: &[u8]) {
    if bytes.starts_with(NEXT_FILE.as_bytes()) {
        return bundle(bytes);
    }
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for the file");
    replay(Replay::new([file.path()]).plan());
}

/// What a checkpoint holds behind its checksum. `follow` resumes from it, and saves the next.
/// It may come as JSON, in which a number can change without breaking the lengths around it.
pub(super) fn checkpoint(bytes: &[u8]) {
    static LOG: LazyLock<Vec<u8>> = LazyLock::new(seeds::followed_log);
    let encoded = serde_json::from_slice(bytes).map(|saved: Checkpoint| saved.encode_to_vec());
    if let Some(saved) = crate::checkpoint::decode(encoded.as_deref().unwrap_or(bytes)) {
        follow(&LOG, Some(saved));
    }
}

/// A saved summary is refused, or can be compared as the baseline and as the later run.
pub(super) fn summary(bytes: &[u8]) {
    static OTHER: LazyLock<proto::Summary> = LazyLock::new(seeds::usual_summary);
    for summary in saved::read(bytes).unwrap_or_default() {
        let gated = [Gated::Api, Gated::Nodes, Gated::Dns]
            .get(bytes.len() % 4)
            .copied();
        compare(&[&summary, &OTHER], gated);
        compare(&[&OTHER, &summary, &OTHER, &summary], gated);
    }
}

fn streams(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Plan {
    let readers = files.into_iter().map(|(name, text)| NamedReader {
        name,
        bytes: Box::new(Cursor::new(text)),
    });
    input::plan_with_readers(&[], &Default::default(), readers.collect())
}

/// Both layouts give sound traces, every view can be drawn, and `compare` takes the saved summary.
fn replay(plan: Plan) {
    let writer = || SpanWriter::new(Traces::default(), SpanSettings::default());
    let layouts = (TimelineLayout::new(writer()), RequestsLayout::new(writer()));
    let observers = (layouts, Requests::one_of(1, Default::default()));
    let go_on = &mut |_| ControlFlow::Continue(());
    let (replayed, ((timeline, requests), page)) =
        Replay::default().observe(plan, observers, go_on);
    timeline.writer.sink.check();
    requests.writer.sink.check();
    if replayed.has_records() {
        let cluster = Cluster::new(&replayed.summary, &replayed.accounts, page, |_| Vec::new());
        html::page(&[cluster], &[]).expect("a page");
        let summary = Summary::new(replayed.summary, replayed.accounts);
        assert_harmless(&format!("{summary}{summary:#}"));
        saved::read(summary.to_json().as_bytes()).expect("our own summary");
    }
}

fn compare(summaries: &[&proto::Summary], gated: Option<Gated>) {
    let inputs = (summaries.iter().enumerate())
        .map(|(run, summary)| Input::new(format!("run-{run}"), Some((*summary).clone())));
    let inputs = Vec::from_iter(inputs);
    let comparison = Comparison::new(
        &inputs,
        crate::compare::Limits {
            gated,
            max_regression_percent: Some(25.0),
            ..Default::default()
        },
    )
    .map_err(|unknown| unknown.to_string())
    .expect("no milestone is named");
    assert_harmless(&comparison.to_text(Default::default()));
    assert_harmless(&comparison.to_markdown());
    comparison.to_json();
}

fn assert_harmless(text: &str) {
    let has_control = text.contains(|c: char| c.is_control() && c != '\n');
    assert!(!has_control, "{text:?} could steer a terminal");
}

/// Follows `log` to its end, and returns the checkpoint of a stop there, which must open.
pub(super) fn follow(log: &[u8], mut saved: Option<Checkpoint>) -> Option<Checkpoint> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("log");
    std::fs::write(&path, log).expect("room for the log");
    // Whatever the bytes name, no other file is read.
    let text = |path: &Path| path.display().to_string();
    for log in saved.iter_mut().flat_map(|saved| &mut saved.logs) {
        (log.folder, log.name) = (text(folder.path()).into(), text(&path));
    }
    let (next, traces) = crate::follow::catch_up(&Replay::new([path]), Traces::default(), saved);
    traces.check_allowing_resends();
    let opens = |next: &Checkpoint| crate::checkpoint::decode(&next.encode_to_vec()).is_some();
    assert!(next.iter().all(opens), "{next:?}");
    next
}
