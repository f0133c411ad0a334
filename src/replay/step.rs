//! The last step before the assembly, which a replay and a follower share. They differ only in how
//! they choose the next event.

use super::{copies, twins};
use crate::model::event::Event;
use crate::model::tally::Tally;

/// A log, with the events that it has read ahead.
pub(crate) trait ReadAhead {
    fn events(&mut self) -> impl Iterator<Item = &mut Event>;
}

/// Completes an event of `logs[own]` from the events that wait. None if one of the `rivals` holds a
/// better copy of it.
#[inline]
pub(crate) fn admit(
    mut event: Event,
    logs: &mut [impl ReadAhead],
    own: usize,
    mut rivals: impl Iterator<Item = usize>,
    with_requests: impl Iterator<Item = usize>,
    tally: &mut Tally,
) -> Option<Event> {
    let name = copies::coming_name(&event, logs[own].events().map(|later| &*later));
    if rivals.any(|rival| copies::is_outdone(&event, name.as_deref(), logs[rival].events())) {
        tally.count_copy(&event.content);
        return None;
    }
    for log in with_requests {
        twins::take_status(&mut event, logs[log].events());
    }
    Some(event)
}
