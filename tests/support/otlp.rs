//! Runs `kube-retrace export`, and reads OTLP into a form that can be compared.

use std::ffi::OsStr;
use std::process::Command;

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, Span, TracesData};

pub const EXAMPLE: &str = "examples/cluster-1.29";

/// A span with its resource, attributes sorted.
#[derive(Clone, Debug, PartialEq)]
pub struct FlatSpan {
    pub resource: Vec<KeyValue>,
    pub span: Span,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn saying(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "no {words:?} in:\n{}",
            self.stderr
        );
        self
    }
}

/// The environment is emptied, so that no `OTEL_*` or proxy variable redirects a test.
pub fn export(path: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kube-retrace"));
    command.env_clear().arg("export").arg(path);
    command
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    Run {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// What `--output` writes for `path`: the reference for every other destination.
pub fn spans_of(path: impl AsRef<OsStr>) -> Vec<FlatSpan> {
    let run = run(export(path).args(["--output", "-"])).succeeded();
    let spans = parse_lines(&run.stdout);
    assert!(!spans.is_empty());
    spans
}

/// OTLP/JSON lines.
pub fn parse_lines(text: &str) -> Vec<FlatSpan> {
    let requests = (text.lines()).map(|line| serde_json::from_str::<TracesData>(line).unwrap());
    flatten(requests.flat_map(|request| request.resource_spans))
}

/// Sorted by id. Repeated spans are kept.
pub fn flatten(groups: impl IntoIterator<Item = ResourceSpans>) -> Vec<FlatSpan> {
    let sort = |attributes: &mut Vec<KeyValue>| attributes.sort_by_key(|pair| pair.key.clone());
    let mut spans = Vec::new();
    for group in groups {
        let mut resource = group.resource.unwrap().attributes;
        sort(&mut resource);
        for mut span in group.scope_spans.into_iter().flat_map(|scope| scope.spans) {
            sort(&mut span.attributes);
            span.events
                .iter_mut()
                .for_each(|event| sort(&mut event.attributes));
            span.events
                .sort_by_key(|event| (event.time_unix_nano, event.name.clone()));
            span.status.get_or_insert_default();
            let resource = resource.clone();
            spans.push(FlatSpan { resource, span });
        }
    }
    spans.sort_by_key(|flat| (flat.span.trace_id.clone(), flat.span.span_id.clone()));
    spans
}

/// Shows the first difference only.
#[track_caller]
pub fn assert_same_spans(found: &[FlatSpan], expected: &[FlatSpan]) {
    assert_eq!(found.len(), expected.len(), "the number of spans");
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found, expected);
    }
}
