//! Writes results to standard output, and everything else to standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::Status;
use crate::model::harmless::Harmless;
use crate::report::screen::{Screen, USUAL_WIDTH};

/// Sends this crate's diagnostics to standard error, as a command-line tool words them.
pub(super) fn install() {
    let layer = tracing_subscriber::fmt::layer()
        .event_format(Plain)
        .with_ansi(false)
        .log_internal_errors(false)
        .with_writer(io::stderr);
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::registry().with(layer).with(own).init();
}

struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut text = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        }
        .to_owned();
        context.format_fields(Writer::new(&mut text), event)?;
        let width = width_of(io::stderr());
        let wrapped = Screen::new(width.unwrap_or(USUAL_WIDTH), false).paragraph("", &text);
        MESSAGE_ROWS.fetch_add(wrapped.lines().count(), Ordering::Relaxed);
        // In a file, a message stays one line, to be searched for.
        writer.write_str(&if width.is_some() {
            wrapped
        } else {
            text + "\n"
        })
    }
}

static MESSAGE_ROWS: AtomicUsize = AtomicUsize::new(0);

/// How much of a screen the messages since the last call have taken.
pub(super) fn take_rows() -> usize {
    MESSAGE_ROWS.swap(0, Ordering::Relaxed)
}

/// That of standard output.
pub(super) fn screen() -> Screen {
    let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    Screen::new(width_of(io::stdout()).unwrap_or(USUAL_WIDTH), has_colour)
}

fn width_of(stream: impl io::IsTerminal) -> Option<usize> {
    let set = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse::<u16>().ok());
    let own = || {
        terminal_size::terminal_size()
            .filter(|_| stream.is_terminal())
            .map(|(width, _)| width.0)
    };
    set.filter(|columns| *columns > 0)
        .or_else(own)
        .map(usize::from)
}

pub(super) fn error(message: &impl Display) {
    tracing::error!("{}", Harmless(&message.to_string()));
}

pub(super) fn warning(message: &impl Display) {
    tracing::warn!("{}", Harmless(&message.to_string()));
}

pub(super) fn note(message: &impl Display) {
    tracing::info!("{}", Harmless(&message.to_string()));
}

static IS_OUTPUT_CLOSED: AtomicBool = AtomicBool::new(false);

pub(super) fn is_output_closed() -> bool {
    IS_OUTPUT_CLOSED.load(Ordering::Relaxed)
}

/// Writes a result. A reader that has seen enough and closed the pipe is no failure.
pub(super) fn print(result: &impl Display) -> Status {
    let mut stdout = io::BufWriter::new(anstream::AutoStream::always(io::stdout().lock()));
    match write!(stdout, "{result}").and_then(|()| stdout.flush()) {
        Ok(()) => Status::Done,
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
            IS_OUTPUT_CLOSED.store(true, Ordering::Relaxed);
            Status::Done
        }
        Err(cause) => {
            error(&format!("cannot write to standard output: {cause}"));
            Status::Failed
        }
    }
}
