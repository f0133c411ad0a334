//! Of two copies of a record, keeps the one that says more. A tail, a `grep` or a cut file holds
//! records that lack lines, or lack the name that their process gave itself at its start.

use super::queue::Queue;
use crate::model::event::{Content, Event, Marker};
use crate::model::operation::OperationKind;
use crate::model::time::{Nanos, SECOND};

/// How many logs, and how many waiting events of each, are compared.
pub(super) const COMPARED: usize = 64;

/// The latest time at which another copy of `event` can have been logged.
pub(super) fn latest_copy(event: &Event) -> Nanos {
    match &event.content {
        // Without its header, it is timed by its last step.
        Content::Operation(own) if own.kind == OperationKind::Fragment => event.logged + SECOND,
        _ => event.logged,
    }
}

/// Whether `waiting` holds a better copy of `event`. A poorer one is given the id of `event`, and
/// so is known for a copy in its turn.
pub(super) fn is_outdone(event: &Event, waiting: &mut Queue) -> bool {
    let latest_copy = latest_copy(event);
    let near = waiting.iter_mut().take(COMPARED);
    for other in near.take_while(|other| other.logged <= latest_copy) {
        if is_same_record(event, other) {
            if worth(other) > worth(event) {
                return true;
            }
            other.id = event.id;
        }
    }
    false
}

fn is_same_record(event: &Event, other: &Event) -> bool {
    match (&event.content, &other.content) {
        (Content::Operation(own), Content::Operation(others)) => {
            event.id == other.id
                || (own.kind, others.kind) == (OperationKind::Fragment, OperationKind::Block)
                    && own.number == others.number
        }
        // Two members may write one line in the same millisecond. Their names tell them apart,
        // and before they have any, they have only begun.
        (Content::Note(own), Content::Note(others)) => {
            own == others
                && own.marker != Marker::Begin
                && event.process.instance.is_some() != other.process.instance.is_some()
        }
        _ => false,
    }
}

fn worth(event: &Event) -> (bool, usize, Nanos, bool) {
    let is_named = event.process.instance.is_some();
    match &event.content {
        Content::Operation(own) => {
            let has_header = own.kind != OperationKind::Fragment;
            (has_header, own.nodes.len(), own.duration(), is_named)
        }
        _ => (true, 0, 0, is_named),
    }
}
