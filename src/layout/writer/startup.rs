//! The spans of a start-up: the cluster, its critical path, its nodes and their pods.

use std::sync::Arc;

use super::derived::fail;
use super::{Parent, SpanSink, SpanWriter};
use crate::model::finding::Outcome;
use crate::model::id::Id;
use crate::model::operation::Timing;
use crate::model::origin::Origin;
use crate::model::process::{Membership, Process, RunKey};
use crate::model::span::{Span, SpanEvent, SpanRef, Value};
use crate::model::startup::{Node, Pod, Startup, Work};
use crate::model::time::MILLISECOND;

impl<S: SpanSink> SpanWriter<S> {
    /// The root, with its stages and an installer's steps. `trace` is whose trace id it takes.
    pub(in crate::layout) fn startup(
        &mut self,
        startup: &Startup,
        trace: Id,
        links: Vec<SpanRef>,
    ) -> Parent {
        let cluster = stand_in("cluster", None);
        let timing = if startup.outcome == Outcome::Ready && !startup.last_line.is_rough() {
            Timing::Exact
        } else {
            Timing::Inferred
        };
        let mut span = self.derived(
            "cluster",
            startup.id,
            &cluster,
            (startup.start, startup.end),
            timing,
            None,
        );
        span.id.trace_id = self.reference(trace, None).trace_id;
        (span.name, span.links) = ("cluster start".into(), links);
        span.attributes.extend([
            ("retrace.outcome", startup.outcome.name().into()),
            ("retrace.nodes", (startup.nodes.len() as i64).into()),
        ]);
        if startup.outcome == Outcome::Ready {
            span.attributes.push((
                "retrace.ready_ms",
                ((startup.last_line.time - startup.start) / MILLISECOND).into(),
            ));
        }
        fail(
            &mut span,
            startup
                .failure
                .as_ref()
                .map(|failure| failure.error.as_str()),
        );
        super::derived::blame(&mut span, startup.cause);
        let root = self.send(span);

        for (at, stage) in (1..).zip(&startup.path) {
            let node = stage.node.as_deref();
            let process = stand_in("cluster", node);
            let is_exact =
                stage.is_explained && !stage.line.is_rough() && stage.line.time == stage.end;
            let timing = if is_exact {
                Timing::Exact
            } else {
                Timing::Inferred
            };
            let id = Id::of("stage").id(startup.id).number(at).finish();
            let mut span = self.derived(
                "stage",
                id,
                &process,
                (stage.start, stage.end),
                timing,
                Some(&root),
            );
            span.name = stage.name.as_str().into();
            span.attributes
                .push(("retrace.explained", Value::Bool(stage.is_explained)));
            subject(&mut span, &stage.subject);
            fail(&mut span, stage.error.as_deref());
            self.send(span);
        }
        // Steps that are stages already are not drawn twice.
        let is_stage = |step: &Work| {
            startup.path.iter().any(|stage| {
                stage.name == step.name
                    && (stage.start, stage.end) == (step.start.time, step.end.time)
            })
        };
        for step in startup.steps.iter().filter(|step| !is_stage(step)) {
            self.work(step, &step.start.process, &root);
        }
        root
    }

    /// It links to the pods that it does not hold.
    pub(in crate::layout) fn node(
        &mut self,
        node: &Node,
        parent: Option<&Parent>,
        holds_pods: bool,
    ) {
        let process = stand_in("node", Some(&node.name));
        let mut span = self.derived(
            "node",
            node.id,
            &process,
            (node.start, node.end),
            Timing::Inferred,
            parent,
        );
        span.name = format!("node {}", node.name).into();
        span.attributes
            .push(("retrace.outcome", node.outcome.name().into()));
        if node.omitted > 0 {
            span.attributes
                .push(("retrace.omitted", (node.omitted as i64).into()));
        }
        let events = node.milestones.iter().map(|(milestone, line)| SpanEvent {
            name: milestone.name().into(),
            time: line.time,
            attributes: Vec::new(),
        });
        span.events = events.collect();
        if !holds_pods {
            span.links = node
                .pods
                .iter()
                .map(|pod| self.reference(pod.id(), None))
                .collect();
        }
        fail(&mut span, node.error.as_deref());
        let whole = self.send(span);
        for work in &node.works {
            self.work(work, &author(work, &node.name, None), &whole);
        }
        for pod in node.pods.iter().filter(|_| holds_pods) {
            self.pod(pod, &node.name, Some(&whole));
        }
    }

    pub(in crate::layout) fn pod(&mut self, pod: &Pod, node: &str, parent: Option<&Parent>) {
        let process = author(&pod.works[0], node, Some(pod));
        let is_exact = pod.works.iter().all(|work| work.timing == Timing::Exact);
        let timing = if is_exact {
            Timing::Exact
        } else {
            Timing::Inferred
        };
        let mut span = self.derived("pod", pod.id(), &process, pod.times(), timing, parent);
        span.name = format!("pod {}", pod.workload).into();
        fail(
            &mut span,
            pod.works.last().and_then(|work| work.error.as_deref()),
        );
        let whole = self.send(span);
        for work in &pod.works {
            self.work(work, &process, &whole);
        }
    }

    fn work(&mut self, work: &Work, process: &Arc<Process>, parent: &Parent) {
        let kind = if work.daemon.is_some() {
            "attempt"
        } else {
            "work"
        };
        let times = (work.start.time, work.end.time);
        let mut span = self.derived(kind, work.id(), process, times, work.timing, Some(parent));
        span.name = work.name.as_str().into();
        if work.daemon.is_some() || work.outcome != Outcome::Ready {
            span.attributes
                .push(("retrace.outcome", work.outcome.name().into()));
        }
        if work.is_likely {
            span.attributes.push(("retrace.join", "likely".into()));
        }
        subject(&mut span, &work.subject);
        fail(&mut span, work.error.as_deref());
        self.send(span);
    }
}

fn subject<'a>(span: &mut Span<'a>, subject: &'a str) {
    if !subject.is_empty() {
        span.attributes.push(("retrace.subject", subject.into()));
    }
}

/// The program that did the work. Its supervisor may have written the lines.
fn author(work: &Work, node: &str, pod: Option<&Pod>) -> Arc<Process> {
    let writers = [&work.end.process, &work.start.process];
    let own = writers.into_iter().find(|one| {
        work.daemon
            .is_none_or(|daemon| one.component == Some(daemon))
    });
    let mut process = match (own, work.daemon) {
        (None, Some(daemon)) => stand_in(daemon.name, None),
        (own, _) => own.unwrap_or(&work.start.process).clone(),
    };
    let origin = &mut Arc::make_mut(&mut process).origin;
    origin.node = Some(node.to_owned());
    if let Some(pod) = pod {
        (origin.namespace, origin.pod) = (Some(pod.namespace.clone()), Some(pod.name.clone()));
    }
    process
}

/// The resource of a span that is no one program's.
fn stand_in(service: &str, node: Option<&str>) -> Arc<Process> {
    Arc::new(Process {
        key: RunKey {
            input: u32::MAX,
            run: 0,
        },
        prefix_hash: 0,
        service: service.to_owned(),
        component: None,
        membership: Membership::Cluster,
        version: None,
        instance: None,
        origin: Origin {
            node: node.map(str::to_owned),
            ..Origin::default()
        },
    })
}
