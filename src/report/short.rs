//! The default of `show`: the state, the cause or what to fix first, and one chart, on one screen.

use super::text::Page;
use crate::rules::membership::is_clusters_own;
use crate::summary::health::UNNOTICED_MS;
use crate::summary::lead::Tone;
use crate::summary::proto::{Bootstrap, Cause, Finding};
use crate::summary::units::{between, count, duration, moment};

pub(crate) const ROWS: usize = 40;
pub(crate) const MORE: &str = "For every finding and chart, add --verbose.";
/// The least rows of a chart, which has the room that the sentences leave, and the most.
const CHART_ROWS: (usize, usize) = (7, 15);

/// Some rows, and the heading that they stand under.
struct Item {
    heading: &'static str,
    text: String,
}

/// Stands for the heading of the further causes, whose label says what they are.
const CAUSES: &str = " ";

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
            false => one
                .missing_names()
                .map(|names| format!("No logs of {names} were recognised.")),
        });
        let coverage = coverage
            .map(|text| screen.paragraph("", &text))
            .unwrap_or_default();
        let items = self.items(chart);
        let compose = |kept: usize, chart_rows: usize| {
            let mut text = top.clone();
            for (index, item) in items[..kept].iter().enumerate() {
                if index == 0 || items[index - 1].heading != item.heading {
                    text += &if item.heading.trim().is_empty() {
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
        let least = if summary.told_causes().is_empty() {
            stalled
        } else {
            10.0 * stalled
        };
        let is_startup_longer = lead.startup.is_some_and(|one| one.duration_ms > least);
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
            (Chart::Boots, self.telling_bootstrap().is_some()),
            (Chart::SlowPods, summary.slow_pods().next().is_some()),
            (
                Chart::SlowOperations,
                !summary.slowest.is_empty() && lead.tone() != Tone::Bad,
            ),
        ];
        charts
            .into_iter()
            .find_map(|(chart, fits)| fits.then_some(chart))
    }

    /// Beside trouble that came later, a chart of boots that went well would mislead.
    fn telling_bootstrap(&self) -> Option<&Bootstrap> {
        let summary = self.summary;
        let has_trouble =
            |one: &&Bootstrap| one.outcome != "ready" || one.failed_boots().next().is_some();
        let is_held_up = |one: &&Bootstrap| {
            let is_inside = |cause: &Cause| {
                !cause.start.is_empty()
                    && between(&one.start, &cause.start) + cause.duration_ms <= one.duration_ms
            };
            summary
                .told_causes()
                .first()
                .is_none_or(|cause| cause.is_over && is_inside(cause))
        };
        let lead = summary.lead().bootstrap;
        let telling = lead
            .filter(has_trouble)
            .or_else(|| summary.bootstraps.iter().rfind(has_trouble))
            .or(lead.filter(is_held_up));
        telling.filter(|one| !one.boots.is_empty())
    }

    /// The answer is of one start-up, and the last says how things stand.
    fn last_startup(&self) -> Option<String> {
        let (last, all) = (self.summary.clusters.last()?, self.summary.totals?.clusters);
        let took = duration(last.waited_ms());
        let text = match last.outcome.as_str() {
            _ if all < 2 || self.summary.answer.is_empty() => return None,
            _ if self.summary.lead().startup == Some(last) => "This was the last".to_owned(),
            outcome => format!(
                "The last, at {}, {} {took} [{}]",
                moment(&last.start),
                match outcome {
                    "ready" => "came up in",
                    "failed" => "failed after",
                    _ => "is not seen to finish in",
                },
                self.line(&last.line)
            ),
        };
        let is_listed = all == self.summary.clusters.len() as u64;
        Some(self.screen.bullet(&if is_listed {
            format!("The logs hold {all} start-ups. {text}.")
        } else {
            format!("The logs hold {all} start-ups.")
        }))
    }

    fn draw(&self, chart: Chart, rows: usize) -> String {
        let (summary, lead) = (self.summary, self.summary.lead());
        match chart {
            Chart::Pod => summary.pods.first().map(|pod| self.pod(pod, rows)),

            Chart::Startup => lead.startup.map(|one| self.critical_path(one, rows)),
            Chart::Boots => self.telling_bootstrap().map(|one| self.boots(one, rows)),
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
            "webhook" if causes.iter().any(|cause| cause.id.starts_with("webhook")) => false,
            "stop" if summary.answer.contains("was told to stop") => false,
            "webhook" | "election" => causes.is_empty() || is_slow,
            "fatal" | "stop" => causes.is_empty(),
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
            .take(super::answer::TOLD);
        let node = lead.startup.filter(|_| {
            summary
                .filter
                .as_ref()
                .is_some_and(|one| !one.node.is_empty())
        });
        let node = node.map(|startup| self.nodes(startup).trim_start().to_owned());
        // A cause says why the cluster's own pods fail.
        let stuck = summary
            .stuck_pods()
            .into_iter()
            .filter(|pod| {
                (causes.is_empty() || !is_clusters_own(&pod.namespace)) && chart != Some(Chart::Pod)
            })
            .take(super::answer::TOLD);
        (under(
            "",
            findings(&|one| {
                one.topic == crate::summary::filter::TOPIC && chart != Some(Chart::Pod)
            }),
        ))
        .chain(under(
            "",
            Vec::from_iter(node.into_iter().chain(self.last_startup())),
        ))
        .chain(under(CAUSES, others.collect()))
        .chain(under(super::answer::ERRORS, self.errors()))
        .chain(under(
            super::pods::STUCK,
            stuck.map(|pod| self.stuck_pod(pod)).collect(),
        ))
        .chain(under(
            super::answer::SAVINGS,
            savings.map(|one| self.saving(one)).collect(),
        ))
        .chain(under(
            if causes.len() > 1 {
                "Other findings"
            } else {
                ""
            },
            findings(&is_news),
        ))
        .collect()
    }
}
