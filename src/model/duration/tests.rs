use super::*;

#[test]
fn durations_come_in_every_unit_and_absurd_ones_are_refused() {
    assert_eq!(duration("412.5µs"), Some(412_500));
    assert_eq!(duration("1h2m3.4s"), Some(3_723_400_000_000));
    assert_eq!(duration("-811ms"), Some(-811_000_000));
    for absurd in ["999999999999999999ms", "99999999h", "1e9s", ""] {
        assert_eq!(duration(absurd), None, "{absurd}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::model::testing::seeded(2000))]

    #[test]
    fn plain_forms_are_read_as_jiff_reads_them(text in r"[0-9]{0,8}(\.[0-9]{0,10})?m?s") {
        let expected = text.parse::<jiff::SignedDuration>().ok().map(|parsed| parsed.as_nanos() as Nanos);
        assert_eq!(duration(&text), expected.filter(|nanos| *nanos <= LONGEST_DURATION));
    }
}
