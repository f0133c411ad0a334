use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn percentiles_are_within_a_thirty_second_of_the_truth(
        lengths in prop::collection::vec((0..1000_i64, 0..30_u32), 1..300),
    ) {
        let mut durations: Vec<Nanos> = lengths.iter().map(|(digits, scale)| (digits << scale) * 1000).collect();
        let mut halves = [Traffic::default(), Traffic::default()];
        for (index, &duration) in durations.iter().enumerate() {
            halves[index % 2].add(Sample { fingerprint: 0, end: 0, duration: Some(duration), status: None, is_list: false });
        }
        let [mut whole, other] = halves;
        whole.merge(&other);
        durations.sort_unstable();
        for percent in [50, 90, 99] {
            let truth = durations[(durations.len() * percent).div_ceil(100) - 1];
            let found = whole.percentile(percent as u64).unwrap();
            assert!((found - truth).abs() <= truth / 32, "{found} for {truth}");
        }
    }
}
