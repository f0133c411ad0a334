//! How long a start-up took, how it ended, and which stages took most of it.

use super::finding;
use crate::model::harmless::abridged;
use crate::model::startup::UNNAMED;
use crate::summary::proto::{Cluster, Failure, Finding, Node, Summary};
use crate::summary::units::{count, duration, listed, moment};

pub(super) const TOPIC: &str = "startup";
const STARTUPS: usize = 3;
const STAGES: usize = 4;
/// Stages are named until they make up this much, and none that is shorter than the least.
const MOST: f64 = 0.8;
const LEAST: f64 = 0.05;

/// The first is the outcome of the leading start-up, or else an installer's unstamped verdict.
pub(super) fn findings(summary: &Summary) -> Vec<Finding> {
    let told = summary.shown_startups(STARTUPS);
    let all = summary.totals.unwrap_or_default().clusters;
    let mut findings = Vec::new();
    for startup in &told {
        let date = (all > 1).then(|| format!("{}: ", moment(&startup.start)));
        let text = date.unwrap_or_default() + &outcome(startup, summary.filter.is_none());
        findings.push(finding(TOPIC, text, [&startup.line]));
        findings.extend(stages(startup));
        let notes = startup.clock_notes.iter();
        findings.extend(notes.map(|note| finding(TOPIC, note.clone(), None::<&str>)));
    }
    if all > told.len() as u64 {
        let more = count(all - told.len() as u64, "other start-up");
        let text = format!("The logs hold {more}.");
        findings.push(finding(TOPIC, text, None::<&str>));
    }
    findings.extend(untimed(summary));
    findings
}

fn outcome(startup: &Cluster, has_all_nodes: bool) -> String {
    let took = duration(startup.waited_ms());
    let mut text = match (startup.outcome.as_str(), &startup.failure) {
        ("failed", Some(failure)) => {
            let failure = failed(failure, startup.evidence == "verdict");
            return match startup.waited_ms() {
                0.0 => format!("The start-up failed: {failure}."),
                _ => format!("The start-up failed after {took}: {failure}."),
            };
        }
        ("ready", _) => {
            let evidence = match (startup.evidence.as_str(), startup.nodes.as_slice()) {
                ("dns-running", _) => "DNS was running".to_owned(),
                ("verdict", _) => "the installer said that it was done".to_owned(),
                _ if !has_all_nodes => "every node in the logs was Ready".to_owned(),
                (_, [node]) => format!("{} was Ready", called(node)),
                (_, [_, _]) => "both nodes in the logs were Ready".to_owned(),
                (_, nodes) => format!("all {} nodes in the logs were Ready", nodes.len()),
            };
            let mut dns =
                (startup.nodes.iter()).filter_map(|node| startup.offset_of(node, "dns_started"));
            let is_dns_last = startup.evidence == "nodes-ready"
                && dns.any(|offset| (offset - startup.waited_ms()).abs() < 1.0);
            let dns = if is_dns_last {
                " and DNS was running"
            } else {
                ""
            };
            format!("The start-up took {took}, until {evidence}{dns}.")
        }
        _ => format!(
            "The logs follow the start-up for {took}, and show neither that it finished nor that it failed."
        ),
    };
    let nodes = startup.slowest_nodes();
    let unready: Vec<_> = nodes.iter().filter(|one| one.outcome != "ready").collect();
    match unready.as_slice() {
        [] => {}
        [node] => text += &format!(" No line shows that {} was Ready.", called(node)),
        [node, others @ ..] => {
            let others = count(others.len() as u64, "other node");
            let name = if node.name.starts_with(UNNAMED) {
                "one node"
            } else {
                &node.name
            };
            text += &format!(" No line shows that {name} and {others} were Ready.");
        }
    }
    text
}

pub(in crate::summary) fn called(node: &Node) -> String {
    if node.name.starts_with(UNNAMED) {
        "an unnamed node".to_owned()
    } else {
        format!("node {}", node.name)
    }
}

fn failed(failure: &Failure, gave_up: bool) -> String {
    let who = match failure.node.as_str() {
        node if node.is_empty() || node.starts_with(UNNAMED) => failure.component.clone(),
        node => format!("{} on {node}", failure.component),
    };
    let how = match failure.attempts {
        _ if gave_up => "gave up".to_owned(),
        0 | 1 => "failed".to_owned(),
        attempts if failure.error.is_empty() => format!("failed {attempts} times"),
        attempts => format!("failed {attempts} times, last"),
    };
    match failure.error.as_str() {
        "" => format!("{who} {how}"),
        error => format!("{who} {how} with \"{}\"", abridged(error, 400)),
    }
}

fn stages(startup: &Cluster) -> Option<Finding> {
    let whole = Some(startup.waited_ms()).filter(|whole| *whole > 0.0)?;
    let percent = |part: f64| match 100.0 * part / whole {
        ..1.0 => "under 1%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    let (mut clauses, mut lines, mut named) = (Vec::new(), Vec::new(), 0.0);
    for total in startup.longest_stages().iter().take(STAGES) {
        if named >= MOST * whole || total.duration_ms < LEAST * whole {
            break;
        }
        let stage = total.longest;
        let has_place =
            startup.has_several_nodes() && total.is_on_one_node && !stage.node.is_empty();
        let place = has_place.then(|| format!(" on {}", stage.node));
        let (name, place) = (&stage.name, place.unwrap_or_default());
        let (took, share) = (duration(total.duration_ms), percent(total.duration_ms));
        clauses.push(format!("\"{name}\"{place} ({took}, {share})"));
        lines.push(&stage.line);
        named += total.duration_ms;
    }
    let opening = match clauses.len() {
        _ if named > 0.5 * whole => "Most of the start-up went to",
        1 => "The start-up's longest stage was",
        _ => "The start-up's longest stages were",
    };
    let unlogged = startup.unlogged_ms();
    let (took, share) = (duration(unlogged), percent(unlogged));
    let sentences = [
        (!clauses.is_empty()).then(|| format!("{opening} {}.", listed(&clauses))),
        (unlogged > 0.0).then(|| format!("{took} ({share}) is not logged.")),
    ];
    let sentences: Vec<_> = sentences.into_iter().flatten().collect();
    // A pod's path fills a line of the screen.
    lines.truncate(2);
    (!sentences.is_empty()).then(|| finding(TOPIC, sentences.join(" "), lines))
}

/// kubeadm runs some checks side by side, so their times are never added up.
fn untimed(summary: &Summary) -> Option<Finding> {
    const CHECKS: usize = 6;
    let passed = summary.untimed.iter().rev();
    let passed = passed.filter_map(|check| Some((check, check.duration_ms?)));
    let earlier = passed.clone().count().saturating_sub(CHECKS) as u64;
    let mut checks: Vec<_> = passed.take(CHECKS).collect();
    checks.reverse();
    let mut clauses: Vec<_> = checks
        .iter()
        .map(|(check, took)| format!("{} after {}", check.name, duration(*took)))
        .collect();
    clauses.extend((earlier > 0).then(|| count(earlier, "earlier check")));
    let said = summary.installer_verdict();
    let whose = said.map_or("The installer's", |_| "Its");
    let sentences = [
        said.map(|said| match (said.outcome.as_str(), said.error.as_str()) {
            ("failed", "") => "The installer gave up.".to_owned(),
            ("failed", error) => {
                format!("The installer gave up with \"{}\".", abridged(error, 400))
            }
            _ => "The installer said that it succeeded.".to_owned(),
        }),
        (!checks.is_empty()).then(|| {
            let overlap = if checks.len() > 1 {
                " Each is timed from its own start, and checks may overlap."
            } else {
                ""
            };
            format!(
                "{whose} health checks passed: {}.{overlap}",
                listed(&clauses)
            )
        }),
    ];
    let text = sentences
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    let longest = checks.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    let lines = said.into_iter().chain(longest.map(|(check, _)| *check));
    let text = format!("{text} These lines have no times, so they are not drawn.");
    (!summary.untimed.is_empty()).then(|| finding(TOPIC, text, lines.map(|one| &one.line)))
}
