//! What leads every view of a summary: the start-up or the bootstrap, how it ended, and its tone.
//! The terminal, the page, the answer's sentence, `compare` and the library all take it from here.

use super::proto::{Boot, Bootstrap, Cluster, Stall, Summary, Untimed};
use super::units::{between, count, duration};
use crate::model::finding::Outcome;
use crate::rules::APISERVER;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tone {
    Good,
    Plain,
    Warn,
    Bad,
}

#[derive(Clone, Copy)]
pub(crate) struct Lead<'a> {
    summary: &'a Summary,
    /// The latest that failed, or else the first: later ones are restarts.
    pub startup: Option<&'a Cluster>,
    /// An installer's last verdict with no stamp, where there is no start-up.
    pub installer: Option<&'a Untimed>,
    /// The latest that failed, or else `timed`.
    pub bootstrap: Option<&'a Bootstrap>,
    /// The first with an apiserver, or else the first. A restart finds its data in place and is quicker.
    pub timed: Option<&'a Bootstrap>,
}

impl Summary {
    pub(crate) fn lead(&self) -> Lead<'_> {
        let startup = self
            .clusters
            .iter()
            .rfind(|one| one.outcome == "failed")
            .or(self.clusters.first());
        let timed = self
            .first_bootstrap_with(APISERVER)
            .or(self.bootstraps.first());
        let bootstrap = self
            .bootstraps
            .iter()
            .rfind(|one| one.outcome == "failed")
            .or(timed);
        Lead {
            summary: self,
            startup,
            installer: self.installer_verdict().filter(|_| startup.is_none()),
            bootstrap,
            timed,
        }
    }
}

impl<'a> Lead<'a> {
    /// Of the start-up, or of the installer's verdict.
    pub fn outcome(self) -> Option<Outcome> {
        let name = self
            .startup
            .map(|one| &one.outcome)
            .or(self.installer.map(|one| &one.outcome))?;
        [Outcome::Ready, Outcome::Unknown, Outcome::Failed]
            .into_iter()
            .find(|one| one.name() == name)
    }

    /// Whether the logs are of a node or an installer, and not of the control plane alone.
    pub fn is_of_startup(self) -> bool {
        self.startup.is_some() || !self.summary.untimed.is_empty() && self.bootstrap.is_none()
    }

    /// `Started up in 36.6 s` or `Ready by 7.36 s`, with the boots that did not go well.
    pub fn headline(self) -> String {
        let (summary, failed) = (self.summary, self.summary.failed_boot_count());
        let with_failed = || format!(", with {}", count(failed, "failed boot"));
        match (self.startup, self.bootstrap, &summary.filter) {
            (Some(startup), ..) => {
                let took = duration(startup.waited_ms());
                let mut text = match self.outcome() {
                    Some(Outcome::Ready) => format!("Started up in {took}"),
                    Some(Outcome::Failed) => format!("Start-up failed after {took}"),
                    _ => format!("Start-up not seen to finish in {took}"),
                };
                if let all @ 2.. = summary.totals.unwrap_or_default().clusters {
                    text += &format!(" (one of {all} start-ups)");
                }
                text + &match (
                    self.outcome() == Some(Outcome::Ready),
                    failed,
                    summary.unconfirmed_after(startup),
                ) {
                    (false, ..) | (_, 0, 0) => String::new(),
                    (_, 0, restarts) => {
                        format!(", then {} not seen to be ready", count(restarts, "restart"))
                    }
                    _ => with_failed(),
                }
            }
            (None, Some(bootstrap), _) => {
                let unconfirmed = summary
                    .unconfirmed_boots(bootstrap)
                    .filter(|_| bootstrap.outcome == "ready");
                let text = outcome(bootstrap)
                    + &unconfirmed.map_or(String::new(), |clause| format!(", {clause}"));
                text + &match failed {
                    0 => String::new(),
                    _ if bootstrap.outcome != "failed"
                        && Boot::attempts(bootstrap.failed_boots()) == failed =>
                    {
                        with_failed()
                    }
                    _ => format!("; {} failed", count(failed, "boot")),
                }
            }
            _ if self.is_of_startup() && summary.filter.is_none() => match self.outcome() {
                Some(Outcome::Failed) => "The installer failed",
                Some(_) => "The installer succeeded",
                None => "The installer's verdict is not in the log",
            }
            .to_owned(),
            (.., None) => "No boot in the logs".to_owned(),
            (.., Some(filter)) if filter.kept_nothing => "The filter kept nothing".to_owned(),
            (.., Some(filter)) => {
                format!("{} kept", count(filter.kept_operations, "slow operation"))
            }
        }
    }

    /// What follows the headline where the stalls are not listed beside it: `, then 4 stalls`.
    pub fn stalls(self) -> String {
        let (summary, stalls) = (self.summary, self.summary.totals.unwrap_or_default().stalls);
        let is_after = |bootstrap: &Bootstrap| {
            let since = |stall: &Stall| between(&bootstrap.start, &stall.start);
            bootstrap
                .ready_ms
                .is_some_and(|ready| summary.stalls.iter().all(|stall| since(stall) >= ready))
        };
        let joint = match self.bootstrap {
            _ if stalls == 0 => return String::new(),
            _ if self.outcome() == Some(Outcome::Ready) => ";",
            _ if self.is_of_startup() || summary.failed_boot_count() > 0 => return String::new(),
            None if summary.filter.is_none() => ", but",
            Some(bootstrap) if is_after(bootstrap) => ", then",
            _ => ", with",
        };
        format!("{joint} {}", count(stalls, "stall"))
    }

    /// Whether the start-up or else the bootstrap became ready, and no part of it is in doubt.
    pub fn has_come_up(self) -> bool {
        let summary = self.summary;
        let is_in_doubt = |one: &Cluster| {
            one.outcome != "ready"
                || one.nodes.iter().any(|node| node.outcome == "failed")
                || (1..one.nodes.len()).contains(&one.ready_nodes())
                || summary.unconfirmed_after(one) > 0
        };
        let is_ready =
            |one: &Bootstrap| one.outcome == "ready" && summary.unconfirmed_boots(one).is_none();
        match self.outcome() {
            Some(Outcome::Ready) => !summary.clusters.iter().any(is_in_doubt),
            _ => !self.is_of_startup() && self.bootstrap.is_some_and(is_ready),
        }
    }

    pub fn tone(self) -> Tone {
        let summary = self.summary;
        let has_failed = summary.failed_boot_count() > 0 || self.outcome() == Some(Outcome::Failed);
        let is_ready = self.bootstrap.is_some_and(|one| one.outcome == "ready");
        if has_failed || summary.is_still_wrong() {
            Tone::Bad
        } else if summary.totals.unwrap_or_default().stalls > 0
            || !summary.told_causes().is_empty()
            || !summary.errors.is_empty()
            || summary.unready_sentence().is_some()
            || summary.totals.unwrap_or_default().failed_system_pods > 0
        {
            Tone::Warn
        } else if self.has_come_up() {
            Tone::Good
        } else if self.is_of_startup() || is_ready {
            Tone::Warn
        } else {
            Tone::Plain
        }
    }

    /// Those that ended the start-up, or else the last boot that failed.
    pub fn last_words(self) -> Option<&'a str> {
        let failure = self
            .startup
            .and_then(|one| Some(&one.failure.as_ref()?.error));
        let words = failure.or(self.installer.map(|one| &one.error)).or(self
            .summary
            .failed_boots()
            .last()
            .map(|boot| &boot.error))?;
        Some(words.as_str()).filter(|words| !words.is_empty())
    }
}

fn outcome(bootstrap: &Bootstrap) -> String {
    match (
        bootstrap.outcome.as_str(),
        bootstrap.ready_ms,
        bootstrap.failed_server(),
    ) {
        ("failed", _, Some(boot)) => format!("{} did not come up", boot.component),
        ("failed", ..) => "A boot on another node failed".to_owned(),
        ("ready", Some(ready), _) => format!("Ready by {}", duration(ready)),
        ("ready", None, _) if bootstrap.boots.iter().any(|boot| boot.lacks_start) => {
            "Ready, but the start is not in the log".to_owned()
        }
        ("ready", None, _) => format!("Lease held after {}", duration(bootstrap.duration_ms)),
        _ => "Readiness not seen".to_owned(),
    }
}
