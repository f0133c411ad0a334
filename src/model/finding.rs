//! What the assembly makes of events. Spans and the summary are both views of these.

use std::sync::Arc;

use super::cause::Cause;
use super::id::Id;
use super::load::LoadBefore;
use super::operation::{Operation, Timing};
use super::order::Order;
use super::origin::Position;
use super::process::Process;
use super::program::Program;
use super::span::Attributes;
use super::text::LogText;
use super::time::Nanos;

/// An operation on the time line.
#[derive(Clone, Debug)]
pub(crate) struct PlacedOperation {
    pub id: Id,
    pub start: Nanos,
    pub logged: Nanos,
    pub process: Arc<Process>,
    pub position: Position,
    pub operation: Box<Operation>,
    pub relation: Relation,
    /// Whether the join has yet to say where it goes.
    pub waits: bool,
    /// What [`Operation::is_long_running`] says.
    pub is_long_running: bool,
    pub refusal: Option<Box<Refusal>>,
}

/// A webhook's failure that refused a request. The request's own block does not say so.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    /// The node of the call.
    pub node: usize,
    pub error: String,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relation {
    Alone,
    /// A warning or a request that another record already describes.
    Absorbed,
    Nested(Join),
    /// It served an operation but ended after it.
    Outlives(Join),
    /// A record left alone because its clock and the apiserver's disagree.
    Skewed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Join {
    /// From this operation to the one that it served, in the slice that holds both.
    pub distance: isize,
    pub node: usize,
    pub certain: bool,
}

impl Join {
    pub fn confidence(self) -> &'static str {
        if self.certain { "certain" } else { "likely" }
    }

    pub fn parent_of(self, index: usize) -> usize {
        index.wrapping_add_signed(self.distance)
    }
}

impl PlacedOperation {
    pub fn end(&self) -> Nanos {
        self.start + self.operation.duration()
    }

    /// Whether it counts among the slow operations, in rankings and in shares of time.
    pub fn is_ranked(&self) -> bool {
        !self.is_long_running && !self.operation.is_health_check()
    }

    /// Whether it is drawn, and under no other operation.
    pub fn is_top(&self) -> bool {
        !matches!(self.relation, Relation::Absorbed | Relation::Nested(_))
    }
}

/// The operation at the top of the tree that holds `operations[index]`.
pub(crate) fn top_of(operations: &[PlacedOperation], mut index: usize) -> usize {
    while let Relation::Nested(join) = operations[index].relation {
        index = join.parent_of(index);
    }
    index
}

/// The operations that are joined, at any depth, under each top one.
pub(crate) struct Joined(Vec<(usize, usize)>);

impl Joined {
    pub fn new(operations: &[PlacedOperation]) -> Joined {
        let nested = (0..operations.len())
            .filter(|&index| matches!(operations[index].relation, Relation::Nested(_)));
        let mut pairs: Vec<_> = nested
            .map(|index| (top_of(operations, index), index))
            .collect();
        pairs.order();
        Joined(pairs)
    }

    pub fn under(&self, top: usize) -> impl Iterator<Item = usize> + Clone {
        let first = self.0.partition_point(|(other, _)| *other < top);
        self.0[first..]
            .iter()
            .take_while(move |(other, _)| *other == top)
            .map(|(_, index)| *index)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stall {
    pub id: Id,
    pub start: Nanos,
    pub end: Nanos,
    /// The top operations that it caught, by start.
    pub members: Vec<usize>,
    /// None unless an audit log or httplog covers the time before it.
    pub load_before: Option<LoadBefore>,
    /// What caused it.
    pub cause: Option<Arc<Cause>>,
}

/// Operations that overlap in time, with a quiet moment on either side.
#[derive(Clone, Debug)]
pub(crate) struct Burst {
    pub operations: Vec<PlacedOperation>,
    pub stalls: Vec<Stall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Ready,
    Unknown,
    Failed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Ready => "ready",
            Outcome::Unknown => "unknown",
            Outcome::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Phase {
    pub name: String,
    /// The standard phases that it covers: several, where a marker was missing.
    pub covers: Vec<&'static str>,
    pub start: Nanos,
    pub end: Nanos,
    /// The line that ends it.
    pub position: Position,
    /// Failed calls to etcd, where they show that this phase waited for it.
    pub etcd_failures: u32,
}

/// A moment worth a tick on the time line.
#[derive(Clone, Debug)]
pub(crate) struct Milestone {
    pub name: String,
    pub time: Nanos,
    /// How long it had been waited for.
    pub waited: Option<Nanos>,
    /// The `namespace/name` or the `resource.group` whose creation it is.
    pub created: Option<String>,
    pub position: Position,
}

/// One attempt of one process to come up.
#[derive(Clone, Debug)]
pub(crate) struct Boot {
    pub id: Id,
    pub component: &'static Program,
    pub process: Arc<Process>,
    pub start: Nanos,
    pub end: Nanos,
    pub outcome: Outcome,
    pub timing: Timing,
    /// The fatal line of a failed boot.
    pub last_words: Option<String>,
    /// What kept it from becoming ready.
    pub cause: Option<Arc<Cause>>,
    /// Whether it began before the log does, so that `start` is only its first line there.
    pub lacks_start: bool,
    /// From its start-up, if its own log names none.
    pub node: Option<String>,
    pub first_line: Position,
    pub last_line: Position,
    pub last_text: Option<Arc<LogText>>,
    pub phases: Vec<Phase>,
    pub cache_syncs: Vec<Milestone>,
    /// Earlier attempts that ended as it did, and that its bootstrap had no room for.
    pub omitted_before: u64,
}

impl Boot {
    /// `timing` speaks only of its end.
    pub fn whole_timing(&self) -> Timing {
        if self.lacks_start {
            Timing::Inferred
        } else {
            self.timing
        }
    }
}

/// Boots that belong together.
#[derive(Clone, Debug)]
pub(crate) struct Bootstrap {
    pub id: Id,
    pub start: Nanos,
    pub end: Nanos,
    pub outcome: Outcome,
    /// By start. Never empty.
    pub boots: Vec<Boot>,
    /// The start-up that holds it.
    pub parent: Option<Id>,
}

impl Bootstrap {
    /// That of the last boot that has one, and of a server's before a controller's.
    pub fn cause(&self) -> Option<&Cause> {
        let harmed = self.boots.iter().filter(|boot| boot.cause.is_some());
        harmed
            .max_by_key(|boot| boot.component.serves_api())?
            .cause
            .as_deref()
    }

    /// The boot that speaks for the whole: the last apiserver's, or else the last one.
    pub fn leading_boot(&self) -> &Boot {
        self.boots
            .iter()
            .max_by_key(|boot| (boot.component.serves_api(), boot.component.layer))
            .expect("a bootstrap has a boot")
    }
}

/// A bootstrap and the minutes after it.
#[derive(Clone, Debug)]
pub(crate) struct BootWindow {
    pub bootstrap: Bootstrap,
    /// Settling begins where the bootstrap ends. A failed one has none.
    pub settled: Option<Nanos>,
    pub is_new_cluster: bool,
    pub milestones: Vec<Milestone>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
pub(crate) enum IncidentKind {
    Webhook,
    Install,
    EtcdUnreachable,
    Election,
    SlowSync,
    Compaction,
    Defragmentation,
    Exit,
}

impl IncidentKind {
    pub fn name(self) -> &'static str {
        match self {
            IncidentKind::Webhook => "webhook",
            IncidentKind::Install => "install",
            IncidentKind::EtcdUnreachable => "etcd-unreachable",
            IncidentKind::Election => "election",
            IncidentKind::SlowSync => "fdatasync",
            IncidentKind::Compaction => "compaction",
            IncidentKind::Defragmentation => "defragmentation",
            IncidentKind::Exit => "fatal",
        }
    }
}

/// Something that ordinary lines show, from the first of them to the last.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub id: Id,
    pub kind: IncidentKind,
    pub name: String,
    pub start: Nanos,
    pub end: Nanos,
    pub timing: Timing,
    /// Lines, or for a webhook failed calls.
    pub count: u32,
    pub error: Option<String>,
    pub attributes: Attributes<'static>,
    pub process: Arc<Process>,
    pub position: Position,
}
