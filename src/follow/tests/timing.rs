//! When spans are sent, and how the order of events is restored.

use std::time::{Duration, SystemTime};

use super::*;
use crate::model::time::MILLISECOND;
use workload::{etcd_record, klog, request};

const ETCD: &str = "etcd.log";
const JOINED: &str = "retrace.join";

#[test]
fn a_request_is_sent_within_five_seconds_and_its_etcd_record_within_sixty() {
    let mut rig = Rig::new();
    rig.append(ETCD, etcd_record(START, 1).1);
    rig.append(LOG, request(START, 1));
    rig.run_for(4 * SECOND);
    assert_eq!(rig.sent.len(), SPANS_OF_REQUEST);
    // Lines that are no event do not hold the clock back.
    for second in 4..59 {
        rig.append(LOG, klog(START + second * SECOND, "nothing of note"));
        rig.run_for(SECOND);
    }
    assert_eq!(rig.sent.count(JOINED), 1);
}

#[test]
fn a_boot_is_sent_within_five_seconds_and_its_settling_when_that_is_over() {
    let (mut rig, mut text) = (Rig::new(), String::new());
    let late_line = (0, klog(START + 20 * SECOND, "nothing of note"));
    for (_, line) in workload::boot(START).into_iter().chain([late_line]) {
        rig.run_for(1500 * MILLISECOND);
        rig.append(LOG, &line);
        text += &line;
    }
    rig.run_for(2500 * MILLISECOND);
    assert_eq!(rig.sent.count("kube-apiserver boot"), 1);
    rig.run_for(800 * SECOND);
    assert_eq!(rig.sent.distinct(), replayed(&[(LOG, &text)]).distinct());
    assert_eq!(rig.sent.count(r#"name: "settling""#), 1);
}

#[test]
fn a_log_may_lag_another_by_two_seconds() {
    let mut rig = Rig::new();
    let (mut apiserver, mut etcd) = (String::new(), String::new());
    // One long stall, so that a join is made while records are still arriving.
    let end = |number: u64| START + number as i64 * 400 * MILLISECOND;
    for number in 0..200 {
        let block = request(end(number), number);
        rig.append(LOG, &block);
        apiserver += &block;
        if let Some(behind) = number.checked_sub(4) {
            let record = etcd_record(end(behind), behind).1;
            rig.append(ETCD, &record);
            etcd += &record;
        }
        rig.run_for(400 * MILLISECOND);
    }
    rig.assert_gives(&[(LOG, &apiserver), (ETCD, &etcd)]);
}

#[test]
fn a_log_that_lags_by_minutes_loses_its_joins_but_no_record() {
    let mut rig = Rig::new();
    rig.append(LOG, request(START, 1));
    rig.run_for(300 * SECOND);
    rig.append(ETCD, etcd_record(START, 1).1);
    rig.run_for(60 * SECOND);
    assert_eq!(rig.sent.len(), SPANS_OF_REQUEST + 2);
    assert_eq!(rig.sent.count(JOINED), 0);
}

#[test]
fn a_log_whose_clock_is_ahead_is_not_held_back_by_a_busy_one() {
    let mut rig = Rig::new();
    rig.append("ahead.log", request(START + 3600 * SECOND, 1000));
    for number in 0..12 {
        rig.append(LOG, request(START + number * SECOND / 2, number as u64));
        rig.run_for(SECOND / 2);
    }
    assert!(rig.sent.count("map-1000") > 0);
}

#[test]
fn logs_that_fell_silent_long_ago_are_closed_at_once() {
    let mut rig = Rig::new();
    let names = ["apiserver", "etcd", "scheduler", "controller-manager"];
    let files = names.map(|name| {
        let text = fs::read_to_string(format!("examples/cluster-1.29/{name}.log"));
        (format!("{name}.log"), text.unwrap())
    });
    for (name, text) in &files {
        rig.append(name, text);
        let file = File::options().write(true).open(rig.path(name)).unwrap();
        (file.set_modified(SystemTime::now() - Duration::from_secs(7200))).unwrap();
    }
    rig.poll();
    let files = files.each_ref().map(|(name, text)| (&**name, &**text));
    assert_eq!(rig.sent.distinct(), replayed(&files).distinct());
}

#[test]
fn a_record_that_comes_after_the_hold_is_counted() {
    for (wait, late) in [(SECOND, 0), (4 * SECOND, 1)] {
        let mut rig = Rig::new();
        rig.append(LOG, request(START + SECOND, 1));
        rig.run_for(wait);
        rig.append(ETCD, etcd_record(START, 2).1);
        rig.run_for(4 * SECOND);
        assert_eq!(rig.merge.accounts.late, late);
    }
}
