//! RKE2, which starts the runtime and the kubelet as processes of their own. It also writes many of
//! k3s's lines.

use super::k3s::VERSION;
use crate::model::component::Author::Anyone;
use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{self, Daemon, Ends, Starts};
use crate::model::signal::{Activity, Life, Rank, Scope, Verdict};

static RUNTIME_IMAGE: Activity = Activity::new("pull runtime image", Scope::Node(Rank::Runtime));

static BEGAN: Marker = Marker::signal("Rke2Began", Daemon(Life::Began));
static SERVER_UP: Marker = Marker::signal("Rke2ServerUp", Signal::Verdict(Verdict::ServerUp));
static AGENT_UP: Marker = Marker::signal("Rke2AgentUp", Daemon(Life::Up));
static RUNTIME_ASKED: Marker = Marker::signal("RuntimeImageAsked", Starts(&RUNTIME_IMAGE));
static RUNTIME_UNPACKED: Marker = Marker::signal("RuntimeUnpacked", Ends(&RUNTIME_IMAGE));

#[rustfmt::skip]
pub(super) static SERVER: Component = Component {
    units: &["rke2-server.service", "Rancher Kubernetes Engine v2 (server)"],
    rank: Some(Rank::Install),
    plain_lines: &[
        line(&BEGAN, "Starting rke2 ", VERSION, "Starting rke2 v1.26.10+rke2r2 (21e3a8c8)"),
        line(&SERVER_UP, "rke2 is up and running", "", "rke2 is up and running"),
        line(&RUNTIME_ASKED, "Pulling runtime image ", "", "Pulling runtime image registry.example/rke2-runtime:v1.26.10").by(Anyone),
        line(&RUNTIME_UNPACKED, "Logging containerd to ", "", "Logging containerd to /var/lib/rancher/rke2/agent/containerd/containerd.log").by(Anyone),
    ],
    ..Component::new("rke2-server", Tier::Node)
};

#[rustfmt::skip]
pub(super) static AGENT: Component = Component {
    units: &["rke2-agent.service", "Rancher Kubernetes Engine v2 (agent)"],
    rank: Some(Rank::Install),
    plain_lines: &[
        line(&BEGAN, "Starting rke2 agent ", VERSION, "Starting rke2 agent v1.26.10+rke2r2 (21e3a8c8)"),
        line(&AGENT_UP, "rke2 agent is up and running", "", "rke2 agent is up and running"),
    ],
    ..Component::new("rke2-agent", Tier::Node)
};
