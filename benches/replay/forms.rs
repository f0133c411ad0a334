//! Calm klog, bare and behind the two prefixes that a node's logs have.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, civil::date};
use serde_json::Value;

use crate::usage::{self, Usage, kube_retrace, run_to_success};
use crate::{MEGABYTE, table, targets};

const ORDINARY: &str = include_str!("../logs/ordinary.log");
/// The source files of lines that mark nothing.
const CALM: [&str; 5] = [
    "controller.go",
    "dynamic_",
    "tlsconfig.go",
    "_controller.go",
    "cacher.go",
];
/// The name, the prefix as a pattern for `strftime`, and the most CPU time, as a multiple of ripgrep's.
const FORMS: [(&str, &str, f64); 3] = [
    ("calm klog", "", 3.0),
    ("with a CRI prefix", "%FT%T%.9fZ stderr F ", 4.0),
    ("in the journal", "%b %d %T cp-1 kube-apiserver[812]: ", 6.0),
];

/// Fifty lines a second. Returns how many it wrote.
fn generate(bytes: u64, prefix: &str, path: &Path) -> Result<u64> {
    let is_calm = |(file, message): &(&str, &str)| {
        CALM.iter().any(|calm| file.contains(calm))
            && !message.contains("quota admission")
            && !message.contains("Shutting down")
    };
    let information = ORDINARY.lines().filter(|line| line.starts_with('I'));
    let records = information.filter_map(|line| {
        line.get("I1225 11:23:14.907260   15477 ".len()..)?
            .split_once("] ")
    });
    let records: Vec<_> = records.filter(is_calm).collect();
    let (mut log, mut written, mut lines) = (BufWriter::new(File::create(path)?), 0, 0);
    let (mut time, head) = (
        date(2026, 3, 1).at(10, 0, 0, 0),
        format!("{prefix}I%m%d %T%.6f"),
    );
    for (file, message) in records.iter().cycle() {
        if written >= bytes {
            break;
        }
        let line = format!("{}     812 {file}] {message}\n", time.strftime(&head));
        log.write_all(line.as_bytes())?;
        (written, lines) = (written + line.len() as u64, lines + 1);
        time += SignedDuration::from_micros(20_011);
    }
    log.flush()?;
    Ok(lines)
}

pub fn run(megabytes: u64, runs: u8, folder: &Path) -> Result<()> {
    table::heading("Calm logs", &["Measure", "Figure", "At most", "Result"]);
    for (name, prefix, limit) in FORMS {
        let path = folder.join("calm.log");
        let lines = generate(megabytes * MEGABYTE, prefix, &path)?;
        let shown = run_to_success(kube_retrace().args(["--format", "json"]).arg(&path))?;
        let ignored = &serde_json::from_str::<Value>(&shown.stdout)?["records"]["ignored"];
        ensure!(ignored == lines, "{ignored} of {lines} lines were calm");
        let mut usages: [Vec<Usage>; 2] = Default::default();
        for _ in 0..runs {
            let mut commands = [Command::new("rg"), kube_retrace()];
            commands[0].args(["--no-config", "-c", r"Trace\["]);
            for (command, usages) in commands.iter_mut().zip(&mut usages) {
                // ripgrep's status says that no line matched.
                usages.push(usage::run(command.arg(&path))?.usage);
            }
        }
        let [ripgrep, show] = usages.map(|runs| Usage::of_runs(&runs).seconds);
        let measure = format!("`show` ({show:.3} s) ÷ ripgrep ({ripgrep:.3} s), {name}");
        targets::row(&measure, show / ripgrep, limit);
    }
    Ok(())
}
