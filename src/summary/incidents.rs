//! What the verdict needs to know of incidents, however many there are.

use crate::model::finding::{Incident, IncidentKind};
use crate::model::time::{Nanos, SECOND};

/// Distinct webhooks, and other distinct kinds, that are kept.
const ROWS: usize = 64;
/// Every member logs an election, and a frozen one does so late.
pub(super) const ECHO: Nanos = 5 * SECOND;

/// All the incidents of one name.
pub(super) struct IncidentGroup {
    /// The longest of them.
    pub example: Incident,
    pub count: u64,
    last_end: Nanos,
}

#[derive(Default)]
pub(super) struct Digest(Vec<IncidentGroup>);

impl Digest {
    pub fn add(&mut self, incident: &Incident) {
        let is_of_calls = matches!(
            incident.kind,
            IncidentKind::Webhook | IncidentKind::EtcdUnreachable
        );
        let count = if is_of_calls {
            incident.count.into()
        } else {
            1
        };
        let is_same = |row: &&mut IncidentGroup| {
            let example = &row.example;
            example.name == incident.name
                && (!is_of_calls || example.attributes == incident.attributes)
        };
        let has_room = self.0.len() < ROWS || incident.kind != IncidentKind::Webhook;
        match self.0.iter_mut().find(is_same) {
            Some(row) => {
                let is_echo = incident.kind == IncidentKind::Election
                    && incident.start <= row.last_end + ECHO;
                row.count += if is_echo { 0 } else { count };
                row.last_end = incident.end;
                if incident.end - incident.start > row.example.end - row.example.start {
                    row.example = incident.clone();
                }
            }
            None if has_room && incident.kind != IncidentKind::Install => {
                self.0.push(IncidentGroup {
                    example: incident.clone(),
                    count,
                    last_end: incident.end,
                })
            }
            None => {}
        }
    }

    pub fn of_kind(&self, kind: IncidentKind) -> impl Iterator<Item = &IncidentGroup> {
        self.0.iter().filter(move |row| row.example.kind == kind)
    }
}
