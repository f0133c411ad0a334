//! Finds the logs under the user's paths. It is asked again at every poll.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::listing::{Lister, LogName};
use super::supply::Unreadable;
use crate::input::describe;
use crate::model::harmless::Harmless;
use crate::model::origin::Origin;
use crate::rules::Rules;
use crate::rules::membership::{of_system_pod, static_pod_node};

/// From `/var` to a container's log.
const DEPTH: usize = 5;
/// A pod's folder, then its container's, then the file.
const POD_DEPTH: usize = 3;

pub(super) struct Discovery {
    paths: Vec<Watched>,
    has_warned_of_depth: bool,
    wanted_by_path: WantedByPath,
}

/// What `wanted` said of each path in the last scan, at its depth. Describing a path is slow.
type WantedByPath = HashMap<(PathBuf, usize), Option<(LogName, Origin)>>;

/// One of the user's paths.
struct Watched {
    path: PathBuf,
    has_existed: bool,
    /// What the last scan found. A change for the worse is logged.
    presence: Presence,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Presence {
    Missing,
    NoLogs,
    /// Or a path that cannot be read, which has a warning of its own.
    Logs,
}

impl Watched {
    fn update(&mut self, presence: Presence) {
        let path = self.path.to_string_lossy();
        let path = Harmless(&path);
        match presence {
            _ if presence >= self.presence => {}
            Presence::Missing => tracing::warn!(%path, "does not exist; will keep looking"),
            _ => tracing::warn!(%path, "holds no log to follow; will keep looking"),
        }
        self.has_existed |= presence > Presence::Missing;
        self.presence = presence;
    }
}

#[derive(Default)]
pub(super) struct Scan {
    pub logs: BTreeMap<LogName, Origin>,
    pub unreadable: Vec<Unreadable>,
}

impl Discovery {
    pub fn new(paths: Vec<PathBuf>) -> Discovery {
        let watched = |path| Watched {
            path,
            has_existed: false,
            presence: Presence::Logs,
        };
        Discovery {
            paths: paths.into_iter().map(watched).collect(),
            has_warned_of_depth: false,
            wanted_by_path: HashMap::new(),
        }
    }

    pub fn misses_path(&self) -> bool {
        self.paths.iter().any(|watched| !watched.has_existed)
    }

    pub fn scan(&mut self) -> Scan {
        let mut all = Scan::default();
        let mut known = std::mem::take(&mut self.wanted_by_path);
        for index in 0..self.paths.len() {
            let (mut scan, mut presence) = (Scan::default(), Presence::Missing);
            for root in expand(&self.paths[index].path, &mut scan) {
                let target = root.canonicalize();
                if target.is_ok() {
                    presence = Presence::NoLogs;
                }
                match target {
                    Ok(folder) if folder.is_dir() => self.walk(&folder, &mut known, &mut scan),
                    _ => scan.add_target_of(&root),
                }
            }
            if !scan.logs.is_empty() || !scan.unreadable.is_empty() {
                presence = Presence::Logs;
            }
            self.paths[index].update(presence);
            // The first path to reach a log describes it.
            scan.logs.append(&mut all.logs);
            all.logs = scan.logs;
            all.unreadable.append(&mut scan.unreadable);
        }
        all
    }

    fn walk(&mut self, folder: &Path, known: &mut WantedByPath, scan: &mut Scan) {
        let walk = WalkDir::new(folder).max_depth(DEPTH).into_iter();
        for entry in walk.filter_entry(|entry| !is_other_pod(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if entry.depth() == DEPTH
                        && !std::mem::replace(&mut self.has_warned_of_depth, true)
                    {
                        tracing::warn!(
                            first = %Harmless(&entry.path().to_string_lossy()),
                            "folders {DEPTH} levels deep are not searched: name one to follow its logs"
                        );
                    }
                }
                Ok(entry) => {
                    let key = (entry.path().to_owned(), entry.depth());
                    let log = known.remove(&key).unwrap_or_else(|| wanted(&entry));
                    match &log {
                        Some(_) if entry.path_is_symlink() => scan.add_target_of(entry.path()),
                        Some((name, origin)) if !scan.logs.contains_key(name) => {
                            scan.logs.insert(name.clone(), origin.clone());
                        }
                        _ => {}
                    }
                    self.wanted_by_path.insert(key, log);
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    if let Some(cause) = error.into_io_error() {
                        scan.fail(path, cause);
                    }
                }
            }
        }
    }
}

impl Scan {
    /// One file reached by two paths is one log. A link's name may say more than its target's,
    /// as `containers/POD_NAMESPACE_CONTAINER-ID.log` does beside Docker's `ID-json.log`.
    fn add_target_of(&mut self, path: &Path) {
        let target = match path.canonicalize() {
            Ok(target) => target,
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return self.add_rotations_of(path);
            }
            Err(cause) => return self.fail(path.to_owned(), cause),
        };
        if target.is_file() {
            let origin = || {
                let described = [&target, path].map(|path| describe(&path.to_string_lossy()));
                let best = described.into_iter().min_by_key(|one| one.rank);
                best.map(|one| one.origin).unwrap_or_default()
            };
            self.logs.entry(LogName::of(&target)).or_insert_with(origin);
        }
    }

    /// `etcd.log` may be missing while `etcd.log.1` is there to be read.
    fn add_rotations_of(&mut self, path: &Path) {
        let absolute = std::path::absolute(path).ok();
        let real = absolute
            .and_then(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
        let Some(real) = real else { return };
        let name = LogName::of(&real);
        let parts = Lister::new(name.clone()).parts();
        if parts.is_ok_and(|parts| !parts.is_empty()) {
            let origin = || describe(&real.to_string_lossy()).origin;
            self.logs.entry(name).or_insert_with(origin);
        }
    }

    /// What is not there yet, or is being rotated, is no failure.
    fn fail(&mut self, path: PathBuf, cause: io::Error) {
        if cause.kind() != ErrorKind::NotFound {
            self.unreadable.push(Unreadable { path, cause });
        }
    }
}

fn expand(path: &Path, scan: &mut Scan) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']));
    let Some(Ok(matches)) = pattern.filter(|_| !path.exists()).map(glob::glob) else {
        return vec![path.to_owned()];
    };
    let readable = matches.filter_map(|found| {
        found
            .map_err(|error| scan.fail(error.path().to_owned(), error.into()))
            .ok()
    });
    readable.collect()
}

/// Whether this is the folder, `NAMESPACE_POD_UID`, of a pod that is not followed.
fn is_other_pod(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let [namespace, pod, uid] = name.split('_').collect::<Vec<_>>()[..] else {
        return false;
    };
    let origin = Origin {
        namespace: Some(namespace.to_owned()),
        pod: Some(pod.to_owned()),
        ..Origin::default()
    };
    let is_uid = uid.len() >= 32 && uid.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    entry.depth() > 0 && entry.file_type().is_dir() && is_uid && !is_followed_pod(&origin)
}

/// The log of a file in a folder, if it is one to follow.
fn wanted(entry: &DirEntry) -> Option<(LogName, Origin)> {
    let described = describe(&entry.path().to_string_lossy());
    let is_in_named_pod = described.rank == 0 && entry.depth() < POD_DEPTH;
    let live_path = described.rotation.live_path;
    let is_wanted = if described.origin.pod.is_some() && !is_in_named_pod {
        is_followed_pod(&described.origin)
    } else {
        live_path.ends_with(".log") || live_path.ends_with(".txt")
    };
    is_wanted.then(|| (LogName::of(entry.path()), described.origin))
}

/// Whether the pod is of the control plane, or an add-on that a node waits for, as kube-proxy is.
fn is_followed_pod(origin: &Origin) -> bool {
    let names = origin.namespace.as_deref().zip(origin.pod.as_deref());
    let program =
        names.and_then(|(namespace, pod)| of_system_pod(Rules::built_in(), namespace, pod)?);
    static_pod_node(origin).is_some() || program.is_some_and(|one| !one.is_control_plane())
}
