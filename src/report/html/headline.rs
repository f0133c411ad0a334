//! What a reader should know after one glance.

use super::words;
use crate::component::apiserver;
use crate::summary::proto::{Boot, Bootstrap, Cluster, Stall, Summary};
use crate::summary::units::{between, count, duration};

const FIGURES: usize = 4;

pub(super) struct Headline {
    pub text: String,
    /// A class of the style sheet: good, warn, bad or plain.
    pub tone: &'static str,
    /// Those of the last boot that failed.
    pub last_words: Option<String>,
    pub figures: Vec<Figure>,
}

pub(super) struct Figure {
    pub label: &'static str,
    pub value: String,
    pub remark: String,
}

impl Headline {
    pub fn new(summary: &Summary) -> Headline {
        let failed = summary.failed_boot_count();
        let stalls = summary.totals.unwrap_or_default().stalls;
        let leading = leading(summary);
        let unconfirmed = leading
            .filter(|bootstrap| bootstrap.outcome == "ready")
            .and_then(|bootstrap| summary.unconfirmed_boots(bootstrap))
            .map_or(String::new(), |clause| format!(", {clause}"));
        let no_boot = match &summary.filter {
            None => "No boot in the logs".to_owned(),
            Some(filter) if filter.kept_nothing => "The filter kept nothing".to_owned(),
            Some(filter) => format!("{} kept", count(filter.kept_operations, "slow operation")),
        };
        if let Some(text) = summary.startup_headline() {
            return Headline::of_startup(summary, text, figures(summary, None));
        }
        let text =
            leading.map_or(no_boot, outcome) + &unconfirmed + &trouble(summary, leading, failed);
        // A boot's time is no headline while something is wrong.
        let is_wrong = summary.is_still_wrong();
        let is_unsaid = failed == 0
            && (is_wrong || leading.is_none() && stalls == 0 && !summary.causes.is_empty());
        let text = if is_unsaid {
            words::value(summary.answer.trim_end_matches('.'))
        } else {
            text
        };
        let tone = match leading.map(|bootstrap| bootstrap.outcome.as_str()) {
            _ if is_wrong || failed > 0 => "bad",
            _ if stalls > 0 || !summary.causes.is_empty() || !unconfirmed.is_empty() => "warn",
            Some("ready") => "good",
            _ => "plain",
        };
        Headline {
            text,
            tone,
            last_words: summary
                .failed_boots()
                .last()
                .map(|boot| words::value(&boot.error)),
            figures: figures(summary, leading),
        }
    }

    /// `others` are the control plane's figures, which fill the room that is left.
    fn of_startup(summary: &Summary, mut text: String, others: Vec<Figure>) -> Headline {
        let startup = summary.leading_startup();
        let said = summary.installer_verdict().filter(|_| startup.is_none());
        let outcome = startup
            .map(|startup| startup.outcome.as_str())
            .or(said.map(|said| said.outcome.as_str()));
        let stalls = summary.totals.unwrap_or_default().stalls;
        if stalls > 0 && outcome == Some("ready") {
            text += &format!("; {}", count(stalls, "stall"));
        }
        let is_in_doubt = summary.clusters.iter().any(|one| {
            let has_failed_node = one.nodes.iter().any(|node| node.outcome == "failed");
            one.outcome != "ready" || has_failed_node || summary.unconfirmed_after(one) > 0
        });
        let tone = match outcome {
            _ if summary.failed_boot_count() > 0 || summary.is_still_wrong() => "bad",
            Some("failed") => "bad",
            Some("ready") if stalls == 0 && !is_in_doubt && summary.causes.is_empty() => "good",
            _ => "warn",
        };
        let failure = startup.and_then(|startup| startup.failure.as_ref());
        let last_words = (failure.map(|failure| &failure.error))
            .or(said.map(|said| &said.error))
            .or(summary.failed_boots().last().map(|boot| &boot.error));
        let figures = startup.into_iter().flat_map(startup_figures).chain(others);
        Headline {
            text,
            tone,
            last_words: last_words
                .filter(|error| !error.is_empty())
                .map(|error| words::value(error)),
            figures: figures.take(FIGURES).collect(),
        }
    }
}

/// A bootstrap that failed, or else the first that has an apiserver.
fn leading(summary: &Summary) -> Option<&Bootstrap> {
    let mut bootstraps = summary.bootstraps.iter();
    bootstraps
        .find(|bootstrap| bootstrap.outcome == "failed")
        .or_else(|| summary.first_bootstrap_with(apiserver::NAME))
        .or(summary.bootstraps.first())
}

fn outcome(bootstrap: &Bootstrap) -> String {
    let failed = bootstrap
        .boots
        .iter()
        .rfind(|boot| boot.outcome == "failed");
    match (bootstrap.outcome.as_str(), bootstrap.ready_ms, failed) {
        ("failed", _, Some(boot)) => format!("{} did not come up", boot.component),
        ("failed", ..) => "A boot on another node failed".to_owned(),
        ("ready", Some(ready), _) => format!("Ready by {}", duration(ready)),
        ("ready", None, _) if bootstrap.boots.iter().any(|boot| boot.lacks_start) => {
            "Ready, but the start is not in the log".to_owned()
        }
        ("ready", None, _) => format!("Lease held after {}", duration(bootstrap.duration_ms)),
        _ => "Readiness not seen".to_owned(),
    }
}

/// The clause for failed boots, or else for stalls.
fn trouble(summary: &Summary, leading: Option<&Bootstrap>, boots: u64) -> String {
    let stalls = summary.totals.unwrap_or_default().stalls;
    let are_its_own =
        Boot::attempts(leading.into_iter().flat_map(Bootstrap::failed_boots)) == boots;
    let is_after = |bootstrap: &Bootstrap| {
        let since = |stall: &Stall| between(&bootstrap.start, &stall.start);
        bootstrap
            .ready_ms
            .is_some_and(|ready| summary.stalls.iter().all(|stall| since(stall) >= ready))
    };
    match (leading, boots, stalls) {
        (_, 0, 0) => String::new(),
        (None, ..) if summary.filter.is_none() => format!(", but {}", count(stalls, "stall")),
        (Some(bootstrap), 0, _) if is_after(bootstrap) => {
            format!(", then {}", count(stalls, "stall"))
        }
        (_, 0, _) => format!(", with {}", count(stalls, "stall")),
        (Some(bootstrap), ..) if bootstrap.outcome == "failed" || !are_its_own => {
            format!("; {} failed", count(boots, "boot"))
        }
        _ => format!(", with {}", count(boots, "failed boot")),
    }
}

fn startup_figures(startup: &Cluster) -> impl Iterator<Item = Figure> {
    let longest = startup.longest_stages().first().map(|total| Figure {
        label: "Longest stage",
        value: duration(total.duration_ms),
        remark: words::name(&total.longest.name),
    });
    let ready = startup.nodes.iter().filter(|node| node.outcome == "ready");
    let nodes = (startup.nodes.len() > 1).then(|| Figure {
        label: "Nodes seen Ready",
        value: ready.count().to_string(),
        remark: format!("of {} in the logs", startup.nodes.len()),
    });
    let unlogged = startup.unlogged_ms();
    let unlogged = (unlogged > 0.0).then(|| Figure {
        label: "Not logged",
        value: duration(unlogged),
        remark: format!("of {}", duration(startup.waited_ms())),
    });
    [longest, nodes, unlogged].into_iter().flatten()
}

fn figures(summary: &Summary, leading: Option<&Bootstrap>) -> Vec<Figure> {
    let totals = summary.totals.unwrap_or_default();
    let figure = |label, milliseconds, remark| Figure {
        label,
        value: duration(milliseconds),
        remark,
    };
    let longest = leading.and_then(Bootstrap::longest_phase);
    let unready = summary
        .bootstraps
        .iter()
        .filter(|bootstrap| bootstrap.outcome != "ready")
        .count();
    let figures = [
        (totals.bootstraps > 1).then(|| Figure {
            label: "Bootstraps",
            value: totals.bootstraps.to_string(),
            remark: match unready {
                0 => "restarts included".to_owned(),
                _ => format!("{unready} not seen to be ready"),
            },
        }),
        longest.map(|(boot, phase)| {
            let name = match boot.component.as_str() {
                apiserver::NAME => phase.name.clone(),
                component => format!("{component}'s {}", phase.name),
            };
            figure("Longest phase", phase.duration_ms, name)
        }),
        summary.longest_stall.as_ref().map(|stall| {
            let all = format!(
                "of {}, {} in all",
                count(totals.stalls, "stall"),
                duration(totals.stall_ms)
            );
            figure(
                "Longest stall",
                stall.duration_ms,
                if totals.stalls > 1 {
                    all
                } else {
                    "the only one".to_owned()
                },
            )
        }),
        summary.slowest.first().map(|slowest| {
            figure(
                "Slowest operation",
                slowest.duration_ms,
                words::name(&slowest.name),
            )
        }),
        (totals.slow_ms > 0.0).then(|| {
            figure(
                "Under a slow operation",
                totals.slow_ms,
                "on the clock".to_owned(),
            )
        }),
    ];
    figures.into_iter().flatten().take(FIGURES).collect()
}
