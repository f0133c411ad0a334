//! Plain data that the stages hand to each other. Imports nothing else from the crate.
//!
//! The words of the code:
//!
//! - Record: One entry of a log: a line, a JSON object or a whole `Trace[...]` block.
//! - Wrapper: What stands around a record: a CRI tag, a journal prefix, a shipper's JSON. Its
//!   *prefix hash* tells writers apart.
//! - Writer: One run of one process within a log, as the parser tracks it. Events carry its
//!   `Process`.
//! - Mark, note: A mark is the meaning of an ordinary line, whatever its wording. A note is a line
//!   that has a mark, a fault or a recovery.
//! - Event: A record with its year and zone settled: an operation, a note, a load or a heartbeat.
//! - Heartbeat: An event that says only that a process was still writing.
//! - Operation: A slow request with its steps: a block, an etcd record, an audit event or an
//!   httplog line.
//! - Twin: Another log's record of the same request.
//! - Load: Requests of any speed, reduced to what the summary counts of them.
//! - Burst: Operations that overlap in time, with a quiet moment on either side.
//! - Join: Putting an etcd record under the request that it served.
//! - Boot window: A `bootstrap` and the `settling` after it.
//! - Start-up: A cluster's or a node's way from its first line to Ready. `assemble/startup` makes
//!   it from the *signals* of marks.
//! - Layer: A place in the order in which a cluster comes up. The critical path and a chain of
//!   causes go from a layer to the same or a lower one.
//! - Run, service: A run lasts from one start of a program to its end. A service is all the runs of
//!   one program on one node.
//! - Incident: A span made from ordinary lines of one kind, such as a webhook's failures.
//! - Fault, cause: A fault is one thing that can go wrong. A cause is a fault that did harm, and
//!   that no other explains.
//! - Series: The lines of one rule, or of one place in the source, that one program wrote about one
//!   thing.
//! - Finding: Anything that `assemble` reports: a burst, a stall, an incident, a boot.

pub(crate) mod addon;
pub(crate) mod cause;
pub(crate) mod coverage;
pub(crate) mod reason;
pub(crate) mod wait;

pub(crate) mod duration;
pub(crate) mod event;
pub(crate) mod excerpt;
pub(crate) mod failure;
pub(crate) mod fields;
pub(crate) mod finding;
pub(crate) mod harmless;
pub(crate) mod id;
pub(crate) mod limits;
pub(crate) mod load;
pub(crate) mod marker;
pub(crate) mod objects;
pub(crate) mod observer;
pub(crate) mod operation;
pub(crate) mod order;
pub(crate) mod origin;
pub(crate) mod pattern;
pub(crate) mod pod;
pub(crate) mod process;
pub(crate) mod program;
pub(crate) mod request;
pub(crate) mod saved;
pub(crate) mod selection;
pub(crate) mod signal;
pub(crate) mod span;
pub(crate) mod startup;
pub(crate) mod tally;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod twin;
