//! The start of the control plane for a terminal: each program's boot, with its phases.

use super::screen::{Bar, Row};
use super::text::Page;
use crate::model::harmless::shortened;
use crate::model::order::Order;
use crate::summary::proto::{Boot, Bootstrap};
use crate::summary::units::{between, count, duration, moment};

/// On one screen, a phase is drawn only if it is this part of the whole.
const NOTABLE: f64 = 0.05;

impl Page<'_> {
    /// In fewer `rows` than it needs, it has the first and last boots, and the longest phases.
    pub(super) fn boots(&self, bootstrap: &Bootstrap, rows: usize) -> String {
        let (when, whole) = (moment(&bootstrap.start), bootstrap.duration_ms);
        let heading = self.screen.heading(&format!(
            "Control plane start at {when}, {}",
            duration(whole)
        ));
        let all = bootstrap.boots.len();
        let skipped = if all > rows {
            (rows - 1) / 2..all - rows / 2
        } else {
            all..all
        };
        let phases = bootstrap.boots.iter().flat_map(|boot| &boot.phases);
        let mut lengths = Vec::from_iter(phases.map(|phase| phase.duration_ms));
        lengths.order_by(|a, b| b.total_cmp(a));
        let too_short = lengths
            .get(rows.saturating_sub(all))
            .map_or(0.0, |length| *length)
            .max(NOTABLE * whole);
        let note = |name| Row {
            name,
            ..Row::default()
        };
        let mut drawn = Vec::new();
        for (index, boot) in bootstrap.boots.iter().enumerate() {
            if index == skipped.start {
                drawn.push(note(format!(
                    "({})",
                    count(
                        Boot::attempts(&bootstrap.boots[skipped.clone()]),
                        "more start"
                    )
                )));
            }
            if skipped.contains(&index) {
                continue;
            }
            drawn.extend(boot.omission().filter(|_| self.is_verbose).map(note));
            let mut offset = between(&bootstrap.start, &boot.start);
            let outcome = match boot.outcome.as_str() {
                "failed" => "FAILED",
                "unknown" => "not seen ready",
                other => other,
            };
            let has_peer = bootstrap
                .boots
                .iter()
                .any(|other| other.component == boot.component && other.instance != boot.instance);
            let instance = if self.is_verbose || has_peer {
                shortened(&boot.instance, 40)
            } else {
                String::new()
            };
            drawn.push(Row {
                name: shortened(
                    format!("{} {}", boot.component, boot.version).trim_end(),
                    40,
                ),
                time: duration(boot.duration_ms),
                bar: Bar::of(offset, boot.duration_ms, whole, '█'),
                remark: format!("{outcome} {instance}").trim_end().to_owned(),
                has_failed: boot.outcome == "failed",
            });
            for phase in &boot.phases {
                if self.is_verbose || phase.duration_ms > too_short {
                    drawn.push(Row {
                        name: format!("  {}", phase.name),
                        time: duration(phase.duration_ms),
                        bar: Bar::of(offset, phase.duration_ms, whole, '▒'),
                        ..Row::default()
                    });
                }
                offset += phase.duration_ms;
            }
        }
        heading + &self.screen.chart(drawn, self.is_verbose)
    }
}
