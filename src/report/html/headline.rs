//! What a reader should know after one glance.

use super::citation::{Citation, Citations};
use super::words;
use crate::model::harmless::shortened;
use crate::summary::health::{HEALTHY, TROUBLED};
use crate::summary::proto::{Finding, Summary};

/// It may quote a failure, and go on after that.
const ANSWER_CHARACTERS: usize = 1500;

pub(super) struct Headline {
    pub text: String,
    /// In words, and as a class of the style sheet.
    pub health: &'static str,
    pub tone: &'static str,
    /// Without what the headline has said word for word.
    pub answer: String,
    pub citations: Vec<Citation>,
    /// Those of the last boot that failed, unless the answer quotes them.
    pub last_words: Option<String>,
}

impl Headline {
    pub fn new(summary: &Summary, citations: &mut Citations<'_>) -> Headline {
        let text = text(summary);
        let answer = summary.answer.replacen(&format!("{text}."), "", 1);
        let (health, tone) = match summary.health.as_str() {
            HEALTHY => ("healthy", "good"),
            TROUBLED => ("troubled", "bad"),
            _ => ("health unknown", "warn"),
        };
        let told = summary.verdict.iter().filter(|one| is_told(one, summary));
        let lines = told.flat_map(|finding| &finding.lines);
        let last_words = summary.lead().last_words();
        Headline {
            text: words::value(&text),
            health,
            tone,
            answer: shortened(answer.trim(), ANSWER_CHARACTERS),
            citations: lines.map(|line| citations.cite(line)).collect(),
            last_words: (last_words.filter(|words| !summary.answer.contains(words)))
                .map(words::value),
        }
    }
}

/// Whether the top of the page has this sentence.
pub(super) fn is_told(finding: &Finding, summary: &Summary) -> bool {
    summary.answer.contains(&finding.text)
}

fn text(summary: &Summary) -> String {
    let lead = summary.lead();
    let has_nothing_else = lead.bootstrap.is_none()
        && summary.totals.unwrap_or_default().stalls == 0
        && !summary.causes.is_empty();
    // A boot's time is no headline while something is wrong.
    let is_unsaid = !lead.is_of_startup()
        && summary.failed_boot_count() == 0
        && (summary.is_still_wrong() || has_nothing_else);
    let is_answer = is_unsaid || summary.is_of_one_pod() && !summary.pods.is_empty();
    let sentence = (summary.unready_sentence()).or(is_answer.then(|| summary.answer.clone()));
    if let Some(sentence) = sentence {
        return sentence.trim_end_matches('.').to_owned();
    }
    let nodes = lead.startup.map(|one| (one.ready_nodes(), one.nodes.len()));
    let nodes = nodes.filter(|(ready, all)| (1..*all).contains(ready));
    let nodes = nodes.map(|(ready, all)| format!("; {ready} of {all} nodes seen Ready"));
    lead.headline() + &nodes.unwrap_or_default() + &lead.stalls()
}
