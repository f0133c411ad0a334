//! All that is known of Kubernetes' programs and lines, loaded from the TOML files in `builtin/` and
//! from a user's own. `docs/rules.md` describes the format.

mod advice;
mod load;
mod matcher;
pub(crate) mod membership;
mod needles;
mod repeats;
mod rule;
pub(crate) mod saved;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::LazyLock;

pub(crate) use self::advice::Platforms;
pub(crate) use self::matcher::{Credit, Match, Search};
pub(crate) use self::rule::{Author, Rule};
use crate::model::cause::{Fault, FaultRule, Inference, Recovery};
use crate::model::id::Id;
use crate::model::marker::Marker;
use crate::model::process::Process;
use crate::model::program::{Layer, Program};
use crate::model::wait::KnownWait;

/// For the views, which time the API.
pub(crate) const APISERVER: &str = "kube-apiserver";
pub(crate) const ETCD: &str = "etcd";

macro_rules! files {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("builtin/", $name, ".toml")))),*] };
}

/// The first rule that matches a line wins, so a named reason stands before a timeout.
#[rustfmt::skip]
const BUILT_IN: [(&str, &str); 37] = files!(
    "shared/faults" "shared/platforms" "shared/machine" "containerd" "dockerd" "crio" "kubelet" "k3s" "rke2-server"
    "rke2-agent" "kubelite" "localkube" "k0s" "minikube" "kubeadm" "kernel" "cloud-init" "systemd" "talos"
    "shared/calls" "etcd" "kube-apiserver" "kube-controller-manager" "kube-scheduler" "kube-proxy" "coredns"
    "kindnet" "cni" "k8s-dqlite" "nodeadm"
    "shared/libraries" "shared/joining" "shared/pods" "objects" "shared/waits" "shared/exits" "shared/errors"
);

/// Findings point into it, so it lives as long as the process.
pub(crate) struct Rules {
    /// Where several fit a name, the first wins. The control plane leads, in the order of its start.
    pub programs: Vec<&'static Program>,
    /// By id.
    pub faults: Vec<&'static Fault>,
    pub waits: Vec<&'static KnownWait>,
    pub all: Vec<Rule>,
    markers: Vec<&'static Marker>,
    advice: advice::Commands,
    index: matcher::Index,
    /// Writers whose log does not say what they are: a process, a controller and so on.
    unnamed: [Program; 4],
    /// A hash of the user's files, if there are any. It enters the ids of the spans.
    pub users: Option<Id>,
}

impl Rules {
    pub fn built_in() -> &'static Rules {
        static RULES: LazyLock<&Rules> =
            LazyLock::new(|| load::load(&[]).expect("a test loads them"));
        *RULES
    }

    /// With a user's files, each a name and its text. The error names the file, the line and the reason.
    pub fn with(files: &[(String, String)]) -> Result<&'static Rules, String> {
        if files.is_empty() {
            Ok(Rules::built_in())
        } else {
            load::load_once(files)
        }
    }

    pub fn find(&self, fits: impl Fn(&Program) -> bool) -> Option<&'static Program> {
        self.programs.iter().copied().find(|program| fits(program))
    }

    /// By its whole name, so `etcd-backup` is not etcd.
    pub fn program(&self, name: &str) -> Option<&'static Program> {
        self.index
            .programs
            .get(name.strip_prefix("snap.").unwrap_or(name))
            .copied()
    }

    /// k3s for any of its components.
    pub fn program_of(&self, process: &Process) -> Option<&'static Program> {
        self.program(&process.service).or(process.component)
    }

    /// `unit` is a name or a description: `kubelet.service - kubelet: The Kubernetes Node Agent`.
    pub fn of_unit(&self, unit: &str) -> Option<&'static Program> {
        self.find(|one| one.units.iter().any(|name| unit.starts_with(name)))
    }

    /// Those that write a log of their own. A file named after an installer holds many.
    pub fn servers(&self) -> impl Iterator<Item = &'static Program> {
        self.programs
            .iter()
            .copied()
            .filter(|one| one.is_daemon() || one.is_pod())
    }

    /// The names of those whose boots make up a `bootstrap`.
    pub fn control_plane(&self) -> impl Iterator<Item = &'static str> {
        self.programs
            .iter()
            .filter(|one| one.boot.is_some())
            .map(|one| one.name)
    }

    /// What to call a writer of this layer whose log does not say what it is.
    pub fn unnamed(&self, layer: Layer) -> &Program {
        self.unnamed
            .iter()
            .find(|one| one.layer == layer)
            .unwrap_or(&self.unnamed[0])
    }

    /// What it clears when a boot of the program becomes ready, by whichever line.
    pub fn readiness_of(&'static self, who: &'static Program) -> Option<Recovery> {
        let late_line = who.boot.as_ref()?.late_line;
        let clears = self
            .all
            .iter()
            .find(|rule| rule.written.mark == late_line)?
            .written
            .clears
            .as_deref()?;
        Some(Recovery {
            who,
            clears,
            rules_out: &[],
            subject: Default::default(),
        })
    }

    pub fn fault_rules(&self) -> impl Iterator<Item = &'static FaultRule> {
        self.all.iter().filter_map(|rule| rule.fault)
    }

    pub fn inferred(&self, inference: Inference) -> &'static FaultRule {
        self.fault_rules()
            .find(|rule| rule.inferred == Some(inference))
            .expect("each has a built-in rule")
    }
}

impl Default for &'static Rules {
    fn default() -> Self {
        Rules::built_in()
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rules", self.all.len())
    }
}
