//! Whose load rose before a stall, from the audit log or httplog.

mod history;

use foldhash::HashMap;

use self::history::History;
use super::Evidence;
use crate::model::cause::{FaultMatch, Inference};
use crate::model::finding::{PlacedOperation, Stall};
use crate::model::limits::LOAD_NAMES;
use crate::model::load::{BySource, Load};
use crate::model::process::Site;
use crate::model::program::Layer;
use crate::model::saved::proto;
use crate::model::time::{Nanos, SECOND};

/// A copy of a request is recognised until another request takes its place among these.
const REMEMBERED: usize = 1 << 16;
/// A rise before a shorter stall did no harm worth a cause.
const HARMFUL: Nanos = SECOND / 2;
/// Any apiserver bears fewer requests a second than this, unless they are costly lists.
const HEAVY: f64 = 30.0;

#[derive(Default)]
pub(super) struct Histories {
    all: History,
    /// When it is full, the rarer half is forgotten.
    clients: HashMap<String, History>,
    fingerprints: Vec<u64>,
}

pub(super) type Loads = BySource<Histories>;

impl Histories {
    pub fn save(&self) -> proto::Load {
        proto::Load {
            all: Some(self.all.save()),
            clients: self
                .clients
                .iter()
                .map(|(name, history)| (name.clone(), history.save()))
                .collect(),
        }
    }

    pub fn restore(saved: &proto::Load) -> Histories {
        let clients = saved.clients.iter().take(LOAD_NAMES);
        Histories {
            all: saved.all.as_ref().map(History::restore).unwrap_or_default(),
            clients: clients
                .map(|(name, history)| (name.clone(), History::restore(history)))
                .collect(),
            fingerprints: Vec::new(),
        }
    }
}

impl Evidence {
    /// Also takes second copies out of `load`, whose event has this time.
    pub fn count(&mut self, load: &mut Load, time: Nanos) {
        let Histories {
            all,
            clients,
            fingerprints,
        } = self.loads.of(load);
        fingerprints.resize(REMEMBERED, 0);
        load.retain(|sample, client| {
            let place = &mut fingerprints[sample.fingerprint as usize % REMEMBERED];
            if std::mem::replace(place, sample.fingerprint) == sample.fingerprint {
                return false;
            }
            let (start, end) = sample.times(time);
            all.add(sample, start, end);
            match clients.get_mut(client) {
                Some(history) => history.add(sample, start, end),
                None => admit(clients, client).add(sample, start, end),
            }
            true
        });
    }

    pub(super) fn read_load(&mut self, stall: &mut Stall, operations: &[PlacedOperation]) {
        let (_, Histories { all, clients, .. }) = self.loads.fuller(|one| one.all.total);
        let clients = clients
            .iter()
            .map(|(name, history)| (name.as_str(), history));
        stall.load_before = history::rises((stall.start, stall.end), all, clients);
        let length = stall.end - stall.start;
        let rises = stall.load_before.iter().flat_map(|load| &load.rises);
        for rise in rises.filter(|rise| {
            length >= HARMFUL && (rise.per_second >= HEAVY || rise.listing >= 10 * SECOND)
        }) {
            let members = stall.members.iter().map(|&member| &operations[member]);
            let is_own = |placed: &PlacedOperation| placed.client() == Some(&rise.client);
            let Some(placed) =
                members.max_by_key(|placed| (is_own(placed), placed.operation.duration()))
            else {
                continue;
            };
            let who = self
                .rules
                .program_of(&placed.process)
                .unwrap_or(self.rules.unnamed(Layer::Api));
            let quote = format!(
                "{}: {} requests a second before the stall, and usually {}",
                rise.client, rise.per_second, rise.usual_per_second
            );
            let line = FaultMatch::inferred(
                self.rules.inferred(Inference::LoadRose),
                who,
                &rise.client,
                length,
                &quote,
            );
            self.extend(
                &line,
                &Site::of(&placed.process),
                &placed.position,
                stall.end,
            );
        }
    }
}

fn admit<'a>(clients: &'a mut HashMap<String, History>, client: &str) -> &'a mut History {
    if clients.len() == LOAD_NAMES {
        let mut totals: Vec<u64> = clients.values().map(|history| history.total).collect();
        let median = *totals.select_nth_unstable(LOAD_NAMES / 2).1;
        clients.retain(|_, history| history.total > median);
    }
    clients.entry(client.to_owned()).or_default()
}
