//! Replays 1,000 bundles. `docs/performance.md` has the figures.

#[path = "support/table.rs"]
#[expect(dead_code, reason = "a fleet has no target to meet")]
mod table;
#[path = "support/usage.rs"]
#[expect(dead_code, reason = "each command is run once")]
mod usage;

use std::fs::{self, File};
use std::time::Instant;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

const BUNDLES: usize = 1000;

fn main() -> Result<()> {
    // `cargo test --all-targets` starts this too, with an unoptimised binary.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    // Separate runs share nothing, so copies of one bundle cost what different ones would.
    let runs = tempfile::tempdir()?;
    let bundle = |number: usize| runs.path().join(format!("run-{number}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(
        File::create(bundle(0))?,
        Compression::default(),
    ));
    archive.append_dir_all("logs", "examples/cluster-1.29")?;
    archive.into_inner()?.finish()?;
    for number in 1..BUNDLES {
        fs::copy(bundle(0), bundle(number))?;
    }

    let mut export = usage::kube_retrace();
    export
        .args(["export", "--output", "/dev/null"])
        .arg(bundle(0));
    let spans_of_one = usage::run_to_success(&mut export)?.exported_spans();
    ensure!(spans_of_one > 0);

    table::heading(
        "1,000 bundles",
        &[
            "Command",
            "Threads",
            "Wall time",
            "CPU time and peak memory",
        ],
    );
    // The summaries come last: holding them raises the peak that later children inherit.
    for command in ["export --output /dev/null", "show --format json"] {
        for threads in [1, std::thread::available_parallelism()?.get()] {
            let mut replay = usage::kube_retrace();
            replay
                .args(command.split(' '))
                .arg("--runs-in")
                .arg(runs.path());
            let started = Instant::now();
            let finished =
                usage::run_to_success(replay.env("RAYON_NUM_THREADS", threads.to_string()))?;
            let wall = format!("{:.2} s", started.elapsed().as_secs_f64());
            ensure!(
                finished.stdout.lines().count() == BUNDLES
                    || finished.exported_spans() == BUNDLES as u64 * spans_of_one,
                "some runs are missing: {}",
                finished.stderr
            );
            table::row(&[
                format!("`{command}`"),
                threads.to_string(),
                wall,
                finished.usage.to_string(),
            ]);
        }
    }
    Ok(())
}
