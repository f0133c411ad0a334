//! Logs of what runs on the cluster, beside the cluster's own.

use std::sync::LazyLock;

use proptest::prelude::*;

use super::findings::Findings;
use crate::model::testing::seeded;

const APISERVER: &str = include_str!("../../examples/cluster-1.29/apiserver.log");
const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");
const SCHEDULER: &str = include_str!("../../examples/cluster-1.29/scheduler.log");
const CLUSTER: [(&str, &str); 2] = [("apiserver.log", APISERVER), ("etcd.log", ETCD)];

const OTHER_ZONE: &str =
    r#"{"level":"info","ts":"2026-12-25T20:30:00.000+0800","caller":"main.go:1","msg":"hello"}"#;
const MIGRATION: &str = r#"{"level":"info","ts":"2026-12-25T11:41:30.000Z","caller":"main.go:1","msg":"Running: migrations"}
{"level":"fatal","ts":"2026-12-25T11:41:31.000Z","caller":"main.go:9","msg":"cannot read config"}"#;
const AGGREGATED: &str = r#"I1225 11:41:40.000001       1 flags.go:64] FLAG: --secure-port="5443"
I1225 11:41:41.000001       1 secure_serving.go:213] Serving securely on [::]:5443"#;
const OPERATOR: &str =
    "I1225 11:41:40.000001       1 leaderelection.go:1] successfully acquired lease shop/operator
I1225 11:49:00.000001       1 main.go:1] still here";

/// Blocks of a controller that end together, `count` each second from 11:41:45 on.
fn lists(seconds: u32, count: u32, pid: u32, length_ms: u32) -> String {
    let block = |index: u32| {
        let end = jiff::civil::time(11, 41, 45, 0)
            + jiff::SignedDuration::from_secs((index / count).into());
        let start = end - jiff::SignedDuration::from_millis(length_ms.into());
        let number = format!("Trace[{pid}{index}]:");
        format!(
            "I1225 {end:.6} {pid} trace.go:236] {number} \"Reflector ListAndWatch\" name:a (25-Dec-2026 {start:.3}) (total time: {length_ms}ms):\n\
             {number} [{length_ms}ms] [{length_ms}ms] END\n"
        )
    };
    (0..seconds * count).map(block).collect()
}

fn beside_the_cluster(logs: &[(&str, &str)]) -> Findings {
    Findings::of(&[&CLUSTER, logs].concat())
}

/// The cluster's spans are as they were, and so is what the summary says of them.
#[track_caller]
fn assert_changes_nothing(logs: &[(&str, &str)]) -> Findings {
    static ALONE: LazyLock<Findings> = LazyLock::new(|| beside_the_cluster(&[]));
    let both = beside_the_cluster(logs);
    assert_eq!(
        ALONE.boots(),
        [("etcd", "ready"), ("kube-apiserver", "ready")]
    );
    for span in &ALONE.spans {
        assert!(both.spans.contains(span), "{:?} changes {span}", logs[0].0);
    }
    let figures = |findings: &Findings| {
        let (summary, totals) = (&findings.summary, findings.summary.totals.unwrap());
        let times = (summary.start.clone(), summary.end.clone(), totals.slow_ms);
        (
            times,
            summary.bootstraps[0].ready_ms,
            totals.stalls,
            summary.clients.clone(),
        )
    };
    assert_eq!(figures(&both), figures(&ALONE));
    both
}

#[test]
fn a_workload_gives_no_zone() {
    assert_changes_nothing(&[("default/shop-1/logs.txt", OTHER_ZONE)]);
    assert_changes_nothing(&[("a.log", OTHER_ZONE)]);
}

#[test]
fn an_application_that_logs_with_zap_is_not_etcd() {
    let pod = assert_changes_nothing(&[("pods/default_shop-1_aa/shop/0.log", MIGRATION)]);
    assert_eq!(pod.problem("unrelated"), 1);
    assert_changes_nothing(&[("shop.log", MIGRATION)]);
    assert_eq!(Findings::of(&[("shop.log", MIGRATION)]).boots(), []);
}

#[test]
fn an_aggregated_apiserver_is_not_the_apiserver() {
    assert_changes_nothing(&[(
        "calico-apiserver/calico-apiserver-7d9f8b6c5-x2k4q/logs.txt",
        AGGREGATED,
    )]);
    assert_changes_nothing(&[("calico-apiserver.log", AGGREGATED)]);
}

#[test]
fn an_applications_etcd_is_exported_and_read_for_what_it_is_when_alone() {
    let log = ETCD.replace("T11:41:", "T11:42:");
    let own = [("pods/milvus_my-etcd-0_21/store/0.log", log.as_str())];
    let both = assert_changes_nothing(&own);
    let operations = |bursts: &[crate::model::finding::Burst]| {
        bursts
            .iter()
            .map(|burst| burst.operations.len())
            .sum::<usize>()
    };
    let alone = Findings::of(&own);
    assert_eq!(alone.boots(), [("etcd", "ready")]);
    assert_eq!(operations(&both.unrelated), operations(&alone.bursts));
    assert_eq!(both.unrelated[0].operations[0].process.service, "store");
}

#[test]
fn a_controllers_blocks_are_no_stall() {
    let path = "pods/argocd_argocd-controller-0_31/controller/0.log";
    let both = assert_changes_nothing(&[(path, &lists(1, 4, 7, 30_000))]);
    let own = both
        .spans
        .iter()
        .filter(|span| span.contains(r#"("service.name", "controller")"#));
    assert_eq!((own.count(), both.problem("unrelated")), (4, 4));
}

#[test]
fn a_workload_may_print_the_logs_of_another_cluster() {
    let k3s = r#"time="2026-12-25T11:41:20Z" level=info msg="Starting k3s v1.31.8+k3s1 (33429f76)"
I1225 11:41:21.000001       7 server.go:146] Version: v1.31.8+k3s1
time="2026-12-25T11:41:22Z" level=fatal msg="no space left on device"
"#;
    let kubeadm = "Your Kubernetes control-plane has initialized successfully!\n";
    let etcd = ETCD.replace("T11:41:", "T11:40:");
    let prefixed = |prefix: &str, text: &str| -> String {
        text.lines()
            .map(|line| format!("{prefix} {line}\n"))
            .collect()
    };
    let (job, vcluster) = ("pods/ci_e2e-0_aa/test/0.log", "pods/team_vc-0_aa/k3s/0.log");
    let verdict = |findings: &Findings| -> Vec<String> {
        let verdict = findings.summary.verdict.iter();
        verdict.map(|finding| finding.text.clone()).collect()
    };
    let alone = verdict(&beside_the_cluster(&[]));
    for (path, text) in [
        (job, k3s),
        (vcluster, k3s),
        ("all.txt", &prefixed("[pod/e2e-0/test]", k3s)),
        (job, kubeadm),
        ("ci/e2e-0/logs.txt", kubeadm),
        ("all.txt", &prefixed("ci e2e-0 test", k3s)),
        (job, &prefixed("kube-system etcd-ci etcd", &etcd)),
    ] {
        let both = assert_changes_nothing(&[(path, text)]);
        assert_eq!(verdict(&both), alone, "{path}: {text}");
        assert!(both.problem("unrelated") > 0, "{path}: {text}");
    }
    let k3s_alone = Findings::of(&[(vcluster, k3s)]).summary;
    assert_eq!(k3s_alone.clusters[0].outcome, "failed");
    assert_eq!(Findings::of(&[(job, kubeadm)]).summary.untimed.len(), 1);
}

#[test]
fn control_planes_of_other_distributions_are_the_clusters_own() {
    for path in [
        "pods/kube-system_etcd-manager-main-i-0a1b_21/etcd-manager/0.log",
        "pods/openshift-etcd_etcd-m0_21/etcd/0.log",
        "nodes/cp-1/store.txt",
    ] {
        let findings = Findings::of(&[CLUSTER[0], (path, ETCD)]);
        assert_eq!(findings.boots().len(), 2, "{path}");
    }
    let hosted = [
        (
            "pods/clusters-a_kube-apiserver-7d9f8b6c5-x2k4q_11/kube-apiserver/0.log",
            APISERVER,
        ),
        ("pods/clusters-a_etcd-0_21/etcd/0.log", ETCD),
    ];
    assert_eq!(Findings::of(&hosted).boots().len(), 2);
}

#[test]
fn files_without_records_take_no_read_ahead_and_no_time_counts_twice() {
    let slow_ms = |seconds, empty_files| {
        let both = lists(seconds, 1, 7, 600) + &lists(seconds, 1, 8, 600);
        let names: Vec<_> = (0..empty_files)
            .map(|number| format!("{number}.txt"))
            .collect();
        let mut logs: Vec<_> = names
            .iter()
            .map(|name| (name.as_str(), "hello\n"))
            .collect();
        logs.push(("both.log", &both));
        let findings = Findings::of(&logs);
        (
            findings.summary.totals.unwrap().slow_ms,
            findings.problem("out_of_order"),
        )
    };
    assert_eq!(slow_ms(2000, 40), (2000.0 * 600.0, 0));
    // Longer than the read-ahead, so the second process is a jump back.
    let (total, jumps) = slow_ms(11_000, 0);
    assert_eq!((total, jumps > 0), (11_000.0 * 600.0, true));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn adding_unrelated_logs_changes_no_span(
        logs in prop::collection::vec((0..6_usize, 0..9_usize, 38..44_u32), 1..4),
    ) {
        let logs = logs.into_iter().enumerate().map(|(number, (form, text, minute))| {
            let lists = lists(3, 4, 7, 30_000);
            let jump = lists.replace(" 11:41:", " 11:58:") + &lists;
            let text = [APISERVER, ETCD, SCHEDULER, OTHER_ZONE, MIGRATION, AGGREGATED, OPERATOR, &lists, &jump][text];
            // Other seconds and other numbers, or it would be a copy of the cluster's log.
            let text = text.replace("11:41:2", "11:41:0").replace("11:41:3", "11:41:1");
            let text = text.replace("11:41:4", "11:41:2").replace("11:41:5", "11:41:3");
            let text = text.replace("11:41:", &format!("11:{minute}:")).replace("race[", &format!("race[{}", number + 1));
            let prefixed = |prefix: &str| text.lines().map(|line| format!("{prefix} {line}\n")).collect();
            match form {
                0 => (format!("pods/shop_etcd-{number}_aa/etcd/0.log"), text),
                1 => (format!("pods/kube-system_metrics-server-{number}_aa/metrics-server/0.log"), text),
                2 => (format!("tenant/kube-apiserver-{number}/logs.txt"), text),
                3 => (format!("containers/clustermesh-apiserver-{number}_kube-system_etcd-0123456789ab.log"), text),
                4 => (format!("{number}.txt"), prefixed("[pod/my-etcd-0/etcd]")),
                _ => (format!("{number}.txt"), prefixed("monitoring adapter-7d9f8b6c5-x2k4q adapter")),
            }
        });
        let logs: Vec<(String, String)> = logs.collect();
        assert_changes_nothing(&logs.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    }
}
