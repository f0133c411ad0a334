//! All the lines of one signature that one program wrote about one thing, in one stretch of time.

use crate::model::cause::{Delay, Fault, Proof, Sighting, State};
use crate::model::origin::Position;
use crate::model::process::Process;
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::signature::faults::ETCD_NO_QUORUM;

/// A fault still holds after a silence as long as itself, within these bounds.
const RECENT: (Nanos, Nanos) = (30 * SECOND, 2 * MINUTE);

/// Where a line was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Site {
    pub node: Option<String>,
    pub instance: Option<String>,
    pub input: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Trail {
    /// Tells it from every other trail.
    pub number: u64,
    /// Its most telling line: the longest wait, or else the latest last words, or else the first.
    pub line: Sighting,
    pub position: Position,
    pub site: Site,
    pub first: Nanos,
    pub last: Nanos,
    pub lines: u32,
    pub deaths: u32,
    /// Whether a death ended a run that had been working.
    pub has_crashed: bool,
    pub cleared: Option<Nanos>,
    /// Whether the fault came back right after a success.
    has_relapsed: bool,
    pub delay: Delay,
}

impl Site {
    pub fn of(process: &Process) -> Site {
        let origin = &process.origin;
        Site {
            node: origin.node.clone(),
            instance: process.instance.clone(),
            input: Some(process.key.input),
        }
    }

    /// What is not known does not tell two apart. The journal may give `cp-1.example.com` for `cp-1`.
    pub fn shares_node(&self, other: &Site) -> bool {
        let is_longer = |a: &str, b| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('.'));
        let nodes = self.node.as_deref().zip(other.node.as_deref());
        nodes.is_none_or(|(a, b)| a == b || is_longer(a, b) || is_longer(b, a))
    }

    /// Of two lines of one program.
    pub fn shares_server(&self, other: &Site) -> bool {
        let instances = self.instance.as_ref().zip(other.instance.as_ref());
        self.shares_node(other) && instances.is_none_or(|(a, b)| a == b)
    }
}

impl Trail {
    pub fn new(
        number: u64,
        line: &Sighting,
        site: &Site,
        position: &Position,
        time: Nanos,
    ) -> Trail {
        Trail {
            number,
            line: line.clone(),
            position: position.clone(),
            site: site.clone(),
            first: time - line.took,
            last: time,
            lines: 0,
            deaths: 0,
            has_crashed: false,
            cleared: None,
            has_relapsed: false,
            delay: Delay::default(),
        }
    }

    pub fn fault(&self) -> &'static Fault {
        self.line.signature.fault
    }

    pub fn proof(&self) -> Proof {
        self.line.signature.proof
    }

    pub fn is_of(&self, line: &Sighting, site: &Site) -> bool {
        self.line.signature == line.signature
            && self.line.subject == line.subject
            && self.is_by(&line.who, site)
    }

    pub fn is_by(&self, who: &str, site: &Site) -> bool {
        self.line.who == who && self.site.shares_server(site)
    }

    /// Whether a line at `time` shows that a leader did not last. At each start, k3s runs its data
    /// as a cluster of one for a moment, and that elects itself.
    pub fn relapses_at(&self, time: Nanos) -> bool {
        self.fault() == &ETCD_NO_QUORUM
            && !self.line.signature.is_guess
            && self.lines >= 3
            && self.cleared.is_some_and(|cleared| time - cleared <= MINUTE)
    }

    pub fn add(&mut self, line: &Sighting, position: &Position, time: Nanos) {
        if line.is_last_words || line.took > self.line.took {
            (self.line, self.position) = (line.clone(), position.clone());
        }
        (self.first, self.last) = (self.first.min(time - line.took), self.last.max(time));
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

    /// Takes over the counts of an earlier trail of the same lines.
    pub fn absorb(&mut self, earlier: &Trail) {
        self.first = self.first.min(earlier.first);
        self.lines = self.lines.saturating_add(earlier.lines);
        self.deaths = self.deaths.saturating_add(earlier.deaths);
        self.has_crashed |= earlier.has_crashed;
        self.delay.add(earlier.delay);
        if earlier.line.took > self.line.took {
            (self.line, self.position) = (earlier.line.clone(), earlier.position.clone());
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
