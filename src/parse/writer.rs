//! One run of one process, as its lines show it.

mod saved;

use std::sync::Arc;

use super::naming::Evidence;
use crate::model::event::{Content, Entry, Undated};
use crate::model::id::Id;
use crate::model::limits::MARKS;
use crate::model::marker::{BEGIN, DEATH, INTRODUCED, Note, STOPPING, UNMARKED};
use crate::model::origin::{Origin, Position};
use crate::model::process::{Membership, Process, RunKey, UNKNOWN_SERVICE};
use crate::model::program::{Dialect, Layer, Program};
use crate::model::time::{HOUR, MINUTE, SECOND, Stamp};
use crate::rules::{Author, Credit, Match, Rules, membership, saved::hash_marker};

/// A process's unrecognised first lines come at most this long before a recognised one.
const PREAMBLE: i64 = 3 * SECOND;
/// A clock that steps back further than this belongs to another log, pasted below.
const STEP_BACK: i64 = 5 * SECOND;
/// In a boot, a much smaller step would already give wrong phases.
const STEP_BACK_IN_BOOT: i64 = SECOND;
/// For this long after a start, a process that writes sends a heartbeat each second.
const WATCHED: i64 = 30 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WriterKey {
    pub prefix_hash: u64,
    pub dialect: Dialect,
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
    pub rules: &'static Rules,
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
    /// Whether it has been told to stop.
    pub is_stopping: bool,
    /// The id that it last gave itself among its peers.
    member: Option<String>,
    /// Whether it writes to a workload's own file, as a CI job that prints a cluster's logs does.
    is_quoted: bool,
    /// The stamp of its last note, and the ids of all its notes that have that stamp.
    same_moment: (i64, Vec<Id>),
}

impl Writer {
    pub fn new(
        rules: &'static Rules,
        key: WriterKey,
        run: RunKey,
        origin: Origin,
        first_position: Position,
        is_quoted: bool,
    ) -> Writer {
        let process = Process {
            key: run,
            prefix_hash: key.prefix_hash,
            service: UNKNOWN_SERVICE.to_owned(),
            component: None,
            membership: Membership::Unknown,
            version: None,
            instance: None,
            origin,
        };
        let mut writer = Writer {
            rules,
            key,
            process: Arc::new(process),
            evidence: Evidence::None,
            first: None,
            first_position,
            last: None,
            is_heartbeat_sent: false,
            began: None,
            openings: Vec::new(),
            is_running: false,
            is_stopping: false,
            member: None,
            is_quoted,
            same_moment: Default::default(),
        };
        writer.identify(None);
        writer
    }

    /// Whose rules apply to its records.
    pub fn credit(&self) -> Credit {
        match self.rules.program_of(&self.process) {
            _ if self.evidence == Evidence::PartOfName && self.key.dialect != Dialect::Zap => {
                Credit::Presumed(None)
            }
            Some(program) if !program.is_relay => Credit::Known(program),
            None if self.evidence >= Evidence::Name => Credit::Other,
            _ => Credit::Presumed(
                self.rules
                    .find(|one| one.logs == Some(Dialect::Zap) && self.key.dialect == Dialect::Zap),
            ),
        }
    }

    /// Such a run has no klog header, so it has no process id and its stamp is its wrapper's.
    pub fn wrote_only_last_words(&self) -> bool {
        (self.key.dialect, self.key.pid) == (Dialect::Klog, None)
            && self
                .last
                .is_some_and(|last| Some(last.stamp) == last.wrapper_stamp)
    }

    /// Every copy of a line gets the same id, and a line that the process wrote twice gets two.
    pub fn noted(&mut self, mut note: Note, time: LineTime, position: Position) -> Undated {
        let (reading, ids) = &mut self.same_moment;
        if std::mem::replace(reading, time.stamp.reading()) != *reading || ids.len() == MARKS {
            ids.clear();
        }
        // A wrapper's process id is not in every copy of a log.
        let pid = self
            .key
            .pid
            .filter(|_| self.key.dialect == Dialect::Klog)
            .unwrap_or(0);
        let id = hash_marker(note.marker, Id::of("note"))
            .number(*reading)
            .number(pid);
        let mut id = id
            .text(self.process.instance.as_deref().unwrap_or_default())
            .text(&note.subject)
            .finish();
        let earlier = ids.iter().filter(|other| **other == id).count();
        ids.push(id);
        if let Some(fault) = &mut note.fault {
            fault.writer_age = self
                .first
                .and_then(|first| time.stamp.since(first.stamp))
                .unwrap_or(0);
            // systemd has two lines on one exit, with one mark. The second may say why: `Failed with result 'oom-kill'`.
            if earlier > 0 && !note.marker.is_users {
                note.marker = if fault.is_last_words {
                    &DEATH
                } else {
                    &UNMARKED
                };
            }
            if note.marker == &DEATH || note.marker == &UNMARKED {
                let words = if fault.place == 0 {
                    fault.quote.as_str()
                } else {
                    ""
                };
                id = Id::of("fault")
                    .id(id)
                    .number(earlier as i64)
                    .number(fault.place as i64)
                    .text(words)
                    .finish();
            }
        }
        self.record(id, time, position, Content::Note(note))
    }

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

    /// Whether the line is another component's, in a process that holds several.
    pub fn is_guest(&self, found: &Match) -> bool {
        let layer = match found.rule.author {
            Author::Owner => found.rule.owner.map(|owner| owner.layer),
            Author::Layer(layer) => Some(layer),
            Author::Supervisor => None,
            // Each of the components prints its flags.
            Author::Anyone => {
                return self.evidence == Evidence::Distribution
                    && found.note.is(&BEGIN)
                    && found.version.is_none();
            }
        };
        self.process.layer() == Some(Layer::Api) && layer != Some(Layer::Api)
    }

    /// Whether the line shows that the process has started again.
    pub fn restarts_at(&self, found: &Match) -> bool {
        found.note.is(&BEGIN)
            && (self.evidence != Evidence::Distribution || found.rule.author != Author::Anyone)
            && !self.is_guest(found)
            && (self.is_running || self.openings.contains(&found.begins))
    }

    pub fn saw_line(&mut self, line_time: LineTime, output: &mut Vec<Undated>) {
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

    pub fn send_heartbeat(&mut self, output: &mut Vec<Undated>) {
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
    ) -> Undated {
        let (logged, process) = (line_time.stamp, self.process.clone());
        Undated {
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

    /// A line of a start-up names only a process that has no name, since k3s writes those of many.
    pub fn learn_name(&mut self, found: &Match) {
        let author = found
            .rule
            .owner
            .filter(|_| found.rule.author != Author::Anyone);
        if let Some(author) = author {
            self.name(author.name, Evidence::Name);
            if self.process.component.is_none() {
                self.identify(Some(author));
            }
            self.learn_version(found);
        }
    }

    fn learn_version(&mut self, found: &Match) {
        if let Some(version) = found
            .version
            .as_ref()
            .filter(|_| self.process.version.is_none())
        {
            Arc::make_mut(&mut self.process).version = Some(version.to_string());
            let is_tagged =
                |one: &Program| one.version_tag.is_some_and(|tag| version.contains(tag));
            self.name_by(Evidence::Distribution, is_tagged);
        }
    }

    /// Takes in what a marker says of the process.
    pub fn learn(&mut self, found: &Match) {
        let has_boot = self.process.component.is_some_and(|own| own.boot.is_some());
        let stated = found.note.component;
        if let Some(stated) = stated.filter(|_| found.rule.author == Author::Owner || !has_boot) {
            self.name(stated.name, Evidence::Statement);
            if self.process.component != Some(stated) {
                self.identify(Some(stated));
            }
        }
        self.learn_version(found);
        if let Some(instance) = &found.instance {
            Arc::make_mut(&mut self.process).instance = Some(instance.to_string());
        }
        if found.note.is(&BEGIN) && (found.version.is_some() || found.instance.is_some()) {
            self.openings.push(found.begins);
        }
        self.is_running |= !found.note.is(&BEGIN) && !found.note.is(&INTRODUCED);
        self.is_stopping |= found.note.is(&STOPPING);
    }

    /// Whether the line gives its writer another id than the last did, so that several share this log.
    pub fn changes_member(&mut self, found: &Match) -> bool {
        found.member.as_ref().is_some_and(|id| {
            self.member
                .replace(id.to_string())
                .is_some_and(|last| last != id.as_str())
        })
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

    /// Names the process after the first component that fits, unless it has a better name.
    #[inline]
    pub fn name_by(&mut self, evidence: Evidence, fits: impl Fn(&Program) -> bool) {
        if let Some(name) = self.better_name(evidence, fits) {
            self.name(name, evidence);
        }
    }

    #[inline]
    pub fn better_name(
        &self,
        evidence: Evidence,
        fits: impl Fn(&Program) -> bool,
    ) -> Option<&'static str> {
        Some(
            (evidence > self.evidence)
                .then(|| self.rules.find(fits))??
                .name,
        )
    }

    pub fn name(&mut self, service: &str, evidence: Evidence) {
        if evidence > self.evidence {
            self.evidence = evidence;
            service.clone_into(&mut Arc::make_mut(&mut self.process).service);
            self.identify(match evidence {
                Evidence::Distribution => self.process.component,
                _ => self
                    .rules
                    .program(service)
                    .or_else(|| self.rules.find(|one| one.pods.contains(&service)))
                    .filter(|named| named.speaks(self.key.dialect)),
            });
        }
    }

    fn identify(&mut self, component: Option<&'static Program>) {
        let process = Arc::make_mut(&mut self.process);
        process.component = component;
        process.membership = match self.evidence {
            _ if self.is_quoted => Membership::Unrelated,
            Evidence::Distribution if !membership::is_workload(self.rules, &process.origin) => {
                Membership::Cluster
            }
            Evidence::PartOfName => membership::of(self.rules, &process.origin, None),
            _ => membership::of(self.rules, &process.origin, component),
        };
    }
}
