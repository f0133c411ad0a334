//! A stall is three or more overlapping operations of one process, two of which end together.

use crate::model::component::Component;
use crate::model::finding::{PlacedOperation, Relation, Stall, top_of};
use crate::model::id::Id;
use crate::model::operation::{OperationKind, Side};
use crate::model::time::{MILLISECOND, Nanos};

/// Operations this close count as overlapping, and ends this close as together.
pub(super) const GAP: Nanos = 50 * MILLISECOND;
const LEAST_OPERATIONS: usize = 3;

pub(super) fn find(operations: &[PlacedOperation]) -> Vec<Stall> {
    if operations.len() < LEAST_OPERATIONS {
        return Vec::new();
    }
    let is_server = |index: usize| {
        operations[index]
            .process
            .component
            .is_some_and(Component::serves_api)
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
        };
        if is_server(group[0]) {
            of_servers.push(stall)
        } else {
            stalls.push(stall)
        }
    }

    // What etcd and the apiserver saw at the same time is one stall, and holds all that they did.
    of_servers.sort_by_key(|stall| stall.start);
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
        .filter(|(index, placed)| placed.is_top() && is_server(*index))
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
        stall
            .members
            .sort_unstable_by_key(|&index| (operations[index].start, operations[index].id));
        stall.members.dedup();
        stall.id = Id::of("stall").id(operations[stall.members[0]].id).finish();
    }
    stalls.sort_by_key(|stall| stall.start);
    stalls
}

/// The groups of one process that meet the rule.
fn groups(operations: &[PlacedOperation]) -> Vec<Vec<usize>> {
    let counts = |(index, placed): (usize, &PlacedOperation)| match placed.relation {
        Relation::Absorbed => None,
        _ if placed.is_long_running => None,
        // A storage block and its request are one operation, logged in two parts.
        Relation::Nested(_) if placed.operation.kind.side() == Side::Kubernetes => None,
        _ => (placed.operation.kind != OperationKind::Fragment).then_some(index),
    };
    let mut order: Vec<usize> = operations.iter().enumerate().filter_map(counts).collect();
    order.sort_unstable_by_key(|&index| (operations[index].process.key, operations[index].start));

    let mut reached = Nanos::MIN;
    let together = |before: &usize, next: &usize| {
        let (before, next) = (&operations[*before], &operations[*next]);
        reached = reached.max(before.end());
        let joins = before.process.key == next.process.key && next.start <= reached + GAP;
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
