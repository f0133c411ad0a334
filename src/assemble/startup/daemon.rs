//! The runs of one daemon on one node, from its own lines and its supervisor's.

use super::pairs::push_capped;
use crate::model::component::Component;
use crate::model::limits::MARKS;
use crate::model::process::RunKey;
use crate::model::signal::{Life, Rank};
use crate::model::startup::{LogLine, Work};
use crate::model::time::{Nanos, SECOND};

/// Two lines this near can tell of one moment, since the journal's stamps are in whole seconds.
pub(super) const SAME_MOMENT: Nanos = 2 * SECOND;
/// A run that has not yet come up after this many failures is taken to fail too.
const CRASH_LOOP: u64 = 2;

pub(super) struct Run {
    pub start: LogLine,
    /// The process, once it has written a line of its own.
    pub writer: Option<RunKey>,
    pub is_supervised: bool,
    pub up: Option<LogLine>,
    pub end: Option<LogLine>,
    pub error: Option<String>,
    has_last_words: bool,
}

pub(super) struct Daemon {
    pub component: &'static Component,
    pub rank: Rank,
    pub runs: Vec<Run>,
    /// Since the last run that did not fail.
    pub failures: u64,
    pub omitted: u64,
}

impl Daemon {
    pub fn new(component: &'static Component, rank: Rank) -> Daemon {
        Daemon {
            component,
            rank,
            runs: Vec::new(),
            failures: 0,
            omitted: 0,
        }
    }

    pub fn note(&mut self, life: Life, line: LogLine, words: &str) {
        let key = line.process.key;
        let is_near = |earlier: &LogLine| line.time - earlier.time < SAME_MOMENT;
        let Some(run) = self.runs.last_mut().filter(|run| run.end.is_none()) else {
            return self.note_between_runs(life, line, words);
        };
        match life {
            Life::Held => {}
            Life::Launched => run.is_supervised = true,
            Life::Launching | Life::Forked if run.up.is_none() && is_near(&run.start) => {
                run.is_supervised = true
            }
            Life::Launching | Life::Forked => self.begin(line, None),
            // A log in JSON has no process id, and a copy of a log has other keys.
            Life::Began
                if run.up.is_some()
                    || run
                        .writer
                        .is_some_and(|own| own.input == key.input && own != key) =>
            {
                self.begin(line, Some(key));
            }
            Life::Began => {
                if run.writer.is_none()
                    && run.start.is_rough()
                    && line.time - run.start.time < SECOND
                {
                    run.start = line;
                }
                run.writer = Some(key);
            }
            Life::Up => match &run.up {
                None => run.up = Some(line),
                Some(up) if is_near(up) => {}
                Some(_) => self.note_between_runs(life, line, words),
            },
            Life::Died | Life::Exited => self.fail(line, words, life == Life::Died),
            Life::Stopped => {
                run.end = Some(line);
                self.failures = 0;
            }
        }
    }

    fn note_between_runs(&mut self, life: Life, line: LogLine, words: &str) {
        let key = Some(line.process.key);
        let is_same_death = |run: &&mut Run| {
            let is_near = run
                .end
                .as_ref()
                .is_some_and(|end| line.time - end.time < SECOND);
            is_near && (run.is_supervised || !run.has_last_words || run.writer == key)
        };
        match life {
            Life::Held | Life::Exited | Life::Stopped => {}
            Life::Launching | Life::Launched | Life::Forked => self.begin(line, None),
            Life::Began => self.begin(line, key),
            Life::Up => {
                self.begin(line.clone(), key);
                self.note(life, line, words);
            }
            // A process that has been told to stop may do so with a fatal line.
            Life::Died if self.runs.last().is_some_and(|run| run.error.is_none()) => {}
            Life::Died => match self.runs.last_mut().filter(is_same_death) {
                Some(run) if run.error.is_some() && !run.has_last_words => {
                    (run.end, run.error, run.has_last_words) =
                        (Some(line), Some(words.to_owned()), true);
                }
                Some(_) => {}
                None => {
                    self.begin(line.clone(), key);
                    self.fail(line, words, true);
                }
            },
        }
    }

    fn begin(&mut self, start: LogLine, writer: Option<RunKey>) {
        let is_supervised = writer.is_none();
        let run = Run {
            start,
            writer,
            is_supervised,
            up: None,
            end: None,
            error: None,
            has_last_words: false,
        };
        self.omitted += u64::from(!push_capped(&mut self.runs, run, MARKS));
    }

    fn fail(&mut self, line: LogLine, words: &str, has_last_words: bool) {
        if let Some(run) = self.runs.last_mut() {
            run.writer = run.writer.or(has_last_words.then_some(line.process.key));
            (run.end, run.error, run.has_last_words) =
                (Some(line), Some(words.to_owned()), has_last_words);
            self.failures += 1;
        }
    }

    /// The last run that had come up by then.
    pub fn up_by(&self, time: Nanos) -> Option<&LogLine> {
        let ups = self.runs.iter().filter_map(|run| run.up.as_ref());
        ups.rev().find(|up| up.time <= time)
    }

    /// The last failed run, if the daemon is dead or has not got past its failures.
    pub fn failing(&self, has_recovered: impl Fn(&Run) -> bool) -> Option<&Run> {
        let last = self.runs.last()?;
        let is_looping = self.failures >= CRASH_LOOP && last.end.is_none() && !has_recovered(last);
        let failed = self.runs.iter().rfind(|run| run.error.is_some());
        // It logs its version only once it has read its configuration.
        let is_mended = |run: &Run| {
            last.writer.is_some()
                && run
                    .error
                    .as_ref()
                    .is_some_and(|error| self.component.is_unconfigured(error))
        };
        failed.filter(|run| last.error.is_some() || is_looping && !is_mended(run))
    }

    /// The failures in a row, without those from before it was configured, if it has been since.
    pub fn failed_attempts(&self) -> u64 {
        let errors = self.runs.iter().rev().filter_map(|run| run.error.as_ref());
        let waits = errors
            .take(self.failures as usize)
            .filter(|error| self.component.is_unconfigured(error));
        Some(self.failures - waits.count() as u64)
            .filter(|attempts| *attempts > 0)
            .unwrap_or(self.failures)
    }

    /// Each run until it was up, or until it died if that was its end. `last` ends a run that got nowhere.
    pub fn attempts<'a>(&'a self, last: &'a LogLine) -> impl Iterator<Item = Work> + 'a {
        self.runs.iter().enumerate().map(move |(index, run)| {
            let name = format!("{} boot", self.component.name);
            let work = match (&run.up, &run.end, &run.error) {
                (_, Some(end), Some(_)) if end.time <= last.time => {
                    Work::new(name, &run.start, end).failed_with(run.error.clone())
                }
                (Some(up), ..) => Work::new(name, &run.start, up),
                (None, end, _) => {
                    let next = self.runs.get(index + 1).map(|next| &next.start);
                    Work::new(name, &run.start, end.as_ref().or(next).unwrap_or(last)).unfinished()
                }
            };
            Work {
                daemon: Some(self.component),
                ..work
            }
        })
    }
}
