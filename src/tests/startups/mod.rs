//! A cluster's start-up, from the logs of its nodes and its installer.

mod clocks;
mod distributions;
mod installers;
mod outcomes;
mod path;

use super::findings::Findings;
use crate::model::testing::cluster::{self, Journal, bundle, control_plane, klog, rfc3339, worker};
use crate::summary::proto::Cluster;
use crate::summary::units::between;

fn findings(files: &[(String, String)]) -> Findings {
    let files: Vec<_> = files
        .iter()
        .map(|(path, text)| (&**path, &**text))
        .collect();
    Findings::of(&files)
}

#[track_caller]
fn only(findings: &Findings) -> &Cluster {
    let [cluster] = &findings.summary.clusters[..] else {
        panic!("not one start-up: {:#?}", findings.summary.clusters)
    };
    cluster
}

/// `name@node milliseconds` for each stage.
fn stages(cluster: &Cluster) -> Vec<String> {
    let stages = cluster.critical_path.iter();
    stages
        .map(|stage| format!("{}@{} {}", stage.name, stage.node, stage.duration_ms))
        .collect()
}

fn milestones(cluster: &Cluster, node: &str) -> Vec<(String, f64)> {
    let node = cluster
        .nodes
        .iter()
        .find(|one| one.name == node)
        .expect(node);
    let milestones = node.milestones.iter();
    milestones
        .map(|one| (one.name.clone(), between(&rfc3339(0), &one.time)))
        .collect()
}

fn milestone(cluster: &Cluster, node: &str, name: &str) -> Option<f64> {
    milestones(cluster, node)
        .into_iter()
        .find_map(|(one, time)| (one == name).then_some(time))
}
