//! Forms of log from public bug reports. The lines here are model-written.

use crate::harness::{MS, Spans, answers, names, nanos};

#[test]
fn every_reported_case_has_its_answer() {
    answers("reported");
}

fn spans(log: &str) -> Spans {
    Spans::new(&["--year", "2022", "--strict", "-"], log)
}

/// A line of `unit` at 09:15 and `second`, in each form that the journal prints.
fn journal(unit: &str, second: u32, text: &str) -> [String; 4] {
    let micros = nanos("2022-04-19T09:15:00Z") / 1000 + i64::from(second) * 1_000_000 + 250_000;
    let json = serde_json::json!({
        "__REALTIME_TIMESTAMP": micros.to_string(), "SYSLOG_IDENTIFIER": unit, "_PID": "914", "MESSAGE": text,
    });
    [
        format!("Apr 19 09:15:{second:02} cp-1 {unit}[914]: {text}\n"),
        format!("2022-04-19T09:15:{second:02}+0000 cp-1 {unit}: {text}\n"),
        format!("Apr 19 09:15:{second:02}.250000 cp-1 {unit}[914]: {text}\n"),
        format!("{json}\n"),
    ]
}

const SLOW_READ: &str = r#"read-only range request "key:\"/registry/pods/a/b\" " with result "range_response_count:1 size:480" took too long (1.5s) to execute"#;

#[test]
fn etcd_s_bare_messages_take_the_journal_s_time() {
    let lines = [
        (10, "etcd Version: 3.3.25"),
        (
            12,
            "restarting member 8e9e05c52164694d in cluster cdf818194e3a8c32 at commit index 9",
        ),
        (15, "serving client requests on 127.0.0.1:2379"),
        (42, SLOW_READ),
        (50, "sync duration of 1.35s, expected less than 1s"),
    ];
    for (form, (late, timing)) in [
        (0, "inferred"),
        (0, "inferred"),
        (250, "exact"),
        (250, "exact"),
    ]
    .into_iter()
    .enumerate()
    {
        let log = lines.map(|(second, text)| journal("etcd", second, text)[form].clone());
        let spans = spans(&log.concat());
        let (boot, read) = (spans.named("etcd boot"), spans.of_kind("warning")[0]);
        assert_eq!(boot.end - boot.start, 5000 * MS);
        assert_eq!(read.start, nanos("2022-04-19T09:15:40.5Z") + late * MS);
        assert_eq!(
            (read.end - read.start, read.get("retrace.timing")),
            (1500 * MS, timing)
        );
        assert_eq!(names(spans.of_kind("fdatasync")), ["slow fdatasync"]);
    }
}

#[test]
fn a_record_that_is_timed_to_a_second_is_not_joined() {
    let block = [
        r#"I0419 09:15:42.900000       1 trace.go:116] Trace[7]: "Get" url:/api/v1/namespaces/a/pods/b (started: 2022-04-19 09:15:40.4 +0000 UTC m=+42.1) (total time: 2.5s):"#,
        "Trace[7]: [2.4s] [2.4s] About to write a response",
    ];
    let block = block
        .map(|line| journal("kube-apiserver", 42, line)[0].clone())
        .concat();
    for (form, is_joined) in [(0, false), (2, true)] {
        let spans = spans(&(journal("etcd", 42, SLOW_READ)[form].clone() + &block));
        let read = spans.of_kind("warning")[0];
        assert_eq!(read.attributes.contains_key("retrace.join"), is_joined);
    }
}

#[test]
fn words_before_the_logger_starts_are_a_fatal_error_of_their_writer() {
    for (unit, words) in [
        ("kube-apiserver", "Error: unknown flag: --kubelet-https"),
        (
            "kube-scheduler",
            "Error: open /etc/kubernetes/scheduler.conf: no such file",
        ),
        ("etcd", "flag provided but not defined: -quota"),
    ] {
        for form in 0..4 {
            let log = [5, 15].map(|second| journal(unit, second, words)[form].clone());
            let spans = spans(&log.concat());
            let [first, second] = spans.of_kind("fatal")[..] else {
                panic!("{log:?}")
            };
            assert_eq!(
                (first.service(), first.error.as_deref()),
                (unit, Some(words.trim_start_matches("Error: ")))
            );
            assert_eq!((second.start - first.start).abs(), 10_000 * MS);
        }
    }
    let other = journal("backup", 5, "Error: unknown flag: --all")[0].clone();
    assert!(
        spans(&(other + &journal("etcd", 42, SLOW_READ)[0]))
            .of_kind("fatal")
            .is_empty()
    );
}

#[test]
fn last_words_behind_a_journal_prefix_fail_the_boot() {
    let begin = "I0419 09:15:05.100000     914 server.go:1] external host was not specified, using 192.0.2.1";
    let lines = [(5, begin), (25, "Error: context deadline exceeded")];
    let log = lines.map(|(second, text)| journal("kube-apiserver", second, text)[0].clone());
    assert_eq!(
        spans(&log.concat())
            .named("kube-apiserver boot")
            .get("retrace.outcome"),
        "failed"
    );
}

#[test]
fn k3s_s_own_stamp_gives_the_year_and_the_zone() {
    for end in ["", "\""] {
        let log = format!(
            r#"Apr 27 20:22:09 cp-1 k3s[880]: time="2023-04-27T20:22:09+02:00" level=fatal msg="apiserver panic: F0427 20:22:09.431000     880 instance.go:291] no etcd{end}"#
        );
        assert_eq!(
            Spans::of_text(&log).named("fatal error").start,
            nanos("2023-04-27T18:22:09.431Z")
        );
    }
}
