//! Add-ons laid out as bars on one scale, each the wait before its creation.

use super::chart::{Row, Scale};
use super::marks::{Mark, Marks, epoch_ms};
use super::words;
use crate::summary::proto::{Addon, Summary};

pub(super) struct Addons {
    pub ticks: Vec<(f64, String)>,
    pub rows: Vec<Row>,
}

/// The search finds them even where they are not worth a chart.
pub(super) fn chart(summary: &Summary, marks: &mut Marks<'_>) -> Option<Addons> {
    let (first, last) = summary.addons.first().zip(summary.addons.last())?;
    let start = epoch_ms(&first.created) - first.wait_ms;
    let scale = Scale::new(start, epoch_ms(&last.created) - start);
    let row = |addon: &Addon| {
        let created = epoch_ms(&addon.created);
        let mut remarks = vec![format!("created at {}", marks.when(created))];
        remarks.extend(
            (!addon.ready.is_empty())
                .then(|| format!("Ready at {}", marks.when(epoch_ms(&addon.ready)))),
        );
        remarks.extend(addon.held_up());
        let remark = remarks.join("; ");
        let mark = Mark {
            kind: "add-on",
            id: words::name(&addon.name),
            name: words::name(&addon.name),
            start: Some(created - addon.wait_ms),
            length: addon.wait_ms,
            line: addon.line.clone(),
            remark: format!("{remark}. Its length is the wait before it"),
            ..Mark::default()
        };
        scale.row(marks.add(mark), remark)
    };
    let rows = summary.addons.iter().map(row).collect();
    let ticks = scale.ticks(marks.origin);
    (!summary.shown_addons().is_empty()).then_some(Addons { ticks, rows })
}
