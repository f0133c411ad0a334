//! Up to Kubernetes 1.25 a request's storage and webhook calls are blocks of their own. This puts
//! them back under it.

use super::index::Index;
use super::keys::KeyTail;
use super::{SLACK, distance, overlaps, placement};
use crate::model::finding::{Join, PlacedOperation, Relation};
use crate::model::operation::{NodeKind, Operation, OperationKind};
use crate::model::order::Order;
use crate::model::request::{ApiPath, is_webhook_call};
use crate::model::time::{MILLISECOND, Nanos};

/// Without an id or a key, one end of the call must be this near the same end of the request.
const NEAR: Nanos = 100 * MILLISECOND;

pub(super) fn put_under_requests(operations: &mut [PlacedOperation]) {
    let pairs = pairs(operations);
    let mut candidates = vec![0_u32; operations.len()];
    for &(_, part, request) in &pairs {
        candidates[part] += 1;
        candidates[request] += 1;
    }
    let mut storage_calls: Vec<Vec<usize>> = vec![Vec::new(); operations.len()];
    for (_, part, request) in pairs {
        let (placed, parent) = (&operations[part], &operations[request]);
        // Webhooks may run side by side, but a request makes one storage call at a time.
        let is_storage = placed.operation.verb(0).ends_with(" etcd3");
        let is_taken = is_storage
            && storage_calls[request]
                .iter()
                .any(|&other| overlaps(placed, &operations[other]));
        if placed.relation != Relation::Alone || is_taken {
            continue;
        }
        let is_step = |node: usize| parent.operation.nodes[node].kind == NodeKind::Step;
        let node = placement::deepest(parent, placed, is_step);
        let certain = candidates[part] == 1
            && (candidates[request] == 1 || placed.operation.field(0, "audit-id").is_some());
        let join = Join {
            distance: distance(part, request),
            node: node.unwrap_or(0),
            certain,
        };
        operations[part].relation = if node.is_some() {
            Relation::Nested(join)
        } else {
            Relation::Outlives(join)
        };
        storage_calls[request].extend(is_storage.then_some(part));
    }
}

/// (cost, part, request) for each storage or webhook block (a part) and each request that could
/// have made it, cheapest first.
fn pairs(operations: &[PlacedOperation]) -> Vec<(Nanos, usize, usize)> {
    let requests = || {
        operations
            .iter()
            .enumerate()
            .filter(|(_, placed)| !placed.waits && placed.operation.url().is_some())
    };
    let by_time =
        Index::new(requests().map(|(index, placed)| (placed.process.key, placed.start, index)));
    let by_id = requests().filter_map(|(index, placed)| {
        Some((
            (placed.process.key, placed.operation.field(0, "audit-id")?),
            placed.start,
            index,
        ))
    });
    let by_id = Index::new(by_id);

    let mut pairs = Vec::new();
    for (index, part) in operations
        .iter()
        .enumerate()
        .filter(|(_, placed)| placed.waits && placed.operation.kind == OperationKind::Block)
    {
        let gaps = |request: usize| {
            (
                part.start - operations[request].start,
                operations[request].end() - part.end(),
            )
        };
        if let Some(id) = part.operation.field(0, "audit-id") {
            let named = by_id.near((part.process.key, id), part.start);
            let running = named.filter(|&request| {
                gaps(request).0 >= -SLACK && part.start <= operations[request].end()
            });
            pairs.extend(running.map(|request| (0, index, request)));
            continue;
        }
        for request in by_time.near(part.process.key, part.start) {
            let (before, after) = gaps(request);
            let is_inside = before.min(after) >= -SLACK && before.min(after) <= NEAR;
            if is_inside && is_about(&part.operation, &operations[request].operation) {
                // A request does its storage call last, and calls its webhooks first.
                let is_webhook = is_webhook_call(part.operation.verb(0));
                let logged_after = (operations[request].logged - part.logged).abs();
                pairs.push((
                    1 + before.abs() + if is_webhook { 0 } else { logged_after },
                    index,
                    request,
                ));
            }
        }
    }
    pairs.order();
    pairs
}

/// Whether the part concerns the resource and the kind of work that the request does.
fn is_about(part: &Operation, request: &Operation) -> bool {
    let Some(path) = request.url().and_then(ApiPath::parse) else {
        return false;
    };
    let (name, verb) = (part.verb(0), request.verb(0));
    if is_webhook_call(name) {
        let operation = match verb {
            "Create" => "CREATE",
            "Update" | "Patch" => "UPDATE",
            "Delete" => "DELETE",
            _ => return false,
        };
        return part.resource() == Some(path.resource)
            && part.field(0, "operation") == Some(operation);
    }
    let does_such_work = match name {
        "GuaranteedUpdate etcd3" => {
            matches!(verb, "Update" | "Patch" | "Delete") || path.subresource.is_some()
        }
        _ => matches!(verb, "List" | "Delete") && path.name.is_none(),
    };
    // Before 1.16 the subject is in the name: `GuaranteedUpdate etcd3: *core.Node`.
    let in_name = part.label(0).split_once(": ").map(|(_, subject)| subject);
    let key = part
        .field(0, "key")
        .or(in_name.and_then(|subject| subject.strip_prefix("key=")?.split(',').next()));
    does_such_work
        && match key {
            Some(key) => KeyTail::of_path(&path).matches(&format!("/registry{key}")),
            None => part
                .field(0, "type")
                .or(in_name)
                .is_some_and(|go_type| is_type_of(go_type, &path)),
        }
}

/// Whether `*core.Pod` is what `pods` holds.
fn is_type_of(go_type: &str, path: &ApiPath<'_>) -> bool {
    let Some((package, kind)) = go_type.split_once('.') else {
        return false;
    };
    match package {
        // Objects in storage have internal types. A versioned one is the apiserver's own lease.
        "*v1" => false,
        "*unstructured" => path.group.contains('.'),
        _ => {
            let kind = kind.to_ascii_lowercase();
            let stem = kind.strip_suffix('y').unwrap_or(&kind);
            path.resource
                .strip_prefix(stem)
                .is_some_and(|plural| matches!(plural, "" | "s" | "es" | "ies" | "ys"))
        }
    }
}
