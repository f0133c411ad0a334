use proptest::prelude::*;

use super::*;
use crate::model::testing::{note, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn events_leave_as_a_stable_sort_would_order_them(
        steps in prop::collection::vec(prop_oneof![30 => -2..4_i64, 1 => -60..0_i64], 0..400),
        batch in 1..100_usize,
    ) {
        let mut time = 0;
        let events = (0..).zip(steps).map(|(number, step)| {
            time += step;
            note(number, time, "")
        });
        let mut events: Vec<_> = events.collect();
        let mut queue = Queue::default();
        events.chunks(batch).for_each(|batch| queue.add(batch.iter().cloned()));
        events.sort_by_key(|event| event.logged);
        assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<Vec<_>>(), events);
    }
}

#[test]
fn only_the_text_still_held_counts_against_the_limit() {
    let (text, most) = ("x".repeat(4096), WAITING_BYTES / 4096);
    let mut queue = Queue::default();
    queue.add((0..most as u32).map(|number| note(number, 0, &text)));
    assert_eq!(queue.affordable(), Some(most - 1));
    queue.pop();
    assert_eq!(queue.affordable(), None);
}
