//! What to fix first: the known waits of a start-up, each with how much sooner it could have ended.

use super::proto::{Boot, Bootstrap, Cluster, Finding, Saving, Summary};
use super::units::{count, duration, instant, milliseconds};
use super::verdict::finding;
use crate::model::harmless::abridged;
use crate::model::order::Order;
use crate::model::time::{MILLISECOND, Nanos, SECOND};
use crate::model::wait::KnownWait;
use crate::rules::{APISERVER, ETCD};

const LISTED: usize = 3;
/// A saving is worth telling from this much, and from this part of the whole.
const LEAST: Nanos = SECOND;
const LEAST_SHARE: Nanos = 30;
/// A fixed wait's stage also holds the work before and after it.
const AROUND: Nanos = 2 * SECOND;

/// A stretch that the end waited for.
#[derive(Clone, Copy)]
struct Lost<'a> {
    times: (Nanos, Nanos),
    /// Of its stage.
    name: &'a str,
    node: &'a str,
    error: &'a str,
    line: &'a str,
}

pub(super) fn stretch(start: &str, duration_ms: f64) -> (Nanos, Nanos) {
    let start = instant(start);
    (start, start + (duration_ms * MILLISECOND as f64) as Nanos)
}

/// How much of `whole` the stretches cover, with what overlaps counted once.
pub(super) fn covered(
    whole: (Nanos, Nanos),
    stretches: impl Iterator<Item = (Nanos, Nanos)>,
) -> Nanos {
    let mut stretches = Vec::from_iter(stretches);
    stretches.order();
    let mut reach = whole.0;
    let gain = |(start, end): (Nanos, Nanos)| {
        let from = start.max(reach);
        reach = reach.max(end.min(whole.1));
        (reach - from).max(0)
    };
    stretches.into_iter().map(gain).sum()
}

/// The start-up that is told, or where there is none, the bootstrap.
struct Start<'a> {
    summary: &'a Summary,
    cluster: Option<&'a Cluster>,
    bootstraps: Vec<&'a Bootstrap>,
    times: (Nanos, Nanos),
}

impl Summary {
    /// Fills in `savings`, and says which wait cannot be changed.
    pub(super) fn find_savings(&mut self, waits: &[&'static KnownWait]) {
        let Some(start) = Start::of(self) else { return };
        let (open, fixed): (Vec<&KnownWait>, Vec<_>) =
            waits.iter().partition(|wait| !wait.next.is_empty());
        let least = LEAST.max((start.times.1 - start.times.0) / LEAST_SHARE);
        let mut savings = Vec::from_iter(open.iter().flat_map(|wait| start.savings(wait)));
        savings.extend(start.stalls());
        savings.retain(|saving| saving.at_most_ms >= milliseconds(least));
        savings.order_by(|a, b| b.at_most_ms.total_cmp(&a.at_most_ms));
        savings.truncate(LISTED);
        let fixed = Vec::from_iter(fixed.iter().filter_map(|wait| start.fixed(wait)));
        self.savings = savings;
        self.verdict.extend(fixed);
    }
}

impl<'a> Start<'a> {
    /// None if it did not come up: what kept a cluster down is a cause. A server that restarts may not say that it is ready.
    fn of(summary: &'a Summary) -> Option<Start<'a>> {
        let lead = summary.lead();
        let times = match lead.startup {
            Some(cluster) => stretch(&cluster.start, cluster.ready_ms?),
            None => lead
                .bootstrap
                .filter(|one| one.outcome != "failed")
                .map(|one| stretch(&one.start, one.duration_ms))?,
        };
        let is_inside = |one: &&Bootstrap| (times.0..times.1).contains(&instant(&one.start));
        Some(Start {
            summary,
            cluster: lead.startup,
            bootstraps: summary.bootstraps.iter().filter(is_inside).collect(),
            times,
        })
    }

    fn boots(&self) -> impl Iterator<Item = &'a Boot> {
        self.bootstraps.iter().flat_map(|one| &one.boots)
    }

    /// Where the wait's own lines put it. None if it is a whole stage.
    fn places(&self, wait: &KnownWait) -> Option<Vec<((Nanos, Nanos), &'a str)>> {
        if let Some(name) = wait.ends_at {
            let milestones = self.bootstraps.iter().flat_map(|one| &one.milestones);
            let ends = milestones
                .filter(|one| one.name == name)
                .map(|one| (instant(&one.time), one.line.as_str()));
            return Some(
                ends.map(|(end, line)| ((end - wait.lasts, end), line))
                    .collect(),
            );
        }
        let (program, names) = wait.phase.as_ref()?;
        let mut places = Vec::new();
        for boot in self
            .boots()
            .filter(|boot| boot.component == *program && boot.outcome == "ready")
        {
            let mut start = instant(&boot.start);
            for phase in &boot.phases {
                let end = start + (phase.duration_ms * MILLISECOND as f64) as Nanos;
                places.extend(
                    names
                        .matches(&phase.name)
                        .then_some(((start, end), phase.line.as_str())),
                );
                start = end;
            }
        }
        Some(places)
    }

    /// The parts of the wait that the end waited for.
    fn losses(&self, wait: &KnownWait) -> Vec<Lost<'a>> {
        let places = self.places(wait);
        let Some(cluster) = self.cluster else {
            // A controller can do nothing until the API is ready.
            let is_server = wait
                .phase
                .as_ref()
                .is_some_and(|(program, _)| [APISERVER, ETCD].contains(program));
            let servers = self.boots().filter(|boot| boot.is_server() && !is_server);
            let from = servers
                .map(|boot| stretch(&boot.start, boot.duration_ms).1)
                .fold(self.times.0, Nanos::max);
            let lost = |((start, end), line): ((Nanos, Nanos), &'a str)| Lost {
                times: (start.max(from), end.min(self.times.1)),
                name: "",
                node: "",
                error: "",
                line,
            };
            return places
                .into_iter()
                .flatten()
                .map(lost)
                .filter(|lost| lost.times.0 < lost.times.1)
                .collect();
        };
        let mut losses = Vec::new();
        for stage in cluster
            .critical_path
            .iter()
            .filter(|stage| wait.stage.matches(&stage.name))
        {
            let (start, end) = stretch(&stage.start, stage.duration_ms);
            let whole = Lost {
                times: (start, end.min(self.times.1)),
                name: &stage.name,
                node: &stage.node,
                error: &stage.error,
                line: &stage.line,
            };
            match &places {
                Some(places) => losses.extend(places.iter().map(|&((from, to), line)| Lost {
                    times: (from.max(start), to.min(whole.times.1)),
                    line,
                    ..whole
                })),
                None if wait.lasts == 0 => losses.push(whole),
                None => losses.extend(
                    (wait.lasts..wait.lasts + AROUND)
                        .contains(&(end - start))
                        .then_some(whole),
                ),
            }
        }
        losses.retain(|lost| lost.times.0 < lost.times.1);
        losses
    }

    /// One for each name of a stage.
    fn savings(&self, wait: &KnownWait) -> Vec<Saving> {
        let versions = self.boots().filter(|boot| boot.component != ETCD);
        let minor = versions
            .filter_map(|boot| boot.version.split('.').nth(1)?.parse::<u32>().ok())
            .max();
        if wait
            .fixed_in
            .is_some_and(|fixed| minor.is_none_or(|minor| minor >= fixed))
        {
            return Vec::new();
        }
        let mut losses = self.losses(wait);
        losses.order_by_key(|lost| (lost.name, lost.times));
        let saving = |losses: &[Lost<'_>]| {
            let (first, length) = (
                losses[0],
                covered(self.times, losses.iter().map(|lost| lost.times)),
            );
            let (limit, beside) = self.limit(losses).unzip();
            let mut text = sentence(&wait.says.replace("{stage}", first.name));
            if let Some(error) = losses
                .iter()
                .map(|lost| lost.error)
                .rfind(|error| !error.is_empty())
            {
                text += &format!(" The last said \"{}\".", abridged(error, 200));
            }
            if let Some(beside) = beside.filter(|_| limit < Some(length - LEAST / 2)) {
                text += &format!(
                    " It took {}, but the end also waited for {beside}.",
                    duration(milliseconds(length))
                );
            }
            Saving {
                id: wait.id.to_owned(),
                text,
                lines: losses
                    .iter()
                    .take(LISTED)
                    .map(|lost| lost.line.to_owned())
                    .collect(),
                at_most_ms: milliseconds(length.min(limit.unwrap_or(length)) / 1000 * 1000),
                next: wait.next.to_owned(),
            }
        };
        losses
            .chunk_by(|a, b| a.name == b.name)
            .map(saving)
            .collect()
    }

    /// The end needs every node, so it can come no sooner than one that did not wait for these: a node
    /// that was Ready before they were over, or any other node if they held up only a worker.
    fn limit(&self, losses: &[Lost<'_>]) -> Option<(Nanos, String)> {
        let cluster = self.cluster?;
        let is_worker = |name: &str| {
            let serves = |node: &&super::proto::Node| {
                node.milestones
                    .iter()
                    .any(|one| one.name == "apiserver_container_started")
            };
            let mut servers = cluster.nodes.iter().filter(serves).peekable();
            !name.is_empty() && servers.peek().is_some() && servers.all(|node| node.name != name)
        };
        let is_local = losses.iter().all(|lost| is_worker(lost.node));
        let others = cluster
            .nodes
            .iter()
            .filter(|node| losses.iter().all(|lost| lost.node != node.name));
        let limits = others.filter_map(|node| {
            let ready = instant(
                &node
                    .milestones
                    .iter()
                    .find(|one| one.name == "node_ready")?
                    .time,
            );
            // The remedy spares that node its own pulls, or its own failed tries.
            let verb = losses[0].name.split(' ').next().unwrap_or_default();
            let alike = node.work.iter().filter(|work| {
                work.name.starts_with(verb)
                    && (work.outcome == "failed") != losses[0].error.is_empty()
            });
            let spared = match losses[0].error.is_empty() {
                true => covered(
                    (self.times.0, ready),
                    alike.map(|work| stretch(&work.start, work.duration_ms)),
                ),
                false => alike
                    .map(|work| ready - instant(&work.start))
                    .fold(0, Nanos::max),
            };
            let is_known = !node.work.is_empty();
            (is_known && (is_local || ready <= losses[0].times.1))
                .then(|| ((self.times.1 - ready + spared).max(0), node.name.clone()))
        });
        limits.min()
    }

    /// Until the start-up was ready, or where only the control plane is seen, until the last add-on came.
    fn stalls(&self) -> Option<Saving> {
        let last = self
            .summary
            .addons
            .last()
            .filter(|_| self.cluster.is_none());
        // A request that waits before there is an API shows no stall of it.
        let apiservers = self.boots().filter(|boot| boot.component == APISERVER);
        let whole = (
            apiservers.map(|boot| instant(&boot.start)).min()?,
            last.map_or(0, |one| instant(&one.created))
                .max(self.times.1),
        );
        let times = |stall: &&super::proto::Stall| stretch(&stall.start, stall.duration_ms);
        let stalls = Vec::from_iter(
            self.summary
                .stalls
                .iter()
                .filter(|stall| covered(whole, std::iter::once(times(stall))) > 0),
        );
        let longest = stalls
            .iter()
            .max_by(|a, b| a.duration_ms.total_cmp(&b.duration_ms))?;
        let until = last
            .filter(|_| whole.1 > self.times.1)
            .map_or(String::new(), |one| {
                format!(" before {} was created", one.name)
            });
        let lost = covered(whole, stalls.iter().map(times));
        let causes = self.summary.causes.iter();
        let cause = causes.clone().find(|cause| {
            covered(
                times(longest),
                std::iter::once(stretch(&cause.start, cause.duration_ms)),
            ) > 0
        });
        (lost >= (whole.1 - whole.0) / LEAST_SHARE).then(|| Saving {
            id: "stalls".to_owned(),
            text: format!(
                "Requests were held up in {}{until}.",
                count(stalls.len() as u64, "stall")
            ),
            lines: vec![longest.line.clone()],
            at_most_ms: milliseconds(lost / 1000 * 1000),
            next: cause
                .map_or(
                    "Find their cause first. etcd's log shows whether its disk was slow.",
                    |cause| &cause.next,
                )
                .to_owned(),
        })
    }

    /// Said only of a boot's longest phase, which a reader would otherwise try to shorten.
    fn fixed(&self, wait: &KnownWait) -> Option<Finding> {
        let (program, names) = wait.phase.as_ref()?;
        let boot = self
            .boots()
            .filter(|boot| boot.component == *program)
            .last()?;
        let longest = boot
            .phases
            .iter()
            .max_by(|a, b| a.duration_ms.total_cmp(&b.duration_ms))?;
        let text = format!("{} That cannot be changed.", sentence(wait.says));
        let is_all = longest.duration_ms < milliseconds(wait.lasts + wait.lasts / 2);
        (is_all && names.matches(&longest.name)).then(|| finding("wait", text, [&longest.line]))
    }
}

impl Saving {
    /// `Up to 10.0 s: The controller manager sleeps …`
    pub(crate) fn sentence(&self) -> String {
        format!("Up to {}: {}", duration(self.at_most_ms), self.text)
    }
}

fn sentence(clause: &str) -> String {
    let mut text = format!("{clause}.");
    if clause.starts_with("the ") {
        text[..1].make_ascii_uppercase();
    }
    text
}
