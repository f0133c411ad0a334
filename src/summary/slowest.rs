//! The slowest operations, with what is under them.

use super::proto;
use super::units::{milliseconds, rfc3339};
use crate::model::finding::{PlacedOperation, Relation};
use crate::model::operation::{NodeKind, Side};
use crate::model::order::Order;
use crate::model::time::{Nanos, union_length};

const OPERATIONS: usize = 10;
const PARTS: usize = 40;

/// Slowest first.
#[derive(Default)]
pub(super) struct Slowest(Vec<(Nanos, proto::Operation)>);

impl Slowest {
    pub fn offer(
        &mut self,
        operations: &[PlacedOperation],
        top: usize,
        joined: impl Iterator<Item = usize>,
        is_whole: bool,
    ) {
        let parts = if is_whole { usize::MAX } else { PARTS };
        let duration = operations[top].operation.duration();
        let rank = self.0.partition_point(|(other, _)| *other >= duration);
        if rank < OPERATIONS {
            self.0.insert(
                rank,
                (
                    duration,
                    describe(operations, top, &joined.collect::<Vec<_>>(), parts).0,
                ),
            );
            self.0.truncate(OPERATIONS);
        }
    }

    pub fn into_list(self) -> Vec<proto::Operation> {
        self.0.into_iter().map(|(_, operation)| operation).collect()
    }
}

/// An operation with its first `limit` parts, and for each of those its operation and node.
pub(crate) fn describe(
    operations: &[PlacedOperation],
    top: usize,
    joined: &[usize],
    limit: usize,
) -> (proto::Operation, Vec<(usize, usize)>) {
    let placed = &operations[top];
    let operation = &placed.operation;
    let mut tree = Tree {
        operations,
        joined,
        start: placed.start,
        limit,
        parts: Vec::new(),
        nodes: Vec::new(),
    };
    tree.add_children(top, 0, 1);
    if let Some(refusal) = &operations[top].refusal
        && let Some(call) = tree
            .nodes
            .iter()
            .position(|node| *node == (top, refusal.node))
    {
        tree.parts[call].refusal.clone_from(&refusal.error);
    }
    let own = operation.nodes[1..]
        .iter()
        .map(|node| (placed.start + node.start, placed.start + node.end));
    let mut logged: Vec<_> = own
        .chain(
            joined
                .iter()
                .map(|&part| (operations[part].start, operations[part].end())),
        )
        .collect();
    let nodes = joined
        .iter()
        .chain([&top])
        .map(|&part| operations[part].operation.nodes.len());
    let all_parts = if tree.parts.len() < limit {
        tree.parts.len()
    } else {
        nodes.sum::<usize>() - 1
    };
    let described = proto::Operation {
        name: operation.title(),
        service: placed.process.service.clone(),
        number: operation.number,
        start: rfc3339(placed.start),
        duration_ms: milliseconds(operation.duration()),
        client: operation.client().unwrap_or_default().to_owned(),
        target: operation
            .url()
            .or_else(|| operation.etcd_key())
            .unwrap_or_default()
            .to_owned(),
        line: placed.position.to_string(),
        unlogged_ms: milliseconds((operation.duration() - union_length(&mut logged)).max(0)),
        omitted_parts: (all_parts - tree.parts.len()) as u64,
        parts: tree.parts,
        is_request: operation.kind.is_request(),
        status: operation.status().map(u32::from),
    };
    (described, tree.nodes)
}

struct Tree<'a> {
    operations: &'a [PlacedOperation],
    joined: &'a [usize],
    start: Nanos,
    limit: usize,
    parts: Vec<proto::Part>,
    nodes: Vec<(usize, usize)>,
}

impl Tree<'_> {
    fn add_children(&mut self, host: usize, node: usize, depth: u32) {
        let nodes = &self.operations[host].operation.nodes;
        let own = (1..nodes.len())
            .filter(|&child| nodes[child].parent == node)
            .map(|child| (host, child));
        let is_here = |guest: &usize| matches!(self.operations[*guest].relation, Relation::Nested(join) if join.parent_of(*guest) == host && join.node == node);
        let mut children: Vec<_> = own
            .chain(
                self.joined
                    .iter()
                    .copied()
                    .filter(is_here)
                    .map(|guest| (guest, 0)),
            )
            .collect();
        children.order_by_key(|&(index, child)| {
            self.operations[index].start + self.operations[index].operation.nodes[child].start
        });
        for (index, child) in children {
            if self.parts.len() < self.limit {
                self.nodes.push((index, child));
                self.parts
                    .push(self.part(&self.operations[index], child, depth));
                self.add_children(index, child, depth + 1);
            }
        }
    }

    fn part(&self, placed: &PlacedOperation, index: usize, depth: u32) -> proto::Part {
        let (operation, node) = (&placed.operation, &placed.operation.nodes[index]);
        let mut part = proto::Part {
            name: operation.verb(index).to_owned(),
            depth,
            offset_ms: milliseconds((placed.start + node.start - self.start).max(0)),
            duration_ms: milliseconds(node.end - node.start),
            timing: node.timing.name().to_owned(),
            error: operation.error(index).unwrap_or_default().to_owned(),
            ..proto::Part::default()
        };
        if let Some(webhook) = operation.field(index, "webhook") {
            part.name = format!("{} {webhook}", part.name);
        }
        if let (NodeKind::Root, Relation::Nested(join)) = (node.kind, placed.relation) {
            (part.join, part.line) = (join.confidence().to_owned(), placed.position.to_string());
            if operation.kind.side() == Side::Etcd {
                part.name.insert_str(0, "etcd ");
            }
        }
        part
    }
}

impl proto::Part {
    /// Its own error, or the webhook's.
    pub(crate) fn failure(&self) -> &str {
        if self.refusal.is_empty() {
            &self.error
        } else {
            &self.refusal
        }
    }
}
