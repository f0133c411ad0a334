//! Views of a summary. They analyse nothing themselves.

pub(crate) mod html;
mod text;

use std::fmt;
use std::time::Duration;

pub(crate) use text::bullet;

use crate::summary::proto;
use crate::summary::units::count;

/// Where the time went. `Display` gives the text of `kube-retrace show`.
#[derive(Clone, Debug)]
pub struct Summary(pub(crate) proto::Summary);

impl Summary {
    /// From the start of the first bootstrap until its etcd and apiservers were ready, if the logs
    /// show that they were.
    pub fn time_to_ready(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.0.bootstraps.first()?.ready_ms? / 1000.0).ok()
    }

    /// A few sentences to act on. They may quote the logs, so they are untrusted text.
    pub fn verdict(&self) -> impl Iterator<Item = &str> {
        self.0.verdict.iter().map(|finding| finding.text.as_str())
    }

    /// Inputs that could not be read, damage that was stepped over, and what was assumed.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let problems = self.0.problems.iter().map(describe_problem);
        self.0
            .failures
            .iter()
            .cloned()
            .chain(problems)
            .chain(self.0.assumptions.iter().cloned())
    }

    /// One line of JSON, whose schema is `proto/summary.proto`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("a summary has only string keys")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write(f, &self.0)
    }
}

pub(crate) fn describe_problem(problem: &proto::Problem) -> String {
    let more = if problem.count > problem.lines.len() as u64 {
        ", ..."
    } else {
        ""
    };
    format!(
        "{} ({}: {}{more})",
        problem.description,
        count(problem.count, "time"),
        problem.lines.join(", ")
    )
}

/// An argument as people read it.
pub(crate) fn input_name(path: &str) -> &str {
    if path == "-" { "stdin" } else { path }
}
