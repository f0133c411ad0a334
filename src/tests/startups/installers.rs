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
            "choose driver@ 500", "download images@ 3600000", "start machine@ 8000", "prepare node@ 2000", "run kubeadm@ 10000",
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
