//! Views of a summary. They analyse nothing themselves.

mod addons;
mod answer;
mod boots;
pub(crate) mod caveats;
pub(crate) mod citation;
#[cfg(feature = "cli")]
pub(crate) mod html;
mod pods;
mod requests;
pub(crate) mod screen;
pub(crate) mod short;
mod startup;
pub(crate) mod text;
pub mod view;

use std::fmt;
use std::time::Duration;

use crate::model::failure::InputFailure;
use crate::model::tally::Accounts;
use crate::summary::proto;
use crate::summary::units::count;

/// Where the time went. `Display` gives the text of `kube-retrace show` for 80 columns, and `{:#}`
/// that of `--verbose`.
#[derive(Clone, Debug)]
pub struct Summary {
    proto: proto::Summary,
    failures: Vec<InputFailure>,
    has_damage: bool,
}

impl Summary {
    pub(crate) fn new(proto: proto::Summary, accounts: Accounts) -> Summary {
        Summary {
            proto,
            has_damage: accounts.tally.has_damage(),
            failures: accounts.failures,
        }
    }

    /// From the start of the first bootstrap with an apiserver, or else of the first, until its etcd
    /// and apiservers were ready, if the logs show that they were.
    pub fn time_to_ready(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.proto.lead().timed?.ready_ms? / 1000.0).ok()
    }

    /// A few sentences to act on. They may quote the logs, so they are untrusted text.
    pub fn verdict(&self) -> impl Iterator<Item = &str> {
        self.proto
            .verdict
            .iter()
            .map(|finding| finding.text.as_str())
    }

    /// Inputs that could not be read, damage that was stepped over, and what was assumed.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        warnings(&self.proto, usize::MAX)
    }

    /// The inputs that could not be read to their end.
    pub fn failures(&self) -> &[InputFailure] {
        &self.failures
    }

    /// Whether damaged records were stepped over, which is what `--strict` fails on. An input
    /// that could not be read is in [`Summary::failures`] instead.
    pub fn has_damage(&self) -> bool {
        self.has_damage
    }

    /// One line of JSON, whose schema is `proto/summary.proto`. It names an input that has an
    /// absolute path by the end of that path.
    pub fn to_json(&self) -> String {
        let mut saved = self.proto.clone();
        saved.shorten_paths();
        serde_json::to_string(&saved).expect("a summary has only string keys")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = text::Page::new(&self.proto, screen::Screen::default(), f.alternate());
        f.write_str(&if f.alternate() {
            page.verbose()
        } else {
            page.short(short::ROWS, short::MORE)
        })
    }
}

/// Inputs that could not be read, problems and assumptions. Each line is cited in about `most` characters.
pub(crate) fn warnings(summary: &proto::Summary, most: usize) -> impl Iterator<Item = String> {
    let problems = summary
        .problems
        .iter()
        .map(move |problem| describe_problem(problem, most));
    summary
        .failures
        .iter()
        .cloned()
        .chain(problems)
        .chain(summary.assumptions.iter().cloned())
}

pub(crate) fn describe_problem(problem: &proto::Problem, most: usize) -> String {
    let more = if problem.count > problem.lines.len() as u64 {
        ", ..."
    } else {
        ""
    };
    format!(
        "{} ({}: {}{more})",
        problem.description,
        count(problem.count, "time"),
        Vec::from_iter(
            problem
                .lines
                .iter()
                .map(|line| citation::cite(line, "", most))
        )
        .join(", ")
    )
}

/// An argument as people read it.
pub(crate) fn input_name(path: &str) -> &str {
    if path == "-" { "stdin" } else { path }
}
