//! All the lines of one rule, or of one place in its source, that one program wrote about one thing.

use crate::model::cause::Inference;
use crate::model::cause::{Delay, Fault, FaultMatch, Proof, State};
use crate::model::origin::Position;
use crate::model::process::Site;
use crate::model::program::{Layer, Program};
use crate::model::time::{MINUTE, Nanos, SECOND};

/// A fault still holds after a silence as long as itself, within these bounds.
const RECENT: (Nanos, Nanos) = (30 * SECOND, 2 * MINUTE);

#[derive(Clone, Debug)]
pub(super) struct Series {
    /// Tells it from every other series.
    pub number: u64,
    /// Its sample: the longest wait, or else the latest last words, or else the first.
    pub line: FaultMatch,
    pub position: Position,
    pub sampled: Nanos,
    pub site: Site,
    pub first: Nanos,
    /// How long its writer's log had gone on before it.
    pub writer_age: Nanos,
    pub last: Nanos,
    pub lines: u32,
    pub deaths: u64,
    /// Whether a death ended a run that had been working.
    pub has_crashed: bool,
    /// Whether a boot or a start-up is known to have suffered from it.
    pub has_harmed: bool,
    /// Whether its sample is from before its first line.
    pub is_sample_stale: bool,
    pub cleared: Option<Nanos>,
    /// Whether the fault came back right after a success.
    pub has_relapsed: bool,
    pub delay: Delay,
}

impl Series {
    pub fn new(
        number: u64,
        line: &FaultMatch,
        site: &Site,
        position: &Position,
        time: Nanos,
    ) -> Series {
        Series {
            number,
            line: line.clone(),
            position: position.clone(),
            site: site.clone(),
            sampled: time,
            first: time - line.took - line.held,
            last: time,
            writer_age: line.writer_age,
            lines: 0,
            deaths: 0,
            has_crashed: false,
            has_harmed: false,
            is_sample_stale: false,
            cleared: None,
            has_relapsed: false,
            delay: Delay::default(),
        }
    }

    pub fn fault(&self) -> &'static Fault {
        self.line.rule.fault
    }

    pub fn proof(&self) -> Proof {
        self.line.rule.proof
    }

    pub fn is_of(&self, line: &FaultMatch, site: &Site) -> bool {
        self.line.place == line.place
            && self.line.rule == line.rule
            && (self.line.subject == line.subject || self.fault().merges_subjects)
            && self.is_by(line.who, site)
    }

    pub fn harms(&self) -> Layer {
        self.line.harms()
    }

    pub fn is_inferred(&self, inference: Inference) -> bool {
        self.line.rule.inferred == Some(inference)
    }

    pub fn is_by(&self, who: &Program, site: &Site) -> bool {
        self.line.who == who && self.site.shares_server(site)
    }

    /// Whether a line at `time` shows that a success did not last.
    pub fn relapses_at(&self, time: Nanos) -> bool {
        self.fault().relapses
            && !self.line.rule.is_guess
            && self.lines >= 3
            && self.cleared.is_some_and(|cleared| time - cleared <= MINUTE)
    }

    pub fn add(&mut self, line: &FaultMatch, position: &Position, time: Nanos) {
        let is_fresher = self.is_sample_stale && !line.quote.is_empty();
        if line.is_last_words
            || line.took > self.line.took
            || self.line.quote.is_empty()
            || is_fresher
        {
            (self.sampled, self.is_sample_stale) = (time, false);
            let subject = if line.subject.is_empty() {
                std::mem::take(&mut self.line.subject)
            } else {
                line.subject.clone()
            };
            (self.line, self.position) = (
                FaultMatch {
                    subject,
                    ..line.clone()
                },
                position.clone(),
            );
        }
        (self.first, self.last) = (
            self.first.min(time - line.took - line.held),
            self.last.max(time),
        );
        self.lines = self.lines.saturating_add(1);
        self.deaths = self.deaths.saturating_add(line.is_last_words.into());
        self.has_relapsed |= self.relapses_at(time);
        self.cleared = None;
        self.delay.add(Delay {
            waits: (line.took > 0).into(),
            waited: line.took,
            longest: line.took,
            ..Delay::default()
        });
    }

    /// Takes over the counts of an earlier series of the same lines.
    pub fn absorb(&mut self, earlier: &Series) {
        self.first = self.first.min(earlier.first);
        self.lines = self.lines.saturating_add(earlier.lines);
        self.deaths = self.deaths.saturating_add(earlier.deaths);
        self.has_crashed |= earlier.has_crashed;
        self.delay.add(earlier.delay);
        if earlier.line.took > self.line.took {
            (self.line, self.position, self.sampled) = (
                earlier.line.clone(),
                earlier.position.clone(),
                earlier.sampled,
            );
        }
    }

    pub fn length(&self) -> Nanos {
        self.last - self.first
    }

    /// `end` is how far its log reaches.
    pub fn state(&self, end: Nanos) -> State {
        let pause = self.length() / Nanos::from(self.lines.max(2) - 1);
        let is_wait = matches!(self.proof(), Proof::Over(_) | Proof::Hint) || self.delay.waits > 0;
        let has_held = |cleared| !self.has_relapsed || end - cleared > MINUTE;
        if self.cleared.is_some_and(has_held) {
            State::Cleared
        } else if self.deaths > 0
            || (!is_wait
                && end - self.last <= self.length().clamp(RECENT.0, RECENT.1).max(3 * pause))
        {
            State::Standing
        } else {
            State::Faded
        }
    }
}
