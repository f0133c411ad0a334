//! An audit log, beside ripgrep and jq picking out its slow requests.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::SignedDuration;
use serde_json::Value;

use crate::recording::{Record, records};
use crate::usage::{Usage, kube_retrace, run_to_success};
use crate::{MEGABYTE, peers, table};

/// Of the same run as the other logs.
const PACKED: &[u8] = include_bytes!("../logs/audit.log.gz");
const PERIOD: SignedDuration = SignedDuration::from_secs(60);
/// The run was full of stalls. Each fast event is written this often, so that about 1% are slow.
const FAST_COPIES: u32 = 10;
pub const SLOW: &str = "apiserver.latency.k8s.io/total";
const JQ_SELECTION: &str = r#"
    def seconds: (.[:19] + "Z" | fromdate) + (.[19:26] | "0" + . | tonumber);
    select(.stage == "ResponseComplete" and .verb != "watch"
        and (.stageTimestamp | seconds) - (.requestReceivedTimestamp | seconds) >= 0.5) | .auditID"#;

/// Writes whole repeats until the file holds `bytes`, and returns how many requests are slow.
pub fn generate(bytes: u64, path: &Path) -> Result<usize> {
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(PACKED))?;
    let events = records(text.leak(), |_| true);
    let is_slow = |event: &&Record| event.text.contains(SLOW);
    let mut log = BufWriter::with_capacity(1 << 18, File::create(path)?);
    let mut repeats = 0;
    while log.stream_position()? < bytes {
        for event in &events {
            for copy in 0..if is_slow(&event) { 1 } else { FAST_COPIES } {
                let shift = PERIOD * repeats as i32 + SignedDuration::from_micros(copy.into());
                event.write(shift, repeats * FAST_COPIES + copy, &mut log)?;
            }
        }
        repeats += 1;
    }
    log.flush()?;
    Ok(events.iter().filter(is_slow).count() * repeats as usize)
}

pub fn run(megabytes: u64, runs: u8, folder: &Path) -> Result<()> {
    let columns = [
        "Input",
        "Slow requests",
        "ripgrep",
        "jq",
        "`show`",
        "`export`",
    ];
    table::heading("An audit log", &columns);
    let mut figures = Vec::new();
    for size in [megabytes, 10 * megabytes] {
        let path = folder.join("audit.log");
        let slow = generate(size * MEGABYTE, &path)?;
        let shown = run_to_success(
            kube_retrace()
                .args(["--strict", "--format", "json"])
                .arg(&path),
        )?;
        let found = &serde_json::from_str::<Value>(&shown.stdout)?["totals"]["requests"];
        ensure!(found == slow, "{found} requests were found, not {slow}");
        let mut usages: [Vec<Usage>; 3] = Default::default();
        for _ in 0..runs {
            let mut commands = [Command::new("rg"), kube_retrace(), kube_retrace()];
            commands[0].args(["--no-config", "-cF", SLOW]);
            commands[1].arg("show");
            commands[2].args(["export", "--output", "/dev/null"]);
            for (command, usages) in commands.iter_mut().zip(&mut usages) {
                usages.push(run_to_success(command.arg(&path))?.usage);
            }
        }
        let [ripgrep, show, export] = usages.map(|runs| Usage::of_runs(&runs));
        // It is slow, so it runs once, on the smaller input.
        let mut jq = String::new();
        if size == megabytes {
            let picked = run_to_success(Command::new("jq").arg(JQ_SELECTION).arg(&path))?;
            ensure!(
                picked.stdout.lines().count() == slow,
                "jq picked other requests"
            );
            jq = format!("{:.3} s", picked.usage.seconds);
        }
        let (name, seconds) = (
            format!("audit, {size} MB"),
            format!("{:.3} s", ripgrep.seconds),
        );
        table::row(&[
            name.clone(),
            slow.to_string(),
            seconds,
            jq,
            show.to_string(),
            export.to_string(),
        ]);
        figures.push((name, ripgrep, show, export));
    }
    table::heading("Its targets", &["Measure", "Figure", "At most", "Result"]);
    for (name, ripgrep, _, export) in &figures {
        peers::row(
            &format!("`export` ÷ ripgrep, {name}"),
            export.seconds / ripgrep.seconds,
            8.0,
        );
    }
    let growth = figures[1].2.mebibytes / figures[0].2.mebibytes;
    peers::row("Growth of memory with ten times the input", growth, 1.0);
    Ok(())
}
