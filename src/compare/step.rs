//! Whether a long series of runs became slower or quicker at one run, and stayed so.

use super::phases::PhaseRow;
use super::prose::Quoted;
use super::run::ComparedRun;
use super::spread::median;
use crate::summary::units::duration;

const LEAST_RUNS: usize = 8;
/// On either side. Fewer are outliers.
const LEAST_SIDE: usize = 4;
/// In standard errors. It is high because the best of all splits is taken.
const SIGNIFICANCE: f64 = 6.0;
const LEAST_MS: f64 = 100.0;
const LEAST_SHARE: f64 = 0.05;

/// The index of the first value after the step, and the medians before and from it.
fn find(times: &[f64]) -> Option<(usize, f64, f64)> {
    let middle = |part: &[f64]| median(part.to_vec());
    let scatter = |part: &[f64]| {
        let middle = middle(part);
        part.iter().map(|time| (time - middle).abs()).sum::<f64>()
    };
    let splits = (1..times.len()).filter(|_| times.len() >= LEAST_RUNS);
    let splits = splits.map(|at| (at, scatter(&times[..at]) + scatter(&times[at..])));
    let (at, left) = splits.min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (before, after) = times.split_at(at);
    let (from, to) = (middle(before), middle(after));
    // The mean distance from the median is four fifths of a normal distribution's deviation.
    let deviation = 1.25 * left / (times.len() - 2) as f64;
    let error = deviation * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
    // A drift moves the medians too, but not between neighbours.
    let jump =
        middle(after.get(..LEAST_SIDE)?) - middle(before.get(at.checked_sub(LEAST_SIDE)?..)?);
    let is_step = (to - from).abs() > (SIGNIFICANCE * error).max(LEAST_MS).max(LEAST_SHARE * from)
        && jump / (to - from) > 0.6;
    // Runs that lose a fixed time now and then have two levels too, but on both sides.
    let is_late = |time: &&f64| (*time - from.midpoint(to)) * (to - from) > 0.0;
    let strays =
        before.iter().filter(is_late).count() + after.len() - after.iter().filter(is_late).count();
    (is_step && 10 * strays < times.len()).then_some((at, from, to))
}

/// `whole` is the row of the runs' times, and `parts` those that add up to it. None for a short series.
pub(super) fn finding<'a>(
    runs: &[ComparedRun<'_>],
    whole: &PhaseRow,
    parts: impl Iterator<Item = &'a PhaseRow>,
) -> Option<String> {
    let timed = whole
        .cells
        .iter()
        .enumerate()
        .filter_map(|(run, cell)| Some((run, cell.filter(|cell| !cell.unfinished)?.ms)));
    let (indexes, times): (Vec<usize>, Vec<f64>) = timed.unzip();
    let (at, from, to) = find(&times)?;
    let moved = parts.map(|row| {
        let middle = |runs: &[usize]| {
            median(
                runs.iter()
                    .map(|&run| row.cells[run].map_or(0.0, |cell| cell.ms))
                    .collect(),
            )
        };
        (
            row,
            (middle(&indexes[at..]) - middle(&indexes[..at])) / (to - from),
        )
    });
    let most = moved
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|(_, share)| *share > 1.0 / 3.0);
    let place = most.map_or("No one stage accounts for it".to_owned(), |(row, share)| {
        format!(
            "Of that, {} is in {}",
            duration((share * (to - from)).abs()),
            row.label()
        )
    });
    Some(format!(
        "The time stepped {} at {}, from a median of {} to {}. {place}.",
        if to > from { "up" } else { "down" },
        Quoted(&runs[indexes[at]].name),
        duration(from),
        duration(to)
    ))
}

/// Of the milestones, the first whose time stepped, if the last one's did.
pub(super) fn after_ready(runs: &[ComparedRun<'_>], rows: &[PhaseRow]) -> Option<String> {
    let shared = rows.iter().filter_map(|row| {
        Some((
            row,
            row.cells
                .iter()
                .map(|cell| Some(cell.as_ref()?.ms))
                .collect::<Option<Vec<_>>>()?,
        ))
    });
    let steps = Vec::from_iter(shared.map(|(row, times)| (row, find(&times))));
    let (last, (at, from, to)) = steps.last().and_then(|(row, step)| Some((row, (*step)?)))?;
    let (first, _) = steps
        .iter()
        .find(|(_, step)| step.is_some_and(|step| step.0 == at))?;
    Some(format!(
        "The time until \"{}\" stepped at {}, from a median of {} to {}. The step first shows at \"{}\".",
        Quoted(&last.name),
        Quoted(&runs[at].name),
        duration(from),
        duration(to),
        Quoted(&first.name)
    ))
}

#[cfg(test)]
mod tests;
