//! Gathers linked series into causes: one for each fault, with its chain, in the order to tell them.

use std::collections::BTreeSet;

use super::{Ranking, Series, overlap};
use crate::model::cause::Proof;
use crate::model::cause::{Cause, Delay, Diagnosis, State, Stop, Trouble};
use crate::model::order::Order;
use crate::model::program::Layer;
use crate::model::reason::innermost;
use crate::model::text::LogText;
use crate::model::time::MINUTE;

const SUBJECTS: usize = 3;
const CITED: usize = 5;

impl Ranking<'_> {
    pub fn conclude(mut self) -> Diagnosis {
        let (causes, unexplained) = self.causes();
        Diagnosis {
            causes,
            unexplained,
            stops: self.evidence.runs.stops.clone(),
            errors: self.errors(),
            ..Diagnosis::default()
        }
    }

    /// The causes, and the symptoms that none explains.
    pub fn causes(&mut self) -> (Vec<Cause>, Vec<Cause>) {
        self.link();
        let is_root = |&index: &usize| self.counts[index] && self.parents[index].is_none();
        let (replaced, roots): (Vec<_>, Vec<_>) =
            (self.indices().filter(is_root)).partition(|&index| self.successor(index).is_some());
        let mut groups = self.by_fault(roots);
        groups.order_by_key(|roots| {
            let series = self.all[roots[0]];
            let layer = series.harms();
            // A node that is not Ready is down too.
            let is_down = (layer != Layer::AddOn
                || series.line.held > 0 && series.line.rule.is_routine)
                && self.state_of(roots) == State::Standing;

            (
                series.fault().is_minor,
                !is_down,
                series.fault().is_unknown,
                layer,
                series.first,
            )
        });
        let (mut unexplained, causes): (Vec<_>, Vec<_>) = (groups.iter())
            .map(|roots| self.cause(roots, &replaced))
            .partition(|cause| cause.root.fault.is_symptom);
        unexplained.retain(|symptom| {
            let is_beside =
                |cause: &Cause| cause.start <= symptom.end && symptom.start <= cause.end;
            !causes.iter().any(is_beside)
        });
        (causes, unexplained)
    }

    fn by_fault(&self, mut roots: Vec<usize>) -> Vec<Vec<usize>> {
        roots.order_by_key(|&index| self.quote_order(index));
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for root in roots {
            let is_its = |group: &&mut Vec<usize>| self.is_one_fault(group[0], root);
            match groups.iter_mut().find(is_its) {
                Some(group) => group.push(root),
                None => groups.push(vec![root]),
            }
        }
        groups
    }

    /// In a crash loop, the last attempt says what is still wrong.
    fn successor(&self, index: usize) -> Option<usize> {
        let series = self.all[index];
        self.indices().find(|&later| {
            let other = self.all[later];
            series.deaths > 0
                && !series.has_crashed
                && other.deaths > 0
                && self.counts[later]
                && other.last > series.last
                && other.fault().id != series.fault().id
                && other.is_by(series.line.who, &series.site)
                && self.root_of(later) != index
        })
    }

    /// Of the series of one fault, the first gives the quote.
    fn quote_order(&self, index: usize) -> impl Ord + use<> {
        let series = self.all[index];
        let rule = series.line.rule;

        let latest_death = if series.deaths > 0 { -series.last } else { 0 };
        (
            self.states[index],
            rule.is_guess,
            series.proof() == Proof::Hint,
            series.deaths == 0,
            latest_death,
            rule.order,
            -series.delay.longest,
            u32::MAX - series.lines,
        )
    }

    fn is_one_fault(&self, index: usize, other: usize) -> bool {
        let is_same = index == other;
        let (one, other) = (self.all[index], self.all[other]);
        let is_of_a_program = one.deaths > 0 && other.deaths > 0 && one.fault().is_generic();
        let is_unknown = one.fault().is_unknown || other.fault().is_unknown;
        (is_same || !is_unknown)
            && one.fault().id == other.fault().id
            && (!is_of_a_program || one.line.who == other.line.who)
    }

    /// A fault is not over while a program that it killed is still down.
    fn state_of(&self, roots: &[usize]) -> State {
        let is_its_death =
            |&index: &usize| self.all[index].deaths > 0 && roots.contains(&self.root_of(index));
        let telling = self
            .indices()
            .filter(is_its_death)
            .chain(roots.iter().copied());
        telling
            .map(|index| self.states[index])
            .min()
            .unwrap_or(State::Faded)
    }

    pub(super) fn cause(&self, roots: &[usize], replaced: &[usize]) -> Cause {
        let deciding = self.all[roots[0]];
        let is_member = |index: usize| roots.contains(&self.root_of(index));
        let is_alike = |&index: &usize| self.is_one_fault(roots[0], index);
        let is_support = |index: usize| {
            !self.counts[index] && is_alike(&index) && overlap(deciding, self.all[index])
        };
        let members = self
            .indices()
            .filter(|&index| is_member(index) || is_support(index));
        let (own, mut chain): (Vec<usize>, Vec<usize>) = members.partition(is_alike);
        chain.order_by_key(|&index| (self.ancestors(index).count(), self.all[index].harms()));
        let own_series = || own.iter().map(|&index| self.all[index]);
        let all_series = || {
            chain
                .iter()
                .map(|&index| self.all[index])
                .chain(own_series())
        };

        let stop = self.stop_before(deciding);
        let mut lines = vec![deciding.position.clone()];
        for position in stop
            .map(|stop| &stop.position)
            .into_iter()
            .chain(all_series().map(|series| &series.position))
        {
            if lines.len() < CITED && !lines.contains(position) {
                lines.push(position.clone());
            }
        }
        let earlier = replaced.iter().find(|&&index| {
            !self.all[index].line.rule.is_routine && self.successor(index).is_some_and(is_member)
        });
        let sites = roots.iter().map(|&index| &self.all[index].site);
        let elsewhere = sites.filter(|site| !site.shares_node(&deciding.site));
        let root = self.trouble(roots[0], &own);
        let mut effects = self.troubles(&chain);
        // What a program complained of before it died is no effect of its death.
        effects.retain(|one| {
            !(root.deaths > 0 && one.who == root.who && one.fault.is_symptom && one.deaths == 0)
        });
        let start = own_series().fold(deciding.first, |start, series| start.min(series.first));
        // The first lines after a signal were taken for part of the stop.
        let signal = stop.filter(|stop| (stop.until..stop.until + MINUTE).contains(&start));
        Cause {
            root,
            effects,
            earlier: earlier.map(|&index| self.trouble(index, &[index])),
            stopped: stop.map(|stop| stop.who),
            next: self.evidence.platforms.next(
                self.evidence.rules,
                deciding.fault(),
                &deciding.line.quote,
            ),
            deciding: deciding.line.clone(),
            time: deciding.sampled,
            lines,
            node: deciding.site.node.clone(),
            other_nodes: BTreeSet::from_iter(
                elsewhere.map(|site| site.node.as_ref().ok_or(site.machine)),
            )
            .len(),
            start: signal.map_or(start, |stop| stop.time),
            end: own_series().fold(deciding.last, |end, series| end.max(series.last)),
            state: self.state_of(roots),
            delay: delay(deciding, all_series()),
        }
    }

    /// A signal to a program that the series's own needs, and that has not started since.
    fn stop_before(&self, series: &Series) -> Option<&Stop> {
        let needed = series
            .fault()
            .follows_stop_of
            .as_deref()
            .filter(|_| series.harms() != Layer::Installer)?;
        self.evidence.runs.stops.iter().find(|stop| {
            let is_in_reach =
                stop.who.layer != Layer::Runtime || stop.site.shares_node(&series.site);
            needed.contains(&stop.who.harms())
                && stop.who != series.line.who
                && is_in_reach
                && !stop.has_restarted
                && stop.time <= series.last
        })
    }

    /// One for each program and fault. That a program exited is told only if its last words are not.
    fn troubles(&self, chain: &[usize]) -> Vec<Trouble> {
        let mut troubles: Vec<Trouble> = Vec::new();
        for &index in chain {
            let series = self.all[index];
            let told = troubles.iter_mut().find(|one| {
                one.who == series.line.who
                    && (one.fault == series.fault() || one.fault.is_outage && series.deaths > 0)
            });
            let has_died = |other: &Series| other.deaths > 0 && other.line.who == series.line.who;
            match told {
                _ if series.fault().follows_death
                    && series.fault().is_symptom
                    && self.evidence.series.iter().any(has_died) => {}
                Some(told) => told.deaths += series.deaths,
                None => troubles.push(self.trouble(index, &[index])),
            }
        }
        troubles
    }

    fn trouble(&self, deciding: usize, all: &[usize]) -> Trouble {
        let line = &self.all[deciding].line;
        let all = || all.iter().map(|&index| self.all[index]);
        let is_alike = |series: &&Series| {
            line.subject.is_empty()
                || self.all[deciding].deaths == 0 && series.line.rule == line.rule
        };
        let mut subjects = Vec::new();
        for subject in [&line.subject]
            .into_iter()
            .chain(all().filter(is_alike).map(|series| &series.line.subject))
        {
            if !subject.is_empty() && subjects.len() < SUBJECTS && !subjects.contains(subject) {
                subjects.push(subject.clone());
            }
        }
        if line.rule.fault.is_unknown {
            subjects = vec![LogText::new(&innermost(&line.quote))];
        }
        Trouble {
            fault: line.rule.fault,
            who: line.who,
            subjects,
            deaths: all()
                .filter(|series| {
                    series.line.who == line.who && series.site.shares_node(&self.all[deciding].site)
                })
                .map(|series| series.deaths)
                .sum(),
        }
    }
}

/// Two kinds of line may measure one wait, so only the deciding kind's waits are added up.
fn delay<'a>(deciding: &Series, all: impl Iterator<Item = &'a Series>) -> Delay {
    let mut sum = Delay::default();
    for series in all {
        let mut delay = series.delay;
        if series.line.rule != deciding.line.rule {
            (delay.waits, delay.waited, delay.longest) = (0, 0, 0);
        }
        sum.add(delay);
    }
    sum
}
