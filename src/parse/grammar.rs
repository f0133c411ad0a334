//! The lines of a Kubernetes `Trace` block, in every generation. Values are not escaped, so each
//! line is read from its right end, and anything after that end is passed over.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::frame::{go_string, stamps};
use crate::model::duration::{duration, length};
use crate::model::fields::{self, key_length};
use crate::model::time::{Nanos, Stamp, TimeOfDay};

/// How the first line of a block that has no number begins.
pub(super) const UNNUMBERED: &str = "Trace ";

#[derive(Debug, PartialEq)]
pub(super) struct Header<'a> {
    pub name: Cow<'a, str>,
    pub fields: &'a str,
    pub start: Stamp,
    /// Absent up to Kubernetes 1.7.
    pub total: Option<Nanos>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ItemKind {
    Step,
    /// Work that ran beside other steps. Its clock is when it was reported.
    ParallelStep,
    Nested,
}

/// A step or the opening of a nested trace, from Kubernetes 1.19.
#[derive(Debug, PartialEq)]
pub(super) struct Item<'a> {
    pub kind: ItemKind,
    pub label: Cow<'a, str>,
    pub fields: &'a str,
    pub duration: Nanos,
    /// A step's end, but a nested trace's start.
    pub clock: TimeOfDay,
    pub indent: usize,
    /// Nested traces that end on this line.
    pub closes: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum Line<'a> {
    Header(Header<'a>),
    Item(Item<'a>),
    /// A step up to Kubernetes 1.18, with its end counted from the start of the block.
    OffsetStep {
        /// Its label and fields, and whatever follows them.
        text: &'a str,
        end: Nanos,
        duration: Nanos,
    },
    End(Nanos),
}

/// What follows `Trace[number]:`.
pub(super) fn line(text: &str) -> Option<Line<'_>> {
    let body = text.trim_ascii_start();
    let indent = (text.len() - body.len()).saturating_sub(1);
    match body.as_bytes() {
        // `""Get""` still has a CSV cell's doubled quotes, and would be read as having no name.
        [b'"', b'"', first, ..]
        | [b'[', b'"', b'"', first, ..]
        | [b'-' | b'|', _, _, b'"', b'"', first, ..]
            if *first != b' ' =>
        {
            None
        }
        [b'"', ..] => header(body).map(Line::Header),
        [b'[', b'"', ..] => item(&body[1..], ItemKind::Nested, indent),
        [b'-', b'-', b'-', b'"', ..] => item(&body[3..], ItemKind::Step, indent),
        [b'|', b'|', b'|', b'"', ..] => item(&body[3..], ItemKind::ParallelStep, indent),
        _ => offset_line(body),
    }
}

/// Whether a line that could not be read was meant as the first of a block.
pub(super) fn looks_like_header(text: &str) -> bool {
    text.trim_ascii_start().starts_with('"')
}

/// The name and the whole fields in `"Get" url:/api/v1/nodes/a,user-agent:kubel`.
pub(super) fn cut_header(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (name, rest) = go_string(text.trim_ascii_start())?;
    let total = rest.split_once("(total time: ");
    if name.is_empty() || total.is_some_and(|(_, total)| total.contains(')')) {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let last = fields::split(rest).last().map_or(0, |field| field.start);
    Some((name, &rest[..last.saturating_sub(",".len())]))
}

/// `"Get" url:/a (02-Mar-2026 12:00:00.000) (total time: 600ms):`, or up to Kubernetes 1.18
/// `"Get /a" (started: 2019-02-11 01:10:05.25 +0000 UTC m=+42.1) (total time: 600ms):`
fn header(text: &str) -> Option<Header<'_>> {
    let (name, rest) = go_string(text)?;
    let (front, total) = memchr::memrchr_iter(b'(', rest.as_bytes()).find_map(|at| {
        let total = rest[at..].strip_prefix("(total time: ")?;
        Some((rest[..at].strip_suffix(") ")?, total))
    })?;
    let (total, _) = split_near_start(total, b')')?;
    let (fields, start) = split_near_end(front, b'(')?;
    let start = match start.strip_prefix("started: ") {
        Some(start) => go_time(start)?,
        None => Stamp::Wall(stamps::block_header(start.as_bytes())?),
    };
    Some(Header {
        name,
        fields: fields.trim_ascii(),
        start,
        total: Some(length(total)?),
    })
}

/// `Trace "name" (started time):` from before blocks had a number, and the text after it.
pub(super) fn unnumbered_header(message: &str) -> Option<(Header<'_>, &str)> {
    let (name, rest) = go_string(message.strip_prefix(UNNUMBERED)?)?;
    let (start, rest) = rest.strip_prefix(" (started ")?.split_once("):")?;
    Some((
        Header {
            name,
            fields: "",
            start: go_time(start)?,
            total: None,
        },
        rest,
    ))
}

/// `[1.2ms] [1.2ms] Conversion done`: the steps of such a block. They have no prefix, so a
/// flattened log runs them together.
pub(super) fn unnumbered_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("[^"]*" )?(\[\d[\d.hmnus[:^ascii:]]*s\] \[\d)"#).expect("a valid pattern")
    });
    let mut steps = STEP.captures_iter(text).peekable();
    std::iter::from_fn(move || {
        let start = steps.next()?.get(2)?.start();
        let end = steps
            .peek()
            .map_or(text.len(), |next| next.get_match().start());
        Some(offset_line(&text[start..end]))
    })
    .flatten()
}

/// `2019-02-11 01:10:05.25 -0330 NST m=+42.000731008`
fn go_time(text: &str) -> Option<Stamp> {
    let mut words = text.split_ascii_whitespace();
    stamps::dated(&format!(
        "{}T{}{}",
        words.next()?,
        words.next()?,
        words.next()?
    ))
}

/// `"Txn call completed" len:3 654ms (08:00:10.906)]`, where each `]` ends a nested trace.
fn item(text: &str, kind: ItemKind, indent: usize) -> Option<Line<'_>> {
    let (label, rest) = go_string(text)?;
    memchr::memrchr_iter(b'(', rest.as_bytes()).find_map(|at| {
        let (clock, after) = rest.as_bytes()[at + 1..].split_at_checked("15:04:05.000".len())?;
        let closes = after
            .strip_prefix(b")")?
            .iter()
            .take_while(|byte| **byte == b']')
            .count();
        let clock = stamps::time_of_day(clock)?;
        let (fields, printed) = split_near_end(rest[..at].strip_suffix(' ')?, b' ')?;
        let duration = duration(printed)?;
        let (label, fields) = (label.clone(), fields.trim_ascii());
        Some(Line::Item(Item {
            kind,
            label,
            fields,
            duration,
            clock,
            indent,
            closes,
        }))
    })
}

/// `[612ms] [600ms] Object stored in database`, or `[612ms] [12ms] END`
fn offset_line(text: &str) -> Option<Line<'_>> {
    let (end, rest) = bracketed(text)?;
    let (own, rest) = bracketed(rest.strip_prefix(' ')?)?;
    let (end, rest) = (length(end)?, rest.trim_ascii_start());
    if rest
        .strip_prefix("END")
        .is_some_and(|after| !after.starts_with(char::is_lowercase))
    {
        return Some(Line::End(end));
    }
    let step = Line::OffsetStep {
        text: rest,
        end,
        duration: length(own)?,
    };
    (!rest.is_empty()).then_some(step)
}

/// Splits an offset step's text, such as `Listing done count:3`, at its first key.
pub(super) fn label_and_fields(text: &str) -> (&str, &str) {
    let starts_fields = |at: &usize| key_length(&text.as_bytes()[at + 1..]).is_some();
    let split = text
        .match_indices(' ')
        .map(|(at, _)| at)
        .find(starts_fields);
    let (label, fields) = text.split_at(split.unwrap_or(text.len()));
    (label, fields.trim_ascii())
}

fn bracketed(text: &str) -> Option<(&str, &str)> {
    split_near_start(text.strip_prefix('[')?, b']')
}

/// `split_once` for a separator a few bytes away, which is too near to repay setting up a search.
fn split_near_start(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

fn split_near_end(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests;
