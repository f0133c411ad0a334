//! Logs with parts missing, which must be read as far as they go and said to be incomplete.

use super::findings::Findings;

const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");

#[test]
fn a_missing_run_of_a_component_is_counted() {
    let gaps = |pod: &str, runs: &[(u32, &str)]| {
        let path = |(run, _): &(u32, _)| format!("pods/{pod}_aa/etcd/{run}.log");
        let paths: Vec<_> = runs.iter().map(path).collect();
        let logs = paths.iter().zip(runs).map(|(path, run)| (&**path, run.1));
        Findings::of(&logs.collect::<Vec<_>>()).problem("missing_run")
    };
    let own = "kube-system_etcd-cp-1";
    assert_eq!(gaps(own, &[(0, ETCD), (2, ETCD), (10, ETCD)]), 2);
    assert_eq!(gaps(own, &[(9, ETCD), (10, ETCD)]), 0);
    assert_eq!(gaps(own, &[(0, ETCD), (1, ""), (2, ETCD)]), 0);
    assert_eq!(gaps(own, &[(0, ETCD), (2, ""), (3, ETCD)]), 1);
    assert_eq!(gaps("shop_db-0", &[(0, ETCD), (2, ETCD)]), 0);
}

#[test]
fn lines_with_no_stamp_of_their_own_may_end_in_a_bare_cr() {
    let log = "Jul 18 09:33:05 cp-1 etcd[9]: etcd Version: 3.3.25
Jul 18 09:33:07 cp-1 etcd[9]: serving client requests on 127.0.0.1:2379
Jul 18 09:33:08 cp-1 kube-apiserver[33]: Error: unknown flag: --insecure-port
Jul 18 09:33:08 cp-1 systemd[1]: Reached target Timers.
";
    let clean = Findings::of(&[("journal", log)]);
    assert_eq!(clean.boots(), [("etcd", "ready")]);
    assert!(clean.spans.iter().any(|span| span.contains("unknown flag")));
    for end in ["", "\n"] {
        let saved = log.replace('\n', "\r") + end;
        assert_eq!(Findings::of(&[("journal", &saved)]).spans, clean.spans);
    }
}

#[test]
fn an_id_shortened_by_systemctl_is_no_other_member() {
    let line = |id| {
        format!(
            r#"{{"level":"info","ts":"2026-05-03T01:00:11.400Z","caller":"embed/etcd.go:279","msg":"now serving peer/client/metrics","local-member-id":"{id}"}}"#
        ) + "\n"
    };
    let mixed = |id| {
        let log = line("5d0c7a91e3b24f68") + &line(id);
        Findings::of(&[("etcd.log", &log)]).problem("mixed_members")
    };
    assert_eq!((mixed("5d0c7...4f68"), mixed("91bc3c398fb3c146")), (0, 1));
}
