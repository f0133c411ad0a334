use proptest::prelude::*;

use super::Order;
use crate::model::testing::seeded;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn it_orders_as_a_stable_sort_does(mut items in prop::collection::vec((0..9_u8, any::<u8>()), 0..60)) {
        let (mut compared, mut keyed) = (items.clone(), items.clone());
        compared.order_by(|a, b| a.0.cmp(&b.0));
        keyed.order_by_key(|item| item.0);
        items.sort_by_key(|item| item.0);
        assert_eq!([&compared, &keyed], [&items; 2]);
    }
}
