//! The process that wrote a record.

use super::component::{Component, Tier};
use super::origin::{Origin, is_same_node};

/// OpenTelemetry's name for a service that did not say what it is.
pub(crate) const UNKNOWN_SERVICE: &str = "unknown_service";

/// Whose a process is. `component/membership.rs` decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
pub(crate) enum Membership {
    /// A component of the cluster.
    Cluster,
    /// Nothing says which program it is, so far.
    Unknown,
    /// Something that runs on the cluster.
    Unrelated,
}

/// One run of one program within one replay. It never enters an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RunKey {
    pub input: u32,
    pub run: u32,
}

/// What was known of a process when a record was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pub key: RunKey,
    /// Shared by the restarts of one container or unit within an input.
    pub prefix_hash: u64,
    pub service: String,
    /// Differs from the service where one program hosts several components, as k3s does.
    pub component: Option<&'static Component>,
    pub membership: Membership,
    pub version: Option<String>,
    /// The apiserver's address or etcd's member name, from the log itself.
    pub instance: Option<String>,
    pub origin: Origin,
}

impl Process {
    pub fn tier(&self) -> Option<Tier> {
        self.component.map(|component| component.tier)
    }

    /// Whether the two are runs of the same server.
    pub fn is_same_server(&self, other: &Process) -> bool {
        let (node, other_node) = (&self.origin.node, &other.origin.node);
        self.component == other.component
            && (node.is_none() || other_node.is_none() || node == other_node)
            && match (&self.instance, &other.instance) {
                (Some(instance), Some(other)) => instance == other,
                _ => self.key.input == other.key.input && self.prefix_hash == other.prefix_hash,
            }
    }

    /// Whether the two are known to run on different nodes or in different pods.
    pub fn is_apart_from(&self, other: &Process) -> bool {
        let (own, other) = (&self.origin, &other.origin);
        let nodes = own.node.as_deref().zip(other.node.as_deref());
        // A pod with no container was guessed from a folder's name.
        let pods = (own.pod.as_ref().zip(other.pod.as_ref()))
            .filter(|_| own.container.is_some() && other.container.is_some());
        nodes.is_some_and(|(a, b)| !is_same_node(a, b)) || pods.is_some_and(|(a, b)| a != b)
    }

    /// The 28 of `v1.28.13`.
    pub fn minor_version(&self) -> Option<u32> {
        self.version.as_ref()?.split('.').nth(1)?.parse().ok()
    }
}
