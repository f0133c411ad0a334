//! Gathers the lines that show faults into series, with what clears or excuses them. `ranking` makes
//! causes of the series. Nothing here changes a finding's id, times or place.

mod errors;
mod load;
mod ranking;
mod saved;
mod series;
mod slowness;
mod watch;

use std::collections::VecDeque;

use foldhash::HashMap;
use ranking::Ranking;
use series::Series;
pub(super) use watch::Watch;

use super::refusals::Refusals;
use super::runs::{Effect, Runs};
use crate::model::cause::{
    Cause, Diagnosis, FaultMatch, INSTALLER_FAULTS, Inference, Proof, Recovery,
};
use crate::model::coverage::Coverage;
use crate::model::event::Event;
use crate::model::finding::{Boot, Outcome};
use crate::model::limits::{MARKS, WRITERS};
use crate::model::marker::{Note, STOPPING};
use crate::model::origin::Position;
use crate::model::process::{Membership, RunKey, Site};
use crate::model::program::Layer;
use crate::model::signal::Life;
use crate::model::startup::Startup;
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::rules::membership::is_workload;
use crate::rules::{Platforms, Rules};
use std::sync::Arc;

/// After a longer silence, the same lines are another series.
const PAUSE: Nanos = 20 * MINUTE;
/// A server that is told to stop this soon after its start may be restarted by mistake.
const SHORT_LIFE: Nanos = 10 * MINUTE;

/// A cause accounts for at least one part in this many of a start-up that it delayed.
const FAIR_SHARE: Nanos = 10;
/// An apiserver that starts beside its etcd waits less than this for it.
const LONG_WAIT: Nanos = 8 * SECOND;

#[derive(Default)]
pub(super) struct Evidence {
    pub rules: &'static Rules,
    pub runs: Runs,
    series: Vec<Series>,
    series_made: u64,
    errors: errors::Errors,
    /// Ids of faults that cannot occur on a node.
    ruled_out: Vec<(&'static str, Site)>,
    loads: load::Loads,
    platforms: Platforms,
    coverage: Coverage,
    /// The runs that `platforms` has seen, each with its program's index in `coverage`.
    seen_runs: HashMap<(RunKey, bool, bool), Option<usize>>,
    /// The latest lines that could explain a stall.
    waits: VecDeque<slowness::Wait>,
    pub refusals: Refusals,
    /// How far each log reaches.
    ends: HashMap<u32, Nanos>,
    /// Whether any program is seen to start or to work. If not, the logs may have been cut to the errors.
    shows_work: bool,
    /// Whether a node has registered, or a server has become ready.
    shows_success: bool,
    pub now: Nanos,
    /// The first line of a series that there was no room for.
    forgotten: Vec<Position>,
}

impl Evidence {
    pub fn new(rules: &'static Rules) -> Evidence {
        Evidence {
            rules,
            ..Evidence::default()
        }
    }

    /// Every event shows how far its log reaches.
    #[inline]
    pub fn reach(&mut self, event: &Event, tally: &mut Tally) {
        self.now = self.now.max(event.logged);
        let process = &event.process;
        let end = self.ends.entry(process.key.input).or_default();
        *end = event.logged.max(*end);
        if std::mem::take(&mut self.runs.has_overflowed) {
            self.forgotten.push(event.position.clone());
        }
        self.forgotten
            .drain(..)
            .for_each(|position| tally.note(Problem::MarksFull, &position));
        if self.seen_runs.len() == WRITERS {
            self.seen_runs.clear();
        }
        if process.membership != Membership::Cluster {
            return;
        }
        let run = (
            process.key,
            process.version.is_some(),
            process.component.is_some(),
        );
        let logged = *self.seen_runs.entry(run).or_insert_with(|| {
            self.platforms.see_process(self.rules, process);
            let program = self.rules.program_of(process)?;
            Some(self.coverage.add(program, &process.origin, event.logged))
        });
        if let Some(index) = logged {
            self.coverage.extend_to(index, event.logged);
        }
    }

    /// `effect` is what the line did to a run.
    pub fn note(&mut self, event: &Event, note: &Note, site: &Site, effect: Effect) {
        let (position, time) = (&event.position, event.logged);
        if let Some(component) = note.component.filter(|_| note.marker.signal.is_some()) {
            // k3s writes some lines that a rule knows as RKE2's.
            let writer = self
                .rules
                .program_of(&event.process)
                .filter(|one| one.layer == Layer::Distribution);
            self.platforms
                .see(self.rules, writer.unwrap_or(component).name);
        }
        if matches!(note.life(), Some(Life::Began | Life::Launched)) {
            self.shows_work = true;
        }
        if let (Effect::Stopped(Some(..SHORT_LIFE)), Some(who)) = (effect, note.component)
            && note.is(&STOPPING)
            && who.layer == Layer::Etcd
        {
            let line = FaultMatch::inferred(
                self.rules.inferred(Inference::ShortLife),
                who,
                "",
                0,
                &note.detail,
            );
            self.extend(&line, site, position, time);
        }
        if let Some(recovery) = &note.recovery {
            self.recover(recovery, site, time);
        }
        match note.fault.as_deref() {
            Some(error) if error.place != 0 => {
                // Once the cluster is seen to work, the errors of one with no name are never told.
                let is_a_bystander = error.who.name.is_empty()
                    && (self.shows_success || is_workload(self.rules, &event.process.origin));
                if !is_a_bystander && !self.runs.is_part_of_a_stop(error.who, site, None, time) {
                    self.forgotten
                        .extend(self.errors.add(error, site, position, time));
                }
            }
            Some(line) if line.is_last_words => self.add_death(line, site, position, time, effect),
            Some(line) => self.add(line, site, position, time),
            None => {}
        }
    }

    /// The cause of a boot that did not become ready, as far as the lines up to its end show it.
    pub fn explain_boot(&mut self, boot: &Boot) -> Option<Arc<Cause>> {
        let (who, site) = (
            self.rules.program_of(&boot.process)?,
            Site::of(&boot.process),
        );
        if boot.outcome == Outcome::Ready {
            // `createTransport failed to connect to {127.0.0.1:2379}`, for most of a long boot.
            let waits = boot.phases.iter().filter(|phase| phase.etcd_failures > 0);
            let waited: Nanos = waits.map(|phase| phase.end - phase.start).sum();
            let is_held_up = waited >= LONG_WAIT.max((boot.end - boot.start) / 2);
            for one in self
                .series
                .iter_mut()
                .filter(|one| is_held_up && one.is_by(who, &site))
            {
                one.has_harmed |=
                    one.fault().is_outage && one.first <= boot.end && boot.start <= one.last;
            }
            if let Some(recovery) = self
                .rules
                .readiness_of(boot.component)
                .filter(|_| who.harms() == Layer::Api)
            {
                self.recover(&Recovery { who, ..recovery }, &site, boot.end);
            }
            return None;
        }
        let is_its = |one: &Series| {
            one.is_by(who, &site)
                && one.first <= boot.end
                && boot.start <= one.last
                && one.harms() < Layer::AddOn
        };
        Ranking::new(self, false).cause_of(is_its).map(Arc::new)
    }

    /// The first cause that shows while it lasts. What its node wrote a little later counts too,
    /// since a start-up that is stuck ends at its last sign of progress.
    pub fn explain_startup(&mut self, startup: &Startup) -> Option<Arc<Cause>> {
        self.read_pulls(startup);
        // A later good boot clears the fault, but it is still why this start-up failed.
        if let Some(failure) = &startup.failure {
            let killed = self.rules.program(&failure.component);
            for one in self.series.iter_mut().filter(|one| one.deaths > 0) {
                one.has_harmed |= Some(one.line.who) == killed
                    && !one.line.rule.is_routine
                    && one.first <= startup.end + SECOND
                    && startup.start <= one.last;
            }
        }
        let end = startup.end
            + if startup.outcome == Outcome::Ready {
                0
            } else {
                PAUSE
            };
        let causes = Ranking::new(self, false).causes().0;
        // One slow sync is not why a start-up took four minutes.
        let is_large = |cause: &Cause| {
            let lost = match cause.delay.waits {
                0 => cause.end.min(end) - cause.start.max(startup.start),
                _ => cause.delay.waited.max(cause.delay.stalled),
            };
            let has_killed = cause
                .effects
                .iter()
                .chain([&cause.root])
                .any(|one| one.deaths > 0);
            startup.outcome != Outcome::Ready
                || has_killed
                || FAIR_SHARE * lost >= end - startup.start
        };
        let is_its =
            |cause: &Cause| cause.start <= end && startup.start <= cause.end && is_large(cause);
        causes.into_iter().find(is_its).map(Arc::new)
    }

    /// Once the logs have ended.
    pub fn diagnose(&mut self, tally: &mut Tally) -> Diagnosis {
        self.forgotten
            .drain(..)
            .for_each(|position| tally.note(Problem::MarksFull, &position));
        Diagnosis {
            coverage: self.coverage.clone(),
            ..Ranking::new(self, true).conclude()
        }
    }

    fn add(&mut self, line: &FaultMatch, site: &Site, position: &Position, time: Nanos) {
        if !self
            .runs
            .is_part_of_a_stop(line.who, site, Some(line.rule.fault), time)
        {
            self.extend(line, site, position, time);
        }
    }

    fn add_death(
        &mut self,
        line: &FaultMatch,
        site: &Site,
        position: &Position,
        time: Nanos,
        effect: Effect,
    ) {
        let fault = line.rule.fault;
        let is_told = |one: &Series| {
            one.deaths > 0
                && one.is_by(line.who, site)
                && (time - one.last).abs() < MINUTE
                && (fault.is_generic() || one.fault() == fault)
        };
        let has_crashed = match effect {
            Effect::Died { has_crashed } => has_crashed,
            // A later line of one death counts only if it names another reason.
            Effect::SameDeath if !self.series.iter().any(is_told) => false,
            _ => return,
        };
        self.extend(line, site, position, time).has_crashed |=
            has_crashed || fault.ends_working_runs;
    }

    fn recover(&mut self, recovery: &Recovery, site: &Site, time: Nanos) {
        for id in recovery.rules_out {
            if !self
                .ruled_out
                .iter()
                .any(|(known, own)| known == id && own.node == site.node)
            {
                self.ruled_out.push((id, site.clone()));
            }
        }
        if !recovery.rules_out.is_empty() && recovery.clears.is_empty() {
            return;
        }
        let is_of_program = recovery.subject.is_empty();
        if is_of_program {
            self.shows_work = true;
            self.shows_success |=
                recovery.clears.contains(&INSTALLER_FAULTS) || recovery.who.serves_api();
            self.runs.work(recovery.who, site, time);
            self.errors.clear(recovery.who, site, time);
        }
        for one in self
            .series
            .iter_mut()
            .filter(|one| one.cleared.is_none() && one.last <= time)
        {
            let is_own = one.line.who == recovery.who;
            let is_here = if is_own {
                one.site.shares_server(site)
            } else {
                one.site.shares_node(site)
            };
            let is_named = recovery.clears.contains(&one.fault().id)
                && (is_of_program || one.line.subject == recovery.subject);
            let is_installed =
                one.harms() == Layer::Installer && recovery.clears.contains(&INSTALLER_FAULTS);
            let has_ended_runs = one.deaths > 0
                || one.fault().follows_death
                || one.is_inferred(Inference::ShortLife) && one.lines < 2;
            if is_here && (is_named || is_installed || is_of_program && is_own && has_ended_runs) {
                one.cleared = Some(time);
            }
        }
    }

    /// Adds a line to its series.
    fn extend(
        &mut self,
        line: &FaultMatch,
        site: &Site,
        position: &Position,
        time: Nanos,
    ) -> &mut Series {
        // A program that dies again is in the same crash loop, whatever it achieved in between.
        let goes_on = |one: &Series| {
            let outlives_success = line.is_last_words
                || one.relapses_at(time)
                || one.proof() == Proof::Harm
                || one.is_inferred(Inference::ShortLife);
            one.is_of(line, site)
                && (time - one.last).abs() <= PAUSE
                && (one.cleared.is_none() || outlives_success)
        };
        let index = self.series.iter().rposition(goes_on).unwrap_or_else(|| {
            self.make_room();
            self.platforms.see(self.rules, &line.quote);
            self.series_made += 1;
            self.series
                .push(Series::new(self.series_made, line, site, position, time));
            self.series.len() - 1
        });
        let series = &mut self.series[index];
        // kind prints kubeadm's output a second time when it fails, and a bundle may hold a log twice.
        let is_reprinted = line.harms() == Layer::Installer || series.site.input != site.input;
        if series.lines > 0
            && series.last == time
            && is_reprinted
            && series.line.quote == line.quote
        {
            return series;
        }
        series.add(line, position, time);
        if series.fault().stall_rank.is_some() {
            let took = line.took;
            if self.waits.len() == MARKS {
                self.waits.pop_front();
            }
            let line = (line.took > 0).then(|| Box::new((line.clone(), position.clone())));
            self.waits.push_back(slowness::Wait {
                series: series.number,
                from: time - took,
                to: time,
                line,
            });
        }
        series
    }

    /// Merges two series of the same lines if it can. If not, the one that says least goes.
    fn make_room(&mut self) {
        if self.series.len() < MARKS {
            return;
        }
        let weight = |one: &Series| (one.deaths > 0, one.cleared.is_none(), one.lines, one.last);
        let lightest = (0..MARKS).min_by_key(|&index| weight(&self.series[index]));
        let gone = self.series.remove(lightest.unwrap_or(0));
        match self
            .series
            .iter_mut()
            .find(|one| one.is_of(&gone.line, &gone.site) && one.last >= gone.last)
        {
            _ if gone.cleared.is_some() && gone.deaths == 0 => {}
            Some(later) => later.absorb(&gone),
            None => self.forgotten.push(gone.position),
        }
    }

    /// How far the log of a line reaches.
    fn end_of(&self, site: &Site) -> Nanos {
        self.ends.get(&site.input).copied().unwrap_or(self.now)
    }
}
