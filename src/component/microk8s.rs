//! MicroK8s, whose kubelite runs the control plane and the kubelet in one process.

use crate::model::component::{Component, Tier};

pub(super) static KUBELITE: Component = Component::new("kubelite", Tier::Distribution);
