//! Runs a layout on a second thread. The layout gets the same findings in the same order, so the
//! spans do not depend on the thread.

use std::borrow::Borrow;
use std::mem;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::model::cause::{Cause, Diagnosis};
use crate::model::finding::{Boot, BootWindow, Bootstrap, Burst, Incident, PlacedOperation};
use crate::model::observer::Observer;
use crate::model::pod::PodStart;
use crate::model::startup::Startup;
use crate::model::time::Nanos;

/// A batch is handed over once its findings hold about this many bytes.
const BATCH_BYTES: usize = 128 << 10;
/// What a finding, or an operation in one, takes besides its text.
const FINDING_BYTES: usize = 512;
/// Batches that the second thread may lag behind.
const QUEUED_BATCHES: usize = 3;
/// A larger finding is not copied. The first thread lays it out itself.
const COPIED_BYTES: usize = 8 * BATCH_BYTES;

/// Calls of an observer, each with a copy of its finding.
type Batch<'a, O> = Vec<Box<dyn Fn(&mut O) + Send + 'a>>;

/// Passes on what a layout takes: no notes and no load.
pub(super) struct Relay<'a, O> {
    layout: &'a Mutex<O>,
    /// Such a layout also takes operations before their burst is whole.
    is_prompt: bool,
    batch: Batch<'a, O>,
    bytes: usize,
    queue: Sender<Batch<'a, O>>,
    /// Batches come back to be freed, so that the threads do not contend for the heap.
    done: Receiver<Batch<'a, O>>,
    queued: usize,
}

/// Calls `work` with an observer that stands for `layout`.
pub(super) fn beside<O: Observer + Send, T>(
    layout: O,
    work: impl FnOnce(Relay<'_, O>) -> T,
) -> (T, O) {
    let (is_prompt, layout) = (layout.is_prompt(), Mutex::new(layout));
    let (queue, batches) = mpsc::channel::<Batch<'_, O>>();
    let (finished, done) = mpsc::channel();
    let result = thread::scope(|scope| {
        let layout = &layout;
        scope.spawn(move || {
            for batch in batches {
                let mut layout = layout.lock().unwrap_or_else(PoisonError::into_inner);
                batch.iter().for_each(|call| call(&mut layout));
                finished.send(batch).ok();
            }
        });
        work(Relay {
            layout,
            is_prompt,
            batch: Batch::new(),
            bytes: 0,
            queue,
            done,
            queued: 0,
        })
    });
    (
        result,
        layout.into_inner().unwrap_or_else(PoisonError::into_inner),
    )
}

impl<'a, O> Relay<'a, O> {
    fn pass<F: ToOwned<Owned: Send + 'a> + ?Sized>(
        &mut self,
        finding: &F,
        bytes: usize,
        call: impl Fn(&mut O, &F) + Send + 'a,
    ) {
        if bytes > COPIED_BYTES {
            self.hand_over(0);
            let mut layout = self.layout.lock().unwrap_or_else(PoisonError::into_inner);
            return call(&mut layout, finding);
        }
        let copy = finding.to_owned();
        (self.batch).push(Box::new(move |layout| call(layout, copy.borrow())));
        self.bytes += bytes + FINDING_BYTES;
        if self.bytes >= BATCH_BYTES {
            self.hand_over(QUEUED_BATCHES);
        }
    }

    /// Then waits until at most `lag` batches are not done.
    fn hand_over(&mut self, lag: usize) {
        // Both channels fail only if the other thread has panicked, which its scope reports.
        self.queue.send(mem::take(&mut self.batch)).ok();
        (self.bytes, self.queued) = (0, self.queued + 1);
        while self.done.try_recv().is_ok() || (self.queued > lag && self.done.recv().is_ok()) {
            self.queued -= 1;
        }
    }
}

impl<O> Drop for Relay<'_, O> {
    fn drop(&mut self) {
        self.hand_over(0);
    }
}

fn size(operations: &[PlacedOperation]) -> usize {
    let each = |placed: &PlacedOperation| FINDING_BYTES + placed.operation.text_bytes();
    operations.iter().map(each).sum()
}

impl<O: Observer> Observer for Relay<'_, O> {
    fn is_prompt(&self) -> bool {
        self.is_prompt
    }

    fn appeared(&mut self, cause: &Cause, now: Nanos) {
        self.pass(cause, 0, move |layout: &mut O, cause: &Cause| {
            layout.appeared(cause, now)
        });
    }

    fn arrived(&mut self, placed: &PlacedOperation) {
        if self.is_prompt {
            self.pass(placed, size(std::slice::from_ref(placed)), O::arrived);
        }
    }

    fn joined(&mut self, operations: &[PlacedOperation]) {
        if self.is_prompt {
            self.pass(operations, size(operations), O::joined);
        }
    }

    fn burst(&mut self, burst: &Burst, window_open: bool) {
        let call = move |layout: &mut O, burst: &Burst| layout.burst(burst, window_open);
        self.pass(burst, size(&burst.operations), call);
    }

    fn unrelated(&mut self, burst: &Burst) {
        self.pass(burst, size(&burst.operations), O::unrelated);
    }

    fn incident(&mut self, incident: &Incident, window_open: bool) {
        let call =
            move |layout: &mut O, incident: &Incident| layout.incident(incident, window_open);
        self.pass(incident, 0, call);
    }

    fn boot(&mut self, boot: &Boot) {
        self.pass(boot, 0, O::boot);
    }

    fn omitted_boot(&mut self, boot: &Boot) {
        self.pass(boot, 0, O::omitted_boot);
    }

    fn bootstrap(&mut self, bootstrap: &Bootstrap) {
        self.pass(bootstrap, BATCH_BYTES, O::bootstrap);
    }

    fn boot_window(&mut self, window: &BootWindow) {
        self.pass(window, BATCH_BYTES, O::boot_window);
    }

    fn startup(&mut self, startup: &Startup) {
        // It may hold thousands of nodes.
        self.pass(startup, usize::MAX, O::startup);
    }

    fn pod(&mut self, pod: &PodStart) {
        self.pass(pod, FINDING_BYTES * pod.steps.len(), O::pod);
    }

    fn diagnosed(&mut self, diagnosis: &Diagnosis) {
        self.pass(diagnosis, usize::MAX, O::diagnosed);
    }

    fn drained(&mut self) {
        self.pass(&(), 0, |layout, ()| layout.drained());
    }
}
