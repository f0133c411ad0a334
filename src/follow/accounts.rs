//! What reading has met, counted for the metrics and for the follower's own log.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::supply::Unreadable;
use crate::model::event::{Content, Event};
use crate::model::harmless::Harmless;
use crate::model::origin::{Place, Position};
use crate::model::program::Layer;
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos, SECOND};

/// How often a path that stays unreadable is logged again.
const REMINDER: Nanos = 5 * MINUTE;
const PROBLEM_INTERVAL: Nanos = 10 * SECOND;
/// A path that has not failed for this long can be read again.
const RECOVERY: Nanos = 5 * SECOND;
const UNREADABLE_PATHS: usize = 256;
const FIRST_MINOR_WITHOUT_BLOCKS: u32 = 31;

#[derive(Default)]
pub(super) struct Accounts {
    pub tally: Tally,
    pub bytes: u64,
    pub gaps: u64,
    /// Records that were read after later ones had been handed on.
    pub late: u64,
    /// Whether a log was past the limit of logs, or was left unread at the stop.
    pub has_left_out_logs: bool,
    has_too_many_paths: bool,
    unreadable: BTreeMap<PathBuf, Failure>,
    problems_logged: BTreeMap<Problem, (u64, Nanos)>,
    assumptions_logged: BTreeSet<String>,
    knows_of_blocks: bool,
}

struct Failure {
    logged: Nanos,
    seen: Nanos,
}

impl Accounts {
    pub fn gap(&mut self, log: &str, resumed: Option<&Place>) {
        self.gaps += 1;
        tracing::warn!(
            log = %Harmless(log),
            resumed_at = resumed.map(|place| display(Harmless(&place.to_string()).to_string())),
            "a file was deleted, truncated or damaged before it was read to its end: records may be lost"
        );
    }

    pub fn add_late(&mut self, position: &Position) {
        self.late += 1;
        if self.late == 1 {
            tracing::warn!(
                first = %Harmless(&position.to_string()),
                "a record came too late to be put in order: spans may differ from those of `export`"
            );
        }
    }

    pub fn stopped_in_backlog(&mut self, log: &str, has_checkpoint: bool) {
        let log = Harmless(log);
        if has_checkpoint {
            tracing::info!(%log, "stopped before the end of the log: the next run reads on");
        } else {
            self.has_left_out_logs = true;
            tracing::warn!(%log, "stopped before the end of the log: the rest was not read");
        }
    }

    pub fn unreadable(&mut self, Unreadable { path, cause }: Unreadable, now: Nanos) {
        let has_room = self.unreadable.len() < UNREADABLE_PATHS;
        match self.unreadable.get_mut(&path) {
            Some(failure) if now < failure.logged + REMINDER => return failure.seen = now,
            None if !has_room => {
                if !std::mem::replace(&mut self.has_too_many_paths, true) {
                    tracing::warn!(
                        "more than {UNREADABLE_PATHS} paths cannot be read: the others are not named or counted"
                    );
                }
                return;
            }
            _ => {}
        }
        // If the path cannot even be looked at, a folder above it is what shuts us out.
        let barrier = (path.ancestors())
            .find(|above| {
                cause.kind() != ErrorKind::PermissionDenied || above.symlink_metadata().is_ok()
            })
            .unwrap_or(&path);
        let metadata = barrier.metadata().ok();
        tracing::warn!(
            path = %Harmless(&barrier.to_string_lossy()),
            mode = metadata.as_ref().map(|found| display(format!("{:04o}", found.mode() & 0o7777))),
            owner = metadata.as_ref().map(MetadataExt::uid),
            our_uid = rustix::process::geteuid().as_raw(),
            %cause,
            "cannot read; will keep trying"
        );
        let (logged, seen) = (now, now);
        self.unreadable.insert(path, Failure { logged, seen });
    }

    pub fn unreadable_paths(&self) -> usize {
        self.unreadable.len()
    }

    /// Whether a log was damaged, or the spans may differ from a replay's.
    pub fn has_damage(&self) -> bool {
        let may_differ = self.late > 0
            || [Problem::CheckpointFull, Problem::OldCheckpoint]
                .iter()
                .any(|problem| self.tally.problems.contains_key(problem));
        self.gaps > 0 || self.has_left_out_logs || self.tally.has_damage() || may_differ
    }

    /// Says once why a new apiserver may never give a request.
    pub fn add_event(&mut self, event: &Event) {
        if self.knows_of_blocks || event.process.layer() != Some(Layer::Api) {
            return;
        }
        match &event.content {
            Content::Operation(_) => self.knows_of_blocks = true,
            Content::Note(note)
                if note.ends_a_boot()
                    && event.process.minor_version() >= Some(FIRST_MINOR_WITHOUT_BLOCKS) =>
            {
                self.knows_of_blocks = true;
                tracing::info!(
                    "no Trace blocks so far: Kubernetes 1.31 and later print them only with --v=2 or --vmodule=trace=2"
                );
            }
            _ => {}
        }
    }

    /// Logs new problems, each at most every 10 s. At the exit there is no `now`, and all are logged.
    pub fn log_news(&mut self, now: Option<Nanos>) {
        let now = now.unwrap_or(Nanos::MAX);
        (self.unreadable).retain(|_, failure| now < failure.seen + RECOVERY);
        for (problem, occurrences) in &mut self.tally.problems {
            let (logged, next) = (self.problems_logged.entry(*problem)).or_insert((0, Nanos::MIN));
            if occurrences.count > *logged && now >= *next {
                let first = occurrences.first.drain(..).next();
                tracing::warn!(
                    reason = problem.code(),
                    count = occurrences.count - *logged,
                    first = first.map(|at| display(Harmless(&at.to_string()).to_string())),
                    "{}",
                    problem.description()
                );
                (*logged, *next) = (occurrences.count, now.saturating_add(PROBLEM_INTERVAL));
            }
        }
        for assumption in std::mem::take(&mut self.tally.assumptions) {
            if !self.assumptions_logged.contains(&assumption) {
                tracing::info!("{assumption}");
                self.assumptions_logged.insert(assumption);
            }
        }
    }
}
