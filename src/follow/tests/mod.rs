//! Real files and a clock that the test moves. The measure is a replay of the undisturbed log.

mod copies;
mod losses;
mod recordings;
mod requests;
mod restarts;
mod rotation;
mod startups;
mod text;
mod timing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tempfile::TempDir;

use super::POLL;
use super::clock::nanos;
use super::merge::Merge;
use crate::layout::SpanSink;
use crate::model::saved::proto::Checkpoint;
use crate::model::span::Span;
use crate::model::testing::workload::{self, APISERVER_FOLDER, START};
use crate::model::time::{Nanos, SECOND};
use crate::{Layout, Replay};

const LOG: &str = "apiserver.log";
const SPANS_OF_REQUEST: usize = 5;

/// Each span's ids, and all that it says.
#[derive(Clone, Default)]
struct Sent(Rc<RefCell<Vec<(String, String)>>>);

impl SpanSink for Sent {
    fn span(&mut self, span: Span<'_>) {
        (self.0.borrow_mut()).push((format!("{:?}", span.id), format!("{span:?}")));
    }
}

impl Sent {
    #[track_caller]
    fn distinct(&self) -> BTreeMap<String, String> {
        let mut distinct = BTreeMap::new();
        for (id, span) in self.0.borrow().iter() {
            let earlier = distinct.entry(id.clone()).or_insert(span.clone());
            assert_eq!(earlier, span, "a resend differs");
        }
        distinct
    }

    fn len(&self) -> usize {
        self.0.borrow().len()
    }

    fn count(&self, words: &str) -> usize {
        let spans = self.0.borrow();
        spans.iter().filter(|(_, one)| one.contains(words)).count()
    }
}

struct Rig {
    folder: TempDir,
    replay: Replay,
    merge: Merge<Sent>,
    sent: Sent,
    now: Nanos,
}

impl Rig {
    /// Follows a folder that is still empty.
    fn new() -> Rig {
        Rig::following(&[""])
    }

    fn following(paths: &[&str]) -> Rig {
        let folder = tempfile::tempdir().unwrap();
        let replay = Replay::new(paths.iter().map(|path| folder.path().join(path)));
        let (replay, sent) = (replay.layout(Layout::Requests), Sent::default());
        Rig {
            merge: Merge::new(&replay, sent.clone(), None, 0),
            folder,
            replay,
            sent,
            now: 0,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        append(&self.path(name), bytes.as_ref());
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    fn gzip(&self, from: &str, to: &str) {
        let packed = File::create(self.path(to)).unwrap();
        let mut packed = flate2::write::GzEncoder::new(packed, flate2::Compression::fast());
        (packed.write_all(&fs::read(self.path(from)).unwrap())).unwrap();
        packed.finish().unwrap();
    }

    /// Takes no time.
    fn poll(&mut self) {
        let now = self.now;
        self.merge.poll(now);
        while self.merge.step(&|| now) {}
    }

    /// Polls as the follower does.
    fn run_for(&mut self, time: Nanos) {
        let end = self.now + time;
        self.poll();
        while self.now < end {
            self.now = end.min(self.now + nanos(POLL));
            self.poll();
        }
    }

    /// Hands on all that is written, and returns the checkpoint of a clean stop.
    fn stop(&mut self) -> Checkpoint {
        self.run_for(4 * SECOND);
        self.merge.save().unwrap()
    }

    fn start(&mut self, checkpoint: Checkpoint) {
        self.merge = Merge::new(&self.replay, self.sent.clone(), Some(checkpoint), self.now);
    }

    fn gaps(&self) -> u64 {
        self.merge.accounts.gaps
    }

    /// Ends the logs, and requires the spans that a replay of `files` gives. Resends may be among them.
    #[track_caller]
    fn assert_covers(&mut self, files: &[(&str, &str)]) {
        self.run_for(SECOND);
        self.merge.finish();
        let (found, expected) = (self.sent.distinct(), replayed(files).distinct());
        assert!(!expected.is_empty());
        for (id, span) in &expected {
            assert_eq!(found.get(id), Some(span));
        }
        for (id, span) in &found {
            assert!(expected.contains_key(id), "unexpected: {span}");
        }
    }

    /// The same, with each span sent once.
    #[track_caller]
    fn assert_gives(&mut self, files: &[(&str, &str)]) {
        self.assert_covers(files);
        assert_eq!(self.sent.len(), self.sent.distinct().len(), "resends");
        assert_eq!(self.merge.accounts.tally.duplicates, 0, "read twice");
    }

    /// The same, with no loss reported.
    #[track_caller]
    fn assert_whole(&mut self, name: &str, text: &str) {
        self.assert_gives(&[(name, text)]);
        assert!(self.gaps() == 0 && !self.merge.accounts.tally.has_damage());
    }
}

fn append(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = File::options().create(true).append(true).open(path);
    file.unwrap().write_all(bytes).unwrap();
}

fn replayed(files: &[(&str, &str)]) -> Sent {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        append(&folder.path().join(name), text.as_bytes());
    }
    let replay = Replay::new([folder.path()]).layout(Layout::Requests);
    let go_on = &mut |_| ControlFlow::Continue(());
    replay.write_spans(replay.plan(), Sent::default(), go_on).1
}

/// Requests so far apart that each lets the checkpoint move past the one before.
fn requests(numbers: Range<u64>) -> String {
    let request = |number| workload::request(START + number as i64 * 100 * SECOND, number);
    numbers.map(request).collect()
}

/// A file of the apiserver's container.
fn pod(file: &str) -> String {
    format!("{APISERVER_FOLDER}/{file}")
}
