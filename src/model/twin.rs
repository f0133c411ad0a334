//! One request can be logged three times: as a block, as an httplog line and as an audit event.

use super::operation::{Operation, OperationKind};
use super::time::{MILLISECOND, Nanos};

/// Without an id, or before the join, two records of a request must end this close together.
pub(crate) const NEAR: Nanos = 250 * MILLISECOND;
/// httplog's stamp is taken after its latency, so its start can seem this much late.
const LATE_START: Nanos = 50 * MILLISECOND;

/// Whether an operation stands for a whole request.
pub(crate) fn can_have_twin(operation: &Operation) -> bool {
    operation.kind.is_request()
        || operation.kind == OperationKind::Block
            && matches!(
                operation.verb(0),
                "Get" | "List" | "Create" | "Update" | "Patch" | "Delete"
            )
            && operation.url().is_some()
}

/// How far apart two operations, each with its start, lie if they can be one request. `outer` is a
/// request with no block. A client may choose its audit id, so the path and the time must agree too.
pub(crate) fn distance(inner: (&Operation, Nanos), outer: (&Operation, Nanos)) -> Option<Nanos> {
    let both = |key| inner.0.field(0, key).zip(outer.0.field(0, key));
    let (inner_end, outer_end) = (inner.1 + inner.0.duration(), outer.1 + outer.0.duration());
    let (starts, ends) = (inner.1 - outer.1, (outer_end - inner_end).abs());
    let is_same = match both("audit-id") {
        // After a timeout, httplog has the client's end and the others the handler's.
        Some((id, other)) => id == other && inner.1 <= outer_end && outer.1 <= inner_end,
        None => {
            starts >= -LATE_START
                && ends <= NEAR
                && inner.0.verb(0) == outer.0.verb(0)
                && both("user-agent").is_none_or(|(agent, other)| agent == other)
        }
    };
    // A block has the path decoded, and the others as it was sent.
    let has_same_path = || {
        let [inner, outer] = [inner, outer].map(|(one, _)| one.url().unwrap_or_default());
        inner == outer
            || outer
                .split_once('%')
                .is_some_and(|(front, _)| inner.starts_with(front))
    };
    (is_same && has_same_path()).then_some(starts.abs() + ends)
}
