//! Follows live logs through the core: poll, step, save, shut down.
//!
//! `discovery` finds the logs, a `tail` reads each one's files, `log` makes events of the bytes and
//! `merge` orders them for the assembly. This thread does all of that, and blocks while the back
//! end takes no more: the log files are the queue. Meanwhile `lookout` reads ahead for causes.

mod accounts;
mod bookmarks;
#[cfg(any(test, fuzzing))]
mod catch_up;
mod causes;
mod clock;
mod discovery;
mod extent;
mod listing;
mod log;
mod lookout;
mod measures;
mod merge;
mod metrics;
mod pipe;
mod saver;
mod segment;
mod service;
mod source;
mod status;
mod supply;
mod tail;
#[cfg(test)]
mod tests;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use anyhow::Context;

#[cfg(any(test, fuzzing))]
pub(crate) use catch_up::catch_up;
use clock::nanos;
use merge::{HOLD, Merge};
pub(crate) use pipe::is_pipe;
use saver::{Progress, Saver};
use status::{Reading, Status};

use crate::Replay;
use crate::checkpoint::CheckpointFile;
use crate::export::{Delivery, Destination, Exporter};
use crate::layout::SpanSink;
use crate::model::span::Span;
use crate::model::time::Nanos;

const POLL: Duration = Duration::from_millis(400);
/// A sixth of what an export puts in a batch, to save memory while the back end is behind.
const BATCH_SPANS: u64 = 384;

pub(crate) struct Settings {
    pub replay: Replay,
    pub destination: Destination,
    pub checkpoint: Option<PathBuf>,
    pub listen: Option<SocketAddr>,
    /// From a signal to the end of delivery.
    pub drain: Duration,
}

pub(crate) struct FinalCounts {
    pub delivery: Delivery,
    pub records: u64,
    pub gaps: u64,
    pub has_damage: bool,
    /// Whether the input ended, as only pipes do.
    pub has_ended: bool,
}

struct Sender {
    exporter: Exporter,
    status: Arc<Status>,
}

impl SpanSink for Sender {
    fn span(&mut self, span: Span<'_>) {
        let written = self.status.spans_written.fetch_add(1, Relaxed) + 1;
        self.status.is_sending.store(true, Relaxed);
        // The next `poll` returns any error again.
        self.exporter.send(span).ok();
        if written.is_multiple_of(BATCH_SPANS) {
            self.exporter.flush().ok();
        }
        self.status.is_sending.store(false, Relaxed);
    }
}

struct Follower {
    merge: Merge<Sender>,
    saver: Option<Saver>,
    status: Arc<Status>,
    drain: Nanos,
    /// A moment at which every log was read to its end, and the spans written by then.
    undelivered: Option<(Nanos, u64)>,
    rejections_logged: u64,
}

/// Returns after a signal, when the input ends, or when delivery has failed for good.
pub(crate) fn run(settings: Settings) -> anyhow::Result<FinalCounts> {
    let file = settings.checkpoint.as_deref().map(CheckpointFile::open);
    let file = file.transpose()?;
    let saved = file.as_ref().map(CheckpointFile::load).transpose()?;
    let listener = settings.listen.map(listen).transpose()?;
    let output = match &settings.destination {
        Destination::File(path, _) => Some(path.clone()),
        _ => None,
    };
    let destination = settings.destination.to_string();
    let exporter = Exporter::start(settings.destination)?;
    let status = Arc::new(Status::new(settings.replay.time.rules, exporter.ledger()));
    service::start(
        status.clone(),
        listener,
        exporter.deadline(),
        settings.drain,
    )
    .context("cannot wait for signals")?;
    let saved = saved.flatten();
    tracing::info!(%destination, from_checkpoint = saved.is_some(), "started");

    let sender = Sender {
        exporter,
        status: status.clone(),
    };
    let mut follower = Follower {
        merge: Merge::new(&settings.replay, sender, saved, status.now()),
        saver: file.map(|file| Saver::start(file, output, status.clone())),
        status,
        drain: nanos(settings.drain),
        undelivered: None,
        rejections_logged: 0,
    };
    follower
        .status
        .measures
        .get_or_init(|| follower.merge.measures());
    follower.status.reading().log_time = follower.merge.log_time();
    lookout::start(settings.replay, follower.status.clone());
    follower.follow();
    Ok(follower.finish())
}

fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!(address = %listener.local_addr()?, "serving /healthz and /metrics");
    Ok(listener)
}

impl Follower {
    fn follow(&mut self) {
        let status = self.status.clone();
        let mut next_poll = 0;
        loop {
            if status.now() >= next_poll {
                self.merge.poll(status.now());
                next_poll = status.now() + nanos(POLL);
            }
            let has_more = self.merge.step(&|| status.now());
            let Ok(settled) = self.merge.sink().exporter.poll() else {
                return;
            };
            let (now, progress) = (status.now(), self.progress());
            if let Some(saver) = &mut self.saver {
                saver.tick(now, progress, || self.merge.save());
            }
            self.publish(now, settled);
            if self.merge.has_ended() || self.has_drained(now) {
                return;
            }
            if !has_more {
                thread::park_timeout(POLL);
                next_poll = 0;
            }
        }
    }

    /// Whether a signal came, and all that was written before it is handed on or time has run out.
    fn has_drained(&self, now: Nanos) -> bool {
        self.status.stopping_since.get().is_some_and(|&signalled| {
            let holds = self.saver.is_some() && self.merge.holds_events();
            let wait = if holds { HOLD } else { 0 };
            // The other half of the time is for the back end.
            self.merge.complete_at(now) >= signalled + wait || now >= signalled + self.drain / 2
        })
    }

    fn finish(mut self) -> FinalCounts {
        let (now, has_checkpoint) = (self.status.now(), self.saver.is_some());
        let stopped = self.status.stopping_since.get().map_or(now, |since| *since);
        let last = has_checkpoint.then(|| self.merge.save()).flatten();
        self.merge.tell_backlogs(stopped, now, has_checkpoint);
        // With no checkpoint, what is open now would never be sent.
        if !has_checkpoint {
            self.merge.finish();
        }
        self.tell_causes();
        self.merge.accounts.log_news(None);
        let (progress, has_ended) = (self.progress(), self.merge.has_ended());
        let accounts = &self.merge.accounts;
        let (records, gaps) = (accounts.tally.read(), accounts.gaps);
        let has_damage = accounts.has_damage() || self.merge.misses_path();
        self.status.is_sending.store(true, Relaxed);
        let delivery = self.merge.into_sink().exporter.finish();
        if let Some(saver) = self.saver {
            saver.finish(progress, last);
        }
        FinalCounts {
            delivery,
            records,
            gaps,
            has_damage,
            has_ended: has_ended && self.status.stopping_since.get().is_none(),
        }
    }

    fn tell_causes(&mut self) {
        for cause in self.merge.take_causes() {
            self.status.causes().tell(cause);
        }
    }

    fn progress(&self) -> Progress {
        Progress {
            bytes_read: self.merge.accounts.bytes,
            spans_written: self.status.spans_written.load(Relaxed),
        }
    }

    fn publish(&mut self, now: Nanos, settled: u64) {
        let answers = self.status.ledger.answers();
        if answers.rejected > self.rejections_logged {
            tracing::warn!(
                spans = answers.rejected - self.rejections_logged,
                messages = %answers.messages.join("; "),
                "the back end rejected spans, which are not sent again"
            );
            self.rejections_logged = answers.rejected;
        }
        let mut delivered = self.status.reading().delivered;
        let latest = (self.merge.complete_at(now), self.progress().spans_written);
        for (moment, spans) in self.undelivered.into_iter().chain([latest]) {
            self.undelivered = (spans > settled).then_some((moment, spans));
            if self.undelivered.is_some() {
                break;
            }
            delivered = delivered.max(moment);
        }
        self.tell_causes();
        let (logs, log_time) = (self.merge.logs(), self.merge.log_time());
        let accounts = &mut self.merge.accounts;
        accounts.log_news(Some(now));
        let problems = accounts.tally.problems.iter();
        *self.status.reading() = Reading {
            stepped: now,
            delivered,
            bytes: accounts.bytes,
            records: accounts.tally.read(),
            ignored: accounts.tally.ignored,
            problems: problems.map(|(kind, seen)| (*kind, seen.count)).collect(),
            gaps: accounts.gaps,
            late: accounts.late,
            log_time,
            logs,
            unreadable_paths: accounts.unreadable_paths(),
        };
    }
}
