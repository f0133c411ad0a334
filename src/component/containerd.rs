//! containerd: its boot, and the kubelet's calls to it.

use crate::model::component::Author::Anyone;
use crate::model::component::{Component, Line, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{
    ContainerExited, ContainerStopping, Daemon, Ends, Fails, Starts,
};
use crate::model::signal::{Activity, Life, Rank, Scope};

pub(super) static CONTAINERD: Component = Component {
    units: &[
        "containerd.service",
        "containerd container runtime",
        "containerd - container runtime",
        "snap.microk8s.daemon-containerd",
        "Service for snap application microk8s.daemon-containerd",
    ],
    rank: Some(Rank::Runtime),
    plain_lines: LINES,
    ..Component::new("containerd", Tier::Node)
};

static SANDBOX: Activity = Activity::new("create sandbox", Scope::Sandbox);
static PULL: Activity = Activity::new("pull image", Scope::Pull);
static CREATE: Activity = Activity::new("create container", Scope::CreateContainer);
static START: Activity = Activity::new("start container", Scope::StartContainer);

static LAUNCHING: Marker = Marker::signal("ContainerdLaunching", Daemon(Life::Launching));
static BEGAN: Marker = Marker::signal("ContainerdBegan", Daemon(Life::Began));
static UP: Marker = Marker::signal("ContainerdUp", Daemon(Life::Up));
pub(super) static SANDBOX_ASKED: Marker = Marker::signal("SandboxAsked", Starts(&SANDBOX));
pub(super) static SANDBOX_MADE: Marker = Marker::signal("SandboxMade", Ends(&SANDBOX));
static SANDBOX_FAILED: Marker = Marker::signal("SandboxFailed", Fails(&SANDBOX));
static PULL_ASKED: Marker = Marker::signal("PullAsked", Starts(&PULL));
static PULLED: Marker = Marker::signal("Pulled", Ends(&PULL));
static PULL_FAILED: Marker = Marker::signal("PullFailed", Fails(&PULL));
pub(super) static CREATE_ASKED: Marker = Marker::signal("CreateAsked", Starts(&CREATE));
pub(super) static CREATED: Marker = Marker::signal("ContainerCreated", Ends(&CREATE));
static CREATE_FAILED: Marker = Marker::signal("CreateFailed", Fails(&CREATE));
pub(super) static START_ASKED: Marker = Marker::signal("StartAsked", Starts(&START));
pub(super) static STARTED: Marker = Marker::signal("ContainerStarted", Ends(&START));
static START_FAILED: Marker = Marker::signal("StartFailed", Fails(&START));
static STOP_ASKED: Marker = Marker::signal("StopAsked", ContainerStopping);
static EXITED: Marker = Marker::signal("ContainerExited", ContainerExited);

/// The patterns of a call's three lines: its start, its return and its failure.
macro_rules! call {
    ($arguments:literal, $returns:literal) => {
        [
            $arguments,
            concat!($arguments, $returns),
            concat!($arguments, r#".*? failed.*? error="?(?<detail>.*?)"?\s*$"#),
        ]
    };
}

/// Up to 2.1 a message is `&PodSandboxMetadata{Name:etcd,…}`, and from 2.2 `name:"etcd" …`.
const POD: [&str; 3] = call!(
    r#"[Nn]ame:"?(?<name>[\w.-]+).*?[Nn]amespace:"?(?<subject>[\w-]+)"#,
    r#".* returns sandbox id "(?<detail>\w+)"#
);
const IMAGE: [&str; 3] = call!(r#"^(?<subject>[^"]+)""#, " returns image");
const NEW: [&str; 3] = call!(
    r#"^(?<subject>\w+)".*?[Nn]ame:"?(?<name>[\w-]+)"#,
    r#".* returns container id "(?<detail>\w+)"#
);
const ID: [&str; 3] = call!(r#"^(?<subject>\w+)""#, " returns successfully");
const EXIT: &str = r#"container_id:"(?<subject>\w+)".* exit_status:(?<detail>\d+)"#;

/// The line that starts a call comes last, because the other two begin like it.
#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&BEGAN, "starting containerd", r#"version="?(?<version>v?\d[\w.+~-]*)"#, "starting containerd revision=926c9586 version=v1.7.15"),
    line(&UP, "containerd successfully booted", "", "containerd successfully booted in 0.039137s"),
    // k3s and RKE2 write these two.
    line(&LAUNCHING, "Running containerd", "", "Running containerd -c /var/lib/rancher/k3s/agent/etc/containerd/config.toml").by(Anyone),
    line(&UP, "containerd is now running", "", "containerd is now running").by(Anyone),
    line(&SANDBOX_MADE, "RunPodSandbox for ", POD[1], r#"RunPodSandbox for name:"etcd-cp-1" uid:"05" namespace:"kube-system" returns sandbox id "0cc1""#),
    line(&SANDBOX_FAILED, "RunPodSandbox for ", POD[2], r#"RunPodSandbox for &PodSandboxMetadata{Name:coredns-1,Uid:05,Namespace:kube-system,Attempt:0,} failed, error error="failed to setup network""#),
    line(&SANDBOX_ASKED, "RunPodSandbox for ", POD[0], "RunPodSandbox for &PodSandboxMetadata{Name:etcd-cp-1,Uid:05,Namespace:kube-system,Attempt:0,}"),
    // Up to 1.5 it has a small s.
    line(&SANDBOX_ASKED, "RunPodsandbox for ", POD[0], "RunPodsandbox for &PodSandboxMetadata{Name:etcd-cp-1,Uid:05,Namespace:kube-system,Attempt:0,}"),
    line(&PULLED, "PullImage \"", IMAGE[1], r#"PullImage "registry.example/etcd:3.5" returns image reference "sha256:78""#),
    line(&PULL_FAILED, "PullImage \"", IMAGE[2], r#"PullImage "registry.example/etcd:3.5" failed error="not found""#),
    line(&PULL_ASKED, "PullImage \"", IMAGE[0], r#"PullImage "registry.example/etcd:3.5""#),
    line(&CREATED, "CreateContainer within sandbox \"", NEW[1], r#"CreateContainer within sandbox "0cc1" for &ContainerMetadata{Name:etcd,Attempt:0,} returns container id "08c5""#),
    line(&CREATE_FAILED, "CreateContainer within sandbox \"", NEW[2], r#"CreateContainer within sandbox "0cc1" for name:"etcd" failed error="no space left on device""#),
    line(&CREATE_ASKED, "CreateContainer within sandbox \"", NEW[0], r#"CreateContainer within sandbox "0cc1" for container &ContainerMetadata{Name:etcd,Attempt:0,}"#),
    line(&STARTED, "StartContainer for \"", ID[1], r#"StartContainer for "08c5" returns successfully"#),
    line(&START_FAILED, "StartContainer for \"", ID[2], r#"StartContainer for "08c5" failed error="failed to create containerd task""#),
    line(&START_ASKED, "StartContainer for \"", ID[0], r#"StartContainer for "08c5""#),
    line(&STOP_ASKED, "StopContainer for \"", ID[0], r#"StopContainer for "08c5" with timeout 30 (s)"#),
    line(&EXITED, "received exit event ", EXIT, r#"received exit event container_id:"08c5" id:"08c5" pid:712 exit_status:1"#),
    line(&EXITED, "received container exit event ", EXIT, r#"received container exit event container_id:"08c5" id:"08c5" pid:712 exit_status:1"#),
];
