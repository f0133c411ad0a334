//! Talos, whose supervisor writes to the kernel's log.

use crate::model::component::Author::Supervisor;
use crate::model::component::{Component, Tier, line};
use crate::model::marker::Marker;
use crate::model::signal::Signal::{self, Daemon, Ends, Starts};
use crate::model::signal::{Activity, Life, Rank, Scope, Verdict};

static AWAIT_BOOTSTRAP: Activity = Activity::new(
    "wait for talosctl bootstrap",
    Scope::Background(Rank::Kubelet, Rank::Api),
);

static BOOTED: Marker = Marker::signal("TalosBooted", Ends(&super::host::BOOT));
static LAUNCHED: Marker = Marker::signal("TalosLaunched", Daemon(Life::Forked));
static ETCD_WAITS: Marker = Marker::signal("TalosEtcdWaits", Starts(&AWAIT_BOOTSTRAP));
static ETCD_RUNS: Marker = Marker::signal("TalosEtcdRuns", Ends(&AWAIT_BOOTSTRAP));
static READY: Marker = Marker::signal("TalosReady", Signal::Verdict(Verdict::MachineReady));

#[rustfmt::skip]
pub(super) static TALOS: Component = Component {
    plain_lines: &[
        line(&BOOTED, "[talos] boot sequence: done", "", "[talos] boot sequence: done: 25.617749283s"),
        line(&ETCD_WAITS, "[talos] etcd is waiting to join", "", "[talos] etcd is waiting to join the cluster, if this node is the first node in the cluster"),
        line(&ETCD_RUNS, "[talos] service[etcd](Running): Started task", "", "[talos] service[etcd](Running): Started task etcd (PID 4546) for container etcd"),
        line(&LAUNCHED, "[talos] ", r"^(?<subject>service\[\w+\])\(Running\): Started task", "[talos] service[kubelet](Running): Started task kubelet (PID 4601) for container kubelet").by(Supervisor),
        line(&READY, "[talos] machine is running and ready", "", r#"[talos] machine is running and ready {"component": "controller-runtime"}"#),
    ],
    ..Component::new("talos", Tier::Host)
};
