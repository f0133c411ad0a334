//! Counts slow operations by client or by resource.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::proto::Count;
use super::units::milliseconds;
use crate::model::finding::PlacedOperation;
use crate::model::process::Component;
use crate::model::time::Nanos;

/// Clients name themselves, so there can be any number. Later ones share a row.
const NAMES: usize = 1000;
const NAME_BYTES: usize = 80;
pub(crate) const OTHERS: &str = "(others)";

#[derive(Default)]
pub(super) struct Ranking(HashMap<String, (u64, Nanos)>);

impl Ranking {
    pub fn add(&mut self, name: Option<&str>, placed: &PlacedOperation) {
        let Some(name) = name.map(row_name) else {
            return;
        };
        let is_full = self.0.len() >= NAMES;
        let (operations, slowest) = match self.0.get_mut(name) {
            Some(row) => row,
            None => self
                .0
                .entry(if is_full { OTHERS } else { name }.to_owned())
                .or_default(),
        };
        *operations += 1;
        *slowest = placed.operation.duration().max(*slowest);
    }

    pub fn top(self, length: usize) -> Vec<Count> {
        let mut rows: Vec<_> = self.0.into_iter().collect();
        rows.sort_by_cached_key(|(name, row)| (Reverse(*row), name.clone()));
        let rows = rows.into_iter().take(length);
        rows.map(|(name, (operations, slowest))| Count {
            name,
            operations,
            slowest_ms: milliseconds(slowest),
        })
        .collect()
    }
}

pub(crate) fn row_name(name: &str) -> &str {
    &name[..name.floor_char_boundary(NAME_BYTES)]
}

/// Who waited: the client of a request, or else the process itself.
pub(crate) fn client_of(placed: &PlacedOperation) -> Option<&str> {
    match (placed.operation.url(), placed.process.component) {
        (Some(_), _) => placed.operation.client(),
        (None, Some(Component::Apiserver)) => Some("(internal)"),
        (None, _) => Some(&placed.process.service),
    }
}
