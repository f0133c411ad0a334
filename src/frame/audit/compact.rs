//! Reads an event in exactly the apiserver's own form, several times faster than a JSON parser.
//! Anything else is left to that parser.

use super::AuditEvent;
use crate::frame::json::Members;

pub(in crate::frame) const HEAD: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1"#;

impl<'a> AuditEvent<'a> {
    /// The event that is the whole of `line`.
    #[inline]
    pub(in crate::frame) fn compact(line: &'a str) -> Option<AuditEvent<'a>> {
        let mut rest = Members::new(line.strip_prefix(HEAD)?.strip_prefix('"')?);
        rest.take(r#","level":"#)?;
        let mut event = AuditEvent {
            id: rest.take(r#","auditID":"#)?,
            stage: rest.take(r#","stage":"#)?,
            uri: rest.take(r#","requestURI":"#)?,
            verb: rest.take(r#","verb":"#)?,
            ..AuditEvent::default()
        };
        rest.take(r#","user":"#)?;
        rest.take(r#","impersonatedUser":"#);
        event.addresses = rest.take(r#","sourceIPs":"#).unwrap_or_default();
        event.agent = rest.take(r#","userAgent":"#).unwrap_or_default();
        event.object = rest.take(r#","objectRef":"#).unwrap_or_default();
        event.status = rest.take(r#","responseStatus":"#).unwrap_or_default();
        rest.take(r#","requestObject":"#);
        rest.take(r#","responseObject":"#);
        event.received = rest.take(r#","requestReceivedTimestamp":"#)?;
        event.reached = rest.take(r#","stageTimestamp":"#)?;
        event.annotations = rest.take(r#","annotations":"#).unwrap_or_default();
        (rest.unread == "}").then_some(event)
    }
}

#[cfg(test)]
mod tests;
