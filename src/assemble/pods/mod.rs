//! Gathers what the kubelet, the runtime and the objects say of each pod, until it has started or is
//! heard of no more.

pub(super) mod calls;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use regex::regex;

use self::calls::{Calls, Owner};
use super::pairs::push_capped;
use super::startup::machine_key;
use crate::frame::stamps;
use crate::model::event::Event;
use crate::model::limits::{MARKS, NODE_PARTS, NODES, PODS};
use crate::model::marker::Note;
use crate::model::objects::PodStatus;
use crate::model::observer::Observer;
use crate::model::order::Order;
use crate::model::pod::{PodMark, PodSign, SavedPod, Step};
use crate::model::signal::{Activity, Scope, Signal};
use crate::model::startup::{LogLine, Work};
use crate::model::tally::{Problem, Tally};
use crate::model::time::{MINUTE, Nanos, SECOND};

/// The kubelet's line on a pod's start may come 90 s after it.
const LINGER: Nanos = 2 * MINUTE;
/// An init container or a pull may be silent for this long.
const PATIENCE: Nanos = 20 * MINUTE;

/// `name/namespace`, since the line of a volume that failed has only the name.
type Key = Arc<str>;

#[derive(Default)]
pub(super) struct Pods {
    open: BTreeMap<Key, OpenPod>,
    deadlines: BTreeSet<(Nanos, Key)>,
    /// By machine.
    calls: HashMap<String, Machine>,
    /// How far the logs reach.
    pub reach: Nanos,
    /// A follower's clock goes on while the logs are silent, which does not show that a pod got better.
    pub is_prompt: bool,
    /// Whether to keep the lines that would bring the open pods back, each with its number.
    pub keeps_lines: bool,
    lines_seen: u64,
}

#[derive(Default)]
struct Machine {
    calls: Calls<Key>,
    pull_lines: Vec<(u64, Event)>,
}

#[derive(Default)]
struct OpenPod {
    marks: Vec<PodMark>,
    /// The runtime's calls that ended well.
    works: Vec<(Step, Work)>,
    status: Option<PodStatus>,
    init_containers: Vec<Box<str>>,
    machine: Option<String>,
    deadline: Nanos,
    lines: Vec<(u64, Event)>,
}

fn key(subject: &str) -> Key {
    let (namespace, name) = subject.split_once('/').unwrap_or(("", subject));
    format!("{name}/{namespace}").into()
}

impl Pods {
    pub fn add_saved(&mut self, saved: SavedPod, time: Nanos, observer: &mut dyn Observer) {
        let key = key(&saved.key);
        self.end_earlier(&key, time, observer);
        let pod = self.open.entry(key.clone()).or_default();
        (pod.status, pod.init_containers) = (saved.status, saved.init_containers);
        if pod.marks.is_empty() {
            pod.marks = saved.marks;
        } else {
            pod.marks.extend(saved.marks);
        }
        self.extend(&key, time);
    }

    pub fn note(
        &mut self,
        event: &Event,
        note: &Note,
        observer: &mut dyn Observer,
        tally: &mut Tally,
    ) {
        let key = match note.marker.signal {
            Some(Signal::Pod(sign @ (PodSign::Accepted | PodSign::Mounting))) => {
                let key = key(&note.subject);
                if self
                    .open
                    .get(&key)
                    .is_some_and(|pod| pod.has(PodSign::Deleted))
                {
                    self.end(&key, event.logged, observer);
                }
                self.hear(sign, event, note, tally)
            }
            Some(Signal::Pod(sign)) => self.hear(sign, event, note, tally),
            Some(signal) if signal.is_of_a_call() => {
                self.call(signal, event, note, observer, tally)
            }
            _ => None,
        };
        let Some(key) = key else { return };
        self.extend(&key, event.logged);
        if let Some(pod) = self.open.get_mut(&key).filter(|_| self.keeps_lines) {
            self.lines_seen += 1;
            push_capped(
                &mut pod.lines,
                (self.lines_seen, event.clone()),
                2 * NODE_PARTS,
            );
        }
    }

    /// Reports the pods that nothing more is expected of by `now`.
    pub fn advance(&mut self, now: Nanos, observer: &mut dyn Observer) {
        while let Some((deadline, key)) = self
            .deadlines
            .first()
            .filter(|(deadline, _)| *deadline < now)
            .cloned()
        {
            self.end(
                &key,
                deadline.min(if now == Nanos::MAX || self.is_prompt {
                    self.reach
                } else {
                    now
                }),
                observer,
            );
        }
    }

    /// In the order in which they came.
    pub fn lines(&self) -> Vec<&Event> {
        let of_pods = self.open.values().flat_map(|pod| &pod.lines);
        let of_pulls = self.calls.values().flat_map(|machine| &machine.pull_lines);
        let mut lines = Vec::from_iter(of_pods.chain(of_pulls.filter(|_| !self.open.is_empty())));
        lines.order_by_key(|(number, _)| *number);
        lines.into_iter().map(|(_, event)| event).collect()
    }

    /// A line of the kubelet's. Gives the pod, if it learnt anything.
    fn hear(
        &mut self,
        sign: PodSign,
        event: &Event,
        note: &Note,
        tally: &mut Tally,
    ) -> Option<Key> {
        let (mut key, line) = (key(&note.subject), LogLine::from(event));
        if key.ends_with('/') {
            let namesakes = self
                .open
                .range(key.clone()..)
                .take_while(|(other, _)| other.starts_with(&*key));
            let [(only, _)] = namesakes.take(2).collect::<Vec<_>>()[..] else {
                return None;
            };
            key = only.clone();
        }
        // A pod that has run for a week may fail a probe, or a volume's refresh.
        let opens = !matches!(sign, PodSign::Waits(_) | PodSign::Ready | PodSign::Deleted);
        let pod = match opens {
            true => enter(&mut self.open, &key, event, tally)?,
            false => self.open.get_mut(&key)?,
        };
        let is_late = pod.has(PodSign::Running)
            && matches!(sign, PodSign::Waits(step) if step != Step::Readiness);
        match sign {
            PodSign::Timed => pod.marks.extend(timed(&note.detail, &line)),
            PodSign::Accepted | PodSign::Mounting | PodSign::Deleted if pod.has(sign) => {
                return None;
            }
            _ if is_late || pod.has(PodSign::Ready) && matches!(sign, PodSign::Waits(_)) => {
                return None;
            }
            _ => pod.add(PodMark {
                words: note.detail.replace("\\", "").into(),
                ..PodMark::new(sign, line)
            }),
        }
        Some(key)
    }

    /// A line of the runtime's.
    fn call(
        &mut self,
        signal: Signal,
        event: &Event,
        note: &Note,
        observer: &mut dyn Observer,
        tally: &mut Tally,
    ) -> Option<Key> {
        let (name, line) = (machine_key(&event.process), LogLine::from(event));
        if let Signal::Starts(Activity {
            scope: Scope::Sandbox,
            ..
        }) = signal
        {
            self.end_earlier(&key(&note.subject), event.logged, observer);
        }
        if !self.calls.contains_key(name) && self.calls.len() < NODES {
            self.calls.insert(name.to_owned(), Machine::default());
        }
        let Machine { calls, pull_lines } = self.calls.get_mut(name)?;
        if self.keeps_lines
            && matches!(
                signal.work(),
                Some(Activity {
                    scope: Scope::Pull,
                    ..
                })
            )
        {
            self.lines_seen += 1;
            pull_lines.retain(|(_, earlier)| event.logged - earlier.logged < PATIENCE);
            push_capped(pull_lines, (self.lines_seen, event.clone()), NODE_PARTS);
        }
        let (key, works) = match signal {
            Signal::Starts(activity) => {
                let (key, pulls) = calls.start(activity, note, line.clone(), |_, _| {
                    Some(key(&note.subject))
                })?;
                let pod = enter(&mut self.open, &key, event, tally)?;
                pod.machine.get_or_insert_with(|| name.to_owned());
                (
                    key,
                    Vec::from_iter(pulls.into_iter().map(|pull| (Scope::Pull, pull))),
                )
            }
            Signal::Ends(activity) | Signal::Fails(activity) => {
                let error = matches!(signal, Signal::Fails(_)).then(|| note.detail.to_string());
                let (owner, work) = calls.end(activity, note, &line, error)?;
                (owner.0, vec![(activity.scope, work)])
            }
            Signal::ContainerStopping => return calls.forget(&note.subject),
            _ => {
                let Owner(key, container) = calls.owner_of(&note.subject)?;
                let (sign, words) = match signal {
                    Signal::ContainerExited => (
                        PodSign::Exited,
                        format!("container {container} exited with status {}", note.detail),
                    ),
                    _ => (PodSign::Finished, String::new()),
                };
                self.open.get_mut(&key)?.add(PodMark {
                    container: container.into(),
                    words: words.into(),
                    ..PodMark::new(sign, line)
                });
                return Some(key);
            }
        };
        let pod = self.open.get_mut(&key)?;
        works
            .into_iter()
            .for_each(|(scope, work)| pod.add_work(scope, work));
        Some(key)
    }

    /// A StatefulSet's next pod has the name of its last one, and so has a pod after a reboot.
    fn end_earlier(&mut self, key: &Key, time: Nanos, observer: &mut dyn Observer) {
        let has_run = |mark: &PodMark| {
            matches!(mark.sign, PodSign::Started | PodSign::Running)
                && mark.time() < time - 5 * SECOND
        };
        let is_failing = |pod: &OpenPod| {
            pod.marks
                .last()
                .is_some_and(|mark| mark.sign.failed_step() == Some(Step::Restart))
        };
        if self
            .open
            .get(key)
            .is_some_and(|pod| pod.marks.iter().any(has_run) && !is_failing(pod))
        {
            self.end(key, time + PATIENCE, observer);
        }
    }

    fn extend(&mut self, key: &Key, time: Nanos) {
        let Some(pod) = self.open.get_mut(key) else {
            return;
        };
        let last = pod.marks.iter().max_by_key(|mark| mark.time());
        let is_done = pod.has(PodSign::Deleted)
            || (pod.has(PodSign::Running) || pod.has(PodSign::Ready))
                && last.is_none_or(|last| last.sign.failed_step().is_none());
        self.deadlines.remove(&(pod.deadline, key.clone()));
        pod.deadline = last.map_or(time, |last| time.max(last.time()))
            + if is_done { LINGER } else { PATIENCE };
        self.deadlines.insert((pod.deadline, key.clone()));
    }

    /// The logs have said nothing more of it until `now`.
    fn end(&mut self, key: &Key, now: Nanos, observer: &mut dyn Observer) {
        let Some(pod) = self.open.remove(key) else {
            return;
        };
        self.deadlines.remove(&(pod.deadline, key.clone()));
        if let Some(machine) = pod
            .machine
            .as_ref()
            .and_then(|name| self.calls.get_mut(name))
        {
            machine.calls.forget_pod(|other| other == key);
        }
        let (name, namespace) = key.split_once('/').unwrap_or_default();
        if let Some(start) = pod.conclude(namespace, name, now) {
            observer.pod(&start);
        }
    }
}

fn enter<'a>(
    open: &'a mut BTreeMap<Key, OpenPod>,
    key: &Key,
    event: &Event,
    tally: &mut Tally,
) -> Option<&'a mut OpenPod> {
    if open.len() >= PODS && !open.contains_key(key) {
        tally.note(Problem::PodsFull, &event.position);
        return None;
    }
    Some(open.entry(key.clone()).or_default())
}

impl OpenPod {
    fn has(&self, sign: PodSign) -> bool {
        self.marks.iter().any(|mark| mark.sign == sign)
    }

    /// Of a run of one failure, only the first and the last are kept.
    fn add(&mut self, mark: PodMark) {
        let run =
            self.marks.iter().rev().take_while(|other| {
                other.sign.failed_step().is_some() && other.time() <= mark.time()
            });
        let mut alike = (1..).zip(run).filter(|(_, other)| other.sign == mark.sign);
        if let (Some((back, _)), Some(_)) = (alike.next(), alike.next()) {
            self.marks.remove(self.marks.len() - back);
        }
        push_capped(&mut self.marks, mark, MARKS);
    }

    fn add_work(&mut self, scope: Scope, work: Work) {
        let step = match scope {
            Scope::Sandbox => Step::Sandbox,
            Scope::Pull => Step::Pull,
            _ => Step::Start,
        };
        if let Some(error) = work.error {
            return self.add(PodMark {
                words: error.into(),
                took: work.end.time - work.start.time,
                ..PodMark::new(PodSign::Fails(step), work.end)
            });
        } else if scope == Scope::StartContainer {
            self.add(PodMark {
                container: work.subject.as_str().into(),
                ..PodMark::new(PodSign::Started, work.end.clone())
            });
        }
        push_capped(&mut self.works, (step, work), 2 * NODE_PARTS);
    }
}

/// The marks in `podCreationTimestamp="2026-03-02 10:00:00 +0000 UTC" firstStartedPulling="…"`.
fn timed(fields: &str, line: &LogLine) -> Vec<PodMark> {
    let instants = regex!(r#"(\w+)="(\d{4}-\d\d-\d\d)[ T]([\d:.]+) ?([+-][\d:]+|Z)"#)
        .captures_iter(fields)
        .filter_map(|found| {
            let (_, [name, date, time, zone]) = found.extract();
            Some((
                name,
                stamps::dated(&format!("{date}T{time}{zone}"))?.reading(),
            ))
        });
    let instants = Vec::from_iter(instants);
    // The line is written at the last of them, so this is how far a guess of its zone or year is off.
    let quarter = 15 * MINUTE;
    let latest = instants
        .iter()
        .map(|(_, time)| *time)
        .max()
        .unwrap_or(line.time);
    let shift = (line.time - latest + quarter / 2).div_euclid(quarter) * quarter;
    let mark = |(name, time): (&str, Nanos)| {
        let sign = match name {
            "podCreationTimestamp" | "CreationTimestamp" => PodSign::Created,
            "firstStartedPulling" => PodSign::Pulling,
            "lastFinishedPulling" => PodSign::Pulled,
            "observedRunningTime" => PodSign::Running,
            _ => return None,
        };
        Some(PodMark::new(
            sign,
            LogLine {
                time: time.checked_add(shift).filter(|time| *time > 0)?,
                ..line.clone()
            },
        ))
    };
    instants.into_iter().filter_map(mark).collect()
}
