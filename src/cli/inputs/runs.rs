//! Which paths are runs of their own, and which of those are this shard's.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use anyhow::Context;

use crate::cli::messages;
use crate::input;
use crate::model::id::Id;
use crate::model::order::Order;
use crate::model::origin::with_slashes;

/// Flags for replaying many clusters' logs.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Many runs")]
#[command(group = clap::ArgGroup::new("runs").multiple(true))]
pub(super) struct FleetArgs {
    /// Treat each PATH as a cluster of its own, and replay them in parallel
    #[arg(long, group = "runs")]
    separate: bool,

    /// Like --separate with every entry of FOLDER as a PATH, for where no shell expands a glob
    #[arg(long, value_name = "FOLDER", group = "runs")]
    pub runs_in: Option<PathBuf>,

    /// Replay only share I of N, counted from 0. A run's share depends only on its path
    #[arg(long, value_name = "I/N", requires = "runs")]
    shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug)]
struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = numbers.map(|(index, count)| Shard { index, count });
        shard
            .filter(|shard| shard.index < shard.count)
            .ok_or("expected I/N with I from 0 to N-1, such as 0/4")
    }
}

impl FleetArgs {
    /// This shard's runs with their names, or none if all paths are one cluster.
    pub fn runs(&self, paths: &[PathBuf]) -> anyhow::Result<Option<Vec<(String, PathBuf)>>> {
        let mut paths = paths.to_vec();
        match &self.runs_in {
            Some(folder) => paths.extend(
                entries(folder)
                    .with_context(|| format!("cannot take runs from {}", folder.display()))?,
            ),
            None if !self.separate => return Ok(None),
            None => {}
        }
        let mut seen = std::collections::HashSet::new();
        let is_ours = |(name, _): &(String, PathBuf)| {
            let share = u64::from_be_bytes(Id::of("shard").text(name).finish().span(0));
            self.shard
                .is_none_or(|shard| share % shard.count == shard.index)
                && seen.insert(name.clone())
        };
        let named = paths.into_iter().map(|path| (name_of(&path), path));
        Ok(Some(named.filter(is_ours).collect()))
    }
}

pub(in crate::cli) fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    // A volume has hidden entries and a `lost+found` of its own.
    paths.retain(|path| {
        path.file_name()
            .is_some_and(|name| !name.as_encoded_bytes().starts_with(b".") && name != "lost+found")
    });
    // Opening a pipe or a device that nobody asked for could block for ever.
    for path in paths.extract_if(.., |path| input::is_pipe(path)) {
        messages::warning(&format!(
            "passed over {}: it is no file or folder",
            path.display()
        ));
    }
    if paths.is_empty() {
        return Err(std::io::Error::other("it holds no run"));
    }
    paths.order();
    Ok(paths)
}

/// `./runs/7/` and `runs/7` are one run.
fn name_of(path: &Path) -> String {
    let plain: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let path = if plain.as_os_str().is_empty() {
        path
    } else {
        &plain
    };
    // Names that differ only in bytes that are no UTF-8 must stay apart.
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks
        .map(|chunk| {
            let valid = with_slashes(chunk.valid().as_ref());
            format!("{valid}{}", chunk.invalid().escape_ascii())
        })
        .collect()
}
