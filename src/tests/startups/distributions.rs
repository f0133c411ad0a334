//! k3s, RKE2, MicroK8s and CRI-O.

use super::*;

fn logrus(node: &mut Journal, time: i64, tag: &str, message: &str) {
    let line = format!("time=\"{}\" level=info msg={message:?}", rfc3339(time));
    node.line(time, tag, &line);
}

#[test]
fn an_agent_that_cannot_join_waits_for_its_server() {
    let mut node = Journal::new("agent-1");
    logrus(
        &mut node,
        100,
        "k3s[7]",
        "Starting k3s agent v1.31.8+k3s1 (33)",
    );
    for count in 0..50 {
        logrus(
            &mut node,
            1100 + count * 2000,
            "k3s[7]",
            "failed to get CA certs: EOF",
        );
    }
    let found = findings(&[node.file()]);
    assert_eq!(only(&found).outcome, "unknown");
    assert_eq!(
        stages(only(&found)),
        ["not logged@agent-1 1000", "wait for server@agent-1 98000"]
    );
    assert_eq!(
        only(&found).critical_path[1].error,
        "failed to get CA certs: EOF"
    );
}

#[test]
fn the_kubelet_of_rke2_is_on_the_node_whose_folder_is_nearest() {
    let files = ["a", "b"]
        .into_iter()
        .zip([0, 50])
        .flat_map(|(name, late)| {
            let mut node = Journal::new(name);
            logrus(
                &mut node,
                100,
                "rke2[7]",
                "Starting rke2 agent v1.31.8+rke2r1 (33)",
            );
            let kubelet = [
                (5000, r#""Kubelet version" kubeletVersion="v1.31.8""#),
                (5100, r#""Started kubelet""#),
                (
                    5200,
                    &format!(r#""Successfully registered node" node="{name}""#),
                ),
                (
                    9100,
                    r#""Fast updating node status as it just became ready""#,
                ),
            ];
            let kubelet = kubelet.map(|(time, message)| klog(time + late, 9, message) + "\n");
            [
                (format!("{name}/journald/rke2-agent.log"), node.file().1),
                (
                    format!("{name}/rke2/agent-logs/kubelet.log"),
                    kubelet.concat(),
                ),
            ]
        });
    let found = findings(&files.collect::<Vec<_>>());
    assert_eq!(
        (only(&found).nodes.len(), only(&found).ready_ms),
        (2, Some(9050.0))
    );
    assert_eq!(milestone(only(&found), "a", "node_ready"), Some(9100.0));
}

#[test]
fn kubelite_is_in_the_zone_of_its_runtime() {
    const AHEAD: i64 = 19_800_000;
    const TAG: &str = "microk8s.daemon-kubelite[7]";
    let (mut runtime, mut kubelite) = (Journal::new("vm"), Journal::new("vm"));
    runtime.containerd(AHEAD + 100, "starting containerd version=v1.6.28");
    runtime.containerd(AHEAD + 150, "containerd successfully booted in 0.05s");
    kubelite.systemd(
        AHEAD + 1000,
        "Started Service for snap application microk8s.daemon-kubelite.",
    );
    kubelite.line(AHEAD + 3000, TAG, "Starting kubelite");
    for (time, message) in [
        (3100, "external host was not specified, using 192.0.2.1"),
        (4000, "Serving securely on [::]:16443"),
        (5000, "Starting Kubelet"),
        (5010, r#""Kubelet version" kubeletVersion="v1.29.9""#),
        (5100, r#""Started kubelet""#),
        (5200, r#""Successfully registered node" node="vm""#),
        (
            9100,
            r#""Fast updating node status as it just became ready""#,
        ),
    ] {
        kubelite.line(AHEAD + time, TAG, &klog(AHEAD + time, 7, message));
    }
    let found = Findings::of(&[
        (
            "snap.microk8s.daemon-containerd/journal.log",
            &runtime.file().1.replace("Z\"", "+05:30\""),
        ),
        (
            "snap.microk8s.daemon-kubelite/journal.log",
            &kubelite.file().1,
        ),
    ]);
    assert_eq!(
        (&only(&found).start, only(&found).ready_ms),
        (&rfc3339(100), Some(9000.0))
    );
}

#[test]
fn the_calls_to_crio_make_pods() {
    const POD: &str = "kube-system/etcd-cp-1";
    let mut node = Journal::new("cp-1");
    node.start_kubelet(100, 200);
    for (time, message) in [
        (200, format!("Running pod sandbox: {POD}/POD")),
        (
            1200,
            format!("Ran pod sandbox 0cc10cc10cc1 with infra container: {POD}/POD"),
        ),
        (1200, format!("Creating container: {POD}/etcd")),
        (3200, format!("Created container 08c508c508c5: {POD}/etcd")),
        (3200, "Starting container: 08c508c508c5".into()),
        (
            3300,
            "Started container PID=7 containerID=08c508c508c5".into(),
        ),
    ] {
        logrus(&mut node, time, "crio[9]", &message);
    }
    let found = findings(&[node.file()]);
    assert_eq!(
        milestone(only(&found), "cp-1", "etcd_container_started"),
        Some(3300.0)
    );
    #[rustfmt::skip]
    assert_eq!(stages(only(&found))[1..], [
        "create etcd's sandbox@cp-1 1000", "create etcd's container@cp-1 2000", "start etcd's pod@cp-1 100",
    ]);
}

#[test]
fn each_run_of_kubelite_dies_once_and_takes_its_kubelet_along() {
    let mut node = Journal::new("vm");
    for (pid, start) in [(7, 500), (8, 2600), (9, 4700)] {
        let tag = format!("microk8s.daemon-kubelite[{pid}]");
        let at = |time, message| klog(start + time, pid, message);
        node.systemd(
            start,
            "Started Service for snap application microk8s.daemon-kubelite.",
        );
        node.line(start + 10, &tag, "Starting kubelite");
        node.line(start + 1900, &tag, &at(1900, "Starting Kubelet"));
        node.line(
            start + 1950,
            &tag,
            &at(1950, r#""Kubelet version" kubeletVersion="v1.29.9""#),
        );
        node.line(start + 1990, &tag, "Error: no conntrack");
        node.line(
            start + 2000,
            &tag,
            &at(2000, "Proxy exited").replacen('I', "F", 1),
        );
    }
    let found = findings(&[node.file()]);
    let cluster = only(&found);
    assert_eq!(cluster.failure.as_ref().unwrap().attempts, 3);
    assert_eq!(cluster.critical_path[0].name, "start kubelite (failing)");
    let works = cluster.nodes[0].work.iter();
    let kubelets: Vec<_> = works.filter(|work| work.name == "kubelet boot").collect();
    assert_eq!(kubelets.len(), 3);
    assert!(
        kubelets.iter().all(|work| work.duration_ms <= 50.0),
        "{kubelets:?}"
    );
}
