//! Replays any number of runs side by side.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::progress::{Progress, while_reading};
use crate::input::Plan;
use crate::model::time::Nanos;
use crate::{Replay, replay};

/// Results are reported in order, so this many runs at most wait for a slow one.
const RUNS_AT_A_TIME: usize = 64;

/// Calls `work` for each replay, on every core, and `report` with each result in order.
pub(super) fn replay_all<T: Send>(
    replays: &[Replay],
    work: impl Fn(&Replay, Plan, replay::OnProgress<'_>) -> T + Sync,
    is_stopped: impl Fn() -> bool + Sync,
    mut report: impl FnMut(&Replay, T),
) {
    let carry_on = || match is_stopped() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    if let [replay] = replays {
        let result = while_reading(replay.plan(), carry_on, |plan, progress| {
            work(replay, plan, progress)
        });
        return report(replay, result);
    }
    let mut progress = Progress::of_runs(replays.len() as u64);
    let batches = replays.chunks(RUNS_AT_A_TIME).take_while(|_| !is_stopped());
    for (turn, batch) in batches.enumerate() {
        progress.update((turn * RUNS_AT_A_TIME) as u64);
        let results: Vec<T> = batch
            .par_iter()
            .with_max_len(1)
            .map(|replay| {
                let plan = Plan {
                    threads: 1,
                    ..replay.plan()
                };
                work(replay, plan, &mut |_| carry_on())
            })
            .collect();
        progress.hidden(|| {
            for (replay, result) in batch.iter().zip(results) {
                report(replay, result);
            }
        });
    }
}

/// The periods that each run's logs cover. It reads them whole, so copy any pipes first.
pub(super) fn time_ranges(replays: &[Replay]) -> Vec<Vec<(Nanos, Nanos)>> {
    let mut ranges = Vec::new();
    let keep = |_: &Replay, replayed: replay::Replayed| ranges.push(replayed.accounts.periods);
    replay_all(replays, Replay::summarise, || false, keep);
    ranges
}
