//! Finds each cause as it appears, for someone who watches a cluster fail. It looks at fixed moments
//! of log time, so that a replay and a follower find the same.

use std::collections::BTreeMap;

use super::ranking::Ranking;
use super::series::Series;
use super::{Evidence, PAUSE};
use crate::model::cause::{Cause, Fault};
use crate::model::observer::Observer;
use crate::model::program::Program;
use crate::model::saved::{proto, time};
use crate::model::time::{LONGEST_INSTALL, MINUTE, Nanos};

/// Ranking is costly, so faults that have long gone on are ranked only this often.
const SELDOM: Nanos = 5 * MINUTE;

#[derive(Default)]
pub(in crate::assemble) struct Watch {
    /// The time of each reported cause's latest line.
    told: BTreeMap<String, Nanos>,
    /// Those that the last look found first. A server that dies once at its start is often back by the next.
    suspected: Vec<String>,
}

/// `missing-file kube-scheduler`
fn key(fault: &Fault, who: &Program) -> String {
    format!("{} {}", fault.id, who.called)
}

impl Watch {
    pub fn look(&mut self, evidence: &Evidence, now: Nanos, observer: &mut dyn Observer) {
        let suspected = std::mem::take(&mut self.suspected);
        let may_be_new = |one: &Series| {
            (now - one.first <= LONGEST_INSTALL + MINUTE
                || one.deaths > 0 && now - one.last <= MINUTE)
                && self.is_untold(&key(one.fault(), one.line.who), one.last)
        };
        let is_due = now % SELDOM == 0 && evidence.series.iter().any(|one| now - one.last <= PAUSE);
        if suspected.is_empty() && !is_due && !evidence.series.iter().any(may_be_new) {
            return;
        }
        for cause in causes(evidence) {
            let own = key(cause.root.fault, cause.root.who);
            if self.is_untold(&own, cause.end) && !self.goes_on(&cause) {
                if !suspected.contains(&own) {
                    self.suspected.push(own);
                    continue;
                }
                observer.appeared(&cause, now);
            }
            let latest = self.told.entry(own).or_default();
            *latest = cause.end.max(*latest);
        }
    }

    fn is_untold(&self, key: &str, line: Nanos) -> bool {
        self.told
            .get(key)
            .is_none_or(|latest| line - latest > PAUSE)
    }

    /// Whether it was told of another program, whose lines only now decide it less well. An expired
    /// certificate is one cause, though every client complains of it.
    fn goes_on(&self, cause: &Cause) -> bool {
        let is_alike = |key: &str| key.split(' ').next() == Some(cause.root.fault.id);
        let mut others = self.told.iter().filter(|(key, _)| is_alike(key));
        others.any(|(_, latest)| {
            cause.end - latest <= if cause.root.deaths > 0 { MINUTE } else { PAUSE }
        })
    }

    /// For the evidence of lines with no time, such as kubeadm's `[ERROR Port-6443]`. That kubeadm gave up
    /// is no news beside a cause.
    pub fn look_at_untimed(&self, evidence: &Evidence, now: Nanos, observer: &mut dyn Observer) {
        let is_explained = self.told.values().any(|latest| now - latest <= PAUSE);
        for cause in
            causes(evidence).filter(|cause| !(is_explained && cause.root.fault.names_no_reason()))
        {
            observer.appeared(&cause, now);
        }
    }

    pub fn save(&self, evidence: proto::Evidence) -> proto::Evidence {
        proto::Evidence {
            told: self.told.clone(),
            suspected: self.suspected.clone(),
            ..evidence
        }
    }

    pub fn restore(saved: &proto::Evidence) -> Watch {
        Watch {
            told: saved
                .told
                .iter()
                .map(|(key, latest)| (key.clone(), time(*latest)))
                .collect(),
            suspected: saved.suspected.clone(),
        }
    }
}

fn causes(evidence: &Evidence) -> impl Iterator<Item = Cause> {
    // A kubelet exits every ten seconds until kubeadm has written its configuration.
    let may_pass = |cause: &Cause| {
        cause.deciding.rule.is_routine
            && cause.root.deaths > 0
            && cause.end - cause.start < LONGEST_INSTALL
    };
    Ranking::new(evidence, false)
        .causes()
        .0
        .into_iter()
        .filter(move |cause| !may_pass(cause))
}
