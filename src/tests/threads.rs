//! A second thread changes no span, no order of spans and no count.

use std::ops::ControlFlow;

use proptest::prelude::*;

use crate::layout::SpanSink;
use crate::model::span::Span;
use crate::model::testing::workload::{MILLISECOND, SECOND, Workload, Writer, request};
use crate::model::testing::{cluster, seeded};
use crate::{Layout, Replay};

impl SpanSink for &mut Vec<String> {
    fn span(&mut self, span: Span<'_>) {
        self.push(format!("{span:?}"));
    }
}

fn assert_same_on_two_threads(files: Vec<(String, String)>) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    for layout in [Layout::Timeline, Layout::Requests] {
        let replay = Replay::new([folder.path()]).layout(layout);
        let (mut alone, mut beside) = (Vec::new(), Vec::new());
        let progress = &mut |_| ControlFlow::Continue(());
        let (one, _) = replay.write_spans(replay.plan(), &mut alone, progress);
        let two = replay.write_spans_beside(replay.plan(), &mut beside, progress);
        assert!(!alone.is_empty());
        assert_eq!(alone, beside);
        assert_eq!(one.summary, two.summary);
    }
}

#[test]
fn a_start_up_is_the_same_on_two_threads() {
    let nodes = [cluster::control_plane(), cluster::worker(1)];
    assert_same_on_two_threads(cluster::bundle(&nodes));
}

proptest! {
    #![proptest_config(seeded(6))]

    /// The longest stalls are too large to be copied to the second thread.
    #[test]
    fn trouble_is_the_same_on_two_threads(seed: u64, stalled in prop::sample::select(&[0, 1200][..])) {
        let (mut etcd, mut apiserver, mut now) = (String::new(), String::new(), 0);
        for record in Workload::new(seed).take(600) {
            let log = if record.writer == Writer::Etcd { &mut etcd } else { &mut apiserver };
            *log += &record.text;
            now = record.time;
        }
        for number in 0..stalled {
            apiserver += &request(now + SECOND + number * MILLISECOND, 1_000_000 + number as u64);
        }
        let workload = request(now, 2_000_000);
        assert_same_on_two_threads(vec![
            ("etcd.log".into(), etcd),
            ("apiserver.log".into(), apiserver),
            ("pods/shop_web-0_1/web/0.log".into(), workload),
        ]);
    }
}
