//! OTLP's protobuf form. Each span is encoded as it arrives, so a queued batch is no larger than
//! on the wire and a retry encodes nothing again.

use bytes::Bytes;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue, any_value};
use opentelemetry_proto::tonic::resource::v1::Resource as ProtoResource;
use opentelemetry_proto::tonic::trace::v1::span::{Event, Link, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span as ProtoSpan, Status};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::store::Store;
use super::{Encoder, FLAGS, SCOPE_NAME, unix_nanos};
use crate::model::order::Order;
use crate::model::span::{Attributes, Resource, Role, Span, Value};
use crate::sdk::{SCHEMA_URL, SCOPE_VERSION};

/// The tag and length in front of a span.
const FIELD_HEADER_BYTES: usize = 4;

#[derive(Default)]
pub(in crate::export) struct ProtobufEncoder {
    buffer: Vec<u8>,
    store: Store,
}

impl Encoder for ProtobufEncoder {
    type Encoded = Bytes;

    fn encode(&mut self, span: &Span<'_>) -> (Bytes, usize) {
        self.buffer.clear();
        // Messages that follow each other decode as one.
        before_attributes(span).encode_raw(&mut self.buffer);
        for (key, value) in &span.attributes {
            append_attribute(key, value, &mut self.buffer);
        }
        after_attributes(span).encode_raw(&mut self.buffer);
        let size = self.buffer.len() + FIELD_HEADER_BYTES;
        (self.store.keep(&self.buffer), size)
    }
}

/// Attributes are most of a span, and the generated `KeyValue` would copy both texts of each.
fn append_attribute(key: &str, value: &Value<'_>, span: &mut Vec<u8>) {
    const SPAN_ATTRIBUTES: u32 = 9;
    const KEY: u32 = 1;
    const VALUE: u32 = 2;
    const STRING_VALUE: u32 = 1;
    // Each of these tags takes one byte.
    let field_length = |content: usize| 1 + prost::length_delimiter_len(content) + content;
    let begin_field = |tag: u32, content: usize, span: &mut Vec<u8>| {
        encode_key(tag, WireType::LengthDelimited, span);
        encode_varint(content as u64, span);
    };
    let value_length = match value {
        Value::Text(text) => field_length(text.len()),
        other => any_value(other).encoded_len(),
    };
    begin_field(
        SPAN_ATTRIBUTES,
        field_length(key.len()) + field_length(value_length),
        span,
    );
    begin_field(KEY, key.len(), span);
    span.extend_from_slice(key.as_bytes());
    begin_field(VALUE, value_length, span);
    match value {
        Value::Text(text) => {
            begin_field(STRING_VALUE, text.len(), span);
            span.extend_from_slice(text.as_bytes());
        }
        other => any_value(other).encode(span),
    }
}

/// `ExportTraceServiceRequest` for one resource, with its spans left encoded. On the wire, a
/// message field and a bytes field are the same.
#[derive(Message)]
pub(in crate::export) struct Request {
    #[prost(message, required, tag = "1")]
    resource_spans: ResourceSpans,
}

#[derive(Message)]
struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    resource: ProtoResource,
    #[prost(message, required, tag = "2")]
    scope_spans: ScopeSpans,
}

#[derive(Message)]
struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    scope: InstrumentationScope,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    spans: Vec<Bytes>,
    #[prost(string, tag = "3")]
    schema_url: String,
}

impl Request {
    pub(in crate::export) fn new(resource: &Resource, spans: &[Bytes]) -> Self {
        let attributes = (resource.0.iter())
            .map(|(key, value)| key_value(key, &value.as_str().into()))
            .collect();
        let resource = ProtoResource {
            attributes,
            ..Default::default()
        };
        let scope = InstrumentationScope {
            name: SCOPE_NAME.to_owned(),
            version: SCOPE_VERSION.to_owned(),
            ..Default::default()
        };
        let spans = spans.to_vec();
        let scope_spans = ScopeSpans {
            scope,
            spans,
            schema_url: SCHEMA_URL.to_owned(),
        };
        Self {
            resource_spans: ResourceSpans {
                resource,
                scope_spans,
            },
        }
    }
}

/// The SDK keeps a resource in a hash map, whose order would make a resent request differ.
pub(in crate::export) fn with_sorted_resource(body: Bytes) -> Result<Vec<u8>, prost::DecodeError> {
    let mut request = Request::decode(body)?;
    let attributes = &mut request.resource_spans.resource.attributes;
    attributes.order_by(|a, b| a.key.cmp(&b.key));
    Ok(request.encode_to_vec())
}

pub(super) fn span_kind(role: Role) -> SpanKind {
    match role {
        Role::Internal => SpanKind::Internal,
        Role::Server => SpanKind::Server,
        Role::Client => SpanKind::Client,
        Role::Producer => SpanKind::Producer,
        Role::Consumer => SpanKind::Consumer,
    }
}

fn before_attributes(span: &Span<'_>) -> ProtoSpan {
    ProtoSpan {
        trace_id: span.id.trace_id.into(),
        span_id: span.id.span_id.into(),
        parent_span_id: span.parent.map(Vec::from).unwrap_or_default(),
        name: span.name.as_ref().to_owned(),
        kind: span_kind(span.role).into(),
        start_time_unix_nano: unix_nanos(span.start),
        end_time_unix_nano: unix_nanos(span.end),
        ..Default::default()
    }
}

fn after_attributes(span: &Span<'_>) -> ProtoSpan {
    let events = span.events.iter().map(|event| Event {
        time_unix_nano: unix_nanos(event.time),
        name: event.name.as_ref().to_owned(),
        attributes: key_values(&event.attributes),
        ..Default::default()
    });
    let links = span.links.iter().map(|link| Link {
        trace_id: link.trace_id.into(),
        span_id: link.span_id.into(),
        flags: FLAGS,
        ..Default::default()
    });
    let status = span.error.as_deref().map(|message| Status {
        message: message.to_owned(),
        code: StatusCode::Error.into(),
    });
    ProtoSpan {
        events: events.collect(),
        links: links.collect(),
        status: Some(status.unwrap_or_default()),
        flags: FLAGS,
        ..Default::default()
    }
}

fn key_values(attributes: &Attributes<'_>) -> Vec<KeyValue> {
    (attributes.iter())
        .map(|(key, value)| key_value(key, value))
        .collect()
}

fn key_value(key: &str, value: &Value<'_>) -> KeyValue {
    let value = Some(any_value(value));
    KeyValue {
        key: key.to_owned(),
        value: Some(AnyValue { value }),
        ..Default::default()
    }
}

fn any_value(value: &Value<'_>) -> any_value::Value {
    match value {
        Value::Text(text) => any_value::Value::StringValue(text.as_ref().to_owned()),
        Value::Int(number) => any_value::Value::IntValue(*number),
        Value::Bool(truth) => any_value::Value::BoolValue(*truth),
    }
}
