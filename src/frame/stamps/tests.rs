use super::*;

#[test]
fn offsets_are_read_with_and_without_a_colon() {
    let time = 1_777_655_400_300_512_000;
    let expected = Some(Stamp::Instant {
        time,
        offset: Some(8 * HOUR),
    });
    assert_eq!(dated("2026-05-02T01:10:00.300512+0800"), expected);
    assert_eq!(find("node: 2026-05-02T01:10:00.300512+08:00 x"), expected);
}

#[test]
fn an_epoch_is_read_in_any_unit() {
    let expected = Some(Stamp::Instant {
        time: 1_772_514_367_000_978_000,
        offset: None,
    });
    for text in [
        "1772514367.000978",
        "1772514367000.978",
        "1772514367000978",
        "1772514367000978000",
    ] {
        assert_eq!(epoch(text), expected, "{text}");
    }
    assert_eq!(epoch("9999999999999999999"), None);
}

#[test]
fn a_leading_stamp_is_the_one_that_a_search_finds() {
    for text in [
        "Jul 22 02:38:42 cp-1",
        "mar  1 23:59:60.25 cp-1",
        "Dec 01 00:00:00.000001 cp-1",
        "2026-03-02T12:00:00+0100 cp-1",
        "2026-03-02T12:00:00.25Z cp-1",
    ] {
        assert_eq!(leading(text), find(text).map(|stamp| (stamp, " cp-1")));
        assert!(find(text).is_some());
    }
    assert_eq!(leading_syslog("Jul 22 24:38:42 cp-1"), None);
}

proptest::proptest! {
    #![proptest_config(crate::model::testing::seeded(3000))]

    #[test]
    fn a_dated_stamp_is_read_as_jiff_reads_it(
        text in r"(19|20)[0-9]{2}-[01][0-3]-[0-3][0189]T[0-2][0-4]:[056]0:[056][01]([.,][0-9]{0,10}x?)?(Z|[+-][0-2][0-6]:?[036]0)?",
    ) {
        assert_eq!(dated(&text), dated_in_any_form(&text));
    }
}

#[test]
fn impossible_times_are_refused() {
    assert_eq!(time_of_day(b"24:00:00"), None);
    assert_eq!(klog(b"1301 00:00:00.000000"), None);
    assert_eq!(block_header(b"29-Feb-2026 00:00:00.000"), None);
    assert_eq!(dated("9999-01-01T00:00:00Z"), None);
}
