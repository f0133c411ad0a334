//! Findings into the summary that `show` prints, in memory that does not grow with the log.

mod addons;
pub(crate) mod attribution;
mod boots;
pub(crate) mod causes;
mod clock_time;
mod clusters;
pub(crate) mod filter;
pub(crate) mod health;
mod incidents;
pub(crate) mod lead;
mod load;
mod lookup;
mod paths;
mod pods;
pub(crate) mod ranking;
mod savings;
pub(crate) mod slowest;
pub(crate) mod startups;
pub(crate) mod units;
mod verdict;

/// The types of `proto/summary.proto`.
pub(crate) mod proto {
    include!("../../proto/generated/kube_retrace.summary.rs");
}

use attribution::Attribution;
use clock_time::ClockTime;
#[cfg(feature = "cli")]
pub(crate) use clusters::NODES_WITH_WORK;
use filter::Filtered;
#[cfg(feature = "cli")]
pub(crate) use pods::describe as describe_pod;
use ranking::Ranking;
use slowest::Slowest;
use units::{milliseconds, rfc3339};

use crate::model::cause::Diagnosis;
use crate::model::event::Event;
use crate::model::finding::{
    BootWindow, Burst, Incident, Joined, PlacedOperation, Relation, Stall,
};
use crate::model::load::Load;
use crate::model::marker::Note;
use crate::model::observer::Observer;
use crate::model::operation::{NodeKind, OperationKind, Side};
use crate::model::order::Order;
use crate::model::pod::PodStart;
use crate::model::selection::Selection;
use crate::model::startup::Startup;
use crate::model::tally::{Accounts, Problem, Tally};
use crate::rules::Rules;

fn redacted<'de, D: serde::Deserializer<'de>>(saved: D) -> Result<String, D::Error> {
    let text: String = serde::Deserialize::deserialize(saved)?;
    Ok(crate::model::text::redact(&text).into_owned())
}

pub(crate) const FORMAT_VERSION: u32 = 1;

const STALLS: usize = 1000;
const INCIDENTS: usize = 200;
const RANKED: usize = 20;

#[derive(Default)]
pub(crate) struct Collector {
    summary: proto::Summary,
    kept: Filtered,
    totals: proto::Totals,
    slowest: Slowest,
    clients: Ranking,
    resources: Ranking,
    /// Kept apart, because etcd's threshold is a fifth of the apiserver's.
    kubernetes: SlowTime,
    etcd: SlowTime,
    stall_time: ClockTime,
    loads: load::Loads,
    pods: pods::Pods,
    workloads: addons::Workloads,
    incidents: incidents::Digest,
    diagnosis: Diagnosis,
    own_milestones: u64,
    /// Problems that only the findings show.
    noticed: Tally,
}

#[derive(Default)]
struct SlowTime {
    attribution: Attribution,
    clock: ClockTime,
}

impl Observer for Collector {
    fn noted(&mut self, event: &Event, note: &Note) {
        self.kept.note(event, note);
        if let Some(name) = note
            .marker
            .is_users
            .then(|| note.milestone())
            .flatten()
            .filter(|_| {
                self.kept
                    .stretch(event.logged, event.logged, &event.process)
            })
        {
            self.own_milestones += 1;
            if self.summary.milestones.len() < INCIDENTS {
                self.summary.milestones.push(proto::Milestone {
                    addon: String::new(),
                    name,
                    time: rfc3339(event.logged),
                    line: event.position.to_string(),
                });
            }
        }
    }

    fn served(&mut self, event: &Event, load: &Load) {
        self.loads.add(load, event, &self.kept.selection);
    }

    fn diagnosed(&mut self, diagnosis: &Diagnosis) {
        self.diagnosis = self.kept.diagnosis(diagnosis);
        let describe = |list: &[_]| list.iter().map(causes::describe).collect();
        self.summary.causes = describe(&self.diagnosis.causes);
        self.summary.unexplained = describe(&self.diagnosis.unexplained);
        self.summary.errors = self
            .diagnosis
            .errors
            .iter()
            .take(RANKED)
            .map(causes::describe_error)
            .collect();
    }

    fn burst(&mut self, burst: &Burst, _: bool) {
        let burst = self.kept.burst(burst);
        let operations = &burst.operations;
        operations.iter().for_each(|placed| self.count(placed));
        let joined = Joined::new(operations);
        let (mut kubernetes, mut etcd) = (Vec::new(), Vec::new());
        for (index, placed) in operations
            .iter()
            .enumerate()
            .filter(|(_, placed)| placed.relation != Relation::Absorbed && placed.is_ranked())
        {
            if placed.operation.kind.side() == Side::Etcd {
                self.etcd.attribution.add(placed, std::iter::empty());
                etcd.push((placed.start, placed.end()));
            } else if placed.is_top() {
                self.kubernetes
                    .attribution
                    .add(placed, joined.under(index).map(|part| &operations[part]));
                kubernetes.push((placed.start, placed.end()));
                self.clients.add(ranking::client_of(placed), placed);
                self.resources.add(placed.operation.resource(), placed);
            }
        }
        // A stream is not slow, but it is shown to whoever asks for it.
        let is_whole = self.kept.wants_one_request();
        for (index, placed) in operations.iter().enumerate() {
            if placed.is_top() && (is_whole || placed.is_ranked()) {
                self.slowest
                    .offer(operations, index, joined.under(index), is_whole);
            }
        }
        self.kubernetes.clock.add(&mut kubernetes);
        self.etcd.clock.add(&mut etcd);
        burst
            .stalls
            .iter()
            .for_each(|stall| self.stall(stall, operations, &joined));
    }

    fn incident(&mut self, incident: &Incident, _: bool) {
        let Some(incident) = &self.kept.incident(incident) else {
            return;
        };
        self.totals.incidents += 1;
        self.incidents.add(incident);
        if self.summary.incidents.len() < INCIDENTS {
            self.summary.incidents.push(proto::Incident {
                kind: incident.kind.name().to_owned(),
                name: incident.name.clone(),
                start: rfc3339(incident.start),
                duration_ms: milliseconds(incident.end - incident.start),
                count: incident.count,
                error: incident.error.clone().unwrap_or_default(),
                line: incident.position.to_string(),
                timing: incident.timing.name().to_owned(),
            });
        }
    }

    fn startup(&mut self, startup: &Startup) {
        if self.kept.startup(startup) {
            self.totals.clusters += 1;
            clusters::add(&mut self.summary.clusters, startup, |node| {
                self.kept.has_node(node)
            });
        }
    }

    fn pod(&mut self, pod: &PodStart) {
        if self.kept.pod(pod) {
            self.pods.add(pod, &mut self.totals);
            self.workloads.add(pod);
        }
    }

    fn boot_window(&mut self, window: &BootWindow) {
        if self.kept.bootstrap(&window.bootstrap) {
            boots::add(&mut self.summary.bootstraps, &mut self.totals, window);
        }
    }
}

impl Collector {
    pub fn new(selection: Selection) -> Collector {
        Collector {
            kept: Filtered::new(selection),
            ..Collector::default()
        }
    }

    fn count(&mut self, placed: &PlacedOperation) {
        let totals = &mut self.totals;
        match placed.relation {
            Relation::Absorbed => return,
            Relation::Alone => {}
            Relation::Skewed => self.noticed.note(Problem::ClockSkew, &placed.position),
            Relation::Nested(join) | Relation::Outlives(join) => {
                totals.joined += 1;
                totals.joined_certain += u64::from(join.certain);
            }
        }
        match placed.operation.kind {
            OperationKind::Block => totals.blocks += 1,
            OperationKind::EtcdTrace => totals.etcd_traces += 1,
            OperationKind::EtcdCall | OperationKind::EtcdApply => totals.etcd_warnings += 1,
            OperationKind::Audit | OperationKind::Httplog => {
                totals.requests += 1;
                totals.health_checks += u64::from(placed.operation.is_health_check());
            }
            OperationKind::Fragment => {}
        }
        for node in &placed.operation.nodes {
            totals.nested += u64::from(node.kind == NodeKind::Nested);
            totals.steps += u64::from(node.kind == NodeKind::Step);
        }
    }

    fn stall(&mut self, stall: &Stall, operations: &[PlacedOperation], joined: &Joined) {
        self.totals.stalls += 1;
        self.stall_time.add(&mut [(stall.start, stall.end)]);
        let duration_ms = milliseconds(stall.end - stall.start);
        let is_longest = self
            .summary
            .longest_stall
            .as_ref()
            .is_none_or(|longest| duration_ms > longest.duration_ms);
        if !is_longest && self.summary.stalls.len() == STALLS {
            return;
        }
        let members = || stall.members.iter().map(|&member| &operations[member]);
        let everyone = stall
            .members
            .iter()
            .flat_map(|&member| joined.under(member).chain([member]));
        let (etcd, blocks): (Vec<_>, Vec<_>) =
            everyone.partition(|&index| operations[index].operation.kind.side() == Side::Etcd);
        let (mut clients, mut resources) = (Ranking::default(), Ranking::default());
        let requests = members()
            .filter(|placed| placed.operation.kind.is_request())
            .count();
        let load_before = stall.load_before.as_ref().map(proto::LoadBefore::from);
        let rises = || load_before.iter().flat_map(|load| &load.rises);
        let is_hit = |placed: &&PlacedOperation| {
            placed.operation.kind.side() == Side::Kubernetes
                && !placed.operation.is_health_check()
                && !rises().any(|rise| Some(rise.client.as_str()) == placed.client())
        };
        for placed in members().filter(is_hit) {
            clients.add(ranking::client_of(placed), placed);
            resources.add(placed.operation.resource(), placed);
        }
        let described = proto::Stall {
            start: rfc3339(stall.start),
            duration_ms,
            blocks: (blocks.len() - requests) as u32,
            requests: requests as u32,
            load_before,
            etcd_records: etcd.len() as u32,
            clients: clients.top(5),
            resources: resources.top(5),
            line: members()
                .max_by_key(|placed| {
                    (
                        !placed.operation.is_health_check(),
                        placed.operation.duration(),
                    )
                })
                .map(|placed| placed.position.to_string())
                .unwrap_or_default(),
        };
        if is_longest {
            self.summary.longest_stall = Some(described.clone());
        }
        if self.summary.stalls.len() < STALLS {
            self.summary.stalls.push(described);
        }
    }

    pub fn finish(self, inputs: Vec<String>, accounts: &Accounts, rules: &Rules) -> proto::Summary {
        let tally = &accounts.tally;
        let etcd_shares = self.etcd.attribution.shares();
        let side = if self.kubernetes.clock.total > 0 {
            self.kubernetes
        } else {
            self.etcd
        };
        let periods = side.clock.periods();
        let problems = problems(tally).chain(problems(&self.noticed));
        let rankings = [("client", &self.clients), ("resource", &self.resources)];
        let inexact = rankings.map(|(noun, ranking)| verdict::inexact(noun, ranking.forgotten));
        let (clients, resources) = (self.clients.len() as u64, self.resources.len() as u64);
        let mut summary = proto::Summary {
            format_version: FORMAT_VERSION,
            untimed: clusters::untimed(tally),
            inputs,
            start: accounts
                .time_range
                .map(|(start, _)| rfc3339(start))
                .unwrap_or_default(),
            end: accounts
                .time_range
                .map(|(_, end)| rfc3339(end))
                .unwrap_or_default(),
            totals: Some(proto::Totals {
                stall_ms: milliseconds(self.stall_time.total),
                slow_ms: milliseconds(side.clock.total),
                ..self.totals
            }),
            slow_periods: periods
                .map(|(start, end)| proto::Period {
                    start: rfc3339(start),
                    duration_ms: milliseconds(end - start),
                })
                .collect(),
            attribution: side.attribution.shares(),
            load: self.loads.finish(),
            slowest: self.slowest.into_list(),
            clients: self.clients.top(RANKED),
            resources: self.resources.top(RANKED),
            records: Some(proto::Records {
                read: tally.read(),
                used: tally.used,
                ignored: tally.ignored,
                dropped: tally.dropped,
                duplicates: tally.duplicates,
            }),
            problems: problems.collect(),
            assumptions: tally.assumptions.iter().cloned().collect(),
            failures: accounts.failures.iter().map(ToString::to_string).collect(),
            filter: self.kept.record(),
            coverage: Some(health::describe(&self.diagnosis, &accounts.periods)),
            ..self.summary
        };
        boots::sort(&mut summary.bootstraps);
        self.pods.finish(&mut summary);
        summary
            .incidents
            .order_by_key(|incident| units::instant(&incident.start));
        summary.verdict = verdict::write(&summary, &etcd_shares, &self.incidents, &self.diagnosis);
        summary.health = summary.judge_health(&self.diagnosis).to_owned();
        verdict::answer(&mut summary, &self.diagnosis);
        // A filter leaves out stalls and nodes that their figures rest on.
        if summary.filter.is_none() {
            summary.find_addons(&self.workloads);
            summary.find_savings(&rules.waits);
        }
        summary.verdict.extend(summary.first_workload());
        summary.verdict.extend(verdict::own_milestones(&summary));
        summary.verdict.extend(inexact.into_iter().flatten());
        #[rustfmt::skip]
        let lists = [
            ("bootstraps", self.totals.bootstraps, summary.bootstraps.len()),
            ("boots", proto::Boot::attempts(summary.boots()), summary.boots().count()),
            ("clusters", self.totals.clusters, summary.clusters.len()),
            ("pods", self.totals.pods, summary.pods.len()),
            ("stalls", self.totals.stalls, summary.stalls.len()),
            ("slow_periods", side.clock.stretches, summary.slow_periods.len()),
            ("clients", clients, summary.clients.len()),
            ("resources", resources, summary.resources.len()),
            ("milestones", self.own_milestones, summary.milestones.len()),
            ("errors", self.diagnosis.errors.len() as u64, summary.errors.len()),
            ("incidents", self.totals.incidents, summary.incidents.len()),
        ];
        let omissions = lists
            .into_iter()
            .map(|(list, all, listed)| proto::Omission {
                list: list.to_owned(),
                count: all - listed as u64,
            });
        summary.omissions = omissions.filter(|omission| omission.count > 0).collect();
        self.kept.finish(&mut summary);
        summary
    }
}

pub(crate) fn problems(tally: &Tally) -> impl Iterator<Item = proto::Problem> {
    tally
        .problems
        .iter()
        .map(|(problem, occurrences)| proto::Problem {
            code: problem.code().to_owned(),
            description: problem.description().to_owned(),
            count: occurrences.count,
            lines: occurrences.first.iter().map(ToString::to_string).collect(),
        })
}
