//! What each client asked for, second by second, to tell whose load rose before a stall. A stall
//! makes its victims' requests longer, but does not make them begin more.

use std::collections::VecDeque;

use crate::model::load::{LoadBefore, Rise, Sample};
use crate::model::order::Order;
use crate::model::saved::proto;
use crate::model::time::{MILLISECOND, Nanos, SECOND};

/// In seconds: the stretch before a stall, and how far back the usual load is looked for.
const WINDOW: i64 = 10;
const USUAL: i64 = 300;
/// A stall is reported a minute after its end. Past this, what came before it is not known.
const KEPT: i64 = 1200;
/// A stall starts with its earliest request, which may have begun this long before the flood.
const ONSET: Nanos = 2 * SECOND;
/// A rise is this many times the usual load, and its excess is this part of everyone's load.
const FACTOR: u64 = 3;
const SHARE: u64 = 5;
/// The least excess of requests. Lists are costly, so fewer will do if they took long enough.
const MANY_REQUESTS: u64 = 50;
const FEW_REQUESTS: u64 = 10;
const LISTING_MS: u64 = 5000;

#[derive(Default)]
pub(super) struct History {
    pub total: u64,
    /// Requests, by when they began.
    requests: Series,
    /// Milliseconds spent on lists, by when they ended. A list that a stall caught comes after it.
    listing: Series,
}

/// Seconds since the epoch, in order, each with its sum.
#[derive(Default)]
struct Series(VecDeque<(i64, u64)>);

impl History {
    pub fn save(&self) -> proto::History {
        proto::History {
            total: self.total,
            requests: self.requests.save(),
            listing_ms: self.listing.save(),
        }
    }

    pub fn restore(saved: &proto::History) -> History {
        History {
            total: saved.total.min(u64::MAX / 2),
            requests: Series::restore(&saved.requests),
            listing: Series::restore(&saved.listing_ms),
        }
    }

    pub fn add(&mut self, sample: Sample, start: Nanos, end: Nanos) {
        self.total += 1;
        self.requests.add(start, 1);
        if sample.is_list {
            self.listing
                .add(end, (end - start).unsigned_abs() / MILLISECOND as u64);
        }
    }
}

impl Series {
    fn save(&self) -> Vec<u64> {
        let mut last = 0;
        let pair = |&(second, sum): &(i64, u64)| {
            [(second - std::mem::replace(&mut last, second)) as u64, sum]
        };
        self.0.iter().flat_map(pair).collect()
    }

    fn restore(saved: &[u64]) -> Series {
        let mut second = 0;
        let pair = |&[step, sum]: &[u64; 2]| {
            second += i64::from(step as u32);
            (second, u64::from(sum as u32))
        };
        Series(saved.as_chunks().0.iter().map(pair).collect())
    }

    fn add(&mut self, time: Nanos, amount: u64) {
        let (seconds, second) = (&mut self.0, time.div_euclid(SECOND));
        let at = match seconds.back() {
            Some((last, _)) if *last == second => seconds.len() - 1,
            _ => seconds.partition_point(|(other, _)| *other < second),
        };
        match seconds.get_mut(at) {
            Some((own, sum)) if *own == second => *sum += amount,
            _ => {
                seconds.insert(at, (second, amount));
                // The logs of several servers may come one after another.
                while seconds
                    .pop_front_if(|(other, _)| *other < second - KEPT)
                    .is_some()
                {}
                while seconds
                    .pop_back_if(|(other, _)| *other > second + 3 * KEPT)
                    .is_some()
                {}
            }
        }
    }

    /// Of the window that ends with the second `last`.
    fn sum(&self, last: i64) -> u64 {
        let after = |time| self.0.partition_point(|(second, _)| *second <= time);
        self.0
            .range(after(last - WINDOW)..after(last))
            .map(|(_, sum)| sum)
            .sum()
    }

    fn median(&self, windows: &[i64]) -> u64 {
        let mut sums: Vec<u64> = windows.iter().map(|last| self.sum(*last)).collect();
        *sums.select_nth_unstable((windows.len() - 1) / 2).1
    }
}

/// None unless two earlier windows show what is usual.
pub(super) fn rises<'a>(
    (start, end): (Nanos, Nanos),
    all: &History,
    clients: impl Iterator<Item = (&'a str, &'a History)>,
) -> Option<LoadBefore> {
    let last = (start + ONSET.min((end - start) / 2)).div_euclid(SECOND);
    let before = start.div_euclid(SECOND) - 1;
    let oldest = all.requests.0.front()?.0;
    // A server that was down had no usual load.
    let earlier: Vec<i64> = (1..=USUAL / WINDOW)
        .map(|windows| last - windows * WINDOW)
        .filter(|last| last - WINDOW >= oldest && all.requests.sum(*last) > 0)
        .collect();
    let (everyone, all_listing) = (all.requests.sum(last), all.listing.sum(before));
    if earlier.len() < 2 || everyone == 0 {
        return None;
    }
    let has_risen =
        |now: u64, usual: u64, least: u64| now >= FACTOR * usual && now - usual >= least;
    let rate = |count: u64| count as f64 / WINDOW as f64;
    let rise = |(client, history): (&str, &History)| {
        let count = Some(history.requests.sum(last)).filter(|count| *count >= FEW_REQUESTS)?;
        let (usual, listing) = (
            history.requests.median(&earlier),
            history.listing.sum(before),
        );
        let is_many = has_risen(count, usual, MANY_REQUESTS.max(everyone / SHARE));
        let is_costly = has_risen(count, usual, FEW_REQUESTS)
            && has_risen(
                listing,
                history.listing.median(&earlier),
                LISTING_MS.max(all_listing / SHARE),
            );
        (is_many || is_costly).then(|| Rise {
            client: client.to_owned(),
            per_second: rate(count),
            usual_per_second: rate(usual),
            listing: (listing as Nanos).saturating_mul(MILLISECOND),
        })
    };
    let mut rises: Vec<Rise> = clients.filter_map(rise).collect();
    rises.order_by(|a, b| {
        (b.per_second.total_cmp(&a.per_second)).then_with(|| a.client.cmp(&b.client))
    });
    Some(LoadBefore {
        per_second: rate(everyone),
        usual_per_second: rate(all.requests.median(&earlier)),
        rises,
    })
}
