//! Says what a replay could not read or had to assume, and whether that fails the command.

use std::collections::BTreeSet;

use super::Status;
use super::messages::{error, note, warning};
use crate::Error;
use crate::replay::Replayed;
use crate::report::describe_problem;
use crate::summary::units::count;

pub(super) struct Caveats {
    strict: bool,
    /// Each is said once, however many runs make it.
    assumed: BTreeSet<String>,
}

impl Caveats {
    pub fn new(strict: bool) -> Caveats {
        Caveats {
            strict,
            assumed: BTreeSet::new(),
        }
    }

    pub fn report(&mut self, replayed: &Replayed) -> Status {
        let (summary, accounts) = (&replayed.summary, &replayed.accounts);
        accounts.failures.iter().for_each(error);
        if !replayed.has_records() && !accounts.was_stopped {
            if accounts.failures.len() < summary.inputs.len() || !accounts.empty_inputs.is_empty() {
                error(&format!(
                    "{}: {}",
                    Error::NoRecords,
                    summary.inputs.join(", ")
                ));
            }
            return Status::Failed;
        }
        if accounts.passed_over > 0 {
            note(&format!(
                "note: Passed over {}.",
                count(accounts.passed_over, "binary file")
            ));
        }
        for name in &accounts.empty_inputs {
            warning(&format!(
                "{name} holds no record of a Kubernetes or etcd log"
            ));
        }
        summary
            .problems
            .iter()
            .for_each(|problem| warning(&describe_problem(problem)));
        for assumption in summary
            .assumptions
            .iter()
            .filter(|assumption| self.assumed.insert((*assumption).clone()))
        {
            note(&format!("note: {assumption}"));
        }
        if !accounts.failures.is_empty() || (self.strict && accounts.tally.has_damage()) {
            Status::Failed
        } else {
            Status::Done
        }
    }
}
