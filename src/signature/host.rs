//! Lines that show a fault of the machine, its runtime or its kubelet.

use super::faults::*;
use super::row::*;
use crate::model::cause::Layer::*;
use crate::model::cause::Proof::*;
use crate::model::cause::Signature;
use crate::model::time::{MINUTE, SECOND};

/// The kernel cuts a name to 15 characters.
const KILLED: &str = r"(?:process \d+ \(|task=|cgroup.*/)(?<who>etcd|kube-apiserver|kube-controller|kube-scheduler|kubelet|kubelite|containerd|dockerd|crio|k3s|rke2|k0s)(?:-server|-agent)?(?:[),\s\\\x22]|$)";
const UNIT: &str = r"(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler|kubelet|containerd|docker|crio|k3s|rke2)[\w-]*\.service";
const IMAGE: &str = r#"image[ =\\"]+(?<subject>[\w.:-]+/[\w./:-]*\w)"#;
/// A workload may run an etcd too, from another image and in another namespace.
const CORE_IMAGE: &str = concat!(
    r"[/-](?:pause|pod-infrastructure|kube-(?:apiserver|controller-manager|scheduler))(?:-amd64|-arm64)?[:@]",
    r"|(?:k8s|google.containers|rancher)[\w./-]*[/-]etcd(?:-amd64|-arm64)?[:@]|/etcd:3\.\d+\.\d+-\d\b",
    r"|[/-]etcd[:@].*kube-system|kube-system.*[/-]etcd[:@]",
);
/// cAdvisor tries every runtime that it knows.
const OTHER_RUNTIMES: &str = "container factory failed|unable to connect to (?:Docker|CRI-O)";
const SOCKET: &str = r"(?<subject>/(?:var|run)/[\w./-]+\.sock)";

#[rustfmt::skip]
pub(super) static ROWS: &[Signature] = &[
    row(&HOST_LIMIT, Lasting(MINUTE, 5), ANY, &["inotify_add_watch", "inotify_init", "too many open files", "failed to create fsnotify watcher"],
        "Failed to start cAdvisor: inotify_add_watch /sys/fs/cgroup/cpu: no space left on device", "inotify_add_watch /sys/fs/cgroup/a: no such file or directory")
        .with(&["no space left|too many open files"]),
    row(&DISK_FULL, Lasting(0, 2), ANY, &["no space left on device", "disk quota exceeded", "database or disk is full"],
        "failed to save Raft hard state and entries: write /var/lib/etcd/member/wal/0.wal: no space left on device", "mkdir /sys/fs/cgroup/memory/kubepods/a: no space left on device")
        .naming(PATH).unless(&[r"/sys/fs/cgroup|inotify|keyring|/volumes/kubernetes\.io~"]).harms(Host),
    row(&DISK_FULL, Lasting(0, 2), KUBELET, &["attempting to reclaim", "must evict pod(s) to reclaim", "NodeHasDiskPressure", "low on resource: ephemeral-storage"],
        r#""Eviction manager: attempting to reclaim" resourceName="ephemeral-storage""#, r#""Eviction manager: attempting to reclaim" resourceName="memory""#)
        .with(&["ephemeral-storage|nodefs|imagefs|inodes|DiskPressure"]).harms(Host).info_from(&["eviction_manager.go", "kubelet_node_status.go"]),
    row(&DISK_FAILURE, Suspect, ANY, &["input/output error", "read-only file system", "structure needs cleaning"],
        "write /var/lib/etcd/member/snap/db: input/output error", "open /proc/sys/vm/overcommit_memory: read-only file system")
        .naming(PATH).with(&["/var/lib/(?:etcd|rancher|containerd|docker)|/member/|raft|commit tx"]).harms(Host),

    row(&OOM_KILL, Fatal, HOST, &["Killed process", "Kill process", "Sending SIGKILL to cgroup"],
        "Out of memory: Killed process 2143 (kube-apiserver) total-vm:4410288kB", "Out of memory: Killed process 77 (containerd-shim) total-vm:1kB").with(&[KILLED]),
    row(&OOM_KILL, Harm, HOST, &["oom-kill:"],
        "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),task=etcd,pid=9,uid=0", "oom-kill:constraint=CONSTRAINT_NONE,cpuset=containerd.service,task=java,pid=9").with(&[KILLED]),
    row(&OOM_KILL, Harm, HOST, &["killed by the OOM killer", "result 'oom-kill'", "systemd-oomd killed", "due to memory pressure for", "due to memory used"],
        "k3s.service: Failed with result 'oom-kill'.", "mysql.service: Failed with result 'oom-kill'.").with(&[UNIT]),
    row(&OOM_KILL, Harm, HOST, &["sending SIGKILL to process", "sending SIGTERM to process"],
        r#"sending SIGKILL to process 21 uid 0 "etcd": badness 900, VmRSS 3000 MiB"#, r#"sending SIGKILL to process 21 uid 0 "java": badness 900, VmRSS 3000 MiB"#)
        .with(&[r#""(?<who>etcd|kube-apiserver|kube-controller|kube-scheduler|kubelet|k3s)(?:-server)?": (?:badness|oom_score)"#]),
    row(&OOM_KILL, Harm, NODE, &["OOMKilled"],
        r#""Container exited" pod="kube-system/etcd-cp-1" reason="OOMKilled""#, r#""Container exited" pod="shop/etcd-0" reason="OOMKilled""#)
        .with(&[STATIC_POD, SYSTEM_POD]).unless(&[r#"OOMKilled\W+false"#]).info_from(&["kubelet.go", "status_manager.go"]),
    row(&OOM_KILL, Harm, KUBELET, &["System OOM encountered, victim process"],
        "System OOM encountered, victim process: kube-apiserver, pid: 21", "System OOM encountered, victim process: java, pid: 21")
        .with(&["process: (?<who>etcd|kube-apiserver|kube-controller|kube-scheduler)"]).info_from(&["event.go"]),
    row(&OOM_KILL, Fatal, ANY, &["runtime: out of memory", "runtime: cannot allocate memory"], "fatal error: runtime: out of memory", "java: out of memory"),

    row(&SLOW_DISK, Harm, HOST, &["blocked for more than"], "INFO: task etcd:812 blocked for more than 120 seconds.", "INFO: task rsync:812 blocked for more than 120 seconds.")
        .with(&["task (?<who>etcd):"]).guess(),
    row(&CPU_STARVATION, Harm, HOST, &["soft lockup", "kthread starved", "self-detected stall", "detected stalls on CPU"],
        "watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [ffmpeg:28817]", "rcu: Hierarchical RCU implementation.").naming(r"stuck for (?<took>\d+s)").guess(),
    row(&CPU_STARVATION, Hint, HOST, &["hrtimer: interrupt took", "RT throttling activated"], "hrtimer: interrupt took 48211907 ns", "hpet0: 3 comparators").guess(),
    row(&CPU_STARVATION, Hint, KUBELET, &["Housekeeping took longer than", "housekeeping took too long", "pleg was last seen active"],
        r#""Housekeeping took longer than expected" err="housekeeping took too long" expected="1s" actual="6.212s""#, "PLEG is not healthy: pleg has yet to be successful")
        .naming(r#"actual="(?<took>[\d.m]+s)"#).harms(Host).guess(),
    row(&CPU_STARVATION, Hint, ETCD, &["failed to send out heartbeat on time", "server is likely overloaded"],
        "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk", "heartbeat = 100ms").harms(Host).guess(),

    row(&SWAP_ON, Fatal, INSTALLER, &["[ERROR Swap]"], "[ERROR Swap]: running with swap on is not supported", "[WARNING Swap]: swap is enabled"),
    row(&SWAP_ON, Fatal, &[Kubelet, Installer], &["running with swap on is not supported"],
        "failed to run Kubelet: running with swap on is not supported, please disable swap!", "[WARNING Swap]: running with swap on is not supported. Please disable swap")
        .unless(&[r"\[WARNING"]),
    row(&CGROUP_DRIVER, Fatal, KUBELET, &["is different from docker cgroup driver"],
        r#"misconfiguration: kubelet cgroup driver: "systemd" is different from docker cgroup driver: "cgroupfs""#, "Flag --cgroup-driver has been deprecated"),
    row(&CGROUP_DRIVER, Lasting(0, 1), NODE, &["expected cgroupsPath to be of format", "cgroup-parent for systemd cgroup should be a valid slice", "slice as parent", "systemd slice passed"],
        r#"runc create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups"#, "--cgroups-per-qos enabled, but --cgroup-root was not specified").harms(Runtime),
    row(&SANDBOX_CHURN, Lasting(0, 3), KUBELET, &["SandboxChanged", "Pod sandbox changed"],
        r#""Event occurred" object="kube-system/etcd-cp-1" reason="SandboxChanged""#, r#""Event occurred" object="shop/web-1" reason="SandboxChanged""#)
        .with(&[STATIC_POD]).harms(Runtime).guess().info_from(&["event.go"]),
    row(&CGROUP_UNSUPPORTED, Suspect, &[Kubelet, Installer], &["not run on a host using cgroup v1", "failed to find memory cgroup", "failed to find cpuset cgroup", "missing required cgroups", "cgroup subsystem not mounted", "mountpoint for cpu not found"],
        "kubelet is configured to not run on a host using cgroup v1", "cgroup v1 support is in maintenance mode").unless(&[r"\[WARNING"]),

    row(&IMAGE_PULL, Lasting(0, 1), NODE, &["failed to get sandbox image", "[ERROR ImagePull]"],
        r#"failed to get sandbox image "registry.k8s.io/pause:3.8": i/o timeout"#, r#"detected that the sandbox image "pause:3.8" is inconsistent"#).naming(IMAGE).harms(Runtime),
    row(&IMAGE_PULL, Lasting(0, 1), NODE, PULL_FAILED,
        r#"failed pulling image "k8s.gcr.io/pause:3.1": i/o timeout"#, r#"failed to pull image "shop/web:1": not found"#)
        .naming(IMAGE).with(&[CORE_IMAGE]).unless(&[r"bitnami|\[WARNING"]).harms(Runtime),
    row(&IMAGE_PULL, Lasting(2 * MINUTE, 2), NODE, PULL_FAILED,
        r#"ImagePullBackOff: Back-off pulling image "docker.io/calico/cni:v3" pod="kube-system/calico-node-x""#, r#"ErrImagePull pod="shop/web-1""#)
        .naming(IMAGE).with(&["calico|flannel|cilium|weave|canal|kindnet|antrea|kube-proxy|coredns|kube-system/(?:etcd|kube-)"]).harms(AddOn),

    row(&RUNTIME_DOWN, Lasting(20 * SECOND, 2), &[Kubelet, Installer],
        &["validate CRI v1 runtime API", "validate CRI v1 image API", "CRI v1 runtime API is not implemented", "unknown service runtime.v1", "container runtime is down", "container runtime is not running", "Cannot connect to the Docker daemon", "failed to get docker version", "[ERROR CRI]", "get remote runtime typed version failed",
            "unable to determine runtime API version", "failed to get runtime version", "Version from runtime service failed", "Container runtime sanity check failed"],
        r#"validate CRI v1 runtime API for endpoint "unix:///run/containerd/containerd.sock": rpc error"#, "container runtime status check may not have completed yet")
        .naming(SOCKET).unless(&[OTHER_RUNTIMES, r"\[WARNING"]).harms(Runtime),
    row(&RUNTIME_DOWN, Lasting(20 * SECOND, 2), KUBELET, &["dial unix", "read unix"],
        "dial unix /run/containerd/containerd.sock: connect: connection refused", "Registration of the crio container factory failed: dial unix /var/run/crio/crio.sock: connect: no such file or directory")
        .naming(SOCKET).with(&[r"(?:containerd|crio|dockershim|cri-dockerd|docker)\.sock"]).unless(&[OTHER_RUNTIMES, "use of closed"]).harms(Runtime),
    // A wait of five minutes. A recent kubelet says nothing for the first two, and then repeats it every 5 s.
    row(&CNI_NOT_READY, Lasting(3 * MINUTE - 10 * SECOND, 2), KUBELET, &["NetworkPluginNotReady", "cni plugin not initialized", "cni config uninitialized", "No CNI configuration file", "no networks found in", "no valid networks found in"],
        "NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized", "Updating runtime config through cri with podcidr").harms(AddOn).routine(),

    row(&LIVENESS_KILL, Harm, KUBELET, &["failed liveness probe, will be restarted", "failed startup probe, will be restarted", "is unhealthy, it will be killed and re-created"],
        r#"pod="kube-system/kube-apiserver-cp-1" containerMessage="Container kube-apiserver failed liveness probe, will be restarted""#, r#"pod="shop/web-1" containerMessage="Container web failed liveness probe, will be restarted""#)
        .with(&[STATIC_POD, SYSTEM_POD]).info_from(&["kuberuntime_manager.go", "event.go", "server.go"]),
    row(&LIVENESS_KILL, Harm, KUBELET, &["SyncLoop (probe)", "SyncLoop (container unhealthy)"],
        r#""SyncLoop (probe)" probe="liveness" status="unhealthy" pod="kube-system/etcd-cp-1""#, r#""SyncLoop (probe)" probe="startup" status="unhealthy" pod="kube-system/etcd-cp-1""#)
        .with(&[r#"liveness\W+status\W+unhealthy|container unhealthy"#, r#"(?:kube-system/|: ")(?<who>etcd|kube-apiserver|kube-controller-manager|kube-scheduler)-"#, SYSTEM_POD]).info_from(&["kubelet.go"]),
    row(&LIVENESS_KILL, Lasting(70 * SECOND, 8), KUBELET, &["Probe failed", "Liveness probe for"],
        r#""Probe failed" probeType="Liveness" pod="kube-system/etcd-cp-1" containerName="etcd""#, r#""Probe failed" probeType="Readiness" pod="kube-system/etcd-cp-1""#)
        .with(&["Liveness", STATIC_POD, SYSTEM_POD]).guess().info_from(&["prober.go"]),
    row(&LIVENESS_KILL, Detail, KUBELET, &["Killing container with a grace period"],
        r#""Killing container with a grace period" pod="kube-system/etcd-cp-1" containerName="etcd""#, r#""Killing container with a grace period" pod="shop/web-1""#)
        .with(&[STATIC_POD, SYSTEM_POD]).guess().info_from(&["kuberuntime_container.go"]),
];

#[rustfmt::skip]
const PULL_FAILED: &[&str] = &[
    "failed to pull image", "failed pulling image", "failed to pull and unpack image", "ErrImagePull", "ErrImageNeverPull", "ImagePullBackOff",
    "PullImage from image service failed", "Back-off pulling image", "creating pod sandbox with name",
];
