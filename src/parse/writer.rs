//! Tells apart the processes that share one input, and the runs of each.

mod saved;

use std::sync::Arc;

use super::markers::{Author, Match};
use super::service::{self, Evidence};
use crate::frame::Wrapper;
use crate::model::event::{Content, Entry, Marker, Record};
use crate::model::id::Id;
use crate::model::limits::WRITERS;
use crate::model::origin::{Origin, Position};
use crate::model::process::{Component, ETCD, Process, RunKey, UNKNOWN_SERVICE};
use crate::model::time::{HOUR, MINUTE, SECOND, Stamp};

/// A process's unrecognised first lines come at most this long before a recognised one.
const PREAMBLE: i64 = 3 * SECOND;
/// A clock that steps back further than this belongs to another log, pasted below.
const STEP_BACK: i64 = 5 * SECOND;
/// In a boot, a much smaller step would already give wrong phases.
const STEP_BACK_IN_BOOT: i64 = SECOND;
/// For this long after a start, the reach of the log is reported each second.
const WATCHED: i64 = 30 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WriterKey {
    pub prefix_hash: u64,
    pub is_etcd: bool,
    /// From a klog header or, for etcd, the journal. A record without one goes to the latest writer.
    pub pid: Option<i64>,
}

/// When a record was written, by its own stamp and by its wrapper's.
#[derive(Clone, Copy, Debug)]
pub(super) struct LineTime {
    pub stamp: Stamp,
    pub wrapper_stamp: Option<Stamp>,
}

pub(super) struct Writer {
    pub key: WriterKey,
    pub process: Arc<Process>,
    evidence: Evidence,
    first: Option<LineTime>,
    first_position: Position,
    last: Option<LineTime>,
    is_heartbeat_sent: bool,
    began: Option<Stamp>,
    /// Start-up lines seen that a process writes once.
    openings: Vec<&'static str>,
    /// Whether it has done more than start.
    pub is_running: bool,
}

pub(super) struct Writers {
    input: u32,
    origin: Origin,
    /// The file's name, or the heading of the section being read.
    pub title: String,
    runs: u32,
    /// The latest used is last.
    writers: Vec<Writer>,
}

impl Writers {
    pub fn new(input: u32, origin: Origin, title: String) -> Writers {
        Writers {
            input,
            origin,
            title,
            runs: 0,
            writers: Vec::new(),
        }
    }

    /// The writer of a record. `output` receives the last sign of any writer that this ends.
    pub fn select(
        &mut self,
        key: WriterKey,
        starts_over: impl Fn(&Writer) -> bool,
        wrapper: &Wrapper<'_>,
        position: impl Fn() -> Position,
        output: &mut Vec<Record>,
    ) -> &mut Writer {
        let found = self.writers.iter().rposition(|writer| {
            let known = writer.key;
            (known.prefix_hash, known.is_etcd) == (key.prefix_hash, key.is_etcd)
                && (key.pid.is_none() || known.pid == key.pid)
        });
        match found {
            Some(index) if !starts_over(&self.writers[index]) => {
                if index + 1 < self.writers.len() {
                    self.writers[index..].rotate_left(1);
                }
            }
            _ => {
                if let Some(ended) = found.or((self.writers.len() == WRITERS).then_some(0)) {
                    self.writers.remove(ended).send_heartbeat(output);
                }
                let writer = self.start(key, wrapper, position());
                self.writers.push(writer);
            }
        }
        self.writers
            .last_mut()
            .expect("the selected writer is last")
    }

    pub fn latest(&mut self, prefix_hash: u64) -> Option<&mut Writer> {
        self.writers
            .iter_mut()
            .rfind(|writer| writer.key.prefix_hash == prefix_hash)
    }

    pub fn send_heartbeat(&mut self, output: &mut Vec<Record>) {
        self.writers
            .iter_mut()
            .for_each(|writer| writer.send_heartbeat(output));
    }

    pub fn send_watched_heartbeats(&mut self, output: &mut Vec<Record>) {
        for writer in self.writers.iter_mut().filter(|writer| writer.is_watched()) {
            writer.send_heartbeat(output);
        }
    }

    fn start(&mut self, key: WriterKey, wrapper: &Wrapper<'_>, first_position: Position) -> Writer {
        self.runs = self.runs.wrapping_add(1);
        let origin = wrapper.origin().or(&self.origin);
        let named = service::from_origin(&origin)
            .filter(|(_, evidence)| !key.is_etcd || *evidence != Evidence::Host);
        let mentions = [origin.pod.as_deref(), wrapper.hint, Some(&self.title)];
        let mentioned = mentions
            .into_iter()
            .flatten()
            .find_map(service::from_mention)
            .filter(|_| !key.is_etcd);
        let (service, evidence) = named
            .or(mentioned.map(|service| (service.to_owned(), Evidence::Mention)))
            .unwrap_or((UNKNOWN_SERVICE.to_owned(), Evidence::None));
        let process = Process {
            key: RunKey {
                input: self.input,
                run: self.runs,
            },
            prefix_hash: key.prefix_hash,
            component: service::component(&service)
                .filter(|component| (*component == Component::Etcd) == key.is_etcd),
            service,
            version: None,
            instance: None,
            origin,
        };
        Writer {
            key,
            process: Arc::new(process),
            evidence,
            first: None,
            first_position,
            last: None,
            is_heartbeat_sent: false,
            began: None,
            openings: Vec::new(),
            is_running: false,
        }
    }
}

impl Writer {
    pub fn last(&self) -> Option<LineTime> {
        self.last
    }

    pub fn steps_back_to(&self, stamp: Stamp) -> bool {
        // Across a change of month, `since` always reads forwards.
        let is_later = |last: &LineTime| last.stamp.reading() > stamp.reading();
        let Some(last) = self.last.filter(is_later) else {
            return false;
        };
        let back = last.stamp.since(stamp);
        let is_new_year = last.stamp.reading() - stamp.reading() > 300 * 24 * HOUR;
        let is_daylight_saving =
            |back: i64| (HOUR - 10 * MINUTE..=HOUR + STEP_BACK).contains(&back);
        let is_young = self
            .began
            .and_then(|began| stamp.since(began))
            .is_some_and(|age| age < 10 * SECOND);
        let least = if is_young {
            STEP_BACK_IN_BOOT
        } else {
            STEP_BACK
        };
        back.is_some_and(|back| back > least && !is_daylight_saving(back) && !is_new_year)
    }

    /// Whether the line is another component's, in a writer that mixes several.
    pub fn is_foreign(&self, found: &Match<'_>) -> bool {
        let is_mixed = self.evidence == Evidence::Host;
        match found.row.author {
            Author::Only(Component::Apiserver) => false,
            Author::Anyone => {
                is_mixed && found.row.marker == Marker::Begin && found.version.is_none()
            }
            _ => {
                self.process.component == Some(Component::Apiserver)
                    && found.row.marker != Marker::LeaseAcquired
            }
        }
    }

    /// Whether the line shows that the process has started again.
    pub fn restarts_at(&self, found: &Match<'_>) -> bool {
        let may_restart = self.evidence != Evidence::Host || found.row.author != Author::Anyone;
        found.row.marker == Marker::Begin
            && may_restart
            && !self.is_foreign(found)
            && (self.is_running || self.openings.contains(&found.row.prefix))
    }

    pub fn saw_line(&mut self, line_time: LineTime, output: &mut Vec<Record>) {
        if let Some(last) = self.last
            && last.stamp.reading() / SECOND != line_time.stamp.reading() / SECOND
            && self.is_watched()
        {
            self.send_heartbeat(output);
        }
        // etcd's offset from UTC is evidence for the logs beside it, on whatever line it changes.
        let offset = |line_time: LineTime| match line_time.stamp {
            Stamp::Instant { offset, .. } => offset.unwrap_or(0),
            _ => 0,
        };
        let changes_offset = self.last.map_or(0, offset) != offset(line_time);
        if changes_offset {
            self.send_heartbeat(output);
        }
        self.first.get_or_insert(line_time);
        (self.last, self.is_heartbeat_sent) = (Some(line_time), false);
        if changes_offset {
            self.send_heartbeat(output);
        }
    }

    fn is_watched(&self) -> bool {
        let age = || self.last?.stamp.since(self.began?);
        age().is_some_and(|age| age < WATCHED)
    }

    fn send_heartbeat(&mut self, output: &mut Vec<Record>) {
        if let Some(last) = self.last.filter(|_| !self.is_heartbeat_sent) {
            self.is_heartbeat_sent = true;
            output.push(self.record(
                Id::default(),
                last,
                self.first_position.clone(),
                Content::Heartbeat,
            ));
        }
    }

    pub fn record(
        &self,
        id: Id,
        line_time: LineTime,
        position: Position,
        content: Content,
    ) -> Record {
        let (logged, process) = (line_time.stamp, self.process.clone());
        Record {
            entry: Entry {
                id,
                logged,
                started: logged,
                process,
                position,
                content,
            },
            wrapper_stamp: line_time.wrapper_stamp,
        }
    }

    /// Takes in what a marker says of the process.
    pub fn learn(&mut self, found: &Match<'_>) {
        let stated = match found.row.author {
            Author::Only(component) => Some(component),
            Author::Controller if self.process.component.is_none() => {
                service::from_lease(&found.note.subject)
            }
            _ => None,
        };
        if let Some(component) = stated {
            self.name(component.name(), Evidence::Statement);
            if self.process.component != Some(component) {
                Arc::make_mut(&mut self.process).component = Some(component);
            }
        }
        if let Some(version) = found.version.filter(|_| self.process.version.is_none()) {
            Arc::make_mut(&mut self.process).version = Some(version.to_owned());
            if version.contains("+k3s") {
                self.name("k3s", Evidence::Host);
            }
        }
        if let Some(instance) = found.instance {
            Arc::make_mut(&mut self.process).instance = Some(instance.to_owned());
        }
        if found.row.marker == Marker::Begin
            && (found.version.is_some() || found.instance.is_some())
        {
            self.openings.push(found.row.prefix);
        }
        self.is_running |= !matches!(found.row.marker, Marker::Begin | Marker::Introduced);
    }

    /// The first line of this run, the first time that a start-up line shows there is one.
    pub fn begin(
        &mut self,
        line_time: LineTime,
        position: &Position,
    ) -> Option<(LineTime, Position)> {
        if self.began.is_some() {
            return None;
        }
        self.began = Some(line_time.stamp);
        let first = self.first.filter(|first| {
            line_time
                .stamp
                .since(first.stamp)
                .is_some_and(|age| age <= PREAMBLE)
        });
        Some(first.map_or((line_time, position.clone()), |first| {
            (first, self.first_position.clone())
        }))
    }

    pub fn wants_name(&self) -> bool {
        self.evidence < Evidence::Habit
    }

    pub fn name(&mut self, service: &str, evidence: Evidence) {
        if evidence > self.evidence {
            self.evidence = evidence;
            let process = Arc::make_mut(&mut self.process);
            process.service = service.to_owned();
            if evidence != Evidence::Host {
                process.component = service::component(service);
            }
        }
    }

    pub fn name_etcd(&mut self) {
        self.name(ETCD, Evidence::Statement);
    }
}
