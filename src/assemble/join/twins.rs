//! Leaves one span for a request that several logs describe: the block's, or else httplog's.
//! Those are in the apiserver's own log, so adding an audit log changes no id.
//!
//! They are matched by audit id, path and time. Up to Kubernetes 1.20, blocks and httplog have no
//! audit id, so the verb and the user agent stand in for it.

use foldhash::HashSet;

use super::index::Index;
use crate::model::finding::{PlacedOperation, Relation};
use crate::model::operation::OperationKind;
use crate::model::order::Order;
use crate::model::twin;

/// The operations before `fresh` may have been sent. They can absorb a twin, but not be absorbed.
pub(in crate::assemble) fn absorb(operations: &mut [PlacedOperation], fresh: usize) {
    let mut taken = HashSet::default();
    for kind in [OperationKind::Httplog, OperationKind::Audit] {
        for (_, twin, host) in pairs(operations, fresh, kind) {
            let Ok([host_placed, placed]) = operations.get_disjoint_mut([host, twin]) else {
                continue;
            };
            // One log describes a request once.
            if host_placed.relation != Relation::Absorbed
                && placed.relation == Relation::Alone
                && taken.insert((host, kind as u8, placed.position.place.file.clone()))
            {
                placed.relation = Relation::Absorbed;
                if host_placed.operation.kind.is_request() {
                    host_placed.operation.take_parts(&placed.operation);
                } else {
                    host_placed.operation.take_status(&placed.operation);
                }
            }
        }
    }
}

/// (distance, twin, host) for each fresh request of this kind and each possible host, nearest first.
fn pairs(
    operations: &[PlacedOperation],
    fresh: usize,
    kind: OperationKind,
) -> Vec<(i64, usize, usize)> {
    let twins =
        || (fresh..operations.len()).filter(|&index| operations[index].operation.kind == kind);
    if twins().next().is_none() {
        return Vec::new();
    }
    let id = |index: usize| operations[index].operation.field(0, "audit-id");
    let hosts =
        || (0..operations.len()).filter(|&index| twin::can_have_twin(&operations[index].operation));
    let by_id = Index::new(hosts().map(|index| (id(index), operations[index].start, index)));
    let by_path = hosts().map(|index| {
        (
            operations[index].operation.url(),
            operations[index].start,
            index,
        )
    });
    let by_path = Index::new(by_path);
    let mut pairs = Vec::new();
    for twin in twins() {
        let placed = &operations[twin];
        let named = by_id.near(id(twin), placed.start);
        for host in named.chain(by_path.near(placed.operation.url(), placed.start)) {
            let other = &operations[host];
            let outranks = match other.operation.kind {
                _ if other.operation.twins.contains(&kind) => false,
                // An aggregated server logs the request again, inside the apiserver's time.
                own if own == kind => {
                    id(twin).is_some()
                        && other.position.place.file != placed.position.place.file
                        && (host < fresh || (other.start, host) < (placed.start, twin))
                }
                OperationKind::Audit => host < fresh,
                _ => true,
            };
            let distance = || {
                twin::distance(
                    (&other.operation, other.start),
                    (&placed.operation, placed.start),
                )
            };
            pairs.extend(
                outranks
                    .then(distance)
                    .flatten()
                    .map(|distance| (distance, twin, host)),
            );
        }
    }
    pairs.order();
    pairs
}
