//! k3s, which runs the control plane and the kubelet in one process.

use crate::model::component::{Component, Tier};

pub(super) static K3S: Component = Component {
    mentions: &["k3s"],
    version_tag: Some("+k3s"),
    ..Component::new("k3s", Tier::Distribution)
};
