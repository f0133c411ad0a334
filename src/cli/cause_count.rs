//! Counts the runs of a fleet by their root cause.

use std::collections::BTreeMap;
use std::fmt;

use crate::summary::proto::Summary;

#[derive(Default)]
pub(super) struct CauseCount(BTreeMap<String, u64>);

impl CauseCount {
    pub fn add(&mut self, summary: &Summary) {
        let root = summary.causes.first().map_or("no cause", |cause| &cause.id);
        *self.0.entry(root.to_owned()).or_default() += 1;
    }
}

impl fmt::Display for CauseCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, runs)| std::cmp::Reverse(**runs));
        if !rows.is_empty() {
            writeln!(f, "Runs by root cause")?;
        }
        rows.into_iter()
            .try_for_each(|(id, runs)| writeln!(f, "{runs:>6}  {id}"))
    }
}
