//! An audit log beside the apiserver's own.

#[path = "../../../tests/support/audit.rs"]
mod audit;

use prost::Message;

use super::{LOG, Rig, SECOND};
use audit::{Request, SECRET, log_of};

/// Two with a block, and three without, which make a stall.
fn logs(start: i64) -> (String, String) {
    let requests = [0, 1, 2, 3, 4].map(|number| Request {
        status: 500,
        latencies: &[("etcd", "600ms")],
        ..Request::new(start + number, start + 10 * number, 700)
    });
    let own = log_of(&requests[..2], Request::block) + &requests[4].httplog();
    (own, log_of(&requests, Request::event))
}

#[test]
fn requests_are_those_of_a_replay_and_no_secret_is_saved() {
    let mut rig = Rig::new();
    let (mut own, mut audit) = (String::new(), String::new());
    for start in [0, 100_000] {
        let (more_own, more_audit) = logs(start);
        rig.append(LOG, &more_own);
        rig.append("audit.log", &more_audit);
        (own, audit) = (own + &more_own, audit + &more_audit);
        let checkpoint = rig.stop();
        assert!(!String::from_utf8_lossy(&checkpoint.encode_to_vec()).contains(SECRET));
        rig.start(checkpoint);
        rig.run_for(96 * SECOND);
    }
    rig.assert_covers(&[(LOG, &own), ("audit.log", &audit)]);
    let counts =
        ["http.response.status_code", "\"stall\"", SECRET].map(|words| rig.sent.count(words));
    assert_eq!(counts, [10, 2, 0]);
}
