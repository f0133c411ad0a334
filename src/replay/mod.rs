//! Replays saved logs through the core. This is the library's entry point.

#[cfg(feature = "sdk")]
mod batches;
mod copies;
mod merge;
mod queue;
mod quoter;
mod readers;
mod reading;
#[cfg(feature = "cli")]
mod relay;
pub(crate) mod step;
mod twins;

use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use quoter::Quoter;
pub(crate) use readers::Progress as OnProgress;
pub use reading::{Progress, Reading};

use crate::Error;
use crate::input::{self, PipeCopies, Plan};
use crate::layout::{RequestsLayout, SpanSettings, SpanSink, SpanWriter, TimelineLayout};
use crate::model::id::Id;
use crate::model::observer::Observer;
use crate::model::origin::with_slashes;
use crate::model::selection::Selection;
use crate::model::tally::{Accounts, Tally};
use crate::model::time::{Nanos, YEARS};
use crate::parse::clock::TimeFlags;
use crate::report::Summary;
use crate::rules::Rules;
use crate::summary::{Collector, proto};

/// The resource attribute that holds a run's name.
pub(crate) const RUN_ATTRIBUTE: &str = "retrace.run";

/// Which trace each span goes in.
// Ids hash these numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Layout {
    /// Each request under the stall, boot or settling span that contains it
    #[default]
    Timeline = 0,
    /// Every request, stall and boot as a trace of its own, with links between them
    Requests = 1,
}

/// The saved logs of one cluster, and how to read them. The default has no paths, for a
/// [`Reading`] of streams alone.
///
/// ```
/// let summary = kube_retrace::Replay::new(["examples/cluster-1.29"]).summary()?;
/// assert_eq!(summary.time_to_ready().map(|time| time.as_secs()), Some(7));
/// # Ok::<(), kube_retrace::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Replay {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) pipe_copies: PipeCopies,
    pub(crate) time: TimeFlags,
    pub(crate) layout: Layout,
    /// Tells this run from others that are exported beside it.
    pub(crate) run_name: Option<String>,
    /// As in `SpanSettings`.
    pub(crate) shifts: Vec<(Nanos, Nanos)>,
    pub(crate) resource: Vec<(String, String)>,
    pub(crate) selection: Selection,
}

/// What a replay found, and what it could not read.
pub(crate) struct Replayed {
    pub summary: proto::Summary,
    pub accounts: Accounts,
}

impl Replay {
    /// Each path is a file, a folder, an archive, or `-` for standard input.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Replay {
        Replay {
            paths: paths.into_iter().map(Into::into).collect(),
            ..Replay::default()
        }
    }

    /// Sets the year of the first line that names none.
    ///
    /// # Errors
    ///
    /// If the year is before 1973 or after 2200.
    pub fn year(mut self, year: i16) -> Result<Replay, Error> {
        if !YEARS.contains(&year) {
            return Err(Error::Setting(format!(
                "the year {year} is not between {} and {}",
                YEARS.start(),
                YEARS.end()
            )));
        }
        self.time.year = Some(year);
        Ok(self)
    }

    /// Sets the zone of times that name none: `Europe/Berlin`, `UTC` or `+05:30`.
    ///
    /// # Errors
    ///
    /// If there is no such zone.
    pub fn timezone(mut self, zone: &str) -> Result<Replay, Error> {
        let parsed = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(zone);
        let unknown = |_| {
            Error::Setting(format!(
                "`{zone}` is not a time zone such as Europe/Berlin, UTC or +05:30"
            ))
        };
        self.time.zone = Some(parsed.map_err(unknown)?);
        Ok(self)
    }

    /// Sets how long a request in the audit log or in httplog must take to get a span. The default
    /// is 500 ms.
    #[must_use]
    pub fn slower_than(mut self, least: std::time::Duration) -> Replay {
        self.time.slower_than = Some(least.as_nanos().try_into().unwrap_or(Nanos::MAX));
        self
    }

    /// Adds rule files to the built-in rules, in place of any that were added before.
    /// `docs/rules.md` describes their format.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or is not valid. The error gives the line and the reason.
    pub fn rules(
        mut self,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Replay, Error> {
        let files: Result<Vec<_>, _> = files
            .into_iter()
            .map(|path| read_rules(path.as_ref()))
            .collect();
        self.time.rules = files
            .and_then(|files| Rules::with(&files))
            .map_err(Error::Setting)?;
        Ok(self)
    }

    /// Sets which trace each span goes in.
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Replay {
        self.layout = layout;
        self
    }

    /// Reads the logs and says where the time went.
    ///
    /// # Errors
    ///
    /// If no input holds a record of a known log. An input that cannot be read does not stop the
    /// others, and is listed in [`Summary::failures`]. If none can be read,
    /// [`Error::Inputs`] has each path and cause.
    pub fn summary(&self) -> Result<Summary, Error> {
        self.reading().summary()
    }

    pub(crate) fn plan(&self) -> Plan {
        input::plan(&self.paths, &self.pipe_copies)
    }

    pub(crate) fn summarise(&self, plan: Plan, progress: OnProgress<'_>) -> Replayed {
        let mut collector = Collector::new(self.selection.clone());
        let accounts = merge::run(plan, &self.time, &mut collector, progress);
        self.conclude(collector, accounts)
    }

    pub(crate) fn write_spans<S: SpanSink>(
        &self,
        plan: Plan,
        sink: S,
        progress: OnProgress<'_>,
    ) -> (Replayed, S) {
        let writer = SpanWriter::new(sink, self.span_settings());
        match self.layout {
            Layout::Timeline => {
                let (mut replayed, layout) =
                    self.observe(plan, TimelineLayout::new(writer), progress);
                replayed.add_problems(&layout.tally);
                (replayed, layout.writer.sink)
            }
            Layout::Requests => {
                let (replayed, layout) = self.observe(plan, RequestsLayout::new(writer), progress);
                (replayed, layout.writer.sink)
            }
        }
    }

    /// Like `write_spans`, with the layout and the sink on a second thread.
    #[cfg(feature = "cli")]
    pub(crate) fn write_spans_beside<S: SpanSink + Send>(
        &self,
        plan: Plan,
        sink: S,
        progress: OnProgress<'_>,
    ) -> Replayed {
        let writer = SpanWriter::new(sink, self.span_settings());
        match self.layout {
            Layout::Timeline => {
                let (mut replayed, layout) = relay::beside(TimelineLayout::new(writer), |relay| {
                    self.observe(plan, relay, progress).0
                });
                replayed.add_problems(&layout.tally);
                replayed
            }
            Layout::Requests => {
                relay::beside(RequestsLayout::new(writer), |relay| {
                    self.observe(plan, relay, progress).0
                })
                .0
            }
        }
    }

    /// The settings that change how logs are read or laid out. A checkpoint holds for one of these.
    pub(crate) fn salt(&self) -> Id {
        let zone =
            self.time
                .zone
                .as_ref()
                .map(|zone| match (zone.iana_name(), zone.to_fixed_offset()) {
                    (Some(name), _) => name.to_owned(),
                    (None, offset) => offset.map(|offset| offset.to_string()).unwrap_or_default(),
                });
        let salt = Id::of("settings")
            .number(self.layout as i64)
            .number(self.time.year.unwrap_or(0).into());
        let salt = salt
            .text(&zone.unwrap_or_default())
            .exact(self.run_name.as_deref().unwrap_or_default());
        let salt = salt.number(self.shifts.first().map_or(0, |(_, shift)| *shift));
        self.time
            .rules
            .users
            .into_iter()
            .fold(salt, |salt, rules| salt.id(rules))
            .finish()
    }

    pub(crate) fn span_settings(&self) -> SpanSettings {
        // A back end would take a span with other resource attributes for a damaged copy.
        let salted = |salt, (key, value): &(String, String)| {
            Id::of("resource").id(salt).exact(key).exact(value).finish()
        };
        let run = self
            .run_name
            .iter()
            .map(|name| (RUN_ATTRIBUTE.to_owned(), name.clone()));
        SpanSettings {
            salt: self
                .resource
                .iter()
                .filter(|(key, _)| key != "service.name")
                .fold(self.salt(), salted),
            shifts: self.shifts.clone(),
            selection: self.selection.clone(),
            resource: run.chain(self.resource.iter().cloned()).collect(),
        }
    }

    pub(crate) fn observe<O: Observer>(
        &self,
        plan: Plan,
        observer: O,
        progress: OnProgress<'_>,
    ) -> (Replayed, O) {
        let mut both = (Collector::new(self.selection.clone()), observer);
        let accounts = merge::run(plan, &self.time, &mut both, progress);
        (self.conclude(both.0, accounts), both.1)
    }

    fn conclude(&self, collector: Collector, accounts: Accounts) -> Replayed {
        let inputs = self.paths.iter().map(|path| with_slashes(path)).collect();
        Replayed {
            summary: collector.finish(inputs, &accounts, self.time.rules),
            accounts,
        }
    }
}

/// A rule file's name and text.
fn read_rules(path: &Path) -> Result<(String, String), String> {
    const MOST: u64 = 1 << 20;
    let (name, mut text) = (path.display().to_string(), String::new());
    let read = std::fs::File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file)
            .take(MOST + 1)
            .read_to_string(&mut text)
    });
    match read {
        Ok(length) if length as u64 > MOST => {
            Err(format!("{name} is over 1 MiB, the most for a rule file"))
        }
        Ok(_) => Ok((name, text)),
        Err(error) => Err(format!("cannot read the rules in {name}: {error}")),
    }
}

impl Replayed {
    fn add_problems(&mut self, tally: &Tally) {
        self.summary
            .problems
            .extend(crate::summary::problems(tally));
    }

    pub fn has_records(&self) -> bool {
        self.accounts.tally.known() > 0
    }
}
