//! The tables as they are without the script, which counts some of them again for what is in view.

use super::citation::Citation;
use super::marks::{HOUR_MS, Mark, Marks, clock};
use super::timeline::MARKS;
use super::words;
use crate::model::order::Order;
use crate::summary::proto::{Count, Share, Summary, Traffic};
use crate::summary::units::{between, duration};

const STALL_ROWS: usize = 20;
const EVENT_ROWS: usize = 200;

pub(super) struct Tables {
    /// What they count: `the whole log`, or what a filter kept of it.
    pub whole: &'static str,
    pub rankings: Vec<Ranking>,
    pub shares: Vec<(&'static str, f64)>,
    /// Requests of any speed, by client and by resource: a title, and each name with its cells.
    pub load: Vec<(&'static str, Vec<LoadRow>)>,
    /// The longest, longest first.
    pub stalls: Moments,
    /// Incidents and milestones, by time.
    pub events: Moments,
}

type LoadRow = (String, [String; Traffic::HEADINGS.len()]);

pub(super) struct Ranking {
    pub title: &'static str,
    /// The field of an operation that its rows filter by.
    pub field: &'static str,
    pub rows: Vec<Layer>,
}

pub(super) struct Layer {
    pub name: String,
    pub operations: u64,
    pub slowest: String,
}

pub(super) struct Moments {
    /// Which of how many are listed.
    pub scope: String,
    pub rows: Vec<Moment>,
}

/// A row that the timeline can zoom to.
pub(super) struct Moment {
    /// That of its mark.
    pub id: String,
    pub when: String,
    pub took: String,
    pub what: String,
    pub error: String,
    pub look: String,
    pub citation: Citation,
}

impl Tables {
    pub fn new(summary: &Summary, marks: &Marks<'_>) -> Tables {
        let is_long_log = between(&summary.start, &summary.end) > HOUR_MS;
        let whole = (summary.filter.as_ref()).map_or("the whole log", |_| "all that was kept");
        let row = |mark: &&Mark| Moment {
            id: mark.id.clone(),
            when: match mark.start.unwrap_or_default() {
                start if is_long_log => clock(start, "%F %T UTC"),
                start => marks.when(start),
            },
            took: if mark.length > 0.0 {
                duration(mark.length)
            } else {
                String::new()
            },
            what: mark.stall.map_or(&mark.name, |_| &mark.remark).clone(),
            error: mark.error.clone(),
            look: mark.look.clone(),
            citation: Citation::new(mark.line.clone()),
        };
        let moments = |listed: &[&Mark], all: u64| Moments {
            scope: match listed.len() as u64 {
                some if some < all => format!("{some} of {all} in {whole}"),
                _ => format!("in {whole}"),
            },
            rows: listed.iter().map(row).collect(),
        };
        let drawn = |kind| {
            (marks.all.iter()).filter(move |mark| mark.kind == kind && !mark.lane.is_empty())
        };
        let totals = summary.totals.unwrap_or_default();
        let stalls = moments(
            &Vec::from_iter(drawn("stall").take(STALL_ROWS)),
            totals.stalls,
        );
        let mut events = Vec::from_iter(drawn("event").chain(drawn("milestone")));
        let unlisted = totals.incidents - summary.incidents.len() as u64;
        let all = events.len() as u64 + unlisted + summary.milestones().skip(MARKS).count() as u64;
        events.truncate(EVENT_ROWS);
        events.order_by(|a, b| {
            a.start
                .unwrap_or_default()
                .total_cmp(&b.start.unwrap_or_default())
        });
        let events = moments(&events, all);
        let rankings = [
            ranking("Client", "client", &summary.clients),
            ranking("Resource", "resource", &summary.resources),
        ];
        let load = summary
            .load
            .iter()
            .flat_map(|load| [("Client", &load.clients), ("Resource", &load.resources)]);
        let load_row = |row: &Traffic| (words::name(&row.name), row.cells());
        Tables {
            whole,
            load: load
                .map(|(title, rows)| (title, rows.iter().map(load_row).collect()))
                .collect(),
            rankings: rankings.into_iter().flatten().collect(),
            shares: summary.attribution.iter().filter_map(share).collect(),
            stalls,
            events,
        }
    }
}

fn ranking(title: &'static str, field: &'static str, counts: &[Count]) -> Option<Ranking> {
    let rank = |row: &Count| Layer {
        name: words::name(&row.name),
        operations: row.operations,
        slowest: duration(row.slowest_ms),
    };
    (!counts.is_empty()).then(|| Ranking {
        title,
        field,
        rows: counts.iter().map(rank).collect(),
    })
}

fn share(share: &Share) -> Option<(&'static str, f64)> {
    let (_, cause) = words::CAUSES.iter().find(|(id, _)| *id == share.cause)?;
    (share.percent > 0.0).then_some((cause, share.percent))
}
