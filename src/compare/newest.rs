//! A run's newest start-up, and the boots that belong to it. Logs outlive a reboot, and what an
//! earlier boot reached says nothing of this one.

use super::run::rounded;
use crate::model::finding::IncidentKind;
use crate::model::order::Order;
use crate::model::origin::without_domain;
use crate::model::startup::UNNAMED;
use crate::rules::{APISERVER, ETCD};
use crate::summary::proto::{Boot, Bootstrap, Cause, Cluster, Node, Stage, Summary};
use crate::summary::units::{between, instant, rfc3339};

/// A server that boots again this soon after it was ready is still part of the same start-up.
const RESTART_MS: f64 = 120e3;
/// What was not ready, and is tried again this soon, counts from its first try.
const RETRY_MS: f64 = 600e3;
/// A node that comes up this soon after the others is late. After that, it is added to a running cluster.
const JOIN_MS: f64 = 3600e3;

#[derive(Default)]
pub(super) struct Newest {
    /// With its late nodes and its failed tries, which a summary lists as start-ups of their own.
    pub startup: Option<Cluster>,
    /// From its start until the logs end.
    pub bootstraps: Vec<Bootstrap>,
}

impl Newest {
    pub fn of(summary: &Summary) -> Newest {
        let all = &summary.bootstraps;
        let mut clusters = summary.clusters.clone();
        clusters.order_by_key(|cluster| instant(&cluster.start));
        let startup = clusters.into_iter().reduce(|so_far, next| {
            if goes_on(&so_far, &next, all) {
                joined(so_far, next)
            } else {
                next
            }
        });
        let is_since = |startup: &Cluster, boot: &Boot| between(&startup.start, &boot.start) >= 0.0;
        let first = match &startup {
            Some(startup) => (all.iter())
                .position(|one| one.boots.iter().any(|boot| is_since(startup, boot)))
                .unwrap_or(all.len()),
            None => (0..all.len())
                .rfind(|&index| begins_anew(&all[..index], &all[index]))
                .unwrap_or(0),
        };
        Newest {
            startup,
            bootstraps: all[first..].to_vec(),
        }
    }

    pub fn boots(&self) -> impl DoubleEndedIterator<Item = &Boot> {
        self.bootstraps.iter().flat_map(|one| &one.boots)
    }

    /// The bootstrap of this server that took longest to be ready, after the one that it counts
    /// from. A restart finds its data in place, and so would hide a slow first boot.
    pub fn timed(&self, server: &str) -> Option<(&Bootstrap, &Bootstrap)> {
        let is_own = |one: &&Bootstrap| {
            one.has(server) && (self.startup.as_ref()).is_none_or(|startup| holds(startup, one))
        };
        let own = self.bootstraps.iter().filter(is_own);
        let (mut first_try, last) = (own.clone().next(), own.clone().next_back()?);
        let ready = own.filter(|one| one.outcome == "ready");
        let ready = ready.map(|one| (first_try.take().unwrap_or(one), one));
        let took = |(first, one): &(&Bootstrap, &Bootstrap)| {
            between(&first.start, &one.start) + one.ready_ms.unwrap_or(0.0)
        };
        let slowest = ready.max_by(|a, b| took(a).total_cmp(&took(b)));
        slowest.or(Some((last, last)))
    }

    /// Those that the summary only counts, too.
    pub fn failed_boots(&self, summary: &Summary) -> u64 {
        let earlier = summary.bootstraps.iter().rev().skip(self.bootstraps.len());
        let earlier = Boot::attempts(earlier.flat_map(Bootstrap::failed_boots));
        summary.failed_boot_count().saturating_sub(earlier)
    }

    /// A boot that failed, with no later one of that program on its node.
    pub fn last_words(&self) -> Option<&Boot> {
        let boots: Vec<&Boot> = self.boots().collect();
        let is_final = |&index: &usize| {
            let mut later = boots[index + 1..].iter();
            boots[index].outcome == "failed" && !later.any(|one| is_again(boots[index], one))
        };
        (0..boots.len()).rfind(is_final).map(|index| boots[index])
    }

    /// Boots of a server that no line shows to be ready, after a bootstrap that was.
    pub fn unconfirmed(&self) -> impl Iterator<Item = &Boot> {
        let later = (self.bootstraps.iter()).skip_while(|one| one.outcome != "ready");
        let unknown = later.filter(|one| one.outcome == "unknown");
        let boots = unknown.flat_map(|one| &one.boots);
        boots.filter(|boot| boot.outcome == "unknown" && boot.is_server())
    }

    /// Bootstraps that may be of a newer start-up, whose nodes' logs are missing.
    pub fn later_bootstraps(&self) -> impl Iterator<Item = &Bootstrap> {
        let has_own = self.timed(APISERVER).is_some();
        self.bootstraps.iter().filter(move |one| {
            let is_restart = has_own && !one.has(ETCD);
            let is_later = |startup: &Cluster| !holds(startup, one);
            one.has(APISERVER) && !is_restart && self.startup.as_ref().is_some_and(is_later)
        })
    }

    /// The lines of causes that made something exit or a node not Ready after the start-up, and hold as the logs end.
    /// In a kubelet's log alone, a reboot that fails begins no start-up.
    pub fn later_faults<'a>(&self, summary: &'a Summary) -> Vec<&'a str> {
        let is_fatal_since = |cause: &Cause| {
            let mut fatal = summary
                .incidents
                .iter()
                .filter(|one| one.kind == IncidentKind::Exit.name());
            let mut ids = [&cause.id].into_iter().chain(&cause.symptoms);
            ids.any(|id| ["exited", "cannot-run", "node-not-ready"].contains(&id.as_str()))
                || fatal.any(|one| between(&cause.start, &one.start) >= 0.0)
        };
        let is_later = |cause: &Cause| {
            (self.startup.as_ref())
                .is_some_and(|one| between(&one.start, &cause.start) > one.waited_ms())
        };
        let standing = summary.told_causes().iter().filter(|cause| !cause.is_over);
        let faults = standing.filter(|cause| is_later(cause) && is_fatal_since(cause));
        faults
            .filter_map(|cause| Some(cause.lines.first()?.as_str()))
            .collect()
    }

    /// The nodes that only earlier start-ups have.
    pub fn absent<'a>(&self, summary: &'a Summary) -> Vec<&'a str> {
        let is_present = |node: &Node| self.startup.as_ref().is_some_and(|one| has(one, node));
        let all = summary.clusters.iter().flat_map(|cluster| &cluster.nodes);
        let absent = all.filter(|node| !is_present(node));
        let mut names: Vec<&str> = absent.map(|node| node.name.as_str()).collect();
        names.order();
        names.dedup();
        names
    }
}

fn holds(startup: &Cluster, bootstrap: &Bootstrap) -> bool {
    let mut servers = bootstrap.boots.iter().filter(|boot| boot.is_server());
    let during = 0.0..startup.duration_ms + RESTART_MS;
    servers.any(|boot| during.contains(&between(&startup.start, &boot.start)))
}

/// A node that never registered may have no name, and then it may be any node.
fn has(startup: &Cluster, node: &Node) -> bool {
    startup.nodes.iter().any(|one| {
        node.name.starts_with(UNNAMED) || without_domain(&one.name) == without_domain(&node.name)
    })
}

/// A boot that dies early has not named its node.
fn is_again(earlier: &Boot, later: &Boot) -> bool {
    earlier.component == later.component
        && (earlier.node == later.node || earlier.node.is_empty() || later.node.is_empty())
}

/// Whether `next` is a late node's part of the same start-up, or another try at it.
fn goes_on(so_far: &Cluster, next: &Cluster, bootstraps: &[Bootstrap]) -> bool {
    let pause = between(&so_far.start, &next.start) - so_far.duration_ms;
    // DNS does not wait for a machine on which only the runtime has started.
    let was_idle = |node: &Node| {
        let has_registered = so_far.offset_of(node, "node_registered").is_some();
        so_far.evidence == "dns-running" && node.outcome != "ready" && !has_registered
    };
    let mut returning = so_far.nodes.iter().filter(|node| has(next, node));
    let has_api = |startup| {
        let mut own = bootstraps.iter().filter(|one| holds(startup, one));
        own.any(|one| one.has(APISERVER))
    };
    // Workers that were Ready before the first apiserver started were so in an earlier boot.
    let adds_nodes = !so_far.nodes.is_empty()
        && !next.nodes.is_empty()
        && returning.all(was_idle)
        && (has_api(so_far) || !has_api(next));
    adds_nodes && pause < JOIN_MS || so_far.outcome != "ready" && pause < RETRY_MS
}

fn joined(mut so_far: Cluster, next: Cluster) -> Cluster {
    let offset = between(&so_far.start, &next.start);
    // An installer's log alone names no node, and its new try replaces all of the last.
    (so_far.nodes).retain(|node| !next.nodes.is_empty() && !has(&next, node));
    let has_straggler =
        next.outcome != "failed" && so_far.nodes.iter().any(|node| node.outcome != "ready");
    if so_far.outcome == "ready" || !has_straggler {
        if next.outcome != "ready" || !has_straggler {
            so_far.evidence = next.evidence;
        }
        so_far.ready_ms = next.ready_ms.map(|ready| rounded(offset + ready));
        (so_far.outcome, so_far.failure) = (next.outcome, next.failure);
    }
    let end = instant(&so_far.start).saturating_add((so_far.duration_ms * 1e6) as i64);
    so_far.critical_path.push(Stage {
        name: "not logged".to_owned(),
        start: rfc3339(end),
        duration_ms: (offset - so_far.duration_ms).max(0.0),
        line: so_far.line.clone(),
        ..Stage::default()
    });
    so_far.critical_path.extend(next.critical_path);
    so_far.nodes.extend(next.nodes);
    so_far.duration_ms = offset + next.duration_ms;
    so_far
}

/// Without the nodes' logs, only the servers' boots tell one start-up from the next.
fn begins_anew(earlier: &[Bootstrap], next: &Bootstrap) -> bool {
    let has_server = |one: &&Bootstrap| one.has(APISERVER) || one.has(ETCD);
    let Some(last) = earlier.iter().rfind(has_server) else {
        return false;
    };
    let pause = between(&last.start, &next.start) - last.duration_ms;
    let is_whole = next.has(APISERVER) && next.has(ETCD);
    let mut before = earlier.iter().flat_map(|one| &one.boots);
    // A server that restarts may find nothing to do, and so log no line that shows it ready.
    if !has_server(&next) || next.outcome == "unknown" && !is_whole {
        false
    } else if last.outcome != "ready" {
        pause > RETRY_MS
    } else if before.any(|one| next.boots.iter().any(|boot| is_again(one, boot))) {
        is_whole || pause > RESTART_MS
    } else {
        pause > JOIN_MS
    }
}
