//! What one record of a log says, before and after its time is settled.

use std::sync::Arc;

use super::id::Id;
use super::operation::Operation;
use super::origin::Position;
use super::process::Process;
use super::time::{Nanos, Stamp};

/// An ordinary line that means something; a variant's comment says what its subject is.
/// Ids hash the numbers, so none may change or be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
pub(crate) enum Marker {
    /// One of the first lines of a process.
    Begin = 0,
    /// The process has said which component it is.
    Introduced = 1,
    Reconciler = 2,
    /// An API group.
    GroupVersion = 3,
    Serving = 4,
    /// A cache.
    CacheAwaited = 5,
    CacheSynced = 6,
    PriorityClassCreated = 7,
    PriorityClasses = 8,
    /// A resource, written for the first time since the apiserver started.
    FirstWrite = 9,
    /// A Service.
    ClusterIp = 10,
    /// The addresses behind the `kubernetes` Service.
    EndpointsReset = 11,
    /// A webhook.
    WebhookFailedOpen = 12,
    WebhookFailedClosed = 13,
    EtcdRefused = 14,
    EtcdSilent = 15,
    /// A lease.
    LeaseWanted = 16,
    LeaseUnreadable = 17,
    LeaseAcquired = 18,
    BackendOpened = 19,
    RaftStarted = 20,
    Listening = 21,
    /// The member that logged it.
    ElectionStarted = 22,
    LeaderElected = 23,
    Published = 24,
    ClientServing = 25,
    SlowSync = 26,
    Compaction = 27,
    Defragmentation = 28,
    Stopping = 29,
    Fatal = 30,
    /// Last words with no stamp of their own, so timed by the line before.
    UnstampedFatal = 31,
    EtcdUnusable = 32,
    /// Like `LeaderElected`, with a stamp in whole seconds.
    LeaderElectedRoughly = 33,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub marker: Marker,
    pub subject: String,
    /// An error text, or a new leader.
    pub detail: String,
    /// The length of work that ended with this line.
    pub took: Nanos,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Operation(Box<Operation>),
    Note(Note),
    /// The process wrote something, which shows how far its log reaches.
    Heartbeat,
}

impl Content {
    pub fn text_bytes(&self) -> usize {
        match self {
            Content::Operation(operation) => operation.text_bytes(),
            Content::Note(note) => note.subject.len() + note.detail.len(),
            Content::Heartbeat => 0,
        }
    }
}

/// A record with its times in `T`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry<T> {
    pub id: Id,
    pub logged: T,
    /// When an operation began; otherwise the same as `logged`.
    pub started: T,
    pub process: Arc<Process>,
    pub position: Position,
    pub content: Content,
}

/// A record whose year and zone may be unknown.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    pub entry: Entry<Stamp>,
    /// When a wrapper saw the record.
    pub wrapper_stamp: Option<Stamp>,
}

/// A record on the one time line of the replay.
pub(crate) type Event = Entry<Nanos>;
