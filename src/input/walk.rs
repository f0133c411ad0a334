//! Finds the logs under the user's paths, each once.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use walkdir::WalkDir;

use super::content::Content;
use super::paths;
use super::pipes::{NamedReader, PipeCopies, STDIN, Stream, is_stdin, open_file_or_stdin};
use super::segment::{Body, Found, Label};
use crate::model::order::Order;
use crate::model::origin::with_slashes;

pub(super) fn walk(paths: &[PathBuf], copies: &PipeCopies, readers: Vec<NamedReader>) -> Found {
    let mut walk = Walk::default();
    for path in paths {
        walk.list(path);
    }
    // Of several ways to one file, the first is taken: the one that tells most, or was named.
    let mut files = std::mem::take(&mut walk.files);
    files.order_by_key(|file| (paths::describe(&file.label.path).rank, !file.label.named));
    let mut seen = HashSet::new();
    for Listed { path, label, size } in files {
        if seen.insert(resolved(&path)) {
            let path = copies.get(&path).cloned().unwrap_or(path);
            let file = open_file_or_stdin(&path);
            walk.examine(label, file, size.map(|size| Body::File { path, size }));
        }
    }
    for NamedReader { name, bytes } in readers {
        let path = format!("/{}", name.trim_start_matches('/'));
        walk.examine(Label::new(&name, path), Ok(bytes), None);
    }
    walk.found
}

#[derive(Default)]
struct Walk {
    found: Found,
    files: Vec<Listed>,
    /// Those entered so far, so that no link leads into one again.
    folders: HashSet<PathBuf>,
}

struct Listed {
    path: PathBuf,
    label: Label,
    /// A pipe has none.
    size: Option<u64>,
}

impl Listed {
    /// `folder` is the one that the user named, unless they named this very file.
    fn new(path: &Path, metadata: &Metadata, folder: Option<&Path>) -> Listed {
        // The file's own name is left unresolved: a link's often tells more than its target's.
        let parent = path.parent().filter(|one| !one.as_os_str().is_empty());
        let whole =
            resolved(parent.unwrap_or(Path::new("."))).join(path.file_name().unwrap_or_default());
        let mut label = Label::new(&with_slashes(path), with_slashes(&whole));
        let modified = metadata.modified().ok().filter(|_| metadata.is_file());
        let modified = modified.and_then(|time| Timestamp::try_from(time).ok());
        label.modified = modified.and_then(|time| time.as_nanosecond().try_into().ok());
        if let Some(folder) = folder {
            (label.named, label.root) = (false, folder.to_string_lossy().len());
        }
        let (path, size) = (
            path.to_owned(),
            metadata.is_file().then_some(metadata.len()),
        );
        Listed { path, label, size }
    }
}

impl Walk {
    fn list(&mut self, path: &Path) {
        if is_stdin(path) {
            let (path, label, size) = (STDIN.into(), Label::new("stdin", STDIN.into()), None);
            return self.files.push(Listed { path, label, size });
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => self.list_folder(path),
            Ok(metadata) => self.list_file(path, &metadata, None),
            Err(cause) => self.found.fail(with_slashes(path), cause),
        }
    }

    fn list_file(&mut self, path: &Path, metadata: &Metadata, folder: Option<&Path>) {
        let file = Listed::new(path, metadata, folder);
        if path.is_symlink()
            && let Err(cause) = self.list_beside_target(&file)
        {
            self.found.fail(with_slashes(path), cause);
        }
        self.files.push(file);
    }

    /// A link in /var/log/containers leads only to the live file. The container's rotated files
    /// and earlier runs lie beside that.
    fn list_beside_target(&mut self, link: &Listed) -> io::Result<()> {
        let linked = paths::describe(&link.label.path);
        if linked.origin.container.is_none() {
            return Ok(());
        }
        let target = resolved(&link.path);
        let target_text = with_slashes(&target);
        let described = paths::describe(&target_text);
        for entry in fs::read_dir(target.parent().unwrap_or(&target))? {
            let path = entry?.path();
            let text = with_slashes(&path);
            let is_own = paths::describe(&text).log == described.log;
            // It may have been rotated away since it was listed.
            let Some(metadata) = path.metadata().ok().filter(|one| is_own && one.is_file()) else {
                continue;
            };
            let is_named = link.label.named && path == target;
            let mut file = Listed::new(&path, &metadata, path.parent().filter(|_| !is_named));
            // Docker's `ID-json.log.1` names no pod, so it is taken for `LINK.1`.
            if described.rank > linked.rank {
                let suffix = text.strip_prefix(&*target_text);
                let Some(suffix) = suffix.filter(|rest| !rest.is_empty()) else {
                    continue;
                };
                file.label.path = [&link.label.path, suffix].concat();
            }
            self.files.push(file);
        }
        Ok(())
    }

    fn list_folder(&mut self, folder: &Path) {
        let entries = WalkDir::new(folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let unseen = entries.filter_entry(|entry| {
            !entry.file_type().is_dir() || self.folders.insert(resolved(entry.path()))
        });
        for entry in unseen.collect::<Vec<_>>() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() => match fs::metadata(entry.path()) {
                    Ok(metadata) => self.list_file(entry.path(), &metadata, Some(folder)),
                    Err(cause) => self.found.fail(with_slashes(entry.path()), cause),
                },
                // Opening a pipe or a device that nobody asked for could block for ever.
                Ok(_) => self.found.passed_over.others += 1,
                Err(failure) => {
                    let path = failure.path().unwrap_or(folder).to_owned();
                    match failure.into_io_error() {
                        Some(cause)
                            if cause.kind() == io::ErrorKind::PermissionDenied
                                || !path.is_symlink() =>
                        {
                            self.found.fail(with_slashes(&path), cause);
                        }
                        // A link that loops or dangles, as those in a copied /var/log do.
                        _ => self.found.passed_over.others += 1,
                    }
                }
            }
        }
    }

    /// `on_disk` is the way to open the file again, which a stream lacks.
    fn examine(&mut self, label: Label, file: io::Result<Stream>, on_disk: Option<Body>) {
        let (found, name) = (&mut self.found, Arc::clone(&label.name));
        found.budget = Arc::default();
        let in_place = |content| on_disk.unwrap_or_else(|| Body::Stream(Box::new(content)));
        file.and_then(|file| Content::open(found.budget.earning(file), 0, &found.budget))
            .and_then(|content| found.add(label, content, Some(in_place)))
            .unwrap_or_else(|cause| found.fail(name, cause));
    }
}

/// The path with all links followed. A pipe such as `/dev/fd/63` leads nowhere and stays as it is.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
