//! A checkpoint that is damaged, too new, locked or on a full disk.

use std::fs;

use crate::follower::{Follower, Node, append, requests};
use crate::otlp::{assert_same_spans, parse_lines, run};
use crate::server::{Protocol::Http, Server};

const FIXTURE: &[u8] = include_bytes!("../fixtures/checkpoint-v1");

#[test]
fn a_damaged_one_is_set_aside_and_everything_is_read() {
    let (node, server) = (Node::with_log(&requests(0..3)), Server::accepting(Http));
    let torn = &FIXTURE[..FIXTURE.len() / 2];
    fs::write(node.path("checkpoint"), torn).unwrap();
    let run = node.follow(&server.url).terminate();
    run.succeeded().saying("the checkpoint is damaged");
    assert_eq!(fs::read(node.path("checkpoint.damaged")).unwrap(), torn);
    assert_same_spans(&server.accepted(), &node.expected());
}

#[test]
fn a_newer_one_is_refused_and_left_untouched() {
    let node = Node::with_log(&requests(0..1));
    // Of two values for field 2, the version, the last counts.
    let newer = [FIXTURE, &[2 << 3, 2]].concat();
    fs::write(node.path("checkpoint"), &newer).unwrap();
    let refusal = run(node.command().args(["--output", "-"])).failed();
    assert_eq!(refusal.saying("has format 2").stdout, "");
    assert_eq!(fs::read(node.path("checkpoint")).unwrap(), newer);
}

#[test]
fn a_second_follower_is_refused() {
    let (node, server) = (Node::new(), Server::accepting(Http));
    let first = node.follow(&server.url);
    first.event("started");
    node.follow(&server.url).exit().failed().saying("is in use");
    first.terminate().succeeded();
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_keeps_the_old_one_and_the_export_going() {
    let (node, server) = (Node::with_log(&requests(0..1)), Server::accepting(Http));
    node.follow(&server.url).terminate().succeeded();
    let old = fs::read(node.path("checkpoint")).unwrap();

    std::os::unix::fs::symlink("/dev/full", node.path("checkpoint.new")).unwrap();
    let follower = node.follow(&server.url);
    let cause = follower.event("checkpoint not saved")["cause"].to_string();
    assert!(cause.contains("No space left"), "{cause}");
    node.write(&requests(1..2));
    follower.wait_for("spans_sent_total", 5);
    assert_eq!(fs::read(node.path("checkpoint")).unwrap(), old);
    assert_same_spans(&server.accepted(), &node.expected());

    fs::remove_file(node.path("checkpoint.new")).unwrap();
    follower.wait_for("checkpoints_saved_total", 1);
}

#[test]
fn an_output_file_is_added_to_after_a_torn_line() {
    let node = Node::with_log(&requests(0..1));
    let arguments = ["--output", "spans", "--drain-for", "100s"];
    let follow = || Follower::start(node.command().args(arguments)).terminate();
    follow().succeeded();
    append(&node.path("spans"), r#"{"resourceSpans":[{"reso"#);
    node.write(&requests(1..2));
    follow().succeeded();
    let written = fs::read_to_string(node.path("spans")).unwrap();
    assert_same_spans(&parse_lines(&written), &node.expected());
}
