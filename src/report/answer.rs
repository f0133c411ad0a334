//! The top of `show`: what happened, why, the deciding line, and what to do next.

use regex::regex;

use super::screen::{BAD, GOOD, PLAIN, STRONG, WARNING};
use super::text::Page;
use crate::model::harmless::{Harmless, shortened};
use crate::summary::health::{HEALTHY, TROUBLED};
use crate::summary::lead::Tone;
use crate::summary::proto::{Cause, Finding, Saving};
use crate::summary::units::count;

pub(super) const ERRORS: &str = "Errors with no later sign of recovery";
pub(super) const SAVINGS: &str = "What to fix first";
/// More would not fit half a screen.
pub(super) const TOLD: usize = 3;
/// The most rows of one paragraph, on one screen.
const PARAGRAPH: usize = 8;

impl Page<'_> {
    pub(super) fn answer(&self) -> String {
        let summary = self.summary;
        let mut answer = shortened(&summary.answer, 800);
        let opening = summary.verdict.iter().find(|finding| finding.is_in_answer);
        let cause_line = summary
            .told_causes()
            .first()
            .and_then(|cause| cause.lines.first());
        if let Some(Finding { text, lines, .. }) = opening
            && let Some(line) = lines
                .first()
                .filter(|line| self.is_verbose || Some(*line) != cause_line)
        {
            let end = answer
                .find(text)
                .map_or(answer.len(), |start| start + text.len());
            answer.insert_str(end, &format!(" [{}]", self.line(line)));
        }
        let style = match summary.health.as_str() {
            TROUBLED if summary.lead().tone() == Tone::Bad => BAD.bold(),
            TROUBLED => WARNING.bold(),
            HEALTHY => GOOD.bold(),
            _ => STRONG,
        };
        match answer.as_str() {
            "" => answer,
            _ => self.screen.clipped("", style, &answer, self.rows()),
        }
    }

    /// The answer with all that belongs to it, for `--verbose`.
    pub(super) fn whole_answer(&self) -> String {
        let (summary, mut text) = (self.summary, self.answer());
        if text.is_empty() {
            return text;
        }
        let told = summary.told_causes();
        text.extend(
            told.iter()
                .take(TOLD)
                .enumerate()
                .map(|(index, cause)| self.cause(index, cause)),
        );
        if told.len() > TOLD {
            text += &format!(
                "\n`--format json` lists {}.\n",
                count((told.len() - TOLD) as u64, "more cause")
            );
        }
        let savings = Vec::from_iter(summary.savings.iter().map(|one| self.saving(one)));
        for (heading, items) in [(ERRORS, self.errors()), (SAVINGS, savings)] {
            if !items.is_empty() {
                text += &(self.screen.heading(heading) + &items.concat());
            }
        }
        text.extend(
            summary.coverage_sentence().map(|one| {
                "\n".to_owned() + &self.screen.paragraph("", &Harmless(&one).to_string())
            }),
        );
        text + "\n"
    }

    /// With the empty row before it. On one screen, only the first has its advice.
    pub(super) fn cause(&self, index: usize, cause: &Cause) -> String {
        let label = match index {
            _ if self.summary.causes.is_empty() => "Seen: ",
            0 => "Why:  ",
            _ => "Also: ",
        };
        let paragraph = |label, text: &str| {
            self.screen
                .clipped(label, PLAIN, &shortened(text, 800), self.rows())
        };
        let line = cause.lines.first().map(|line| self.line(line));
        // Half of a command that restores a database is worse than a full screen.
        let next = self
            .screen
            .paragraph("Next: ", &Harmless(&cause.next).to_string());
        // The answer may have the length of the stalls, the number of exits, and the last words.
        let said = regex!(r" It cost (.+?) in \d+ stalls?\.| \S+ exited (\d+ times)\.")
            .captures(&cause.text)
            .filter(|said| self.summary.answer.contains(said.extract::<1>().1[0]));
        let why = match said {
            _ if self.is_verbose => paragraph(label, &cause.text),
            _ if index == 0
                && cause.id == "fatal-error"
                && cause.symptoms.is_empty()
                && self.is_in_answer(cause) =>
            {
                String::new()
            }
            Some(cost) => paragraph(label, &cause.text.replace(&cost[0], "")),
            None => paragraph(label, &cause.text),
        };
        let is_quoted = (index == 0 || cause.id == "fatal-error") && !self.is_in_answer(cause);
        let quote = match is_quoted {
            true => paragraph("      ", &self.quote(&cause.gist)),
            false => String::new(),
        };
        match line {
            Some(line) if index > 0 && !self.is_verbose => format!(
                "\n{}{quote}",
                paragraph(label, &format!("{} [{line}]", cause.text))
            ),
            Some(line) => format!("\n{why}{}{quote}{}", paragraph("Line: ", &line), next),
            None => format!("\n{why}{}", next),
        }
    }

    pub(super) fn errors(&self) -> Vec<String> {
        let last_words = self.quoted_last_words();
        let errors = self
            .summary
            .errors
            .iter()
            .filter(|error| !last_words.is_some_and(|words| error.quote.contains(words)));
        Vec::from_iter(
            errors
                .take(TOLD)
                .map(|error| self.cited(&error.heading(), &error.lines, &self.quote(&error.gist))),
        )
    }

    pub(super) fn saving(&self, saving: &Saving) -> String {
        let mut earlier = self
            .summary
            .savings
            .iter()
            .take_while(|other| *other != saving);
        let is_said = !self.is_verbose && earlier.any(|other| other.next == saving.next);
        self.cited(
            &saving.sentence(),
            &saving.lines,
            if is_said { "" } else { &saving.next },
        )
    }

    /// A bullet that cites the first of its lines, with `detail` below it.
    fn cited(&self, text: &str, lines: &[String], detail: &str) -> String {
        let line = lines
            .first()
            .map(|line| format!(" [{}]", self.line(line)))
            .unwrap_or_default();
        let detail = (!detail.is_empty())
            .then(|| self.screen.paragraph("  ", &Harmless(detail).to_string()));
        self.screen.bullet(&format!("{}{line}", Harmless(text))) + &detail.unwrap_or_default()
    }

    /// The last words of what failed, if the answer has them.
    fn quoted_last_words(&self) -> Option<&str> {
        self.summary
            .lead()
            .last_words()
            .filter(|words| self.summary.answer.contains(words))
    }

    fn rows(&self) -> usize {
        if self.is_verbose {
            usize::MAX
        } else {
            PARAGRAPH
        }
    }

    /// On one screen, a line is quoted from its message on: `E0302 10:00:00.1 7 run.go:72] ` says nothing.
    fn quote(&self, gist: &str) -> String {
        let header = regex::bytes::regex!(
            r#"(?-u)^(?:\{"level":.{0,99}?"caller":"[^"]*",|.{0,99}?\b[IWEF]\d{4} [\d:.]+ +\d+ \S+:\d+\] |.{0,99}?\btime="[^"]*" level=\w+ )"#
        );
        if self.is_verbose {
            gist.to_owned()
        } else {
            let message = header
                .find(gist.as_bytes())
                .map(|found| &gist[found.end()..]);
            message.map_or(gist.to_owned(), |message| format!("…{message}"))
        }
    }

    /// Whether the answer has just quoted the cause's line, as a failed start-up's last words.
    fn is_in_answer(&self, cause: &Cause) -> bool {
        let bare = |text: &str| text.replace(['\\', '"', '}'], "");
        let words = self.quoted_last_words().filter(|words| words.len() <= 400);
        words.is_some_and(|words| {
            let (words, quote) = (bare(words), bare(&cause.quote));
            let message = quote
                .split(",stacktrace:")
                .next()
                .unwrap_or_default()
                .trim_end();
            // zap has `failed to create WAL: no space left on device` as a message and an error.
            let ending = if self.is_verbose {
                &words
            } else {
                words.rsplit(": ").next().unwrap_or(&words)
            };
            message.ends_with(ending.trim_end())
                && words
                    .split(": ")
                    .all(|part| message.contains(part.trim_end()))
        })
    }
}
