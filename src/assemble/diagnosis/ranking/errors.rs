//! Which errors are worth a reader's time, and which of them stands in for a cause that no rule knows.

use super::{Ranking, SLACK, Series, WAKE, overlap};
use crate::assemble::diagnosis::Evidence;
use crate::model::cause::{LoggedError, Proof, State};
use crate::model::order::Order;
use crate::model::program::Layer;
use crate::model::time::MINUTE;

/// The errors that no rule knows and that may be told, the most telling first.
pub(super) fn telling(evidence: &Evidence) -> Vec<&Series> {
    let may_be_told = |one: &&Series| {
        let is_usual = match one.proof() {
            Proof::Lasting(least, lines) => one.length() < least || one.lines < lines,
            proof => proof == Proof::Detail,
        };
        // An excerpt was cut to what someone found wrong, so there even a usual error is of interest.
        let is_noise = evidence.shows_work && is_usual
            || evidence.shows_success && one.line.who.name.is_empty();
        one.cleared.is_none() && !one.line.quote.is_empty() && !is_noise
    };
    let mut errors = Vec::from_iter(evidence.errors.0.iter().filter(may_be_told));
    errors.order_by_key(|one| order(one, one.state(evidence.end_of(&one.site))));
    errors
}

/// The lowest layer first, since its errors are the likeliest to explain the others.
fn order(series: &Series, state: State) -> impl Ord + use<> {
    let rule = series.line.rule;
    (
        (rule.is_routine, rule.proof == Proof::Detail),
        series.line.who.name.is_empty(),
        state,
        rule.is_guess,
        series.line.who.harms(),
        u32::MAX - series.lines,
        series.first,
    )
}

impl Ranking<'_> {
    /// Gives harm that nothing explains the error that went on during it.
    pub(super) fn blame_errors(&mut self) {
        for effect in self.indices() {
            let (harm, fault) = (self.all[effect], self.all[effect].fault());
            let is_vague = fault.is_symptom || fault.is_generic() && !fault.needs.is_empty();
            if !self.counts[effect] || self.parents[effect].is_some() || !is_vague {
                continue;
            }
            // While a slow disk holds requests up, timeouts everywhere are its effect.
            let is_slow = |&index: &usize| {
                self.counts[index]
                    && self.all[index].fault().stall_rank.is_some()
                    && overlap(self.all[index], harm)
            };
            let has_other_suspect = self
                .indices()
                .any(|index| is_slow(&index) && !self.all[index].fault().is_symptom);
            let fits = |&index: &usize| {
                let (error, layer) = (self.all[index], self.all[index].harms());
                let is_last_before_exit = fault.follows_death
                    && error.is_by(harm.line.who, &harm.site)
                    && (0..=SLACK).contains(&(harm.last - error.last));
                // A worker's own errors do not explain an API that is down.
                let is_needed = fault.needs.contains(&layer)
                    && (layer >= Layer::Etcd
                        || !fault.is_cluster_wide
                        || harm.harms() == Layer::Installer);
                let has_gone_on = error.lines >= 3
                    && !error.line.rule.is_guess
                    && !has_other_suspect
                    && error.first <= harm.first + SLACK
                    // A cluster that works has errors that go on all day.
                    && (!self.evidence.shows_success || harm.first - error.first <= WAKE)
                    && harm.last <= error.last + MINUTE;
                error.fault().is_unknown
                    && !error.line.rule.is_routine
                    && !error.line.who.name.is_empty()
                    && error.site.shares_node(&harm.site)
                    && (is_last_before_exit || is_needed && has_gone_on)
            };
            let is_other = |&index: &usize| self.all[index].line.who != harm.line.who;
            if let Some(cause) = self.indices().filter(fits).min_by_key(is_other) {
                (self.parents[effect], self.counts[cause]) = (Some(cause), true);
            }
        }
    }

    /// Those that nothing cleared and no cause accounts for, whether or not a rule knows them.
    pub(super) fn errors(&self) -> Vec<LoggedError> {
        let is_accounted_for = |series: &Series| {
            self.indices().any(|index| {
                let (cause, rule) = (self.all[index], self.all[index].line.rule);
                let is_named = !rule.is_guess
                    && !rule.fault.is_symptom
                    && !rule.fault.is_generic()
                    && rule.fault.stall_rank.is_none()
                    && cause.harms() <= series.line.who.harms();
                self.counts[index]
                    && (is_named || !rule.fault.is_unknown && cause.fault() == series.fault())
                    && overlap(cause, series)
            })
        };
        let has_cause = self
            .indices()
            .any(|index| self.counts[index] && !self.all[index].fault().is_symptom);
        let is_listed = |&index: &usize| {
            let (series, state) = (self.all[index], self.states[index]);
            let is_an_error = series.fault().is_unknown
                || series.delay.waits == 0
                    && series.line.rule.inferred.is_none()
                    && matches!(
                        series.proof(),
                        Proof::Suspect | Proof::Lasting(..) | Proof::Hint
                    )
                    && !(series.line.rule.is_routine && self.evidence.shows_work);
            // A cluster that works logs errors all day. Only one that goes on says anything.
            let has_lasted = |lines, length| series.lines >= lines && series.length() >= length;
            let goes_on = series.proof() == Proof::Harm
                || (state == State::Standing
                    || self.evidence.end_of(&series.site) - series.last <= SLACK)
                    && (has_lasted(3, MINUTE) || has_lasted(4, MINUTE / 2));
            is_an_error
                && !(has_cause && (series.line.rule.is_routine || series.line.who.name.is_empty()))
                && !self.counts[index]
                && self.parents[index].is_none()
                && state != State::Cleared
                && (goes_on || !self.evidence.shows_success)
                && !is_accounted_for(series)
        };
        let mut listed = Vec::from_iter(self.indices().filter(is_listed));
        listed.order_by_key(|&index| order(self.all[index], self.states[index]));
        let describe = |one: &Series| LoggedError {
            sample: one.line.clone(),
            position: one.position.clone(),
            node: one.site.node.clone(),
            count: one.lines,
            first: one.first,
            last: one.last,
        };
        Vec::from_iter(listed.into_iter().map(|index| describe(self.all[index])))
    }
}
