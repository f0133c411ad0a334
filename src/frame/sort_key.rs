//! When a line was written, for putting an export in order before it is read.

use super::audit::AuditEvent;
use super::envelope::Envelope;
use super::json::Object;
use super::{anchor, lines, search, stamps};
use crate::model::limits::WRAPPER_DEPTH;
use crate::model::time::{Nanos, Stamp};

/// A time for a line that orders it among lines of the same form: its envelope's stamp, or else
/// the first stamp in it.
pub(crate) fn stamp_of(line: &str) -> Option<Nanos> {
    first_stamp(line, WRAPPER_DEPTH).map(Stamp::reading)
}

fn first_stamp(line: &str, depth: usize) -> Option<Stamp> {
    let line = lines::clean(line.as_bytes());
    let first = anchor::next(&line, 0);
    let in_prefix = stamps::find(&line[..first.map_or(line.len(), |anchor| anchor.start)]);
    in_prefix.or_else(|| match first?.kind {
        anchor::Kind::Klog(header) => Some(Stamp::Yearless(header.stamp)),
        anchor::Kind::Trace(_) => None,
        anchor::Kind::Brace => {
            let (object, _) = Object::leading(&line[first?.start..]).ok()?;
            if let Some(event) = AuditEvent::of(&object) {
                return event
                    .end()
                    .map(|time| Stamp::Instant { time, offset: None });
            }
            let envelope = Envelope::open(&object);
            let own = envelope.as_ref().and_then(Envelope::stamp);
            own.or_else(|| object.stamp()).or_else(|| {
                let envelope = envelope.unwrap_or_else(|| search::envelope(&object));
                let own = envelope.stamp().filter(|_| !envelope.message.is_empty());
                own.or_else(|| first_stamp(&envelope.message, depth.checked_sub(1)?))
            })
        }
    })
}
