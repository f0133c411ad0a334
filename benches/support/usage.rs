//! The CPU time and peak memory of another process.

use std::fmt;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// Linux counts this process's own peak into a child's, so a benchmark must itself stay small.
#[derive(Clone, Copy)]
pub struct Usage {
    /// User and system time, of all threads.
    pub seconds: f64,
    pub mebibytes: f64,
}

pub struct Finished {
    pub usage: Usage,
    pub wall_seconds: f64,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// From the `Wrote 1,234 spans` or `Sent 1,234 spans` that ends an export.
    pub fn exported_spans(&self) -> u64 {
        let count = |line: &str| {
            let rest = line.strip_prefix("Wrote ").or(line.strip_prefix("Sent "))?;
            rest.split(' ').next()?.replace(',', "").parse().ok()
        };
        self.stderr.lines().find_map(count).unwrap_or(0)
    }
}

pub fn kube_retrace() -> Command {
    Command::new(env!("CARGO_BIN_EXE_kube-retrace"))
}

pub fn run(command: &mut Command) -> Result<Finished> {
    let [stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?];
    let started = Instant::now();
    let child = command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    let (usage, status) = wait(child)?;
    let wall_seconds = started.elapsed().as_secs_f64();
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut text = String::new();
        file.rewind()?;
        file.read_to_string(&mut text).map(|_| text)
    });
    Ok(Finished {
        usage,
        wall_seconds,
        status,
        stdout: stdout?,
        stderr: stderr?,
    })
}

pub fn run_to_success(command: &mut Command) -> Result<Finished> {
    let finished = run(command)?;
    ensure!(
        finished.status.success(),
        "{command:?} failed: {}",
        finished.stderr
    );
    Ok(finished)
}

pub fn wait(child: Child) -> Result<(Usage, ExitStatus)> {
    let ended = child.wait4()?;
    let usage = Usage {
        seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    };
    Ok((usage, ended.status))
}

impl Usage {
    /// The median time and the highest peak.
    pub fn of_runs(runs: &[Usage]) -> Usage {
        let mut seconds: Vec<f64> = runs.iter().map(|run| run.seconds).collect();
        seconds.sort_by(f64::total_cmp);
        Usage {
            seconds: seconds[seconds.len() / 2],
            mebibytes: runs.iter().map(|run| run.mebibytes).fold(0.0, f64::max),
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s, {:.1} MiB", self.seconds, self.mebibytes)
    }
}
