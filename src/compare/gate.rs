//! Whether the runs may pass. It says yes only where the logs show it.

use serde::Serialize;

use super::findings::{change, failure, no_time};
use super::prose::{Prose, Quoted};
use super::run::{ComparedRun, RunResult};
use crate::summary::units::duration;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Decision {
    Passed,
    Undecided,
    Failed,
}

#[derive(Serialize)]
pub(crate) struct Gate {
    max_regression_percent: f64,
    pub decision: Decision,
    /// Empty if it passed.
    pub reasons: Vec<Prose>,
}

impl Gate {
    pub(super) fn new(runs: &[ComparedRun<'_>], percent: f64) -> Gate {
        let mut objections = Vec::new();
        if let [baseline, others @ ..] = runs {
            objections.extend(doubt(baseline).map(|doubt| {
                (
                    Decision::Undecided,
                    format!("The baseline is no measure: {doubt}."),
                )
            }));
            objections.extend(
                others
                    .iter()
                    .filter_map(|run| objection(run, baseline, percent)),
            );
        }
        Gate {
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
        match self.decision {
            Decision::Passed => format!(
                "Gate passed: no boot failed, and the time to ready grew by at most {}%.",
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
) -> Option<(Decision, String)> {
    if run.has_failed() {
        return Some((Decision::Failed, failure(run) + "."));
    }
    if let Some((grown, base)) = run.change_ms.zip(baseline.ready_ms)
        && 100.0 * grown > percent * base
    {
        let (name, base) = (Quoted(&run.name), duration(base));
        let reason = format!(
            "{name} was ready {} than the baseline's {base}; the limit is {percent}%.",
            change(run)
        );
        return Some((Decision::Failed, reason));
    }
    let doubt = doubt(run).or_else(|| later_doubt(run))?;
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
fn doubt(run: &ComparedRun<'_>) -> Option<String> {
    if run.outcome != RunResult::Ready {
        return Some(no_time(run));
    }
    let unread = run.summary?.failures.first()?;
    Some(format!(
        "{} was read only in part ({})",
        Quoted(&run.name),
        Quoted(unread)
    ))
}
