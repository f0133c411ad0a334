//! The verdict says only what the logs prove.

use crate::harness::{Spans, get, klog, run, zap};

fn verdict(log: &str) -> String {
    let summary = crate::harness::summary(&["-"], log);
    let findings = summary["verdict"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["text"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

fn etcd_start(ms: i64, name: &str) -> String {
    zap(
        ms,
        "starting an etcd server",
        &format!(r#""etcd-version":"3.5.12","name":"{name}""#),
    )
}

fn as_member(name: &str, log: &str) -> String {
    log.lines()
        .map(|line| format!("[pod/etcd-{name}/etcd] {line}\n"))
        .collect()
}

#[test]
fn a_followed_log_is_not_a_slow_request() {
    let leases = get(1, "/api/v1/nodes/a", 1000, 600) + &get(2, "/api/v1/nodes/b", 1010, 600);
    let log = leases + &get(3, "/api/v1/namespaces/a/pods/b/log", 0, 1_800_000);
    assert!(verdict(&log).starts_with("No stall. The slowest operation, Get nodes, took 600 ms."));
    assert_eq!(Spans::of_text(&log).of_kind("trace").len(), 3);
}

#[test]
fn a_webhook_that_changes_its_policy_is_reported_both_ways() {
    let failure = |ms, mode| {
        klog(
            ms,
            &format!("Failed calling webhook, failing {mode} w.example: no route"),
        )
    };
    let verdict =
        verdict(&(failure(0, "open") + &failure(1000, "closed") + &failure(2000, "closed")));
    assert!(
        verdict.contains("2 calls to webhook w.example failed closed"),
        "{verdict}"
    );
    assert!(
        verdict.contains("1 call to webhook w.example failed open"),
        "{verdict}"
    );
}

#[test]
fn an_etcd_that_closes_itself_before_its_fatal_line_has_failed() {
    let fatal = zap(9, "discovery failed", r#""error":"address in use""#).replace("info", "fatal");
    let verdict = verdict(&(etcd_start(0, "a") + &zap(5, "closing etcd server", "") + &fatal));
    assert!(
        verdict.starts_with("etcd did not come up") && verdict.contains("address in use"),
        "{verdict}"
    );
}

#[test]
fn etcd_alone_says_nothing_of_the_api_and_counts_an_election_once() {
    let member = |name: &str, ms: i64| {
        let elected = format!(
            "raft.node: {} elected leader bbbbbbbb at term 3",
            name.repeat(8)
        );
        as_member(
            name,
            &(etcd_start(ms, name)
                + &zap(ms + 500, "serving client traffic securely", "")
                + &zap(ms + 9000, &elected, "")),
        )
    };
    let verdict = verdict(&(member("a", 0) + &member("b", 20)));
    assert!(
        verdict.starts_with("All of etcd was ready by 520 ms"),
        "{verdict}"
    );
    assert!(verdict.contains("held 1 leader election"), "{verdict}");
}

#[test]
fn an_election_in_whole_seconds_is_inferred() {
    let log = "2021-03-01 10:02:01.000001 I | embed: ready to serve client requests
raft2021/03/01 10:02:01 INFO: 1a2b3c4d5e6f7081 is starting a new election at term 2
raft2021/03/01 10:02:06 INFO: raft.node: 1a2b3c4d5e6f7081 elected leader 1a2b3c4d5e6f7081 at term 3";
    let spans = Spans::of_text(log);
    let election = spans.named("leader election");
    assert_eq!(
        (
            election.get("retrace.count"),
            election.get("retrace.timing")
        ),
        ("2", "inferred")
    );
}

#[test]
fn only_a_failure_to_reach_etcd_is_called_one() {
    let answered = r#""error":"rpc error: code = Unavailable desc = etcdserver: leader changed""#;
    assert!(
        !verdict(&zap(0, "retrying of unary invoker failed", answered)).contains("could not reach")
    );
    let expired = r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}: tls: failed to verify certificate: x509: certificate has expired: current time"#;
    assert!(
        verdict(&klog(0, expired)).contains("1 failed attempt (x509: certificate has expired)")
    );
}

#[test]
fn a_panic_is_reported() {
    let shown = run(&["--verbose", "-"], klog(0, "a line") + "panic: nil map\n").stdout;
    assert!(
        shown.contains("1 fatal error") && shown.contains("panic: nil map"),
        "{shown}"
    );
}

#[test]
fn the_sentence_on_a_stall_counts_that_stall() {
    let stall: String = (0..3).map(|n| get(n, "/api/v1/nodes/a", 0, 900)).collect();
    let apart = (3..9).map(|n| get(n, "/api/v1/pods", n * 5000, 600));
    let verdict = verdict(&(stall + &apart.collect::<String>()));
    let expected = "caught 3 operations. It hit most: kubectl (3); by resource, nodes (3).";
    assert!(verdict.contains(expected), "{verdict}");
}

fn apiserver_start(ms: i64) -> String {
    klog(ms, "external host was not specified, using 192.0.2.1")
        + &klog(ms + 300, "Using reconciler: lease")
}

/// A whole boot of 2 s.
fn apiserver_boot(ms: i64) -> String {
    apiserver_start(ms)
        + &klog(ms + 1000, "Serving securely on [::]:6443")
        + &klog(
            ms + 2000,
            r#""allocated clusterIPs" service="default/kubernetes" clusterIPs={"IPv4":"10.96.0.1"}"#,
        )
}

#[test]
fn restarts_that_were_never_seen_ready_are_in_the_first_line() {
    let log = apiserver_boot(0) + &apiserver_start(10_000) + &apiserver_start(20_000);
    let shown = run(&["-"], &log).stdout;
    let expected = "The API was ready by 2.00 s, then 2 restarts not seen to be ready.";
    assert!(shown.starts_with(expected), "{shown}");
    assert!(verdict(&log).contains("started 2 times without being seen to be ready"));
}

#[test]
fn the_longest_phase_may_be_in_an_attempt_that_failed() {
    let fatal = klog(20_300, "no storage").replacen('I', "F", 1);
    let verdict = verdict(&(apiserver_start(0) + &fatal + &apiserver_boot(30_000)));
    let (lead, _) = verdict.split_once(" that failed.").expect(&verdict);
    assert!(
        lead.starts_with("The API was ready by 32.0 s. The longest phase was")
            && lead.ends_with("20.0 s, in a boot of kube-apiserver 192.0.2.1"),
        "{verdict}"
    );
}
