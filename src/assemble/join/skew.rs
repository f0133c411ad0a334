//! Notices when etcd's clock and an apiserver's disagree. The records that still fit a request
//! are then mostly the wrong ones, so none is joined.

use std::collections::BTreeMap;

use crate::model::finding::{PlacedOperation, Relation};
use crate::model::process::RunKey;
use crate::model::time::{MILLISECOND, Nanos};

/// A request that is one call to etcd lasts at most this much longer than etcd's record.
const OVERHEAD: Nanos = 100 * MILLISECOND;
const LEAST_MISSES: usize = 3;

/// Whether a record with the block's key is about as long as the block but shifted out of it, as
/// it would be if the clocks differed.
pub(super) fn is_displaced(record: &PlacedOperation, block: &PlacedOperation) -> bool {
    let spare = block.operation.duration() - record.operation.duration();
    let early = block.start - record.start;
    let sticks_out = early > super::SLACK || record.end() > block.end() + super::SLACK;
    (0..=OVERHEAD).contains(&spare) && sticks_out && 2 * early.abs() < record.operation.duration()
}

/// Undoes every join between an etcd member and an apiserver if many of their records are shifted.
/// `displaced` holds each (record, block) for which [`is_displaced`] is true.
pub(super) fn undo_joins(operations: &mut [PlacedOperation], displaced: &[(usize, usize)]) {
    let clocks = |record: usize, block: usize| {
        (
            operations[record].process.key,
            operations[block].process.key,
        )
    };
    let mut misses: BTreeMap<(RunKey, RunKey), Vec<usize>> = BTreeMap::new();
    for &(record, block) in displaced {
        if !matches!(operations[record].relation, Relation::Nested(_)) {
            misses
                .entry(clocks(record, block))
                .or_default()
                .push(record);
        }
    }
    let mut undone = Vec::new();
    for (pair, missed) in misses {
        let is_fitted = |&record: &usize| matches!(operations[record].relation, Relation::Nested(join) if clocks(record, join.parent_of(record)) == pair);
        let fitted: Vec<usize> = (0..operations.len()).filter(is_fitted).collect();
        if missed.len() >= LEAST_MISSES && 2 * missed.len() > fitted.len() {
            undone.extend(missed.into_iter().chain(fitted));
        }
    }
    for record in undone {
        operations[record].relation = Relation::Skewed;
    }
}
