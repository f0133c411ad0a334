//! Boot windows as the summary stores them, and which of them it keeps.

use std::cmp::Reverse;

use super::lookup::Trouble;
use super::proto;
use super::units::{instant, milliseconds, rfc3339};
use crate::model::addon;
use crate::model::finding::{Boot, BootWindow, Outcome};
use crate::model::order::Order;
use crate::rules::APISERVER;

const LISTED: usize = 100;

/// Adds the window to the list. A full list gives up the latest of its least troubled, but keeps
/// the bootstraps that `compare` reads, and the newest if that is in trouble.
pub(super) fn add(
    list: &mut Vec<proto::Bootstrap>,
    totals: &mut proto::Totals,
    window: &BootWindow,
) {
    totals.bootstraps += 1;
    let newest = bootstrap(window, totals.bootstraps);
    totals.failed_boots += proto::Boot::attempts(newest.failed_boots());
    let is_kept = newest.trouble() > Trouble::None;
    list.push(newest);
    if list.len() > LISTED {
        let compared = list.iter().position(|one| one.has(APISERVER));
        let spare = (1..list.len() - usize::from(is_kept)).filter(|&index| Some(index) != compared);
        let least = spare.min_by_key(|&index| (list[index].trouble(), Reverse(index)));
        list.remove(least.expect("a full list has more than three"));
    }
}

/// Windows close in another order than they open.
pub(super) fn sort(list: &mut [proto::Bootstrap]) {
    let numbers: Vec<u64> = list.iter().map(|bootstrap| bootstrap.number).collect();
    list.order_by_key(|bootstrap| instant(&bootstrap.start));
    for (bootstrap, number) in list.iter_mut().zip(numbers) {
        bootstrap.number = number;
    }
}

fn bootstrap(window: &BootWindow, number: u64) -> proto::Bootstrap {
    let bootstrap = &window.bootstrap;
    let servers = || {
        bootstrap
            .boots
            .iter()
            .filter(|boot| boot.component.serves_api() && !boot.lacks_start)
    };
    let ready = servers()
        .map(|boot| boot.end)
        .max()
        .zip(servers().map(|boot| boot.start).min());
    let milestones = window
        .milestones
        .iter()
        .zip(addon::names(&window.milestones));
    let milestones = milestones.map(|(milestone, addon)| proto::Milestone {
        addon: addon.unwrap_or_default().to_owned(),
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
        number,
        is_new_cluster: window.is_new_cluster,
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
        node: boot.process.node().unwrap_or_default().to_owned(),
        instance: boot.process.instance.clone().unwrap_or_default(),
        start: rfc3339(boot.start),
        duration_ms: milliseconds(boot.end - boot.start),
        outcome: boot.outcome.name().to_owned(),
        timing: boot.whole_timing().name().to_owned(),
        error: boot.last_words.clone().unwrap_or_default(),
        first_line: boot.first_line.to_string(),
        last_line: boot.last_line.to_string(),
        phases: phases.collect(),
        omitted_before: boot.omitted_before,
        lacks_start: boot.lacks_start,
    }
}
