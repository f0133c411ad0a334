//! Decides which trails did harm, which of those explain the others, and in what order to tell them.

use std::collections::BTreeSet;

use super::Evidence;
use super::trail::Trail;
use crate::model::cause::{Cause, Delay, Diagnosis, Layer, Proof, State, Trouble};
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::signature::faults::{
    self, AGGREGATED_API, CLIENT_OVERLOAD, ETCD_UNREACHABLE, FATAL_ERROR,
};

/// A fault's effects go on for this long after it.
const WAKE: Nanos = 2 * MINUTE;
/// An effect's line may be written this long before its cause's.
const SLACK: Nanos = 5 * SECOND;
const SUBJECTS: usize = 3;
const CITED: usize = 5;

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

    pub fn conclude(mut self) -> Diagnosis {
        self.link();
        let is_root = |&index: &usize| self.counts[index] && self.parents[index].is_none();
        let (replaced, mut roots): (Vec<_>, Vec<_>) =
            (self.indices().filter(is_root)).partition(|&index| self.successor(index).is_some());
        roots.sort_by_key(|&index| self.telling_order(index));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for root in roots {
            match groups
                .iter_mut()
                .find(|group| self.is_one_fault(group[0], root))
            {
                Some(group) => group.push(root),
                None => groups.push(vec![root]),
            }
        }
        let mut causes: Vec<_> = groups
            .iter()
            .map(|roots| {
                (
                    self.trails[roots[0]].line.harms,
                    self.cause(roots, &replaced),
                )
            })
            .collect();
        causes.sort_by_key(|(layer, cause)| {
            let is_down = cause.state == State::Standing && *layer != Layer::AddOn;
            (
                cause.root.fault == &AGGREGATED_API,
                !is_down,
                *layer,
                cause.start,
            )
        });
        let (mut unexplained, causes): (Vec<_>, Vec<_>) =
            (causes.into_iter().map(|(_, cause)| cause))
                .partition(|cause| cause.root.fault.is_symptom);
        unexplained.retain(|symptom| {
            !causes
                .iter()
                .any(|cause| cause.start <= symptom.end && symptom.start <= cause.end)
        });
        let stops = self
            .evidence
            .lives
            .all
            .iter()
            .filter_map(|life| life.stop.clone());
        Diagnosis {
            causes,
            unexplained,
            stops: stops.collect(),
        }
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.trails.len()
    }

    /// No harm, no cause.
    fn did_harm(&self, index: usize) -> bool {
        let (trail, state) = (&self.trails[index], self.states[index]);
        let signature = trail.line.signature;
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
            Proof::Suspect => is_all_there_is,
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
                self.parents[effect] = self.best(effect, |cause| self.counts[cause]);
            }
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
            // Logs are often saved at different moments of one outage.
            State::Standing => {
                is_effect_standing && (one.deaths + other.deaths > 0)
                    || one.first <= other.last + SLACK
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

    /// In a crash loop, the last attempt says what is still wrong.
    fn successor(&self, index: usize) -> Option<usize> {
        let trail = &self.trails[index];
        self.indices().find(|&later| {
            let other = &self.trails[later];
            trail.deaths > 0
                && !trail.has_crashed
                && other.deaths > 0
                && self.counts[later]
                && other.last > trail.last
                && other.fault().id != trail.fault().id
                && other.is_by(&trail.line.who, &trail.site)
                && self.root_of(later) != index
        })
    }

    /// Of the trails of one fault, the first gives the quote.
    fn telling_order(&self, index: usize) -> impl Ord + use<> {
        let trail = &self.trails[index];
        let signature = trail.line.signature;
        let row = crate::signature::all().position(|one| one == signature);
        let latest_death = if trail.deaths > 0 { -trail.last } else { 0 };
        (
            self.states[index],
            signature.is_guess,
            trail.deaths == 0,
            latest_death,
            row,
            -trail.delay.longest,
            u32::MAX - trail.lines,
        )
    }

    fn is_one_fault(&self, index: usize, other: usize) -> bool {
        let (one, other) = (&self.trails[index], &self.trails[other]);
        let is_of_a_program =
            one.deaths > 0 && other.deaths > 0 && one.fault().id == FATAL_ERROR.id;
        one.fault().id == other.fault().id && (!is_of_a_program || one.line.who == other.line.who)
    }

    fn cause(&self, roots: &[usize], replaced: &[usize]) -> Cause {
        let deciding = &self.trails[roots[0]];
        let is_member = |index: &usize| roots.contains(&self.root_of(*index));
        let supports = |&index: &usize| {
            !self.counts[index]
                && self.is_one_fault(roots[0], index)
                && overlap(deciding, &self.trails[index])
        };
        let (own, effects): (Vec<usize>, Vec<usize>) = (self
            .indices()
            .filter(|index| is_member(index) || supports(index)))
        .partition(|&index| {
            self.is_one_fault(roots[0], index)
                && self.trails[index].fault().needs.len() == deciding.fault().needs.len()
                || roots.contains(&index)
                || self.trails[index].fault().id == deciding.fault().id && deciding.deaths == 0
        });
        let own_trails = || own.iter().map(|&index| &self.trails[index]);
        let mut delay = Delay::default();
        for trail in own.iter().chain(&effects).map(|&index| &self.trails[index]) {
            // Waits that overlap would add up to more than was lost.
            let Delay {
                stalls, stalled, ..
            } = trail.delay;
            let is_measure = trail.line.signature == deciding.line.signature;
            delay.add(if is_measure {
                trail.delay
            } else {
                Delay {
                    stalls,
                    stalled,
                    ..Delay::default()
                }
            });
        }
        let mut chain = effects;
        chain.sort_by_key(|&index| (self.ancestors(index).count(), self.trails[index].line.harms));
        let mut lines = vec![deciding.position.clone()];
        for trail in chain.iter().chain(&own).map(|&index| &self.trails[index]) {
            if lines.len() < CITED && !lines.contains(&trail.position) {
                lines.push(trail.position.clone());
            }
        }
        let earlier = replaced.iter().find(|&&index| {
            !self.trails[index].line.signature.is_routine
                && self.successor(index).is_some_and(|later| is_member(&later))
        });
        let stopped = self.evidence.lives.all.iter().find_map(|life| {
            let is_needed = deciding.fault().needs.contains(&life.layer)
                && life.layer >= Layer::Etcd
                && life.who != deciding.line.who;
            life.stop
                .as_ref()
                .filter(|stop| is_needed && !stop.has_restarted && stop.time <= deciding.last)
        });
        lines.extend(stopped.map(|stop| stop.position.clone()));
        let elsewhere = roots
            .iter()
            .map(|&index| &self.trails[index])
            .filter(|trail| !trail.site.shares_node(&deciding.site));
        Cause {
            root: self.trouble(roots[0], &own),
            effects: self.troubles(&chain),
            earlier: earlier.map(|&index| self.trouble(index, &[index])),
            stopped: stopped.map(|stop| stop.who.clone()),
            is_shown: !deciding.line.signature.is_guess,
            quote: deciding.line.quote.clone(),
            focus: deciding.line.focus,
            lines,
            node: deciding.site.node.clone(),
            other_nodes: elsewhere
                .filter_map(|trail| trail.site.node.as_ref())
                .collect::<BTreeSet<_>>()
                .len(),
            start: own_trails()
                .map(|trail| trail.first)
                .min()
                .unwrap_or(deciding.first),
            end: own_trails()
                .map(|trail| trail.last)
                .max()
                .unwrap_or(deciding.last),
            state: (chain
                .iter()
                .filter(|&&index| self.trails[index].deaths > 0)
                .chain(roots)
                .map(|&index| self.states[index])
                .min())
            .unwrap_or(State::Faded),
            delay,
        }
    }

    /// One for each program and fault. That a program exited is told only if its last words are not.
    fn troubles(&self, chain: &[usize]) -> Vec<Trouble> {
        let mut troubles: Vec<Trouble> = Vec::new();
        for &index in chain {
            let trail = &self.trails[index];
            let told = troubles.iter_mut().find(|one| {
                one.who == trail.line.who
                    && (one.fault == trail.fault()
                        || one.fault == &ETCD_UNREACHABLE && trail.deaths > 0)
            });
            let has_died = |other: &Trail| other.deaths > 0 && other.line.who == trail.line.who;
            match told {
                _ if trail.fault() == &faults::EXITED && self.trails.iter().any(has_died) => {}
                Some(told) => told.deaths += trail.deaths,
                None => troubles.push(self.trouble(index, &[index])),
            }
        }
        troubles
    }

    fn trouble(&self, deciding: usize, trails: &[usize]) -> Trouble {
        let line = &self.trails[deciding].line;
        let trails = || trails.iter().map(|&index| &self.trails[index]);
        let is_alike = |trail: &&Trail| {
            line.subject.is_empty()
                || self.trails[deciding].deaths == 0 && trail.line.signature == line.signature
        };
        let mut subjects = Vec::new();
        for subject in [&line.subject]
            .into_iter()
            .chain(trails().filter(is_alike).map(|trail| &trail.line.subject))
        {
            if !subject.is_empty() && subjects.len() < SUBJECTS && !subjects.contains(subject) {
                subjects.push(subject.clone());
            }
        }
        Trouble {
            fault: line.signature.fault,
            who: line.who.clone(),
            subjects,
            deaths: trails()
                .filter(|trail| {
                    trail.line.who == line.who
                        && trail.site.shares_node(&self.trails[deciding].site)
                })
                .map(|trail| trail.deaths)
                .sum(),
        }
    }
}
