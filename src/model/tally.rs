//! The accounts of a replay: records read = used + ignored + dropped, and each loss has a reason.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::event::Content;
use super::failure::InputFailure;
use super::marker::Note;
use super::origin::Position;
use super::process::Process;
use super::time::Nanos;
use std::sync::Arc;

/// Positions kept for each kind of problem.
const EXAMPLES: usize = 3;
pub(crate) const UNTIMED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Problem {
    CutBlock,
    CutLine,
    CutRecord,
    DamagedLine,
    MissingHeader,
    UnreadableRecord,
    UnknownTime,
    OversizedRecord,
    MixedMembers,
    LegacyAudit,
    YamlAudit,
    OutOfOrder,
    MissingBootStart,
    QueueFull,
    MarksFull,
    BootsFull,
    TraceFull,
    CheckpointFull,
    OldCheckpoint,
    ClockSkew,
    StartupFull,
    PodsFull,
    Unrelated,
    MissingRun,
}

impl Problem {
    /// A stable name for programs.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    /// What happened and what became of it, to follow a count.
    pub fn description(self) -> &'static str {
        self.words().1
    }

    /// Whether the input was at fault, as opposed to a cap or a log that begins late.
    pub fn is_damage(self) -> bool {
        use Problem::*;
        match self {
            CutBlock | CutLine | CutRecord | DamagedLine | MissingHeader | UnreadableRecord
            | UnknownTime | OversizedRecord | LegacyAudit | YamlAudit | MixedMembers => true,
            OutOfOrder | MissingBootStart | QueueFull | MarksFull | BootsFull | TraceFull
            | CheckpointFull | OldCheckpoint | StartupFull | PodsFull | ClockSkew | Unrelated
            | MissingRun => false,
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Problem::CutBlock => (
                "cut_block",
                "block cut short: its last steps may be missing",
            ),
            Problem::CutLine => (
                "cut_line",
                "line cut by a pager: a reason or a boot line may be missing (save it with --no-pager)",
            ),
            Problem::CutRecord => (
                "cut_record",
                "record that lost the end of its line: fields or steps are missing",
            ),
            Problem::DamagedLine => (
                "damaged_line",
                "block with a damaged line: that step is missing",
            ),
            Problem::MissingHeader => (
                "missing_header",
                "block with no header: its steps are under an inferred span",
            ),
            Problem::UnreadableRecord => ("unreadable_record", "damaged record: dropped"),
            Problem::UnknownTime => ("unknown_time", "record whose time cannot be known: dropped"),
            Problem::OversizedRecord => (
                "oversized_record",
                "record past a limit of size, depth or steps: dropped",
            ),
            Problem::MixedMembers => (
                "mixed_members",
                "line of another etcd member, in a log with no prefix: the members' boots cannot be told apart, and their times may be wrong. Give each member's log as a file of its own",
            ),
            Problem::LegacyAudit => (
                "legacy_audit",
                "audit event in the legacy format, which has no end time: dropped. Start the apiserver with --audit-log-format=json",
            ),
            Problem::YamlAudit => (
                "yaml_audit",
                "body of an audit event in YAML: such events are not read. Give the audit log as JSON",
            ),
            Problem::OutOfOrder => (
                "out_of_order",
                "jump back in time: records on either side of it are not joined",
            ),
            Problem::MissingBootStart => (
                "missing_boot_start",
                "boot whose first lines are not in the log: it has no time to ready",
            ),
            Problem::QueueFull => (
                "queue_full",
                "full queue of slow operations: a stall may be split or a join missed",
            ),
            Problem::StartupFull => (
                "startup_full",
                "node, attempt, pod or step of a start-up past the limit: not drawn",
            ),
            Problem::PodsFull => (
                "pods_full",
                "line of a pod that started beside too many others: not drawn",
            ),
            Problem::ClockSkew => (
                "clock_skew",
                "etcd record on a clock that differs from the apiserver's: not joined",
            ),
            Problem::Unrelated => (
                "unrelated",
                "record that is not the cluster's own: left out of boots, stalls and the verdict. Name its log alone to have it read",
            ),
            Problem::MissingRun => (
                "missing_run",
                "gap in a container's restart numbers: the log of a run before this file is missing, and so is its boot",
            ),
            Problem::BootsFull => (
                "boots_full",
                "boot beside too many others: a bootstrap may be split, or a boot ended early",
            ),
            Problem::TraceFull => (
                "trace_full",
                "operation that its stall, bootstrap or settling trace had no room for: it is a trace of its own",
            ),
            Problem::CheckpointFull => (
                "checkpoint_full",
                "more boot lines than a checkpoint holds: after a restart, the open bootstrap would lack its earlier boots",
            ),
            Problem::OldCheckpoint => (
                "old_checkpoint",
                "checkpoint of a release that kept no evidence: the failure that was under way may lack its cause",
            ),
            Problem::MarksFull => (
                "marks_full",
                "milestone or incident past the limit: not drawn",
            ),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Occurrences {
    pub count: u64,
    pub first: Vec<Position>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// Counted where lines are framed. The counts below come from what reads them, so a record that
    /// nothing accounts for shows as a difference.
    pub framed: u64,
    /// Frames that are no record of their own: the later lines of a block, and blank lines.
    pub continued: u64,
    /// Plain lines among the ignored that show no sign of being a cluster's.
    pub unknown: u64,
    pub used: u64,
    /// Records that say nothing about time, and second copies.
    pub ignored: u64,
    pub dropped: u64,
    /// The second copies among the ignored.
    pub duplicates: u64,
    pub problems: BTreeMap<Problem, Occurrences>,
    /// Whole sentences, each naming the flag that overrides it.
    pub assumptions: BTreeSet<String>,
    /// The first lines that mean something, and that say nothing of when they were written.
    pub untimed: Vec<(Note, Position)>,
    /// Such lines that may show a fault, until the assembly takes them.
    pub untimed_faults: VecDeque<(Note, Arc<Process>, Position)>,
}

impl Tally {
    pub fn read(&self) -> u64 {
        self.framed - self.continued
    }

    /// The records that show that an input is a log of a cluster.
    pub fn known(&self) -> u64 {
        self.read() - self.unknown
    }

    pub fn ignore_unknown(&mut self) {
        self.ignored += 1;
        self.unknown += 1;
    }

    /// Adds what was counted apart, of records that come after those counted here.
    pub fn absorb(&mut self, later: Tally) {
        let Tally {
            framed,
            continued,
            unknown,
            used,
            ignored,
            dropped,
            duplicates,
            problems,
            assumptions,
            untimed,
            untimed_faults,
        } = later;
        self.framed += framed;
        self.continued += continued;
        self.unknown += unknown;
        self.used += used - untimed.len() as u64;
        self.ignored += ignored;
        self.dropped += dropped;
        self.duplicates += duplicates;
        // These came before any line that `later` had no room for.
        for (note, position) in untimed {
            self.keep_untimed(note, position);
        }
        for (note, process, position) in untimed_faults {
            self.keep_untimed_fault(note, process, position);
        }
        for (problem, Occurrences { count, first }) in problems {
            let own = self.problems.entry(problem).or_default();
            own.count += count;
            own.first.extend(first);
            own.first.truncate(EXAMPLES);
        }
        self.assumptions.extend(assumptions);
    }

    pub fn has_damage(&self) -> bool {
        self.problems.keys().any(|problem| problem.is_damage())
    }

    /// Counts a problem that did not cost a whole record.
    pub fn note(&mut self, problem: Problem, position: &Position) {
        let occurrences = self.problems.entry(problem).or_default();
        occurrences.count += 1;
        if occurrences.first.len() < EXAMPLES {
            occurrences.first.push(position.clone());
        }
    }

    pub fn keep_untimed(&mut self, note: Note, position: Position) {
        if self.untimed.iter().any(|(known, _)| {
            (known.marker, &known.subject, &known.detail, known.took)
                == (note.marker, &note.subject, &note.detail, note.took)
        }) {
            self.ignored += 1;
            self.duplicates += 1;
        } else if self.untimed.len() < UNTIMED {
            self.used += 1;
            self.untimed.push((note, position));
        } else {
            self.ignored += 1;
            self.note(Problem::MarksFull, &position);
        }
    }

    pub fn keep_untimed_fault(&mut self, note: Note, process: Arc<Process>, position: Position) {
        // Errors that no rule knows leave room for the faults.
        let is_unknown = note.fault.as_ref().is_some_and(|line| line.place != 0);
        if self.untimed_faults.len() < super::limits::MARKS * if is_unknown { 1 } else { 2 } {
            self.untimed_faults.push_back((note, process, position));
        } else if !is_unknown {
            self.note(Problem::MarksFull, &position);
        }
    }

    /// A record that was counted as used is a second copy.
    pub fn count_copy(&mut self, content: &Content) {
        if !content.is_counted() {
            return;
        }
        self.used -= 1;
        self.ignored += 1;
        self.duplicates += 1;
    }

    /// A line that was counted as used is not the cluster's own.
    pub fn ignore_unrelated(&mut self, position: &Position) {
        self.used -= 1;
        self.ignored += 1;
        self.note(Problem::Unrelated, position);
    }

    pub fn drop_record(&mut self, problem: Problem, position: &Position) {
        self.dropped += 1;
        self.note(problem, position);
    }
}

/// Everything that a replay has to own up to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Accounts {
    pub tally: Tally,
    /// The first and last moments that the logs speak of.
    pub time_range: Option<(Nanos, Nanos)>,
    /// The same for each group of logs that lies over an hour from the others, in order.
    pub periods: Vec<(Nanos, Nanos)>,
    /// Inputs that could not be read to their end.
    pub failures: Vec<InputFailure>,
    /// Files that the user named, and that hold no record.
    pub empty_inputs: Vec<String>,
    pub passed_over: PassedOver,
    /// Whether the caller ended the replay before the logs did.
    pub was_stopped: bool,
}

/// The files that are no logs.
#[derive(Clone, Debug, Default)]
pub(crate) struct PassedOver {
    /// Files of Kubernetes objects with no Node, Pod or Event, and those among them that the user named.
    pub objects: u64,
    pub named_objects: Vec<std::sync::Arc<str>>,
    pub others: u64,
}
