//! Decides which series did harm, and which of those explain the others.
//!
//! 1. A series that a program died of did harm, unless a later run worked. For the others, the
//!    rule's `proof` says how long it must last.
//! 2. A series is explained by one of a fault that it `follows`, or one that harms a layer that it
//!    `needs`, at a fitting time and place. A mere suspect counts once it explains harm.
//! 3. The roots are the causes, and those of one fault are told as one. A root that is only a
//!    symptom is told as unexplained.
//! 4. What still holds comes first, then the lowest layer, then the earliest.
//!
//! In `examples/disk-full-1.34`, the kubelet's `api-unreachable` needs the layer `api`, which the
//! apiserver's `etcd-unreachable` harms. That needs `host`, which etcd's `disk-full` harms. Nothing
//! explains `disk-full`, so it is the cause.

mod causes;
mod errors;

use super::Evidence;
use super::series::Series;
use crate::assemble::runs::CRASH_LOOP;
use crate::model::cause::Cause;
use crate::model::cause::{Proof, State};
use crate::model::program::Layer;
use crate::model::time::{DAY, LONGEST_INSTALL, MINUTE, Nanos, SECOND};

/// A fault's effects go on for this long after it.
const WAKE: Nanos = 2 * MINUTE;
/// An effect's line may be written this long before its cause's.
const SLACK: Nanos = 5 * SECOND;
/// A healthy server works sooner than this after its start.
const STUCK: Nanos = 15 * SECOND;

/// An excerpt begins at most this long before the lines that it was cut to.
const LEAD_IN: Nanos = 30 * SECOND;

pub(super) struct Ranking<'a> {
    evidence: &'a Evidence,
    /// The faults, and then the errors that no rule knows, the most telling first.
    all: Vec<&'a Series>,
    states: Vec<State>,
    /// Whether the logs have ended.
    is_whole: bool,
    /// Whether each series is a fault that did harm, or a symptom worth telling.
    counts: Vec<bool>,
    parents: Vec<Option<usize>>,
}

/// Whether another sign of the same fault was seen at the time. One line of each is not enough.
pub(super) fn is_corroborated(series: &Series, all: &[Series]) -> bool {
    all.iter().any(|other| {
        other.fault() == series.fault()
            && other.line.rule != series.line.rule
            && other.cleared.is_none()
            && other.site.shares_node(&series.site)
            && overlap(series, other)
            && series.lines + other.lines >= 3
    })
}

fn overlap(a: &Series, b: &Series) -> bool {
    a.first <= b.last + WAKE && b.first <= a.last + WAKE
}

impl<'a> Ranking<'a> {
    pub fn new(evidence: &'a Evidence, is_whole: bool) -> Ranking<'a> {
        let all = Vec::from_iter(evidence.series.iter().chain(errors::telling(evidence)));
        let state = |series: &Series| {
            let end = evidence.end_of(&series.site);
            let started = evidence
                .runs
                .find(series.line.who, &series.site)
                .and_then(|service| service.running_since());
            // A later run that has lasted shows that the program is back.
            let is_back = series.deaths > 0
                && started.is_some_and(|started| started > series.last && end - started > WAKE);
            if is_back {
                State::Cleared
            } else {
                series.state(end)
            }
        };
        Ranking {
            evidence,
            states: all.iter().copied().map(state).collect(),
            is_whole,
            counts: Vec::new(),
            parents: vec![None; all.len()],
            all,
        }
    }

    /// What caused the most telling of the series that `is_wanted`.
    pub fn cause_of(mut self, is_wanted: impl Fn(&Series) -> bool) -> Option<Cause> {
        self.link();
        let wanted = self
            .indices()
            .filter(|&index| self.counts[index] && is_wanted(self.all[index]));
        let root = self.root_of(
            wanted.max_by_key(|&index| (self.all[index].deaths > 0, self.all[index].last))?,
        );
        (!self.all[root].fault().is_symptom).then(|| self.cause(&[root], &[]))
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.all.len()
    }

    /// No harm, no cause.
    fn did_harm(&self, index: usize) -> bool {
        let (series, state) = (&self.all[index], self.states[index]);
        let rule = series.line.rule;
        if rule.fault.is_unknown
            || rule.is_routine && self.waits_for_installer(series)
            || self.is_ruled_out(series)
        {
            return false;
        } else if series.has_harmed {
            return true;
        }
        if series.deaths > 0 {
            // A kubelet is started before what it needs, and waits for that by exiting.
            let is_loop = series.deaths >= CRASH_LOOP
                && (series.line.who.layer != Layer::Kubelet || series.length() >= WAKE);
            let is_retry = rule.is_routine || series.harms() == Layer::Installer;
            return state == State::Standing || !is_retry && (is_loop || series.has_crashed);
        }
        let is_all_there_is = state == State::Standing && self.is_excerpt_of(series);
        match rule.proof {
            Proof::Harm => true,
            Proof::Suspect => {
                is_all_there_is || state == State::Standing && self.holds_up_a_start(series)
            }
            Proof::Lasting(least, lines) => {
                let has_lasted = match state {
                    State::Standing => series.length() >= least,
                    State::Faded if series.delay.waits > 0 => true,
                    _ if rule.is_routine => false,
                    // The line states a fault, and nothing says that it ended.
                    State::Faded if least == 0 && !rule.is_guess => true,
                    State::Faded => series.length() >= MINUTE.max(2 * least),
                    State::Cleared => series.length() >= 5 * MINUTE && series.lines >= 10,
                };
                let has_support = rule.is_guess
                    && state != State::Cleared
                    && series.lines > 1
                    && is_corroborated(series, &self.evidence.series);
                is_all_there_is
                    || has_support
                    || (series.lines >= lines || series.line.held > 0)
                        && (has_lasted || series.delay.stalls > 0)
            }
            Proof::Over(least) => {
                series.delay.waited >= least || series.delay.stalls + series.delay.caught > 0
            }
            Proof::Hint => is_corroborated(series, &self.evidence.series),
            _ => false,
        }
    }

    /// Whether the logs show no start and no work, and its own began little before it. Someone has
    /// then cut the log to what they found wrong, so that a suspect needs no harm beside it.
    fn is_excerpt_of(&self, series: &Series) -> bool {
        let around = series.writer_age + self.evidence.end_of(&series.site) - series.last;
        let is_most = match series.lines {
            3.. => series.writer_age <= series.length().max(LEAD_IN),
            lines => around <= SLACK && (lines == 2 || !series.line.rule.is_guess),
        };
        self.is_whole && !self.evidence.shows_work && is_most
    }

    fn is_ruled_out(&self, series: &Series) -> bool {
        let mut ruled_out = self.evidence.ruled_out.iter();
        series.line.rule.is_guess
            && ruled_out
                .any(|(id, site)| *id == series.fault().id && site.shares_node(&series.site))
    }

    /// Whether its program has lacked its configuration since the runtime started, a short while ago.
    fn waits_for_installer(&self, series: &Series) -> bool {
        let is_unconfigured = |other: &Series| {
            other.is_by(series.line.who, &series.site)
                && series.last <= other.last + SLACK
                && other.line.who.is_unconfigured(&other.line.quote)
        };
        let since = self.evidence.end_of(&series.site) - LONGEST_INSTALL;
        self.evidence.series.iter().any(is_unconfigured)
            && self.evidence.runs.services.iter().any(|service| {
                service.program.harms() == Layer::Runtime
                    && service.site.shares_node(&series.site)
                    && service
                        .running_since()
                        .is_some_and(|started| started > since)
            })
    }

    /// Whether a server has written the lines since it started, and has not been seen to work.
    fn holds_up_a_start(&self, series: &Series) -> bool {
        let service = self.evidence.runs.find(series.line.who, &series.site);
        let starting = service.filter(|service| {
            !service.has_worked && matches!(service.program.harms(), Layer::Etcd | Layer::Api)
        });
        let started = starting.and_then(|service| service.running_since());
        started.is_some_and(|started| {
            series.first - started < MINUTE && series.last - started >= STUCK
        }) && series.lines >= 3
    }

    /// Gives each series the one that explains it best. If etcd has died of a generic error, then
    /// `address already in use` just before, harmless alone, now counts as its cause. That cause is
    /// then asked for its own, and so on down.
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
                |parent: &usize| self.all[*parent].fault().needs.len() > 1 && suspect.is_some();
            self.parents[effect] = parent.filter(|parent| !is_vague(parent)).or(suspect);
            if let Some(cause) = self.parents[effect].filter(|&cause| !self.counts[cause]) {
                self.counts[cause] = true;
                open.push(cause);
            }
        }
        self.blame_errors();
        for effect in self.indices() {
            let series = &self.all[effect];
            if !self.counts[effect]
                && (series.fault().is_symptom || series.fault().is_outage)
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
        let (one, other) = (&self.all[cause], &self.all[effect]);
        let mut services = self.evidence.runs.services.iter();
        one.harms() >= Layer::Etcd
            || match other.site.node {
                Some(_) => one.site.shares_node(&other.site),
                None => services.all(|service| service.site.shares_node(&one.site)),
            }
    }

    /// The nearest in the chain, so that every link gets told.
    fn best(&self, effect: usize, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let candidates = (self.indices()).filter(|&cause| {
            is_allowed(cause)
                && !self.all[cause].fault().is_unknown
                && self.explains(cause, effect)
                && !self.ancestors(cause).any(|one| one == effect)
        });
        candidates.max_by_key(|&cause| {
            let series = &self.all[cause];
            let is_own = series.line.who == self.all[effect].line.who;
            (
                !series.fault().is_symptom,
                is_own,
                series.deaths > 0,
                !series.line.rule.is_guess,
                series.harms(),
                series.last,
            )
        })
    }

    fn explains(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.all[cause], &self.all[effect]);
        let (fault, harms) = (other.fault(), one.harms());
        let is_own = one.is_by(other.line.who, &other.site) && !one.fault().is_symptom;
        let is_below = is_own
            || harms <= other.harms()
            || harms == Layer::AddOn
            || one.fault().comes_from_clients;
        let is_listed = is_below
            && (fault.follows.contains(&one.fault().id)
                || fault.needs.contains(&harms) && !one.fault().is_symptom);
        // The reason is often on the line before a program's last.
        let is_reason = is_own
            && (fault.follows_death && (one.deaths > 0 || one.proof() == Proof::Harm)
                || (fault.follows_death || fault.follows_own_error)
                    && one.proof() != Proof::Hint
                    && harms != Layer::AddOn
                    && (0..=SLACK).contains(&(other.last - one.last)));
        one.fault() != fault
            && (is_listed || is_reason)
            && (fault.is_cluster_wide || one.site.shares_node(&other.site))
            && self.is_in_time(cause, effect)
    }

    fn is_in_time(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.all[cause], &self.all[effect]);
        let is_effect_standing = self.states[effect] == State::Standing;
        match self.states[cause] {
            State::Standing => {
                // Logs are often saved at different moments of one outage. But a node keeps the logs of
                // its last boot too, and their harmless errors are not of this one.
                let may_be_saved_early = is_effect_standing
                    && self.counts[effect]
                    && one.deaths + other.deaths > 0
                    && (one.site.shares_node(&other.site) || one.first - other.last < WAKE)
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

    /// Whether a series that did no harm alone may be the cause of `effect`. One `rejected connection`
    /// from etcd is noise, but it may explain an apiserver that could not reach etcd. A guess needs
    /// two lines, and a fault that a success had already cleared explains nothing.
    fn may_blame(&self, cause: usize, effect: usize) -> bool {
        let (one, other) = (&self.all[cause], &self.all[effect]);
        let is_named = other.fault().follows.contains(&one.fault().id);
        let is_own = one.line.who == other.line.who;
        let is_failure = other.deaths > 0 || other.fault().is_outage || other.fault().follows_death;
        let was_cleared_first = one
            .cleared
            .is_some_and(|cleared| cleared < other.last || other.deaths == 0);
        let is_plausible = match one.proof() {
            Proof::Suspect => {
                is_named || is_failure && (is_own || other.fault().is_outage && one.lines > 1)
            }
            Proof::Lasting(..) if one.line.rule.is_guess && one.harms() != Layer::Runtime => {
                one.lines > 1 && (is_named || is_failure)
            }
            Proof::Lasting(..) => {
                is_named && (one.harms() != Layer::AddOn || one.lines > 1) || is_failure
            }
            Proof::Over(_) => {
                one.line.rule.inferred.is_none() && (is_failure || other.fault().is_symptom)
            }
            _ => false,
        };
        is_plausible
            && !was_cleared_first
            && !one.fault().is_symptom
            && !one.line.rule.is_routine
            && !self.is_ruled_out(one)
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.parents[index])
    }

    fn root_of(&self, index: usize) -> usize {
        self.ancestors(index).last().unwrap_or(index)
    }
}
