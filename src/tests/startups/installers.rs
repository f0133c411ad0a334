//! minikube and kubeadm.

use super::*;

/// Its klog is `hours` ahead of UTC.
fn minikube(hours: i64, last: &str) -> (String, String) {
    let system_time = format!(
        "docker info: {{SystemTime:{} +0000 UTC}}",
        cluster::format(150, "%F %T%.9f")
    );
    let lines = [
        (0, "Setting OutFile to fd 1 ..."),
        (200, &system_time),
        (
            500,
            "Beginning downloading kic base image for docker with docker",
        ),
        (3_600_500, "acquireMachinesLock for minikube: {Name:mk}"),
        (
            3_608_500,
            "releasing machines lock for \"minikube\", held for 8s",
        ),
        (3_610_500, "StartCluster: {Name:minikube}"),
        (3_620_500, last),
    ];
    let lines = lines.map(|(time, message)| klog(time + hours * 3_600_000, 77, message) + "\n");
    (
        "logs.txt".into(),
        format!("==> Last Start <==\n{}", lines.concat()),
    )
}

#[test]
fn the_steps_of_minikube_are_the_path_in_any_zone() {
    for hours in [0, 3, -8] {
        let found = findings(&[minikube(hours, "🏄  Done! kubectl is now configured")]);
        assert_eq!(
            (&*only(&found).outcome, &only(&found).start),
            ("ready", &rfc3339(0))
        );
        #[rustfmt::skip]
        assert_eq!(stages(only(&found)), [
            "choose driver@ 500", "download images@ 3600000", "start machine@ 8000", "prepare node@ 2000", "start control plane@ 10000",
        ]);
    }
}

#[test]
fn an_installer_that_gives_up_fails_the_start_up_in_its_last_step() {
    let found = findings(&[minikube(0, "X Exiting due to GUEST_START: no")]);
    assert_eq!(
        only(&found).failure.as_ref().unwrap().error,
        "Exiting due to GUEST_START: no"
    );
    assert_eq!(
        only(&found).critical_path.last().unwrap().error,
        "Exiting due to GUEST_START: no"
    );
}

#[test]
fn output_with_no_stamps_gives_durations_and_no_times() {
    let output = "[init] Using Kubernetes version: v1.32.0\r\n\
        [kubelet-check] The kubelet is healthy after 500.8ms\r\n\
        [apiclient] All control plane components are healthy after 20.505840 seconds\r\n\
        error execution phase addon/coredns: no\r\n";
    let found = Findings::of(&[("init.log", &output.repeat(2))]);
    let said = found
        .summary
        .untimed
        .iter()
        .map(|one| (&*one.name, one.duration_ms, &*one.error));
    #[rustfmt::skip]
    assert_eq!(said.collect::<Vec<_>>(), [
        ("kubelet", Some(500.8), ""), ("control plane", Some(20_505.84), ""), ("", None, "error execution phase addon/coredns: no"),
    ]);
    assert!(found.spans.is_empty() && found.summary.clusters.is_empty());
}

#[test]
fn a_failed_try_of_kubeadm_belongs_to_the_start_up_that_works_later() {
    let output = format!(
        "{}\nerror execution phase preflight: no\n",
        klog(2000, 9, "loading configuration from \"/a.conf\"")
    );
    let output = ("kubeadm.log".to_owned(), output);
    assert_eq!(
        only(&findings(std::slice::from_ref(&output))).outcome,
        "failed"
    );
    assert_eq!(
        only(&findings(&[output, control_plane().file()])).outcome,
        "ready"
    );
}

#[test]
fn the_verdict_of_minikube_is_read_in_any_language() {
    #[rustfmt::skip]
    let cases = [
        ("* Terminé ! kubectl est maintenant configuré pour utiliser \"minikube\"", "ready"),
        ("* 終了しました！kubectl がデフォルトで「minikube」クラスター", "ready"),
        ("kubectl: 1.31.1, cluster: 1.31.0 (minor skew: 0)", "ready"),
        ("X Fermeture en raison de GUEST_START : non", "failed"),
        ("❌  因 K8S_APISERVER_MISSING 错误而退出：no", "failed"),
        ("🙈  K8S_DOWNGRADE_UNSUPPORTED が原因で終了します: no", "failed"),
        ("❌  Unable to load cached images: set NO_PROXY and try again", "unknown"),
        ("* Want kubectl v1.31.0? Try 'minikube kubectl -- get pods -A'", "unknown"),
    ];
    for (last, outcome) in cases {
        assert_eq!(
            only(&findings(&[minikube(0, last)])).outcome,
            outcome,
            "{last}"
        );
    }
    let (path, text) = minikube(0, cases[2].0);
    let done = klog(3_620_800, 77, "🏄  Done!");
    let found = findings(&[(path, format!("{text}{done}\n"))]);
    assert_eq!(only(&found).ready_ms, Some(3_620_800.0));
}

#[test]
fn the_verdict_of_kubeadm_gets_a_time_only_from_its_verbose_lines() {
    let warning = klog(0, 9, "falling back to the local client version").replacen('I', "W", 1);
    let failed = "error execution phase wait-control-plane: no";
    let found = Findings::of(&[("init.log", &format!("{warning}\n{failed}\n"))]);
    assert_eq!(found.summary.clusters, []);
    assert_eq!(found.summary.untimed[0].error, failed);

    let lines = [
        &klog(1000, 9, "loading configuration from \"/a.conf\""),
        failed,
        &klog(9000, 10, "loading configuration from \"/a.conf\""),
        &klog(
            12_000,
            10,
            "[upload-config] Uploading the kubeadm ClusterConfiguration",
        ),
        &klog(13_000, 10, "[addons] Applied"),
        "Your Kubernetes control-plane has initialized successfully!\n",
    ];
    let found = Findings::of(&[("init.log", &lines.join("\n"))]);
    assert_eq!(only(&found).ready_ms, Some(12_000.0));
}

#[test]
fn the_pulls_of_kubeadm_come_before_the_kubelet() {
    let mut node = Journal::new("cp-1");
    node.start_runtime(100);
    let pull = "PullImage \"registry.example/etcd:3.5\"";
    node.containerd(2150, pull);
    node.containerd(
        9150,
        &format!("{pull} returns image reference \"sha256:78\""),
    );
    node.start_kubelet(10_150, 200);
    #[rustfmt::skip]
    assert_eq!(stages(only(&findings(&[node.file()])))[1..4], [
        "wait for kubeadm@cp-1 2000", "pull image@cp-1 7000", "wait for kubeadm@cp-1 1000",
    ]);
}

#[test]
fn what_ran_before_minikube_is_no_part_of_its_start_up() {
    let lines = [
        (30_000, "Setting OutFile to fd 1 ..."),
        (30_800, "X Exiting due to MK_USAGE: no"),
    ];
    let log = lines.map(|(time, message)| klog(time, 77, message) + "\n");
    for mut files in [bundle(&[]), bundle(&[control_plane()])] {
        files.push(("logs.txt".into(), log.concat()));
        let found = findings(&files);
        assert_eq!(
            stages(found.summary.clusters.last().unwrap()),
            ["choose driver@ 800"]
        );
    }
}
