//! The kubelet.

use crate::model::component::{Component, Tier};

pub(super) static KUBELET: Component = Component {
    mentions: &["kubelet"],
    source_files: &["kubelet.go", "kubelet_node_status.go", "pod_workers.go"],
    ..Component::new("kubelet", Tier::Node)
};
