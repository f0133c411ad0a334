//! Reads all the logs, and hands their events to the assembly in the order of a replay.
//!
//! There are two clocks. Log time is in the records. The follower's own, which the caller supplies,
//! says only how long ago something was written: so an old log gives the same spans as a live one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::accounts::Accounts;
use super::discovery::Discovery;
use super::listing::{Lister, LogName};
use super::log::{Log, Queued, SAMPLE};
use super::measures::Measures;
use super::pipe::{Pipe, is_pipe};
use super::source::Source;
use super::supply::Unreadable;
use super::tail::Tail;
use crate::Replay;
use crate::assemble::Resumable;
use crate::input::Age;
use crate::layout::{Appeared, RequestsLayout, SpanSink, SpanWriter};
use crate::model::event::{Content, Event};
use crate::model::harmless::Harmless;
use crate::model::origin::Origin;
use crate::model::saved::proto::{self, Checkpoint, Overlap};
use crate::model::time::{Nanos, SECOND};
use crate::parse::clock::{SharedEvidence, TimeFlags};
use crate::replay::step;

/// How long an event waits for earlier ones that another log has yet to write.
pub(super) const HOLD: Nanos = 2 * SECOND;
/// With this much queued, events go on without waiting.
const QUEUED_EVENTS: usize = 1152;
const QUEUED_BYTES: usize = 3 << 20;
/// Lines with no time wait this long for a cause in the timed ones that were written with them.
const UNTIMED_WAIT: Nanos = 25 * SECOND;
const LOGS: usize = 256;
/// The work of one step, counting an event as 1.
const STEP: usize = 4096;
const READ_COST: usize = 64;

pub(super) struct Merge<S> {
    discovery: Option<Discovery>,
    flags: TimeFlags,
    settings: Vec<u8>,
    logs: BTreeMap<LogName, Log>,
    next_number: u32,
    shared: SharedEvidence,
    assembler: Resumable,
    observers: (RequestsLayout<S>, Measures),
    /// The log time of the newest event, and when it was written.
    newest: Option<(Nanos, Nanos)>,
    /// When lines with no time were first read, that have not been looked at.
    untimed_since: Option<Nanos>,
    pub skips_requests: bool,
    pub accounts: Accounts,
}

impl<S: SpanSink> Merge<S> {
    pub fn new(replay: &Replay, sink: S, saved: Option<Checkpoint>, now: Nanos) -> Merge<S> {
        let (pipes, paths): (Vec<PathBuf>, _) =
            (replay.paths.iter().cloned()).partition(|path| is_pipe(path));
        let settings = replay.span_settings();
        let mut merge = Merge {
            discovery: (!paths.is_empty()).then(|| Discovery::new(paths)),
            flags: replay.time.clone(),
            settings: replay.salt().to_bytes(),
            logs: BTreeMap::new(),
            next_number: 0,
            shared: SharedEvidence::default(),
            assembler: Resumable::new(replay.time.rules, None),
            observers: (
                RequestsLayout::new(SpanWriter::new(sink, settings)),
                Measures::new(replay.time.rules),
            ),
            newest: None,
            untimed_since: None,
            skips_requests: false,
            accounts: Accounts::default(),
        };
        match saved {
            Some(saved) if saved.settings == merge.settings => merge.restore(saved, now),
            Some(_) => tracing::warn!(
                "the checkpoint is for another --year, --timezone or --rules: reading from the oldest byte"
            ),
            None => {}
        }
        for path in pipes {
            let name = LogName::of(&path);
            if !merge.logs.contains_key(&name) {
                merge.add(
                    name,
                    &Origin::default(),
                    Source::Pipe(Pipe::open(&path)),
                    now,
                );
            }
        }
        merge
    }

    pub fn sink(&mut self) -> &mut S {
        &mut self.observers.0.writer.sink
    }

    pub fn measures(&self) -> Measures {
        self.observers.1.clone()
    }

    pub fn into_sink(self) -> S {
        self.observers.0.writer.sink
    }

    /// Those that have appeared since the last call.
    pub fn take_causes(&mut self) -> Vec<Appeared> {
        std::mem::take(&mut self.observers.0.causes)
    }

    pub fn log_time(&self) -> Nanos {
        self.newest
            .map_or(0, |(logged, _)| logged)
            .max(self.assembler.now())
    }

    pub fn logs(&self) -> usize {
        self.logs.len()
    }

    /// Looks for new logs, and makes the next steps look for new bytes.
    pub fn poll(&mut self, now: Nanos) {
        (self.logs).retain(|_, log| !(log.is_closed && log.queue().is_empty()));
        (self.logs.values_mut()).for_each(|log| log.is_at_end = false);
        let Some(scan) = self.discovery.as_mut().map(Discovery::scan) else {
            return;
        };
        for unreadable in scan.unreadable {
            self.accounts.unreadable(unreadable, now);
        }
        for (name, origin) in scan.logs {
            if !self.logs.contains_key(&name) {
                let tail = Tail::new(name.clone(), None);
                self.add(name, &origin, Source::Files(Box::new(tail)), now);
            }
        }
    }

    /// Does a bounded amount of work, and returns whether more is ready.
    pub fn step(&mut self, clock: &impl Fn() -> Nanos) -> bool {
        let mut work = 0;
        while work < STEP {
            let is_full = self.is_full();
            if self.read(is_full, clock) {
                work += READ_COST;
            } else if self.date(clock(), is_full) || self.release(is_full) {
                work += 1;
            } else {
                self.follow_clock();
                let complete_at = self.complete_at(clock());
                if self
                    .untimed_since
                    .take_if(|since| *since + UNTIMED_WAIT <= complete_at)
                    .is_some()
                {
                    self.assembler
                        .look_at_untimed(&mut self.observers, &mut self.accounts.tally);
                }
                return false;
            }
        }
        // A checkpoint cannot stand between two events of one time.
        while self.head().is_some_and(|head| self.is_late(head)) {
            self.hand_on();
        }
        true
    }

    /// When every log had last been read to its end.
    pub fn complete_at(&self, now: Nanos) -> Nanos {
        let ends = self.logs.values().map(Log::complete_at);
        ends.min().unwrap_or(now)
    }

    pub fn holds_events(&self) -> bool {
        (self.logs.values()).any(|log| log.is_undated() || !log.queue().is_empty())
    }

    /// Only pipes can end.
    pub fn has_ended(&self) -> bool {
        self.discovery.is_none() && self.logs.values().all(|log| log.is_closed)
    }

    /// Says which logs hold bytes that were written by `stopped` and will not be read in this run.
    /// It may open the next file of a log, so a checkpoint comes first.
    pub fn tell_backlogs(&mut self, stopped: Nanos, now: Nanos, has_checkpoint: bool) {
        for (name, log) in &mut self.logs {
            if !has_checkpoint {
                log.finish_record(now, &mut self.shared, &mut self.accounts);
            }
            if log.is_behind(stopped) {
                self.accounts.stopped_in_backlog(&name.name, has_checkpoint);
            }
        }
    }

    /// Whether one of the user's paths has not existed at any time.
    pub fn misses_path(&self) -> bool {
        self.discovery.as_ref().is_some_and(Discovery::misses_path)
    }

    /// Ends every log where it has been read to, and closes all that is open.
    pub fn finish(&mut self) {
        for log in self.logs.values_mut() {
            log.close(&mut self.shared, &mut self.accounts);
        }
        while self.hand_on() {}
        self.assembler.finish(&mut self.observers);
        self.assembler
            .look_at_untimed(&mut self.observers, &mut self.accounts.tally);
    }

    /// A checkpoint that holds once every span written so far has been acknowledged. There is none
    /// while an event up to the assembly's time is still to be handed on.
    pub fn save(&mut self) -> Option<Checkpoint> {
        // Lines with no time are not saved, so they are waited for, except in a backlog.
        if self.assembler.is_suspended()
            || self.untimed_since.is_some() && self.head().is_none()
            || self.logs.values().any(Log::is_undated)
            || self.head().is_some_and(|head| self.is_late(head))
        {
            return None;
        }
        let progress = Overlap {
            bytes: 0,
            ends_a_record: false,
            handled_through: self.assembler.now(),
            waiting_since: self.assembler.waiting_since(),
        };
        let logs = self.logs.iter_mut().map(|(name, log)| proto::Log {
            folder: name.folder.as_os_str().as_bytes().to_vec(),
            name: name.name.clone(),
            rank: name.rank as u32,
            ..log.save(progress)
        });
        Some(Checkpoint {
            settings: self.settings.clone(),
            logs: logs.collect(),
            evidence: Some(self.shared.save()),
            assembly: Some(self.assembler.save()),
            linkable: self.observers.0.save(),
        })
    }

    fn restore(&mut self, saved: Checkpoint, now: Nanos) {
        let found = self.discovery.as_mut().map(Discovery::scan);
        let found = found.unwrap_or_default().logs;
        for log in saved.logs {
            self.next_number = self.next_number.max(log.number.wrapping_add(1));
            let name = LogName {
                rank: log.rank as usize,
                name: log.name.clone(),
                folder: OsString::from_vec(log.folder.clone()).into(),
            };
            let is_no_longer_named = !found.contains_key(&name) && has_live_file(&name);
            if !is_no_longer_named {
                let tail = Tail::new(name.clone(), log.cursor.clone());
                let log = Log::new(Source::Files(Box::new(tail)), log, self.flags.clone(), now);
                self.logs.insert(name, log);
            }
        }
        let assembly = saved.assembly.unwrap_or_default();

        self.newest = (assembly.now != 0).then_some((assembly.now, now));
        self.assembler = Resumable::new(self.flags.rules, Some(assembly));
        self.shared = SharedEvidence::restore(&saved.evidence.unwrap_or_default());
        self.observers.0.restore(saved.linkable);
    }

    fn add(&mut self, name: LogName, origin: &Origin, source: Source, now: Nanos) {
        let shown = Harmless(&name.name);
        if self.logs.len() >= LOGS {
            let cause = std::io::Error::other(format!("the limit is {LOGS} logs"));
            self.accounts.has_left_out_logs = true;
            return self.accounts.unreadable(
                Unreadable {
                    path: name.name.into(),
                    cause,
                },
                now,
            );
        }
        tracing::info!(log = %shown, "following");
        let fresh = proto::Log {
            name: name.name.clone(),
            origin: Some(origin.into()),
            number: self.next_number,
            lacks_line_feeds: true,
            ..proto::Log::default()
        };
        self.next_number = self.next_number.wrapping_add(1);
        let mut log = Log::new(source, fresh, self.flags.clone(), now);
        log.skips_requests = self.skips_requests;
        self.logs.insert(name, log);
    }

    fn is_full(&self) -> bool {
        let total = |size: fn(&Log) -> usize| self.logs.values().map(size).sum::<usize>();
        total(|log| log.queue().len()) >= QUEUED_EVENTS
            || total(|log| log.queued_bytes) >= QUEUED_BYTES
    }

    fn head(&self) -> Option<&Queued> {
        let fronts = self.logs.values().filter_map(|log| log.queue().front());
        fronts.min_by_key(|front| front.order())
    }

    /// Whether the assembly has passed its time, so that waiting cannot put it in order.
    fn is_late(&self, queued: &Queued) -> bool {
        !self.assembler.is_suspended()
            && (queued.recalled_since.is_some() || queued.event.logged <= self.assembler.now())
    }

    /// Reads from the log that is furthest behind. With a full queue, only a log that may still
    /// hold the next event is read.
    fn read(&mut self, is_full: bool, clock: &impl Fn() -> Nanos) -> bool {
        let last_queued = |log: &Log| log.queue().back().map(Queued::order);
        let (is_fresh, next) = self.head().map_or((true, Nanos::MAX), Queued::order);
        let may_hold_next = |log: &Log| {
            let is_short = log.queue().len() < SAMPLE && log.queued_bytes < QUEUED_BYTES / 8;
            (is_short && last_queued(log) < Some((is_fresh, next.saturating_add(HOLD))))
                || (is_fresh && log.is_recalling())
        };
        let wanted = (self.logs.values_mut())
            .filter(|log| log.can_read() && (!is_full || may_hold_next(log)));
        let Some(log) = wanted.min_by_key(|log| last_queued(log)) else {
            return false;
        };
        log.read(clock(), &mut self.shared, &mut self.accounts);
        if !self.accounts.tally.untimed_faults.is_empty() {
            self.untimed_since.get_or_insert(clock());
        }
        true
    }

    /// One log may hold the year or zone that another lacks, so all are read before any is dated.
    fn date(&mut self, now: Nanos, is_urgent: bool) -> bool {
        (self.logs.values_mut())
            .any(|log| log.date(now, is_urgent, &self.shared, &mut self.accounts))
    }

    fn release(&mut self, is_full: bool) -> bool {
        if self.head().is_none_or(|head| head.recalled_since.is_none()) {
            self.assembler
                .resume(&mut self.observers, &mut self.accounts.tally);
        }
        let Some(head) = self.head() else {
            return false;
        };
        let complete_at = self.complete_at(Nanos::MIN);
        let has_waited = |queued: &Queued, time| queued.written.saturating_add(time) <= complete_at;
        // A log whose clock is ahead must not wait for ever behind the others.
        let mut fronts = self.logs.values().filter_map(|log| log.queue().front());
        let is_ready = is_full
            || head.recalled_since.is_some()
            || self.is_late(head)
            || has_waited(head, HOLD)
            || fronts.any(|front| has_waited(front, 2 * HOLD));
        is_ready && self.hand_on()
    }

    fn hand_on(&mut self) -> bool {
        let mut logs = Vec::from_iter(self.logs.values_mut().filter(|log| !log.queue().is_empty()));
        let all = 0..logs.len();
        let first = all
            .clone()
            .min_by_key(|&index| logs[index].queue().front().map(Queued::order));
        let Some((
            Queued {
                event,
                written,
                recalled_since,
            },
            own,
        )) = first.and_then(|own| Some((logs[own].pop()?, own)))
        else {
            return false;
        };
        let Some(event) = step::admit(
            event,
            &mut logs,
            own,
            all.clone(),
            all,
            &mut self.accounts.tally,
        ) else {
            return true;
        };
        self.accounts.add_event(&event);
        let (logged, before) = (event.logged, self.assembler.now());
        if logged < before
            && recalled_since.is_none()
            && (event.content.is_counted() || matches!(event.content, Content::Load(_)))
        {
            self.accounts.add_late(&event.position);
        }
        let tally = &mut self.accounts.tally;
        match recalled_since {
            Some(since) => (self.assembler).recall(event, since, &mut self.observers, tally),
            None => self.assembler.push(event, &mut self.observers, tally),
        }
        let has_stepped_back = self.assembler.now() < before;
        if has_stepped_back {
            (self.logs.values_mut()).for_each(|log| log.step_back(logged));
        }
        if has_stepped_back || self.newest.is_none_or(|(newest, _)| logged >= newest) {
            self.newest = Some((logged, written));
        }
        true
    }

    /// Every log is at its end, so log time has gone on for as long as they have been silent.
    fn follow_clock(&mut self) {
        let Some((logged, written)) = self.newest else {
            return;
        };
        let silence = self.complete_at(written).saturating_sub(written);
        let next = self.head().map_or(Nanos::MAX, |head| head.event.logged);
        let now = logged.saturating_add(silence).saturating_sub(HOLD);
        self.assembler
            .advance(now.min(next - 1), &mut self.observers);
    }
}

fn has_live_file(name: &LogName) -> bool {
    (Lister::new(name.clone()).parts())
        .is_ok_and(|parts| parts.iter().any(|part| part.age == Age::Live))
}

impl step::ReadAhead for &mut Log {
    fn events(&mut self) -> impl Iterator<Item = &mut Event> {
        Log::events(self)
    }
}
