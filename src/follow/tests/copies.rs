//! A record that two logs hold.

use super::*;

#[test]
fn of_two_copies_the_fuller_is_sent_whichever_log_holds_it() {
    let example = include_str!("../../../examples/cluster-1.29/apiserver.log");
    let lines: Vec<_> = example.split_inclusive('\n').collect();
    // A block of three lines, and the same without its header.
    let whole = lines[107..110].concat();
    let tail = [lines[106], lines[108], lines[109]].concat();
    for (first, second) in [(&whole, &tail), (&tail, &whole)] {
        let mut rig = Rig::new();
        rig.append("a.log", first);
        rig.append("b.log", second);
        rig.assert_covers(&[("a.log", first), ("b.log", second)]);
        assert_eq!(rig.sent.len(), 2);
        assert_eq!(rig.merge.accounts.tally.duplicates, 1);
    }
}
