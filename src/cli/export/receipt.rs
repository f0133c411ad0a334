//! What an export ends by saying: what was sent, and how to find it.

use url::Url;

use crate::cli::{Status, messages};
use crate::export::{Delivery, Destination, ExportError};
use crate::input;
use crate::model::order::Order;
use crate::model::span::{Span, Value};
use crate::model::time::{HOUR, MINUTE, Nanos};
use crate::replay::{RUN_ATTRIBUTE, Replayed};
use crate::summary::units::{count, duration, milliseconds, moment, rfc3339};

/// The kinds of span that are worth a link, the likeliest answer first, and how many of each for a run.
const LISTED: [(&str, usize); 7] = [
    ("cluster", 5),
    ("bootstrap", 5),
    ("cause", 3),
    ("stall", 1),
    ("settling", 1),
    ("trace", 1),
    ("request", 1),
];
const MOST_LINKS: usize = 20;
const TEMPO_SEARCHES: Nanos = 2 * MINUTE;
const JAEGER_SEARCHES: Nanos = HOUR;

#[derive(Default)]
pub(super) struct Receipt {
    destination: String,
    is_network: bool,
    ui: Option<Url>,
    traces: u64,
    time_range: Option<(Nanos, Nanos)>,
    listed: Vec<ListedTrace>,
    is_shifted: bool,
    /// Whether some of the input was left unread.
    pub was_stopped: bool,
    /// Why a run has no `Trace` blocks. It is printed only if no other run has any.
    no_blocks: Option<String>,
    has_blocks: bool,
}

/// A span whose link may be printed.
struct ListedTrace {
    run: Option<String>,
    /// Its place in `LISTED`.
    kind: usize,
    /// Of one kind, those that failed or have a cause come first, and then the longest.
    weight: (bool, Nanos),
    start: Nanos,
    text: String,
    path: String,
}

impl Receipt {
    pub fn new(destination: &Destination, ui: Option<Url>, is_shifted: bool) -> Receipt {
        Receipt {
            destination: destination.to_string(),
            is_network: matches!(destination, Destination::Network(_)),
            ui,
            is_shifted,
            ..Receipt::default()
        }
    }

    pub fn add(&mut self, span: &Span<'_>) {
        if span.parent.is_none() {
            self.traces += 1;
            let (start, end) = self.time_range.get_or_insert((span.start, span.end));
            (*start, *end) = (span.start.min(*start), span.end.max(*end));
        }
        let attribute = |wanted| {
            span.attributes.iter().find_map(|(key, value)| match value {
                Value::Text(text) if *key == wanted => Some(text.as_ref()),
                _ => None,
            })
        };
        let name = attribute("retrace.kind");
        let Some(kind) = LISTED
            .iter()
            .position(|(listed, _)| Some(*listed) == name)
            .filter(|_| name != Some("settling") || !span.events.is_empty())
            .filter(|_| name != Some("cause") || span.parent.is_none())
        else {
            return;
        };
        let run = span
            .resource
            .0
            .iter()
            .find(|(key, _)| key == RUN_ATTRIBUTE)
            .map(|(_, name)| name);
        let is_timed = kind < 3;
        let weight = (
            attribute("retrace.cause").is_some() && is_timed
                || attribute("retrace.outcome") == Some("failed"),
            span.end - span.start,
        );
        let alike = self
            .listed
            .iter()
            .enumerate()
            .filter(|(_, one)| one.kind == kind && one.run.as_ref() == run);
        match alike
            .clone()
            .min_by_key(|(_, one)| one.weight)
            .filter(|_| alike.count() == LISTED[kind].1)
        {
            Some((_, lightest)) if lightest.weight >= weight => return,
            Some((index, _)) => _ = self.listed.swap_remove(index),
            None if self.listed.len() >= 8 * MOST_LINKS => return,
            None => {}
        }
        let told = [attribute("retrace.outcome"), attribute("retrace.cause")]
            .into_iter()
            .flatten()
            .map(|word| format!(", {word}"));
        // Jaeger scrolls to the span that `uiFind` names.
        let inside = span
            .parent
            .filter(|_| self.ui.is_some())
            .map(|_| format!("?uiFind={}", const_hex::encode(span.id.span_id)));
        self.listed.push(ListedTrace {
            run: run.cloned(),
            kind,
            weight,
            start: span.start,
            text: format!(
                "{}, {}{}",
                span.name,
                duration(milliseconds(weight.1)),
                String::from_iter(told)
            ),
            path: const_hex::encode(span.id.trace_id) + &inside.unwrap_or_default(),
        });
    }

    pub fn add_replay(&mut self, replayed: &Replayed) {
        self.was_stopped |= replayed.accounts.was_stopped;
        // Logs of several runs, given together, are told apart by their files.
        let bootstraps = replayed
            .summary
            .bootstraps
            .iter()
            .filter(|_| replayed.accounts.periods.len() > 1);
        for one in bootstraps {
            let is_it = |trace: &&mut ListedTrace| {
                trace.kind == 1 && milliseconds(trace.weight.1) == one.duration_ms
            };
            if let Some(trace) = self.listed.iter_mut().find(is_it) {
                trace.text += &format!(
                    " [{}]",
                    one.boots[0]
                        .first_line
                        .rsplit('/')
                        .next()
                        .unwrap_or_default()
                );
            }
        }
        let no_blocks = replayed
            .summary
            .verdict
            .iter()
            .find(|finding| finding.topic == "no-blocks");
        match no_blocks {
            None => self.has_blocks = true,
            Some(finding) if replayed.has_records() => {
                self.no_blocks.get_or_insert_with(|| finding.text.clone());
            }
            Some(_) => {}
        }
    }

    pub fn print(mut self, delivery: &Delivery) -> Status {
        if (delivery.error.as_ref()).is_some_and(ExportError::is_closed_pipe) {
            return Status::Done;
        }
        for message in &delivery.messages {
            messages::warning(&format!("the server says: {message}"));
        }
        delivery.error.iter().for_each(messages::error);
        if delivery.error.is_some() || delivery.rejected + delivery.unsent > 0 {
            let (accepted, rejected) = (delivery.accepted, delivery.rejected);
            let unsent = delivery.unsent;
            let rest = if self.was_stopped {
                ", and the rest of the input was not read"
            } else {
                ""
            };
            messages::error(&format!(
                "not every span arrived: {accepted} accepted, {rejected} rejected, {unsent} not sent{rest}"
            ));
            return Status::Failed;
        }
        self.listed
            .order_by_key(|trace| (!trace.weight.0, trace.kind, trace.run.clone(), trace.start));
        // A single request is the answer only where there is no other.
        if self.listed.first().is_some_and(|first| first.kind < 4) {
            self.listed.retain(|trace| trace.kind < 5);
        }
        self.listed.truncate(MOST_LINKS);
        self.print_success(delivery.accepted);
        Status::Done
    }

    fn print_success(&self, spans: u64) {
        let shown = |time| moment(&rfc3339(time));
        let verb = if self.is_network { "Sent" } else { "Wrote" };
        let mut sent = format!(
            "{verb} {} in {} to {}",
            count(spans, "span"),
            count(self.traces, "trace"),
            self.destination
        );
        if let Some((start, end)) = self.time_range {
            sent += &format!(", from {} to {}", shown(start), shown(end));
        }
        messages::note(&format!("{sent}."));
        let link = (self.ui.as_ref()).map(|ui| ui.as_str().trim_end_matches('/'));
        let link = link.map_or(String::new(), |ui| format!("{ui}/trace/"));
        for trace in &self.listed {
            let run = trace
                .run
                .as_ref()
                .map_or(String::new(), |name| format!("{name}: "));
            messages::note(&format!(
                "  {link}{}  {run}{}, at {}",
                trace.path,
                trace.text,
                shown(trace.start)
            ));
        }
        if let Some(text) = self.no_blocks.as_ref().filter(|_| !self.has_blocks) {
            messages::note(&format!("note: {text}"));
        }
        let age = self.time_range.map_or(0, |(start, _)| input::now() - start);
        if self.is_network && age > TEMPO_SEARCHES {
            let hidden = if age > JAEGER_SEARCHES {
                "Jaeger's default search (1 hour) and Tempo's (2 minutes)"
            } else {
                "Tempo's search (2 minutes)"
            };
            let open = if self.listed.is_empty() {
                "Search that time range"
            } else {
                "Open traces by id"
            };
            let remedy = if self.is_shifted {
                ""
            } else {
                ", or send again with --shift-to-now"
            };
            let age = duration(milliseconds(age));
            messages::note(&format!(
                "note: The oldest spans are {age} old, beyond {hidden}. {open}{remedy}."
            ));
        }
    }
}
