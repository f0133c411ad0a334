//! Decides which trails did harm, and which of those explain the others.

mod telling;

use super::Evidence;
use super::trail::Trail;
use crate::component;
use crate::model::cause::{Layer, Proof, State};
use crate::model::time::{DAY, LONGEST_INSTALL, MINUTE, Nanos, SECOND};
use crate::signature::faults::{self, CLIENT_OVERLOAD, ETCD_UNREACHABLE, FATAL_ERROR};

/// A fault's effects go on for this long after it.
const WAKE: Nanos = 2 * MINUTE;
/// An effect's line may be written this long before its cause's.
const SLACK: Nanos = 5 * SECOND;
/// A healthy server works sooner than this after its start.
const STUCK: Nanos = 15 * SECOND;

pub(super) struct Ranking<'a> {
    evidence: &'a Evidence,
    trails: &'a [Trail],
    states: Vec<State>,
    is_excerpt: bool,
    /// Whether a good part of the log's records match a signature.
    pub holds_little_else: bool,
    /// Whether each trail is a fault that did harm, or a symptom worth telling.
    counts: Vec<bool>,
    parents: Vec<Option<usize>>,
}

/// Whether another sign of the same fault was seen at the time. One line of each is not enough.
pub(super) fn is_seconded(trail: &Trail, trails: &[Trail]) -> bool {
    trails.iter().any(|other| {
        other.fault() == trail.fault()
            && other.line.signature != trail.line.signature
            && other.cleared.is_none()
            && other.site.shares_node(&trail.site)
            && overlap(trail, other)
            && trail.lines + other.lines >= 3
    })
}

fn overlap(a: &Trail, b: &Trail) -> bool {
    a.first <= b.last + WAKE && b.first <= a.last + WAKE
}

impl<'a> Ranking<'a> {
    pub fn new(evidence: &'a Evidence, is_excerpt: bool) -> Ranking<'a> {
        let trails = evidence.trails.as_slice();
        let state = |trail: &Trail| {
            let end = evidence.end_of(&trail.site);
            let started = evidence
                .lives
                .find(&trail.line.who, &trail.site)
                .and_then(|life| life.started);
            // A later run that has lasted shows that the program is back.
            let is_back = trail.deaths > 0
                && started.is_some_and(|started| started > trail.last && end - started > WAKE);
            if is_back {
                State::Cleared
            } else {
                trail.state(end)
            }
        };
        Ranking {
            evidence,
            trails,
            states: trails.iter().map(state).collect(),
            is_excerpt,
            holds_little_else: false,
            counts: Vec::new(),
            parents: vec![None; trails.len()],
        }
    }

    /// The id of what caused the most telling of the trails that `is_wanted`.
    pub fn cause_of(mut self, is_wanted: impl Fn(&Trail) -> bool) -> Option<&'static str> {
        self.link();
        let wanted = self
            .indices()
            .filter(|&index| self.counts[index] && is_wanted(&self.trails[index]));
        let root = self.root_of(
            wanted.max_by_key(|&index| (self.trails[index].deaths > 0, self.trails[index].last))?,
        );
        Some(self.trails[root].fault())
            .filter(|fault| !fault.is_symptom)
            .map(|fault| fault.id)
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.trails.len()
    }

    /// No harm, no cause.
    fn did_harm(&self, index: usize) -> bool {
        let (trail, state) = (&self.trails[index], self.states[index]);
        let signature = trail.line.signature;
        if signature.is_routine && self.waits_for_installer(trail) {
            return false;
        }
        if trail.deaths > 0 {
            // A kubelet is started before what it needs, and waits for that by exiting.
            let is_loop =
                trail.deaths >= 2 && (trail.line.who != "kubelet" || trail.length() >= WAKE);
            let is_retry = signature.is_routine || trail.line.harms == Layer::Installer;
            return state == State::Standing || !is_retry && (is_loop || trail.has_crashed);
        }
        let is_all_there_is = self.is_excerpt
            && state == State::Standing
            && (trail.lines >= 3
                || self.holds_little_else && (trail.lines >= 2 || !signature.is_guess));
        match signature.proof {
            Proof::Harm => true,
            Proof::Suspect => {
                is_all_there_is || state == State::Standing && self.holds_up_a_start(trail)
            }
            Proof::Lasting(least, lines) => {
                let has_lasted = match state {
                    State::Standing => trail.length() >= least,
                    State::Faded if trail.delay.waits > 0 => true,
                    _ if signature.is_routine => false,
                    // The line states a fault, and nothing says that it ended.
                    State::Faded if least == 0 && !signature.is_guess => true,
                    State::Faded => trail.length() >= MINUTE.max(2 * least),
                    State::Cleared => trail.length() >= 5 * MINUTE && trail.lines >= 10,
                };
                let has_support = signature.is_guess
                    && state != State::Cleared
                    && trail.lines > 1
                    && is_seconded(trail, self.trails);
                is_all_there_is
                    || has_support
                    || trail.lines >= lines && (has_lasted || trail.delay.stalls > 0)
            }
            Proof::Over(least) => {
                trail.delay.waited >= least || trail.delay.stalls + trail.delay.caught > 0
            }
            Proof::Hint => is_seconded(trail, self.trails),
            _ => false,
        }
    }

    /// Whether its program has lacked its configuration since the runtime started, a short while ago.
    fn waits_for_installer(&self, trail: &Trail) -> bool {
        let is_unconfigured = |other: &Trail| {
            other.is_by(&trail.line.who, &trail.site)
                && trail.last <= other.last + SLACK
                && component::named(&other.line.who)
                    .is_some_and(|program| program.is_unconfigured(&other.line.quote))
        };
        let since = self.evidence.end_of(&trail.site) - LONGEST_INSTALL;
        self.trails.iter().any(is_unconfigured)
            && self.evidence.lives.all.iter().any(|life| {
                life.layer == Layer::Runtime
                    && life.site.shares_node(&trail.site)
                    && life.started.is_some_and(|started| started > since)
            })
    }

    /// Whether a server has written the lines since it started, and has not been seen to work.
    fn holds_up_a_start(&self, trail: &Trail) -> bool {
        let life = self.evidence.lives.find(&trail.line.who, &trail.site);
        let starting =
            life.filter(|life| !life.has_worked && matches!(life.layer, Layer::Etcd | Layer::Api));
        let started = starting.and_then(|life| life.started);
        started
            .is_some_and(|started| trail.first - started < MINUTE && trail.last - started >= STUCK)
            && trail.lines >= 3
    }

    /// Gives each trail the one that explains it best. Harm that nothing explains yet makes a
    /// suspect a cause, and that may have a suspect of its own.
    fn link(&mut self) {
        self.counts = self.indices().map(|index| self.did_harm(index)).collect();
        let mut open: Vec<usize> = self.indices().filter(|&index| self.counts[index]).collect();
        while let Some(effect) = open.pop() {
            let parent = self.best(effect, |cause| self.counts[cause]);
            let suspect = self.best(effect, |cause| {
                !self.counts[cause] && self.may_blame(cause, effect)
            });
            // A named reason beats a timeout.
            let is_vague =
                |parent: &usize| self.trails[*parent].fault().needs.len() > 1 && suspect.is_some();
            self.parents[effect] = parent.filter(|parent| !is_vague(parent)).or(suspect);
            if let Some(cause) = self.parents[effect].filter(|&cause| !self.counts[cause]) {
                self.counts[cause] = true;
                open.push(cause);
            }
        }
        for effect in self.indices() {
            let trail = &self.trails[effect];
            if !self.counts[effect]
                && (trail.fault().is_symptom || trail.fault() == &ETCD_UNREACHABLE)
                && self.states[effect] != State::Cleared
            {
                self.parents[effect] = self.best(effect, |cause| {
                    self.counts[cause] && self.reaches(cause, effect)
                });
            }
        }
    }

    /// A node's own trouble reaches only that node. A pod's log may not say which node it is from.
    fn reaches(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.trails[cause], &self.trails[effect]);
        let mut lives = self.evidence.lives.all.iter();
        one.line.harms >= Layer::Etcd
            || match other.site.node {
                Some(_) => one.site.shares_node(&other.site),
                None => lives.all(|life| life.site.shares_node(&one.site)),
            }
    }

    /// The nearest in the chain, so that every link gets told.
    fn best(&self, effect: usize, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let candidates = (self.indices()).filter(|&cause| {
            is_allowed(cause)
                && self.explains(cause, effect)
                && !self.ancestors(cause).any(|one| one == effect)
        });
        candidates.max_by_key(|&cause| {
            let trail = &self.trails[cause];
            let is_own = trail.line.who == self.trails[effect].line.who;
            (
                !trail.fault().is_symptom,
                is_own,
                trail.deaths > 0,
                !trail.line.signature.is_guess,
                trail.line.harms,
                trail.last,
            )
        })
    }

    fn explains(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.trails[cause], &self.trails[effect]);
        let (fault, harms) = (other.fault(), one.line.harms);
        let is_own = one.is_by(&other.line.who, &other.site) && !one.fault().is_symptom;
        let is_below = is_own
            || harms <= other.line.harms
            || harms == Layer::AddOn
            || one.fault().id == CLIENT_OVERLOAD.id;
        let is_listed = is_below
            && (fault.follows.contains(&one.fault().id)
                || fault.needs.contains(&harms) && !one.fault().is_symptom);
        // The reason is often on the line before a program's last.
        let is_reason = is_own
            && (fault.follows_death && (one.deaths > 0 || one.proof() == Proof::Harm)
                || (fault.follows_death || fault == &FATAL_ERROR || fault == &faults::BAD_CONFIG)
                    && one.proof() != Proof::Hint
                    && harms != Layer::AddOn
                    && (0..=SLACK).contains(&(other.last - one.last)));
        one.fault() != fault
            && (is_listed || is_reason)
            && (!fault.is_local || one.site.shares_node(&other.site))
            && self.is_in_time(cause, effect)
    }

    fn is_in_time(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.trails[cause], &self.trails[effect]);
        let is_effect_standing = self.states[effect] == State::Standing;
        match self.states[cause] {
            State::Standing => {
                // Logs are often saved at different moments of one outage. But a node keeps the logs of
                // its last boot too, and their harmless errors are not of this one.
                let may_be_saved_early = is_effect_standing
                    && self.counts[effect]
                    && one.deaths + other.deaths > 0
                    && one.first - other.last < DAY;
                may_be_saved_early || one.first <= other.last + SLACK
            }
            // What outlasts a fault is not its effect.
            _ => {
                let reach = one.cleared.unwrap_or(one.last) + WAKE;
                one.first <= other.last + SLACK
                    && reach
                        >= if is_effect_standing {
                            other.last
                        } else {
                            other.first
                        }
            }
        }
    }

    /// Whether harm is enough to make a cause of a trail that is none by itself.
    fn may_blame(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.trails[cause], &self.trails[effect]);
        let is_named = other.fault().follows.contains(&one.fault().id);
        let is_own = one.line.who == other.line.who;
        let is_failure =
            other.deaths > 0 || other.fault() == &ETCD_UNREACHABLE || other.fault().follows_death;
        let was_cleared_first = one
            .cleared
            .is_some_and(|cleared| cleared < other.last || other.deaths == 0);
        let is_plausible = match one.proof() {
            Proof::Suspect => {
                is_named
                    || is_failure && (is_own || other.fault() == &ETCD_UNREACHABLE && one.lines > 1)
            }
            Proof::Lasting(..)
                if one.line.signature.is_guess && one.line.harms != Layer::Runtime =>
            {
                one.lines > 1 && (is_named || is_failure)
            }
            Proof::Lasting(..) => {
                is_named && (one.line.harms != Layer::AddOn || one.lines > 1) || is_failure
            }
            Proof::Over(_) => {
                !one.line.signature.needles.is_empty() && (is_failure || other.fault().is_symptom)
            }
            _ => false,
        };
        is_plausible
            && !was_cleared_first
            && !one.fault().is_symptom
            && !one.line.signature.is_routine
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.parents[index])
    }

    fn root_of(&self, index: usize) -> usize {
        self.ancestors(index).last().unwrap_or(index)
    }
}
