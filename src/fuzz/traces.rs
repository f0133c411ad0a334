//! The rules of a sound trace: one root, unique ids, and each span with a length inside its parent.

use std::collections::HashMap;

use crate::layout::SpanSink;
use crate::model::span::{Span, SpanRef};

/// Each time that a span was sent.
#[derive(Default)]
pub(crate) struct Traces(HashMap<SpanRef, Vec<Sent>>);

#[derive(Debug)]
struct Sent {
    #[expect(dead_code, reason = "a failure prints it")]
    name: String,
    parent: Option<[u8; 8]>,
    start: i64,
    end: i64,
}

impl SpanSink for Traces {
    fn span(&mut self, span: Span<'_>) {
        assert!((0..span.end).contains(&span.start), "no length: {span:?}");
        self.0.entry(span.id).or_default().push(Sent {
            name: span.name.into_owned(),
            parent: span.parent,
            start: span.start,
            end: span.end,
        });
    }
}

impl Traces {
    pub fn check(&self) {
        for copies in self.0.values() {
            assert!(copies.len() == 1, "one id for {copies:?}");
        }
        self.check_allowing_resends();
    }

    /// A follower sends again what its checkpoint does not show as sent.
    pub fn check_allowing_resends(&self) {
        let mut roots: HashMap<[u8; 16], usize> = HashMap::new();
        for (id, copies) in &self.0 {
            *roots.entry(id.trace_id).or_default() += usize::from(copies[0].parent.is_none());
            for span in copies {
                let Some(span_id) = span.parent else { continue };
                let parents = self.0.get(&SpanRef { span_id, ..*id });
                let parents = parents.unwrap_or_else(|| panic!("no parent for {span:?}"));
                let contains = |parent: &Sent| parent.start <= span.start && span.end <= parent.end;
                assert!(
                    parents.iter().any(contains),
                    "{span:?} is outside {parents:?}"
                );
            }
        }
        assert!(roots.values().all(|roots| *roots == 1), "not one root");
    }
}
