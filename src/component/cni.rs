//! The pods that give a node its pod network.

use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{Ends, Starts};
use crate::model::signal::{Activity, Rank, Scope};

static SET_UP: Activity = Activity::new("set up pod network", Scope::Node(Rank::Network));

static BEGAN: Marker = Marker::signal("KindnetBegan", Starts(&SET_UP));
/// It is repeated every ten seconds.
static HANDLING: Marker = Marker::signal("KindnetHandling", Ends(&SET_UP));

#[rustfmt::skip]
pub(super) static KINDNET: Component = Component {
    rank: Some(Rank::Network),
    lines: &[
        line(&BEGAN, "probe TCP address ", "", "probe TCP address cp-1:6443"),
        line(&BEGAN, "hostIP = ", "", "hostIP = 192.0.2.1"),
        line(&HANDLING, "handling current node", "", "handling current node"),
    ],
    ..Component::new("kindnet", Tier::AddOn)
};

/// Of these, only what the runtime logs is read.
#[rustfmt::skip]
pub(super) static OTHERS: Component = Component {
    rank: Some(Rank::Network),
    aliases: &[
        "antrea-agent", "aws-node", "azure-cns", "calico-node", "canal", "cilium", "flannel", "kube-flannel",
        "kube-ovn-cni", "kube-router", "netd", "rke2-canal", "weave-net",
    ],
    ..Component::new("cni", Tier::AddOn)
};
