//! minikube.

use crate::model::component::{Component, Tier};

pub(super) static LOCALKUBE: Component = Component::new("minikube-localkube", Tier::Distribution);
