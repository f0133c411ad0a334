//! Requests by the second in which they began, to tell whose load rose before a stall. A stall
//! delays the ends of its victims' requests, but does not make them begin more.

use std::collections::VecDeque;

use crate::model::time::{Nanos, SECOND};
use crate::summary::proto::{LoadBefore, Rise};

/// In seconds: the stretch before a stall, and how far back the usual load is looked for.
const WINDOW: i64 = 10;
const USUAL: i64 = 300;
/// A stall is reported a minute after its end. Past this, what came before it is not known.
const KEPT: i64 = 1200;
/// A rise is this many times the usual load, and at least this many requests more.
const FACTOR: u64 = 3;
const LEAST_EXCESS: u64 = 50;
/// The excess must also be this part of everyone's requests.
const SHARE: u64 = 5;

#[derive(Default)]
pub(super) struct History {
    pub total: u64,
    /// Seconds since the epoch, in order, each with its count.
    seconds: VecDeque<(i64, u32)>,
}

impl History {
    pub fn add(&mut self, start: Nanos) {
        self.total += 1;
        let second = start.div_euclid(SECOND);
        let at = match self.seconds.back() {
            Some((last, _)) if *last == second => self.seconds.len() - 1,
            _ => self.seconds.partition_point(|(other, _)| *other < second),
        };
        match self.seconds.get_mut(at) {
            Some((own, count)) if *own == second => *count = count.saturating_add(1),
            _ => {
                self.seconds.insert(at, (second, 1));
                // The logs of several servers may come one after another.
                while self
                    .seconds
                    .pop_front_if(|(other, _)| *other < second - KEPT)
                    .is_some()
                {}
                while self
                    .seconds
                    .pop_back_if(|(other, _)| *other > second + KEPT)
                    .is_some()
                {}
            }
        }
    }

    /// In the window that ends with the second `last`.
    fn count(&self, last: i64) -> u64 {
        let after = |time| self.seconds.partition_point(|(second, _)| *second <= time);
        let window = self.seconds.range(after(last - WINDOW)..after(last));
        window.map(|(_, count)| u64::from(*count)).sum()
    }
}

/// None unless two earlier windows show what is usual.
pub(super) fn rises<'a>(
    start: Nanos,
    all: &History,
    clients: impl Iterator<Item = (&'a str, &'a History)>,
) -> Option<LoadBefore> {
    // The first slow request may be among the first of the flood.
    let last = (start + SECOND / 2).div_euclid(SECOND);
    let oldest = all.seconds.front()?.0;
    // A server that was down had no usual load.
    let earlier: Vec<i64> = (1..=USUAL / WINDOW)
        .map(|windows| last - windows * WINDOW)
        .filter(|end| end - WINDOW >= oldest && all.count(*end) > 0)
        .collect();
    let everyone = all.count(last);
    if earlier.len() < 2 || everyone == 0 {
        return None;
    }
    let usual = |history: &History| {
        let mut counts: Vec<u64> = earlier.iter().map(|end| history.count(*end)).collect();
        *counts.select_nth_unstable((earlier.len() - 1) / 2).1
    };
    let rate = |count: u64| count as f64 / WINDOW as f64;
    let rise = |(client, history): (&str, &History)| {
        let count = Some(history.count(last)).filter(|count| *count >= LEAST_EXCESS)?;
        let usual = usual(history);
        let excess = count.saturating_sub(usual);
        (count >= FACTOR * usual && excess >= LEAST_EXCESS.max(everyone / SHARE)).then(|| Rise {
            client: client.to_owned(),
            per_second: rate(count),
            usual_per_second: rate(usual),
        })
    };
    let mut rises: Vec<Rise> = clients.filter_map(rise).collect();
    rises.sort_by(|a, b| {
        (b.per_second.total_cmp(&a.per_second)).then_with(|| a.client.cmp(&b.client))
    });
    Some(LoadBefore {
        per_second: rate(everyone),
        usual_per_second: rate(usual(all)),
        rises,
    })
}
