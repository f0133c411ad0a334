use super::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn backoff_grows_to_a_cap_and_never_ends() {
    let mut retries = Retries::start();
    let delays: Vec<_> = (0..1000)
        .map(|_| retries.next_delay(None, Duration::MAX).unwrap())
        .collect();
    assert!(delays[0] < SECOND);
    assert!(
        delays[10..]
            .iter()
            .all(|delay| (5..=10).contains(&delay.as_secs()))
    );
}

#[test]
fn a_requested_delay_is_honoured_or_ends_the_retries() {
    let delay = |requested, limit| Retries::start().next_delay(Some(requested), limit);
    assert_eq!(delay(15 * SECOND, 3600 * SECOND), Some(15 * SECOND));
    assert_eq!(delay(90 * SECOND, 60 * SECOND), None);
    assert_eq!(
        delay(Duration::MAX, Duration::MAX),
        Some(MAX_REQUESTED_DELAY)
    );
    assert_eq!(delay(Duration::ZERO, Duration::ZERO), None);
}
