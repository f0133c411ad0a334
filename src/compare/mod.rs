//! Summaries side by side. It reads nothing but summaries, so a saved one and its logs compare alike.

mod causes;
mod findings;
mod gate;
mod markdown;
mod names;
mod notes;
mod phases;
mod prose;
mod run;
pub(crate) mod saved;
mod spread;
mod tables;
mod text;
mod window;

use serde::Serialize;

pub(crate) use gate::Decision;

use crate::summary::proto::Summary;
use gate::Gate;
use phases::PhaseRow;
use prose::Prose;
use run::{ComparedRun, Measure};

/// One argument of `compare`.
pub(crate) struct Input {
    pub path: String,
    /// None if it could not be read.
    pub summary: Option<Summary>,
}

/// Its fields are the JSON output, which `docs/ci.md` describes. They are only ever added to.
#[derive(Serialize)]
pub(crate) struct Comparison<'a> {
    format_version: u32,
    /// The baseline first. Every row has a cell for each.
    runs: Vec<ComparedRun<'a>>,
    /// The name of the worst run, unless they are all alike.
    worst: Option<String>,
    ready: PhaseRow,
    phases: Vec<PhaseRow>,
    /// How long every run's logs go on from the start of its bootstrap.
    window_ms: Option<f64>,
    findings: Vec<Prose>,
    /// Why runs failed or were slow, the commonest cause first.
    causes: Vec<Prose>,
    /// What makes the runs less than comparable.
    notes: Vec<Prose>,
    pub gate: Option<Gate>,
}

impl<'a> Comparison<'a> {
    /// The first input is the baseline.
    pub fn new(inputs: &'a [Input], max_regression: Option<f64>) -> Comparison<'a> {
        let measure = Measure::shared_by(inputs);
        let names = names::short(
            &inputs
                .iter()
                .map(|input| input.path.as_str())
                .collect::<Vec<_>>(),
        );
        let mut runs: Vec<ComparedRun<'_>> = inputs
            .iter()
            .zip(names)
            .map(|(input, name)| ComparedRun::new(input, name, measure))
            .collect();
        run::relate_to_baseline(&mut runs);
        let window_ms = window::apply(&mut runs);
        let (ready, phases) = (phases::ready(&runs), phases::align(&runs));
        let worst = run::worst(&runs);
        Comparison {
            format_version: 1,
            findings: findings::findings(&runs, worst, &ready, &phases, window_ms),
            causes: causes::sentences(&runs),
            notes: notes::notes(&runs, measure, &phases),
            gate: max_regression.map(|percent| Gate::new(&runs, percent)),
            worst: worst.map(|run| runs[run].name.clone()),
            runs,
            ready,
            phases,
            window_ms,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a comparison has only string keys")
    }
}
