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
    empty.chain(problems.map(|problem| (describe_problem(problem), problem.lines.as_slice())))
}

pub(crate) fn passed_over(accounts: &Accounts) -> Option<String> {
    let files = accounts.passed_over;
    (files > 0).then(|| {
        format!(
            "Passed over {}: not text, a report, half written, or a link that leads nowhere.",
            count(files, "file")
        )
    })
}
