//! Ordinary lines into notes, or into the count of ignored records.

use super::context::Context;
use super::markers::Match;
use super::stream::{Sighting, Stream};
use super::{Parser, Parsing};
use crate::model::event::{Content, Marker, Note, Record};
use crate::model::id::Id;
use crate::model::limits::clip;
use crate::model::origin::Position;
use crate::model::time::Stamp;

impl Parsing<'_> {
    /// Accounts for a record that is no operation, in the stream just selected.
    pub(super) fn ordinary(
        &mut self,
        found: Option<Match<'_>>,
        last_words: Option<&str>,
        stamp: Stamp,
        context: Context<'_>,
    ) {
        if found.is_none() && last_words.is_none() {
            self.tally.ignored += 1;
            return;
        }
        let Parser {
            records, streams, ..
        } = &mut *self.parser;
        let Some(stream) = streams.latest(context.label) else {
            return;
        };
        let (mut sighting, mut position) = (context.sighting(stamp), context.position());
        let mut note = match found {
            Some(found) if stream.is_foreign(&found) => None,
            Some(found) => {
                stream.learn(&found);
                let introduces = found.version.is_some() || found.instance.is_some();
                Some((found.note, introduces))
            }
            None => {
                stream.is_running = true;
                last_words.map(|words| (fatal(Marker::Fatal, words), false))
            }
        };
        if let Some((begin, introduces)) = note
            .as_mut()
            .filter(|(note, _)| note.marker == Marker::Begin)
        {
            match stream.begin(sighting, &position) {
                Some(first) => (sighting, position) = first,
                None if *introduces => begin.marker = Marker::Introduced,
                None => note = None,
            }
        }
        match note {
            Some((note, _)) => {
                self.tally.used += 1;
                records.push(noted(stream, note, sighting, position));
            }
            None => self.tally.ignored += 1,
        }
    }
}

pub(super) fn fatal(marker: Marker, words: &str) -> Note {
    Note {
        marker,
        subject: String::new(),
        detail: clip(words.trim()).to_owned(),
        took: 0,
    }
}

pub(super) fn noted(stream: &Stream, note: Note, sighting: Sighting, position: Position) -> Record {
    let id = Id::of("note")
        .number(note.marker as i64)
        .number(sighting.stamp.reading())
        .number(stream.key.pid.filter(|_| !stream.key.is_etcd).unwrap_or(0));
    let id = id
        .text(stream.process.instance.as_deref().unwrap_or_default())
        .text(&note.subject);
    stream.record(id.finish(), sighting, position, Content::Note(note))
}
