//! Counts every request of the audit log or of httplog, by client and by resource.

mod history;
mod traffic;
mod words;

use foldhash::HashMap;

use self::history::History;
use self::traffic::Traffic;
use super::proto;
use super::units::milliseconds;
use crate::model::event::Event;
use crate::model::finding::Stall;
use crate::model::load::{Load, Sample};
use crate::model::operation::OperationKind;
use crate::model::request::row_name;
use crate::model::selection::Selection;
use crate::model::time::{Nanos, SECOND};

/// Clients name themselves, so there can be any number. This many are counted at a time.
const NAMES: usize = 512;
const LISTED: usize = 20;
const OTHERS: &str = "(others)";
/// A copy of a request is recognised until another request takes its place among these.
const REMEMBERED: usize = 1 << 16;

/// The audit log and httplog describe the same requests, so each is counted apart.
#[derive(Default)]
pub(super) struct Loads {
    audit: Counts,
    httplog: Counts,
}

#[derive(Default)]
struct Counts {
    all: Row,
    clients: Table,
    resources: Table,
    /// The earliest start and the latest end.
    range: Option<(Nanos, Nanos)>,
    fingerprints: Vec<u64>,
}

#[derive(Default)]
struct Row {
    traffic: Traffic,
    /// Empty for a resource.
    history: History,
}

/// When it is full, the rarer half of its names is added up as `OTHERS`.
#[derive(Default)]
struct Table {
    rows: HashMap<String, Row>,
    others: Traffic,
}

impl Loads {
    pub fn add(&mut self, load: &Load, event: &Event, selection: &Selection) {
        let is_kept = |client: &str, start, end| {
            selection.audit_id.is_none()
                && (selection.client.as_deref()).is_none_or(|wanted| row_name(wanted) == client)
                && selection.overlaps(start, end)
                && selection.has_node(event.process.node())
        };
        let counts = match load.source {
            OperationKind::Audit => &mut self.audit,
            _ => &mut self.httplog,
        };
        for (sample, client, resource) in load.samples() {
            let end = event.logged + sample.end;
            let start = end - sample.duration.unwrap_or(0);
            if !counts.is_copy(sample) {
                counts.add(
                    sample,
                    is_kept(client, start, end),
                    (start, end),
                    client,
                    resource,
                );
            }
        }
    }

    /// The one that saw more: an audit policy may leave requests out.
    fn fuller(&self) -> (&'static str, &Counts) {
        if self.httplog.all.history.total > self.audit.all.history.total {
            ("httplog", &self.httplog)
        } else {
            ("audit", &self.audit)
        }
    }

    /// The clients whose load rose before it, if the log reaches far enough back to tell.
    pub fn before(&self, stall: &Stall) -> Option<proto::LoadBefore> {
        let counts = self.fuller().1;
        let clients = counts.clients.rows.iter();
        history::rises(
            (stall.start, stall.end),
            &counts.all.history,
            clients.map(|(name, row)| (name.as_str(), &row.history)),
        )
    }

    pub fn finish(&self) -> Option<proto::Load> {
        let (source, counts) = self.fuller();
        let (first, last) = counts.range?;
        let length = (last - first).max(SECOND);
        Some(proto::Load {
            source: source.to_owned(),
            duration_ms: milliseconds(length),
            all: Some(counts.all.traffic.describe("(all)", length)),
            clients: counts.clients.top(length),
            resources: counts.resources.top(length),
        })
    }
}

impl Counts {
    fn is_copy(&mut self, sample: Sample) -> bool {
        self.fingerprints.resize(REMEMBERED, 0);
        let place = &mut self.fingerprints[sample.fingerprint as usize % REMEMBERED];
        std::mem::replace(place, sample.fingerprint) == sample.fingerprint
    }

    /// A request that a filter left out still shows what came before a stall.
    fn add(
        &mut self,
        sample: Sample,
        is_kept: bool,
        (start, end): (Nanos, Nanos),
        client: &str,
        resource: &str,
    ) {
        let count = |row: &mut Row| {
            row.history.add(sample, start, end);
            if is_kept {
                row.traffic.add(sample);
            }
        };
        count(&mut self.all);
        self.clients.update(
            if client.is_empty() {
                "(no user agent)"
            } else {
                client
            },
            count,
        );
        if is_kept {
            self.resources
                .update(resource, |row| row.traffic.add(sample));
            let (first, last) = self.range.unwrap_or((start, end));
            self.range = Some((first.min(start), last.max(end)));
        }
    }
}

impl Table {
    fn update(&mut self, name: &str, change: impl FnOnce(&mut Row)) {
        if let Some(row) = self.rows.get_mut(name) {
            return change(row);
        }
        if self.rows.len() == NAMES {
            let weight = |row: &Row| (row.traffic.requests, row.history.total);
            let mut weights: Vec<_> = self.rows.values().map(weight).collect();
            let median = *weights.select_nth_unstable(NAMES / 2).1;
            for (_, rare) in self.rows.extract_if(|_, row| weight(row) <= median) {
                self.others.merge(&rare.traffic);
            }
        }
        change(self.rows.entry(name.to_owned()).or_default());
    }

    /// The busiest, then all the others as one.
    fn top(&self, length: Nanos) -> Vec<proto::Traffic> {
        let mut rows = Vec::from_iter(
            self.rows
                .iter()
                .map(|(name, row)| (name.as_str(), &row.traffic)),
        );
        rows.sort_by_key(|(name, traffic)| (std::cmp::Reverse(traffic.requests), *name));
        let mut others = self.others.clone();
        rows.drain(LISTED.min(rows.len())..)
            .for_each(|(_, traffic)| others.merge(traffic));
        rows.push((OTHERS, &others));
        rows.retain(|(_, traffic)| traffic.requests > 0);
        rows.iter()
            .map(|(name, traffic)| traffic.describe(name, length))
            .collect()
    }
}
