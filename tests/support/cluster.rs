//! The logs of a kubeadm cluster as it starts, with any number of workers. The lines are
//! model-written, in the wording of Kubernetes 1.30 and containerd 1.7.

#![allow(dead_code, reason = "each user takes a part")]

use jiff::Timestamp;

/// 2026-03-01 10:00:00 UTC. All other times are milliseconds after it.
const START_MS: i64 = 1_772_359_200_000;
pub const CONTROL_PLANE: &str = "cp-1";

pub fn format(time: i64, pattern: &str) -> String {
    let time = Timestamp::from_millisecond(START_MS + time).unwrap();
    time.strftime(pattern).to_string()
}

pub fn rfc3339(time: i64) -> String {
    format(time, "%FT%T%.6fZ")
}

pub fn klog(time: i64, pid: u32, message: &str) -> String {
    format!("I{} {pid:7} a.go:1] {message}", format(time, "%m%d %T%.6f"))
}

/// One node's journal.
pub struct Journal {
    pub node: String,
    /// How far this node's clock is ahead.
    pub skew: i64,
    lines: Vec<(i64, String)>,
    ids: u64,
}

impl Journal {
    pub fn new(node: &str) -> Journal {
        Journal {
            node: node.to_owned(),
            skew: 0,
            lines: Vec::new(),
            ids: 0,
        }
    }

    pub fn line(&mut self, time: i64, tag: &str, message: &str) {
        let stamp = format(time + self.skew, "%b %d %T");
        self.lines
            .push((time, format!("{stamp} {} {tag}: {message}\n", self.node)));
    }

    pub fn systemd(&mut self, time: i64, message: &str) {
        self.line(time, "systemd[1]", message);
    }

    pub fn containerd(&mut self, time: i64, message: &str) {
        let line = format!(
            "time=\"{}\" level=info msg={message:?}",
            rfc3339(time + self.skew)
        );
        self.line(time, "containerd[105]", &line);
    }

    pub fn kubelet(&mut self, time: i64, pid: u32, message: &str) {
        self.line(
            time,
            &format!("kubelet[{pid}]"),
            &klog(time + self.skew, pid, message),
        );
    }

    /// The runtime is ready 50 ms later, and the kubelet is held back.
    pub fn start_runtime(&mut self, time: i64) {
        self.systemd(time, "kubelet.service - kubelet: The Kubernetes Node Agent was skipped because of an unmet condition check.");
        self.containerd(time, "starting containerd version=v1.7.15");
        self.containerd(time + 50, "containerd successfully booted in 0.05s");
    }

    /// It has started 100 ms later.
    pub fn start_kubelet(&mut self, time: i64, pid: u32) {
        self.systemd(
            time,
            "Started kubelet.service - kubelet: The Kubernetes Node Agent.",
        );
        self.kubelet(time, pid, r#""Kubelet version" kubeletVersion="v1.30.0""#);
        self.kubelet(time + 100, pid, r#""Started kubelet""#);
    }

    pub fn fail_kubelet(&mut self, time: i64, pid: u32, error: &str) {
        self.systemd(
            time,
            "Started kubelet.service - kubelet: The Kubernetes Node Agent.",
        );
        self.kubelet(
            time + 200,
            pid,
            &format!(r#""command failed" err="{error}""#),
        );
        self.systemd(
            time + 210,
            "kubelet.service: Main process exited, code=exited, status=1/FAILURE",
        );
    }

    pub fn register(&mut self, time: i64, pid: u32) {
        self.kubelet(
            time,
            pid,
            &format!(r#""Successfully registered node" node="{}""#, self.node),
        );
    }

    pub fn become_ready(&mut self, time: i64, pid: u32) {
        self.kubelet(
            time,
            pid,
            r#""Fast updating node status as it just became ready""#,
        );
    }

    /// Its container runs 300 ms after `time`, plus the pull. Gives the container's id.
    pub fn pod(&mut self, time: i64, pod: &str, container: &str, pull: i64) -> String {
        let (namespace, name) = pod.split_once('/').unwrap();
        let seed = self.node.bytes().fold(0_u64, |sum, byte| {
            sum.wrapping_mul(131).wrapping_add(byte.into())
        });
        self.ids += 2;
        let [sandbox, id] =
            [self.ids, self.ids + 1].map(|number| format!("{seed:032x}{number:032x}"));
        let asked = format!(
            "RunPodSandbox for &PodSandboxMetadata{{Name:{name},Uid:05,Namespace:{namespace},Attempt:0,}}"
        );
        self.containerd(time, &asked);
        self.containerd(
            time + 100,
            &format!("{asked} returns sandbox id \"{sandbox}\""),
        );
        if pull > 0 {
            let asked = format!("PullImage \"registry.example/{container}:1\"");
            self.containerd(time + 100, &asked);
            self.containerd(
                time + 100 + pull,
                &format!("{asked} returns image reference \"sha256:78\""),
            );
        }
        let (time, metadata) = (
            time + pull,
            format!("&ContainerMetadata{{Name:{container},Attempt:0,}}"),
        );
        let within = format!("CreateContainer within sandbox \"{sandbox}\" for");
        self.containerd(time + 100, &format!("{within} container {metadata}"));
        self.containerd(
            time + 200,
            &format!("{within} {metadata} returns container id \"{id}\""),
        );
        self.containerd(time + 200, &format!("StartContainer for \"{id}\""));
        self.containerd(
            time + 300,
            &format!("StartContainer for \"{id}\" returns successfully"),
        );
        id
    }

    /// By time.
    pub fn lines(&self) -> Vec<(i64, String)> {
        let mut lines = self.lines.clone();
        lines.sort_by_key(|(time, _)| *time);
        lines
    }

    pub fn file(&self) -> (String, String) {
        let text = self.lines().into_iter().map(|(_, line)| line);
        (format!("{}/journal.log", self.node), text.collect())
    }
}

/// Ready at 24.5 s, with DNS running at 25.3 s.
pub fn control_plane() -> Journal {
    let mut node = Journal::new(CONTROL_PLANE);
    node.start_runtime(100);
    node.start_kubelet(4100, 200);
    node.pod(4201, "kube-system/kube-apiserver-cp-1", "kube-apiserver", 0);
    node.pod(
        4202,
        "kube-system/kube-controller-manager-cp-1",
        "kube-controller-manager",
        0,
    );
    node.pod(4203, "kube-system/etcd-cp-1", "etcd", 2000);
    node.register(8900, 200);
    node.pod(22_010, "kube-system/kindnet-v92hj", "kindnet-cni", 0);
    node.become_ready(24_500, 200);
    node.pod(25_000, "kube-system/coredns-7db6d8ff4d-b5pbp", "coredns", 0);
    node
}

/// It idles until 27 s, and is Ready at 33 s and `number` milliseconds.
pub fn worker(number: i64) -> Journal {
    let mut node = Journal::new(&format!("worker-{number}"));
    node.start_runtime(100 + number);
    node.start_kubelet(27_100 + number, 200);
    node.register(27_500 + number, 200);
    node.pod(
        27_510 + number,
        "kube-system/kindnet-x2k4q",
        "kindnet-cni",
        4000,
    );
    node.pod(27_600 + number, "shop/web-0", "web", 0);
    node.become_ready(33_000 + number, 200);
    node
}

/// etcd is ready at 7 s, the API at 9 s, the controller manager at 11 s and its controllers at 22 s.
pub fn server_logs() -> Vec<(String, Vec<(i64, String)>)> {
    let etcd = |time, message: &str| {
        (
            time,
            format!(
                r#"{{"level":"info","ts":"{}","caller":"a.go:1","msg":{message}}}"#,
                rfc3339(time)
            ),
        )
    };
    let klog = |time, message| (time, klog(time, 1, message));
    let logs = [
        (
            "etcd",
            vec![
                etcd(
                    6600,
                    r#""starting an etcd server","etcd-version":"3.5.12","name":"cp-1""#,
                ),
                etcd(7000, r#""serving client traffic securely""#),
            ],
        ),
        (
            "kube-apiserver",
            vec![
                klog(4600, "external host was not specified, using 192.0.2.1"),
                klog(8000, "Serving securely on [::]:6443"),
                klog(
                    9000,
                    r#""allocated clusterIPs" service="default/kubernetes""#,
                ),
            ],
        ),
        (
            "kube-controller-manager",
            vec![
                klog(4700, "Generated self-signed cert in-memory"),
                klog(4800, r#""Starting" version="v1.30.0""#),
                klog(
                    11_000,
                    "successfully acquired lease kube-system/kube-controller-manager",
                ),
                klog(
                    22_000,
                    r#""All resource monitors have synced. Proceeding to collect garbage""#,
                ),
            ],
        ),
    ];
    let tagged =
        |(time, line): (i64, String)| (time, format!("{} stderr F {line}\n", rfc3339(time)));
    let path = |name| {
        format!("cp-1/pods/kube-system_{name}-cp-1_0123456789abcdef0123456789abcdef/{name}/0.log")
    };
    logs.map(|(name, lines)| (path(name), lines.into_iter().map(tagged).collect()))
        .into()
}

/// Each file's path and text.
pub fn bundle(nodes: &[Journal]) -> Vec<(String, String)> {
    let servers = server_logs().into_iter();
    let servers =
        servers.map(|(path, lines)| (path, lines.into_iter().map(|(_, line)| line).collect()));
    nodes.iter().map(Journal::file).chain(servers).collect()
}

/// A minute of a kubelet and a runtime that are busy with workloads and with the cluster's own jobs.
pub fn busy_minute(node: &mut Journal, minute: i64) {
    let time = minute * 60_000;
    node.pod(time, &format!("shop/job-{minute}"), "job", 500);
    node.pod(
        time + 30_000,
        &format!("kube-system/backup-{minute}"),
        "backup",
        0,
    );
    for second in 0..60 {
        node.kubelet(
            time + second * 1000 + 7,
            200,
            r#""SyncLoop UPDATE" source="api" pods=["shop/web-0"]"#,
        );
        node.systemd(
            time + second * 1000 + 9,
            "Started cri-containerd-0a1b.scope - libcontainer container 0a1b.",
        );
    }
}
