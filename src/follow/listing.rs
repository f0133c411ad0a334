//! The name of a log, and the files that make it up at one moment.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::segment::{Inode, Segment, inode};
use crate::input::{Age, ContainerRun, Description, describe, first_stamp, in_written_order};
use crate::model::order::Order;

/// A run with a lower number that was written this many seconds after the highest is a later one:
/// a kubelet that has lost its containers counts from 0 again.
const REUSED_AFTER: i64 = 10;

/// One log with all its rotations and restarts. It sorts as a replay orders its inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LogName {
    pub rank: usize,
    pub name: String,
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Part {
    pub path: PathBuf,
    pub run: u64,
    pub is_reused_run: bool,
    pub age: Age,
    pub inode: Inode,
    pub length: u64,
    modified: i64,
}

impl LogName {
    /// The log that a file belongs to, with no links in its path.
    pub fn of(path: &Path) -> LogName {
        let described = describe(&path.to_string_lossy());
        LogName {
            rank: described.rank,
            name: name_and_run(&described).0.to_owned(),
            folder: path.parent().unwrap_or(path).to_owned(),
        }
    }

    /// The run and age of a file of this log.
    fn place_of(&self, path: &Path) -> Option<(u64, Age)> {
        let described = describe(&path.to_string_lossy());
        let (name, run) = name_and_run(&described);
        let is_own = name == self.name && !described.rotation.is_temporary;
        is_own.then_some((run, described.rotation.age))
    }
}

/// Lists the files of one log.
#[derive(Default)]
pub(super) struct Lister {
    pub log: LogName,
    /// What each name in the last listing was. Describing a path is slow.
    places: HashMap<OsString, Option<(u64, Age)>>,
    /// The first stamp of each dated file in the last listing, by its path and length.
    stamps: HashMap<(PathBuf, u64), Option<Timestamp>>,
}

impl Lister {
    pub fn new(log: LogName) -> Lister {
        Lister {
            log,
            ..Lister::default()
        }
    }

    /// Oldest first. Of a file and its compressed twin, only the first is listed.
    pub fn parts(&mut self) -> io::Result<Vec<Part>> {
        let entries = match fs::read_dir(&self.log.folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let (mut parts, mut known) = (Vec::new(), std::mem::take(&mut self.places));
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            let place = (known.remove(&name)).unwrap_or_else(|| self.log.place_of(&entry.path()));
            self.places.insert(name, place.clone());
            match place.map(|(run, age)| Part::of(&entry, run, age)) {
                Some(Ok(part)) => parts.extend(part),
                Some(Err(cause)) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
        parts.order_by(|a, b| (a.run, &a.age, &a.path).cmp(&(b.run, &b.age, &b.path)));
        parts.dedup_by(|twin, first| (twin.run, &twin.age) == (first.run, &first.age));
        let mut parts = self.order_by_stamps(&parts);

        let newest = parts.last().map_or(0, |part| part.modified);
        for run in parts.chunk_by_mut(|a, b| a.run == b.run) {
            let is_reused = run.last().is_some_and(|last| {
                last.age == Age::Live && last.modified > newest.saturating_add(REUSED_AFTER)
            });
            (run.iter_mut()).for_each(|part| part.is_reused_run = is_reused);
        }
        parts.order_by_key(|part| part.is_reused_run);
        Ok(parts)
    }

    fn order_by_stamps(&mut self, parts: &[Part]) -> Vec<Part> {
        let mut known = std::mem::take(&mut self.stamps);
        let mut stamp_of = |part: &Part| {
            let key = (part.path.clone(), part.length);
            // A file that cannot be opened is reported when its turn comes.
            let stamp = known.remove(&key).or_else(|| part.first_stamp().ok())?;
            self.stamps.insert(key, stamp);
            stamp
        };
        let runs = parts.chunk_by(|a, b| a.run == b.run);
        runs.flat_map(|run| {
            in_written_order(run.iter().map(|part| {
                let stamp = matches!(part.age, Age::Dated(_)).then(|| stamp_of(part));
                (part.age.clone(), stamp.flatten(), part.clone())
            }))
        })
        .collect()
    }
}

impl Part {
    /// A link is no part: it is followed as the log that it points to.
    fn of(entry: &DirEntry, run: u64, age: Age) -> io::Result<Option<Part>> {
        let metadata = entry.metadata()?;
        Ok(metadata.is_file().then(|| Part {
            path: entry.path(),
            run,
            is_reused_run: false,
            age,
            inode: inode(&metadata),
            length: metadata.len(),
            modified: metadata.mtime(),
        }))
    }

    fn first_stamp(&self) -> io::Result<Option<Timestamp>> {
        let mut segment = Segment::open(&self.path)?;
        segment.fill()?;
        Ok(first_stamp(segment.bytes()))
    }

    /// Whether no rotation has touched it. The live file may grow meanwhile.
    pub fn is_unrotated(&self, earlier: &Part) -> bool {
        (&self.path, self.inode) == (&earlier.path, earlier.inode)
            && (self.age == Age::Live || self.length == earlier.length)
    }
}

/// Runs that are named by a container id have no order, so each is a log of its own.
fn name_and_run(described: &Description) -> (&str, u64) {
    match described.run {
        ContainerRun::Counted(run) => (&described.log, run),
        ContainerRun::Previous(_) | ContainerRun::Other(_) => (&described.rotation.live_path, 0),
    }
}
