//! What the page says in words: causes, savings, findings, errors, and what the logs cover.

use super::citation::Citation;
use super::marks::{Mark, Marks, epoch_ms};
use super::{headline, words};
use crate::summary::filter;
use crate::summary::proto::{LoggedError, ProgramLog, Summary};
use crate::summary::units::count;

const CITED: usize = 3;

#[derive(Default)]
pub(super) struct Sentence {
    pub kind: &'static str,
    /// That of its mark, which its label opens.
    pub id: String,
    pub label: String,
    pub text: String,
    pub citations: Vec<Citation>,
    /// The part of a log line that matters.
    pub gist: String,
    /// What to do: words and commands in turn.
    pub next: Vec<String>,
}

pub(super) struct Sentences {
    /// What the filters kept, which must be read before any count.
    pub filter: Option<String>,
    /// The causes, then the savings. The first goes above the chart.
    pub advice: Vec<Sentence>,
    pub errors: Vec<Sentence>,
    pub findings: Vec<Sentence>,
    pub coverage: Vec<Sentence>,
}

impl Sentences {
    pub fn new(summary: &Summary, marks: &mut Marks<'_>) -> Sentences {
        let (filter, findings): (Vec<_>, Vec<_>) = (summary.verdict.iter())
            .filter(|finding| !headline::is_told(finding, summary))
            .partition(|finding| finding.topic == filter::TOPIC);
        let advice = advice(summary, marks);
        let findings = findings.iter().map(|one| {
            let label = one.topic.replace('-', " ");
            let said = ("finding", one.topic.as_str(), label.as_str());
            sentence(said, &one.text, "", &one.lines, marks)
        });
        let findings = findings.collect();
        Sentences {
            filter: filter.first().map(|one| words::value(&one.text)),
            advice,
            findings,
            errors: summary.errors.iter().map(|one| error(one, marks)).collect(),
            coverage: coverage(summary, marks),
        }
    }
}

/// `key` names it in a link. If that is empty, its first line does.
fn sentence(
    (kind, key, label): (&'static str, &str, &str),
    text: &str,
    gist: &str,
    lines: &[String],
    marks: &mut Marks<'_>,
) -> Sentence {
    let (label, text, gist) = (words::name(label), words::value(text), words::value(gist));
    let citations = lines.iter().map(|line| marks.citations.cite(line));
    let citations = citations.collect();
    let mark = marks.add(Mark {
        kind,
        id: words::name(key),
        name: if key.is_empty() {
            label.clone()
        } else {
            words::name(key)
        },
        line: lines.first().cloned().unwrap_or_default(),
        remark: text.clone(),
        error: gist.clone(),
        ..Mark::default()
    });
    Sentence {
        kind,
        id: mark.id.clone(),
        label,
        text,
        citations,
        gist,
        next: Vec::new(),
    }
}

fn advice(summary: &Summary, marks: &mut Marks<'_>) -> Vec<Sentence> {
    let pieces = |next: &str| next.split('`').map(str::to_owned).collect();
    let (causes, mut advice) = (summary.told_causes(), Vec::new());
    for (index, cause) in causes.iter().enumerate() {
        let label = match index {
            _ if summary.causes.is_empty() => "Seen",
            0 => "Why",
            _ => "Also",
        };
        let lines = &cause.lines[..cause.lines.len().min(CITED)];
        advice.push(Sentence {
            next: pieces(&cause.next),
            ..sentence(
                ("cause", &cause.id, label),
                &cause.text,
                &cause.gist,
                lines,
                marks,
            )
        });
    }
    for (index, saving) in summary.savings.iter().enumerate() {
        let said = (
            "saving",
            saving.id.as_str(),
            if index == 0 { "Fix first" } else { "Then" },
        );
        let is_new = causes.iter().all(|cause| cause.next != saving.next);
        advice.push(Sentence {
            next: if is_new {
                pieces(&saving.next)
            } else {
                Vec::new()
            },
            ..sentence(said, &saving.sentence(), "", &saving.lines, marks)
        });
    }
    advice
}

fn error(error: &LoggedError, marks: &mut Marks<'_>) -> Sentence {
    let said = ("error", "", error.program.as_str());
    sentence(said, &error.heading(), &error.gist, &error.lines, marks)
}

fn coverage(summary: &Summary, marks: &mut Marks<'_>) -> Vec<Sentence> {
    let of_program = |log: &ProgramLog| {
        let [first, last] = [&log.first, &log.last].map(|time| marks.when(epoch_ms(time)));
        let mut text = match log.first.is_empty() {
            true => "Its lines have no time".to_owned(),
            false => format!("From {first} to {last}"),
        };
        if log.nodes > 1 {
            text += &format!(", on {}", count(log.nodes, "node"));
        }
        (log.program.clone(), text + ".")
    };
    let programs = summary.coverage.iter().flat_map(|one| &one.programs);
    let whole = summary
        .coverage_sentence()
        .map(|text| ("logs".to_owned(), text));
    let said = Vec::from_iter(whole.into_iter().chain(programs.map(of_program)));
    let said = said
        .iter()
        .map(|(name, text)| sentence(("coverage", name, name), text, "", &[], marks));
    said.collect()
}
