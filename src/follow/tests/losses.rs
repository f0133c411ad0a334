//! Files that the kubelet removes: a gap if they went unread, and none if they were finished with.

use super::*;
use workload::{cri, etcd_record, request};

const SPANS: usize = SPANS_OF_REQUEST;

/// Requests so close together that the checkpoint stays before the first.
fn close_requests(numbers: Range<u64>) -> String {
    let one = |number| request(START + number as i64 * 2 * SECOND, number);
    numbers.map(one).collect()
}

impl Rig {
    fn remove_pod(&self) {
        fs::remove_dir_all(self.path(APISERVER_FOLDER).parent().unwrap()).unwrap();
    }

    /// Stops, lets `meanwhile` happen, and returns the gaps that the next run counts.
    fn gaps_after(&mut self, meanwhile: impl FnOnce(&Rig)) -> u64 {
        let checkpoint = self.stop();
        meanwhile(self);
        self.start(checkpoint);
        self.run_for(4 * SECOND);
        self.gaps()
    }
}

#[test]
fn a_run_that_came_and_went_is_one_gap_once() {
    for requests in [requests, close_requests] {
        for is_restarted in [false, true] {
            let mut rig = Rig::new();
            rig.append(&pod("0.log"), requests(0..2));
            let checkpoint = rig.stop();
            rig.append(&pod("2.log"), requests(4..6));
            if is_restarted {
                rig.start(checkpoint);
            }
            rig.run_for(4 * SECOND);
            assert_eq!((rig.gaps(), rig.sent.len()), (1, 4 * SPANS));
            assert_eq!((rig.gaps_after(|_| {}), rig.sent.len()), (0, 4 * SPANS));
        }
    }
}

#[test]
fn a_run_that_was_seen_to_be_empty_is_no_gap() {
    let mut rig = Rig::new();
    rig.append(&pod("0.log"), requests(0..2));
    rig.append(&pod("1.log"), "");
    rig.append(&pod("2.log"), "");
    rig.run_for(SECOND);
    rig.remove(&pod("0.log"));
    rig.remove(&pod("1.log"));
    rig.append(&pod("3.log"), requests(2..3));
    rig.assert_whole(&pod("0.log"), &requests(0..3));
}

#[test]
fn a_checkpointed_file_or_pod_that_is_gone_is_one_gap_once() {
    let new_pod = pod("0.log").replace("_0123", "_ffff");
    for requests in [requests, close_requests] {
        for next in [Some(pod("1.log")), Some(new_pod.clone()), None] {
            let mut rig = Rig::new();
            rig.append(&pod("0.log"), requests(0..3));
            let gaps = rig.gaps_after(|rig| {
                rig.remove_pod();
                next.iter()
                    .for_each(|next| rig.append(next, requests(3..5)));
            });
            let sent = if next.is_some() { 5 } else { 3 } * SPANS;
            assert_eq!((gaps, rig.sent.distinct().len()), (1, sent), "{next:?}");
            assert_eq!(rig.gaps_after(|_| {}), 0, "{next:?}");
        }
    }
}

#[test]
fn the_last_file_may_be_gone_while_earlier_ones_are_there() {
    let mut rig = Rig::new();
    rig.append("apiserver.log.1", close_requests(0..2));
    rig.append(LOG, close_requests(2..4));
    let gaps = rig.gaps_after(|rig| fs::write(rig.path(LOG), close_requests(4..6)).unwrap());
    assert_eq!((gaps, rig.sent.distinct().len()), (1, 6 * SPANS));
}

#[test]
fn runs_that_were_read_to_their_end_may_be_collected() {
    for requests in [requests, close_requests] {
        let mut rig = Rig::new();
        rig.append(&pod("0.log"), requests(0..3));
        for run in 1..5_u64 {
            let gaps = rig.gaps_after(|rig| {
                rig.append(&pod(&format!("{run}.log")), requests(3 * run..3 * run + 3));
                if let Some(old) = run.checked_sub(2) {
                    rig.remove(&pod(&format!("{old}.log")));
                }
            });
            assert_eq!(gaps, 0, "run {run}");
        }
        rig.assert_whole(&pod("0.log"), &requests(0..15));
    }
}

#[test]
fn a_collected_run_whose_records_still_waited_for_a_join_is_a_gap() {
    let mut rig = Rig::new();
    let etcd = |run| format!("pods/kube-system_etcd-cp-1_0a1b/etcd/{run}.log");
    for run in 0..2 {
        rig.append(&etcd(run), etcd_record(START + run as i64 * SECOND, run).1);
    }
    assert_eq!(rig.gaps_after(|rig| rig.remove(&etcd(0))), 1);
}

#[test]
fn a_pod_that_goes_while_it_is_watched_is_no_gap_in_the_next_run_either() {
    let mut rig = Rig::new();
    rig.append(&pod("0.log"), close_requests(0..2));
    rig.poll();
    rig.append(&pod("0.log"), close_requests(2..4));
    rig.remove_pod();
    rig.run_for(SECOND);
    // The back end holds it up, after the pod has gone.
    rig.now += 20 * SECOND;
    rig.run_for(SECOND);
    assert_eq!((rig.gaps(), rig.sent.len()), (0, 4 * SPANS));
    assert_eq!(rig.gaps_after(|_| {}), 0);
}

#[test]
fn a_pod_that_goes_while_the_back_end_holds_reading_up_is_a_gap() {
    let mut rig = Rig::new();
    rig.append(&pod("0.log"), requests(0..2));
    rig.poll();
    rig.append(&pod("1.log"), requests(2..4));
    rig.remove_pod();
    rig.now += 60 * SECOND;
    rig.run_for(SECOND);
    assert_eq!(rig.gaps(), 1);
    assert_eq!(rig.gaps_after(|_| {}), 0);
}

#[test]
fn files_that_go_from_a_backlog_are_a_gap() {
    for has_next_run in [false, true] {
        let mut rig = Rig::new();
        rig.append(&pod("0.log.20260301-100000"), "a line\n".repeat(700_000));
        rig.append(&pod("0.log"), requests(0..1));
        rig.merge.poll(0);
        assert!(rig.merge.step(&|| 0), "a backlog");
        rig.remove_pod();
        if has_next_run {
            rig.append(&pod("1.log"), requests(1..2));
        }
        rig.run_for(SECOND);
        assert_eq!(rig.gaps(), 1);
    }
}

#[test]
fn a_stop_in_a_backlog_is_told_and_damages_no_record() {
    let mut rig = Rig::new();
    rig.append(LOG, close_requests(0..6000));
    rig.merge.poll(0);
    assert!(rig.merge.step(&|| 0), "a backlog");
    rig.merge.tell_backlogs(0, 0, false);
    rig.merge.finish();
    let accounts = &rig.merge.accounts;
    assert!(accounts.has_left_out_logs && !accounts.tally.has_damage());
    assert!(rig.sent.len() < 6000 * SPANS && rig.sent.len().is_multiple_of(SPANS));
}

/// The kubelet names a rotated file by local time, and here clocks go back from 03:00 to 02:00.
#[test]
fn rotations_in_the_hour_that_repeats_are_read_in_the_order_of_writing() {
    let line_time = |number: u64| START + number as i64 * 100 * SECOND;
    let text: String = (0..5)
        .map(|number| cri(line_time(number), &requests(number..number + 1), 1000))
        .collect();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let stamps = ["022000", "025000", "021000", "024000"];
    let pieces: Vec<_> = lines
        .chunks(lines.len() / 5 + 1)
        .map(<[_]>::concat)
        .collect();
    // Never, after each rotation, and in a restart after each.
    for watching in 0..3 {
        let mut rig = Rig::new();
        for (round, stamp) in stamps.iter().enumerate() {
            rig.append(&pod("0.log"), &pieces[round]);
            let checkpoint = (watching > 0).then(|| rig.stop());
            if let Some(last) = round.checked_sub(1) {
                let last = pod(&format!("0.log.20261025-{}", stamps[last]));
                rig.gzip(&last, &format!("{last}.gz"));
                rig.remove(&last);
            }
            rig.rename(&pod("0.log"), &pod(&format!("0.log.20261025-{stamp}")));
            if watching == 2 {
                rig.start(checkpoint.unwrap());
            }
        }
        rig.append(&pod("0.log"), &pieces[4]);
        rig.assert_whole(&pod("0.log"), &text);
    }
}

/// The kubelet rotates, restarts and collects at random, and the follower is stopped at random.
#[test]
fn no_request_is_lost_without_a_gap_and_an_attentive_follower_counts_none() {
    for seed in 0..40 {
        let (mut rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let is_attentive = seed % 2 == 0;
        let requests = [requests, close_requests][random.usize(..2)];
        let (mut run, mut gaps, mut rotated) = (0_u64, 0, Vec::new());
        rig.append(&pod("0.log"), requests(0..1));
        let mut checkpoint = rig.stop();
        for number in 1..12 {
            let live = pod(&format!("{run}.log"));
            if random.bool() && is_attentive {
                rotated.push(format!("{live}.20260301-10{number:04}"));
                rig.rename(&live, rotated.last().unwrap());
                if rotated.len() > 2 {
                    rig.remove(&rotated.remove(0));
                }
            } else if random.bool() {
                run += 1;
                for file in fs::read_dir(rig.path(APISERVER_FOLDER)).unwrap().flatten() {
                    if !file
                        .file_name()
                        .to_string_lossy()
                        .starts_with(&format!("{}.", run - 1))
                    {
                        fs::remove_file(file.path()).unwrap();
                    }
                }
                rotated.clear();
            }
            rig.append(&pod(&format!("{run}.log")), requests(number..number + 1));
            if is_attentive || number == 11 || random.u8(..4) == 0 {
                rig.start(checkpoint);
                checkpoint = rig.stop();
                gaps += rig.gaps();
            }
        }
        let is_whole = rig.sent.distinct().len() == 12 * SPANS;
        assert!(is_whole || gaps > 0, "seed {seed}");
        assert!(!is_attentive || gaps == 0, "seed {seed}");
    }
}

#[test]
fn a_boot_goes_on_although_the_runs_before_it_are_removed() {
    let line = |second: i64, text: &str| {
        let time = START + second * SECOND;
        cri(time, &workload::klog(time, text), usize::MAX)
    };
    let begin = |second| {
        line(second, "external host was not specified, using 192.0.2.1")
            + &line(second + 1, "Version: v1.34.3")
            + &line(second + 2, "Using reconciler: lease")
    };
    let install = |second, group| {
        line(
            second,
            &format!("Adding GroupVersion {group} v1 to ResourceManager"),
        )
    };
    // The request holds the checkpoint in the first run.
    let (first, second) = (begin(-10) + &request(START, 0), begin(5));
    let (before, after) = (begin(10) + &install(13, "batch"), install(20, "apps"));
    let third = before.clone() + &after;
    let names = ["0.log", "1.log", "2.log"].map(pod);
    let mut rig = Rig::new();
    for (name, text) in names.iter().zip([&first, &second, &before]) {
        rig.append(name, text);
    }
    let gaps = rig.gaps_after(|rig| {
        names[..2].iter().for_each(|name| rig.remove(name));
        rig.append(&names[2], &after);
    });
    assert_eq!(gaps, 0);
    rig.assert_covers(&[
        (&names[0], &first),
        (&names[1], &second),
        (&names[2], &third),
    ]);
}

#[test]
fn a_removed_run_with_a_stall_that_was_not_yet_sent_is_a_gap() {
    let overlapping: String = (0..5)
        .map(|number| request(START + number as i64 * SECOND / 100, number))
        .collect();
    for (wait, gaps) in [(0, 1), (70 * SECOND, 0)] {
        let mut rig = Rig::new();
        rig.append(&pod("0.log"), &overlapping);
        rig.append(&pod("1.log"), request(START + 5 * SECOND, 9));
        rig.run_for(wait);
        assert_eq!(rig.gaps_after(|rig| rig.remove(&pod("0.log"))), gaps);
        assert_eq!(rig.sent.count("name: \"stall\"") as u64, 1 - gaps);
    }
}
