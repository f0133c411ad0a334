use std::time::Duration;

use tonic_types::ErrorDetails;

use super::*;

#[test]
fn retries_exactly_the_codes_of_the_specification() {
    let retried: Vec<_> = (1..=16)
        .map(Code::from_i32)
        .filter(|&code| matches!(classify(&Status::new(code, "")), SendResult::Busy { .. }))
        .collect();
    use Code::*;
    assert_eq!(
        retried,
        [
            Cancelled,
            DeadlineExceeded,
            Aborted,
            OutOfRange,
            Unavailable,
            DataLoss
        ]
    );
}

#[test]
fn resource_exhausted_is_retried_only_with_retry_info() {
    let delay = Some(Duration::from_secs(5));
    let details = ErrorDetails::with_retry_info(delay);
    let throttled = Status::with_error_details(Code::ResourceExhausted, "slow down", details);
    let cause = "gRPC ResourceExhausted: slow down".to_owned();
    assert_eq!(
        classify(&throttled),
        SendResult::Busy {
            cause: cause.clone(),
            delay
        }
    );
    assert_eq!(
        classify(&Status::resource_exhausted("slow down")),
        SendResult::Refused(cause)
    );
}

#[test]
fn too_large_is_recognised_under_any_code() {
    for status in [
        Status::resource_exhausted("grpc: received message larger than max (9 vs. 4)"),
        Status::out_of_range("Error, decoded message length too large: found 9 bytes"),
        Status::unknown("grpc-status header missing, mapped from HTTP status code 413"),
    ] {
        assert!(
            matches!(classify(&status), SendResult::TooLarge(_)),
            "{status}"
        );
    }
}
