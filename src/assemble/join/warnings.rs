//! etcd may log one request three times: as a trace record, as `request stats` and as `apply
//! request took too long`. Each warning (the guest) gives its fields to the trace record (the
//! host) and is then left out. That is how a transaction, whose trace has no key, gets one.

use super::index::Index;
use crate::model::finding::{PlacedOperation, Relation};
use crate::model::operation::{Operation, OperationKind, Side};
use crate::model::order::Order;
use crate::model::time::{MILLISECOND, Nanos};

/// etcd 3.4 cuts its times to the millisecond.
const ROUNDING: Nanos = MILLISECOND;
/// A record normally starts a tenth of a millisecond after its call.
const PROMPT: Nanos = 5 * MILLISECOND;
/// A warning is stamped when it is written, which under load is after the work ended.
const LOGGING_DELAY: Nanos = 20 * MILLISECOND;

/// Returns, for each operation, whether it borrowed a key that could be another record's.
pub(super) fn absorb(operations: &mut [PlacedOperation]) -> Vec<bool> {
    let mut doubtful = vec![false; operations.len()];
    for kind in [OperationKind::EtcdCall, OperationKind::EtcdApply] {
        let pairs = pairs(operations, kind);
        let mut guest_of = vec![None; operations.len()];
        let mut host_of = vec![None; operations.len()];
        for &(_, guest, host) in &pairs {
            if guest_of[host].is_none() && host_of[guest].is_none() {
                (guest_of[host], host_of[guest]) = (Some(guest), Some(host));
            }
        }
        let key = |index: usize| operations[index].operation.etcd_key();
        for &(gap, guest, host) in pairs.iter().filter(|(_, _, host)| key(*host).is_none()) {
            let Some(chosen) = guest_of[host] else {
                continue;
            };
            // The key is in doubt if the chosen warning fits loosely, or if one with another key
            // fits closely and the two warnings could swap records.
            let could_swap = host_of[guest]
                .is_none_or(|other| gap_to(&operations[chosen], &operations[other]).is_some());
            doubtful[host] |= if guest == chosen {
                gap > PROMPT
            } else {
                gap <= PROMPT && could_swap && key(guest) != key(chosen)
            };
        }
        for (host, guest) in guest_of.into_iter().enumerate() {
            if let Some(Ok([host, guest])) =
                guest.map(|guest| operations.get_disjoint_mut([host, guest]))
            {
                host.operation.enrich(&guest.operation);
                guest.relation = Relation::Absorbed;
            }
        }
    }
    doubtful
}

/// Every warning of `kind` with each record that it could describe, best first.
fn pairs(operations: &[PlacedOperation], kind: OperationKind) -> Vec<(Nanos, usize, usize)> {
    let is_host = |placed: &PlacedOperation| {
        let other = placed.operation.kind;
        other.side() == Side::Etcd
            && other != kind
            && other != OperationKind::EtcdApply
            && placed.relation != Relation::Absorbed
    };
    // A write's warning leaves out the wait for raft, so only its end is near the record's.
    let time = |placed: &PlacedOperation| {
        if kind == OperationKind::EtcdApply {
            placed.end()
        } else {
            placed.start
        }
    };
    let hosts = operations
        .iter()
        .enumerate()
        .filter(|(_, placed)| is_host(placed));
    let hosts = Index::new(hosts.map(|(index, placed)| {
        (
            (placed.process.key, placed.operation.etcd_key()),
            time(placed),
            index,
        )
    }));

    let mut pairs = Vec::new();
    for (guest, warning) in operations
        .iter()
        .enumerate()
        .filter(|(_, placed)| placed.operation.kind == kind)
    {
        let own_key = warning.operation.etcd_key().map(Some);
        for key in own_key.into_iter().chain([None]) {
            let near = hosts.near((warning.process.key, key), time(warning));
            pairs.extend(
                near.filter_map(|host| Some((gap_to(warning, &operations[host])?, guest, host))),
            );
        }
    }
    pairs.order();
    pairs
}

/// How far apart the two are, if the warning can describe the record.
fn gap_to(warning: &PlacedOperation, record: &PlacedOperation) -> Option<Nanos> {
    let (told, own) = (&warning.operation, &record.operation);
    let is_same_request = || told.label(0) == own.label(0);
    let (start_gap, end_gap) = (record.start - warning.start, warning.end() - record.end());
    if told.kind == OperationKind::EtcdApply {
        let fits =
            start_gap <= LOGGING_DELAY && end_gap <= LOGGING_DELAY && warning.start < record.end();
        if !(fits && is_same_request()) {
            return None;
        }
        let gap = if told.label(0) == "range" {
            start_gap
        } else {
            end_gap
        };
        return (gap.abs() <= LOGGING_DELAY || own.etcd_key().is_some()).then_some(gap.abs());
    }
    let rounding = if record.start % MILLISECOND == 0 {
        ROUNDING
    } else {
        0
    };
    let is_inside = start_gap >= -rounding && end_gap >= -ROUNDING;
    let fills_it = || 2 * own.duration() >= told.duration() || own.etcd_key().is_some();
    if !(is_inside && is_same_request() && fills_it()) {
        return None;
    }
    let penalty = if disagree_on_outcome(told, own) {
        PROMPT
    } else {
        0
    };
    Some(start_gap.abs() + penalty)
}

/// Whether only one of the two says that the transaction wrote. One that wrote has the detail
/// `{response_revision:9; number_of_response:1; }`; one whose comparison failed has these in the
/// other order, and a request size of 0 in `request stats`.
fn disagree_on_outcome(call: &Operation, record: &Operation) -> bool {
    let mut keys = record.fields(0).map(|(key, _)| key);
    let Some(first) = keys.find(|key| matches!(*key, "response_revision" | "number_of_response"))
    else {
        return false;
    };
    let has_put =
        call.field(0, "value_size").is_some() && call.field(0, "request_size") != Some("0");
    call.label(0) == "transaction" && has_put != (first == "response_revision")
}
