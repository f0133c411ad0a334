//! The data from which the script draws the timeline. Times are milliseconds since the epoch.

use serde::Serialize;

use super::request::Request;
use super::{Cluster, words};
use crate::model::finding::IncidentKind;
use crate::model::time::Nanos;
use crate::summary::proto::{Boot, Incident, Milestone};
use crate::summary::units::{instant, milliseconds, rfc3339};

/// Boots, and again milestones.
pub(super) const MARKS: usize = 300;

#[derive(Serialize)]
pub(super) struct Timeline<'a> {
    start: f64,
    end: f64,
    /// Left off every cited line.
    folder: &'a str,
    boots: Vec<Mark>,
    stalls: Vec<Mark>,
    etcd_events: Vec<Mark>,
    other_events: Vec<Mark>,
    milestones: Vec<Mark>,
    /// Slowest first.
    requests: Vec<&'a Request>,
    /// Start, length and count of all operations, if `requests` lacks some.
    activity: Vec<(f64, f64, u64)>,
}

#[derive(Serialize)]
struct Mark {
    name: String,
    start: f64,
    length: f64,
    /// Classes of the style sheet.
    look: String,
}

impl<'a> Timeline<'a> {
    pub fn new(Cluster { summary, requests }: &'a Cluster, folder: &'a str) -> Timeline<'a> {
        let events = |of_etcd: bool| {
            let meant = summary
                .incidents
                .iter()
                .filter(|incident| is_of_etcd(incident) == of_etcd);
            meant.map(event).collect()
        };
        let activity = &requests.activity;
        let buckets = activity.counts.iter().filter(|_| requests.floor.is_some());
        Timeline {
            start: epoch_ms(&summary.start),
            end: epoch_ms(&summary.end),
            folder,
            boots: summary.boots().take(MARKS).map(boot).collect(),
            stalls: requests.stalls().map(stall).collect(),
            etcd_events: events(true),
            other_events: events(false),
            milestones: summary.milestones().take(MARKS).map(milestone).collect(),
            requests: requests.kept().collect(),
            activity: buckets
                .map(|(bucket, count)| {
                    (
                        milliseconds(bucket * activity.width),
                        milliseconds(activity.width),
                        *count,
                    )
                })
                .collect(),
        }
    }
}

pub(super) fn epoch_ms(time: &str) -> f64 {
    milliseconds(instant(time))
}

fn is_of_etcd(incident: &Incident) -> bool {
    use IncidentKind::{Compaction, Defragmentation, Election, EtcdUnreachable, SlowSync};
    let kinds = [
        EtcdUnreachable,
        Election,
        SlowSync,
        Compaction,
        Defragmentation,
    ];
    kinds
        .map(IncidentKind::name)
        .contains(&incident.kind.as_str())
}

fn mark(name: &str, start: &str, length: f64, look: impl Into<String>) -> Mark {
    Mark {
        name: words::name(name),
        start: epoch_ms(start),
        length,
        look: look.into(),
    }
}

fn boot(boot: &Boot) -> Mark {
    let name = match boot.outcome.as_str() {
        "ready" => boot.component.clone(),
        outcome => format!("{}: {outcome}", boot.component),
    };
    mark(
        &name,
        &boot.start,
        boot.duration_ms,
        format!("boot {} {}", boot.outcome, boot.timing),
    )
}

fn stall((length, start): (Nanos, Nanos)) -> Mark {
    mark(
        "stall",
        &rfc3339(start),
        milliseconds(length),
        "stall inferred",
    )
}

fn event(incident: &Incident) -> Mark {
    let state = if incident.error.is_empty() {
        ""
    } else {
        "failed"
    };
    let look = format!("event {state} {}", incident.timing);
    mark(&incident.name, &incident.start, incident.duration_ms, look)
}

fn milestone(milestone: &Milestone) -> Mark {
    mark(&milestone.name, &milestone.time, 0.0, "milestone")
}
