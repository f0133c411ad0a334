//! The checkpoint file: locked, checked when it is loaded, and replaced atomically.

mod range;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use prost::Message;

use crate::model::saved::proto;

const FORMAT: &str = "kube-retrace checkpoint";
const VERSION: u32 = 1;

/// `FORMAT` as field 1 of a `proto::File`.
pub(crate) const FILE_START: &[u8] = b"\x0a\x17kube-retrace checkpoint";

/// Every file that keeping a checkpoint at `path` may replace.
pub(crate) fn files_written(path: &Path) -> [PathBuf; 4] {
    ["", "new", "lock", "damaged"].map(|extension| path.with_added_extension(extension))
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CheckpointError {
    #[error("the checkpoint {0} is in use by another `follow`")]
    InUse(PathBuf),
    #[error(
        "the checkpoint {0} has format {1}, and this version reads only {VERSION}: upgrade, or name another file"
    )]
    Newer(PathBuf, u32),
    #[error("cannot use the checkpoint {0}: {1}")]
    Io(PathBuf, io::Error),
}

pub(crate) struct CheckpointFile {
    path: PathBuf,
    /// None while the disk has no room for the lock file.
    lock: Option<File>,
}

impl CheckpointFile {
    pub fn open(path: &Path) -> Result<CheckpointFile, CheckpointError> {
        let mut file = CheckpointFile {
            path: path.to_owned(),
            lock: None,
        };
        match file.lock() {
            Err(CheckpointError::Io(_, cause)) if is_disk_full(&cause) => Ok(file),
            locked => locked.map(|()| file),
        }
    }

    /// A damaged file is set aside, and counts as none.
    pub fn load(&self) -> Result<Option<proto::Checkpoint>, CheckpointError> {
        let bytes = match fs::read(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| self.error(cause))?,
        };
        let file = proto::File::decode(bytes.as_slice()).ok();
        let file = file.filter(|file| file.format == FORMAT);
        if let Some(file) = file.as_ref().filter(|file| file.version > VERSION) {
            return Err(CheckpointError::Newer(self.path.clone(), file.version));
        }
        let checkpoint = file
            .filter(|file| blake3::hash(&file.content) == *file.checksum)
            .and_then(|file| decode(&file.content));
        if checkpoint.is_none() {
            let aside = self.sibling("damaged");
            match fs::rename(&self.path, &aside) {
                Err(cause) if !is_disk_full(&cause) => return Err(self.error(cause)),
                _ => tracing::warn!(
                    kept_as = %aside.display(),
                    "the checkpoint is damaged: reading from the oldest byte"
                ),
            }
        }
        Ok(checkpoint)
    }

    /// A crash at any point leaves the old checkpoint or the new one.
    pub fn save(&mut self, checkpoint: &proto::Checkpoint) -> Result<(), CheckpointError> {
        self.lock()?;
        let content = checkpoint.encode_to_vec();
        let file = proto::File {
            format: FORMAT.to_owned(),
            version: VERSION,
            checksum: blake3::hash(&content).as_bytes().to_vec(),
            content,
        };
        // The name is fixed, so that a crash loop leaves one such file and not thousands.
        let new = self.sibling("new");
        let replace = || {
            let mut output = create_private(&new)?;
            output.write_all(&file.encode_to_vec())?;
            output.sync_all()?;
            fs::rename(&new, &self.path)?;
            File::open(self.folder())?.sync_all()
        };
        replace().map_err(|cause| self.error(cause))
    }

    fn lock(&mut self) -> Result<(), CheckpointError> {
        if self.lock.is_some() {
            return Ok(());
        }
        let lock = fs::create_dir_all(self.folder())
            .and_then(|()| create_private(&self.sibling("lock")))
            .map_err(|cause| self.error(cause))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => CheckpointError::InUse(self.path.clone()),
            TryLockError::Error(cause) => self.error(cause),
        })?;
        self.lock = Some(lock);
        Ok(())
    }

    fn folder(&self) -> &Path {
        let folder = self.path.parent();
        (folder.filter(|folder| !folder.as_os_str().is_empty())).unwrap_or(Path::new("."))
    }

    fn sibling(&self, extension: &str) -> PathBuf {
        self.path.with_added_extension(extension)
    }

    fn error(&self, cause: io::Error) -> CheckpointError {
        CheckpointError::Io(self.path.clone(), cause)
    }
}

/// What a file holds behind its checksum.
pub(crate) fn decode(content: &[u8]) -> Option<proto::Checkpoint> {
    proto::Checkpoint::decode(content)
        .ok()
        .filter(range::is_in_range)
}

/// A checkpoint quotes logs that only root may read.
fn create_private(path: &Path) -> io::Result<File> {
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?;
    // One that a crash left behind keeps its mode. Some file systems have none to set.
    let _ = file.set_permissions(fs::Permissions::from_mode(0o600));
    Ok(file)
}

fn is_disk_full(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded
    )
}

#[cfg(test)]
mod tests;
