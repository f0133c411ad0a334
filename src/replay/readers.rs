//! Reads and parses the next records of each log, on other cores while the merge is busy.
//!
//! The merge says how far a log is to be read, and counts what was read only when it takes it. So
//! nothing depends on which thread read it, or when.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard};
use std::{mem, thread};

use crate::input::{InputError, SourceReader};
use crate::model::limits::WAITING_BYTES;
use crate::model::origin::Position;
use crate::model::tally::{Accounts, Problem, Tally};
use crate::pipeline::Pipeline;

/// Told how many bytes have been read in all. It can stop the replay.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

/// In place of the log that the merge is at, once it wants no more.
const ENDED: usize = usize::MAX;

/// One log, and what has been read of it since the merge last took any.
pub(super) struct Reader {
    /// None at its end.
    source: Option<SourceReader>,
    /// A pipe may never answer, so only the merge waits for one.
    is_pipe: bool,
    pub pipeline: Pipeline,
    pub has_records: bool,
    wanted: usize,
    held_bytes: usize,
    bytes_read: u64,
    tally: Tally,
    failures: Vec<InputError>,
}

impl Reader {
    pub fn new(source: crate::input::Source, pipeline: Pipeline) -> Reader {
        Reader {
            is_pipe: source.size().is_none(),
            source: Some(source.open()),
            pipeline,
            has_records: false,
            wanted: 0,
            held_bytes: 0,
            bytes_read: 0,
            tally: Tally::default(),
            failures: Vec::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.source.is_none()
    }

    /// False if the wanted records wait, or they fill the memory allowed, or the log has ended.
    fn read_chunk(&mut self) -> bool {
        let (pipeline, tally) = (&mut self.pipeline, &mut self.tally);
        let waiting = pipeline.waiting();
        let has_room = waiting < self.wanted && self.held_bytes < WAITING_BYTES;
        let Some(source) = self.source.as_mut().filter(|_| has_room) else {
            return false;
        };
        let (bytes_before, mut has_ended) = (source.bytes_read(), false);
        match source.next_chunk() {
            Ok(Some(chunk)) => pipeline.push(chunk.bytes, chunk.begins, tally),
            Ok(None) => has_ended = true,
            Err(InputError::Damage { place, .. }) => {
                let preceding = 0;
                tally.framed += 1;
                tally.drop_record(Problem::UnreadableRecord, &Position { place, preceding });
            }
            Err(error) => self.failures.push(error),
        }
        self.held_bytes += pipeline.text_bytes_from(waiting);
        self.bytes_read += source.bytes_read().saturating_sub(bytes_before);
        if has_ended {
            pipeline.finish(tally);
            self.source = None;
        }
        true
    }
}

/// The merge's side of the readers.
pub(super) struct Readers<'a> {
    all: &'a [Mutex<Reader>],
    /// The log that the merge is at. The other threads leave that one to it.
    current: &'a AtomicUsize,
    /// None if there is no other thread.
    asked: Option<Sender<usize>>,
    bytes_read: u64,
    progress: Progress<'a>,
}

/// Calls `merge`, with `helpers` more threads that read what it asks for.
pub(super) fn with_helpers<T>(
    all: &[Mutex<Reader>],
    helpers: usize,
    progress: Progress<'_>,
    merge: impl FnOnce(Readers<'_>) -> T,
) -> T {
    let (asked, due) = mpsc::channel();
    let (current, due) = (AtomicUsize::new(0), Mutex::new(due));
    thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system has no thread to give, the merge reads all.
            let help = || help(all, &due, &current);
            thread::Builder::new().spawn_scoped(scope, help).ok();
        }
        merge(Readers {
            all,
            current: &current,
            asked: (helpers > 0).then_some(asked),
            bytes_read: 0,
            progress,
        })
    })
}

fn help(all: &[Mutex<Reader>], due: &Mutex<Receiver<usize>>, current: &AtomicUsize) {
    let next = || lock(due).recv();
    while let Ok(log) = next() {
        while ![log, ENDED].contains(&current.load(Relaxed)) && lock(&all[log]).read_chunk() {}
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread that reads has panicked")
}

impl<'a> Readers<'a> {
    /// Has a log read until `wanted` records wait.
    pub fn ask(&self, log: usize, wanted: usize) {
        let mut reader = lock(&self.all[log]);
        (reader.wanted, reader.held_bytes) = (wanted, 0);
        let is_due = !reader.is_pipe && !reader.has_ended();
        drop(reader);
        if let Some(asked) = self.asked.as_ref().filter(|_| is_due) {
            self.current.store(self.all.len(), Relaxed);
            asked.send(log).ok();
        }
    }

    /// Reads what is left of what was asked for, and enters it in the accounts.
    pub fn take(
        &mut self,
        log: usize,
        accounts: &mut Accounts,
    ) -> ControlFlow<(), MutexGuard<'a, Reader>> {
        self.current.store(log, Relaxed);
        let mut reader = lock(&self.all[log]);
        let mut flow = ControlFlow::Continue(());
        while flow.is_continue() && (reader.bytes_read > 0 || reader.read_chunk()) {
            self.bytes_read += mem::take(&mut reader.bytes_read);
            flow = (self.progress)(self.bytes_read);
        }
        let known = accounts.tally.known();
        accounts.tally.absorb(mem::take(&mut reader.tally));
        (accounts.failures).extend(reader.failures.drain(..).map(Into::into));
        reader.has_records |= accounts.tally.known() > known;
        reader.wanted = 0;
        flow.map_continue(|()| reader)
    }
}

impl Drop for Readers<'_> {
    fn drop(&mut self) {
        self.current.store(ENDED, Relaxed);
    }
}
