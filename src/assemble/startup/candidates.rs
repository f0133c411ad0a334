//! Everything that may lie on the critical path, with the name that it would have there.

use super::node::OpenNode;
use super::open::OpenStartup;
use super::outcome::last_line;
use super::path::{Candidate, HANDOVER, Wait};
use super::pods::OpenPod;
use crate::model::finding::{Boot, Outcome};
use crate::model::order::Order;
use crate::model::program::Layer;
use crate::model::signal::{NodeMilestone, Scope};
use crate::model::startup::{LogLine, Node, Pod, Work};
use crate::model::time::{Nanos, SECOND};

/// A pod's step is a stage of its own if it takes this long.
const LONG_STEP: Nanos = SECOND;
/// A server writes its first line this soon after its container has started.
const FIRST_LINE: Nanos = 10 * SECOND;

#[derive(Default)]
pub(super) struct Candidates {
    pub work: Vec<Candidate>,
    pub waits: Vec<Wait>,
}

impl Candidates {
    pub fn add_steps(&mut self, steps: &[Work]) {
        let wait = |step: &Work| Wait {
            candidate: Candidate::of(step, step.name.clone(), None, Layer::Dns),
            from_rank: Layer::Host,
            blames_node: false,
        };
        self.waits.extend(steps.iter().map(wait));
    }

    pub fn add_node(
        &mut self,
        startup: &OpenStartup,
        index: usize,
        node: &Node,
        last: &LogLine,
        is_ready: bool,
    ) {
        let open = &startup.nodes.list[index];
        self.add_daemons(open, index, node);
        for (scope, work) in open.scoped_works(last, is_ready) {
            let candidate = |rank| Candidate::of(&work, work.name.clone(), Some(index), rank);
            match scope {
                Scope::Node(Layer::Register) => {
                    self.work.push(Candidate {
                        name: "register node".into(),
                        waits_inside: true,
                        ..candidate(Layer::Register)
                    });
                }
                Scope::Node(rank) => self.add_attempt(candidate(rank)),
                Scope::Background(from_rank, rank) => self.waits.push(Wait {
                    candidate: candidate(rank),
                    from_rank,
                    blames_node: true,
                }),
                _ => {}
            }
        }
        node.pods.iter().for_each(|pod| self.add_pod(pod, index));
        if let Some(held) = &open.held {
            let runs = open.daemon(Layer::Kubelet).into_iter().flat_map(|kubelet| {
                let is_configured = |error: Option<&str>| {
                    error.is_none_or(|error| !kubelet.component.is_unconfigured(error))
                };
                kubelet
                    .runs
                    .iter()
                    .filter(move |run| is_configured(run.error.as_deref()))
            });
            let end = runs
                .map(|run| run.start.time)
                .find(|start| *start > held.time)
                .unwrap_or(last.time);
            let is_joined = startup
                .boots()
                .any(|boot| boot.component.rank() == Some(Layer::Api) && boot.start < end)
                || startup.real_nodes().any(|(other, node)| {
                    other != index && node.registered().is_some_and(|line| line.time < end)
                });
            let installer = open
                .daemons
                .iter()
                .find(|one| one.rank == Layer::Kubelet)
                .map_or("", |one| one.component.configured_by);
            let name = if is_joined {
                "wait to be joined".to_owned()
            } else {
                format!("wait for {installer}")
            };
            let candidate = Candidate {
                end,
                program: installer.to_owned(),
                ..Candidate::of(&Work::new("", held, held), name, Some(index), Layer::Dns)
            };
            self.waits.push(Wait {
                candidate,
                from_rank: Layer::Distribution,
                blames_node: !is_joined,
            });
        }
    }

    fn add_daemons(&mut self, open: &OpenNode, index: usize, node: &Node) {
        let registered = open.registered().map_or(Nanos::MAX, |line| line.time);
        for daemon in &open.daemons {
            let attempts = node.works.iter().filter(|work| {
                work.daemon == Some(daemon.component) && work.start.time <= registered
            });
            for attempt in attempts.filter(|work| !work.is_wait()) {
                // The boot of k3s spans those of etcd, the API and the kubelet, and would hide them on the
                // path. So only its failed attempts are candidates, and they rank below all those.
                let (noun, rank) = match daemon.rank {
                    Layer::Distribution => (daemon.component.name, Layer::Host),
                    rank => (rank.noun(), rank),
                };
                let follows_failure = self.work.last().is_some_and(|last| {
                    (last.node, last.rank) == (Some(index), rank) && last.error.is_some()
                });
                let candidate = Candidate::of(attempt, format!("start {noun}"), Some(index), rank);
                match attempt.outcome {
                    Outcome::Failed => self.add_attempt(candidate),
                    Outcome::Ready if daemon.rank != Layer::Distribution => {
                        self.add_attempt(candidate)
                    }
                    _ if follows_failure => self.add_attempt(Candidate {
                        end: candidate.start,
                        ..candidate
                    }),
                    _ => {}
                }
            }
        }
    }

    fn add_pod(&mut self, pod: &Pod, index: usize) {
        let Some(rank) = pod.component.and_then(|component| component.rank()) else {
            return;
        };
        let whole = if rank == Layer::Dns {
            "start DNS".to_owned()
        } else {
            format!("start {}'s pod", pod.workload)
        };
        for work in &pod.works {
            let is_short =
                work.end.time - work.start.time < LONG_STEP && work.outcome == Outcome::Ready;
            let (verb, noun) = work.name.split_once(' ').unwrap_or((&work.name, ""));
            let step = format!("{verb} {}'s {noun}", pod.workload);
            // The kubelet's back-off after a failed try lasts until the next, however short that is.
            if let Some(failed) = self.work.last_mut().filter(|last| {
                is_short
                    && last.node == Some(index)
                    && last.retries.as_ref() == Some(&step)
                    && last.end <= work.start.time
            }) {
                failed.end = work.start.time;
            }
            let name = if is_short { whole.clone() } else { step };
            let candidate = Candidate::of(work, name, Some(index), rank);
            match self.work.last_mut() {
                Some(last)
                    if is_short
                        && last.name == whole
                        && last.node == Some(index)
                        && (0..=HANDOVER).contains(&(candidate.start - last.end)) =>
                {
                    *last = Candidate {
                        start: last.start,
                        ..candidate
                    };
                }
                _ => self.add_attempt(candidate),
            }
        }
    }

    /// The kubelet keeps the log of a container's last run alone, but the runtime tells of them all.
    pub fn add_crash_loops(&mut self, startup: &OpenStartup, index: usize, last: &LogLine) {
        let node = &startup.nodes.list[index];
        for open in &node.pods.pods {
            let rank = open.pod.component.and_then(|component| component.rank());
            let (Some(rank), Some(tries)) = (rank.filter(|rank| *rank <= Layer::Api), &open.tries)
            else {
                continue;
            };
            // A run that worked is no failed start, however it ended.
            let has_worked = has_worked(startup, index, open, tries);
            let is_over_by_then = |line: &LogLine| line.time <= last.time;
            let (line, error, end) = match open.failure(last.time, node.is_unregistered()) {
                Some((line, error)) if is_over_by_then(line) => (line, error, last.time),
                _ if open.pod.error.is_some() && !has_worked && is_over_by_then(&tries.end) => {
                    // The run that works begins with the calls that lead up to its start.
                    let asked = tries.end.time;
                    let calls = self.work.iter().filter(|one| {
                        (one.node, one.rank) == (Some(index), rank)
                            && (one.start..one.end).contains(&asked)
                    });
                    let end = calls.map(|one| one.start).max().unwrap_or(asked);
                    (&tries.end, "its container exited".to_owned(), end)
                }
                _ => continue,
            };
            let work = Work::new("", if has_worked { line } else { &tries.start }, line)
                .failed_with(Some(error));
            let name = format!("start {} (failing)", rank.noun());
            self.work.retain(|one| {
                let is_inside = one.start >= work.start.time && one.end <= end;
                !is_inside || (one.node, one.rank) != (Some(index), rank)
            });
            let program = open.pod.component.map_or("", |one| one.name).to_owned();
            self.work.push(Candidate {
                end,
                program,
                work: open.pod.works.first().map_or(line.id, |_| open.pod.id()),
                ..Candidate::of(&work, name, Some(index), rank)
            });
        }
    }

    pub fn add_boots(&mut self, startup: &OpenStartup, nodes: &[(usize, Node)]) {
        let mut boots: Vec<(Option<usize>, Layer, &Boot)> = (startup.boots())
            .filter_map(|boot| {
                Some((
                    startup.nodes.find_for_pod(&boot.process),
                    boot.component.rank()?,
                    boot,
                ))
            })
            .collect();
        boots.order_by_key(|(node, rank, boot)| (*node, *rank, boot.start));
        for (index, rank, boot) in boots {
            let node = nodes
                .iter()
                .find(|(other, _)| Some(*other) == index)
                .map(|(_, node)| node);
            let pods = node
                .into_iter()
                .flat_map(|node| &node.pods)
                .filter(|pod| pod.component == Some(boot.component));
            let ends = pods.flat_map(|pod| &pod.works).map(|work| work.end.time);
            let started = ends
                .filter(|end| (0..FIRST_LINE).contains(&(boot.start - end)))
                .max();
            let line = last_line(boot);
            let work = Work::new("", &line, &line).failed_with(boot.last_words.clone());
            let candidate = Candidate::of(&work, format!("start {}", rank.noun()), index, rank);
            self.add_attempt(Candidate {
                start: started.unwrap_or(boot.start),
                waits_inside: rank > Layer::Etcd,
                program: boot.component.name.to_owned(),
                work: boot.id,
                ..candidate
            });
            let running =
                index.and_then(|index| startup.nodes.list[index].controllers_run.as_ref());
            if let Some(running) = running.filter(|running| {
                rank == Layer::Controller
                    && boot.outcome == Outcome::Ready
                    && running.time > boot.end
            }) {
                self.work.push(Candidate::of(
                    &Work {
                        awaits: Some(boot.component.name),
                        ..Work::new("", &line, running)
                    },
                    "start controllers".into(),
                    index,
                    rank,
                ));
            }
        }
    }

    /// A node that registers before its own apiserver starts has used its peers', and waits for no
    /// server of its own.
    pub fn drop_spare_servers(&mut self, startup: &OpenStartup) {
        let is_spare = |index: usize| {
            let node = &startup.nodes.list[index];
            let boots = startup.boots().filter(|boot| {
                boot.component.rank() == Some(Layer::Api)
                    && startup.nodes.find_for_pod(&boot.process) == Some(index)
            });
            let starts = boots.map(|boot| {
                if boot.lacks_start {
                    Nanos::MIN
                } else {
                    boot.start
                }
            });
            let container = node.milestones.get(&NodeMilestone::ApiserverStarted);
            let first = starts.chain(container.map(|line| line.time)).min();
            first
                .zip(node.registered())
                .is_some_and(|(first, line)| line.time < first)
        };
        let servers = Layer::Etcd..=Layer::Controller;
        self.work
            .retain(|one| !(servers.contains(&one.rank) && one.node.is_some_and(is_spare)));
    }

    /// Failed attempts and the pauses after them are one candidate, until the attempt that works.
    fn add_attempt(&mut self, candidate: Candidate) {
        let (name, retries) = (
            format!("{} (failing)", candidate.name),
            Some(candidate.name.clone()),
        );
        let is_retry = |last: &&mut Candidate| {
            (last.node, last.rank) == (candidate.node, candidate.rank)
                && last.retries == retries
                && last.end <= candidate.start + SECOND
        };
        match (self.work.last_mut().filter(is_retry), &candidate.error) {
            (Some(last), Some(_)) => {
                *last = Candidate {
                    start: last.start,
                    name,
                    retries,
                    ..candidate
                }
            }
            (None, Some(_)) => self.work.push(Candidate {
                name,
                retries,
                ..candidate
            }),
            (last, None) => {
                last.into_iter().for_each(|last| last.end = candidate.start);
                self.work.push(candidate);
            }
        }
    }
}

/// Whether a server was ready, or its node registered, before its container last exited or started.
fn has_worked(startup: &OpenStartup, index: usize, open: &OpenPod, tries: &Work) -> bool {
    let ready = startup.boots().filter(|boot| {
        Some(boot.component) == open.pod.component
            && boot.outcome == Outcome::Ready
            && startup.nodes.find_for_pod(&boot.process) == Some(index)
    });
    let registered = startup.nodes.list[index].registered().map(|line| line.time);
    let latest = open.exit.as_ref().map_or(&tries.end, |(line, _)| line);
    let mut signs = ready.map(|boot| boot.end).chain(registered);
    signs.any(|time| (tries.start.time..latest.time).contains(&time))
}
