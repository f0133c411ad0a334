//! One followed log: its bytes through a pipeline, into a queue of events in time order.

mod restart;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use super::accounts::Accounts;
use super::bookmarks::{Bookmark, Bookmarks};
use super::clock::{nanos, wall_time};
use super::extent::Extent;
use super::source::Source;
use super::supply::{Break, Supply};
use crate::model::event::{Content, Event};
use crate::model::limits::{READ_AHEAD, WAITING_BYTES};
use crate::model::operation::Side;
use crate::model::origin::{Origin, Place};
use crate::model::saved::proto::{self, Overlap};
use crate::model::tally::Tally;
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::parse::clock::{SharedEvidence, TimeFlags};
use crate::pipeline::{LogIdentity, Pipeline};

/// After this silence, a block in a format with no last line is whole.
const PAUSE: Nanos = SECOND;
/// After this silence, any other block is taken to be cut short.
const SILENCE: Nanos = 30 * SECOND;
/// After this, a line with no newline is whole: later, it would miss the join that waits for it.
const UNTERMINATED: Nanos = 45 * SECOND;
/// A log that has had no file for this long is forgotten.
const GONE: Nanos = 10 * MINUTE;
/// A log that was not at its end for this long may have had files that were never listed.
const LONG_ABSENCE: Nanos = 10 * SECOND;
/// The first records wait this long for a line or a log that tells their year and zone.
const DATE_WAIT: Nanos = SECOND;
/// Records enough to judge a container runtime's stamps by, or to restore their order.
pub(super) const SAMPLE: usize = 256;

/// An event that waits for its turn.
pub(super) struct Queued {
    pub event: Event,
    /// When it was written at the latest, on the follower's clock.
    pub written: Nanos,
    /// Set if this operation was waiting for its join at the checkpoint, and is read again: the
    /// time of the oldest one that was waiting.
    pub recalled_since: Option<Nanos>,
}

impl Queued {
    pub fn order(&self) -> (bool, Nanos) {
        (self.recalled_since.is_none(), self.event.logged)
    }
}

/// Whether the first records have been put on the time line.
#[derive(Clone, Copy, PartialEq)]
enum Dating {
    NoRecords,
    Waiting {
        first_written: Nanos,
        bytes: usize,
        has_enough: bool,
    },
    Done,
}

pub(super) struct Log {
    pub number: u32,
    name: String,
    origin: Origin,
    source: Source,
    pipeline: Pipeline,
    dating: Dating,
    queue: VecDeque<Queued>,
    pub queued_bytes: usize,
    /// Bytes consumed in this run of `follow`.
    offset: u64,
    bookmarks: Bookmarks,
    /// The bytes ahead that the run before the checkpoint had already read.
    overlap: Option<Overlap>,
    extent: Extent,
    /// Whether the files of the checkpoint are still to be looked for.
    is_resuming: bool,
    /// The processes to begin the next file with, since the files with their first lines are gone.
    skipped_to: Option<proto::Reading>,
    /// Whether this poll has met its end.
    pub is_at_end: bool,
    pub is_closed: bool,
    pub skips_requests: bool,
    /// Whether no line feed has been read yet, so that a carriage return ends a line.
    lacks_line_feeds: bool,
    last_at_end: Option<Nanos>,
    last_written: Nanos,
    last_present: Nanos,
}

impl Log {
    pub fn new(source: Source, saved: proto::Log, flags: TimeFlags, now: Nanos) -> Log {
        let origin = Origin::from(saved.origin.unwrap_or_default());
        let identity = LogIdentity {
            input: saved.number,
            first_place: Place {
                file: saved.name.as_str().into(),
                line: 1,
            },
            origin: origin.clone(),
            file_time: wall_time(Duration::ZERO),
        };
        let mut pipeline = Pipeline::new(identity, flags);
        let mut dating = Dating::NoRecords;
        if let Some(reading) = &saved.reading {
            pipeline.restore(reading);
            if (reading.calendar.as_ref()).is_some_and(|calendar| calendar.last_time != 0) {
                dating = Dating::Done;
            }
        }
        Log {
            number: saved.number,
            name: saved.name,
            origin,
            source,
            pipeline,
            dating,
            queue: VecDeque::new(),
            queued_bytes: 0,
            offset: 0,
            bookmarks: Bookmarks::new(Bookmark {
                offset: 0,
                cursor: saved.cursor,
                reading: saved.reading,
            }),
            overlap: saved.overlap.filter(|overlap| overlap.bytes > 0),
            is_resuming: saved.extent.is_some(),
            skipped_to: None,
            extent: Extent::new(saved.extent),
            is_at_end: false,
            is_closed: false,
            skips_requests: false,
            lacks_line_feeds: saved.lacks_line_feeds,
            last_at_end: None,
            last_written: now,
            last_present: now,
        }
    }

    /// Reads one buffer, or finds that there is nothing to read.
    pub fn read(&mut self, now: Nanos, shared: &mut SharedEvidence, accounts: &mut Accounts) {
        if !self.is_resuming {
            self.correct_overlap(accounts);
            let is_due = self.dating == Dating::Done && self.bookmarks.is_due(self.offset, now);
            self.read_buffer(is_due, now, shared, accounts);
        } else if let Err(unreadable) = self.resume(now, shared, accounts) {
            self.reach_end(now);
            accounts.unreadable(unreadable, now);
        }
    }

    fn set_overlap(&mut self, bytes: u64) {
        let overlap = self.overlap.filter(|_| bytes > 0);
        self.overlap = overlap.map(|overlap| Overlap { bytes, ..overlap });
        self.extent.inherited.take_if(|_| self.overlap.is_none());
    }

    /// With `stops_early`, it takes bytes only up to the first place between records.
    fn read_buffer(
        &mut self,
        stops_early: bool,
        now: Nanos,
        shared: &mut SharedEvidence,
        accounts: &mut Accounts,
    ) {
        let waiting = self.pipeline.waiting();
        let mut length = 0;
        match self.source.fill() {
            Ok(Supply::Bytes { bytes, age, moved }) => {
                // A file's time may come from another machine's clock.
                let written = now.saturating_sub(nanos(age));
                self.last_written = written.max(self.last_at_end.unwrap_or(Nanos::MIN));
                self.pipeline.set_file_time(wall_time(age));
                if let Some((place, kind)) = moved {
                    self.overlap.take_if(|_| kind == Break::Gap);
                    if kind == Break::Gap {
                        accounts.gap(&self.name, Some(&place));
                    }
                    enter_file(&mut self.pipeline, place, kind, &mut accounts.tally);
                    if let Some(reading) = self.skipped_to.take() {
                        self.pipeline.restore(&reading);
                    }
                    self.extent.enter_file(self.pipeline.waiting());
                    self.extent.before_file = Some(proto::Reading {
                        calendar: None,
                        ..self.pipeline.save()
                    });
                }
                let known = self.overlap.map_or(u64::MAX, |overlap| overlap.bytes);
                let mut bytes = Cow::from(&bytes[..known.min(bytes.len() as u64) as usize]);
                self.lacks_line_feeds = self.lacks_line_feeds && !bytes.contains(&b'\n');
                if self.lacks_line_feeds {
                    bytes
                        .to_mut()
                        .iter_mut()
                        .filter(|byte| **byte == b'\r')
                        .for_each(|byte| *byte = b'\n');
                }
                let untimed = accounts.tally.untimed_faults.len();
                length = feed(&mut self.pipeline, &bytes, stops_early, &mut accounts.tally);
                let is_last =
                    |overlap: Overlap| overlap.ends_a_record && overlap.bytes == length as u64;
                if self.overlap.is_some_and(is_last) && !self.pipeline.is_between_records() {
                    self.pipeline.end_run(&mut accounts.tally);
                }
                if self.overlap.is_some() {
                    // The run before has told them.
                    accounts.tally.untimed_faults.truncate(untimed);
                }
                self.source.consume(length);
                if self.extent.oldest.is_none() {
                    self.extent.oldest = self.source.cursor();
                }
            }
            Ok(Supply::Moving) => return,
            Ok(Supply::Nothing) => self.wait_at_end(now, shared, accounts),
            Ok(Supply::Closed) => {
                self.reach_end(now);
                self.close(shared, accounts);
            }
            Err(unreadable) => {
                self.reach_end(now);
                accounts.unreadable(unreadable, now);
            }
        }
        self.offset += length as u64;
        accounts.bytes += length as u64;
        self.take_records(waiting, shared, accounts);
        self.set_overlap(
            self.overlap
                .map_or(0, |overlap| overlap.bytes - length as u64),
        );
        self.bookmark(now);
    }

    /// Takes the log to have ended.
    pub fn close(&mut self, shared: &mut SharedEvidence, accounts: &mut Accounts) {
        if !std::mem::replace(&mut self.is_closed, true) {
            self.overlap = None;
            self.pipeline.finish(&mut accounts.tally);
            self.pipeline.share_evidence(shared);
            self.queue_events(shared, accounts);
        }
    }

    /// Dates the first records, unless it is worth waiting for better evidence.
    pub fn date(
        &mut self,
        now: Nanos,
        is_urgent: bool,
        shared: &SharedEvidence,
        accounts: &mut Accounts,
    ) -> bool {
        let is_due = matches!(self.dating, Dating::Waiting { first_written, has_enough, .. }
            if is_urgent || has_enough || now >= first_written + DATE_WAIT);
        if is_due {
            self.queue_events(shared, accounts);
        }
        is_due
    }

    pub fn can_read(&self) -> bool {
        !self.is_at_end
            && !matches!(
                self.dating,
                Dating::Waiting {
                    has_enough: true,
                    ..
                }
            )
    }

    pub fn is_undated(&self) -> bool {
        matches!(self.dating, Dating::Waiting { .. })
    }

    pub fn is_recalling(&self) -> bool {
        self.overlap.is_some() && !self.is_at_end
    }

    /// Every event written before this moment has been queued.
    pub fn complete_at(&self) -> Nanos {
        match self.dating {
            Dating::Waiting { first_written, .. } => first_written,
            _ => self.last_at_end.unwrap_or(Nanos::MIN),
        }
    }

    pub fn queue(&self) -> &VecDeque<Queued> {
        &self.queue
    }

    pub fn events(&mut self) -> impl Iterator<Item = &mut Event> {
        self.queue.iter_mut().map(|queued| &mut queued.event)
    }

    pub fn pop(&mut self) -> Option<Queued> {
        let queued = self.queue.pop_front()?;
        self.queued_bytes -= queued.event.content.text_bytes();
        Some(queued)
    }

    /// The assembly has begun afresh at `now`, and needs none of the events handed on before.
    pub fn step_back(&mut self, now: Nanos) {
        let queued = self.queue.iter().map(|queued| queued.event.logged);
        let latest = queued.fold(now, Nanos::max);
        self.bookmarks.cap(latest);
        self.extent.cap(latest);
    }

    /// `progress` says up to which log time events were handled, and since when some still wait.
    pub fn save(&mut self, progress: Overlap) -> proto::Log {
        self.bookmarks.release(progress.waiting_since);
        let first = &self.bookmarks.first;
        // A log that could not be read again yet stays where the earlier run left it.
        let overlap = self.overlap.unwrap_or(Overlap {
            ends_a_record: self.pipeline.is_between_records(),
            ..progress
        });
        let extent = (self.source.tail()).and_then(|tail| self.extent.save(tail, progress));
        proto::Log {
            extent,
            origin: Some((&self.origin).into()),
            number: self.number,
            lacks_line_feeds: self.lacks_line_feeds,
            cursor: first.cursor.clone(),
            reading: first.reading.clone(),
            overlap: Some(Overlap {
                bytes: overlap.bytes + self.offset - first.offset,
                ..overlap
            }),
            ..proto::Log::default()
        }
    }

    /// Timers run only here, at the end of the log, so a slow back end never splits a block.
    fn wait_at_end(&mut self, now: Nanos, shared: &mut SharedEvidence, accounts: &mut Accounts) {
        let was_away = now - self.last_at_end.unwrap_or(self.last_present) >= LONG_ABSENCE;
        self.reach_end(now);
        if let Some(tail) = self.source.tail().filter(|tail| tail.is_missing()) {
            if tail.has_lost_files(was_away) {
                accounts.gap(&self.name, None);
            }
        } else {
            self.last_present = now;
            // An overlap that is left at the end means that the file has shrunk, as after a power cut.
            self.overlap = None;
        }
        let silence = now.saturating_sub(self.last_written);
        if silence >= UNTERMINATED {
            self.pipeline.end_run(&mut accounts.tally);
        } else if silence >= SILENCE {
            self.pipeline.give_up_blocks(&mut accounts.tally);
        }
        if silence >= PAUSE {
            self.pipeline.pause(&mut accounts.tally);
        }
        self.close_if_gone(now, shared, accounts);
    }

    fn close_if_gone(&mut self, now: Nanos, shared: &mut SharedEvidence, accounts: &mut Accounts) {
        if now - self.last_present >= GONE {
            self.close(shared, accounts);
        }
    }

    fn reach_end(&mut self, now: Nanos) {
        (self.is_at_end, self.last_at_end) = (true, Some(now));
    }

    /// Queues the pipeline's new records, or holds a log's first ones until they can be dated.
    /// `earlier` is how many it held before this read.
    fn take_records(
        &mut self,
        earlier: usize,
        shared: &mut SharedEvidence,
        accounts: &mut Accounts,
    ) {
        let waiting = self.pipeline.waiting();
        if waiting <= earlier {
            return;
        }
        self.pipeline.share_evidence(shared);
        let (first_written, bytes) = match self.dating {
            Dating::NoRecords if self.overlap.is_none() => (self.last_written, 0),
            Dating::Waiting {
                first_written,
                bytes,
                ..
            } => (first_written, bytes),
            _ => return self.queue_events(shared, accounts),
        };
        let bytes = bytes + self.pipeline.text_bytes_from(earlier);
        self.dating = Dating::Waiting {
            first_written,
            bytes,
            has_enough: waiting >= READ_AHEAD
                || bytes >= WAITING_BYTES / 4
                || (waiting >= SAMPLE && self.pipeline.has_found_date()),
        };
    }

    fn queue_events(&mut self, shared: &SharedEvidence, accounts: &mut Accounts) {
        self.dating = Dating::Done;
        let events: Vec<_> = self.pipeline.settle(shared, &mut accounts.tally).collect();
        for event in events {
            self.extent.add_event(&event);
            let known = (self.overlap).filter(|overlap| event.logged <= overlap.handled_through);
            let recalled_since = known.map(|overlap| overlap.waiting_since);
            let is_operation = matches!(event.content, Content::Operation(_));
            let is_skipped = self.skips_requests
                && match &event.content {
                    Content::Operation(operation) => operation.kind.side() == Side::Kubernetes,
                    other => matches!(other, Content::Load(_)),
                };
            if is_skipped
                || recalled_since.is_some_and(|since| !is_operation || event.logged < since)
            {
                continue;
            }
            self.bookmarks.add_event(event.logged);
            self.queued_bytes += event.content.text_bytes();
            let queued = Queued {
                event,
                written: self.last_written,
                recalled_since,
            };
            let place = (self.queue).partition_point(|other| other.order() <= queued.order());
            self.queue.insert(place, queued);
        }
    }

    fn bookmark(&mut self, now: Nanos) {
        if self.bookmarks.is_due(self.offset, now)
            && !self.is_undated()
            && self.pipeline.is_between_records()
        {
            let bookmark = Bookmark {
                offset: self.offset,
                cursor: self.source.cursor(),
                reading: Some(self.pipeline.save()),
            };
            self.bookmarks.add(bookmark, now);
        }
    }
}

fn enter_file(pipeline: &mut Pipeline, place: Place, kind: Break, tally: &mut Tally) {
    match kind {
        Break::None => {}
        Break::Restart => pipeline.end_run(tally),
        Break::Gap | Break::Skip => pipeline.skip_to(place.clone(), tally),
    }
    pipeline.push(b"", Some(place), tally);
}

/// Returns how many bytes it took: all, or those up to the first place between records.
fn feed(pipeline: &mut Pipeline, bytes: &[u8], stops_early: bool, tally: &mut Tally) -> usize {
    if !stops_early {
        pipeline.push(bytes, None, tally);
        return bytes.len();
    }
    let mut length = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        pipeline.push(line, None, tally);
        length += line.len();
        if pipeline.is_between_records() {
            break;
        }
    }
    length
}
