//! Requests from the audit log and httplog: their spans, their twins, and their counts.

use serde_json::{Value, json};

use crate::audit::{Request, SECRET, log_of};
use crate::harness::{MS, Spans, assert_says, at, items, names, run, summary};

fn ids(spans: &Spans, kind: &str) -> Vec<String> {
    let found = spans.of_kind(kind).into_iter();
    found.map(|span| span.get("audit-id").to_owned()).collect()
}

fn spans_of_files(flags: &[&str], files: &[(&str, &str)]) -> Spans {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Spans::of_paths(&[flags, &[folder.path().to_str().unwrap()]].concat())
}

#[test]
fn a_request_is_named_as_a_block_and_its_parts_are_inferred() {
    let request = Request {
        verb: "update",
        status: 500,
        latencies: &[
            ("apf-queue-wait", "100ms"),
            ("response-write", "30ms"),
            ("serialize-response-object", "50ms"),
            ("total", "9s"),
            ("validating-webhook", "200ms"),
        ],
        ..Request::new(1, 0, 1000)
    };
    let spans = Spans::of_text(&request.event());
    let root = spans.named("Update pods");
    assert_eq!(
        (root.start, root.end, root.service()),
        (at(0), at(1000), "kube-apiserver")
    );
    let keys = [
        "http.request.method",
        "http.response.status_code",
        "error.type",
        "client.address",
    ];
    assert_eq!(
        keys.map(|key| root.get(key)),
        ["PUT", "500", "500", "192.0.2.20"]
    );
    let parts = spans.of_kind("part").into_iter().map(|part| {
        assert_eq!(part.get("retrace.timing"), "inferred");
        let parent = spans.parent(part).unwrap();
        (
            &*part.name,
            (part.start - at(0)) / MS,
            (part.end - at(0)) / MS,
            &*parent.name,
        )
    });
    assert_eq!(
        parts.collect::<Vec<_>>(),
        [
            ("apf-queue-wait", 0, 100, "Update pods"),
            ("validating-webhook", 100, 300, "Update pods"),
            ("serialize-response-object", 950, 1000, "Update pods"),
            ("response-write", 970, 1000, "serialize-response-object"),
        ]
    );
    assert_says(
        &run(&["-"], request.event()).stdout,
        "65% in steps that the log does not time",
    );
}

#[test]
fn the_threshold_is_a_flag_and_changes_no_id() {
    let log = log_of(
        &[199, 200, 499, 500].map(|length| Request::new(length, 0, length)),
        Request::event,
    );
    let (usual, lower) = (
        Spans::of_text(&log),
        Spans::new(&["--slower-than", "200ms", "-"], &log),
    );
    assert_eq!(ids(&usual, "request"), ["id-500"]);
    assert_eq!(lower.all.len(), 3);
    assert!(lower.all.contains(&usual.all[0]));
    assert_eq!(run(&["--slower-than", "soon", "-"], &log).code, 2);
}

#[test]
fn a_request_in_three_logs_is_one_span_in_either_layout() {
    let requests = [0, 1].map(|number| Request {
        status: 404,
        latencies: &[("etcd", "600ms")],
        ..Request::new(number, 10 * number, 700)
    });
    let own = requests[0].block() + &log_of(&requests, Request::httplog);
    let audit = log_of(&requests, Request::event);
    for layout in ["timeline", "requests"] {
        let flags = ["--layout", layout];
        let before = spans_of_files(&flags, &[("apiserver.log", &own)]);
        let after = spans_of_files(&flags, &[("a-audit.log", &audit), ("apiserver.log", &own)]);
        assert_eq!(
            (ids(&after, "trace"), ids(&after, "request")),
            (vec!["id-0".to_owned()], vec!["id-1".to_owned()])
        );
        assert!(
            before
                .skeleton()
                .iter()
                .all(|span| after.skeleton().contains(span))
        );
        assert_eq!(
            after.of_kind("trace")[0].get("http.response.status_code"),
            "404"
        );
        assert_eq!(names(after.children(after.of_kind("request")[0])), ["etcd"]);
    }
}

#[test]
fn requests_that_share_an_id_stay_apart() {
    let requests = [0, 5, 9000].map(|start| Request::new(1, start, 700));
    let (block, audit) = (requests[1].block(), log_of(&requests, Request::event));
    let spans = spans_of_files(&[], &[("apiserver.log", &block), ("audit.log", &audit)]);
    let starts = spans.of_kind("request").into_iter().map(|span| span.start);
    assert_eq!(starts.collect::<Vec<_>>(), [at(0), at(9000)]);
}

#[test]
fn health_checks_make_no_stall_and_crowd_out_nothing() {
    let check = |number| Request {
        path: "/readyz".to_owned(),
        agent: "kube-probe/1.30".to_owned(),
        ..Request::new(number, 10 * number, 2000)
    };
    let mut requests: Vec<_> = (0..20).map(check).collect();
    requests.push(Request::new(20, 0, 600));
    let found = summary(&["-"], log_of(&requests, Request::event));
    let totals = ["requests", "health_checks", "stalls"].map(|key| &found["totals"][key]);
    assert_eq!(totals, [21, 20, 0]);
    assert_eq!(
        (
            items(&found["slowest"]).len(),
            items(&found["clients"]).len()
        ),
        (1, 1)
    );
    assert_eq!(found["slowest"][0]["name"], "Get pods");
}

/// A minute in which kubelets ask ten times a second, then a stall that catches five of them.
fn stall_after(flood: i64) -> Vec<Request> {
    let of = |agent: &str, request| Request {
        agent: agent.to_owned(),
        ..request
    };
    let steady = (0..600).map(|number| of("kubelet/v1.30", Request::new(number, 100 * number, 10)));
    let victims = (0..5).map(|number| {
        of(
            "kubelet/v1.30",
            Request::new(1000 + number, 60_000 + number, 900),
        )
    });
    let flood = (0..flood).map(|number| Request {
        status: if number % 4 == 0 { 429 } else { 200 },
        verb: "list",
        path: "/api/v1/secrets".to_owned(),
        ..of(
            "backup/v2",
            Request::new(2000 + number, 55_000 + 10 * number, 80),
        )
    });
    steady.chain(victims).chain(flood).collect()
}

#[test]
fn whose_load_rose_is_told_apart_from_who_suffered() {
    for write in [Request::event, Request::httplog] {
        let log = log_of(&stall_after(400), write);
        let found = summary(&["-"], &log);
        let stall = &found["stalls"][0];
        assert_eq!(
            stall["load_before"]["rises"],
            json!([{"client": "backup", "per_second": 40.0, "usual_per_second": 0.0, "listing_ms": 32000.0}])
        );
        assert_eq!(
            (&stall["clients"][0]["name"], &stall["requests"]),
            (&json!("kubelet"), &json!(5))
        );
        assert_eq!(found["causes"][0]["id"], "client-overload");
        assert_says(found["causes"][0]["text"].as_str().unwrap(), "backup");
        let row = |list: &str, index: usize| {
            let row = &found["load"][list][index];
            json!([
                row["name"],
                row["requests"],
                row["throttled"],
                row["slowest_ms"]
            ])
        };
        assert_eq!(row("clients", 0), json!(["kubelet", 605, 0, 900.0]));
        assert_eq!(row("resources", 1), json!(["secrets", 400, 100, 80.0]));
        for view in [&["--verbose", "-"][..], &["report", "--output", "-", "-"]] {
            assert_says(
                &run(view, &log).stdout,
                "load rose from backup (0 to 40 requests a second, with 32.0 s spent on lists)",
            );
        }
    }
}

#[test]
fn a_few_costly_lists_are_a_rise_unless_the_stall_made_them_slow() {
    for (first, rises) in [(52_000, 1), (60_000, 0)] {
        let list = |number: i64| Request {
            verb: "list",
            path: "/api/v1/secrets".to_owned(),
            agent: "backup/v2".to_owned(),
            ..Request::new(
                3000 + number,
                first + number,
                if rises == 1 { 450 } else { 880 },
            )
        };
        let requests: Vec<_> = stall_after(0)
            .into_iter()
            .chain((0..15).map(list))
            .collect();
        let found = summary(&["-"], log_of(&requests, Request::event));
        assert_eq!(
            found["stalls"][0]["load_before"]["rises"]
                .as_array()
                .unwrap()
                .len(),
            rises
        );
    }
}

#[test]
fn no_one_is_blamed_for_a_steady_load_or_on_a_short_log() {
    assert_eq!(
        summary(&["-"], log_of(&stall_after(20), Request::event))["causes"],
        json!([])
    );
    let load_before = |requests: &[Request]| {
        summary(&["-"], log_of(requests, Request::event))["stalls"][0]["load_before"].clone()
    };
    assert_eq!(load_before(&stall_after(20))["rises"], json!([]));
    assert_eq!(load_before(&stall_after(400)[450..]), Value::Null);
}

#[test]
fn each_request_is_counted_once_among_any_number_of_clients() {
    let request = |number: i64| Request {
        agent: if number > 2000 && number % 2 == 0 {
            "late".to_owned()
        } else {
            format!("job-{number}")
        },
        ..Request::new(number, number, 5)
    };
    let requests: Vec<_> = (0..3000).map(request).collect();
    let thrice = |request: &Request| request.event().repeat(2) + &request.httplog();
    let load = &summary(&["-"], log_of(&requests, thrice))["load"];
    let counts = items(&load["clients"])
        .iter()
        .map(|row| row["requests"].as_u64().unwrap());
    assert_eq!(
        (counts.sum::<u64>(), &load["all"]["requests"]),
        (3000, &json!(3000))
    );
    assert_eq!(load["clients"][0]["name"], "late");
}

fn three() -> [Request; 3] {
    [0, 1, 2].map(|number| Request {
        status: 500,
        latencies: &[("etcd", "600ms")],
        ..Request::new(number, 10 * number, 700)
    })
}

/// The same events as shippers, vendors and people save them.
fn forms(log: &str) -> Vec<String> {
    let events: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let each = |wrap: &dyn Fn(&str) -> String| {
        log.lines()
            .map(|line| wrap(line) + "\n")
            .collect::<String>()
    };
    let list = json!({"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "items": events});
    let in_parts = |line: &str| {
        let (front, back) = line.split_at(line.len() / 2);
        format!("2026-03-02T12:00:01Z stdout P {front}\n2026-03-02T12:00:01Z stdout F {back}")
    };
    vec![
        format!("My audit log:\r\n\r\n{}", log.replace('\n', "\r\n")),
        log.replace('\n', " "),
        log.lines().rev().map(|line| format!("{line}\n")).collect(),
        format!("{list}\n{list}\n"),
        format!("{list:#}"),
        events.iter().map(|event| format!("{event:#}\n")).collect(),
        each(&|line| format!("master-0.example.com {line}")),
        each(&in_parts),
        each(&|line| format!("level=info msg={}", json!(line))),
        each(&|line| {
            json!({"logStreamName": "kube-apiserver-audit-1", "message": line}).to_string()
        }),
        each(&|line| format!(r#"{{"_index":"audit","_source":{line}}}"#)),
    ]
}

#[track_caller]
fn assert_no_secret(log: &str) {
    let views: [&[&str]; 4] = [
        &["show"],
        &["show", "--format", "json"],
        &["export", "--output", "-"],
        &["report", "--output", "-"],
    ];
    for view in views {
        let ran = run(&[view, &["-"]].concat(), log);
        let written = ran.stdout + &ran.stderr;
        let leak = written.lines().find(|line| line.contains(SECRET));
        assert_eq!(leak, None, "{view:?} of\n{log:.9000}");
    }
}

#[test]
fn every_form_gives_the_same_spans_and_no_secret() {
    let log = log_of(&three(), Request::event);
    let plain = Spans::of_text(&log);
    assert_eq!(ids(&plain, "request").len(), 3);
    for form in forms(&log) {
        let spans = Spans::new(&["--strict", "-"], &form);
        assert_eq!(spans.skeleton(), plain.skeleton(), "{form:.300}");
        assert_no_secret(&form);
    }
    assert_no_secret(&log);
    assert_no_secret(&log_of(&three(), Request::httplog));
}

#[test]
fn a_damaged_line_is_counted_and_gives_no_secret() {
    let [first, second, third] = three().map(|request| request.event());
    let cuts = (100..second.len() - 200).step_by(7);
    let fronts: Vec<_> = cuts
        .clone()
        .map(|cut| format!("{}\n", &second[..cut]))
        .collect();
    let backs: Vec<_> = cuts.clone().map(|cut| second[cut..].to_owned()).collect();
    // A writer that died leaves no newline.
    let glued: Vec<_> = cuts
        .map(|cut| format!("{}{third}", &second[..cut]))
        .collect();
    for damaged in [fronts, backs, glued] {
        let log = format!("{first}{}{third}", damaged.concat());
        let found = summary(&["-"], &log);
        assert_eq!(found["totals"]["requests"], 2);
        assert_eq!(found["records"]["dropped"], damaged.len());
        assert_no_secret(&log);
    }
    // As a terminal wraps it, or a shipper splits it.
    for width in [80, 100, 120, 211, 700] {
        let pieces = second.as_bytes().chunks(width).map(String::from_utf8_lossy);
        assert_no_secret(&format!(
            "{first}{}{third}",
            pieces.collect::<Vec<_>>().join("\n")
        ));
    }
    let line = three()[0].httplog();
    assert_no_secret(
        &(50..line.len())
            .map(|cut| format!("{}\n", &line[..cut]))
            .collect::<String>(),
    );
}

#[test]
fn an_event_of_several_mebibytes_is_read_and_a_larger_one_stepped_over() {
    let mut requests = three();
    (requests[0].body, requests[1].body) = (3 << 20, 5 << 20);
    let spans = Spans::of_text(&log_of(&requests, Request::event));
    assert_eq!(ids(&spans, "request"), ["id-0", "id-2"]);
    assert_says(
        &spans.stderr,
        "past a limit of size, depth or steps: dropped (1 time: stdin:2)",
    );
    assert!(!format!("{:?}", spans.all).contains(SECRET));
}

#[test]
fn a_gke_entry_is_timed_by_its_total() {
    let entry = |id, labels| {
        json!({
            "protoPayload": {
                "serviceName": "k8s.io",
                "methodName": "io.k8s.apps.v1.deployments.patch",
                "resourceName": "apps/v1/namespaces/shop/deployments/web",
                "requestMetadata": {"callerIp": "192.0.2.20", "callerSuppliedUserAgent": "helm/3"},
                "authenticationInfo": {"principalEmail": SECRET},
                "request": {"items": [{"message": SECRET}]},
                "status": {"code": 4, "message": SECRET},
            },
            "operation": {"id": id, "first": true, "last": true},
            "timestamp": "2026-03-02T12:00:01Z",
            "labels": labels,
        })
    };
    let log = format!(
        "{:#}",
        json!([
            entry("slow", json!({"apiserver.latency.k8s.io/total": "700ms"})),
            entry("fast", json!({}))
        ])
    );
    let spans = Spans::of_text(&log);
    let span = spans.named("Patch deployments");
    assert_eq!((span.start, span.end), (at(300), at(1000)));
    let keys = [
        "retrace.timing",
        "url.path",
        "http.response.status_code",
        "client.address",
    ];
    assert_eq!(
        keys.map(|key| span.get(key)),
        [
            "inferred",
            "/apis/apps/v1/namespaces/shop/deployments/web",
            "504",
            "192.0.2.20"
        ]
    );
    let all = &summary(&["-"], &log)["load"]["all"];
    assert_eq!(
        (&all["requests"], &all["p50_ms"]),
        (&json!(2), &Value::Null)
    );
    assert_no_secret(&log);
}

/// Words that would be quoted as a cause, were they a line of the log.
const FAULT: &str = "etcdserver: mvcc: database space exceeded planted";

#[test]
fn a_failed_response_is_never_quoted_as_a_cause() {
    let response = json!(json!({"kind": "Status", "message": FAULT}).to_string());
    let line = three()[0].httplog();
    let text = line.replace("output: \"planted\"", &format!("output: {response}"));
    let record = json!({
        "ts": 1772452800700.1, "caller": "httplog/httplog.go:134", "msg": "HTTP", "verb": "GET",
        "URI": "/api/v1/pods?a=planted", "latency": "700ms", "srcIP": "192.0.2.20:4000", "resp": 500,
        "addedInfo": format!("logging error output: {response}"),
    })
    .to_string();
    let journal = |line| format!("Mar 02 12:00:01 cp-1 k3s[7]: {line}\n");
    for whole in [
        &text,
        &text.lines().map(journal).collect(),
        &text.replace('\n', " "),
        &record,
    ] {
        assert_eq!(summary(&["-"], whole)["totals"]["requests"], 1, "{whole}");
        assert_no_secret(whole);
    }
    assert_no_secret(&format!(
        "{line}{}\n{}\n",
        &record[5..],
        &record[..record.len() - 5]
    ));
}

#[test]
fn an_event_that_cannot_be_joined_or_read_gives_no_secret() {
    let [first, second, _] = three().map(|request| request.event());
    let second = second.replace(
        "\"message\":\"planted\"",
        &format!("\"message\":\"{FAULT}\""),
    );
    let indented = format!("{:#}\n", serde_json::from_str::<Value>(&second).unwrap());
    let stamped = |line| format!("2026-03-02T12:00:01Z {line}\n");
    let row = format!(
        "2026-03-02T12:00:01Z,id-1,ResponseComplete,/api/v1/pods,get,\"{{\"\"message\"\":\"\"{FAULT}\"\"}}\"\n"
    );
    for damaged in [
        indented.lines().map(stamped).collect(),
        indented["{\n".len()..].to_owned(),
        row,
    ] {
        let log = format!("{first}{damaged}{}", three()[2].event());
        let found = summary(&["-"], &log);
        assert_eq!(found["totals"]["requests"], 2, "{damaged}");
        assert_ne!(found["records"]["dropped"], 0);
        assert_no_secret(&log);
    }
}

#[test]
fn events_that_a_workload_prints_are_not_the_clusters() {
    for (prefix, requests) in [("kube-apiserver-cp-1/kube-apiserver", 3), ("shop-1/app", 0)] {
        let log = three().map(|request| format!("[pod/{prefix}] {}", request.event()));
        let log = log.concat() + &Request::new(9, 5000, 700).block();
        assert_eq!(summary(&["-"], log)["totals"]["requests"], requests);
    }
}

#[test]
fn a_password_in_an_absolute_uri_stays_in_the_log() {
    let request = Request {
        path: format!("https://me:{SECRET}@api.example/api/v1/pods"),
        ..Request::new(1, 0, 1000)
    };
    let spans = Spans::of_text(&request.event());
    assert_eq!(spans.of_kind("request")[0].get("url.path"), "/api/v1/pods");
}
