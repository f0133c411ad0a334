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
mod tests {
    use std::fs;

    use super::*;

    /// Each source's text, with `<FILE>` wherever a file begins.
    fn read(files: &[(&str, &[u8])]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (path, bytes) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        let read_source =
            |source: Source| {
                let (size, mut reader, mut text) = (source.size(), source.open(), String::new());
                while let Some(chunk) = reader.next_chunk().unwrap() {
                    text.extend(chunk.begins.map(|place| {
                        format!("<{}>", place.file.rsplit(['/', '\\']).next().unwrap())
                    }));
                    text += str::from_utf8(chunk.bytes).unwrap();
                }
                assert_eq!(Some(reader.bytes_read()), size);
                text
            };
        let sources = plan(&[folder.path().to_owned()], &PipeCopies::new()).sources;
        // Sources can be read on another thread.
        std::thread::spawn(move || sources.into_iter().map(read_source).collect())
            .join()
            .unwrap()
    }

    #[test]
    fn rotations_join_directly_and_restarts_with_a_newline() {
        let files: [(_, &[u8]); 3] = [
            ("a_b_c/d/10.log", b"new"),
            ("a_b_c/d/9.log", b"ed"),
            ("a_b_c/d/9.log.20260102-150405", b"kill"),
        ];
        assert_eq!(
            read(&files),
            ["<9.log.20260102-150405>kill<9.log>ed\n<10.log>new"]
        );
    }

    #[test]
    fn numbered_processes_stay_apart_and_the_best_described_comes_first() {
        let files: [(_, &[u8]); 3] = [
            ("etcd-1.log", b"1"),
            ("etcd-2.log", b"2"),
            ("z/a_b_c/d/0.log", b"3"),
        ];
        assert_eq!(read(&files), ["<0.log>3", "<etcd-1.log>1", "<etcd-2.log>2"]);
    }

    #[test]
    fn a_compressed_namesake_is_dropped_only_if_it_starts_alike() {
        let packed = zstd::encode_all(&b"old"[..], 1).unwrap();
        assert_eq!(
            read(&[("x.log.1", b"old"), ("x.log.1.zst", &packed)]),
            ["<x.log.1>old"]
        );
        assert_eq!(
            read(&[("x.log.1", b"new"), ("x.log.1.zst", &packed)]),
            ["<x.log.1>new", "<x.log.1.zst>old"]
        );
    }

    #[test]
    fn runs_that_have_no_number_go_by_their_first_stamp() {
        let files: [(_, &[u8]); 3] = [
            ("ns/pods/p/c/c/logs/current.log", b"2026-01-02T03:00:00Z c"),
            ("ns/pods/p/c/c/logs/previous.log", b"2026-01-02T01:00:00Z a"),
            (
                "ns/pods/p/c/c/logs/rotated/4.log.20260102-025959",
                b"2026-01-02T02:00:00Z b",
            ),
        ];
        let last_letters: String = read(&files)[0]
            .lines()
            .flat_map(|line| line.chars().last())
            .collect();
        assert_eq!(last_letters, "abc");
    }
}
