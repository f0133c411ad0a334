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
