//! When a nested trace really ended. Its printed duration runs to the end of the whole block, so
//! it is only an upper bound, which the lines around it can tighten.

use crate::model::operation::{NodeKind, Operation, Timing};
use crate::model::request::is_webhook_call;
use crate::model::time::{MILLISECOND, Nanos};

/// Bounds this close differ only by the rounding of the four printed values behind them.
const PRECISION: Nanos = 4 * MILLISECOND;

/// Ends each nested trace, and fits every node inside its parent.
pub(super) fn settle(operation: &mut Operation) {
    let surroundings = surroundings(operation);
    for index in 1..operation.nodes.len() {
        let parent = &operation.nodes[operation.nodes[index].parent];
        let (earliest, latest) = (parent.start, parent.end);
        if operation.nodes[index].kind == NodeKind::Nested
            && let Some(around) = surroundings.get(index)
        {
            let (end, timing) = true_end(operation, index, around, latest);
            let node = &mut operation.nodes[index];
            node.end = end;
            if node.timing == Timing::Exact {
                node.timing = timing;
            }
        }
        let node = &mut operation.nodes[index];
        node.start = node.start.clamp(earliest, latest);
        node.end = node.end.clamp(node.start, latest);
    }
}

/// Each node's children and next sibling. Empty if the block has no nested trace.
fn surroundings(operation: &Operation) -> Vec<Surroundings> {
    let has_nested = operation
        .nodes
        .iter()
        .any(|node| node.kind == NodeKind::Nested);
    let count = if has_nested { operation.nodes.len() } else { 0 };
    let mut surroundings = vec![Surroundings::default(); count];
    for index in (1..count).rev() {
        let node = &operation.nodes[index];
        let reached = match node.kind {
            NodeKind::Step => node.end,
            _ => surroundings[index].last_sign.max(node.start),
        };
        surroundings[index].last_sign = reached;
        let parent = &mut surroundings[node.parent];
        parent.last_sign = parent.last_sign.max(reached);
        parent.last_child.get_or_insert(index);
        surroundings[index].next_sibling = parent.first_child.replace(index);
    }
    surroundings
}

#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// The latest moment at which the node is known to have been running.
    last_sign: Nanos,
    first_child: Option<usize>,
    last_child: Option<usize>,
    next_sibling: Option<usize>,
}

fn true_end(
    operation: &Operation,
    index: usize,
    around: &Surroundings,
    parent_end: Nanos,
) -> (Nanos, Timing) {
    let earliest = around.last_sign;
    if around
        .last_child
        .is_some_and(|last| is_final_step(operation.label(index), operation.label(last)))
    {
        return (earliest, Timing::Exact);
    }
    let by_sibling = around
        .next_sibling
        .and_then(|next| sibling_bound(operation, index, next));
    let by_sibling = by_sibling.filter(|bound| *bound >= earliest - PRECISION);
    let latest = operation.nodes[index]
        .end
        .min(by_sibling.unwrap_or(parent_end))
        .min(parent_end)
        .max(earliest);
    let is_pinned = around.last_child.is_some() && latest - earliest <= PRECISION
        || around.next_sibling.is_none() && is_whole_of_get(operation, index);
    (
        latest,
        if is_pinned {
            Timing::Exact
        } else {
            Timing::UpperBound
        },
    )
}

/// Whether this is the read of a `Get` request. All that follows it is the writing of one object,
/// which would be a step if it took over 25 ms.
fn is_whole_of_get(operation: &Operation, index: usize) -> bool {
    let parent = operation.nodes[index].parent;
    operation.label(parent) == "Get" && matches!(operation.label(index), "cacher.Get" | "Get etcd3")
}

/// Steps after which the apiserver's source only returns.
fn is_final_step(trace: &str, step: &str) -> bool {
    // `decode succeeded` has a capital from Kubernetes 1.37.
    let decodes = step.starts_with("decode") || step.starts_with("Decode");
    match trace {
        "Create etcd3" => decodes || step.starts_with("Txn call"),
        "GuaranteedUpdate etcd3" => decodes || step == "Txn call failed",
        "Get etcd3" => decodes || step.ends_with(" failed"),
        _ => is_webhook_call(trace) && step == "Request completed",
    }
}

/// A moment by which the nested trace had ended, as shown by the item after it.
fn sibling_bound(operation: &Operation, index: usize, next: usize) -> Option<Nanos> {
    let (name, next_name) = (operation.label(index), operation.label(next));
    let (node, sibling) = (&operation.nodes[index], &operation.nodes[next]);
    if sibling.timing == Timing::Inferred {
        return None;
    }
    if sibling.kind == NodeKind::Step {
        // A step is measured from the end of the item before it. But Patch logs steps from
        // inside its storage call, and then only the one that reports the result is after it.
        let is_inside =
            operation.label(node.parent) == "Patch" && next_name != "Writing http response done";
        return match (is_inside, next_name) {
            (true, "Object stored in database") => Some(sibling.end),
            (true, _) => None,
            (false, _) => Some(sibling.start).filter(|start| *start > node.start + PRECISION),
        };
    }
    // Validating webhooks run side by side, and an update calls webhooks while it runs.
    let runs_alone = match name {
        "Call validating webhook" => next_name != name,
        "Call mutating webhook" | "Create etcd3" | "Get etcd3" => true,
        _ => name.starts_with("cacher") || name.starts_with("List"),
    };
    runs_alone.then_some(sibling.start)
}
