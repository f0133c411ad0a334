//! What the logs cover, and so what the answer may claim.

use std::collections::BTreeSet;

use super::lead::Tone;
use super::proto::{self, Summary};
use super::units::{between, count, duration, listed, milliseconds, rfc3339};
use crate::model::cause::{Diagnosis, Stop};
use crate::model::coverage::Logged;
use crate::model::order::Order;
use crate::model::program::{Dialect, Layer};
use crate::model::time::Nanos;

pub(crate) const HEALTHY: &str = "healthy";
pub(crate) const TROUBLED: &str = "troubled";

/// Nobody notices stalls that come to less than this.
pub(crate) const UNNOTICED_MS: f64 = 1000.0;
/// A node shuts down sooner than this.
const LASTING_STOP_MS: f64 = 300_000.0;
/// An apiserver takes a minute to stop.
const LOST_API_MS: f64 = 90_000.0;
/// A cluster cannot come up without these.
const NEEDED: [(Layer, &str); 4] = [
    (Layer::Runtime, "the runtime"),
    (Layer::Kubelet, "kubelet"),
    (Layer::Etcd, crate::rules::ETCD),
    (Layer::Api, crate::rules::APISERVER),
];

pub(super) fn describe(diagnosis: &Diagnosis, periods: &[(Nanos, Nanos)]) -> proto::Coverage {
    let coverage = &diagnosis.coverage;
    let unready = diagnosis.nodes.iter().filter_map(|node| {
        Some(proto::Milestone {
            addon: String::new(),
            name: node.name.clone(),
            time: rfc3339(node.down_since?),
            line: node.place.to_string(),
        })
    });
    let (objects, mut logs): (Vec<_>, Vec<_>) = coverage
        .logs
        .iter()
        .partition(|one| one.program.logs == Some(Dialect::Object));
    logs.order_by_key(|one| (one.program.layer, one.program.called));
    let has = |layer| {
        let holds = |one: &Logged| one.program.is_one_process && layer > Layer::Runtime;
        (logs.iter()).any(|one| one.program.layer == layer || holds(one))
    };
    let time = |time: Nanos| {
        if time > 0 {
            rfc3339(time)
        } else {
            String::new()
        }
    };
    let program = |one: &&Logged| proto::ProgramLog {
        program: one.program.called.to_owned(),
        nodes: one.nodes.len() as u32,
        first: time(one.first),
        last: time(one.last),
    };
    let nodes = BTreeSet::from_iter(logs.iter().flat_map(|one| &one.nodes));
    let missing = NEEDED.into_iter().filter(|(layer, _)| !has(*layer));
    proto::Coverage {
        programs: logs.iter().map(program).collect(),
        nodes: nodes.into_iter().cloned().collect(),
        missing: missing.map(|(_, name)| name.to_owned()).collect(),
        namesakes: coverage
            .namesakes()
            .into_iter()
            .flat_map(|(_, folders)| last_parts(folders))
            .collect(),
        collected: time(
            diagnosis
                .nodes
                .first()
                .map(|node| node.collected)
                .or(objects.first().map(|one| one.last))
                .unwrap_or(0),
        ),
        node_objects: diagnosis.nodes.len() as u32,
        unready_count: unready.clone().count() as u32,
        unready_nodes: unready.take(100).collect(),
        periods: periods.len() as u32,
        logged_ms: milliseconds(periods.iter().map(|(from, to)| to - from).sum()),
    }
}

/// The paths, without the folders that they all begin with.
fn last_parts(paths: &BTreeSet<String>) -> impl Iterator<Item = String> {
    let first = paths.first().map_or("", String::as_str);
    let mut ends = first.rmatch_indices('/').map(|(at, _)| at + 1);
    let shared = ends.find(|end| paths.iter().all(|path| path.starts_with(&first[..*end])));
    paths
        .iter()
        .map(move |path| path[shared.unwrap_or(0)..].to_owned())
}

impl Summary {
    /// What the reader must know first, if the logs are of several runs: they fall into periods that
    /// each have a boot, or two folders are named after one node.
    pub(super) fn runs_sentence(&self) -> Option<String> {
        let coverage = self.coverage.as_ref()?;
        let advice = "`show --separate` answers for each, and `compare` lines them up.";
        if let [first, second, ..] = coverage.namesakes.as_slice() {
            return Some(format!(
                "{first} and {second} are nodes of one name, so these logs mix separate runs. {advice}"
            ));
        }
        let apart = self
            .bootstraps
            .windows(2)
            .filter(|pair| between(&pair[0].start, &pair[1].start) > 3_600_000.0);
        if coverage.periods < 2 || apart.count() + 1 < coverage.periods as usize {
            return None;
        }
        let mut text = format!(
            "The logs fall into {} periods, each with a boot of its own.",
            coverage.periods
        );
        let with_api = self
            .bootstraps
            .iter()
            .filter(|one| one.has(crate::rules::APISERVER));
        let mut ready = Vec::from_iter(with_api.filter_map(|one| one.ready_ms));
        ready.order_by(f64::total_cmp);
        if let [least, .., most] = ready[..] {
            text += &format!(
                " The API came up {} times, in {} to {}.",
                ready.len(),
                duration(least),
                duration(most)
            );
        }
        Some(format!("{text} If they are separate runs, {advice}"))
    }

    pub(super) fn judge_health(&self, diagnosis: &Diagnosis) -> &'static str {
        let lead = self.lead();
        if lead.tone() == Tone::Bad
            || !self.told_causes().is_empty()
            || self.totals.unwrap_or_default().stall_ms >= UNNOTICED_MS
        {
            TROUBLED
        } else if (lead.has_come_up() || self.has_only_ready_nodes() && !lead.is_of_startup())
            && self.unready_sentence().is_none()
            && self
                .totals
                .is_none_or(|totals| totals.failed_system_pods == 0)
            && self.errors.is_empty()
            && self.filter.is_none()
            && self
                .coverage
                .as_ref()
                .is_none_or(|one| one.namesakes.is_empty())
            && self.lasting_stop(diagnosis).is_none()
        {
            HEALTHY
        } else {
            "unknown"
        }
    }

    pub(super) fn has_only_ready_nodes(&self) -> bool {
        self.coverage
            .as_ref()
            .is_some_and(|one| one.node_objects > 0 && one.unready_count == 0)
    }

    /// `2 of 3 nodes were not Ready when the objects were saved: cp-1 for 14.0 h and cp-2 for 3.0 s.`
    pub(crate) fn unready_sentence(&self) -> Option<String> {
        let coverage = self.coverage.as_ref().filter(|one| one.unready_count > 0)?;
        let clause = |node: &proto::Milestone| match between(&node.time, &coverage.collected) {
            ..1000.0 => node.name.clone(),
            length => format!("{} for {}", node.name, duration(length)),
        };
        let mut clauses = Vec::from_iter(coverage.unready_nodes.iter().take(3).map(clause));
        clauses.extend(
            (coverage.unready_count > 3).then(|| format!("{} more", coverage.unready_count - 3)),
        );
        let which = match (coverage.unready_count, coverage.node_objects) {
            (1, 1) => "The node was".to_owned(),
            (1, all) => format!("1 of {all} nodes was"),
            (some, all) => format!("{some} of {all} nodes were"),
        };
        Some(format!(
            "{which} not Ready when the objects were saved: {}.",
            listed(&clauses)
        ))
    }

    /// A program that was stopped, though the logs go on for minutes without it.
    pub(super) fn lasting_stop<'a>(&self, diagnosis: &'a Diagnosis) -> Option<&'a Stop> {
        let is_down = |stop: &&Stop| {
            stop.who.layer >= Layer::Kubelet
                && !stop.has_restarted
                && between(&rfc3339(stop.time), &self.end)
                    > if stop.who.serves_api() {
                        LOST_API_MS
                    } else {
                        LASTING_STOP_MS
                    }
        };
        diagnosis.stops.iter().find(is_down)
    }

    /// `The logs are of kubelet and containerd, on 2 nodes. There is none of etcd.`
    pub(crate) fn coverage_sentence(&self) -> Option<String> {
        let coverage = self.coverage.as_ref()?;
        let names = Vec::from_iter(coverage.programs.iter().map(|one| one.program.clone()));
        let mut text = match (names.is_empty(), coverage.nodes.len()) {
            (true, _) if !coverage.collected.is_empty() => return Some("This rests on the API's objects. No log of the cluster's programs is among the inputs.".to_owned()),
            (true, _) => return Some("The logs do not name the program that wrote them.".to_owned()),
            (_, ..2) => format!("The logs are of {}.", listed(&names)),
            (_, nodes) => format!(
                "The logs are of {}, on {}.",
                listed(&names),
                count(nodes as u64, "node")
            ),
        };
        if let Some(missing) = coverage.missing_names() {
            text += &format!(" None is known to be of {missing}.");
        }
        if !coverage.collected.is_empty() {
            text += " The API's objects were read too.";
        }
        if coverage.periods > 1 && self.runs_sentence().is_none() {
            text += &format!(
                " They fall into {} periods, over an hour apart.",
                coverage.periods
            );
        }
        Some(text)
    }
}

impl proto::Coverage {
    /// `the runtime, kubelet or etcd`
    pub(crate) fn missing_names(&self) -> Option<String> {
        (!self.missing.is_empty()).then(|| listed(&self.missing).replace(" and ", " or "))
    }
}

impl proto::LoggedError {
    /// `kubelet on cp-1 (12 times in 3.2 min)`
    pub(crate) fn heading(&self) -> String {
        let mut text = self.program.clone();
        if !self.node.is_empty() {
            text += &format!(" on {}", self.node);
        }
        if self.count > 1 && !self.first.is_empty() {
            let length = duration(between(&self.first, &self.last));
            text += &format!(" ({} times in {length})", self.count);
        }
        text
    }
}
