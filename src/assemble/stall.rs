//! A stall is three or more overlapping operations of one process, two of which end together.

mod requests;

use crate::model::finding::{PlacedOperation, Relation, Stall};
use crate::model::id::Id;
use crate::model::operation::{OperationKind, Side};
use crate::model::order::Order;
use crate::model::program::Program;
use crate::model::time::{MILLISECOND, Nanos};

/// Operations this close count as overlapping, and ends this close as together.
pub(super) const GAP: Nanos = 50 * MILLISECOND;
const LEAST_OPERATIONS: usize = 3;

pub(super) fn find(operations: &[PlacedOperation]) -> Vec<Stall> {
    if operations.len() < LEAST_OPERATIONS {
        return Vec::new();
    }
    let mut stalls = without_requests(operations);
    if operations
        .iter()
        .any(|placed| placed.operation.kind.is_request())
    {
        requests::add(&mut stalls, operations);
        stalls
            .iter_mut()
            .for_each(|stall| sort_members(stall, operations));
    }
    stalls.order_by_key(|stall| stall.start);
    stalls
}

fn is_server(placed: &PlacedOperation) -> bool {
    placed.process.component.is_some_and(Program::serves_api)
}

/// The top of the tree that holds `operations[index]`, had there been no audit log or httplog.
fn top_of(operations: &[PlacedOperation], mut index: usize) -> usize {
    while let Relation::Nested(join) = operations[index].relation
        && !operations[join.parent_of(index)]
            .operation
            .kind
            .is_request()
    {
        index = join.parent_of(index);
    }
    index
}

fn sort_members(stall: &mut Stall, operations: &[PlacedOperation]) {
    (stall.members).order_by_key(|&index| (operations[index].start, operations[index].id));
    stall.members.dedup();
}

fn without_requests(operations: &[PlacedOperation]) -> Vec<Stall> {
    let is_top = |index: usize| {
        let placed = &operations[index];
        placed.relation != Relation::Absorbed
            && !placed.operation.kind.is_request()
            && top_of(operations, index) == index
    };
    let mut of_servers = Vec::new();
    let mut stalls = Vec::new();
    for group in groups(operations) {
        let tops = group.iter().map(|&index| top_of(operations, index));
        let members: Vec<usize> = tops.collect();
        let caught = || members.iter().map(|&index| &operations[index]);
        let start = caught()
            .map(|placed| placed.start)
            .min()
            .unwrap_or_default();
        let end = caught().map(PlacedOperation::end).max().unwrap_or(start);
        let stall = Stall {
            id: Id::default(),
            start,
            end,
            members,
            cause: None,
            load_before: None,
        };
        if is_server(&operations[group[0]]) {
            of_servers.push(stall)
        } else {
            stalls.push(stall)
        }
    }

    // What etcd and the apiserver saw at the same time is one stall, and holds all that they did.
    of_servers.order_by_key(|stall| stall.start);
    of_servers.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    of_servers
        .iter_mut()
        .for_each(|stall| stall.members.clear());
    for (index, placed) in operations
        .iter()
        .enumerate()
        .filter(|(index, placed)| is_top(*index) && is_server(placed))
    {
        let after = of_servers.partition_point(|stall| stall.start <= placed.start);
        if let Some(stall) = of_servers[..after]
            .last_mut()
            .filter(|stall| placed.end() <= stall.end)
        {
            stall.members.push(index);
        }
    }

    stalls.append(&mut of_servers);
    stalls.retain(|stall| !stall.members.is_empty());
    for stall in &mut stalls {
        sort_members(stall, operations);
        stall.id = Id::of("stall").id(operations[stall.members[0]].id).finish();
    }
    stalls
}

/// The groups of one process that meet the rule.
fn groups(operations: &[PlacedOperation]) -> Vec<Vec<usize>> {
    let counts = |(index, placed): (usize, &PlacedOperation)| match placed.relation {
        Relation::Absorbed => None,
        _ if placed.is_long_running || placed.operation.kind.is_request() => None,
        // A storage block and its request are one operation, logged in two parts.
        Relation::Nested(_) if placed.operation.kind.side() == Side::Kubernetes => None,
        _ => (placed.operation.kind != OperationKind::Fragment).then_some(index),
    };
    let mut order: Vec<usize> = operations.iter().enumerate().filter_map(counts).collect();
    order.order_by_key(|&index| (operations[index].process.key, operations[index].start));
    overlapping(operations, &order, |before, next| {
        before.process.key == next.process.key
    })
}

/// The runs of `order` that meet the rule. `is_alike` says whether two may be in one run.
fn overlapping(
    operations: &[PlacedOperation],
    order: &[usize],
    is_alike: fn(&PlacedOperation, &PlacedOperation) -> bool,
) -> Vec<Vec<usize>> {
    let mut reached = Nanos::MIN;
    let together = |before: &usize, next: &usize| {
        let (before, next) = (&operations[*before], &operations[*next]);
        reached = reached.max(before.end());
        let joins = is_alike(before, next) && next.start <= reached + GAP;
        if !joins {
            reached = Nanos::MIN;
        }
        joins
    };
    let is_released_together = |group: &&[usize]| {
        let mut ends: Vec<Nanos> = group.iter().map(|&index| operations[index].end()).collect();
        ends.sort_unstable();
        ends.windows(2).any(|pair| pair[1] - pair[0] <= GAP)
    };
    let large = order
        .chunk_by(together)
        .filter(|group| group.len() >= LEAST_OPERATIONS);
    large
        .filter(is_released_together)
        .map(<[usize]>::to_vec)
        .collect()
}
