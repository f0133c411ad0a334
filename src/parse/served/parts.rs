//! Latency annotations are lengths with no start. This gives each a likely place in its request.

use crate::model::duration;
use crate::model::operation::{NodeKind, Operation, Timing};
use crate::model::time::Nanos;

/// In the order in which they mostly happen, from the request's start. A new one follows them.
const LEADING: [&str; 8] = [
    "authentication",
    "impersonation",
    "apf-queue-wait",
    "authorization",
    "etcd",
    "decode-response-object",
    "mutating-webhook",
    "validating-webhook",
];
/// These end with the request. The write to etcd, which nothing measures, falls in the gap before.
const TRAILING: [&str; 3] = ["transform-response-object", SERIALIZE, WRITE];
const SERIALIZE: &str = "serialize-response-object";
/// It is part of serializing, where anything is serialized.
const WRITE: &str = "response-write";
const MOST: usize = 32;
const NAME_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Parts(Vec<(String, Nanos)>);

impl Parts {
    pub fn add(&mut self, name: &str, value: &str) {
        let is_name = name.len() <= NAME_BYTES
            && name
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        if is_name && name != "total" && self.0.len() < MOST {
            let length = duration::length(value).filter(|length| *length > 0);
            self.0
                .extend(length.map(|length| (name.to_owned(), length)));
        }
    }

    pub fn place_in(mut self, operation: &mut Operation) {
        let place = |list: &[&str], name: &str| list.iter().position(|known| *known == name);
        self.0.sort_by_key(|(name, _)| {
            (
                place(&TRAILING, name),
                place(&LEADING, name).unwrap_or(LEADING.len()),
            )
        });
        let length_of = |wanted| {
            self.0
                .iter()
                .find(|(name, _)| name == wanted)
                .map_or(0, |part| part.1)
        };
        let whole = operation.duration();
        let response = length_of(SERIALIZE).max(length_of(WRITE));
        let (mut reached, mut serialize) = (0, 0);
        for (name, length) in &self.0 {
            // Work done side by side can add up to more than the request took.
            let length = whole.min(*length);
            let end = match name.as_str() {
                SERIALIZE | WRITE => whole,
                _ if TRAILING.contains(&name.as_str()) => (whole - response).max(length),
                _ => whole.min(reached + length),
            };
            let is_inside = name == WRITE && length <= length_of(SERIALIZE);
            let parent = if is_inside { serialize } else { 0 };
            if name == SERIALIZE {
                serialize = operation.nodes.len();
            }
            let node = operation.push(NodeKind::Part, name, []);
            (node.parent, node.start, node.end) = (parent, end - length, end);
            node.timing = Timing::Inferred;
            reached = end;
        }
    }
}
