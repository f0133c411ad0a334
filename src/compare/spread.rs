//! The median and spread of one figure over many runs, and the runs that stand out.

use serde::Serialize;

use super::run::rounded;
use crate::model::order::Order;

const LEAST_FOR_MEDIAN: usize = 3;
const LEAST_FOR_OUTLIERS: usize = 4;
/// Iglewicz and Hoaglin's rule: a modified z-score above 3.5.
const DEVIATIONS: f64 = 3.5 / 0.6745;
/// Runs that agree closely would otherwise make an outlier of any jitter. Several markers are
/// printed from a 100 ms poll.
const LEAST_MS: f64 = 100.0;
const LEAST_SHARE: f64 = 0.2;

#[derive(Serialize)]
pub(super) struct Spread {
    pub median_ms: f64,
    pub min_ms: f64,
    pub max_ms: f64,
    /// The median distance from the median.
    pub mad_ms: f64,
    /// Indexes of runs.
    pub outliers: Vec<usize>,
}

impl Spread {
    /// `values` has a place for each run.
    pub fn of(values: &[Option<f64>]) -> Option<Spread> {
        let known: Vec<f64> = values.iter().flatten().copied().collect();
        if known.len() < LEAST_FOR_MEDIAN {
            return None;
        }
        let middle = median(known.clone());
        let mad = median(known.iter().map(|value| (value - middle).abs()).collect());
        let usual = (DEVIATIONS * mad).max(LEAST_MS).max(LEAST_SHARE * middle);
        let stands_out = |run: &usize| {
            known.len() >= LEAST_FOR_OUTLIERS
                && values[*run].is_some_and(|value| (value - middle).abs() > usual)
        };
        Some(Spread {
            median_ms: rounded(middle),
            min_ms: known.iter().copied().reduce(f64::min)?,
            max_ms: known.iter().copied().reduce(f64::max)?,
            mad_ms: rounded(mad),
            outliers: (0..values.len()).filter(stands_out).collect(),
        })
    }
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.order_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests;
