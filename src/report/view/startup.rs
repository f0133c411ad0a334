//! The view of a cluster's start-up.

use std::time::{Duration, SystemTime};

use super::{Citation, Outcome, Summary, citation, duration, non_empty, outcome, time};
use crate::summary::proto;

/// The start of a whole cluster, or of one node, from a node's or an installer's log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Startup<'a> {
    /// The time of its first line.
    pub start: SystemTime,
    /// The length of its critical path, which may go on a little after it was ready.
    pub duration: Duration,
    /// How it ended.
    pub outcome: Outcome,
    /// Until it was ready, if it was.
    pub time_to_ready: Option<Duration>,
    /// The last words of what made it fail.
    pub error: Option<&'a str>,
    /// The line that decides the outcome, or else the last sign of progress.
    pub citation: Option<Citation<'a>>,
    /// What it was waiting for. Each stage starts where the one before ends.
    pub critical_path: Vec<Stage<'a>>,
    /// The nodes whose logs were read.
    pub nodes: Vec<Node<'a>>,
}

/// A stretch of a start-up's critical path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage<'a> {
    /// The name of its span.
    pub name: &'a str,
    /// Where it happened, if on one node.
    pub node: Option<&'a str>,
    /// How long it took.
    pub duration: Duration,
    /// Whether the logs show what ran or what was awaited.
    pub is_explained: bool,
    /// The line that it rests on.
    pub citation: Option<Citation<'a>>,
}

/// One node's part in a start-up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node<'a> {
    /// Its name in the logs.
    pub name: &'a str,
    /// Whether it came up.
    pub outcome: Outcome,
    /// In time order.
    pub milestones: Vec<Milestone<'a>>,
}

/// A point that a node reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Milestone<'a> {
    /// A stable name, such as `kubelet_started` or `node_ready`.
    pub name: &'a str,
    /// When it was reached.
    pub time: SystemTime,
    /// The line that says so.
    pub citation: Option<Citation<'a>>,
}

impl Summary {
    /// The first 10 start-ups and the last 10. Logs of a control plane alone have none.
    ///
    /// ```
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// for startup in summary.startups() {
    ///     for stage in &startup.critical_path {
    ///         println!("{} took {:?}", stage.name, stage.duration);
    ///     }
    /// }
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn startups(&self) -> impl Iterator<Item = Startup<'_>> {
        self.proto.clusters.iter().map(|cluster| Startup {
            start: time(&cluster.start),
            duration: duration(cluster.duration_ms),
            outcome: outcome(&cluster.outcome),
            time_to_ready: cluster.ready_ms.map(duration),
            error: (cluster.failure.as_ref()).and_then(|failure| non_empty(&failure.error)),
            citation: citation(&cluster.line),
            critical_path: cluster.critical_path.iter().map(stage).collect(),
            nodes: cluster.nodes.iter().map(node).collect(),
        })
    }
}

fn stage(stage: &proto::Stage) -> Stage<'_> {
    Stage {
        name: &stage.name,
        node: non_empty(&stage.node),
        duration: duration(stage.duration_ms),
        is_explained: stage.explained,
        citation: citation(&stage.line),
    }
}

fn node(node: &proto::Node) -> Node<'_> {
    let milestones = node.milestones.iter().map(|milestone| Milestone {
        name: &milestone.name,
        time: time(&milestone.time),
        citation: citation(&milestone.line),
    });
    Node {
        name: &node.name,
        outcome: outcome(&node.outcome),
        milestones: milestones.collect(),
    }
}
