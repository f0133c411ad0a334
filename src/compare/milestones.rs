//! Lines the runs up by what each did after its API was ready, and finds where they part.

use std::collections::BTreeMap;

use super::phases::{Cell, Kind, PhaseRow};
use super::prose::{Quoted, listed};
use super::run::{ComparedRun, rounded};
use super::spread::median;
use super::startup::all_have_one;
use super::window::stall_ms_until;
use crate::model::order::Order;
use crate::summary::units::{between, duration};

/// Runs that come this close to one another have not parted.
const ALIKE_MS: f64 = 2000.0;

/// Fills in each run's milestones, its add-ons and those of a user's rules. The first of a name counts.
pub(super) fn apply(runs: &mut [ComparedRun<'_>], is_budget: bool) {
    // Under a budget alone, a run's time must not depend on what the others show.
    let by_startup = is_budget || all_have_one(runs);
    for run in runs {
        let Some(summary) = run.summary else { continue };
        let startup = run.startup.as_ref().filter(|_| by_startup);
        let origin = startup.map(|one| one.cluster.start.as_str()).or(run.origin);
        let origin = *run
            .milestone_origin
            .insert(origin.unwrap_or(&summary.start));
        let milestones = run
            .bootstrap
            .iter()
            .flat_map(|one| &one.milestones)
            .chain(&summary.milestones);
        // The summary's are those of the start-up that it tells first, which need not be the newest.
        let is_told = summary
            .lead()
            .bootstrap
            .zip(run.bootstrap)
            .is_some_and(|(told, own)| told.start == own.start);
        let told = summary
            .addons
            .iter()
            .filter(|_| is_told)
            .map(|one| (&one.name, &one.created));
        let own = run
            .bootstrap
            .iter()
            .flat_map(|one| &one.milestones)
            .filter(|one| !one.addon.is_empty());
        let addons = told.chain(own.map(|one| (&one.addon, &one.time)));
        for (name, time) in milestones.map(|one| (&one.name, &one.time)).chain(addons) {
            let after = rounded(between(origin, time));
            if after >= 0.0 {
                run.milestones.entry(name).or_insert(after);
            }
        }
    }
}

/// The milestones that more than one run has, in the order in which they usually came.
pub(super) fn align(runs: &[ComparedRun<'_>]) -> Vec<PhaseRow> {
    let mut times: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for run in runs {
        // An add-on's row would repeat that of its first milestone.
        let is_addon = |name: &str| {
            run.bootstrap
                .is_some_and(|one| one.milestones.iter().any(|one| one.addon == name))
        };
        for (name, time) in run.milestones.iter().filter(|(name, _)| !is_addon(name)) {
            times.entry(name).or_default().push(*time);
        }
    }
    let shared = times.into_iter().filter(|(_, times)| times.len() > 1);
    let mut names = Vec::from_iter(shared.map(|(name, times)| (name, median(times))));
    names.order_by(|a, b| a.1.total_cmp(&b.1));
    let row = |(name, _): (&str, f64)| {
        let cells = runs
            .iter()
            .map(|run| Some(Cell::new(*run.milestones.get(name)?, false)));
        PhaseRow::new(Kind::Milestone, "", name, cells.collect())
    };
    names.into_iter().map(row).collect()
}

/// The least and the most, if every run has a time.
fn range(row: &PhaseRow) -> Option<(f64, f64)> {
    let times: Vec<f64> = row
        .cells
        .iter()
        .map(|cell| Some(cell.as_ref()?.ms))
        .collect::<Option<_>>()?;
    Some((
        times.iter().copied().reduce(f64::min)?,
        times.into_iter().reduce(f64::max)?,
    ))
}

/// Empty unless the runs part by much more after their start than in it. `ready` is the row of that start.
pub(super) fn findings(
    runs: &[ComparedRun<'_>],
    ready: &PhaseRow,
    rows: &[PhaseRow],
) -> Option<Vec<String>> {
    let (soonest, latest) = range(ready)?;
    let rows = rows.iter().filter_map(|row| Some((row, range(row)?)));
    let rows = Vec::from_iter(rows.filter(|(_, (least, _))| *least > soonest));
    let &(last, (least, most)) = rows
        .last()
        .filter(|(_, (least, most))| most - least > ALIKE_MS.max(2.0 * (latest - soonest)))?;
    let mut before = latest - soonest;
    // A lead that is made up again is no parting.
    let growths = rows.iter().enumerate().map(|(index, &(row, times))| {
        let lasting = rows[index..]
            .iter()
            .map(|(_, (least, most))| most - least)
            .fold(f64::MAX, f64::min);
        (
            row,
            times,
            lasting - std::mem::replace(&mut before, lasting),
        )
    });
    let (parting, (from, to), _) = growths.max_by(|a, b| a.2.total_cmp(&b.2))?;
    let what = if all_have_one(runs) {
        "start-ups"
    } else {
        "boots"
    };
    let alike = if latest - soonest <= ALIKE_MS.max(0.1 * soonest) {
        "are alike"
    } else {
        "differ less than what follows"
    };
    let mut text = format!(
        "The {what} {alike}: ready after {} to {}. The runs diverge at \"{}\", after {} to {}.",
        duration(soonest),
        duration(latest),
        Quoted(&parting.name),
        duration(from),
        duration(to)
    );
    let slowest = runs
        .iter()
        .zip(&last.cells)
        .find(|(_, cell)| cell.is_some_and(|cell| cell.ms == most))?
        .0;
    text += &format!(
        " At \"{}\", the last milestone that all have, they are {} apart, and {} is last.",
        Quoted(&last.name),
        duration(most - least),
        Quoted(&slowest.name)
    );
    let costs = runs.iter().zip(&last.cells).filter_map(|(run, cell)| {
        let cost = stall_ms_until(run.summary?, run.milestone_origin?, cell.as_ref()?.ms);
        Some(format!(
            "{} {}",
            Quoted(&run.name),
            if cost > 0.0 {
                duration(cost)
            } else {
                "none".to_owned()
            }
        ))
    });
    let stalls = listed(costs).map(|costs| format!("Time in stalls until then: {costs}."));
    Some(std::iter::once(text).chain(stalls).collect())
}

/// What to say of a name that no run has.
pub(super) fn unknown(runs: &[ComparedRun<'_>], name: &str) -> Option<String> {
    let known = runs.iter().flat_map(|run| run.milestones.keys().copied());
    let mut names = Vec::from_iter(std::collections::BTreeSet::from_iter(
        known.chain(["api", "nodes", "dns"]),
    ));
    if names.contains(&name) {
        return None;
    }
    let wanted = name.to_lowercase();
    let nearness = |other: &str| {
        let other = other.to_lowercase();
        f64::from(other.contains(&wanted)) + strsim::sorensen_dice(&wanted, &other)
    };
    names.order_by(|a, b| nearness(b).total_cmp(&nearness(a)));
    let nearest = listed(
        names
            .iter()
            .take(3)
            .map(|name| format!("'{}'", Quoted(name))),
    )?;
    Some(format!(
        "no run has a milestone '{}'. The nearest names are {nearest}",
        Quoted(name)
    ))
}
