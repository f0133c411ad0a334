//! Reads all the logs of one cluster at once, and hands their events on in time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard};

use super::queue::Queue;
use super::readers::{self, Progress, Reader, Readers};
use super::{copies, step};
use crate::assemble::Assembler;
use crate::input::{Plan, Source};
use crate::model::cause::Diagnosis;
use crate::model::event::Event;
use crate::model::limits::READ_AHEAD;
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
/// The read-ahead is topped up by this part of it at a time.
const BATCHES: usize = 8;

#[derive(Default)]
struct Log {
    has_ended: bool,
    /// The first and last moments of the cluster's own events in it.
    range: Option<(Nanos, Nanos)>,
    events: Queue,
    /// Reading goes on when no more than this many events are left.
    reserve: usize,
    read_ahead: usize,
}

struct Merge<'a, 'r> {
    rules: &'static Rules,
    accounts: &'a mut Accounts,
    shared: SharedEvidence,
    readers: Readers<'r>,
    /// The logs that have had an audit event or an httplog line, in order.
    with_requests: Vec<usize>,
}

pub(crate) fn run(
    plan: Plan,
    flags: &TimeFlags,
    observer: &mut dyn Observer,
    progress: Progress<'_>,
) -> Accounts {
    let failures = plan.failures.into_iter().map(Into::into).collect();
    let mut accounts = Accounts {
        failures,
        passed_over: plan.passed_over,
        ..Accounts::default()
    };
    let own = plan
        .sources
        .iter()
        .filter(|one| !membership::is_workload(flags.rules, &one.origin));
    for file in own.flat_map(|source| source.after_missing_runs.clone()) {
        let (place, preceding) = (Place { file, line: 1 }, 0);
        accounts
            .tally
            .note(Problem::MissingRun, &Position { place, preceding });
    }
    let mut objects = ObjectLog::new(
        flags.rules,
        plan.sources.len() as u32,
        plan.objects,
        &mut accounts.tally,
    );
    let (now, saved) = (crate::input::now(), objects.range());
    let named = |source: &Source| source.named.then(|| source.name.to_string());
    let names: Vec<_> = plan.sources.iter().map(named).collect();
    let open = |(input, source)| {
        let mut pipeline = pipeline(
            input,
            &source,
            flags,
            now,
            saved.map(|(_, collected)| collected),
        );
        pipeline.replay(observer.is_prompt());
        if observer.wants_excerpts() {
            pipeline.keep_excerpts();
        }
        Mutex::new(Reader::new(source, pipeline))
    };
    let all: Vec<_> = (0..).zip(plan.sources).map(open).collect();
    let mut logs: Vec<_> = all.iter().map(|_| Log::default()).collect();
    let helpers = plan.threads.min(all.len()).saturating_sub(1);
    let flow = readers::with_helpers(&all, helpers, progress, |readers| {
        let mut merge = Merge {
            rules: flags.rules,
            accounts: &mut accounts,
            shared: SharedEvidence::default(),
            readers,
            with_requests: Vec::new(),
        };
        merge.all(&mut logs, &mut objects, observer)
    });
    accounts.was_stopped = flow.is_break();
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
    accounts.time_range = periods
        .first()
        .zip(periods.last())
        .map(|(first, last)| (first.0, last.1));
    accounts.periods = periods;
    let is_empty = |reader: &Mutex<Reader>| {
        reader
            .lock()
            .is_ok_and(|one| flow.is_continue() && !one.has_records)
    };
    accounts.empty_inputs = (names.into_iter().zip(&all))
        .filter_map(|(name, reader)| name.filter(|_| is_empty(reader)))
        .collect();
    accounts
}

/// Objects that were `collected` with a log date it better than a file that has been copied since.
fn pipeline(
    input: u32,
    source: &Source,
    flags: &TimeFlags,
    now: Nanos,
    collected: Option<Nanos>,
) -> Pipeline {
    let identity = LogIdentity {
        input,
        first_place: Place {
            file: source.name.clone(),
            line: 1,
        },
        origin: source.origin.clone(),
        file_time: crate::input::file_time(source.modified, now)
            .min(collected.map_or(Nanos::MAX, |time| time + 30 * DAY)),
    };
    Pipeline::new(identity, flags.clone())
}

impl step::ReadAhead for Log {
    fn events(&mut self) -> impl Iterator<Item = &mut Event> {
        self.events.iter_mut()
    }
}

impl<'r> Merge<'_, 'r> {
    fn all(
        &mut self,
        logs: &mut [Log],
        objects: &mut ObjectLog,
        observer: &mut dyn Observer,
    ) -> ControlFlow<()> {
        let each = 0..logs.len();
        each.clone()
            .for_each(|index| self.readers.ask(index, LEAST_READ_AHEAD));
        let mut long = Vec::new();
        for (index, log) in logs.iter_mut().enumerate() {
            let reader = self.take(index, log)?;
            log.read_ahead = LEAST_READ_AHEAD;
            long.extend((!log.has_ended).then(|| (index, reader.pipeline.is_of_cluster())));
        }
        // The read-ahead goes to the cluster's logs that have more records.
        long.retain(|(_, is_of_cluster)| *is_of_cluster || !self.shared.has_cluster);
        for (index, _) in &long {
            logs[*index].read_ahead = (READ_AHEAD / long.len()).max(LEAST_READ_AHEAD);
        }
        // One log may hold the year or zone that another lacks, so all are read before any is dated.
        each.for_each(|index| self.readers.ask(index, logs[index].read_ahead));
        for (index, log) in logs.iter_mut().enumerate() {
            if !self.take(index, log)?.pipeline.has_found_date() {
                self.readers.ask(index, READ_AHEAD);
                drop(self.take(index, log)?);
            }
        }
        let mut next = BinaryHeap::new();
        for (index, log) in logs.iter_mut().enumerate() {
            self.settle(index, log)?;
            self.refill(index, log)?;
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
                if let Some(event) = step::admit(
                    event,
                    logs,
                    index,
                    rivals,
                    self.with_requests.iter().copied(),
                    &mut self.accounts.tally,
                ) {
                    assembler.push(event, observer, &mut self.accounts.tally);
                }
            }
            let log = &mut logs[index];
            self.refill(index, log)?;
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

    fn refill(&mut self, index: usize, log: &mut Log) -> ControlFlow<()> {
        while !log.has_ended && log.events.len() <= log.reserve {
            self.settle(index, log)?;
        }
        ControlFlow::Continue(())
    }

    fn take(&mut self, index: usize, log: &mut Log) -> ControlFlow<(), MutexGuard<'r, Reader>> {
        let reader = self.readers.take(index, self.accounts)?;
        reader.pipeline.share_evidence(&mut self.shared);
        log.has_ended = reader.has_ended();
        if reader.pipeline.has_requests()
            && let Err(at) = self.with_requests.binary_search(&index)
        {
            self.with_requests.insert(at, index);
        }
        ControlFlow::Continue(reader)
    }

    /// Makes events of the records that were asked for, and asks for the next.
    fn settle(&mut self, index: usize, log: &mut Log) -> ControlFlow<()> {
        let mut reader = self.take(index, log)?;
        log.events.add(
            reader
                .pipeline
                .settle(&self.shared, &mut self.accounts.tally),
        );
        drop(reader);
        let affordable = log.events.affordable();
        log.reserve = affordable.map_or(log.read_ahead, |most| most.min(log.read_ahead));
        self.readers.ask(index, log.read_ahead / BATCHES);
        ControlFlow::Continue(())
    }
}
