//! The container runtimes other than containerd. Of Docker, only the boot is read.

use super::containerd::{CREATE_ASKED, CREATED, SANDBOX_ASKED, SANDBOX_MADE, START_ASKED, STARTED};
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

/// CRI-O names a container's pod and not its sandbox, so `namespace/pod` stands for that id.
const SANDBOX: &str = r"(?<detail>(?<subject>[\w-]+)/(?<name>[\w.-]+))/POD";
const CONTAINER: &str = r"(?:(?<detail>\w{12,}): )?(?<subject>[\w-]+/[\w.-]+)/(?<name>[\w-]+)";

#[rustfmt::skip]
pub(super) static CRIO: Component = Component {
    units: &["crio.service", "Container Runtime Interface for OCI"],
    rank: Some(Rank::Runtime),
    plain_lines: &[
        line(&CRIO_BEGAN, "Starting CRI-O, version: ", r"^(?<version>\d[\w.+~-]*)", "Starting CRI-O, version: 1.31.5, git: unknown(clean)"),
        line(&SANDBOX_ASKED, "Running pod sandbox: ", SANDBOX, "Running pod sandbox: kube-system/etcd-cp-1/POD"),
        line(&SANDBOX_MADE, "Ran pod sandbox ", SANDBOX, "Ran pod sandbox 0cc1 with infra container: kube-system/etcd-cp-1/POD"),
        line(&CREATE_ASKED, "Creating container: ", CONTAINER, "Creating container: kube-system/etcd-cp-1/etcd"),
        line(&CREATED, "Created container ", CONTAINER, "Created container 08c508c508c5: kube-system/etcd-cp-1/etcd"),
        line(&START_ASKED, "Starting container: ", r"^(?<subject>\w{12,})", "Starting container: 08c508c508c5"),
        line(&STARTED, "Started container", r"containerID=(?<subject>\w+)", "Started container PID=712 containerID=08c508c508c5"),
        // systemd writes this once CRI-O has told it that it serves.
        line(&CRIO_UP, "Started crio.service", "", "Started crio.service - Container Runtime Interface for OCI (CRI-O).").by(Anyone),
        line(&CRIO_UP, "Started Container Runtime Interface for OCI", "", "Started Container Runtime Interface for OCI (CRI-O).").by(Anyone),
    ],
    ..Component::new("crio", Tier::Node)
};
