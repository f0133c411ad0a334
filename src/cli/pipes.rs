//! Copies of inputs that can be read only once, for commands that read twice.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::Context;
use tempfile::NamedTempFile;

use crate::{Replay, input};

/// The copies must outlive the replays.
pub(super) fn copy(replays: &mut [Replay]) -> anyhow::Result<Vec<NamedTempFile>> {
    let mut copies = Vec::new();
    for replay in replays.iter_mut() {
        let pipes: BTreeSet<_> = replay
            .paths
            .iter()
            .filter(|path| input::is_pipe(path) && !replay.pipe_copies.contains_key(*path))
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
    Ok(copies)
}

fn copy_of(path: &Path) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::with_prefix("piped-")?;
    io::copy(&mut input::open_file_or_stdin(path)?, &mut copy)?;
    Ok(copy)
}
