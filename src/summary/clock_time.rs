//! Adds up intervals so that overlapping ones count once.

use crate::model::time::Nanos;

const PERIODS: usize = 2000;

/// Time on the clock, for intervals that arrive roughly in order.
#[derive(Default)]
pub(super) struct ClockTime {
    pub total: Nanos,
    /// Stretches without a break, kept or not.
    pub stretches: u64,
    periods: Vec<(Nanos, Nanos)>,
    last: Option<(Nanos, Nanos)>,
}

impl ClockTime {
    pub fn add(&mut self, intervals: &mut [(Nanos, Nanos)]) {
        intervals.sort_unstable();
        for &(start, end) in intervals.iter() {
            match &mut self.last {
                // An interval that ends before the last began is from another stretch of log.
                Some((from, reached)) if start <= *reached && end >= *from => {
                    self.total += (end - *reached).max(0);
                    *reached = end.max(*reached);
                }
                last => {
                    let ended = last.replace((start, end));
                    self.periods
                        .extend(ended.filter(|_| self.periods.len() < PERIODS));
                    self.total += end - start;
                    self.stretches += 1;
                }
            }
        }
    }

    /// The first stretches without a break.
    pub fn periods(&self) -> impl Iterator<Item = (Nanos, Nanos)> {
        self.periods.iter().copied().chain(self.last).take(PERIODS)
    }
}
