//! The figures that follow the answer and its causes. Each says only what its lines prove: an
//! apiserver's log cannot show that etcd was slow.

mod answer;
mod boot;
mod startup;
mod trouble;

pub(super) use answer::answer;
pub(super) use startup::called;

use super::incidents::Digest;
use super::proto::{Count, Finding, Share, Summary, Totals};
use super::ranking::NAMES;
use super::units::{between, count, duration, moment};
use crate::model::cause::Diagnosis;
use crate::model::finding::IncidentKind;
use crate::model::tally::Problem;
use crate::rules::{APISERVER, ETCD};

/// Shares below this are not worth a clause.
const LEAST_PERCENT: f64 = 2.0;
/// A healthy etcd waits this long for raft now and then.
const BLIP_MS: f64 = 300.0;

pub(super) fn write(
    summary: &Summary,
    etcd_shares: &[Share],
    incidents: &Digest,
    diagnosis: &Diagnosis,
) -> Vec<Finding> {
    let totals = summary.totals.unwrap_or_default();
    let mut verdict = startup::findings(summary);
    verdict.extend(boot::findings(summary));
    verdict.extend(stalls(summary, &totals));
    verdict
        .extend(time(summary).filter(|_| totals.blocks + totals.requests > totals.health_checks));
    verdict.extend(
        summary
            .load_sentences()
            .map(|text| finding("load", text, None::<&str>)),
    );
    let is_blip =
        totals.etcd_traces <= 1 && (summary.slowest.iter()).all(|one| one.duration_ms < BLIP_MS);
    verdict.extend(etcd(etcd_shares, incidents, summary.filter.is_none()).filter(|_| !is_blip));
    verdict.extend(trouble::findings(incidents, diagnosis, summary));
    // Advice on slow requests is for an apiserver that served some.
    let is_moot = summary.is_still_wrong()
        || summary.is_of_one_pod()
        || summary.bootstraps.is_empty() && totals.pods > 0
        || summary.bootstraps.is_empty() && !diagnosis.stops.is_empty();
    verdict.extend(no_blocks(summary, &totals).filter(|_| !is_moot));
    verdict
}

/// The first of the milestones that a user's rules mark.
pub(super) fn own_milestones(summary: &Summary) -> Option<Finding> {
    let first = &summary.milestones[..summary.milestones.len().min(5)];
    let mut clauses = Vec::from_iter(
        first
            .iter()
            .map(|one| format!("\"{}\" at {}", one.name, moment(&one.time))),
    );
    clauses.extend((summary.milestones.len() > first.len()).then(|| "more in the JSON".to_owned()));
    let text = format!("Your rules mark {}.", super::units::listed(&clauses));
    (!first.is_empty()).then(|| finding("milestone", text, first.iter().map(|one| &one.line)))
}

/// Says that a ranking has forgotten names, each with at most `forgotten` operations.
pub(super) fn inexact(noun: &str, forgotten: u64) -> Option<Finding> {
    let text = format!(
        "Slow requests named more than {NAMES} {noun}s, so the counts by {noun} are approximate: each may be too low by up to {forgotten}."
    );
    (forgotten > 0).then(|| finding("limit", text, None::<&str>))
}

pub(super) fn finding(
    topic: &str,
    text: String,
    lines: impl IntoIterator<Item = impl ToString>,
) -> Finding {
    let mut lines: Vec<String> = lines.into_iter().map(|line| line.to_string()).collect();
    lines.dedup();
    Finding {
        topic: topic.to_owned(),
        text,
        lines,
        is_in_answer: false,
    }
}

fn stalls(summary: &Summary, totals: &Totals) -> Option<Finding> {
    let Some(longest) = &summary.longest_stall else {
        let slowest = summary.slowest.first()?;
        let opening = if summary.causes.is_empty() {
            "No stall. "
        } else {
            ""
        };
        let text = format!(
            "{opening}The slowest operation, {}, took {}.",
            slowest.name,
            duration(slowest.duration_ms)
        );
        return Some(finding("stalls", text, [&slowest.line]));
    };
    let caught = match (longest.blocks + longest.requests, longest.etcd_records) {
        (0, records) => count(records, "etcd operation"),
        (blocks, _) => count(blocks, "operation"),
    };
    let caught = caught + summary.filter.as_ref().map_or("", |_| " of those kept");
    let (took, when) = (
        duration(longest.duration_ms),
        offset(summary, &longest.start),
    );
    let mut text = match totals.stalls {
        1 => format!("One stall of {took}, {when}, caught {caught}."),
        stalls => format!(
            "{stalls} stalls lasted {} in all. The longest, {took} {when}, caught {caught}.",
            duration(totals.stall_ms)
        ),
    };
    if !longest.clients.is_empty() {
        text += &format!(" It hit most: {}", leaders(&longest.clients));
        text += &if longest.resources.is_empty() {
            ".".to_owned()
        } else {
            format!("; by resource, {}.", leaders(&longest.resources))
        };
    }
    if let Some(load) = &longest.load_before {
        text += &format!(" Before it, {}.", load.clause());
    }
    Some(finding("stalls", text, [&longest.line]))
}

/// From the start of the log, or by the clock where that would say little, or where the charts,
/// which count from the start-up, would give another figure.
fn offset(summary: &Summary, time: &str) -> String {
    let since = between(&summary.start, time);
    if since < 3_600_000.0 && duration(since) == duration(between(summary.addon_origin(), time)) {
        format!("at +{}", duration(since))
    } else {
        format!("at {}", moment(time))
    }
}

fn leaders(counts: &[Count]) -> String {
    counts
        .iter()
        .take(3)
        .map(|row| {
            let bound = if row.uncounted > 0 { "at least " } else { "" };
            format!("{} ({bound}{})", row.name, row.operations)
        })
        .collect::<Vec<_>>()
        .join(", ")
}

fn time(summary: &Summary) -> Option<Finding> {
    let shares: Vec<&Share> = summary
        .attribution
        .iter()
        .filter(|share| share.percent >= LEAST_PERCENT)
        .collect();
    if shares.iter().all(|share| share.cause == "other-steps") {
        return None;
    }
    let has_commit = shares.iter().any(|share| share.cause == "etcd-commit");
    let clause = |share: &&Share| {
        let cause = match share.cause.as_str() {
            "etcd-commit" => "waiting for etcd's commit",
            "storage" if has_commit => "elsewhere in storage calls",
            "storage" => "in storage calls",
            "webhook" => "in webhooks",
            "write" => "in writes, admission and storage together",
            "get-wait" => "in GETs, before the response was written",
            "response" => "writing the response",
            "queue" => "queued by priority and fairness",
            "auth" => "in authentication and authorization",
            "other-steps" => "in other steps",
            "unmeasured" => "in steps that the log does not time, such as calls to etcd",
            _ => "in nothing that was logged",
        };
        let bound = if share.cause == "webhook" {
            "at most "
        } else {
            ""
        };
        format!("{bound}{:.0}% {cause}", share.percent)
    };
    let slow = duration(summary.totals?.slow_ms);
    let clauses = shares.iter().map(clause).collect::<Vec<_>>().join(", ");
    let mut text =
        format!("Slow operations covered {slow} on the clock. Their time went: {clauses}.");
    if summary
        .problems
        .iter()
        .any(|problem| problem.code == Problem::ClockSkew.code())
    {
        text += " etcd's clock differs from the apiserver's, so its share is understated.";
    } else if matches!(shares.first()?.cause.as_str(), "storage" | "write")
        && summary.totals?.etcd_traces == 0
        && summary.filter.is_none()
    {
        text += " A storage call includes the connection and the apiserver's own work; etcd's log would tell them apart.";
    }
    let of_stall = summary.longest_stall.as_ref().map(|stall| &stall.clients);
    if of_stall.is_some_and(|clients| leaders(clients) != leaders(&summary.clients)) {
        let scope = summary
            .filter
            .as_ref()
            .map_or("the whole log", |_| "all that was kept");
        text += &format!(
            " Over {scope} they hit most: {}.",
            leaders(&summary.clients)
        );
    }
    Some(finding(
        "time",
        text,
        shares.iter().take(2).map(|share| &share.line),
    ))
}

fn etcd(shares: &[Share], incidents: &Digest, is_whole_log: bool) -> Option<Finding> {
    let commit = shares.iter().find(|share| share.cause == "etcd-commit")?;
    let mut text = format!(
        "In etcd, {:.1}% of slow time was raft commit or read-index wait.",
        commit.percent
    );
    if is_whole_log
        && commit.percent >= 50.0
        && incidents.of_kind(IncidentKind::SlowSync).next().is_none()
    {
        text += " The log does not show why: it has no slow fdatasync, which etcd reports only above 1 s.";
    }
    Some(finding("etcd", text, [&commit.line]))
}

fn no_blocks(summary: &Summary, totals: &Totals) -> Option<Finding> {
    let boots = || {
        summary
            .bootstraps
            .iter()
            .flat_map(|bootstrap| &bootstrap.boots)
    };
    let apiserver = boots().rfind(|boot| boot.component == APISERVER);
    if totals.blocks + totals.requests > 0
        || summary.load.is_some()
        || (apiserver.is_none() && totals.etcd_traces + totals.etcd_warnings > 0)
    {
        return None;
    }
    // A node's or an installer's log has none to print.
    if apiserver.is_none() && summary.lead().is_of_startup() {
        return None;
    }
    let minor = apiserver.and_then(|boot| boot.version.split('.').nth(1)?.parse::<u32>().ok());
    let flags = "Kubernetes 1.31 and later print them only with --v=2 or --vmodule=trace=2";
    let text = match minor {
        // Beside a start-up, that no request was slow is not worth a sentence.
        Some(..31) if !summary.clusters.is_empty() => return None,
        Some(31..) => format!(
            "There are no Trace blocks, which does not show that nothing was slow: {flags}."
        ),
        Some(_) => format!(
            "There are no Trace blocks, so no request was logged as taking 500 ms. {flags}."
        ),
        None if boots().any(|boot| boot.component == ETCD) => {
            format!(
                "There are no slow operations: etcd logs those above 100 ms. An apiserver's are Trace blocks; {flags}."
            )
        }
        None => format!(
            "There are no Trace blocks. Either no request took 500 ms, or they are not printed: {flags}."
        ),
    };
    Some(finding(
        "no-blocks",
        text,
        apiserver.map(|boot| &boot.first_line),
    ))
}
