//! CoreDNS.

use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::Reaches;
use crate::model::signal::{NodeMilestone, Rank};

/// It has only the stamp of the runtime's tag.
static BANNER: Marker = Marker::signal("CorednsBanner", Reaches(NodeMilestone::DnsStarted));

#[rustfmt::skip]
pub(super) static COREDNS: Component = Component {
    mentions: &["coredns"],
    aliases: &["kube-dns", "kubedns"],
    rank: Some(Rank::Dns),
    started: Some(NodeMilestone::DnsStarted),
    plain_lines: &[line(&BANNER, "CoreDNS-", r"^(?<version>\d[\d.]*)", "CoreDNS-1.11.1")],
    ..Component::new("coredns", Tier::AddOn)
};
