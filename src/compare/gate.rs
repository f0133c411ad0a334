//! Whether the runs may pass. It says yes only where the logs show it.

use serde::Serialize;

use super::findings::{changed_by, failure, no_time};
use super::prose::{Prose, Quoted, listed};
use super::run::{ComparedRun, Measure, RunResult, rounded};
use super::spread::median;
use super::startup_findings;
use crate::model::order::Order;
use crate::summary::units::duration;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Decision {
    Passed,
    Undecided,
    Failed,
}

/// The time that may not grow. Those after `Dns` are for a baseline that shows none of the first three.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gated<'a> {
    Api,
    Nodes,
    Dns,
    /// `Done! kubectl is now configured`
    Installer,
    /// Before 1.26, a kubelet's last word by default is `Successfully registered node`.
    Registered,
    Etcd,
    /// `[api-check] The API server is healthy after 4.500801s`, which has no stamp.
    InstallerWait,
    /// `Service kube-system/kube-dns`, or an add-on.
    #[serde(untagged)]
    Milestone(&'a str),
}

/// What `compare` was asked to hold the runs to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub gated: Option<Gated<'a>>,
    pub max_regression_percent: Option<f64>,
    pub max_time_ms: Option<f64>,
    /// How many of the first runs are the baseline, if more than one.
    pub baselines: usize,
}

impl<'a> Gated<'a> {
    /// The furthest that the baseline reached. DNS may start before the last node is Ready, or after.
    fn default_for(baseline: &ComparedRun<'_>) -> Gated<'a> {
        use Gated::*;
        let last = if Dns.time(baseline) >= Nodes.time(baseline) {
            Dns
        } else {
            Nodes
        };
        let api = (baseline.measure != Measure::Etcd).then_some(Api);
        let mut all =
            [last]
                .into_iter()
                .chain(api)
                .chain([Installer, Registered, Etcd, InstallerWait]);
        let reached = all.find(|gated| gated.time(baseline).is_some());
        reached.unwrap_or(baseline.startup.as_ref().map_or(Api, |_| Nodes))
    }

    fn time(self, run: &ComparedRun<'_>) -> Option<f64> {
        let startup = run.startup.as_ref();
        match self {
            Gated::Api | Gated::Etcd => run.ready_ms,
            Gated::Milestone(name) => run.milestones.get(name).copied(),
            Gated::Nodes => startup?.nodes_ms,
            Gated::Dns => startup?.dns_ms,
            Gated::Installer => {
                startup
                    .filter(|one| one.cluster.evidence == "verdict")?
                    .ready_ms
            }
            Gated::Registered => startup?.registered_ms,
            Gated::InstallerWait => {
                let summary = run.summary?;
                summary
                    .installer_verdict()
                    .filter(|said| said.outcome == "ready")?;
                let waits = summary.untimed.iter().filter_map(|said| said.duration_ms);
                waits.reduce(f64::max)
            }
        }
    }

    /// What a run did at that time, and what the time is called.
    fn words(self) -> (String, String) {
        let (reached, time) = match self {
            Gated::Milestone(name) => {
                return (
                    format!("reached \"{}\"", Quoted(name)),
                    format!("the time until \"{}\"", Quoted(name)),
                );
            }
            Gated::Api => ("was ready", "the time until the API was ready"),
            Gated::Nodes => ("had all nodes Ready", "the time until all nodes were Ready"),
            Gated::Dns => ("had DNS running", "the time until DNS was running"),
            Gated::Installer => ("was installed", "the time until the installer was done"),
            Gated::Registered => (
                "had all nodes registered",
                "the time until all nodes had registered",
            ),
            Gated::Etcd => ("was ready", "the time until etcd was ready"),
            Gated::InstallerWait => (
                "passed the installer's checks",
                "the installer's longest wait",
            ),
        };
        (reached.to_owned(), time.to_owned())
    }
}

/// The times of the baseline's runs that came up, each with its index, quickest first.
fn baseline_times(
    runs: &[ComparedRun<'_>],
    limits: Limits<'_>,
    gated: Gated<'_>,
) -> Vec<(usize, f64)> {
    let times = runs
        .iter()
        .take(limits.baselines.max(1))
        .enumerate()
        .filter_map(|(index, run)| Some((index, gated.time(run)?)));
    let mut times = Vec::from_iter(times);
    times.order_by(|a, b| a.1.total_cmp(&b.1));
    times
}

/// Of a baseline of several runs, the middle one is set against the others. Gives a note that says so.
pub(super) fn put_median_first(runs: &mut [ComparedRun<'_>], limits: Limits<'_>) -> Option<String> {
    let several = runs.get(..limits.baselines).filter(|runs| runs.len() > 1)?;
    let fit = several.iter().find(|run| {
        Gated::default_for(run).time(run).is_some() && startup_findings::failure(run).is_none()
    })?;
    let times = baseline_times(
        runs,
        limits,
        limits.gated.unwrap_or(Gated::default_for(fit)),
    );
    runs[..=times.get(times.len().checked_sub(1)? / 2)?.0].rotate_right(1);
    Some(format!(
        "The baseline is {} runs, of which {} have a time. The gate uses their median, and the rest is set against the middle one, {}.",
        limits.baselines,
        times.len(),
        Quoted(&runs[0].name)
    ))
}

#[derive(Serialize)]
pub(crate) struct Gate<'a> {
    gated: Gated<'a>,
    max_regression_percent: Option<f64>,
    max_time_ms: Option<f64>,
    /// The median, if the baseline is several runs.
    baseline_ms: Option<f64>,
    pub decision: Decision,
    /// Empty if it passed.
    pub reasons: Vec<Prose>,
    #[serde(skip)]
    is_default: bool,
    /// Whether runs with no baseline each had another time as their furthest.
    #[serde(skip)]
    is_mixed: bool,
}

impl<'a> Gate<'a> {
    /// None if there is no limit. With a time alone no run is a baseline, and all are held to it.
    pub(super) fn new(runs: &[ComparedRun<'_>], limits: Limits<'a>) -> Option<Gate<'a>> {
        let baseline = runs.first().filter(|_| {
            limits
                .max_regression_percent
                .or(limits.max_time_ms)
                .is_some()
        })?;
        let gated_for = |baseline: &ComparedRun<'_>| match limits.gated {
            Some(Gated::Api) if baseline.measure == Measure::Etcd => Gated::Etcd,
            Some(gated) => gated,
            None => Gated::default_for(baseline),
        };
        let gated = gated_for(baseline);
        let times = Vec::from_iter(
            baseline_times(runs, limits, gated)
                .into_iter()
                .map(|(_, time)| time),
        );
        let baselines = limits
            .max_regression_percent
            .map_or(0, |_| limits.baselines.max(1));
        let mut gate = Gate {
            gated,
            max_regression_percent: limits.max_regression_percent,
            max_time_ms: limits.max_time_ms,
            baseline_ms: (baselines > 0 && !times.is_empty()).then(|| median(times.clone())),
            decision: Decision::Passed,
            reasons: Vec::new(),
            is_default: limits.gated.is_none(),
            is_mixed: false,
        };
        let unfit = startup_findings::failure(baseline)
            .or_else(|| baseline.newest.last_words().map(|_| failure(baseline)))
            .or_else(|| lack(baseline, gate.gated))
            .or_else(|| {
                (2 * times.len() <= baselines)
                    .then(|| format!("Only {} of its {baselines} runs have a time", times.len()))
            });
        gate.object(
            Decision::Undecided,
            unfit
                .filter(|_| baselines > 0)
                .map(|why| format!("The baseline is no measure. {why}")),
        );
        for run in runs.iter().skip(baselines) {
            let baseline = if baselines == 0 { run } else { baseline };
            gate.gated = gated_for(baseline);
            gate.is_mixed |= gate.gated != gated;
            match gate.fault(run, baseline) {
                None => gate.object(Decision::Undecided, gate.doubt(run, baseline)),
                fault => gate.object(Decision::Failed, fault),
            }
        }
        Some(Gate { gated, ..gate })
    }

    fn object(&mut self, decision: Decision, reason: Option<String>) {
        if let Some(reason) = reason {
            self.decision = self.decision.max(decision);
            self.reasons.push(Prose(reason + "."));
        }
    }

    pub(super) fn headline(&self) -> Prose {
        let grown = self
            .max_regression_percent
            .map(|percent| format!("grew by at most {percent}%"));
        let within = self
            .max_time_ms
            .map(|most| format!("was at most {}", duration(most)));
        let held = Vec::from_iter(grown.into_iter().chain(within)).join(" and ");
        Prose(match self.decision {
            Decision::Passed if self.is_mixed => {
                format!("Gate passed: each run's time until the furthest that it reached {held}.")
            }
            Decision::Passed => format!("Gate passed: {} {held}.", self.gated.words().1),
            Decision::Undecided => "Gate undecided, which is not a pass.".to_owned(),
            Decision::Failed => "Gate failed.".to_owned(),
        })
    }

    /// What a run must reach within the limit. DNS needs only one node, so it would hide a late
    /// worker; and nodes are Ready without DNS.
    fn awaited(&self, baseline: &ComparedRun<'_>) -> impl Iterator<Item = Gated<'a>> {
        let other = match self.gated {
            Gated::Dns => Some(Gated::Nodes),
            Gated::Nodes if self.is_default => Some(Gated::Dns),
            _ => None,
        };
        let came_first = |other: &Gated<'_>| {
            let time = other.time(baseline);
            time.is_some() && time <= self.gated.time(baseline)
        };
        std::iter::once(self.gated).chain(other.filter(came_first))
    }

    /// What shows that a run is worse than the baseline.
    fn fault(&self, run: &ComparedRun<'_>, baseline: &ComparedRun<'_>) -> Option<String> {
        if run.outcome == RunResult::Failed || run.newest.last_words().is_some() {
            return Some(failure(run));
        }
        let late = |awaited: Gated<'a>| {
            let (base, percent) = (self.baseline_ms?, self.max_regression_percent?);
            let grown = rounded(awaited.time(run)? - base);
            let change = changed_by(grown, (base > 0.0).then(|| 100.0 * grown / base));
            let (name, (reached, _), took) = (Quoted(&run.name), awaited.words(), duration(base));
            let than = match awaited == self.gated {
                true => format!("the baseline's {took}"),
                false => format!("the baseline {}, at {took}", self.gated.words().0),
            };
            (100.0 * grown > percent * base)
                .then(|| format!("{name} {reached} {change} than {than}; the limit is {percent}%"))
        };
        let too_long = |awaited: Gated<'a>| {
            let (took, most) = (awaited.time(run)?, self.max_time_ms?);
            (took > most).then(|| {
                format!(
                    "{} {} after {}; the limit is {}",
                    Quoted(&run.name),
                    awaited.words().0,
                    duration(took),
                    duration(most)
                )
            })
        };
        startup_findings::failure(run)
            .or_else(|| self.awaited(baseline).find_map(too_long))
            .or_else(|| startup_findings::fewer_nodes(run, baseline))
            .or_else(|| self.awaited(baseline).find_map(late))
    }

    /// Why the logs do not show that a run is as good as the baseline.
    fn doubt(&self, run: &ComparedRun<'_>, baseline: &ComparedRun<'_>) -> Option<String> {
        if let Some(lack) = self
            .awaited(baseline)
            .find_map(|awaited| lack(run, awaited))
        {
            return Some(lack);
        }
        let (summary, name) = (run.summary?, Quoted(&run.name));
        let bootstraps = summary.bootstraps.len();
        if summary.totals?.bootstraps > bootstraps as u64 {
            return Some(format!(
                "{name} has more bootstraps than the {bootstraps} that a summary lists"
            ));
        }
        let nodes = |run: &ComparedRun<'_>| {
            run.startup
                .as_ref()
                .map_or(0, |one| one.cluster.nodes.len())
        };
        if nodes(run) < nodes(baseline) {
            let (here, there) = (nodes(run), nodes(baseline));
            return Some(format!(
                "{name} shows the start of {here} of the baseline's {there} nodes"
            ));
        }
        // Some logs never show the end of a start-up. The baseline's tell whether these are such.
        let is_unfinished = |run: &ComparedRun<'_>| {
            (run.startup.as_ref()).is_some_and(|one| one.outcome == "unknown")
        };
        let is_alone = std::ptr::eq(run, baseline);
        let is_whole = self.is_default || matches!(self.gated, Gated::Milestone(_));
        let is_stuck = is_whole && summary.is_still_wrong();
        if is_unfinished(run) && (is_stuck || !is_unfinished(baseline)) {
            return Some(format!("The start-up of {name} was not seen to finish"));
        }
        // A baseline that has as many of a kind shows that the job makes them on purpose.
        let mut kinds = loose_ends(run).into_iter().zip(loose_ends(baseline));
        let ((what, found), _) = kinds
            .find(|((_, here), (_, there))| here.len() > if is_alone { 0 } else { there.len() })?;
        let found = listed(found.iter().map(|text| Quoted(text).to_string()))?;
        Some(format!("{name} has {what} ({found})"))
    }
}

/// Signs that a run that came up is not what its logs end with. A loop of kills leaves no fatal line.
fn loose_ends<'a>(run: &ComparedRun<'a>) -> [(&'static str, Vec<&'a str>); 5] {
    let newest = run.newest;
    let restarts = newest.unconfirmed().map(|boot| boot.first_line.as_str());
    let later = newest.later_bootstraps().map(|one| one.start.as_str());
    let faults = run.summary.map(|summary| newest.later_faults(summary));
    let absent = run.summary.map(|summary| newest.absent(summary));
    let said = run.summary.and_then(|summary| summary.installer_verdict());
    let gave_up = said.filter(|said| said.outcome == "failed");
    [
        ("a restart whose readiness is unknown", restarts.collect()),
        (
            "a boot of the control plane after its newest start-up",
            later.collect(),
        ),
        (
            "a fault that began after its start-up and still holds",
            faults.unwrap_or_default(),
        ),
        (
            "nodes that are no part of its newest start-up",
            absent.unwrap_or_default(),
        ),
        (
            "an installer that gave up",
            Vec::from_iter(gave_up.map(|said| said.error.as_str())),
        ),
    ]
}

/// Why a run's time is missing, or cannot be relied on.
fn lack(run: &ComparedRun<'_>, gated: Gated<'_>) -> Option<String> {
    let name = Quoted(&run.name);
    if gated.time(run).is_none() {
        let (reached, _) = gated.words();
        return Some(match (gated, &run.startup) {
            _ if run.outcome == RunResult::Unreadable => no_time(run),
            (Gated::Api | Gated::Etcd, _) => no_time(run),
            (Gated::InstallerWait | Gated::Milestone(_), _) => {
                format!("No line shows that {name} {reached}")
            }
            (_, Some(_)) => format!("No line of its newest start-up shows when {name} {reached}"),
            (_, None) => format!("{name} holds no start-up, so nothing shows when it {reached}"),
        });
    }
    let unread = Quoted(run.summary?.failures.first()?);
    Some(format!("{name} was read only in part ({unread})"))
}
