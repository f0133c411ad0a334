//! Which requests an etcd record could have served, and how well it fits each.

use super::calls::{Call, calls_of, refused_name};
use super::index::Index;
use super::keys::{KeyTail, collection_of, last_segment};
use super::{SLACK, placement, skew};
use crate::model::finding::{PlacedOperation, Relation, top_of};
use crate::model::operation::{Node, NodeKind, Operation, OperationKind, Side, Timing};
use crate::model::order::Order;
use crate::model::request::is_storage_call;
use crate::model::time::{MILLISECOND, Nanos};

/// A record starts within this time of the call that it serves, even on a busy host.
pub(super) const PROMPT: Nanos = 40 * MILLISECOND;
/// The cost of a disagreement, far above that of any difference in time.
const MISMATCH: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub cost: f64,
    pub record: usize,
    pub block: usize,
    /// The request that the block is, or is part of.
    pub request: usize,
    /// None if the record ends after the request.
    pub node: Option<usize>,
    /// From the moment at which the call began to the start of the record.
    pub delay: Nanos,
    /// From the end of the record to the moment at which the call ended.
    pub lag: Nanos,
    /// Whether the whole key agrees, and nothing else disagrees.
    pub is_firm: bool,
}

pub(super) struct Candidates {
    /// Each record with each request that it could have served, cheapest first.
    pub pairs: Vec<Pair>,
    /// For each record, whether it had more candidates than the index returns.
    pub crowded: Vec<bool>,
    /// Records and blocks that would fit each other on a shifted clock.
    pub displaced: Vec<(usize, usize)>,
}

pub(super) fn candidates(operations: &[PlacedOperation]) -> Candidates {
    let calls: Vec<Call<'_>> = (0..operations.len())
        .flat_map(|block| calls_of(operations, block))
        .collect();
    let entries = calls.iter().enumerate();
    let index = Index::new(entries.map(|(at, call)| {
        (
            (call.is_collection, call.key.last_segment()),
            operations[call.block].start,
            at,
        )
    }));
    let mut pairs: Vec<Pair> = Vec::new();
    let mut displaced = Vec::new();
    let mut crowded = vec![false; operations.len()];
    for (record, placed) in operations.iter().enumerate() {
        // A record that is timed only to a second would fit the wrong call as well as the right one.
        let is_rough = placed.operation.kind == OperationKind::EtcdApply
            && placed.operation.nodes[0].timing == Timing::Inferred;
        // The apiserver counts its objects every minute, for no request.
        let is_record = placed.operation.kind.side() == Side::Etcd
            && placed.relation == Relation::Alone
            && !is_rough
            && placed.operation.field(0, "count_only").is_none();
        let Some(key) = placed.operation.etcd_key().filter(|_| is_record) else {
            continue;
        };
        let first = pairs.len();
        for (is_collection, key) in [(false, key), (true, collection_of(key))] {
            let (wanted, latest) = ((is_collection, last_segment(key)), placed.start + SLACK);
            let unseen = index.beyond_reach(wanted, latest);
            crowded[record] |= !is_collection
                && unseen.is_some_and(|call| operations[calls[call].block].end() >= placed.end());
            for call in index
                .near(wanted, latest)
                .map(|call| &calls[call])
                .filter(|call| call.key.matches(key))
            {
                if !is_collection
                    && displaced.last().is_none_or(|(last, _)| *last != record)
                    && skew::is_displaced(placed, &operations[call.block])
                {
                    displaced.push((record, call.block));
                }
                let Some(pair) = pair(operations, record, call) else {
                    continue;
                };
                // Keep one pair for each request: with its storage block, or else the cheapest.
                let rank = |pair: &Pair| (pair.block == pair.request, pair.cost);
                match pairs[first..]
                    .iter_mut()
                    .find(|other| other.request == pair.request)
                {
                    Some(other) if rank(&pair) < rank(other) => *other = pair,
                    Some(_) => {}
                    None => pairs.push(pair),
                }
            }
        }
    }
    pairs.order_by(|a, b| a.cost.total_cmp(&b.cost));
    Candidates {
        pairs,
        crowded,
        displaced,
    }
}

fn pair(operations: &[PlacedOperation], record: usize, call: &Call<'_>) -> Option<Pair> {
    let (placed, host) = (&operations[record], &operations[call.block]);
    let request = top_of(operations, call.block);
    let (block, etcd) = (&host.operation, &placed.operation);
    let is_write = etcd.label(0) != "range";
    if !can_do(block.verb(0), is_write)
        || placed.start < host.start - SLACK
        || placed.start > host.end()
    {
        return None;
    }
    let key = etcd.etcd_key()?;
    let admits = |node: usize| match block.nodes[node].kind {
        NodeKind::Step => can_do(block.label(node), is_write),
        _ => {
            let has_other_key = block
                .field(node, "key")
                .is_some_and(|own| !KeyTail::logged(own).matches(key));
            is_storage_call(block.verb(node))
                && can_do(block.verb(node), is_write)
                && !has_other_key
        }
    };
    let node = placement::deepest(host, placed, admits);
    let (start, end) = (placed.start - host.start, placed.end() - host.start);
    let is_busy_otherwise = |(index, step): (usize, &Node)| {
        step.kind == NodeKind::Step
            && Some(step.parent) == node
            && step.start <= start
            && end <= step.end
            && !admits(index)
    };
    if block.nodes.iter().enumerate().any(is_busy_otherwise) {
        return None;
    }

    // The header's start is cut to the millisecond. The klog stamp minus the total time gives
    // the lost fraction back.
    let finer = (host.logged - host.end()).clamp(0, MILLISECOND);
    let moments = || block.nodes.iter().flat_map(|node| [node.start, node.end]);
    let began = moments()
        .filter(|moment| *moment <= start + MILLISECOND)
        .max()
        .unwrap_or(0);
    let ended = moments()
        .filter(|moment| *moment >= end - SLACK)
        .min()
        .unwrap_or(end);
    let (delay, lag) = (
        start - began - if began == 0 { finer } else { MILLISECOND / 2 },
        ended - end,
    );

    // Weak evidence needs close timing. A request that shares only the collection must start or
    // end with the record, and one that ended before the record did must start with it.
    let is_weak = call.is_collection && block.verb(0) != "Delete";
    if (node.is_none() && (delay > PROMPT || call.is_collection))
        || (is_weak && delay.min(lag) > PROMPT)
    {
        return None;
    }
    let disagreements =
        disagreements(etcd, &operations[request].operation) + u8::from(node.is_none());
    let size = |time: Nanos| (1.0 + time.abs() as f64 / MILLISECOND as f64).ln();
    let cost = size(delay)
        + size(lag) / 2.0
        + MISMATCH * f64::from(disagreements)
        + if is_weak { MISMATCH / 4.0 } else { 0.0 };
    Some(Pair {
        cost,
        record,
        block: call.block,
        request,
        node,
        delay,
        lag,
        is_firm: disagreements == 0 && !is_weak,
    })
}

/// Whether a span of this name can write to etcd, or can read from it.
fn can_do(name: &str, is_write: bool) -> bool {
    let only_reads = [
        "Get",
        "List",
        "cacher",
        "initial value restored",
        "watchCache",
    ];
    let only_writes = ["Txn call", "Transaction committed", "Create etcd3"];
    let others: &[&str] = if is_write { &only_reads } else { &only_writes };
    !others
        .iter()
        .chain(&[
            "Writing http response",
            "Conversion done",
            "limitedReadBody",
        ])
        .any(|other| name.starts_with(other))
}

/// In how many ways the kind and outcome of a write contradict the request.
fn disagreements(etcd: &Operation, request: &Operation) -> u8 {
    let verb = request.verb(0);
    // A block's status is left aside, so that an audit log changes none of its joins.
    let status = request.status().filter(|_| request.kind.is_request());
    let was_refused = refused_name(request).is_some() || verb == "Create" && status == Some(409);
    if etcd.label(0) == "range" {
        // A create reads its key only after finding it taken.
        return u8::from(
            verb == "Create" && !was_refused && request.field(0, "subresource").is_none(),
        );
    }
    let Some(revision) = etcd.field(0, "mod_revision") else {
        return 0;
    };
    let (creates, deletes) = (revision == "0", etcd.field(0, "req_type") == Some("delete"));
    let stores_new = verb == "Create"
        || status == Some(201)
        || (0..request.nodes.len()).any(|node| request.label(node) == "Create etcd3");
    let is_wrong_kind = match verb {
        "Create" | "Update" | "Patch" => deletes || creates != stores_new,
        "Delete" => creates,
        _ => false,
    };
    let succeeded = etcd
        .field(0, "request_size")
        .is_some_and(|size| size != "0");
    u8::from(is_wrong_kind) + u8::from(was_refused && succeeded)
}
