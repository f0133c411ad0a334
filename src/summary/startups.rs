//! What several views look up in a summary's start-ups.

use std::cmp::Reverse;

use super::proto::{Boot, Cluster, Node, Stage, Summary, Untimed};
use super::units::between;
use crate::model::order::Order;

/// The stages of one name on a critical path.
pub(crate) struct StageTotal<'a> {
    /// The longest of them, whose name they share.
    pub longest: &'a Stage,
    pub duration_ms: f64,
    pub is_on_one_node: bool,
}

impl Summary {
    /// Whether `time` is of an earlier boot than the start-up that is told first.
    pub(crate) fn is_before_startup(&self, time: &str) -> bool {
        let is_later = |startup: &Cluster| between(time, &startup.start) > 60_000.0;
        self.lead().startup.is_some_and(is_later)
    }

    /// Those to show where only `most` fit: the leading one, then the others by time.
    pub(crate) fn shown_startups(&self, most: usize) -> Vec<&Cluster> {
        let leading = self.lead().startup;
        let is_other = |one: &&Cluster| !leading.is_some_and(|first| std::ptr::eq(first, *one));
        let others = self.clusters.iter().filter(is_other);
        leading.into_iter().chain(others).take(most).collect()
    }

    /// Later boots of a server that were not seen to be ready.
    pub(crate) fn unconfirmed_after(&self, startup: &Cluster) -> u64 {
        Boot::attempts(self.boots().filter(|boot| {
            boot.is_server()
                && boot.outcome == "unknown"
                && between(&startup.start, &boot.start) > startup.duration_ms
        }))
    }

    /// The last that an installer gave in a line with no stamp.
    pub(crate) fn installer_verdict(&self) -> Option<&Untimed> {
        self.untimed.iter().rfind(|said| said.duration_ms.is_none())
    }
}

impl Cluster {
    /// Until it was ready, or else all of it.
    pub(crate) fn waited_ms(&self) -> f64 {
        self.ready_ms.unwrap_or(self.duration_ms)
    }

    /// What the first `until_ms` of the critical path went to, by each name's first stage.
    pub(crate) fn stage_totals(&self, until_ms: f64) -> Vec<StageTotal<'_>> {
        let mut totals: Vec<StageTotal<'_>> = Vec::new();
        for stage in &self.critical_path {
            let left = until_ms - between(&self.start, &stage.start);
            let duration_ms = stage.duration_ms.min(left);
            if duration_ms < 0.001 {
                continue;
            }
            match totals.iter_mut().find(|one| one.longest.name == stage.name) {
                Some(total) => {
                    total.duration_ms += duration_ms;
                    total.is_on_one_node &= total.longest.node == stage.node;
                    if duration_ms > total.longest.duration_ms {
                        total.longest = stage;
                    }
                }
                None => totals.push(StageTotal {
                    longest: stage,
                    duration_ms,
                    is_on_one_node: true,
                }),
            }
        }
        totals
    }

    /// The explained ones until it was ready, longest first.
    pub(crate) fn longest_stages(&self) -> Vec<StageTotal<'_>> {
        let mut totals = self.stage_totals(self.waited_ms());
        totals.retain(|total| total.longest.explained);
        totals.order_by(|a, b| b.duration_ms.total_cmp(&a.duration_ms));
        totals
    }

    /// The time until it was ready that no line explains.
    pub(crate) fn unlogged_ms(&self) -> f64 {
        let totals = self.stage_totals(self.waited_ms());
        let unlogged = totals.iter().filter(|total| !total.longest.explained);
        unlogged.fold(0.0, |sum, total| sum + total.duration_ms)
    }

    pub(crate) fn ready_nodes(&self) -> usize {
        let nodes = self.nodes.iter();
        nodes.filter(|node| node.outcome == "ready").count()
    }

    /// Whether a stage must say where it was. A filter leaves other nodes on the critical path.
    pub(crate) fn has_several_nodes(&self) -> bool {
        let listed = self.nodes.iter().map(|node| &node.name);
        let on_path = self.critical_path.iter().map(|stage| &stage.node);
        let mut names = listed.chain(on_path).filter(|name| !name.is_empty());
        let first = names.next();
        names.any(|name| Some(name) != first)
    }

    /// Those that failed, then those not seen to be Ready, then the last to be.
    pub(crate) fn slowest_nodes(&self) -> Vec<&Node> {
        let mut nodes: Vec<&Node> = self.nodes.iter().collect();
        nodes.order_by_key(|node| {
            let end = self.end_of(node);
            let (is_failed, is_unready) = (node.outcome == "failed", node.outcome != "ready");
            Reverse((is_failed, is_unready, (end * 1e3) as i64))
        });
        nodes
    }

    /// From its start until a node was Ready, or else until that node's last work.
    pub(crate) fn end_of(&self, node: &Node) -> f64 {
        self.offset_of(node, "node_ready")
            .unwrap_or_else(|| between(&self.start, &node.start) + node.duration_ms)
    }

    /// From its start to a node's milestone.
    pub(crate) fn offset_of(&self, node: &Node, milestone: &str) -> Option<f64> {
        let found = node.milestones.iter().find(|one| one.name == milestone)?;
        Some(between(&self.start, &found.time))
    }
}
