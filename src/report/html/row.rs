//! What the page has of every slow operation: enough to list, count and find it.

use std::io::{self, BufWriter};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::{Serialize, Serializer};

use super::words;
use crate::model::finding::PlacedOperation;
use crate::model::harmless::Harmless;
use crate::model::operation::Operation;
use crate::model::operation::Side;
use crate::model::request::ApiPath;
use crate::model::time::Nanos;
use crate::summary::attribution::shares_of;
use crate::summary::ranking::{client_of, row_name};
use crate::summary::units::milliseconds;

pub(super) struct Row {
    pub start: Nanos,
    length: Nanos,
    timing: &'static str,
    name: String,
    service: String,
    is_etcd: bool,
    /// Whether it lasted as long as its client liked or is a health check, so that no table counts it.
    is_long_running: bool,
    /// As in the tables that filter by them.
    client: String,
    resource: String,
    object: String,
    /// A URL or an etcd key.
    target: String,
    /// For the search: its audit id, client address and trace numbers, where it was logged, its
    /// user agent and the webhooks that it called.
    keys: String,
    /// The first, if it or one of its steps failed.
    error: String,
    line: String,
    /// The number of the stall that caught it.
    stall: Option<u64>,
    /// Percent of its time, by cause.
    shares: Vec<(String, f64)>,
    status: Option<u16>,
    /// The line which says that a webhook's failure refused it.
    pub refusal: Option<String>,
    /// Operations of its own side that are joined under it. A stall's size includes them.
    inner: usize,
}

/// An operation with all that is known of it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub operations: &'a [PlacedOperation],
    pub top: usize,
    pub joined: &'a [usize],
    pub stall: Option<u64>,
}

impl<'a> Subject<'a> {
    pub fn placed(self) -> &'a PlacedOperation {
        &self.operations[self.top]
    }

    /// Itself, then what is joined under it.
    pub fn all(self) -> impl Iterator<Item = &'a PlacedOperation> {
        let joined = self
            .joined
            .iter()
            .map(move |&index| &self.operations[index]);
        std::iter::once(self.placed()).chain(joined)
    }
}

impl Row {
    pub fn new(subject: Subject<'_>) -> Row {
        let placed = subject.placed();
        let operation = &placed.operation;
        let is_etcd = operation.kind.side() == Side::Etcd;
        let ranked = |name: Option<&str>| {
            let name = name.filter(|_| !is_etcd).unwrap_or_default();
            words::name(row_name(name))
        };
        let numbers = subject
            .all()
            .filter_map(|placed| Some(format!("Trace[{}]", placed.operation.number?)));
        let webhooks =
            (0..operation.nodes.len()).filter_map(|node| operation.field(node, "webhook"));
        let origin = &placed.process.origin;
        let keys: Vec<String> = ["audit-id", "client"]
            .into_iter()
            .filter_map(|key| Some(operation.field(0, key)?.to_owned()))
            .chain(numbers)
            .chain(
                [&origin.node, &origin.pod, &placed.process.instance]
                    .into_iter()
                    .flatten()
                    .cloned(),
            )
            .chain(operation.field(0, "user-agent").map(str::to_owned))
            .chain(webhooks.map(|name| format!("webhook:{name}")))
            .collect();
        let mut errors = subject.all().flat_map(|placed| {
            let operation = &placed.operation;
            (0..operation.nodes.len()).filter_map(|node| operation.error(node))
        });
        let refusal = placed.refusal.as_ref();
        let refused = refusal.map(|refusal| refusal.error.as_str());
        let is_inner =
            |part: &&PlacedOperation| part.operation.kind.side() == operation.kind.side();
        let shares = shares_of(placed, subject.all().skip(1));
        Row {
            start: placed.start,
            length: operation.duration(),
            timing: operation.nodes[0].timing.name(),
            name: words::name(&operation.title()),
            service: words::name(&placed.process.service),
            is_etcd,
            is_long_running: !placed.is_ranked(),
            client: ranked(client_of(placed)),
            resource: ranked(operation.resource()),
            object: words::name(&object(operation)),
            target: words::value(operation.url().or(operation.etcd_key()).unwrap_or_default()),
            keys: words::value(&keys.join(" ")),
            error: words::value(refused.or(errors.next()).unwrap_or_default()),
            line: Harmless(&placed.position.to_string()).to_string(),
            stall: subject.stall,
            status: operation.status(),
            refusal: refusal.map(|refusal| Harmless(&refusal.position.to_string()).to_string()),
            inner: subject.all().skip(1).filter(is_inner).count(),
            shares: shares
                .into_iter()
                .map(|share| (share.cause, share.percent))
                .collect(),
        }
    }

    /// About its size before compression.
    pub fn bytes(&self) -> usize {
        let texts = [
            &self.name,
            &self.service,
            &self.client,
            &self.resource,
            &self.object,
            &self.target,
            &self.keys,
            &self.error,
            &self.line,
        ];
        texts.iter().map(|text| text.len()).sum::<usize>() + 100
    }
}

/// An array, in the order of `operationItem` in the script: names would double the size.
impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let times = (milliseconds(self.start), milliseconds(self.length));
        #[rustfmt::skip]
        let cells = (
            times.0, times.1, self.timing, &self.name, &self.service, self.is_etcd,
            self.is_long_running, &self.client, &self.resource, &self.object, &self.target,
            &self.keys, &self.error, &self.line, &self.shares,
            (self.stall, self.inner, self.status, &self.refusal),
        );
        cells.serialize(serializer)
    }
}

/// `namespace/name`, or the nearest thing to it that the log gives.
fn object(operation: &Operation) -> String {
    let path = operation.url().and_then(ApiPath::parse);
    let (namespace, name, subresource) = match path {
        Some(path) => (path.namespace, path.name, path.subresource),
        None => (
            operation.field(0, "namespace"),
            operation.field(0, "name"),
            None,
        ),
    };
    // The URL of a create has no name, but its storage call has the key.
    let name = match (name, operation.etcd_key()) {
        (None, Some(key)) if path.is_none() => return key.to_owned(),
        (None, None) if operation.kind.is_request() => operation.field(0, "name"),
        (None, Some(key)) if operation.verb(0) == "Create" => key.rsplit('/').next(),
        _ => name,
    };
    let parts: Vec<&str> = [namespace, name, subresource]
        .into_iter()
        .flatten()
        .collect();
    match operation.url() {
        Some(url) if parts.is_empty() => url.to_owned(),
        _ => parts.join("/"),
    }
}

/// JSON, deflated and in base64. No rows give no text.
pub(super) fn pack(rows: &[Row]) -> String {
    let write = || -> io::Result<String> {
        let zlib = ZlibEncoder::new(EncoderStringWriter::new(&STANDARD), Compression::new(4));
        let mut json = BufWriter::new(zlib);
        serde_json::to_writer(&mut json, rows)?;
        Ok(json.into_inner()?.finish()?.into_inner())
    };
    if rows.is_empty() {
        return String::new();
    }
    write().expect("writing to memory does not fail")
}
