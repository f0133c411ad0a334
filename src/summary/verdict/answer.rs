//! What happened, in the one sentence that comes before everything else.

use crate::model::cause::{Diagnosis, State, Trouble};
use crate::model::finding::Outcome;
use crate::rules::ETCD;
use crate::summary::causes::sentence;
use crate::summary::health::{HEALTHY, UNNOTICED_MS};
use crate::summary::proto::{Boot, Bootstrap, Pod, Summary};
use crate::summary::units::{between, count, duration, milliseconds, moment};

const HELD_UP: &str = "Requests were held up";

/// Writes it, and marks the finding that it opens with, so that no view says that twice.
pub(in crate::summary) fn answer(summary: &mut Summary, diagnosis: &Diagnosis) {
    summary.answer = text(summary, diagnosis);
    if summary.is_of_one_pod() {
        summary.answer = summary.pods.first().map(Pod::sentence).unwrap_or_default();
    } else if summary.filter.is_none() {
        let stop = summary
            .lasting_stop(diagnosis)
            .filter(|_| summary.lead().outcome() == Some(Outcome::Ready));
        let stop = stop.map(|stop| {
            format!(
                "{} was told to stop, and is not seen to start again.",
                stop.who.called
            )
        });
        let parts = [
            summary.unready_sentence(),
            stop,
            Some(std::mem::take(&mut summary.answer)),
            summary.failed_pods_sentence(),
        ];
        summary.answer = Vec::from_iter(
            parts
                .into_iter()
                .flatten()
                .map(|part| part.trim_end().to_owned())
                .filter(|part| !part.is_empty()),
        )
        .join(" ");
    }
    if let Some(runs) = summary
        .runs_sentence()
        .filter(|_| !summary.answer.is_empty())
    {
        summary.answer = format!("{runs} Taken together: {}", summary.answer);
    }
    if let Some(first) = summary.verdict.first_mut() {
        first.is_in_answer = first.topic == super::startup::TOPIC && !summary.answer.is_empty();
    }
}

/// A start-up's outcome is what happened, with any harm that came besides.
fn text(summary: &Summary, diagnosis: &Diagnosis) -> String {
    // What a filter left out may have gone wrong.
    if summary.filter.is_some() && summary.told_causes().is_empty() {
        return String::new();
    }
    let opening = summary
        .verdict
        .first()
        .filter(|finding| finding.topic == super::startup::TOPIC);
    let Some(opening) = opening.map(|finding| finding.text.clone()) else {
        return harm(summary, diagnosis);
    };
    let is_calm = summary.told_causes().is_empty()
        && summary.totals.unwrap_or_default().stall_ms < UNNOTICED_MS;
    let is_only_slow = diagnosis
        .causes
        .first()
        .is_some_and(|cause| cause.root.fault.only_delays);
    match summary.lead().outcome() {
        Some(Outcome::Failed) => opening,
        _ if is_only_slow => opening,
        Some(Outcome::Ready) if is_calm && summary.lasting_stop(diagnosis).is_some() => opening,
        Some(Outcome::Ready) if is_calm => format!(
            "{}. {opening}{}",
            calm(summary),
            dominant_stage(summary).unwrap_or_default()
        ),
        _ if is_calm => opening,
        _ => {
            let harm = harm(summary, diagnosis);
            format!(
                "{opening} {}{harm}",
                later(summary, harm.starts_with(HELD_UP)).unwrap_or_default()
            )
        }
    }
}

fn calm(summary: &Summary) -> &'static str {
    let mut stages = summary.clusters.iter().flat_map(|one| &one.critical_path);
    match summary.failed_boot_count() {
        _ if !summary.errors.is_empty() => "Some errors did not clear",
        0 if stages.any(|stage| !stage.error.is_empty()) => "Some steps failed at first",
        0 if summary.totals.is_some_and(|totals| totals.failed_pods > 0) => "The cluster came up",
        0 if summary.health == HEALTHY => "Nothing failed",
        0 => "No program is seen to fail",
        _ => "Some programs failed to start at first",
    }
}

/// A start-up with no failure may still be slow, for one reason.
fn dominant_stage(summary: &Summary) -> Option<String> {
    let startup = summary.lead().startup?;
    let stages = startup.longest_stages();
    let (total, whole) = (stages.first()?, startup.waited_ms());
    let (name, percent) = (&total.longest.name, 100.0 * total.duration_ms / whole);
    (percent > 50.0).then(|| format!(" \"{name}\" was {percent:.0}% of it."))
}

/// Sets the first cause apart from a start-up that was over before it began, or before all the stalls that are told.
fn later(summary: &Summary, is_of_stalls: bool) -> Option<String> {
    let (startup, cause) = (summary.lead().startup?, summary.told_causes().first()?);
    if summary.unready_sentence().is_some() {
        return None;
    }
    let first_stall = summary.stalls.iter().map(|stall| &stall.start).min();
    let start = first_stall.filter(|_| is_of_stalls).unwrap_or(&cause.start);
    let is_later = !start.is_empty()
        && between(&startup.start, start) > startup.duration_ms
        && (startup.outcome == "ready" || summary.clusters.len() > 1);
    is_later.then(|| format!("Later, from {}: ", moment(start)))
}

fn harm(summary: &Summary, diagnosis: &Diagnosis) -> String {
    let totals = summary.totals.unwrap_or_default();
    let stalled = (totals.stalls > 0).then(|| {
        format!(
            "{} of {}{}",
            count(totals.stalls, "stall"),
            duration(totals.stall_ms),
            if totals.stalls > 1 { " in all" } else { "" }
        )
    });
    let failure = failed_boot(summary).or_else(|| death(diagnosis));
    let first = diagnosis.causes.first().or(diagnosis.unexplained.first());
    let calm = calm(summary);
    match (failure, first, stalled) {
        (Some(failure), ..) => failure,
        (None, Some(cause), Some(stalled))
            if cause.state != State::Standing || cause.delay.stalls > 0 =>
        {
            format!(
                "{HELD_UP}: {stalled}.{}",
                unexplained_share(summary, diagnosis).unwrap_or_default()
            )
        }
        // The answer has just said that.
        (None, Some(cause), _)
            if summary.unready_sentence().is_some() && cause.deciding.held > 0 =>
        {
            String::new()
        }
        (None, Some(cause), _) => {
            let until = if cause.state == State::Standing {
                ", up to the end of the log"
            } else if cause.state == State::Cleared && !cause.root.fault.only_delays {
                " for a time"
            } else {
                ""
            };
            // An error that no rule knows is not itself the harm, and may outlast it.
            let (harmed, until) = match cause
                .effects
                .first()
                .filter(|_| cause.root.fault.is_unknown)
            {
                Some(effect) => (effect, ""),
                None => (&cause.root, until),
            };
            let harm = harmed.fault.harm.unwrap_or("{who} was failing");
            format!("{}{until}.", sentence(harm, harmed))
        }
        (None, None, Some(stalled))
            if totals.etcd_traces + totals.etcd_warnings == 0
                && !summary.boots().any(|boot| boot.component == ETCD) =>
        {
            format!("{calm}. It would take etcd's log to say what caused {stalled}.")
        }
        (None, None, Some(stalled)) => {
            format!("{calm}. The logs do not say what caused {stalled}.")
        }
        (None, None, None) => all_is_well(summary, diagnosis),
    }
}

/// A slow disk that fits 3% of the stalled time must not pass for the cause of it all.
fn unexplained_share(summary: &Summary, diagnosis: &Diagnosis) -> Option<String> {
    let causes = diagnosis.causes.iter().chain(&diagnosis.unexplained);
    let explained = milliseconds(causes.map(|cause| cause.delay.stalled).sum());
    (2.0 * explained < summary.totals?.stall_ms).then(|| match explained {
        0.0 => " No line says what caused that.".to_owned(),
        _ => format!(
            " Most of that is unexplained: a cause is seen for {}.",
            duration(explained)
        ),
    })
}

fn failed_boot(summary: &Summary) -> Option<String> {
    let down = summary
        .lead()
        .bootstrap
        .filter(|one| one.outcome == "failed")?;
    let failed = down.failed_server()?;
    let is_back = |later: &Bootstrap| {
        later.number > down.number && later.outcome == "ready" && later.has(&failed.component)
    };
    let own = down
        .failed_boots()
        .filter(|boot| boot.component == failed.component);
    let times = match Boot::attempts(own) {
        1 => String::new(),
        tries => format!(" {tries} times"),
    };
    let name = &failed.component;
    Some(if summary.bootstraps.iter().any(is_back) {
        format!("{name} was down for a time: it failed to start{times}.")
    } else {
        format!("{name} did not come up: it failed to start{times}.")
    })
}

/// The highest program in the chain of the first cause that died.
fn death(diagnosis: &Diagnosis) -> Option<String> {
    let cause = diagnosis.causes.first()?;
    let dead = |trouble: &&Trouble| trouble.deaths > 0;
    let trouble = [&cause.root].into_iter().chain(&cause.effects).find(dead)?;
    let (who, deaths) = (sentence("{who}", trouble), trouble.deaths);
    Some(match (cause.state, deaths) {
        (State::Standing, 1) => format!("{who} failed, and is not seen to come back."),
        (State::Standing, _) => format!("{who} keeps failing."),
        (_, 1) => format!("{who} failed, and came back."),
        _ => format!("{who} failed {deaths} times, and came back."),
    })
}

fn all_is_well(summary: &Summary, diagnosis: &Diagnosis) -> String {
    let stopped = diagnosis
        .stops
        .iter()
        .filter(|stop| !stop.has_restarted)
        .min_by_key(|stop| stop.time);
    let ready = summary.lead().timed.and_then(|first| first.ready_ms);
    let is_unconfirmed = summary
        .bootstraps
        .last()
        .is_some_and(|last| last.outcome == "unknown");
    let restarts = summary
        .lead()
        .timed
        .and_then(|first| summary.unconfirmed_boots(first));
    let has_api = summary
        .lead()
        .timed
        .is_some_and(|first| first.has(crate::rules::APISERVER));
    let who = if has_api { "The API" } else { ETCD };
    match (ready, stopped) {
        (Some(ready), _) if !summary.errors.is_empty() => {
            format!(
                "{who} was ready by {}, but some errors did not clear.",
                duration(ready)
            )
        }
        _ if !summary.errors.is_empty() => {
            "These logs show errors that did not clear, but not what harm they did.".to_owned()
        }
        (Some(ready), _) if let Some(restarts) = restarts => {
            format!("{who} was ready by {}, {restarts}.", duration(ready))
        }
        _ if is_unconfirmed => {
            "These logs show neither that the last boot became ready nor that it failed.".to_owned()
        }
        _ if summary.failed_boot_count() > 0 => format!(
            "{} failed, and a later one did not.",
            count(summary.failed_boot_count(), "boot")
        ),
        (None, _) if summary.has_only_ready_nodes() => {
            "Every node was Ready when the objects were saved.".to_owned()
        }
        (None, None) if summary.unready_sentence().is_some() => String::new(),
        (Some(ready), _)
            if summary.health == HEALTHY && summary.failed_pods_sentence().is_none() =>
        {
            format!(
                "Nothing went wrong in these logs: ready by {}.",
                duration(ready)
            )
        }
        (Some(ready), _) => format!("{who} was ready by {}.", duration(ready)),
        (None, Some(stop)) => format!(
            "{} was told to stop, and what follows is that stop.",
            stop.who.called
        ),
        (None, None) if summary.health == HEALTHY => "Nothing went wrong in these logs.".to_owned(),
        (None, None) if summary.slowest.is_empty() => {
            "These logs show neither a known fault nor that the cluster works.".to_owned()
        }
        (None, None) => {
            "Some operations were slow. These logs show no known fault, and no start-up.".to_owned()
        }
    }
}
