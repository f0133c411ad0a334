//! The runs of every unit, container and process: started, up, and stopped or died with which words.
//! Only this file decides that a run has ended. Boots, start-ups and causes read its changes.

mod saved;

use foldhash::HashMap;

use crate::model::cause::{Fault, Stop};
use crate::model::id::Id;
use crate::model::limits::{MARKS, NODES};
use crate::model::marker::Note;
use crate::model::process::{RunKey, Site};
use crate::model::program::{Layer, Program};
use crate::model::signal::{Life, Signal};
use crate::model::startup::LogLine;
use crate::model::time::{MINUTE, Nanos, SECOND};
use std::borrow::Cow;

/// Two lines this near can tell of one moment, since the journal's stamps are in whole seconds.
pub(super) const SAME_MOMENT: Nanos = 2 * SECOND;
/// A program that has failed this often in a row is in a crash loop.
pub(super) const CRASH_LOOP: u64 = 2;
/// An apiserver takes a minute to stop, and complains of a missing etcd all the while.
const AFTERMATH: Nanos = 2 * MINUTE;
/// A node that shuts down stops its kubelet with its runtime. A kubelet that goes on has lost it.
const RUNTIME_AFTERMATH: Nanos = 10 * SECOND;
/// A run that dies sooner than this failed to start.
const START: Nanos = 30 * SECOND;
const SERVICES: usize = 8 * NODES;

#[derive(Clone)]
pub(super) struct Run {
    pub start: LogLine,
    /// The process, once it has written a line of its own.
    pub writer: Option<RunKey>,
    pub is_supervised: bool,
    pub up: Option<LogLine>,
    pub end: Option<LogLine>,
    pub error: Option<String>,
    has_last_words: bool,
    /// Whether its supervisor has seen it exit.
    is_reaped: bool,
}

/// One program on one node, through all its restarts.
pub(super) struct Service {
    pub program: &'static Program,
    pub site: Site,
    /// The latest. It and the two counts begin afresh with each start-up.
    pub run: Option<Run>,
    pub starts: u64,
    /// Since the last run that did not fail.
    pub failures: u64,
    /// When the run that is under way began, if a line shows that.
    pub since: Option<Nanos>,
    pub has_worked: bool,
}

/// What a line did to a service.
pub(super) struct Change {
    pub program: &'static Program,
    pub effect: Effect,
    /// The process whose run it was.
    pub writer: Option<RunKey>,
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Nothing,
    /// With how long the run had lasted.
    Stopped(Option<Nanos>),
    /// Its supervisor saw it fail, before any last words.
    Exited,
    /// `has_crashed` if the run had been working, and did not merely fail to start.
    Died {
        has_crashed: bool,
    },
    /// One death often takes several lines: a fatal record, and then Go's panic.
    SameDeath,
    /// A process that has been told to stop may do so with a fatal line.
    Excused,
}

#[derive(Default)]
pub(super) struct Runs {
    pub services: Vec<Service>,
    by_machine: HashMap<(&'static str, (Id, usize)), usize>,
    /// The services by the first word of their node's name, as it was known when each was entered.
    by_host: HashMap<Option<String>, Vec<usize>>,
    /// The latest of each service.
    pub stops: Vec<Stop>,
    /// What the last line did, until the assembler takes it.
    pub change: Option<Change>,
    pub has_overflowed: bool,
}

/// The `cp-1` of `cp-1.example.com`, which every name of one node has.
fn host_of(site: &Site) -> Option<String> {
    Some(site.node.as_ref()?.split('.').next()?.to_owned())
}

impl Runs {
    /// Takes in a line that says `life` of the program.
    pub fn note(
        &mut self,
        program: &'static Program,
        site: &Site,
        life: Life,
        line: LogLine,
        note: &Note,
    ) -> &Service {
        let fault = note.fault.as_ref().map(|fault| fault.rule.fault);
        if life == Life::Died {
            self.outlive_stop(program, site, &line);
        }
        let is_excused =
            life == Life::Died && self.is_part_of_a_stop(program, site, fault, line.time);
        match life {
            Life::Stopped => self.stop(program, site, &line),
            Life::Began | Life::Launched | Life::Forked => self.revive(program, site),
            _ => {}
        }
        let index = self.enter(program, site);
        let service = &mut self.services[index];
        let effect = service.note(
            if is_excused { Life::Stopped } else { life },
            line,
            &words_of(note),
        );
        let effect = if is_excused { Effect::Excused } else { effect };
        let run = service.run.as_ref();
        let words = run.and_then(|run| run.error.clone()).unwrap_or_default();
        self.change = Some(Change {
            program,
            effect,
            writer: run.and_then(|run| run.writer),
            words,
        });
        service
    }

    /// Ends the run of a program whose process is gone: the kubelet inside k3s.
    pub fn end(&mut self, program: &'static Program, site: &Site, line: LogLine) -> &Service {
        let index = self.enter(program, site);
        self.services[index].end(line);
        &self.services[index]
    }

    /// The program has been seen to work.
    pub fn work(&mut self, program: &'static Program, site: &Site, time: Nanos) {
        // Work that was under way may end after the signal.
        if !self
            .stops
            .iter()
            .any(|stop| stop.is_of(program, site) && stop.goes_on_at(time))
        {
            self.revive(program, site);
            let index = self.enter(program, site);
            self.services[index].has_worked = true;
        }
    }

    pub fn stop(&mut self, who: &'static Program, site: &Site, line: &LogLine) {
        if self
            .stops
            .iter()
            .any(|stop| stop.is_of(who, site) && stop.goes_on_at(line.time))
        {
            return;
        }
        self.stops.retain(|stop| !stop.is_of(who, site));
        if self.stops.len() == MARKS {
            self.has_overflowed |= self.stops.remove(0).goes_on_at(line.time);
        }
        let until = line.time
            + if who.layer == Layer::Runtime {
                RUNTIME_AFTERMATH
            } else {
                AFTERMATH
            };
        self.stops.push(Stop {
            who,
            site: site.clone(),
            time: line.time,
            until,
            position: line.position.clone(),
            has_restarted: false,
            exit: None,
        });
    }

    /// Whether a fault that names no reason comes of a signal to its program, or to one that it
    /// needs: `dial tcp 127.0.0.1:2379: connection refused`, just after etcd was told to stop.
    pub fn is_part_of_a_stop(
        &self,
        who: &Program,
        site: &Site,
        fault: Option<&Fault>,
        time: Nanos,
    ) -> bool {
        // An installer that gives up has failed, whatever it stopped on the way.
        let needed = fault.map_or(Some(&[][..]), |fault| fault.follows_stop_of.as_deref());
        let Some(needed) = needed.filter(|_| who.layer != Layer::Installer) else {
            return false;
        };
        self.stops
            .iter()
            .filter(|stop| stop.goes_on_at(time))
            .any(|stop| {
                // A program that starts afterwards and fails has a fault of its own.
                let is_older = || {
                    self.find(who, site)
                        .and_then(|own| own.since)
                        .is_none_or(|since| since < stop.time)
                };
                stop.is_of(who, site)
                    || needed.contains(&stop.who.harms())
                        && stop.site.shares_node(site)
                        && is_older()
            })
    }

    pub fn find(&self, program: &Program, site: &Site) -> Option<&Service> {
        Some(&self.services[self.index(program, site)?])
    }

    /// A stop excuses one death. A second, or one in the container's next log, is of a new run.
    fn outlive_stop(&mut self, program: &Program, site: &Site, death: &LogLine) {
        for stop in self
            .stops
            .iter_mut()
            .filter(|stop| stop.is_of(program, site))
        {
            let is_next_log = program.is_pod()
                && death.process.origin.container.is_some()
                && death.position.place.file != stop.position.place.file;
            stop.has_restarted |=
                is_next_log || death.time - *stop.exit.get_or_insert(death.time) > SAME_MOMENT;
        }
    }

    fn revive(&mut self, program: &Program, site: &Site) {
        self.stops
            .iter_mut()
            .for_each(|stop| stop.has_restarted |= stop.is_of(program, site));
    }

    fn index(&self, program: &Program, site: &Site) -> Option<usize> {
        let known = site
            .machine
            .and_then(|machine| self.by_machine.get(&(program.called, machine)).copied());
        let is_its = |one: &Service| {
            let is_elsewhere = one
                .site
                .machine
                .zip(site.machine)
                .is_some_and(|(own, other)| own.0 == other.0 && own.1 != other.1);
            one.program == program && !is_elsewhere && one.site.shares_server(site)
        };
        known
            .filter(|&index| self.services[index].site.shares_instance(site))
            .or_else(|| {
                let Some(host) = host_of(site) else {
                    return self.services.iter().position(is_its);
                };
                let first_of = |host| {
                    self.by_host
                        .get(&host)?
                        .iter()
                        .copied()
                        .find(|index| is_its(&self.services[*index]))
                };
                [Some(host), None].into_iter().filter_map(first_of).min()
            })
    }

    fn add(&mut self, service: Service) {
        self.by_host
            .entry(host_of(&service.site))
            .or_default()
            .push(self.services.len());
        self.services.push(service);
    }

    fn enter(&mut self, program: &'static Program, site: &Site) -> usize {
        let index = self.index(program, site).unwrap_or_else(|| {
            if self.services.len() == SERVICES {
                self.services.clear();
                self.by_machine.clear();
                self.by_host.clear();
                self.has_overflowed = true;
            }
            let site = Site {
                machine: None,
                instance: None,
                ..site.clone()
            };
            self.add(Service {
                program,
                site,
                run: None,
                starts: 0,
                failures: 0,
                since: None,
                has_worked: false,
            });
            self.services.len() - 1
        });
        let service = &mut self.services[index];
        service.site.node = service.site.node.take().or_else(|| site.node.clone());
        service.site.address = service.site.address.or(site.address);
        // The address in k3s's log is its apiserver's, and may change from one run to the next.
        service.site.instance = service
            .site
            .instance
            .take()
            .or_else(|| site.instance.clone().filter(|_| program.is_pod()));
        if let Some(machine) = site
            .machine
            .filter(|_| service.site.machine != site.machine)
        {
            // A start-up must not depend on lines from before it, which a checkpoint does not hold.
            service
                .run
                .take_if(|run| program.is_daemon() || run.end.is_some());
            (service.starts, service.failures) = (service.run.iter().count() as u64, 0);
            service
                .site
                .machine
                .replace(machine)
                .map(|last| self.by_machine.remove(&(program.called, last)));
            self.by_machine.insert((program.called, machine), index);
        }
        index
    }
}

/// What a run ended with. A container's exit has only a status.
fn words_of(note: &Note) -> Cow<'_, str> {
    match (note.marker.signal, &note.fault) {
        (Some(Signal::ContainerExited), _) => {
            format!("its container exited with status {}", note.detail).into()
        }
        (_, Some(fault)) if note.detail.is_empty() => fault.quote.as_str().into(),
        _ => note.detail.as_str().into(),
    }
}

impl Service {
    fn note(&mut self, life: Life, line: LogLine, words: &str) -> Effect {
        let key = line.process.key;
        let is_near = |earlier: &LogLine| line.time - earlier.time < SAME_MOMENT;
        // The runtime says that it has started a container after the container's first lines.
        if let Some(run) = self
            .run
            .as_mut()
            .filter(|run| life == Life::Launching && line.time < run.start.time)
        {
            run.is_supervised = true;
            return Effect::Nothing;
        }
        if let Some(run) = &mut self.run {
            run.is_reaped |= life == Life::Exited;
            // systemd's `Starting k3s` or `Started k3s` may sort between k3s's last words and its exit.
            if matches!(life, Life::Launching | Life::Launched)
                && self.program.is_daemon()
                && run.has_last_words
                && !run.is_reaped
                && run
                    .end
                    .as_ref()
                    .is_some_and(|end| line.time - end.time < SECOND)
            {
                run.is_supervised = true;
                return Effect::Nothing;
            }
        }
        let is_open = self.run.as_ref().is_some_and(|run| run.end.is_none());
        // A log in JSON has no process id, and a copy of a daemon's log has other keys.
        let is_other =
            |own: RunKey| own != key && (own.input == key.input || self.program.is_pod());
        match (life, self.run.as_mut().filter(|_| is_open)) {
            (Life::Held, _) | (Life::Exited | Life::Healthy, None) => {}
            (Life::Healthy, Some(run)) => _ = run.up.get_or_insert(line),
            (Life::Stopped, _) => return Effect::Stopped(self.end(line)),
            (Life::Exited, Some(_)) => self.fail(line, words, false),
            (Life::Died, _) => return self.die(line, words),
            (Life::Launched, Some(run)) => run.is_supervised = true,
            (Life::Launching | Life::Forked, Some(run))
                if run.up.is_none() && is_near(&run.start) =>
            {
                run.is_supervised = true
            }
            (Life::Launching | Life::Launched | Life::Forked, _) => self.begin(line, None),
            (Life::Began, Some(run)) if run.up.is_none() && !run.writer.is_some_and(is_other) => {
                self.since = Some(line.time);
                // systemd's `Started kubelet` is in whole seconds, and the kubelet's own line is exact.
                if run.writer.replace(key).is_none()
                    && run.start.is_rough()
                    && line.time - run.start.time < SECOND
                {
                    run.start = line;
                }
            }
            (Life::Began, _) => self.begin(line, Some(key)),
            (Life::Up, Some(run)) if run.up.as_ref().is_none_or(is_near) => {
                _ = run.up.get_or_insert(line)
            }
            (Life::Up, _) => {
                self.begin(line.clone(), Some(key));
                self.since = None;
                self.note(life, line, words);
            }
        }
        if life == Life::Exited && is_open {
            Effect::Exited
        } else {
            Effect::Nothing
        }
    }

    fn die(&mut self, line: LogLine, words: &str) -> Effect {
        let age = self.since.take().map(|since| line.time - since);
        let died = Effect::Died {
            has_crashed: age.map_or(self.has_worked, |age| age >= START),
        };
        self.has_worked = false;
        match &mut self.run {
            Some(Run { end: None, .. }) => {}
            Some(Run {
                end: Some(end),
                error: Some(error),
                has_last_words,
                is_supervised,
                ..
            }) if (line.time - end.time).abs()
                < SECOND + Nanos::from(line.is_rough() || end.is_rough()) =>
            {
                if !std::mem::replace(has_last_words, true) {
                    (*end, *error) = (line, words.to_owned());
                    return died;
                }
                // A paste of a crash loop may have no times, so the same words again are the next
                // death. But the kernel names its victim again as it kills the rest of the cgroup.
                if *is_supervised || error != words || line.process.layer() == Some(Layer::Host) {
                    return Effect::SameDeath;
                }
                self.begin(line.clone(), Some(line.process.key));
            }
            _ => self.begin(line.clone(), Some(line.process.key)),
        }
        self.fail(line, words, true);
        self.since = None;
        died
    }

    fn begin(&mut self, start: LogLine, writer: Option<RunKey>) {
        (self.starts, self.since, self.has_worked) = (self.starts + 1, Some(start.time), false);
        self.run = Some(Run {
            start,
            writer,
            is_supervised: writer.is_none(),
            up: None,
            end: None,
            error: None,
            has_last_words: false,
            is_reaped: false,
        });
    }

    /// Returns how long the run had lasted.
    fn end(&mut self, line: LogLine) -> Option<Nanos> {
        let time = line.time;
        if let Some(run) = self.run.as_mut().filter(|run| run.end.is_none()) {
            (run.end, self.failures) = (Some(line), 0);
        }
        Some(time - self.since.take()?)
    }

    fn fail(&mut self, line: LogLine, words: &str, has_last_words: bool) {
        if let Some(run) = &mut self.run {
            run.writer = run.writer.or(has_last_words.then_some(line.process.key));
            (run.end, run.error, run.has_last_words) =
                (Some(line), Some(words.to_owned()), has_last_words);
            self.failures += 1;
        }
    }

    /// When the run that is under way began.
    pub fn running_since(&self) -> Option<Nanos> {
        self.since
            .filter(|_| self.run.as_ref().is_none_or(|run| run.end.is_none()))
    }
}
