//! A line that lost its newlines back into lines, so that each record has its own prefix.

use std::ops::Range;

use super::{anchor, scan, wrapper};
use crate::model::order::Order;

/// A longer run of words before a record is prose.
const PREFIX_WORDS: usize = 32;

/// The lines of `text`. Records with nothing to tell them apart stay together.
pub(super) fn lines(text: &str) -> Vec<&str> {
    let heads: Vec<_> = anchor::etcd_heads(text).map(|head| head.start).collect();
    if heads.is_empty() && anchor::next(text, 0).is_none_or(|first| first.start == 0) {
        return vec![text];
    }
    let records = records(text, heads);
    let Some(first) = records.first().map(|record| &text[..record.start]) else {
        return vec![text];
    };
    let gaps = || {
        records
            .windows(2)
            .map(|pair| text.as_bytes()[pair[0].start..pair[1].start].as_ref())
    };
    // Prose before the first record recurs only by chance. A prefix recurs before most.
    let recurring: Vec<_> = gaps()
        .map(|gap| prefix_words(first.as_bytes(), gap).count())
        .filter(|words| *words > 0)
        .collect();
    let words = recurring
        .iter()
        .min()
        .filter(|_| 2 * recurring.len() >= records.len() - 1);
    let (mut lines, mut start) = (Vec::new(), 0);
    for (pair, gap) in records.windows(2).zip(gaps()) {
        let prefix = words.and_then(|words| prefix_words(first.as_bytes(), gap).nth(words - 1));
        let changes_form = pair[0].is_etcd_text != pair[1].is_etcd_text;
        if let Some(cut) = prefix.or(changes_form.then_some(gap.len())) {
            lines.push(text[start..pair[0].start + cut].trim_ascii_end());
            start = pair[0].start + cut;
        }
    }
    lines.push(&text[start..]);
    lines
}

/// Where the line of the record at `last` begins, if it has a prefix like the record at `first`.
pub(super) fn line_start(text: &[u8], first: usize, last: usize) -> usize {
    let prefix = prefix_words(&text[..first], &text[first..last]).last();
    prefix.map_or(last, |start| first + start)
}

struct Record {
    start: usize,
    is_etcd_text: bool,
}

/// The records of both kinds in order, less those that are part of another.
fn records(text: &str, heads: Vec<usize>) -> Vec<Record> {
    let mut all: Vec<(Range<usize>, bool)> = scan::extents(text)
        .map(|extent| (extent, false))
        .chain(heads.into_iter().map(|start| (start..start, true)))
        .collect();
    all.order_by_key(|(extent, _)| extent.start);
    let (mut records, mut reached) = (Vec::<Record>::new(), 0);
    for (Range { start, end }, is_etcd_text) in all {
        let rest = &text[start..];
        let is_console_fields = records.last().is_some_and(|last| last.is_etcd_text)
            && rest.starts_with(['{', '"'])
            && !scan::opens_json_record(rest);
        if start >= reached && !is_console_fields {
            records.push(Record {
                start,
                is_etcd_text,
            });
            reached = end;
        }
    }
    records
}

/// Where each word at the end of `text` begins, from the last, while they resemble `model`'s.
fn prefix_words<'a>(model: &'a [u8], text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let mut is_anchored = false;
    let model = &model[model.len().saturating_sub(wrapper::PREFIX_BYTES)..];
    let pairs = words_from_end(model).zip(words_from_end(text));
    pairs
        .take(PREFIX_WORDS)
        .map_while(move |((_, model), (start, word))| {
            // Any plain word resembles any other, so it needs a telling one on its right.
            is_anchored |= !model.iter().all(u8::is_ascii_alphabetic);
            let is_alike = model == word || (is_anchored && shape(model).eq(shape(word)));
            // The first word is the record's own.
            (is_alike && start > 0).then_some(start)
        })
}

fn words_from_end(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let trimmed = rest.trim_ascii_end();
        let blank = trimmed.iter().rposition(u8::is_ascii_whitespace);
        let word;
        (rest, word) = trimmed.split_at(blank.map_or(0, |blank| blank + 1));
        (!word.is_empty()).then_some((rest.len(), word))
    })
}

/// A word's punctuation, with `9` for each number and `a` for each name.
fn shape(word: &[u8]) -> impl Iterator<Item = u8> {
    let in_name = |byte: &u8| byte.is_ascii() && wrapper::is_word_char(char::from(*byte));
    word.chunk_by(move |left, right| in_name(left) && in_name(right))
        .map(|run| match run[0] {
            _ if wrapper::is_line_id(run) => b'9',
            b'0'..=b'9' => b'9',
            first if first.is_ascii_alphabetic() => b'a',
            other => other,
        })
}
