//! One line out of its wrappers: CRI tags, JSON envelopes, table cells and prefixes.

use super::audit;
use super::audit::{AuditEvent, SplitEvent, mention};
use super::envelope::{Envelope, Part};
use super::json::Object;
use super::lines::{self, Lines, Piece};
use super::record::Record;
use super::scan::{self, Found, Frame, Structured};
use super::sequence::Sequenced;
use super::skim::Skimmed;
use super::wrapper::Wrapper;
use super::{anchor, cell, flattened, response, search, signs, stamps};
use crate::model::limits::{PARTIAL_LINES, WRAPPER_DEPTH};
use crate::model::origin::Place;
use crate::model::tally::{Problem, Tally};
use crate::model::time::Stamp;

pub(crate) trait FrameSink {
    fn frame(&mut self, frame: Frame<'_>, wrapper: &Wrapper<'_>, place: &Place);
    fn tally(&mut self) -> &mut Tally;
    /// Whether lines may be skimmed after the last frame.
    fn may_skim(&self) -> bool {
        false
    }
    /// Whether such a line, by the writer of the last frame and in the same second, would only be
    /// counted and tell that writer the time.
    fn is_quiet(&self, _record: &Record<'_>, _frame: Skimmed<'_>) -> bool {
        false
    }
}

/// A line that a container runtime wrote in parts.
#[derive(Debug)]
pub(super) struct Partial {
    prefix_hash: u64,
    is_stderr: bool,
    lines: Lines,
}

/// What earlier lines left open.
#[derive(Debug, Default)]
pub(super) struct Open {
    pub partials: Vec<Partial>,
    /// With the number of wrappers around it.
    pub event: Option<(SplitEvent, usize)>,
    /// The key of the line before, if that may have been YAML.
    pub key: String,
}

/// Takes the wrappers off one line, from the outside in.
pub(super) struct Unwrapper<'a, S> {
    pub place: &'a Place,
    pub open: &'a mut Open,
    pub sink: Sequenced<'a, S>,
}

impl<S: FrameSink> Unwrapper<'_, S> {
    #[inline]
    pub fn emit(&mut self, frame: Frame<'_>, wrapper: &Wrapper<'_>) {
        self.sink.frame(frame, wrapper, self.place);
    }

    pub fn piece(&mut self, piece: Piece<'_>, wrapper: Wrapper<'_>, depth: usize) {
        match piece {
            Piece::Line(text) | Piece::Front(text) if depth <= WRAPPER_DEPTH => {
                self.line(text.trim_end_matches('\r'), wrapper, depth);
            }
            Piece::Lines(text) if depth <= WRAPPER_DEPTH => self.message(text, wrapper, depth),
            _ => self.emit(Frame::Unusable(Problem::OversizedRecord), &wrapper),
        }
    }

    fn line(&mut self, text: &str, wrapper: Wrapper<'_>, depth: usize) {
        if self.open.event.is_some() && self.is_rest_of_event(text, depth) {
            return;
        }
        let is_bare = is_bare(text);
        if !text.starts_with('{')
            && (!is_bare || text.ends_with("}}"))
            && self.body(text, wrapper, depth)
        {
            return;
        }
        if is_bare && let Some(frame) = scan::lone_record(text) {
            return self.emit(frame, &wrapper);
        }
        if let Some(event) = AuditEvent::compact(text) {
            return self.emit(Frame::Audit(&event), &wrapper);
        }
        if !is_bare && self.cri(text, wrapper, depth) {
            return;
        }
        let is_simple = !signs::any(text.as_bytes());
        if !is_bare && self.cell(text, wrapper, depth) {
            return;
        }
        if is_simple && self.records(text, true, wrapper, depth) {
            return;
        }
        if self.audit_line(text, wrapper, depth) {
            return;
        }
        let without_responses = response::without_responses(text);
        let text = without_responses.as_deref().unwrap_or(text);
        let has_etcd_text = !is_bare && anchor::etcd_heads(text).next().is_some();
        if !is_simple && !has_etcd_text && self.records(text, true, wrapper, depth) {
            return;
        }
        for line in flattened::lines(text) {
            if self::is_bare(line) || !self.etcd_text(line, wrapper) {
                self.records(line, false, wrapper, depth);
            }
        }
    }

    fn cell(&mut self, text: &str, outer: Wrapper<'_>, depth: usize) -> bool {
        // In a table of audit events, the cells are their bodies and errors.
        let cell = cell::open(text).filter(|(prefix, _)| mention(prefix.as_bytes()).is_none());
        let Some((prefix, content)) = cell else {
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
        let (prefix_hash, is_stderr) = (wrapper.prefix_hash, stream == "stderr");
        let begun = self
            .open
            .partials
            .iter()
            .position(|open| (open.prefix_hash, open.is_stderr) == (prefix_hash, is_stderr));
        let mut lines = match begun {
            Some(index) => self.open.partials.remove(index).lines,
            None if ends_line => {
                return self.piece(Piece::Line(text), wrapper, depth);
            }
            None => Lines::default(),
        };
        lines.push(text.as_bytes(), &mut |piece| {
            self.piece(piece, wrapper, depth)
        });
        if ends_line {
            return lines.finish(&mut |piece| self.piece(piece, wrapper, depth));
        }
        self.open.partials.push(Partial {
            prefix_hash,
            is_stderr,
            lines,
        });
        if self.open.partials.len() > PARTIAL_LINES {
            let oldest = self.open.partials.remove(0);
            self.abandon(oldest);
        }
    }

    /// Reads what there is of a line whose last part will not come.
    pub fn abandon(&mut self, mut partial: Partial) {
        let wrapper = Wrapper {
            prefix_hash: partial.prefix_hash,
            ..Wrapper::default()
        };
        partial
            .lines
            .finish(&mut |piece| self.piece(piece, wrapper, WRAPPER_DEPTH));
    }

    fn etcd_text(&mut self, text: &str, wrapper: Wrapper<'_>) -> bool {
        scan::scan_etcd_text(text, &mut |prefix, frame| {
            self.emit(frame, &wrapper.with_prefix(prefix));
        })
    }

    /// False if the line has several records and `only_one` was wanted.
    pub fn records(
        &mut self,
        text: &str,
        only_one: bool,
        outer: Wrapper<'_>,
        depth: usize,
    ) -> bool {
        let (mut is_first, mut is_scrap) = (true, false);
        let mut wrapper = outer;
        scan::scan(text, only_one, &mut |prefix, found| {
            if std::mem::take(&mut is_first) && !prefix.is_empty() {
                wrapper = outer.with_prefix(&text[..prefix.len()]);
                if !matches!(found, Found::Object(..)) && audit::is_in_member(prefix) {
                    is_scrap = true;
                    self.emit(Frame::Unusable(Problem::UnreadableRecord), &outer);
                }
            }
            match found {
                _ if is_scrap => {}
                Found::Frame(frame) => self.emit(frame, &wrapper),
                Found::Object(object, written) => {
                    // logrus's JSON, or text with fields at its end. Not each of many on a line.
                    if !self.object(object, written, wrapper, depth) && only_one {
                        self.emit(Frame::Loose(text), &outer);
                    }
                }
                Found::Quoted { text, in_record } => {
                    let mut quoted = wrapper;
                    quoted.hash_prefix(in_record.then_some("quoted").into_iter());
                    if !in_record || text.contains("Trace[") {
                        self.message(&text, quoted, depth + 1);
                    }
                }
            }
        })
    }

    /// False if it is no record, and neither holds nor quotes one.
    pub fn object(
        &mut self,
        object: Object<'_>,
        written: &str,
        outer: Wrapper<'_>,
        depth: usize,
    ) -> bool {
        if let Some(event) = AuditEvent::of(&object) {
            self.emit(Frame::Audit(&event), &outer);
            return true;
        }
        if let Some(events) = AuditEvent::list(&object) {
            events
                .iter()
                .for_each(|event| self.message(event, outer, depth + 1));
            return true;
        }
        let message = object.text("msg");
        if let Some(message) = message.as_deref().filter(|message| is_bare(message)) {
            let stamp = object.stamp().or(outer.stamp);
            self.message(message, Wrapper { stamp, ..outer }, depth + 1);
            return true;
        }
        let has_caller = message.is_some() && object.raw("caller").is_some();
        if !has_caller && search::quotes_logs(&object) {
            return true;
        }
        if !has_caller && let Some(envelope) = Envelope::open(&object) {
            self.envelope(&envelope, outer, depth);
            return true;
        }
        match message.filter(|_| has_caller || object.raw("ts").is_some()) {
            Some(message) => {
                let stamp = object.stamp().or_else(|| borrowed_stamp(&object, &outer));
                let record = Structured::new(stamp, message, object, written);
                self.emit(Frame::Structured(record), &outer);
                true
            }
            None => {
                let envelope = search::envelope(&object);
                self.envelope(&envelope, outer, depth);
                !envelope.message.is_empty()
            }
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
    pub fn message(&mut self, message: &str, wrapper: Wrapper<'_>, depth: usize) {
        for line in message.lines() {
            let line = lines::clean(line.as_bytes());
            self.piece(Piece::Line(&line), wrapper, depth);
        }
    }
}

/// Whether the line begins with its record, as most do. That saves looking for wrappers.
pub(super) fn is_bare(text: &str) -> bool {
    match text.as_bytes() {
        [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, _, b' ', ..] | [b'{', b'"', ..] => true,
        bytes => bytes.starts_with(b"Trace["),
    }
}

/// The wrapper's stamp, for a record whose `ts` a shipper moved into its envelope. The parser takes
/// a record whose stamp has no offset for Kubernetes', and any other for etcd's. So the offset is
/// left out if the record has a `v`, as in `{"caller":"a.go:1","msg":"Starting","v":0}`.
fn borrowed_stamp(object: &Object<'_>, wrapper: &Wrapper<'_>) -> Option<Stamp> {
    let Stamp::Instant { time, offset } = wrapper.stamp? else {
        return None;
    };
    let offset = object.raw("v").is_none().then(|| offset.unwrap_or(0));
    Some(Stamp::Instant { time, offset })
}
