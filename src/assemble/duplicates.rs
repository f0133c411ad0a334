//! Recognises the second copy of a record, as bundles and overlapping pastes hold them.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::model::event::{Content, Event};
use crate::model::id::Id;
use crate::model::limits::{RECENT_RECORDS, WRITERS};
use crate::model::process::{Process, RunKey};

#[derive(Default)]
pub(super) struct Duplicates {
    recent: Recent,
    /// The process that each copy is a copy of. A copy may go on after the original ends.
    originals: HashMap<RunKey, Arc<Process>>,
}

impl Duplicates {
    /// If the event is no copy but its log is one, it is credited to the original's process.
    pub fn is_copy(&mut self, event: &mut Event) -> bool {
        if matches!(event.content, Content::Heartbeat) {
            return false;
        }
        let Some(original) = self.recent.writer_of(event.id) else {
            if let Some(original) = self.originals.get(&event.process.key) {
                event.process = original.clone();
            }
            self.recent.add(event.id, event.process.clone());
            return false;
        };
        // Two members may write one line in the same millisecond before they have names.
        let is_proof =
            matches!(event.content, Content::Operation(_)) || event.process.instance.is_some();
        if is_proof && original.key != event.process.key {
            if self.originals.len() == WRITERS {
                self.originals.clear();
            }
            self.originals.insert(event.process.key, original.clone());
        }
        true
    }
}

/// The latest records, each with its writer.
#[derive(Default)]
struct Recent {
    ring: Vec<(Id, Arc<Process>)>,
    oldest: usize,
    /// Places in the ring. A map of whole entries would not fit in the processor's cache.
    places: HashTable<u16>,
    hasher: RandomState,
}

const _: () = assert!(RECENT_RECORDS <= 1 << u16::BITS);

impl Recent {
    fn writer_of(&self, id: Id) -> Option<&Arc<Process>> {
        let entry = |place: &u16| &self.ring[usize::from(*place)];
        let place = self
            .places
            .find(self.hasher.hash_one(id), |place| entry(place).0 == id)?;
        Some(&entry(place).1)
    }

    fn add(&mut self, id: Id, writer: Arc<Process>) {
        let Recent {
            ring,
            oldest,
            places,
            hasher,
        } = self;
        let mut place = ring.len();
        if place < RECENT_RECORDS {
            ring.push((id, writer));
        } else {
            place = std::mem::replace(oldest, (*oldest + 1) % RECENT_RECORDS);
            let (forgotten, _) = std::mem::replace(&mut ring[place], (id, writer));
            let is_its = |other: &u16| usize::from(*other) == place;
            if let Ok(entry) = places.find_entry(hasher.hash_one(forgotten), is_its) {
                entry.remove();
            }
        }
        let rehash = |place: &u16| hasher.hash_one(ring[usize::from(*place)].0);
        places.insert_unique(hasher.hash_one(id), place as u16, rehash);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::note;

    #[test]
    fn exactly_the_latest_records_are_remembered() {
        let mut duplicates = Duplicates::default();
        let mut is_copy = |number| duplicates.is_copy(&mut note(number, 0, ""));
        let (kept, all) = (RECENT_RECORDS as u32, 3 * RECENT_RECORDS as u32 + 7);
        assert!(!(0..all).any(&mut is_copy));
        assert!((all - kept..all).all(&mut is_copy));
        assert!(!is_copy(all - kept - 1));
    }
}
