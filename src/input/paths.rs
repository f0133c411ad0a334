//! What well-known paths say about the log at their end.

use std::sync::LazyLock;

use regex::Regex;

use super::rotation::Rotation;
use crate::component::{self, membership::static_pod_node};
use crate::model::origin::Origin;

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

/// The ends of paths, best first. Each group is named after the field of [`Origin`] that it
/// fills, and `run` is the part that differs between the restarts of a container.
const PATH_FORMS: [&str; 7] = [
    // /var/log/pods
    r"(?<namespace>[^/_]+)_(?<pod>[^/_]+)_[^/_]+/(?<container>[^/]+)/(?<run>[0-9]+)\.log",
    // must-gather
    r"(?<namespace>[^/]+)/pods/(?<pod>[^/]+)/(?<container>[^/]+)/(?:[^/]+/)?logs/(?<run>rotated/[0-9]+|(?:current|previous)(?:\.insecure)?)\.log",
    // /var/log/containers
    r"(?<pod>[^/_]+)_(?<namespace>[^/_]+)_(?<container>[^/_]+)-(?<run>[0-9a-f]{12,64})\.log",
    // OpenShift CI's gather-extra
    r"pods/(?<namespace>[^/_]+)_(?<pod>[^/_]+)_(?<container>[^/_]+)(?<run>_previous|)\.log",
    // kubectl cluster-info dump --output-directory
    r"(?<namespace>[a-z0-9-]+)/(?<pod>[a-z0-9.]+-[a-z0-9.-]+)/logs\.txt",
    // A unit's journal or a daemon's own file; must-gather adds `_service`.
    r"(?<program>COMPONENT)(?:_service)?\.log",
    r"[^/]*",
];

static PATTERNS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
    let names: Vec<_> = component::servers().map(|one| one.name).collect();
    let pattern = |form: &str| format!("(?:^|/){}$", form.replace("COMPONENT", &names.join("|")));
    PATH_FORMS.map(|form| Regex::new(&pattern(form)).expect("the pattern is valid"))
});

/// `kind export logs` makes a folder for each node.
static KIND_NODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"/([^/]+-(?:control-plane|worker)[0-9]*)/(?:pods/[^/]+/[^/]+/|containers/)?[^/]+$")
        .expect("the pattern is valid")
});

/// The folder that holds a machine's logs, above the folders that sort them by kind.
fn machine(path: &str) -> &str {
    let kinds = [
        "/pods/",
        "/containers/",
        "/service-logs/",
        "/kubernetes-logs/",
    ];
    let end = kinds.iter().filter_map(|kind| path.rfind(kind)).max();
    &path[..end.or(path.rfind('/')).unwrap_or(0)]
}

/// Describes a whole path with `/` between its parts.
pub(crate) fn describe(path: &str) -> Description {
    let rotation = Rotation::of(path);
    let path = rotation.live_path.as_str();
    let (rank, parts) = PATTERNS
        .iter()
        .enumerate()
        .find_map(|(rank, pattern)| Some((rank, pattern.captures(path)?)))
        .expect("the last form fits any path");
    let part = |name| parts.name(name).map(|part| part.as_str().to_owned());
    let mut origin = Origin {
        node: None,
        namespace: part("namespace"),
        pod: part("pod"),
        container: part("container"),
        program: part("program"),
        machine: Some(machine(path).to_owned()),
    };
    origin.node = static_pod_node(&origin)
        .or_else(|| Some(KIND_NODE.captures(path)?.get(1)?.as_str()))
        .map(str::to_owned);

    let (log, run) = parts
        .name("run")
        .map_or((path, ""), |run| (&path[..run.start()], run.as_str()));
    let run = match run.trim_start_matches("rotated/").parse() {
        Ok(count) => ContainerRun::Counted(count),
        Err(_) if run.contains("previous") => ContainerRun::Previous(run.to_owned()),
        Err(_) => ContainerRun::Other(run.to_owned()),
    };
    Description {
        log: log.to_owned(),
        run,
        origin,
        rank,
        rotation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin_of(path: &str) -> String {
        let Origin {
            node,
            namespace,
            pod,
            container,
            program,
            ..
        } = describe(path).origin;
        [node, namespace, pod, container, program]
            .map(|field| field.unwrap_or("-".into()))
            .join(" ")
    }

    #[test]
    fn well_known_paths_name_the_writer() {
        for (path, origin) in [
            (
                "/var/log/pods/kube-system_etcd-cp-1_0a1b/etcd/3.log.20260102-150405.gz",
                "cp-1 kube-system etcd-cp-1 etcd -",
            ),
            (
                "/var/log/pods/kube-system_etcd-0_0a1b/etcd/0.log",
                "- kube-system etcd-0 etcd -",
            ),
            (
                "/var/log/pods/tenant_etcd-main-0_0a1b/etcd/0.log",
                "- tenant etcd-main-0 etcd -",
            ),
            (
                "/var/log/containers/dns-x_kube-system_core-dns-0123456789ab.log",
                "- kube-system dns-x core-dns -",
            ),
            (
                "/a.tgz/ci-worker2/pods/demo_web-0_0a1b/web/0.log",
                "ci-worker2 demo web-0 web -",
            ),
            (
                "/logs/kind-control-plane/kubelet.log",
                "kind-control-plane - - - kubelet",
            ),
            (
                "/m/namespaces/openshift-etcd/pods/etcd-m0/etcd/etcd/logs/rotated/0.log.20260102-150405",
                "m0 openshift-etcd etcd-m0 etcd -",
            ),
            (
                "/artifacts/pods/openshift-etcd_etcd-m0_etcd_previous.log",
                "m0 openshift-etcd etcd-m0 etcd -",
            ),
            (
                "/dump/kube-system/kube-apiserver-cp-1/logs.txt",
                "cp-1 kube-system kube-apiserver-cp-1 - -",
            ),
            ("/var/log/kube-apiserver.log.1", "- - - - kube-apiserver"),
            ("/home/me/tickets/logs.txt", "- - - - -"),
            ("-", "- - - - -"),
        ] {
            assert_eq!(origin_of(path), origin, "{path}");
        }
    }

    #[test]
    fn restarts_are_runs_of_one_log_in_numeric_order() {
        let [ninth, tenth] = ["/pods/a_b_c/d/9.log", "/pods/a_b_c/d/10.log"].map(describe);
        assert_eq!(ninth.log, tenth.log);
        assert!(ninth.run < tenth.run);
        assert_ne!(describe("/logs/1.log").log, describe("/logs/2.log").log);
    }
}
