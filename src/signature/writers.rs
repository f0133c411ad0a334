//! Which link of the chain a program is, from the name that its unit, container or log has.

use crate::model::cause::Layer::{self, *};

pub(crate) const ANYONE: &str = "a process";

/// A word in a name, the program's usual name, and its layer.
#[rustfmt::skip]
const PROGRAMS: &[(&str, &str, Layer)] = &[
    ("kernel", "the kernel", Host), ("systemd", "systemd", Host), ("talos", "Talos", Host), ("earlyoom", "earlyoom", Host),
    ("containerd", "containerd", Runtime), ("crio", "crio", Runtime), ("docker", "Docker", Runtime),
    ("kubelet", "kubelet", Kubelet), ("kubenswrapper", "kubelet", Kubelet),
    ("etcd", "etcd", Etcd), ("apiserver", "kube-apiserver", Api),
    ("kube-controller", "kube-controller-manager", Controller), ("scheduler", "kube-scheduler", Controller),
    ("coredns", "coredns", AddOn), ("kube-proxy", "kube-proxy", AddOn),
    ("kubeadm", "kubeadm", Installer), ("minikube", "minikube", Installer),
];

/// Each runs all the layers in one process, and the API is down without it.
const DISTRIBUTIONS: [&str; 5] = ["k3s", "rke2", "k0s", "kubelite", "localkube"];

/// A program's usual name, and its layer.
pub(crate) fn layer_of(name: &str) -> Option<(&'static str, Layer)> {
    // Nearly every name is the usual one, which is quicker to compare than to search.
    let usual = PROGRAMS.iter().find(|(_, usual, _)| *usual == name);
    let program = usual.or_else(|| PROGRAMS.iter().find(|(word, ..)| name.contains(word)));
    let distribution = || DISTRIBUTIONS.into_iter().find(|word| name.contains(word));
    (program.map(|&(_, name, layer)| (name, layer))).or_else(|| Some((distribution()?, Api)))
}

/// Whether `program` may write the lines of `writers`.
pub(super) fn may_write((name, layer): (&str, Layer), writers: &[Layer]) -> bool {
    writers.contains(&layer) || (DISTRIBUTIONS.contains(&name) && writers != [Host])
}

/// What to call the writer of a log that does not say what it is.
pub(super) fn assumed(writers: &[Layer]) -> (&'static str, Layer) {
    match writers {
        [Controller] => ("a controller", Controller),
        [Installer] => ("the installer", Installer),
        // Any of several may have written it.
        [_, _, _, _, ..] | [] => (ANYONE, Api),
        [layer, ..] => {
            let program = PROGRAMS.iter().find(|(.., own)| own == layer);
            (program.map_or(ANYONE, |(_, name, _)| name), *layer)
        }
    }
}
