//! The summary for a terminal, and all of it for `--verbose`: a total, the verdict, and each chart.

use super::citation::{CITATION, cite};
use super::screen::Screen;
use crate::model::harmless::shortened;
use crate::summary::proto::{Finding, Summary};
use crate::summary::units::{between, count, duration, listed};

const BOOTSTRAPS: usize = 5;
const STARTUPS: usize = 3;
const STALLS: usize = 10;
const OPERATIONS: usize = 5;
const PATH_ROWS: usize = 15;

pub(crate) struct Page<'a> {
    pub(super) summary: &'a Summary,
    pub(super) screen: Screen,
    pub(super) is_verbose: bool,
    /// Left off every cited line.
    folder: &'a str,
}

impl<'a> Page<'a> {
    pub fn new(summary: &'a Summary, screen: Screen, is_verbose: bool) -> Page<'a> {
        Page {
            summary,
            screen,
            is_verbose,
            folder: summary.shared_folder(),
        }
    }

    pub fn verbose(&self) -> String {
        let summary = self.summary;
        let mut text = match &summary.filter {
            Some(filter) if filter.kept_nothing => "Nothing kept.\n".to_owned(),
            _ if summary.is_of_one_pod() => return self.answer() + &self.pods(),
            _ => self.whole_answer() + &self.screen.paragraph("", &self.total()),
        };
        text += "\n";
        text.extend(
            summary
                .verdict
                .iter()
                .filter(|one| !one.is_in_answer)
                .map(|one| self.finding(one)),
        );
        for startup in summary.shown_startups(STARTUPS) {
            text += &(self.critical_path(startup, PATH_ROWS) + &self.nodes(startup));
        }
        text.extend(
            summary
                .shown_bootstraps(BOOTSTRAPS)
                .into_iter()
                .map(|one| self.boots(one, usize::MAX)),
        );
        text.extend([self.addons(), self.pods(), self.stalls(STALLS), self.load()]);
        let (title, operations) = match summary
            .filter
            .as_ref()
            .map_or("", |filter| &filter.audit_id)
        {
            "" => ("Slowest operations".to_owned(), OPERATIONS),
            id => (format!("Audit id {}", shortened(id, 80)), usize::MAX),
        };
        if !summary.slowest.is_empty() {
            text += &self.screen.heading(&title);
        }
        text.extend(
            summary
                .slowest
                .iter()
                .take(operations)
                .map(|one| self.operation(one, usize::MAX)),
        );
        text
    }

    pub(super) fn line(&self, line: &str) -> String {
        cite(
            line,
            self.folder,
            if self.is_verbose {
                usize::MAX
            } else {
                CITATION.min(self.screen.width - 8)
            },
        )
    }

    pub(super) fn finding(&self, finding: &Finding) -> String {
        let mut text = shortened(&finding.text, 800);
        let cited = if self.is_verbose { usize::MAX } else { 1 };
        if !finding.lines.is_empty() {
            let lines =
                Vec::from_iter(finding.lines.iter().take(cited).map(|line| self.line(line)));
            text += &format!(" [{}]", lines.join(", "));
        }
        self.screen.bullet(&text)
    }

    fn total(&self) -> String {
        let (summary, totals) = (self.summary, self.summary.totals.unwrap_or_default());
        let boot = summary.lead().headline();
        if !summary.untimed.is_empty() && summary.start == summary.end {
            return format!("{boot}.");
        }
        let counts = [
            (totals.blocks, "Trace block"),
            (
                totals.requests,
                if totals.blocks > 0 {
                    "other slow request"
                } else {
                    "slow request"
                },
            ),
            (
                totals.etcd_traces + totals.etcd_warnings,
                "slow etcd operation",
            ),
            (totals.stalls, "stall"),
        ];
        let counts = counted(counts).unwrap_or_else(|| "no slow operation".to_owned());
        let periods = summary.coverage.as_ref().filter(|one| one.periods > 1);
        let length =
            duration(periods.map_or(between(&summary.start, &summary.end), |one| one.logged_ms));
        let among = summary.filter.as_ref().map_or("in", |_| "kept of");
        format!("{boot}; {counts} {among} {length} of log.")
    }
}

/// `3 requests and 1 stall`, without what there is none of.
pub(super) fn counted<'a>(counts: impl IntoIterator<Item = (u64, &'a str)>) -> Option<String> {
    let some = counts.into_iter().filter(|(number, _)| *number > 0);
    Some(listed(&Vec::from_iter(
        some.map(|(number, noun)| count(number, noun)),
    )))
    .filter(|text| !text.is_empty())
}
