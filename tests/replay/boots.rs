//! Boots, and which of them belong together.

use crate::harness::{EXAMPLE, Spans, assert_says, at, klog, names, zap};

fn start(ms: i64, version: &str) -> String {
    klog(ms, "external host was not specified, using 192.0.2.11")
        + &klog(ms + 1, &format!("Version: {version}"))
        + &klog(ms + 100, "Using reconciler: lease")
}

fn serving(ms: i64, version: &str) -> String {
    start(ms, version)
        + &klog(ms + 200, "Adding GroupVersion apps v1 to ResourceManager")
        + &klog(ms + 900, "Serving securely on [::]:6443")
        + &klog(
            ms + 2000,
            "all system priority classes are created successfully or already exist.",
        )
}

fn endpoints(ms: i64, addresses: &str) -> String {
    klog(
        ms,
        &format!("Resetting endpoints for master service \"kubernetes\" to [{addresses}]"),
    )
}

fn ready(ms: i64) -> String {
    serving(ms, "v1.30.1") + &endpoints(ms + 3000, "192.0.2.11")
}

fn failed(ms: i64) -> String {
    let refused = r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}: connection refused"#;
    start(ms, "v1.30.1")
        + &klog(ms + 200, refused)
        + &klog(
            ms + 20_100,
            "Error creating leases: context deadline exceeded",
        )
        .replacen('I', "F", 1)
}

fn spans(log: &str) -> Spans {
    Spans::new(&["--year", "2026", "-"], log)
}

fn outcomes<'a>(spans: &'a Spans, kind: &str) -> Vec<&'a str> {
    spans
        .of_kind(kind)
        .iter()
        .map(|span| span.get("retrace.outcome"))
        .collect()
}

#[test]
fn all_four_components_share_one_bootstrap() {
    let spans = Spans::of_paths(&[EXAMPLE]);
    let children = spans.children(spans.named("bootstrap"));
    assert_eq!(
        names(children),
        [
            "etcd boot",
            "kube-apiserver boot",
            "kube-scheduler boot",
            "kube-controller-manager boot",
            "stall"
        ]
    );
    assert!(
        spans
            .named("kube-apiserver boot")
            .events
            .contains(&"cache synced: node_authorizer".to_owned())
    );
    assert!(
        spans
            .named("bootstrap")
            .events
            .contains(&"Service kube-system/kube-dns".to_owned())
    );
    let settling = spans.named("settling");
    assert_eq!(
        (settling.start, &settling.links[0]),
        (spans.named("bootstrap").end, &spans.named("bootstrap").id)
    );
    let wait = spans.named("until lab is created");
    assert_eq!(
        names(spans.children(wait)),
        ["stall", "install lab.example"]
    );
    assert_eq!(
        names(spans.children(settling)),
        [
            "until lab is created",
            "Create widgets",
            "webhook widgets.lab.example"
        ]
    );
}

#[test]
fn a_crash_loop_is_one_bootstrap_with_every_attempt() {
    let spans = spans(&(failed(0) + &failed(200_000) + &ready(400_000)));
    assert_eq!(
        (outcomes(&spans, "bootstrap"), outcomes(&spans, "boot")),
        (vec!["ready"], vec!["failed", "failed", "ready"])
    );
    let first = spans.of_kind("boot")[0];
    assert_eq!(
        first.error.as_deref(),
        Some("Error creating leases: context deadline exceeded")
    );
    assert_eq!(
        names(spans.children(first)),
        ["configure", "wait for etcd", "etcd refuses connections"]
    );
}

#[test]
fn a_restart_after_ready_or_long_after_a_failure_is_a_new_bootstrap() {
    assert_eq!(
        outcomes(&spans(&(ready(0) + &ready(10_000))), "bootstrap"),
        ["ready", "ready"]
    );
    assert_eq!(
        outcomes(&spans(&(failed(0) + &ready(360_000))), "bootstrap"),
        ["failed", "ready"]
    );
}

#[test]
fn a_missing_marker_merges_two_phases() {
    let spans = spans(&ready(0));
    let phases = [
        "configure",
        "connect to etcd",
        "install APIs + prepare to serve",
        "sync caches + system priority classes",
        "RBAC and readiness",
    ];
    assert_eq!(names(spans.of_kind("phase")), phases);
}

#[test]
fn readiness_is_never_guessed() {
    let stop = klog(3000, "Shutting down kubernetes service endpoint reconciler");
    let endings = [
        String::new(),
        endpoints(3000, "192.0.2.12"),
        endpoints(3000, ""),
        stop + &endpoints(3010, "192.0.2.11"),
        // A peer left a minute later, or someone made a role binding after a restart.
        endpoints(70_000, "192.0.2.11"),
        klog(
            3000,
            "quota admission added evaluator for: rolebindings.rbac.authorization.k8s.io",
        ),
    ];
    for ending in endings {
        let spans = spans(&(serving(0, "v1.22.4") + &ending));
        let boot = spans.named("kube-apiserver boot");
        assert_eq!(
            (boot.get("retrace.outcome"), boot.end),
            ("unknown", at(2000)),
            "{ending}"
        );
    }
}

#[test]
fn last_words_without_a_stamp_fail_the_boot() {
    let spans = spans(&(start(0, "v1.20.3") + "Error: context deadline exceeded\n"));
    let boot = spans.named("kube-apiserver boot");
    assert_eq!(
        (boot.get("retrace.outcome"), boot.get("retrace.timing")),
        ("failed", "inferred")
    );
}

#[test]
fn a_boot_without_its_first_lines_is_counted_and_not_drawn() {
    let spans = spans(&ready(0).lines().skip(3).collect::<Vec<_>>().join("\n"));
    assert!(spans.all.is_empty());
    assert_says(&spans.stderr, "first lines are not in the log");
}

#[test]
fn settling_ends_at_the_last_record_within_ten_minutes() {
    let spans = spans(&(ready(0) + &klog(500_000, "a line") + &klog(700_000, "another")));
    assert_eq!(spans.named("settling").end, at(500_000));
}

#[test]
fn etcd_tells_of_its_elections_and_its_disk() {
    let log = zap(
        0,
        "starting an etcd server",
        r#""etcd-version":"3.5.12","name":"cp-1""#,
    ) + &zap(500, "serving client traffic securely", "")
        + &zap(
            9000,
            "raft.node: 1a2b3c4d5e6f7081 lost leader 9a2b3c4d5e6f7081 at term 2",
            "",
        )
        + &zap(
            9800,
            "raft.node: 1a2b3c4d5e6f7081 elected leader 1a2b3c4d5e6f7081 at term 3",
            "",
        )
        + &zap(12_000, "slow fdatasync", r#""took":"1.5s""#)
        + &zap(13_000, "finished scheduled compaction", r#""took":"20ms""#)
        + &zap(15_000, "finished defragmenting directory", r#""took":"1s""#);
    let spans = Spans::of_text(&log);
    let found: Vec<_> = spans
        .children(spans.named("settling"))
        .iter()
        .map(|span| (span.kind(), span.start, span.end))
        .collect();
    let expected = [
        ("election", 9000, 9800),
        ("fdatasync", 10_500, 12_000),
        ("compaction", 12_980, 13_000),
        ("defragmentation", 14_000, 15_000),
    ];
    assert_eq!(
        found,
        expected.map(|(kind, start, end)| (kind, at(start), at(end)))
    );
    assert!(
        crate::harness::run(&["--verbose", "-"], log)
            .stdout
            .contains("etcd waited for its disk")
    );
}

#[test]
fn a_peer_that_joins_later_is_no_sign_of_readiness() {
    let with_peer = |ms| spans(&(serving(0, "v1.30.1") + &endpoints(ms, "192.0.2.11 192.0.2.12")));
    assert_eq!(outcomes(&with_peer(2500), "boot"), ["ready"]);
    assert_eq!(outcomes(&with_peer(28_000), "boot"), ["unknown"]);
}

#[test]
fn a_boot_that_fell_silent_long_ago_absorbs_no_other() {
    let etcd = zap(0, "starting an etcd server", r#""etcd-version":"3.5.12""#)
        + &zap(9, "opened backend db", "");
    assert_eq!(
        outcomes(&spans(&(etcd + &ready(2_400_000))), "bootstrap"),
        ["unknown", "ready"]
    );
}

#[test]
fn a_clock_that_steps_back_in_a_boot_gives_no_time_to_ready() {
    let spans = spans(
        &(serving(5000, "v1.30.1")
            + &klog(5500, "all system priority classes are created")
            + &endpoints(5600, "192.0.2.11")),
    );
    assert_eq!(outcomes(&spans, "boot"), ["unknown"]);
}
