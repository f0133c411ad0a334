//! kube-proxy.

use crate::model::component::{Component, Tier};

pub(super) static KUBE_PROXY: Component = Component {
    mentions: &["kube-proxy"],
    source_files: &["proxier.go", "server_others.go"],
    writes: |block| block.verb(0).starts_with("iptables "),
    ..Component::new("kube-proxy", Tier::AddOn)
};
