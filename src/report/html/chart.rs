//! The parts of a chart that needs no script: bars in percent of its width, rows and lanes.

use super::marks::{HOUR_MS, Mark, clock, sign};
use crate::summary::units::duration;

/// So that a short span can be seen.
const LEAST_WIDTH: f64 = 0.25;

#[derive(Clone)]
pub(super) struct Bar {
    pub x: f64,
    pub width: f64,
    pub took: String,
}

/// A mark as a chart shows it. Its name opens the mark.
pub(super) struct Row {
    pub id: String,
    pub name: String,
    pub remark: String,
    /// Classes of the style sheet.
    pub look: String,
    pub bar: Bar,
}

/// A node or a pod, which unfolds to its rows.
pub(super) struct Lane {
    pub head: Row,
    pub outcome: String,
    pub error: String,
    /// They are also drawn side by side in the head.
    pub rows: Vec<Row>,
    /// Whether the rows are only drawn there.
    pub is_flat: bool,
    pub omission: Option<String>,
    pub is_open: bool,
}

/// The stretch of time that a chart spans, in milliseconds since the epoch.
pub(super) struct Scale {
    pub start: f64,
    pub length: f64,
}

impl Scale {
    pub fn new(start: f64, length: f64) -> Scale {
        let length = length.max(6.0);
        Scale { start, length }
    }

    pub fn x(&self, time: f64) -> f64 {
        (100.0 * (time - self.start) / self.length).clamp(0.0, 100.0)
    }

    pub fn bar(&self, start: f64, length: f64) -> Bar {
        let x = self.x(start).min(100.0 - LEAST_WIDTH);
        Bar {
            x,
            width: (self.x(start + length) - x).max(LEAST_WIDTH),
            took: duration(length),
        }
    }

    /// A row has less room for a remark than the mark has when it is open.
    pub fn row(&self, mark: &Mark, remark: String) -> Row {
        let bar = self.bar(mark.start.unwrap_or(self.start), mark.length);
        Row {
            id: mark.id.clone(),
            name: mark.name.clone(),
            remark,
            look: mark.look.clone(),
            bar: Bar {
                took: mark.figure.clone().unwrap_or(bar.took),
                ..bar
            },
        }
    }

    /// Up to six round times from the page's origin, none so far right that its label would be cut.
    pub fn ticks(&self, origin: f64) -> Vec<(f64, String)> {
        let least = self.length / 6.0;
        let power = 10_f64.powf(least.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps
            .into_iter()
            .find(|step| *step >= least)
            .unwrap_or(10.0 * power);
        let is_far = (self.start - origin).abs() > HOUR_MS;
        let origin = if is_far { 0.0 } else { origin };
        let label = |offset: f64| match is_far {
            true => clock(offset, if step < 1e3 { "%T%.3f" } else { "%T" }),
            false => format!("{}{} s", sign(offset), offset.abs() / 1e3),
        };
        let first = ((self.start - origin) / step).ceil();
        let offsets = (0..7).map(|index| (first + f64::from(index)) * step);
        offsets
            .map(|offset| (self.x(origin + offset), label(offset)))
            .filter(|(x, _)| *x < 90.0)
            .collect()
    }
}
