//! The spans that no single record gives: stalls, incidents, boots, bootstraps and settling.

use super::{Parent, SpanSink, SpanWriter, with_length};
use crate::layout::attributes::{self, KIND, TIMING};
use crate::model::finding::{
    Boot, BootWindow, Bootstrap, Burst, Incident, Milestone, Outcome, Stall,
};
use crate::model::id::Id;
use crate::model::operation::{Side, Timing};
use crate::model::process::Process;
use crate::model::selection::Kept;
use crate::model::span::{Role, Span, SpanEvent, SpanRef};
use crate::model::time::{MILLISECOND, Nanos};
use std::sync::Arc;

impl<S: SpanSink> SpanWriter<S> {
    pub(in crate::layout) fn stall(
        &mut self,
        stall: &Stall,
        burst: &Burst,
        kept: &Kept,
        parent: Option<&Parent>,
        links: Vec<SpanRef>,
    ) -> Parent {
        let members = || stall.members.iter().map(|&index| &burst.operations[index]);
        let requests = members().filter(|placed| placed.operation.kind.side() == Side::Kubernetes);
        let speaker = requests.clone().next().or(members().next());
        let Some(speaker) = speaker.filter(|_| kept.has_stall(stall)) else {
            return Parent {
                id: self.reference(stall.id, parent),
                start: stall.start,
                end: stall.end,
            };
        };
        let mut span = self.derived(
            "stall",
            stall.id,
            &speaker.process,
            (stall.start, stall.end),
            Timing::Inferred,
            parent,
        );
        span.attributes.extend([
            (
                "retrace.stall.operations",
                (stall.members.len() as i64).into(),
            ),
            ("retrace.stall.requests", (requests.count() as i64).into()),
        ]);
        blame(&mut span, stall.cause);
        span.links = links;
        self.send_kept(span)
    }

    pub(in crate::layout) fn incident(
        &mut self,
        incident: &Incident,
        parent: Option<&Parent>,
    ) -> Parent {
        let times = (incident.start, incident.end);
        let mut span = self.derived(
            incident.kind.name(),
            incident.id,
            &incident.process,
            times,
            incident.timing,
            parent,
        );
        span.name = incident.name.as_str().into();
        span.attributes
            .push(("retrace.count", i64::from(incident.count).into()));
        span.attributes.extend(incident.attributes.iter().cloned());
        fail(&mut span, incident.error.as_deref());
        // It has no children, so there is no need to hold on to it.
        if self
            .selection()
            .keeps(incident.start, incident.end, incident.process.node())
        {
            self.send_kept(span)
        } else {
            Parent::of(&span)
        }
    }

    pub(in crate::layout) fn boot(&mut self, boot: &Boot, parent: Option<&Parent>) -> Parent {
        let mut span = self.derived(
            "boot",
            boot.id,
            &boot.process,
            (boot.start, boot.end),
            boot.whole_timing(),
            parent,
        );
        span.name = format!("{} boot", boot.component.name).into();
        span.attributes
            .push(("retrace.outcome", boot.outcome.name().into()));
        if boot.lacks_start {
            span.attributes.push(("retrace.start", "missing".into()));
        }
        blame(&mut span, boot.cause);
        span.events = boot.cache_syncs.iter().map(event).collect();
        fail(&mut span, boot.last_words.as_deref());
        let whole = self.send(span);

        let id = boot.id.salted(self.settings.salt);
        for (at, phase) in (1..).zip(&boot.phases) {
            let is_last = at == boot.phases.len();
            let timing = if is_last { boot.timing } else { Timing::Exact };
            let mut span = self.derived(
                "phase",
                boot.id,
                &boot.process,
                (phase.start, phase.end),
                timing,
                Some(&whole),
            );
            (span.id.span_id, span.name) = (id.span(at), phase.name.as_str().into());
            if phase.etcd_failures > 0 {
                span.attributes.push((
                    "retrace.etcd_failures",
                    i64::from(phase.etcd_failures).into(),
                ));
            }
            fail(&mut span, boot.last_words.as_deref().filter(|_| is_last));
            self.send(span);
        }
        if let Some(words) = &boot.last_words {
            let mut span = self.derived(
                "fatal",
                boot.id,
                &boot.process,
                (boot.end, boot.end),
                boot.timing,
                Some(&whole),
            );
            (span.id.span_id, span.name) = (
                id.span(boot.phases.len() + 1),
                format!("fatal: {}", headline(words)).into(),
            );
            fail(&mut span, Some(words));
            if self
                .selection()
                .keeps(boot.start, boot.end, boot.process.node())
            {
                self.send_kept(span);
            }
        }
        whole
    }

    pub(in crate::layout) fn bootstrap(
        &mut self,
        bootstrap: &Bootstrap,
        milestones: &[Milestone],
        parent: Option<Id>,
        links: Vec<SpanRef>,
    ) -> Parent {
        let is_exact = bootstrap
            .boots
            .iter()
            .any(|boot| boot.end == bootstrap.end && boot.timing == Timing::Exact);
        let timing = if is_exact && !bootstrap.boots[0].lacks_start {
            Timing::Exact
        } else {
            Timing::Inferred
        };
        let process = &bootstrap.leading_boot().process;
        let mut span = self.derived(
            "bootstrap",
            bootstrap.id,
            process,
            (bootstrap.start, bootstrap.end),
            timing,
            None,
        );
        span.attributes
            .push(("retrace.outcome", bootstrap.outcome.name().into()));
        span.parent = parent.map(|id| self.reference(id, None).span_id);
        blame(&mut span, bootstrap.cause());
        let omitted: u64 = bootstrap.boots.iter().map(|boot| boot.omitted_before).sum();
        if omitted > 0 {
            span.attributes
                .push(("retrace.omitted_boots", (omitted as i64).into()));
        }
        span.events = milestones
            .iter()
            .filter(|milestone| milestone.time <= bootstrap.end)
            .map(event)
            .collect();
        span.links = links;
        let last_words = bootstrap
            .boots
            .iter()
            .rev()
            .find_map(|boot| boot.last_words.as_deref());
        fail(
            &mut span,
            last_words.filter(|_| bootstrap.outcome == Outcome::Failed),
        );
        self.send(span)
    }

    pub(in crate::layout) fn settling(
        &mut self,
        window: &BootWindow,
        links: impl Iterator<Item = SpanRef>,
    ) -> Option<Parent> {
        let bootstrap = &window.bootstrap;
        let (id, times) = (
            Id::of("settling").id(bootstrap.id).finish(),
            (bootstrap.end, window.settled?),
        );
        let mut span = self.derived(
            "settling",
            id,
            &bootstrap.leading_boot().process,
            times,
            Timing::Inferred,
            None,
        );
        span.events = window
            .milestones
            .iter()
            .filter(|milestone| milestone.time > bootstrap.end)
            .map(event)
            .collect();
        span.links = std::iter::once(self.reference(bootstrap.id, None))
            .chain(links)
            .collect();
        Some(self.send(span))
    }

    /// A span that no single record gave, named after its kind.
    pub(super) fn derived<'a>(
        &mut self,
        kind: &'static str,
        id: Id,
        process: &Arc<Process>,
        (start, end): (Nanos, Nanos),
        timing: Timing,
        parent: Option<&Parent>,
    ) -> Span<'a> {
        let (start, end) = with_length(start, end, || parent.map(|parent| parent.end));
        Span {
            resource: self.resource(process),
            id: self.reference(id, parent),
            parent: parent.map(|parent| parent.id.span_id),
            name: kind.into(),
            role: Role::Internal,
            start,
            end,
            error: None,
            attributes: vec![(KIND, kind.into()), (TIMING, timing.name().into())],
            events: Vec::new(),
            links: Vec::new(),
        }
    }
}

pub(super) fn blame(span: &mut Span<'_>, cause: Option<&'static str>) {
    span.attributes
        .extend(cause.map(|id| ("retrace.cause", id.into())));
}

pub(super) fn fail<'a>(span: &mut Span<'a>, message: Option<&'a str>) {
    if let Some(message) = message {
        span.error = Some(message.into());
        span.attributes.extend([
            ("error.type", attributes::error_type(message).into()),
            ("err", message.into()),
        ]);
    }
}

fn event(milestone: &Milestone) -> SpanEvent<'_> {
    let waited = milestone
        .waited
        .map(|waited| ("retrace.waited_ms", (waited / MILLISECOND).into()));
    SpanEvent {
        name: milestone.name.as_str().into(),
        time: milestone.time,
        attributes: waited.into_iter().collect(),
    }
}

/// The first clause of a message, which says what failed and seldom holds an address or an id.
fn headline(message: &str) -> &str {
    let message = message.strip_prefix("Error: ").unwrap_or(message);
    let clause = message.split(": ").next().unwrap_or(message);
    &clause[..clause.floor_char_boundary(80)]
}
