//! A summary says where one of its lists or counts is not whole.

use serde_json::{Value, json};

use crate::harness::*;

fn request(number: i64, client: &str, start: i64) -> String {
    let head = format!("\"Get\" url:/api/v1/pods/a,user-agent:{client}/v1,verb:GET");
    block(number, &head, start, 600, &[])
}

fn verdict(summary: &Value) -> String {
    let findings = items(&summary["verdict"]).iter();
    findings.map(|one| one["text"].as_str().unwrap()).collect()
}

#[test]
fn the_busiest_client_is_found_after_any_number_of_names() {
    for (names, is_exact) in [(1000, true), (4500, false)] {
        let client = |n: i64| match n < names {
            true => format!("job-{n}"),
            false => "culprit".to_owned(),
        };
        let log: String = (0..names + 50)
            .map(|n| request(n, &client(n), n * 1000))
            .collect();
        let summary = summary(&["-"], log);
        let leader = &summary["clients"][0];
        assert_eq!(
            (&leader["name"], &leader["operations"]),
            (&json!("culprit"), &json!(50))
        );
        assert_eq!(leader["uncounted"] == 0, is_exact);
        let is_said = verdict(&summary).contains("counts by client are approximate");
        assert_eq!(is_said, !is_exact);
    }
}

#[test]
fn each_list_that_ends_early_says_how_much_it_lacks() {
    let stall = |n: i64| {
        let client = format!("job-{}", n % 25);
        (0..3)
            .map(|k| request(3 * n + k, &client, n * 5000 + k))
            .collect::<String>()
    };
    let log: String = (0..2003).map(stall).collect();
    let expected = json!([
        {"list": "stalls", "count": 1003},
        {"list": "slow_periods", "count": 3},
        {"list": "clients", "count": 5},
    ]);
    assert_eq!(summary(&["-"], log)["omissions"], expected);
    assert_eq!(summary(&["-"], stall(0))["omissions"], json!([]));
}

#[test]
fn the_webhook_that_fails_most_is_found_after_any_number_of_others() {
    let failure = |n: i64| {
        let name = if n < 210 {
            n.to_string()
        } else {
            "culprit".to_owned()
        };
        let message = format!("Failed calling webhook, failing open {name}.example: no route");
        klog(n * 1000, &message)
    };
    let summary = summary(&["-"], (0..230).map(failure).collect::<String>());
    let verdict = verdict(&summary);
    assert_says(
        &verdict,
        "At least 20 calls to webhook culprit.example failed",
    );
    assert_says(&verdict, "208 more webhook calls failed.");
    assert_eq!(
        summary["omissions"],
        json!([{"list": "incidents", "count": 11}])
    );
}

#[test]
fn the_parts_of_an_operation_that_are_not_shown_are_counted() {
    let step = |n: i64| format!("---\"step {n}\" 10ms ({})", clock(10 * n));
    let steps: Vec<_> = (1..=43).map(step).collect();
    let log = block(1, "\"Get\" url:/api/v1/pods/a,verb:GET", 0, 600, &steps);
    assert_says(&run(&["--verbose", "-"], log).stdout, "and 3 more parts");
}

#[test]
fn operations_that_a_trace_has_no_room_for_are_counted() {
    let stall = |size| {
        (0..size)
            .map(|n| request(n, "job", n / 100))
            .collect::<String>()
    };
    assert_says(
        &Spans::of_text(&stall(2010)).stderr,
        "it is a trace of its own (11 times",
    );
    assert!(!Spans::of_text(&stall(1999)).stderr.contains("no room"));
}

#[test]
fn a_value_that_was_cut_marks_its_span() {
    for (length, is_cut) in [(5000, false), (9000, true)] {
        let spans = Spans::of_text(&request(1, &"é".repeat(length), 0));
        assert_eq!(
            spans.all[0].attributes.contains_key("retrace.clipped"),
            is_cut
        );
    }
}

#[test]
fn caches_and_api_groups_past_the_limit_are_counted() {
    let begin = klog(0, "external host was not specified, using 192.0.2.1");
    for (message, lines, over) in [
        ("Caches are synced for c{}", 260, 4),
        ("Adding GroupVersion g{} v1 to it", 1030, 6),
    ] {
        let line = |n: i64| klog(n + 1, &message.replace("{}", &n.to_string()));
        let summary = summary(
            &["-"],
            begin.clone() + &(0..lines).map(line).collect::<String>(),
        );
        let problem = &summary["problems"][0];
        assert_eq!(
            (&problem["code"], &problem["count"]),
            (&json!("marks_full"), &json!(over))
        );
    }
}
