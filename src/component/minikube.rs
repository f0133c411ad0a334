//! minikube. What it prints for people is translated, so its steps come from its other lines.

use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{self, FirstStep, Step, TrueTime};
use crate::model::signal::Verdict;

pub(super) static LOCALKUBE: Component = Component::new("minikube-localkube", Tier::Distribution);

pub(super) static MINIKUBE: Component = Component {
    lines: LINES,
    ..Component::new("minikube", Tier::Installer)
};

static BEGAN: Marker = Marker::signal("MinikubeBegan", FirstStep("choose driver"));
static DOWNLOADING: Marker = Marker::signal("MinikubeDownloading", Step("download images"));
static MACHINE: Marker = Marker::signal("MinikubeMachine", Step("start machine"));
static PREPARING: Marker = Marker::signal("MinikubePreparing", Step("prepare node"));
static STARTING: Marker = Marker::signal("MinikubeStarting", Step("start control plane"));
static JOINING: Marker = Marker::signal("MinikubeJoining", Step("join node"));
static VERIFYING: Marker = Marker::signal("MinikubeVerifying", Step("verify components"));
static DONE: Marker = Marker::signal("MinikubeDone", Signal::Verdict(Verdict::Done));
static EXITING: Marker = Marker::signal("MinikubeExiting", Signal::Verdict(Verdict::Aborted));
static CLOCK: Marker = Marker::signal("MinikubeClock", TrueTime);

const SYSTEM_TIME: &str = r"SystemTime:(?<detail>[\d-]+ [\d:.]+ [+-]\d{4})";
/// In every language the code comes within a few words: `Fermeture en raison de GUEST_START : …`.
const REASON: &str = r"^ *(?<detail>(?:\S+ ){0,4}[A-Z][A-Z0-9]+_[A-Z0-9_]+ ?(?::|が原因|错误).*)";
/// Every translation of `Done! kubectl is now configured to use "minikube"`.
const CONFIGURED: &str = r#"^\S+ ?!? ?kubectl[^']*["「]"#;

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
    line(&VERIFYING, "Will wait ", r"^\S+ for node", "Will wait 6m0s for node &{Name:m02}"),
    line(&JOINING, "joinCluster: ", "", "joinCluster: &{Name:minikube}"),
    line(&JOINING, "JoinCluster: ", "", "JoinCluster: &{Name:minikube}"),
    // It comes just before `Done!`, and survives a shell that garbles emoji.
    line(&DONE, "kubectl: ", r"^\S+, cluster: \S+ \(minor skew", "kubectl: 1.31.1, cluster: 1.31.0 (minor skew: 0)"),
    line(&DONE, "🏄 ", "", "🏄  Done! kubectl is now configured"),
    line(&EXITING, "❌ ", REASON, "❌  Exiting due to GUEST_START: wait 6m0s for node"),
    line(&EXITING, "💣 ", REASON, "💣  Exiting due to PROVIDER_DOCKER_NOT_RUNNING: no"),
    line(&EXITING, "⛔ ", REASON, "⛔  Exiting due to RSRC_INSUFFICIENT_CORES: no"),
    line(&EXITING, "🤷 ", REASON, "🤷  Exiting due to PROVIDER_DOCKER_NOT_FOUND: no"),
    line(&EXITING, "🚫 ", REASON, "🚫  Exiting due to DRV_NOT_HEALTHY: no"),
    line(&EXITING, "💢 ", REASON, "💢  Exiting due to GUEST_DRIVER_MISMATCH: no"),
    line(&EXITING, "🙈 ", REASON, "🙈  Exiting due to K8S_DOWNGRADE_UNSUPPORTED: no"),
    line(&EXITING, "🔑 ", REASON, "🔑  Exiting due to HOST_HOME_PERMISSION: no"),
    line(&EXITING, "🚡 ", REASON, "🚡  Exiting due to DRV_UNSUPPORTED_OS: no"),
    line(&EXITING, "💡 ", REASON, "💡  Exiting due to MK_USAGE: no"),
    // Without emoji, as on Windows, these stand in their place.
    line(&DONE, "* ", CONFIGURED, r#"* Fertig! kubectl ist jetzt für "minikube" konfiguriert"#),
    line(&EXITING, "X ", REASON, "X Exiting due to GUEST_START: wait 6m0s for node"),
    line(&EXITING, "* ", REASON, "* Exiting due to PROVIDER_DOCKER_NOT_FOUND: no"),
];
