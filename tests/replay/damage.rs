//! Bad input gets a clear message, and loses nothing that can be read.

use std::process::{Command, Stdio};

use crate::harness::{
    EXAMPLE, Spans, assert_says, at, block, clock, etcd_trace, get, klog, names, run, summary,
};

fn good(number: i64) -> String {
    get(number, "/api/v1/nodes/a", number * 10_000, 600)
}

/// The problems counted for a log, which `--strict` must turn into a failure.
fn problems(log: &str) -> Vec<(String, u64, String)> {
    assert_eq!(run(&["--strict", "-"], log).code, 1);
    let summary = summary(&["-"], log);
    let records = |key: &str| summary["records"][key].as_u64().unwrap();
    assert_eq!(
        records("read"),
        records("used") + records("ignored") + records("dropped")
    );
    let line = |problem: &serde_json::Value| {
        problem["lines"][0]
            .as_str()
            .unwrap()
            .rsplit(':')
            .next()
            .unwrap()
            .to_owned()
    };
    let problems = summary["problems"].as_array().unwrap().iter();
    problems
        .map(|problem| {
            (
                problem["code"].as_str().unwrap().to_owned(),
                problem["count"].as_u64().unwrap(),
                line(problem),
            )
        })
        .collect()
}

fn one(code: &str, line: &str) -> Vec<(String, u64, String)> {
    vec![(code.to_owned(), 1, line.to_owned())]
}

#[test]
fn a_missing_file_fails_and_the_others_are_still_read() {
    let run = run(&["--verbose", "no-such.log", EXAMPLE], "");
    assert_eq!(run.code, 1);
    assert_says(&run.stderr, "cannot read no-such.log");
    assert!(run.stdout.contains("\nReady by 7.36 s"));
}

#[test]
fn an_unrelated_input_is_a_warning_beside_a_log_and_an_error_alone() {
    for text in ["", "hello\nworld\n"] {
        let (alone, beside) = (run(&["-"], text), run(&["-", EXAMPLE], text));
        assert_eq!((alone.code, alone.stdout.as_str(), beside.code), (1, "", 0));
        assert_says(&alone.stderr, "no input holds a record");
        assert_says(&beside.stderr, "holds no record");
    }
}

#[test]
fn bad_flags_are_usage_errors() {
    let flags: [&[&str]; 5] = [
        &["--timezone", "Mars/Olympus"],
        &["--year", "26"],
        &["--shard", "0/2"],
        &["--separate", "--shard", "2/2"],
        &["--nonsense"],
    ];
    for flags in flags {
        let run = run(&[flags, &[EXAMPLE]].concat(), "");
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{flags:?}");
    }
}

#[test]
fn an_input_is_never_overwritten_but_an_earlier_output_beside_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let [folder, log, output] =
        ["", "a.log", "out"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&log, good(1)).unwrap();
    for command in ["export", "report", "follow"] {
        for input in [&log, &folder] {
            assert_eq!(
                run(&[command, "--output", &log, input], "").code,
                2,
                "{command}"
            );
        }
    }
    assert_eq!(std::fs::read_to_string(&log).unwrap(), good(1));
    for command in ["export", "report", "export"] {
        assert_eq!(
            run(&[command, "--output", &output, &folder], "").code,
            0,
            "{command}"
        );
    }
}

#[test]
fn a_header_alone_gives_its_span() {
    let log = good(1) + good(2).lines().next().unwrap();
    assert_eq!(problems(&log), one("cut_block", "3"));
    assert_eq!(Spans::of_text(&log).all[1].end, at(20_600));
}

#[test]
fn a_damaged_step_is_left_out_of_its_block() {
    let inner = [
        "---\"cut\" 5".to_owned(),
        format!("---\"outside\" 5ms ({})", clock(9000)),
        format!("---\"whole\" 5ms ({})", clock(500)),
    ];
    let log = block(1, "\"Get\"", 0, 600, &inner);
    assert_eq!(problems(&log), one("damaged_line", "1"));
    assert_eq!(names(&Spans::of_text(&log).all), ["Get", "whole"]);
}

#[test]
fn an_error_with_newlines_stays_one_step() {
    let log = block(
        1,
        "\"Get\"",
        0,
        600,
        &[format!(
            "---\"call failed\" err:first\nsecond 5ms ({})",
            clock(500)
        )],
    );
    assert_eq!(
        Spans::new(&["--strict", "-"], log)
            .named("call failed")
            .error
            .as_deref(),
        Some("first second")
    );
}

#[test]
fn steps_with_no_header_are_salvaged_only_where_their_day_is_known() {
    let steps = format!(
        "Trace[9]: ---\"Txn call completed\" 700ms ({})\nTrace[9]: [701ms] [701ms] END\n",
        clock(5000)
    );
    let log = steps.clone() + &good(1);
    assert_eq!(problems(&log), one("missing_header", "1"));
    let spans = Spans::of_text(&log);
    let step = spans.named("Txn call completed");
    assert_eq!(
        (
            step.start,
            spans.parent(step).unwrap().get("retrace.timing")
        ),
        (at(4300), "inferred")
    );

    assert_eq!(problems(&steps), one("unknown_time", "1"));
    assert!(Spans::of_text(&steps).all.is_empty());
    let journal: String = steps
        .lines()
        .map(|line| format!("Mar 02 12:00:05 cp-1 k3s[8]: {line}\n"))
        .collect();
    assert_eq!(
        Spans::new(&["--year", "2026", "-"], journal)
            .named("Txn call completed")
            .start,
        at(4300)
    );
}

#[test]
fn a_cut_etcd_record_is_counted() {
    let record = etcd_trace(1, "range", "", 0, 200);
    assert_eq!(
        problems(&format!("{}\n{record}", &record[..record.len() - 70])),
        one("unreadable_record", "1")
    );
    let without_start = &record[..record.len() - 30];
    assert_eq!(problems(without_start), one("cut_record", "1"));
    let spans = Spans::of_text(without_start);
    let span = spans.named("range");
    assert_eq!(
        (span.start, span.end, span.get("retrace.timing")),
        (at(0), at(200), "inferred")
    );
}

#[test]
fn a_record_past_a_limit_is_dropped_and_the_next_is_read() {
    let nested = format!("[\"n\" 1ms ({})", clock(15_001));
    let too_much = [
        klog(15_000, &"x".repeat(3 << 20)),
        block(
            5,
            "\"Deep\"",
            15_000,
            600,
            &[vec![nested.clone(); 299], vec![nested + &"]".repeat(300)]].concat(),
        ),
        block(
            5,
            "\"Long\"",
            15_000,
            600,
            &vec![format!("---\"s\" 1ms ({})", clock(15_001)); 10_001],
        ),
    ];
    for record in too_much {
        let log = good(1) + &record + &good(2);
        assert_eq!(problems(&log), one("oversized_record", "3"));
        assert_eq!(Spans::of_text(&log).all.len(), 2);
    }
}

#[test]
fn absurd_numbers_give_no_span() {
    for (sane, absurd) in [
        ("600ms)", "99999999999999999999ms)"),
        ("600ms)", "-600ms)"),
        ("-2026 ", "-9999 "),
        ("02-Mar", "31-Feb"),
    ] {
        let spans = Spans::of_text(&(good(1).replace(sane, absurd) + &good(2)));
        assert_eq!(spans.all.len(), 1, "{absurd}");
        assert_says(&spans.stderr, "damaged record");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let commands: [&[&str]; 3] = [
        &["show", EXAMPLE],
        &["export", "--output", "-", EXAMPLE],
        &["completions", "bash"],
    ];
    for args in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_kube-retrace"));
        let status = command
            .args(args)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .stdin(Stdio::null())
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(0), "{args:?}");
    }
}

#[test]
fn a_summary_and_a_report_beside_the_logs_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let log = "F0302 12:00:01.000000       1 server.go:1] write /var/a: no space left on device\n";
    std::fs::write(folder.path().join("a.log"), log).unwrap();
    let path = folder.path().to_str().unwrap();
    let before = summary(&["--year=2026", path], "");
    let page = run(&["report", "--year=2026", "--output=-", path], "").stdout;
    let saved = [
        ("report.html", page),
        (
            "summary.json",
            run(&["--year=2026", "--format=json", path], "").stdout,
        ),
        ("indented.json", format!("{before:#}")),
    ];
    for (name, text) in saved {
        assert!(text.contains("no space left"));
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(summary(&["--year=2026", path], ""), before);
}
