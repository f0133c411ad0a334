//! The `key:value,key:value` lists in a block. Values are not escaped, so one runs to the next
//! comma that a key follows.

use super::limits::LINE_FIELDS;

/// Where a `key:value` stands in a list of them.
#[derive(Clone, Copy)]
pub(crate) struct ListedField {
    pub start: usize,
    pub colon: usize,
    pub end: usize,
}

impl ListedField {
    pub fn read(self, list: &str) -> (&str, &str) {
        (
            &list[self.start..self.colon],
            &list[self.colon + 1..self.end],
        )
    }
}

pub(crate) fn split(list: &str) -> impl Iterator<Item = ListedField> + Clone {
    let list = list.as_bytes();
    let mut upcoming = memchr::memchr(b':', list).map(|colon| (0, colon));
    let (mut count, mut has_searched_in_vain) = (0, false);
    std::iter::from_fn(move || {
        let (start, colon) = upcoming?;
        count += 1;
        upcoming = match &list[start..colon] {
            _ if count == LINE_FIELDS => None,
            b"err" | b"error" => key_after_error(list, colon),
            // A client chooses its user agent, which must not forge the fields after it.
            b"user-agent" if !has_searched_in_vain => {
                key_after_user_agent(list, colon).or_else(|| {
                    has_searched_in_vain = true;
                    next_key(list, colon)
                })
            }
            _ => next_key(list, colon),
        };
        let end = upcoming.map_or(list.len(), |(next, _)| next - ",".len());
        Some(ListedField { start, colon, end })
    })
}

/// How many letters, digits, `-`, `_` and `.` begin `text`, if anything follows them.
#[inline]
pub(crate) fn name_length(text: &[u8]) -> Option<usize> {
    static IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
            byte += 1;
        }
        table
    };
    text.iter().position(|byte| !IN_NAME[usize::from(*byte)])
}

/// The length of the key, if `text` begins with `key:`.
#[inline]
pub(crate) fn key_length(text: &[u8]) -> Option<usize> {
    let length = name_length(text)?;
    match text[length..] {
        [b':', b'/', b'/', ..] => None,
        [b':', ..] => text[0].is_ascii_alphabetic().then_some(length),
        _ => None,
    }
}

/// Where the first key after `from` starts and ends.
#[inline(always)]
fn next_key(list: &[u8], mut from: usize) -> Option<(usize, usize)> {
    loop {
        from += memchr::memchr(b',', &list[from..])? + 1;
        if let Some(length) = key_length(&list[from..]) {
            return Some((from, from + length));
        }
    }
}

/// `error:<nil>,count:310`. Any other error may hold anything, so it runs to the end of the list,
/// or to a count that ends the list.
fn key_after_error(list: &[u8], colon: usize) -> Option<(usize, usize)> {
    if list[colon..].starts_with(b":<nil>,") {
        return next_key(list, colon);
    }
    let comma = colon + memchr::memrchr(b',', &list[colon..])?;
    let count = list[comma..].strip_prefix(b",count:")?;
    (!count.is_empty() && count.iter().all(u8::is_ascii_digit)).then_some(())?;
    next_key(list, comma)
}

/// `user-agent:kubectl/v1.29.4 (linux/amd64),verb:GET`: the last of the keys that can follow it.
fn key_after_user_agent(list: &[u8], from: usize) -> Option<(usize, usize)> {
    ["verb:", "audit-id:", "client:"].iter().find_map(|key| {
        let mut starts = memchr::memrchr_iter(b',', &list[from..]).map(|comma| from + comma + 1);
        let start = starts.find(|start| list[*start..].starts_with(key.as_bytes()))?;
        Some((start, start + key.len() - ":".len()))
    })
}

#[cfg(test)]
mod tests;
