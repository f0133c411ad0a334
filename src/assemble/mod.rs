//! Events in time order into findings. It has no clock of its own: time is what it is told.

mod boot;
mod chapter;
mod duplicates;
mod episode;
mod incident;
mod join;
mod phases;
mod resume;
mod stall;

use boot::{BootChange, Boots};
use chapter::Chapters;
use duplicates::Duplicates;
use episode::Episodes;
use incident::Incidents;
pub(crate) use resume::Resumable;

use crate::model::event::{Content, Event};
use crate::model::finding::{Observer, Relation, Slow};
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos};

/// An event this far behind is from another stretch of log, and cannot be fitted in.
const LATE: Nanos = MINUTE;

#[derive(Default)]
pub(crate) struct Assembler {
    duplicates: Duplicates,
    episodes: Episodes,
    boots: Boots,
    incidents: Incidents,
    chapters: Chapters,
    now: Nanos,
}

impl Assembler {
    pub fn push(&mut self, mut event: Event, observer: &mut impl Observer, tally: &mut Tally) {
        if self.duplicates.is_copy(&mut event) {
            return tally.count_copy();
        }
        if event.logged < self.now - LATE {
            if event.content == Content::Heard {
                return;
            }
            tally.note(Problem::OutOfOrder, &event.position);
            self.finish(observer);
        }
        self.advance(event.logged, observer);
        self.chapters.hear(event.logged);
        match event.content {
            Content::Heard => {}
            Content::Note(ref note) => {
                let is_in_boot = self.boots.note(&event, note, tally);
                self.report_boots(observer);
                self.chapters.note(&event, note, tally);
                let is_settling = self.chapters.is_settling(event.logged);
                self.incidents
                    .note(&event, note, is_in_boot, is_settling, tally);
            }
            Content::Operation(operation) => {
                let Event {
                    id,
                    logged,
                    started: start,
                    process,
                    position,
                    ..
                } = event;
                let waits = join::may_have_parent(&operation, &process);
                let slow = Slow {
                    id,
                    start,
                    logged,
                    process,
                    position,
                    is_stream: operation.is_stream(),
                    operation,
                    relation: Relation::Alone,
                    waits,
                };
                observer.arrived(&slow);
                self.episodes
                    .push(slow, self.is_chapter_open(), observer, tally);
            }
        }
    }

    /// Reports whatever no event logged from `now` on could change.
    pub fn advance(&mut self, now: Nanos, observer: &mut impl Observer) {
        self.now = self.now.max(now);
        self.release(self.now, observer);
    }

    /// Reports everything, as at the end of the log.
    pub fn finish(&mut self, observer: &mut impl Observer) {
        self.release(Nanos::MAX, observer);
        observer.drained();
        self.now = 0;
    }

    fn release(&mut self, now: Nanos, observer: &mut impl Observer) {
        self.episodes.advance(now, self.is_chapter_open(), observer);
        self.boots.advance(now);
        self.report_boots(observer);
        // An incident must not reach across the end of settling, or it would fit nowhere.
        let until = if self.chapters.stops_settling(now) {
            Nanos::MAX
        } else {
            now
        };
        self.incidents
            .advance(until, self.is_chapter_open(), observer);
        self.chapters.advance(now, observer);
    }

    fn report_boots(&mut self, observer: &mut impl Observer) {
        for change in std::mem::take(&mut self.boots.changes) {
            match change {
                BootChange::Opened {
                    process,
                    start,
                    beside,
                } => self.chapters.open(process, start, &beside),
                BootChange::Closed(boot) => {
                    if boot.component.serves_api() {
                        self.incidents.advance(Nanos::MAX, true, observer);
                    }
                    observer.boot(&boot);
                    self.chapters.close(*boot);
                }
            }
        }
    }

    fn is_chapter_open(&self) -> bool {
        self.chapters.is_open() || self.boots.is_open()
    }
}
