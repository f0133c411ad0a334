//! Finds hundreds of needles in a line, in any case. Aho-Corasick took four times the
//! instructions on calm lines, or else 7 MiB, because it has to step through every byte.
//!
//! This looks at four bytes at every second place. Each needle is listed under two neighbouring
//! runs of four of its bytes, so one of them falls on such a place.

use foldhash::HashMap;

const RUN: usize = 4;
const STRIDE: usize = 2;
pub(super) const SHORTEST: usize = RUN + STRIDE - 1;
const STRETCH: usize = 16;

pub(super) struct Needles {
    all: Vec<&'static str>,
    /// Whether any run in `by_run` has this hash.
    may_hold: Box<[bool; 1 << u16::BITS]>,
    /// The needles that hold a run, each with the run's place in it.
    by_run: HashMap<u32, Vec<(usize, usize)>>,
}

impl Needles {
    /// `samples` are lines of real logs, which show what runs are common.
    pub fn new<'a>(
        all: Vec<&'static str>,
        samples: impl Iterator<Item = &'a &'static str>,
    ) -> Needles {
        let runs = |text: &'static str| text.as_bytes().windows(RUN).map(folded);
        let mut counts = vec![0_u8; 1 << u16::BITS];
        for run in all.iter().copied().chain(samples.copied()).flat_map(runs) {
            counts[hash(run)] = counts[hash(run)].saturating_add(1);
        }
        let mut may_hold = Box::new([false; 1 << u16::BITS]);
        let mut by_run: HashMap<u32, Vec<_>> = HashMap::default();
        for (index, needle) in all.iter().enumerate() {
            let runs: Vec<_> = runs(needle).collect();
            let commonness = |(_, pair): &(usize, &[u32])| {
                pair.iter()
                    .map(|run| usize::from(counts[hash(*run)]))
                    .sum::<usize>()
            };
            let rarest = runs.windows(STRIDE).enumerate().min_by_key(commonness);
            let (first, pair) = rarest.expect("a needle of at least five bytes");
            for (place, &run) in (first..).zip(pair) {
                may_hold[hash(run)] = true;
                by_run.entry(run).or_default().push((index, place));
            }
        }
        Needles {
            all,
            may_hold,
            by_run,
        }
    }

    /// The index and the start of each occurrence, in no order.
    pub fn find(&self, text: &str) -> Vec<(usize, usize)> {
        let (text, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
        // A stretch of fixed length needs no check of its bounds at each place.
        while let Some(stretch) = text[at..].first_chunk::<{ STRETCH + RUN - STRIDE }>() {
            for place in 0..STRETCH / STRIDE {
                self.probe(
                    text,
                    at + place * STRIDE,
                    &stretch[place * STRIDE..],
                    &mut found,
                );
            }
            at += STRETCH;
        }
        while let Some(run) = text.get(at..at + RUN) {
            self.probe(text, at, run, &mut found);
            at += STRIDE;
        }
        found
    }

    #[inline(always)]
    fn probe(&self, text: &[u8], at: usize, run: &[u8], found: &mut Vec<(usize, usize)>) {
        if self.may_hold[hash(folded(run))] {
            self.confirm(text, at, found);
        }
    }

    #[cold]
    #[inline(never)]
    fn confirm(&self, text: &[u8], at: usize, found: &mut Vec<(usize, usize)>) {
        let run = folded(&text[at..]);
        for &(index, place) in self.by_run.get(&run).into_iter().flatten() {
            let needle = self.all[index].as_bytes();
            if let Some(start) = at.checked_sub(place)
                && let Some(there) = text.get(start..start + needle.len())
                && folded(there) == folded(needle)
                && there.eq_ignore_ascii_case(needle)
            {
                found.push((index, start));
            }
        }
    }
}

/// The same for capitals and small letters, and for some other pairs.
#[inline]
fn folded(run: &[u8]) -> u32 {
    u32::from_le_bytes([run[0], run[1], run[2], run[3]]) | 0x2020_2020
}

#[inline]
fn hash(run: u32) -> usize {
    (run.wrapping_mul(0x9e37_79b1) >> u16::BITS) as usize
}

#[cfg(test)]
mod tests;
