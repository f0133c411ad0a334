//! A JSON object whose values are parsed only when asked for.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::stamps;
use crate::model::time::Stamp;

#[derive(Debug, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, &'a str)>);

/// A string that borrows from the input unless it holds an escape.
#[derive(serde::Deserialize)]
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
pub(crate) fn leading_string(text: &str) -> Option<(Cow<'_, str>, usize)> {
    leading::<Text<'_>>(text)
        .ok()
        .map(|(string, length)| (string.0, length))
}

/// How many bytes stand before the first quote, backslash or control character.
#[inline]
pub(super) fn unescaped_length(bytes: &[u8]) -> usize {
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

impl<'a> Object<'a> {
    pub(super) fn leading(text: &'a str) -> Result<(Object<'a>, usize), usize> {
        Object::compact(text).map_or_else(|| leading(text), Ok)
    }

    /// An object with no blanks between its parts, as loggers write it. Most of it is strings
    /// without escapes, which are read here at a third of the cost. The parser reads other values.
    fn compact(text: &'a str) -> Option<(Object<'a>, usize)> {
        let (bytes, mut at) = (text.as_bytes(), 0);
        let string_end = |start: usize| {
            let content = bytes.get(start..)?.strip_prefix(b"\"")?;
            let length = unescaped_length(content);
            (content.get(length) == Some(&b'"')).then_some(start + length + 2)
        };
        let mut members = bytes.starts_with(b"{").then(|| Vec::with_capacity(12))?;
        loop {
            let colon = string_end(at + 1).filter(|end| bytes.get(*end) == Some(&b':'))?;
            let (key, start) = (&text[at + 2..colon - 1], colon + 1);
            let (value, end) = match string_end(start) {
                Some(end) => (&text[start..end], end),
                None => {
                    let (raw, length) = leading::<&RawValue>(&text[start..]).ok()?;
                    (raw.get(), start + length)
                }
            };
            members.push((key.into(), value));
            match bytes.get(end)? {
                b',' => at = end,
                b'}' => return Some((Object(members), end + 1)),
                _ => return None,
            }
        }
    }

    /// The fields that are whole in an object that is not: `{"level":"warn","took":"1.3s","pre`.
    pub(super) fn before_cut(text: &'a str) -> Object<'a> {
        let mut rest = text;
        let fields = std::iter::from_fn(|| {
            let field = rest.strip_prefix(['{', ','])?;
            let (Text(key), length) = leading(field).ok()?;
            let value = field[length..].strip_prefix(':')?;
            let (raw, length) = leading::<&RawValue>(value).ok()?;
            rest = &value[length..];
            // A number may have lost digits.
            (rest.starts_with(',') || raw.get().ends_with(['"', ']'])).then_some((key, raw.get()))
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

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::testing::seeded;

    const STRING: &str = r#""(a|bcdefg|µ¢| |!|#|\]|\\"|\\\\|\\u00e9|\\x|\t){0,4}""#;

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn an_object_is_read_as_the_parser_reads_it(
            members in prop::collection::vec(
                (STRING, prop_oneof![6 => STRING, 1 => r#" ?(1|-0\.5e3|01|true|nul|\[1,"a"\]|\{\}|\{)x? ?"#]),
                0..4,
            ),
            end in r"\}?( |x|\})?",
        ) {
            let members: Vec<_> = members.iter().map(|(key, value)| format!("{key}:{value}")).collect();
            let text = format!("{{{}{end}", members.join(","));
            let [own, parsed] = [Object::leading(&text), leading(&text)]
                .map(|read| read.map(|(object, length)| (object.0, length)));
            assert_eq!(own, parsed);
        }
    }
}
