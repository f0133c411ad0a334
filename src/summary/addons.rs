//! The add-ons that followed a start, in the order in which they came, and the waits between them.

use std::collections::BTreeMap;

use super::proto::{Addon, Finding, Summary};
use super::savings::{covered, stretch};
use super::units::{between, count, duration, instant, listed, milliseconds, rfc3339};
use super::verdict::finding;
use crate::model::addon;
use crate::model::limits::{MARKS, SETTLING};
use crate::model::order::Order;
use crate::model::pod::{PodStart, Step};
use crate::model::time::Nanos;

/// The first pod of each `namespace/workload`, for the earliest workloads.
#[derive(Default)]
pub(super) struct Workloads(BTreeMap<String, FirstPod>);

struct FirstPod {
    start: Nanos,
    ready: Option<Nanos>,
    line: String,
}

impl Workloads {
    pub fn add(&mut self, pod: &PodStart) {
        // One that is seen only as it fails was created at some time before.
        if pod
            .steps
            .first()
            .is_none_or(|step| step.reason.is_some() && step.step != Step::Scheduling)
        {
            return;
        }
        let key = format!("{}/{}", pod.namespace, pod.workload);
        if self
            .0
            .get(&key)
            .map_or(self.0.len() < 4 * MARKS, |known| pod.start < known.start)
        {
            let line = pod.line.position.to_string();
            self.0.insert(
                key,
                FirstPod {
                    start: pod.start,
                    ready: pod.ready,
                    line,
                },
            );
        }
    }
}

impl Summary {
    pub(super) fn find_addons(&mut self, workloads: &Workloads) {
        let lead = self.lead();
        let api = lead
            .bootstrap
            .and_then(|one| Some((one, stretch(&one.start, one.ready_ms?).1)));
        let Some((bootstrap, from)) = api else { return };
        let milestones = bootstrap
            .milestones
            .iter()
            .filter(|one| !one.addon.is_empty());
        let created = Vec::from_iter(
            milestones.map(|one| (instant(&one.time), one.addon.as_str(), &one.line, None)),
        );
        let pods = workloads
            .0
            .iter()
            .filter(|(key, pod)| bootstrap.is_new_cluster && pod.start >= from && !is_static(key));
        let subjects = Vec::from_iter(pods.clone().map(|(key, _)| key.as_str()));
        let named = |key| -> &str {
            let (own, namespace) = (
                addon::name(key, &subjects),
                str::split(key, '/').next().unwrap_or(key),
            );
            // A pod's name may be anything, so it takes a Service of that name to split a namespace.
            let is_shared = namespace == "default" || namespace.starts_with("kube-");
            match is_shared || created.iter().any(|(_, name, ..)| *name == own) {
                true => own,
                false => addon::stem(namespace),
            }
        };
        let mut arrivals = Vec::from_iter(
            pods.map(|(key, pod)| (pod.start, named(key.as_str()), &pod.line, Some(pod.ready))),
        );
        arrivals.extend(created.iter().copied());
        arrivals.order_by_key(|(time, name, ..)| (*time, *name));
        let (mut addons, mut last, mut unready) = (Vec::<Addon>::new(), from, Vec::new());
        for (time, name, line, ready) in arrivals {
            if time - last > SETTLING {
                break;
            }
            let index = addons
                .iter()
                .position(|one| one.name == name)
                .unwrap_or_else(|| {
                    addons.push(self.addon(name, line, (last.min(time), time)));
                    last = last.max(time);
                    addons.len() - 1
                });
            match ready {
                Some(Some(ready))
                    if ready > instant(&addons[index].ready) || addons[index].ready.is_empty() =>
                {
                    addons[index].ready = rfc3339(ready)
                }
                Some(None) => unready.push(index),
                _ => {}
            }
        }
        unready
            .into_iter()
            .for_each(|index| addons[index].ready.clear());
        addons.truncate(MARKS);
        self.addons = addons;
        self.verdict.extend(self.addon_finding());
    }

    fn addon(&self, name: &str, line: &str, wait: (Nanos, Nanos)) -> Addon {
        let stalls = self
            .stalls
            .iter()
            .map(|one| stretch(&one.start, one.duration_ms));
        let webhooks = self.incidents.iter().filter(|one| one.kind == "webhook");
        let in_milliseconds = |time: Nanos| milliseconds(time / 1000 * 1000);
        Addon {
            name: name.to_owned(),
            created: rfc3339(wait.1),
            line: line.to_owned(),
            ready: String::new(),
            wait_ms: in_milliseconds(wait.1 - wait.0),
            stall_ms: in_milliseconds(covered(wait, stalls)),
            webhook_ms: in_milliseconds(covered(
                wait,
                webhooks.map(|one| stretch(&one.start, one.duration_ms)),
            )),
        }
    }

    /// Where the times of add-ons, and all those of the page, are counted from.
    pub(crate) fn addon_origin(&self) -> &str {
        let lead = self.lead();
        let starts = (lead.startup.map(|one| &one.start)).or(lead.bootstrap.map(|one| &one.start));
        starts.unwrap_or(&self.start)
    }

    /// Those that every cluster starts with are not worth a view of their own.
    pub(crate) fn shown_addons(&self) -> &[Addon] {
        let ready = self.lead().startup.map_or(0.0, |one| one.waited_ms());
        let is_late = |last: &Addon| between(self.addon_origin(), &last.created) > ready;
        match self.addons.as_slice() {
            [_, .., last] if is_late(last) => &self.addons,
            _ => &[],
        }
    }

    fn addon_finding(&self) -> Option<Finding> {
        let (addons, last) = (self.shown_addons(), self.shown_addons().last()?);
        let mut longest = Vec::from_iter(addons);
        longest.order_by(|a, b| b.wait_ms.total_cmp(&a.wait_ms));
        longest.truncate(2);
        let waits = Vec::from_iter(longest.iter().map(|one| {
            let held = one
                .held_up()
                .map_or(String::new(), |held| format!("; {held}"));
            format!("{} ({}{held})", one.name, duration(one.wait_ms))
        }));
        let text = format!(
            "{} were created, the last of them, {}, {} after the start. The longest waits were before {}.",
            count(addons.len() as u64, "add-on"),
            last.name,
            duration(between(self.addon_origin(), &last.created)),
            listed(&waits)
        );
        Some(finding("addons", text, longest.iter().map(|one| &one.line)))
    }
}

/// The control plane's own pods are no add-ons.
fn is_static(key: &str) -> bool {
    let workload = key.rsplit('/').next().unwrap_or(key);
    crate::rules::Rules::built_in()
        .control_plane()
        .any(|name| workload.starts_with(name))
}

impl Addon {
    /// When it was Ready, counted from `origin`, and what held its wait up. Either may be missing.
    pub(crate) fn remarks(&self, origin: &str) -> Vec<String> {
        let ready = (!self.ready.is_empty())
            .then(|| format!("Ready at {}", duration(between(origin, &self.ready))));
        ready.into_iter().chain(self.held_up()).collect()
    }

    /// `2.31 s in stalls and 4.00 s with a webhook failing`
    pub(crate) fn held_up(&self) -> Option<String> {
        let parts = [
            (self.stall_ms, "in stalls"),
            (self.webhook_ms, "with a webhook failing"),
        ];
        let parts = Vec::from_iter(
            parts
                .iter()
                .filter(|(ms, _)| *ms > 0.0)
                .map(|(ms, what)| format!("{} {what}", duration(*ms))),
        );
        (!parts.is_empty()).then(|| listed(&parts))
    }
}
