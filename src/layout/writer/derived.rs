//! The spans that no single record gives: stalls, incidents, boots, bootstraps and settling.

use super::{Parent, SpanSink, SpanWriter, with_length};
use crate::layout::attributes::{self, KIND, TIMING};
use crate::model::addon;
use crate::model::cause::{Cause, Trouble};
use crate::model::finding::{
    Boot, BootWindow, Bootstrap, Burst, Incident, Milestone, Outcome, Stall,
};
use crate::model::id::Id;
use crate::model::id::IdBuilder;
use crate::model::limits::TRACE_SPANS;
use crate::model::operation::{Side, Timing};
use crate::model::origin::Origin;
use crate::model::process::Process;
use crate::model::process::{Membership, RunKey, UNKNOWN_SERVICE};
use crate::model::selection::Kept;
use crate::model::span::{Role, Span, SpanEvent, SpanRef};
use crate::model::time::{MILLISECOND, Nanos};
use crate::summary::causes;
use std::sync::Arc;

pub(super) const LINE: &str = "log.record.original";

impl<S: SpanSink> SpanWriter<S> {
    /// With its cause. `is_apart` says that its requests are traces of their own, each with a row here.
    pub(in crate::layout) fn stall(
        &mut self,
        stall: &Stall,
        burst: &Burst,
        kept: &Kept,
        parent: Option<&Parent>,
        link: Option<SpanRef>,
        is_apart: bool,
    ) -> Parent {
        let id = stall_identity(Id::of("stall"), stall, burst).finish();
        let members = || stall.members.iter().map(|&index| &burst.operations[index]);
        let requests = members().filter(|placed| placed.operation.kind.side() == Side::Kubernetes);
        let speaker = requests.clone().next().or(members().next());
        let Some(speaker) = speaker.filter(|_| kept.has_stall(stall)) else {
            return Parent {
                id: self.reference(id, parent),
                start: stall.start,
                end: stall.end,
            };
        };
        let mut span = self.derived(
            "stall",
            id,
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
        blame(&mut span, stall.cause.as_deref());
        span.links.extend(link);
        if parent.is_some() {
            span.role = Role::Consumer;
        }
        let whole = self.send_kept(span);
        self.ancestors.keep_whole(whole.id);
        if let Some(cause) = &stall.cause {
            self.cause(cause, id, Some(&whole), true);
        }
        for placed in stall
            .members
            .iter()
            .filter(|&&member| is_apart && kept.has(member))
            .take(TRACE_SPANS - 2)
            .map(|&member| &burst.operations[member])
        {
            let times = (placed.start.max(whole.start), placed.end().min(whole.end));
            let mut span = self.derived(
                "caught",
                Id::of("caught").id(placed.id).finish(),
                &placed.process,
                times,
                Timing::Exact,
                Some(&whole),
            );
            (span.name, span.links) = (
                placed.operation.title().into(),
                vec![self.reference(placed.id, None)],
            );
            span.attributes.extend(
                placed
                    .client()
                    .map(|client| (attributes::CLIENT, client.into())),
            );
            self.send(span);
        }
        whole
    }

    /// The row that names a cause. It stands at the deciding line, or for `is_wait` over the wait that the line measures.
    /// With no parent, it lasts as long as its lines do.
    pub(in crate::layout) fn cause(
        &mut self,
        cause: &Cause,
        of: Id,
        parent: Option<&Parent>,
        is_wait: bool,
    ) -> SpanRef {
        let took = if is_wait { cause.deciding.took } else { 0 };
        let times = parent.map_or([cause.start, cause.end], |parent| {
            [cause.time - took, cause.time].map(|time| time.clamp(parent.start, parent.end))
        });
        let process = stand_in(
            if cause.root.who.name.is_empty() {
                "cluster"
            } else {
                cause.root.who.name
            },
            cause.node.as_deref(),
        );
        let mut span = self.derived(
            "cause",
            Id::of("cause").id(of).finish(),
            &process,
            times.into(),
            Timing::exact_if(times[1] == cause.time),
            parent,
        );
        // The name leaves out the subject, which may be a long path.
        span.name = causes::fill(
            cause.root.fault.says,
            &Trouble {
                subjects: Vec::new(),
                ..cause.root.clone()
            },
        )
        .into();
        span.error = Some(causes::chain(cause).into());
        blame(&mut span, Some(cause));
        self.send(span).id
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
        if parent.is_some() {
            span.role = Role::Consumer;
        }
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

    /// `is_copy` says that it has been written before, in a trace of its own. Returns it and its phases.
    pub(in crate::layout) fn boot(
        &mut self,
        boot: &Boot,
        parent: Option<&Parent>,
        is_copy: bool,
    ) -> (Parent, Vec<Parent>) {
        let id = if is_copy {
            Id::of("copy").id(boot.id).finish()
        } else {
            boot.id
        };
        let mut span = self.derived(
            "boot",
            id,
            &process_of(boot),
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
        fail(&mut span, boot.last_words.as_deref());
        blame(&mut span, boot.cause.as_deref());
        span.error = span
            .error
            .or_else(|| Some(causes::chain(boot.cause.as_deref()?).into()));
        span.events = boot.cache_syncs.iter().map(event).collect();
        span.links
            .extend(is_copy.then(|| self.reference(boot.id, None)));
        // The API is ready without its controllers, and a server without the incidents under it.
        if parent.is_some() {
            span.role = if boot.component.serves_api() {
                Role::Producer
            } else {
                Role::Consumer
            };
        }
        let whole = self.send(span);

        let phases = self.phases(boot, id, &whole);
        let last = phases.last().unwrap_or(&whole);
        if let Some(words) = &boot.last_words {
            let mut span = self.derived(
                "fatal",
                boot.id,
                &process_of(boot),
                (last.end, last.end),
                boot.timing,
                Some(last),
            );
            (span.id.span_id, span.name) = (
                id.salted(self.settings.salt).span(boot.phases.len() + 1),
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
        if let Some(cause) = boot.cause.as_ref().filter(|_| parent.is_none()) {
            self.cause(
                cause,
                boot.id,
                Some(
                    phases
                        .iter()
                        .rfind(|phase| phase.start < cause.time)
                        .or(phases.first())
                        .unwrap_or(&whole),
                ),
                false,
            );
        }
        (whole, phases)
    }

    /// The parts of a boot's phases that lie inside `parent`, which is made from `id`.
    pub(super) fn phases(&mut self, boot: &Boot, id: Id, parent: &Parent) -> Vec<Parent> {
        let (process, mut written) = (process_of(boot), Vec::new());
        for (at, phase) in (1..)
            .zip(&boot.phases)
            .filter(|(_, phase)| phase.start < parent.end && parent.start < phase.end)
        {
            let is_last = at == boot.phases.len();
            let times = tiled(
                phase.start.max(parent.start),
                phase.end.min(parent.end),
                parent.end,
            );
            let mut span = self.derived(
                "phase",
                id,
                &process,
                times,
                if is_last { boot.timing } else { Timing::Exact },
                Some(parent),
            );
            (span.id.span_id, span.name) = (
                id.salted(self.settings.salt).span(at),
                phase.name.as_str().into(),
            );
            span.attributes.extend((phase.etcd_failures > 0).then(|| {
                (
                    "retrace.etcd_failures",
                    i64::from(phase.etcd_failures).into(),
                )
            }));
            fail(&mut span, boot.last_words.as_deref().filter(|_| is_last));
            written.push(self.send(span));
        }
        written
    }

    /// With its boots and its cause. `is_apart` says that the boots have been written before.
    /// Also returns what was written of each.
    pub(in crate::layout) fn bootstrap(
        &mut self,
        bootstrap: &Bootstrap,
        id: Id,
        milestones: &[Milestone],
        is_apart: bool,
    ) -> (Parent, Vec<(Parent, Vec<Parent>)>) {
        let is_exact = bootstrap
            .boots
            .iter()
            .any(|boot| boot.end == bootstrap.end && boot.timing == Timing::Exact);
        let timing = Timing::exact_if(is_exact && !bootstrap.boots[0].lacks_start);

        let mut span = self.derived(
            "bootstrap",
            id,
            &of_whole(bootstrap),
            (bootstrap.start, bootstrap.end),
            timing,
            None,
        );
        span.attributes
            .push(("retrace.outcome", bootstrap.outcome.name().into()));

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

        let last_words = bootstrap
            .boots
            .iter()
            .rev()
            .find_map(|boot| boot.last_words.as_deref());
        fail(
            &mut span,
            last_words.filter(|_| bootstrap.outcome == Outcome::Failed),
        );
        blame(&mut span, bootstrap.cause());
        if bootstrap.leading_boot().component.serves_api() {
            span.role = Role::Producer;
        }
        let root = self.send(span);
        let boots = bootstrap
            .boots
            .iter()
            .map(|boot| self.boot(boot, Some(&root), is_apart))
            .collect();
        if let Some(cause) = bootstrap.cause() {
            self.cause(cause, id, Some(&root), false);
        }
        (root, boots)
    }

    pub(in crate::layout) fn settling(
        &mut self,
        window: &BootWindow,
        id: Id,
        links: impl Iterator<Item = SpanRef>,
    ) -> Option<Parent> {
        let bootstrap = &window.bootstrap;
        let times = (bootstrap.end, window.settled?);
        let id = Id::of("settling").id(id).number(times.1 - times.0).finish();
        let mut span = self.derived(
            "settling",
            id,
            &stand_in(
                "cluster",
                bootstrap.leading_boot().process.origin.node.as_deref(),
            ),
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
        span.links = links.collect();
        Some(self.send(span))
    }

    /// Under `settling`: the wait before each add-on, which ends at the first sign of it.
    pub(in crate::layout) fn addon_waits(
        &mut self,
        window: &BootWindow,
        settling: &Parent,
    ) -> Vec<Parent> {
        let process = stand_in(
            "cluster",
            window
                .bootstrap
                .leading_boot()
                .process
                .origin
                .node
                .as_deref(),
        );
        let (mut waits, mut seen, mut from) = (Vec::new(), Vec::new(), settling.start);
        for (milestone, name) in window
            .milestones
            .iter()
            .zip(addon::names(&window.milestones))
        {
            let Some(name) = name.filter(|name| !seen.contains(name)) else {
                continue;
            };
            seen.push(name);
            if milestone.time <= from {
                continue;
            }
            let id = Id::of("addon")
                .id(Id::of_trace(settling.id))
                .exact(name)
                .finish();
            let mut span = self.derived(
                "addon",
                id,
                &process,
                (from, milestone.time),
                Timing::Inferred,
                Some(settling),
            );
            span.name = format!("until {name} is created").into();
            span.events = vec![event(milestone)];
            from = milestone.time;
            waits.push(self.send(span));
        }
        waits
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

/// Other logs that change what a trace shows give it another id, so that a back end never mixes the two.
pub(in crate::layout) fn bootstrap_identity(bootstrap: &Bootstrap) -> IdBuilder {
    let id = Id::of("bootstrap")
        .id(bootstrap.id)
        .id(bootstrap.parent.unwrap_or_default());
    bootstrap
        .boots
        .iter()
        .fold(id, |id, boot| id.exact(boot.outcome.name()))
}

pub(in crate::layout) fn stall_identity(id: IdBuilder, stall: &Stall, burst: &Burst) -> IdBuilder {
    let id = id
        .id(stall.id)
        .exact(stall.cause.as_ref().map_or("", |cause| cause.root.fault.id));
    stall
        .members
        .iter()
        .fold(id, |id, &member| id.id(burst.operations[member].id))
}

/// Jaeger's critical path skips a span unless it ends, in whole microseconds, before the next begins.
pub(super) fn tiled(start: Nanos, end: Nanos, parent_end: Nanos) -> (Nanos, Nanos) {
    (
        start,
        if end == parent_end {
            end
        } else {
            start.max((end / 1000 - 1) * 1000)
        },
    )
}

/// The resource of a span that no process logged.
pub(super) fn stand_in(service: &str, node: Option<&str>) -> Arc<Process> {
    let service = if service.is_empty() {
        UNKNOWN_SERVICE
    } else {
        service
    }
    .to_owned();
    let origin = Origin {
        node: node.map(str::to_owned),
        ..Origin::default()
    };
    Arc::new(Process {
        key: RunKey {
            input: u32::MAX,
            run: 0,
        },
        prefix_hash: 0,
        service,
        component: None,
        membership: Membership::Cluster,
        version: None,
        instance: None,
        origin,
    })
}

fn process_of(boot: &Boot) -> Arc<Process> {
    let mut process = boot.process.clone();
    if boot.node.is_some() {
        Arc::make_mut(&mut process)
            .origin
            .node
            .clone_from(&boot.node);
    }
    process
}

/// With the apiserver's service, a dependency graph would have it call the scheduler.
fn of_whole(bootstrap: &Bootstrap) -> Arc<Process> {
    stand_in(
        "cluster",
        process_of(bootstrap.leading_boot()).origin.node.as_deref(),
    )
}

/// It comes after `fail`, whose class of error it replaces.
pub(super) fn blame<'a>(span: &mut Span<'a>, cause: Option<&'a Cause>) {
    let Some(cause) = cause else { return };
    span.attributes
        .retain(|(key, _)| ![LINE, "error.type"].contains(key));
    span.attributes.extend([
        ("retrace.cause", cause.root.fault.id.into()),
        ("retrace.why", causes::chain(cause).into()),
        ("retrace.confidence", cause.confidence().into()),
        ("retrace.next", cause.next.as_str().into()),
        (LINE, cause.deciding.quote.as_str().into()),
    ]);
    span.attributes.extend(
        span.error
            .is_some()
            .then(|| ("error.type", cause.root.fault.id.into())),
    );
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
