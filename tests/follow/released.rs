//! Checkpoints that the release 138711a wrote. They stand for those on users' nodes, so they are
//! never made again.
//!
//! Each followed an example's journal and pod logs in `/var/log/node`, cut at a time of day. The
//! `.sent` file beside it has the id and the name of each span that was sent before the stop.

use std::fs;
use std::time::{Duration, SystemTime};

use prost::Message;

use crate::follower::{Follower, Node, append};
use crate::otlp::{FlatSpan, parse_lines};

const FIXTURES: &str = "tests/fixtures/released/138711a";
const LOGS: [&str; 5] = [
    "journal.log",
    "etcd.log",
    "kube-apiserver.log",
    "kube-controller-manager.log",
    "kube-scheduler.log",
];

/// At 23:33:46.5 the static pods run, and the API is not ready.
#[test]
fn one_from_the_boot_of_the_api_is_resumed() {
    assert_resumes("api-boot", "kubeadm-1.34");
}

/// At 23:34:05.3 the node is Ready, and the containers of DNS are being started.
#[test]
fn one_from_the_end_of_a_start_up_is_resumed() {
    assert_resumes("node-ready", "kubeadm-1.34");
}

/// At 23:55:09 the kubelet has exited twice.
#[test]
fn one_from_a_crash_loop_of_the_kubelet_is_resumed() {
    assert_resumes("kubelet-crash-loop", "disk-full-1.34");
}

/// At 23:56:13 etcd has failed four times, and the apiserver has given up.
#[test]
fn one_from_a_crash_loop_of_etcd_is_resumed() {
    assert_resumes("etcd-crash-loop", "disk-full-1.34");
}

/// Over the whole logs, `follow` must send exactly those spans of a replay that were still unsent.
fn assert_resumes(fixture: &str, example: &str) {
    let node = Node::new();
    // After an hour of silence, nothing is still open.
    let written = SystemTime::now() - Duration::from_secs(3600);
    for name in LOGS {
        let text = fs::read(format!("examples/{example}/{name}")).unwrap();
        let file = append(&node.path("logs").join(name), text);
        file.set_modified(written).unwrap();
    }
    let stored = fs::read(format!("{FIXTURES}/{fixture}.checkpoint")).unwrap();
    let folder = node.path("logs").canonicalize().unwrap();
    let moved = moved_to(folder.to_str().unwrap(), &stored);
    fs::write(node.path("checkpoint"), moved).unwrap();

    let arguments = ["--output", "spans", "--drain-for", "100s", "--strict"];
    let follower = Follower::start(node.command().args(arguments));
    assert_eq!(follower.event("started")["from_checkpoint"], true);
    // That release kept no evidence, so a failure that was under way lacks its cause. That is said.
    let run = follower.terminate();
    if fixture == "etcd-crash-loop" {
        assert!(
            run.code == Some(1) && run.stderr.contains("old_checkpoint"),
            "{}",
            run.stderr
        );
    } else {
        run.succeeded();
    }

    let sent = fs::read_to_string(format!("{FIXTURES}/{fixture}.sent")).unwrap();
    let mut resumed = parse_lines(&fs::read_to_string(node.path("spans")).unwrap());
    let mut expected = node.expected();
    // That release kept no lines for a pod's own trace, so one that was starting is drawn from there on.
    for spans in [&mut resumed, &mut expected] {
        let pods = spans.iter().filter(|flat| {
            flat.span.parent_span_id.is_empty() && flat.span.name.starts_with("pod ")
        });
        let pods = Vec::from_iter(pods.map(|flat| flat.span.trace_id.clone()));
        spans.retain(|flat| !pods.contains(&flat.span.trace_id));
    }
    let shape = |flat: &FlatSpan| (flat.span.name.clone(), flat.span.start_time_unix_nano);
    // Inferred spans may have other ids than that release gave them, and the evidence for a cause is not stored.
    for flat in expected.iter().filter(|flat| {
        !flat
            .span
            .attributes
            .iter()
            .any(|pair| pair.key == "retrace.why")
            || flat.span.parent_span_id.is_empty() && flat.span.name != "etcd ran out of disk space"
    }) {
        let was_sent = sent.contains(&const_hex::encode(&flat.span.span_id));
        let is_resumed = resumed.iter().any(|other| shape(other) == shape(flat));
        assert!(was_sent || is_resumed, "{} is lost", flat.span.name);
    }
    for flat in &resumed {
        // That release sent a pod as a trace of its own, so it comes again under its node.
        assert!(
            !flat.span.parent_span_id.is_empty()
                || !sent.contains(&const_hex::encode(&flat.span.span_id)),
            "{} is sent again",
            flat.span.name
        );
        assert!(
            expected.iter().any(|other| shape(other) == shape(flat)),
            "{} is false",
            flat.span.name
        );
    }
    assert!(resumed.iter().any(|flat| flat.span.name == "cluster start"));
}

/// The checkpoint with its logs in another folder. All else stays as the release encoded it.
fn moved_to(folder: &str, stored: &[u8]) -> Vec<u8> {
    let mut file = File::decode(stored).unwrap();
    let mut checkpoint = Checkpoint::decode(&*file.content).unwrap();
    for encoded in &mut checkpoint.logs {
        let name = Log::decode(&**encoded).unwrap().name;
        let moved = Log {
            folder: folder.to_owned(),
            name: name.replace("/var/log/node", folder),
        };
        // Of two values for a field, the last counts.
        encoded.extend(moved.encode_to_vec());
    }
    file.content = checkpoint.encode_to_vec();
    file.checksum = blake3::hash(&file.content).as_bytes().to_vec();
    file.encode_to_vec()
}

/// This and the next two are the outer messages of `proto/checkpoint.proto`.
#[derive(Message)]
struct File {
    #[prost(string, tag = "1")]
    format: String,
    #[prost(uint32, tag = "2")]
    version: u32,
    #[prost(bytes, tag = "3")]
    content: Vec<u8>,
    #[prost(bytes, tag = "4")]
    checksum: Vec<u8>,
}

#[derive(Message)]
struct Checkpoint {
    #[prost(bytes, tag = "1")]
    settings: Vec<u8>,
    #[prost(bytes, repeated, tag = "2")]
    logs: Vec<Vec<u8>>,
    #[prost(bytes, tag = "3")]
    evidence: Vec<u8>,
    #[prost(bytes, tag = "4")]
    assembly: Vec<u8>,
    #[prost(bytes, repeated, tag = "5")]
    linkable: Vec<Vec<u8>>,
}

#[derive(Message)]
struct Log {
    #[prost(string, tag = "1")]
    folder: String,
    #[prost(string, tag = "2")]
    name: String,
}
