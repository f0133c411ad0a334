//! Groups the files under the user's paths into logs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::error::InputError;
use super::kind::Kind;
use super::paths::{ContainerRun, describe};
use super::pipes::{NamedReader, PipeCopies};
use super::rotation::{self, Age};
use super::segment::{Found, Segment};
use super::source::Source;
use super::walk::walk;
use crate::model::objects::Objects;
use crate::model::order::Order;
use crate::model::origin::Origin;
use crate::model::tally::PassedOver;

/// A smaller log is read before another thread would be of use.
const LARGE_BYTES: u64 = 1 << 20;
/// One thread assembles what all read, so more would only wait for it.
const THREADS: usize = 8;

/// Everything there is to read.
pub(crate) struct Plan {
    /// Where a bundle holds a log twice, the better described copy comes first.
    pub sources: Vec<Source>,
    pub failures: Vec<InputError>,
    pub passed_over: PassedOver,
    pub objects: Objects,
    /// How many threads may read the sources. No result depends on it.
    pub threads: usize,
}

impl Plan {
    /// The size of all sources, unless one is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.sources.iter().map(Source::size).sum()
    }

    /// The text of a saved summary, if that is all there is to read.
    pub fn take_summary(&mut self) -> Option<io::Result<Box<dyn Read + Send>>> {
        let [source] = self.sources.as_mut_slice() else {
            return None;
        };
        source.take_summary()
    }
}

/// Finds the logs in files, pipes, folders, archives and `-`. The order of `paths` changes nothing.
pub(crate) fn plan(paths: &[PathBuf], copies: &PipeCopies) -> Plan {
    plan_with_readers(paths, copies, Vec::new())
}

pub(crate) fn plan_with_readers(
    paths: &[PathBuf],
    copies: &PipeCopies,
    readers: Vec<NamedReader>,
) -> Plan {
    let Found {
        mut segments,
        empty,
        failures,
        mut passed_over,
        objects,
        ..
    } = walk(paths, copies, readers);
    // `logs/*` also names yesterday's answer. By itself, saved output is what the user asks about.
    let is_saved = |file: &mut Segment| matches!(file.head.kind, Kind::Summary | Kind::Answer);
    if !segments.iter_mut().all(is_saved) {
        passed_over.others += segments.extract_if(.., is_saved).count() as u64;
    }
    // This puts a plain file before its compressed twin.
    segments.order_by(|a, b| a.label.path.cmp(&b.label.path));
    let mut logs: BTreeMap<(usize, String), Vec<Log>> = BTreeMap::new();
    let paths: BTreeSet<String> = segments
        .iter()
        .map(|segment| segment.label.path.to_string())
        .collect();
    for segment in segments {
        // `follow` shares `describe`, and cannot unpack `x.log.1.xz`.
        let mut described = describe(segment.label.path.trim_end_matches(".xz"));
        if let Some((live, age)) = rotation::suggested(&described.rotation.live_path)
            && paths.contains(&live)
        {
            described = describe(&live);
            described.rotation.age = age;
        }
        if described.rotation.is_temporary {
            passed_over.others += 1;
            continue;
        }
        let namesakes = logs.entry((described.rank, described.log)).or_default();
        let (run, age) = (described.run, described.rotation.age);
        let rival = namesakes.first().and_then(|log| log.rival(&run, &age));
        let is_twin = rival.map(|rival| rival.head.fingerprint == segment.head.fingerprint);
        match (namesakes.first_mut(), is_twin) {
            (Some(log), None) => log.insert(run, age, segment),
            (_, Some(true)) if age != Age::Live => {}
            // Also a second file for one place, such as an old `x.log.gz` beside `x.log`.
            _ => {
                let mut log = Log {
                    origin: described.origin,
                    runs: Vec::new(),
                };
                log.insert(run, age, segment);
                namesakes.reserve_exact(1);
                namesakes.push(log);
            }
        }
    }
    // A run that wrote nothing is not missing.
    for described in empty.iter().map(|path| describe(path)) {
        let namesakes = logs.get_mut(&(described.rank, described.log));
        if let Some(log) = namesakes.and_then(|namesakes| namesakes.first_mut()) {
            log.files_of(described.run);
        }
    }
    let sources: Vec<_> = logs.into_values().flatten().map(Log::into_source).collect();
    // A thread needs two large logs. With one, it mostly waits for the merge.
    let large = sources
        .iter()
        .filter(|one| one.size() >= Some(LARGE_BYTES))
        .count();
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    Plan {
        threads: if large < 4 {
            1
        } else {
            (large / 2).min(cores()).min(THREADS)
        },
        sources,
        failures,
        passed_over,
        objects,
    }
}

struct Log {
    origin: Origin,
    /// Both lists are sorted. A bundle has thousands of logs of one file, and a map for each is large.
    runs: Vec<(ContainerRun, Vec<(Age, Segment)>)>,
}

impl Log {
    fn rival(&self, run: &ContainerRun, age: &Age) -> Option<&Segment> {
        let (_, files) = &self.runs[place_of(&self.runs, run).ok()?];
        Some(&files[place_of(files, age).ok()?].1)
    }

    fn files_of(&mut self, run: ContainerRun) -> &mut Vec<(Age, Segment)> {
        let place = place_of(&self.runs, &run).unwrap_or_else(|place| {
            self.runs.reserve_exact(1);
            self.runs.insert(place, (run, Vec::new()));
            place
        });
        &mut self.runs[place].1
    }

    /// It has no rival.
    fn insert(&mut self, run: ContainerRun, age: Age, segment: Segment) {
        let files = self.files_of(run);
        let (Ok(place) | Err(place)) = place_of(files, &age);
        files.reserve_exact(1);
        files.insert(place, (age, segment));
    }

    /// The first file after each jump in the kubelet's restart count, as from `0.log` to `2.log`.
    fn after_missing_runs(&self) -> Vec<Arc<str>> {
        let (mut last, mut has_gap, mut files) = (None, false, Vec::new());
        for (run, parts) in &self.runs {
            if let ContainerRun::Counted(count) = *run {
                has_gap |= last.replace(count).is_some_and(|last| count - last > 1);
            }
            if let Some((_, first)) = parts.first().filter(|_| std::mem::take(&mut has_gap)) {
                files.push(first.label.name.clone());
            }
        }
        files
    }

    fn into_source(mut self) -> Source {
        let after_missing_runs = self.after_missing_runs();
        self.runs.retain(|(_, parts)| !parts.is_empty());
        let all_counted = self
            .runs
            .iter()
            .all(|(run, _)| matches!(run, ContainerRun::Counted(_)));
        let mut runs: Vec<Vec<Segment>> = self
            .runs
            .into_iter()
            .map(|(_, parts)| {
                let parts = parts.into_iter();
                rotation::in_written_order(parts.map(|(age, part)| (age, part.head.starts, part)))
            })
            .collect();
        // Container ids have no order, and must-gather's rotated files may be of either run.
        if !all_counted {
            runs.order_by_key(|run| run.iter().find_map(|segment| segment.head.starts));
        }
        Source::new(self.origin, runs, after_missing_runs)
    }
}

fn place_of<K: Ord, V>(sorted: &[(K, V)], key: &K) -> Result<usize, usize> {
    sorted.binary_search_by(|(own, _)| own.cmp(key))
}

#[cfg(test)]
mod tests;
