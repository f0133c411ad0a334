//! What is known of each program of a cluster, one file each. Nothing else names its lines.

pub(crate) mod apiserver;
mod controller_manager;
mod coredns;
pub(crate) mod etcd;
mod k3s;
mod kube_proxy;
mod kubelet;
mod libraries;
pub(crate) mod membership;
mod microk8s;
mod minikube;
mod rke2;
mod runtime;
pub(crate) mod saved;
mod scheduler;

use crate::model::component::{Component, Dialect, Line};

/// Where several fit a name, the first wins. The control plane is in the order in which it starts.
pub(crate) static ALL: &[&Component] = &[
    &etcd::ETCD,
    &apiserver::APISERVER,
    &controller_manager::CONTROLLER_MANAGER,
    &scheduler::SCHEDULER,
    &kube_proxy::KUBE_PROXY,
    &kubelet::KUBELET,
    &coredns::COREDNS,
    &runtime::CONTAINERD,
    &runtime::CRIO,
    &k3s::K3S,
    &rke2::RKE2,
    &microk8s::KUBELITE,
    &minikube::LOCALKUBE,
];

pub(crate) fn find(fits: impl Fn(&Component) -> bool) -> Option<&'static Component> {
    ALL.iter().copied().find(|component| fits(component))
}

pub(crate) fn named(name: &str) -> Option<&'static Component> {
    find(|component| component.name == name)
}

/// The names of those whose boots make up a `bootstrap`.
pub(crate) fn control_plane() -> impl Iterator<Item = &'static str> {
    let booting = ALL.iter().filter(|component| component.boot.is_some());
    booting.map(|component| component.name)
}

/// A row of the table of lines.
#[derive(Clone, Copy)]
pub(crate) struct ListedLine {
    pub line: &'static Line,
    /// None for a line of a library that many programs use.
    pub owner: Option<&'static Component>,
    pub dialect: Dialect,
}

pub(crate) fn lines() -> impl Iterator<Item = ListedLine> {
    let owned =
        (ALL.iter()).flat_map(|&owner| owner.lines.iter().map(move |line| (line, Some(owner))));
    let shared = libraries::LINES.iter().map(|line| (line, None));
    owned.chain(shared).map(|(line, owner)| ListedLine {
        line,
        owner,
        dialect: owner.map_or(Dialect::Klog, |owner| owner.dialect),
    })
}
