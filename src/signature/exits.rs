//! Why a program would not start, and the last words and symptoms that name no reason.

use super::faults::*;
use super::row::*;
use crate::model::cause::Layer::*;
use crate::model::cause::Proof::*;
use crate::model::cause::Signature;
use crate::model::time::{MINUTE, SECOND};

const FLAG: &str = r#"(?:flag: |not defined: |for \\*"|gate: |plugin: )(?<subject>-{0,2}\w[\w-]+)"#;
const BROKEN_FILE: &[&str] = &[
    "no such file or directory",
    "permission denied",
    "is a directory",
    "yaml: ",
    "cannot unmarshal",
    "error converting YAML",
    "failed to decode",
    "failed decoding",
    "strict decoding error",
    "couldn't parse",
    "error while parsing",
    "no kind \"",
    "no kind \\\"",
    "failed to find any PEM data",
    "does not contain any valid",
    "private key does not match",
    "invalid configuration",
    "error loading config file",
    "invalid character",
    "error unmarshaling",
    "authentication configuration",
    "authorization configuration",
    "admission control configuration",
    "egress selector config",
    "failed to validate kubelet configuration",
    "failed to parse private key",
    "malformed certificate",
];
const TIMEOUT: &[&str] = &[
    "context deadline exceeded",
    "timed out waiting",
    "request timed out",
    "connection refused",
    "i/o timeout",
    "handshake timeout",
    "PostStartHook",
];

#[rustfmt::skip]
pub(super) static ROWS: &[Signature] = &[
    row(&PORT_IN_USE, Suspect, ANY, &["address already in use", "Only one usage of each socket address"],
        "failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use", "can't open port for nodePort: listen tcp :30080: bind: address already in use")
        .naming(LISTENER).unless(&["nodePort|hostport|port.?forward"]),
    row(&PORT_IN_USE, Fatal, INSTALLER, &["[ERROR Port-"], "[ERROR Port-6443]: Port 6443 is in use", "[WARNING Port-6443]: Port 6443 is in use").with(&[r"Port-(?<subject>\d+)"]),
    row(&ADDRESS_CHANGED, Suspect, ANY, &["bind: cannot assign requested address"],
        "listen tcp 192.0.2.34:2380: bind: cannot assign requested address", "dial tcp 192.0.2.34:2379: connect: cannot assign requested address").naming(LISTENER).with(&["listen"]),
    row(&ADDRESS_CHANGED, Lasting(0, 1), API, &["not a member of the etcd cluster"],
        "this server is a not a member of the etcd cluster. Found [a=https://192.0.2.1:2380], expect: a=https://192.0.2.9:2380", "Adding member a to etcd cluster")
        .naming(r"expect: [^=]+=(?:https://)?(?<subject>[\d.]+)").harms(Etcd),
    row(&BAD_FLAG, Fatal, ANY, &["unknown flag: -", "unknown shorthand flag", "flag provided but not defined", "flag needs an argument", "bad flag syntax", "failed to parse kubelet flag", "unknown admission plugin", "invalid port value", "error verifying flags", "failed to verify flags", "admission-plugins plugin"],
        "Error: unknown flag: --insecure-port", "Flag --insecure-port has been deprecated").naming(FLAG).unless(&["exec|probe"]),
    row(&BAD_FLAG, Fatal, ANY, &["invalid argument", "invalid value", "invalid boolean value"],
        r#"Error: invalid argument "x" for "--secure-port" flag: parse error"#, "write /sys/fs/cgroup/cpu.max: invalid argument").naming(FLAG).with(&[r#"for \\*"-[^"]+" flag|" for (?:flag )?-\w"#]),
    row(&BAD_FLAG, LastWords, ANY, &["unrecognized feature gate", "cannot set feature gate", "unknown api groups", "is not a valid mode", "does not take any arguments", "is a required flag", "are required flags", "unknown command"],
        "Error: unrecognized feature gate: TTLAfterFinished", "feature gates: &{map[]}").naming(FLAG),
    // runc writes this to the container's log, in place of the program.
    row(&BAD_IMAGE, Fatal, &[Api, Etcd, Controller], &["exec /", "exec user process caused"],
        "exec /usr/local/bin/kube-apiserver: no such file or directory", "fork/exec /usr/bin/plugin: exec format error")
        .with(&[r"^(?:exec (?<subject>/[^\s:]+)|\S+ exec user process caused):? \W?(?:exec format error|no such file|permission denied)"]),
    // Until kubeadm has written them.
    row(&BAD_CONFIG, LastWords, KUBELET, &["no such file or directory"],
        "failed to load Kubelet config file: open /var/lib/kubelet/config.yaml: no such file or directory", "open /etc/audit.yaml: no such file or directory")
        .naming(PATH).with(&[r"kubelet/config\.yaml|pki/ca\.crt|kubelet\.conf"]).routine(),
    row(&BAD_CONFIG, LastWords, ANY, BROKEN_FILE,
        "loading audit policy file: open /etc/kubernetes/audit.yaml: no such file or directory", "dial unix /run/a.sock: connect: no such file or directory")
        .naming(PATH).unless(&[r"\.sock\b|/proc/|/sys/|/dev/|exec: |fork/exec|rpc error|dial tcp|writing"]),
    row(&BAD_CONFIG, Fatal, ANY, &["failed to load TOML", "failed to load kubelet config file", "loading audit policy file", "error while parsing encryption provider"],
        "containerd: failed to load TOML: /etc/containerd/config.toml: (3, 1): parsing error", "loading plugin").naming(r"(?<subject>/[\w./-]+\.(?:toml|yaml|json))"),
    // Old releases print their last words with no level and no prefix.
    row(&BAD_CONFIG, Fatal, &[Api, Controller], &["open /etc/kubernetes/", "open /var/lib/kubernetes/"],
        "error opening configuration file: open /etc/kubernetes/a.yaml: no such file or directory", "E0302 10:00:00.000000 1 a.go:1] open /etc/kubernetes/a.yaml: no such file or directory")
        .with(&["^(?:error|(?-i:Error:)|failed|unable|invalid) .*(?:no such file|permission denied)"]).naming(PATH),
    // After the files, since the complaint of a file often names its flag.
    row(&BAD_FLAG, LastWords, &[Api, Controller, Kubelet, Etcd], &["must be ", "must not ", "is required", "are required", "is not a valid", "is invalid", "invalid value", "cannot be ", "can not be ", "mutually exclusive", "no longer supported"],
        r#""command failed" err="--etcd-servers must be specified""#, r#""command failed" err="a node name must be specified""#)
        .with(&[r#"[\s"\[](?<subject>--[a-z][\w-]+)"#]).unless(&[r"\[ERROR |execution phase|Exiting due|exit status"]),
    row(&BAD_CONFIG, Lasting(0, 1), KUBELET, &["Could not process manifest file", "Can't process manifest file", "Can't process config file"],
        r#""Could not process manifest file" err="couldn't parse as pod" path="/etc/kubernetes/manifests/etcd.yaml""#, r#""Unable to read config path" path="/etc/kubernetes/manifests""#)
        .with(&[r"(?<subject>/[\w./-]+/(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\.(?:ya?ml|json|manifest))(?:[^\w.~-]|$)"]),

    row(&LEASE_LOST, Fatal, &[Controller], &["leaderelection lost", "leader election lost", "lost master"], "leaderelection lost", "attempting to acquire leader lease"),
    row(&INSTALLER_FAILED, Fatal, INSTALLER, &["[ERROR ", "Exiting due to ", "error execution phase"],
        "X Exiting due to K8S_APISERVER_MISSING: wait for apiserver proc", "[ERROR] plugin/errors: 2 a.example. A: i/o timeout").with(&[r"(?-i)\[ERROR [A-Z][\w.-]+\]: |Exiting due to [A-Z\d_]+:|error execution phase"])
        // The errors follow, one to a line.
        .unless(&["Some fatal errors occurred:$"]),
    row(&GAVE_UP, LastWords, ANY, TIMEOUT, r#"Error: PostStartHook "crd-informer-synced" failed: timed out waiting for the condition"#, "panic: runtime error: index out of range"),
    row(&FATAL_ERROR, Fatal, ANY, &["\"command failed\"", "failed to run Kubelet", "Failed to start ContainerManager", "Failed to start cAdvisor", "failed to start etcd", "Failed to listen and serve", "failed to create listener"],
        r#""command failed" err="no cloud provider""#, "the command failed once"),

    row(&EXITED, Lasting(0, 1), HOST, &["Main process exited"],
        "kubelet.service: Main process exited, code=exited, status=1/FAILURE", "kubelet.service: Main process exited, code=exited, status=0/SUCCESS")
        .with(&[r"(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler|kubelet|containerd|crio|k3s|rke2)[\w-]*\.service"]).unless(&["status=(?:0|15|143)/"]).routine(),
    row(&EXITED, Lasting(0, 1), KUBELET, &["restarting failed container"],
        r#"CrashLoopBackOff: "back-off 10s restarting failed container=etcd pod=etcd-cp-1_kube-system(1)""#, r#"CrashLoopBackOff: "back-off 10s restarting failed container=web pod=web_shop(1)""#)
        .with(&[r"container=(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler) ", SYSTEM_POD]).routine(),
    row(&API_UNREACHABLE, Lasting(MINUTE, 3), CLIENTS, &["dial tcp"],
        r#"Get "https://192.0.2.1:6443/api/v1/nodes": dial tcp 192.0.2.1:6443: connect: connection refused"#, r#"Get "https://192.0.2.1:10250/stats": dial tcp 192.0.2.1:10250: i/o timeout"#)
        .naming(DIALLED).with(&[r"https?://[^/]+/apis?/"]).harms(AddOn).routine(),
    row(&TIMEOUTS, Lasting(10 * SECOND, 5), &[Api, Etcd], &["http: Handler timeout", "etcdserver: request timed out", "waiting for ReadIndex response took too long", "timed out waiting for read index", "retrying of unary invoker failed", "Failed to test data store connection"],
        "apiserver was unable to write a JSON response: http: Handler timeout", r#""retrying of unary invoker failed" error="code = Canceled desc = context canceled""#).unless(&["cancel"]).harms(AddOn),
];

/// Last words that match no row.
pub(super) static OTHER_LAST_WORDS: Signature = row(&FATAL_ERROR, Fatal, ANY, &[], "", "");
