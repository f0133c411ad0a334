//! Passes on what the filters keep, and says in the summary what that was.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::incidents::is_of_calls;
use super::proto::{self, Finding, Summary};
use super::units::{count, duration, instant, milliseconds, moment, rfc3339};
use crate::model::cause::{Cause, Diagnosis, State};
use crate::model::event::Event;
use crate::model::finding::{Bootstrap, Burst, Incident, IncidentKind, PlacedOperation};
use crate::model::harmless::shortened;
use crate::model::limits::MARKS;
use crate::model::marker::Note;
use crate::model::operation::{Side, Timing};
use crate::model::pod::PodStart;
use crate::model::process::Process;
use crate::model::request::row_name;
use crate::model::selection::{Bound, Selection};
use crate::model::startup::Startup;
use crate::model::time::Nanos;

pub(crate) const TOPIC: &str = "filter";
const NEAREST: usize = 5;

#[derive(Default)]
pub(super) struct Filtered {
    pub selection: Selection,
    operations: u64,
    kept_operations: u64,
    has_kept: bool,
    /// Left out by `--node`, though they may have run there.
    without_node: u64,
    /// The stall that lies nearest to the window: how far from it, when, and for how long.
    nearest_stall: Option<(Nanos, Nanos, Nanos)>,
    clients: Nearest,
    audit_ids: Nearest,
    nodes: Nearest,
    pods: Nearest,
    /// Of each open incident of failed calls, the part that lies in the window.
    calls: Vec<Incident>,
}

impl Filtered {
    pub fn new(selection: Selection) -> Filtered {
        Filtered {
            selection,
            ..Filtered::default()
        }
    }

    /// Whether one request was asked for, and so is to be shown whole.
    pub fn wants_one_request(&self) -> bool {
        self.selection.audit_id.is_some()
    }

    pub fn burst<'a>(&mut self, burst: &'a Burst) -> Cow<'a, Burst> {
        if !self.selection.is_on() {
            return Cow::Borrowed(burst);
        }
        let kept = self.selection.among(&burst.operations);
        for (index, placed) in burst.operations.iter().enumerate() {
            self.has_kept |= kept.has(index);
            self.see_node(&placed.process);
            if placed.is_top() {
                self.count(placed, kept.has(index));
            }
        }
        let Selection { since, until, .. } = &self.selection;
        let stalls = burst.stalls.iter().map(|stall| {
            let before = since.iter().map(|since| since.time - stall.end);
            let after = until.iter().map(|until| stall.start - until.time);
            (
                before.chain(after).max().unwrap_or(0),
                stall.start,
                stall.end - stall.start,
            )
        });
        self.nearest_stall = stalls.chain(self.nearest_stall).min();
        Cow::Owned(kept.of_burst(burst))
    }

    /// Whether to keep something that is no operation.
    pub fn stretch(&mut self, start: Nanos, end: Nanos, process: &Process) -> bool {
        self.see_node(process);
        let is_kept = self.selection.keeps(start, end, process.node());
        self.has_kept |= is_kept;
        is_kept
    }

    /// One incident holds up to ten minutes of failed calls, so a window counts them anew.
    pub fn note(&mut self, event: &Event, note: &Note) {
        let rule = note.marker.incident.as_ref();
        let Some(rule) = rule.filter(|rule| self.cuts(rule.kind)) else {
            return;
        };
        if !self.selection.overlaps(event.logged, event.logged) {
            return;
        }
        let attributes = rule.attributes.iter();
        let call = Incident {
            id: event.id,
            kind: rule.kind,
            name: note.fill(rule.name),
            start: event.logged,
            end: event.logged,
            timing: Timing::Inferred,
            count: 1,
            error: (!note.detail.is_empty()).then(|| note.detail.to_string()),
            attributes: (attributes.map(|(key, value)| (*key, note.fill(value).into()))).collect(),
            process: event.process.clone(),
            position: event.position.clone(),
        };
        if let Some(index) = self.calls_like(&call) {
            let calls = &mut self.calls[index];
            calls.count += 1;
            calls.end = calls.end.max(call.end);
            calls.error = call.error.or(calls.error.take());
        } else if self.calls.len() < MARKS {
            self.calls.push(call);
        }
    }

    /// As much of it as is kept.
    pub fn incident<'a>(&mut self, whole: &'a Incident) -> Option<Cow<'a, Incident>> {
        self.see_node(&whole.process);
        let part = match self.cuts(whole.kind) {
            true => Cow::Owned(self.calls.swap_remove(self.calls_like(whole)?)),
            false => Cow::Borrowed(whole),
        };
        (self.stretch(part.start, part.end, &part.process)).then_some(part)
    }

    fn cuts(&self, kind: IncidentKind) -> bool {
        is_of_calls(kind) && (self.selection.since.is_some() || self.selection.until.is_some())
    }

    fn calls_like(&self, other: &Incident) -> Option<usize> {
        self.calls.iter().position(|one| {
            (one.process.key, &one.name, &one.attributes)
                == (other.process.key, &other.name, &other.attributes)
        })
    }

    /// Its time to ready rests on all its boots, so the window does not cut it.
    pub fn bootstrap(&mut self, bootstrap: &Bootstrap) -> bool {
        let boots = bootstrap.boots.iter();
        let kept = boots.filter(|boot| self.stretch(bootstrap.start, bootstrap.end, &boot.process));
        kept.count() > 0
    }

    /// Like a bootstrap, it is kept whole or not at all, but for other nodes' own work.
    pub fn startup(&mut self, startup: &Startup) -> bool {
        let selection = &self.selection;
        let names = || startup.nodes.iter().map(|node| Some(node.name.as_str()));
        names().for_each(|name| {
            self.nodes
                .offer(&selection.node, name, selection.has_node(name))
        });
        let is_kept = names()
            .chain([None])
            .any(|name| selection.keeps(startup.start, startup.end, name));
        self.has_kept |= is_kept;
        is_kept
    }

    pub fn pod(&mut self, pod: &PodStart) -> bool {
        let (selection, node) = (&self.selection, pod.node.as_deref());
        self.nodes
            .offer(&selection.node, node, selection.has_node(node));
        self.pods
            .offer(&selection.pod, Some(&pod.name), selection.has_pod(pod));
        let is_kept = selection.keeps_pod(pod);
        self.has_kept |= is_kept;
        is_kept
    }

    pub fn has_node(&self, name: &str) -> bool {
        self.selection.has_node(Some(name))
    }

    /// Causes are ranked on the whole logs. One that still holds reaches to their end.
    pub fn diagnosis(&mut self, whole: &Diagnosis) -> Diagnosis {
        let is_kept = |cause: &Cause| {
            let end = if cause.state == State::Standing {
                Nanos::MAX
            } else {
                cause.end
            };
            self.selection.keeps(
                cause.start,
                end,
                cause.node.as_deref().or(self.selection.node.as_deref()),
            )
        };
        let mut kept = whole.clone();
        kept.causes.retain(is_kept);
        kept.unexplained.retain(is_kept);
        kept.errors.retain(|error| {
            self.selection
                .keeps(error.first, error.last, error.node.as_deref())
        });
        // A cause outside the filter only explains what is inside it.
        self.has_kept |= (kept.causes.iter().chain(&kept.unexplained)).any(|cause| {
            self.selection
                .keeps(cause.start, cause.end, cause.node.as_deref())
        });
        kept
    }

    fn count(&mut self, placed: &PlacedOperation, is_kept: bool) {
        let selection = &self.selection;
        self.operations += 1;
        self.kept_operations += u64::from(is_kept);
        let is_member =
            placed.operation.kind.side() == Side::Etcd && placed.process.instance.is_some();
        self.without_node += u64::from(
            !is_kept
                && !is_member
                && placed.process.origin.node.is_none()
                && selection.overlaps(placed.start, placed.end())
                && selection.has_client(placed)
                && selection.has_audit_id(placed),
        );
        let (has_client, has_id) = (selection.has_client(placed), selection.has_audit_id(placed));
        (self.clients).offer(&selection.client, placed.client(), has_client);
        (self.audit_ids).offer(&selection.audit_id, placed.audit_id(), has_id);
    }

    fn see_node(&mut self, process: &Process) {
        let (selection, node) = (&self.selection, process.node());
        (self.nodes).offer(&selection.node, node, selection.has_node(node));
    }

    pub fn record(&self) -> Option<proto::Filter> {
        let selection = &self.selection;
        let typed = |bound: &Option<Bound>| bound.as_ref().map(|bound| bound.as_typed.clone());
        let time = |bound: &Option<Bound>| bound.as_ref().map(|bound| rfc3339(bound.time));
        selection.is_on().then(|| proto::Filter {
            since: typed(&selection.since).unwrap_or_default(),
            until: typed(&selection.until).unwrap_or_default(),
            client: selection.client.clone().unwrap_or_default(),
            audit_id: selection.audit_id.clone().unwrap_or_default(),
            node: selection.node.clone().unwrap_or_default(),
            pod: selection.pod.clone().unwrap_or_default(),
            start: time(&selection.since).unwrap_or_default(),
            end: time(&selection.until).unwrap_or_default(),
            operations: self.operations,
            kept_operations: self.kept_operations,
            kept_nothing: !self.has_kept,
        })
    }

    /// Comes after the verdict, whose sentence on a bootstrap needs the boots of every node.
    pub fn finish(self, summary: &mut Summary) {
        let Some(filter) = &summary.filter else {
            return;
        };
        let flags = filter.flags();
        let window = window(filter);
        let mut text = match (self.has_kept, self.operations) {
            (false, _) => format!(
                "{flags} kept nothing{window}. {}",
                self.what_there_is(summary)
            ),
            (true, all) if all == 0 || !filter.pod.is_empty() => {
                format!("Only what {flags} kept{window} is told here.")
            }
            (true, all) => format!(
                "{flags} kept {} of {}{window}. The counts here are of what was kept.",
                self.kept_operations,
                count(all, "operation")
            ),
        };
        if self.has_kept && !summary.clusters.is_empty() {
            text += " A start-up that it touches is told whole.";
        }
        if let Some((1.., start, length)) = self.nearest_stall {
            let (took, when) = (duration(milliseconds(length)), moment(&rfc3339(start)));
            text += &format!(" No stall is in this time; the nearest, of {took}, is at {when}.");
        }
        if self.without_node > 0 {
            let left_out = count(self.without_node, "operation");
            text += &format!(" It leaves out {left_out} whose log names no node.");
        }
        if !self.has_kept {
            summary.answer.clear();
            summary.causes.clear();
            summary.unexplained.clear();
        }
        // What the filter left out is not missing from the logs.
        (summary.verdict).retain(|finding| finding.topic != "no-blocks" || self.operations == 0);
        let (topic, lines) = (TOPIC.to_owned(), Vec::new());
        summary.verdict.insert(
            0,
            Finding {
                is_in_answer: false,
                topic,
                text,
                lines,
            },
        );
        for bootstrap in &mut summary.bootstraps {
            bootstrap.milestones.retain(|milestone| {
                let time = instant(&milestone.time);
                self.selection.overlaps(time, time)
            });
            let failed = proto::Boot::attempts(bootstrap.failed_boots());
            (bootstrap.boots).retain(|boot| self.selection.has_node(Some(&boot.node)));
            let elsewhere = failed - proto::Boot::attempts(bootstrap.failed_boots());
            summary.totals.get_or_insert_default().failed_boots -= elsewhere;
        }
    }

    fn what_there_is(&self, summary: &Summary) -> String {
        let selection = &self.selection;
        let names = [
            (
                "The slow requests",
                "client",
                &selection.client,
                &self.clients,
            ),
            (
                "The slow requests",
                "audit id",
                &selection.audit_id,
                &self.audit_ids,
            ),
            ("The logs", "node", &selection.node, &self.nodes),
            ("The logs", "pod", &selection.pod, &self.pods),
        ];
        let mut sentences = Vec::new();
        for (among, noun, wanted, nearest) in names {
            match wanted {
                None => {}
                Some(_) if nearest.is_found => {
                    sentences.push(format!(
                        "That {noun} is in the logs, but not with the other filters."
                    ));
                }
                Some(_) if nearest.names.is_empty() => {
                    sentences.push(format!("{among} name no {noun}."));
                }
                Some(_) => sentences.push(format!(
                    "{among} have no such {noun}; the nearest: {}.",
                    nearest.listed()
                )),
            }
        }
        if selection.audit_id.is_some() && !self.audit_ids.is_found {
            sentences.push(
                "To find a quicker request in an audit log or httplog, add --slower-than 0s."
                    .to_owned(),
            );
        }
        sentences.push(match summary.start.as_str() {
            "" => "The logs have no dated record.".to_owned(),
            start => format!(
                "The logs run from {} to {}.",
                moment(start),
                moment(&summary.end)
            ),
        });
        sentences.join(" ")
    }
}

/// What the times came to, unless they were typed as instants.
fn window(filter: &proto::Filter) -> String {
    let ends = [
        ("from", &filter.since, &filter.start),
        ("until", &filter.until, &filter.end),
    ];
    let meant = ends
        .into_iter()
        .filter(|(_, typed, _)| !typed.is_empty() && typed.parse::<jiff::Timestamp>().is_err())
        .map(|(word, _, time)| format!(" {word} {}", moment(time)));
    meant.collect()
}

impl proto::Filter {
    /// `--since +90s --client kubelet`
    pub(crate) fn flags(&self) -> String {
        let flags = [
            ("since", &self.since),
            ("until", &self.until),
            ("client", &self.client),
            ("audit-id", &self.audit_id),
            ("node", &self.node),
            ("pod", &self.pod),
        ];
        let set = flags.into_iter().filter(|(_, value)| !value.is_empty());
        let worded = set.map(|(flag, value)| format!("--{flag} {}", shortened(value, 80)));
        worded.collect::<Vec<_>>().join(" ")
    }

    /// `+90s` is the same filter in any log, and an instant in any spelling.
    pub(crate) fn is_same(&self, other: &proto::Filter) -> bool {
        (self.since == other.since || self.start == other.start)
            && (self.until == other.until || self.end == other.end)
            && (self.client == other.client && self.node == other.node && self.pod == other.pod)
            && self.audit_id.eq_ignore_ascii_case(&other.audit_id)
    }
}

/// The names that are most like the one asked for, until that one turns up.
#[derive(Default)]
struct Nearest {
    is_found: bool,
    names: BTreeSet<(Reverse<u32>, String)>,
}

impl Nearest {
    fn offer(&mut self, wanted: &Option<String>, name: Option<&str>, is_match: bool) {
        self.is_found |= is_match;
        let (Some(wanted), Some(name), false) = (wanted, name.map(row_name), self.is_found) else {
            return;
        };
        if self.names.iter().any(|(_, known)| known == name) {
            return;
        }
        let (wanted, lower) = (row_name(wanted).to_lowercase(), name.to_lowercase());
        let likeness = strsim::jaro_winkler(&wanted, &lower) + f64::from(lower.contains(&wanted));
        self.names
            .insert((Reverse((likeness * 1e6) as u32), name.to_owned()));
        if self.names.len() > NEAREST {
            self.names.pop_last();
        }
    }

    fn listed(&self) -> String {
        let names = self.names.iter().map(|(_, name)| name.as_str());
        names.collect::<Vec<_>>().join(", ")
    }
}
