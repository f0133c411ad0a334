//! Puts each etcd record under the storage call that it served.

use super::candidates::{Candidates, PROMPT, Pair, candidates};
use super::{distance, overlaps, skew};
use crate::model::finding::{Join, PlacedOperation, Relation};

/// Two pairings whose costs differ by less than this are equally good, so their order decides.
const COMPARABLE: f64 = 2.0;

pub(super) fn put_under_calls(operations: &mut [PlacedOperation], doubtful_keys: &[bool]) {
    let Candidates {
        pairs,
        crowded,
        displaced,
    } = candidates(operations);
    let mut of_record: Vec<Vec<Pair>> = vec![Vec::new(); operations.len()];
    let mut of_request = of_record.clone();
    for pair in &pairs {
        of_record[pair.record].push(*pair);
        of_request[pair.request].push(*pair);
    }
    let chosen = choose(operations, &pairs, &of_record);
    for pair in chosen.into_iter().flatten() {
        // A rival is another plausible pair for the same record or request. If this record began
        // right after its call, a call that began much earlier is not plausible.
        let is_rival = |other: &Pair| {
            (other.record, other.request) != (pair.record, pair.request)
                && other.is_firm
                && (pair.delay > PROMPT || other.delay <= pair.delay + PROMPT)
                && overlaps(&operations[other.record], &operations[pair.record])
        };
        let certain = pair.is_firm
            && !of_record[pair.record]
                .iter()
                .chain(&of_request[pair.request])
                .any(is_rival)
            && !doubtful_keys[pair.record]
            && !crowded[pair.record];
        let join = Join {
            distance: distance(pair.record, pair.block),
            node: pair.node.unwrap_or(0),
            certain,
        };
        operations[pair.record].relation = if pair.node.is_some() {
            Relation::Nested(join)
        } else {
            Relation::Outlives(join)
        };
    }
    skew::undo_joins(operations, &displaced);
}

/// Takes the cheapest pairs first. A request waits for one record at a time.
fn choose(
    operations: &[PlacedOperation],
    pairs: &[Pair],
    of_record: &[Vec<Pair>],
) -> Vec<Option<Pair>> {
    let mut chosen: Vec<Option<Pair>> = vec![None; operations.len()];
    let mut served: Vec<Vec<usize>> = vec![Vec::new(); operations.len()];
    let busy_with = |served: &[usize], record: usize| -> Vec<usize> {
        served
            .iter()
            .copied()
            .filter(|&other| overlaps(&operations[other], &operations[record]))
            .collect()
    };
    for pair in pairs {
        if chosen[pair.record].is_none() && busy_with(&served[pair.request], pair.record).is_empty()
        {
            chosen[pair.record] = Some(*pair);
            served[pair.request].push(pair.record);
        }
    }
    // With calls A, B and records 1, 2 for one key, cheapest-first gives B-1 and leaves A-2,
    // though etcd mostly serves them in order. So two requests swap records if that costs about
    // the same and evens out their delays. A swap can make another possible, hence two passes.
    let disorder = |a: &Pair, b: &Pair| {
        let square = |pair: &Pair| (pair.delay as f64).powi(2) + (pair.lag as f64).powi(2);
        let squares = square(a) + square(b);
        (u8::from(!a.is_firm) + u8::from(!b.is_firm), squares)
    };
    for pair in pairs.iter().chain(pairs) {
        let Some(own) = chosen[pair.record].filter(|own| own.request != pair.request) else {
            continue;
        };
        let [other] = busy_with(&served[pair.request], pair.record)[..] else {
            continue;
        };
        let (Some(theirs), Some(back)) = (
            chosen[other],
            of_record[other]
                .iter()
                .find(|back| back.request == own.request),
        ) else {
            continue;
        };
        let is_comparable = pair.cost + back.cost < own.cost + theirs.cost + COMPARABLE;
        if is_comparable
            && busy_with(&served[own.request], other) == [pair.record]
            && disorder(pair, back) < disorder(&own, &theirs)
        {
            for (new, old) in [(pair, other), (back, pair.record)] {
                served[new.request].retain(|&record| record != old);
                served[new.request].push(new.record);
                chosen[new.record] = Some(*new);
            }
        }
    }
    chosen
}
