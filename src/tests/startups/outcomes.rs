//! Each outcome but `unknown` needs evidence.

use super::*;

fn outcome(found: &Findings) -> (&str, &str) {
    (&only(found).outcome, &only(found).evidence)
}

fn failure(found: &Findings) -> (&str, &str, u64, &str) {
    let failure = only(found).failure.as_ref().unwrap();
    (
        &failure.component,
        &failure.node,
        failure.attempts,
        &failure.error,
    )
}

#[test]
fn a_ready_control_plane_is_no_ready_cluster_while_a_worker_has_not_registered() {
    let mut idle = Journal::new("worker-1");
    idle.start_runtime(100);
    idle.start_kubelet(27_000, 200);
    assert_eq!(
        outcome(&findings(&bundle(&[control_plane(), idle]))),
        ("unknown", "")
    );
}

#[test]
fn running_dns_shows_readiness_where_the_kubelet_logs_none() {
    let (path, text) = control_plane().file();
    let text: String = text
        .split_inclusive('\n')
        .filter(|line| !line.contains("became ready"))
        .collect();
    let found = findings(&[(path, text)]);
    assert_eq!(
        (outcome(&found), only(&found).ready_ms),
        (("ready", "dns-running"), Some(25_200.0))
    );
}

#[test]
fn a_kubelet_in_a_crash_loop_fails_the_start_up_with_every_attempt() {
    let mut node = Journal::new("cp-1");
    node.start_runtime(100);
    (0..300)
        .for_each(|run| node.fail_kubelet(5000 + i64::from(run) * 10_000, 200 + run, "swap is on"));
    let found = findings(&[node.file()]);
    assert_eq!(failure(&found), ("kubelet", "cp-1", 300, "swap is on"));
    assert_eq!(
        stages(only(&found))[2..],
        ["start kubelet (failing)@cp-1 2990200"]
    );
    let drawn = found
        .spans
        .iter()
        .filter(|span| span.contains("\"kubelet boot\""))
        .count();
    assert_eq!(drawn as u64 + found.problem("startup_full"), 300);
}

#[test]
fn the_run_that_registers_is_the_one_that_started() {
    let mut node = Journal::new("cp-1");
    node.start_runtime(100);
    // Until kubeadm has written its configuration, a packaged kubelet fails every ten seconds.
    node.fail_kubelet(
        1000,
        100,
        "open /var/lib/kubelet/config.yaml: no such file or directory",
    );
    node.start_kubelet(8100, 101);
    node.kubelet(
        8300,
        101,
        r#""Failed to start ContainerManager" err="no cgroup""#,
    );
    node.start_kubelet(9100, 102);
    node.register(9500, 102);
    node.start_kubelet(12_100, 103);
    node.register(12_500, 103);
    node.become_ready(13_000, 103);
    let found = findings(&[node.file()]);
    assert_eq!(outcome(&found).0, "ready");
    assert_eq!(
        milestone(only(&found), "cp-1", "kubelet_started"),
        Some(9200.0)
    );
    assert_eq!(
        milestone(only(&found), "cp-1", "node_registered"),
        Some(9500.0)
    );
    assert_eq!(
        stages(only(&found))[1..3],
        [
            "wait for kubeadm@cp-1 7950",
            "start kubelet (failing)@cp-1 1000"
        ]
    );
}

#[test]
fn a_server_whose_container_has_exited_fails_the_start_up() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(4100, 200);
    let id = node.pod(4201, "kube-system/etcd-cp-1", "etcd", 0);
    assert_eq!(outcome(&findings(&[node.file()])), ("unknown", ""));
    node.containerd(
        4530,
        &format!("received exit event container_id:\"{id}\" id:\"{id}\" pid:7 exit_status:1"),
    );
    assert_eq!(
        failure(&findings(&[node.file()])),
        ("etcd", "cp-1", 1, "its container exited with status 1")
    );
}

#[test]
fn a_late_crash_does_not_make_a_failure_of_the_run_that_worked() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(4100, 200);
    let id = node.pod(5000, "kube-system/etcd-cp-1", "etcd", 0);
    node.register(10_000, 200);
    node.containerd(
        30_000,
        &format!("received exit event container_id:\"{id}\" pid:7 exit_status:1"),
    );
    node.pod(31_000, "kube-system/etcd-cp-1", "etcd", 0);
    node.pod(35_000, "kube-system/coredns-5d78c9869d-abcde", "coredns", 0);
    let found = findings(&[node.file()]);
    let stages = stages(only(&found));
    assert!(
        stages.last().unwrap().starts_with("start DNS"),
        "{stages:?}"
    );
    assert!(!stages.concat().contains("failing"), "{stages:?}");
}

#[test]
fn a_crash_loop_is_one_stage_until_the_run_that_works() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(4100, 200);
    for start in [5000, 15_000] {
        let id = node.pod(start, "kube-system/etcd-cp-1", "etcd", 0);
        node.containerd(
            start + 1000,
            &format!("received exit event container_id:\"{id}\" pid:7 exit_status:1"),
        );
    }
    node.pod(35_000, "kube-system/etcd-cp-1", "etcd", 0);
    node.register(40_000, 200);
    let found = findings(&[node.file()]);
    assert_eq!(outcome(&found), ("unknown", ""));
    let stages = stages(only(&found));
    assert!(
        stages.contains(&"start etcd (failing)@cp-1 29700".to_owned()),
        "{stages:?}"
    );
}

#[test]
fn a_node_that_waits_for_its_network_is_never_ready() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(4100, 200);
    node.register(5000, 200);
    (1..=200).for_each(|count| {
        node.kubelet(
            count * 5000 + 1,
            200,
            "\"Container runtime network not ready\"",
        )
    });
    let found = findings(&[node.file()]);
    assert_eq!(outcome(&found), ("unknown", ""));
    assert_eq!(
        stages(only(&found))[2..],
        ["wait for pod network@cp-1 995001"]
    );
}

#[test]
fn a_runtime_or_one_death_alone_is_no_start_up() {
    let mut node = Journal::new("cp-1");
    node.containerd(100, "starting containerd version=v1.7.15");
    node.containerd(150, "containerd successfully booted in 0.05s");
    node.kubelet(5000, 200, r#""command failed" err="no""#);
    node.line(9000, "k3s[7]", "k3s is up and running");
    assert_eq!(findings(&[node.file()]).summary.clusters, []);
}

#[test]
fn the_temporary_etcd_of_k3s_is_no_readiness() {
    let mut node = Journal::new("cp-1");
    for (run, start) in [(1, 0), (2, 100_000), (3, 200_000)] {
        let (tag, at) = (format!("k3s[{run}]"), |time| rfc3339(start + time));
        node.line(
            start,
            &tag,
            &format!(
                r#"time="{}" level=info msg="Starting k3s v1.31.8+k3s1 (33)""#,
                at(0)
            ),
        );
        let etcd = [
            r#""starting an etcd server","etcd-version":"3.5.21","name":"cp-1""#,
            r#""opened backend db","path":"/var/lib/rancher/k3s/server/db/etcd-tmp/member/snap/db""#,
            r#""serving client traffic insecurely""#,
        ];
        for (time, message) in (100..).step_by(100).zip(etcd) {
            node.line(
                start + time,
                &tag,
                &format!(
                    r#"{{"level":"info","ts":"{}","caller":"a.go:1","msg":{message}}}"#,
                    at(time)
                ),
            );
        }
        if run < 3 {
            node.systemd(
                start + 90_000,
                "k3s.service: start operation timed out. Terminating.",
            );
        }
    }
    let found = findings(&[node.file()]);
    assert_eq!(found.boots(), [("etcd", "unknown"); 3]);
    assert_eq!(
        failure(&found),
        ("k3s", "cp-1", 2, "start operation timed out")
    );
    assert_eq!(stages(only(&found))[0], "start k3s (failing)@cp-1 200000");
}

#[test]
fn a_kubelet_that_is_refused_tries_to_register_until_its_last_refusal() {
    let mut refused = Journal::new("worker-1");
    refused.start_kubelet(27_000, 200);
    let refusal = r#""Unable to register node with API server" err="Unauthorized" node="worker-1""#;
    (0..100).for_each(|count| refused.kubelet(27_110 + count * 7000, 200, refusal));
    let found = findings(&[control_plane().file(), refused.file()]);
    let last = only(&found).critical_path.last().unwrap();
    assert_eq!(outcome(&found), ("unknown", ""));
    assert_eq!(
        (&*last.name, &*last.node, last.duration_ms, &*last.error),
        ("register node", "worker-1", 693_000.0, "Unauthorized")
    );
    refused.register(721_000, 200);
    let found = findings(&[refused.file()]);
    assert!(
        only(&found)
            .critical_path
            .iter()
            .all(|stage| stage.error.is_empty())
    );
}

#[test]
fn what_is_stopped_on_purpose_has_not_failed() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(4100, 200);
    let id = node.pod(4201, "kube-system/etcd-cp-1", "etcd", 0);
    node.containerd(
        8000,
        &format!("StopContainer for \"{id}\" with timeout 30 (s)"),
    );
    node.containerd(
        8100,
        &format!("received container exit event container_id:\"{id}\"  pid:7  exit_status:137"),
    );
    node.systemd(
        9000,
        "Stopping kubelet.service - kubelet: The Kubernetes Node Agent...",
    );
    node.kubelet(11_000, 200, r#""command failed" err="context canceled""#);
    assert_eq!(outcome(&findings(&[node.file()])), ("unknown", ""));
}

#[test]
fn a_failure_that_no_longer_matters_fails_nothing() {
    let mut node = Journal::new("cp-1");
    let error = "open /var/lib/kubelet/config.yaml: no such file or directory";
    (0..3).for_each(|run| node.fail_kubelet(i64::from(run) * 10_000, 100 + run, error));
    node.start_kubelet(25_000, 200);
    assert_eq!(outcome(&findings(&[node.file()])), ("unknown", ""));
    node.register(26_000, 200);
    node.systemd(27_000, "Starting Docker Application Container Engine...");
    node.systemd(28_000, "docker.service: Failed with result 'exit-code'.");
    assert_eq!(outcome(&findings(&[node.file()])), ("unknown", ""));
}

#[test]
fn a_later_restart_does_not_stretch_a_node_that_logs_no_ready_line() {
    let mut node = Journal::new("cp-1");
    node.start_kubelet(1100, 200);
    node.register(2100, 200);
    node.start_kubelet(300_100, 201);
    node.register(301_000, 201);
    assert_eq!(only(&findings(&[node.file()])).duration_ms, 1000.0);
}
