//! Counts slow operations by client or by resource.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::proto::Count;
use super::units::milliseconds;
use crate::model::finding::PlacedOperation;
use crate::model::order::Order;
pub(crate) use crate::model::request::{client_of, row_name};
use crate::model::time::Nanos;

/// Clients name themselves, so there can be any number. This many are counted at a time.
pub(super) const NAMES: usize = 2000;

/// When it is full, it forgets the rarer half of its names. A name thereby loses at most one
/// operation in `NAMES / 2` of all, so a frequent one is found wherever it begins.
#[derive(Default)]
pub(super) struct Ranking {
    rows: HashMap<String, Row>,
    /// No forgotten name had more operations than this.
    pub forgotten: u64,
}

struct Row {
    operations: u64,
    /// What it may have had before it was last forgotten.
    uncounted: u64,
    slowest: Nanos,
}

impl Ranking {
    pub fn add(&mut self, name: Option<&str>, placed: &PlacedOperation) {
        if let Some(name) = name {
            self.count(row_name(name), placed.operation.duration());
        }
    }

    fn count(&mut self, name: &str, duration: Nanos) {
        if let Some(row) = self.rows.get_mut(name) {
            row.operations += 1;
            row.slowest = duration.max(row.slowest);
            return;
        }
        // Forgetting the others tells nothing new of this name.
        let row = Row {
            operations: 1,
            uncounted: self.forgotten,
            slowest: duration,
        };
        if self.rows.len() == NAMES {
            let most = |row: &Row| row.operations + row.uncounted;
            let mut counts: Vec<_> = self.rows.values().map(most).collect();
            let median = *counts.select_nth_unstable(NAMES / 2).1;
            self.rows.retain(|_, row| most(row) > median);
            self.forgotten = self.forgotten.max(median);
        }
        self.rows.insert(name.to_owned(), row);
    }

    /// The names that are counted now.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn top(self, length: usize) -> Vec<Count> {
        let mut rows: Vec<_> = self.rows.into_iter().collect();
        rows.order_by_key(|(name, row)| (Reverse((row.operations, row.slowest)), name.clone()));
        let rows = rows.into_iter().take(length);
        rows.map(|(name, row)| Count {
            name,
            operations: row.operations,
            slowest_ms: milliseconds(row.slowest),
            uncounted: row.uncounted,
        })
        .collect()
    }
}

#[cfg(test)]
mod tests;
