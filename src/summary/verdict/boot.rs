//! How a bootstrap ended, and what took longest in it.

use super::finding;
use crate::rules::APISERVER;
use crate::summary::proto::{Boot, Bootstrap, Finding, Phase, Summary};
use crate::summary::units::{between, count, duration, moment};

const BOOTSTRAPS: usize = 5;

/// Failures lead, however many healthy bootstraps came before them.
pub(super) fn findings(summary: &Summary) -> Vec<Finding> {
    let told = summary.shown_bootstraps(BOOTSTRAPS);
    let is_dated = summary.bootstraps.len() > 1
        || (told.iter()).any(|one| summary.is_before_startup(&one.start));
    let mut findings: Vec<_> = told
        .iter()
        .filter_map(|one| describe(one, is_dated, !summary.clusters.is_empty()))
        .collect();
    if let Some(next) = summary.bootstraps.iter().find(|one| !told.contains(one)) {
        let more = summary.totals.unwrap_or_default().bootstraps - told.len() as u64;
        let is_later = told.iter().all(|one| one.number < next.number);
        let more = count(
            more,
            if is_later {
                "later bootstrap"
            } else {
                "other bootstrap"
            },
        );
        let told_failed = Boot::attempts(told.iter().flat_map(|one| one.failed_boots()));
        let text = match summary.failed_boot_count() - told_failed {
            0 => format!("The logs hold {more}."),
            failed => format!(
                "The logs hold {more}, with {}.",
                count(failed, "failed boot")
            ),
        };
        findings.push(finding("boot", text, [&next.boots[0].first_line]));
    }
    findings
}

fn describe(bootstrap: &Bootstrap, is_dated: bool, has_startup: bool) -> Option<Finding> {
    // The boot that decided the outcome: the last to end of those that share it.
    let deciding = bootstrap
        .boots
        .iter()
        .filter(|boot| boot.outcome == bootstrap.outcome);
    let end = |boot: &Boot| between(&bootstrap.start, &boot.start) + boot.duration_ms;
    let boot = deciding.max_by(|a, b| {
        a.is_server()
            .cmp(&b.is_server())
            .then(end(a).total_cmp(&end(b)))
    })?;
    let (name, took) = (&boot.component, duration(boot.duration_ms));
    let failures = |component: &str| -> Vec<&Boot> {
        bootstrap
            .boots
            .iter()
            .filter(|boot| boot.outcome == "failed" && boot.component == component)
            .collect()
    };
    let failed = Boot::attempts(failures(name));
    let has_apiserver = bootstrap
        .boots
        .iter()
        .any(|boot| boot.component == APISERVER);
    let is_alone = bootstrap
        .boots
        .iter()
        .filter(|boot| boot.is_server())
        .count()
        <= 1;

    let unconfirmed = bootstrap
        .boots
        .iter()
        .filter(|other| other.outcome == "unknown" && other.component == *name);
    let unconfirmed = Boot::attempts(unconfirmed);
    let telling = notable_phase(bootstrap, boot);
    // Beside a phase that outlasted it, the length of the last boot would only distract.
    let is_dwarfed = telling.is_some_and(|(_, phase)| phase.duration_ms > boot.duration_ms);

    let mut text = if is_dated {
        format!("{}: ", moment(&bootstrap.start))
    } else {
        String::new()
    };
    // A start-up's times count from an earlier moment.
    let ready_by = |ready| match has_startup {
        true => format!("{} after the control plane began", duration(ready)),
        false => format!("by {}", duration(ready)),
    };
    let mut lines = vec![&boot.last_line];
    text += &match (boot.outcome.as_str(), bootstrap.ready_ms) {
        ("failed", _) if failed > 1 => format!(
            "{name} did not come up: {failed} boots failed, the last after {took} with \"{}\".",
            boot.error
        ),
        ("failed", _) => format!(
            "{name} did not come up: its boot failed after {took} with \"{}\".",
            boot.error
        ),
        ("unknown", _) if unconfirmed > 1 => format!(
            "{name} started {unconfirmed} times without being seen to be ready; the last start showed progress for {took}."
        ),
        ("unknown", _) => {
            format!("{name}'s readiness is not in the log; its start showed progress for {took}.")
        }
        _ if boot.lacks_start => format!(
            "{name}'s start is not in the log; it was ready {took} after its first line there."
        ),
        (_, Some(ready)) if is_dwarfed && has_apiserver => {
            format!("The API was ready {}.", ready_by(ready))
        }
        (_, Some(ready)) if !is_alone && has_apiserver => format!(
            "The API was ready {}; {name} was last, and took {took}.",
            ready_by(ready)
        ),
        (_, Some(ready)) if !is_alone => format!(
            "All of etcd was ready by {}; its last member took {took}.",
            duration(ready)
        ),
        (_, Some(_)) => format!("{name} was ready by {took}."),
        (_, None) => format!("{name} held its lease after {took}."),
    };
    if let Some((owner, phase)) = telling {
        let (name, took) = (&phase.name, duration(phase.duration_ms));
        text += &if std::ptr::eq(owner, boot) {
            let percent = 100.0 * phase.duration_ms / boot.duration_ms;
            format!(" Its longest phase was \"{name}\": {took}, {percent:.0}%.")
        } else {
            let owner = which_boot(owner);
            format!(" The longest phase was \"{name}\": {took}, in {owner}.")
        };
        lines.push(&phase.line);
    }
    // etcd's failure is usually the cause of the others', so it comes first.
    for component in crate::rules::Rules::built_in().control_plane() {
        let failed = failures(component);
        if let Some(last) = failed
            .last()
            .filter(|_| component != name || boot.outcome != "failed")
        {
            let times = match Boot::attempts(failed.iter().copied()) {
                1 => String::new(),
                attempts => format!(" {attempts} times, last"),
            };
            let (took, error) = (duration(last.duration_ms), &last.error);
            text += &format!(" {component} failed to start{times} after {took} with \"{error}\".");
            lines.push(&last.last_line);
        }
    }
    Some(finding("boot", text, lines))
}

/// The longest phase of the deciding boot, unless another boot has one that is clearly longer.
fn notable_phase<'a>(
    bootstrap: &'a Bootstrap,
    deciding: &'a Boot,
) -> Option<(&'a Boot, &'a Phase)> {
    const CLEARLY: f64 = 1.1;
    let own = deciding.longest_phase();
    let least = own.map_or(0.0, |phase| CLEARLY * phase.duration_ms);
    bootstrap
        .longest_phase()
        .filter(|(_, phase)| phase.duration_ms > least)
        .or(own.map(|phase| (deciding, phase)))
        .filter(|(boot, _)| boot.duration_ms > 0.0)
}

fn which_boot(boot: &Boot) -> String {
    let name = format!("{} {}", boot.component, boot.instance);
    match (boot.outcome.as_str(), name.trim_end()) {
        ("failed", name) => format!("a boot of {name} that failed"),
        ("unknown", name) => format!("a boot of {name} that was not seen to be ready"),
        (_, name) => format!("the boot of {name}"),
    }
}
