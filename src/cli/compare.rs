//! `compare`: boots side by side, and a gate on the time to ready.

use std::ops::ControlFlow;
use std::path::PathBuf;

use super::caveats::Caveats;
use super::inputs::ReadingArgs;
use super::progress::while_reading;
use super::{Status, messages};
use crate::Replay;
use crate::compare::{Comparison, Decision, Gated, Input, saved};
use crate::report::input_name;
use crate::summary::proto::Summary;

/// Set runs side by side, and name what got slower
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kube-retrace compare last-week/ today/
  kube-retrace compare --format markdown --max-regression 25 baseline.json kind-logs/
  kube-retrace compare --gate nodes --max-regression 25 baseline.json kind-logs/

Exit status with --max-regression: 0 passed, 3 slower or a boot failed, 1 the logs cannot tell.")]
pub(super) struct CompareArgs {
    /// The run to measure against: a log, a folder, an archive, or the output of `show --format json`
    baseline: PathBuf,

    /// The other runs, one for each PATH; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Exit 3 if the time to ready grew by more than this, or a boot failed
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    max_regression: Option<f64>,

    /// What --max-regression limits: the time until the `api` is ready, all `nodes` are Ready, or `dns` runs [default: api]
    #[arg(long, value_enum, hide_possible_values = true)]
    gate: Option<GateArg>,

    /// Accepted as by every command. Here each PATH is a cluster of its own anyway
    #[arg(long, hide = true)]
    separate: bool,

    #[command(flatten)]
    reading: ReadingArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum GateArg {
    /// From the start of the control plane until its API was ready
    Api,
    /// From the start of the start-up until every node was Ready
    Nodes,
    /// From the start of the start-up until DNS was running
    Dns,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage of 0 or more, such as 25")
}

pub(super) fn run(args: &CompareArgs) -> anyhow::Result<Status> {
    let mut caveats = Caveats::new(args.reading.strict);
    let mut status = Status::Done;
    let mut inputs = Vec::new();
    for path in std::iter::once(&args.baseline).chain(&args.paths) {
        let replay = args.reading.replay(std::slice::from_ref(path))?;
        let name = path.display().to_string();
        let (summary, read) = load(&replay, input_name(&name), &mut caveats);
        status = status.max(read);
        inputs.push(Input {
            path: name,
            summary,
        });
    }
    if inputs.iter().all(|input| input.summary.is_none()) {
        return Ok(status);
    }
    check_filters(&inputs)?;
    if args.gate.is_some() && args.max_regression.is_none() {
        messages::warning(&"--gate gates nothing without --max-regression PERCENT");
    }
    let gated = match args.gate {
        None | Some(GateArg::Api) => Gated::Api,
        Some(GateArg::Nodes) => Gated::Nodes,
        Some(GateArg::Dns) => Gated::Dns,
    };
    let comparison = Comparison::new(&inputs, args.max_regression, gated);
    status = status.max(messages::print(&match args.format {
        Format::Text => comparison.to_text(),
        Format::Json => comparison.to_json() + "\n",
        Format::Markdown => comparison.to_markdown(),
    }));
    if let Some(gate) = &comparison.gate {
        // Standard output often goes to a file, and the job's log must still say why it stopped.
        gate.reasons.iter().for_each(messages::error);
        status = status.max(match gate.decision {
            Decision::Passed => Status::Done,
            Decision::Undecided => Status::Failed,
            Decision::Failed => Status::Regression,
        });
    }
    Ok(status)
}

/// Counts of what different filters kept would show changes that never were.
fn check_filters(inputs: &[Input]) -> anyhow::Result<()> {
    let mut filters = inputs.iter().filter_map(|input| {
        Some((
            input_name(&input.path),
            input.summary.as_ref()?.filter.clone().unwrap_or_default(),
        ))
    });
    let Some(first) = filters.next() else {
        return Ok(());
    };
    let Some(other) = filters.find(|(_, filter)| !filter.is_same(&first.1)) else {
        return Ok(());
    };
    let [first, other] = [first, other].map(|(name, filter)| match filter.flags().as_str() {
        "" => format!("{name} has none"),
        flags => format!("{name} has {flags}"),
    });
    anyhow::bail!(
        "the filters differ: {first}, and {other}. Save each run with `show --format json` and the same filters"
    )
}

/// The summary of one run, saved or made now.
fn load(replay: &Replay, name: &str, caveats: &mut Caveats) -> (Option<Summary>, Status) {
    let mut plan = replay.plan();
    let Some(text) = plan.take_summary() else {
        let replayed = while_reading(
            plan,
            || ControlFlow::Continue(()),
            |plan, progress| replay.summarise(plan, progress),
        );
        let status = caveats.report(&replayed);
        return (replayed.has_records().then_some(replayed.summary), status);
    };
    plan.failures.iter().for_each(messages::error);
    match text.map_err(Into::into).and_then(saved::read) {
        Ok(summary) if plan.failures.is_empty() => (Some(summary), Status::Done),
        Ok(_) => (None, Status::Failed),
        Err(error) => {
            messages::error(&format!("{name}: {error}"));
            (None, Status::Failed)
        }
    }
}
