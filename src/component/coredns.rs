//! CoreDNS.

use crate::model::component::{Component, Tier};

pub(super) static COREDNS: Component = Component {
    mentions: &["coredns"],
    ..Component::new("coredns", Tier::AddOn)
};
