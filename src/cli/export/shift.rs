//! `--shift-to-now`. The amount has to be known before the first span, so the logs are read twice.

use tempfile::NamedTempFile;

use crate::Replay;
use crate::cli::{fleet, pipes};
use crate::input;
use crate::model::time::SECOND;

/// Returns the copies of inputs that can be read only once, which must outlive the replays.
pub(super) fn to_now(replays: &mut [Replay]) -> anyhow::Result<Vec<NamedTempFile>> {
    let copies = pipes::copy(replays)?;
    let mut shifts = Vec::new();
    fleet::replay_all(
        replays,
        Replay::summarise,
        || false,
        |_, replayed| {
            let age = replayed
                .accounts
                .time_range
                .map_or(0, |(_, end)| input::now() - end);
            shifts.push(age.div_euclid(SECOND) * SECOND);
        },
    );
    for (replay, shift) in replays.iter_mut().zip(shifts) {
        replay.shift = shift;
    }
    Ok(copies)
}
