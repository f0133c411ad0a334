//! What an export ends by saying: what was sent, and how to find it.

use url::Url;

use crate::cli::{Status, messages};
use crate::export::{Delivery, Destination, ExportError};
use crate::input;
use crate::model::span::{Span, Value};
use crate::model::time::{HOUR, MINUTE, Nanos};
use crate::replay::{RUN_ATTRIBUTE, Replayed};
use crate::summary::units::{count, duration, milliseconds, moment, rfc3339};

const LISTED_TRACES: usize = 20;
const TEMPO_SEARCHES: Nanos = 2 * MINUTE;
const JAEGER_SEARCHES: Nanos = HOUR;

pub(super) struct Receipt {
    destination: String,
    is_network: bool,
    ui: Option<Url>,
    traces: u64,
    time_range: Option<(Nanos, Nanos)>,
    landmarks: Vec<Landmark>,
    is_shifted: bool,
    /// Whether some of the input was left unread.
    pub was_stopped: bool,
    /// Why a run has no blocks. It is said only if none has any.
    no_blocks: Option<String>,
    has_blocks: bool,
}

/// A cluster, bootstrap or settling trace.
struct Landmark {
    kind: String,
    start: Nanos,
    id: String,
    run: Option<String>,
}

impl Receipt {
    pub fn new(destination: &Destination, ui: Option<Url>, is_shifted: bool) -> Receipt {
        Receipt {
            destination: destination.to_string(),
            is_network: destination.is_network(),
            ui,
            traces: 0,
            time_range: None,
            landmarks: Vec::new(),
            is_shifted,
            was_stopped: false,
            no_blocks: None,
            has_blocks: false,
        }
    }

    pub fn add(&mut self, span: &Span<'_>) {
        if span.parent.is_some() {
            return;
        }
        self.traces += 1;
        let (start, end) = self.time_range.get_or_insert((span.start, span.end));
        (*start, *end) = (span.start.min(*start), span.end.max(*end));
        if let Some((_, Value::Text(kind))) = span.attributes.first()
            && matches!(kind.as_ref(), "cluster" | "bootstrap" | "settling")
            && self.landmarks.len() < LISTED_TRACES
        {
            let run = span.resource.0.iter().find(|(key, _)| key == RUN_ATTRIBUTE);
            self.landmarks.push(Landmark {
                kind: kind.to_string(),
                start: span.start,
                id: const_hex::encode(span.id.trace_id),
                run: run.map(|(_, name)| name.clone()),
            });
        }
    }

    pub fn add_replay(&mut self, replayed: &Replayed) {
        self.was_stopped |= replayed.accounts.was_stopped;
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
            let Delivery {
                accepted,
                rejected,
                unsent,
                ..
            } = delivery;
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
        // A start-up closes after its bootstrap has settled, but it is the trace to open first.
        (self.landmarks).sort_by_key(|landmark| (landmark.run.clone(), landmark.start));
        self.print_success(delivery.accepted);
        Status::Done
    }

    fn print_success(&self, spans: u64) {
        let verb = if self.is_network { "Sent" } else { "Wrote" };
        let mut sent = format!(
            "{verb} {} in {} to {}",
            count(spans, "span"),
            count(self.traces, "trace"),
            self.destination
        );
        if let Some((start, end)) = self.time_range {
            sent += &format!(
                ", from {} to {}",
                moment(&rfc3339(start)),
                moment(&rfc3339(end))
            );
        }
        messages::note(&format!("{sent}."));
        for Landmark {
            kind,
            start,
            id,
            run,
        } in &self.landmarks
        {
            let run = run
                .as_ref()
                .map(|name| format!("  {name}"))
                .unwrap_or_default();
            let link = self
                .ui
                .as_ref()
                .map(|ui| format!("{}/trace/{id}", ui.as_str().trim_end_matches('/')));
            messages::note(&format!(
                "  {kind:9}  {}  {}{run}",
                moment(&rfc3339(*start)),
                link.as_ref().unwrap_or(id)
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
            let remedy = if self.is_shifted {
                ""
            } else {
                ", or send again with --shift-to-now"
            };
            let age = duration(milliseconds(age));
            messages::note(&format!(
                "note: The oldest spans are {age} old, beyond {hidden}. Open traces by id{remedy}."
            ));
        }
    }
}
