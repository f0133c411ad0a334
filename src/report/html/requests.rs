//! Keeps the slow operations, the stalls and the pods of a replay, as many as fit in the page.

use std::cmp::Reverse;

use super::activity::Activity;
use super::longest::{Layer, Longest};
use super::request::Request;
use super::row::{Row, Subject};
use super::stall::Stall;
use crate::model::finding::{Burst, Joined};
use crate::model::observer::Observer;
use crate::model::pod::PodStart;
use crate::model::selection::Selection;
use crate::model::time::Nanos;
use crate::summary::describe_pod;
use crate::summary::proto::Pod;

/// Operations with their spans and lines.
const WHOLE: usize = 2000;
const WHOLE_BYTES: usize = 3_000_000;
/// Operations with only a row. A browser takes about a second to open this many.
const ROWS: usize = 100_000;
const ROW_BYTES: usize = 48_000_000;
const STALLS: usize = 500;
const PODS: usize = 1000;

pub(crate) struct Requests {
    pub(super) whole: Longest<Request>,
    /// The next slowest.
    pub(super) rows: Longest<Row>,
    /// When those that have not even a row began.
    pub(super) left_out: Activity,
    pub(super) offered: u64,
    /// The summary has the first ones, which would leave most of a long log blank.
    pub(super) stalls: Longest<Stall>,
    stalls_seen: u64,
    /// Those that did not start, then the slowest.
    pub(super) pods: Longest<Pod>,
    pods_seen: u64,
    selection: Selection,
}

impl Requests {
    /// For one of the clusters that share a page.
    pub fn one_of(clusters: usize, selection: Selection) -> Requests {
        let share = |whole: usize| whole / clusters.max(1);
        Requests {
            whole: Longest::new(WHOLE, share(WHOLE_BYTES)),
            rows: Longest::new(share(ROWS), share(ROW_BYTES)),
            left_out: Activity::default(),
            offered: 0,
            stalls: Longest::new(STALLS, usize::MAX),
            stalls_seen: 0,
            pods: Longest::new(PODS, usize::MAX),
            pods_seen: 0,
            selection,
        }
    }

    fn offer(&mut self, subject: Subject<'_>) {
        self.offered += 1;
        let duration = subject.placed().operation.duration();
        let rank = (Reverse(duration), self.offered);
        if self.whole.admits(duration) {
            let request = Request::new(subject);
            let size = request.page_bytes();
            for (rank, request) in self.whole.keep(rank, request, size) {
                self.keep_row(rank, request.row);
            }
        } else if self.rows.admits(duration) {
            self.keep_row(rank, Row::new(subject));
        } else {
            self.left_out.add(subject.placed().start);
        }
    }

    fn keep_row(&mut self, rank: Layer, row: Row) {
        let size = row.bytes();
        for (_, row) in self.rows.keep(rank, row, size) {
            self.left_out.add(row.start);
        }
    }
}

impl Observer for Requests {
    fn wants_excerpts(&self) -> bool {
        true
    }

    fn pod(&mut self, pod: &PodStart) {
        let length = pod
            .reason
            .as_ref()
            .map_or(pod.end - pod.start, |_| Nanos::MAX);
        if self.selection.keeps_pod(pod) && self.pods.admits(length) {
            self.pods_seen += 1;
            let rank = (Reverse(length), self.pods_seen);
            self.pods.keep(rank, describe_pod(pod), 0);
        }
    }

    fn burst(&mut self, burst: &Burst, _: bool) {
        let operations = &burst.operations;
        let joined = Joined::new(operations);
        let mut stall_of = vec![None; operations.len()];
        let kept = self.selection.among(operations);
        for stall in burst.stalls.iter().filter_map(|stall| kept.of_stall(stall)) {
            self.stalls_seen += 1;
            let (number, length) = (self.stalls_seen, stall.end - stall.start);
            for &member in &stall.members {
                stall_of[member] = Some(number);
            }
            if self.stalls.admits(length) {
                let stall = Stall::new(number, &stall, operations, &joined);
                self.stalls.keep((Reverse(length), number), stall, 0);
            }
        }
        for top in
            (0..operations.len()).filter(|&index| operations[index].is_top() && kept.has(index))
        {
            self.offer(Subject {
                operations,
                top,
                joined: &joined.under(top).collect::<Vec<_>>(),
                stall: stall_of[top],
            });
        }
    }
}
