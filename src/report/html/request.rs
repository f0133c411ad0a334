//! One slow operation as the script receives it: its spans, their attributes, and its log lines.

use serde::Serialize;

use super::row::{Row, Subject};
use super::words;
use crate::layout::attributes;
use crate::model::finding::PlacedOperation;
use crate::model::harmless::Harmless;
use crate::model::operation::Side;
use crate::model::span::Value;
use crate::summary::proto::Part;
use crate::summary::slowest::describe;

const SPANS: usize = 200;
/// For the spans of one request, and again for its lines, so that no one request fills the page.
const BYTES: usize = 48_000;

/// Times are in milliseconds.
#[derive(Serialize)]
pub(super) struct Request {
    pub row: Row,
    unlogged: f64,
    /// Whether it is from the audit log or httplog.
    is_request: bool,
    /// The root, then the others depth first.
    spans: Vec<Span>,
    spans_left_out: usize,
    /// The first is that of the root.
    excerpts: Vec<Excerpt>,
    excerpts_left_out: usize,
}

#[derive(Serialize)]
struct Span {
    name: String,
    depth: u32,
    offset: f64,
    length: f64,
    timing: String,
    /// Whether etcd logged it.
    etcd: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    join: String,
    attributes: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Excerpt {
    line: String,
    text: String,
    cut: bool,
}

impl Request {
    pub fn new(subject: Subject<'_>) -> Request {
        let (operations, top, placed) = (subject.operations, subject.top, subject.placed());
        let (described, nodes) = describe(operations, top, subject.joined, SPANS);
        let root = Part {
            name: described.name,
            duration_ms: described.duration_ms,
            timing: placed.operation.nodes[0].timing.name().to_owned(),
            error: placed.operation.error(0).unwrap_or_default().to_owned(),
            ..Part::default()
        };
        let parts = std::iter::once((root, (top, 0))).chain(described.parts.into_iter().zip(nodes));
        let spans = affordable(
            parts.map(|(part, (index, node))| Span::new(part, &operations[index], node)),
        );

        let all = || subject.all().map(|placed| &placed.operation);
        let quoted = || all().flat_map(|operation| &operation.excerpts);
        let excerpts = affordable(quoted().map(|excerpt| Excerpt {
            line: Harmless(&excerpt.position.to_string()).to_string(),
            text: words::lines(&excerpt.text),
            cut: excerpt.is_cut,
        }));
        Request {
            row: Row::new(subject),
            unlogged: described.unlogged_ms,
            is_request: described.is_request,
            spans_left_out: all().map(|operation| operation.nodes.len()).sum::<usize>()
                - spans.len(),
            excerpts_left_out: quoted().count() - excerpts.len(),
            spans,
            excerpts,
        }
    }

    pub fn page_bytes(&self) -> usize {
        page_bytes(self)
    }
}

impl Span {
    fn new(part: Part, placed: &PlacedOperation, node: usize) -> Span {
        let text = |(key, value): (&str, Value<'_>)| {
            let value = match value {
                Value::Text(text) => words::value(&text),
                Value::Int(number) => number.to_string(),
                Value::Bool(truth) => truth.to_string(),
            };
            (words::name(key), value)
        };
        Span {
            error: words::value(part.failure()),
            name: words::name(&part.name),
            depth: part.depth,
            offset: part.offset_ms,
            length: part.duration_ms,
            timing: part.timing,
            etcd: placed.operation.kind.side() == Side::Etcd,
            join: part.join,
            attributes: attributes::of_node(&placed.operation, node)
                .into_iter()
                .map(text)
                .collect(),
        }
    }
}

/// The items up to the one that reaches the limit, and so never none.
fn affordable<T: Serialize>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut spent = 0;
    let fits = |item: &T| {
        let has_room = spent < BYTES;
        spent += page_bytes(item);
        has_room
    };
    items.take_while(fits).collect()
}

/// Its size as the template will write it, escapes included.
fn page_bytes(item: &impl Serialize) -> usize {
    askama::filters::json(item).map_or(0, |json| json.to_string().len())
}
