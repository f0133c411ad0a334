//! One pass over the logs, with what a `Replay` cannot hold and stay `Clone`: readers and a callback.

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;

use super::{Replay, Replayed, readers};
use crate::input::{self, NamedReader, Plan};
use crate::{Error, Summary};

/// One pass over the logs of a [`Replay`]. It can also take streams, tell its progress and be
/// cancelled.
///
/// ```
/// let log = std::fs::File::open("examples/cluster-1.29/etcd.log")?;
/// let replay = kube_retrace::Replay::default();
/// let summary = replay.reading().reader("etcd.log", log).summary()?;
/// assert!(summary.accounts().used > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Reading<'a> {
    replay: &'a Replay,
    readers: Vec<NamedReader>,
    on_progress: Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a>,
}

/// How far a [`Reading`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes read so far. A compressed file counts with its size on disk.
    pub bytes_read: u64,
    /// What `bytes_read` will come to. It is not known if there is a stream among the inputs.
    pub total_bytes: Option<u64>,
}

impl Replay {
    /// Prepares one pass over these logs.
    pub fn reading(&self) -> Reading<'_> {
        Reading {
            replay: self,
            readers: Vec::new(),
            on_progress: Box::new(|_| ControlFlow::Continue(())),
        }
    }
}

impl<'a> Reading<'a> {
    /// Adds a stream, which may hold whatever a file may: text, compressed text or an archive.
    /// For bytes in memory, use a [`std::io::Cursor`].
    ///
    /// Citations and failures show `name`. It is taken as a path would be, so
    /// `pods/NAMESPACE_POD_UID/CONTAINER/0.log` says whose log this is.
    pub fn reader(mut self, name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        let (name, bytes) = (name.into(), Box::new(reader));
        self.readers.push(NamedReader { name, bytes });
        self
    }

    /// Calls `callback` as the reading goes on, always on this thread. If it returns `Break`, the reading
    /// ends with [`Error::Cancelled`]. Archives are unpacked before the first call, and a read
    /// that blocks is not interrupted.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use kube_retrace::{Error, Replay};
    ///
    /// let replay = Replay::new(["examples/cluster-1.29"]);
    /// let reading = replay.reading().on_progress(|progress| match progress.bytes_read {
    ///     ..1000 => ControlFlow::Continue(()),
    ///     _ => ControlFlow::Break(()),
    /// });
    /// assert!(matches!(reading.summary(), Err(Error::Cancelled)));
    /// ```
    pub fn on_progress(
        mut self,
        callback: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        self.on_progress = Box::new(callback);
        self
    }

    /// Reads the logs and says where the time went.
    ///
    /// # Errors
    ///
    /// [`Error::Cancelled`], or if no input holds a record of a known log, [`Error::Inputs`] or
    /// [`Error::NoRecords`]. An input that cannot be read does not stop the others, and is listed
    /// in [`Summary::failures`].
    pub fn summary(self) -> Result<Summary, Error> {
        self.run(Replay::summarise)
    }

    pub(super) fn run(
        mut self,
        work: impl FnOnce(&Replay, Plan, readers::Progress<'_>) -> Replayed,
    ) -> Result<Summary, Error> {
        let replay = self.replay;
        let names: Vec<_> = (self.readers.iter().map(|reader| reader.name.clone())).collect();
        let plan = input::plan_with_readers(&replay.paths, &replay.pipe_copies, self.readers);
        let total_bytes = plan.total_bytes();
        let mut replayed = work(replay, plan, &mut |bytes_read| {
            (self.on_progress)(Progress {
                bytes_read,
                total_bytes,
            })
        });
        replayed.summary.inputs.extend(names);
        if replayed.accounts.was_stopped {
            Err(Error::Cancelled)
        } else if replayed.has_records() {
            Ok(Summary::new(replayed.summary, replayed.accounts))
        } else if replayed.accounts.failures.is_empty() {
            Err(Error::NoRecords)
        } else {
            Err(Error::Inputs(replayed.accounts.failures))
        }
    }
}

impl fmt::Debug for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.readers.iter().map(|reader| &reader.name);
        f.debug_struct("Reading")
            .field("replay", self.replay)
            .field("readers", &Vec::from_iter(names))
            .finish_non_exhaustive()
    }
}
