//! MicroK8s, whose kubelite runs the control plane and the kubelet in one process.

use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::Daemon;
use crate::model::signal::{Life, Rank};

static BEGAN: Marker = Marker::signal("KubeliteBegan", Daemon(Life::Began));
/// It starts its components one after another, and the kubelet once the API answers.
static UP: Marker = Marker::signal("KubeliteUp", Daemon(Life::Up));

#[rustfmt::skip]
pub(super) static KUBELITE: Component = Component {
    units: &["snap.microk8s.daemon-kubelite", "Service for snap application microk8s.daemon-kubelite"],
    rank: Some(Rank::Install),
    lines: &[line(&UP, "Starting Kubelet", r"^\s*$", "Starting Kubelet")],
    plain_lines: &[line(&BEGAN, "Starting kubelite", "", "Starting kubelite")],
    ..Component::new("kubelite", Tier::Distribution)
};
