//! The default of `show`: the state, the cause or what to fix first, and one chart, on one screen.

use super::text::Page;
use crate::summary::health::UNNOTICED_MS;
use crate::summary::proto::Finding;
use crate::summary::units::{count, listed};

pub(crate) const ROWS: usize = 40;
pub(crate) const MORE: &str = "For every finding and chart, add --verbose.";
/// The least rows of a chart, which has the room that the sentences leave, and the most.
const CHART_ROWS: (usize, usize) = (7, 15);
/// Of causes, errors, savings and failing pods, each.
const LISTED: usize = 3;

/// Some rows, and the heading that they stand under.
struct Item {
    heading: &'static str,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Chart {
    Pod,
    Startup,
    Boots,
    Stalls,
    SlowPods,
    SlowOperations,
}

impl Page<'_> {
    /// In at most `rows` rows, unless the answer and its cause alone take more. `more` is its last line.
    pub fn short(&self, rows: usize, more: &str) -> String {
        // Whoever names one request wants all of it.
        if self
            .summary
            .filter
            .as_ref()
            .is_some_and(|one| !one.audit_id.is_empty() && !one.kept_nothing)
        {
            return self
                .summary
                .slowest
                .iter()
                .map(|one| self.operation(one, usize::MAX))
                .collect::<String>()
                .trim_start()
                .to_owned();
        }
        let (screen, chart) = (self.screen, self.chart());
        let top = self.answer()
            + &self
                .summary
                .told_causes()
                .first()
                .map(|cause| self.cause(0, cause))
                .unwrap_or_default();
        let missing = self
            .summary
            .coverage
            .as_ref()
            .filter(|_| chart != Some(Chart::Pod) && self.summary.lead().installer.is_none());
        let coverage = missing.and_then(|one| match one.programs.is_empty() {
            true => self.summary.coverage_sentence(),
            false => (!one.missing.is_empty()).then(|| {
                format!(
                    "No log here is known to be of {}.",
                    listed(&one.missing).replace(" and ", " or ")
                )
            }),
        });
        let coverage = coverage
            .map(|text| screen.paragraph("", &text))
            .unwrap_or_default();
        let items = self.items(chart);
        let compose = |kept: usize, chart_rows: usize| {
            let mut text = top.clone();
            for (index, item) in items[..kept].iter().enumerate() {
                if index == 0 || items[index - 1].heading != item.heading {
                    text += &if item.heading.is_empty() {
                        "\n".to_owned()
                    } else {
                        screen.heading(item.heading)
                    };
                }
                text += &item.text;
            }
            text.extend(
                chart
                    .filter(|_| chart_rows > 0)
                    .map(|chart| self.draw(chart, chart_rows)),
            );
            let left_out = match items.len() - kept {
                0 => String::new(),
                some => format!("{} did not fit. ", count(some as u64, "finding")),
            };
            text = format!(
                "{text}\n{coverage}{}",
                screen.clipped("", super::screen::FAINT, &(left_out + more), 2)
            );
            text.trim_start_matches('\n').to_owned()
        };
        let fits = |text: &String| text.lines().count() <= rows;
        let kept = (0..=items.len())
            .rfind(|kept| fits(&compose(*kept, CHART_ROWS.0)))
            .unwrap_or(0);
        let sizes = (3..=CHART_ROWS.1).rev();
        sizes
            .map(|size| compose(kept, size))
            .find(fits)
            .unwrap_or_else(|| compose(0, 0))
    }

    /// The one that shows what the answer is about.
    fn chart(&self) -> Option<Chart> {
        let (summary, lead) = (self.summary, self.summary.lead());
        let stalled = summary.totals.unwrap_or_default().stall_ms;
        let has_failed = summary.failed_boot_count() > 0
            || lead.startup.is_some_and(|one| one.outcome == "failed");
        let is_startup_longer = lead
            .startup
            .is_some_and(|one| summary.told_causes().is_empty() && one.duration_ms > stalled);
        let charts = [
            (
                Chart::Pod,
                summary.is_of_one_pod() && !summary.pods.is_empty(),
            ),
            (
                Chart::Stalls,
                (stalled >= UNNOTICED_MS
                    || stalled > 0.0 && lead.bootstrap.is_none() && lead.startup.is_none())
                    && !has_failed
                    && !is_startup_longer,
            ),
            (
                Chart::Startup,
                lead.startup.is_some_and(|one| one.critical_path.len() > 1),
            ),
            (
                Chart::Boots,
                lead.bootstrap.is_some_and(|one| !one.boots.is_empty()),
            ),
            (Chart::SlowPods, summary.slow_pods().next().is_some()),
            (Chart::SlowOperations, !summary.slowest.is_empty()),
        ];
        charts
            .into_iter()
            .find_map(|(chart, fits)| fits.then_some(chart))
    }

    fn draw(&self, chart: Chart, rows: usize) -> String {
        let (summary, lead) = (self.summary, self.summary.lead());
        match chart {
            Chart::Pod => summary.pods.first().map(|pod| self.pod(pod, rows)),

            Chart::Startup => lead.startup.map(|one| self.critical_path(one, rows)),
            Chart::Boots => lead.bootstrap.map(|one| self.boots(one, rows)),
            Chart::Stalls => Some(self.stalls(rows.min(CHART_ROWS.0))),
            Chart::SlowPods => Some(self.slow_pods()),
            Chart::SlowOperations => Some(self.slowest(rows.min(5))),
        }
        .unwrap_or_default()
    }

    /// What the answer, its cause and the chart do not say, the most telling first.
    fn items(&self, chart: Option<Chart>) -> Vec<Item> {
        let summary = self.summary;
        let (causes, lead) = (summary.told_causes(), summary.lead());
        let is_unexplained = causes.is_empty() && lead.startup.is_none();
        let is_slow = matches!(chart, Some(Chart::Stalls | Chart::SlowOperations));
        let is_news = |finding: &&Finding| match finding.topic.as_str() {
            _ if finding.is_in_answer || chart == Some(Chart::Pod) => false,
            "time" | "addons" => is_slow,
            "boot" => is_unexplained && summary.failed_boot_count() > 0,
            "no-blocks" => is_unexplained,
            "etcd" | "disk" => causes.is_empty() && (is_slow || chart.is_none()),
            "webhook" | "election" | "fatal" | "stop" => causes.is_empty() || is_slow,
            "milestone" | "limit" => true,
            _ => false,
        };
        let under =
            |heading, texts: Vec<String>| texts.into_iter().map(move |text| Item { heading, text });
        let findings = |is_wanted: &dyn Fn(&&Finding) -> bool| {
            Vec::from_iter(
                summary
                    .verdict
                    .iter()
                    .filter(is_wanted)
                    .map(|one| self.finding(one)),
            )
        };
        let others = (1..)
            .zip(causes.iter().skip(1))
            .map(|(index, cause)| self.cause(index, cause)[1..].to_owned());
        let savings = summary
            .savings
            .iter()
            .filter(|_| causes.is_empty())
            .take(LISTED);
        // A cause says why the cluster's own pods fail.
        let stuck = summary
            .stuck_pods()
            .into_iter()
            .filter(|_| causes.is_empty() && chart != Some(Chart::Pod))
            .take(LISTED);
        (under(
            "",
            findings(&|one| {
                one.topic == crate::summary::filter::TOPIC && chart != Some(Chart::Pod)
            }),
        ))
        .chain(under("", others.collect()))
        .chain(under(super::answer::ERRORS, self.errors()))
        .chain(under(
            super::pods::STUCK,
            stuck.map(|pod| self.stuck_pod(pod)).collect(),
        ))
        .chain(under(
            super::answer::SAVINGS,
            savings.map(|one| self.saving(one)).collect(),
        ))
        .chain(under("", findings(&is_news)))
        .collect()
    }
}
