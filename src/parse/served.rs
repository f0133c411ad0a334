//! A request that an audit event or an httplog line describes. Each is counted, and only a slow one
//! becomes an operation.

mod httplog;
mod parts;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;

pub(super) use self::httplog::Httplog;
use self::parts::Parts;
use super::Parsing;
use super::context::Context;
use super::naming::Evidence;
use crate::frame::{AuditEvent, Frame};
use crate::model::duration;
use crate::model::event::Content;
use crate::model::excerpt::Excerpt;
use crate::model::id::Id;
use crate::model::load::{Load, Sample};
use crate::model::operation::{NodeKind, Operation, OperationKind, Timing};
use crate::model::program::{Dialect, Layer};
use crate::model::request::{ApiPath, STATUS, is_health_check, program_of};
use crate::model::tally::Problem;
use crate::model::time::{LONGEST_DURATION, Nanos, SECOND, Stamp};

/// Tells an audit log from the apiserver's own lines, where both go to standard output.
const AUDIT_PREFIX: u64 = u64::from_be_bytes(*b"auditlog");

/// What is read of every request.
struct Served<'a> {
    source: Source<'a>,
    id: Cow<'a, str>,
    /// The audit log's `list`, or httplog's `LIST`.
    verb: &'a str,
    path: Cow<'a, str>,
    user_agent: Cow<'a, str>,
    status: Option<u16>,
    duration: Option<Nanos>,
}

/// Where the rest is read from, for a slow request.
#[derive(Clone, Copy)]
enum Source<'a> {
    Audit(&'a AuditEvent<'a>),
    Httplog(&'a Httplog<'a>),
}

impl Parsing<'_> {
    pub(super) fn audit(&mut self, event: &AuditEvent<'_>, context: Context<'_>) {
        if !event.is_last_stage() {
            self.tally.ignored += 1;
            return;
        }
        let end = event.end();
        let served = Served::audited(event, end);
        let is_timed = served.duration.is_some() || event.has_one_stamp();
        let Some(time) = end.filter(|_| is_timed) else {
            return self
                .tally
                .drop_record(Problem::UnknownTime, &context.position());
        };
        let context = Context {
            prefix_hash: context.prefix_hash ^ AUDIT_PREFIX,
            ..context
        };
        let stamp = Stamp::Instant { time, offset: None };
        let key = context.key(Dialect::Klog, None);
        let writer = self.writer(key, Some(stamp), None, context);
        // OpenShift's own apiservers keep audit logs too, of requests that kube-apiserver passed on.
        if !(writer.process.origin.program.as_ref())
            .is_some_and(|name| name.starts_with("openshift-") || name.starts_with("oauth-"))
        {
            writer.name_by(Evidence::Statement, |one| one.layer == Layer::Api);
        }
        self.served(&served, stamp, context);
    }

    pub(super) fn httplog(
        &mut self,
        line: &Httplog<'_>,
        stamp: Stamp,
        pid: Option<i64>,
        context: Context<'_>,
    ) {
        self.writer(context.key(Dialect::Klog, pid), Some(stamp), None, context);
        match line.served() {
            Some(served) => self.served(&served, stamp, context),
            None => self
                .tally
                .drop_record(Problem::UnreadableRecord, &context.position()),
        }
    }

    fn served(&mut self, served: &Served<'_>, stamp: Stamp, context: Context<'_>) {
        let parser = &mut *self.parser;
        let path = ApiPath::parse(&served.path);
        let writer = parser.writers.latest(context.prefix_hash);
        let Some(writer) = writer.filter(|_| !served.is_long_running(path)) else {
            self.tally.ignored += 1;
            return;
        };
        parser.has_requests = true;
        if path.is_some() {
            writer.name_by(Evidence::Content, |one| one.layer == Layer::Api);
        }
        let record =
            |id, content| writer.record(id, context.line_time(stamp), context.position(), content);
        // Controllers serve health checks and metrics, which are no load on the API.
        if writer.process.layer() == Some(Layer::Api) {
            let (client, resource) = (program_of(&served.user_agent), served.resource(path));
            let open = parser
                .records
                .last_mut()
                .filter(|_| parser.batches_load)
                .and_then(|last| {
                    let entry = &mut last.entry;
                    let since = stamp
                        .since(entry.logged)
                        .filter(|since| since.abs() < SECOND)?;
                    match &mut entry.content {
                        Content::Load(load)
                            if load.has_room() && Arc::ptr_eq(&entry.process, &writer.process) =>
                        {
                            Some((load, since))
                        }
                        _ => None,
                    }
                });
            match open {
                Some((load, since)) => {
                    load.add(served.sample(path, stamp, since), client, resource)
                }
                None => {
                    let mut load = Load::new(served.kind());
                    load.add(served.sample(path, stamp, 0), client, resource);
                    parser
                        .records
                        .push(record(Id::default(), Content::Load(load)));
                }
            }
        }
        // A request that is only counted is among the ignored.
        let Some(duration) = served.duration.filter(|took| *took >= parser.slower_than) else {
            self.tally.ignored += 1;
            return;
        };
        let mut operation = served.operation(duration);
        if context.written.is_some() {
            let quote = quote(&operation);
            operation
                .excerpts
                .push(Excerpt::new(context.position(), &quote));
        }
        let id = Id::of("request").text(&served.id).text(&served.path);
        let id = id.number(stamp.reading()).number(duration).finish();
        self.tally.used += 1;
        parser
            .records
            .push(record(id, Content::Operation(operation)));
    }
}

/// A client may ask for `https://user:password@host/api` in place of `/api`.
fn without_authority(uri: Cow<'_, str>) -> Cow<'_, str> {
    if uri.starts_with('/') {
        return uri;
    }
    match uri.split_once("://") {
        Some((_, rest)) => rest
            .find('/')
            .map_or("/", |at| &rest[at..])
            .to_owned()
            .into(),
        None => uri,
    }
}

impl<'a> Served<'a> {
    fn audited(event: &'a AuditEvent<'a>, end: Option<Nanos>) -> Served<'a> {
        // Some releases of 1.34 and 1.35 write no `total`, so the stamps come first.
        let mut duration = end.zip(event.start()).map(|(end, start)| end - start);
        if event.has_one_stamp() {
            event.latencies(|name, value| {
                if name == "total" {
                    duration = duration::length(value);
                }
            });
        }
        Served {
            source: Source::Audit(event),
            id: event.id(),
            verb: event.verb(),
            path: without_authority(event.path()),
            user_agent: event.user_agent(),
            status: event.status(),
            duration: duration.filter(|took| (0..=LONGEST_DURATION).contains(took)),
        }
    }

    fn kind(&self) -> OperationKind {
        match self.source {
            Source::Audit(_) => OperationKind::Audit,
            Source::Httplog(_) => OperationKind::Httplog,
        }
    }

    /// Whether it lasted as long as its client liked. One that was never let in did not.
    fn is_long_running(&self, path: Option<ApiPath<'_>>) -> bool {
        let is_stream = matches!(self.verb, "watch" | "WATCH" | "proxy" | "CONNECT")
            || self.status == Some(101)
            || path.map_or_else(
                || self.path.starts_with("/debug/pprof/"),
                |path| path.is_stream(),
            );
        is_stream && self.status != Some(401)
    }

    fn resource<'p>(&self, path: Option<ApiPath<'p>>) -> &'p str {
        match path {
            Some(path) => path.resource,
            None if is_health_check(&self.path) => "(health checks)",
            None => "(other paths)",
        }
    }

    fn sample(&self, path: Option<ApiPath<'_>>, stamp: Stamp, end: Nanos) -> Sample {
        let identity = (&self.id, stamp.reading(), self.duration);
        Sample {
            fingerprint: FixedState::default().hash_one(identity),
            end,
            duration: self.duration,
            status: self.status,
            is_list: matches!(self.verb, "list" | "LIST" | "GET")
                && path.is_some_and(|path| path.name.is_none()),
        }
    }

    /// The label and the `verb` that its block would have.
    fn names(&self) -> (&'static str, &'static str) {
        let is_collection = || ApiPath::parse(&self.path).is_some_and(|path| path.name.is_none());
        match self.verb.to_ascii_lowercase().as_str() {
            // Before 1.22 httplog has only the method.
            "get" if is_collection() => ("List", "LIST"),
            "get" => ("Get", "GET"),
            "list" => ("List", "LIST"),
            "watch" => ("List", "WATCH"),
            "create" | "post" => ("Create", "POST"),
            "update" | "put" => ("Update", "PUT"),
            "patch" => ("Patch", "PATCH"),
            "apply" => ("Patch", "APPLY"),
            "delete" | "deletecollection" => ("Delete", "DELETE"),
            _ => ("Request", ""),
        }
    }

    fn operation(&self, duration: Nanos) -> Box<Operation> {
        let mut parts = Parts::default();
        let (address, name, timing) = match self.source {
            Source::Audit(event) => {
                event.latencies(|name, value| parts.add(name, value));
                let timing = if event.has_one_stamp() {
                    Timing::Inferred
                } else {
                    Timing::Exact
                };
                (event.address(), event.object_name(), timing)
            }
            Source::Httplog(line) => {
                line.latencies(|name, value| parts.add(name, value));
                (line.address().to_owned(), None, Timing::Exact)
            }
        };
        let (label, verb) = self.names();
        let path = ApiPath::parse(&self.path).unwrap_or_default();
        let status = self.status.map(|status| status.to_string());
        let fields = [
            ("audit-id", self.id.as_ref()),
            ("verb", verb),
            ("url", &self.path),
            (STATUS, status.as_deref().unwrap_or_default()),
            ("user-agent", &self.user_agent),
            ("client", &address),
            ("api-group", path.group),
            ("resource", path.resource),
            ("subresource", path.subresource.unwrap_or_default()),
            ("namespace", path.namespace.unwrap_or_default()),
            ("name", path.name.or(name.as_deref()).unwrap_or_default()),
        ];
        let mut operation = Operation::new(self.kind(), None);
        let root = operation.push(NodeKind::Root, label, fields);
        (root.end, root.timing) = (duration, timing);
        parts.place_in(&mut operation);
        operation.compact();
        operation
    }
}

/// What stands in for a request's record wherever one is quoted: only what its span says.
fn quote(operation: &Operation) -> String {
    let source = match operation.kind {
        OperationKind::Audit => "audit event",
        _ => "httplog line",
    };
    let mut text = format!("({source}, without the fields that may hold a secret)");
    for (key, value) in operation.fields(0) {
        text += &format!(" {key}={value:?}");
    }
    for (index, node) in operation.nodes.iter().enumerate() {
        let name = if index == 0 {
            "latency"
        } else {
            operation.label(index)
        };
        let length = std::time::Duration::from_nanos((node.end - node.start).unsigned_abs());
        text += &format!(" {name}={length:?}");
    }
    text
}

/// The text of a frame, as far as it may be shown.
pub(crate) fn quotable<'a>(frame: &Frame<'a>) -> Cow<'a, str> {
    let line = match frame {
        Frame::Klog {
            header, message, ..
        } => Httplog::of_text(header, message),
        Frame::Structured(record) => Httplog::of_json(record),
        _ => None,
    };
    let served = match (frame, &line) {
        (Frame::Audit(event), _) => Some(Served::audited(event, event.end())),
        (_, Some(line)) => line.served(),
        _ => return frame.written().into(),
    };
    let operation = served.and_then(|served| Some(served.operation(served.duration?)));
    operation.map_or(Cow::Borrowed(""), |operation| quote(&operation).into())
}
