use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span as ProtoSpan;
use prost::Message;

use super::*;
use crate::export::testing::{full_span, span};

/// The SDK's own conversion is the reference for the two direct encoders.
#[test]
fn all_encoders_agree_with_the_sdk() {
    for span in [span(1), full_span()] {
        let mut expected = ProtoSpan::from(crate::sdk::span_data(&span));
        let (_, estimate) = sdk::SdkEncoder.encode(&span);
        assert!(estimate >= expected.encoded_len() + 4);

        let (encoded, _) = protobuf::ProtobufEncoder::default().encode(&span);
        let request = protobuf::Request::new(&span.resource, &[encoded]).encode_to_vec();
        let request = ExportTraceServiceRequest::decode(&*request).unwrap();
        assert_eq!(request.resource_spans[0].scope_spans[0].spans[0], expected);

        let (encoded, _) = json::JsonEncoder::default().encode(&span);
        let mut line = Vec::new();
        json::write_line(&mut line, &span.resource, &[encoded]);
        let parsed: ExportTraceServiceRequest = serde_json::from_slice(&line).unwrap();
        let (parsed, request) = (&parsed.resource_spans[0], &request.resource_spans[0]);
        expected.status.take_if(|status| status.code == 0);
        assert_eq!(parsed.scope_spans[0].spans, [expected]);
        assert_eq!(parsed.scope_spans[0].scope, request.scope_spans[0].scope);
        assert_eq!(parsed.resource, request.resource);
    }
}

#[test]
fn json_has_hex_ids_and_integers_in_strings() {
    let (encoded, _) = json::JsonEncoder::default().encode(&full_span());
    let span: serde_json::Value = serde_json::from_slice(&encoded).unwrap();
    assert_eq!(span["traceId"], "abababababababababababababababab");
    assert_eq!(span["spanId"], "0000000000000007");
    assert_eq!(span["startTimeUnixNano"], "1700000000000000001");
    assert_eq!(
        span["attributes"][1]["value"]["intValue"],
        "-9223372036854775808"
    );
    assert_eq!(span["kind"], 2);
}
