//! What an HTTP answer means, by "OTLP/HTTP Response" in the OTLP specification.

use std::time::{Duration, SystemTime};

use http::header::{CONTENT_TYPE, HeaderName, LOCATION, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use serde_json::Value;

use super::{SendResult, says_too_large};
use crate::export::destination::Protocol;

/// The limit that the specification recommends.
pub(super) const MAX_ANSWER_BYTES: usize = 4 << 20;

pub(super) fn classify(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> SendResult {
    let content_type = header(headers, CONTENT_TYPE);
    if body.len() > MAX_ANSWER_BYTES {
        return SendResult::Refused(format!(
            "HTTP {status} with an answer of over 4 MiB, which was not read"
        ));
    }
    if status.is_success() {
        // Jaeger's UI port answers any path with 200 and its page.
        return success(content_type, body).unwrap_or_else(|| {
            SendResult::wrong_service(
                Protocol::Http,
                &format!("HTTP {status} with {content_type:?} content"),
            )
        });
    }

    let cause = match error_message(content_type, body).trim() {
        "" => format!("HTTP {status}"),
        message => format!("HTTP {status}: {message}"),
    };
    match status.as_u16() {
        429 | 502..=504 => SendResult::Busy {
            cause,
            delay: retry_after(header(headers, RETRY_AFTER), SystemTime::now()),
        },
        413 => SendResult::TooLarge(cause),
        400 if says_too_large(&cause) => SendResult::TooLarge(cause),
        400 if String::from_utf8_lossy(body).contains("HTTPS") => SendResult::Misconfigured(
            format!("the server expects TLS; try https:// instead of http:// ({cause})"),
        ),
        401 | 403 | 407 => SendResult::access_denied(&cause),
        300..=399 => SendResult::Misconfigured(format!(
            "redirects are not followed; the server points to {} (HTTP {status})",
            header(headers, LOCATION)
        )),
        404 | 405 | 415 | 501 | 505 => SendResult::wrong_service(Protocol::Http, &cause),
        408 | 500..=599 => SendResult::ServerFault(cause),
        _ => SendResult::Refused(cause),
    }
}

fn success(content_type: &str, body: &[u8]) -> Option<SendResult> {
    if content_type.contains("html") || content_type.contains("grpc") {
        None
    } else if content_type.contains("json") && !body.is_empty() {
        json_success(body)
    } else {
        ExportTraceServiceResponse::decode(body)
            .ok()
            .map(SendResult::from)
    }
}

// {"partialSuccess":{"rejectedSpans":"2","errorMessage":"too old"}}
// {"partial_success":{"rejected_spans":2}}
/// Some servers answer protobuf with JSON, in either of protobuf's spellings. opentelemetry-proto
/// reads only one, and no quoted integer.
fn json_success(body: &[u8]) -> Option<SendResult> {
    fn field<'a>(object: &'a Value, names: [&str; 2]) -> &'a Value {
        let mut values = names.into_iter().map(|name| &object[name]);
        values
            .find(|value| !value.is_null())
            .unwrap_or(&Value::Null)
    }
    let answer: Value = serde_json::from_slice(body).ok()?;
    let partial = field(&answer, ["partialSuccess", "partial_success"]);
    let rejected = match field(partial, ["rejectedSpans", "rejected_spans"]) {
        Value::Null => 0,
        count => count.to_string().trim_matches('"').parse().ok()?,
    };
    let message = field(partial, ["errorMessage", "error_message"]).as_str();
    let message = message.unwrap_or_default().to_owned();
    Some(SendResult::Answered { rejected, message })
}

fn error_message(content_type: &str, body: &[u8]) -> String {
    if content_type.contains("protobuf") {
        tonic_types::Status::decode(body)
            .unwrap_or_default()
            .message
    } else if content_type.contains("html") {
        String::new()
    } else {
        String::from_utf8_lossy(body).into_owned()
    }
}

fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value)
            .ok()?
            .duration_since(now)
            .ok(),
    }
}

fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}

#[cfg(test)]
mod tests;
