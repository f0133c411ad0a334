//! What is in the file, with no browser.

use std::fs;

use crate::binary::{EXAMPLE, items, run, summary};
use crate::logs::{APISERVER, ETCD, block, clock, get, klog};
use crate::pages::{
    BLOCKS, HOSTILE, LONG, calm, crash_loop, data, hostile, inside, length, page, rows,
};

#[test]
fn the_headline_tells_the_story() {
    let until = |words| &APISERVER[..APISERVER.find(words).unwrap()];
    let stall: String = (0..3).map(|n| get(n, "/api/v1/pods", 0, 900)).collect();
    let stories = [
        (calm(), "good", "Ready by 7.22 s"),
        (
            APISERVER.to_owned(),
            "bad",
            "Ready by 7.22 s, with 2 stalls",
        ),
        (
            crash_loop("no storage"),
            "bad",
            "kube-apiserver did not come up; 2 boots failed",
        ),
        (
            until("Serving securely").to_owned(),
            "warn",
            "Readiness not seen",
        ),
        (stall, "warn", "No boot in the logs, but 1 stall"),
        (klog(0, "nothing of note"), "warn", "No boot in the logs"),
    ];
    for (log, tone, headline) in stories {
        let page = page(&["-"], log);
        assert_eq!(inside(&page, "<h1>"), headline);
        assert!(
            page.contains(&format!("<header class=\"{tone}\">")),
            "{headline}"
        );
    }
}

#[test]
fn quoted_lines_are_the_logs_own() {
    let data = data(&page(&[EXAMPLE], ""));
    let mut traces = 0;
    for excerpt in items(&data["requests"])
        .iter()
        .flat_map(|request| items(&request["excerpts"]))
    {
        let (file, line) = excerpt["line"].as_str().unwrap().rsplit_once(':').unwrap();
        let text = excerpt["text"].as_str().unwrap();
        let log = if file.ends_with("etcd.log") {
            ETCD
        } else {
            APISERVER
        };
        let written = log.lines().skip(line.parse::<usize>().unwrap() - 1);
        assert!(
            text.lines().eq(written.take(text.lines().count())),
            "{file}:{line}"
        );
        traces += u64::from(text.ends_with(" END") || text.contains("\"msg\":\"trace["));
    }
    let totals = &summary(&[EXAMPLE], "")["totals"];
    assert_eq!(
        traces,
        totals["blocks"].as_u64().unwrap() + totals["etcd_traces"].as_u64().unwrap()
    );
}

#[test]
fn lines_are_quoted_from_any_form_of_a_log() {
    let [first, second] = [1, 2].map(|n| get(n, "/api/v1/pods", 0, 1000 - n));
    let (plain, lines) = (
        first.clone() + &second,
        [&first, &second].map(|block| block.lines().collect::<Vec<_>>()),
    );
    let wrapped: String = plain
        .lines()
        .map(|line| format!("2026-03-02T12:00:01Z stderr F {line}\n"))
        .collect();
    let interleaved = [lines[0][0], lines[1][0], lines[0][1], lines[1][1]].join("\n");
    for (log, position) in [
        (wrapped, "stdin:3"),
        (plain.replace('\n', " "), "stdin:1 (record 2)"),
        (interleaved, "stdin:2"),
    ] {
        let excerpt = &data(&page(&["-"], log))["requests"][1]["excerpts"][0];
        assert_eq!(
            (excerpt["line"].as_str(), excerpt["text"].as_str()),
            (Some(position), Some(second.trim_end()))
        );
    }
}

#[test]
fn every_request_of_every_case_has_its_lines() {
    for case in fs::read_dir("tests/fixtures/cases")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        for request in items(&data(&page(&[case.to_str().unwrap()], ""))["requests"]) {
            let text = request["excerpts"][0]["text"].as_str().unwrap_or_default();
            let own = items(&request["spans"])
                .iter()
                .take_while(|span| span["join"].is_null());
            for span in own.skip(1) {
                let word = span["name"].as_str().unwrap().split(' ').next().unwrap();
                assert!(
                    text.contains(word),
                    "{}: no {word} in {text}",
                    case.display()
                );
            }
            assert!(!text.is_empty(), "{}: {request}", case.display());
        }
    }
}

#[test]
fn a_huge_block_says_what_it_leaves_out() {
    let steps: Vec<_> = (1..=900)
        .map(|n| format!("---\"step {n}\" 1ms (12:00:00.{n:03})"))
        .collect();
    let data = data(&page(&["-"], block(1, "\"List\"", 0, 950, &steps)));
    let request = &data["requests"][0];
    let (shown, left_out) = (
        items(&request["spans"]).len() as u64,
        request["spans_left_out"].as_u64().unwrap(),
    );
    assert!(
        left_out > 0 && shown + left_out == 901,
        "{shown} and {left_out}"
    );
    assert_eq!(request["excerpts"][0]["cut"], true);
}

#[test]
fn log_text_is_escaped() {
    let page = page(&["-"], hostile());
    assert_eq!(page.matches("</script").count(), 2);
    assert!(!page.contains("<img") && !page.contains("<!--") && !page.contains('\u{202e}'));
    assert_eq!(data(&page)["requests"][0]["spans"][1]["error"], HOSTILE);
}

#[test]
fn a_long_log_keeps_its_slowest_requests_and_counts_the_others() {
    let data = data(&LONG);
    let (whole, rows) = (items(&data["requests"]), rows(&data));
    let kept: Vec<i64> = whole
        .iter()
        .map(|request| &request["row"])
        .chain(&rows)
        .map(|row| row[1].as_f64().unwrap() as i64)
        .collect();
    let mut all: Vec<i64> = (0..BLOCKS).map(length).collect();
    all.sort_by(|a, b| b.cmp(a));
    assert!(!whole.is_empty() && rows.len() == 2500 && kept == all[..kept.len()]);
    let notice = inside(&LONG, "<p class=\"left-out\">");
    for (shown, others) in [(kept.len(), "those left out"), (whole.len(), "the others")] {
        let floor = all[shown];
        let expected = format!("{shown} of {BLOCKS} operations; {others} took {floor} ms or less");
        assert!(notice.contains(&expected), "{notice}");
    }
    let left_out: u64 = items(&data["left_out"])
        .iter()
        .map(|bucket| bucket[2].as_u64().unwrap())
        .sum();
    assert_eq!(left_out as usize + kept.len(), all.len());
}

#[test]
fn a_cited_line_is_quoted_from_any_form_of_a_log() {
    let line = klog(
        9,
        "Failed calling webhook, failing open w.example: no route",
    );
    let plain = klog(0, "first") + &klog(1, "second") + &line + &klog(10, "last");
    let each = |form: fn(&str) -> String| plain.lines().map(form).collect::<String>();
    let forms = [
        (plain.clone(), "stdin:3"),
        (format!("A title\n\n{plain}"), "stdin:5"),
        (each(|line| format!("\x1b[31m{line}\x1b[0m\r\n")), "stdin:3"),
        (
            each(|line| format!("2026-03-02T12:00:01Z stderr F {line}\n")),
            "stdin:3",
        ),
        (
            each(|line| format!("{{\"log\":\"{line}\\n\"}}\n")),
            "stdin:3",
        ),
        (plain.replace('\n', " "), "stdin:1 (record 3)"),
    ];
    for (log, position) in forms {
        let quotes = &data(&page(&["-"], log))["quotes"];
        assert_eq!(*quotes, serde_json::json!({ position: line.trim_end() }));
    }
}

#[test]
fn a_request_is_called_refused_only_if_the_log_shows_which() {
    let request = |n: i64, start: i64| {
        let call = format!(
            "[\"Call validating webhook\" webhook:w.example 900ms ({})]",
            clock(start)
        );
        block(
            n,
            "\"Create\" url:/api/v1/pods,verb:POST",
            start,
            901,
            &[call],
        )
    };
    let failure = |ms, words| {
        klog(
            ms,
            &format!("Failed calling webhook, failing {words}: no route"),
        )
    };
    let closed = |ms| failure(ms, "closed w.example");
    let cases = [
        (closed(900) + &request(1, 0), 1),
        (closed(900) + &request(1, 0) + &request(2, 5000), 1),
        (
            closed(900) + &closed(902) + &request(1, 0) + &request(2, 2),
            2,
        ),
        (closed(900) + &request(1, 0) + &request(2, 2), 0),
        (closed(400) + &request(1, 0), 0),
        (failure(900, "open w.example") + &request(1, 0), 0),
        (failure(900, "closed other.example") + &request(1, 0), 0),
    ];
    for (log, expected) in cases {
        let data = data(&page(&["-"], &log));
        let requests = items(&data["requests"]).iter();
        let refused = requests.filter(|request| request["spans"][1]["error"] == "no route");
        assert_eq!(refused.count(), expected, "{log}");
    }
}

#[test]
fn text_that_grows_when_escaped_stays_within_the_size() {
    let head = format!(
        "\"Get\" url:/api/v1/{0},user-agent:{0},verb:GET",
        "<".repeat(1500)
    );
    let page = page(
        &["-"],
        (0..300)
            .map(|n| block(n, &head, n * 1000, 900, &[]))
            .collect::<String>(),
    );
    assert!(
        (2_000_000..5_000_000).contains(&page.len()),
        "{} bytes",
        page.len()
    );
}

#[test]
fn the_same_logs_give_the_same_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    let run = run(&["report", EXAMPLE, "--output", file.to_str().unwrap()], "");
    assert_eq!((run.code, run.stdout.as_str()), (0, ""));
    assert!(fs::read_to_string(file).unwrap() == page(&[EXAMPLE], ""));
}

#[test]
fn a_failure_harms_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let (log, old) = (path("apiserver.log"), path("old.html"));
    fs::write(&log, APISERVER).unwrap();
    fs::write(&old, "old").unwrap();
    let failures = [
        (&log, &log, 2, "would overwrite the input"),
        (&path("missing.log"), &old, 1, "missing.log"),
        (&log, &path("no/such.html"), 1, "cannot write"),
    ];
    for (input, output, code, reason) in failures {
        let run = run(&["report", input, "--output", output], "");
        assert!(
            run.code == code && run.stderr.contains(reason),
            "{} {}",
            run.code,
            run.stderr
        );
    }
    assert!(
        fs::read_to_string(log).unwrap() == APISERVER && fs::read_to_string(old).unwrap() == "old"
    );
}

#[test]
fn an_input_that_cannot_be_read_is_named_on_the_page() {
    let run = run(&["report", EXAMPLE, "missing.log", "--output", "-"], "");
    assert_eq!(run.code, 1);
    assert!(inside(&run.stdout, "Not read: ").contains("missing.log"));
}
