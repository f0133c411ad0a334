//! The evidence into a checkpoint and back. It is kept as sums, for a fault may have many lines.

use super::Evidence;
use super::errors::{Errors, KEPT};
use super::load::{Histories, Loads};
use super::series::Series;
use super::slowness::Wait;
use crate::assemble::refusals::Refusals;
use crate::assemble::runs::Runs;
use crate::assemble::saved::References;
use crate::model::limits::MARKS;
use crate::model::process::Site;
use crate::model::saved::{length, proto, time};
use crate::model::time::Nanos;
use crate::rules::Platforms;

impl Evidence {
    /// No operation logged before `waiting_since` is still to be joined.
    pub(in crate::assemble) fn save(
        &self,
        waiting_since: Nanos,
        references: &mut References,
    ) -> proto::Evidence {
        let ruled_out = |(fault, site): &(&str, Site)| proto::RuledOut {
            fault: (*fault).to_owned(),
            site: Some(site.into()),
        };
        let wait = |wait: &Wait| proto::Wait {
            series: wait.series,
            from: wait.from,
            to: wait.to,
            line: wait.line.as_deref().map(|(line, _)| line.into()),
            position: wait.line.as_deref().map(|(_, position)| position.into()),
        };
        proto::Evidence {
            now: self.now,
            faults: self.series.iter().map(save).collect(),
            errors: self.errors.0.iter().map(save).collect(),
            series_made: self.series_made,
            ruled_out: self.ruled_out.iter().map(ruled_out).collect(),
            platforms: self.platforms.save(),
            waits: self.waits.iter().map(wait).collect(),
            ends: self.ends.iter().map(|(log, end)| (*log, *end)).collect(),
            shows_work: self.shows_work,
            shows_success: self.shows_success,
            refusals: self.refusals.save(waiting_since),
            audit: Some(self.loads.audit.save()),
            httplog: Some(self.loads.httplog.save()),
            ..self.runs.save(references)
        }
    }

    pub(in crate::assemble) fn restore(
        saved: &proto::Evidence,
        references: &References,
    ) -> Evidence {
        let rules = references.rules;
        let series = |all: &[proto::Series], most| {
            all.iter()
                .filter_map(|one| restore(one, references))
                .take(most)
                .collect()
        };
        let ruled_out = |saved: &proto::RuledOut| {
            Some((rules.fault_id(&saved.fault)?, saved.site.clone()?.into()))
        };
        let wait = |saved: &proto::Wait| Wait {
            series: saved.series,
            from: time(saved.from).max(time(saved.to) - length(Nanos::MAX)),
            to: time(saved.to),
            line: references
                .fault(&saved.line)
                .zip(saved.position.clone().map(Into::into))
                .map(Box::new),
        };
        Evidence {
            runs: Runs::restore(saved, references),
            series: series(&saved.faults, MARKS),
            series_made: saved.series_made.min(u64::MAX / 2),
            errors: Errors(series(&saved.errors, KEPT)),
            ruled_out: saved.ruled_out.iter().filter_map(ruled_out).collect(),
            loads: Loads {
                audit: saved
                    .audit
                    .as_ref()
                    .map(Histories::restore)
                    .unwrap_or_default(),
                httplog: saved
                    .httplog
                    .as_ref()
                    .map(Histories::restore)
                    .unwrap_or_default(),
            },
            platforms: Platforms::restore(rules, &saved.platforms),
            waits: saved.waits.iter().map(wait).take(MARKS).collect(),
            refusals: Refusals::restore(&saved.refusals),
            ends: saved
                .ends
                .iter()
                .map(|(log, end)| (*log, time(*end)))
                .collect(),
            shows_work: saved.shows_work,
            shows_success: saved.shows_success,
            now: time(saved.now),
            ..Evidence::new(rules)
        }
    }
}

fn save(series: &Series) -> proto::Series {
    proto::Series {
        number: series.number,
        line: Some((&series.line).into()),
        position: Some((&series.position).into()),
        sampled: series.sampled,
        site: Some((&series.site).into()),
        first: series.first,
        writer_age: series.writer_age,
        last: series.last,
        lines: series.lines,
        deaths: series.deaths as u32,
        has_crashed: series.has_crashed,
        has_harmed: series.has_harmed,
        is_sample_stale: series.is_sample_stale,
        cleared: series.cleared,
        has_relapsed: series.has_relapsed,
        delay: Some(series.delay.into()),
    }
}

fn restore(saved: &proto::Series, references: &References) -> Option<Series> {
    Some(Series {
        number: saved.number,
        line: references.fault(&saved.line)?,
        position: saved.position.clone()?.into(),
        sampled: time(saved.sampled),
        site: saved.site.clone()?.into(),
        first: time(saved.first.min(saved.last)),
        writer_age: length(saved.writer_age),
        last: time(saved.last),
        lines: saved.lines.min(u32::MAX / 2),
        deaths: saved.deaths.into(),
        has_crashed: saved.has_crashed,
        has_harmed: saved.has_harmed,
        is_sample_stale: saved.is_sample_stale,
        cleared: saved.cleared.map(time),
        has_relapsed: saved.has_relapsed,
        delay: saved.delay?.into(),
    })
}
