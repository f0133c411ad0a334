//! A progress bar, on a terminal and for long runs only.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::input::Plan;
use crate::replay;

const DELAY: Duration = Duration::from_secs(1);

pub(super) struct Progress {
    total: Option<u64>,
    template: &'static str,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    fn of_bytes(total: Option<u64>) -> Progress {
        match total {
            Some(_) => Progress::new(total, "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
            None => Progress::new(total, "{spinner} {bytes} read"),
        }
    }

    pub fn of_runs(total: u64) -> Progress {
        Progress::new(Some(total), "{wide_bar} {pos} of {len} runs, {eta} left")
    }

    fn new(total: Option<u64>, template: &'static str) -> Progress {
        Progress {
            total,
            template,
            started: Instant::now(),
            bar: None,
        }
    }

    pub fn update(&mut self, done: u64) {
        if self.started.elapsed() < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(self.template).expect("a valid template");
            let bar = self
                .total
                .map_or_else(ProgressBar::no_length, ProgressBar::new);
            bar.with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(done);
    }

    /// Takes the bar off the terminal while `print` writes to it.
    pub fn hidden(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// Has `work` read `plan` behind a bar, which is gone by the time that the result is back.
pub(super) fn while_reading<T>(
    plan: Plan,
    carry_on: impl Fn() -> ControlFlow<()>,
    work: impl FnOnce(Plan, replay::OnProgress<'_>) -> T,
) -> T {
    let mut progress = Progress::of_bytes(plan.total_bytes());
    work(plan, &mut |bytes_read| {
        progress.update(bytes_read);
        carry_on()
    })
}
