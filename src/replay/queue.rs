//! The events of one log that have been read ahead, in time order.

use std::collections::VecDeque;

use crate::model::event::Event;
use crate::model::limits::WAITING_BYTES;

/// Stamps often step back by a line or two. Further than this, sorting is quicker.
const NEAR: usize = 32;

#[derive(Default)]
pub(super) struct Queue {
    events: VecDeque<Event>,
    text_bytes: usize,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn first(&self) -> Option<&Event> {
        self.events.front()
    }

    pub fn pop(&mut self) -> Option<Event> {
        let event = self.events.pop_front()?;
        self.text_bytes -= event.content.text_bytes();
        Some(event)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Event> {
        self.events.iter_mut()
    }

    /// Events of equal times keep their order.
    pub fn add(&mut self, fresh: impl ExactSizeIterator<Item = Event>) {
        self.events.reserve_exact(fresh.len());
        let mut is_in_order = true;
        for event in fresh {
            self.text_bytes += event.content.text_bytes();
            let latest = self.events.iter().rev().take(NEAR);
            let later = latest
                .take_while(|other| other.logged > event.logged)
                .count();
            is_in_order &= later < NEAR;
            match later {
                0 => self.events.push_back(event),
                _ => self.events.insert(self.events.len() - later, event),
            }
        }
        // One file may hold several logs, one after another.
        if !is_in_order {
            let events = self.events.make_contiguous();
            events.sort_by_cached_key(|event| event.logged);
        }
    }

    /// How many of the latest events fit in the memory allowed, if not all do.
    pub fn affordable(&self) -> Option<usize> {
        let mut bytes = 0;
        let is_too_much = |event: &Event| {
            bytes += event.content.text_bytes();
            bytes >= WAITING_BYTES
        };
        let is_full = self.text_bytes >= WAITING_BYTES;
        is_full.then(|| self.events.iter().rev().position(is_too_much))?
    }
}

#[cfg(test)]
mod tests;
