//! minikube. What it prints for people is translated, so its steps come from its other lines.

use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{self, Step, TrueTime};
use crate::model::signal::Verdict;

pub(super) static LOCALKUBE: Component = Component::new("minikube-localkube", Tier::Distribution);

pub(super) static MINIKUBE: Component = Component {
    lines: LINES,
    ..Component::new("minikube", Tier::Installer)
};

static BEGAN: Marker = Marker::signal("MinikubeBegan", Step("choose driver"));
static DOWNLOADING: Marker = Marker::signal("MinikubeDownloading", Step("download images"));
static MACHINE: Marker = Marker::signal("MinikubeMachine", Step("start machine"));
static PREPARING: Marker = Marker::signal("MinikubePreparing", Step("prepare node"));
static STARTING: Marker = Marker::signal("MinikubeStarting", Step("run kubeadm"));
static VERIFYING: Marker = Marker::signal("MinikubeVerifying", Step("verify components"));
static DONE: Marker = Marker::signal("MinikubeDone", Signal::Verdict(Verdict::Done));
static EXITING: Marker = Marker::signal("MinikubeExiting", Signal::Verdict(Verdict::Aborted));
static CLOCK: Marker = Marker::signal("MinikubeClock", TrueTime);

const SYSTEM_TIME: &str = r"SystemTime:(?<detail>[\d-]+ [\d:.]+ [+-]\d{4})";
const REASON: &str = "(?<detail>Exiting due to .*)";

#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&BEGAN, "Setting OutFile to fd ", "", "Setting OutFile to fd 1 ..."),
    line(&CLOCK, "docker info: ", SYSTEM_TIME, "docker info: {ID:5b4d SystemTime:2026-03-02 12:00:00.029609508 +0000 UTC}"),
    line(&CLOCK, "guest clock: ", r"^(?<detail>[\d.]+)", "guest clock: 1772452800.029609508"),
    line(&DOWNLOADING, "Beginning downloading kic base image", "", "Beginning downloading kic base image for docker with docker"),
    line(&DOWNLOADING, "Downloading: ", r"\.iso|preloaded-images", "Downloading: https://downloads.example/minikube-v1.37.0-amd64.iso"),
    line(&MACHINE, "acquireMachinesLock for ", "", "acquireMachinesLock for minikube: {Name:mke5}"),
    line(&MACHINE, "acquiring machines lock for ", "", "acquiring machines lock for minikube: {Name:mk7a}"),
    line(&PREPARING, "releasing machines lock for ", "", r#"releasing machines lock for "minikube", held for 15.5s"#),
    line(&STARTING, "StartCluster: ", "", "StartCluster: {Name:minikube}"),
    line(&VERIFYING, "StartCluster complete in ", "", "StartCluster complete in 12.580814209s"),
    line(&VERIFYING, "duration metric: took ", r"^\S+ to StartCluster", "duration metric: took 10.970827026s to StartCluster"),
    // Without emoji, as on Windows, `*` and `X` stand in their place.
    line(&DONE, "🏄 ", "", "🏄  Done! kubectl is now configured"),
    line(&DONE, "* Done! ", "", "* Done! kubectl is now configured"),
    line(&EXITING, "X Exiting due to ", REASON, "X Exiting due to GUEST_START: wait 6m0s for node"),
    line(&EXITING, "❌ ", "^ *(?<detail>.*[A-Z]+_[A-Z]+.*)", "❌  Exiting due to GUEST_START: wait 6m0s for node"),
    line(&EXITING, "💣 ", REASON, "💣  Exiting due to PROVIDER_DOCKER_NOT_RUNNING: no"),
    line(&EXITING, "⛔ ", REASON, "⛔  Exiting due to RSRC_INSUFFICIENT_CORES: no"),
    line(&EXITING, "🤷 ", REASON, "🤷  Exiting due to PROVIDER_DOCKER_NOT_FOUND: no"),
    line(&EXITING, "🚫 ", REASON, "🚫  Exiting due to HOST_HOME_PERMISSION: no"),
];
