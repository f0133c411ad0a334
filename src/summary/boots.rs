//! A boot window as the summary stores it.

use super::proto;
use super::units::{milliseconds, rfc3339};
use crate::model::finding::{Boot, BootWindow, Outcome};

pub(super) fn bootstrap(window: &BootWindow) -> proto::Bootstrap {
    let bootstrap = &window.bootstrap;
    let servers = || {
        bootstrap
            .boots
            .iter()
            .filter(|boot| boot.component.serves_api())
    };
    let ready = servers()
        .map(|boot| boot.end)
        .max()
        .zip(servers().map(|boot| boot.start).min());
    let milestones = window.milestones.iter().map(|milestone| proto::Milestone {
        name: milestone.name.clone(),
        time: rfc3339(milestone.time),
        line: milestone.position.to_string(),
    });
    proto::Bootstrap {
        start: rfc3339(bootstrap.start),
        duration_ms: milliseconds(bootstrap.end - bootstrap.start),
        outcome: bootstrap.outcome.name().to_owned(),
        ready_ms: ready
            .filter(|_| bootstrap.outcome == Outcome::Ready)
            .map(|(end, start)| milliseconds(end - start)),
        boots: bootstrap.boots.iter().map(boot).collect(),
        settling_ms: window
            .settled
            .map_or(0.0, |settled| milliseconds(settled - bootstrap.end)),
        milestones: milestones.collect(),
    }
}

fn boot(boot: &Boot) -> proto::Boot {
    let phases = boot.phases.iter().map(|phase| proto::Phase {
        name: phase.name.clone(),
        covers: phase.covers.iter().map(|name| (*name).to_owned()).collect(),
        duration_ms: milliseconds(phase.end - phase.start),
        line: phase.position.to_string(),
        etcd_failures: phase.etcd_failures,
    });
    proto::Boot {
        component: boot.component.name.to_owned(),
        version: boot.process.version.clone().unwrap_or_default(),
        instance: boot.process.instance.clone().unwrap_or_default(),
        start: rfc3339(boot.start),
        duration_ms: milliseconds(boot.end - boot.start),
        outcome: boot.outcome.name().to_owned(),
        timing: boot.timing.name().to_owned(),
        error: boot.last_words.clone().unwrap_or_default(),
        first_line: boot.first_line.to_string(),
        last_line: boot.last_line.to_string(),
        phases: phases.collect(),
    }
}
