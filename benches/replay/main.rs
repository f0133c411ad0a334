//! Measures replay beside ripgrep and the Collector's `filelog`, and says which targets are met.
//! `docs/performance.md` has the method and the figures.

mod audit;
mod calm;
#[path = "../../tests/support/cluster.rs"]
mod cluster;
mod collector;
#[path = "../support/follower.rs"]
mod follower;
mod hostile;
mod inputs;
mod peers;
#[path = "../support/recording.rs"]
mod recording;
#[path = "../support/table.rs"]
mod table;
mod targets;
mod throughput;
#[path = "../support/usage.rs"]
mod usage;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

use collector::Collector;
use inputs::Mix;
use peers::Measured;
use throughput::Figures;
use usage::Usage;

const MEGABYTE: u64 = 1_000_000;

#[derive(Parser)]
struct Args {
    /// What to measure
    #[arg(value_enum, default_value_t = Part::Targets)]
    part: Part,

    /// The smaller size. The larger is ten times that, and a hostile line twice
    #[arg(long, default_value_t = 100)]
    megabytes: u64,

    /// Runs of each program on each input
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,

    /// Leave out the row of `follow`, which takes 100 s at any size
    #[arg(long)]
    no_follow: bool,

    /// Only write the inputs of the smaller size to this folder, for a profiler
    #[arg(long, value_name = "FOLDER")]
    write_inputs: Option<PathBuf>,

    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Targets,
    Throughput,
    Audit,
    Hostile,
}

fn main() -> Result<()> {
    let args = Args::parse();
    // `cargo test --all-targets` starts this too, with an unoptimised binary.
    if !args.bench {
        return Ok(());
    }
    if let Some(folder) = &args.write_inputs {
        for mix in Mix::ALL {
            mix.generate(args.megabytes * MEGABYTE, &folder.join(mix.name()))?;
        }
        audit::generate(args.megabytes * MEGABYTE, &folder.join("audit.log"))?;
        for form in calm::FORMS {
            form.generate(args.megabytes * MEGABYTE, &folder.join(form.file))?;
        }
        return Ok(());
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = folder.path();
    match args.part {
        Part::Targets => targets::run(&args, folder),
        Part::Throughput => measure_mixes(&args, folder).map(|all| peers::print(&all)),
        Part::Audit => audit::run(args.megabytes, args.runs, folder),
        Part::Hostile => hostile::run(2 * args.megabytes * MEGABYTE, folder),
    }
}

fn measure_mixes(args: &Args, folder: &Path) -> Result<Vec<Measured>> {
    let sink = Collector::sink()?;
    let columns = [
        "Input",
        "Blocks",
        "ripgrep",
        "`show`",
        "`export` to a file",
        "`export` over gRPC",
        "`filelog`",
    ];
    table::heading("CPU time and peak memory", &columns);
    let sizes = [args.megabytes, 10 * args.megabytes];
    let measure = |mix: Mix| {
        let generate = |size: u64| mix.generate(size * MEGABYTE, &folder.join(size.to_string()));
        let inputs = [generate(sizes[0])?, generate(sizes[1])?];
        let output = folder.join("spans.jsonl");
        let [mut small, large] =
            Figures::measure(&inputs, args.runs.into(), sink.address, &output)?;
        // It is slow, and reads no etcd record.
        if matches!(mix, Mix::Dense | Mix::Sparse) {
            let runs = (0..args.runs).map(|_| Collector::filelog(&inputs[0]));
            small.filelog = Some(Usage::of_runs(&runs.collect::<Result<Vec<_>>>()?));
        }
        let sizes = [(sizes[0], small), (sizes[1], large)];
        for ((megabytes, figures), input) in sizes.iter().zip(&inputs) {
            print_row(
                &format!("{}, {megabytes} MB", mix.name()),
                input.blocks,
                figures,
            );
        }
        Ok(Measured { mix, sizes })
    };
    Mix::ALL.into_iter().map(measure).collect()
}

fn print_row(input: &str, blocks: u64, figures: &Figures) {
    let ripgrep = format!("{:.3} s", figures.ripgrep.seconds);
    let mut cells = vec![input.to_owned(), blocks.to_string(), ripgrep];
    cells.extend(figures.ours().map(|usage| usage.to_string()));
    cells.extend([figures
        .filelog
        .map_or(String::new(), |usage| usage.to_string())]);
    table::row(&cells);
}
