//! A JSON object whose values are parsed only when asked for.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::stamps;
use crate::model::time::Stamp;

#[derive(Debug, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

/// A string that borrows from the input unless it holds an escape.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The value at the start of `text` with its length, or else how many bytes the attempt read.
fn leading<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, usize), usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        Some(Err(error)) => Err(error.column()),
        None => Err(0),
    }
}

/// The quoted string at the start of `text`, with its length.
pub(super) fn leading_string(text: &str) -> Option<(Cow<'_, str>, usize)> {
    leading::<Text<'_>>(text)
        .ok()
        .map(|(string, length)| (string.0, length))
}

/// The string in Go's `%q` form at the start of `text`, and what follows it. None if it is cut, or
/// has an escape that JSON lacks, such as `\x00`.
pub(super) fn unquote(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (mut unquoted, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (piece, after) = rest.split_at(unescaped_length(rest.as_bytes()));
        match after.as_bytes() {
            [b'"', ..] if unquoted.is_empty() => return Some((piece.into(), &after[1..])),
            [b'"', ..] => return Some(((unquoted + piece).into(), &after[1..])),
            [b'\\', b'"', ..] => unquoted.reserve(rest.len()),
            // Escapes of other characters are rare, and are left to the slower parser.
            _ => return leading_string(text).map(|(string, length)| (string, &text[length..])),
        }
        unquoted.extend([piece, "\""]);
        rest = &after[2..];
    }
}

/// As `unquote`, but a string with an escape that JSON lacks stays as it was written.
pub(crate) fn go_string(text: &str) -> Option<(Cow<'_, str>, &str)> {
    unquote(text).or_else(|| {
        let length = string_length(text.as_bytes())?;
        Some((text[1..length - 1].into(), &text[length..]))
    })
}

/// How many bytes stand before the first quote, backslash or control character.
#[inline]
fn unescaped_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        // Eight bytes at a time. Subtracting sets the top bit of the first that is too small.
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit));
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = (below(word, b' ') | equal(b'"') | equal(b'\\')) & !word & (ONES << 7);
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | ..b' ');
    8 * words.len() + rest.iter().position(is_special).unwrap_or(rest.len())
}

/// Steps through the members of an object. An error is the number of bytes read up to the damage.
pub(super) struct Members<'a> {
    pub unread: &'a str,
    length: usize,
}

impl<'a> Members<'a> {
    pub fn new(unread: &'a str) -> Members<'a> {
        let length = unread.len();
        Members { unread, length }
    }

    /// The value that follows `key`, which is given as it is written: `,"verb":`. Only the value's
    /// end is looked for, so damage inside it goes unseen.
    #[inline(always)]
    pub fn take(&mut self, key: &str) -> Option<&'a str> {
        let rest = self.unread.strip_prefix(key)?;
        let bytes = rest.as_bytes();
        let length = match bytes.first()? {
            b'{' => nested_length(bytes, b'{', b'}'),
            b'[' => nested_length(bytes, b'[', b']'),
            _ => string_length(bytes),
        };
        let value;
        (value, self.unread) = rest.split_at_checked(length?)?;
        Some(value)
    }

    /// The next key and the JSON text of its value. Loggers write mostly strings without escapes,
    /// which are read here at a third of the parser's cost.
    #[inline(always)]
    fn member(&mut self) -> Result<(Cow<'a, str>, &'a str), usize> {
        let key = match self.plain_string() {
            Some(quoted) => quoted[1..quoted.len() - 1].into(),
            None => self.parse::<Text<'a>>()?.0,
        };
        self.skip(b':')?;
        match self.plain_string() {
            Some(value) => Ok((key, value)),
            None => Ok((key, self.parse::<&RawValue>()?.get())),
        }
    }

    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let content = self.unread.as_bytes().strip_prefix(b"\"")?;
        let length = unescaped_length(content);
        content.get(length).filter(|end| **end == b'"')?;
        let quoted;
        (quoted, self.unread) = self.unread.split_at(length + 2);
        Some(quoted)
    }

    fn parse<T: Deserialize<'a>>(&mut self) -> Result<T, usize> {
        let (value, length) = leading(self.unread).map_err(|read| self.offset() + read)?;
        self.unread = &self.unread[length..];
        Ok(value)
    }

    #[inline(always)]
    fn skip(&mut self, punctuation: u8) -> Result<(), usize> {
        self.skip_blanks();
        match self.unread.as_bytes() {
            [first, ..] if *first == punctuation => self.unread = &self.unread[1..],
            _ => return Err(self.offset()),
        }
        Ok(())
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t' | b'\n' | b'\r', ..] = self.unread.as_bytes() {
            self.unread = &self.unread[1..];
        }
    }

    fn offset(&self) -> usize {
        self.length - self.unread.len()
    }
}

/// The length of the string that `bytes` begin with, quotes included.
#[inline]
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = bytes.starts_with(b"\"").then_some(1)?;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Leaps from bracket to bracket. One that follows an odd number of quotes is inside a string.
fn nested_length(bytes: &[u8], open: u8, close: u8) -> Option<usize> {
    let (mut at, mut depth, mut in_string) = (1, 1_usize, false);
    loop {
        let rest = bytes.get(at..)?;
        let leap = memchr::memchr3(open, close, b'\\', rest)?;
        in_string ^= (rest[..leap].iter()).fold(false, |is_odd, byte| is_odd ^ (*byte == b'"'));
        at += leap + 1;
        match rest[leap] {
            b'\\' => at += 1,
            _ if in_string => {}
            bracket if bracket == open => depth += 1,
            _ if depth == 1 => return Some(at),
            _ => depth -= 1,
        }
    }
}

impl<'a> Object<'a> {
    /// The object at the start of `text` with its length, or else how many bytes the attempt read.
    pub(super) fn leading(text: &'a str) -> Result<(Object<'a>, usize), usize> {
        let mut members = Members::new(text);
        members.skip(b'{')?;
        let mut fields = Vec::with_capacity(12);
        if members.skip(b'}').is_err() {
            loop {
                fields.push(members.member()?);
                if members.skip(b',').is_err() {
                    break;
                }
            }
            members.skip(b'}')?;
        }
        Ok((Object(fields), members.offset()))
    }

    /// The fields that are whole in an object that is not: `{"level":"warn","took":"1.3s","pre`.
    pub(super) fn before_cut(text: &'a str) -> Object<'a> {
        let mut members = Members::new(text);
        let fields = std::iter::from_fn(|| {
            members.unread = members.unread.strip_prefix(['{', ','])?;
            let (key, value) = members.member().ok()?;
            // A number may have lost digits.
            (members.unread.starts_with(',') || value.ends_with(['"', ']'])).then_some((key, value))
        });
        Object(fields.collect())
    }

    /// The JSON text of a value.
    #[inline]
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| *value)
    }

    /// A string's content, or a number as written.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        scalar(self.raw(key)?)
    }

    /// When a record says that it was logged.
    pub(super) fn stamp(&self) -> Option<Stamp> {
        let text = self.text("ts").or_else(|| self.text("time"))?;
        stamps::dated(&text).or_else(|| stamps::epoch(&text))
    }

    pub fn object(&self, key: &str) -> Option<Object<'a>> {
        Some(Object::leading(self.raw(key)?).ok()?.0)
    }

    pub fn texts(&self, key: &str) -> Option<Vec<Cow<'a, str>>> {
        let (texts, _) = leading::<Vec<Text<'a>>>(self.raw(key)?).ok()?;
        Some(texts.into_iter().map(|text| text.0).collect())
    }

    /// Every key with a string or a number.
    pub fn scalars(&self) -> impl Iterator<Item = (&str, Cow<'a, str>)> {
        self.0
            .iter()
            .filter_map(|(key, value)| Some((key.as_ref(), scalar(value)?)))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }
}

pub(super) fn scalar(raw: &str) -> Option<Cow<'_, str>> {
    match raw.as_bytes().first()? {
        b'"' if memchr::memchr(b'\\', raw.as_bytes()).is_none() => {
            Some(Cow::Borrowed(&raw[1..raw.len() - 1]))
        }
        b'"' => leading_string(raw).map(|(text, _)| text),
        b'-' | b'0'..=b'9' => Some(Cow::Borrowed(raw)),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
