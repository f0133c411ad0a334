//! k3s, which runs the control plane and the kubelet in one process.

use crate::model::component::Author::Anyone;
use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{Daemon, Ends, Retries, Starts};
use crate::model::signal::{Activity, Life, Rank, Scope};

pub(super) static K3S: Component = Component {
    mentions: &["k3s"],
    version_tag: Some("+k3s"),
    units: &[
        "k3s.service",
        "k3s-agent.service",
        "k3s service",
        "Lightweight Kubernetes",
    ],
    rank: Some(Rank::Install),
    plain_lines: LINES,
    ..Component::new("k3s", Tier::Distribution)
};

static IMAGES: Activity = Activity::new("pull images", Scope::Node(Rank::Install));
static AWAIT_ETCD: Activity =
    Activity::new("wait for etcd", Scope::Background(Rank::Store, Rank::Dns));
static AWAIT_API: Activity =
    Activity::new("wait for API", Scope::Background(Rank::Kubelet, Rank::Dns));
static AWAIT_SERVER: Activity =
    Activity::new("wait for server", Scope::Background(Rank::Host, Rank::Dns));

static UNPACKING: Marker = Marker::signal("K3sUnpacking", Daemon(Life::Launching));
static BEGAN: Marker = Marker::signal("K3sBegan", Daemon(Life::Began));
/// It comes before the kubelet has started, so it is no readiness of the node.
static UP: Marker = Marker::signal("K3sUp", Daemon(Life::Up));
static IMAGES_ASKED: Marker = Marker::signal("ImagesAsked", Starts(&IMAGES));
static IMAGES_IMPORTED: Marker = Marker::signal("ImagesImported", Ends(&IMAGES));
static ETCD_AWAITED: Marker = Marker::signal("EtcdAwaited", Starts(&AWAIT_ETCD));
static ETCD_ANSWERS: Marker = Marker::signal("EtcdAnswers", Ends(&AWAIT_ETCD));
static API_AWAITED: Marker = Marker::signal("ApiAwaited", Starts(&AWAIT_API));
static API_ANSWERS: Marker = Marker::signal("ApiAnswers", Ends(&AWAIT_API));
static NO_SERVER: Marker = Marker::signal("NoServer", Retries(&AWAIT_SERVER));

pub(super) const VERSION: &str = r"^(?<version>v\d[\w.+-]*)";
const WHY: &str = "^(?<detail>.+)";
const LIST: &str = r"^(?<subject>\S+)";

/// RKE2 writes those marked `Anyone` too.
#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&UNPACKING, "Preparing data dir /var/lib/rancher/k3s/", "", "Preparing data dir /var/lib/rancher/k3s/data/c38b"),
    line(&BEGAN, "Starting k3s ", VERSION, "Starting k3s v1.31.8+k3s1 (33429f76)"),
    line(&BEGAN, "Starting k3s agent ", VERSION, "Starting k3s agent v1.31.8+k3s1 (33429f76)"),
    line(&UP, "k3s is up and running", "", "k3s is up and running"),
    line(&UP, "k3s agent is up and running", "", "k3s agent is up and running"),
    line(&IMAGES_ASKED, "Pulling images from ", LIST, "Pulling images from /var/lib/rancher/rke2/agent/images/etcd-image.txt").by(Anyone),
    line(&IMAGES_ASKED, "Importing images from ", LIST, "Importing images from /var/lib/rancher/k3s/agent/images/airgap.tar").by(Anyone),
    line(&IMAGES_IMPORTED, "Imported ", r"images from (?<subject>\S+) in ", "Imported images from /var/lib/rancher/rke2/agent/images/etcd-image.txt in 38.1s").by(Anyone),
    line(&ETCD_AWAITED, "Starting etcd for ", "", "Starting etcd for new cluster").by(Anyone),
    line(&ETCD_ANSWERS, "etcd data store connection OK", "", "etcd data store connection OK").by(Anyone),
    line(&ETCD_ANSWERS, "Connection to etcd is ready", "", "Connection to etcd is ready").by(Anyone),
    line(&API_AWAITED, "Waiting for API server to become available", "", "Waiting for API server to become available").by(Anyone),
    line(&API_AWAITED, "Polling for API server readiness", "", "Polling for API server readiness: GET /readyz failed").by(Anyone),
    line(&NO_SERVER, "Waiting to retrieve agent configuration; server is not ready: ", WHY, "Waiting to retrieve agent configuration; server is not ready: Node password rejected").by(Anyone),
    line(&NO_SERVER, "Failed to validate connection to cluster at ", WHY, "Failed to validate connection to cluster at https://192.0.2.1:6443: failed to get CA certs").by(Anyone),
    line(&NO_SERVER, "failed to get CA certs: ", "(?<detail>.+)", "failed to get CA certs: connection reset by peer").by(Anyone),
    line(&NO_SERVER, "Failed to connect to proxy", "(?<detail>.+)", r#"Failed to connect to proxy error="dial tcp 192.0.2.1:6443: connect: connection refused""#).by(Anyone),
    line(&API_ANSWERS, "Kube API server is now running", "", "Kube API server is now running").by(Anyone),
];
