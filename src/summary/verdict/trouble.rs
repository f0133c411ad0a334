//! What the incidents show: the disk, elections, an unreachable etcd, webhooks and fatal errors.

use super::finding;
use crate::model::cause::{Diagnosis, Stop};
use crate::model::finding::IncidentKind;
use crate::model::order::Order;
use crate::model::span::Value;
use crate::model::time::{Nanos, SECOND};
use crate::summary::incidents::{Digest, IncidentGroup, is_wait_for_installer};
use crate::summary::proto::{Failure, Finding, Summary};
use crate::summary::units::{count, duration, milliseconds};

const WEBHOOKS: usize = 3;
/// A healthy apiserver dials in vain for up to this long, while etcd starts beside it.
const ETCD_STARTS: Nanos = 3 * SECOND;

pub(super) fn findings(
    incidents: &Digest,
    diagnosis: &Diagnosis,
    summary: &Summary,
) -> Vec<Finding> {
    let startup = summary.lead().startup;
    let failure = startup.and_then(|startup| startup.failure.as_ref());
    let stops = &diagnosis.stops;
    let is_more_than_a_moment = |row: &&IncidentGroup| {
        let is_refusal = row.example.error.as_deref() == Some("connection refused");
        !is_refusal
            || !diagnosis.causes.is_empty()
            || row.example.end - row.example.start >= ETCD_STARTS
    };
    let is_no_stop = |row: &&IncidentGroup| {
        let (start, end) = (row.example.start, row.example.end);
        !stops
            .iter()
            .any(|stop| stop.time <= start && end <= stop.until)
    };
    let mut verdict = Vec::new();
    verdict.extend(incidents.of_kind(IncidentKind::SlowSync).map(disk));
    verdict.extend(incidents.of_kind(IncidentKind::Election).map(election));
    verdict.extend(
        incidents
            .of_kind(IncidentKind::EtcdUnreachable)
            .filter(is_no_stop)
            .filter(is_more_than_a_moment)
            .map(unreachable),
    );
    let mut webhooks: Vec<&IncidentGroup> = incidents.of_kind(IncidentKind::Webhook).collect();
    webhooks.order_by_key(|row| std::cmp::Reverse(row.count));
    webhooks.truncate(WEBHOOKS);
    let untold = incidents.webhook_calls - webhooks.iter().map(|row| row.count).sum::<u64>();
    verdict.extend(webhooks.into_iter().map(webhook));
    if untold > 0 {
        let text = format!("{} failed.", count(untold, "more webhook call"));
        verdict.push(finding("webhook", text, None::<&str>));
    }
    verdict.extend(
        incidents
            .of_kind(IncidentKind::Exit)
            .filter(is_no_stop)
            .filter(|row| !failure.is_some_and(|failure| is_told(row, failure)))
            .filter(|row| !repeats_failed_boots(row, summary))
            .filter(|row| !(startup.is_some() && is_wait_for_installer(&row.example)))
            .map(exit),
    );
    // A stop is worth a sentence where it accounts for errors.
    let mut errors = incidents
        .of_kind(IncidentKind::EtcdUnreachable)
        .chain(incidents.of_kind(IncidentKind::Exit));
    let has_aftermath = errors.any(|row| !is_no_stop(&row));
    let standing = stops
        .iter()
        .filter(|stop| has_aftermath && !stop.has_restarted);
    verdict.extend(standing.min_by_key(|stop| stop.time).map(stop));
    verdict
}

/// Whether a start-up's failure quotes these last words, and counts every exit.
fn is_told(exits: &IncidentGroup, failure: &Failure) -> bool {
    exits.example.error.as_deref() == Some(&failure.error) && exits.count <= failure.attempts
}

/// Go prints a panic again after the logger has, when the boot has already ended.
fn repeats_failed_boots(exits: &IncidentGroup, summary: &Summary) -> bool {
    let words = exits.example.error.as_deref();
    let boots = summary.bootstraps.iter().flat_map(|one| &one.boots);
    (words.and_then(|words| words.strip_prefix("panic: "))).is_some_and(|words| {
        boots.filter(|boot| boot.error.starts_with(words)).count() as u64 >= exits.count
    })
}

fn stop(stop: &Stop) -> Finding {
    let text = format!(
        "{} was told to stop. The errors that follow are part of that stop.",
        stop.who.called
    );
    finding("stop", text, [&stop.position])
}

fn length(row: &IncidentGroup) -> String {
    duration(milliseconds(row.example.end - row.example.start))
}

fn cited(topic: &str, text: String, row: &IncidentGroup) -> Finding {
    finding(topic, text, [&row.example.position])
}

fn disk(row: &IncidentGroup) -> Finding {
    let calls = count(row.count, "slow fdatasync call");
    cited(
        "disk",
        format!(
            "etcd waited for its disk: it logged {calls}, the longest of {}.",
            length(row)
        ),
        row,
    )
}

fn election(row: &IncidentGroup) -> Finding {
    cited(
        "election",
        format!(
            "etcd held {} after it had started.",
            count(row.count, "leader election")
        ),
        row,
    )
}

fn unreachable(row: &IncidentGroup) -> Finding {
    let (example, service) = (&row.example, &row.example.process.service);
    let text = format!(
        "{service} could not reach an etcd member: {}{}",
        count(row.count, "failed attempt"),
        if example.count > 1 {
            format!(", for up to {} in a row", length(row))
        } else {
            String::new()
        }
    );
    cited(
        "etcd",
        format!(
            "{text} ({}).",
            example.error.as_deref().unwrap_or(&example.name)
        ),
        row,
    )
}

fn webhook(row: &IncidentGroup) -> Finding {
    let failed_open = row
        .example
        .attributes
        .contains(&("retrace.webhook.failed", Value::from("open")));
    let effect = if failed_open {
        "open, so the requests went ahead without it"
    } else {
        "closed, so the requests were refused"
    };
    let error = row.example.error.as_deref().unwrap_or_default();
    let cause = error.rsplit(": ").next().unwrap_or(error);
    let (name, calls) = (&row.example.name, count(row.count, "call"));
    let bound = if row.uncounted > 0 { "At least " } else { "" };
    cited(
        "webhook",
        format!("{bound}{calls} to {name} failed {effect} ({cause})."),
        row,
    )
}

fn exit(row: &IncidentGroup) -> Finding {
    let (service, words) = (
        &row.example.process.service,
        row.example.error.as_deref().unwrap_or_default(),
    );
    cited(
        "fatal",
        format!(
            "{} outside a boot, such as {service}'s \"{words}\".",
            count(row.count, "fatal error")
        ),
        row,
    )
}
