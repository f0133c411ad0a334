//! Holds the exports of each mix against ripgrep and `filelog`.

use crate::inputs::Mix;
use crate::table;
use crate::throughput::{Figures, OURS};
use crate::usage::Usage;

/// One mix at two sizes, the second ten times the first.
pub struct Measured {
    pub mix: Mix,
    pub sizes: [(u64, Figures); 2],
}

pub fn print(all: &[Measured]) {
    table::heading(
        "Beside other tools",
        &["Measure", "Figure", "At most", "Result"],
    );
    for Measured { mix, sizes } in all {
        for (megabytes, figures) in sizes {
            let input = format!("{}, {megabytes} MB", mix.name());
            against_ripgrep(*mix, &input, figures);
            against_filelog(&input, figures);
        }
    }
    for Measured { mix, sizes } in all {
        let [small, large] = sizes.each_ref().map(|(_, figures)| figures.ours());
        let growth = small
            .iter()
            .zip(&large)
            .map(|(a, b)| b.mebibytes / a.mebibytes);
        let name = format!("Growth of memory with ten times the input, {}", mix.name());
        row(&name, highest(growth), 1.0);
    }
}

fn against_ripgrep(mix: Mix, input: &str, figures: &Figures) {
    let limit = match mix {
        Mix::Dense => 60.0,
        Mix::Sparse => 4.0,
        Mix::Paired | Mix::Stall => return,
    };
    for (name, usage) in OURS.into_iter().zip(figures.ours()).skip(1) {
        let ratio = usage.seconds / figures.ripgrep.seconds;
        row(&format!("{name} ÷ ripgrep, {input}"), ratio, limit);
    }
}

fn against_filelog(input: &str, figures: &Figures) {
    let Some(filelog) = figures.filelog else {
        return;
    };
    let share = |of: fn(&Usage) -> f64| highest(figures.ours().iter().map(of)) / of(&filelog);
    let name = |what| format!("{what} ÷ `filelog`, {input}");
    row(&name("CPU time"), share(|usage| usage.seconds), 1.0 / 5.0);
    row(&name("Memory"), share(|usage| usage.mebibytes), 1.0 / 3.0);
}

fn highest(figures: impl Iterator<Item = f64>) -> f64 {
    figures.fold(0.0, f64::max)
}

pub fn row(measure: &str, figure: f64, limit: f64) {
    let verdict = table::verdict(figure <= limit);
    let [figure, limit] = [figure, limit].map(|number| format!("{number:.2}"));
    table::row(&[measure, &figure, limit.trim_end_matches(".00"), verdict]);
}
