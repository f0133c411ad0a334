//! Remembers what was found out about the latest lines, since a fault is often logged thousands of
//! times in the same words:
//!
//! ```text
//! W1225 11:22:24.647546   15477 dispatcher.go:205] Failed calling webhook, failing open a.example: …
//! W1225 11:22:24.649646   15477 dispatcher.go:205] Failed calling webhook, failing open a.example: …
//! ```
//!
//! The built-in rules see such a line with zeros for the digits of its stamp. What they find is
//! then true of every repeat, so no result depends on what is remembered. A user's rule may read
//! the stamp, so nothing is remembered beside those.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::Rules;
use super::rule::GROUPS;
use crate::frame::{Level, Record};
use crate::model::program::Dialect;
use crate::model::text::Secrets;

const REMEMBERED: usize = 128;
const LONGEST: usize = 2 << 10;
/// klog's, after the letter of its level.
const NO_STAMP: &str = "0000 00:00:00.000000";

/// A rule that a line could match.
pub(super) struct Hit {
    pub rule: usize,
    /// Empty for a needle.
    pub begins: &'static str,
    /// Where the needle is.
    pub at: usize,
    /// Where the rule's patterns have their groups, if they match.
    pub groups: OnceCell<Option<[Option<Range<u32>>; GROUPS.len()]>>,
}

/// What is known of a line that may mean something.
#[derive(Default)]
pub(super) struct Known {
    /// The line without its stamp, if it is remembered.
    pub text: Option<String>,
    /// In the order of the rules.
    pub hits: Vec<Hit>,
    pub secrets: OnceCell<Secrets>,
    pub place: OnceCell<u64>,
}

/// What a search depends on besides the line: the dialect, the level and the message's length.
type Setting = (Dialect, Level, usize);

struct Memory {
    slots: [Option<(Setting, Rc<Known>)>; REMEMBERED],
    text: String,
}

/// Where a line begins to be the same as its repeats.
pub(super) fn stamp_end(record: &Record<'_>) -> usize {
    record.source.map_or(0, |_| "I".len() + NO_STAMP.len())
}

/// None if the record is sure to mean nothing. `search` is given the line as the rules see it.
pub(super) fn known(
    rules: &Rules,
    record: &Record<'_>,
    search: impl FnOnce(&str) -> Vec<Hit>,
) -> Option<Rc<Known>> {
    thread_local!(static MEMORY: RefCell<Memory> = const {
        RefCell::new(Memory { slots: [const { None }; REMEMBERED], text: String::new() })
    });
    let find = |line: &str, is_kept: bool| {
        let hits = search(line);
        (!hits.is_empty() || record.level >= Level::Error).then(|| {
            Rc::new(Known {
                text: is_kept.then(|| line.to_owned()),
                hits,
                ..Known::default()
            })
        })
    };
    let line = record.written;
    // Other forms have their stamps at no fixed place.
    let parts = match (record.source, record.dialect, record.stamp) {
        (Some(_), ..) => (line.get(..1).zip(line.get(stamp_end(record)..)))
            .map(|(level, rest)| [level, NO_STAMP, rest]),
        (None, Dialect::Plain, None) => Some([line, "", ""]),
        _ => None,
    };
    let Some(parts) = parts.filter(|_| line.len() <= LONGEST && rules.users.is_none()) else {
        return find(line, false);
    };
    MEMORY.with_borrow_mut(|Memory { slots, text }| {
        text.clear();
        text.extend(parts);
        let setting: Setting = (record.dialect, record.level, record.message.len());
        let slot = &mut slots[FixedState::default().hash_one(&text) as usize % REMEMBERED];
        if let Some((own, known)) = slot
            && (*own, known.text.as_ref()) == (setting, Some(text))
        {
            return Some(known.clone());
        }
        let known = find(text, true)?;
        *slot = Some((setting, known.clone()));
        Some(known)
    })
}

#[cfg(test)]
mod tests;
