//! Reads an event in exactly the apiserver's own form, several times faster than a JSON parser.
//! Anything else is left to that parser.

use super::AuditEvent;

pub(in crate::frame) const HEAD: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1"#;

impl<'a> AuditEvent<'a> {
    /// The event that is the whole of `line`.
    #[inline]
    pub(in crate::frame) fn compact(line: &'a str) -> Option<AuditEvent<'a>> {
        let mut rest = Members(line.strip_prefix(HEAD)?.strip_prefix('"')?);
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
        (rest.0 == "}").then_some(event)
    }
}

struct Members<'a>(&'a str);

impl<'a> Members<'a> {
    /// The value of the next member, if it has this key.
    #[inline(always)]
    fn take(&mut self, key: &str) -> Option<&'a str> {
        let rest = self.0.strip_prefix(key)?;
        let bytes = rest.as_bytes();
        let length = match bytes.first()? {
            b'"' => string_length(bytes),
            b'{' => nested_length(bytes, b'{', b'}'),
            b'[' => nested_length(bytes, b'[', b']'),
            _ => None,
        };
        let value;
        (value, self.0) = rest.split_at_checked(length?)?;
        Some(value)
    }
}

fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Leaps from bracket to bracket. One that follows an odd number of quotes is inside a string.
fn nested_length(bytes: &[u8], open: u8, close: u8) -> Option<usize> {
    let (mut at, mut depth, mut in_string) = (1, 1_usize, false);
    loop {
        let rest = bytes.get(at..)?;
        let leap = memchr::memchr3(open, close, b'\\', rest)?;
        in_string ^= (rest[..leap].iter()).fold(false, |is_odd, byte| is_odd ^ (*byte == b'"'));
        at += leap + 1;
        match rest[leap] {
            b'\\' => at += 1,
            _ if in_string => {}
            bracket if bracket == open => depth += 1,
            _ if depth == 1 => return Some(at),
            _ => depth -= 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::frame::json::Object;
    use crate::model::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn it_reads_what_a_json_parser_reads_and_nothing_that_is_cut(
            texts in prop::array::uniform4(r#"[\\"{}\[\],:µa\n]{0,12}"#),
            cut: prop::sample::Index,
        ) {
            let [uri, name, agent, body] = texts.map(|text| json!(text));
            let line = format!(
                r#"{HEAD}","level":"Request","auditID":"1","stage":"Panic","requestURI":{uri},"verb":"get","user":{{"extra":{{{name}:[{name}]}}}},"sourceIPs":[{name}],"userAgent":{agent},"requestObject":[{{"stageTimestamp":{body}}},[]],"requestReceivedTimestamp":"a","stageTimestamp":"b","annotations":{{"a":{body}}}}}"#
            );
            let parsed = AuditEvent::of(&Object::leading(&line).unwrap().0);
            assert!(parsed.is_some());
            assert_eq!(AuditEvent::compact(&line), parsed);
            assert_eq!(AuditEvent::compact(&line[..line.floor_char_boundary(cut.index(line.len()))]), None);
        }
    }
}
