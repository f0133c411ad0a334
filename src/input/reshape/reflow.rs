//! Joins the lines of a paste that was wrapped between words, as by `fold -s` or a mail program.
//!
//! Such lines end anywhere, so only many breaks together show the width. `frame::Screen` joins
//! lines that were wrapped at the very edge.

use regex::regex;

use super::lines::has_bare_crs;
use crate::frame::{begins_like, clean, is_log_line};
use crate::model::limits::RECORD_BYTES;
use crate::model::order::Order;
use crate::model::origin::Place;

const WIDTHS: std::ops::RangeInclusive<usize> = 40..=200;

pub(super) struct Reflow {
    width: usize,
    /// Whether every line ends in a blank, which is then no part of the log.
    is_padded: bool,
    /// Whether a word that is wider than the page was left whole.
    keeps_words: bool,
    /// The line that may go on.
    pub held: Option<(String, Place)>,
    /// Its last piece, as it was written.
    last: String,
    /// Whether that line had a caller in its last column.
    is_rich: bool,
}

impl Reflow {
    /// Some if nearly every break inside a record came where the next word had no room.
    pub fn detect(head: &[u8]) -> Option<Reflow> {
        let mut head = clean(head);
        if has_bare_crs(head.as_bytes()) {
            head = head.replace('\r', "\n").into();
        }
        let is_padded = head
            .lines()
            .all(|line| line.is_empty() || line.ends_with(' '));
        let lines = head.lines().skip_while(|line| !is_log_line(line));
        let lines: Vec<_> = lines.map(|line| unpadded(line, is_padded)).collect();
        let lines = || lines.iter().copied();
        // A line of one word may be wider than the page, and so may a few that were added later.
        let widths = lines().filter(|line| line.trim().contains(' '));
        let mut widths: Vec<_> = widths.map(|line| line.chars().count()).collect();
        widths.order();
        let usual = *widths.get(widths.len().saturating_sub(1) * 49 / 50)?;
        let width = widths.into_iter().rfind(|width| *width <= usual + 4);
        let width = width.filter(|width| WIDTHS.contains(width))?;
        let (mut ragged, mut others, mut first) = (0, 0, "");
        for (previous, line) in std::iter::once("").chain(lines()).zip(lines()) {
            if !is_log_line(first) || !may_follow(first, line) {
                first = line;
            } else if has_room(previous, line, width) {
                (first, others) = (line, others + 4);
            } else if previous.chars().count() + 1 < width {
                ragged += 1;
            } else {
                // Where most lines are full, it was wrapped at the edge.
                others +=
                    usize::from(!previous.ends_with(' ') && !splits_word(previous, line, width));
            }
        }
        let is_rich = || {
            lines()
                .filter(|line| without_caller(line).is_some())
                .count()
                > 1
        };
        (ragged > others.max(1) || is_rich()).then(|| Reflow {
            width,
            is_padded,
            keeps_words: lines()
                .any(|line| line.chars().count() > width && !line.trim().contains(' ')),
            held: None,
            last: String::new(),
            is_rich: false,
        })
    }

    /// Takes a line without its newline, and returns the one before if that is now whole.
    pub fn add(&mut self, line: &str, place: &Place) -> Option<(String, Place)> {
        let line = unpadded(line, self.is_padded);
        let (last, own) = (
            std::mem::replace(&mut self.last, line.into()),
            without_caller(line),
        );
        if let Some((whole, _)) = &mut self.held
            && whole.len() < RECORD_BYTES
            && own.is_none()
            && match self.is_rich {
                true => line.starts_with("  "),
                false => {
                    is_log_line(whole)
                        && may_follow(whole, line)
                        && !has_room(&last, line, self.width)
                }
            }
        {
            // `kube-` and `apiserver`
            let is_in_word = regex!(r"\w-$").is_match(&last)
                || !self.keeps_words && splits_word(&last, line, self.width);
            let is_tight = is_in_word || whole.ends_with(' ');
            let blank = if is_tight { "" } else { gap(whole, line) };
            let text = if self.is_rich { line.trim_end() } else { line };
            whole.extend([blank, text.trim_start()]);
            return None;
        }
        self.is_rich = own.is_some();
        self.held
            .replace((own.unwrap_or(line).into(), place.clone()))
    }
}

/// Python's `rich` logs `[14:02:31] message    setup.py:97`, with the rest of the message below it.
fn without_caller(line: &str) -> Option<&str> {
    let is_row = line.contains(".py:")
        && regex!(r"^(\[[\d/: ]+\] | {8,})\S.* [\w.-]+\.py:\d+$").is_match(line);
    Some(line.rsplit_once(' ').filter(|_| is_row)?.0.trim_end())
}

fn unpadded(line: &str, is_padded: bool) -> &str {
    line.strip_suffix(' ').filter(|_| is_padded).unwrap_or(line)
}

fn may_follow(first: &str, line: &str) -> bool {
    !line.trim().is_empty() && !begins_like(first.trim_start(), line.trim_start())
}

fn has_room(previous: &str, line: &str, width: usize) -> bool {
    previous.chars().count() + gap(previous, line).len() + first_word(line) <= width
}

/// The blanks that stood at a break. etcd's `'a step'  (duration: 1s)` has two.
fn gap(previous: &str, line: &str) -> &'static str {
    let is_step = previous.ends_with('\'') && line.trim_start().starts_with("(duration:");
    if is_step { "  " } else { " " }
}

/// Whether the break is inside a word that no line has room for.
fn splits_word(previous: &str, line: &str, width: usize) -> bool {
    let end = previous.chars().rev().take_while(|c| *c != ' ').count();
    previous.chars().count() == width && !line.starts_with(' ') && end + first_word(line) > width
}

fn first_word(line: &str) -> usize {
    line.trim_start().chars().take_while(|c| *c != ' ').count()
}
