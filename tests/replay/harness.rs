//! Reads the binary's spans, and checks what must hold of every trace.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

pub use crate::binary::*;
pub use crate::logs::*;
pub use crate::shared::*;

pub const MS: i64 = 1_000_000;

pub fn nanos(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_nanosecond() as i64
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub name: String,
    pub start: i64,
    pub end: i64,
    pub error: Option<String>,
    pub attributes: BTreeMap<String, String>,
    pub resource: BTreeMap<String, String>,
    pub events: Vec<String>,
    pub links: Vec<String>,
}

impl Span {
    pub fn get(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }

    pub fn kind(&self) -> &str {
        self.get("retrace.kind")
    }

    pub fn service(&self) -> &str {
        &self.resource["service.name"]
    }
}

/// By start, then id.
pub struct Spans {
    pub all: Vec<Span>,
    pub stderr: String,
}

impl Spans {
    #[track_caller]
    pub fn of_paths(args: &[&str]) -> Spans {
        Spans::new(args, b"")
    }

    #[track_caller]
    pub fn of_text(log: &str) -> Spans {
        Spans::new(&["-"], log)
    }

    #[track_caller]
    pub fn new(args: &[&str], stdin: impl AsRef<[u8]>) -> Spans {
        let run = run(&[&["export", "--output", "-"], args].concat(), stdin);
        assert_eq!(run.code, 0, "{}", run.stderr);
        Spans::read(run)
    }

    pub fn read(run: Run) -> Spans {
        let mut all = Vec::new();
        for line in run.stdout.lines() {
            for group in items(&serde_json::from_str::<Value>(line).unwrap()["resourceSpans"]) {
                let spans = items(&group["scopeSpans"])
                    .iter()
                    .flat_map(|scope| items(&scope["spans"]));
                all.extend(spans.map(|span| read_span(span, &group["resource"])));
            }
        }
        all.sort_by(|a, b| (a.start, &a.id).cmp(&(b.start, &b.id)));
        assert_sound(&all);
        Spans {
            all,
            stderr: run.stderr,
        }
    }

    pub fn of_kind(&self, kind: &str) -> Vec<&Span> {
        self.all.iter().filter(|span| span.kind() == kind).collect()
    }

    /// The one span with this name.
    #[track_caller]
    pub fn named(&self, name: &str) -> &Span {
        let found: Vec<_> = self.all.iter().filter(|span| span.name == name).collect();
        assert_eq!(
            found.len(),
            1,
            "spans named {name} among {:?}",
            names(self.all.iter())
        );
        found[0]
    }

    pub fn parent(&self, span: &Span) -> Option<&Span> {
        self.all
            .iter()
            .find(|other| other.id == span.parent && other.trace == span.trace)
    }

    pub fn children(&self, span: &Span) -> Vec<&Span> {
        self.all
            .iter()
            .filter(|other| other.parent == span.id && other.trace == span.trace)
            .collect()
    }

    /// What no form of a log may change.
    pub fn skeleton(&self) -> Vec<(&str, &str, &str, i64, i64)> {
        self.all
            .iter()
            .map(|span| (&*span.name, &*span.id, &*span.parent, span.start, span.end))
            .collect()
    }
}

#[track_caller]
pub fn assert_says(stderr: &str, words: &str) {
    let unwrapped = Vec::from_iter(stderr.split_whitespace()).join(" ");
    assert!(
        stderr.contains(words) || unwrapped.contains(words),
        "no {words:?} in:\n{stderr}"
    );
}

pub fn names<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Vec<&'a str> {
    spans.into_iter().map(|span| span.name.as_str()).collect()
}

fn read_span(span: &Value, resource: &Value) -> Span {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let pairs = |owner: &Value| {
        let value =
            |pair: &Value| text(pair["value"].as_object().unwrap().values().next().unwrap());
        items(&owner["attributes"])
            .iter()
            .map(|pair| (text(&pair["key"]), value(pair)))
            .collect()
    };
    Span {
        trace: text(&span["traceId"]),
        id: text(&span["spanId"]),
        parent: span["parentSpanId"].as_str().unwrap_or_default().to_owned(),
        name: text(&span["name"]),
        start: text(&span["startTimeUnixNano"]).parse().unwrap(),
        end: text(&span["endTimeUnixNano"]).parse().unwrap(),
        error: (span["status"]["code"] == 2).then(|| text(&span["status"]["message"])),
        attributes: pairs(span),
        resource: pairs(resource),
        events: items(&span["events"])
            .iter()
            .map(|event| text(&event["name"]))
            .collect(),
        links: items(&span["links"])
            .iter()
            .map(|link| text(&link["spanId"]))
            .collect(),
    }
}

fn assert_sound(spans: &[Span]) {
    let by_id: HashMap<_, _> = spans
        .iter()
        .map(|span| ((&span.trace, &span.id), span))
        .collect();
    assert_eq!(by_id.len(), spans.len(), "a span is sent twice");
    let mut roots: HashMap<&str, usize> = HashMap::new();
    for span in spans {
        *roots.entry(&span.trace).or_default() += usize::from(span.parent.is_empty());
        assert!(span.start < span.end, "{span:?}");
        if !span.parent.is_empty() {
            let parent = by_id[&(&span.trace, &span.parent)];
            assert!(
                parent.start <= span.start && span.end <= parent.end,
                "{span:?} is outside {parent:?}"
            );
        }
    }
    assert!(
        roots.values().all(|roots| *roots == 1),
        "a trace has no root, or several"
    );
}

pub fn at(ms: i64) -> i64 {
    nanos("2026-03-02T12:00:00Z") + ms * MS
}

/// An etcd record. `fields` is JSON that follows its message.
pub fn zap(ms: i64, message: &str, fields: &str) -> String {
    let comma = if fields.is_empty() { "" } else { "," };
    format!(
        "{{\"level\":\"info\",\"ts\":\"2026-03-02T{}Z\",\"caller\":\"a.go:1\",\"msg\":\"{message}\"{comma}{fields}}}\n",
        clock(ms)
    )
}

pub fn etcd_trace(number: i64, operation: &str, detail: &str, start: i64, length: i64) -> String {
    let fields = format!(
        r#""detail":"{{{detail} }}","duration":"{length}ms","start":"2026-03-02T{}Z","steps":[]"#,
        clock(start)
    );
    zap(
        start + length,
        &format!("trace[{number}] {operation}"),
        &fields,
    )
}

/// Holds the binary to the answers in a folder of `../shared`.
pub fn answers(folder: &str) {
    check_with("answers.py", folder);
}

pub fn check_with(script: &str, folder: &str) {
    let Some(cases) = shared(folder) else {
        return;
    };
    let mut checker = std::process::Command::new("python3");
    checker.args([
        "-B",
        &format!("../shared/{script}"),
        env!("CARGO_BIN_EXE_kube-retrace"),
    ]);
    let Ok(output) = checker.arg(cases).output() else {
        return crate::skip::skip("python3 is missing");
    };
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{said}");
}
