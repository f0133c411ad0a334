//! A bootstrap laid out as bars, so that it needs no script.

use super::chart::{Bar, Row, Scale};
use super::citation::Citation;
use super::marks::{Mark, Marks, epoch_ms};
use super::words;
use crate::rules::APISERVER;
use crate::summary::proto::{Boot, Bootstrap, Summary};
use crate::summary::units::{duration, moment};

/// Over all the waterfalls of one cluster.
const WATERFALLS: usize = 8;
const BOOTS: usize = 80;
const STALLS: usize = 40;

pub(super) struct Waterfall {
    pub title: String,
    pub began: String,
    pub ticks: Vec<(f64, String)>,
    /// Where the API became ready, and after how long.
    pub ready: Option<(f64, String)>,
    pub stalls: Vec<Bar>,
    pub boots: Vec<BootRow>,
}

pub(super) struct BootRow {
    pub omission: Option<String>,
    pub name: String,
    pub version: String,
    pub instance: String,
    /// The API does not wait for the others.
    pub is_server: bool,
    pub outcome: String,
    pub timing: String,
    pub error: String,
    pub line: Citation,
    /// Whether its phases show from the start.
    pub is_open: bool,
    pub bar: Bar,
    pub phases: Vec<Row>,
}

/// As many as fit, failures first.
pub(super) fn waterfalls(summary: &Summary, marks: &mut Marks<'_>) -> Vec<Waterfall> {
    let mut boots = 0;
    let chosen = summary.shown_bootstraps(WATERFALLS).into_iter();
    chosen
        .take_while(|bootstrap| {
            let has_room = boots < BOOTS;
            boots += bootstrap.boots.len();
            has_room
        })
        .map(|bootstrap| Waterfall::new(bootstrap, summary, marks))
        .collect()
}

impl Waterfall {
    fn new(bootstrap: &Bootstrap, summary: &Summary, marks: &mut Marks<'_>) -> Waterfall {
        let scale = Scale::new(epoch_ms(&bootstrap.start), bootstrap.duration_ms);
        let boots = &bootstrap.boots;
        let first_server = boots
            .iter()
            .find(|boot| boot.is_server() && !boot.lacks_start);
        let ready = first_server
            .zip(bootstrap.ready_ms)
            .map(|(first, ready)| (scale.x(epoch_ms(&first.start) + ready), duration(ready)));
        let stalls = summary
            .known_stalls()
            .map(|stall| (epoch_ms(&stall.start), stall.duration_ms))
            .filter(|(start, length)| {
                *start < scale.start + scale.length && start + length > scale.start
            });
        // The story is in the last apiserver's phases, and in those of the last boot that failed.
        let telling = [
            boots
                .iter()
                .rposition(|boot| boot.component == APISERVER)
                .or(boots.len().checked_sub(1)),
            boots.iter().rposition(|boot| boot.outcome == "failed"),
        ];
        let ticks = scale.ticks(marks.origin);
        let row = |(index, boot)| BootRow::new(boot, &scale, telling.contains(&Some(index)), marks);
        Waterfall {
            title: match summary.totals.unwrap_or_default().bootstraps {
                ..=1 => "Control plane start".to_owned(),
                all => format!("Control plane start {} of {all}", bootstrap.number),
            },
            began: moment(&bootstrap.start),
            ticks,
            ready,
            stalls: stalls
                .take(STALLS)
                .map(|(start, length)| scale.bar(start, length))
                .collect(),
            boots: boots.iter().enumerate().map(row).collect(),
        }
    }
}

impl BootRow {
    fn new(boot: &Boot, scale: &Scale, is_open: bool, marks: &mut Marks<'_>) -> BootRow {
        let start = epoch_ms(&boot.start);
        let longest = boot
            .phases
            .iter()
            .map(|phase| phase.duration_ms)
            .fold(0.0, f64::max);
        let mut end = start;
        let phases = boot.phases.iter().enumerate().map(|(index, phase)| {
            let start = end;
            end += phase.duration_ms;
            let mut look = vec![if phase.duration_ms == longest {
                "longest"
            } else {
                ""
            }];
            if index + 1 == boot.phases.len() {
                look.extend([boot.outcome.as_str(), &boot.timing]);
            }
            let mark = Mark {
                kind: "phase",
                name: phase.name.clone(),
                start: Some(start),
                length: phase.duration_ms,
                look: look.join(" "),
                line: phase.line.clone(),
                remark: words::name(format!("of {} {}", boot.component, boot.instance).trim_end()),
                ..Mark::default()
            };
            scale.row(marks.add(mark), String::new())
        });
        let phases = phases.collect();
        BootRow {
            omission: boot.omission(),
            name: boot.component.clone(),
            version: words::name(&boot.version),
            instance: words::name(&boot.instance),
            is_server: boot.is_server(),
            outcome: boot.outcome.clone(),
            timing: boot.timing.clone(),
            error: words::value(&boot.error),
            line: marks.citations.cite(&boot.last_line),
            is_open,
            bar: scale.bar(start, boot.duration_ms),
            phases,
        }
    }
}
