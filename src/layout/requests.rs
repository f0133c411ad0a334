//! The requests layout: every request is a trace of its own, written as soon as it is whole. A stall
//! has a row that links to each of its requests. A boot goes first on its own, since its bootstrap
//! may be whole only minutes later. So does a cause, since a start-up that fails ends much later.

use super::writer::{Parent, SpanSink, SpanWriter, bootstrap_identity};
use crate::model::cause::Cause;
use crate::model::finding::{Boot, BootWindow, Bootstrap, Burst, Incident, PlacedOperation};
use crate::model::id::Id;
use crate::model::limits::MARKS;
use crate::model::observer::Observer;
use crate::model::order::Order;
use crate::model::pod::PodStart;
use crate::model::saved::proto::SentSpan;
use crate::model::span::SpanRef;
use crate::model::startup::Startup;
use crate::model::time::Nanos;
use crate::summary::causes::chain;

/// A cause as the lines up to `time` showed it.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) struct Appeared {
    pub cause: Cause,
    pub time: Nanos,
    pub trace: Option<SpanRef>,
}

pub(crate) struct RequestsLayout<S> {
    pub writer: SpanWriter<S>,
    pub causes: Vec<Appeared>,
    /// Bootstraps, stalls and incidents that an open boot window may link to.
    linkable: Vec<Parent>,
}

impl<S: SpanSink> RequestsLayout<S> {
    pub fn new(writer: SpanWriter<S>) -> RequestsLayout<S> {
        RequestsLayout {
            writer,
            causes: Vec::new(),
            linkable: Vec::new(),
        }
    }

    pub fn save(&self) -> Vec<SentSpan> {
        let save = |span: &Parent| SentSpan {
            trace_id: span.id.trace_id.to_vec(),
            span_id: span.id.span_id.to_vec(),
            start: span.start,
            end: span.end,
        };
        self.linkable.iter().map(save).collect()
    }

    pub fn restore(&mut self, saved: Vec<SentSpan>) {
        let restore = |span: SentSpan| {
            let id = SpanRef {
                trace_id: span.trace_id.try_into().ok()?,
                span_id: span.span_id.try_into().ok()?,
            };
            let (start, end) = (span.start, span.end);
            Some(Parent { id, start, end })
        };
        self.linkable = saved.into_iter().filter_map(restore).collect();
    }

    fn root_of(&self, bootstrap: &Bootstrap) -> SpanRef {
        self.writer
            .reference(bootstrap_identity(bootstrap).finish(), None)
    }

    /// A filter may keep a request for what is joined under it.
    fn waits(&self, placed: &PlacedOperation) -> bool {
        placed.waits || self.writer.selection().is_on()
    }

    fn offer(&mut self, written: Parent, window_open: bool) {
        if !window_open {
            self.linkable.clear();
        } else if self.linkable.len() < MARKS {
            self.linkable.push(written);
        }
    }
}

impl<S: SpanSink> Observer for RequestsLayout<S> {
    fn is_prompt(&self) -> bool {
        true
    }

    fn appeared(&mut self, cause: &Cause, time: Nanos) {
        let said = [
            &chain(cause),
            &cause.next,
            cause.deciding.quote.as_str(),
            cause.node.as_deref().unwrap_or_default(),
        ];
        let id = said
            .into_iter()
            .fold(Id::of("appeared"), |id, text| id.text(text));
        let id = id.number(cause.start).number(cause.end).finish();
        let trace = (cause.start > 0).then(|| self.writer.cause(cause, id, None, false));
        self.causes.push(Appeared {
            cause: cause.clone(),
            time,
            trace,
        });
    }

    fn arrived(&mut self, placed: &PlacedOperation) {
        if !self.waits(placed) {
            self.writer
                .operation(std::slice::from_ref(placed), 0, &|_| None, None);
        }
    }

    fn joined(&mut self, operations: &[PlacedOperation]) {
        let kept = self.writer.selection().among(operations);
        for (index, placed) in operations.iter().enumerate() {
            if self.waits(placed) && kept.has(index) {
                self.writer.operation(operations, index, &|_| None, None);
            }
        }
    }

    fn burst(&mut self, burst: &Burst, window_open: bool) {
        let kept = self.writer.selection().among(&burst.operations);
        for stall in &burst.stalls {
            let written = self.writer.stall(stall, burst, &kept, None, None, true);
            self.offer(written, window_open);
        }
    }

    fn incident(&mut self, incident: &Incident, window_open: bool) {
        let written = self.writer.incident(incident, None);
        self.offer(written, window_open);
    }

    fn boot(&mut self, boot: &Boot) {
        self.writer.boot(boot, None, false);
    }

    fn bootstrap(&mut self, bootstrap: &Bootstrap) {
        let (root, _) =
            self.writer
                .bootstrap(bootstrap, bootstrap_identity(bootstrap).finish(), &[], true);
        self.offer(root, true);
    }

    fn pod(&mut self, pod: &PodStart) {
        self.writer.pod(pod);
    }

    fn startup(&mut self, startup: &Startup) {
        let roots = startup.bootstraps.iter().map(|one| Some(self.root_of(one)));
        self.writer.startup(startup, &Vec::from_iter(roots), true);
    }

    fn boot_window(&mut self, window: &BootWindow) {
        let Some(settled) = window.settled else {
            return;
        };
        let mut inside: Vec<Parent> = self
            .linkable
            .extract_if(.., |span| span.start <= settled)
            .collect();
        // After a restart, the start-up that gave the bootstrap its id may be gone.
        let own = inside
            .iter()
            .find(|span| (span.start, span.end) == (window.bootstrap.start, window.bootstrap.end));
        let root = own.map_or_else(|| self.root_of(&window.bootstrap), |own| own.id);
        inside.retain(|span| span.end > window.bootstrap.end);
        inside.order_by_key(|span| (span.start, span.id.span_id));
        let links = [root].into_iter().chain(inside.iter().map(|span| span.id));
        if let Some(settling) = self.writer.settling(window, Id::of_trace(root), links) {
            self.writer.addon_waits(window, &settling);
        }
    }
}
