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

#[test]
fn the_load_before_a_stall_is_its_cause_across_a_restart() {
    let fast = |start: i64| Request::new(start, start, 5).event();
    let usual: String = (0..60_000).step_by(500).map(fast).collect();
    let flood: String = (60_000..70_000).step_by(20).map(fast).collect();
    let stall: String = (70_000..70_005)
        .map(|start| Request::new(start, start, 2000).event())
        .collect();
    let mut rig = Rig::new();
    for part in [&usual, &flood, &stall] {
        rig.append("audit.log", part);
        let checkpoint = rig.stop();
        rig.start(checkpoint);
    }
    rig.assert_covers(&[("audit.log", &(usual + &flood + &stall))]);
    assert!(rig.sent.count("client-overload") >= 2);
}

#[test]
fn load_that_comes_late_is_counted_as_a_difference() {
    let mut rig = Rig::new();
    rig.append(LOG, logs(60_000).0);
    rig.run_for(4 * SECOND);
    assert!(!rig.merge.accounts.has_damage());
    rig.append("audit.log", Request::new(1, 50_000, 5).event());
    rig.run_for(4 * SECOND);
    assert_eq!(rig.merge.accounts.late, 1);
}
