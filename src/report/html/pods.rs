//! Pods on the timeline, and as bars: those that did not start, and the slowest.

use super::chart::{Lane, Row, Scale};
use super::marks::{Mark, Marks, epoch_ms};
use super::words;
use crate::summary::proto::{Pod, PodStep, Summary};
use crate::summary::units::{count, duration};

/// In each chart.
const DRAWN: usize = 10;

pub(super) struct Pods {
    pub title: &'static str,
    /// Which of how many are drawn.
    pub scope: String,
    pub lanes: Vec<Lane>,
}

/// `kept` are those that the search is to find, which are more than the summary lists.
pub(super) fn charts(summary: &Summary, kept: &[&Pod], marks: &mut Marks<'_>) -> Vec<Pods> {
    let is_open = summary.is_of_one_pod();
    let mut groups = match is_open {
        true => vec![("Pods", Vec::from_iter(&summary.pods))],
        false => vec![
            ("Pods that were failing or waiting", summary.stuck_pods()),
            ("Slowest pods", summary.slow_pods().collect()),
        ],
    };
    groups.retain(|(_, pods)| !pods.is_empty());
    groups.iter_mut().for_each(|(_, pods)| pods.truncate(DRAWN));
    let all = count(summary.totals.unwrap_or_default().pods, "pod");
    let charts = Vec::from_iter(groups.iter().map(|(title, pods)| {
        let longest = pods.iter().map(|pod| pod.duration_ms).fold(0.0, f64::max);
        let lane = |pod: &&Pod| Lane {
            is_open,
            ..lane(pod, longest, marks)
        };
        let more = if pods.len() == DRAWN {
            "; the search finds others"
        } else {
            ""
        };
        Pods {
            title,
            scope: format!("{} of {all}{more}", pods.len()),
            lanes: pods.iter().map(lane).collect(),
        }
    }));
    for pod in kept {
        if !groups.iter().any(|(_, drawn)| drawn.contains(pod)) {
            marks.add(mark(pod, marks));
        }
    }
    charts
}

/// `running at +12.0 s, Ready at +40.1 s`
fn times(pod: &Pod, marks: &Marks<'_>) -> String {
    let at = |time: &str| marks.when(epoch_ms(time));
    match (pod.running.as_str(), pod.ready.as_str()) {
        ("", "") if pod.reason.is_empty() => "when it first ran is not logged".to_owned(),
        ("", "") => format!("first seen at {}", at(&pod.start)),
        ("", ready) => format!("Ready at {}", at(ready)),
        (running, "") => format!("running at {}, not seen Ready", at(running)),
        (running, ready) => format!("running at {}, Ready at {}", at(running), at(ready)),
    }
}

fn mark(pod: &Pod, marks: &Marks<'_>) -> Mark {
    let steps = pod.steps.iter().map(|step| {
        let name = format!("{} {}", step.name, step.subject);
        format!(" · {} {}", name.trim_end(), duration(step.duration_ms))
    });
    let place = (!pod.node.is_empty()).then(|| format!(" on {}", pod.node));
    let (name, times) = (pod.full_name(), times(pod, marks));
    let steps: String = steps.collect();
    Mark {
        kind: "pod",
        id: words::name(&name),
        lane: "Pods",
        name: words::with_outcome(&words::name(&pod.name), &pod.outcome),
        start: Some(epoch_ms(&pod.start)),
        length: pod.duration_ms,
        look: format!("boot {}", pod.outcome),
        line: pod.line.clone(),
        remark: words::value(&format!(
            "{name}{} · {times}{steps}",
            place.unwrap_or_default()
        )),
        error: words::value(&pod.reason),
        ..Mark::default()
    }
}

fn lane(pod: &Pod, longest: f64, marks: &mut Marks<'_>) -> Lane {
    let scale = Scale::new(epoch_ms(&pod.start), longest);
    let (mark, times) = (mark(pod, marks), times(pod, marks));
    let head = Row {
        name: words::name(&pod.full_name()),
        ..scale.row(marks.add(mark), times)
    };
    let row = |step: &PodStep| {
        let look = match (step.name.as_str(), step.reason.is_empty()) {
            ("not logged", _) => "unlogged",
            (_, true) => "",
            _ if pod.outcome == "failed" => "failed",
            _ => "retried",
        };
        let mark = marks.add(Mark {
            kind: "step",
            name: words::name(&step.name),
            start: Some(epoch_ms(&step.start)),
            length: step.duration_ms,
            look: look.to_owned(),
            line: step.line.clone(),
            remark: words::value(format!("{} {}", pod.full_name(), step.subject).trim_end()),
            error: words::value(&step.reason),
            ..Mark::default()
        });
        let remark = if step.reason.is_empty() {
            &step.subject
        } else {
            &step.reason
        };
        scale.row(mark, words::name(remark))
    };
    Lane {
        head,
        outcome: pod.outcome.clone(),
        error: words::value(&pod.reason),
        rows: pod.steps.iter().map(row).collect(),
        is_flat: false,
        omission: None,
        is_open: false,
    }
}
