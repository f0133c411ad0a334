//! The start-ups as a table, and as columns of the table of many runs.

use super::Comparison;
use super::phases::PhaseRow;
use super::prose::Quoted;
use super::run::ComparedRun;
use super::startup::StartupRows;
use super::startup_findings::moved;
use super::tables::{Line, NONE, Style, Table, line, spread_cells, whole};
use crate::model::order::Order;

/// The others share a row.
const STAGES: usize = 16;

impl Comparison<'_> {
    pub(super) fn startup_table(&self, rows: &StartupRows) -> Table {
        let shown = self.shown_runs();
        let has_spread = rows.all().any(|row| row.spread.is_some());
        let row = |style, label: &str, mut cells: Vec<String>, spread: [String; 2]| {
            cells.truncate(shown);
            cells.extend(spread.into_iter().filter(|_| has_spread));
            line(style, label, cells)
        };
        let figures = |figures: &PhaseRow| {
            let cells = (0..shown).map(|run| self.cell(figures, run)).collect();
            let label = Quoted(&figures.name).to_string();
            row(Style::Plain, &label, cells, spread_cells(figures))
        };
        let heading = ["median", "range"].map(String::from);
        let names = self.names().collect();
        let mut lines = vec![row(Style::Plain, "Critical path, ms", names, heading)];

        let has_figure = |row: &&PhaseRow| {
            row.spread.is_some() || row.cells[..shown].iter().any(Option::is_some)
        };
        let stages = || rows.stages.iter().filter(has_figure);
        let mut lengths: Vec<f64> = stages().map(longest).collect();
        lengths.order_by(|a, b| b.total_cmp(a));
        let is_long = |stage: &&PhaseRow| lengths.get(STAGES).is_none_or(|ms| longest(stage) > *ms);
        let (long, short): (Vec<_>, Vec<_>) = stages().partition(is_long);
        lines.extend(long.into_iter().map(figures));
        if !short.is_empty() {
            let sum = |run: usize| {
                let times = short.iter().filter_map(|stage| Some(stage.cells[run]?.ms));
                times.reduce(|a, b| a + b).map_or(NONE.to_owned(), whole)
            };
            let cells = (0..shown).map(sum).collect();
            lines.push(row(Style::Plain, "other stages", cells, Default::default()));
        }
        let times = self.startup_times(rows);
        let spread = spread_cells(&rows.ready);
        lines.push(row(Style::Strong, &rows.ready.name, times, spread));
        if shown > 1 {
            let changes = self.startup_changes();
            lines.push(row(Style::Plain, "Change", changes, Default::default()));
        }
        let reached = [&rows.nodes, &rows.dns].into_iter();
        lines.extend(reached.filter(has_figure).map(figures));
        Table(lines)
    }

    /// Each has a cell for every run.
    pub(super) fn startup_columns(&self, rows: &StartupRows) -> [Line; 3] {
        let stage = |run: &ComparedRun<'_>| {
            let startup = run.startup.as_ref()?;
            Some(moved(startup.moved.first()?, startup))
        };
        let stages = self.runs.iter();
        let stages = stages.map(|run| stage(run).unwrap_or(NONE.to_owned()));
        [
            line(Style::Plain, "Started up in, ms", self.startup_times(rows)),
            line(Style::Plain, "Change", self.startup_changes()),
            line(Style::Plain, "Stage that moved", stages),
        ]
    }

    fn startup_times(&self, rows: &StartupRows) -> Vec<String> {
        let time = |(index, run): (usize, &ComparedRun<'_>)| match &run.startup {
            Some(startup) if startup.ready_ms.is_none() => startup.outcome.to_owned(),
            None if run.summary.is_none() => "unreadable".to_owned(),
            _ => self.cell(&rows.ready, index),
        };
        self.runs.iter().enumerate().map(time).collect()
    }

    fn startup_changes(&self) -> Vec<String> {
        let change = |run: &ComparedRun<'_>| {
            let percent = run.startup.as_ref().and_then(|one| one.change_percent);
            percent.map_or(NONE.to_owned(), |percent| format!("{percent:+.1}%"))
        };
        let others = self.runs.iter().skip(1).map(change);
        std::iter::once("baseline".to_owned())
            .chain(others)
            .collect()
    }
}

impl StartupRows {
    pub fn all(&self) -> impl Iterator<Item = &PhaseRow> {
        let milestones = [&self.ready, &self.nodes, &self.dns];
        milestones.into_iter().chain(&self.stages)
    }
}

fn longest(row: &PhaseRow) -> f64 {
    let times = row.cells.iter().flatten().map(|cell| cell.ms);
    times.fold(0.0, f64::max)
}
