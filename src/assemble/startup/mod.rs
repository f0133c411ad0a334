//! The lines of nodes and installers into start-ups: when one begins, when it is over, and which
//! bootstraps are its own.

mod candidates;
mod daemon;
mod drawing;
mod finish;
mod node;
mod nodes;
mod open;
mod outcome;
mod path;
mod pods;

use std::collections::BTreeSet;

pub(super) use nodes::key as machine_key;
use open::OpenStartup;

use super::runs::Runs;
use crate::model::event::{Content, Event};
use crate::model::finding::{Boot, Bootstrap};
use crate::model::id::Id;
use crate::model::limits::NODES;
use crate::model::marker::{DEATH, Note};
use crate::model::observer::Observer;
use crate::model::process::Process;
use crate::model::program::Layer;
use crate::model::program::Program;
use crate::model::signal::{Life, Scope, Signal, Verdict};
use crate::model::startup::LogLine;
use crate::model::tally::Tally;
use crate::model::time::{DAY, HOUR, MINUTE, Nanos, SECOND};
use crate::rules::Rules;

/// A start-up is looked at whenever log time passes a multiple of this, so that a replay and a
/// follower decide alike, and a line costs the same however many nodes there are.
const LOOK: Nanos = 30 * SECOND;
/// After it is ready, another node may still join or DNS may start.
const LINGER: Nanos = 2 * MINUTE;

/// Its bootstrap may begin this long before its first line, and end this long after it is ready.
const OVERHANG: Nanos = MINUTE;

#[derive(Default)]
pub(super) struct Startups {
    rules: &'static Rules,
    open: Option<OpenStartup>,
    next_look: Nanos,
    is_prompt: bool,
    /// They are over, and wait for their bootstraps to be whole.
    ended: Vec<OpenStartup>,
    /// Nodes that have registered. A restart of their kubelet alone is no start-up.
    pub joined: BTreeSet<String>,
    /// While the lines of a checkpoint are replayed, how far the logs reached in each start-up.
    pub saved_reaches: Vec<(Id, LogLine)>,
}

impl Startups {
    pub fn new(rules: &'static Rules, is_prompt: bool) -> Startups {
        Startups {
            rules,
            is_prompt,
            ..Startups::default()
        }
    }

    /// How often the open start-up is looked at, and how long a ready one is kept open.
    fn pace(&self) -> (Nanos, Nanos) {
        if self.is_prompt {
            (super::LOOK, super::SHORT_WAIT)
        } else {
            (LOOK, LINGER)
        }
    }

    /// Those of the bootstraps that it has adopted.
    pub fn boots(&self) -> impl Iterator<Item = &Boot> {
        self.ended
            .iter()
            .chain(&self.open)
            .flat_map(OpenStartup::boots)
    }

    /// The open start-up, and the node in it that a process runs on. One that cannot be placed gets
    /// no node's index, so that its runs are not mixed with theirs.
    pub fn machine_of(&self, process: &Process) -> Option<(Id, usize)> {
        let open = self
            .open
            .as_ref()
            .filter(|open| !open.nodes.list.is_empty())?;
        Some((
            open.id,
            open.nodes.find_for_pod(process).unwrap_or(usize::MAX),
        ))
    }

    pub fn starts(&self) -> impl Iterator<Item = Nanos> {
        self.ended
            .iter()
            .chain(&self.open)
            .map(|startup| startup.first.time)
    }

    /// The cluster's logs reach as far as this event.
    pub fn extend_to(&mut self, event: &Event) {
        if let Some(startup) = self
            .open
            .as_mut()
            .filter(|open| open.reach.time < event.logged)
        {
            startup.reach = event.into();
        }
    }

    pub fn reaches(&self) -> impl Iterator<Item = (Id, &LogLine)> {
        self.ended
            .iter()
            .chain(&self.open)
            .map(|one| (one.id, &one.reach))
    }

    /// A checkpoint holds few of the lines, so the logs are taken to have gone on until `time`, if they ever did.
    pub fn recall_reach(&mut self, time: Nanos) {
        let Some(open) = &mut self.open else { return };
        if let Some((_, line)) = self.saved_reaches.iter().find(|(id, _)| *id == open.id) {
            open.reach = LogLine {
                time: line.time.min(time),
                ..line.clone()
            };
        }
    }

    /// Returns whether the line is needed to bring a start-up back to where it is.
    pub fn note(&mut self, event: &Event, note: &Note, runs: &mut Runs, tally: &mut Tally) -> bool {
        let Some((signal, author)) = self.signal_of(event, note) else {
            return false;
        };
        if let Signal::Took = signal {
            tally.used -= 1;
            tally.keep_untimed(note.clone(), event.position.clone());
            return false;
        }
        let line = LogLine::from(event);
        // `kernel: Linux version 6.1.0`
        let boots = matches!(signal, Signal::Starts(activity) if activity.is_boot);
        if let Signal::ClockSet = signal {
            return self.set_clock(line);
        }
        if matches!(signal, Signal::FirstStep(_))
            || boots && self.is_done_with(event)
            || self.is_undone_by(signal, author)
        {
            self.end();
        }
        if self.open.is_none() && self.opens(signal, author, note, event) {
            self.open = Some(OpenStartup::new(self.rules, line.clone()));
            let (look, _) = self.pace();
            self.next_look = (line.time / look + 1) * look;
        }
        if let (Signal::Verdict(Verdict::Done), None) = (signal, &self.open) {
            // minikube ends with `kubectl: 1.30.1, cluster: 1.30.0` and then `Done!`. The second is cited.
            let has_just_ended =
                |last: &&mut OpenStartup| last.is_over() && line.time - last.progress < LOOK;
            let last = self.ended.last_mut().filter(has_just_ended);
            return last.is_some_and(|last| last.note(signal, note, author, line, runs, tally));
        }
        let is_reboot = boots && !self.is_new(&event.process);
        // The pods that a node of long standing starts meanwhile are no part of another's start-up.
        let is_outside = |open: &OpenStartup| open.nodes.find(&event.process).is_none();
        if signal.is_of_a_call()
            && self.open.as_ref().is_some_and(is_outside)
            && !self.is_new(&event.process)
        {
            return false;
        }
        let Some(startup) = &mut self.open else {
            return false;
        };
        startup.has_reboot |= is_reboot;
        let has_mattered = startup.note(signal, note, author, line, runs, tally);
        if startup.is_over() {
            self.end();
        }
        has_mattered
    }

    /// A machine with no clock of its own boots in the past. The silence before `Initial clock
    /// synchronization` is then the step, so the start-up is timed from that line.
    fn set_clock(&mut self, line: LogLine) -> bool {
        let (look, _) = self.pace();
        let Some(open) = &mut self.open else {
            return false;
        };
        if line.time - open.progress < MINUTE || open.readiness().is_some() {
            return false;
        }
        let is_alone = open.nodes.list.len() == 1 && open.steps.is_empty();
        let is_early = open.progress - open.first.time < MINUTE && open.ending().failure.is_none();
        let starts_again = is_alone && is_early;
        if starts_again {
            *open = OpenStartup::new(self.rules, line.clone());
            self.next_look = (line.time / look + 1) * look;
        }
        open.clock_set = Some((line, starts_again));
        true
    }

    /// Whether the open start-up is done with this line's node, which has come up or has failed to. A
    /// node keeps only the first time of each milestone, so its last boot would vouch for the next.
    fn is_done_with(&self, event: &Event) -> bool {
        let Some(open) = &self.open else { return false };
        open.nodes.find(&event.process).is_some_and(|index| {
            let node = &open.nodes.list[index];
            node.ready().is_some()
                || node.registered().is_some() && open.readiness().is_some()
                || open.nodes.list.len() == 1 && node.failure(open.progress).is_some()
        })
    }

    /// Whether the only node had come up, and its distribution is stopped. What follows is another start.
    fn is_undone_by(&self, signal: Signal, author: &Program) -> bool {
        matches!(signal, Signal::Run(Life::Stopped))
            && author.rank() == Some(Layer::Distribution)
            && self
                .open
                .as_ref()
                .is_some_and(|open| open.nodes.list.len() == 1 && open.readiness().is_some())
    }

    /// Whether this line's node has registered in no earlier start-up.
    fn is_new(&self, process: &Process) -> bool {
        let has_joined = |startup: &OpenStartup| {
            startup
                .nodes
                .find(process)
                .is_some_and(|index| startup.nodes.list[index].joined().is_some())
        };
        !self.joined.contains(nodes::key(process)) && !self.ended.iter().any(has_joined)
    }

    fn opens(&self, signal: Signal, author: &Program, note: &Note, event: &Event) -> bool {
        // What an installer's nodes do just after its last word is no new start-up.
        let follows_installer = self
            .ended
            .last()
            .is_some_and(|last| last.is_over() && event.logged - last.progress < LINGER);
        match signal {
            Signal::FirstStep(_)
            | Signal::Step(_)
            | Signal::Verdict(Verdict::Aborted | Verdict::TryFailed) => true,
            _ if follows_installer => false,
            Signal::Run(Life::Exited | Life::Stopped) => false,
            Signal::Run(life) if author.rank() == Some(Layer::Kubelet) => {
                life == Life::Held
                    || author.is_unconfigured(&note.detail)
                    || self.is_new(&event.process)
            }
            Signal::Run(_) => true,
            Signal::Registered => self.is_new(&event.process),
            Signal::Starts(activity) => matches!(
                activity.scope,
                Scope::Background(Layer::Host, _)
                    | Scope::Node(Layer::Runtime | Layer::Distribution)
            ),
            _ => false,
        }
    }

    /// Gives a bootstrap that no other boot can join to the start-up that it is part of.
    pub fn adopt(&mut self, bootstrap: &mut Bootstrap) {
        let fresh = self
            .ended
            .iter()
            .chain(&self.open)
            .filter(|one| one.is_fresh);
        let since = fresh
            .map(|one| one.first.time)
            .filter(|time| *time <= bootstrap.start)
            .max();
        // A server that restarts on a node of long standing is no part of another node's start-up.
        let old = Vec::from_iter(
            bootstrap
                .boots
                .iter()
                .map(|boot| &boot.process)
                .filter(|process| process.origin.node.is_some() && !self.is_new(process))
                .cloned(),
        );
        let is_old = old.len() == bootstrap.boots.len();
        let may_hold = |one: &&mut OpenStartup| {
            one.is_real()
                && (!is_old
                    || old
                        .iter()
                        .any(|process| one.nodes.find_for_pod(process).is_some()))
                && Some(one.first.time) >= since
                && (!one.is_fresh || one.first.time <= bootstrap.start)
        };
        for startup in self.ended.iter_mut().chain(&mut self.open).filter(may_hold) {
            let end = match startup.readiness() {
                Some(ready) => ready.line.time,
                None if startup.is_over() => startup.progress,
                None => Nanos::MAX - OVERHANG,
            };
            let is_near = bootstrap.start <= end.min(startup.reach.time) + OVERHANG
                && bootstrap.end >= startup.first.time - OVERHANG;
            if is_near
                && (bootstrap.start <= end
                    || startup.bootstraps.is_empty() && bootstrap.end <= end + OVERHANG)
            {
                return startup.adopt(bootstrap, bootstrap.end <= end + OVERHANG);
            }
        }
    }

    /// Ends the start-up that is over by `now`.
    pub fn advance(&mut self, now: Nanos) {
        let (interval, linger) = self.pace();
        while self.next_look <= now {
            let look = self.next_look;
            self.recall_reach(look);
            let Some(startup) = &self.open else { return };
            let ready = startup.readiness().map(|ready| ready.line.time);
            let deadline = ready.map_or_else(
                || startup.progress + patience(startup),
                // An installer that is still at work may join other nodes.
                |ready| {
                    ready
                        + if startup.steps.is_empty() {
                            linger
                        } else {
                            LINGER
                        }
                },
            );
            if now == Nanos::MAX || deadline.min(startup.first.time + DAY) < look {
                return self.end();
            }
            self.next_look += interval;
        }
    }

    /// Reports the start-ups that ended before the first boot that may still join a bootstrap.
    pub fn release(
        &mut self,
        now: Nanos,
        unsealed: impl Iterator<Item = Nanos>,
        evidence: &mut super::Evidence,
        observer: &mut dyn Observer,
    ) {
        if self.ended.is_empty() {
            return;
        }
        let (first_unsealed, (_, linger)) = (unsealed.min(), self.pace());
        let is_whole = |startup: &mut OpenStartup| {
            let has_waited = now > startup.reach.time + linger || !startup.is_over();
            has_waited && first_unsealed.is_none_or(|start| start > startup.reach.time + OVERHANG)
        };
        for mut startup in self.ended.extract_if(.., is_whole) {
            let registered = startup.nodes.list.iter().flat_map(|node| {
                node.joined()
                    .into_iter()
                    .flat_map(|line| [line, &node.first])
            });
            let room = NODES.saturating_sub(self.joined.len());
            self.joined.extend(
                registered
                    .take(room)
                    .map(|line| nodes::key(&line.process).to_owned()),
            );
            let parts = startup
                .rolling_reboots()
                .map_or(vec![None], |nodes| nodes.into_iter().map(Some).collect());
            for only in parts {
                startup.only = only;
                let ending = startup.ending();
                let nodes = startup.draw_nodes(&ending);
                let mut finished = startup.finish(ending, nodes);
                finished.cause = evidence.explain_startup(&finished);
                observer.startup(&finished);
            }
        }
    }

    fn end(&mut self) {
        self.recall_reach(Nanos::MAX);
        let Some(startup) = self.open.take().filter(OpenStartup::is_real) else {
            return;
        };
        self.ended.push(startup);
    }

    /// Whether the line is of use to a start-up and to no boot.
    pub fn is_only_its(&self, event: &Event) -> bool {
        let Content::Note(note) = &event.content else {
            return false;
        };
        self.signal_of(event, note).is_some()
            && (note.marker.signal.is_some()
                || event.process.component.is_none_or(|one| one.boot.is_none()))
    }

    /// What a line says, and of which component.
    fn signal_of(&self, event: &Event, note: &Note) -> Option<(Signal, &'static Program)> {
        match note.marker.signal {
            Some(Signal::Pod(_) | Signal::ContainerFinished) | None => {}
            Some(signal) => return Some((signal, note.component?)),
        }
        // Whichever of its components dies, k3s does.
        let whole = self
            .rules
            .program(&event.process.service)
            .filter(|_| !note.is(&DEATH));
        let daemon = whole
            .into_iter()
            .chain(note.component)
            .find(|one| one.is_daemon() && one.rank().is_some())?;
        match note.life()? {
            Life::Died => Some((Signal::Run(Life::Died), daemon)),
            Life::Began if note.component?.layer == Layer::Kubelet => {
                Some((Signal::Run(Life::Began), daemon))
            }
            _ => None,
        }
    }
}

/// How long a start-up that is not ready may be silent.
fn patience(startup: &OpenStartup) -> Nanos {
    let is_at_work = |node: &node::OpenNode| {
        node.is_unregistered()
            && (node.activities.open().any(|open| open.activity.least == 0)
                || node.pods.calls.unfinished(&startup.reach).next().is_some())
    };
    let nodes = || startup.nodes.list.iter();
    if !startup.steps.is_empty() && startup.result.is_none() || nodes().any(is_at_work) {
        2 * HOUR
    } else if nodes().any(|node| node.is_unregistered()) {
        30 * MINUTE
    } else {
        10 * MINUTE
    }
}
