//! Everything that the templates show of one cluster.

use super::headline::Headline;
use super::timeline::{MARKS, Timeline, epoch_ms};
use super::waterfall::{Waterfall, waterfalls};
use super::{Cluster, words};
use crate::report::{describe_problem, input_name};
use crate::summary::proto::{Count, Finding, Share, Stall, Summary};
use crate::summary::ranking::OTHERS;
use crate::summary::units::{between, count, duration, milliseconds, moment};

const INPUTS: usize = 4;
const STALL_ROWS: usize = 20;
const EVENT_ROWS: usize = 200;
const FAILURES: usize = 5;

pub(super) struct Article<'a> {
    pub inputs: String,
    pub period: String,
    pub headline: Headline,
    /// Inputs that could not be read, which may change the whole story.
    pub failures: Vec<String>,
    pub verdict: Vec<Sentence>,
    pub waterfalls: Vec<Waterfall>,
    pub timeline: Timeline<'a>,
    pub has_requests: bool,
    pub rankings: Vec<Ranking>,
    pub shares: Vec<(&'static str, f64)>,
    pub stalls: Vec<Moment>,
    pub events: Vec<Moment>,
    pub left_out: Vec<String>,
    pub reading: Vec<String>,
}

pub(super) struct Sentence {
    pub topic: String,
    pub text: String,
    pub lines: Vec<String>,
}

pub(super) struct Ranking {
    pub title: &'static str,
    /// The field of a request that its rows filter by.
    pub field: &'static str,
    pub rows: Vec<Rank>,
}

pub(super) struct Rank {
    pub name: String,
    pub is_filter: bool,
    pub operations: u64,
    pub slowest: String,
}

/// A row that the timeline can zoom to.
pub(super) struct Moment {
    pub start: f64,
    pub length: f64,
    pub when: String,
    pub took: String,
    pub what: String,
    pub error: String,
    pub line: String,
}

impl<'a> Article<'a> {
    pub fn new(cluster: &'a Cluster) -> Article<'a> {
        let summary = &cluster.summary;
        let folder = summary.shared_folder();
        let rankings = [
            ranking("Client", "client", &summary.clients),
            ranking("Resource", "resource", &summary.resources),
        ];
        let waterfalls = waterfalls(summary, folder);
        Article {
            inputs: first(&summary.inputs, INPUTS, input).join(", "),
            period: period(summary),
            headline: Headline::new(summary),
            failures: first(&summary.failures, FAILURES, words::value),
            verdict: summary
                .verdict
                .iter()
                .map(|finding| sentence(finding, folder))
                .collect(),
            timeline: Timeline::new(cluster, folder),
            has_requests: cluster.requests.offered() > 0,
            rankings: rankings
                .into_iter()
                .filter(|ranking| !ranking.rows.is_empty())
                .collect(),
            shares: summary
                .attribution
                .iter()
                .filter(|share| share.percent > 0.0)
                .map(share)
                .collect(),
            stalls: stalls(summary, folder),
            events: events(summary, folder),
            left_out: left_out(cluster, waterfalls.len()),
            reading: reading(summary),
            waterfalls,
        }
    }
}

fn input(path: &str) -> String {
    words::citation(input_name(path), "")
}

/// The first items in words, and the number of the others.
fn first(items: &[String], limit: usize, word: fn(&str) -> String) -> Vec<String> {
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
    format!("{length} of log from {}", moment(&summary.start))
}

fn sentence(finding: &Finding, folder: &str) -> Sentence {
    Sentence {
        topic: finding.topic.replace('-', " "),
        text: words::value(&finding.text),
        lines: finding
            .lines
            .iter()
            .map(|line| words::citation(line, folder))
            .collect(),
    }
}

fn ranking(title: &'static str, field: &'static str, counts: &[Count]) -> Ranking {
    let rank = |row: &Count| Rank {
        name: words::name(&row.name),
        is_filter: row.name != OTHERS,
        operations: row.operations,
        slowest: duration(row.slowest_ms),
    };
    Ranking {
        title,
        field,
        rows: counts.iter().map(rank).collect(),
    }
}

fn share(share: &Share) -> (&'static str, f64) {
    let cause = match share.cause.as_str() {
        "etcd-commit" => "etcd's commit",
        "storage" => "storage calls",
        "webhook" => "webhooks, at most",
        "write" => "writes, admission and storage together",
        "get-wait" => "GETs waiting to respond",
        "response" => "writing the response",
        "other-steps" => "other steps",
        _ => "not logged",
    };
    (cause, share.percent)
}

impl Moment {
    fn new(summary: &Summary, start: &str, length: f64, what: String, line: String) -> Moment {
        let since = between(&summary.start, start);
        let is_long_log = between(&summary.start, &summary.end) > 3_600_000.0;
        Moment {
            start: epoch_ms(start),
            length,
            when: if is_long_log {
                moment(start)
            } else {
                format!("+{}", duration(since))
            },
            took: if length > 0.0 {
                duration(length)
            } else {
                String::new()
            },
            what,
            error: String::new(),
            line,
        }
    }
}

/// The longest, longest first.
fn stalls(summary: &Summary, folder: &str) -> Vec<Moment> {
    let row = |stall: &Stall| {
        let clients = stall
            .clients
            .iter()
            .take(3)
            .map(|client| format!("{} ({})", words::name(&client.name), client.operations));
        let caught = match stall.blocks {
            0 => count(stall.etcd_records, "etcd operation"),
            blocks => format!(
                "{}: {}",
                count(blocks, "operation"),
                clients.collect::<Vec<_>>().join(", ")
            ),
        };
        Moment::new(
            summary,
            &stall.start,
            stall.duration_ms,
            caught,
            words::citation(&stall.line, folder),
        )
    };
    summary
        .longest_stalls(STALL_ROWS)
        .into_iter()
        .map(row)
        .collect()
}

/// Incidents and milestones, by time.
fn events(summary: &Summary, folder: &str) -> Vec<Moment> {
    let row = |start: &str, length, name: &str, line: &str| {
        Moment::new(
            summary,
            start,
            length,
            words::name(name),
            words::citation(line, folder),
        )
    };
    let incidents = summary.incidents.iter().map(|incident| Moment {
        error: words::value(&incident.error),
        ..row(
            &incident.start,
            incident.duration_ms,
            &incident.name,
            &incident.line,
        )
    });
    let milestones = summary
        .milestones()
        .map(|milestone| row(&milestone.time, 0.0, &milestone.name, &milestone.line));
    let mut events: Vec<Moment> = incidents.chain(milestones).take(EVENT_ROWS).collect();
    events.sort_by(|a, b| a.start.total_cmp(&b.start));
    events
}

fn left_out(Cluster { summary, requests }: &Cluster, waterfalls: usize) -> Vec<String> {
    let totals = summary.totals.unwrap_or_default();
    let mut sentences = Vec::from_iter(requests.floor.map(|floor| {
        format!(
            "This page has the slowest {} of {} operations; those left out took {} or less. The verdict, the rankings and the lane \"All\" count every one.",
            requests.kept().len(),
            requests.offered(),
            duration(milliseconds(floor)),
        )
    }));
    let milestones = summary.milestones().count();
    let events = summary.incidents.len() + milestones;
    let lists = [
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
            requests.stalls().len(),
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
            "The table of stalls has",
            STALL_ROWS,
            totals.stalls,
            "stalls",
        ),
        (
            "The table of events has",
            EVENT_ROWS,
            events as u64,
            "events and milestones",
        ),
    ];
    let cut = lists
        .into_iter()
        .filter(|(_, shown, all, _)| (*shown as u64) < *all);
    sentences
        .extend(cut.map(|(place, shown, all, what)| format!("{place} {shown} of {all} {what}.")));
    sentences
}

/// How the logs were read.
fn reading(summary: &Summary) -> Vec<String> {
    let records = summary.records.unwrap_or_default();
    let tally = format!(
        "{} read: {} used, {} ignored, {} dropped.",
        count(records.read, "record"),
        records.used,
        records.ignored,
        records.dropped
    );
    let warnings = summary.problems.iter().map(describe_problem);
    let sentences = std::iter::once(tally)
        .chain(warnings)
        .chain(summary.assumptions.iter().cloned());
    sentences.map(|sentence| words::value(&sentence)).collect()
}
