//! kubeadm, and kind, which relays it. What they print has no stamps, but kubeadm's `--v` lines do.

use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{self, Step, Took};
use crate::model::signal::Verdict;

static BEGAN: Marker = Marker::signal("KubeadmBegan", Step("prepare kubeadm"));
static PULLING: Marker = Marker::signal("KubeadmPulling", Step("pull images"));
static WRITING: Marker = Marker::signal("KubeadmWriting", Step("write certificates and manifests"));
static WAITING: Marker = Marker::signal("KubeadmWaiting", Step("wait for control plane"));
static CONFIGURING: Marker = Marker::signal("KubeadmConfiguring", Step("configure cluster"));
static HEALTHY: Marker = Marker::signal("KubeadmHealthy", Took);
static SUCCEEDED: Marker = Marker::signal("KubeadmSucceeded", Signal::Verdict(Verdict::ServerUp));
static FAILED: Marker = Marker::signal("KubeadmFailed", Signal::Verdict(Verdict::TryFailed));

const TOOK: &str = r"^(?:The )?(?<subject>[\w -]+) is healthy after (?<took>\d\S*s)";
const SECONDS: &str =
    r"^All (?<subject>control plane) components are healthy after (?<took>[\d.]+ s)";
const ERROR: &str = "(?<detail>error execution phase .*)";

#[rustfmt::skip]
pub(super) static KUBEADM: Component = Component {
    lines: &[
        line(&BEGAN, "loading configuration from \"", "", r#"loading configuration from "/kind/kubeadm.conf""#),
        line(&PULLING, "pulling: ", r"^\S+/\S+:\S+$", "pulling: registry.example/kube-apiserver:v1.32.0"),
        line(&WRITING, "creating a new certificate authority for ca", "", "creating a new certificate authority for ca"),
        line(&WAITING, "[control-plane] wrote static Pod manifest for component \"kube-scheduler", "", r#"[control-plane] wrote static Pod manifest for component "kube-scheduler" to "/etc/kubernetes/manifests/kube-scheduler.yaml""#),
        line(&CONFIGURING, "[upload-config] Uploading the kubeadm ", "", "[upload-config] Uploading the kubeadm ClusterConfiguration to a ConfigMap"),
    ],
    plain_lines: &[
        line(&HEALTHY, "[kubelet-check] ", TOOK, "[kubelet-check] The kubelet is healthy after 500.825273ms"),
        line(&HEALTHY, "[api-check] ", TOOK, "[api-check] The API server is healthy after 4.500801787s"),
        line(&HEALTHY, "[control-plane-check] ", TOOK, "[control-plane-check] kube-apiserver is healthy after 26.5s"),
        line(&HEALTHY, "[apiclient] ", SECONDS, "[apiclient] All control plane components are healthy after 20.505840 seconds"),
        line(&SUCCEEDED, "Your Kubernetes control-plane has initialized", "", "Your Kubernetes control-plane has initialized successfully!"),
        line(&SUCCEEDED, "This node has joined the cluster", "", "This node has joined the cluster:"),
        line(&FAILED, "error execution phase ", ERROR, "error execution phase wait-control-plane: couldn't initialize a Kubernetes cluster"),
        line(&FAILED, "error: error execution phase ", ERROR, "error: error execution phase wait-control-plane: cannot obtain client"),
        line(&FAILED, "ERROR: failed to create cluster", "(?<detail>failed to create cluster.*)", "ERROR: failed to create cluster: failed to init node with kubeadm"),
    ],
    ..Component::new("kubeadm", Tier::Installer)
};
