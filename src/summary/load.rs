//! Counts every request of the audit log or of httplog, by client and by resource.

mod traffic;
mod words;

use foldhash::HashMap;

use self::traffic::Traffic;
use super::proto;
use super::units::milliseconds;
use crate::model::event::Event;
use crate::model::limits::LOAD_NAMES;
use crate::model::load::{BySource, Load, LoadBefore, Sample};
use crate::model::order::Order;
use crate::model::request::row_name;
use crate::model::selection::Selection;
use crate::model::time::{Nanos, SECOND};

const LISTED: usize = 20;
const OTHERS: &str = "(others)";

#[derive(Default)]
pub(super) struct Loads(BySource<Counts>);

#[derive(Default)]
struct Counts {
    all: Traffic,
    clients: Table,
    resources: Table,
    /// The earliest start and the latest end.
    range: Option<(Nanos, Nanos)>,
}

/// When it is full, the rarer half of its names is added up as `OTHERS`.
#[derive(Default)]
struct Table {
    rows: HashMap<String, Traffic>,
    others: Traffic,
}

impl Loads {
    pub fn add(&mut self, load: &Load, event: &Event, selection: &Selection) {
        if selection.audit_id.is_some() || !selection.has_node(event.process.node()) {
            return;
        }
        let counts = self.0.of(load);
        let wanted = selection.client.as_deref().map(row_name);
        for (sample, client, resource) in load.samples() {
            let (start, end) = sample.times(event.logged);
            if selection.overlaps(start, end) && wanted.is_none_or(|wanted| wanted == client) {
                counts.all.add(sample);
                counts.clients.add(client, sample);
                counts.resources.add(resource, sample);
                let (first, last) = counts.range.unwrap_or((start, end));
                counts.range = Some((first.min(start), last.max(end)));
            }
        }
    }

    pub fn finish(&self) -> Option<proto::Load> {
        let (source, counts) = self.0.fuller(|counts| counts.all.requests);
        let (first, last) = counts.range?;
        let length = (last - first).max(SECOND);
        Some(proto::Load {
            source: source.to_owned(),
            duration_ms: milliseconds(length),
            all: Some(counts.all.describe("(all)", length)),
            clients: counts.clients.top(length),
            resources: counts.resources.top(length),
        })
    }
}

impl From<&LoadBefore> for proto::LoadBefore {
    fn from(load: &LoadBefore) -> proto::LoadBefore {
        let rises = load.rises.iter().map(|rise| proto::Rise {
            client: rise.client.clone(),
            per_second: rise.per_second,
            usual_per_second: rise.usual_per_second,
            listing_ms: milliseconds(rise.listing),
        });
        proto::LoadBefore {
            per_second: load.per_second,
            usual_per_second: load.usual_per_second,
            rises: rises.collect(),
        }
    }
}

impl Table {
    fn add(&mut self, name: &str, sample: Sample) {
        if let Some(row) = self.rows.get_mut(name) {
            return row.add(sample);
        }
        if self.rows.len() == LOAD_NAMES {
            let mut counts: Vec<u64> = self.rows.values().map(|row| row.requests).collect();
            let median = *counts.select_nth_unstable(LOAD_NAMES / 2).1;
            for (_, rare) in self.rows.extract_if(|_, row| row.requests <= median) {
                self.others.merge(&rare);
            }
        }
        self.rows.entry(name.to_owned()).or_default().add(sample);
    }

    /// The busiest, then all the others as one.
    fn top(&self, length: Nanos) -> Vec<proto::Traffic> {
        let mut rows = Vec::from_iter(self.rows.iter().map(|(name, row)| (name.as_str(), row)));
        rows.order_by_key(|(name, traffic)| (std::cmp::Reverse(traffic.requests), *name));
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
