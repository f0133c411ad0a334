//! Read-only views of a [`Summary`]. Their text may quote the logs, so it is untrusted.

mod startup;

use std::fmt;
use std::time::{Duration, SystemTime};

pub use startup::{Milestone, Node, Stage, Startup};

use super::Summary;
use crate::summary::proto;
use crate::summary::units::instant;

/// A sentence of the verdict, and the log lines that it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// A stable name, such as `boot`, `stalls` or `disk`.
    pub topic: &'a str,
    /// The sentence.
    pub text: &'a str,
    /// The evidence.
    pub citations: Vec<Citation<'a>>,
}

/// A fault that did harm. Its texts may quote the logs, so they are untrusted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause<'a> {
    /// A stable name, such as `slow-disk`.
    pub id: &'a str,
    /// Whether a line states it. If not, a pattern fits.
    pub is_shown: bool,
    /// What went wrong, what it led to, and what it cost.
    pub text: &'a str,
    /// The deciding line.
    pub quote: &'a str,
    /// What to check or do first.
    pub next: &'a str,
    /// The evidence, the deciding line first.
    pub citations: Vec<Citation<'a>>,
}

/// One start of the control plane: the boots that belong together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bootstrap<'a> {
    /// When its first process started.
    pub start: SystemTime,
    /// Until the end of its last boot.
    pub duration: Duration,
    /// The worst outcome among each server's last boot.
    pub outcome: Outcome,
    /// Until etcd and the apiservers were ready, if they were.
    pub time_to_ready: Option<Duration>,
    /// Every attempt of every component.
    pub boots: Vec<Boot<'a>>,
}

/// One start of one component.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Boot<'a> {
    /// Such as `etcd` or `kube-apiserver`.
    pub component: &'a str,
    /// The version that it logged.
    pub version: Option<&'a str>,
    /// Which member it is, where the logs tell.
    pub instance: Option<&'a str>,
    /// When it started.
    pub start: SystemTime,
    /// Until it was ready, failed, or was last heard of.
    pub duration: Duration,
    /// How it ended.
    pub outcome: Outcome,
    /// The fatal message of a boot that failed.
    pub error: Option<&'a str>,
    /// The line with which it begins.
    pub first_line: Option<Citation<'a>>,
    /// The line with which it ends.
    pub last_line: Option<Citation<'a>>,
    /// Each starts where the one before ends.
    pub phases: Vec<Phase<'a>>,
}

/// How a boot, a bootstrap or a start-up ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It came up.
    Ready,
    /// It did not come up.
    Failed,
    /// The logs do not say.
    Unknown,
}

/// A part of a boot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Phase<'a> {
    /// The name of its span.
    pub name: &'a str,
    /// How long it took.
    pub duration: Duration,
    /// The line that ends it.
    pub citation: Option<Citation<'a>>,
}

/// A stretch in which several operations were held up together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stall<'a> {
    /// When it began.
    pub start: SystemTime,
    /// How long it lasted.
    pub duration: Duration,
    /// The `Trace[...]` blocks that were caught in it.
    pub blocks: u32,
    /// The etcd records that were caught in it.
    pub etcd_records: u32,
    /// The line of its slowest operation.
    pub citation: Option<Citation<'a>>,
}

/// What became of the records: `read == used + ignored + dropped`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Accounts<'a> {
    /// All records of all inputs.
    pub read: u64,
    /// Those that the result rests on.
    pub used: u64,
    /// Those that say nothing about time, and second copies.
    pub ignored: u64,
    /// Those that were lost. `problems` says why.
    pub dropped: u64,
    /// The second copies among the ignored.
    pub duplicates: u64,
    /// Damage that was stepped over, and limits that were reached.
    pub problems: Vec<Problem<'a>>,
}

/// One kind of damage, or one limit that was reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem<'a> {
    /// A stable name, such as `cut_block`.
    pub code: &'a str,
    /// What happened, and what became of it.
    pub description: &'a str,
    /// How often it happened.
    pub count: u64,
    /// The first few places.
    pub citations: Vec<Citation<'a>>,
}

/// A line of an input. `Display` gives `file:line`, as the command prints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Citation<'a> {
    /// A path, `bundle.tar/member` in an archive, or a reader's name.
    pub file: &'a str,
    /// Counted from 1.
    pub line: u64,
    /// Which record of the line, counted from 1. A flattened log has many on a line.
    pub record: u64,
}

impl Summary {
    /// The verdict, with each sentence's topic and evidence.
    ///
    /// ```
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// let boot = summary.findings().find(|finding| finding.topic == "boot").unwrap();
    /// assert!(boot.citations[0].file.ends_with("apiserver.log"));
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.proto.verdict.iter().map(|finding| Finding {
            topic: &finding.topic,
            text: &finding.text,
            citations: citations(&finding.lines),
        })
    }

    /// What happened, in a sentence or two.
    pub fn answer(&self) -> &str {
        &self.proto.answer
    }

    /// Why, root cause first. There are none if nothing was harmed.
    ///
    /// ```
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// let cause = summary.causes().next().unwrap();
    /// assert!(cause.id == "slow-disk" && !cause.is_shown);
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn causes(&self) -> impl Iterator<Item = Cause<'_>> {
        self.proto.causes.iter().map(|cause| Cause {
            id: &cause.id,
            is_shown: cause.confidence == "shown",
            text: &cause.text,
            quote: &cause.quote,
            next: &cause.next,
            citations: citations(&cause.lines),
        })
    }

    /// The bootstraps in time order. The list has a limit; [`Summary::bootstrap_count`] has none.
    ///
    /// ```
    /// use kube_retrace::view::Outcome;
    ///
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// let bootstrap = summary.bootstraps().next().unwrap();
    /// assert_eq!(bootstrap.outcome, Outcome::Ready);
    /// for boot in &bootstrap.boots {
    ///     if let Some(phase) = boot.phases.iter().max_by_key(|phase| phase.duration) {
    ///         println!("{}: {} took {:?}", boot.component, phase.name, phase.duration);
    ///     }
    /// }
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn bootstraps(&self) -> impl Iterator<Item = Bootstrap<'_>> {
        self.proto.bootstraps.iter().map(|bootstrap| Bootstrap {
            start: time(&bootstrap.start),
            duration: duration(bootstrap.duration_ms),
            outcome: outcome(&bootstrap.outcome),
            time_to_ready: bootstrap.ready_ms.map(duration),
            boots: bootstrap.boots.iter().map(boot).collect(),
        })
    }

    /// How many bootstraps the logs hold.
    pub fn bootstrap_count(&self) -> u64 {
        (self.proto.totals.as_ref()).map_or(0, |totals| totals.bootstraps)
    }

    /// The stalls. The list has a limit; [`Summary::stall_count`] has none.
    ///
    /// ```
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// let stalled: std::time::Duration = summary.stalls().map(|stall| stall.duration).sum();
    /// assert!(summary.stall_count() == 2 && !stalled.is_zero());
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn stalls(&self) -> impl Iterator<Item = Stall<'_>> {
        self.proto.stalls.iter().map(|stall| Stall {
            start: time(&stall.start),
            duration: duration(stall.duration_ms),
            blocks: stall.blocks,
            etcd_records: stall.etcd_records,
            citation: citation(&stall.line),
        })
    }

    /// How many stalls the logs hold.
    pub fn stall_count(&self) -> u64 {
        (self.proto.totals.as_ref()).map_or(0, |totals| totals.stalls)
    }

    /// What became of the records, and why any were lost.
    ///
    /// ```
    /// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
    /// let accounts = summary.accounts();
    /// assert_eq!(accounts.read, accounts.used + accounts.ignored + accounts.dropped);
    /// assert!(accounts.problems.is_empty() && !summary.has_damage());
    /// # Ok::<(), kube_retrace::Error>(())
    /// ```
    pub fn accounts(&self) -> Accounts<'_> {
        let records = self.proto.records.unwrap_or_default();
        let problems = self.proto.problems.iter().map(|problem| Problem {
            code: &problem.code,
            description: &problem.description,
            count: problem.count,
            citations: citations(&problem.lines),
        });
        Accounts {
            read: records.read,
            used: records.used,
            ignored: records.ignored,
            dropped: records.dropped,
            duplicates: records.duplicates,
            problems: problems.collect(),
        }
    }
}

impl fmt::Display for Citation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        match self.record {
            1 => Ok(()),
            record => write!(f, " (record {record})"),
        }
    }
}

fn boot(boot: &proto::Boot) -> Boot<'_> {
    let phases = boot.phases.iter().map(|phase| Phase {
        name: &phase.name,
        duration: duration(phase.duration_ms),
        citation: citation(&phase.line),
    });
    Boot {
        component: &boot.component,
        version: non_empty(&boot.version),
        instance: non_empty(&boot.instance),
        start: time(&boot.start),
        duration: duration(boot.duration_ms),
        outcome: outcome(&boot.outcome),
        error: non_empty(&boot.error),
        first_line: citation(&boot.first_line),
        last_line: citation(&boot.last_line),
        phases: phases.collect(),
    }
}

fn outcome(name: &str) -> Outcome {
    match name {
        "ready" => Outcome::Ready,
        "failed" => Outcome::Failed,
        _ => Outcome::Unknown,
    }
}

fn citations(lines: &[String]) -> Vec<Citation<'_>> {
    lines.iter().filter_map(|line| citation(line)).collect()
}

// logs/apiserver.log:12
// logs/flattened.txt:1 (record 40)
fn citation(text: &str) -> Option<Citation<'_>> {
    let (file, place) = text.rsplit_once(':')?;
    let (line, record) = place.split_once(" (record ").unwrap_or((place, "1"));
    Some(Citation {
        file,
        line: line.parse().ok()?,
        record: record.trim_end_matches(')').parse().ok()?,
    })
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn time(rfc3339: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(instant(rfc3339).try_into().unwrap_or(0))
}

/// The summary holds whole microseconds.
fn duration(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0).round() as u64)
}
