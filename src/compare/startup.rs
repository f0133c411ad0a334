//! Lines up the start-ups of several runs, with the stages of one name added up.

use serde::Serialize;

use super::phases::{Cell, Kind, PhaseRow};
use super::run::{ComparedRun, rounded};
use crate::model::order::Order;
use crate::summary::proto::{Cluster, Stage};
use crate::summary::startups::StageTotal;

/// A change below this is jitter.
const LEAST_MS: f64 = 50.0;

/// One run's start-up. Times are from its start.
#[derive(Serialize)]
pub(super) struct RunStartup<'a> {
    pub outcome: &'a str,
    pub ready_ms: Option<f64>,
    /// Until the last node was Ready, if all were.
    pub nodes_ms: Option<f64>,
    pub dns_ms: Option<f64>,
    #[serde(skip)]
    pub registered_ms: Option<f64>,
    /// Of `ready_ms`, from the baseline's.
    pub change_ms: Option<f64>,
    pub change_percent: Option<f64>,
    /// The stages that differ from the baseline's. The first does most to explain the change.
    pub moved: Vec<Move<'a>>,
    #[serde(skip)]
    pub cluster: &'a Cluster,
}

#[derive(Serialize)]
pub(super) struct Move<'a> {
    pub stage: &'a str,
    pub change_ms: f64,
    /// If this run had the stage on one node only.
    pub node: Option<&'a str>,
    /// Of this run's longest stage of that name, if its critical path has one.
    pub line: Option<&'a str>,
    pub explained: bool,
}

/// The rows of all runs' start-ups.
#[derive(Serialize)]
pub(super) struct StartupRows {
    pub stages: Vec<PhaseRow>,
    pub nodes: PhaseRow,
    pub dns: PhaseRow,
    pub ready: PhaseRow,
}

impl<'a> RunStartup<'a> {
    pub fn new(cluster: &'a Cluster) -> RunStartup<'a> {
        let offsets = |milestone| {
            let nodes = cluster.nodes.iter();
            nodes.map(move |node| cluster.offset_of(node, milestone))
        };
        // Some systems log no such milestone, and show the same in a line of their own.
        let shown_by = |evidence| cluster.ready_ms.filter(|_| cluster.evidence == evidence);
        let by_all = |milestone| {
            let all: Vec<f64> = offsets(milestone).collect::<Option<_>>()?;
            all.into_iter().reduce(f64::max)
        };
        let dns_ms = offsets("dns_started").flatten().reduce(f64::min);
        RunStartup {
            outcome: &cluster.outcome,
            ready_ms: cluster.ready_ms,
            nodes_ms: by_all("node_ready")
                .or(shown_by("nodes-ready"))
                .map(rounded),
            dns_ms: dns_ms.or(shown_by("dns-running")).map(rounded),
            registered_ms: by_all("node_registered").map(rounded),
            change_ms: None,
            change_percent: None,
            moved: Vec::new(),
            cluster,
        }
    }

    fn relate_to(&mut self, baseline: &'a Cluster) {
        let Some(base_ms) = baseline.ready_ms else {
            return;
        };
        self.change_ms = self.ready_ms.map(|ready| rounded(ready - base_ms));
        self.change_percent =
            (self.change_ms.filter(|_| base_ms > 0.0)).map(|ms| rounded(100.0 * ms / base_ms));
        let (own, base) = (totals(self.cluster), totals(baseline));
        let mut moved = Vec::new();
        for stage in in_order([&base, &own]) {
            let (here, there) = (total(&own, &stage.name), total(&base, &stage.name));
            let length = |total: &StageTotal<'_>| total.duration_ms;
            let change_ms = here.map_or(0.0, length) - there.map_or(0.0, length);
            // A start-up that did not finish was not quick in the stages that it never came to.
            if change_ms >= LEAST_MS || (change_ms <= -LEAST_MS && self.ready_ms.is_some()) {
                let placed = here.filter(|total| total.is_on_one_node);
                moved.push(Move {
                    stage: &stage.name,
                    change_ms: rounded(change_ms),
                    node: placed
                        .map(|total| total.longest.node.as_str())
                        .filter(|node| !node.is_empty()),
                    line: here.map(|total| total.longest.line.as_str()),
                    explained: stage.explained,
                });
            }
        }
        let direction = self.change_ms.map_or(1.0, f64::signum);
        moved.order_by(|a, b| (direction * b.change_ms).total_cmp(&(direction * a.change_ms)));
        self.moved = moved;
    }
}

type Totals<'a> = Vec<StageTotal<'a>>;

fn totals(cluster: &Cluster) -> Totals<'_> {
    cluster.stage_totals(cluster.waited_ms())
}

fn total<'a, 'b>(totals: &'b Totals<'a>, name: &str) -> Option<&'b StageTotal<'a>> {
    totals.iter().find(|total| total.longest.name == name)
}

/// One stage of each name. A name that only a later run has goes after the one it followed there.
fn in_order<'a: 'b, 'b>(runs: impl IntoIterator<Item = &'b Totals<'a>>) -> Vec<&'a Stage> {
    let mut order: Vec<&Stage> = Vec::new();
    for totals in runs {
        let mut next = 0;
        for stage in totals.iter().map(|total| total.longest) {
            let known = order.iter().position(|known| known.name == stage.name);
            next = 1 + known.unwrap_or_else(|| {
                order.insert(next, stage);
                next
            });
        }
    }
    order
}

/// Relates each start-up to the baseline's. There are no rows if no run has one.
pub(super) fn align(runs: &mut [ComparedRun<'_>]) -> Option<StartupRows> {
    let (baseline, others) = runs.split_first_mut()?;
    if let Some(base) = &baseline.startup {
        let others = others.iter_mut().filter_map(|run| run.startup.as_mut());
        others.for_each(|other| other.relate_to(base.cluster));
    }
    rows(runs)
}

pub(super) fn rows(runs: &[ComparedRun<'_>]) -> Option<StartupRows> {
    let startups = || runs.iter().map(|run| run.startup.as_ref());
    startups().flatten().next()?;
    let each: Vec<Totals<'_>> = startups()
        .map(|one| one.map(|one| totals(one.cluster)).unwrap_or_default())
        .collect();
    let stage = |stage: &Stage| {
        let cells = startups().zip(&each).map(|(startup, totals)| {
            let cluster = startup?.cluster;
            let ended_here = cluster.critical_path.last()?.name == stage.name;
            let ms = total(totals, &stage.name)?.duration_ms;
            Some(Cell::new(ms, ended_here && cluster.ready_ms.is_none()))
        });
        PhaseRow::new(Kind::Stage, "", &stage.name, cells.collect())
    };
    let milestone = |name, time: fn(&RunStartup<'_>) -> Option<f64>| {
        let cells = startups().map(|startup| Some(Cell::new(time(startup?)?, false)));
        PhaseRow::new(Kind::Milestone, "", name, cells.collect())
    };
    Some(StartupRows {
        stages: in_order(&each).into_iter().map(stage).collect(),
        nodes: milestone("All nodes Ready after", |one| one.nodes_ms),
        dns: milestone("DNS running after", |one| one.dns_ms),
        ready: milestone("Started up in", |one| one.ready_ms),
    })
}

/// Whether the runs are ranked by their start-ups: a control plane's time is no match for one.
pub(super) fn all_have_one(runs: &[ComparedRun<'_>]) -> bool {
    let mut read = runs.iter().filter(|run| run.summary.is_some());
    read.all(|run| run.startup.is_some())
}

/// Whether it is a start-up, and not a control plane, that makes this run the worst.
pub(super) fn decides(runs: &[ComparedRun<'_>], worst: usize) -> bool {
    let startup = runs[worst].startup.as_ref();
    all_have_one(runs) || startup.is_some_and(|startup| startup.outcome == "failed")
}
