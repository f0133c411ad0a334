//! Boots whose lines are partly gone, or mixed with another's.

use super::findings::Findings;

const MIXED: &str = include_str!("../../tests/fixtures/members-unprefixed.log");
const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");
const APISERVER: &str = include_str!("../../examples/cluster-1.29/apiserver.log");

fn line_of(text: &str) -> usize {
    ETCD.lines().position(|line| line.contains(text)).unwrap()
}

fn tail(from: usize) -> String {
    ETCD.split_inclusive('\n').skip(from).collect()
}

#[test]
fn wherever_a_log_begins_a_first_election_is_no_trouble_and_no_time_to_ready_is_made_up() {
    for from in line_of("opened backend db")..line_of("serving client traffic") {
        let found = Findings::of(&[("etcd.log", &tail(from))]);
        let topics: Vec<_> = found
            .summary
            .verdict
            .iter()
            .map(|one| one.topic.as_str())
            .collect();
        assert!(!topics.contains(&"election"), "from line {from}");
        assert_eq!(found.problem("missing_boot_start"), 1, "from line {from}");
        assert!(
            found
                .summary
                .bootstraps
                .iter()
                .all(|one| one.ready_ms.is_none())
        );
        assert_eq!(found.boots().is_empty(), from > line_of("now serving peer"));
    }
}

#[test]
fn a_boot_that_lacks_its_start_keeps_its_later_phases_and_is_not_timed() {
    let phases = |found: &Findings| {
        let phases = found.windows[0].bootstrap.boots[0].phases.iter();
        phases
            .map(|one| (one.name.clone(), one.start, one.end))
            .collect::<Vec<_>>()
    };
    let tail = tail(line_of("opened backend db"));
    let cut = Findings::of(&[("etcd.log", &tail), ("apiserver.log", APISERVER)]);
    let whole = Findings::of(&[("etcd.log", ETCD)]);
    let alone = Findings::of(&[("apiserver.log", APISERVER)]);
    assert_eq!(
        cut.summary.bootstraps[0].ready_ms,
        alone.summary.bootstraps[0].ready_ms
    );
    let cut = Findings::of(&[("etcd.log", &tail)]);
    assert_eq!(phases(&cut), phases(&whole)[3..]);
}

#[test]
fn members_that_share_a_log_are_reported_unless_they_can_be_told_apart() {
    let mixed = Findings::of(&[("etcd.log", MIXED)]);
    assert!(mixed.problem("mixed_members") > 0);
    assert!(mixed.incidents.is_empty());
    let other = ETCD
        .replace("cp-1", "cp-2")
        .replace("\"local-member-id\":\"", "\"local-member-id\":\"0");
    let other = other
        .replace("raft.node: ", "raft.node: 0")
        .replace("is starting a new", "is");
    let pasted = Findings::of(&[("etcd.log", &(ETCD.to_owned() + &other))]);
    assert_eq!(pasted.problem("mixed_members"), 0);
    assert_eq!(pasted.boots(), [("etcd", "ready"); 2]);
}
