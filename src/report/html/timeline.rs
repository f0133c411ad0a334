//! The data from which the script draws the timeline. Times are milliseconds since the epoch.

use std::collections::BTreeMap;

use serde::Serialize;

use super::citation::Citations;
use super::request::Request;
use super::stall::Stall;
use super::{Requests, row, startup_marks, words};
use crate::model::finding::IncidentKind;
use crate::model::harmless::Harmless;
use crate::summary::proto::{Boot, Filter, Incident, Milestone, Summary};
use crate::summary::units::{instant, milliseconds};

/// Boots, and again milestones.
pub(super) const MARKS: usize = 300;

#[derive(Serialize)]
pub(super) struct Timeline {
    start: f64,
    end: f64,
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
    pub quotes: BTreeMap<String, String>,
}

/// Anything on the timeline but an operation. The script draws it in its lane, finds it by its
/// words, and opens it by `kind:line` in the address, whatever its kind.
#[derive(Default, Serialize)]
pub(super) struct Mark {
    pub kind: &'static str,
    /// In place of `kind:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub lane: String,
    pub name: String,
    pub start: f64,
    pub length: f64,
    /// Classes of the style sheet.
    pub look: String,
    pub line: String,
    pub remark: String,
    pub error: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall: Option<u64>,
}

impl Timeline {
    pub fn new(summary: &Summary, requests: Requests, citations: &mut Citations<'_>) -> Timeline {
        let boots = summary.boots().take(MARKS).map(boot);
        let events = summary.distinct_incidents().map(event);
        let milestones = summary.milestones().take(MARKS).map(milestone);
        let mut marks: Vec<Mark> = boots.chain(events).chain(milestones).collect();
        for mark in &mut marks {
            mark.line = citations.cite(&mark.line).line;
        }
        marks.extend(startup_marks::marks(summary, citations));
        let stalls = requests.stalls.iter();
        marks.extend(stalls.map(|one| stall(one, citations)));
        let mut whole = requests.whole.into_vec();
        for line in whole.iter_mut().filter_map(|one| one.refusal.as_mut()) {
            *line = citations.cite(line).line;
        }
        let width = requests.left_out.width;
        let bucket = |(index, count)| (milliseconds(index * width), milliseconds(width), count);
        Timeline {
            start: epoch_ms(&summary.start),
            end: epoch_ms(&summary.end),
            filter: summary.filter.clone(),
            folder: Harmless(citations.folder).to_string(),
            marks,
            requests: whole,
            rows: row::pack(&requests.rows.into_vec()),
            left_out: requests.left_out.counts.into_iter().map(bucket).collect(),
            causes: words::CAUSES.into(),
            quotes: BTreeMap::new(),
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

fn boot(boot: &Boot) -> Mark {
    let name = words::name(format!("{} {}", boot.component, boot.instance).trim_end());
    Mark {
        kind: "boot",
        lane: "Boots".to_owned(),
        name: match boot.outcome.as_str() {
            "ready" => name,
            "unknown" => format!("{name}: not seen ready"),
            outcome => format!("{name}: {outcome}"),
        },
        start: epoch_ms(&boot.start),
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

fn stall(stall: &Stall, citations: &Citations<'_>) -> Mark {
    Mark {
        kind: "stall",
        lane: "Stalls".to_owned(),
        name: "stall".to_owned(),
        start: milliseconds(stall.start),
        length: milliseconds(stall.length),
        look: "stall inferred".to_owned(),
        line: citations.key(&stall.line),
        remark: stall.caught.clone(),
        stall: Some(stall.number),
        ..Mark::default()
    }
}

fn event(incident: &Incident) -> Mark {
    let lane = if is_of_etcd(incident) {
        "etcd events"
    } else {
        "Events"
    };
    let state = if incident.error.is_empty() {
        ""
    } else {
        "failed"
    };
    Mark {
        kind: "event",
        lane: lane.to_owned(),
        name: words::name(&incident.name),
        start: epoch_ms(&incident.start),
        length: incident.duration_ms,
        look: format!("event {state} {}", incident.timing),
        line: incident.line.clone(),
        error: words::value(&incident.error),
        ..Mark::default()
    }
}

fn milestone(milestone: &Milestone) -> Mark {
    Mark {
        kind: "milestone",
        lane: "Milestones".to_owned(),
        name: words::name(&milestone.name),
        start: epoch_ms(&milestone.time),
        look: "milestone".to_owned(),
        line: milestone.line.clone(),
        ..Mark::default()
    }
}
