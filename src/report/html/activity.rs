//! How many operations began when, so that the timeline can show those that the page leaves out.

use std::collections::BTreeMap;

use crate::model::time::{MILLISECOND, Nanos};

const BUCKETS: usize = 512;

/// Counts in buckets that double in width whenever there are too many.
pub(super) struct Activity {
    pub width: Nanos,
    /// By start, in widths since the epoch.
    pub counts: BTreeMap<i64, u64>,
}

impl Default for Activity {
    fn default() -> Activity {
        Activity {
            width: 125 * MILLISECOND,
            counts: BTreeMap::new(),
        }
    }
}

impl Activity {
    pub fn add(&mut self, start: Nanos) {
        *self.counts.entry(start.div_euclid(self.width)).or_default() += 1;
        while self.counts.len() > BUCKETS {
            self.width *= 2;
            for (bucket, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(bucket.div_euclid(2)).or_default() += count;
            }
        }
    }
}
