//! One unwrapped line into the records that it holds: usually one, in a flattened log thousands.

use std::borrow::Cow;
use std::ops::Range;

use super::anchor::{self, Anchor, Kind, KlogHeader};
use super::audit::AuditEvent;
use super::json::{self, Object};
use crate::model::tally::Problem;
use crate::model::time::{SECOND, Stamp};

pub(crate) enum Frame<'a> {
    Klog {
        header: KlogHeader<'a>,
        message: &'a str,
        /// The whole record as it was written, without its wrappers.
        written: &'a str,
    },
    /// What follows `Trace[number]:`. Only a block's first line has a header.
    Trace {
        number: i64,
        text: &'a str,
        header: Option<KlogHeader<'a>>,
        written: &'a str,
    },
    /// A record of zap, in JSON or etcd's console format, or of capnslog.
    Structured(Structured<'a>),
    Audit(&'a AuditEvent<'a>),
    /// Text in which no record was found.
    Loose(&'a str),
    /// A record that is lost, and why.
    Unusable(Problem),
}

impl<'a> Frame<'a> {
    /// Its text as it was written, without its wrappers.
    pub fn written(&self) -> &'a str {
        match self {
            Frame::Klog { written, .. } | Frame::Trace { written, .. } | Frame::Loose(written) => {
                written
            }
            Frame::Structured(record) => record.written,
            // An audit event may hold Secrets.
            Frame::Audit(_) | Frame::Unusable(_) => "",
        }
    }
}

pub(crate) struct Structured<'a> {
    pub stamp: Option<Stamp>,
    pub level: Cow<'a, str>,
    pub message: Cow<'a, str>,
    pub fields: Object<'a>,
    pub written: &'a str,
    /// Whether its end is missing, so that `fields` has only the first ones.
    pub is_cut: bool,
}

impl<'a> Structured<'a> {
    /// A whole record in JSON.
    pub(super) fn new(
        stamp: Option<Stamp>,
        mut message: Cow<'a, str>,
        fields: Object<'a>,
        written: &'a str,
    ) -> Structured<'a> {
        // gRPC's failed dial: `…failed to connect to {\n  "Addr": …\n}. Err: …`
        if matches!(message, Cow::Owned(_)) && message.contains("{\n") {
            message = message.replace('\n', " ").into();
        }
        Structured {
            stamp,
            level: fields.text("level").unwrap_or_default(),
            message,
            fields,
            written,
            is_cut: false,
        }
    }

    pub fn bare(stamp: Option<Stamp>, message: &'a str) -> Structured<'a> {
        Structured::new(stamp, message.into(), Object::default(), message)
    }

    /// Whether it is only a message, so that its stamp is its wrapper's.
    pub fn is_bare(&self) -> bool {
        self.written == self.message
    }

    /// Whether that stamp is in whole seconds, as the journal prints it by default.
    pub fn has_rough_stamp(&self) -> bool {
        self.is_bare()
            && self
                .stamp
                .is_some_and(|stamp| stamp.reading() % SECOND == 0)
    }
}

pub(super) enum Found<'a> {
    Frame(Frame<'a>),
    /// With its text.
    Object(Object<'a>, &'a str),
    /// A quoted string that holds records. In a klog record they are someone else's.
    Quoted {
        text: Cow<'a, str>,
        in_record: bool,
    },
}

/// Calls `emit` with each find, and the text before the first. With `only_one`, a line of several
/// records gives false instead.
pub(super) fn scan(text: &str, only_one: bool, emit: &mut impl FnMut(&str, Found<'_>)) -> bool {
    let mut scanner = Scanner::new(text);
    let mut upcoming = scanner.next(0, false);
    let Some((first, _)) = &upcoming else {
        emit("", Found::Frame(Frame::Loose(text)));
        return true;
    };
    let prefix = &text[..first.start];
    let mut in_record = false;
    while let Some((anchor, value)) = upcoming {
        let found;
        (found, upcoming) = match value {
            Some((Value::Object(object), end)) => (
                Found::Object(object, &text[anchor.start..end]),
                scanner.next(end, false),
            ),
            Some((Value::Quoted(text), end)) => {
                (Found::Quoted { text, in_record }, scanner.next(end, false))
            }
            None => {
                let (frame, upcoming) = scanner.text_record(anchor);
                in_record = true;
                (Found::Frame(frame), upcoming)
            }
        };
        if only_one && upcoming.is_some() {
            return false;
        }
        emit(prefix, found);
    }
    true
}

/// What `scan` finds in a line that is one text record and nothing else, at a third of the cost.
pub(super) fn lone_record(written: &str) -> Option<Frame<'_>> {
    let (header, message) = match written.as_bytes().first()? {
        b'T' => (None, written),
        b'{' => return None,
        _ => match anchor::next(written, 0)? {
            Anchor {
                start: 0,
                body,
                kind: Kind::Klog(header),
            } => (Some(header), &written[body..]),
            _ => return None,
        },
    };
    let trace = anchor::leading_trace(message);
    if anchor::next(trace.map_or(message, |(_, text)| text), 0).is_some() {
        return None;
    }
    Some(match trace {
        Some((number, text)) => Frame::Trace {
            number,
            text,
            header,
            written,
        },
        None => Frame::Klog {
            header: header?,
            message,
            written,
        },
    })
}

/// Whether a klog message has braces that could open JSON, as in `config={"type":"Limited"}`. None
/// if another record begins in it.
#[inline]
pub(super) fn own_braces(message: &str) -> Option<bool> {
    let mut at = 0;
    while let Some(anchor) = anchor::next(message, at) {
        if !matches!(anchor.kind, Kind::Brace) || opens_json_record(&message[anchor.start..]) {
            return None;
        }
        at = anchor.start + 1;
    }
    Some(at > 0)
}

/// Where each record begins and, if it is a JSON value, ends.
pub(super) fn extents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut scanner = Scanner::new(text);
    let mut upcoming = scanner.next(0, false);
    let mut in_record = false;
    std::iter::from_fn(move || {
        loop {
            let (anchor, value) = upcoming.take()?;
            let Some((value, end)) = value else {
                (upcoming, in_record) = (scanner.text_record(anchor).1, true);
                return Some(anchor.start..anchor.start);
            };
            upcoming = scanner.next(end, false);
            // A string in a text record is part of that record.
            if !in_record || matches!(value, Value::Object(_)) {
                return Some(anchor.start..end);
            }
        }
    })
}

/// Whether this is how etcd or Kubernetes begins a record in JSON.
pub(super) fn opens_json_record(text: &str) -> bool {
    text.starts_with(r#"{"level":"#) || text.starts_with(r#"{"ts":"#)
}

/// `{"level":"warn","ts":"…","msg":"apply request took too long","took":"1.3s","pre`. Cut before
/// the end of its message, it is only loose text.
fn cut_record(written: &str) -> Frame<'_> {
    let fields = Object::before_cut(written);
    match (fields.stamp(), fields.text("msg")) {
        (stamp @ Some(_), Some(message)) => Frame::Structured(Structured {
            is_cut: true,
            ..Structured::new(stamp, message, fields, written)
        }),
        _ => Frame::Loose(&written["{".len()..]),
    }
}

enum Value<'a> {
    Object(Object<'a>),
    Quoted(Cow<'a, str>),
}

/// An anchor and, where it opens a JSON value, that value and its end.
type Upcoming<'a> = Option<(Anchor<'a>, Option<(Value<'a>, usize)>)>;

struct Scanner<'a> {
    text: &'a str,
    /// Bytes that failed attempts at JSON may still read, so that hostile text stays linear.
    patience: usize,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str) -> Scanner<'a> {
        let patience = 4 * text.len();
        Scanner { text, patience }
    }

    fn text_record(&mut self, mut anchor: Anchor<'a>) -> (Frame<'a>, Upcoming<'a>) {
        let mut upcoming = self.next(anchor.body, true);
        let (start, mut header) = (anchor.start, None);
        if let Kind::Klog(klog) = anchor.kind {
            header = Some(klog);
            if let Some((trace, None)) = upcoming
                && matches!(trace.kind, Kind::Trace(_))
                && trace.start == anchor.body
            {
                anchor = trace;
                upcoming = self.next(anchor.body, true);
            }
        }
        let mut end = upcoming
            .as_ref()
            .map_or(self.text.len(), |(next, _)| next.start);
        let frame = match (anchor.kind, header) {
            (Kind::Klog(header), _) => Frame::Klog {
                header,
                message: &self.text[anchor.body..end],
                written: &self.text[start..end],
            },
            (Kind::Trace(number), _) => {
                if upcoming.is_some() && self.is_one_header_line(anchor, end) {
                    (end, upcoming) = (self.text.len(), None);
                }
                Frame::Trace {
                    number,
                    text: &self.text[anchor.body..end],
                    header,
                    written: &self.text[start..end],
                }
            }
            (Kind::Brace, _) => cut_record(&self.text[start..end]),
        };
        (frame, upcoming)
    }

    /// Whether the anchor at `cut` is only text that a client put in a field, such as its user
    /// agent: the header is unfinished there, and the rest of the line finishes it.
    fn is_one_header_line(&mut self, anchor: Anchor<'_>, cut: usize) -> bool {
        let (front, rest) = (&self.text[anchor.body..cut], &self.text[cut..]);
        if !front.starts_with(" \"")
            || front.contains("(total time: ")
            || self.patience < rest.len()
        {
            return false;
        }
        self.patience -= rest.len();
        let is_in_field = front.contains("user-agent:") && !front.contains(",verb:");
        let fields_go_on_twice = rest.contains("user-agent:");
        is_in_field && !fields_go_on_twice && rest.trim_end().ends_with("s):")
    }

    /// `in_record` says that `from` is inside a text record, where most braces are its own.
    fn next(&mut self, from: usize, in_record: bool) -> Upcoming<'a> {
        let mut at = from;
        loop {
            let mut anchor = anchor::next(self.text, at)?;
            if !matches!(anchor.kind, Kind::Brace) {
                let quoted = self.quoted(from, &mut anchor);
                return Some((anchor, quoted));
            }
            let rest = &self.text[anchor.start..];
            if !in_record
                && rest.starts_with(r#"{\""#)
                && let Some(quoted) = self.quoted(at, &mut anchor)
            {
                return Some((anchor, Some(quoted)));
            }
            let may_be_record = !in_record || opens_json_record(rest);
            if may_be_record && self.patience > 0 {
                match Object::leading(rest) {
                    Ok((object, length)) => {
                        let end = anchor.start + length;
                        return Some((anchor, Some((Value::Object(object), end))));
                    }
                    Err(read) => {
                        self.patience = self.patience.saturating_sub(read);
                        if rest.starts_with(r#"{"level":"#) {
                            // Handed on as text, so that a cut record is salvaged or counted.
                            anchor.body = anchor.start + 1;
                            return Some((anchor, None));
                        }
                    }
                }
            }
            at = anchor.start + 1;
        }
    }

    /// The quoted string around an anchor, as in `msg="Trace[7]: …"`.
    /// The anchor moves to its opening quote.
    fn quoted(&mut self, from: usize, anchor: &mut Anchor<'_>) -> Option<(Value<'a>, usize)> {
        let before = &self.text.as_bytes()[from..anchor.start];
        if before.is_empty() {
            return None;
        }
        let mut quotes = memchr::memrchr_iter(b'"', before);
        let quote = quotes.find(|&at| at == 0 || before[at - 1] != b'\\')?;
        let opens = match before[..quote].last() {
            Some(b'=') => true,
            None | Some(b' ' | b',' | b':' | b'\t') => quote + 1 == before.len(),
            Some(_) => false,
        };
        if !opens {
            return None;
        }
        let start = from + quote;
        let (text, length) = json::leading_string(&self.text[start..])?;
        // In `x="… Trace[7]: "Get"` the second quote opens the block's name. Had the block been
        // inside a string, that quote would be escaped.
        let is_block_quote = self.text[..start + length - 1]
            .trim_end_matches(['-', '[', ' '])
            .ends_with("]:");
        if is_block_quote || start + length <= anchor.body {
            return None;
        }
        anchor.start = start;
        Some((Value::Quoted(text), start + length))
    }
}

/// etcd's text records in a line, each with the text before the first. False if there are none.
pub(super) fn scan_etcd_text(text: &str, emit: &mut impl FnMut(&str, Frame<'_>)) -> bool {
    let mut heads = anchor::etcd_heads(text).peekable();
    let Some(prefix) = heads.peek().map(|first| &text[..first.start]) else {
        return false;
    };
    // An envelope holds them escaped, and has to be opened first.
    if prefix.contains("\":") || prefix.ends_with("=\"") {
        return false;
    }
    while let Some(head) = heads.next() {
        let body = &text[head.body..heads.peek().map_or(text.len(), |next| next.start)];
        let brace = body.find("{\"").filter(|_| head.caller.ends_with(".go"));
        let fields = brace.and_then(|at| Object::leading(&body[at..]).ok());
        let record = Structured {
            stamp: Some(head.stamp),
            level: head.level.into(),
            message: body[..brace.unwrap_or(body.len())].trim_end().into(),
            fields: fields.map(|(fields, _)| fields).unwrap_or_default(),
            written: &text[head.start..head.body + body.len()],
            is_cut: false,
        };
        emit(prefix, Frame::Structured(record));
    }
    true
}

#[cfg(test)]
mod tests;
