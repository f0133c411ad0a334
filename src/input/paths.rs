//! What well-known paths say about the log at their end.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::rotation::Rotation;
use crate::model::origin::Origin;
use crate::rules::{Rules, membership::static_pod_node};

/// What a path says about its file.
#[derive(Debug)]
pub(crate) struct Description {
    /// Equal for all rotations and restarts of one log.
    pub log: String,
    /// Equal for all rotations between two restarts.
    pub run: ContainerRun,
    pub rotation: Rotation,
    pub origin: Origin,
    /// Of two copies of a log, the one with the lower rank is the better described.
    /// Checkpoints store it, so a layout keeps its rank.
    pub rank: usize,
}

/// One life of a container, as far as its name orders it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ContainerRun {
    /// The kubelet's restart count.
    Counted(u64),
    Previous(String),
    /// `current`, a container id, or nothing.
    Other(String),
}

/// The layouts of bundles: a rank, the end of a path, a sample, and the sample's node, namespace,
/// pod, container and program. The first that fits holds.
///
/// `{pod}` stands for a name that fills that field of [`Origin`], as a group of that name does.
/// `run` is the part that differs between the restarts of a container.
#[rustfmt::skip]
const LAYOUTS: [(usize, &str, &str, &str); 19] = [
    // The kubelet's folders, which kind, sosreport and Rancher copy
    (0, r"{namespace}_{pod}_[^/_]+/(?<container>[^/]+)/(?<run>[0-9]+)\.log",
        "/var/log/pods/kube-system_etcd-cp-1_0a1b/etcd/3.log", "cp-1 kube-system etcd-cp-1 etcd -"),
    (2, r"{pod}_{namespace}_{container}-(?<run>[0-9a-f]{12,64})\.log",
        "/var/log/containers/dns-x_kube-system_core-dns-0123456789ab.log", "- kube-system dns-x core-dns -"),
    // must-gather and OpenShift CI
    (1, r"{namespace}/pods/{pod}/{container}/(?:[^/]+/)?logs/(?<run>rotated/[0-9]+|(?:current|previous)(?:\.insecure)?)\.log",
        "/namespaces/openshift-etcd/pods/etcd-m0/etcd/etcd/logs/current.log", "m0 openshift-etcd etcd-m0 etcd -"),
    (3, r"pods/{namespace}_{pod}_{container}(?<run>_previous|)\.log",
        "/artifacts/pods/openshift-etcd_etcd-m0_etcd_previous.log", "m0 openshift-etcd etcd-m0 etcd -"),
    (5, r"audit_logs/(?<program>(?:openshift|oauth)-(?:api)?server)/[^/]+",
        "/audit_logs/oauth-apiserver/m0-audit.log", "- - - - oauth-apiserver"),
    // troubleshoot.sh. Its `logs` collector names no namespace.
    (3, r"cluster-resources/pods/logs/{namespace}/{pod}/{container}(?<run>-previous|)\.log",
        "/cluster-resources/pods/logs/shop/etcd-0/etcd-previous.log", "- shop etcd-0 etcd -"),
    (4, r"support-bundle-[0-9T_-]{19}/(?:[^/]+/)+(?<pod>[^/]+-[b-df-hj-np-tv-z2-9]{5}|[^/]*(?:SERVER)-[^/]+)/{container}(?<run>-previous|)\.log",
        "/support-bundle-2026-01-02T15_04_05/app/shop-etcd-0/etcd.log", "- - shop-etcd-0 etcd -"),
    // Sonobuoy
    (3, r"podlogs/{namespace}/{pod}/logs/{container}(?<run>-previous|)\.txt",
        "/podlogs/shop/etcd-0/logs/etcd.txt", "- shop etcd-0 etcd -"),
    // sosreport names a file after its command, and keeps the tail of a long log apart.
    (3, r"[^/]*_(?:--namespace|-n)_{namespace}_logs_{pod}(?:_-c_{container})?",
        "/sos_commands/kubernetes/pods/kubectl_--namespace_shop_logs_etcd-0_-c_etcd", "- shop etcd-0 etcd -"),
    (3, r"var\.log\.pods\.{namespace}_{pod}_[^/_.]+\.{container}\.(?<run>[0-9]+)\.log\.tailed",
        "/sos_strings/logs/var.log.pods.shop_etcd-0_0a1b.etcd.2.log.tailed", "- shop etcd-0 etcd -"),
    // Talos
    (4, r"kubernetes-logs/{namespace}/{container}(?<run>-exited|)\.log",
        "/192.0.2.1/kubernetes-logs/kube-system/kube-scheduler-exited.log", "- kube-system - kube-scheduler -"),
    (5, r"service-logs/{program}\.log",
        "/192.0.2.1/service-logs/cri.log", "- - - - containerd"),
    // Rancher's collector joins the namespace and the pod with a dash. It takes only namespaces
    // that end in `-system` or have two words. Rancher's own container runs a k3s.
    (3, r"podlogs/k8s_{container}_{pod}_{namespace}_[^/_]+_(?<run>[0-9]+)",
        "/k8s/podlogs/k8s_agent_cattle-x_cattle-system_0a1b_2", "- cattle-system cattle-x agent -"),
    (4, r"(?:k3s|rke2|kubeadm)/podlogs/(?<namespace>[a-z0-9-]+?-system|[a-z0-9]+-[a-z0-9]+)-{pod}(?<run>-previous|)",
        "/rke2/podlogs/kube-system-etcd-cp-1-previous", "cp-1 kube-system etcd-cp-1 - -"),
    (4, r"rancher/containerlogs/{pod}",
        "/rancher/containerlogs/server-0a1b", "- - server-0a1b - -"),
    (5, r"(?:k8s|rke)/containerlogs/{program}",
        "/cp-1-2026-01-02_15_04_05/k8s/containerlogs/etcd", "cp-1 - - - etcd"),
    // kubectl cluster-info dump --output-directory
    (4, r"(?<namespace>[a-z0-9-]+)/(?<pod>[a-z0-9.]+-[a-z0-9.-]+)/logs\.txt",
        "/dump/kube-system/kube-apiserver-cp-1/logs.txt", "cp-1 kube-system kube-apiserver-cp-1 - -"),
    // A unit's journal or a daemon's own file; must-gather adds `_service`.
    (5, r"(?<program>SERVER)(?:_service)?\.log",
        "/logs/kind-control-plane/kubelet.log", "kind-control-plane - - - kubelet"),
    (6, r"[^/]*", "/home/me/tickets/logs.txt", "- - - - -"),
];

/// The folder that holds one machine's logs, above those that sort them by kind. Talos's is named
/// by an address, so it names no node.
const MACHINES: [&str; 5] = [
    // kind export logs
    r"(?<folder>(?<node>[^/]+-(?:control-plane|worker)[0-9]*))/(?:pods/[^/]+/[^/]+/|containers/)?[^/]+",
    // Rancher. The files directly in `podlogs` come from any node.
    r"(?<folder>(?<node>[^/]+)-[0-9-]{10}_[0-9_]{8})/(?:journald|system(?:logs|info)|(?:k3s|rke2?|k8s|kubeadm)(?:/[a-z]+-logs|/containerlogs|/podlogs/[^/]+/[^/]+)?)/[^/]+",
    r"(?<folder>sosreport-[^/]+)/(?:sos_commands|sos_strings|var)/.+",
    r"\A(?<folder>.*)/(?:pods|containers|service-logs|kubernetes-logs)/.+",
    r"\A(?<folder>.*/|)[^/]*",
];

fn compile(form: &str) -> Regex {
    let servers: Vec<_> = Rules::built_in().servers().map(|one| one.name).collect();
    let form = form.replace("SERVER", &servers.join("|"));
    let form = regex::regex!(r"\{([a-z]+)\}").replace_all(&form, "(?<$1>[^/_]+?)");
    Regex::new(&format!("(?s-u)(?:^|/){form}$")).expect("the pattern is valid")
}

fn first_fit<'a>(forms: &[Regex], path: &'a str) -> (usize, Captures<'a>) {
    let mut fits = (forms.iter().map(|form| form.captures(path.as_bytes()))).enumerate();
    let first = fits.find_map(|(index, parts)| Some((index, parts?)));
    first.expect("the last form fits any path")
}

/// Describes a whole path with `/` between its parts.
pub(crate) fn describe(path: &str) -> Description {
    static FORMS: LazyLock<([Regex; 19], [Regex; 5])> =
        LazyLock::new(|| (LAYOUTS.map(|row| compile(row.1)), MACHINES.map(compile)));
    let rotation = Rotation::of(path);
    let path = rotation.live_path.as_str();
    let ((row, parts), (_, machine)) = (first_fit(&FORMS.0, path), first_fit(&FORMS.1, path));
    let part = |name| Some(path[parts.name(name)?.range()].to_owned());
    let folder = &path[..machine.name("folder").map_or(0, |folder| folder.end())];
    let mut origin = Origin {
        node: None,
        namespace: part("namespace"),
        pod: part("pod"),
        container: part("container"),
        // Talos calls the containerd that runs the pods `cri`.
        program: part("program").map(|name| {
            if name == "cri" {
                "containerd".into()
            } else {
                name
            }
        }),
        machine: Some(folder.trim_end_matches('/').to_owned()),
    };
    origin.node = static_pod_node(&origin)
        .or_else(|| Some(&path[machine.name("node")?.range()]))
        .map(str::to_owned);

    let (log, run) = parts
        .name("run")
        .map_or((path, ""), |run| (&path[..run.start()], &path[run.range()]));
    let run = match run.trim_start_matches("rotated/").parse() {
        Ok(count) => ContainerRun::Counted(count),
        Err(_) if run.contains("previous") || run == "-exited" => {
            ContainerRun::Previous(run.to_owned())
        }
        Err(_) => ContainerRun::Other(run.to_owned()),
    };
    Description {
        log: log.to_owned(),
        run,
        origin,
        rank: LAYOUTS[row].0,
        rotation,
    }
}

#[cfg(test)]
mod tests;
