//! The cap on everything that grows with the input. `docs/inputs.md` has those that users meet.
//!
//! A record past a cap is dropped and counted. At a cap on what is held, the oldest item is finished
//! early or the newest is left out, and a warning or an attribute says so. The nesting and aliases of
//! an object in YAML are capped by the default budget of `serde-saphyr`.

/// Bytes in one record. A line may be any length if it splits into records.
pub(crate) const RECORD_BYTES: usize = 1 << 20;
/// Bytes in an audit event, which may hold an object of 3 MiB twice.
pub(crate) const AUDIT_EVENT_BYTES: usize = 8 << 20;
/// The apiserver's own threshold for a block, and the default of `--slower-than`.
pub(crate) const SLOW_REQUEST: super::time::Nanos = 500 * super::time::MILLISECOND;
/// Clients, and resources, whose requests of any speed are counted at a time.
pub(crate) const LOAD_NAMES: usize = 512;
/// Wrappers around one record, such as CRI inside a Loki export.
pub(crate) const WRAPPER_DEPTH: usize = 4;
/// Container streams of one input that are halfway through a line.
pub(crate) const PARTIAL_LINES: usize = 16;
/// Levels of nested traces in a block.
pub(crate) const BLOCK_DEPTH: usize = 256;
/// Steps and nested traces in a block.
pub(crate) const BLOCK_ITEMS: usize = 10_000;
/// Fields on one line. Any more stay in the last value.
pub(crate) const LINE_FIELDS: usize = 64;
/// Blocks of one input that still wait for their last line.
pub(crate) const OPEN_BLOCKS: usize = 64;
/// Processes of one input that are told apart at a time. One that was forgotten and writes again is
/// taken for a new one, with no warning.
pub(crate) const WRITERS: usize = 512;
/// Records read ahead, over all inputs, to find a date and to restore time order.
pub(crate) const READ_AHEAD: usize = 8192;
/// Records remembered, to recognise a second copy. A later copy is counted again, with no warning.
pub(crate) const RECENT_RECORDS: usize = 16_384;
/// Slow operations that wait for their join and their stall.
pub(crate) const WAITING_OPERATIONS: usize = 4096;
/// Bytes of log text that one such queue holds.
pub(crate) const WAITING_BYTES: usize = 8 << 20;
/// Boots in one bootstrap, and boots under way at a time.
pub(crate) const BOOTS: usize = 64;
/// Milestones, cache syncs, CRD groups and open incidents, each. Also the series of faults, the
/// attempts of one daemon and the Events of one pod.
pub(crate) const MARKS: usize = 256;
/// Nodes in one start-up.
pub(crate) const NODES: usize = 5000;
/// Pods of one node, steps of one pod, and a node's other work, each.
pub(crate) const NODE_PARTS: usize = 32;
/// Pods that are starting at a time, by their lines.
pub(crate) const PODS: usize = 200_000;
/// Nodes, Pods and Events of one cluster, the bytes of one, and the bytes that are kept of a message in it.
pub(crate) const OBJECTS: u64 = 2_000_000;
pub(crate) const OBJECT_BYTES: usize = 4 << 20;
pub(crate) const OBJECT_WORDS_BYTES: usize = 1 << 10;
/// Bytes of the lines of open boots and bootstraps that `follow` keeps for its checkpoint.
pub(crate) const SAVED_MARKER_BYTES: usize = 2 << 20;
/// Spans in a `bootstrap`, `settling` or `stall` trace. Jaeger's UI slows down beyond this.
pub(crate) const TRACE_SPANS: usize = 2000;
/// Links from one span, which is the OpenTelemetry default.
pub(crate) const SPAN_LINKS: usize = 128;
/// Bytes of a record's own text that `report` quotes.
pub(crate) const EXCERPT_BYTES: usize = 4 << 10;
/// Bytes in one attribute value, name or message.
pub(crate) const VALUE_BYTES: usize = 16 << 10;

/// `text`, cut to the limit for one value.
#[inline]
pub(crate) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(VALUE_BYTES)]
}

/// Whether `text` is as long as `clip` leaves it, which may be short of the limit by part of a character.
#[inline]
pub(crate) fn is_clipped(text: &str) -> bool {
    text.len() + char::MAX.len_utf8() > VALUE_BYTES
}
/// A cluster has settled when no new add-on has come for this long.
pub(crate) const SETTLING: super::time::Nanos = 10 * super::time::MINUTE;
