//! Everything that the templates show of one cluster.

use std::collections::BTreeSet;

use super::addons::{self, Addons};
use super::citation::{Citation, Citations};
use super::headline::Headline;
use super::marks::{Marks, clock};
use super::pods::{self, Pods};
use super::sentences::Sentences;
use super::startup::{NODES, STARTUPS, Startup, startups};
use super::tables::Tables;
use super::timeline::{self, MARKS, Timeline};
use super::waterfall::{Waterfall, waterfalls};
use super::{Requests, words};
use crate::model::excerpt::Excerpt;
use crate::model::tally::Accounts;
use crate::report::{caveats, input_name};
use crate::summary::NODES_WITH_WORK;
use crate::summary::proto::Summary;
use crate::summary::units::{between, count, duration, milliseconds, moment};

const INPUTS: usize = 3;
const FAILURES: usize = 5;

/// What one replay found.
pub(crate) struct Article {
    pub(super) inputs: String,
    pub(super) period: String,
    /// What times count from.
    pub(super) origin: Option<String>,
    pub(super) headline: Headline,
    /// Inputs that could not be read, which may change the whole story.
    pub(super) failures: Vec<String>,
    pub(super) warnings: Vec<Warning>,
    pub(super) sentences: Sentences,
    pub(super) startups: Vec<Startup>,
    pub(super) pods: Vec<Pods>,
    pub(super) addons: Option<Addons>,
    pub(super) waterfalls: Vec<Waterfall>,
    pub(super) timeline: Timeline,
    pub(super) tables: Tables,
    pub(super) left_out: Vec<String>,
    pub(super) reading: Vec<String>,
}

/// Stretches of text, each with the line that it leads up to.
pub(super) type Warning = Vec<(String, Option<Citation>)>;

impl Article {
    /// `quote` finds the text of the lines that the page cites.
    pub fn new(
        summary: &Summary,
        accounts: &Accounts,
        requests: Requests,
        quote: impl FnOnce(&BTreeSet<String>) -> Vec<Excerpt>,
    ) -> Article {
        // The first to be cited are the last to go unquoted.
        let mut marks = Marks::new(summary);
        let headline = Headline::new(summary, &mut marks.citations);
        let sentences = Sentences::new(summary, &mut marks);
        let warnings = caveats::warnings(summary, accounts)
            .map(|(text, lines)| warning(&text, lines, &mut marks.citations))
            .collect();
        let waterfalls = waterfalls(summary, &mut marks);
        timeline::add_marks(summary, &requests, &mut marks);
        let startups = startups(summary, &mut marks);
        let addons = addons::chart(summary, &mut marks);
        let pods = pods::charts(summary, &Vec::from_iter(requests.pods.iter()), &mut marks);
        Article {
            inputs: inputs(summary),
            period: period(summary),
            origin: origin(summary, &marks),
            headline,
            failures: first(&summary.failures, FAILURES, words::value),
            warnings,
            sentences,
            startups,
            pods,
            addons,
            tables: Tables::new(summary, &marks),
            left_out: left_out(summary, &requests, waterfalls.len()),
            waterfalls,
            timeline: Timeline::new(summary, requests, marks, quote),
            reading: reading(summary, accounts),
        }
    }
}

/// `logs/ (etcd-1.log, etcd-2.log, etcd-3.log, and 2 more)`: the folder is said once.
fn inputs(summary: &Summary) -> String {
    let folder = summary.shared_folder();
    let inner = |path: &String| path.len() > folder.len();
    let is_shared = summary.inputs.len() > 1 && summary.inputs.iter().all(inner);
    let folder = if is_shared { folder } else { "" };
    let name = |path: &str| words::citation(input_name(path), folder);
    let names = first(&summary.inputs, INPUTS, name).join(", ");
    match folder {
        "" => names,
        _ => format!("{} ({names})", words::citation(folder, "")),
    }
}

/// The first items in words, and the number of the others.
fn first(items: &[String], limit: usize, word: impl Fn(&str) -> String) -> Vec<String> {
    let more = (items.len() > limit).then(|| format!("and {} more", items.len() - limit));
    items
        .iter()
        .take(limit)
        .map(|item| word(item))
        .chain(more)
        .collect()
}

fn period(summary: &Summary) -> String {
    if summary.start.is_empty() {
        return "no dated record".to_owned();
    }
    let length = duration(between(&summary.start, &summary.end));
    let filter = summary
        .filter
        .as_ref()
        .map(|filter| format!(" · {}", filter.flags()));
    format!(
        "{length} of log from {}{}",
        moment(&summary.start),
        filter.unwrap_or_default()
    )
}

fn origin(summary: &Summary, marks: &Marks<'_>) -> Option<String> {
    let lead = summary.lead();
    let what = match (lead.startup, lead.bootstrap) {
        (Some(_), _) => "the start-up",
        (_, Some(_)) => "the bootstrap",
        _ => "the log",
    };
    let time = clock(marks.origin, "%F %T%.3f UTC");
    (!summary.start.is_empty()).then(|| format!("+0 s is when {what} began, {time}"))
}

fn warning(mut text: &str, lines: &[String], citations: &mut Citations<'_>) -> Warning {
    let mut pieces = Vec::new();
    for line in lines {
        if let Some((before, after)) = text.split_once(line) {
            pieces.push((words::value(before), Some(citations.cite(line))));
            text = after;
        }
    }
    let rest = text.strip_prefix(citations.folder).unwrap_or(text);
    pieces.push((words::value(rest), None));
    pieces
}

fn left_out(summary: &Summary, requests: &Requests, waterfalls: usize) -> Vec<String> {
    let totals = summary.totals.unwrap_or_default();
    let (whole, all) = (requests.whole.iter().len(), requests.offered);
    let listed = whole + requests.rows.iter().len();
    let mut sentences = Vec::new();
    if let Some(floor) = requests.rows.floor {
        sentences.push(format!(
            "This page lists the slowest {listed} of {all} operations; those left out took {} or less. The verdict counts every one. Zoom to the lane \"Left out\" for the flags that bring them back.",
            duration(milliseconds(floor)),
        ));
    }
    if let Some(floor) = requests.whole.floor {
        sentences.push(format!(
            "Spans and log lines are here for the slowest {whole} of {all} operations; the others took {} or less. To get theirs, narrow the report with --since and --until, or with --client.",
            duration(milliseconds(floor)),
        ));
    }
    let milestones = summary.milestones().count();
    let omitted = summary.omissions.iter().find(|one| one.list == "errors");
    let errors = summary.errors.len() as u64 + omitted.map_or(0, |one| one.count);
    let nodes = summary.clusters.iter().map(|one| one.nodes.len()).max();
    let nodes = nodes.unwrap_or(0) as u64;
    let lists = [
        (
            "Waterfalls are drawn for",
            STARTUPS,
            totals.clusters,
            "start-ups",
        ),
        ("Lanes are drawn for the slowest", NODES, nodes, "nodes"),
        ("Work is drawn for", NODES_WITH_WORK, nodes, "nodes"),
        (
            "Waterfalls are drawn for",
            waterfalls,
            totals.bootstraps,
            "bootstraps",
        ),
        (
            "The timeline has the first",
            MARKS,
            summary.boots().count() as u64,
            "boots",
        ),
        (
            "The timeline has the longest",
            requests.stalls.iter().len(),
            totals.stalls,
            "stalls",
        ),
        (
            "The timeline has the first",
            summary.incidents.len(),
            totals.incidents,
            "events",
        ),
        (
            "The timeline has the first",
            MARKS,
            milestones as u64,
            "milestones",
        ),
        (
            "The timeline has",
            requests.pods.iter().len(),
            totals.pods,
            "pods",
        ),
        ("The page lists", summary.errors.len(), errors, "errors"),
    ];
    let cut = lists
        .into_iter()
        .filter(|(_, shown, all, _)| (*shown as u64) < *all);
    sentences
        .extend(cut.map(|(place, shown, all, what)| format!("{place} {shown} of {all} {what}.")));
    sentences
}

/// How the logs were read.
fn reading(summary: &Summary, accounts: &Accounts) -> Vec<String> {
    let records = summary.records.unwrap_or_default();
    let tally = format!(
        "{} read: {} used, {} ignored, {} dropped.",
        count(records.read, "record"),
        records.used,
        records.ignored,
        records.dropped
    );
    let sentences = std::iter::once(tally)
        .chain(caveats::passed_over(accounts))
        .chain(summary.assumptions.iter().cloned());
    sentences.map(|sentence| words::value(&sentence)).collect()
}
