//! One log's bytes into lines, each with its place.

use super::indented::{Fit, Indented};
use super::lines::{Lines, Piece};
use super::unwrapper::{FrameSink, Partial, Unwrapper};
use super::wrapper::Wrapper;
use crate::model::origin::Place;

/// The framing state of one log, which outlasts its rotations.
#[derive(Debug)]
pub(crate) struct Framer {
    lines: Lines,
    /// Where the line under way began.
    place: Place,
    /// Where the next line begins, if a new file began in the middle of this one.
    next_place: Option<Place>,
    partials: Vec<Partial>,
    indented: Option<Indented>,
}

impl Framer {
    pub fn new(place: Place) -> Framer {
        Framer {
            lines: Lines::default(),
            place,
            next_place: None,
            partials: Vec::new(),
            indented: None,
        }
    }

    pub fn is_between_lines(&self) -> bool {
        self.lines.is_empty() && self.partials.is_empty() && self.indented.is_none()
    }

    /// Forgets every unfinished line.
    pub fn restart_at(&mut self, place: Place) {
        *self = Framer::new(place);
    }

    /// Says where the next bytes come from.
    pub fn move_to(&mut self, place: Place) {
        if self.lines.is_empty() {
            self.place = place;
        } else {
            self.next_place = Some(Place {
                line: place.line + 1,
                ..place
            });
        }
    }

    pub fn push(&mut self, bytes: &[u8], sink: &mut impl FrameSink) {
        let mut lines = std::mem::take(&mut self.lines);
        lines.push(bytes, &mut |piece| self.line(piece, sink));
        self.lines = lines;
    }

    /// Ends every unfinished line.
    pub fn finish(&mut self, sink: &mut impl FrameSink) {
        std::mem::take(&mut self.lines).finish(&mut |piece| self.line(piece, sink));
        self.end_indented(sink);
        for partial in std::mem::take(&mut self.partials) {
            Unwrapper {
                place: &self.place,
                partials: &mut Vec::new(),
                sink,
            }
            .abandon(partial);
        }
    }

    fn line(&mut self, piece: Piece<'_>, sink: &mut impl FrameSink) {
        let ends_line = matches!(
            piece,
            Piece::Text {
                ends_line: true,
                ..
            }
        );
        let is_taken = match piece {
            Piece::Text { text, .. } if self.indented.is_some() || text.ends_with(['{', '\r']) => {
                self.join_indented(text, sink)
            }
            _ => false,
        };
        if !is_taken {
            self.unwrap(piece, sink);
        }
        if ends_line {
            match self.next_place.take() {
                Some(place) => self.place = place,
                None => self.place.line += 1,
            }
        }
    }

    fn unwrap(&mut self, piece: Piece<'_>, sink: &mut impl FrameSink) {
        let mut unwrapper = Unwrapper {
            place: &self.place,
            partials: &mut self.partials,
            sink,
        };
        unwrapper.piece(piece, Wrapper::default(), 0);
    }

    /// Whether the line is part of an indented JSON object.
    fn join_indented(&mut self, line: &str, sink: &mut impl FrameSink) -> bool {
        match self.indented.as_mut().map(|open| open.add(line)) {
            Some(Fit::Inside) => true,
            Some(Fit::Last) => {
                self.end_indented(sink);
                true
            }
            Some(Fit::Outside) | None => {
                self.end_indented(sink);
                self.indented = Indented::opened_by(line);
                self.indented.is_some()
            }
        }
    }

    fn end_indented(&mut self, sink: &mut impl FrameSink) {
        if let Some(Indented { text, .. }) = &self.indented.take() {
            let ends_line = true;
            self.unwrap(Piece::Text { text, ends_line }, sink);
        }
    }
}
