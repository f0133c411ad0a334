use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn true_counts_lie_within_the_stated_bounds(seed: u64, names in 1..20_000_u32) {
        let (mut ranking, mut random) = (Ranking::default(), fastrand::Rng::with_seed(seed));
        let (mut truth, total) = (HashMap::<String, u64>::default(), 20_000);
        for _ in 0..total {
            let bound = random.u32(..names);
            let name = random.u32(..=bound).to_string();
            ranking.count(&name, 0);
            *truth.entry(name).or_default() += 1;
            assert!(ranking.len() <= NAMES);
        }
        let forgotten = ranking.forgotten;
        assert!(forgotten <= total / (NAMES as u64 / 2));
        assert_eq!(forgotten == 0, truth.len() <= NAMES);
        for row in ranking.top(NAMES) {
            let bounds = row.operations..=row.operations + row.uncounted;
            assert!(bounds.contains(&truth.remove(&row.name).unwrap()));
        }
        assert!(truth.values().all(|count| *count <= forgotten));
    }
}
