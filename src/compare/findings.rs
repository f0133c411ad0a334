//! The comparison in sentences: which run is worst, and what got slower.

use super::phases::{Kind, PhaseRow};
use super::prose::{Prose, Quoted, listed};
use super::run::{ComparedRun, Measure, RunResult};
use super::startup::decides;
use crate::model::order::Order;
use crate::rules::{APISERVER, ETCD};
use crate::summary::units::{count, duration};

/// Runs that get a sentence of their own.
pub(super) const RUNS: usize = 8;
const PHASES: usize = 3;
/// Growth below this is not worth a clause.
const LEAST_MS: f64 = 50.0;

pub(super) fn findings(
    runs: &[ComparedRun<'_>],
    worst: Option<usize>,
    ready: &PhaseRow,
    phases: &[PhaseRow],
    window_ms: Option<f64>,
) -> Vec<Prose> {
    let worst = worst.filter(|&worst| !decides(runs, worst));
    // A node's or an installer's log is not expected to hold a boot.
    let is_told = |run: &ComparedRun<'_>| run.startup.is_none() || run.outcome != RunResult::NoBoot;
    let mut findings = Vec::from_iter(worst.map(|worst| the_worst(runs, worst, phases)));
    findings.extend(
        runs.first()
            .filter(|baseline| baseline.ready_ms.is_none() && is_told(baseline))
            .map(|baseline| no_time(baseline) + "."),
    );
    let mut others: Vec<usize> = (1..runs.len()).filter(|&run| is_told(&runs[run])).collect();
    let lateness = |run: &usize| {
        runs[*run]
            .ready_ms
            .filter(|_| !runs[*run].has_failed())
            .unwrap_or(f64::INFINITY)
    };
    others.order_by(|a, b| lateness(b).total_cmp(&lateness(a)));
    findings.extend(
        others
            .iter()
            .take(RUNS)
            .map(|&run| against_baseline(runs, run, phases)),
    );
    findings.extend(window_ms.and_then(|length| slowest_window(runs, length)));
    let parts = phases.iter().filter(|row| row.kind != Kind::Boot);
    findings.extend(outliers(runs, std::iter::once(ready).chain(parts)));
    findings.into_iter().map(Prose).collect()
}

fn the_worst(runs: &[ComparedRun<'_>], worst: usize, phases: &[PhaseRow]) -> String {
    let run = &runs[worst];
    let name = Quoted(&run.name);
    let timed = runs
        .iter()
        .enumerate()
        .filter_map(|(index, run)| Some((index, run.ready_ms?)));
    let best = timed.min_by(|a, b| a.1.total_cmp(&b.1));
    let Some((ready, (best, soonest))) = run.ready_ms.zip(best).filter(|_| !run.has_failed())
    else {
        let boots = count(run.failed_boots as u64, "failed boot");
        return format!("The worst run is {name}, with {boots}.");
    };
    let (behind, ready) = (duration(ready - soonest), duration(ready));
    // What it lost to the baseline is in its own sentence.
    let lost = growths(phases, worst, best, delays_api)
        .filter(|_| best != 0)
        .map(|lost| format!(" ({lost})"));
    format!(
        "The worst run is {name}: ready by {ready}, {behind} behind {}{}.",
        Quoted(&runs[best].name),
        lost.unwrap_or_default()
    )
}

fn against_baseline(runs: &[ComparedRun<'_>], index: usize, phases: &[PhaseRow]) -> String {
    let run = &runs[index];
    let name = match run.startup {
        Some(_) => format!("The control plane of {}", Quoted(&run.name)),
        None => Quoted(&run.name).to_string(),
    };
    let mut text = match (run.ready_ms.map(duration), run.change_ms) {
        (None, _) => no_time(run) + ".",
        (Some(ready), None) => format!("{name} was ready by {ready}."),
        (Some(ready), Some(0.0)) => format!("{name} was ready by {ready}, as the baseline was."),
        (Some(ready), Some(_)) => format!(
            "{name} was ready by {ready}, {} than the baseline.",
            change(run)
        ),
    };
    if run.has_failed() && run.outcome != RunResult::Failed {
        text += &format!(" {}.", failure(run));
    }
    if let Some(slower) = growths(phases, index, 0, delays_api) {
        text += &format!(" Slower: {slower}.");
    }
    let is_controller = |row: &PhaseRow| !is_server(row) && row.kind == Kind::Boot;
    if let Some(slower) = growths(phases, index, 0, is_controller) {
        text += &format!(" Slower, and no part of the time to ready: {slower}.");
    }
    text
}

fn is_server(row: &PhaseRow) -> bool {
    matches!(row.component, APISERVER | ETCD)
}

/// The API is ready without the controllers, so their phases explain nothing of its time.
pub(super) fn delays_api(row: &PhaseRow) -> bool {
    is_server(row) && row.kind != Kind::Boot
}

/// The wanted rows that grew most from `base` to `run`.
fn growths(
    phases: &[PhaseRow],
    run: usize,
    base: usize,
    is_wanted: fn(&PhaseRow) -> bool,
) -> Option<String> {
    let wanted = phases.iter().filter(|row| is_wanted(row));
    let mut grown: Vec<_> = wanted
        .filter_map(|row| Some((row, row.growth(run, base).filter(|ms| *ms >= LEAST_MS)?)))
        .collect();
    grown.order_by(|a, b| b.1.total_cmp(&a.1));
    listed(
        grown
            .into_iter()
            .take(PHASES)
            .map(|(row, ms)| format!("{} +{}", row.label(), duration(ms))),
    )
}

fn change(run: &ComparedRun<'_>) -> String {
    changed_by(run.change_ms.unwrap_or(0.0), run.change_percent)
}

/// `1.16 s (33.7%) later`.
pub(super) fn changed_by(change: f64, percent: Option<f64>) -> String {
    let percent = percent.map(|percent| format!(" ({:.1}%)", percent.abs()));
    let direction = if change < 0.0 { "sooner" } else { "later" };
    format!(
        "{}{} {direction}",
        duration(change.abs()),
        percent.unwrap_or_default()
    )
}

pub(super) fn failure(run: &ComparedRun<'_>) -> String {
    let (name, boots) = (
        Quoted(&run.name),
        count(run.failed_boots as u64, "failed boot"),
    );
    let last_words = run.last_failure().map(|boot| {
        format!(
            "; {} gave up with \"{}\"",
            Quoted(&boot.component),
            Quoted(&boot.error)
        )
    });
    let what = if run.outcome == RunResult::Failed {
        "did not come up, after"
    } else {
        "had"
    };
    format!("{name} {what} {boots}{}", last_words.unwrap_or_default())
}

/// Why a run has no time to ready.
pub(super) fn no_time(run: &ComparedRun<'_>) -> String {
    let name = Quoted(&run.name);
    match run.outcome {
        RunResult::Failed => failure(run),
        RunResult::Unreadable => format!("{name} could not be read"),
        RunResult::NoBoot => {
            let servers = match run.measure {
                Measure::Etcd => "kube-apiserver or etcd",
                measure => measure.needs(),
            };
            let mut all = run.summary.iter().flat_map(|summary| &summary.bootstraps);
            let place = match all.any(|one| one.has(run.measure.needs())) {
                true => " from its newest start-up",
                false => "",
            };
            format!("{name} holds no boot of {servers}{place}, so its API's readiness is unknown")
        }
        RunResult::Unknown | RunResult::Ready => {
            format!("{name} has a boot whose readiness is unknown: no line of its log shows it")
        }
    }
}

fn slowest_window(runs: &[ComparedRun<'_>], length: f64) -> Option<String> {
    let windows = runs.iter().filter_map(|run| Some((run, run.window?)));
    let (run, most) = windows
        .clone()
        .max_by(|a, b| a.1.slow_ms.total_cmp(&b.1.slow_ms))?;
    let others = windows.filter(|(other, _)| other.name != run.name);
    let next = others
        .map(|(_, window)| window.slow_ms)
        .reduce(f64::max)
        .filter(|next| most.slow_ms - next >= LEAST_MS)?;
    Some(format!(
        "In the first {}, which all runs cover, {} spent longest under a slow operation: {}, with {}. No other run spent more than {}.",
        duration(length),
        Quoted(&run.name),
        duration(most.slow_ms),
        count(most.stalls as u64, "stall"),
        duration(next),
    ))
}

pub(super) fn outliers<'a>(
    runs: &[ComparedRun<'_>],
    rows: impl Iterator<Item = &'a PhaseRow>,
) -> Vec<String> {
    let sentence = |row: &PhaseRow| {
        let spread = row
            .spread
            .as_ref()
            .filter(|spread| !spread.outliers.is_empty())?;
        let with_time = |&run: &usize| {
            Some(format!(
                "{} ({})",
                Quoted(&runs[run].name),
                duration(row.cells[run]?.ms)
            ))
        };
        let (named, median) = (
            listed(spread.outliers.iter().filter_map(with_time))?,
            duration(spread.median_ms),
        );
        let noun = if spread.outliers.len() == 1 {
            "Outlier"
        } else {
            "Outliers"
        };
        Some(format!(
            "{noun} in {}, whose median is {median}: {named}.",
            row.label()
        ))
    };
    rows.filter_map(sentence).collect()
}
