use super::*;

#[test]
fn only_a_reader_that_is_stuck_elsewhere_than_at_the_back_end_is_unhealthy() {
    let status = Status::new(Rules::built_in(), Ledger::default());
    assert!(status.is_healthy(STUCK - 1));
    assert!(!status.is_healthy(STUCK));
    status.is_sending.store(true, Relaxed);
    assert!(status.is_healthy(60 * STUCK));
}
