//! Writes a file so that a failure leaves the old one whole.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// The new content of a path. If an old file is there, it stays until `commit`.
pub(crate) struct Replacement {
    pub(super) file: File,
    /// The temporary file, which a drop removes, and the old one.
    swap: Option<(TempPath, PathBuf)>,
}

impl Replacement {
    pub(crate) fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
        let mut replacement = Self::begin(path)?;
        replacement.file.write_all(content)?;
        replacement.commit()
    }

    pub(super) fn begin(path: &Path) -> io::Result<Self> {
        // A pipe, a device or an empty file has nothing to lose.
        if (path.metadata()).is_ok_and(|old| old.is_file() && old.len() > 0) {
            match Self::beside(path) {
                // A writable file may lie in a folder that takes no new one.
                Err(cause) if is_forbidden(&cause) => {}
                staged => return staged,
            }
        }
        File::create(path).map(Self::in_place)
    }

    pub(super) fn in_place(file: File) -> Self {
        Self { file, swap: None }
    }

    fn beside(path: &Path) -> io::Result<Self> {
        // A link stays a link, and a read-only file is not replaced.
        let old = path.canonicalize()?;
        let metadata = File::options().write(true).open(&old)?.metadata()?;
        let folder = old.parent().unwrap_or(&old);
        let (file, new) = NamedTempFile::with_prefix_in(".kube-retrace-", folder)?.into_parts();
        // Some file systems have no permissions to set.
        file.set_permissions(metadata.permissions()).ok();
        let swap = Some((new, old));
        Ok(Self { file, swap })
    }

    pub(super) fn has_old_file(&self) -> bool {
        self.swap.is_some()
    }

    pub(super) fn commit(self) -> io::Result<()> {
        let Some((new, old)) = self.swap else {
            return Ok(());
        };
        self.file.sync_all()?;
        new.persist(&old)
            .or_else(|failure| match failure.error.kind() {
                // A file that is mounted into a container by itself cannot be renamed over.
                ErrorKind::ResourceBusy | ErrorKind::PermissionDenied => {
                    io::copy(&mut File::open(&failure.path)?, &mut File::create(&old)?).map(drop)
                }
                _ => Err(failure.error),
            })
    }
}

fn is_forbidden(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
    )
}
