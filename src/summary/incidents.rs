//! What the verdict needs to know of incidents, however many there are.

use crate::model::finding::{Incident, IncidentKind};
use crate::model::time::{Nanos, SECOND};

/// Webhooks that are counted at a time. A further one replaces the rarest.
const WEBHOOKS: usize = 64;
/// Every member logs an election, and a frozen one does so late.
pub(super) const ECHO: Nanos = 5 * SECOND;

/// All the incidents of one name.
pub(super) struct IncidentGroup {
    /// The longest of them.
    pub example: Incident,
    pub count: u64,
    /// What it may have had before it was last replaced.
    pub uncounted: u64,
    last_end: Nanos,
}

#[derive(Default)]
pub(super) struct Digest {
    groups: Vec<IncidentGroup>,
    /// Failed calls to all webhooks, kept or not.
    pub webhook_calls: u64,
}

/// A kubelet exits again and again until it is configured, which a start-up shows as a wait.
pub(super) fn is_wait_for_installer(incident: &Incident) -> bool {
    let exit = incident.process.component.zip(incident.error.as_deref());
    exit.is_some_and(|(component, words)| component.is_unconfigured(words))
}

/// Whether each of its lines is a failed call, which the verdict counts.
pub(super) fn is_of_calls(kind: IncidentKind) -> bool {
    matches!(kind, IncidentKind::Webhook | IncidentKind::EtcdUnreachable)
}

impl Digest {
    pub fn add(&mut self, incident: &Incident) {
        let is_of_calls = is_of_calls(incident.kind);
        let count = if is_of_calls {
            incident.count.into()
        } else {
            1
        };
        let is_same = |row: &&mut IncidentGroup| {
            let example = &row.example;
            example.name == incident.name
                && is_wait_for_installer(example) == is_wait_for_installer(incident)
                && (!is_of_calls || example.attributes == incident.attributes)
        };
        let is_webhook = incident.kind == IncidentKind::Webhook;
        self.webhook_calls += if is_webhook { count } else { 0 };
        match self.groups.iter_mut().find(is_same) {
            Some(row) => {
                let is_echo = incident.kind == IncidentKind::Election
                    && incident.start <= row.last_end + ECHO;
                row.count += if is_echo { 0 } else { count };
                row.last_end = incident.end;
                if incident.end - incident.start > row.example.end - row.example.start {
                    row.example = incident.clone();
                }
            }
            None if incident.kind != IncidentKind::Install => {
                let uncounted = if is_webhook { self.make_room() } else { 0 };
                self.groups.push(IncidentGroup {
                    example: incident.clone(),
                    count,
                    uncounted,
                    last_end: incident.end,
                })
            }
            None => {}
        }
    }

    /// Drops the rarest webhook if there is no room, and returns the most calls that it can have had.
    fn make_room(&mut self) -> u64 {
        let groups = self.groups.iter().enumerate();
        let webhooks = groups.filter(|(_, group)| group.example.kind == IncidentKind::Webhook);
        let is_full = webhooks.clone().count() == WEBHOOKS;
        let counts = webhooks.map(|(index, group)| (group.count + group.uncounted, index));
        counts
            .min()
            .filter(|_| is_full)
            .map_or(0, |(calls, index)| {
                self.groups.remove(index);
                calls
            })
    }

    pub fn of_kind(&self, kind: IncidentKind) -> impl Iterator<Item = &IncidentGroup> {
        self.groups
            .iter()
            .filter(move |row| row.example.kind == kind)
    }
}
