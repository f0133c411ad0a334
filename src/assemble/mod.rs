//! Events in time order into findings. It has no clock of its own: time is what it is told.

mod boot;
mod boot_window;
mod burst;
mod duplicates;
mod incident;
mod join;
mod phases;
mod resume;
mod stall;

use boot::{BootChange, Boots};
use boot_window::BootWindows;
use burst::Bursts;
use duplicates::Duplicates;
use incident::Incidents;
pub(crate) use resume::Resumable;

use crate::model::event::{Content, Event};
use crate::model::finding::{Observer, PlacedOperation, Relation};
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos};

/// An event this far behind is from another stretch of log, and cannot be fitted in.
const LATE: Nanos = MINUTE;

#[derive(Default)]
pub(crate) struct Assembler {
    duplicates: Duplicates,
    bursts: Bursts,
    boots: Boots,
    incidents: Incidents,
    windows: BootWindows,
    now: Nanos,
}

impl Assembler {
    pub fn push(&mut self, mut event: Event, observer: &mut impl Observer, tally: &mut Tally) {
        if self.duplicates.is_copy(&mut event) {
            return tally.count_copy();
        }
        if event.logged < self.now - LATE {
            if event.content == Content::Heartbeat {
                return;
            }
            tally.note(Problem::OutOfOrder, &event.position);
            self.finish(observer);
        }
        self.advance(event.logged, observer);
        self.windows.extend_to(event.logged);
        match event.content {
            Content::Heartbeat => {}
            Content::Note(ref note) => {
                observer.noted(&event, note);
                let is_in_boot = self.boots.note(&event, note, tally);
                self.report_boots(observer);
                self.windows.note(&event, note, tally);
                let is_settling = self.windows.is_settling(event.logged);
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
                let placed = PlacedOperation {
                    id,
                    start,
                    logged,
                    process,
                    position,
                    is_long_running: operation.is_long_running(),
                    operation,
                    relation: Relation::Alone,
                    waits,
                };
                observer.arrived(&placed);
                self.bursts
                    .push(placed, self.is_window_open(), observer, tally);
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
        self.bursts.advance(now, self.is_window_open(), observer);
        self.boots.advance(now);
        self.report_boots(observer);
        // An incident must not reach across the end of settling, or it would fit nowhere.
        let until = if self.windows.stops_settling(now) {
            Nanos::MAX
        } else {
            now
        };
        self.incidents
            .advance(until, self.is_window_open(), observer);
        self.windows.advance(now, observer);
    }

    fn report_boots(&mut self, observer: &mut impl Observer) {
        for change in std::mem::take(&mut self.boots.changes) {
            match change {
                BootChange::Opened {
                    process,
                    start,
                    beside,
                } => self.windows.open(process, start, &beside),
                BootChange::Closed(boot) => {
                    if boot.component.serves_api() {
                        self.incidents.advance(Nanos::MAX, true, observer);
                    }
                    observer.boot(&boot);
                    self.windows.close(*boot);
                }
            }
        }
    }

    fn is_window_open(&self) -> bool {
        self.windows.is_open() || self.boots.is_open()
    }
}
