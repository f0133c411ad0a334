//! `--shift-to-now`. The amount has to be known before the first span, so the logs are read twice.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::Context;
use tempfile::NamedTempFile;

use crate::Replay;
use crate::cli::fleet;
use crate::input;
use crate::model::time::SECOND;

/// Returns the copies of inputs that can be read only once, which must outlive the replays.
pub(super) fn to_now(replays: &mut [Replay]) -> anyhow::Result<Vec<NamedTempFile>> {
    let mut copies = Vec::new();
    for replay in replays.iter_mut() {
        let pipes: BTreeSet<_> = replay
            .paths
            .iter()
            .filter(|path| input::is_pipe(path))
            .collect();
        for path in pipes {
            let copy = copy_of(path)
                .with_context(|| format!("cannot keep a copy of {}", path.display()))?;
            replay
                .pipe_copies
                .insert(path.clone(), copy.path().to_owned());
            copies.push(copy);
        }
    }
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

fn copy_of(path: &Path) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::with_prefix("piped-")?;
    io::copy(&mut input::open_file_or_stdin(path)?, &mut copy)?;
    Ok(copy)
}
