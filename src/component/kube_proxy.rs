//! kube-proxy.

use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{Ends, Starts};
use crate::model::signal::{Activity, Scope};

static SET_UP: Activity = Activity::new("set up kube-proxy", Scope::Aside);

static BEGAN: Marker = Marker::signal("ProxyBegan", Starts(&SET_UP));
static SYNCED: Marker = Marker::signal("ProxySynced", Ends(&SET_UP));

#[rustfmt::skip]
pub(super) static KUBE_PROXY: Component = Component {
    mentions: &["kube-proxy"],
    source_files: &["proxier.go", "server_others.go"],
    writes: |block| block.verb(0).starts_with("iptables "),
    lines: &[
        line(&BEGAN, "Successfully retrieved node IP", "", r#""Successfully retrieved node IP(s)" IPs=["192.0.2.1"]"#),
        line(&BEGAN, "Successfully retrieved NodeIPs", "", r#""Successfully retrieved NodeIPs" NodeIPs=["192.0.2.1"]"#),
        line(&SYNCED, "Caches are synced", r#"^(?: for |" controller=")service config"#, "Caches are synced for service config"),
    ],
    ..Component::new("kube-proxy", Tier::AddOn)
};
