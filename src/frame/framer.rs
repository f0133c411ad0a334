//! One log's bytes into lines, each with its place.

use super::audit::SplitEvent;
use super::indented::{Fit, Indented};
use super::lines::{Lines, Piece};
use super::screen::{Line, Screen};
use super::sequence::{Sequence, Sequenced};
use super::unwrapper::{FrameSink, Partial, Unwrapper};
use super::wrapper::Wrapper;
use crate::model::origin::{Place, Position};
use crate::model::tally::Problem;

/// The framing state of one log, which outlasts its rotations.
#[derive(Debug)]
pub(crate) struct Framer {
    lines: Lines,
    /// Where the line under way began.
    place: Place,
    /// Where the next line begins, if a new file began in the middle of this one.
    next_place: Option<Place>,
    screen: Screen,
    records: Records,
}

/// Makes records of whole lines.
#[derive(Debug, Default)]
struct Records {
    partials: Vec<Partial>,
    indented: Option<Indented>,
    split_event: Option<SplitEvent>,
    sequence: Sequence,
}

impl Framer {
    pub fn new(place: Place) -> Framer {
        Framer {
            lines: Lines::default(),
            place,
            next_place: None,
            screen: Screen::new(),
            records: Records::default(),
        }
    }

    pub fn is_between_lines(&self) -> bool {
        self.lines.is_empty() && self.records.partials.is_empty() && self.records.indented.is_none()
    }

    /// Whether, besides, no whole line waits for the next.
    pub fn is_between_records(&self) -> bool {
        self.is_between_lines()
            && self.screen.is_empty()
            && self.records.sequence.is_between_records()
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

    /// Hands on the whole lines that wait to see whether the next one goes on with them.
    pub fn release(&mut self, sink: &mut impl FrameSink) {
        self.screen
            .release(&mut |line| self.records.screen_line(line, sink));
        self.records.sequence.release(sink);
    }

    /// Ends every unfinished line.
    pub fn finish(&mut self, sink: &mut impl FrameSink) {
        std::mem::take(&mut self.lines).finish(&mut |piece| self.line(piece, sink));
        self.release(sink);
        let Framer { records, place, .. } = self;
        records.end_indented(place, sink);
        let sequence = &mut records.sequence;
        for partial in std::mem::take(&mut records.partials) {
            Unwrapper {
                place,
                partials: &mut Vec::new(),
                split_event: &mut None,
                sink: &mut Sequenced { sequence, sink },
            }
            .abandon(partial);
        }
        sequence.release(sink);
    }

    fn line(&mut self, piece: Piece<'_>, sink: &mut impl FrameSink) {
        let Framer {
            screen,
            records,
            place,
            ..
        } = self;
        let Piece::Text {
            text,
            ends_line: true,
        } = piece
        else {
            screen.release(&mut |line| records.screen_line(line, sink));
            return records.unwrap(piece, place, sink);
        };
        if screen.wants(text.len()) {
            screen.add(text, place, &mut |line| records.screen_line(line, sink));
        } else {
            records.line(text, place, sink);
        }
        match self.next_place.take() {
            Some(place) => self.place = place,
            None => self.place.line += 1,
        }
    }
}

impl Records {
    fn screen_line(&mut self, line: Line<'_>, sink: &mut impl FrameSink) {
        if line.is_cut {
            let position = Position {
                place: line.place.clone(),
                preceding: 0,
            };
            sink.tally().note(Problem::CutLine, &position);
        }
        self.line(line.sound_text(), line.place, sink);
    }

    #[inline]
    fn line(&mut self, text: &str, place: &Place, sink: &mut impl FrameSink) {
        let may_be_indented =
            self.indented.is_some() || matches!(text.as_bytes(), [.., b'{' | b'\r']);
        if !(may_be_indented && self.join_indented(text, place, sink)) {
            let ends_line = true;
            self.unwrap(Piece::Text { text, ends_line }, place, sink);
        }
    }

    fn unwrap(&mut self, piece: Piece<'_>, place: &Place, sink: &mut impl FrameSink) {
        let sequence = &mut self.sequence;
        let mut unwrapper = Unwrapper {
            place,
            partials: &mut self.partials,
            split_event: &mut self.split_event,
            sink: &mut Sequenced { sequence, sink },
        };
        unwrapper.piece(piece, Wrapper::default(), 0);
    }

    /// Whether the line is part of an indented JSON object.
    fn join_indented(&mut self, line: &str, place: &Place, sink: &mut impl FrameSink) -> bool {
        match self.indented.as_mut().map(|open| open.add(line)) {
            Some(Fit::Inside) => true,
            Some(Fit::Last) => {
                self.end_indented(place, sink);
                true
            }
            Some(Fit::Outside) | None => {
                self.end_indented(place, sink);
                // An object in the body of a damaged audit event is no record.
                let is_in_event = self.split_event.is_some_and(|event| event.has_member(line));
                self.indented = Indented::opened_by(line).filter(|_| !is_in_event);
                self.indented.is_some()
            }
        }
    }

    fn end_indented(&mut self, place: &Place, sink: &mut impl FrameSink) {
        if let Some(Indented { text, .. }) = &self.indented.take() {
            let ends_line = true;
            self.unwrap(Piece::Text { text, ends_line }, place, sink);
        }
    }
}
