//! Years and zones.

use std::time::{Duration, SystemTime};

use crate::harness::{MS, Spans, assert_says, at, etcd_trace, get, nanos};

const HOUR: i64 = 3_600_000 * MS;

fn boot(date: &str) -> String {
    format!(
        "I{date} 12:00:00.000000 1 a.go:1] external host was not specified, using 192.0.2.1\nI{date} 12:00:01.000000 1 a.go:1] Using reconciler: lease\n"
    )
}

fn request(klog: &str, start: &str, number: u32) -> String {
    format!(
        "I{klog}000 1 trace.go:236] Trace[{number}]: \"Get\" ({start}) (total time: 600ms):\nTrace[{number}]: [600ms] [600ms] END\n"
    )
}

fn starts(spans: &Spans) -> Vec<i64> {
    spans
        .of_kind("trace")
        .iter()
        .map(|span| span.start)
        .collect()
}

#[test]
fn a_later_block_dates_the_boot_even_across_new_year() {
    let spans = Spans::of_text(
        &(boot("1231") + &request("0101 00:00:00.600", "01-Jan-2021 00:00:00.000", 1)),
    );
    assert_eq!(
        spans.named("bootstrap").start,
        nanos("2020-12-31T12:00:00Z")
    );
    assert_eq!(
        spans
            .stderr
            .matches("taken to be UTC. Override with --timezone")
            .count(),
        1,
        "{}",
        spans.stderr
    );
}

#[test]
fn with_no_date_the_year_comes_from_the_file_and_is_said() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (date, expected) in [
        ("0301", "2023-03-01"),
        ("1130", "2022-11-30"),
        ("0229", "2020-02-29"),
    ] {
        std::fs::write(&file, boot(date)).unwrap();
        file.as_file()
            .set_modified(
                SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos("2023-06-01T00:00:00Z") as u64),
            )
            .unwrap();
        let spans = Spans::of_paths(&[file.path().to_str().unwrap()]);
        assert_eq!(
            spans.named("bootstrap").start,
            nanos(&format!("{expected}T12:00:00Z"))
        );
        assert!(
            spans
                .stderr
                .contains(&format!("{} is assumed", &expected[..4]))
                && spans.stderr.contains("--year"),
            "{}",
            spans.stderr
        );
    }
}

#[test]
fn a_year_flag_that_the_log_contradicts_is_pointed_out() {
    let spans = Spans::new(
        &["--year", "2020", "-"],
        boot("0302") + &get(1, "/", 5000, 600),
    );
    assert_eq!(
        (spans.named("bootstrap").start, starts(&spans)),
        (nanos("2020-03-02T12:00:00Z"), vec![at(5000)])
    );
    assert_says(&spans.stderr, "blocks print the year 2026");
}

#[test]
fn the_hour_that_repeats_is_told_apart() {
    let log = request("1025 02:59:00.600", "25-Oct-2026 02:59:00.000", 1)
        + &request("1025 02:00:00.300", "25-Oct-2026 02:59:59.700", 2)
        + &request("1025 02:30:00.600", "25-Oct-2026 02:30:00.000", 3);
    let expected = [
        "2026-10-25T00:59:00Z",
        "2026-10-25T00:59:59.7Z",
        "2026-10-25T01:30:00Z",
    ];
    assert_eq!(
        starts(&Spans::new(&["--timezone", "Europe/Berlin", "-"], log)),
        expected.map(nanos)
    );
}

#[test]
fn etcds_offset_settles_the_zone_unless_the_apiserver_is_plainly_on_utc() {
    let record = etcd_trace(2, "range", "range_begin:/registry/minions/a;", 1, 590);
    let request = get(1, "/api/v1/nodes/a", 0, 600);
    let both_local = Spans::of_text(&(record.replace('Z', "+0200") + &request));
    assert_eq!(
        (
            both_local.named("Get nodes").start,
            both_local.named("range").get("retrace.join")
        ),
        (at(0) - 2 * HOUR, "certain")
    );
    let container_on_utc =
        Spans::of_text(&(record.replace('Z', "+0200").replace("T12", "T14") + &request));
    assert_eq!(
        (
            container_on_utc.named("Get nodes").start,
            container_on_utc.named("range").get("retrace.join")
        ),
        (at(0), "certain")
    );
}

#[test]
fn the_stamps_of_a_ci_job_are_no_evidence_of_a_zone() {
    // The job printed the log exactly a quarter of an hour after its second request.
    let log: String = (0..5).map(|n| get(n, "/", n * 60_000, 600)).collect();
    let printed: String = log
        .lines()
        .map(|line| format!("2026-03-02T12:16:00.7000000Z {line}\n"))
        .collect();
    assert_eq!(
        starts(&Spans::of_text(&printed)),
        starts(&Spans::of_text(&log))
    );
}
