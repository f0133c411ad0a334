//! Finds each cause as it appears, for someone who watches a cluster fail. It looks at fixed moments
//! of log time, so that a replay and a follower find the same.

use std::collections::BTreeMap;

use super::ranking::Ranking;
use super::{Evidence, PAUSE};
use crate::model::cause::Cause;
use crate::model::observer::Observer;
use crate::model::saved::{proto, time};
use crate::model::time::{LONGEST_INSTALL, Nanos};
use crate::rules::Rules;

#[derive(Default)]
pub(in crate::assemble) struct Watch {
    /// The time of each reported cause's latest line.
    told: BTreeMap<&'static str, Nanos>,
    /// Those that the last look found first. A server that dies once at its start is often back by the next.
    suspected: Vec<&'static str>,
}

impl Watch {
    pub fn look(&mut self, evidence: &Evidence, now: Nanos, observer: &mut dyn Observer) {
        let suspected = std::mem::take(&mut self.suspected);
        for cause in causes(evidence) {
            let id = cause.root.fault.id;
            let is_new = self
                .told
                .get(id)
                .is_none_or(|latest| cause.end - latest > PAUSE);
            if is_new && !suspected.contains(&id) {
                self.suspected.push(id);
                continue;
            } else if is_new {
                observer.appeared(&cause, now);
            }
            let latest = self.told.entry(id).or_default();
            *latest = cause.end.max(*latest);
        }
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
            told: self
                .told
                .iter()
                .map(|(id, latest)| ((*id).to_owned(), *latest))
                .collect(),
            suspected: self.suspected.iter().map(ToString::to_string).collect(),
            ..evidence
        }
    }

    pub fn restore(rules: &Rules, saved: &proto::Evidence) -> Watch {
        Watch {
            told: saved
                .told
                .iter()
                .filter_map(|(id, latest)| Some((rules.fault_id(id)?, time(*latest))))
                .collect(),
            suspected: saved
                .suspected
                .iter()
                .filter_map(|id| rules.fault_id(id))
                .collect(),
        }
    }
}

fn causes(evidence: &Evidence) -> impl Iterator<Item = Cause> {
    let is_recent = evidence
        .series
        .iter()
        .any(|one| evidence.now - one.last <= PAUSE);
    let causes = is_recent.then(|| Ranking::new(evidence, false).causes().0);
    // A kubelet exits every ten seconds until kubeadm has written its configuration.
    let may_pass = |cause: &Cause| {
        cause.deciding.rule.is_routine
            && cause.root.deaths > 0
            && cause.end - cause.start < LONGEST_INSTALL
    };
    causes
        .into_iter()
        .flatten()
        .filter(move |cause| !may_pass(cause))
}
