//! Puts operations under the ones that they served. The logs share no id, so a join needs both a
//! key and a time to agree. `docs/traces.md` has the measured accuracy.
//!
//! A block offers the keys of its storage calls and of its URL. A record can have served one that
//! has its key and the right kind of access, and that contains it in time. The pairs that start and
//! end closest together win, and the record goes under the deepest span that contains it.

mod blocks;
mod calls;
mod candidates;
mod index;
mod keys;
mod placement;
mod records;
mod skew;
pub(super) mod twins;
mod warnings;

use crate::model::finding::PlacedOperation;
use crate::model::operation::{Operation, OperationKind, Side};
use crate::model::process::Process;
use crate::model::request::{is_storage_call, is_webhook_call};
use crate::model::time::{MILLISECOND, Nanos};

/// How far an operation may stick out of one that contains it: the logs are cut to milliseconds.
const SLACK: Nanos = 2 * MILLISECOND;

/// Whether an operation has to wait for the join before its place is known.
pub(super) fn may_have_parent(operation: &Operation, process: &Process) -> bool {
    if operation.kind != OperationKind::Block {
        // A request may turn out to have a block.
        return operation.kind != OperationKind::Fragment;
    }
    let verb = operation.verb(0);
    let is_part = is_storage_call(verb) || is_webhook_call(verb) || verb.starts_with("Transform");
    // From 1.25 a storage call has its request's `audit-id`. One without is background work.
    let would_name_request = process.minor_version().is_some_and(|minor| minor >= 25)
        || (verb == "GuaranteedUpdate etcd3" && operation.field(0, "key").is_some());
    is_part
        && !(would_name_request
            && verb.ends_with(" etcd3")
            && operation.field(0, "audit-id").is_none())
}

pub(super) fn run(operations: &mut [PlacedOperation]) {
    if operations
        .iter()
        .any(|placed| placed.waits && placed.operation.kind == OperationKind::Block)
    {
        blocks::put_under_requests(operations);
    }
    if operations
        .iter()
        .any(|placed| placed.operation.kind.side() == Side::Etcd)
    {
        let doubtful_keys = warnings::absorb(operations);
        records::put_under_calls(operations, &doubtful_keys);
    }
}

fn overlaps(a: &PlacedOperation, b: &PlacedOperation) -> bool {
    a.start.max(b.start) < a.end().min(b.end())
}

/// The signed offset from index `from` to index `to`.
fn distance(from: usize, to: usize) -> isize {
    to.wrapping_sub(from) as isize
}
