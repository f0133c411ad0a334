//! Recognises the second copy of a record, as bundles and overlapping pastes hold them.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::model::event::{Content, Event};
use crate::model::id::Id;
use crate::model::limits::{RECENT_RECORDS, WRITERS};
use crate::model::origin::Origin;
use crate::model::process::{Process, RunKey};
use crate::model::time::Nanos;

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
        let took = match &event.content {
            Content::Note(note) => note.took,
            _ => 0,
        };
        let original = loop {
            match self.recent.get(event.id) {
                // Members write alike lines in one millisecond. The second gets an id of its own.
                Some(seen) if seen.took != took || seen.writer.is_apart_from(&event.process) => {
                    let Origin { pod, node, .. } = &event.process.origin;
                    let place = node.as_deref().or(pod.as_deref()).unwrap_or_default();
                    let id = Id::of("member").id(event.id).number(took);
                    event.id = id.text(place).finish();
                }
                Some(seen) => break &seen.writer,
                None => {
                    if let Some(original) = self.originals.get(&event.process.key) {
                        event.process = original.clone();
                    }
                    let (id, writer) = (event.id, event.process.clone());
                    self.recent.add(Seen { id, took, writer });
                    return false;
                }
            }
        };
        // Two members may write one line in the same millisecond before they have names.
        let is_proof = matches!(&event.content, Content::Operation(own) if !own.kind.is_request())
            || event.process.instance.is_some();
        if is_proof && original.key != event.process.key {
            if self.originals.len() == WRITERS {
                self.originals.clear();
            }
            self.originals.insert(event.process.key, original.clone());
        }
        true
    }
}

struct Seen {
    id: Id,
    /// A note's id leaves this out.
    took: Nanos,
    writer: Arc<Process>,
}

/// The latest records.
#[derive(Default)]
struct Recent {
    ring: Vec<Seen>,
    oldest: usize,
    /// Places in the ring. A map of whole entries would not fit in the processor's cache.
    places: HashTable<u16>,
    hasher: RandomState,
}

const _: () = assert!(RECENT_RECORDS <= 1 << u16::BITS);

impl Recent {
    fn get(&self, id: Id) -> Option<&Seen> {
        let entry = |place: &u16| &self.ring[usize::from(*place)];
        let place = self
            .places
            .find(self.hasher.hash_one(id), |place| entry(place).id == id)?;
        Some(entry(place))
    }

    fn add(&mut self, seen: Seen) {
        let Recent {
            ring,
            oldest,
            places,
            hasher,
        } = self;
        let (id, mut place) = (seen.id, ring.len());
        if place < RECENT_RECORDS {
            ring.push(seen);
        } else {
            place = std::mem::replace(oldest, (*oldest + 1) % RECENT_RECORDS);
            let forgotten = std::mem::replace(&mut ring[place], seen).id;
            let is_its = |other: &u16| usize::from(*other) == place;
            if let Ok(entry) = places.find_entry(hasher.hash_one(forgotten), is_its) {
                entry.remove();
            }
        }
        let rehash = |place: &u16| hasher.hash_one(ring[usize::from(*place)].id);
        places.insert_unique(hasher.hash_one(id), place as u16, rehash);
    }
}

#[cfg(test)]
mod tests;
