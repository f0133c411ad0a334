use super::*;

fn origin_of(path: &str) -> String {
    let Origin {
        node,
        namespace,
        pod,
        container,
        program,
        ..
    } = describe(path).origin;
    [node, namespace, pod, container, program]
        .map(|field| field.unwrap_or("-".into()))
        .join(" ")
}

#[test]
fn each_layout_reads_its_sample() {
    for (rank, _, sample, origin) in LAYOUTS {
        assert_eq!((describe(sample).rank, &*origin_of(sample)), (rank, origin));
    }
}

#[test]
fn the_logs_of_one_machine_share_its_folder() {
    for (folder, logs) in [
        (
            "/b/sosreport-cp-2026-01-02-abc",
            ["var/log/syslog", "sos_commands/logs/journalctl"],
        ),
        (
            "/b/cp-2026-01-02_15_04_05",
            ["journald/rke2-server", "rke2/agent-logs/kubelet.log"],
        ),
        ("/b/192.0.2.1", ["dmesg.log", "service-logs/etcd.log"]),
        ("/var/log", ["syslog", "pods/a_b_c/d/0.log"]),
    ] {
        for log in logs {
            let machine = describe(&format!("{folder}/{log}")).origin.machine;
            assert_eq!(machine.as_deref(), Some(folder), "{log}");
        }
    }
}

#[test]
fn well_known_paths_name_the_writer() {
    for (path, origin) in [
        (
            "/var/log/pods/kube-system_etcd-cp-1_0a1b/etcd/3.log.20260102-150405.gz",
            "cp-1 kube-system etcd-cp-1 etcd -",
        ),
        (
            "/var/log/pods/kube-system_etcd-0_0a1b/etcd/0.log",
            "- kube-system etcd-0 etcd -",
        ),
        (
            "/var/log/pods/tenant_etcd-main-0_0a1b/etcd/0.log",
            "- tenant etcd-main-0 etcd -",
        ),
        (
            "/a.tgz/ci-worker2/pods/demo_web-0_0a1b/web/0.log",
            "ci-worker2 demo web-0 web -",
        ),
        (
            "/m/namespaces/openshift-etcd/pods/etcd-m0/etcd/etcd/logs/rotated/0.log.20260102-150405",
            "m0 openshift-etcd etcd-m0 etcd -",
        ),
        ("/var/log/kube-apiserver.log.1", "- - - - kube-apiserver"),
        ("/zürich/podlogs/é/ü/logs/ß.txt", "- é ü ß -"),
        ("-", "- - - - -"),
    ] {
        assert_eq!(origin_of(path), origin, "{path}");
    }
}

#[test]
fn restarts_are_runs_of_one_log_in_numeric_order() {
    let [ninth, tenth] = ["/pods/a_b_c/d/9.log", "/pods/a_b_c/d/10.log"].map(describe);
    assert_eq!(ninth.log, tenth.log);
    assert!(ninth.run < tenth.run);
    assert_ne!(describe("/logs/1.log").log, describe("/logs/2.log").log);
}
