//! Finds the text files under the user's paths, each once.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use walkdir::WalkDir;

use super::archive::Unpacker;
use super::content::{Content, Kind};
use super::limits::Budget;
use super::paths;
use super::pipes::{PipeCopies, STDIN, is_stdin, open_file_or_stdin};
use super::reader::NamedReader;
use super::segment::{Body, Found, Head, Label, Segment};
use super::spool::Spool;

pub(super) fn walk(paths: &[PathBuf], copies: &PipeCopies, readers: Vec<NamedReader>) -> Found {
    let mut walk = Walk {
        found: Found::default(),
        spool: Spool::new(),
        files: Vec::new(),
        folders: HashSet::new(),
    };
    for path in paths {
        walk.list(path);
    }
    // Of several ways to one file, the first is taken: the one that tells most, or was named.
    let mut files = std::mem::take(&mut walk.files);
    files.sort_by_cached_key(|file| (paths::describe(&file.label.path).rank, !file.label.named));
    let mut seen = HashSet::new();
    for mut file in files {
        if seen.insert(resolved(&file.path)) {
            if let Some(copy) = copies.get(&file.path) {
                file.path.clone_from(copy);
            }
            let name = Arc::clone(&file.label.name);
            if let Err(cause) = walk.probe(file) {
                walk.found.fail(name, cause);
            }
        }
    }
    for reader in readers {
        if let Err(cause) = walk.examine(reader.label(), reader.bytes, None) {
            walk.found.fail(reader.name, cause);
        }
    }
    walk.found
}

struct Walk {
    found: Found,
    spool: Spool,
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
    fn new(path: &Path, metadata: &Metadata, named: bool) -> Listed {
        // The file's own name is left unresolved: a link's often tells more than its target's.
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        let whole =
            resolved(folder.unwrap_or(Path::new("."))).join(path.file_name().unwrap_or_default());
        let modified = metadata.modified().ok().filter(|_| metadata.is_file());
        let label = Label {
            name: path.to_string_lossy().into(),
            path: whole
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            modified: modified.and_then(|time| {
                Timestamp::try_from(time)
                    .ok()?
                    .as_nanosecond()
                    .try_into()
                    .ok()
            }),
            named,
        };
        Listed {
            path: path.to_owned(),
            label,
            size: metadata.is_file().then_some(metadata.len()),
        }
    }

    fn stdin() -> Listed {
        let label = Label {
            name: "stdin".into(),
            path: STDIN.to_owned(),
            modified: None,
            named: true,
        };
        Listed {
            path: STDIN.into(),
            label,
            size: None,
        }
    }
}

impl Walk {
    fn list(&mut self, path: &Path) {
        if is_stdin(path) {
            return self.files.push(Listed::stdin());
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => self.list_folder(path),
            Ok(metadata) => self.list_file(path, &metadata, true),
            Err(cause) => self.found.fail(path.to_string_lossy(), cause),
        }
    }

    fn list_file(&mut self, path: &Path, metadata: &Metadata, named: bool) {
        let file = Listed::new(path, metadata, named);
        if path.is_symlink()
            && let Err(cause) = self.list_beside_target(&file)
        {
            self.found.fail(path.to_string_lossy(), cause);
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
        let target_text = target.to_string_lossy();
        let described = paths::describe(&target_text);
        for entry in fs::read_dir(target.parent().unwrap_or(&target))? {
            let path = entry?.path();
            let text = path.to_string_lossy();
            let is_own = paths::describe(&text).log == described.log;
            // It may have been rotated away since it was listed.
            let Some(metadata) = path
                .metadata()
                .ok()
                .filter(|found| is_own && found.is_file())
            else {
                continue;
            };
            let mut file = Listed::new(&path, &metadata, link.label.named && path == target);
            // Docker's `ID-json.log.1` names no pod, so it is taken for `LINK.1`.
            if described.rank > linked.rank {
                let Some(suffix) = text
                    .strip_prefix(&*target_text)
                    .filter(|rest| !rest.is_empty())
                else {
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
                    Ok(metadata) => self.list_file(entry.path(), &metadata, false),
                    Err(cause) => self.found.fail(entry.path().to_string_lossy(), cause),
                },
                // Opening a pipe or a device that nobody asked for could block for ever.
                Ok(_) => self.found.passed_over += 1,
                Err(failure) => {
                    let path = failure.path().unwrap_or(folder).to_owned();
                    match failure.into_io_error() {
                        Some(cause)
                            if cause.kind() == io::ErrorKind::PermissionDenied
                                || !path.is_symlink() =>
                        {
                            self.found.fail(path.to_string_lossy(), cause);
                        }
                        // A link that loops or dangles, as those in a copied /var/log do.
                        _ => self.found.passed_over += 1,
                    }
                }
            }
        }
    }

    fn probe(&mut self, Listed { path, label, size }: Listed) -> io::Result<()> {
        let file = open_file_or_stdin(&path)?;
        self.examine(label, file, size.map(|size| Body::File { path, size }))
    }

    /// `on_disk` is the way to open the file again, which a stream lacks.
    fn examine(
        &mut self,
        label: Label,
        file: Box<dyn io::Read + Send>,
        on_disk: Option<Body>,
    ) -> io::Result<()> {
        let budget = Arc::new(Budget::default());
        let content = Content::open(budget.earning(file), 0, &budget)?;
        match content.kind() {
            Kind::Tar | Kind::Zip => {
                Unpacker {
                    found: &mut self.found,
                    spool: &self.spool,
                    budget: &budget,
                }
                .unpack(&label, content)?;
            }
            Kind::Binary(reason) if label.named => return Err(io::Error::other(reason)),
            Kind::Binary(_) => self.found.passed_over += 1,
            Kind::Text if content.is_empty() && !label.named => self.found.empty.push(label.path),
            Kind::Text => {
                let head = Head::of(content.head());
                let body = on_disk.unwrap_or_else(|| Body::Stream(Box::new(content)));
                self.found.segments.push(Segment { label, head, body });
            }
        }
        Ok(())
    }
}

/// The path with all links followed. A pipe such as `/dev/fd/63` leads nowhere and stays as it is.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
