//! What slow operations spent their time on. Each moment of an operation goes to one cause, the
//! most specific of those that cover it, so overlapping spans never count twice.

use super::proto::Share;
use crate::model::finding::PlacedOperation;
use crate::model::operation::{NodeKind, Operation, Side};
use crate::model::order::Order;
use crate::model::origin::Position;
use crate::model::request::{is_storage_call, is_webhook_call};
use crate::model::time::{Nanos, union_length};

/// Most specific first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    EtcdCommit,
    /// A step that is known to have been waiting for storage.
    StorageStep,
    Webhook,
    Response,
    /// The rest of a storage call. Webhooks can run inside one.
    Storage,
    /// The handler's step around a write, where no storage call is logged inside it.
    Write,
    GetWait,
    Queue,
    Auth,
    OtherSteps,
    /// The rest of a request with no block. That includes its writes to etcd.
    Unmeasured,
    Unlogged,
}

const CAUSES: [(Cause, &str); 11] = [
    (Cause::EtcdCommit, "etcd-commit"),
    (Cause::Storage, "storage"),
    (Cause::Webhook, "webhook"),
    (Cause::Write, "write"),
    (Cause::GetWait, "get-wait"),
    (Cause::Response, "response"),
    (Cause::Queue, "queue"),
    (Cause::Auth, "auth"),
    (Cause::OtherSteps, "other-steps"),
    (Cause::Unmeasured, "unmeasured"),
    (Cause::Unlogged, "unlogged"),
];

#[derive(Clone, Default)]
struct Spent {
    total: i128,
    longest: Option<(Nanos, Position)>,
}

#[derive(Default)]
pub(super) struct Attribution {
    spent: [Spent; Cause::Unlogged as usize + 1],
    /// Reused between operations.
    spans: Vec<(Cause, Nanos, Nanos)>,
    covered: Vec<(Nanos, Nanos)>,
}

impl Attribution {
    pub fn add<'a>(
        &mut self,
        top: &'a PlacedOperation,
        joined: impl Iterator<Item = &'a PlacedOperation>,
    ) {
        self.spans.clear();
        for placed in std::iter::once(top).chain(joined) {
            for (index, node) in placed.operation.nodes.iter().enumerate() {
                if let Some(cause) = cause(&placed.operation, index, std::ptr::eq(placed, top)) {
                    let fit = |offset: Nanos| (placed.start + offset).clamp(top.start, top.end());
                    self.spans.push((cause, fit(node.start), fit(node.end)));
                }
            }
        }
        self.spans.push((Cause::Unlogged, top.start, top.end()));
        self.spans.sort_unstable();
        self.covered.clear();
        let mut explained = 0;
        for spans in self.spans.chunk_by(|a, b| a.0 == b.0) {
            self.covered
                .extend(spans.iter().map(|&(_, start, end)| (start, end)));
            let time = union_length(&mut self.covered) - explained;
            explained += time;
            let cause = if spans[0].0 == Cause::StorageStep {
                Cause::Storage
            } else {
                spans[0].0
            };
            let spent = &mut self.spent[cause as usize];
            spent.total += i128::from(time);
            if time > spent.longest.as_ref().map_or(0, |(longest, _)| *longest) {
                spent.longest = Some((time, top.position.clone()));
            }
        }
    }

    pub fn shares(&self) -> Vec<Share> {
        let whole: i128 = self.spent.iter().map(|spent| spent.total).sum();
        let share = |(cause, name): (Cause, &str)| {
            let spent = &self.spent[cause as usize];
            let line = spent.longest.as_ref()?.1.to_string();
            let percent = (1000.0 * spent.total as f64 / whole as f64).round() / 10.0;
            Some(Share {
                cause: name.to_owned(),
                percent,
                line,
            })
        };
        let mut shares: Vec<Share> = CAUSES.into_iter().filter_map(share).collect();
        shares.order_by(|a, b| b.percent.total_cmp(&a.percent));
        shares
    }
}

/// Where the time of one operation went.
pub(crate) fn shares_of<'a>(
    top: &'a PlacedOperation,
    joined: impl Iterator<Item = &'a PlacedOperation>,
) -> Vec<Share> {
    let mut attribution = Attribution::default();
    attribution.add(top, joined);
    attribution.shares()
}

fn cause(operation: &Operation, index: usize, is_top: bool) -> Option<Cause> {
    let (node, name) = (&operation.nodes[index], operation.verb(index));
    let is_etcd = operation.kind.side() == Side::Etcd;
    Some(match (node.kind, name) {
        (NodeKind::Root, _) if operation.kind.is_request() => Cause::Unmeasured,
        (NodeKind::Part, _) => match name {
            "etcd" | "decode-response-object" => Cause::Storage,
            "mutating-webhook" | "validating-webhook" => Cause::Webhook,
            "transform-response-object" | "serialize-response-object" | "response-write" => {
                Cause::Response
            }
            "apf-queue-wait" => Cause::Queue,
            "authentication" | "impersonation" | "authorization" => Cause::Auth,
            _ => Cause::OtherSteps,
        },
        (
            NodeKind::Step,
            "process raft request" | "agreement among raft nodes before linearized reading",
        ) => Cause::EtcdCommit,
        (
            NodeKind::Step,
            "read index received" | "applied index is now lower than readState.Index",
        ) => Cause::EtcdCommit,
        (NodeKind::Root, _) if is_etcd && !is_top => Cause::StorageStep,
        (
            NodeKind::Step,
            "Txn call succeeded" | "Txn call completed" | "Txn call finished" | "Txn call failed",
        ) => Cause::StorageStep,
        (NodeKind::Step, "Transaction committed" | "initial value restored") => Cause::StorageStep,
        (NodeKind::Step, "Listing from storage done") => Cause::Storage,
        (
            NodeKind::Step,
            "Writing http response done"
            | "Transformed response object"
            | "Writing initial events done",
        )
        | (_, "SerializeObject") => Cause::Response,
        (NodeKind::Step, "About to write a response") if operation.verb(0) == "Get" => {
            Cause::GetWait
        }
        (NodeKind::Step, "Object stored in database" | "Object deleted from database") => {
            Cause::Write
        }
        (NodeKind::Step, _) if name.starts_with("Write to database call") => Cause::Write,
        (NodeKind::Step, _) => Cause::OtherSteps,
        _ if is_storage_call(name) => Cause::Storage,
        _ if is_webhook_call(name) => Cause::Webhook,
        (NodeKind::Nested, _) => Cause::OtherSteps,
        (NodeKind::Root, _) => return None,
    })
}
