//! The one table of targets. Each row is printed as soon as it is measured.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::collector::Collector;
use crate::inputs::{Input, Mix};
use crate::usage::{self, Finished, Usage, kube_retrace, run_to_success};
use crate::{Args, MEGABYTE, audit, calm, cluster, follower, table, throughput};

const FILES: usize = 10_000;
const BLOCKS: &str = r"Trace\[";

struct Bench<'a> {
    megabytes: u64,
    runs: u8,
    folder: &'a Path,
}

pub fn run(args: &Args, folder: &Path) -> Result<()> {
    let bench = Bench {
        megabytes: args.megabytes,
        runs: args.runs,
        folder,
    };
    let columns = ["Measure", "Figure", "At most", "Result", "From"];
    table::heading("Targets", &columns);
    bench.calm_logs()?;
    bench.audit_log()?;
    bench.mixes()?;
    bench.many_files()?;
    bench.many_nodes()?;
    bench.bundle()?;
    if !args.no_follow {
        follow()?;
    }
    Ok(())
}

fn row(measure: &str, figure: f64, limit: f64, from: &str) {
    let places = if limit < 1.0 { 2 } else { 1 };
    let (shown, verdict) = (
        format!("{figure:.places$}"),
        table::verdict(figure <= limit),
    );
    table::row(&[measure, &shown, &limit.to_string(), verdict, from]);
}

fn show(paths: &[PathBuf]) -> Result<(Value, Usage)> {
    let arguments = ["show", "--strict", "--format", "json"];
    let shown = run_to_success(kube_retrace().args(arguments).args(paths))?;
    Ok((serde_json::from_str(&shown.stdout)?, shown.usage))
}

/// Or writing them to disk would take CPU time from what is measured.
fn settle(paths: &[PathBuf]) -> Result<()> {
    Ok(paths
        .iter()
        .try_for_each(|path| File::open(path)?.sync_all())?)
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

impl Bench<'_> {
    fn bytes(&self) -> u64 {
        self.megabytes * MEGABYTE
    }

    /// The two take turns, so that a busy spell on the machine falls on both alike.
    fn beside_ripgrep(&self, name: &str, path: &Path, pattern: &str, limit: f64) -> Result<()> {
        settle(&[path.to_owned()])?;
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..self.runs {
            // Its status may say that no line matched.
            let arguments = ["--no-config", "-c", pattern];
            theirs.push(
                usage::run(Command::new("rg").args(arguments).arg(path))?
                    .usage
                    .seconds,
            );
            ours.push(
                run_to_success(kube_retrace().arg("show").arg(path))?
                    .usage
                    .seconds,
            );
        }
        let (theirs, ours) = (median(theirs), median(ours));
        let from = format!("{ours:.3} s ÷ {theirs:.3} s");
        row(
            &format!("{name}: `show` ÷ ripgrep"),
            ours / theirs,
            limit,
            &from,
        );
        Ok(())
    }

    fn calm_logs(&self) -> Result<()> {
        for form in calm::FORMS {
            let path = self.folder.join(form.file);
            let lines = form.generate(self.bytes(), &path)?;
            let ignored = &show(std::slice::from_ref(&path))?.0["records"]["ignored"];
            ensure!(ignored == lines, "{ignored} of {lines} lines were calm");
            self.beside_ripgrep(form.name, &path, BLOCKS, form.limit)?;
            fs::remove_file(path)?;
        }
        Ok(())
    }

    fn audit_log(&self) -> Result<()> {
        let path = self.folder.join("audit.log");
        let slow = audit::generate(self.bytes(), &path)?;
        let found = &show(std::slice::from_ref(&path))?.0["totals"]["requests"];
        ensure!(found == slow, "{found} requests were found, not {slow}");
        self.beside_ripgrep("An audit log", &path, &regex::escape(audit::SLOW), 8.0)?;
        Ok(fs::remove_file(path)?)
    }

    fn mixes(&self) -> Result<()> {
        let (sink, output) = (Collector::sink()?, self.folder.join("spans.jsonl"));
        let mut highest = (0.0, String::new());
        for mix in Mix::ALL {
            let input = mix.generate(self.bytes(), &self.folder.join("small"))?;
            settle(&input.paths)?;
            let spans = throughput::check_summary(&show(&input.paths)?.0, &input)?;
            if mix == Mix::Dense {
                self.beside_ripgrep("The dense mix", &input.paths[0], BLOCKS, 12.0)?;
                self.beside_filelog(&input)?;
                let measure = "Wall time of a dense `export`: two cores ÷ one";
                self.second_core(measure, &input.paths, spans)?;
            } else if mix == Mix::Sparse {
                self.beside_ripgrep("The sparse mix", &input.paths[0], BLOCKS, 15.0)?;
            }
            self.growth(mix, &input)?;
            let [_, ours @ ..] = throughput::commands(sink.address, &output);
            for (mut command, name) in ours.into_iter().zip(throughput::OURS) {
                let peak = run_to_success(command.args(&input.paths))?.usage.mebibytes;
                if peak > highest.0 {
                    highest = (peak, format!("{name}, {} mix", mix.name()));
                }
            }
            fs::remove_file(&output)?;
        }
        row("Memory of a replay, MiB", highest.0, 33.0, &highest.1);
        Ok(())
    }

    /// On a tenth of the input, since `filelog` is slow.
    fn beside_filelog(&self, whole: &Input) -> Result<()> {
        let input = Mix::Dense.generate(self.bytes() / 10, &self.folder.join("tenth"))?;
        let scale = whole.blocks as f64 / input.blocks as f64;
        let (theirs, ours) = (
            Collector::filelog(&input)?.seconds,
            self.seconds(&input.paths)?,
        );
        let from = format!("{ours:.3} s ÷ {theirs:.3} s, on 1/{scale:.0} of it");
        row(
            "The dense mix: `show` ÷ the Collector's `filelog`",
            ours / theirs,
            0.10,
            &from,
        );
        Ok(())
    }

    fn seconds(&self, paths: &[PathBuf]) -> Result<f64> {
        let runs = (0..self.runs).map(|_| Ok(show(paths)?.1.seconds));
        Ok(median(runs.collect::<Result<_>>()?))
    }

    fn tenfold(&self, what: &str, small: PathBuf, large: PathBuf) -> Result<()> {
        let (small, large) = (self.seconds(&[small])?, self.seconds(&[large])?);
        row(
            &format!("CPU time for ten times the {what}"),
            large / small,
            12.0,
            &format!("{large:.3} s ÷ {small:.3} s"),
        );
        Ok(())
    }

    fn many_nodes(&self) -> Result<()> {
        let write = |nodes: i64| -> Result<PathBuf> {
            let folder = self.folder.join(format!("{nodes}-nodes"));
            let workers = (1..nodes).map(|number| cluster::worker(number).file());
            for (path, text) in cluster::bundle(&[cluster::control_plane()])
                .into_iter()
                .chain(workers)
            {
                let path = folder.join(path);
                fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                fs::write(path, text)?;
            }
            Ok(folder)
        };
        self.tenfold("nodes, 500 to 5,000", write(500)?, write(5000)?)
    }

    /// Each calm form on four nodes.
    fn bundle(&self) -> Result<()> {
        let mut paths = Vec::new();
        for node in 1..=4 {
            let folder = self.folder.join(format!("bundle/node-{node}"));
            fs::create_dir_all(&folder)?;
            for form in calm::FORMS {
                paths.push(folder.join(form.file));
                form.generate(self.bytes() / 5, &folder.join(form.file))?;
            }
        }
        settle(&paths)?;
        self.second_core(
            "Wall time for a bundle of 20 large logs: two cores ÷ one",
            &paths,
            0,
        )
    }

    fn second_core(&self, measure: &str, paths: &[PathBuf], least_spans: u64) -> Result<()> {
        let output = self.folder.join("spans.jsonl");
        let (mut one, mut two) = (Vec::new(), Vec::new());
        for _ in 0..self.runs {
            for (cores, times) in [("0", &mut one), ("0,1", &mut two)] {
                let mut export = Command::new("taskset");
                export
                    .args(["--cpu-list", cores])
                    .arg(kube_retrace().get_program());
                export.args(["export", "--output"]).arg(&output);
                let finished: Finished = run_to_success(export.args(paths))?;
                ensure!(finished.exported_spans() >= least_spans, "too few spans");
                times.push(finished.wall_seconds);
                // Or the next export would pay for truncating it.
                fs::remove_file(&output).ok();
            }
        }
        let (one, two) = (median(one), median(two));
        row(
            measure,
            two / one,
            0.65,
            &format!("{two:.2} s ÷ {one:.2} s"),
        );
        Ok(())
    }

    /// The larger input is read once, between two halves of the runs on the smaller.
    fn growth(&self, mix: Mix, small: &Input) -> Result<()> {
        let folder = self.folder.join("large");
        let large = mix.generate(10 * self.bytes(), &folder)?;
        settle(&large.paths)?;
        let run = |_| Ok(show(&small.paths)?.1.seconds);
        let before: Result<Vec<_>> = (0..self.runs / 2).map(run).collect();
        let (summary, usage) = show(&large.paths)?;
        let after: Result<Vec<_>> = (self.runs / 2..self.runs).map(run).collect();
        throughput::check_summary(&summary, &large)?;
        let (large, small) = (usage.seconds, median([before?, after?].concat()));
        let (name, size) = (mix.name(), self.megabytes);
        let measure = format!("CPU time of `show`, {name} mix: {size}0 MB ÷ {size} MB");
        row(
            &measure,
            large / small,
            11.0,
            &format!("{large:.2} s ÷ {small:.2} s"),
        );
        Ok(fs::remove_dir_all(folder)?)
    }

    fn many_files(&self) -> Result<()> {
        let folder = self.folder.join("node");
        let lines = calm::pods(FILES, &folder)?;
        let (summary, usage) = show(std::slice::from_ref(&folder))?;
        let ignored = &summary["records"]["ignored"];
        ensure!(ignored == lines, "{ignored} of {lines} lines were read");
        row(
            "Memory for 10,000 files, MiB",
            usage.mebibytes,
            48.0,
            "`show`",
        );
        let fewer = self.folder.join("fewer");
        calm::pods(FILES / 10, &fewer)?;
        self.tenfold("files, 1,000 to 10,000", fewer, folder)
    }
}

fn follow() -> Result<()> {
    let (endpoint, mut highest) = (follower::back_end()?, (0.0, ""));
    for (name, case) in follower::UNDER_LOAD {
        let (peak, _) = case(&endpoint)?.usage()?;
        if peak > highest.0 {
            highest = (peak, name);
        }
    }
    row("Memory of `follow`, MiB", highest.0, 32.0, highest.1);
    Ok(())
}
