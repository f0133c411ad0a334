//! The flags that say what to keep.

mod time;

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use tempfile::NamedTempFile;

use self::time::Time;
use super::{fleet, messages, pipes};
use crate::Replay;
use crate::model::selection::{Bound, Selection};
use crate::model::time::Nanos;
use crate::replay::Replayed;
use crate::summary::filter::TOPIC;
use crate::summary::units::{moment, rfc3339};

/// What overlaps the window and has every name is kept, whole and with its ancestors.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct FilterArgs {
    /// Keep what was running at TIME or later: 2026-05-29T14:05:00Z, 14:05, 1h before the end of the logs, or +90s from their start
    #[arg(
        long,
        alias = "since-time",
        value_name = "TIME",
        allow_hyphen_values = true
    )]
    since: Option<Time>,

    /// Keep what had begun by TIME. A time that names no zone is in --timezone, else UTC
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    until: Option<Time>,

    /// Keep the requests of one client, named as in the verdict, such as kubelet
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    client: Option<String>,

    /// Keep one request, with everything under it
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    audit_id: Option<String>,

    /// Keep what ran on one node. Where a log names none: an etcd member, or an apiserver's address
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    node: Option<String>,

    /// Keep one pod's start, however quick it was: NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pod: Option<String>,
}

impl FilterArgs {
    /// To place `14:05` or `+90s`, the logs are read once more. Returns the copies of any pipes,
    /// which must outlive the replays.
    pub fn apply(&self, replays: &mut [Replay]) -> anyhow::Result<Vec<NamedTempFile>> {
        let (copies, ranges) = match self.needs_range() {
            true => (pipes::copy(replays)?, fleet::time_ranges(replays)),
            false => (Vec::new(), vec![Vec::new(); replays.len()]),
        };
        for (replay, range) in replays.iter_mut().zip(ranges) {
            let whole = range
                .first()
                .zip(range.last())
                .map(|(first, last)| (first.0, last.1));
            let selection = self.selection(replay, whole);
            replay.selection = match replay.run_name.clone() {
                Some(name) => selection.context(name)?,
                None => selection?,
            };
        }
        Ok(copies)
    }

    fn needs_range(&self) -> bool {
        self.since.iter().chain(&self.until).any(Time::needs_range)
    }

    fn selection(
        &self,
        replay: &Replay,
        range: Option<(Nanos, Nanos)>,
    ) -> anyhow::Result<Selection> {
        let bound = |flag, time: &Option<Time>| {
            let place = |time: &Time| {
                let placed = time.place(replay.time.zone.as_ref(), range);
                let as_typed = time.as_typed.clone();
                let time = placed.with_context(|| format!("{flag} {as_typed}"))?;
                anyhow::Ok(Bound { time, as_typed })
            };
            time.as_ref().map(place).transpose()
        };
        let since = bound("--since", &self.since)?;
        let until = bound("--until", &self.until)?;
        // Logs with no dated record get a message of their own.
        let is_placed = range.is_some() || !self.needs_range();
        if let (Some(since), Some(until), true) = (&since, &until, is_placed) {
            let [from, to] = [since, until].map(|bound| moment(&rfc3339(bound.time)));
            ensure!(
                since.time <= until.time,
                "--since {} ({from}) is after --until {} ({to})",
                since.as_typed,
                until.as_typed
            );
        }
        Ok(Selection {
            since,
            until,
            client: self.client.clone(),
            audit_id: self.audit_id.clone(),
            node: self.node.clone(),
            pod: self.pod.clone(),
        })
    }
}

/// Says what the filters kept, or what there was to keep.
pub(super) fn report(replay: &Replay, replayed: &Replayed) {
    let summary = &replayed.summary;
    let sentence = summary
        .verdict
        .iter()
        .find(|finding| finding.topic == TOPIC);
    if let (Some(filter), Some(sentence), true) =
        (&summary.filter, sentence, replayed.has_records())
    {
        let run = replay.run_name.as_ref();
        let text = run.map_or(String::new(), |name| format!("{name}: ")) + &sentence.text;
        if filter.kept_nothing {
            messages::warning(&text);
        } else {
            messages::note(&format!("note: {text}"));
        }
    }
}
