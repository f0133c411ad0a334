//! Where the bytes of a log come from: its files, or a pipe. Neither ever blocks.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use super::tail::Tail;
use crate::input::open_file_or_stdin;
use crate::model::origin::Place;
use crate::model::saved::proto::Cursor;

const PIPE_CHUNK_BYTES: usize = 32 << 10;
const PIPE_CHUNKS: usize = 16;

pub(super) enum Source {
    Files(Box<Tail>),
    Pipe(Pipe),
}

pub(super) enum Supply<'a> {
    /// The same bytes are offered until they are consumed.
    Bytes {
        bytes: &'a [u8],
        /// They were written at least this long ago.
        age: Duration,
        /// Where they begin, unless they simply follow those before.
        moved: Option<(Place, Break)>,
    },
    /// It is on its way to another file: ask again.
    Moving,
    Nothing,
    /// There will never be more.
    Closed,
}

/// What lies between the last bytes of one file and the first of the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Break {
    None,
    Restart,
    /// Bytes are gone, or may be.
    Gap,
}

#[derive(Debug)]
pub(super) struct Unreadable {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Source {
    pub fn fill(&mut self) -> Result<Supply<'_>, Unreadable> {
        match self {
            Source::Files(tail) => tail.fill(),
            Source::Pipe(pipe) => pipe.fill(),
        }
    }

    pub fn consume(&mut self, length: usize) {
        match self {
            Source::Files(tail) => tail.consume(length),
            Source::Pipe(pipe) => drop(pipe.chunk.drain(..length)),
        }
    }

    pub fn cursor(&self) -> Option<Cursor> {
        match self {
            Source::Files(tail) => Some(tail.cursor()),
            Source::Pipe(_) => None,
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Source::Files(tail) if tail.is_missing())
    }
}

pub(super) struct Pipe {
    path: PathBuf,
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Vec<u8>,
}

impl Pipe {
    /// `-` is standard input. A full queue wakes the calling thread, so the writer is not held up.
    pub fn open(path: &Path) -> Pipe {
        let (sender, chunks) = mpsc::sync_channel(PIPE_CHUNKS);
        let (own_path, reader) = (path.to_owned(), thread::current());
        thread::spawn(move || {
            let send = |item| match sender.try_send(item) {
                Err(mpsc::TrySendError::Full(item)) => {
                    reader.unpark();
                    sender.send(item).is_ok()
                }
                sent => sent.is_ok(),
            };
            if let Err(cause) = pump(&own_path, |chunk| send(Ok(chunk))) {
                send(Err(cause));
            }
            drop(sender);
            reader.unpark();
        });
        Pipe {
            path: path.to_owned(),
            chunks,
            chunk: Vec::new(),
        }
    }

    fn fill(&mut self) -> Result<Supply<'_>, Unreadable> {
        if self.chunk.is_empty() {
            self.chunk = match self.chunks.try_recv() {
                Ok(chunk) => chunk.map_err(|cause| Unreadable {
                    path: self.path.clone(),
                    cause,
                })?,
                Err(TryRecvError::Empty) => return Ok(Supply::Nothing),
                Err(TryRecvError::Disconnected) => return Ok(Supply::Closed),
            };
        }
        Ok(Supply::Bytes {
            bytes: &self.chunk,
            // Time spent in the queue is no silence: the writer may have been held up behind it.
            age: Duration::ZERO,
            moved: None,
        })
    }
}

fn pump(path: &Path, send: impl Fn(Vec<u8>) -> bool) -> io::Result<()> {
    let mut input = open_file_or_stdin(path)?;
    let mut buffer = vec![0; PIPE_CHUNK_BYTES];
    loop {
        match input.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) if !send(buffer[..length].to_vec()) => return Ok(()),
            Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(cause),
            _ => {}
        }
    }
}
