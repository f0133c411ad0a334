//! RKE2's server, which starts the runtime and the kubelet as processes of their own.

use crate::model::component::{Component, Tier};

pub(super) static RKE2: Component = Component::new("rke2-server", Tier::Node);
