//! How the follower is doing, shared with the threads that report it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use super::causes::Causes;
use super::clock::nanos;
use super::measures::Measures;
use crate::export::Ledger;
use crate::model::tally::Problem;
use crate::model::time::{MINUTE, Nanos};
use crate::rules::Rules;

/// A step takes a fraction of a second, unless a disk hangs.
const STUCK: Nanos = MINUTE;

pub(super) struct Status {
    started: Instant,
    pub rules: &'static Rules,
    pub ledger: Ledger,
    pub spans_written: AtomicU64,
    /// The reader is inside a call that waits for the back end to take spans.
    pub is_sending: AtomicBool,
    pub checkpoints_saved: AtomicU64,
    pub checkpoints_failed: AtomicU64,
    /// When a signal asked it to stop.
    pub stopping_since: OnceLock<Nanos>,
    pub measures: OnceLock<Measures>,
    reading: Mutex<Reading>,
    causes: Mutex<Causes>,
}

/// As of the reader's last step.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub stepped: Nanos,
    pub log_time: Nanos,
    /// All that was written before this moment has been read, and its finished spans answered for.
    pub delivered: Nanos,
    pub bytes: u64,
    pub records: u64,
    pub ignored: u64,
    pub problems: BTreeMap<Problem, u64>,
    pub gaps: u64,
    pub late: u64,
    pub logs: usize,
    pub unreadable_paths: usize,
}

impl Status {
    pub fn new(rules: &'static Rules, ledger: Ledger) -> Status {
        Status {
            rules,
            started: Instant::now(),
            ledger,
            spans_written: AtomicU64::default(),
            is_sending: AtomicBool::default(),
            checkpoints_saved: AtomicU64::default(),
            checkpoints_failed: AtomicU64::default(),
            stopping_since: OnceLock::new(),
            measures: OnceLock::new(),
            reading: Mutex::default(),
            causes: Mutex::default(),
        }
    }

    /// The follower's own clock. Setting the machine's does not move it.
    pub fn now(&self) -> Nanos {
        nanos(self.started.elapsed())
    }

    pub fn reading(&self) -> MutexGuard<'_, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn causes(&self) -> MutexGuard<'_, Causes> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waiting for the back end is healthy: a restart would not help.
    pub fn is_healthy(&self, now: Nanos) -> bool {
        self.is_sending.load(Relaxed) || now - self.reading().stepped < STUCK
    }
}

#[cfg(test)]
mod tests;
