//! Everything but the operations that can be searched for, opened and linked to.
//!
//! Whatever part of the page shows such a thing adds it here, and opens it by the id that it gets.

use std::collections::BTreeMap;

use serde::Serialize;

use super::citation::Citations;
use crate::summary::proto::Summary;
use crate::summary::units::{duration, instant, milliseconds};

/// Further from the origin than this, a time is given by the clock.
pub(super) const HOUR_MS: f64 = 3_600_000.0;

/// Times are milliseconds since the epoch.
#[derive(Default, Serialize)]
pub(super) struct Mark {
    pub kind: &'static str,
    /// Given as what tells it from others of its kind, or left empty if its line does that.
    pub id: String,
    /// That of the timeline. Empty if it is not drawn there.
    pub lane: &'static str,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    pub length: f64,
    /// What is shown in place of its length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figure: Option<String>,
    /// Classes of the style sheet.
    pub look: String,
    pub line: String,
    pub remark: String,
    pub error: String,
    /// The number that the operations of a stall carry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stall: Option<u64>,
    /// The search that finds the requests which called a webhook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callers: Option<String>,
}

pub(super) struct Marks<'a> {
    pub citations: Citations<'a>,
    /// What every `+1.20 s` on the page counts from.
    pub origin: f64,
    pub all: Vec<Mark>,
    /// Two steps may cite one line, and two start-ups share their nodes.
    uses: BTreeMap<String, u32>,
}

impl<'a> Marks<'a> {
    pub fn new(summary: &'a Summary) -> Marks<'a> {
        Marks {
            citations: Citations::new(summary.shared_folder()),
            origin: epoch_ms(summary.addon_origin()),
            all: Vec::new(),
            uses: BTreeMap::new(),
        }
    }

    /// Cites its line, and makes its id `KIND:KEY`, with `*2` for the second of that name.
    pub fn add(&mut self, mut mark: Mark) -> &Mark {
        if !mark.line.is_empty() {
            mark.line = self.citations.cite(&mark.line).line;
        }
        let key = if mark.id.is_empty() {
            &mark.line
        } else {
            &mark.id
        };
        let id = format!("{}:{key}", mark.kind);
        let uses = self.uses.entry(id.clone()).or_default();
        *uses += 1;
        mark.id = match *uses {
            1 => id,
            uses => format!("{id}*{uses}"),
        };
        self.all.push(mark);
        &self.all[self.all.len() - 1]
    }

    /// `+1.20 s`, `−340 ms` or `05-29 02:00:47`.
    pub fn when(&self, time: f64) -> String {
        match time - self.origin {
            offset if offset.abs() > HOUR_MS => clock(time, "%m-%d %T"),
            offset => format!("{}{}", sign(offset), duration(offset.abs())),
        }
    }
}

pub(super) fn sign(offset: f64) -> char {
    if offset < 0.0 { '−' } else { '+' }
}

/// In UTC.
pub(super) fn clock(time: f64, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(time as i64).unwrap_or_default();
    time.strftime(format).to_string()
}

pub(super) fn epoch_ms(time: &str) -> f64 {
    milliseconds(instant(time))
}
