//! A node as it is drawn: all that it did by a given moment.

use super::node::OpenNode;
use crate::model::finding::Outcome;
use crate::model::order::Order;
use crate::model::program::Layer;
use crate::model::signal::{NodeMilestone, Scope};
use crate::model::startup::{LogLine, Node, Pod, Work};
use crate::model::time::Nanos;
use crate::model::time::SECOND;
use crate::rules::Rules;

pub(super) const WAIT_FOR_NETWORK: &str = "wait for pod network";

impl OpenNode {
    /// `last` is where the start-up ends. Nothing waited for work that a ready one left unfinished.
    pub fn draw(&self, last: &LogLine, is_ready: bool) -> Node {
        let mut milestones = self.all_milestones();
        milestones.retain(|(_, line)| line.time <= last.time);
        let attempts = self.daemons.iter().flat_map(|daemon| daemon.attempts(last));
        let others = self
            .scoped_works(last, is_ready)
            .into_iter()
            .map(|(_, work)| work);
        let mut works: Vec<_> = attempts
            .chain(others)
            .filter(|work| work.end.time <= last.time)
            .collect();
        works.order_by_key(|work| work.start.time);
        let pods: Vec<_> = (0..self.pods.pods.len())
            .filter_map(|index| self.pod(index, last, is_ready))
            .collect();
        let lines = milestones
            .iter()
            .map(|(_, line)| line)
            .chain(self.ready())
            .chain(self.held.iter().filter(|_| works.is_empty()));
        let moments = lines
            .map(|line| (line.time, line.time))
            .filter(|(time, _)| *time <= last.time);
        let candidates = works
            .iter()
            .map(|work| (work.start.time, work.end.time))
            .chain(pods.iter().map(Pod::times));
        let whole = moments
            .chain(candidates)
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (start, end) = whole.unwrap_or((last.time, last.time));
        let error = self
            .failure(last.time)
            .filter(|_| self.ready().is_none() && !is_ready)
            .map(|failure| failure.error);
        let has_dns = self.milestones.contains_key(&NodeMilestone::DnsStarted);
        let outcome = match &error {
            Some(_) => Outcome::Failed,
            None if self.ready().is_some() || has_dns => Outcome::Ready,
            None => Outcome::Unknown,
        };
        Node {
            id: self.id,
            name: self.name.clone(),
            start,
            end,
            outcome,
            error,
            milestones,
            works,
            pods,
            omitted: self.omitted(),
        }
    }

    fn pod(&self, index: usize, last: &LogLine, is_ready: bool) -> Option<Pod> {
        let mut pod = self.pods.pods[index].pod.clone();
        let looping = self.pods.pods[index].failure(last.time, self.is_unregistered());
        pod.error = pod.error.or(looping.map(|(_, words)| words));
        let is_late = |work: &Work| work.end.time > last.time;
        let unfinished = self
            .pods
            .calls
            .unfinished(last)
            .filter(|(owner, _)| *owner == Some(index));
        pod.works.extend(unfinished.map(|(_, work)| work));
        let is_whole = |work: &Work| work.outcome != Outcome::Unknown && !is_late(work);
        let first_run = self.pods.pods[index].first_run;
        if is_ready && first_run.is_none_or(|time| time > last.time) {
            return None;
        }
        pod.works.retain(|work| {
            if is_ready {
                is_whole(work)
            } else {
                !is_late(work)
            }
        });
        if let Some(workload) = pod
            .workload
            .strip_suffix(&self.name)
            .and_then(|front| front.strip_suffix('-'))
        {
            pod.workload = workload.to_owned();
        }
        (!pod.works.is_empty()).then_some(pod)
    }

    /// The node's work outside its daemons' boots and its pods.
    pub fn scoped_works(&self, last: &LogLine, is_ready: bool) -> Vec<(Scope, Work)> {
        let mut works = self.works.clone();
        works.retain_mut(|(scope, unit)| {
            // A machine's boot may go on after its node is Ready.
            if matches!(scope, Scope::Background(Layer::Host, _))
                && (unit.start.time..unit.end.time).contains(&last.time)
            {
                unit.end.time = last.time;
            }
            if *scope != Scope::Unit {
                return true;
            }
            *scope = Scope::Background(Layer::Runtime, Layer::Kubelet);
            let mut runs = self.daemons.iter().flat_map(|daemon| &daemon.runs);
            runs.any(|run| (0..=SECOND).contains(&(run.start.time - unit.end.time)))
        });
        // A machine's boot has no end in a journal of chosen units.
        let is_shown = |scope| match scope {
            Scope::Background(Layer::Host, _) | Scope::Aside => false,
            Scope::Node(Layer::Network) => !is_ready,
            // All else is over once the node has registered, though no line may say so.
            _ => !is_ready && self.registered().is_none(),
        };
        let open = self
            .activities
            .open()
            .filter(|open| open.activity.least == 0 && is_shown(open.activity.scope));
        works.extend(open.map(|open| (open.activity.scope, open.until(last).unfinished())));
        let open_pulls = self
            .pods
            .calls
            .unfinished(last)
            .filter(|(pod, _)| pod.is_none() && !is_ready);
        let pulls = self
            .pods
            .calls
            .pulls
            .iter()
            .cloned()
            .chain(open_pulls.map(|(_, pull)| pull));
        works.extend(pulls.filter_map(|pull| Some((Scope::Node(self.rank_of_pull(&pull)?), pull))));
        let kubelet = self.daemon(Layer::Kubelet);
        if let Some(registered) = self.registered()
            && let Some(started) = kubelet.and_then(|kubelet| kubelet.up_by(registered.time))
        {
            works.push((
                Scope::Node(Layer::Register),
                Work::new("register", started, registered),
            ));
        }
        works.extend(
            self.network_wait()
                .map(|work| (Scope::Background(Layer::Network, Layer::Dns), work)),
        );
        works
    }

    /// What a pull that no pod has claimed was for, if the node waited for it.
    fn rank_of_pull(&self, pull: &Work) -> Option<Layer> {
        let is_before =
            |line: Option<&LogLine>| line.is_none_or(|line| pull.start.time < line.time);
        let kubelet = self.daemon(Layer::Kubelet);
        let first_pod = self
            .pods
            .pods
            .iter()
            .find_map(|open| open.pod.works.first());
        let has_kubelet = kubelet.is_some_and(|kubelet| kubelet.up_by(pull.start.time).is_some());
        if !has_kubelet && is_before(first_pod.map(|work| &work.start)) {
            Some(Layer::Distribution)
        } else if pull.outcome == Outcome::Ready || !is_before(self.ready()) {
            None
        } else if is_before(self.registered()) {
            Some(Layer::Kubelet)
        } else {
            self.no_network.as_ref().map(|_| Layer::Network)
        }
    }

    /// From registration to Ready, if the kubelet complained or the network's pod started meanwhile.
    fn network_wait(&self) -> Option<Work> {
        let registered = self.registered()?;
        let complaint = self.no_network.as_ref().map(|(_, latest)| latest);
        let pods = self.pods.pods.iter().map(|open| &open.pod);
        let own = pods.filter(|pod| {
            pod.component
                .is_some_and(|one| one.rank() == Some(Layer::Network))
        });
        let set_up = self
            .works
            .iter()
            .filter(|(scope, _)| *scope == Scope::Node(Layer::Network));
        let mut starts = own
            .flat_map(|pod| &pod.works)
            .chain(set_up.map(|(_, work)| work))
            .map(|work| work.start.time);
        let mut is_awaited =
            |until: Nanos| starts.any(|start| (registered.time..until).contains(&start));
        let work = match self.milestones.get(&NodeMilestone::Ready) {
            Some(ready) if complaint.is_some() || is_awaited(ready.time) => {
                Work::new(WAIT_FOR_NETWORK, registered, ready)
            }
            Some(_) => return None,
            None => Work::new(WAIT_FOR_NETWORK, registered, complaint?).unfinished(),
        };
        let network = self
            .pods
            .pods
            .iter()
            .filter_map(|open| open.pod.component)
            .chain(Rules::built_in().programs.iter().rev().copied())
            .find(|one| one.layer == Layer::Network);
        (work.end.time > work.start.time).then_some(Work {
            awaits: network.map(|one| one.name),
            ..work
        })
    }
}
