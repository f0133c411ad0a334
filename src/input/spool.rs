//! Scratch space for bytes that must be read again later, or in another order.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::SpooledTempFile;

/// A spool smaller than this never touches the disk.
const IN_MEMORY_BYTES: usize = 256 << 10;

/// An append-only temporary file with no name: one descriptor, however many slices are read.
#[derive(Clone, Debug)]
pub(super) struct Spool(Arc<Mutex<Stored>>);

#[derive(Debug)]
struct Stored {
    file: SpooledTempFile,
    length: u64,
}

impl Default for Spool {
    fn default() -> Spool {
        let file = SpooledTempFile::new(IN_MEMORY_BYTES);
        Spool(Arc::new(Mutex::new(Stored { file, length: 0 })))
    }
}

impl Spool {
    pub fn writer(&self) -> BufWriter<Spool> {
        BufWriter::with_capacity(64 << 10, self.clone())
    }

    pub fn len(&self) -> u64 {
        self.lock().length
    }

    /// What was written since the spool was `start` bytes long.
    pub fn since(&self, start: u64) -> Slice {
        self.slice(start..self.len())
    }

    pub fn slice(&self, range: Range<u64>) -> Slice {
        Slice {
            spool: self.clone(),
            range,
            position: 0,
        }
    }

    fn lock(&self) -> MutexGuard<'_, Stored> {
        // Every use seeks first, so a thread that died in one leaves nothing inconsistent.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Stored { file, length } = &mut *self.lock();
        file.seek(SeekFrom::Start(*length))?;
        let written = file.write(bytes).map_err(|cause| {
            let folder = tempfile::env::temp_dir();
            let advice = format!(
                "no temporary file can be written in {} (set TMPDIR)",
                folder.display()
            );
            io::Error::new(cause.kind(), format!("{advice}: {cause}"))
        })?;
        *length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A part of a spool, read like a file of its own.
#[derive(Debug)]
pub(super) struct Slice {
    spool: Spool,
    range: Range<u64>,
    position: u64,
}

impl Slice {
    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

impl Read for Slice {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.len().saturating_sub(self.position);
        if left == 0 {
            return Ok(0);
        }
        let file = &mut self.spool.lock().file;
        file.seek(SeekFrom::Start(self.range.start + self.position))?;
        let length = file.take(left).read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Slice {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests;
