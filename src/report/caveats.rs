//! What a replay has to own up to, in the same words for the terminal and the page.

use super::describe_problem;
use crate::model::tally::Accounts;
use crate::summary::proto::Summary;
use crate::summary::units::count;

/// Each with the lines that it cites.
pub(crate) fn warnings<'a>(
    summary: &'a Summary,
    accounts: &'a Accounts,
) -> impl Iterator<Item = (String, &'a [String])> {
    let empty = accounts.empty_inputs.iter().map(|name| {
        let text = format!("{name} holds no record of a Kubernetes or etcd log");
        (text, [].as_slice())
    });
    let problems = summary.problems.iter();
    empty.chain(problems.map(|problem| {
        (
            describe_problem(problem, super::citation::CITATION),
            problem.lines.as_slice(),
        )
    }))
}

pub(crate) fn passed_over(accounts: &Accounts) -> Option<String> {
    let files = &accounts.passed_over;
    let mut objects = format!(
        "{} of other objects than Nodes, Pods and Events",
        count(files.objects, "file")
    );
    if !files.named_objects.is_empty() {
        objects += &format!(" (you named {})", files.named_objects.join(", "));
    }
    let what = match (files.objects, files.others) {
        (0, 0) => return None,
        (0, others) => count(others, "file"),
        (_, 0) => objects,
        _ => format!("{objects} and {}", count(files.others, "other file")),
    };
    Some(format!(
        "Passed over {what}: only logs in text, gzip, zstd, xz, tar or zip are read."
    ))
}
