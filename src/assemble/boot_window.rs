//! Gathers boots into bootstraps, and follows each for as long as add-ons keep arriving.

use std::sync::Arc;

use super::burst::QUIET;
use super::startup::Startups;
use crate::model::addon;
use crate::model::event::Event;
use crate::model::finding::{Boot, BootWindow, Bootstrap, Milestone, Outcome};
use crate::model::id::Id;
use crate::model::limits::{BOOTS, MARKS, SETTLING};
use crate::model::marker::Note;
use crate::model::observer::Observer;
use crate::model::order::Order;
use crate::model::process::{Process, RunKey};
use crate::model::program::{Layer, Program};
use crate::model::tally::{Problem, Tally};
use crate::model::time::{HOUR, LONGEST_BACK_OFF, MINUTE, Nanos, SECOND};

/// A cluster that tests run on gets new Services for as long as it lives.
const LONGEST_SETTLING: Nanos = 2 * HOUR;
/// The kubelet then takes a moment to start the container.
const RETRY_AFTER_FAILURE: Nanos = LONGEST_BACK_OFF + 30 * SECOND;
/// A boot joins a bootstrap this long after etcd's, or after one of unknown outcome. A controller's
/// joins this long after any.
const FOLLOWS_ON: Nanos = MINUTE;

struct OpenWindow {
    booting: Vec<Arc<Process>>,
    boots: Vec<Boot>,
    /// Set once no other boot can join.
    bootstrap: Option<Bootstrap>,
    /// The start of the next bootstrap.
    superseded: Option<Nanos>,
    last_logged: Nanos,
    has_stopped_settling: bool,
    milestones: Vec<Milestone>,
    /// When the latest add-on was first seen.
    last_arrival: Nanos,
    is_new_cluster: bool,
}

pub(super) struct BootWindows {
    open: Vec<OpenWindow>,
    /// How long a bootstrap whose API is up waits for another boot.
    linger: Nanos,
}

impl BootWindows {
    pub fn new(is_prompt: bool) -> BootWindows {
        BootWindows {
            open: Vec::new(),
            linger: if is_prompt {
                super::SHORT_WAIT
            } else {
                FOLLOWS_ON
            },
        }
    }

    /// The closed boots that are still to be reported with their bootstrap.
    pub fn boots(&self) -> impl Iterator<Item = &Boot> {
        self.open.iter().flat_map(|window| &window.boots)
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Whether the line may become a milestone.
    pub fn wants(&self, note: &Note) -> bool {
        self.is_open() && note.milestone().is_some()
    }

    /// The start of every closed boot that a boot window still holds.
    pub fn starts(&self) -> impl Iterator<Item = Nanos> {
        self.open.iter().flat_map(|window| {
            let sealed = window.bootstrap.iter().map(|bootstrap| bootstrap.start);
            sealed.chain(window.boots.iter().map(|boot| boot.start))
        })
    }

    /// The same, of those whose bootstrap another boot may still join.
    pub fn unsealed_starts(&self) -> impl Iterator<Item = Nanos> {
        self.boots().map(|boot| boot.start)
    }

    pub fn last_logged(&self) -> impl Iterator<Item = Nanos> {
        self.open.iter().map(|window| window.last_logged)
    }

    pub fn is_settling(&self, now: Nanos) -> bool {
        self.open.iter().any(|window| now <= window.cutoff())
    }

    /// Returns whether a bootstrap that the boot belongs to had no room for it.
    pub fn open(
        &mut self,
        process: Arc<Process>,
        start: Nanos,
        beside: &[RunKey],
        observer: &mut dyn Observer,
    ) -> bool {
        let mut is_split = false;
        if let Some(window) = self
            .open
            .iter_mut()
            .rfind(|window| window.admits(&process, start, beside))
        {
            if window.make_room(observer) {
                window.booting.push(process);
                return false;
            }
            is_split = true;
        }
        if process.component.is_some_and(Program::serves_api) {
            self.open
                .iter_mut()
                .for_each(|window| window.superseded = window.superseded.or(Some(start)));
        }
        self.open.push(OpenWindow {
            booting: vec![process],
            boots: Vec::new(),
            bootstrap: None,
            superseded: None,
            last_logged: start,
            has_stopped_settling: false,
            milestones: Vec::new(),
            last_arrival: start,
            is_new_cluster: false,
        });
        is_split
    }

    pub fn close(&mut self, boot: Boot) {
        for window in &mut self.open {
            if let Some(index) = window
                .booting
                .iter()
                .position(|process| process.key == boot.process.key)
            {
                window.booting.remove(index);
                return window.boots.push(boot);
            }
        }
    }

    pub fn extend_to(&mut self, now: Nanos) {
        for window in self.open.iter_mut().filter(|window| now <= window.cutoff()) {
            window.last_logged = window.last_logged.max(now);
        }
    }

    pub fn note(&mut self, event: &Event, note: &Note, tally: &mut Tally) {
        let Some(window) = self
            .open
            .iter_mut()
            .find(|window| event.logged <= window.cutoff())
        else {
            return;
        };
        window.is_new_cluster |= note.marker.shows_new_cluster;
        let Some(name) = note.milestone() else { return };
        if window.milestones.len() == MARKS {
            return tally.note(Problem::MarksFull, &event.position);
        }
        // `deployments.apps` is Kubernetes' own. Each new process logs its first write of a resource, however old that is.
        let created = Some(note.subject.to_string()).filter(|subject| {
            note.marker.is_creation
                && name.ends_with(subject)
                && (window.is_new_cluster || subject.contains('/'))
        });
        let known = || {
            window
                .milestones
                .iter()
                .filter_map(|one| one.created.as_deref())
        };
        if created
            .as_ref()
            .is_some_and(|new| known().all(|old| addon::name(old, &[]) != addon::name(new, &[])))
        {
            window.last_arrival = window.last_arrival.max(event.logged);
        }
        window.milestones.push(Milestone {
            created,
            name,
            time: event.logged,
            waited: None,
            position: event.position.clone(),
        });
    }

    /// Whether some boot window's settling has run out since this was last asked.
    pub fn stops_settling(&mut self, now: Nanos) -> bool {
        let ended = self
            .open
            .iter_mut()
            .filter(|window| !window.has_stopped_settling && window.cutoff() < now);
        ended
            .map(|window| window.has_stopped_settling = true)
            .count()
            > 0
    }

    pub fn advance(&mut self, now: Nanos, startups: &mut Startups, observer: &mut dyn Observer) {
        let is_crowded = self.open.len() > BOOTS;
        self.open.retain_mut(|window| {
            if window.bootstrap.is_none()
                && window.booting.is_empty()
                && (is_crowded || window.last_admission(self.linger) < now)
            {
                let mut bootstrap = seal(std::mem::take(&mut window.boots));
                startups.adopt(&mut bootstrap);
                observer.bootstrap(window.bootstrap.insert(bootstrap));
            }
            // Wait for the bursts that were under way when settling ran out.
            let is_over = is_crowded || window.cutoff().saturating_add(2 * QUIET) < now;
            let settled = window.last_logged.min(window.cutoff());
            let Some(bootstrap) = window.bootstrap.take_if(|_| is_over) else {
                return true;
            };
            let settles = bootstrap.outcome != Outcome::Failed
                && bootstrap.leading_boot().component.serves_api();
            let settled = Some(settled).filter(|end| settles && *end > bootstrap.end);
            let mut milestones = std::mem::take(&mut window.milestones);
            milestones.retain(|milestone| {
                (bootstrap.start..=settled.unwrap_or(bootstrap.end)).contains(&milestone.time)
            });
            observer.boot_window(&BootWindow {
                bootstrap,
                settled,
                milestones,
                is_new_cluster: window.is_new_cluster,
            });
            false
        });
    }
}

impl OpenWindow {
    fn admits(&self, process: &Process, start: Nanos, beside: &[RunKey]) -> bool {
        let previous = self
            .boots
            .iter()
            .rfind(|boot| boot.process.is_same_server(process));
        let is_restart = previous.is_some_and(|boot| boot.outcome == Outcome::Ready);
        if self.bootstrap.is_some() || is_restart {
            return false;
        }
        let follows = |boot: &Boot| {
            let wait = match (boot.outcome, boot.component.layer, process.layer()) {
                (Outcome::Failed, ..) => RETRY_AFTER_FAILURE,
                (Outcome::Unknown, ..) | (_, Layer::Etcd, _) | (_, _, Some(Layer::Controller)) => {
                    FOLLOWS_ON
                }
                _ => 0,
            };
            start <= boot.end + wait
        };
        self.booting.iter().any(|other| beside.contains(&other.key))
            || last_attempts(&self.boots).any(follows)
    }

    /// A long crash loop keeps its first and latest attempts, and counts those between.
    fn make_room(&mut self, observer: &mut dyn Observer) -> bool {
        if self.boots.len() + self.booting.len() < BOOTS {
            return true;
        }
        let boots = &self.boots;
        let repeated = |is_retry: fn(&Boot, &Boot) -> bool| {
            let middle_first = (boots.len() / 2..boots.len()).chain(1..boots.len() / 2);
            let mut unready = middle_first.filter(|&index| boots[index].outcome != Outcome::Ready);
            unready.find_map(|index| {
                let repeats = |later: &Boot| {
                    later.outcome == boots[index].outcome && is_retry(&boots[index], later)
                };
                Some((index, index + boots[index + 1..].iter().position(repeats)?))
            })
        };
        // A server that is a Deployment comes back under another name.
        let Some((index, next)) = repeated(|a, b| a.process.is_same_server(&b.process))
            .or_else(|| repeated(|a, b| a.component == b.component))
        else {
            return false;
        };
        let mut omitted = self.boots.remove(index);
        self.boots[next].omitted_before += 1 + std::mem::take(&mut omitted.omitted_before);
        observer.omitted_boot(&omitted);
        true
    }

    fn last_admission(&self, linger: Nanos) -> Nanos {
        let is_up = self
            .boots
            .iter()
            .any(|boot| boot.component.serves_api() && boot.outcome == Outcome::Ready);
        let wait = |boot: &Boot| {
            if boot.outcome == Outcome::Failed {
                RETRY_AFTER_FAILURE
            } else if is_up {
                linger
            } else {
                FOLLOWS_ON
            }
        };
        last_attempts(&self.boots)
            .map(|boot| boot.end + wait(boot))
            .max()
            .unwrap_or(Nanos::MIN)
    }

    /// The last moment that can belong to this boot window. It is the end of a whole second,
    /// because heartbeats come once a second.
    fn cutoff(&self) -> Nanos {
        let end = self.bootstrap.as_ref().map(|bootstrap| bootstrap.end);
        let end = end
            .or_else(|| self.boots.iter().map(|boot| boot.end).max())
            .filter(|_| self.booting.is_empty());
        let settled =
            end.map(|end| (end.max(self.last_arrival) + SETTLING).min(end + LONGEST_SETTLING));
        let cutoff = settled.map_or(Nanos::MAX, |end| end / SECOND * SECOND - 1);
        cutoff.min(self.superseded.map_or(Nanos::MAX, |next| next - 1))
    }
}

/// Each server's latest boot.
fn last_attempts(boots: &[Boot]) -> impl Iterator<Item = &Boot> {
    let is_last = |(index, boot): &(usize, &Boot)| {
        !boots[index + 1..]
            .iter()
            .any(|later| later.process.is_same_server(&boot.process))
    };
    boots
        .iter()
        .enumerate()
        .filter(is_last)
        .map(|(_, boot)| boot)
}

fn seal(mut boots: Vec<Boot>) -> Bootstrap {
    boots.order_by_key(|boot| (boot.start, boot.id));
    let worst = |only_servers: bool| {
        let counted =
            last_attempts(&boots).filter(|boot| !only_servers || boot.component.serves_api());
        counted.map(|boot| boot.outcome).max()
    };
    Bootstrap {
        // Which logs were given changes what the trace holds, so it changes the trace.
        id: boots
            .iter()
            .fold(Id::of("bootstrap"), |id, boot| id.id(boot.id))
            .finish(),
        start: boots
            .iter()
            .map(|boot| boot.start)
            .min()
            .unwrap_or_default(),
        end: boots.iter().map(|boot| boot.end).max().unwrap_or_default(),
        outcome: worst(true).or(worst(false)).unwrap_or(Outcome::Unknown),
        boots,
        parent: None,
    }
}
