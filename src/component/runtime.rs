//! The container runtimes other than containerd. Only their boots are read.

use crate::model::component::Author::Anyone;
use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::Daemon;
use crate::model::signal::{Life, Rank};

static DOCKERD_UP: Marker = Marker::signal("DockerdUp", Daemon(Life::Up));
static CRIO_BEGAN: Marker = Marker::signal("CrioBegan", Daemon(Life::Began));
static CRIO_UP: Marker = Marker::signal("CrioUp", Daemon(Life::Up));

#[rustfmt::skip]
pub(super) static DOCKERD: Component = Component {
    units: &["docker.service", "Docker Application Container Engine"],
    rank: Some(Rank::Runtime),
    plain_lines: &[
        line(&DOCKERD_UP, "Daemon has completed initialization", "", "Daemon has completed initialization"),
    ],
    ..Component::new("dockerd", Tier::Node)
};

#[rustfmt::skip]
pub(super) static CRIO: Component = Component {
    units: &["crio.service", "Container Runtime Interface for OCI"],
    rank: Some(Rank::Runtime),
    plain_lines: &[
        line(&CRIO_BEGAN, "Starting CRI-O, version: ", r"^(?<version>\d[\w.+~-]*)", "Starting CRI-O, version: 1.31.5, git: unknown(clean)"),
        // systemd writes this once CRI-O has told it that it serves.
        line(&CRIO_UP, "Started crio.service", "", "Started crio.service - Container Runtime Interface for OCI (CRI-O).").by(Anyone),
        line(&CRIO_UP, "Started Container Runtime Interface for OCI", "", "Started Container Runtime Interface for OCI (CRI-O).").by(Anyone),
    ],
    ..Component::new("crio", Tier::Node)
};
