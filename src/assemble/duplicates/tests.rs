use super::*;
use crate::model::testing::note;

#[test]
fn exactly_the_latest_records_are_remembered() {
    let mut duplicates = Duplicates::default();
    let mut is_copy = |number| duplicates.is_copy(&mut note(number, 0, ""));
    let (kept, all) = (RECENT_RECORDS as u32, 3 * RECENT_RECORDS as u32 + 7);
    assert!(!(0..all).any(&mut is_copy));
    assert!((all - kept..all).all(&mut is_copy));
    assert!(!is_copy(all - kept - 1));
}
