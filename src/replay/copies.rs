//! Of two copies of a record, keeps the one that says more. A tail, a `grep` or a cut file holds
//! records that lack lines, or lack the name that their process gave itself at its start.

use crate::model::event::{Content, Event};
use crate::model::id::Id;
use crate::model::marker::BEGIN;
use crate::model::operation::Side;
use crate::model::operation::{Operation, OperationKind, Timing};
use crate::model::time::{MILLISECOND, Nanos, SECOND};

/// How many logs, and how many waiting events of each, are compared.
pub(super) const COMPARED: usize = 64;

/// The latest time at which another copy of `event` can have been logged.
pub(crate) fn latest_copy(event: &Event) -> Nanos {
    match &event.content {
        // Without its header, it is timed by its last step.
        Content::Operation(own) if own.kind == OperationKind::Fragment => event.logged + SECOND,
        _ => event.logged,
    }
}

/// The name that the process of a first line will give itself a few lines on.
pub(crate) fn coming_name<'a>(
    event: &Event,
    later: impl Iterator<Item = &'a Event>,
) -> Option<String> {
    let is_first_line = matches!(&event.content, Content::Note(note) if note.is(&BEGIN));
    (later.take(if is_first_line { COMPARED } else { 0 }))
        .filter(|other| other.process.key == event.process.key)
        .find_map(|other| other.process.instance.clone())
}

/// Whether `waiting`, the next events of one log, holds a better copy of `event`. A poorer copy is
/// given the id of `event`, so that the assembly drops it. Another member's first line is given an
/// id of its own, if it has that of `event` and its `coming_name` is not `name`.
pub(crate) fn is_outdone<'a>(
    event: &Event,
    name: Option<&str>,
    waiting: impl Iterator<Item = &'a mut Event>,
) -> bool {
    let latest_copy = latest_copy(event);
    let mut near = waiting.take(COMPARED);
    while let Some(other) = near.next().filter(|other| other.logged <= latest_copy) {
        if name.is_some() && other.id == event.id {
            let others = coming_name(other, near.map(|later| &*later));
            if let Some(others) = others.filter(|others| Some(others.as_str()) != name) {
                other.id = Id::of("member").id(event.id).text(&others).finish();
            }
            break;
        }
        if is_same_record(event, other) && !event.process.is_apart_from(&other.process) {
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
                || (may_be_cut(own) || may_be_cut(others))
                    && (
                        own.kind,
                        own.number,
                        own.duration(),
                        event.logged / MILLISECOND,
                    ) == (
                        others.kind,
                        others.number,
                        others.duration(),
                        other.logged / MILLISECOND,
                    )
        }
        // Two members may write one line in the same millisecond. Their names tell them apart,
        // and before they have any, they have only begun.
        (Content::Note(own), Content::Note(others)) => {
            (own.marker, &own.subject, &own.detail, own.took)
                == (others.marker, &others.subject, &others.detail, others.took)
                && !own.is(&BEGIN)
                && event.process.instance.is_some() != other.process.instance.is_some()
        }
        _ => false,
    }
}

/// A record that was cut before its start or its key has another id than the whole one.
fn may_be_cut(operation: &Operation) -> bool {
    operation.nodes[0].timing == Timing::Inferred
        || operation.kind.side() == Side::Etcd && operation.etcd_key().is_none()
}

fn worth(event: &Event) -> (bool, usize, Nanos, usize, bool) {
    let is_named = event.process.instance.is_some();
    match &event.content {
        Content::Operation(own) => {
            let has_header = own.kind != OperationKind::Fragment;
            (
                has_header,
                own.nodes.len(),
                own.duration(),
                own.text_bytes(),
                is_named,
            )
        }
        _ => (true, 0, 0, 0, is_named),
    }
}
