//! Ordinary lines that tell of trouble or of work, grouped into spans.

mod saved;

use std::collections::HashSet;

use crate::model::event::{Event, Marker, Note};
use crate::model::finding::{Incident, IncidentKind, Observer};
use crate::model::id::Id;
use crate::model::limits::MARKS;
use crate::model::operation::Timing;
use crate::model::process::RunKey;
use crate::model::span::Attributes;
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos, SECOND};

/// No group of lines is held longer than this.
const LONGEST: Nanos = 10 * MINUTE;

struct OpenIncident {
    incident: Incident,
    closes: Nanos,
}

#[derive(Default)]
pub(super) struct Incidents {
    open: Vec<OpenIncident>,
    /// API groups that an apiserver has had before. It announces them again on every change.
    known_groups: HashSet<(RunKey, String)>,
}

impl Incidents {
    pub fn note(
        &mut self,
        event: &Event,
        note: &Note,
        is_in_boot: bool,
        is_settling: bool,
        tally: &mut Tally,
    ) {
        let (kind, name, quiet) = match note.marker {
            Marker::WebhookFailedOpen | Marker::WebhookFailedClosed => (
                IncidentKind::Webhook,
                ["webhook ", &note.subject].concat(),
                LONGEST,
            ),
            Marker::GroupVersion if is_settling => (
                IncidentKind::Install,
                format!("install {}", note.subject),
                30 * SECOND,
            ),
            Marker::EtcdRefused => (
                IncidentKind::EtcdUnreachable,
                "etcd refuses connections".into(),
                MINUTE,
            ),
            Marker::EtcdSilent => (
                IncidentKind::EtcdUnreachable,
                "etcd does not answer".into(),
                MINUTE,
            ),
            Marker::EtcdUnusable => (
                IncidentKind::EtcdUnreachable,
                "cannot connect to etcd".into(),
                MINUTE,
            ),
            Marker::ElectionStarted | Marker::LeaderElected | Marker::LeaderElectedRoughly
                if !is_in_boot && !note.subject.is_empty() =>
            {
                (IncidentKind::Election, "leader election".into(), MINUTE)
            }
            Marker::SlowSync => (IncidentKind::SlowSync, "slow fdatasync".into(), 0),
            Marker::Compaction => (IncidentKind::Compaction, "compaction".into(), 0),
            Marker::Defragmentation => (IncidentKind::Defragmentation, "defragmentation".into(), 0),
            Marker::Fatal if !is_in_boot => (IncidentKind::Exit, "fatal error".into(), 0),
            Marker::UnstampedFatal if !is_in_boot && note.detail.starts_with("panic") => {
                (IncidentKind::Exit, "fatal error".into(), 0)
            }
            _ => return,
        };
        let attributes = attributes(note);
        let is_same = |open: &OpenIncident| {
            open.incident.process.key == event.process.key
                && open.incident.name == name
                && open.incident.attributes == attributes
                && open.closes > open.incident.end
        };
        let index = match self.open.iter().position(is_same) {
            Some(index) => index,
            None if kind == IncidentKind::Install
                && (!self.is_new_group(event, note) || is_in_boot) =>
            {
                return;
            }
            None if self.open.len() == MARKS => {
                return tally.note(Problem::MarksFull, &event.position);
            }
            None => {
                self.open.push(OpenIncident {
                    incident: begin(kind, name, event, note),
                    closes: 0,
                });
                self.open.len() - 1
            }
        };
        let OpenIncident { incident, closes } = &mut self.open[index];
        incident.end = incident.end.max(event.logged);
        incident.count += 1;
        *closes = (incident.end + quiet).min(incident.start + LONGEST);
        match note.marker {
            Marker::LeaderElected | Marker::LeaderElectedRoughly => {
                incident
                    .attributes
                    .push(("etcd.leader", note.detail.clone().into()));
                *closes = incident.end;
                if note.marker == Marker::LeaderElected && incident.count > 1 {
                    incident.timing = Timing::Exact;
                }
            }
            _ if !note.detail.is_empty() => incident.error = Some(note.detail.clone()),
            _ => {}
        }
    }

    pub fn advance(&mut self, now: Nanos, window_open: bool, observer: &mut impl Observer) {
        for open in self.open.extract_if(.., |open| open.closes < now) {
            observer.incident(&open.incident, window_open);
        }
    }

    fn is_new_group(&mut self, event: &Event, note: &Note) -> bool {
        if self.known_groups.len() >= 4 * MARKS {
            self.known_groups
                .retain(|(run, _)| *run == event.process.key);
        }
        self.known_groups.len() < 4 * MARKS
            && self
                .known_groups
                .insert((event.process.key, note.subject.clone()))
    }
}

fn attributes(note: &Note) -> Attributes<'static> {
    let subject = || note.subject.clone().into();
    match note.marker {
        Marker::WebhookFailedOpen => vec![
            ("webhook", subject()),
            ("retrace.webhook.failed", "open".into()),
        ],
        Marker::WebhookFailedClosed => vec![
            ("webhook", subject()),
            ("retrace.webhook.failed", "closed".into()),
        ],
        Marker::GroupVersion => vec![("api-group", subject())],
        _ => Vec::new(),
    }
}

fn begin(kind: IncidentKind, name: String, event: &Event, note: &Note) -> Incident {
    Incident {
        id: Id::of("incident").id(event.id).finish(),
        kind,
        name,
        start: event.logged - note.took,
        end: event.logged,
        // First line to last says when something was seen, not how long it lasted.
        timing: if note.took > 0 || note.marker == Marker::Fatal {
            Timing::Exact
        } else {
            Timing::Inferred
        },
        count: 0,
        error: None,
        attributes: attributes(note),
        process: event.process.clone(),
        position: event.position.clone(),
    }
}
