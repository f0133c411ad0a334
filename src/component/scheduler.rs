//! kube-scheduler.

use super::libraries::{LEADER_ELECTION, VERSION};
use crate::model::component::{Component, Tier, line};
use crate::model::marker::INTRODUCED;

#[rustfmt::skip]
pub(super) static SCHEDULER: Component = Component {
    saved_as: Some("Scheduler"),
    mentions: &["scheduler"],
    source_files: &["schedule_one.go", "generic_scheduler.go"],
    writes: |block| block.verb(0) == "Scheduling",
    lines: &[line(&INTRODUCED, "Starting Kubernetes Scheduler", VERSION, r#""Starting Kubernetes Scheduler" version="v1.29.4""#)],
    boot: Some(LEADER_ELECTION),
    ..Component::new("kube-scheduler", Tier::Controller)
};
