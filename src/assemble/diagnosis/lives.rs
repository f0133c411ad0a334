//! When each program last started, worked and was told to stop.

use super::trail::Site;
use crate::model::cause::{Layer, Sighting, Stop};
use crate::model::limits::MARKS;
use crate::model::origin::Position;
use crate::model::time::{MINUTE, Nanos, SECOND};
use crate::signature::faults::{self, *};

/// An apiserver takes a minute to stop, and complains of a missing etcd all the while.
const AFTERMATH: Nanos = 2 * MINUTE;
/// A node that shuts down stops its kubelet with its runtime. A kubelet that goes on has lost it.
const RUNTIME_AFTERMATH: Nanos = 10 * SECOND;
/// A run that dies sooner than this failed to start.
const START: Nanos = 30 * SECOND;

pub(super) struct Life {
    pub who: String,
    pub layer: Layer,
    pub site: Site,
    /// Of the run that is under way.
    pub started: Option<Nanos>,
    pub has_worked: bool,
    pub stop: Option<Stop>,
}

#[derive(Default)]
pub(super) struct Lives {
    pub all: Vec<Life>,
    /// Whether any program was seen to start or to work.
    pub has_seen_work: bool,
}

impl Lives {
    pub fn start(&mut self, line: &Sighting, site: &Site, time: Nanos) {
        let life = self.revive(line, site);
        (life.started, life.has_worked) = (Some(time), false);
    }

    pub fn work(&mut self, line: &Sighting, site: &Site, time: Nanos) {
        // Work that was under way may end after the signal.
        let stop = self
            .find(&line.who, site)
            .and_then(|life| life.stop.as_ref());
        if stop.is_none_or(|stop| stop.has_restarted || stop.until < time) {
            self.revive(line, site).has_worked = true;
        }
    }

    /// Returns how long the run had lasted, the first time that it is told.
    pub fn stop(
        &mut self,
        line: &Sighting,
        site: &Site,
        position: &Position,
        time: Nanos,
    ) -> Option<Nanos> {
        let life = self.of(line, site);
        let aftermath = if life.layer == Layer::Runtime {
            RUNTIME_AFTERMATH
        } else {
            AFTERMATH
        };
        if life
            .stop
            .as_ref()
            .is_none_or(|stop| stop.has_restarted || stop.until < time)
        {
            life.stop = Some(Stop {
                who: line.who.clone(),
                time,
                until: time + aftermath,
                position: position.clone(),
                has_restarted: false,
            });
        }
        Some(time - life.started.take()?)
    }

    /// Returns whether the run had been working, rather than failing to start.
    pub fn die(&mut self, line: &Sighting, site: &Site, time: Nanos) -> bool {
        let life = self.of(line, site);
        let fault = line.signature.fault;
        let ends_only_working_runs = [&OOM_KILL, &DISK_FULL, &LEASE_LOST].contains(&fault);
        let has_worked = std::mem::take(&mut life.has_worked);
        let age = life.started.take().map(|started| time - started);
        age.map_or(has_worked, |age| age >= START) || ends_only_working_runs
    }

    /// Whether the line names no reason, and comes of a signal to its program or to one that it needs.
    pub fn is_part_of_a_stop(&self, line: &Sighting, site: &Site, time: Nanos) -> bool {
        let fault = line.signature.fault;
        let names_no_reason = fault.id == faults::FATAL_ERROR.id
            || [
                &ETCD_UNREACHABLE,
                &ETCD_NO_QUORUM,
                &RUNTIME_DOWN,
                &API_UNREACHABLE,
                &TIMEOUTS,
            ]
            .contains(&fault);
        let started = || self.find(&line.who, site).and_then(|life| life.started);
        // An installer that gives up has failed, whatever it stopped on the way.
        names_no_reason
            && line.harms != Layer::Installer
            && self.all.iter().any(|life| {
                let stop = life
                    .stop
                    .as_ref()
                    .filter(|stop| !stop.has_restarted && time <= stop.until);
                let is_own = life.who == line.who && life.site.shares_server(site);
                let is_needed = fault.needs.contains(&life.layer)
                    && life.layer >= Layer::Etcd
                    && life.site.shares_node(site)
                    || fault == &RUNTIME_DOWN && life.layer == Layer::Runtime;
                // A program that starts afterwards and fails has a fault of its own.
                stop.is_some_and(|stop| {
                    is_own || is_needed && started().is_none_or(|started| started < stop.time)
                })
            })
    }

    pub fn find(&self, who: &str, site: &Site) -> Option<&Life> {
        (self.all.iter()).find(|life| life.who == who && life.site.shares_server(site))
    }

    fn revive(&mut self, line: &Sighting, site: &Site) -> &mut Life {
        self.has_seen_work = true;
        let life = self.of(line, site);
        life.stop
            .iter_mut()
            .for_each(|stop| stop.has_restarted = true);
        life
    }

    fn of(&mut self, line: &Sighting, site: &Site) -> &mut Life {
        let known = (self.all.iter())
            .position(|life| life.who == line.who && life.site.shares_server(site));
        let index = known.unwrap_or_else(|| {
            if self.all.len() == MARKS {
                self.all.remove(0);
            }
            self.all.push(Life {
                who: line.who.clone(),
                layer: line.harms,
                site: Site::default(),
                started: None,
                has_worked: false,
                stop: None,
            });
            self.all.len() - 1
        });
        let life = &mut self.all[index];
        life.site.node = life.site.node.take().or_else(|| site.node.clone());
        life.site.instance = life.site.instance.take().or_else(|| site.instance.clone());
        life
    }
}
