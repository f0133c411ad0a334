//! An assembler that can be saved, and brought back to where it was.
//!
//! Waiting operations are not saved: the caller reads them again and hands them to `recall`.
//! Boots and boot windows are saved as the lines that made them, so the format knows none of their
//! rules. The evidence for causes is saved as it is.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Assembler;
use super::diagnosis::{Evidence, Watch};
use super::incident::Incidents;
use super::runs::Service;
use super::saved::References;
use crate::model::event::{Content, Event};
use crate::model::finding::{Burst, PlacedOperation};
use crate::model::id::Id;
use crate::model::limits::SAVED_MARKER_BYTES;
use crate::model::marker::{Note, UNMARKED};
use crate::model::observer::Observer;
use crate::model::process::RunKey;
use crate::model::saved::{self, proto};
use crate::model::tally::{Problem, Tally};
use crate::model::time::Nanos;
use crate::rules::Rules;

pub(crate) struct Resumable {
    assembler: Assembler,
    markers: VecDeque<Event>,
    /// The markers that only repeat a complaint. The latest of each kind shows how long it went on.
    repeats: Vec<Id>,
    marker_bytes: usize,
    /// Put back by `resume`, once the waiting operations have been recalled.
    suspended: Option<proto::Assembly>,
}

impl Resumable {
    pub fn new(rules: &'static Rules, saved: Option<proto::Assembly>) -> Resumable {
        let mut assembler = Assembler::new(rules, true);
        assembler.pods.keeps_lines = true;
        if let Some(saved) = &saved {
            // The recalled operations need it. The looks up to the checkpoint are not taken again.
            assembler.watch = None;
            if let Some(evidence) = &saved.evidence {
                assembler.evidence = Evidence::restore(evidence, &references(rules, saved));
            }
        }
        Resumable {
            assembler,
            markers: VecDeque::new(),
            repeats: Vec::new(),
            marker_bytes: 0,
            suspended: saved,
        }
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended.is_some()
    }

    /// Takes back an operation logged from `waiting_since` on, without reporting its arrival.
    pub fn recall(
        &mut self,
        event: Event,
        waiting_since: Nanos,
        observer: &mut dyn Observer,
        tally: &mut Tally,
    ) {
        if let Some(saved) = &mut self.suspended {
            let is_tie = event.logged == waiting_since;
            if is_tie && Id::from_bytes(&saved.first_waiting).is_some_and(|id| id != event.id) {
                return;
            }
            saved.first_waiting.clear();
        }
        self.assembler.push(event, &mut Recalling(observer), tally);
    }

    pub fn resume(&mut self, observer: &mut dyn Observer, accounts: &mut Tally) {
        let Some(saved) = self.suspended.take() else {
            return;
        };
        let rules = self.assembler.evidence.rules;
        let references = references(rules, &saved);
        let (mut replayed, mut tally) = (Assembler::new(rules, true), Tally::default());
        replayed.watch = None;
        replayed.saved_causes = saved.evidence.as_ref().map(|evidence| {
            evidence
                .boot_causes
                .iter()
                .filter_map(|cause| references.cause(cause))
                .collect()
        });
        replayed.startups.joined = saved.joined_nodes.iter().cloned().collect();
        let reach = |reach: &proto::Reach| {
            Some((
                Id::from_bytes(&reach.startup)?,
                references.line(reach.line.as_ref()?)?,
            ))
        };
        replayed.startups.saved_reaches = saved.startups.iter().filter_map(reach).collect();
        for marker in &saved.markers {
            if let Some(event) = references.event(marker) {
                tally.used += 1;
                replayed.push(event.clone(), &mut Discard, &mut tally);
                self.marker_bytes += weight(&event);
                self.markers.push_back(event);
            }
        }
        let pods = &mut self.assembler.pods;
        for event in saved
            .pod_markers
            .iter()
            .filter_map(|marker| references.event(marker))
        {
            if let Content::Note(note) = &event.content {
                pods.reach = pods.reach.max(event.logged);
                pods.note(&event, note, &mut Discard, &mut tally);
            }
        }
        pods.reach = pods.reach.max(saved::time(saved.reach));
        replayed.advance(saved.now, &mut Discard);
        replayed.startups.recall_reach(Nanos::MAX);
        replayed.startups.saved_reaches.clear();
        for &time in &saved.last_logged {
            replayed.windows.extend_to(time);
        }
        let has_failed = |service: &Service| {
            let error = service.run.as_ref().and_then(|run| run.error.as_ref());
            error.is_some_and(|error| !service.program.is_unconfigured(error))
        };
        if saved.evidence.is_none() && replayed.evidence.runs.services.iter().any(has_failed) {
            accounts.note(Problem::OldCheckpoint, &saved::position());
        }
        self.assembler.boots = replayed.boots;
        self.assembler.windows = replayed.windows;
        self.assembler.startups = replayed.startups;
        self.assembler.incidents = Incidents::restore(rules, &saved);
        self.assembler.advance(saved.now, observer);
        self.assembler.latest = saved.now;
        self.assembler.watch = Some(match &saved.evidence {
            Some(evidence) => Watch::restore(evidence),
            None => {
                self.assembler.evidence.runs = replayed.evidence.runs;
                Watch::default()
            }
        });
    }

    pub fn push(&mut self, event: Event, observer: &mut dyn Observer, tally: &mut Tally) {
        let note = match &event.content {
            Content::Note(note) if !note.is(&UNMARKED) => note,
            _ => {
                self.assembler.push(event, observer, tally);
                return;
            }
        };
        let run = event.process.key;
        let mattered = self.assembler.boots.follows(run)
            || self.assembler.windows.wants(note)
            || note.life().is_some();
        let is_in_startup = self.assembler.push(event.clone(), observer, tally);
        if mattered || self.assembler.boots.follows(run) || is_in_startup {
            self.remember(event, tally);
        } else if self.assembler.startups.is_only_its(&event)
            && self.assembler.startups.starts().next().is_some()
        {
            self.forget_repeat(note, run);
            self.repeats.push(event.id);
            self.remember(event, tally);
        }
    }

    fn forget_repeat(&mut self, note: &Note, run: RunKey) {
        let is_alike = |other: &Event| {
            other.process.key == run
                && matches!(&other.content, Content::Note(own) if own.marker == note.marker)
                && self.repeats.contains(&other.id)
        };
        if let Some(earlier) = self
            .markers
            .iter()
            .rposition(is_alike)
            .and_then(|index| self.markers.remove(index))
        {
            self.repeats.retain(|id| *id != earlier.id);
            self.marker_bytes -= weight(&earlier);
        }
    }

    pub fn advance(&mut self, now: Nanos, observer: &mut dyn Observer) {
        self.assembler.advance(now, observer);
    }

    pub fn finish(&mut self, observer: &mut dyn Observer) {
        self.assembler.finish(observer);
    }

    /// Reports the causes that only lines with no time show.
    pub fn look_at_untimed(&self, observer: &mut dyn Observer, tally: &mut Tally) {
        let mut apart = Assembler::new(self.assembler.evidence.rules, false);
        apart.take_untimed(tally);
        if let Some(watch) = &self.assembler.watch {
            watch.look_at_untimed(&apart.evidence, self.now(), observer);
        }
    }

    /// It steps back only when the logs do.
    pub fn now(&self) -> Nanos {
        self.assembler.now
    }

    /// No operation logged before this time is still needed.
    pub fn waiting_since(&self) -> Nanos {
        let oldest = self.assembler.oldest_waiting();
        oldest.map_or(self.now() + 1, |placed| placed.logged)
    }

    pub fn save(&mut self) -> proto::Assembly {
        self.forget_closed();
        let Assembler {
            evidence,
            watch,
            windows,
            startups,
            ..
        } = &self.assembler;
        let mut references = References {
            rules: evidence.rules,
            processes: Vec::new(),
        };
        let boots = windows.boots().chain(startups.boots());
        let causes =
            BTreeMap::from_iter(boots.filter_map(|boot| Some((boot.id, boot.cause.as_deref()?))));
        let evidence = proto::Evidence {
            boot_causes: causes
                .into_iter()
                .map(|(boot, cause)| references.save_cause(boot, cause))
                .collect(),
            ..evidence.save(self.waiting_since(), &mut references)
        };
        let evidence = watch.as_ref().map(|watch| watch.save(evidence));

        // A boot window outlives its start-up. The start-up's lines that it still holds, such as
        // `Started kubelet`, would open a second start-up on resume.
        let under_way = self.assembler.startups.starts().min();
        let is_spent = |event: &&Event| {
            self.assembler.startups.is_only_its(event)
                && under_way.is_none_or(|start| event.logged < start)
        };
        let startups = Vec::from_iter(startups.reaches().map(|(id, line)| proto::Reach {
            startup: id.to_bytes(),
            line: Some(references.save_line(line)),
        }));
        let mut saved = |event: &Event| references.save_event(event);
        let markers = self
            .markers
            .iter()
            .filter(|event| !is_spent(event))
            .filter_map(&mut saved)
            .collect();
        let pod_markers = self
            .assembler
            .pods
            .lines()
            .into_iter()
            .filter_map(&mut saved)
            .collect();
        let oldest = self.assembler.oldest_waiting();
        proto::Assembly {
            now: self.now(),
            evidence,
            processes: references
                .processes
                .iter()
                .map(|one| one.as_ref().into())
                .collect(),
            markers,
            pod_markers,
            startups,
            reach: self.assembler.pods.reach,
            joined_nodes: self.assembler.startups.joined.iter().cloned().collect(),
            last_logged: self.assembler.windows.last_logged().collect(),
            first_waiting: oldest
                .map(|placed| placed.id.to_bytes())
                .unwrap_or_default(),
            ..self.assembler.incidents.save()
        }
    }

    fn remember(&mut self, event: Event, tally: &mut Tally) {
        self.forget_closed();
        if self.marker_bytes + weight(&event) > SAVED_MARKER_BYTES {
            // A boot with lines missing would come back different, so none comes back.
            tally.note(Problem::CheckpointFull, &event.position);
            self.markers.clear();
            self.repeats.clear();
            self.marker_bytes = 0;
        }
        self.marker_bytes += weight(&event);
        self.markers.push_back(event);
    }

    fn forget_closed(&mut self) {
        let Assembler {
            boots,
            windows,
            startups,
            ..
        } = &self.assembler;
        let oldest = boots
            .starts()
            .chain(windows.starts())
            .chain(startups.starts())
            .min();
        let is_closed = |event: &mut Event| oldest.is_none_or(|start| event.logged < start);
        while let Some(event) = self.markers.pop_front_if(is_closed) {
            self.marker_bytes -= weight(&event);
            self.repeats.retain(|id| *id != event.id);
        }
    }
}

fn weight(event: &Event) -> usize {
    size_of::<Event>() + event.content.text_bytes()
}

fn references(rules: &'static Rules, saved: &proto::Assembly) -> References {
    let processes = saved
        .processes
        .iter()
        .map(|saved| Arc::new(rules.saved_process(saved.clone())));
    References {
        rules,
        processes: processes.collect(),
    }
}

/// For findings that were all reported before the save.
struct Discard;

impl Observer for Discard {}

/// Every recalled operation has arrived before. A join may not have been made, so it is passed on.
struct Recalling<'a>(&'a mut dyn Observer);

impl Observer for Recalling<'_> {
    fn joined(&mut self, operations: &[PlacedOperation]) {
        self.0.joined(operations);
    }

    fn burst(&mut self, burst: &Burst, _: bool) {
        // The saved boot windows are not back yet.
        self.0.burst(burst, true);
    }
}
