//! The data from which the script draws the timeline. Times are milliseconds since the epoch.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::marks::{Mark, Marks, epoch_ms};
use super::request::Request;
use super::stall::Stall;
use super::{Requests, row, words};
use crate::model::excerpt::Excerpt;
use crate::model::finding::IncidentKind;
use crate::model::harmless::Harmless;
use crate::summary::health::HEALTHY;
use crate::summary::proto::{Boot, Filter, Incident, Milestone, Summary};
use crate::summary::units::milliseconds;

/// Boots, and again milestones.
pub(super) const MARKS: usize = 300;

#[derive(Serialize)]
pub(super) struct Timeline {
    start: f64,
    end: f64,
    origin: f64,
    /// That of the command line.
    filter: Option<Filter>,
    /// To be left off the lines of operations.
    folder: String,
    marks: Vec<Mark>,
    /// Slowest first.
    requests: Vec<Request>,
    /// The next slowest, packed.
    rows: String,
    /// Start, length and count of the operations that are left out.
    left_out: Vec<(f64, f64, u64)>,
    /// What time can go to, in words.
    causes: BTreeMap<&'static str, &'static str>,
    /// The text of cited lines.
    quotes: BTreeMap<String, String>,
}

/// Adds what no chart has added.
pub(super) fn add_marks(summary: &Summary, requests: &Requests, marks: &mut Marks<'_>) {
    let boots = summary.boots().take(MARKS).map(boot);
    let events = (summary.distinct_incidents()).map(|one| event(one, summary.health == HEALTHY));
    let milestones = summary
        .milestones()
        .take(MARKS)
        .chain(&summary.milestones)
        .map(milestone);
    let stalls = requests.stalls.iter().map(stall);
    for mark in boots.chain(events).chain(milestones).chain(stalls) {
        marks.add(mark);
    }
}

impl Timeline {
    /// `quote` finds the text of the lines that the page cites.
    pub fn new(
        summary: &Summary,
        requests: Requests,
        marks: Marks<'_>,
        quote: impl FnOnce(&BTreeSet<String>) -> Vec<Excerpt>,
    ) -> Timeline {
        let mut citations = marks.citations;
        let whole = requests.whole.into_vec();
        for line in whole.iter().filter_map(|one| one.row.refusal.as_ref()) {
            citations.cite(line);
        }
        let width = requests.left_out.width;
        let bucket = |(index, count)| (milliseconds(index * width), milliseconds(width), count);
        Timeline {
            start: epoch_ms(&summary.start),
            end: epoch_ms(&summary.end),
            origin: marks.origin,
            filter: summary.filter.clone(),
            folder: Harmless(citations.folder).to_string(),
            marks: marks.all,
            requests: whole,
            rows: row::pack(&requests.rows.into_vec()),
            left_out: requests.left_out.counts.into_iter().map(bucket).collect(),
            causes: words::CAUSES.into(),
            quotes: citations.quotes(quote),
        }
    }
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

fn boot(boot: &Boot) -> Mark {
    let name = words::name(format!("{} {}", boot.component, boot.instance).trim_end());
    Mark {
        kind: "boot",
        lane: "Boots",
        name: words::with_outcome(&name, &boot.outcome),
        start: Some(epoch_ms(&boot.start)),
        length: boot.duration_ms,
        look: format!("boot {} {}", boot.outcome, boot.timing),
        line: boot.last_line.clone(),
        remark: words::name(&match boot.node.as_str() {
            node if node.is_empty() || node == boot.instance => boot.version.clone(),
            node => format!("{} on {node}", boot.version)
                .trim_start()
                .to_owned(),
        }),
        error: words::value(&boot.error),
        ..Mark::default()
    }
}

fn stall(stall: &Stall) -> Mark {
    Mark {
        kind: "stall",
        lane: "Stalls",
        name: "stall".to_owned(),
        start: Some(milliseconds(stall.start)),
        length: milliseconds(stall.length),
        look: "stall inferred".to_owned(),
        line: stall.line.clone(),
        remark: stall.caught.clone(),
        stall: Some(stall.number),
        ..Mark::default()
    }
}

/// In a healthy cluster its error did no harm, and so is not red.
fn event(incident: &Incident, is_healthy: bool) -> Mark {
    let lane = if is_of_etcd(incident) {
        "etcd events"
    } else {
        "Events"
    };
    let state = if incident.error.is_empty() || is_healthy {
        ""
    } else {
        "failed"
    };
    Mark {
        kind: "event",
        lane,
        name: words::name(&incident.name),
        start: Some(epoch_ms(&incident.start)),
        length: incident.duration_ms,
        look: format!("event {state} {}", incident.timing),
        line: incident.line.clone(),
        error: words::value(&incident.error),
        callers: (incident.kind == IncidentKind::Webhook.name())
            .then(|| words::name(&incident.name.replace(' ', ":"))),
        ..Mark::default()
    }
}

fn milestone(milestone: &Milestone) -> Mark {
    Mark {
        kind: "milestone",
        lane: "Milestones",
        name: words::name(&milestone.name),
        start: Some(epoch_ms(&milestone.time)),
        look: "milestone".to_owned(),
        line: milestone.line.clone(),
        ..Mark::default()
    }
}
