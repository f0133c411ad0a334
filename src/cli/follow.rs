//! `follow`: the spans of live logs, as they appear.

mod rate_limit;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::rate_limit::RateLimit;
use super::destination::{DestinationArgs, parse_duration};
use super::inputs::ReadingArgs;
use super::overwrite;
use super::resource::environment_resource;
use super::{Status, messages};
use crate::export::{Destination, ExportError, FileMode, RetryLimit};
use crate::follow::{self, FinalCounts, Settings};
use crate::{Error, Layout};

const LONGEST_DRAIN: Duration = Duration::from_secs(24 * 3600);

/// Follow live logs, and send their spans as they appear
#[derive(Debug, clap::Args)]
#[command(
    after_help = "\
Examples:
  kube-retrace follow --checkpoint /var/lib/kube-retrace/checkpoint /var/log/pods
  kube-retrace follow --output - 'logs/*.log'
  kubectl logs -f -n kube-system kube-apiserver-cp-1 | kube-retrace follow -",
    mut_arg("retry_for", |flag| flag.help("How long to retry one request: 0, 30s, 5m or forever [default: forever]"))
)]
pub(super) struct FollowArgs {
    /// Log files, folders or quoted globs, which need not exist yet; - is standard input. In
    /// /var/log/pods only the control plane, kube-proxy, DNS and the pod network are followed
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Keep progress in this file, and go on from it [default: start at the oldest byte]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    /// Serve /healthz and /metrics on this address, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,

    /// Send no spans, and only serve the metrics
    #[arg(long, requires = "listen", conflicts_with_all = ["endpoint", "output"])]
    metrics_only: bool,

    /// How long to go on delivering after SIGTERM or Ctrl-C
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = parse_drain)]
    drain_for: Duration,

    /// Format of the follower's own log, on standard error
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t)]
    log_format: LogFormat,

    #[command(flatten)]
    reading: ReadingArgs,

    #[command(flatten)]
    destination: DestinationArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Only this crate's events are logged: those of the HTTP libraries may hold header values.
pub(super) fn install_log(args: &FollowArgs) {
    let layer = tracing_subscriber::fmt::layer()
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(io::stderr);
    let layer = match args.log_format {
        LogFormat::Text => layer.boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let registry = tracing_subscriber::registry().with(layer).with(own);
    registry.with(RateLimit::default()).init();
}

pub(super) fn run(args: &FollowArgs) -> anyhow::Result<Status> {
    ensure!(
        args.checkpoint.is_none() || !args.paths.iter().any(|path| follow::is_pipe(path)),
        "--checkpoint needs files: a pipe cannot be read again"
    );
    let mut replay = args.reading.replay(&args.paths)?;
    (replay.layout, replay.resource) = (Layout::Requests, environment_resource());
    let mut destination = match args.metrics_only {
        true => Destination::Nowhere,
        false => args.destination.resolve()?,
    };
    let mut output = None;
    match &mut destination {
        Destination::File(path, mode) => {
            overwrite::check_output(path, &args.paths)?;
            output = Some(path.as_path());
            *mode = match args.checkpoint {
                Some(_) => FileMode::Append,
                None => FileMode::Truncate,
            };
        }
        Destination::Network(network) if network.retry_limit == RetryLimit::default() => {
            network.retry_limit = RetryLimit::Forever;
        }
        _ => {}
    }
    if let Some(checkpoint) = &args.checkpoint {
        overwrite::check_checkpoint(checkpoint, &args.paths, output)?;
    }
    let outcome = follow::run(Settings {
        replay,
        destination,
        checkpoint: args.checkpoint.clone(),
        listen: args.listen,
        drain: args.drain_for,
    });
    Ok(match outcome {
        Ok(outcome) => conclude(&outcome, args.reading.strict),
        Err(error) => {
            messages::error(&format!("{error:#}"));
            Status::Failed
        }
    })
}

fn conclude(outcome: &FinalCounts, strict: bool) -> Status {
    let delivery = &outcome.delivery;
    if (delivery.error.as_ref()).is_some_and(ExportError::is_closed_pipe) {
        return Status::Done;
    }
    delivery.error.iter().for_each(messages::error);
    let was_empty = outcome.has_ended && outcome.records == 0;
    if was_empty {
        messages::error(&Error::NoRecords);
    }
    tracing::info!(
        records = outcome.records,
        gaps = outcome.gaps,
        spans_sent = delivery.accepted,
        spans_rejected = delivery.rejected,
        spans_unsent = delivery.unsent,
        "stopped"
    );
    let is_undelivered = delivery.error.is_some() || delivery.rejected > 0;
    if is_undelivered || was_empty || (strict && outcome.has_damage) {
        Status::Failed
    } else {
        Status::Done
    }
}

fn parse_drain(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text)
        .filter(|duration| *duration <= LONGEST_DRAIN)
        .ok_or("expected a duration such as 10s or 2m, of at most 24h")
}
