//! A start-up laid out as bars, so that it needs no script: its critical path, and a lane for
//! each node.

use super::chart::{Lane, Row, Scale};
use super::marks::{Mark, Marks, epoch_ms};
use super::words;
use crate::model::order::Order;
use crate::report::startup::outcomes;
use crate::summary::proto::{Cluster, Milestone, Node, Stage, Summary, Work};
use crate::summary::units::{between, count, duration, moment};

pub(super) const STARTUPS: usize = 3;
/// The slowest are in sight from the start. The others are behind one row.
const NODES_IN_SIGHT: usize = 8;
pub(super) const NODES: usize = 1000;
const WORK_ROWS: usize = 60;
/// A stage that takes this much of the whole stands out.
const NOTABLE: f64 = 0.1;
/// A node that does nothing for this much of the whole gets a row for that time.
const IDLE: f64 = 0.05;
/// The stage in which kubelets are held back until they are joined. It blames no one node.
const JOINING: &str = "wait to be joined";

pub(super) struct Startup {
    pub began: String,
    pub outcome: String,
    pub took: String,
    pub ticks: Vec<(f64, String)>,
    /// Where it became ready, and after how long.
    pub ready: Option<(f64, String)>,
    pub stages: Vec<Row>,
    pub nodes: Vec<Lane>,
    /// How many nodes are out of sight, and how they fared.
    pub others: Option<String>,
}

pub(super) fn startups(summary: &Summary, marks: &mut Marks<'_>) -> Vec<Startup> {
    let told = summary.shown_startups(STARTUPS).into_iter();
    told.map(|one| Startup::new(one, summary, marks)).collect()
}

impl Startup {
    fn new(startup: &Cluster, summary: &Summary, marks: &mut Marks<'_>) -> Startup {
        let mut drawing = Drawing {
            summary,
            startup,
            scale: Scale::new(epoch_ms(&startup.start), startup.duration_ms),
            marks,
        };
        let path = startup.critical_path.iter();
        let mut stages: Vec<Row> = path.map(|stage| drawing.stage(stage)).collect();
        // A node is named where the path moves to it.
        let mut last_node = String::new();
        for row in &mut stages {
            if std::mem::replace(&mut last_node, row.remark.clone()) == row.remark {
                row.remark.clear();
            }
        }
        let nodes = startup.slowest_nodes();
        let lanes = nodes.iter().take(NODES).enumerate();
        let lanes = lanes
            .map(|(rank, node)| drawing.lane(node, rank < NODES_IN_SIGHT || !node.work.is_empty()));
        let nodes_drawn = lanes.collect();
        let others = nodes.get(NODES_IN_SIGHT..).filter(|rest| !rest.is_empty());
        let scale = drawing.scale;
        Startup {
            began: moment(&startup.start),
            outcome: startup.outcome.clone(),
            took: duration(startup.duration_ms),
            ticks: scale.ticks(marks.origin),
            ready: (startup.ready_ms).map(|ms| (scale.x(scale.start + ms), duration(ms))),
            stages,
            nodes: nodes_drawn,
            others: others.map(|others| {
                let more = count(others.len() as u64, "more node");
                format!("{more}: {}", outcomes(startup, others))
            }),
        }
    }

    /// Those in sight, and the others.
    pub fn lanes(&self) -> (&[Lane], &[Lane]) {
        self.nodes.split_at(self.nodes.len().min(NODES_IN_SIGHT))
    }
}

struct Drawing<'a, 'b> {
    summary: &'a Summary,
    startup: &'a Cluster,
    scale: Scale,
    marks: &'a mut Marks<'b>,
}

impl Drawing<'_, '_> {
    fn stage(&mut self, stage: &Stage) -> Row {
        let is_notable = stage.duration_ms >= NOTABLE * self.startup.duration_ms;
        let weight = if is_notable { "longest" } else { "" };
        let look = match (stage.explained, stage.error.is_empty()) {
            (false, _) => "unlogged",
            (true, true) => "",
            (true, false) => failure(&self.startup.outcome),
        };
        let place = (!stage.node.is_empty()).then(|| words::name(&format!("on {}", stage.node)));
        let place = place.unwrap_or_default();
        let mark = self.marks.add(Mark {
            kind: "stage",
            lane: "Critical path",
            name: words::name(&stage.name),
            start: Some(epoch_ms(&stage.start)),
            length: stage.duration_ms,
            look: format!("stage {weight} {look}"),
            line: stage.line.clone(),
            remark: words::value(format!("{} {place}", stage.subject).trim()),
            error: words::value(&stage.error),
            ..Mark::default()
        });
        let place = self.startup.has_several_nodes().then_some(place);
        self.scale.row(mark, place.unwrap_or_default())
    }

    fn lane(&mut self, node: &Node, opens: bool) -> Lane {
        let is_retry = |a: &Work, b: &Work| {
            (&a.name, &a.pod, &a.subject) == (&b.name, &b.pod, &b.subject)
                && (a.outcome.as_str(), b.outcome.as_str()) == ("failed", "failed")
        };
        let head = self.head(node);
        // A milestone comes before the work that starts at it.
        let milestones = node.milestones.iter();
        let mut rows = Vec::from_iter(milestones.map(|one| self.milestone(one, node, opens)));
        let works: Vec<&[Work]> = node.work.chunk_by(is_retry).collect();
        let mut reached = None;
        for attempts in works.iter().take(WORK_ROWS) {
            let (first, last) = (&attempts[0], &attempts[attempts.len() - 1]);
            rows.extend(reached.and_then(|reached| self.idle(reached, first, node)));
            rows.push(self.work(attempts, node));
            let end = epoch_ms(&last.start) + last.duration_ms;
            reached = Some(end.max(reached.unwrap_or(end)));
        }
        rows.order_by(|a, b| a.bar.x.total_cmp(&b.bar.x));
        let omitted = works.iter().skip(WORK_ROWS).map(|attempts| attempts.len());
        let omitted = omitted.sum::<usize>() as u64;
        Lane {
            head,
            outcome: node.outcome.clone(),
            error: words::value(&node.error),
            rows,
            is_flat: !opens,
            is_open: false,
            omission: (omitted > 0).then(|| format!("{}, not drawn", count(omitted, "later step"))),
        }
    }

    /// A node has one figure everywhere: when it was Ready, or when its last failure ended.
    fn head(&mut self, node: &Node) -> Row {
        let (start, end) = (
            epoch_ms(&node.start),
            self.scale.start + self.startup.end_of(node),
        );
        let milestones = node.milestones.iter().map(|one| {
            let when = self.marks.when(epoch_ms(&one.time));
            format!("{} {when}", milestone_words(&one.name))
        });
        let failure = node.work.iter().rfind(|work| work.outcome == "failed");
        let ready = node.milestones.iter().find(|one| one.name == "node_ready");
        let line = (failure.filter(|_| node.outcome == "failed"))
            .map(|work| &work.line)
            .or(ready.or(node.milestones.last()).map(|one| &one.line))
            .or(node.work.last().map(|last| &last.line));
        let name = words::name(&node.name);
        let mark = Mark {
            kind: "node",
            id: name.clone(),
            lane: "Nodes",
            name: words::with_outcome(&name, &node.outcome),
            start: Some(start),
            length: (end - start).max(0.0),
            figure: Some(if node.outcome == "unknown" {
                String::new()
            } else {
                self.marks.when(end)
            }),
            look: format!("boot {}", node.outcome),
            line: line.cloned().unwrap_or_default(),
            remark: milestones.collect::<Vec<_>>().join(" · "),
            error: words::value(&node.error),
            ..Mark::default()
        };
        let row = self.scale.row(self.marks.add(mark), String::new());
        Row { name, ..row }
    }

    fn milestone(&mut self, milestone: &Milestone, node: &Node, opens: bool) -> Row {
        let time = epoch_ms(&milestone.time);
        let mark = Mark {
            kind: "milestone",
            name: milestone_words(&milestone.name).to_owned(),
            start: Some(time),
            figure: Some(self.marks.when(time)),
            look: format!("milestone {}", milestone.name),
            line: milestone.line.clone(),
            remark: words::name(&format!("on {}", node.name)),
            ..Mark::default()
        };
        let mark = if opens { self.marks.add(mark) } else { &mark };
        self.scale.row(mark, String::new())
    }

    /// A crash loop is one row, from its first attempt to its last.
    fn work(&mut self, attempts: &[Work], node: &Node) -> Row {
        let (first, last) = (&attempts[0], &attempts[attempts.len() - 1]);
        let start = epoch_ms(&first.start);
        let name = match (attempts.len(), last.outcome.as_str()) {
            (1, "failed") => format!("{}: failed", last.name),
            (1, "unknown") => format!("{}: end not seen", last.name),
            (1, _) => last.name.clone(),
            _ => format!("{}: failed repeatedly", last.name),
        };
        let look = match last.outcome.as_str() {
            "failed" => failure(&node.outcome),
            _ if last.pod.is_empty() => "",
            _ => "pod",
        };
        let remark = format!("{} {} on {}", last.pod, last.subject, node.name);
        let mark = self.marks.add(Mark {
            kind: "step",
            name: words::name(&name),
            start: Some(start),
            length: between(&first.start, &last.start) + last.duration_ms,
            look: format!("{look} {}", last.timing),
            line: last.line.clone(),
            remark: words::value(remark.trim_start()),
            error: words::value(&last.error),
            ..Mark::default()
        });
        // Each start of a container that then crashes ends well.
        let mut pods = self.summary.pods.iter();
        let has_failed = pods.any(|pod| pod.outcome == "failed" && pod.full_name() == last.pod);
        let remark = match last.pod.rsplit('/').next().unwrap_or_default() {
            "" => last.subject.clone(),
            pod if has_failed => format!("{pod}, which failed"),
            pod => pod.to_owned(),
        };
        self.scale.row(mark, words::name(&remark))
    }

    /// The time from `start` to a node's next work. Only the critical path can say what it waited for.
    fn idle(&mut self, start: f64, next: &Work, node: &Node) -> Option<Row> {
        let end = epoch_ms(&next.start);
        if end - start < IDLE * self.scale.length {
            return None;
        }
        let mut milestones = node.milestones.iter();
        let is_unstarted =
            milestones.any(|one| one.name == "kubelet_started" && epoch_ms(&one.time) >= end);
        let wait = self.startup.critical_path.iter().find(|stage| {
            let (from, length) = (epoch_ms(&stage.start), stage.duration_ms);
            let shared = end.min(from + length) - start.max(from);
            match stage.name.as_str() {
                JOINING => is_unstarted && 2.0 * shared > length,
                name => {
                    name.starts_with("wait ")
                        && stage.node == node.name
                        && 2.0 * shared > end - start
                }
            }
        });
        let mark = self.marks.add(Mark {
            kind: "step",
            name: words::name(wait.map_or("not logged", |stage| &stage.name)),
            start: Some(start),
            length: end - start,
            look: wait.map_or("unlogged", |_| "inferred").to_owned(),
            line: next.line.clone(),
            remark: words::value(&format!("on {}, until its {}", node.name, next.name)),
            ..Mark::default()
        });
        Some(self.scale.row(mark, String::new()))
    }
}

/// A failure that was overcome is not red.
fn failure(outcome_of_whole: &str) -> &'static str {
    match outcome_of_whole {
        "ready" => "retried",
        _ => "failed",
    }
}

fn milestone_words(name: &str) -> &str {
    match name {
        "runtime_ready" => "runtime ready",
        "kubelet_started" => "kubelet started",
        "etcd_container_started" => "etcd's container started",
        "apiserver_container_started" => "apiserver's container started",
        "node_registered" => "node registered",
        "node_ready" => "node Ready",
        "dns_started" => "DNS started",
        other => other,
    }
}
