//! `show`: where the time went, with no back end.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use super::caveats::Caveats;
use super::inputs::InputArgs;
use super::{Status, filter, fleet, messages};
use crate::model::harmless::{Harmless, fence};
use crate::model::order::Order;
use crate::replay::Replayed;
use crate::report::citation::CITATION;
use crate::report::screen::{Screen, USUAL_WIDTH};
use crate::report::short::{MORE, ROWS};
use crate::report::text::Page;
use crate::report::warnings;
use crate::summary::health::{HEALTHY, TROUBLED};
use crate::{Replay, Summary};

/// Say what happened and why, and where the time went
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kube-retrace show apiserver.log etcd.log
  kubectl -n kube-system logs kube-apiserver-cp-1 | kube-retrace show -
  kube-retrace show --since 14:05 --until 14:10 --client kubelet logs/
  kube-retrace show --format json kind-logs/ > baseline.json")]
pub(super) struct ShowArgs {
    /// What to print. Markdown is for a bug report. JSON is one line for each cluster, in the schema of proto/summary.proto
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Print every finding, chart and slow request, and not one screen
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

pub(super) fn run(args: &ShowArgs) -> anyhow::Result<Status> {
    let mut replays = args.input.replays()?;
    let _copies = args.input.filter.apply(&mut replays)?;
    let mut caveats = Caveats::new(args.input.reading.strict);
    let (mut status, mut by_cause) = (Status::Done, BTreeMap::new());
    let report = |replay: &Replay, replayed: Replayed| {
        status = status.max(caveats.report(&replayed));
        // The summary also says that the filters kept nothing, but nobody sees that in a file.
        let is_empty = (replayed.summary.filter.as_ref()).is_some_and(|kept| kept.kept_nothing);
        if is_empty && !io::stdout().is_terminal() {
            filter::report(replay, &replayed);
        }
        if replayed.has_records() {
            let root = replayed.summary.causes.first();
            let root = root.map_or("no cause", |cause| &cause.id);
            *by_cause.entry(root.to_owned()).or_default() += 1;
            let name = replay.run_name.as_deref();
            status = status.max(messages::print(&match args.format {
                Format::Json => Summary::new(replayed.summary, replayed.accounts).to_json() + "\n",
                Format::Markdown => markdown(replayed, name, args.verbose),
                Format::Text => text(&replayed, name, args.verbose),
            }));
        }
    };
    fleet::replay_all(
        &replays,
        Replay::summarise,
        messages::is_output_closed,
        report,
    );
    if replays.len() > 1 && matches!(args.format, Format::Text) && !messages::is_output_closed() {
        status = status.max(messages::print(&cause_table(by_cause)));
    }
    Ok(status)
}

fn text(replayed: &Replayed, name: Option<&str>, is_verbose: bool) -> String {
    let screen = messages::screen();
    let page = Page::new(&replayed.summary, screen, is_verbose);
    // The notes on standard error share the screen. A narrow one has more rows of the same words.
    let rows =
        (ROWS - messages::take_rows().min(ROWS / 3)) * USUAL_WIDTH / screen.width.min(USUAL_WIDTH);
    let text = if is_verbose {
        page.verbose()
    } else {
        page.short(rows, MORE)
    };
    match name {
        Some(name) => format!(
            "{}{text}\n",
            screen.paragraph("", &format!("== {} ==", Harmless(name)))
        ),
        None => text,
    }
}

/// The text is a block of code, since it quotes the logs, and a forge makes links of `@name` and `#12`.
fn markdown(
    Replayed { mut summary, .. }: Replayed,
    name: Option<&str>,
    is_verbose: bool,
) -> String {
    summary.shorten_paths();
    let screen = Screen::default();
    let page = Page::new(&summary, screen, is_verbose);
    let mut text = name
        .map(|name| screen.paragraph("Run: ", &Harmless(name).to_string()))
        .unwrap_or_default();
    text += &if is_verbose {
        page.verbose()
    } else {
        page.short(ROWS, "`kube-retrace --verbose` on these logs shows more.")
    };
    for caveat in warnings(&summary, CITATION) {
        text += &screen.paragraph("Note: ", &Harmless(&caveat).to_string());
    }
    let fence = fence(&text, 3);
    let state = match summary.health.as_str() {
        HEALTHY => "the logs show a healthy cluster",
        TROUBLED => "the logs show trouble",
        _ => "the logs do not show whether the cluster is healthy",
    };
    format!(
        "**kube-retrace {}: {state}**\n\n{fence}text\n{text}{fence}\n\n",
        env!("CARGO_PKG_VERSION")
    )
}

fn cause_table(runs_by_cause: BTreeMap<String, u64>) -> String {
    let mut rows = Vec::from_iter(runs_by_cause);
    rows.order_by_key(|(_, runs)| Reverse(*runs));
    let heading = (!rows.is_empty()).then(|| "Runs by root cause\n".to_owned());
    let rows = rows.iter().map(|(id, runs)| format!("{runs:>6}  {id}\n"));
    heading.into_iter().chain(rows).collect()
}
