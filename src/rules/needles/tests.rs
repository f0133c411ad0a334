use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

const NEEDLES: [&str; 4] = ["aaaaa", "ab: [", "Abab: [µ", "b: {aa"];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn it_finds_what_a_search_at_every_place_does(text in "(a|A|aaa|b|B|ab|: |\\[|\\{|µ){0,24}") {
        let mut expected = Vec::new();
        for (index, needle) in NEEDLES.iter().enumerate() {
            let places = text.as_bytes().windows(needle.len()).enumerate();
            let same = places.filter(|(_, there)| there.eq_ignore_ascii_case(needle.as_bytes()));
            expected.extend(same.map(|(start, _)| (index, start)));
        }
        let mut found = Needles::new(NEEDLES.into(), [].iter()).find(&text);
        found.sort_unstable();
        assert_eq!(found, expected);
    }
}
