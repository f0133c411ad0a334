//! What the lines so far say of one node.

use std::collections::BTreeMap;

use super::daemon::Daemon;
use super::pods::Pods;
use super::pods::Tracker;
use crate::assemble::pairs::{Pairs, Started, push_capped};
use crate::assemble::runs::{Run, SAME_MOMENT};
use crate::model::id::Id;
use crate::model::limits::NODE_PARTS;
use crate::model::marker::Note;
use crate::model::order::Order;
use crate::model::program::{Layer, Program};
use crate::model::signal::{Activity, Life, NodeMilestone, Scope, Signal, Verdict};
use crate::model::startup::{Failure, LogLine, Work};
use crate::model::time::{LONGEST_INSTALL, MINUTE, Nanos, SECOND};
use crate::rules::Rules;

/// After a longer silence, a failed try begins new work.
const RETRY_PAUSE: Nanos = 3 * MINUTE;

pub(super) struct OpenNode {
    pub id: Id,
    /// From its registration, or else from the journal or a path.
    pub name: String,
    pub first: LogLine,
    /// The last line that showed it getting on, or failing to.
    pub last: LogLine,
    pub daemons: Vec<Daemon>,
    pub activities: Pairs<()>,
    pub works: Vec<(Scope, Work)>,
    pub pods: Pods,
    pub milestones: BTreeMap<NodeMilestone, LogLine>,
    /// The first sign that the kubelet waits to be configured.
    pub held: Option<LogLine>,
    /// The kubelet's first and latest complaints that there is no pod network.
    pub no_network: Option<(LogLine, LogLine)>,
    pub machine_ready: Option<LogLine>,
    pub has_rejoined: bool,
    pub controllers_run: Option<LogLine>,
    /// An input whose clock is ahead of the node's other logs, and by how much.
    pub ahead: Option<(u32, Nanos)>,

    omitted: u64,
}

impl OpenNode {
    pub fn new(name: String, first: LogLine) -> OpenNode {
        OpenNode {
            id: Id::of("node").id(first.id).finish(),
            name,
            first: first.clone(),
            last: first,
            daemons: Vec::new(),
            activities: Pairs::default(),
            works: Vec::new(),
            pods: Pods::default(),
            milestones: BTreeMap::new(),
            held: None,
            no_network: None,
            machine_ready: None,
            has_rejoined: false,
            controllers_run: None,
            ahead: None,

            omitted: 0,
        }
    }

    /// `daemon` is the one that the signal speaks of. False if the line changed nothing of note.
    pub fn note(
        &mut self,
        signal: Signal,
        note: &Note,
        daemon: &'static Program,
        mut line: LogLine,
        tracker: &mut Tracker<'_>,
    ) -> bool {
        if let Some((_, ahead)) = self
            .ahead
            .filter(|(input, _)| *input == line.process.key.input)
        {
            line.time -= ahead;
        }
        // An object's time is cut to the second, and so may seem to come before the line that led to it.
        if line.process.is_object()
            && (0..SECOND).contains(&(self.last.time - line.time))
            && !matches!(signal, Signal::ContainerRan)
        {
            line.time = self.last.time;
        }
        let is_progress = match signal {
            Signal::Run(life) => self.live(daemon, life, &line, note, tracker),
            Signal::Starts(activity) if signal.is_of_a_call() => {
                return self.pods.start(tracker.rules, activity, note, line);
            }
            Signal::Starts(activity) | Signal::Ends(activity) if activity.least > 0 => {
                return self.time_unit(activity, matches!(signal, Signal::Starts(_)), note, line);
            }
            Signal::Starts(activity) => {
                let (key, line) = (note.subject.to_string(), line.clone());
                self.omitted += u64::from(!self.activities.start(Started {
                    activity,
                    subject: key.clone(),
                    key,
                    line,
                    owner: (),
                }));
                true
            }
            Signal::Ends(activity) | Signal::Fails(activity) => {
                let error = matches!(signal, Signal::Fails(_)).then(|| note.detail.to_string());
                if signal.is_of_a_call() {
                    // A node that is not yet Ready runs only what it needs.
                    let reached = self.pods.end(activity, note, &line, error, tracker);
                    let is_first = reached.is_some_and(|milestone| self.reach(milestone, &line));
                    is_first || self.is_stuck()
                } else if let Some((work, ())) = self.activities.end(activity, &note.subject, &line)
                {
                    let work = (activity.scope, work.failed_with(error));
                    self.omitted += u64::from(!push_capped(&mut self.works, work, NODE_PARTS));
                    true
                } else {
                    return false;
                }
            }
            Signal::Retries(activity) if self.is_unregistered() => {
                return self.retry(activity, note, line);
            }
            Signal::ContainerStopping => return self.pods.calls.forget(&note.subject).is_some(),
            Signal::ContainerRan => {
                let reached = self.pods.ran(tracker.rules, note, &line);
                // A status has only a container's last runs, which after a reboot need not be its first.
                let is_new = self.registered().is_some() && !self.has_rejoined;
                reached.is_some_and(|milestone| is_new && self.reach(milestone, &line))
            }
            Signal::ContainerExited => {
                self.pods.exited(note, line.clone(), tracker);
                self.is_stuck()
            }
            Signal::Registered if self.registered().is_none() => {
                self.name = note.subject.to_string();
                // The refusals are part of the registration.
                self.works
                    .retain(|(scope, _)| *scope != Scope::Node(Layer::Register));
                self.reach(NodeMilestone::Registered, &line)
            }
            Signal::Rejoins => return !std::mem::replace(&mut self.has_rejoined, true),
            Signal::Reaches(milestone) => self.reach(milestone, &line),
            Signal::NoNetwork if self.ready().is_none() => {
                let (_, latest) = self
                    .no_network
                    .get_or_insert_with(|| (line.clone(), line.clone()));
                let is_same_minute =
                    latest.id != line.id && latest.time / MINUTE == line.time / MINUTE;
                (*latest, self.last) = (line.clone(), line);
                return !is_same_minute;
            }
            Signal::ControllersRun => {
                self.controllers_run.get_or_insert(line);
                return true;
            }
            Signal::Verdict(Verdict::MachineReady) => {
                self.machine_ready.get_or_insert(line.clone());
                true
            }
            Signal::Verdict(Verdict::ServerUp) if daemon.is_daemon() => {
                self.live(daemon, Life::Up, &line, note, tracker)
            }
            _ => return false,
        };
        if is_progress && line.time >= self.last.time {
            self.last = line;
        }
        true
    }

    /// `Starting NetworkManager-wait-online.service...`. Timers start units all day, so it is no progress.
    fn time_unit(&mut self, activity: Activity, starts: bool, note: &Note, line: LogLine) -> bool {
        if starts {
            let key = note.subject.to_string();
            let is_early = self.milestones.is_empty() && self.daemon(Layer::Kubelet).is_none();
            let unit = Started {
                activity,
                subject: key.clone(),
                key,
                line,
                owner: (),
            };
            return is_early
                && self.activities.open().count() < NODE_PARTS / 2
                && self.activities.start(unit);
        }
        let Some((work, ())) = self.activities.end(activity, &note.subject, &line) else {
            return false;
        };
        if line.time - work.start.time >= activity.least && self.works.len() < NODE_PARTS / 2 {
            self.works.push((activity.scope, work));
        }
        true
    }

    /// Failed tries that follow each other are one piece of work. False unless it is the first of a minute.
    fn retry(&mut self, activity: Activity, note: &Note, line: LogLine) -> bool {
        let earlier = self.works.iter().rposition(|(_, work)| {
            work.name == activity.name && line.time - work.end.time < RETRY_PAUSE
        });
        let earlier = earlier.map(|index| self.works.remove(index).1);
        let start = earlier.as_ref().map_or(&line, |work| &work.start);
        let work =
            Work::new(activity.name, start, &line).failed_with(Some(note.detail.to_string()));
        self.omitted += u64::from(!push_capped(
            &mut self.works,
            (activity.scope, work),
            NODE_PARTS,
        ));
        let is_first = earlier.is_none_or(|work| work.end.time / MINUTE != line.time / MINUTE);
        if line.time >= self.last.time {
            self.last = line;
        }
        is_first
    }

    fn reach(&mut self, milestone: NodeMilestone, line: &LogLine) -> bool {
        self.milestones
            .entry(milestone)
            .or_insert_with(|| line.clone())
            .id
            == line.id
    }

    fn live(
        &mut self,
        component: &'static Program,
        mut life: Life,
        line: &LogLine,
        note: &Note,
        tracker: &mut Tracker<'_>,
    ) -> bool {
        let Some(rank) = component.rank() else {
            return false;
        };
        let index = self
            .daemons
            .iter()
            .position(|one| one.component == component)
            .unwrap_or_else(|| {
                self.daemons.push(Daemon::new(component, rank));
                self.daemons.len() - 1
            });
        let daemon = &mut self.daemons[index];
        let is_held = life == Life::Held || component.is_unconfigured(&note.detail);
        if is_held && rank == Layer::Kubelet && daemon.up_by(line.time).is_none() {
            self.held.get_or_insert_with(|| line.clone());
        }
        // A process cannot write before it is started, so the supervisor's clock is ahead.
        let open = daemon
            .runs
            .last()
            .filter(|run| life == Life::Forked && !run.is_supervised && run.end.is_none());
        let ahead = open
            .map(|run| line.time - run.start.time)
            .filter(|ahead| (SAME_MOMENT..10 * MINUTE).contains(ahead));
        life = ahead.map_or(life, |_| Life::Launched);
        daemon.follow(
            tracker
                .runs
                .note(component, &tracker.site, life, line.clone(), note),
        );
        if let Some(ahead) = ahead {
            self.set_back(line.process.key.input, ahead);
            return false;
        }
        let is_failing = daemon.failures > 0;
        match life {
            // What its last run left unfinished does not go on in this one.
            Life::Began if rank == Layer::Distribution => {
                let before = self
                    .activities
                    .open()
                    .filter(|open| open.activity.precedes_run);
                self.works
                    .extend(before.map(|open| (open.activity.scope, open.until(line))));
                self.activities.retain(|open| {
                    matches!(open.activity.scope, Scope::Background(Layer::Host, _))
                });
            }
            // The kubelet is part of its process.
            Life::Died | Life::Exited | Life::Stopped if component.is_one_process => {
                let kubelet = self
                    .daemons
                    .iter_mut()
                    .find(|one| one.rank == Layer::Kubelet);
                if let Some(kubelet) = kubelet {
                    kubelet.follow(tracker.runs.end(
                        kubelet.component,
                        &tracker.site,
                        line.clone(),
                    ));
                }
            }
            _ => {}
        }
        // Whatever restarts it later is no part of the start-up.
        self.ready().is_none() && (self.registered().is_none() || is_failing)
    }

    fn set_back(&mut self, input: u32, ahead: Nanos) {
        self.ahead = Some((input, ahead));
        let works = self
            .works
            .iter_mut()
            .flat_map(|(_, work)| [&mut work.start, &mut work.end]);
        let lines = works
            .chain(self.activities.lines_mut())
            .chain([&mut self.last]);
        lines
            .filter(|line| line.process.key.input == input)
            .for_each(|line| line.time -= ahead);
    }

    pub fn ready(&self) -> Option<&LogLine> {
        let (own, machine) = (
            self.milestones.get(&NodeMilestone::Ready),
            self.machine_ready.as_ref(),
        );
        // A node that has rebooted may be called Ready by its object before its machine is.
        own.filter(|line| !line.process.is_object())
            .or(machine)
            .or(own)
    }

    pub fn registered(&self) -> Option<&LogLine> {
        self.milestones.get(&NodeMilestone::Registered)
    }

    /// The line that shows it to be a node of the cluster.
    pub fn joined(&self) -> Option<&LogLine> {
        self.registered().or(self.ready())
    }

    pub fn daemon(&self, rank: Layer) -> Option<&Daemon> {
        self.daemons
            .iter()
            .find(|daemon| daemon.rank == rank && !daemon.runs.is_empty())
    }

    /// A machine that has only booted may never become a node.
    pub fn is_node(&self) -> bool {
        self.daemons.iter().any(|daemon| !daemon.runs.is_empty())
            || self.held.is_some()
            || !self.milestones.is_empty()
    }

    /// Whether its own logs show that it has yet to join the cluster.
    pub fn is_unregistered(&self) -> bool {
        let tries = self.held.is_some()
            || self
                .daemon(Layer::Kubelet)
                .or(self.daemon(Layer::Distribution))
                .is_some();
        tries && self.registered().is_none() && self.ready().is_none()
    }

    fn is_stuck(&self) -> bool {
        self.is_unregistered() && self.daemon(Layer::Kubelet).is_some()
    }

    /// Whether the logs show more than a runtime's start, or than the end of one run's boot.
    pub fn is_starting(&self) -> bool {
        let is_start = |run: &Run| {
            run.up
                .iter()
                .chain(&run.end)
                .all(|line| line.id != run.start.id)
        };
        let starts = |daemon: &Daemon| {
            daemon.failures > 1 || daemon.rank > Layer::Runtime && daemon.runs.iter().any(is_start)
        };
        self.daemons.iter().any(starts) || self.held.is_some() || !self.milestones.is_empty()
    }

    /// The milestones that lines give, and those that depend on which run of the kubelet registered.
    pub fn all_milestones(&self) -> Vec<(NodeMilestone, LogLine)> {
        let registered = self.joined().map(|line| line.time);
        let kubelet = self.daemon(Layer::Kubelet);
        let started = kubelet
            .zip(registered)
            .and_then(|(kubelet, time)| kubelet.up_by(time));
        let last_try = kubelet
            .and_then(|kubelet| kubelet.runs.last())
            .map(|run| run.up.as_ref().unwrap_or(&run.start).time);
        let first_container = self.milestones.values().map(|line| line.time).min();
        let used = started
            .map(|line| line.time)
            .or(first_container)
            .or(last_try)
            .unwrap_or(Nanos::MAX);
        // Docker runs its containers in containerd, which the list of components has first.
        let runtimes = Rules::built_in()
            .programs
            .iter()
            .filter(|one| one.rank() == Some(Layer::Runtime));
        let runtime = runtimes
            .filter_map(|one| self.daemons.iter().find(|daemon| daemon.component == *one))
            .find_map(|daemon| daemon.up_by(used));
        let derived = [
            (NodeMilestone::RuntimeReady, runtime),
            (NodeMilestone::KubeletStarted, started),
        ];
        let derived = derived
            .into_iter()
            .filter_map(|(milestone, line)| Some((milestone, line?.clone())));
        let mut all: Vec<_> = derived.chain(self.milestones.clone()).collect();
        all.order_by_key(|(milestone, line)| (line.time, *milestone));
        all
    }

    /// What keeps the node down. The logs go on until `now`.
    pub fn failure(&self, now: Nanos) -> Option<Failure> {
        let failure = |component: &Program, attempts, error, line: &LogLine| Failure {
            position: line.position.clone(),
            component: component.name.to_owned(),
            node: Some(self.name.clone()),
            attempts,
            error,
        };
        // A node that has registered did so with another runtime than one that never came up.
        let is_needed = |daemon: &&Daemon| {
            daemon.rank != Layer::Runtime
                || self.registered().is_none()
                || daemon.up_by(now).is_some()
        };
        let failing = self.daemons.iter().filter(is_needed).filter_map(|daemon| {
            // A kubelet in a crash loop can come up each time, and die a moment later.
            let run = daemon.failing(|run| {
                run.up.as_ref().is_some_and(|up| {
                    now - up.time > MINUTE
                        || self.registered().is_some_and(|line| line.time >= up.time)
                })
            })?;
            let is_new = |held: &LogLine| now - held.time < LONGEST_INSTALL;
            if daemon.component.is_unconfigured(run.error.as_ref()?)
                && self.held.as_ref().is_some_and(is_new)
                && self.daemon(Layer::Runtime).is_some()
            {
                return None;
            }
            Some((
                daemon.rank,
                failure(
                    daemon.component,
                    daemon.failed_attempts(),
                    run.error.clone()?,
                    run.end.as_ref()?,
                ),
            ))
        });
        let containers = self.pods.pods.iter().filter_map(|open| {
            let component = open.pod.component.filter(|one| one.serves_api())?;
            let (line, error) = open.failure(now, self.is_unregistered())?;
            Some((
                component.rank()?,
                failure(component, open.starts, error, line),
            ))
        });
        let lowest = failing.chain(containers).min_by_key(|(rank, ..)| *rank);
        lowest.map(|(_, failure)| failure)
    }

    pub fn omitted(&self) -> u64 {
        self.omitted
            + self.pods.omitted
            + self.pods.calls.omitted
            + self
                .daemons
                .iter()
                .map(|daemon| daemon.omitted)
                .sum::<u64>()
    }
}
