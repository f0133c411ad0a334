//! The start-ups in sentences: which is worst, and which stage moved.

use super::findings::{RUNS, changed_by};
use super::prose::{Prose, Quoted, listed};
use super::run::ComparedRun;
use super::startup::{Move, RunStartup, decides};
use crate::model::order::Order;
use crate::summary::proto::{Cluster, Node};
use crate::summary::units::{count, duration};

const STAGES: usize = 3;

pub(super) fn findings(runs: &[ComparedRun<'_>], worst: Option<usize>) -> Vec<Prose> {
    let with_startup = runs.iter().enumerate();
    let mut told: Vec<_> = with_startup
        .filter_map(|(index, run)| Some((index, run, run.startup.as_ref()?)))
        .collect();
    // A baseline that was ready is spoken of in the others' sentences.
    let is_alone = told.len() == 1;
    told.retain(|(index, _, startup)| *index > 0 || is_alone || startup.ready_ms.is_none());
    let lateness = |startup: &RunStartup<'_>| startup.ready_ms.unwrap_or(f64::INFINITY);
    told.order_by(|a, b| lateness(b.2).total_cmp(&lateness(a.2)));
    let each = told.iter().take(RUNS);
    let each = each.map(|(_, run, startup)| against_baseline(run, startup));
    let worst = worst.filter(|&worst| decides(runs, worst));
    let worst = worst.map(|run| format!("The worst run is {}.", Quoted(&runs[run].name)));
    worst.into_iter().chain(each).map(Prose).collect()
}

fn against_baseline(run: &ComparedRun<'_>, startup: &RunStartup<'_>) -> String {
    let (name, took) = (Quoted(&run.name), duration(startup.cluster.waited_ms()));
    let mut text = match (startup.ready_ms, startup.change_ms) {
        (None, _) => failure(run)
            .unwrap_or_else(|| format!("The start-up of {name} was not seen to finish in {took}")),
        (_, None) => format!("{name} started up in {took}"),
        (_, Some(0.0)) => format!("{name} started up in {took}, as the baseline did"),
        (_, Some(change)) => format!(
            "{name} started up in {took}, {} than the baseline",
            changed_by(change, startup.change_percent)
        ),
    } + ".";
    let (slower, quicker): (Vec<_>, Vec<_>) =
        startup.moved.iter().partition(|one| one.change_ms > 0.0);
    let mut groups = [("Slower", slower), ("Quicker", quicker)];
    if startup.change_ms.is_some_and(|change| change < 0.0) {
        groups.reverse();
    }
    for (label, mut moves) in groups {
        moves.order_by(|a, b| b.change_ms.abs().total_cmp(&a.change_ms.abs()));
        let named = moves.iter().take(STAGES).map(|one| moved(one, startup));
        text.extend(listed(named).map(|stages| format!(" {label} stages: {stages}.")));
    }
    text
}

/// `pull kindnet's image +12.0 s on worker-3`.
pub(super) fn moved(moved: &Move<'_>, startup: &RunStartup<'_>) -> String {
    let sign = if moved.change_ms < 0.0 { '-' } else { '+' };
    let node = moved.node.filter(|_| startup.cluster.has_several_nodes());
    let place = node.map(|node| format!(" on {}", Quoted(node)));
    let stage = match moved.explained {
        true => Quoted(moved.stage).to_string(),
        false => "time that is not logged".to_owned(),
    };
    let change = duration(moved.change_ms.abs());
    format!("{stage} {sign}{change}{}", place.unwrap_or_default())
}

/// How a run's start-up failed, if it did. An installer's line with no stamp may be all there is.
pub(super) fn failure(run: &ComparedRun<'_>) -> Option<String> {
    let name = Quoted(&run.name);
    let outcome = run.startup.as_ref().map(|startup| startup.outcome);
    let Some(startup) = run.startup.as_ref().filter(|_| outcome == Some("failed")) else {
        let said = run.summary?.installer_verdict()?;
        let error = Quoted(&said.error);
        return (said.outcome == "failed" && outcome != Some("ready"))
            .then(|| format!("The installer of {name} gave up with \"{error}\""));
    };
    let took = duration(startup.cluster.duration_ms);
    let last_words = startup.cluster.failure.as_ref().map(|failure| {
        let (who, error) = (Quoted(&failure.component), Quoted(&failure.error));
        format!("; {who} failed with \"{error}\"")
    });
    let last_words = last_words.unwrap_or_default();
    Some(format!(
        "The start-up of {name} failed after {took}{last_words}"
    ))
}

/// Says so if a run's start-up has fewer nodes that got as far as the baseline's did.
pub(super) fn fewer_nodes(run: &ComparedRun<'_>, baseline: &ComparedRun<'_>) -> Option<String> {
    let (own, base) = (
        run.startup.as_ref()?.cluster,
        baseline.startup.as_ref()?.cluster,
    );
    let has_reached = |cluster: &Cluster, node: &Node, milestone| {
        cluster.evidence == "nodes-ready" || cluster.offset_of(node, milestone).is_some()
    };
    let states = [
        ("node_ready", "Ready node"),
        ("node_registered", "registered node"),
    ];
    states.into_iter().find_map(|(milestone, noun)| {
        // A node that runs DNS is Ready too. Which nodes run it is chance, so the baseline's set no bar.
        let is_there = |node: &&Node| node.outcome == "ready" || has_reached(own, node, milestone);
        let here = own.nodes.iter().filter(is_there).count();
        let there = (base.nodes.iter())
            .filter(|node| has_reached(base, node, milestone))
            .count();
        let (name, nodes) = (Quoted(&run.name), count(here as u64, noun));
        (here < there).then(|| {
            format!("The newest start-up of {name} shows {nodes}, and the baseline's {there}")
        })
    })
}

/// What makes the start-ups less than comparable.
pub(super) fn notes(runs: &[ComparedRun<'_>]) -> Vec<Prose> {
    let those = |is_meant: &dyn Fn(&ComparedRun<'_>) -> bool| {
        let meant = runs.iter().filter(|run| is_meant(run));
        listed(meant.map(|run| Quoted(&run.name).to_string()))
    };
    let sizes = runs.iter().filter_map(|run| {
        let nodes = run.startup.as_ref()?.cluster.nodes.len();
        Some((Quoted(&run.name), nodes))
    });
    let Some((_, usual)) = sizes.clone().next() else {
        return Vec::new();
    };
    let lacking = those(&|run| run.summary.is_some() && run.startup.is_none());
    let several = those(&|run| run.summary.is_some_and(|one| one.clusters.len() > 1));
    let differ = sizes.clone().any(|(_, nodes)| nodes != usual);
    let sizes = listed(sizes.map(|(name, nodes)| format!("{nodes} in {name}")));
    let notes = [
        lacking.map(|names| format!("There is no start-up in {names}: that takes a node's or an installer's log, and older summaries have none.")),
        several.map(|names| format!("Of the several start-ups in {names}, the newest is compared, with any late nodes and failed tries.")),
        sizes.filter(|_| differ).map(|sizes| format!("The start-ups have different numbers of nodes: {sizes}.")),
    ];
    notes.into_iter().flatten().map(Prose).collect()
}
