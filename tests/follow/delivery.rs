//! Back ends that are down, refuse or lose their answer, and signals at awkward moments.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tonic::Code;

use crate::follower::{Follower, Node, append, requests, wait_until};
use crate::otlp::{FlatSpan, assert_same_spans};
use crate::server::{PROTOCOLS, Protocol::Http, Reply, Server};
use crate::workload::{SECOND, START, boot, request, zap};

const UNAVAILABLE: Reply = Reply::Fail(Code::Unavailable, 503, "down");

fn server_that_is_down() -> (Server, Arc<AtomicBool>) {
    let is_up = Arc::new(AtomicBool::new(false));
    let switch = is_up.clone();
    let server = Server::start(Http, move |_, _| match is_up.load(Relaxed) {
        true => Reply::Accept,
        false => UNAVAILABLE,
    });
    (server, switch)
}

#[test]
fn lines_that_come_after_the_start_arrive_over_either_protocol() {
    for protocol in PROTOCOLS {
        let (node, server) = (Node::new(), Server::accepting(protocol));
        let destination = ["--endpoint", &server.url, "--protocol", protocol.name()];
        let follower = Follower::start(node.command().args(destination));
        follower.event("started");
        node.write(&requests(0..3));
        follower.wait_for("spans_sent_total", 15);
        assert_eq!(follower.metric("records_read_total"), 3.0);
        follower.terminate().succeeded();
        assert_same_spans(&server.accepted(), &node.expected());
    }
}

#[test]
fn a_backlog_outlasts_a_server_that_fails_for_a_while() {
    let node = Node::with_log(&requests(0..3));
    let server = Server::start(Http, |earlier, _| match earlier {
        0 | 1 => Reply::Page(500),
        2 | 3 => Reply::Page(408),
        4..=6 => Reply::Fail(Code::InvalidArgument, 400, "no"),
        7..=11 => Reply::Page(413),
        _ => Reply::Accept,
    });
    let follower = node.follow(&server.url);
    follower.wait_for("spans_sent_total", 15);
    follower.terminate().succeeded();
    assert_same_spans(&server.accepted(), &node.expected());
}

#[test]
fn only_a_span_that_is_refused_while_others_are_accepted_is_given_up() {
    let node = Node::with_log(&requests(0..3));
    let bad = node.expected().swap_remove(7);
    let server = Server::start(Http, move |_, spans| match spans.contains(&bad) {
        true => Reply::Page(500),
        false => Reply::Accept,
    });
    let follower = node.follow(&server.url);
    follower.wait_for("spans_sent_total", 14);
    follower.wait_for("spans_rejected_total", 1);
    assert_eq!(follower.metric("spans_rejected_total"), 1.0);
    follower.terminate().failed();
}

#[test]
fn a_kill_before_the_acknowledgement_loses_nothing() {
    let (node, (server, is_up)) = (Node::with_log(&requests(0..3)), server_that_is_down());
    let follower = node.follow(&server.url);
    wait_until("three attempts", || server.received().len() >= 3);
    drop(follower);
    is_up.store(true, Relaxed);
    node.follow(&server.url).terminate().succeeded();
    assert_same_spans(&server.accepted(), &node.expected());
}

#[test]
fn a_kill_after_the_checkpoint_sends_nothing_again() {
    let (node, server) = (Node::with_log(&requests(0..3)), Server::accepting(Http));
    let follower = node.follow(&server.url);
    follower.wait_for("spans_sent_total", 15);
    follower.wait_for("checkpoints_saved_total", 1);
    drop(follower);
    node.write(&requests(3..4));
    node.follow(&server.url).terminate().succeeded();
    assert_same_spans(&server.accepted(), &node.expected());
}

#[test]
fn an_outage_stops_the_reading_but_neither_the_health_nor_the_causes() {
    let text = requests(0..5000);
    let (node, (server, is_up)) = (Node::with_log(&text), server_that_is_down());
    let follower = node.follow(&server.url);
    follower.wait_for("spans_pending", 1000);
    // An export would have given up on a server that stayed silent for this long.
    follower.wait_for("lag_seconds", 6);
    assert!(follower.metric("bytes_read_total") < text.len() as f64);
    assert!(follower.metric("spans_pending") < 10_000.0);
    assert!(follower.get("/healthz").starts_with("HTTP/1.1 200"));
    assert!(!node.path("checkpoint").exists());

    // A cause is told all the same, and once. Its trace follows when the back end is up.
    let alarm = |time| zap(time, "alarm raised", r#","alarm":"NOSPACE""#).replace("info", "warn");
    let later = START + 1_000_000 * SECOND;
    append(
        &node.path("logs/etcd.log"),
        alarm(later) + &alarm(later + 30 * SECOND),
    );
    let cause = r#"causes_total{cause="etcd-db-full"}"#;
    follower.wait_for(cause, 1);

    is_up.store(true, Relaxed);
    follower.wait_for("spans_sent_total", 25_001);
    let trace = follower.event("a trace shows the cause")["trace_id"].clone();
    let is_its = |flat: &FlatSpan| trace == const_hex::encode(&flat.span.trace_id);
    wait_until("its trace", || server.accepted().iter().any(is_its));
    assert_eq!(follower.metric(cause), 1.0);
    wait_until("no lag", || follower.metric("lag_seconds") < 5.0);
    follower.terminate().succeeded();
}

#[test]
fn a_back_end_that_has_never_answered_is_waited_for() {
    // Bound but not listening: nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let node = Node::with_log(&requests(0..1));
    let follower = node.follow(&format!("http://{}", socket.local_addr().unwrap()));
    let warning = follower.event("retrying");
    assert!(warning["message"].as_str().unwrap().ends_with("; retrying"));
}

#[test]
fn a_lost_answer_and_a_request_to_wait_are_retried() {
    let server = Server::start(Http, |earlier, _| match earlier {
        0 => Reply::HangUp,
        1 => Reply::RetryAfter(1),
        _ => Reply::Accept,
    });
    let node = Node::with_log(&requests(0..1));
    let follower = node.follow(&server.url);
    follower.wait_for("spans_sent_total", 5);
    let received = server.received();
    assert_eq!(received.len(), 3);
    for request in received {
        assert_same_spans(&request.spans, &node.expected());
    }
}

#[test]
fn rejected_spans_are_counted_and_never_sent_again() {
    let server = Server::start(Http, |_, _| Reply::Partial(2, "too old"));
    let node = Node::with_log(&requests(0..1));
    let follower = node.follow(&server.url);
    assert_eq!(follower.event("rejected spans")["spans"], 2);
    assert_eq!(follower.metric("spans_rejected_total"), 2.0);
    follower.terminate().failed().saying("too old");
    node.follow(&server.url).terminate().succeeded();
    assert_eq!(server.received().len(), 1);
}

#[test]
fn bad_credentials_end_it_with_the_spans_kept_and_the_secret_hidden() {
    let refusal = Reply::Fail(Code::Unauthenticated, 401, "bad token hunter2-hunter2");
    let server = Server::start(Http, move |_, _| refusal);
    let node = Node::with_log(&requests(0..3));
    let mut command = node.command();
    command.env("OTEL_EXPORTER_OTLP_HEADERS", "x-token=hunter2-hunter2");
    let follower = Follower::start(command.args(["--endpoint", &server.url]));
    let run = follower.exit().failed().saying("bad token");
    assert!(!run.stderr.contains("hunter2"));

    let server = Server::accepting(Http);
    node.follow(&server.url).terminate().succeeded();
    assert_same_spans(&server.accepted(), &node.expected());
}

#[test]
fn sigterm_in_a_boot_saves_it_whether_the_back_end_is_up_or_down() {
    let lines: Vec<_> = (boot(START).into_iter().map(|(_, line)| line)).collect();
    for was_up in [true, false] {
        let (server, is_up) = server_that_is_down();
        is_up.store(was_up, Relaxed);
        let node = Node::with_log(&(lines[..5].concat() + &request(START + 7 * SECOND, 1)));
        let drain = if was_up { "100s" } else { "1s" };
        let arguments = ["--endpoint", &server.url, "--drain-for", drain];
        let follower = Follower::start(node.command().args(arguments));
        wait_until("the request", || !server.received().is_empty());
        let run = follower.terminate();
        match was_up {
            true => assert_eq!((run.code, server.accepted().len()), (Some(0), 5)),
            false => drop(run.failed().saying("the deadline passed")),
        }

        is_up.store(true, Relaxed);
        node.write(&lines[5..].concat());
        node.follow(&server.url).terminate().succeeded();
        let mut expected = node.expected();
        // That stays open for a minute, in case another boot joins it.
        let open = expected
            .iter()
            .find(|flat| flat.span.name == "bootstrap")
            .unwrap()
            .span
            .trace_id
            .clone();
        expected.retain(|flat| flat.span.trace_id != open);
        assert_same_spans(&server.accepted(), &expected);
    }
}

#[test]
fn metrics_alone_count_what_a_replay_finds() {
    let node = Node::new();
    // A later line ends every stall and boot.
    let later = "I1225 13:00:00.000000       1 trace.go:236] Trace[1]: \"Get\" url:/api (25-Dec-2026 12:59:59.400) (total time: 600ms):\nTrace[1]: [600ms] [600ms] END\n";
    node.write(&(std::fs::read_to_string("examples/cluster-1.29/apiserver.log").unwrap() + later));
    let replay = crate::otlp::run(
        std::process::Command::new(crate::follower::BINARY)
            .args(["show", "--format", "json"])
            .arg(node.path("logs")),
    );
    let replay: serde_json::Value = serde_json::from_str(&replay.succeeded().stdout).unwrap();
    let follower = Follower::start(node.command().arg("--metrics-only"));
    follower.wait_for(
        "stalls_total",
        replay["totals"]["stalls"].as_u64().unwrap() as usize,
    );
    let is_near = |metric, ms: &serde_json::Value| {
        ms.as_f64().unwrap() > 0.0
            && (1e3 * follower.metric(metric) - ms.as_f64().unwrap()).abs() < 0.01
    };
    assert!(is_near(
        "stall_seconds_total",
        &replay["totals"]["stall_ms"]
    ));
    let boot = r#"boot_duration_seconds_sum{component="kube-apiserver",outcome="ready"}"#;
    assert!(is_near(
        boot,
        &replay["bootstraps"][0]["boots"][0]["duration_ms"]
    ));
    assert!(follower.metric("slow_requests_total") > 0.0);
    follower.terminate().succeeded();
}
