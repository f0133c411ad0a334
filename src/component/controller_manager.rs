//! kube-controller-manager.

use super::libraries::{LEADER_ELECTION, VERSION};
use crate::model::component::{Component, Tier, line};
use crate::model::marker::{INTRODUCED, Marker};
use crate::model::signal::{Rank, Signal};

/// The garbage collector is the last to sync. No DaemonSet gets its pods until about then.
static COLLECTING: Marker = Marker::signal("GarbageCollecting", Signal::ControllersRun);

#[rustfmt::skip]
pub(super) static CONTROLLER_MANAGER: Component = Component {
    saved_as: Some("ControllerManager"),
    mentions: &["controller-manager"],
    source_files: &["controllermanager.go", "garbagecollector.go", "node_lifecycle_controller.go"],
    rank: Some(Rank::Controllers),
    lines: &[
        line(&INTRODUCED, "Starting\" version=", VERSION, r#""Starting" version="v1.29.4""#),
        line(&COLLECTING, "All resource monitors have synced", "", r#""All resource monitors have synced. Proceeding to collect garbage""#),
        line(&COLLECTING, "Garbage collector: all resource monitors have synced", "", "Garbage collector: all resource monitors have synced. Proceeding to collect garbage"),
    ],
    boot: Some(LEADER_ELECTION),
    ..Component::new("kube-controller-manager", Tier::Controller)
};
