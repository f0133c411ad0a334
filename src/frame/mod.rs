//! Bytes into records: lines, wrappers and flattened logs. It knows where a record is, not what
//! it means.

mod anchor;
mod cell;
mod envelope;
mod flattened;
mod indented;
mod json;
mod lines;
mod scan;
mod search;
pub(crate) mod stamps;
mod wrapper;

pub(crate) use anchor::KlogHeader;
pub(crate) use json::Object;
pub(crate) use lines::clean;
pub(crate) use scan::{Frame, Structured};
pub(crate) use search::QUOTING_KEYS;
pub(crate) use wrapper::Wrapper;

use envelope::{Envelope, Part};
use indented::{Fit, Indented};
use lines::{Lines, Piece};
use scan::Found;

use crate::model::limits::{PARTIAL_LINES, WRAPPER_DEPTH};
use crate::model::origin::Place;
use crate::model::time::{Nanos, Stamp};

pub(crate) trait FrameSink {
    fn frame(&mut self, frame: Frame<'_>, wrapper: &Wrapper<'_>, place: &Place);
}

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

/// A line that a container runtime wrote in parts.
#[derive(Debug)]
struct Partial {
    label: u64,
    is_stderr: bool,
    lines: Lines,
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

/// Takes the wrappers off one line, from the outside in.
struct Unwrapper<'a, S> {
    place: &'a Place,
    partials: &'a mut Vec<Partial>,
    sink: &'a mut S,
}

impl<S: FrameSink> Unwrapper<'_, S> {
    fn piece(&mut self, piece: Piece<'_>, wrapper: Wrapper<'_>, depth: usize) {
        match piece {
            Piece::Text { text, .. } if depth <= WRAPPER_DEPTH => {
                self.line(text.trim_end_matches('\r'), wrapper, depth);
            }
            _ => self.sink.frame(Frame::Oversized, &wrapper, self.place),
        }
    }

    fn line(&mut self, text: &str, wrapper: Wrapper<'_>, depth: usize) {
        let is_bare = is_bare(text);
        if is_bare && let Some(frame) = scan::lone_record(text) {
            return self.sink.frame(frame, &wrapper, self.place);
        }
        if !is_bare && (self.cri(text, wrapper, depth) || self.cell(text, wrapper, depth)) {
            return;
        }
        let has_etcd_text = !is_bare && anchor::etcd_heads(text).next().is_some();
        if !has_etcd_text && self.records(text, true, wrapper, depth) {
            return;
        }
        for line in flattened::lines(text) {
            if self::is_bare(line) || !self.etcd_text(line, wrapper) {
                self.records(line, false, wrapper, depth);
            }
        }
    }

    fn cell(&mut self, text: &str, outer: Wrapper<'_>, depth: usize) -> bool {
        let Some((prefix, content)) = cell::open(text) else {
            return false;
        };
        self.message(&content, outer.with_prefix(prefix), depth + 1);
        true
    }

    fn cri(&mut self, text: &str, outer: Wrapper<'_>, depth: usize) -> bool {
        let mut tags = anchor::cri_tags(text).peekable();
        let Some(prefix) = tags.peek().map(|first| &text[..first.start]) else {
            return false;
        };
        if prefix.contains("\":") || anchor::next(prefix, 0).is_some() {
            return false;
        }
        let outer = outer.with_prefix(prefix);
        while let Some(tag) = tags.next() {
            // In a flattened log a blank stands for the newline before the next tag.
            let part = match tags.peek() {
                Some(next) => {
                    let part = text.get(tag.body..next.start).unwrap_or_default();
                    part.strip_suffix(' ').unwrap_or(part)
                }
                None => &text[tag.body..],
            };
            let wrapper = Wrapper {
                stamp: stamps::dated(tag.stamp),
                ..outer
            };
            self.part(part, !tag.is_partial, tag.stream, wrapper, depth + 1);
        }
        true
    }

    fn part(
        &mut self,
        text: &str,
        ends_line: bool,
        stream: &str,
        wrapper: Wrapper<'_>,
        depth: usize,
    ) {
        let (label, is_stderr) = (wrapper.label, stream == "stderr");
        let begun = self
            .partials
            .iter()
            .position(|open| (open.label, open.is_stderr) == (label, is_stderr));
        let mut lines = match begun {
            Some(index) => self.partials.remove(index).lines,
            None if ends_line => {
                return self.piece(Piece::Text { text, ends_line }, wrapper, depth);
            }
            None => Lines::default(),
        };
        lines.push(text.as_bytes(), &mut |piece| {
            self.piece(piece, wrapper, depth)
        });
        if ends_line {
            return lines.finish(&mut |piece| self.piece(piece, wrapper, depth));
        }
        self.partials.push(Partial {
            label,
            is_stderr,
            lines,
        });
        if self.partials.len() > PARTIAL_LINES {
            let oldest = self.partials.remove(0);
            self.abandon(oldest);
        }
    }

    /// Reads what there is of a line whose last part will not come.
    fn abandon(&mut self, mut partial: Partial) {
        let wrapper = Wrapper {
            label: partial.label,
            ..Wrapper::default()
        };
        partial
            .lines
            .finish(&mut |piece| self.piece(piece, wrapper, WRAPPER_DEPTH));
    }

    fn etcd_text(&mut self, text: &str, wrapper: Wrapper<'_>) -> bool {
        scan::scan_etcd_text(text, &mut |prefix, frame| {
            self.sink
                .frame(frame, &wrapper.with_prefix(prefix), self.place);
        })
    }

    /// False if the line has several records and `only_one` was wanted.
    fn records(&mut self, text: &str, only_one: bool, outer: Wrapper<'_>, depth: usize) -> bool {
        let mut is_first = true;
        let mut wrapper = outer;
        scan::scan(text, only_one, &mut |prefix, found| {
            if std::mem::take(&mut is_first) && !prefix.is_empty() {
                wrapper = outer.with_prefix(&text[..prefix.len()]);
            }
            match found {
                Found::Frame(frame) => self.sink.frame(frame, &wrapper, self.place),
                Found::Object(object, written) => self.object(object, written, wrapper, depth),
                Found::Quoted { text, in_record } => {
                    let mut quoted = wrapper;
                    quoted.label_with(in_record.then_some("quoted").into_iter());
                    if !in_record || text.contains("Trace[") {
                        self.message(&text, quoted, depth + 1);
                    }
                }
            }
        })
    }

    fn object(&mut self, object: Object<'_>, written: &str, outer: Wrapper<'_>, depth: usize) {
        let message = object.text("msg");
        if let Some(message) = message.as_deref().filter(|message| is_bare(message)) {
            let stamp = record_stamp(&object).or(outer.stamp);
            return self.message(message, Wrapper { stamp, ..outer }, depth + 1);
        }
        let has_caller = message.is_some() && object.raw("caller").is_some();
        if !has_caller && search::quotes_logs(&object) {
            return;
        }
        if !has_caller && let Some(envelope) = Envelope::open(&object) {
            return self.envelope(&envelope, outer, depth);
        }
        match message.filter(|_| has_caller || object.raw("ts").is_some()) {
            Some(message) => {
                let record = Structured {
                    stamp: record_stamp(&object).or_else(|| borrowed_stamp(&object, &outer)),
                    level: object.text("level").unwrap_or_default(),
                    message,
                    fields: object,
                    written,
                };
                self.sink
                    .frame(Frame::Structured(record), &outer, self.place);
            }
            None => self.envelope(&Envelope::search(&object), outer, depth),
        }
    }

    fn envelope(&mut self, envelope: &Envelope<'_>, outer: Wrapper<'_>, depth: usize) {
        let wrapper = envelope.wrapper(outer);
        match &envelope.part {
            Some(Part { stream, ends_line }) => {
                let mut parts = envelope.message.split('\n').peekable();
                while let Some(part) = parts.next() {
                    let ends_line = *ends_line || parts.peek().is_some();
                    if ends_line || !part.is_empty() {
                        let text = lines::clean(part.as_bytes());
                        self.part(&text, ends_line, stream, wrapper, depth + 1);
                    }
                }
            }
            None => self.message(&envelope.message, wrapper, depth + 1),
        }
    }

    /// The content of an envelope or a quoted string, which may be several lines.
    fn message(&mut self, message: &str, wrapper: Wrapper<'_>, depth: usize) {
        for line in message.lines() {
            self.piece(
                Piece::Text {
                    text: &lines::clean(line.as_bytes()),
                    ends_line: true,
                },
                wrapper,
                depth,
            );
        }
    }
}

/// Whether the line begins with its record, as most do. That saves looking for wrappers.
fn is_bare(text: &str) -> bool {
    match text.as_bytes() {
        [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, _, b' ', ..] | [b'{', b'"', ..] => true,
        bytes => bytes.starts_with(b"Trace["),
    }
}

fn record_stamp(object: &Object<'_>) -> Option<Stamp> {
    let text = object.text("ts").or_else(|| object.text("time"))?;
    stamps::dated(&text).or_else(|| stamps::epoch(&text))
}

/// The wrapper's stamp, for a record that a shipper took its own from. Only Kubernetes' records
/// have a `v`, and they are known by a stamp with no offset.
fn borrowed_stamp(object: &Object<'_>, wrapper: &Wrapper<'_>) -> Option<Stamp> {
    let Stamp::Instant { time, offset } = wrapper.stamp? else {
        return None;
    };
    let offset = object.raw("v").is_none().then(|| offset.unwrap_or(0));
    Some(Stamp::Instant { time, offset })
}

/// A time for a line that orders it among lines of the same form: its envelope's stamp, or else
/// the first stamp in it.
pub(crate) fn stamp_of(line: &str) -> Option<Nanos> {
    first_stamp(line, WRAPPER_DEPTH).map(Stamp::reading)
}

fn first_stamp(line: &str, depth: usize) -> Option<Stamp> {
    let line = lines::clean(line.as_bytes());
    let first = anchor::next(&line, 0);
    let in_prefix = stamps::find(&line[..first.map_or(line.len(), |anchor| anchor.start)]);
    in_prefix.or_else(|| match first?.kind {
        anchor::Kind::Klog(header) => Some(Stamp::Yearless(header.stamp)),
        anchor::Kind::Trace(_) => None,
        anchor::Kind::Brace => {
            let (object, _) = Object::leading(&line[first?.start..]).ok()?;
            let envelope = Envelope::open(&object);
            let own = envelope.as_ref().and_then(Envelope::stamp);
            own.or_else(|| record_stamp(&object)).or_else(|| {
                let envelope = envelope.unwrap_or_else(|| Envelope::search(&object));
                let own = envelope.stamp().filter(|_| !envelope.message.is_empty());
                own.or_else(|| first_stamp(&envelope.message, depth.checked_sub(1)?))
            })
        }
    })
}
