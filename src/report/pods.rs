//! Pods for a terminal: those that did not start, the slowest, or one as a waterfall.

use super::screen::{Bar, Row};
use super::text::Page;
use crate::model::harmless::{Harmless, abridged, shortened};
use crate::summary::proto::Pod;
use crate::summary::units::{between, count, duration, moment};

pub(super) const STUCK: &str = "Pods that were failing or waiting";
const LISTED: usize = 5;

impl Page<'_> {
    pub(super) fn pods(&self) -> String {
        if self.summary.is_of_one_pod() {
            return self
                .summary
                .pods
                .iter()
                .take(LISTED)
                .map(|pod| self.pod(pod, usize::MAX))
                .collect();
        }
        let stuck = self.summary.stuck_pods();
        let heading = match stuck.len() {
            0 => String::new(),
            1..=LISTED => self.screen.heading(STUCK),
            _ => self
                .screen
                .heading(&format!("{STUCK} (the JSON lists more)")),
        };
        let stuck: String = stuck
            .into_iter()
            .take(LISTED)
            .map(|pod| self.stuck_pod(pod))
            .collect();
        heading + &stuck + &self.slow_pods()
    }

    pub(super) fn stuck_pod(&self, pod: &Pod) -> String {
        self.screen.bullet(&format!(
            "{}: {} [{}]",
            Harmless(&pod.full_name()),
            abridged(&pod.reason, 200),
            self.line(&pod.line)
        ))
    }

    pub(super) fn slow_pods(&self) -> String {
        let Some(slowest) = self.summary.slow_pods().next() else {
            return String::new();
        };
        let rows = self.summary.slow_pods().take(LISTED).map(|pod| {
            let longest = pod
                .longest_step()
                .map(|(step, took)| format!("{} {}", step.name, duration(took)));
            let until = (self.is_verbose).then_some(if pod.ready.is_empty() {
                "running; "
            } else {
                "Ready; "
            });
            Row {
                name: shortened(&pod.full_name(), 56),
                time: duration(pod.duration_ms),
                bar: Bar::of(0.0, pod.duration_ms, slowest.duration_ms, '█'),
                remark: until.unwrap_or_default().to_owned() + &longest.unwrap_or_default(),
                has_failed: false,
            }
        });
        self.screen
            .heading("Slowest pods, each with its longest step (`--pod NAME` draws one)")
            + &self.screen.chart(rows, self.is_verbose)
    }

    /// With its last `most` steps.
    pub(super) fn pod(&self, pod: &Pod, most: usize) -> String {
        let node = (!pod.node.is_empty()).then(|| format!(" on {}", Harmless(&pod.node)));
        let (name, when, took) = (
            pod.full_name(),
            moment(&pod.start),
            duration(pod.duration_ms),
        );
        let heading = format!(
            "Pod {}{} at {when}, {took}, {}",
            Harmless(&name),
            node.unwrap_or_default(),
            pod.outcome
        );
        let (earlier, steps) = pod.steps.split_at(pod.steps.len().saturating_sub(most));
        let earlier = (!earlier.is_empty()).then(|| Row {
            name: format!("({})", count(earlier.len() as u64, "earlier step")),
            ..Row::default()
        });
        let rows = steps.iter().map(|step| {
            let (name, fill) = match step.name.as_str() {
                "not logged" => ("(not logged)".to_owned(), '░'),
                name => (name.to_owned(), '█'),
            };
            Row {
                name,
                time: duration(step.duration_ms),
                bar: Bar::of(
                    between(&pod.start, &step.start),
                    step.duration_ms,
                    pod.duration_ms,
                    fill,
                ),
                remark: shortened(step.subject.rsplit('/').next().unwrap_or_default(), 40),
                has_failed: false,
            }
        });
        let mut text = self.screen.heading(&heading)
            + &self
                .screen
                .chart(earlier.into_iter().chain(rows), self.is_verbose);
        for step in steps
            .iter()
            .filter(|step| !step.reason.is_empty() && step.duration_ms >= 0.1 * pod.duration_ms)
        {
            text += &self.screen.bullet(&format!(
                "{}: {} [{}]",
                step.name,
                abridged(&step.reason, 300),
                self.line(&step.line)
            ));
        }
        text
    }
}
