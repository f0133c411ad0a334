//! Reads all the logs of one cluster at once, and hands their events on in time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::queue::Queue;
use super::{copies, step};
use crate::assemble::Assembler;
use crate::input::{InputError, Plan, Source, SourceReader};
use crate::model::cause::Diagnosis;
use crate::model::event::Event;
use crate::model::limits::{READ_AHEAD, WAITING_BYTES};
use crate::model::observer::Observer;
use crate::model::order::Order;
use crate::model::origin::{Place, Position};
use crate::model::process::Membership;
use crate::model::tally::{Accounts, Problem};
use crate::model::time::{DAY, HOUR, Nanos};
use crate::parse::clock::{SharedEvidence, TimeFlags};
use crate::parse::objects::ObjectLog;
use crate::pipeline::{LogIdentity, Pipeline};
use crate::rules::Rules;
use crate::rules::membership;

/// However many logs there are, each is read this many records ahead.
const LEAST_READ_AHEAD: usize = 256;

/// Told how many bytes have been read in all. It can stop the replay.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

struct Log {
    name: Arc<str>,
    is_named: bool,
    /// None at its end.
    reader: Option<SourceReader>,
    pipeline: Pipeline,
    has_records: bool,
    /// The first and last moments of the cluster's own events in it.
    range: Option<(Nanos, Nanos)>,
    events: Queue,
    /// Reading goes on when no more than this many events are left.
    reserve: usize,
    read_ahead: usize,
}

struct Merge<'a> {
    rules: &'static Rules,
    accounts: Accounts,
    shared: SharedEvidence,

    bytes_read: u64,
    progress: Progress<'a>,
}

pub(crate) fn run(
    plan: Plan,
    flags: &TimeFlags,
    observer: &mut dyn Observer,
    progress: Progress<'_>,
) -> Accounts {
    let failures = plan.failures.into_iter().map(Into::into).collect();
    let mut merge = Merge {
        rules: flags.rules,
        accounts: Accounts {
            failures,
            passed_over: plan.passed_over,
            ..Accounts::default()
        },
        shared: SharedEvidence::default(),
        bytes_read: 0,
        progress,
    };
    let own = plan
        .sources
        .iter()
        .filter(|one| !membership::is_workload(flags.rules, &one.origin));
    for file in own.flat_map(|source| source.after_missing_runs.clone()) {
        let (place, preceding) = (Place { file, line: 1 }, 0);
        (merge.accounts.tally).note(Problem::MissingRun, &Position { place, preceding });
    }
    let mut objects = ObjectLog::new(
        flags.rules,
        plan.sources.len() as u32,
        plan.objects,
        &mut merge.accounts.tally,
    );
    let (now, saved) = (crate::input::now(), objects.range());
    let mut logs: Vec<Log> = (0..)
        .zip(plan.sources)
        .map(|(input, source)| {
            Log::open(
                input,
                source,
                flags,
                now,
                saved.map(|(_, collected)| collected),
            )
        })
        .collect();
    logs.iter_mut()
        .for_each(|log| log.pipeline.replay(observer.is_prompt()));
    if observer.wants_excerpts() {
        logs.iter_mut().for_each(|log| log.pipeline.keep_excerpts());
    }
    merge.accounts.was_stopped = merge.all(&mut logs, &mut objects, observer).is_break();
    let mut periods = Vec::from_iter(logs.iter().filter_map(|log| log.range));
    periods.extend(saved.filter(|_| periods.is_empty()));
    periods.order();
    periods.dedup_by(|later, earlier| {
        let is_near = later.0 <= earlier.1 + HOUR;
        if is_near {
            earlier.1 = earlier.1.max(later.1);
        }
        is_near
    });
    merge.accounts.time_range = periods
        .first()
        .zip(periods.last())
        .map(|(first, last)| (first.0, last.1));
    merge.accounts.periods = periods;
    let is_empty = |log: &Log| log.is_named && !log.has_records && log.reader.is_none();
    merge.accounts.empty_inputs = logs
        .into_iter()
        .filter(is_empty)
        .map(|log| log.name.to_string())
        .collect();
    merge.accounts
}

impl Log {
    /// Objects that were `collected` with it date it better than a file that has been copied since.
    fn open(
        input: u32,
        source: Source,
        flags: &TimeFlags,
        now: Nanos,
        collected: Option<Nanos>,
    ) -> Log {
        let (name, is_named) = (source.name.clone(), source.named);
        let identity = LogIdentity {
            input,
            first_place: Place {
                file: name.clone(),
                line: 1,
            },
            origin: source.origin.clone(),
            file_time: crate::input::file_time(source.modified, now)
                .min(collected.map_or(Nanos::MAX, |time| time + 30 * DAY)),
        };
        let (reader, pipeline) = (Some(source.open()), Pipeline::new(identity, flags.clone()));
        Log {
            name,
            is_named,
            reader,
            pipeline,
            has_records: false,
            range: None,
            events: Queue::default(),
            reserve: 0,
            read_ahead: LEAST_READ_AHEAD,
        }
    }
}

impl step::ReadAhead for Log {
    fn events(&mut self) -> impl Iterator<Item = &mut Event> {
        self.events.iter_mut()
    }

    fn has_requests(&self) -> bool {
        self.pipeline.has_requests()
    }
}

impl Merge<'_> {
    fn all(
        &mut self,
        logs: &mut [Log],
        objects: &mut ObjectLog,
        observer: &mut dyn Observer,
    ) -> ControlFlow<()> {
        for log in logs.iter_mut() {
            self.read(log, LEAST_READ_AHEAD)?;
        }
        // The read-ahead goes to the cluster's logs that have more records.
        let has_cluster = self.shared.has_cluster;
        let is_long =
            |log: &&mut Log| log.reader.is_some() && (!has_cluster || log.pipeline.is_of_cluster());
        let long: Vec<_> = logs.iter_mut().filter(is_long).collect();
        let share = (READ_AHEAD / long.len().max(1)).max(LEAST_READ_AHEAD);
        long.into_iter().for_each(|log| log.read_ahead = share);
        // One log may hold the year or zone that another lacks, so all are read before any is dated.
        for log in logs.iter_mut() {
            self.read(log, log.read_ahead)?;
            if !log.pipeline.has_found_date() {
                self.read(log, READ_AHEAD)?;
            }
        }
        let mut next = BinaryHeap::new();
        for (index, log) in logs.iter_mut().enumerate() {
            self.settle(log);
            self.refill(log)?;
            next.extend(
                log.events
                    .first()
                    .map(|event| Reverse((event.logged, index))),
            );
        }
        let mut assembler = Assembler::new(self.rules, observer.is_prompt());
        loop {
            let turn = next.peek().map_or(Nanos::MAX, |Reverse((time, _))| *time);
            while let Some(event) = objects.pop_before(turn) {
                assembler.push(event, observer, &mut self.accounts.tally);
            }
            let Some(Reverse((_, index))) = next.pop() else {
                break;
            };
            if let Some(event) = logs[index].events.pop() {
                if event.process.membership == Membership::Cluster {
                    let range = &mut logs[index].range;
                    let (first, last) = range.get_or_insert((event.started, event.logged));
                    (*first, *last) = ((*first).min(event.started), (*last).max(event.logged));
                }
                let latest_copy = copies::latest_copy(&event);
                let earliest = next.iter().take(copies::COMPARED);
                let tied = earliest.filter(|Reverse((time, _))| *time <= latest_copy);
                let rivals = tied.map(|Reverse((_, other))| *other).chain([index]);
                if let Some(event) =
                    step::admit(event, logs, index, rivals, &mut self.accounts.tally)
                {
                    assembler.push(event, observer, &mut self.accounts.tally);
                }
            }
            let log = &mut logs[index];
            self.refill(log)?;
            next.extend(
                log.events
                    .first()
                    .map(|event| Reverse((event.logged, index))),
            );
        }
        assembler.finish(observer);
        observer.diagnosed(&Diagnosis {
            nodes: std::mem::take(&mut objects.nodes),
            ..assembler.diagnose(&mut self.accounts.tally)
        });
        ControlFlow::Continue(())
    }

    fn refill(&mut self, log: &mut Log) -> ControlFlow<()> {
        while log.reader.is_some() && log.events.len() <= log.reserve {
            self.read(log, log.read_ahead / 4)?;
            self.settle(log);
        }
        ControlFlow::Continue(())
    }

    /// Reads until `wanted` records wait, or they fill the memory allowed, or the log ends.
    fn read(&mut self, log: &mut Log, wanted: usize) -> ControlFlow<()> {
        let tally = &mut self.accounts.tally;
        let (records_before, mut held_bytes) = (tally.known(), 0);
        let pipeline = &mut log.pipeline;
        while let Some(reader) = &mut log.reader
            && pipeline.waiting() < wanted
            && held_bytes < WAITING_BYTES
        {
            let (bytes_before, waiting) = (reader.bytes_read(), pipeline.waiting());
            let mut has_ended = false;
            match reader.next_chunk() {
                Ok(Some(chunk)) => pipeline.push(chunk.bytes, chunk.begins, tally),
                Ok(None) => has_ended = true,
                Err(InputError::Damage { place, .. }) => {
                    tally.framed += 1;
                    tally.drop_record(
                        Problem::UnreadableRecord,
                        &Position {
                            place,
                            preceding: 0,
                        },
                    );
                }
                Err(error) => self.accounts.failures.push(error.into()),
            }
            held_bytes += pipeline.text_bytes_from(waiting);
            self.bytes_read += reader.bytes_read().saturating_sub(bytes_before);
            if has_ended {
                pipeline.finish(tally);
                log.reader = None;
            }
            (self.progress)(self.bytes_read)?;
        }
        log.has_records |= tally.known() > records_before;
        pipeline.share_evidence(&mut self.shared);
        ControlFlow::Continue(())
    }

    fn settle(&mut self, log: &mut Log) {
        let fresh = log.pipeline.settle(&self.shared, &mut self.accounts.tally);
        log.events.add(fresh);
        let affordable = log.events.affordable();
        log.reserve = affordable.map_or(log.read_ahead, |most| most.min(log.read_ahead));
    }
}
