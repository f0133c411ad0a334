//! kube-controller-manager.

use super::libraries::{LEADER_ELECTION, VERSION};
use crate::model::component::{Component, Tier, line};
use crate::model::marker::INTRODUCED;

#[rustfmt::skip]
pub(super) static CONTROLLER_MANAGER: Component = Component {
    saved_as: Some("ControllerManager"),
    mentions: &["controller-manager"],
    source_files: &["controllermanager.go", "garbagecollector.go", "node_lifecycle_controller.go"],
    lines: &[line(&INTRODUCED, "Starting\" version=", VERSION, r#""Starting" version="v1.29.4""#)],
    boot: Some(LEADER_ELECTION),
    ..Component::new("kube-controller-manager", Tier::Controller)
};
