//! A start-up for a terminal: its critical path and its slowest nodes, on one screen.

use super::screen::{Bar, Row};
use super::text::Page;
use crate::model::harmless::shortened;
use crate::model::order::Order;
use crate::summary::proto::{Cluster, Node, Stage};
use crate::summary::units::{between, count, duration, moment};

const NODES: usize = 4;

/// Each milestone with its column's heading.
const MILESTONES: [(&str, &str); 7] = [
    ("runtime_ready", "runtime"),
    ("kubelet_started", "kubelet"),
    ("etcd_container_started", "etcd pod"),
    ("apiserver_container_started", "API pod"),
    ("node_registered", "registered"),
    ("node_ready", "Ready"),
    ("dns_started", "DNS"),
];

fn length(stages: &[Stage]) -> f64 {
    stages.iter().map(|stage| stage.duration_ms).sum()
}

fn is_alike(a: &Stage, b: &Stage) -> bool {
    a.name == b.name && a.node == b.node
}

/// The path in at most `rows` stretches: the longest stages alone, and those between together.
fn stretches(path: &[Stage], rows: usize) -> Vec<&[Stage]> {
    let runs: Vec<&[Stage]> = path.chunk_by(is_alike).collect();
    let mut by_length: Vec<usize> = (0..runs.len()).collect();
    by_length.order_by(|&a, &b| length(runs[b]).total_cmp(&length(runs[a])));
    let keeping = |most: usize| {
        let kept = &by_length[..most];
        let (mut rows, mut start, mut end) = (Vec::new(), 0, 0);
        for (index, run) in runs.iter().enumerate() {
            end += run.len();
            if kept.contains(&index) || kept.contains(&(index + 1)) || end == path.len() {
                rows.push(&path[start..end]);
                start = end;
            }
        }
        rows
    };
    let mut tries = (0..=runs.len().min(rows)).rev().map(keeping);
    tries.find(|kept| kept.len() <= rows).unwrap_or_default()
}

impl Page<'_> {
    pub(super) fn critical_path(&self, startup: &Cluster, rows: usize) -> String {
        let mut last_node = "";
        let rows = stretches(&startup.critical_path, rows)
            .into_iter()
            .map(|stages| {
                let (first, took) = (&stages[0], length(stages));
                let is_one = stages.iter().all(|stage| is_alike(stage, first));
                let (name, fill) = match (is_one, first.explained) {
                    (true, true) => (shortened(&first.name, 40), '█'),
                    (true, false) => (format!("({})", first.name), '░'),
                    (false, _) => (format!("({} shorter stages)", stages.len()), '▒'),
                };
                // A node is named where the path moves to it.
                let has_moved =
                    is_one && std::mem::replace(&mut last_node, &first.node) != first.node;
                let remark = match stages {
                    _ if has_moved && startup.has_several_nodes() && !first.node.is_empty() => {
                        format!("on {}", shortened(&first.node, 40))
                    }
                    // An image or a file. A container's name would only repeat the stage's.
                    [only] if self.is_verbose || !only.name.contains("'s ") => {
                        shortened(only.subject.rsplit_once('/').unwrap_or_default().1, 40)
                    }
                    _ => String::new(),
                };
                let offset = between(&startup.start, &first.start);
                Row {
                    name,
                    time: duration(took),
                    bar: Bar::of(offset, took, startup.duration_ms, fill),
                    remark,
                    has_failed: is_one && stages.iter().any(|stage| !stage.error.is_empty()),
                }
            });
        let (when, took) = (moment(&startup.start), duration(startup.duration_ms));
        let heading = match startup.outcome.as_str() {
            _ if !self.is_verbose => format!("What the start-up waited for, from {when}"),
            "failed" => format!("Start-up at {when}, {took}, FAILED"),
            outcome => format!("Start-up at {when}, {took}, {outcome}"),
        };
        self.screen.heading(&heading) + &self.screen.chart(rows, self.is_verbose)
    }

    pub(super) fn nodes(&self, startup: &Cluster) -> String {
        let nodes = startup.slowest_nodes();
        let (shown, others) = nodes.split_at(nodes.len().min(NODES));
        let is_reached = |(milestone, _): &(&str, &str)| {
            let mut offsets = shown.iter().map(|node| startup.offset_of(node, milestone));
            offsets.any(|offset| offset.is_some())
        };
        let columns: Vec<_> = MILESTONES.into_iter().filter(is_reached).collect();
        if columns.is_empty() && nodes.len() < 2 {
            return String::new();
        }
        let headings = columns.iter().map(|(_, heading)| *heading);
        let mut rows = vec![Vec::from_iter(
            ["Node, s from start"]
                .into_iter()
                .chain(headings)
                .map(str::to_owned),
        )];
        for node in shown {
            let cells = columns.iter().map(|(milestone, _)| {
                let offset = startup.offset_of(node, milestone);
                offset.map_or("-".to_owned(), |offset| format!("{:.1}", offset / 1e3))
            });
            let name = match node.outcome.as_str() {
                "failed" => format!("  {} FAILED", shortened(&node.name, 48)),
                _ => format!("  {}", shortened(&node.name, 48)),
            };
            rows.push(Vec::from_iter([name].into_iter().chain(cells)));
        }
        let more = count(others.len() as u64, "more node");
        let others = (!others.is_empty()).then(|| {
            self.screen
                .paragraph("  ", &format!("and {more}: {}", outcomes(startup, others)))
        });
        format!(
            "\n{}{}",
            self.screen.grid(&rows),
            others.unwrap_or_default()
        )
    }
}

/// `2 failed, 394 Ready after 20.1 s to 35.0 s (median 31.2 s)`.
pub(super) fn outcomes(startup: &Cluster, nodes: &[&Node]) -> String {
    let mut times: Vec<f64> = nodes
        .iter()
        .filter(|node| node.outcome == "ready")
        .map(|node| startup.end_of(node))
        .collect();
    times.order_by(f64::total_cmp);
    let failed = nodes.iter().filter(|node| node.outcome == "failed").count();
    let unknown = nodes.len() - failed - times.len();
    let ready = match times.as_slice() {
        [] => None,
        [only] => Some(format!("1 Ready after {}", duration(*only))),
        [first, .., last] => Some(format!(
            "{} Ready after {} to {} (median {})",
            times.len(),
            duration(*first),
            duration(*last),
            duration(times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]))
        )),
    };
    let clauses = [
        (failed > 0).then(|| format!("{failed} failed")),
        (unknown > 0).then(|| format!("{unknown} not seen to be Ready")),
        ready,
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests;
