//! Slow requests for a terminal: the stalls, the load, and one request as a waterfall.

use super::screen::{Bar, Row};
use super::text::{Page, counted};
use crate::model::harmless::{abridged, shortened};
use crate::model::order::Order;
use crate::summary::proto::{Operation, Traffic};
use crate::summary::units::{count, duration, moment};

const BUSIEST: usize = 5;

impl Page<'_> {
    pub(super) fn stalls(&self, most: usize) -> String {
        let mut stalls = self.summary.longest_stalls(most);
        stalls.order_by_key(|stall| &stall.start);
        let which = match self.summary.totals.unwrap_or_default().stalls {
            0 => return String::new(),
            total if total > most as u64 => format!("{most} long stalls of {total}"),
            _ => "Stalls".to_owned(),
        };
        let longest = stalls
            .iter()
            .map(|stall| stall.duration_ms)
            .fold(0.0, f64::max);
        let rows = stalls.into_iter().map(|stall| {
            let requests = stall.blocks + stall.requests;
            let of_etcd = if self.is_verbose || requests == 0 {
                stall.etcd_records
            } else {
                0
            };
            let mut remark = counted([
                (requests.into(), "request"),
                (of_etcd.into(), "etcd operation"),
            ])
            .unwrap_or_default();
            if self.is_verbose {
                remark += &format!(" [{}]", self.line(&stall.line));
                let before = stall
                    .load_before
                    .as_ref()
                    .filter(|load| !load.rises.is_empty());
                remark.extend(
                    before.map(|load| format!("; before it, {}", shortened(&load.clause(), 300))),
                );
            }
            Row {
                name: moment(&stall.start)
                    .split(' ')
                    .skip(usize::from(self.screen.width < 60))
                    .collect::<Vec<_>>()
                    .join(" "),
                time: duration(stall.duration_ms),
                bar: Bar::of(0.0, stall.duration_ms, longest, '█'),
                remark,
                has_failed: false,
            }
        });
        self.screen
            .heading(&format!("{which}, in which work was held up"))
            + &self.screen.chart(rows, self.is_verbose)
    }

    pub(super) fn load(&self) -> String {
        let Some(load) = &self.summary.load else {
            return String::new();
        };
        let mut rows = Vec::new();
        for (title, traffic) in [("Client", &load.clients), ("Resource", &load.resources)] {
            rows.push(Vec::from_iter(
                [title]
                    .into_iter()
                    .chain(Traffic::HEADINGS)
                    .map(str::to_owned),
            ));
            let row = |one: &Traffic| {
                Vec::from_iter(
                    [format!("  {}", shortened(&one.name, 32))]
                        .into_iter()
                        .chain(one.cells()),
                )
            };
            rows.extend(traffic.iter().take(BUSIEST).map(row));
        }
        self.screen
            .heading("Busiest, counting requests of any speed")
            + &self.screen.grid(&rows)
    }

    /// One row for each. A single one is drawn whole.
    pub(super) fn slowest(&self, most: usize) -> String {
        let all = &self.summary.slowest;
        if let [only] = all.as_slice() {
            return self.operation(only, 2 * most);
        }
        let rows = all.iter().take(most).map(|one| Row {
            name: shortened(&one.name, 80),
            time: duration(one.duration_ms),
            bar: Bar::of(0.0, one.duration_ms, all[0].duration_ms, '█'),
            remark: self.line(&one.line),
            has_failed: false,
        });
        self.screen.heading("Slowest operations") + &self.screen.chart(rows, true)
    }

    /// With its longest `most` parts.
    pub(super) fn operation(&self, operation: &Operation, most: usize) -> String {
        let client = match operation.client.as_str() {
            "" => format!("in {}", operation.service),
            client => format!("by {client}"),
        };
        let (name, took) = (
            shortened(&operation.name, 80),
            duration(operation.duration_ms),
        );
        let mut text = self.screen.heading(&format!(
            "{took}  {name} {}  {}",
            shortened(&client, 60),
            shortened(&operation.target, 120)
        ));
        let status = operation
            .status
            .map(|status| format!(", status {status}"))
            .unwrap_or_default();
        let word = if operation.service == "etcd" {
            "trace"
        } else {
            "Trace"
        };
        let number = operation
            .number
            .map(|number| format!(", {word}[{number}]"))
            .unwrap_or_default();
        text += &self.screen.paragraph(
            "  ",
            &format!(
                "{}, {}{number}{status}",
                moment(&operation.start),
                self.line(&operation.line)
            ),
        );
        // Every request has a few parts of microseconds.
        let mut parts = Vec::from_iter(
            operation
                .parts
                .iter()
                .filter(|part| !operation.is_request || part.duration_ms >= 1.0),
        );
        let (all, mut by_length) = (parts.len(), parts.clone());
        by_length.order_by(|a, b| b.duration_ms.total_cmp(&a.duration_ms));
        parts.retain(|part| {
            by_length
                .iter()
                .skip(most)
                .all(|short| !std::ptr::eq(*part, *short))
        });
        let rows = parts.iter().map(|part| {
            let (sign, fill) = match part.timing.as_str() {
                "upper-bound" => ("≤ ", '░'),
                "inferred" => ("~ ", '░'),
                _ => ("", '▒'),
            };
            let joined = (!part.join.is_empty())
                .then(|| format!("{} match, {}", part.join, self.line(&part.line)));
            let error = (!part.failure().is_empty())
                .then(|| format!("error: {}", abridged(part.failure(), 300)));
            Row {
                name: "  ".repeat(part.depth.min(12) as usize - 1) + &shortened(&part.name, 56),
                time: format!("{sign}{}", duration(part.duration_ms)),
                bar: Bar::of(
                    part.offset_ms,
                    part.duration_ms,
                    operation.duration_ms,
                    fill,
                ),
                has_failed: error.is_some(),
                remark: Vec::from_iter(joined.into_iter().chain(error)).join(", "),
            }
        });
        let unlogged = (operation.unlogged_ms >= 0.02 * operation.duration_ms).then(|| Row {
            name: if operation.is_request {
                "(not timed in the log)"
            } else {
                "(not logged)"
            }
            .to_owned(),
            time: duration(operation.unlogged_ms),
            ..Row::default()
        });
        text += &self.screen.chart(rows.chain(unlogged), true);
        match operation.omitted_parts + (all - parts.len()) as u64 {
            0 => text,
            omitted => text + &format!("  and {}\n", count(omitted, "more part")),
        }
    }
}
