//! A start-up as the summary stores it.

use std::cmp::Reverse;

use super::proto;
use super::units::{milliseconds, rfc3339};
use crate::model::finding::Outcome;
use crate::model::order::Order;
use crate::model::signal::{Signal, Verdict};
use crate::model::startup::{Evidence, Node, Pod, Stage, Startup, Work};
use crate::model::tally::Tally;

const CLUSTERS: usize = 20;
pub(crate) const NODES_WITH_WORK: usize = 50;

/// Keeps the first and the latest. `keeps` is asked of each node's name.
pub(super) fn add(list: &mut Vec<proto::Cluster>, startup: &Startup, keeps: impl Fn(&str) -> bool) {
    if list.len() == CLUSTERS {
        list.remove(CLUSTERS / 2);
    }
    let nodes: Vec<&Node> = startup
        .nodes
        .iter()
        .filter(|node| keeps(&node.name))
        .collect();
    let is_on_path = |node: &Node| {
        let mut places = startup.path.iter().flat_map(|stage| &stage.node);
        places.any(|name| *name == node.name)
    };
    let mut with_work = nodes.clone();
    with_work.order_by_key(|node| Reverse((is_on_path(node), node.outcome, node.end)));
    with_work.truncate(NODES_WITH_WORK);
    let has_work = |node: &Node| with_work.iter().any(|one| std::ptr::eq(*one, node));
    let is_ready = startup.outcome == Outcome::Ready;
    list.push(proto::Cluster {
        start: rfc3339(startup.start),
        duration_ms: between(startup.start, startup.end),
        outcome: startup.outcome.name().to_owned(),
        nodes: nodes.iter().map(|one| node(one, has_work(one))).collect(),
        critical_path: startup.path.iter().map(stage).collect(),
        ready_ms: is_ready.then(|| between(startup.start, startup.last_line.time)),
        evidence: match startup.evidence {
            Evidence::NodesReady => "nodes-ready",
            Evidence::DnsRunning => "dns-running",
            Evidence::Verdict => "verdict",
            Evidence::Crash => "crash",
            Evidence::None => "",
        }
        .to_owned(),
        line: (startup.failure.as_ref())
            .map_or(&startup.last_line.position, |failure| &failure.position)
            .to_string(),
        failure: startup.failure.clone().map(|failure| proto::Failure {
            component: failure.component,
            node: failure.node.unwrap_or_default(),
            attempts: failure.attempts,
            error: failure.error,
        }),
        clock_notes: startup.clock_notes.clone(),
    });
}

/// Both ends are cut to the microsecond first, so that stages add up to their whole.
fn between(start: i64, end: i64) -> f64 {
    milliseconds((end / 1000 - start / 1000) * 1000)
}

fn stage(stage: &Stage) -> proto::Stage {
    proto::Stage {
        name: stage.name.clone(),
        node: stage.node.clone().unwrap_or_default(),
        start: rfc3339(stage.start),
        duration_ms: between(stage.start, stage.end),
        line: stage.line.position.to_string(),
        explained: stage.is_explained,
        subject: stage.subject.clone(),
        error: stage.error.clone().unwrap_or_default(),
    }
}

fn node(node: &Node, has_work: bool) -> proto::Node {
    let milestones = node
        .milestones
        .iter()
        .map(|(milestone, line)| proto::Milestone {
            addon: String::new(),
            name: milestone.name().to_owned(),
            time: rfc3339(line.time),
            line: line.position.to_string(),
        });
    let of_pods = node
        .pods
        .iter()
        .flat_map(|pod| pod.works.iter().map(move |one| (one, Some(pod))));
    let mut works: Vec<_> = node
        .works
        .iter()
        .map(|one| (one, None))
        .chain(of_pods)
        .filter(|_| has_work)
        .collect();
    works.order_by_key(|(one, _)| one.start.time);
    proto::Node {
        name: node.name.clone(),
        first_workload: None,
        milestones: milestones.collect(),
        start: rfc3339(node.start),
        duration_ms: between(node.start, node.end),
        outcome: node.outcome.name().to_owned(),
        error: node.error.clone().unwrap_or_default(),
        work: works.into_iter().map(|(one, pod)| work(one, pod)).collect(),
    }
}

fn work(work: &Work, pod: Option<&Pod>) -> proto::Work {
    proto::Work {
        name: work.name.clone(),
        pod: pod
            .map(|pod| format!("{}/{}", pod.namespace, pod.name))
            .unwrap_or_default(),
        subject: work.subject.clone(),
        start: rfc3339(work.start.time),
        duration_ms: between(work.start.time, work.end.time),
        outcome: work.outcome.name().to_owned(),
        error: work.error.clone().unwrap_or_default(),
        timing: work.timing.name().to_owned(),
        line: work.line().position.to_string(),
    }
}

pub(super) fn untimed(tally: &Tally) -> Vec<proto::Untimed> {
    let said = tally.untimed.iter().filter_map(|(note, position)| {
        let (outcome, took) = match note.marker.signal? {
            Signal::Took => (Outcome::Ready, Some(milliseconds(note.took))),
            Signal::Verdict(Verdict::Aborted | Verdict::TryFailed) => (Outcome::Failed, None),
            Signal::Verdict(Verdict::Done | Verdict::ServerUp | Verdict::MachineReady) => {
                (Outcome::Ready, None)
            }
            _ => return None,
        };
        Some(proto::Untimed {
            name: note.subject.to_string(),
            duration_ms: took,
            outcome: outcome.name().to_owned(),
            error: note.detail.to_string(),
            line: position.to_string(),
        })
    });
    said.collect()
}
