//! Shortens a span that is too large for any request. Dropping it would orphan its children.

use std::borrow::Cow;

use crate::model::span::{Attributes, CLIPPED, Span, Value};

/// Keeps `limit` bytes of each text and `limit` entries of each list, and marks the span.
pub(super) fn clip_span(span: &mut Span<'_>, limit: usize) {
    clip_text(&mut span.name, limit);
    if let Some(message) = &mut span.error {
        clip_text(message, limit);
    }
    span.links.truncate(limit);
    span.events.truncate(limit);
    for event in &mut span.events {
        clip_text(&mut event.name, limit);
        clip_attributes(&mut event.attributes, limit);
    }
    span.attributes.retain(|(key, _)| *key != CLIPPED);
    clip_attributes(&mut span.attributes, limit);
    span.attributes.push((CLIPPED, Value::Bool(true)));
}

fn clip_attributes(attributes: &mut Attributes<'_>, limit: usize) {
    // A shortened key could equal another.
    attributes.retain(|(key, _)| key.len() <= limit);
    attributes.truncate(limit);
    for (_, value) in attributes {
        if let Value::Text(text) = value {
            clip_text(text, limit);
        }
    }
}

fn clip_text(text: &mut Cow<'_, str>, limit: usize) {
    if text.len() > limit {
        *text = format!("{}…", &text[..text.floor_char_boundary(limit)]).into();
    }
}
