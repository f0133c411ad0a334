//! A node's journal beside its pods' logs.

use super::*;
use crate::model::testing::cluster::{self, Journal};
use crate::model::time::MINUTE;

/// Each line of a control plane and a worker, with its time and its file.
fn lines(with_worker: Journal) -> Vec<(i64, String, String)> {
    let journals =
        [cluster::control_plane(), with_worker].map(|node| (node.file().0, node.lines()));
    let logs = journals.into_iter().chain(cluster::server_logs());
    let lines = logs.flat_map(|(path, lines)| {
        lines
            .into_iter()
            .map(move |(time, line)| (time, path.clone(), line))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_by_key(|(time, ..)| *time);
    lines
}

#[test]
fn a_clean_stop_at_any_moment_of_a_start_up_sends_each_span_once() {
    let (mut rig, mut files) = (Rig::new(), BTreeMap::<String, String>::new());
    let lines = lines(cluster::worker(1));
    // A stop takes four seconds, so each comes in a pause that is longer.
    for run in lines.chunk_by(|(before, ..), (time, ..)| time - before < 4000) {
        for (_, path, line) in run {
            rig.append(path, line);
            *files.entry(path.clone()).or_default() += line;
        }
        let checkpoint = rig.stop();
        rig.start(checkpoint);
    }
    for _ in 0..15 {
        rig.run_for(MINUTE - 4 * SECOND);
        let checkpoint = rig.stop();
        rig.start(checkpoint);
    }
    assert_eq!(rig.sent.count("name: \"cluster start\""), 1);
    let files: Vec<_> = files.iter().map(|(name, all)| (&**name, &**all)).collect();
    rig.assert_gives(&files);
}

#[test]
fn a_clean_stop_while_pods_start_changes_none_of_their_traces() {
    let packed = std::fs::File::open("tests/fixtures/real-node/pods/journal.log.zst").unwrap();
    let journal = String::from_utf8(zstd::decode_all(packed).unwrap()).unwrap();
    let of_pods = journal
        .split_inclusive('\n')
        .skip_while(|line| !line.contains("shop/"));
    let (mut rig, lines) = (Rig::new(), Vec::from_iter(of_pods));
    // The minute and the tens of seconds of `2026-12-31T15:41:21`.
    for part in lines.chunk_by(|a, b| a[..18] == b[..18]) {
        rig.append("journal.log", part.concat());
        let checkpoint = rig.stop();
        rig.start(checkpoint);
    }
    rig.run_for(30 * MINUTE);
    let replayed = Replay::new([rig.path("journal.log")]).summary().unwrap();
    assert!(replayed.to_json().contains("run init container"));
    for step in [
        "run init container",
        "wait for scheduling",
        "pod waits-for-volume",
        "pod never-starts",
    ] {
        assert!(rig.sent.count(&format!("name: \"{step}\"")) > 0, "{step}");
    }
    assert_eq!(rig.sent.count("name: \"pod waits-for-init\""), 1);
}

#[test]
fn a_fault_that_later_kills_another_program_is_told_again() {
    let mut rig = Rig::new();
    for (minute, program) in [(0, "kube-scheduler"), (14, "kube-apiserver")] {
        for attempt in 0..4 {
            let (time, pid) = (
                format!("10:{minute:02}:{attempt}0.000000"),
                100 + minute + attempt,
            );
            let line = format!(
                "2026-03-04T{time}+00:00 cp-1 {program}[{pid}]: E0304 {time} {pid} run.go:72] \"command failed\" \
                 err=\"open /etc/kubernetes/pki/{program}.crt: no such file or directory\"\n"
            );
            rig.append("journal.log", line);
        }
    }
    rig.run_for(MINUTE);
    let told = Vec::from_iter(
        rig.merge
            .take_causes()
            .into_iter()
            .map(|one| one.cause.root),
    );
    assert_eq!(
        Vec::from_iter(told.iter().map(|root| root.who.name)),
        ["kube-scheduler", "kube-apiserver"]
    );
    assert_eq!(told[0].fault.id, told[1].fault.id);
}
