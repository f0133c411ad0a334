//! Adds the requests that have no block to the stalls that the other logs show. Those stalls keep
//! their ids, and one that has blocks also keeps its times, which decide what trace it is in.

use super::{is_server, overlapping};
use crate::model::finding::{PlacedOperation, Stall, top_of};
use crate::model::id::Id;
use crate::model::limits::SLOW_REQUEST;
use crate::model::operation::{OperationKind, Side};
use crate::model::order::Order;

pub(super) fn add(stalls: &mut Vec<Stall>, operations: &[PlacedOperation]) {
    let mut is_caught = vec![false; operations.len()];
    for stall in stalls.iter_mut() {
        // An etcd record is now under the request that it served.
        for member in std::mem::take(&mut stall.members) {
            let top = top_of(operations, member);
            if top == member || !is_caught[top] {
                catch(stall, top, operations, &mut is_caught);
            }
        }
    }
    let is_of_servers = |stall: &Stall| {
        stall
            .members
            .first()
            .is_some_and(|&first| is_server(&operations[first]))
    };
    let is_fixed = |stall: &Stall| {
        (stall.members.iter())
            .any(|&member| operations[member].operation.kind == OperationKind::Block)
    };
    for group in groups(operations) {
        let start = operations[group[0]].start;
        let end = group
            .iter()
            .map(|&index| operations[index].end())
            .max()
            .unwrap_or(start);
        let touches =
            |stall: &Stall| stall.start <= end && start <= stall.end && is_of_servers(stall);
        let mut touched: Vec<usize> = (0..stalls.len())
            .filter(|&at| touches(&stalls[at]))
            .collect();
        if touched.is_empty() {
            touched.push(stalls.len());
            let id = Id::of("stall").id(operations[group[0]].id).finish();
            stalls.push(Stall {
                cause: None,
                load_before: None,
                id,
                start,
                end,
                members: Vec::new(),
            });
        }
        let bounds: Vec<_> = (touched.iter().map(|&at| &stalls[at]))
            .map(|stall| (stall.start, stall.end, is_fixed(stall)))
            .collect();
        for index in group {
            let placed = &operations[index];
            let best = touched
                .iter()
                .zip(&bounds)
                .max_by_key(|(_, (start, end, _))| {
                    placed.end().min(*end) - placed.start.max(*start)
                });
            if let Some((&at, (.., false))) = best.filter(|_| !is_caught[index]) {
                catch(&mut stalls[at], index, operations, &mut is_caught);
            }
        }
    }
    // etcd may see a long stall as several. Those that now mostly overlap are one, with the first id.
    stalls.order_by_key(|stall| stall.start);
    stalls.dedup_by(|later, earlier| {
        let shorter = (later.end - later.start).min(earlier.end - earlier.start);
        let is_one = 2 * (earlier.end - later.start) > shorter
            && [&*later, earlier]
                .into_iter()
                .all(|stall| is_of_servers(stall) && !is_fixed(stall));
        if is_one {
            earlier.end = earlier.end.max(later.end);
            earlier.members.append(&mut later.members);
        }
        is_one
    });
    for (index, placed) in operations.iter().enumerate() {
        let kind = placed.operation.kind;
        let is_free = !is_caught[index] && placed.is_top() && is_server(placed);
        let holds = |stall: &&mut Stall| {
            stall.start <= placed.start && placed.end() <= stall.end && is_of_servers(stall)
        };
        if is_free
            && (kind.is_request() || kind.side() == Side::Etcd)
            && let Some(stall) = stalls.iter_mut().find(holds)
        {
            stall.members.push(index);
        }
    }
    stalls.retain(|stall| !stall.members.is_empty());
}

fn catch(stall: &mut Stall, index: usize, operations: &[PlacedOperation], is_caught: &mut [bool]) {
    let placed = &operations[index];
    (stall.start, stall.end) = (stall.start.min(placed.start), stall.end.max(placed.end()));
    stall.members.push(index);
    is_caught[index] = true;
}

/// A busy server always has some request of 100 ms under way, and a prober asks again and again.
/// Neither shows a stall.
fn groups(operations: &[PlacedOperation]) -> Vec<Vec<usize>> {
    let counts = |index: &usize| {
        let (placed, operation) = (&operations[*index], &operations[*index].operation);
        operation.kind.is_request()
            && placed.is_top()
            && is_server(placed)
            && operation.duration() >= SLOW_REQUEST
            && !operation.is_health_check()
    };
    let mut order: Vec<usize> = (0..operations.len()).filter(counts).collect();
    order.order_by_key(|&index| (operations[index].start, operations[index].id));
    overlapping(operations, &order, |_, _| true)
}
