//! `--since`, `--until`, `--client`, `--audit-id` and `--node`, as they are typed and answered.

use serde_json::{Value, json};

use crate::harness::*;

const REFUSED: &str = "5eeb6e54-adc0-4e1e-a6f2-587a8732a664";

/// A request of one second at the start of each of ten minutes from 12:00.
fn ten_minutes() -> String {
    (0..10)
        .map(|n| get(n, "/api/v1/pods", n * 60_000, 1000))
        .collect()
}

fn numbers(flags: &[&str], log: &str) -> Vec<i64> {
    let spans = Spans::new(&[flags, &["-"]].concat(), log);
    let blocks = spans.of_kind("trace").into_iter();
    blocks
        .map(|span| span.get("retrace.number").parse().unwrap())
        .collect()
}

fn verdict(summary: &Value) -> String {
    let sentences = items(&summary["verdict"]).iter();
    sentences
        .map(|one| one["text"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_time_has_several_forms() {
    let forms = [
        "2026-03-02T12:07:00Z",
        "2026-03-02T17:37:00.5+05:30",
        "2026-03-02 12:07:00 UTC",
        "2026-03-02 12:07",
        "12:07",
        "12:07:01.000",
        "+420s",
        "+6m30s",
    ];
    for time in forms {
        assert_eq!(
            numbers(&["--since", time], &ten_minutes()),
            [7, 8, 9],
            "{time}"
        );
    }
    assert_eq!(
        numbers(&["--since=12:01:01.001", "--until=+3m"], &ten_minutes()),
        [2, 3]
    );
    assert_eq!(
        numbers(&["--since=0:00", "--until=23:00"], &ten_minutes()).len(),
        10
    );
}

#[test]
fn a_time_without_a_zone_is_in_that_of_the_flag() {
    for time in [
        "12:08",
        "2026-03-02T12:08",
        "11:08Z",
        "2026-03-02 11:08:00 UTC",
    ] {
        let flags = ["--timezone=Europe/Berlin", "--since", time];
        assert_eq!(numbers(&flags, &ten_minutes()), [8, 9], "{time}");
    }
}

#[test]
fn a_time_of_day_finds_its_day_or_asks_for_it() {
    let next_day = |log: String| log.replace("0302", "0303").replace("02-Mar", "03-Mar");
    let night = get(1, "/api", 0, 1000) + &next_day(get(2, "/api", -3_600_000, 1000));
    assert_eq!(numbers(&["--since=01:00"], &night), [2]);
    assert_eq!(numbers(&["--until=23:00"], &night), [1]);

    let refused = run(
        &["--since=12:05", "-"],
        ten_minutes() + &next_day(ten_minutes()),
    );
    assert_eq!((refused.code, &*refused.stdout), (2, ""));
    assert_says(&refused.stderr, "more than once");
    assert_says(&refused.stderr, "as in 2026-03-02T12:05:00Z");
    assert_says(&refused.stderr, "+90s");
}

#[test]
fn a_time_that_cannot_be_read_gets_the_forms() {
    for time in [
        "yesterday",
        "",
        "90",
        "-5m",
        "1405",
        "25:00",
        "14:05+02:00",
        "+",
        "+1e99h",
        "2026-02-30",
    ] {
        let refused = run(&["--until", time, EXAMPLE], "");
        assert_eq!(refused.code, 2, "{time}");
        assert_says(&refused.stderr, "a time of day (14:05");
    }
    let reversed = run(&["--since=+9s", "--until=+1s", EXAMPLE], "");
    assert_eq!(reversed.code, 2);
    assert_says(&reversed.stderr, "is after --until +1s");
    for time in ["9999-01-01T00:00:00Z", "0001-01-01", "+999999999h"] {
        assert_eq!(run(&["--since", time, EXAMPLE], "").code, 0, "{time}");
    }
}

#[test]
fn the_summary_counts_what_was_kept_and_records_the_filter() {
    let kept = summary(&["--since=+7m", "--client=kubectl", "-"], ten_minutes());
    let filter = json!({
        "since": "+7m", "until": "", "client": "kubectl", "audit_id": "", "node": "", "pod": "",
        "start": "2026-03-02T12:07:00.000000Z", "end": "",
        "operations": 10, "kept_operations": 3, "kept_nothing": false,
    });
    assert_eq!(kept["filter"], filter);
    assert_eq!(
        (
            &kept["clients"][0]["operations"],
            &kept["totals"]["slow_ms"]
        ),
        (&json!(3), &json!(3000.0))
    );
    assert_says(
        &verdict(&kept),
        "--since +7m --client kubectl kept 3 of 10 operations from 2026-03-02 12:07:00 UTC",
    );
    assert_eq!(summary(&[EXAMPLE], "")["filter"], Value::Null);
}

#[test]
fn the_verdict_does_not_take_what_was_left_out_for_absent() {
    for flags in [
        ["--until", "+1s"],
        ["--client", "kube-apiserver"],
        ["--node", "cp-1"],
    ] {
        let said = verdict(&summary(&[&flags[..], &[EXAMPLE]].concat(), ""));
        for claim in [
            "no Trace blocks",
            "no slow fdatasync",
            "whole log",
            "etcd's log would",
        ] {
            assert!(!said.contains(claim), "{flags:?}: {said}");
        }
    }
}

#[test]
fn a_filter_that_keeps_nothing_says_what_there_is() {
    let answers = [
        ("--client=labclient", "the nearest: lab-client,"),
        ("--audit-id=5eeb6e54", &format!("the nearest: {REFUSED},")),
        ("--audit-id=5eeb6e54", "add --slower-than 0s"),
        ("--node=cp1", "the nearest: cp-1"),
        ("--since=+1h", "The logs run from 2026-12-25"),
    ];
    for (flag, words) in answers {
        for command in [
            &["show"][..],
            &["export", "--output=-"],
            &["report", "--output=-"],
        ] {
            let empty = run(&[command, &[flag, EXAMPLE]].concat(), "");
            assert_eq!(empty.code, 0);
            assert_says(&empty.stderr, "kept nothing");
            assert_says(&empty.stderr, words);
        }
    }
    let apart = run(&["--client=lab-client", "--until=+1s", EXAMPLE], "");
    assert_says(&apart.stderr, "That client is in the logs");
    assert_says(
        &run(&["--node=a", "-"], ten_minutes()).stderr,
        "10 operations whose log names no node",
    );
    assert!(
        !run(&["--client=\x1b[2J", EXAMPLE], "")
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn an_audit_id_shows_its_whole_tree_with_the_lines() {
    let shown = run(&["--audit-id", &REFUSED.to_uppercase(), EXAMPLE], "").stdout;
    for words in [
        "Create widgets by lab-client",
        "apiserver.log:255",
        "Call validating webhook",
        "error: ",
    ] {
        assert_says(&shown, words);
    }
    let steps =
        Vec::from_iter((1..=60).map(|n| format!("---\"step {n}\" 10ms ({})", clock(n * 10))));
    let head = "\"Get\" audit-id:a1,url:/api/v1/namespaces/a/pods/b/log,verb:GET";
    let shown = run(
        &["--audit-id=a1", "-"],
        block(1, head, 0, 900, &steps) + &ten_minutes(),
    )
    .stdout;
    assert_says(&shown, "step 60");
    assert_eq!(shown.matches("Trace[").count(), 1, "{shown}");
}

#[test]
fn a_node_has_its_own_boots_and_the_bootstraps_time_to_ready() {
    let Some(folder) = shared("lab/captures/ha-1.29") else {
        return;
    };
    let folder = folder.to_str().unwrap();
    let [all, one] = [&[folder][..], &[folder, "--node=cp-2"]].map(|args| summary(args, ""));
    let boots = items(&one["bootstraps"][0]["boots"]);
    assert!(
        !boots.is_empty() && boots.iter().all(|boot| boot["instance"] == "cp-2"),
        "{boots:?}"
    );
    assert_eq!(
        one["bootstraps"][0]["ready_ms"],
        all["bootstraps"][0]["ready_ms"]
    );
}

#[test]
fn each_separate_run_has_its_own_start_and_a_pipe_is_read_again() {
    let shown = run(
        &["--format=json", "--separate", "--since=+10s", "-", EXAMPLE],
        ten_minutes(),
    );
    let starts: Vec<Value> = (shown.stdout.lines())
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["filter"]["start"].clone())
        .collect();
    assert_eq!(starts[0], "2026-03-02T12:00:10.000000Z");
    assert!(starts[1].as_str().unwrap().starts_with("2026-12-25"));
    assert_eq!(
        numbers(&["--shift-to-now", "--since=+8m"], &ten_minutes()),
        [8, 9]
    );
    let page = run(&["report", "--output=-", "--since=+8m", "-"], ten_minutes());
    assert_says(&page.stdout, "<h1>2 slow operations kept");
}

#[test]
fn a_cause_is_kept_by_its_time_and_never_when_nothing_else_is() {
    let log = "F0302 12:00:01.000000       1 server.go:1] write /var/a: no space left on device\n";
    let causes = |flag| summary(&["--year=2026", flag, "-"], log)["causes"].clone();
    assert_eq!(causes("--since=2026-03-02T12:00:00Z")[0]["id"], "disk-full");
    for flag in [
        "--since=2031-01-01",
        "--until=2020-01-01",
        "--node=a",
        "--client=a",
    ] {
        assert_eq!(causes(flag), json!([]), "{flag}");
    }
}
