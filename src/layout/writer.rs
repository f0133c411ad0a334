//! Writes each kind of finding as spans, wherever a layout says that it goes.

mod ancestors;
mod derived;
mod nodes;
mod operations;
mod pods;
mod startup;

use std::sync::Arc;

use foldhash::HashMap;

use self::ancestors::Ancestors;
use super::attributes;
use crate::model::id::Id;
use crate::model::limits::{SPAN_LINKS, WRITERS, is_clipped};
use crate::model::process::{Process, RunKey};
use crate::model::selection::Selection;
use crate::model::span::{CLIPPED, Resource, Span, SpanRef, Value};
use crate::model::time::{MILLISECOND, Nanos};

pub(super) use derived::{bootstrap_identity, stall_identity};

pub(crate) trait SpanSink {
    fn span(&mut self, span: Span<'_>);
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SpanSettings {
    /// Stands for every setting that changes the spans.
    pub salt: Id,
    /// What is added to the times from each moment on, in order. The first also holds before that.
    pub shifts: Vec<(Nanos, Nanos)>,
    /// Added to every resource.
    pub resource: Vec<(String, String)>,
    /// Leaves spans out, and changes none.
    pub selection: Selection,
}

/// A span that has been written, or will be, and can take children.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parent {
    pub id: SpanRef,
    pub start: Nanos,
    pub end: Nanos,
}

impl Parent {
    fn of(span: &Span<'_>) -> Parent {
        Parent {
            id: span.id,
            start: span.start,
            end: span.end,
        }
    }

    pub fn contains(&self, start: Nanos, end: Nanos) -> bool {
        self.start <= start && end <= self.end
    }
}

pub(crate) struct SpanWriter<S> {
    pub sink: S,
    settings: SpanSettings,
    ancestors: Ancestors,
    resources: HashMap<RunKey, (Arc<Process>, Arc<Resource>)>,
}

impl<S: SpanSink> SpanWriter<S> {
    pub fn new(sink: S, settings: SpanSettings) -> SpanWriter<S> {
        SpanWriter {
            sink,
            settings,
            ancestors: Ancestors::default(),
            resources: HashMap::default(),
        }
    }

    /// The ids of the span made from `id`: in its parent's trace, or else the root of its own.
    pub(super) fn reference(&self, id: Id, parent: Option<&Parent>) -> SpanRef {
        let own = id.salted(self.settings.salt).root();
        SpanRef {
            trace_id: parent.map_or(own.trace_id, |parent| parent.id.trace_id),
            ..own
        }
    }

    pub(super) fn selection(&self) -> &Selection {
        &self.settings.selection
    }

    /// Writes the span if the filters keep its time and node, or later keep a span under it.
    fn send(&mut self, span: Span<'_>) -> Parent {
        let written = Parent::of(&span);
        let selection = &self.settings.selection;
        if !selection.is_on() || self.ancestors.admit(&span, selection) {
            self.send_kept(span);
        }
        written
    }

    /// Writes a span that the filters are known to keep, and its ancestors.
    fn send_kept(&mut self, span: Span<'_>) -> Parent {
        let written = Parent::of(&span);
        if self.settings.selection.is_on() {
            for ancestor in self.ancestors.above(&span).iter().rev() {
                self.write(ancestor.span());
            }
        }
        self.write(span);
        written
    }

    fn write(&mut self, mut span: Span<'_>) {
        let is_cut =
            |(_, value): &(_, Value<'_>)| matches!(value, Value::Text(text) if is_clipped(text));
        if span.attributes.iter().any(is_cut) {
            span.attributes.push((CLIPPED, Value::Bool(true)));
        }
        // Go's `%q` leaves `Post \"https://…\"` in an error.
        if let Some(error) = span.error.as_mut().filter(|error| error.contains("\\\"")) {
            *error = error.replace("\\\"", "\"").into();
        }
        if span.links.len() > SPAN_LINKS {
            span.attributes.push((
                "retrace.links_left_out",
                ((span.links.len() - SPAN_LINKS) as i64).into(),
            ));
            span.links.truncate(SPAN_LINKS);
        }
        let shifts = &self.settings.shifts;
        let shift = shifts
            .iter()
            .rfind(|(from, _)| *from <= span.start)
            .or(shifts.first())
            .map_or(0, |(_, shift)| *shift);
        if shift != 0 {
            (span.start, span.end) = ((span.start + shift).max(0), (span.end + shift).max(0));
            span.events
                .iter_mut()
                .for_each(|event| event.time = (event.time + shift).max(0));
            span.attributes
                .push(("retrace.shift_ms", (shift / MILLISECOND).into()));
        }
        self.sink.span(span);
    }

    fn resource(&mut self, process: &Arc<Process>) -> Arc<Resource> {
        if let Some((known, resource)) = self.resources.get(&process.key)
            && known == process
        {
            return resource.clone();
        }
        if self.resources.len() == WRITERS {
            self.resources.clear();
        }
        let resource = Arc::new(attributes::resource(process, &self.settings.resource));
        self.resources
            .insert(process.key, (process.clone(), resource.clone()));
        resource
    }
}

/// Jaeger warns of a span without length, so an instant gets a nanosecond inside its parent.
fn with_length(
    start: Nanos,
    end: Nanos,
    parent_end: impl FnOnce() -> Option<Nanos>,
) -> (Nanos, Nanos) {
    if start < end {
        (start, end)
    } else if parent_end() == Some(end) {
        (end - 1, end)
    } else {
        (start, start + 1)
    }
}
