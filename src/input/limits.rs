//! The caps on archives and exports. `docs/inputs.md` has those that users meet.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Archives and compression inside each other; a `.tar.gz` is two layers.
pub(super) const MAX_LAYERS: usize = 8;
/// Members of one archive, those of the archives inside it included.
pub(super) const MAX_MEMBERS: u64 = 100_000;
/// Bytes in the path of an archive member.
pub(super) const MAX_MEMBER_PATH: usize = 4096;
/// One entry of a JSON or CSV export, without its indentation.
pub(super) const MAX_ENTRY_BYTES: usize = 4 << 20;
/// Arrays and objects inside each other in a JSON export. Deeper JSON is read as text.
pub(super) const MAX_JSON_DEPTH: usize = 64;
/// The memory of an xz decoder. `xz -9` needs 65 MiB.
pub(super) const MAX_XZ_KIB: u32 = 128 << 10;
/// What any file may unpack to, however small it is.
const FREE_UNPACKED_BYTES: u64 = 256 << 20;
/// What each packed byte adds to that. Logs shrink 10 to 50 times, a gzip bomb 1,000 times.
const MAX_RATIO: u64 = 300;

/// What one file on disk has unpacked to so far, over all its layers and members.
///
/// The cap is a ratio, not a size, so that a bomb fails early and a huge honest log never does.
#[derive(Debug, Default)]
pub(super) struct Budget {
    packed: Arc<AtomicU64>,
    unpacked: AtomicU64,
    members: AtomicU64,
}

impl Budget {
    /// Wraps the file itself: reading it earns room to unpack.
    pub fn earning<R: Read>(&self, file: R) -> Counted<R> {
        Counted::new(file, Arc::clone(&self.packed))
    }

    /// Wraps a decompressor: reading it fails once the room is used up.
    pub fn spending<R: Read>(self: &Arc<Self>, decompressor: R) -> Spending<R> {
        Spending {
            decompressor,
            budget: Arc::clone(self),
        }
    }

    pub fn count_member(&self) -> io::Result<()> {
        self.members.fetch_add(1, Relaxed);
        self.check()
    }

    /// For the logs in a dump.
    pub fn count_members(&self, count: usize) -> io::Result<()> {
        self.members.fetch_max(count as u64, Relaxed);
        self.check()
    }

    /// Fails if the file is past a cap, as it then stays.
    pub fn check(&self) -> io::Result<()> {
        let room = self.packed.load(Relaxed).saturating_mul(MAX_RATIO);
        if self.unpacked.load(Relaxed) > room.saturating_add(FREE_UNPACKED_BYTES) {
            return Err(refusal(format!(
                "it unpacks to more than {} MiB plus {MAX_RATIO} times its size",
                FREE_UNPACKED_BYTES >> 20
            )));
        }
        if self.members.load(Relaxed) > MAX_MEMBERS {
            return Err(refusal(format!("it has more than {MAX_MEMBERS} members")));
        }
        Ok(())
    }
}

/// The number of layers around whatever is packed inside something that has `layers` around it.
pub(super) fn one_layer_deeper(layers: usize) -> io::Result<usize> {
    if layers < MAX_LAYERS {
        Ok(layers + 1)
    } else {
        Err(refusal(format!(
            "it is packed more than {MAX_LAYERS} layers deep"
        )))
    }
}

fn refusal(reason: String) -> io::Error {
    io::Error::other(format!("{reason}; if you trust it, unpack it first"))
}

/// A reader that adds the bytes it passes on to a shared count.
pub(super) struct Counted<R> {
    reader: R,
    count: Arc<AtomicU64>,
}

impl<R> Counted<R> {
    pub fn new(reader: R, count: Arc<AtomicU64>) -> Counted<R> {
        Counted { reader, count }
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.count.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

/// See [`Budget::spending`].
pub(super) struct Spending<R> {
    decompressor: R,
    budget: Arc<Budget>,
}

impl<R: Read> Read for Spending<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decompressor.read(buffer)?;
        self.budget.unpacked.fetch_add(length as u64, Relaxed);
        self.budget.check()?;
        Ok(length)
    }
}

#[cfg(test)]
mod tests;
