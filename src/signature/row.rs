//! How a row of the tables is written, and the patterns that several share.

use crate::model::cause::Layer::{self, *};
use crate::model::cause::{Fault, Proof, Signature};

pub(super) const ANY: &[Layer] = &[Api, Etcd, Kubelet, Controller, Runtime, Installer];
pub(super) const ETCD: &[Layer] = &[Etcd];
pub(super) const API: &[Layer] = &[Api];
pub(super) const KUBELET: &[Layer] = &[Kubelet];
pub(super) const NODE: &[Layer] = &[Kubelet, Runtime, Installer];
pub(super) const HOST: &[Layer] = &[Host];
pub(super) const INSTALLER: &[Layer] = &[Installer];
pub(super) const CLIENTS: &[Layer] = &[Kubelet, Controller, AddOn, Api];

pub(super) const PATH: &str =
    r#"(?:open|stat|read|write|mkdir|file|path|sync)\W+(?<subject>/[\w./@-]*\w)"#;
pub(super) const LISTENER: &str = r"(?<subject>(?:[\d.]+|\[[\w:]*\])?:\d+): bind";
pub(super) const DIALLED: &str = r"dial tcp (?<subject>[\w.-]+:\d+|\[[\w:]+\]:\d+)";
pub(super) const TO_ETCD: &str = r":2379\b|:400[12]\b|etcd";
pub(super) const STATIC_POD: &str = r#"(?:kube-system/|container(?:Name)?[=: \\"]+|for \\*"|pod[ =\\"]+)(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\b"#;
pub(super) const SYSTEM_POD: &str = r"kube-system|openshift-|Container kube-";

/// `sample` must match, and `near_miss` must not.
pub(super) const fn row(
    fault: &'static Fault,
    proof: Proof,
    writers: &'static [Layer],
    needles: &'static [&'static str],
    sample: &'static str,
    near_miss: &'static str,
) -> Signature {
    Signature {
        fault,
        proof,
        writers,
        needles,
        patterns: &[],
        naming: "",
        unless: &[],
        harms: None,
        is_guess: false,
        is_routine: false,
        info_from: &[],
        sample,
        near_miss,
    }
}

impl Signature {
    pub(super) const fn with(self, patterns: &'static [&'static str]) -> Signature {
        Signature { patterns, ..self }
    }

    pub(super) const fn naming(self, naming: &'static str) -> Signature {
        Signature { naming, ..self }
    }

    pub(super) const fn unless(self, unless: &'static [&'static str]) -> Signature {
        Signature { unless, ..self }
    }

    pub(super) const fn harms(self, layer: Layer) -> Signature {
        let harms = Some(layer);
        Signature { harms, ..self }
    }

    pub(super) const fn guess(mut self) -> Signature {
        self.is_guess = true;
        self
    }

    pub(super) const fn routine(mut self) -> Signature {
        self.is_routine = true;
        self
    }

    pub(super) const fn info_from(self, info_from: &'static [&'static str]) -> Signature {
        Signature { info_from, ..self }
    }
}
