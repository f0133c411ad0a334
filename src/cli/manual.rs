//! Shell completions and the man page, generated from the flags.

use super::{Status, messages};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kube-retrace completions bash > ~/.local/share/bash-completion/completions/kube-retrace
  kube-retrace completions fish > ~/.config/fish/completions/kube-retrace.fish")]
pub(super) struct CompletionsArgs {
    shell: clap_complete::Shell,
}

/// Write a man page for each command
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  kube-retrace man ~/.local/share/man/man1")]
pub(super) struct ManArgs {
    /// Where to write them; it is created if need be
    folder: std::path::PathBuf,
}

pub(super) fn completions(args: &CompletionsArgs, mut program: clap::Command) -> Status {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut program,
        env!("CARGO_PKG_NAME"),
        &mut script,
    );
    messages::print(&String::from_utf8_lossy(&script))
}

pub(super) fn man(args: &ManArgs, program: clap::Command) -> Status {
    let written = std::fs::create_dir_all(&args.folder)
        .and_then(|()| clap_mangen::generate_to(program, &args.folder));
    match written {
        Ok(()) => Status::Done,
        Err(cause) => {
            messages::error(&format!(
                "cannot write to {}: {cause}",
                args.folder.display()
            ));
            Status::Failed
        }
    }
}
