//! Adds up intervals so that overlapping ones count once.

use crate::model::time::Nanos;

const PERIODS: usize = 2000;
const REMEMBERED: usize = 2 * PERIODS;

/// Time on the clock. A log may jump back to a time that is already counted.
#[derive(Default)]
pub(super) struct ClockTime {
    pub total: Nanos,
    /// Stretches without a break, kept or not.
    pub stretches: u64,
    /// Apart and in order. Past `REMEMBERED`, the last takes in all that follow, gaps included, so
    /// that a jump back there counts too little and never too much.
    covered: Vec<(Nanos, Nanos)>,
}

impl ClockTime {
    pub fn add(&mut self, intervals: &mut [(Nanos, Nanos)]) {
        intervals.sort_unstable();
        for &(start, end) in intervals.iter() {
            let first = self.covered.partition_point(|other| other.1 < start);
            let last = self.covered.partition_point(|other| other.0 <= end);
            let touched = self.covered[first..last].iter();
            let whole = (touched.clone()).fold((start, end), |whole, other| {
                (whole.0.min(other.0), whole.1.max(other.1))
            });
            self.total += whole.1 - whole.0 - touched.map(|(from, to)| to - from).sum::<Nanos>();
            self.stretches = (self.stretches + 1).saturating_sub((last - first) as u64);
            self.covered.splice(first..last, [whole]);
            if self.covered.len() > REMEMBERED
                && let Some((_, end)) = self.covered.pop()
            {
                self.covered[REMEMBERED - 1].1 = end;
            }
        }
    }

    /// The first stretches without a break.
    pub fn periods(&self) -> impl Iterator<Item = (Nanos, Nanos)> {
        self.covered.iter().copied().take(PERIODS)
    }
}
