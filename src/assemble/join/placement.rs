//! Which span of a block another operation belongs under.

use super::SLACK;
use crate::model::finding::PlacedOperation;
use crate::model::operation::NodeKind;

/// The deepest span of `host` that contains `guest` in time, among those that `admits` accepts.
pub(super) fn deepest(
    host: &PlacedOperation,
    guest: &PlacedOperation,
    admits: impl Fn(usize) -> bool,
) -> Option<usize> {
    let (start, end) = (guest.start - host.start, guest.end() - host.start);
    let nodes = &host.operation.nodes;
    let contains =
        |node: usize| nodes[node].start - SLACK <= start && end <= nodes[node].end + SLACK;
    if !contains(0) {
        return None;
    }
    // Children follow their parent, so one pass descends. A step has no children, and is chosen
    // only if no nested trace beside it will do: Patch's steps overlap its storage call.
    let (mut trace, mut step) = (0, None);
    for (index, node) in nodes.iter().enumerate().skip(1) {
        if node.parent == trace && contains(index) && admits(index) {
            match node.kind {
                NodeKind::Step => step = step.or(Some(index)),
                _ => (trace, step) = (index, None),
            }
        }
    }
    Some(step.unwrap_or(trace))
}
