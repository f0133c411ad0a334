//! Boots of a real kubeadm node, as `tests/node/run.sh` records them.

use std::fs::File;
use std::path::PathBuf;

use regex::Regex;
use serde_json::Value;

use crate::harness::{MS, Spans, items, nanos, summary};

/// Each fault, with words of the answer and the longest stage of the start-up.
#[rustfmt::skip]
const FAULTS: [(&str, &str, &str); 9] = [
    ("swap-on", "running with swap on is not supported", "start kubelet (failing)"),
    ("bad-flag", "kube-apiserver on cp-1 failed", "start API (failing)"),
    ("port-in-use", "address already in use", "start API (failing)"),
    ("certificate-expired", "kubelet on cp-1 failed", "start kubelet (failing)"),
    ("disk-full", "failed to create WAL", "start etcd (failing)"),
    ("oom-kill", "kube-apiserver on cp-1 failed", "start API (failing)"),
    ("runtime-down", "The node could not run pods", "register node"),
    ("image-pull-failure", "kube-apiserver on cp-1 failed", "start API (failing)"),
    ("cni-not-ready", "No line shows that node cp-1 was Ready", "wait for pod network"),
];

fn recording(name: &str) -> String {
    let fresh = std::env::var_os("KUBE_RETRACE_RECORDINGS");
    let folder = fresh.map_or("tests/fixtures/real-node".into(), PathBuf::from);
    folder.join(name).to_str().unwrap().to_owned()
}

fn replay(name: &str) -> Value {
    let logs = recording(&format!("{name}.tar.zst"));
    // This checks the shape of every trace.
    assert!(!Spans::of_paths(&[&logs]).all.is_empty());
    summary(&[&logs], "")
}

fn journal(name: &str) -> String {
    let archive = File::open(recording(&format!("{name}.tar.zst"))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut archive = tar::Archive::new(zstd::Decoder::new(archive).unwrap());
    archive.unpack(folder.path()).unwrap();
    std::fs::read_to_string(folder.path().join("logs/journal.log")).unwrap()
}

fn stages(startup: &Value) -> impl Iterator<Item = (&str, f64)> {
    let path = items(&startup["critical_path"]).iter();
    path.map(|one| {
        (
            one["name"].as_str().unwrap(),
            one["duration_ms"].as_f64().unwrap(),
        )
    })
}

fn has_fatal_outside_a_boot(summary: &Value) -> bool {
    let mut verdict = items(&summary["verdict"]).iter();
    verdict.any(|one| one["topic"] == "fatal")
}

fn longest_stage(startup: &Value) -> &str {
    stages(startup)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap()
        .0
}

#[test]
fn each_milestone_is_within_a_second_of_the_nodes_own_record() {
    let summary = replay("healthy");
    let milestones = items(&summary["clusters"][0]["nodes"][0]["milestones"]);
    let truth = std::fs::read_to_string(recording("healthy.truth.txt")).unwrap();
    assert_eq!((milestones.len(), truth.lines().count()), (7, 7));
    for line in truth.lines() {
        let [name, source, time] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let found = milestones.iter().find(|one| one["name"] == name).unwrap();
        let error = nanos(found["time"].as_str().unwrap()) - nanos(time);
        println!("{name}: {:+.1} ms from {source}", error as f64 / MS as f64);
        assert!(error.abs() <= 1000 * MS, "{name}");
    }
}

#[test]
fn a_healthy_boot_is_explained_and_has_no_cause() {
    let summary = replay("healthy");
    let [startup] = items(&summary["clusters"]) else {
        panic!("not one start-up");
    };
    let unlogged = stages(startup).filter(|(name, _)| *name == "not logged");
    let unlogged: f64 = unlogged.map(|(_, length)| length).sum();
    let explained = 1.0 - unlogged / startup["duration_ms"].as_f64().unwrap();
    println!("explained: {:.0}%", 100.0 * explained);
    assert!(explained >= 0.8);
    assert_eq!(startup["outcome"], "ready");
    assert_eq!(items(&summary["causes"]), [] as [Value; 0]);
    // The controller manager may get its lease a moment before the API that it waited for is ready.
    assert_eq!(longest_stage(startup), "start API");
    // The kubelet exits until kubeadm has configured it.
    assert!(!has_fatal_outside_a_boot(&summary));
}

#[test]
fn each_injected_fault_is_the_only_cause() {
    let mut wrong = Vec::new();
    for (fault, words, stage) in FAULTS {
        let summary = replay(fault);
        let causes: Vec<_> = items(&summary["causes"])
            .iter()
            .map(|one| one["id"].as_str().unwrap())
            .collect();
        let (answer, longest) = (
            summary["answer"].as_str().unwrap(),
            longest_stage(&summary["clusters"][0]),
        );
        println!("{fault}: {causes:?}, most time in \"{longest}\"");
        if causes != [fault] || !answer.contains(words) || longest != stage {
            wrong.push(format!("{fault}: {answer}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn errors_of_the_boot_before_are_no_effect_of_this_ones_fault() {
    for fault in ["port-in-use", "certificate-expired"] {
        let text = replay(fault)["causes"][0]["text"].to_string();
        assert!(text.contains("cp-1") && !text.contains("coredns"), "{text}");
    }
}

#[test]
fn a_kill_that_the_kernel_logs_twice_is_one_exit() {
    let summary = replay("oom-kill");
    let attempts = &summary["clusters"][0]["failure"]["attempts"];
    let text = summary["causes"][0]["text"].to_string();
    assert!(text.contains(&format!("exited {attempts} times")), "{text}");
}

#[test]
fn a_failure_cites_the_line_that_it_quotes() {
    let summary = replay("disk-full");
    let startup = &summary["clusters"][0];
    assert_eq!(startup["failure"]["component"], "etcd");
    assert_eq!(startup["line"], summary["causes"][0]["lines"][0]);
    // The kubelet has deleted the logs of the earlier runs, but containerd's lines count them.
    assert!(startup["failure"]["attempts"].as_u64().unwrap() > 1);
    // Go's own copy of the panic is the same death.
    assert!(!has_fatal_outside_a_boot(&summary));
}

#[test]
fn a_journal_gives_its_cause_without_the_host_or_the_date() {
    let journal = journal("swap-on");
    let front = Regex::new(r"(?m)^(\S+) cp-1 ").unwrap();
    let read = |form: &str| summary(&["-"], &*front.replace_all(&journal, form));
    let length = |summary: &Value| summary["clusters"][0]["duration_ms"].clone();
    assert_eq!(length(&read("$1 ")), length(&read("$0")));
    // `--no-hostname`, `-o short-monotonic` and `-o short-unix`
    for form in ["$1 ", "[   12.000000] cp-1 ", "1798587199.000000 cp-1 "] {
        let cause = &read(form)["causes"][0];
        assert_eq!(cause["id"], "swap-on", "{form}");
        assert!(!cause["text"].to_string().contains("reach"), "{cause}");
    }
}

#[test]
fn a_healthy_boot_has_not_failed_wherever_its_journal_ends() {
    let journal = journal("healthy");
    let lines: Vec<_> = journal.split_inclusive('\n').collect();
    let first_exit = lines
        .iter()
        .position(|line| line.contains("config.yaml: no such file"));
    for end in (first_exit.unwrap() + 1..lines.len()).step_by(13) {
        let summary = summary(&["-"], lines[..end].concat().as_str());
        let answer = &summary["answer"];
        assert_ne!(
            summary["clusters"][0]["outcome"], "failed",
            "{end}: {answer}"
        );
        assert_eq!(items(&summary["causes"]), [] as [Value; 0], "{end}");
        assert!(!answer.to_string().contains("kubelet"), "{end}: {answer}");
    }
}

#[test]
fn a_workers_fault_does_not_explain_a_harmless_error_elsewhere() {
    let worker = journal("swap-on").replace("cp-1", "worker-1");
    let summary = summary(&[&recording("healthy.tar.zst"), "-"], worker.as_str());
    let cause = &summary["causes"][0];
    assert_eq!(
        (&cause["id"], &cause["node"]),
        (&"swap-on".into(), &"worker-1".into())
    );
    assert!(!cause["text"].to_string().contains("coredns"), "{cause}");
}

#[test]
fn a_runtime_that_was_stopped_is_down_from_the_signal() {
    let cause = &replay("runtime-down")["causes"][0];
    assert!(
        cause["text"]
            .to_string()
            .contains("containerd had been told to stop"),
        "{cause}"
    );
    assert!(cause["duration_ms"].as_f64().unwrap() > 55_000.0, "{cause}");
}

#[test]
fn what_the_boot_before_did_is_told_with_its_date() {
    let summary = replay("certificate-expired");
    let dated = Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    let boot = items(&summary["verdict"])
        .iter()
        .find(|one| one["topic"] == "boot");
    assert!(
        dated.is_match(&boot.unwrap()["text"].to_string()),
        "{boot:?}"
    );
    assert!(!summary["verdict"].to_string().contains("at +"));
}
