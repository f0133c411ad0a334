//! One sentence for each cause: which runs had it, and what to do.

use super::prose::{Prose, Quoted, listed};
use super::run::ComparedRun;
use crate::model::order::Order;
use crate::rules::Rules;
use crate::summary::proto::Cause;

const CAUSES: usize = 8;

pub(super) fn sentences(runs: &[ComparedRun<'_>]) -> Vec<Prose> {
    let mut found: Vec<(&Cause, Vec<&str>)> = Vec::new();
    for run in runs {
        for cause in run.summary.iter().flat_map(|summary| &summary.causes) {
            match found.iter_mut().find(|(first, _)| first.id == cause.id) {
                Some((_, names)) if names.last() == Some(&run.name.as_str()) => {}
                Some((_, names)) => names.push(&run.name),
                None => found.push((cause, vec![&run.name])),
            }
        }
    }
    found.order_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    let tell = |(cause, names): &(&Cause, Vec<&str>)| {
        let all = listed(names.iter().map(|name| Quoted(name).to_string())).unwrap_or_default();
        let mut text = format!(
            "{} in {} of {} runs: {all}.",
            Quoted(&cause.id),
            names.len(),
            runs.len()
        );
        let opening = cause.text.split_inclusive(". ").next().unwrap_or_default();
        text += &format!(" In {}: {}", Quoted(names[0]), Quoted(opening.trim_end()));
        // A saved summary is untrusted, so only advice that is our own goes in as it is.
        let own = Rules::built_in()
            .faults
            .iter()
            .filter(|fault| fault.id == cause.id);
        if own
            .flat_map(|fault| Rules::built_in().every_advice(fault))
            .any(|next| next == cause.next)
        {
            text += &format!(" {}", cause.next);
        }
        Prose(text)
    };
    found.iter().take(CAUSES).map(tell).collect()
}
