//! Spans as opentelemetry-otlp takes them.

use opentelemetry_sdk::trace::SpanData;

use super::Encoder;
use crate::model::span::{Attributes, Span, Value};
use crate::sdk::span_data;

#[derive(Default)]
pub(in crate::export) struct SdkEncoder;

impl Encoder for SdkEncoder {
    type Encoded = SpanData;

    fn encode(&mut self, span: &Span<'_>) -> (SpanData, usize) {
        (span_data(span), protobuf_size_bound(span))
    }
}

/// The text, plus the most that ids, times, tags and lengths can take.
fn protobuf_size_bound(span: &Span<'_>) -> usize {
    const SPAN: usize = 96;
    const LINK: usize = 40;
    const EVENT_OR_ATTRIBUTE: usize = 24;

    let attributes_size = |attributes: &Attributes<'_>| -> usize {
        let sizes = attributes.iter().map(|(key, value)| match value {
            Value::Text(text) => EVENT_OR_ATTRIBUTE + key.len() + text.len(),
            Value::Int(_) | Value::Bool(_) => EVENT_OR_ATTRIBUTE + key.len(),
        });
        sizes.sum()
    };
    let events = (span.events.iter())
        .map(|event| EVENT_OR_ATTRIBUTE + event.name.len() + attributes_size(&event.attributes));
    SPAN + span.name.len()
        + span.error.as_deref().map_or(0, str::len)
        + attributes_size(&span.attributes)
        + events.sum::<usize>()
        + LINK * span.links.len()
}
