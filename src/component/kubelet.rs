//! The kubelet.

use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{Daemon, NoNetwork, Reaches, Registered, Retries};
use crate::model::signal::{Activity, Life, NodeMilestone, Rank, Scope};

#[rustfmt::skip]
pub(super) static KUBELET: Component = Component {
    mentions: &["kubelet"],
    source_files: &["kubelet.go", "kubelet_node_status.go", "pod_workers.go"],
    units: &["kubelet.service", "kubelet:", "Kubernetes Kubelet", "Kubernetes kubelet", "Kubelet", "service[kubelet]"],
    rank: Some(Rank::Kubelet),
    unconfigured: &["config.yaml: no such file"],
    lines: LINES,
    ..Component::new("kubelet", Tier::Node)
};

static REGISTER: Activity = Activity::new("register", Scope::Node(Rank::Register));

static BEGAN: Marker = Marker::signal("KubeletBegan", Daemon(Life::Began));
/// It can still die after this line.
static STARTED: Marker = Marker::signal("KubeletStarted", Daemon(Life::Up));
static DIED: Marker = Marker::signal("KubeletDied", Daemon(Life::Died));
static REGISTERED: Marker = Marker::signal("NodeRegistered", Registered);
static REFUSED: Marker = Marker::signal("NodeRefused", Retries(&REGISTER));
static READY: Marker = Marker::signal("NodeReady", Reaches(NodeMilestone::Ready));
static NO_NETWORK: Marker = Marker::signal("NoNetwork", NoNetwork);

const NODE: &str = r#"^(?: |" node=")(?<subject>[\w.-]+)"#;
const REFUSAL: &str = r#"API server(?:: |".*? err=")(?<detail>.*?)(?:"(?: node=.*)?)?\s*$"#;
const ERROR: &str = r#"err="?(?<detail>.*?)"?\s*$"#;

#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&BEGAN, "Kubelet version\"", r#"Version="(?<version>v[\w.+-]+)"#, r#""Kubelet version" kubeletVersion="v1.30.0""#),
    line(&STARTED, "Started kubelet", r#"^(?:"| v[\d.]+)?\s*$"#, r#""Started kubelet""#),
    line(&DIED, "Failed to start ContainerManager\"", ERROR, r#""Failed to start ContainerManager" err="failed to initialize top level QOS containers""#),
    line(&DIED, "Failed to run kubelet\"", ERROR, r#""Failed to run kubelet" err="running with swap on is not supported""#),
    line(&DIED, "Failed to load kubelet config file\"", ERROR, r#""Failed to load kubelet config file" err="open /var/lib/kubelet/config.yaml: no such file or directory""#),
    line(&REGISTERED, "Successfully registered node", NODE, r#""Successfully registered node" node="cp-1""#),
    line(&REFUSED, "Unable to register node", REFUSAL, r#""Unable to register node with API server" err="Unauthorized" node="cp-1""#),
    line(&READY, "Fast updating node status as it just became ready", "", r#""Fast updating node status as it just became ready""#),
    line(&READY, "Recording NodeReady event message for node", "", "Recording NodeReady event message for node cp-1"),
    line(&READY, "Recording event message for node\"", r#"event="NodeReady""#, r#""Recording event message for node" node="cp-1" event="NodeReady""#),
    line(&NO_NETWORK, "Container runtime network not ready", "", r#""Container runtime network not ready" networkReady="NetworkReady=false""#),
];
