//! systemd, which starts the daemons and sees them exit.

use crate::model::component::Author::Supervisor;
use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Life;
use crate::model::signal::Signal::{Daemon, Ends};

pub(super) static SYSTEMD: Component = Component {
    plain_lines: LINES,
    ..Component::new("systemd", Tier::Host)
};

static HELD: Marker = Marker::signal("UnitHeld", Daemon(Life::Held));
static STARTING: Marker = Marker::signal("UnitStarting", Daemon(Life::Launching));
static STARTED: Marker = Marker::signal("UnitStarted", Daemon(Life::Launched));
static EXITED: Marker = Marker::signal("UnitExited", Daemon(Life::Exited));
static STOPPING: Marker = Marker::signal("UnitStopping", Daemon(Life::Stopped));
static FINISHED: Marker = Marker::signal("StartupFinished", Ends(&super::host::BOOT));

const UNIT: &str = "^(?<subject>.{1,80})";
const EXIT: &str =
    r"(?<subject>[\w.-]+): (?<detail>.*?(?:status=[1-9]\S*|timed out|result '[\w-]+'))";

#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&HELD, "Condition check resulted in ", UNIT, "Condition check resulted in kubelet: The Kubernetes Node Agent being skipped.").by(Supervisor),
    line(&HELD, ".service - ", r"(?<subject>[\w.-]+) .* skipped", "kubelet.service - kubelet: The Kubernetes Node Agent skipped, unmet condition check").by(Supervisor),
    line(&HELD, "kubelet: ", r"(?<subject>kubelet:) .* skipped because", "kubelet: The Kubernetes Node Agent was skipped because of an unmet condition check").by(Supervisor),
    line(&STARTING, "Starting ", UNIT, "Starting containerd container runtime...").by(Supervisor),
    line(&STARTED, "Started ", UNIT, "Started kubelet.service - kubelet: The Kubernetes Node Agent.").by(Supervisor),
    line(&STOPPING, "Stopping ", UNIT, "Stopping Kubernetes Kubelet...").by(Supervisor),
    line(&EXITED, ".service: ", EXIT, "kubelet.service: Main process exited, code=exited, status=1/FAILURE").by(Supervisor),
    // A user's own systemd has no kernel to time.
    line(&FINISHED, "Startup finished in ", r"\(kernel\)", "Startup finished in 1.941s (kernel) + 8.844s (userspace) = 10.785s."),
];
