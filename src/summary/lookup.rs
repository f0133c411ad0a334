//! What several views look up in a summary.

use std::cmp::Reverse;

use super::incidents::ECHO;
use super::proto::{Boot, Bootstrap, Cause, Incident, Milestone, Phase, Stall, Summary};
use super::units::{between, count, milliseconds};
use crate::model::finding::IncidentKind;
use crate::model::order::Order;
use crate::model::program::Program;
use crate::rules::Rules;

/// How badly a bootstrap went.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trouble {
    None,
    Unconfirmed,
    Recovered,
    Down,
}

impl Summary {
    pub(crate) fn is_still_wrong(&self) -> bool {
        self.told_causes().iter().any(|cause| !cause.is_over)
    }

    /// The causes, or the first symptom where the logs hold no cause.
    pub(crate) fn told_causes(&self) -> &[Cause] {
        match self.causes.as_slice() {
            [] => &self.unexplained[..self.unexplained.len().min(1)],
            causes => causes,
        }
    }

    /// Those to show where only `most` fit, failures first and otherwise in the order of time.
    /// They are the first, then the latest of the most troubled, then the earliest of the rest.
    pub(crate) fn shown_bootstraps(&self, most: usize) -> Vec<&Bootstrap> {
        let mut chosen: Vec<_> = self.bootstraps.iter().enumerate().collect();
        chosen.order_by_key(|&(index, one)| {
            let recency = (one.trouble() > Trouble::None).then_some(index);
            (index > 0, Reverse((one.trouble(), recency)))
        });
        chosen.truncate(most);
        chosen.order_by_key(|&(index, one)| {
            (Reverse(one.trouble().max(Trouble::Unconfirmed)), index)
        });
        chosen.into_iter().map(|(_, one)| one).collect()
    }

    /// Listed or not. An older summary has no total.
    pub(crate) fn failed_boot_count(&self) -> u64 {
        let total = self.totals.map_or(0, |totals| totals.failed_boots);
        total.max(Boot::attempts(self.failed_boots()))
    }

    pub(crate) fn boots(&self) -> impl Iterator<Item = &Boot> {
        self.bootstraps
            .iter()
            .flat_map(|bootstrap| &bootstrap.boots)
    }

    pub(crate) fn failed_boots(&self) -> impl Iterator<Item = &Boot> {
        self.boots().filter(|boot| boot.outcome == "failed")
    }

    /// `then 3 restarts not seen to be ready`: what must be said beside a time to ready.
    /// A standby controller never gets its lease, so only servers count.
    pub(crate) fn unconfirmed_boots(&self, ready: &Bootstrap) -> Option<String> {
        let is_unconfirmed = |boot: &&Boot| boot.is_server() && boot.outcome == "unknown";
        let (later, others): (Vec<&Boot>, Vec<&Boot>) = self
            .boots()
            .filter(is_unconfirmed)
            .partition(|boot| boot.start > ready.start && !ready.boots.contains(boot));
        let counted = match (Boot::attempts(later), Boot::attempts(others)) {
            (0, 0) => return None,
            (later, 0) => format!("then {}", count(later, "restart")),
            (later, others) => format!("with {}", count(later + others, "boot")),
        };
        Some(format!("{counted} not seen to be ready"))
    }

    /// Later bootstraps are restarts, which find their data in place and are quicker.
    pub(crate) fn first_bootstrap_with(&self, component: &str) -> Option<&Bootstrap> {
        self.bootstraps
            .iter()
            .find(|bootstrap| bootstrap.has(component))
    }

    pub(crate) fn milestones(&self) -> impl Iterator<Item = &Milestone> {
        self.bootstraps
            .iter()
            .flat_map(|bootstrap| &bootstrap.milestones)
    }

    /// The incidents, with an election that several members logged as one.
    pub(crate) fn distinct_incidents(&self) -> impl Iterator<Item = &Incident> {
        let mut last_election: Option<&Incident> = None;
        self.incidents.iter().filter(move |incident| {
            incident.kind != IncidentKind::Election.name()
                || last_election.replace(incident).is_none_or(|last| {
                    between(&last.start, &incident.start) > last.duration_ms + milliseconds(ECHO)
                })
        })
    }

    /// Those that are listed, and the longest even if it came after them.
    pub(crate) fn known_stalls(&self) -> impl Iterator<Item = &Stall> {
        let unlisted = self
            .longest_stall
            .iter()
            .filter(|longest| !self.stalls.contains(longest));
        self.stalls.iter().chain(unlisted)
    }

    pub(crate) fn longest_stalls(&self, most: usize) -> Vec<&Stall> {
        let mut stalls: Vec<_> = self.known_stalls().collect();
        stalls.order_by(|a, b| b.duration_ms.total_cmp(&a.duration_ms));
        stalls.truncate(most);
        stalls
    }

    /// The folder that all the inputs are in, or are.
    pub(crate) fn shared_folder(&self) -> &str {
        let cited = self
            .verdict
            .iter()
            .flat_map(|finding| &finding.lines)
            .chain(self.told_causes().iter().flat_map(|cause| &cause.lines))
            .chain(self.pods.iter().map(|pod| &pod.line))
            .next()
            .map_or("", String::as_str);
        let holds_all = |folder: &&str| {
            self.inputs
                .iter()
                .all(|input| input.starts_with(*folder) || *input == folder[..folder.len() - 1])
        };
        cited
            .rmatch_indices('/')
            .map(|(at, _)| &cited[..=at])
            .find(holds_all)
            .unwrap_or_default()
    }
}

impl Bootstrap {
    pub(crate) fn failed_boots(&self) -> impl Iterator<Item = &Boot> {
        self.boots.iter().filter(|boot| boot.outcome == "failed")
    }

    /// The last boot that failed, and a server's before a controller's.
    pub(crate) fn failed_server(&self) -> Option<&Boot> {
        self.failed_boots().max_by_key(|boot| boot.is_server())
    }

    pub(super) fn trouble(&self) -> Trouble {
        let is_unconfirmed = |boot: &Boot| boot.is_server() && boot.outcome == "unknown";
        if self.outcome == "failed" {
            Trouble::Down
        } else if self.failed_boots().next().is_some() {
            Trouble::Recovered
        } else if self.boots.iter().any(is_unconfirmed) {
            Trouble::Unconfirmed
        } else {
            Trouble::None
        }
    }

    /// Only a boot whose start is in the log counts.
    pub(crate) fn has(&self, component: &str) -> bool {
        self.boots
            .iter()
            .any(|boot| boot.component == component && !boot.lacks_start)
    }

    /// Of any attempt of any server, or of the controllers if there is no server.
    pub(crate) fn longest_phase(&self) -> Option<(&Boot, &Phase)> {
        let has_server = self.boots.iter().any(Boot::is_server);
        self.boots
            .iter()
            .filter(|boot| boot.is_server() == has_server)
            .filter_map(|boot| Some((boot, boot.longest_phase()?)))
            .max_by(|(_, a), (_, b)| a.duration_ms.total_cmp(&b.duration_ms))
    }
}

impl Boot {
    /// How many boots these are, with the unlisted ones that each stands for.
    pub(crate) fn attempts<'a>(boots: impl IntoIterator<Item = &'a Boot>) -> u64 {
        let each = boots
            .into_iter()
            .map(|boot| boot.omitted_before.saturating_add(1));
        each.fold(0, u64::saturating_add)
    }

    /// What a waterfall says in place of the unlisted ones.
    pub(crate) fn omission(&self) -> Option<String> {
        let more = count(self.omitted_before, "more boot");
        (self.omitted_before > 0).then(|| format!("{more} like the next, not drawn"))
    }

    pub(crate) fn longest_phase(&self) -> Option<&Phase> {
        let phases = self.phases.iter();
        phases.max_by(|a, b| a.duration_ms.total_cmp(&b.duration_ms))
    }

    /// Whether the API waits for it.
    pub(crate) fn is_server(&self) -> bool {
        Rules::built_in()
            .program(&self.component)
            .is_some_and(Program::serves_api)
    }
}
