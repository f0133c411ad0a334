//! How many requests there were, how long they took, and how many were turned away or failed.

use crate::model::load::Sample;
use crate::model::time::{Nanos, SECOND};
use crate::summary::proto;
use crate::summary::units::milliseconds;

/// Each doubling of a duration has 2⁴ buckets, so the middle of one is at most 1/32 off.
const PRECISION: u32 = 4;

#[derive(Clone, Default)]
pub(super) struct Traffic {
    pub requests: u64,
    throttled: u64,
    failed: u64,
    slowest: Nanos,
    buckets: Vec<u64>,
}

impl Traffic {
    pub fn add(&mut self, sample: Sample) {
        self.requests += 1;
        self.throttled += u64::from(sample.status == Some(429));
        self.failed += u64::from(sample.status >= Some(500));
        if let Some(duration) = sample.duration {
            self.slowest = self.slowest.max(duration);
            *self.bucket(bucket_of(duration)) += 1;
        }
    }

    pub fn merge(&mut self, other: &Traffic) {
        self.requests += other.requests;
        self.throttled += other.throttled;
        self.failed += other.failed;
        self.slowest = self.slowest.max(other.slowest);
        for (index, count) in other.buckets.iter().enumerate() {
            *self.bucket(index) += count;
        }
    }

    /// `length` is that of the log.
    pub fn describe(&self, name: &str, length: Nanos) -> proto::Traffic {
        let rate = self.requests as f64 * SECOND as f64 / length as f64;
        proto::Traffic {
            name: name.to_owned(),
            requests: self.requests,
            per_second: (rate * 1000.0).round() / 1000.0,
            p50_ms: self.percentile(50).map(milliseconds),
            p90_ms: self.percentile(90).map(milliseconds),
            p99_ms: self.percentile(99).map(milliseconds),
            slowest_ms: milliseconds(self.slowest),
            throttled: self.throttled,
            failed: self.failed,
        }
    }

    fn bucket(&mut self, index: usize) -> &mut u64 {
        if self.buckets.len() <= index {
            self.buckets.resize(index + 1, 0);
        }
        &mut self.buckets[index]
    }

    /// None unless every request was timed: the others would be the fast ones.
    fn percentile(&self, percent: u64) -> Option<Nanos> {
        if self.buckets.iter().sum::<u64>() < self.requests {
            return None;
        }
        let (rank, mut reached) = ((self.requests * percent).div_ceil(100), 0);
        if rank == self.requests {
            return Some(self.slowest);
        }
        let index = self.buckets.iter().position(|count| {
            reached += count;
            reached >= rank
        })?;
        Some(middle_of(index).min(self.slowest))
    }
}

fn bucket_of(duration: Nanos) -> usize {
    let microseconds = duration.unsigned_abs() / 1000;
    let shift = microseconds.max(1).ilog2().saturating_sub(PRECISION);
    ((u64::from(shift) << PRECISION) + (microseconds >> shift)) as usize
}

fn middle_of(bucket: usize) -> Nanos {
    let shift = (bucket >> PRECISION).saturating_sub(1);
    let least = ((bucket - (shift << PRECISION)) as Nanos) << shift;
    (least + (1 << shift) / 2) * 1000
}

#[cfg(test)]
mod tests;
