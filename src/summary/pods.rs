//! Pods as the summary stores them, and the sentences about them.

use foldhash::HashMap;

use super::proto::{self, Finding, Summary};
use super::units::{count, duration, instant, milliseconds, rfc3339};
use crate::model::harmless::abridged;
use crate::model::limits::NODES;
use crate::model::order::Order;
use crate::model::origin::without_domain;
use crate::model::pod::{PodOutcome, PodStart};
use crate::model::time::{MILLISECOND, MINUTE, Nanos};

const TOPIC: &str = "pods";
/// Of those that started, and of the others.
const LISTED: usize = 50;
/// A workload that comes later than this after a start-up was not waiting for it.
const SOON: Nanos = 10 * MINUTE;

#[derive(Default)]
pub(super) struct Pods {
    started: Vec<PodStart>,
    others: Vec<PodStart>,
    /// By node: when its first workload ran, with that pod's name and line.
    first_workloads: HashMap<String, (Nanos, String, String)>,
}

impl Pods {
    pub fn add(&mut self, pod: &PodStart, totals: &mut proto::Totals) {
        totals.pods += 1;
        totals.failed_pods += u64::from(pod.outcome == PodOutcome::Failed);
        totals.failed_system_pods += u64::from(pod.outcome == PodOutcome::Failed && pod.is_system);
        let node = without_domain(pod.node.as_deref().unwrap_or_default());
        if let Some(running) = pod.running.filter(|_| !pod.is_system) {
            let known = self.first_workloads.get(node);
            if known.map_or(self.first_workloads.len() < NODES, |known| {
                running < known.0
            }) {
                let first = (
                    running,
                    format!("{}/{}", pod.namespace, pod.name),
                    pod.line.position.to_string(),
                );
                self.first_workloads.insert(node.to_owned(), first);
            }
        }
        let list = if pod.reason.is_some() {
            &mut self.others
        } else {
            &mut self.started
        };
        list.push(pod.clone());
        if list.len() == 2 * LISTED {
            keep_slowest(list, LISTED);
        }
    }

    pub fn finish(mut self, summary: &mut Summary) {
        keep_slowest(&mut self.started, LISTED);
        keep_slowest(&mut self.others, LISTED);
        self.started.append(&mut self.others);
        self.started.order_by_key(|pod| pod.start - pod.end);
        summary.pods = self.started.iter().map(describe).collect();
        for startup in &mut summary.clusters {
            let (start, is_alone) = (instant(&startup.start), startup.nodes.len() == 1);
            let until = start + startup.duration_ms as Nanos * MILLISECOND + SOON;
            for node in &mut startup.nodes {
                let own = self.first_workloads.get(without_domain(&node.name));
                let first = own.or(self.first_workloads.get("").filter(|_| is_alone));
                node.first_workload = first
                    .filter(|(time, ..)| (instant(&node.start)..until).contains(time))
                    .map(|(time, name, line)| proto::Milestone {
                        addon: String::new(),
                        name: name.clone(),
                        time: rfc3339(*time),
                        line: line.clone(),
                    });
            }
        }
    }
}

fn keep_slowest(pods: &mut Vec<PodStart>, most: usize) {
    pods.order_by_key(|pod| {
        (
            pod.outcome != PodOutcome::Failed,
            pod.reason.is_none() || !pod.is_system,
            pod.start - pod.end,
            pod.id,
        )
    });
    pods.truncate(most);
}

pub(crate) fn describe(pod: &PodStart) -> proto::Pod {
    // Both ends are cut to the microsecond first, so that the steps add up to their whole.
    let between = |start: Nanos, end: Nanos| milliseconds((end / 1000 - start / 1000) * 1000);
    let steps = pod.steps.iter().map(|step| proto::PodStep {
        name: step.step.name().to_owned(),
        start: rfc3339(step.start),
        duration_ms: between(step.start, step.end),
        line: step.line.position.to_string(),
        subject: step.subject.clone(),
        reason: step.reason.clone().unwrap_or_default(),
    });
    proto::Pod {
        namespace: pod.namespace.clone(),
        name: pod.name.clone(),
        node: pod.node.clone().unwrap_or_default(),
        outcome: pod.outcome.name().to_owned(),
        start: rfc3339(pod.start),
        running: pod.running.map(rfc3339).unwrap_or_default(),
        ready: pod.ready.map(rfc3339).unwrap_or_default(),
        duration_ms: between(pod.start, pod.end),
        steps: steps.collect(),
        reason: pod.reason.clone().unwrap_or_default(),
        line: pod.line.position.to_string(),
        is_system: pod.is_system,
    }
}

impl proto::Pod {
    pub(crate) fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The name that most of its time went to, with that time.
    pub(crate) fn longest_step(&self) -> Option<(&proto::PodStep, f64)> {
        let total = |name: &str| {
            self.steps
                .iter()
                .filter(|step| step.name == name)
                .map(|step| step.duration_ms)
                .sum::<f64>()
        };
        let totals = self.steps.iter().map(|step| (step, total(&step.name)));
        totals.max_by(|a, b| {
            a.1.total_cmp(&b.1)
                .then(a.0.duration_ms.total_cmp(&b.0.duration_ms))
        })
    }

    /// `Pod shop/web-0 was Ready after 38.0 s. Its longest step was "wait for readiness", 35.0 s.`
    pub(crate) fn sentence(&self) -> String {
        let took = duration(self.duration_ms);
        let what = match self.outcome.as_str() {
            _ if !self.ready.is_empty() => format!("was Ready after {took}"),
            "failed" if self.running.is_empty() => "was not running at the end".to_owned(),
            "failed" | "unknown" if !self.running.is_empty() => {
                "was running, but not Ready at the end".to_owned()
            }
            "unknown" if !self.reason.is_empty() => format!("was still waiting after {took}"),
            "unknown" => "is not seen to start".to_owned(),
            "ready" if self.running.is_empty() => {
                "was Ready. It has restarted, and its first start is not recorded".to_owned()
            }
            _ if self.running.is_empty() => "has run. Its first start is not recorded".to_owned(),
            _ => format!("was running after {took}. When it was first Ready is not recorded"),
        };
        let why = match self.longest_step() {
            _ if !self.reason.is_empty() => format!(": \"{}\".", abridged(&self.reason, 300)),
            Some((step, took)) if !self.running.is_empty() => format!(
                ". Its longest step was \"{}\", {}.",
                step.name,
                duration(took)
            ),
            _ => ".".to_owned(),
        };
        format!("Pod {} {what}{why}", self.full_name())
    }
}

impl Summary {
    /// Those that started in over 5 s, slowest first.
    pub(crate) fn slow_pods(&self) -> impl Iterator<Item = &proto::Pod> {
        self.pods.iter().filter(|pod| {
            pod.reason.is_empty() && !pod.running.is_empty() && pod.duration_ms > 5000.0
        })
    }

    /// Those that failed, the cluster's own first, and then those that still waited.
    pub(crate) fn stuck_pods(&self) -> Vec<&proto::Pod> {
        let mut pods = Vec::from_iter(self.pods.iter().filter(|pod| !pod.reason.is_empty()));
        pods.order_by_key(|pod| (pod.outcome != "failed", !pod.is_system));
        pods
    }

    pub(crate) fn is_of_one_pod(&self) -> bool {
        self.filter
            .as_ref()
            .is_some_and(|filter| !filter.pod.is_empty())
    }

    /// `2 workload pods had failed or got stuck by the end.`
    pub(super) fn failed_pods_sentence(&self) -> Option<String> {
        let totals = self.totals?;
        let whose = match (totals.failed_pods, totals.failed_system_pods) {
            (0, _) => return None,
            (all, 0) => count(all, "workload pod"),
            (all, own) if all == own => format!("{} of the cluster's own", count(all, "pod")),
            (all, own) => format!("{all} pods, {own} of them the cluster's own,"),
        };
        Some(format!("{whose} had failed or got stuck by the end."))
    }

    /// How long the nodes of the leading start-up took to run a workload.
    pub(super) fn first_workload(&self) -> Option<Finding> {
        let nodes = self.lead().startup?.nodes.iter();
        let times = nodes.filter_map(|node| {
            let first = node.first_workload.as_ref()?;
            Some((super::units::between(&node.start, &first.time), node, first))
        });
        let (took, node, first) = times.clone().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut text = format!(
            "The first workload that is seen on {}, {}, ran {} after the first sign of that node.",
            super::verdict::called(node),
            first.name,
            duration(took)
        );
        if let all @ 2.. = times.count() {
            text += &format!(" That is the slowest of {all} nodes.");
        }
        Some(super::verdict::finding(TOPIC, text, [&first.line]))
    }
}
