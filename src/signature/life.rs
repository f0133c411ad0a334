//! Lines that show a program start, work or stop. They say which errors did no harm.

use super::faults::LIFE;
use super::row::*;
use crate::model::cause::Layer::*;
use crate::model::cause::Proof::*;
use crate::model::cause::Signature;

const HAS_LEADER: &[&str] = &[
    "etcd-no-quorum",
    "etcd-cluster-id-mismatch",
    "etcd-membership",
];
const API_WORKS: &[&str] = &[
    "certificate-expired",
    "image-pull-failure",
    "timeouts",
    "node-address-changed",
    "etcd-unreachable",
    "etcd-no-quorum",
    "etcd-tls-mismatch",
    "api-unreachable",
];
const NODE_WORKS: &[&str] = &[
    "image-pull-failure",
    "cni-not-ready",
    "runtime-down",
    "api-unreachable",
    "certificate-expired",
    "clock-skew",
];

#[rustfmt::skip]
pub(super) static ROWS: &[Signature] = &[
    row(&LIFE, Start, &[Kubelet, Host], &["\"Kubelet version\"", "Started kubelet: The Kubernetes"], r#""Kubelet version" kubeletVersion="v1.30.1""#, "kubelet version skew").naming("(?<who>kubelet)").info_from(&["server.go"]),
    row(&LIFE, Start, API, &["Starting k3s v", "Starting k3s agent v", "Starting rke2 v", "Starting rke2 agent v"], "Starting k3s v1.27.8+k3s2 (ad14c160)", "Starting k3s.cattle.io/v1, Kind=Addon controller"),
    row(&LIFE, Start, &[Runtime], &["starting containerd"], "starting containerd", "containerd successfully booted in 0.03s"),
    row(&LIFE, Stop, ETCD, &["received signal; shutting down", "received terminated signal", "received interrupt signal"], "received signal; shutting down", "received MsgVoteResp"),
    row(&LIFE, Stop, &[Controller], &["finished without leader elect", "Requested to terminate"], r#""command failed" err="finished without leader elect""#, "leaderelection lost").info_from(&["server.go", "controllermanager.go"]),
    row(&LIFE, Stop, HOST, &["Stopping kubelet", "Stopping containerd", "Stopping Lightweight Kubernetes", "Stopping k3s", "Stopping rke2", "Stopping Rancher Kubernetes", "Stopping etcd"], "Stopping kubelet: The Kubernetes Node Agent...", "Stopping User Manager")
        .with(&["Stopping (?:(?<who>kubelet|containerd|k3s|rke2|etcd)|Lightweight|Rancher)"]),

    row(&LIFE, Success(HAS_LEADER), ETCD, &["elected leader", "changed leader from", "became leader at term", "ready to serve client requests"], "raft.node: 8e9e05c52164694d elected leader 8e9e05c52164694d at term 2", "raft.node: 8e9e05c52164694d lost leader 91bc3c398fb3c146 at term 3"),
    // The apiserver asks for one every five minutes.
    row(&LIFE, Success(&["etcd-no-quorum", "etcd-cluster-id-mismatch", "etcd-tls-mismatch"]), ETCD, &["finished scheduled compaction"], "finished scheduled compaction", "compact tree index"),
    row(&LIFE, Success(&["etcd-db-full"]), ETCD, &["alarm disarmed"], r#""alarm disarmed","alarm":"NOSPACE""#, r#""alarm raised","alarm":"NOSPACE""#),
    row(&LIFE, Success(API_WORKS), API, &["all system priority classes are created", "k3s is up and running", "rke2 is up and running"], "all system priority classes are created successfully or already exist.", "created PriorityClass system-node-critical").info_from(&["storage_scheduling.go"]),
    row(&LIFE, Success(&["api-unreachable"]), &[Controller], &["successfully acquired lease"], "successfully acquired lease kube-system/kube-scheduler", "attempting to acquire leader lease").info_from(&["leaderelection.go"]),
    row(&LIFE, Success(&[]), &[Controller], &["Serving securely on"], "Serving securely on 127.0.0.1:10259", "Stopped listening on 127.0.0.1:10259").with(&[":1025[79]"]).info_from(&["secure_serving.go"]),
    row(&LIFE, Success(&["runtime-down"]), KUBELET, &["Started kubelet"], r#""Started kubelet""#, "Starting kubelet main sync loop").info_from(&["server.go"]),
    row(&LIFE, Success(&["api-unreachable", "image-pull-failure", "runtime-down", "certificate-expired", "clock-skew"]), KUBELET, &["Successfully registered node", "was previously registered"], r#""Successfully registered node" node="cp-1""#, r#""Attempting to register node" node="cp-1""#).info_from(&["kubelet_node_status.go"]),
    row(&LIFE, Success(NODE_WORKS), KUBELET, &["just became ready", "NodeReady"], "Fast updating node status as it just became ready", r#""Recording event message for node" event="NodeNotReady""#).info_from(&["kubelet_node_status.go"]),
    row(&LIFE, Success(&["image-pull-failure"]), NODE, &["returns image reference", "Pulled image: ", "Successfully pulled image"], r#"PullImage "registry.k8s.io/pause:3.8" returns image reference "sha256:48""#, r#"PullImage "registry.k8s.io/pause:3.8""#)
        .with(&[r#"image:? \\*"?(?<subject>[\w.:-]+/[\w./:-]*\w)"#]).info_from(&["event.go"]),
    row(&LIFE, Success(&[]), INSTALLER, &["control-plane has initialized successfully", "master has initialized successfully", "This node has joined the cluster"], "Your Kubernetes control-plane has initialized successfully!", "[init] Using Kubernetes version: v1.30.1"),
    row(&LIFE, Success(&["runtime-down"]), &[Runtime], &["containerd successfully booted"], "containerd successfully booted in 0.03s", "starting containerd"),
];

/// For what `component/` knows as a start, a stop or a boot that became ready.
pub(crate) static STARTED: Signature = row(&LIFE, Start, ANY, &[], "", "");
pub(crate) static STOPPED: Signature = row(&LIFE, Stop, ANY, &[], "", "");
pub(crate) static API_READY: Signature = row(&LIFE, Success(API_WORKS), API, &[], "", "");
