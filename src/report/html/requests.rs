//! Keeps the slowest operations and the longest stalls of a replay, as many as fit in the page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::activity::Activity;
use super::request::Request;
use crate::model::finding::{BootWindow, Burst, Incident, Joined, Observer};
use crate::model::time::Nanos;

/// The rest of a page takes less than 2 MB, which keeps the whole under 5 MB.
const PAGE_BYTES: usize = 3_000_000;
/// Each is an element of the timeline, and a browser slows down with their number.
const OPERATIONS: usize = 2000;
const STALLS: usize = 500;

pub(crate) struct Requests {
    /// Slowest first, and among equals the earliest. Each has its size.
    kept: BTreeMap<(Reverse<Nanos>, u64), (Request, usize)>,
    bytes: usize,
    budget: usize,
    offered: u64,
    /// The longest duration that was left out. Every slower operation is kept.
    pub(super) floor: Option<Nanos>,
    pub(super) activity: Activity,
    /// Length and start. The summary has the first ones, which would leave most of a long log blank.
    stalls: BinaryHeap<Reverse<(Nanos, Nanos)>>,
}

impl Requests {
    /// For one of the clusters that share a page.
    pub fn one_of(clusters: usize) -> Requests {
        Requests {
            kept: BTreeMap::new(),
            bytes: 0,
            budget: PAGE_BYTES / clusters.max(1),
            offered: 0,
            floor: None,
            activity: Activity::default(),
            stalls: BinaryHeap::new(),
        }
    }

    /// Slowest first.
    pub(super) fn kept(&self) -> impl ExactSizeIterator<Item = &Request> {
        self.kept.values().map(|(request, _)| request)
    }

    /// The length and start of each.
    pub(super) fn stalls(&self) -> impl ExactSizeIterator<Item = (Nanos, Nanos)> {
        self.stalls.iter().map(|stall| stall.0)
    }

    pub(super) fn offered(&self) -> u64 {
        self.offered
    }

    fn keep(&mut self, duration: Nanos, request: Request) {
        let size = request.page_bytes();
        self.bytes += size;
        self.kept
            .insert((Reverse(duration), self.offered), (request, size));
        while (self.bytes > self.budget || self.kept.len() > OPERATIONS)
            && let Some(((Reverse(duration), _), (_, size))) = self.kept.pop_last()
        {
            self.bytes -= size;
            self.floor = Some(duration);
        }
    }
}

impl Observer for Requests {
    fn wants_excerpts(&self) -> bool {
        true
    }

    fn burst(&mut self, burst: &Burst, _: bool) {
        for stall in &burst.stalls {
            self.stalls
                .push(Reverse((stall.end - stall.start, stall.start)));
            if self.stalls.len() > STALLS {
                self.stalls.pop();
            }
        }
        let operations = &burst.operations;
        let joined = Joined::new(operations);
        for (index, placed) in operations
            .iter()
            .enumerate()
            .filter(|(_, placed)| placed.is_top())
        {
            self.offered += 1;
            self.activity.add(placed.start);
            let duration = placed.operation.duration();
            if self.floor.is_none_or(|floor| duration > floor) {
                let under: Vec<usize> = joined.under(index).collect();
                self.keep(duration, Request::new(operations, index, &under));
            }
        }
    }

    fn incident(&mut self, _: &Incident, _: bool) {}

    fn boot_window(&mut self, _: &BootWindow) {}
}
