//! A JSON object whose values are parsed only when asked for.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::stamps;
use crate::model::time::Stamp;

#[derive(Debug, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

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

impl<'a> Object<'a> {
    pub(super) fn leading(text: &'a str) -> Result<(Object<'a>, usize), usize> {
        leading(text)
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
            (rest.starts_with(',') || raw.get().ends_with(['"', ']'])).then_some((key, raw))
        });
        Object(fields.collect())
    }

    /// The JSON text of a value.
    #[inline]
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.get())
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
            .filter_map(|(key, value)| Some((key.as_ref(), scalar(value.get())?)))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0
            .iter()
            .map(|(key, value)| (key.as_ref(), value.get()))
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
        while let Some((Text(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}
