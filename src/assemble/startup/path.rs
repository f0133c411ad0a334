//! The critical path. From the end it walks back, each time to the work that ended last among
//! those that the present one needs. A gap is a wait if the logs show one, and else `not logged`.

use std::cmp::Reverse;

use super::candidates::Candidates;
use super::nodes::Nodes;
use super::outcome::Ending;
use crate::model::id::Id;
use crate::model::order::Order;
use crate::model::program::Layer;
use crate::model::startup::{LogLine, Stage, Work};
use crate::model::time::{MILLISECOND, Nanos, SECOND};

/// One program hands over to the next within this time, which is no stage of its own.
pub(super) const HANDOVER: Nanos = 50 * MILLISECOND;
/// What waited for an apiserver may end this long before it is ready, and still counts as waiting.
const SERVES_EARLY: Nanos = 10 * SECOND;
const NOT_LOGGED: &str = "not logged";

pub(super) struct Candidate {
    pub name: String,
    pub subject: String,
    /// None if the logs do not say.
    pub node: Option<usize>,
    pub rank: Layer,
    pub start: Nanos,
    pub end: Nanos,
    pub line: LogLine,
    pub error: Option<String>,
    /// Whether it starts early, and then waits for what it needs.
    pub waits_inside: bool,
    pub program: String,
    pub work: Id,
    pub is_download: bool,
    /// The name of the work, if this is a run of failed attempts at it.
    pub retries: Option<String>,
}

/// It explains a gap on its node, before work from `from_rank` to its own rank.
pub(super) struct Wait {
    pub candidate: Candidate,
    pub from_rank: Layer,
    pub blames_node: bool,
}

/// The start of the work that the walk has reached.
#[derive(Clone, Copy)]
struct Reached<'a> {
    time: Nanos,
    node: Option<usize>,
    rank: Layer,
    line: &'a LogLine,
}

impl Candidate {
    pub fn of(work: &Work, name: String, node: Option<usize>, rank: Layer) -> Candidate {
        Candidate {
            name,
            subject: work.subject.clone(),
            node,
            rank,
            start: work.start.time,
            end: work.end.time,
            line: work.line().clone(),
            error: work.error.clone(),
            waits_inside: false,
            program: work.program().to_owned(),
            work: work.id(),
            is_download: work.is_download,
            retries: None,
        }
    }

    fn is_needed_by(&self, next: Reached<'_>) -> bool {
        let is_own = self.node.is_none() || next.node.is_none() || self.node == next.node;
        match self.rank {
            // A node that joins, and k3s's kubelet, start only once the control plane works.
            Layer::Etcd | Layer::Api if next.rank <= Layer::Kubelet => {
                !is_own || next.rank == Layer::Kubelet
            }
            Layer::Controller if next.rank <= Layer::Kubelet => !is_own,
            Layer::Etcd | Layer::Api | Layer::Controller if self.rank < next.rank => true,
            _ => is_own && self.rank <= next.rank,
        }
    }
}

struct Walk<'a> {
    candidates: &'a Candidates,
    nodes: &'a Nodes,
    /// The last first.
    stages: Vec<Stage>,
}

pub(super) fn walk(
    candidates: &Candidates,
    nodes: &Nodes,
    start: Nanos,
    ending: &Ending,
) -> Vec<Stage> {
    let mut walk = Walk {
        candidates,
        nodes,
        stages: Vec::new(),
    };
    let mut unused: Vec<&Candidate> = candidates.work.iter().collect();
    let mut next = Reached {
        time: ending.line.time,
        node: ending.node,
        rank: ending.rank,
        line: &ending.line,
    };
    let mut awaited = None;
    while let Some(index) = awaited.take().or_else(|| {
        last_needed(&unused, next, |one| {
            one.start < next.time && one.end <= next.time + HANDOVER
        })
    }) {
        let candidate = unused.swap_remove(index);
        let end = if next.time - candidate.end <= HANDOVER {
            next.time
        } else {
            candidate.end.max(start)
        };
        walk.fill(end, next);
        next = Reached {
            time: candidate.start.clamp(start, end),
            node: candidate.node,
            rank: candidate.rank,
            line: &candidate.line,
        };
        let ends_inside = |one: &Candidate| {
            // An apiserver answers its first clients a moment before it is ready.
            let is_serving = one.rank == Layer::Api && one.error.is_none() && one.start < end;
            let latest = if is_serving { end + SERVES_EARLY } else { end };
            candidate.waits_inside
                && one.rank < candidate.rank
                && (candidate.start..latest).contains(&one.end)
        };
        awaited = last_needed(&unused, next, ends_inside);
        if let Some(awaited) = awaited {
            next.time = unused[awaited].end.min(end).max(start);
        }
        walk.add(candidate, next.time, end, true);
    }
    walk.fill(start, next);
    walk.stages.reverse();
    walk.stages
}

fn last_needed(
    candidates: &[&Candidate],
    next: Reached<'_>,
    fits: impl Fn(&Candidate) -> bool,
) -> Option<usize> {
    let needed = candidates
        .iter()
        .enumerate()
        .filter(|(_, one)| fits(one) && one.is_needed_by(next));
    needed
        .max_by_key(|(_, one)| (one.end, one.rank, one.start, one.line.id))
        .map(|(index, _)| index)
}

impl Walk<'_> {
    /// Accounts for the gap from `start` to the work that has been reached.
    fn fill(&mut self, start: Nanos, next: Reached<'_>) {
        let applies = |wait: &&Wait| {
            let is_own = wait.candidate.node.is_none()
                || next.node.is_none()
                || wait.candidate.node == next.node;
            is_own && (wait.from_rank..=wait.candidate.rank).contains(&next.rank)
        };
        let waits: Vec<_> = self.candidates.waits.iter().filter(applies).collect();
        let edges = waits
            .iter()
            .flat_map(|wait| [wait.candidate.start, wait.candidate.end]);
        let mut edges: Vec<_> = edges
            .filter(|edge| (start + HANDOVER..next.time - HANDOVER).contains(edge))
            .chain([start, next.time])
            .collect();
        edges.order_by_key(|edge| Reverse(*edge));
        edges.dedup();
        for pair in edges.windows(2) {
            let (from, to) = (pair[1], pair[0]);
            let middle = from.midpoint(to);
            let covering = waits
                .iter()
                .filter(|wait| (wait.candidate.start..wait.candidate.end).contains(&middle));
            // The one for the fewest ranks, and then the one that began last, is the most particular.
            match covering.max_by_key(|wait| {
                (
                    wait.candidate.node.is_some(),
                    wait.from_rank,
                    wait.candidate.start,
                )
            }) {
                Some(wait) => self.add(&wait.candidate, from, to, wait.blames_node),
                None => self.push(Stage {
                    name: NOT_LOGGED.to_owned(),
                    node: self.name_of(next.node),
                    subject: String::new(),
                    start: from,
                    end: to,
                    line: next.line.clone(),
                    is_explained: false,
                    program: format!("({NOT_LOGGED})"),
                    work: None,
                    is_download: false,
                    error: None,
                }),
            }
        }
    }

    fn add(&mut self, candidate: &Candidate, start: Nanos, end: Nanos, blames_node: bool) {
        self.push(Stage {
            name: candidate.name.clone(),
            node: self.name_of(candidate.node.filter(|_| blames_node)),
            subject: candidate.subject.clone(),
            start,
            end,
            line: candidate.line.clone(),
            is_explained: true,
            program: candidate.program.clone(),
            work: Some(candidate.work),
            is_download: candidate.is_download,
            error: candidate.error.clone(),
        });
    }

    fn push(&mut self, stage: Stage) {
        let is_same = |later: &&mut Stage| {
            (&later.name, &later.node, &later.subject) == (&stage.name, &stage.node, &stage.subject)
        };
        match self.stages.last_mut().filter(is_same) {
            Some(later) => later.start = stage.start,
            None if stage.start < stage.end => self.stages.push(stage),
            None => {}
        }
    }

    fn name_of(&self, node: Option<usize>) -> Option<String> {
        node.map(|index| self.nodes.list[index].name.clone())
    }
}
