//! More threads change no span, no order of spans and no count.

use std::ops::ControlFlow;

use proptest::prelude::*;

use crate::input::Plan;
use crate::layout::SpanSink;
use crate::model::span::Span;
use crate::model::testing::workload::{MILLISECOND, SECOND, START, Workload, Writer, request};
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
        let plan = Plan {
            threads: 1,
            ..replay.plan()
        };
        let (one, _) = replay.write_spans(plan, &mut alone, progress);
        let plan = Plan {
            threads: 3,
            ..replay.plan()
        };
        let two = replay.write_spans_beside(plan, &mut beside, progress);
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

/// Each is longer than its share of the read-ahead, and has damage and lines with no time to account for.
#[test]
fn many_long_logs_are_the_same_on_two_threads() {
    let node = |node: i64| {
        let mut text = String::new();
        for number in 0..700 {
            text += &request(
                START + number * 70 * SECOND + node,
                (1000 * node + number) as u64,
            );
            if number % 200 == 199 {
                text += "Trace[7]: ---\"Txn call completed\" 600ms (10:00:00.000)\n";
                text += &format!(
                    "[apiclient] All control plane components are healthy after {node}.5 seconds\n"
                );
            }
        }
        (format!("cp-{node}/kube-apiserver.log"), text)
    };
    assert_same_on_two_threads((0..14).map(node).collect());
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
