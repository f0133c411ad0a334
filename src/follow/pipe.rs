//! Standard input or a named pipe, read by a thread of its own so that the follower never blocks.

use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::Duration;

use super::supply::{Supply, Unreadable};
use crate::input::{is_stdin, open_file_or_stdin};

const CHUNK_BYTES: usize = 32 << 10;
const CHUNKS: usize = 16;

pub(crate) fn is_pipe(path: &Path) -> bool {
    is_stdin(path) || (path.metadata()).is_ok_and(|found| found.file_type().is_fifo())
}

pub(super) struct Pipe {
    path: PathBuf,
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Vec<u8>,
}

impl Pipe {
    /// `-` is standard input. A full queue wakes the calling thread, so the writer is not held up.
    pub fn open(path: &Path) -> Pipe {
        let (sender, chunks) = mpsc::sync_channel(CHUNKS);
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

    pub fn consume(&mut self, length: usize) {
        self.chunk.drain(..length);
    }

    pub fn fill(&mut self) -> Result<Supply<'_>, Unreadable> {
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
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match input.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) if !send(buffer[..length].to_vec()) => return Ok(()),
            Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(cause),
            _ => {}
        }
    }
}
