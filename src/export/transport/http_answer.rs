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
mod tests {
    use super::*;

    fn answer(status: u16, content_type: &str, body: &str) -> SendResult {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type.parse().unwrap())]);
        classify(
            StatusCode::from_u16(status).unwrap(),
            &headers,
            body.as_bytes(),
        )
    }

    #[test]
    fn retries_exactly_the_codes_of_the_specification() {
        let retried: Vec<_> = (100..600)
            .filter(|&status| matches!(answer(status, "", ""), SendResult::Busy { .. }))
            .collect();
        assert_eq!(retried, [429, 502, 503, 504]);
    }

    #[test]
    fn a_json_answer_is_read_too() {
        assert_eq!(answer(200, "application/json", "{}"), SendResult::ACCEPTED);
        for count in ["5", "\"5\""] {
            let body =
                format!(r#"{{"partialSuccess":{{"rejectedSpans":{count},"errorMessage":"old"}}}}"#);
            let expected = SendResult::Answered {
                rejected: 5,
                message: "old".to_owned(),
            };
            assert_eq!(answer(200, "application/json", &body), expected);
            let body = body
                .replace("lS", "l_s")
                .replace("dS", "d_s")
                .replace("rM", "r_m");
            assert_eq!(answer(200, "application/json", &body), expected, "{body}");
        }
    }

    #[test]
    fn a_page_is_not_an_acknowledgement() {
        for (content_type, body) in [
            ("text/html", ""),
            ("text/plain", "Welcome"),
            ("application/json", "{"),
        ] {
            assert!(
                matches!(
                    answer(200, content_type, body),
                    SendResult::Misconfigured(_)
                ),
                "{body}"
            );
        }
    }

    #[test]
    fn a_bad_request_is_told_apart_by_its_words() {
        let bad_request = |body| answer(400, "text/plain", body);
        assert!(matches!(
            bad_request("http: request body too large"),
            SendResult::TooLarge(_)
        ));
        assert!(matches!(
            bad_request("Client sent an HTTP request to an HTTPS server."),
            SendResult::Misconfigured(_)
        ));
        assert!(matches!(
            bad_request("invalid span"),
            SendResult::Refused(_)
        ));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let delay = |value| retry_after(value, SystemTime::UNIX_EPOCH).map(|delay| delay.as_secs());
        assert_eq!(delay("7"), Some(7));
        assert_eq!(delay("Thu, 01 Jan 1970 00:01:00 GMT"), Some(60));
        assert_eq!(delay("soon"), None);
    }
}
