//! Events in time order into findings. It has no clock of its own: time is what it is told.

mod boot;
mod boot_window;
mod burst;
mod diagnosis;
mod duplicates;
mod incident;
mod join;
mod pairs;
mod phases;
mod pods;
mod refusals;
mod resume;
mod runs;
mod saved;
mod stall;
mod startup;

use boot::{BootChange, Boots};
use boot_window::BootWindows;
use burst::Bursts;
use diagnosis::{Evidence, Watch};
use duplicates::Duplicates;
use incident::Incidents;
pub(crate) use resume::Resumable;
use startup::Startups;

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::cause::{Cause, Diagnosis};
use crate::model::event::{Content, Event};
use crate::model::finding::{PlacedOperation, Relation};
use crate::model::id::Id;
use crate::model::marker::{BEGIN, DEATH, Moment, Note, STOPPING, UNMARKED};
use crate::model::observer::Observer;
use crate::model::process::Membership;
use crate::model::process::Site;
use crate::model::signal::Life;
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::rules::Rules;
use runs::Effect;

/// An event this far behind is from another stretch of log, and cannot be fitted in.
const LATE: Nanos = MINUTE;
/// For a prompt observer, the evidence is looked at whenever log time passes a multiple of this.
const LOOK: Nanos = 10 * SECOND;
/// After this silence the last burst has been explained, and no look finds anything new.
const LAST_LOOK: Nanos = 2 * MINUTE;
/// What a prompt observer waits for more nodes and boots, so that a ready start-up is sent within a minute.
const SHORT_WAIT: Nanos = 40 * SECOND;

pub(crate) struct Assembler {
    duplicates: Duplicates,
    bursts: Bursts,
    unrelated: Bursts,
    /// A start that is far back in time, until its process proves to be a component.
    late_start: Option<Event>,
    boots: Boots,
    incidents: Incidents,
    windows: BootWindows,
    startups: Startups,
    pods: pods::Pods,
    evidence: Evidence,
    is_prompt: bool,
    /// Only for a prompt observer, and not while a checkpoint is brought back.
    watch: Option<Watch>,
    /// While the lines of a checkpoint are replayed, the causes that their boots were given.
    saved_causes: Option<HashMap<Id, Arc<Cause>>>,
    /// The time of the latest event.
    latest: Nanos,
    now: Nanos,
}

impl Assembler {
    pub fn new(rules: &'static Rules, is_prompt: bool) -> Assembler {
        let mut unrelated = Bursts::default();
        unrelated.is_unrelated = true;
        let mut pods = pods::Pods::default();
        pods.is_prompt = is_prompt;
        Assembler {
            duplicates: Duplicates::default(),
            bursts: Bursts::default(),
            unrelated,
            late_start: None,
            boots: Boots::default(),
            incidents: Incidents::default(),
            windows: BootWindows::new(is_prompt),
            startups: Startups::new(rules, is_prompt),
            pods,
            evidence: Evidence::new(rules),
            is_prompt,
            watch: is_prompt.then(Watch::default),
            saved_causes: None,
            latest: 0,
            now: 0,
        }
    }

    /// Returns whether the event is a note that a start-up needed.
    pub fn push(
        &mut self,
        mut event: Event,
        observer: &mut dyn Observer,
        tally: &mut Tally,
    ) -> bool {
        // Whatever is due comes before the event, as it does when a follower's clock gets there first.
        let is_ahead = event.logged > self.now;
        if is_ahead {
            self.advance(event.logged, observer);
        }
        self.latest = self.now;
        if let Content::Load(load) = &mut event.content {
            self.evidence.count(load, event.logged);
        }
        if let Content::Load(load) = &event.content {
            observer.served(&event, load);
            return false;
        }
        self.evidence.reach(&event, tally);
        // A follower reads such a line long after a replay has, so a prompt observer's findings leave it out.
        if !self.is_prompt {
            self.take_untimed(tally);
        }
        if self.duplicates.is_copy(&mut event) {
            tally.count_copy(&event.content);
            return false;
        }
        if let Content::Note(note) = &event.content
            && (note.is(&UNMARKED) || note.is(&DEATH) && event.logged < self.now - LATE)
        {
            self.track(&event, note);
            return false;
        }
        let is_own = event.process.membership == Membership::Cluster;
        if event.logged < self.now - LATE {
            match &event.content {
                Content::Heartbeat | Content::Load(_) => return false,
                _ if is_own => self.step_back(&event, observer, tally),
                Content::Note(note) if note.is(&BEGIN) => {
                    self.late_start = Some(event);
                    return false;
                }
                Content::Note(_) | Content::Operation(_) | Content::Pod(_) => {}
            }
        }
        if !is_ahead {
            self.advance(event.logged, observer);
            self.latest = self.now;
        }
        if is_own {
            self.pods.reach = self.pods.reach.max(event.logged);
            self.startups.extend_to(&event);
        }
        if is_own && !event.process.is_object() {
            self.windows.extend_to(event.logged);
        }
        match event.content {
            Content::Pod(saved) => {
                self.pods.add_saved(*saved, event.logged, observer);
                false
            }
            Content::Heartbeat | Content::Load(_) => false,
            Content::Note(ref note) => {
                observer.noted(&event, note);
                self.evidence.refusals.add(&event, note);
                if is_own {
                    self.pods.note(&event, note, observer, tally);
                }
                let mut is_needed = is_own
                    && self
                        .startups
                        .note(&event, note, &mut self.evidence.runs, tally);
                let change = self.track(&event, note);
                if let Some(change) = &change {
                    is_needed |= self.boots.hear_of(change, &event);
                }
                if note.marker.signal.is_some() || note.is(&DEATH) {
                    return is_needed;
                }
                let is_in_boot = self.boots.note(&event, note, tally);
                if self.report_boots(observer) {
                    tally.note(Problem::BootsFull, &event.position);
                }
                if is_own {
                    self.windows.note(&event, note, tally);
                }
                if !is_in_boot && note.ends_a_boot() {
                    self.incidents.forget_election(event.process.key);
                }
                let is_settling = is_own && self.windows.is_settling(event.logged);
                let is_now = |moment| match moment {
                    Moment::OutsideBoot => !is_in_boot,
                    Moment::Settling => is_settling,
                };
                // A kubelet that waits for its configuration exits, which its start-up draws as that wait.
                let is_no_new_harm = |change: runs::Change| {
                    change.effect == Effect::SameDeath
                        || is_needed
                            && note.is_fatal()
                            && change.program.is_unconfigured(&note.detail)
                };
                if !change.is_some_and(is_no_new_harm) {
                    self.incidents.note(&event, note, is_now, tally);
                }
                is_needed
            }
            Content::Operation(operation) => {
                let mut placed = PlacedOperation {
                    refusal: None,
                    waits: join::may_have_parent(&operation, &event.process),
                    is_long_running: operation.is_long_running(),
                    relation: Relation::Alone,
                    id: event.id,
                    start: event.started,
                    logged: event.logged,
                    process: event.process,
                    position: event.position,
                    operation,
                };
                placed.waits |= self.evidence.refusals.may_refuse(&placed);
                observer.arrived(&placed);
                if is_own {
                    let is_open = self.is_window_open();
                    self.bursts
                        .push(placed, is_open, &mut self.evidence, observer, tally);
                } else {
                    tally.note(Problem::Unrelated, &placed.position);
                    self.unrelated
                        .push(placed, false, &mut self.evidence, observer, tally);
                }
                false
            }
        }
    }

    /// Tells the tracker of runs what the line says, unless a start-up has, and keeps its evidence.
    fn track(&mut self, event: &Event, note: &Note) -> Option<runs::Change> {
        let site = Site {
            machine: self.startups.machine_of(&event.process),
            ..Site::of(&event.process)
        };
        let (rules, runs) = (self.evidence.rules, &mut self.evidence.runs);
        let whole = rules
            .program_of(&event.process)
            .filter(|_| event.process.component.is_some() || note.component.is_some());
        let program = match (note.life(), &note.fault) {
            (Some(Life::Died), Some(fault)) => Some(fault.who),
            (Some(Life::Died), None) if note.is_fatal() => whole,
            _ => note.component,
        };
        if let (None, Some(program), Some(life)) = (&runs.change, program, note.life()) {
            runs.note(program, &site, life, event.into(), note);
        }
        // The apiserver inside k3s is told to stop only when k3s is.
        if let Some(whole) = whole.filter(|_| note.is(&STOPPING)) {
            runs.stop(whole, &site, &event.into());
        }
        let change = runs.change.take();
        self.evidence.note(
            event,
            note,
            &site,
            change
                .as_ref()
                .map_or(Effect::Nothing, |change| change.effect),
        );
        change
    }

    /// Lines with no time count as written when they are first heard of.
    #[inline]
    fn take_untimed(&mut self, tally: &mut Tally) {
        while let Some((note, process, position)) = tally.untimed_faults.pop_front() {
            let (id, logged, content) = (Default::default(), self.evidence.now, Content::Heartbeat);
            self.track(
                &Event {
                    id,
                    logged,
                    started: logged,
                    process,
                    position,
                    content,
                },
                &note,
            );
        }
    }

    /// Begins afresh, because the event is from another stretch of log.
    fn step_back(&mut self, event: &Event, observer: &mut dyn Observer, tally: &mut Tally) {
        let start = self
            .late_start
            .take()
            .filter(|start| start.process.key == event.process.key);
        tally.note(
            Problem::OutOfOrder,
            &start.as_ref().unwrap_or(event).position,
        );
        self.finish(observer);
        if let Some(
            start @ Event {
                content: Content::Note(note),
                ..
            },
        ) = &start
        {
            self.boots.note(start, note, tally);
        }
    }

    /// The first to arrive of the waiting operations with the earliest time.
    fn oldest_waiting(&self) -> Option<&PlacedOperation> {
        let oldest = self
            .bursts
            .oldest()
            .into_iter()
            .chain(self.unrelated.oldest());
        oldest.min_by_key(|placed| placed.logged)
    }

    /// Reports whatever no event logged from `now` on could change.
    pub fn advance(&mut self, now: Nanos, observer: &mut dyn Observer) {
        self.look_until(now, observer);
        self.now = self.now.max(now);
        self.release(self.now, observer);
    }

    /// Reports everything, as at the end of the log.
    pub fn finish(&mut self, observer: &mut dyn Observer) {
        self.look_until(Nanos::MAX, observer);
        self.release(Nanos::MAX, observer);
        observer.drained();
        (self.now, self.latest, self.pods.reach) = (0, 0, 0);
    }

    fn look_until(&mut self, now: Nanos, observer: &mut dyn Observer) {
        while self.watch.is_some()
            && let look = (self.now / LOOK + 1) * LOOK
            && look <= now.min(self.latest + LAST_LOOK)
        {
            self.now = look;
            self.release(look, observer);
            self.watch
                .iter_mut()
                .for_each(|watch| watch.look(&self.evidence, look, observer));
        }
    }

    /// What went wrong, once the logs have ended.
    pub fn diagnose(&mut self, tally: &mut Tally) -> Diagnosis {
        self.take_untimed(tally);
        self.evidence.diagnose(tally)
    }

    fn release(&mut self, now: Nanos, observer: &mut dyn Observer) {
        let is_open = self.is_window_open();
        self.bursts
            .advance(now, is_open, &mut self.evidence, observer);
        self.unrelated
            .advance(now, false, &mut self.evidence, observer);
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
        self.pods.advance(now, observer);
        self.startups.advance(now);
        self.windows.advance(now, &mut self.startups, observer);
        let unsealed = self.boots.starts().chain(self.windows.unsealed_starts());
        self.startups
            .release(now, unsealed, &mut self.evidence, observer);
    }

    /// Returns whether a boot found its bootstrap full.
    fn report_boots(&mut self, observer: &mut dyn Observer) -> bool {
        let mut is_full = false;
        for change in std::mem::take(&mut self.boots.changes) {
            match change {
                BootChange::Opened {
                    process,
                    start,
                    beside,
                } => is_full |= self.windows.open(process, start, &beside, observer),
                BootChange::Closed(mut boot) => {
                    boot.cause = match &self.saved_causes {
                        Some(causes) => causes.get(&boot.id).cloned(),
                        None => self.evidence.explain_boot(&boot),
                    };
                    if boot.component.serves_api() {
                        self.incidents.advance(Nanos::MAX, true, observer);
                    }
                    observer.boot(&boot);
                    self.windows.close(*boot);
                }
            }
        }
        is_full
    }

    fn is_window_open(&self) -> bool {
        self.windows.is_open() || self.boots.is_open()
    }
}
