//! The commands, and which of them is meant.

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use super::compare::CompareArgs;
use super::export::ExportArgs;
use super::manual::{CompletionsArgs, ManArgs};
use super::report::ReportArgs;
use super::show::ShowArgs;

/// Says why a Kubernetes cluster was slow or did not come up, from its logs
#[derive(Debug, Parser)]
#[command(
    name = "kube-retrace",
    version,
    after_help = "\
Examples:
  kube-retrace logs/          # a file, folder or archive; `show` is the default
  kube-retrace report logs/ --output report.html
  kube-retrace compare baseline.json logs/ --gate nodes --max-regression 25

Exit status: 0 done, 1 an input or the export failed, 2 usage, 3 a regression."
)]
pub(super) enum Command {
    Show(ShowArgs),
    Export(Box<ExportArgs>),
    #[cfg(unix)]
    Follow(Box<super::follow::FollowArgs>),
    Report(ReportArgs),
    Compare(CompareArgs),
    Completions(CompletionsArgs),
    Man(ManArgs),
}

pub(super) fn parse(mut arguments: Vec<OsString>) -> Command {
    let is_command = |word: &str| {
        matches!(word, "help" | "-h" | "--help" | "-V" | "--version")
            || Command::command().find_subcommand(word).is_some()
    };
    // clap answers `shwo` with the command that was meant.
    let is_mistyped = |word: &str| {
        let is_like = |command: &clap::Command| {
            strsim::damerau_levenshtein(word, command.get_name()) <= word.len().min(6) / 3
        };
        !std::path::Path::new(word).exists() && Command::command().get_subcommands().any(is_like)
    };
    if arguments.get(1).is_some_and(|first| {
        !first
            .to_str()
            .is_some_and(|word| is_command(word) || is_mistyped(word))
    }) {
        arguments.insert(1, "show".into());
    }
    Command::parse_from(arguments)
}
