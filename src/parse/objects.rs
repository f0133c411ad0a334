//! Objects into the events that lines also give. Each condition and Event is put into words, such as
//! `Node Ready=False: KubeletNotReady: …`, for the rules of the dialect `object`.

use std::sync::Arc;

use crate::frame::{Level, Record};
use crate::model::event::{Content, Event};
use crate::model::id::Id;
use crate::model::limits::MARKS;
use crate::model::marker::{Note, UNMARKED};
use crate::model::objects::{Fact, NodeObject, NodeState, Objects, PodObject};
use crate::model::order::Order;
use crate::model::origin::{Origin, Place, Position};
use crate::model::pod::{PodMark, PodSign, SavedPod};
use crate::model::process::{Membership, Process, RunKey};
use crate::model::program::{Dialect, Layer};
use crate::model::signal::Signal;
use crate::model::startup::LogLine;
use crate::model::tally::{Problem, Tally};
use crate::model::text::LogText;
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::rules::{Credit, Rules, membership};

/// A condition gives only its last change. One that came later than this is no part of a start.
const START: Nanos = 10 * MINUTE;
/// An object's times are cut to the second. It waits this long, so that a line's finer time comes first.
const DEFERENCE: Nanos = 2 * SECOND;

/// The events of all the objects, in time order.
pub(crate) struct ObjectLog {
    rules: &'static Rules,
    input: u32,
    collected: Nanos,
    /// The last first. A pod's marks take more room than its object, and are made as it leaves.
    waiting: Vec<(Nanos, Waiting)>,
    processes: foldhash::HashMap<Option<Arc<str>>, Arc<Process>>,
    pub nodes: Vec<NodeState>,
}

enum Waiting {
    Note(Box<Event>),
    Pod(Arc<str>, PodObject),
}

/// Something that an object says.
struct Statement<'a> {
    node: Option<Arc<str>>,
    text: String,
    time: Nanos,
    /// How long it had been so.
    held: Nanos,
    place: &'a Place,
}

impl ObjectLog {
    pub fn new(
        rules: &'static Rules,
        input: u32,
        objects: Objects,
        tally: &mut Tally,
    ) -> ObjectLog {
        tally.used += objects.count;
        tally.framed += objects.count + (objects.damaged.len() + objects.oversized.len()) as u64;
        for (problem, places) in [
            (Problem::UnreadableRecord, &objects.damaged),
            (Problem::OversizedRecord, &objects.oversized),
        ] {
            places
                .iter()
                .for_each(|place| tally.drop_record(problem, &position(place)));
        }
        let mut log = ObjectLog {
            rules,
            input,
            collected: objects.collected,
            waiting: Vec::new(),
            processes: Default::default(),
            nodes: Vec::new(),
        };
        let is_all_ready = objects
            .nodes
            .values()
            .all(|node| node.ready().is_some_and(|ready| ready.is_true()));
        // A lone node is that of any log, even of one that has no name for it.
        for (name, node) in objects.nodes.iter().filter(|_| objects.nodes.len() > 1) {
            log.process(
                Some(name.as_str().into()),
                Some(
                    node.address
                        .map_or_else(|| name.clone(), |address| address.to_string()),
                ),
            );
        }
        let mut first_pods = foldhash::HashMap::default();
        for (node, status) in objects
            .pods
            .values()
            .filter_map(|pod| pod.node.as_deref().zip(pod.status.as_ref()))
        {
            let first = first_pods.entry(node).or_insert(status.created);
            *first = status.created.min(*first);
        }
        for (name, node) in &objects.nodes {
            let times = first_pods.get(name.as_str()).zip(node.created);
            log.node(
                name,
                node,
                is_all_ready,
                times.is_some_and(|(first, created)| {
                    first - created <= START
                        && node
                            .ready()
                            .is_some_and(|ready| created - ready.since < MINUTE)
                }),
            );
        }
        for (node, fact) in &objects.node_events {
            log.fact(Some(node.as_str().into()), &format!("Node {node}"), fact);
        }
        let has_list = objects.pods.values().any(|pod| pod.status.is_some());
        objects
            .pods
            .into_iter()
            .for_each(|(key, pod)| log.pod(key, pod, has_list));
        log.waiting.order_by_key(|(time, _)| *time);
        log.waiting.reverse();
        log
    }

    /// The first and the last time that they speak of.
    pub fn range(&self) -> Option<(Nanos, Nanos)> {
        self.waiting
            .last()
            .map(|(first, _)| (*first, self.collected))
    }

    /// The next event, if its turn comes before that of a line of this time.
    #[inline]
    pub fn pop_before(&mut self, line: Nanos) -> Option<Event> {
        match self.waiting.pop_if(|(time, _)| *time + DEFERENCE < line)? {
            (_, Waiting::Note(event)) => Some(*event),
            (time, Waiting::Pod(key, pod)) => Some(self.saved_pod(time, key, pod)),
        }
    }

    fn node(&mut self, name: &str, node: &NodeObject, is_all_ready: bool, has_first_pods: bool) {
        let Some(ready) = node.ready() else { return };
        let (collected, place) = (self.collected, &node.place);
        let mut state = |text: String, time, held| {
            self.state(Statement {
                node: Some(name.into()),
                text,
                time,
                held,
                place,
            });
        };
        // A kubelet that is Ready before the API answers registers its node as Ready, with the earlier time.
        // Only its pods then show a start-up.
        if let Some(created) = node.created.filter(|created| {
            ready.since - created <= START
                && (ready.since > *created || !ready.is_true() || has_first_pods)
        }) {
            state(format!("Node created: {name}"), created, 0);
        }
        if ready.is_true() {
            state(
                format!("Node became Ready: {name}"),
                ready.since.max(node.created.unwrap_or(0)),
                0,
            );
        }
        // A log that names no node could be that of one which is not Ready.
        if is_all_ready {
            state(format!("Node still Ready: {name}"), ready.reported, 0);
        }
        for one in node
            .conditions
            .iter()
            .filter(|one| one.is_true() != (one.kind == "Ready"))
        {
            state(
                format!("Node {}={}: {}", one.kind, one.status, one.words),
                collected,
                (collected - one.since).max(1),
            );
        }
        self.nodes.push(NodeState {
            name: name.to_owned(),
            down_since: (!ready.is_true()).then_some(ready.since),
            collected,
            place: place.clone(),
        });
    }

    fn pod(&mut self, key: Arc<str>, mut pod: PodObject, has_list: bool) {
        // An earlier pod of a StatefulSet had the same name. A static pod's Events have another uid than its mirror.
        if let Some(status) = &pod.status {
            pod.facts.retain(|fact| {
                fact.uid.is_empty() || fact.uid == status.uid || fact.time >= status.created
            });
        } else if let Some(newest) = pod.facts.iter().max_by_key(|fact| fact.time) {
            // Events outlive their pod by an hour.
            let gone = Fact {
                sign: Some(PodSign::Deleted),
                words: Box::default(),
                ..newest.clone()
            };
            pod.facts.retain(|fact| fact.uid == gone.uid);
            pod.facts.extend(has_list.then_some(gone));
        }
        pod.facts.truncate(2 * MARKS);
        let (namespace, name) = key.split_once('/').unwrap_or_default();
        // A workload's trouble is never the cluster's.
        if membership::of_system_pod(self.rules, namespace, name).is_some() {
            let is_first_run = pod
                .status
                .as_ref()
                .is_some_and(|status| !status.has_restarted);
            let taken = pod
                .facts
                .iter()
                .find(|fact| is_first_run && fact.sign == Some(PodSign::Accepted));
            for fact in &pod.facts {
                match fact.sign {
                    None => self.fact(pod.node.clone(), &format!("Pod {key}"), fact),
                    Some(PodSign::Started) => {
                        let took = taken
                            .map(|taken| fact.time - taken.time)
                            .filter(|took| (0..START).contains(took));
                        self.state(Statement {
                            node: pod.node.clone(),
                            text: format!(
                                "Container started: {key} {}, {}s after the kubelet took its pod",
                                fact.container,
                                took.unwrap_or(0) / SECOND
                            ),
                            time: fact.time,
                            held: 0,
                            place: &fact.place,
                        });
                    }
                    Some(_) => {}
                }
            }
        }
        if let Some(first) = pod.facts.iter().map(|fact| fact.time).min() {
            self.waiting.push((first, Waiting::Pod(key, pod)));
        }
    }

    /// An Event is stated at its first time and at its last, and a state when it was saved.
    fn fact(&mut self, node: Option<Arc<str>>, about: &str, fact: &Fact) {
        let times = match fact.last {
            Nanos::MAX => vec![(self.collected, (self.collected - fact.time).max(1))],
            last if last - fact.time < SECOND => vec![(fact.time, 0)],
            last => vec![(fact.time, 0), (last, 0)],
        };
        for (time, held) in times {
            let (node, text) = (node.clone(), format!("{about}: {}", fact.words));
            self.state(Statement {
                node,
                text,
                time,
                held,
                place: &fact.place,
            });
        }
    }

    fn state(&mut self, statement: Statement<'_>) {
        let Statement {
            node,
            text,
            time,
            held,
            place,
        } = statement;
        let record = record(&text);
        let search = self.rules.search(&record);
        let (found, kubelet) = (
            search.mark(),
            self.rules.find(|one| one.layer == Layer::Kubelet),
        );
        let credit = Credit::Known(kubelet.unwrap_or(self.rules.unnamed(Layer::Kubelet)));
        let mut fault = search
            .fault(credit, false, |_| false)
            .filter(|fault| !fault.rule.fault.is_unknown && !fault.is_last_words);
        fault.iter_mut().for_each(|fault| fault.held = held);
        let recovery = found
            .as_ref()
            .and_then(|found| search.recovery(Credit::Known(found.rule.owner?), Some(found.rule)));
        if found.is_none() && fault.is_none() {
            return;
        }
        let note = Note {
            line: Some(search.line().into()),
            fault: fault.map(Box::new),
            recovery: recovery.map(Box::new),
            is_second: true,
            ..found.map_or_else(
                || Note::new(&UNMARKED, None, LogText::default()),
                |found| found.note,
            )
        };
        let id = Id::of("object")
            .exact(node.as_deref().unwrap_or_default())
            .exact(&text)
            .number(time);
        let event = self.event(id.finish(), node, time, place, Content::Note(note));
        self.waiting.push((time, Waiting::Note(Box::new(event))));
    }

    fn saved_pod(&mut self, time: Nanos, key: Arc<str>, pod: PodObject) -> Event {
        let (id, process) = (
            Id::of("pod").exact(&key).number(time).finish(),
            self.process(pod.node.clone(), None),
        );
        let mut marks = Vec::with_capacity(pod.facts.len());
        for fact in &pod.facts {
            let record = record(&fact.words);
            let said = fact
                .sign
                .is_none()
                .then(|| self.rules.search(&record).mark())
                .flatten();
            let (sign, took, image) = match (fact.sign, said.map(|found| found.note)) {
                (Some(sign), _) => (sign, 0, None),
                (
                    _,
                    Some(Note {
                        marker,
                        took,
                        subject,
                        ..
                    }),
                ) if let Some(Signal::Pod(sign)) = marker.signal => (sign, took, Some(subject)),
                _ => continue,
            };
            let text = fact
                .sign
                .is_none()
                .then(|| Arc::new(LogText::new(&fact.words)));
            let words = match sign.failed_step() {
                Some(_) => text
                    .as_deref()
                    .map_or(&*fact.words, LogText::as_str)
                    .trim_end_matches([':', ' ']),
                None => image.as_deref().unwrap_or_default(),
            };
            let mark = |time| PodMark {
                sign,
                line: LogLine {
                    id,
                    time,
                    position: position(&fact.place),
                    process: process.clone(),
                    text: text.clone(),
                },
                container: fact.container.clone(),
                words: words.into(),
                took,
            };
            let last = fact.last.min(self.collected);
            marks.extend((fact.last < Nanos::MAX).then(|| mark(fact.time)));
            marks.extend(
                (sign.failed_step().is_some() && (last > fact.time || fact.last == Nanos::MAX))
                    .then(|| mark(last)),
            );
        }
        let saved = SavedPod {
            key,
            status: pod.status,
            init_containers: pod.init_containers,
            marks,
        };
        self.event(
            id,
            pod.node,
            time,
            &pod.facts[0].place,
            Content::Pod(Box::new(saved)),
        )
    }

    fn event(
        &mut self,
        id: Id,
        node: Option<Arc<str>>,
        time: Nanos,
        place: &Place,
        content: Content,
    ) -> Event {
        Event {
            id,
            logged: time,
            started: time,
            process: self.process(node, None),
            position: position(place),
            content,
        }
    }

    fn process(&mut self, node: Option<Arc<str>>, machine: Option<String>) -> Arc<Process> {
        let key = RunKey {
            input: self.input,
            run: self.processes.len() as u32,
        };
        let program = self.rules.find(|one| one.logs == Some(Dialect::Object));
        let process = self.processes.entry(node).or_insert_with_key(|node| {
            Arc::new(Process {
                key,
                prefix_hash: 0,
                service: program.map_or("", |one| one.name).to_owned(),
                component: program,
                membership: Membership::Cluster,
                version: None,
                instance: None,
                origin: Origin {
                    node: node.as_deref().map(str::to_owned),
                    machine,
                    ..Origin::default()
                },
            })
        });
        process.clone()
    }
}

fn record(text: &str) -> Record<'_> {
    Record {
        dialect: Dialect::Object,
        stamp: None,
        level: Level::Warning,
        source: None,
        message: text,
        fields: None,
        written: text,
    }
}

fn position(place: &Place) -> Position {
    Position {
        place: place.clone(),
        preceding: 0,
    }
}
