//! Container runtimes.

use crate::model::component::{Component, Tier};

pub(super) static CONTAINERD: Component = Component::new("containerd", Tier::Node);
pub(super) static CRIO: Component = Component::new("crio", Tier::Node);
