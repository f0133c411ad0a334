//! `compare`: runs side by side, and a gate on their start-ups.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::caveats::Caveats;
use super::inputs::{ReadingArgs, runs};
use super::progress::while_reading;
use super::{Status, messages};
use crate::Replay;
use crate::compare::{Comparison, Decision, Gated, Input, Limits, saved};
use crate::report::input_name;
use crate::summary::proto::Summary;

/// Set runs side by side, and name what got slower
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kube-retrace compare last-week/ today/
  kube-retrace compare --format markdown --max-regression 25 baseline.json kind-logs/
  kube-retrace compare --gate cert-manager --max-time 3m kind-logs/
  kube-retrace compare runs/

Exit status with a limit: 0 passed, 3 slower, failed or short of nodes, 1 the logs cannot tell.")]
pub(super) struct CompareArgs {
    /// The run to measure against: a log, a folder, an archive, or the output of `show --format json`.
    /// A folder that is given alone is a folder of runs
    #[arg(required_unless_present = "runs_in")]
    baseline: Option<PathBuf>,

    /// The other runs, one for each PATH or saved summary; - is standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Take every entry of FOLDER as a further PATH
    #[arg(long, value_name = "FOLDER")]
    runs_in: Option<PathBuf>,

    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Exit 3 if the gated time grew by more than this, the start-up failed, or fewer nodes were Ready
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    max_regression: Option<f64>,

    /// Exit 3 if the gated time is longer than this, such as 90s. Without --max-regression, every run is held to it
    #[arg(long, value_name = "DURATION", value_parser = budget)]
    max_time: Option<f64>,

    /// The time to limit: until the `api` is ready, all `nodes` are Ready, `dns` runs, or a milestone or add-on of that name [default: the furthest of the first three that the baseline reached]
    #[arg(long, value_name = "WHAT")]
    gate: Option<String>,

    /// Take the first N runs as the baseline, and their median as its time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    baselines: u16,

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

fn budget(text: &str) -> Result<f64, &'static str> {
    let length = crate::model::duration::length(text).filter(|length| *length > 0);
    length
        .map(crate::summary::units::milliseconds)
        .ok_or("expected a duration, such as 90s or 2m30s")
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
    let mut paths: Vec<PathBuf> = args.baseline.iter().chain(&args.paths).cloned().collect();
    // A budget needs no second run, so there a folder is one run.
    let is_budget = args.max_time.is_some() && args.max_regression.is_none();
    let is_alone = paths.len() == 1 && args.runs_in.is_none() && !is_budget;
    let lone_folder = paths.pop_if(|path| is_alone && path.is_dir());
    if let Some(folder) = args.runs_in.as_ref().or(lone_folder.as_ref()) {
        let entries = runs::entries(folder);
        paths.extend(
            entries.with_context(|| format!("cannot take runs from {}", folder.display()))?,
        );
    }
    let mut inputs = Vec::new();
    for path in &paths {
        let replay = args.reading.replay(std::slice::from_ref(path))?;
        let name = path.display().to_string();
        let (summaries, read) = load(&replay, input_name(&name), &mut caveats);
        status = status.max(read);
        if summaries.len() < 2 {
            inputs.push(Input::new(name, summaries.into_iter().next()));
            continue;
        }
        for (number, summary) in (1..).zip(summaries) {
            let own = match summary.inputs.as_slice() {
                [only] => only.clone(),
                _ => format!("{name}:{number}"),
            };
            inputs.push(Input::new(own, Some(summary)));
        }
    }
    if inputs.iter().all(|input| input.summary.is_none()) {
        return Ok(status);
    }
    let baselines = usize::from(args.baselines);
    ensure!(
        inputs.len() > 1 || is_budget,
        "there is only one run; give a baseline and at least one more"
    );
    ensure!(
        inputs.len() > baselines || is_budget,
        "all {} runs would be the baseline; give at least one more",
        inputs.len()
    );
    check_filters(&inputs)?;
    if args.gate.is_some() && args.max_regression.or(args.max_time).is_none() {
        messages::warning(
            &"--gate gates nothing without --max-regression PERCENT or --max-time DURATION",
        );
    }
    let limits = Limits {
        gated: args.gate.as_deref().map(|gate| match gate {
            "api" => Gated::Api,
            "nodes" => Gated::Nodes,
            "dns" => Gated::Dns,
            name => Gated::Milestone(name),
        }),
        max_regression_percent: args.max_regression,
        max_time_ms: args.max_time,
        baselines,
    };
    let comparison =
        Comparison::new(&inputs, limits).map_err(|unknown| anyhow::anyhow!("{unknown}"))?;
    // A job that has lost its baseline must not pass by setting its workers against its control plane.
    let has_passed =
        (comparison.gate.as_ref()).is_some_and(|gate| gate.decision == Decision::Passed);
    let are_alike = inputs
        .iter()
        .all(|one| one.has_apiserver() == inputs[0].has_apiserver());
    if let Some(folder) = lone_folder.filter(|_| has_passed && !are_alike) {
        anyhow::bail!(
            "{} may be one run, since only some of its entries have an apiserver; give a baseline, or use --runs-in",
            folder.display()
        );
    }
    status = status.max(messages::print(&match args.format {
        Format::Text => comparison.to_text(messages::screen()),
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

/// The summaries that one path holds, or the one that its logs give. Empty if it cannot be read.
fn load(replay: &Replay, name: &str, caveats: &mut Caveats) -> (Vec<Summary>, Status) {
    let mut plan = replay.plan();
    let Some(text) = plan.take_summary() else {
        let replayed = while_reading(
            plan,
            || ControlFlow::Continue(()),
            |plan, progress| replay.summarise(plan, progress),
        );
        let status = caveats.report(&replayed);
        let summary = replayed.has_records().then_some(replayed.summary);
        return (Vec::from_iter(summary), status);
    };
    plan.failures.iter().for_each(messages::error);
    match text.map_err(Into::into).and_then(saved::read) {
        Ok(summaries) if plan.failures.is_empty() => (summaries, Status::Done),
        Ok(_) => (Vec::new(), Status::Failed),
        Err(error) => {
            messages::error(&format!("{name}: {error}"));
            (Vec::new(), Status::Failed)
        }
    }
}
