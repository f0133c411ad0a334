//! Replays start-ups of 50 and 500 nodes, and a day after one. `docs/performance.md` has the figures.

#[path = "../tests/support/cluster.rs"]
mod cluster;
#[path = "support/table.rs"]
mod table;
#[path = "support/usage.rs"]
#[expect(dead_code, reason = "spans go to a file")]
mod usage;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use usage::Usage;

const RUNS: usize = 7;

fn write(folder: &Path, (path, text): (String, String)) -> Result<()> {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    let mut file = File::options().create(true).append(true).open(path)?;
    Ok(file.write_all(text.as_bytes())?)
}

/// Each file is written and dropped, because a child inherits this process's peak of memory.
fn export(name: &str, workers: i64, busy_minutes: i64) -> Result<(Usage, u64)> {
    let folder = tempfile::tempdir()?;
    for file in cluster::bundle(&[cluster::control_plane()]) {
        write(folder.path(), file)?;
    }
    for number in 1..=workers {
        write(folder.path(), cluster::worker(number).file())?;
    }
    for minute in 1..=busy_minutes {
        let mut node = cluster::Journal::new(cluster::CONTROL_PLANE);
        cluster::busy_minute(&mut node, minute);
        write(folder.path(), node.file())?;
    }
    let (mut runs, mut spans) = (Vec::new(), 0);
    for _ in 0..RUNS {
        let mut export = usage::kube_retrace();
        export
            .args(["export", "--output", "/dev/null"])
            .arg(folder.path());
        let finished = usage::run_to_success(&mut export)?;
        spans = finished.exported_spans();
        runs.push(finished.usage);
    }
    ensure!(spans > 5 * workers as u64, "nodes are missing");
    let usage = Usage::of_runs(&runs);
    table::row(&[name.to_owned(), spans.to_string(), usage.to_string()]);
    Ok((usage, spans))
}

fn main() -> Result<()> {
    // `cargo test --all-targets` starts this too, with an unoptimised binary.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    table::heading("Start-ups", &["Input", "Spans", "CPU time and peak memory"]);
    let (small, _) = export("50 nodes", 49, 0)?;
    let (large, _) = export("500 nodes", 499, 0)?;
    // Reading ahead has filled its buffers long before a day has passed.
    let (short, spans_before) = export("One node, then 12 busy hours", 0, 12 * 60)?;
    let (long, spans) = export("One node, then 36 busy hours", 0, 36 * 60)?;
    table::heading("Targets", &["Target", "Figure", "Verdict"]);
    let (ratio, growth) = (
        large.seconds / small.seconds,
        long.mebibytes - short.mebibytes,
    );
    let targets = [
        (
            "Ten times the nodes cost at most 12 times the CPU",
            format!("{ratio:.1}"),
            ratio <= 12.0,
        ),
        (
            "500 nodes stay under 128 MiB",
            format!("{:.1} MiB", large.mebibytes),
            large.mebibytes < 128.0,
        ),
        (
            "A busy day adds no spans",
            (spans - spans_before).to_string(),
            spans == spans_before,
        ),
        (
            "A busy day adds less than 1 MiB",
            format!("{growth:.1} MiB"),
            growth < 1.0,
        ),
    ];
    for (target, figure, is_met) in targets {
        table::row(&[target, &figure, table::verdict(is_met)]);
    }
    Ok(())
}
