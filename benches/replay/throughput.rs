//! Runs each program on one input, and checks that it did all the work.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::inputs::Input;
use crate::usage::{Usage, kube_retrace, run_to_success};

/// The commands after ripgrep's.
pub const OURS: [&str; 3] = ["`show`", "`export` to a file", "`export` over gRPC"];

pub struct Figures {
    pub ripgrep: Usage,
    pub show: Usage,
    pub to_file: Usage,
    pub over_grpc: Usage,
    pub filelog: Option<Usage>,
}

impl Figures {
    /// Programs and inputs take turns, so that a busy spell on the machine falls on all alike.
    pub fn measure<const N: usize>(
        inputs: &[Input; N],
        runs: usize,
        sink: SocketAddr,
        output: &Path,
    ) -> Result<[Figures; N]> {
        let least_spans = inputs
            .iter()
            .map(|input| check_summary(&summary(input)?, input))
            .collect::<Result<Vec<_>>>()?;
        let mut usages: [[Vec<Usage>; 4]; N] = std::array::from_fn(|_| Default::default());
        for _ in 0..runs {
            for ((input, least_spans), usages) in inputs.iter().zip(&least_spans).zip(&mut usages) {
                for (mut command, usages) in commands(sink, output).into_iter().zip(usages) {
                    let finished = run_to_success(command.args(&input.paths))?;
                    if command.get_args().any(|argument| argument == "export") {
                        ensure!(
                            finished.exported_spans() >= *least_spans,
                            "too few spans: {}",
                            finished.stderr
                        );
                    }
                    usages.push(finished.usage);
                }
                // Or the next export would pay for truncating it.
                std::fs::remove_file(output)?;
            }
        }
        Ok(usages.map(|usages| {
            let [ripgrep, show, to_file, over_grpc] = usages.map(|runs| Usage::of_runs(&runs));
            Figures {
                ripgrep,
                show,
                to_file,
                over_grpc,
                filelog: None,
            }
        }))
    }

    pub fn ours(&self) -> [Usage; 3] {
        [self.show, self.to_file, self.over_grpc]
    }
}

pub fn commands(sink: SocketAddr, output: &Path) -> [Command; 4] {
    let mut commands = [
        Command::new("rg"),
        kube_retrace(),
        kube_retrace(),
        kube_retrace(),
    ];
    let [ripgrep, show, to_file, over_grpc] = &mut commands;
    ripgrep.args(["--no-config", "-c", r"Trace\["]);
    show.arg("show");
    to_file.args(["export", "--output"]).arg(output);
    over_grpc
        .args(["export", "--protocol", "grpc", "--endpoint"])
        .arg(format!("http://{sink}"));
    commands
}

fn summary(input: &Input) -> Result<Value> {
    let shown = run_to_success(
        kube_retrace()
            .args(["show", "--strict", "--format", "json"])
            .args(&input.paths),
    )?;
    Ok(serde_json::from_str(&shown.stdout)?)
}

/// Returns how many spans the blocks and etcd traces make.
pub fn check_summary(summary: &Value, input: &Input) -> Result<u64> {
    let count = |pointer| {
        let count = summary.pointer(pointer).and_then(Value::as_u64);
        count.with_context(|| format!("the summary has no {pointer}"))
    };
    for (pointer, expected) in [
        ("/totals/blocks", input.blocks),
        ("/totals/etcd_traces", input.etcd_traces),
        ("/records/dropped", 0),
    ] {
        let found = count(pointer)?;
        ensure!(found == expected, "{pointer} is {found}, not {expected}");
    }
    let joined = count("/totals/joined")?;
    ensure!(
        2 * joined >= input.etcd_traces,
        "only {joined} of {} etcd traces were joined",
        input.etcd_traces
    );
    Ok(input.blocks + input.etcd_traces + count("/totals/nested")? + count("/totals/steps")?)
}
