//! Which requests a webhook's failure refused. Their blocks do not say: only a line of its own
//! does, logged just before the request ends.

use std::collections::{BTreeMap, VecDeque};

use crate::model::event::Event;
use crate::model::finding::{PlacedOperation, Refusal};
use crate::model::marker::Note;
use crate::model::origin::Position;
use crate::model::process::RunKey;
use crate::model::request::is_webhook_call;
use crate::model::saved::{self, proto};
use crate::model::time::{MILLISECOND, Nanos, SECOND};

/// A refused request has nothing left to do, so it ends this soon after the line.
const SOON: Nanos = 20 * MILLISECOND;
/// A block gives its start in whole milliseconds, so its end may seem this early.
const ROUNDING: Nanos = 2 * MILLISECOND;
const LINES: usize = 10_000;

#[derive(Clone)]
struct Failure {
    logged: Nanos,
    process: RunKey,
    webhook: String,
    error: String,
    position: Position,
}

/// The latest failures, in the order of time.
#[derive(Default)]
pub(crate) struct Refusals(VecDeque<Failure>);

impl Refusals {
    /// Those that may be of a request which was logged from `since` on.
    pub fn save(&self, since: Nanos) -> Vec<proto::Refusal> {
        let recent = self
            .0
            .iter()
            .filter(|failure| failure.logged >= since - SECOND);
        Vec::from_iter(recent.map(|failure| proto::Refusal {
            time: failure.logged,
            run: Some(failure.process.into()),
            webhook: failure.webhook.clone(),
            error: failure.error.clone(),
        }))
    }

    pub fn restore(saved: &[proto::Refusal]) -> Refusals {
        Refusals(VecDeque::from_iter(saved.iter().take(LINES).map(|saved| {
            Failure {
                logged: saved.time,
                process: saved.run.unwrap_or_default().into(),
                webhook: saved.webhook.clone(),
                error: saved.error.clone(),
                position: saved::position(),
            }
        })))
    }

    /// Keeps the note if it says that a webhook failed closed.
    pub fn add(&mut self, event: &Event, note: &Note) {
        if !note.marker.incident.as_ref().is_some_and(|rule| {
            rule.attributes
                .contains(&("retrace.webhook.failed", "closed"))
        }) {
            return;
        }
        if self.0.len() == LINES {
            self.0.pop_front();
        }
        let at = self.0.partition_point(|other| other.logged <= event.logged);
        let failure = Failure {
            logged: event.logged,
            process: event.process.key,
            webhook: note.subject.to_string(),
            error: note.detail.to_string(),
            position: event.position.clone(),
        };
        self.0.insert(at, failure);
    }

    /// Whether a line may be of this request, which then has to wait for its rivals.
    pub fn may_refuse(&self, placed: &PlacedOperation) -> bool {
        !self.0.is_empty() && self.fitting(placed).is_some()
    }

    /// Where more requests fit than there are lines, the log does not show which were refused, and none is marked.
    pub fn mark(&self, operations: &mut [PlacedOperation]) {
        let fits: Vec<(usize, usize, Vec<usize>)> = (0..operations.len())
            .filter(|&index| operations[index].waits && !self.0.is_empty())
            .filter_map(|index| {
                let (node, lines) = self.fitting(&operations[index])?;
                Some((index, node, lines))
            })
            .collect();
        let mut rivals: BTreeMap<usize, usize> = BTreeMap::new();
        for line in fits.iter().flat_map(|(_, _, lines)| lines) {
            *rivals.entry(*line).or_default() += 1;
        }
        for (index, node, lines) in fits {
            let line = lines
                .iter()
                .rfind(|line| rivals[line] <= lines.len())
                .map(|line| self.0[*line].clone());
            operations[index].refusal = line.map(
                |Failure {
                     error, position, ..
                 }| {
                    Box::new(Refusal {
                        node,
                        error,
                        position,
                    })
                },
            );
        }
    }

    /// A call of this request, and the failures of its webhook that came as the request ended.
    fn fitting(&self, placed: &PlacedOperation) -> Option<(usize, Vec<usize>)> {
        let (operation, end) = (&placed.operation, placed.end());
        let until = |time| self.0.partition_point(|failure| failure.logged < time);
        let near = until(end - SOON)..until(end + ROUNDING);
        let mut calls =
            (0..operation.nodes.len()).filter(|node| is_webhook_call(operation.verb(*node)));
        calls.find_map(|node| {
            let (call, webhook) = (&operation.nodes[node], operation.field(node, "webhook")?);
            let is_its = |line: &usize| {
                let failure = &self.0[*line];
                failure.process == placed.process.key
                    && failure.webhook == webhook
                    && (placed.start + call.start..=placed.start + call.end + SOON)
                        .contains(&failure.logged)
            };
            let lines: Vec<usize> = near.clone().filter(is_its).collect();
            (!lines.is_empty()).then_some((node, lines))
        })
    }
}
