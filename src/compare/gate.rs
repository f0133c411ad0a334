//! Whether the runs may pass. It says yes only where the logs show it.

use serde::Serialize;

use super::findings::{changed_by, failure, no_time};
use super::prose::{Prose, Quoted};
use super::run::{ComparedRun, RunResult, rounded};
use super::startup_findings;
use crate::summary::units::duration;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Decision {
    Passed,
    Undecided,
    Failed,
}

/// The time that may not grow.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gated {
    Api,
    Nodes,
    Dns,
}

impl Gated {
    fn time(self, run: &ComparedRun<'_>) -> Option<f64> {
        match self {
            Gated::Api => run.ready_ms,
            Gated::Nodes => run.startup.as_ref()?.nodes_ms,
            Gated::Dns => run.startup.as_ref()?.dns_ms,
        }
    }

    /// What a run did at that time.
    fn reached(self) -> &'static str {
        match self {
            Gated::Api => "was ready",
            Gated::Nodes => "had all nodes Ready",
            Gated::Dns => "had DNS running",
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Gate {
    gated: Gated,
    max_regression_percent: f64,
    pub decision: Decision,
    /// Empty if it passed.
    pub reasons: Vec<Prose>,
}

impl Gate {
    pub(super) fn new(runs: &[ComparedRun<'_>], percent: f64, gated: Gated) -> Gate {
        let mut objections = Vec::new();
        if let [baseline, others @ ..] = runs {
            objections.extend(doubt(baseline, gated).map(|doubt| {
                (
                    Decision::Undecided,
                    format!("The baseline is no measure: {doubt}."),
                )
            }));
            objections.extend(
                others
                    .iter()
                    .filter_map(|run| objection(run, baseline, percent, gated)),
            );
        }
        Gate {
            gated,
            max_regression_percent: percent,
            decision: objections
                .iter()
                .map(|(decision, _)| *decision)
                .max()
                .unwrap_or(Decision::Passed),
            reasons: objections
                .into_iter()
                .map(|(_, reason)| Prose(reason))
                .collect(),
        }
    }

    pub(super) fn headline(&self) -> String {
        let until = match self.gated {
            Gated::Api => "until the API was ready",
            Gated::Nodes => "until all nodes were Ready",
            Gated::Dns => "until DNS was running",
        };
        match self.decision {
            Decision::Passed => format!(
                "Gate passed: no boot failed, and the time {until} grew by at most {}%.",
                self.max_regression_percent
            ),
            Decision::Undecided => "Gate undecided, which is not a pass.".to_owned(),
            Decision::Failed => "Gate failed.".to_owned(),
        }
    }
}

fn objection(
    run: &ComparedRun<'_>,
    baseline: &ComparedRun<'_>,
    percent: f64,
    gated: Gated,
) -> Option<(Decision, String)> {
    if run.has_failed() {
        return Some((Decision::Failed, failure(run) + "."));
    }
    // An API that came up is judged by its own time, whatever became of the nodes.
    let time = gated.time(run);
    if let Some(failure) = startup_findings::failure(run)
        && (gated != Gated::Api || time.is_none())
    {
        return Some((Decision::Failed, failure + "."));
    }
    if let Some((time, base)) = time.zip(gated.time(baseline))
        && let grown = rounded(time - base)
        && 100.0 * grown > percent * base
    {
        let change = changed_by(grown, (base > 0.0).then(|| 100.0 * grown / base));
        let (name, reached, base) = (Quoted(&run.name), gated.reached(), duration(base));
        let reason = format!(
            "{name} {reached} {change} than the baseline's {base}; the limit is {percent}%."
        );
        return Some((Decision::Failed, reason));
    }
    let doubt = doubt(run, gated).or_else(|| later_doubt(run))?;
    Some((Decision::Undecided, doubt + "."))
}

/// Why a run that came up may not have stayed up. A loop of kills leaves no fatal line.
fn later_doubt(run: &ComparedRun<'_>) -> Option<String> {
    let (summary, name) = (run.summary?, Quoted(&run.name));
    let listed = summary.bootstraps.len();
    if summary.totals?.bootstraps > listed as u64 {
        return Some(format!(
            "{name} has more bootstraps than the {listed} that a summary lists"
        ));
    }
    let unknown = summary
        .bootstraps
        .iter()
        .filter(|bootstrap| bootstrap.outcome == "unknown");
    let mut boots = unknown.flat_map(|bootstrap| &bootstrap.boots);
    let boot = boots.find(|boot| boot.outcome == "unknown" && boot.is_server())?;
    Some(format!(
        "{name} has a restart whose readiness is unknown ({})",
        Quoted(&boot.first_line)
    ))
}

/// Why a run's time to ready cannot be relied on.
fn doubt(run: &ComparedRun<'_>, gated: Gated) -> Option<String> {
    if gated.time(run).is_none() {
        let (name, reached) = (Quoted(&run.name), gated.reached());
        return Some(match run.startup {
            _ if gated == Gated::Api || run.outcome == RunResult::Unreadable => no_time(run),
            Some(_) => format!("no line shows that {name} {reached}"),
            None => format!("{name} holds no start-up, so nothing shows when it {reached}"),
        });
    }
    let unread = run.summary?.failures.first()?;
    Some(format!(
        "{} was read only in part ({})",
        Quoted(&run.name),
        Quoted(unread)
    ))
}
