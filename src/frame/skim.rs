//! Passes over runs of quiet lines.
//!
//! Within one second of one writer, a line that marks nothing is only counted, and tells its writer
//! the time. So the first and the last line of such a run are read as any other, and those between
//! them count as the last one does. The sink says which lines are quiet, from its own tables.

use super::anchor;
use super::audit::Member;
use super::json::Object;
use super::multiline::Multiline;
use super::plain::{self, Plain};
use super::record::Record;
use super::scan::{self, Frame, Structured};
use super::unwrapper::{FrameSink, is_bare};
use super::{search, signs};
use crate::model::time::{Nanos, SECOND, Stamp};

/// A longer prefix is prose.
const PREFIX_BYTES: usize = 256;
/// Where the microseconds stand in `I0102 15:04:05.000000`.
const MICROSECONDS: std::ops::Range<usize> = 15..21;

/// What a sink needs besides the record, to tell whether a line is quiet.
pub(crate) enum Skimmed<'a> {
    Klog,
    Structured(&'a Structured<'a>),
    Loose { line: &'a str, prefix: &'a str },
}

/// The form of a frame, and where its text lay in memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Framed {
    form: Form,
    address: usize,
    length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Klog,
    Json,
    Loose,
}

impl Framed {
    #[inline]
    pub fn of(frame: &Frame<'_>) -> Option<Framed> {
        let (form, written) = match frame {
            Frame::Klog { written, .. } => (Form::Klog, written),
            Frame::Structured(record) => (Form::Json, &record.written),
            Frame::Loose(written) => (Form::Loose, written),
            _ => return None,
        };
        Some(Framed {
            form,
            address: written.as_ptr().addr(),
            length: written.len(),
        })
    }
}

/// What the lines of a run have in common with its first.
pub(super) struct Model<'a> {
    prefix: Prefix<'a>,
    record: Shared<'a>,
}

enum Shared<'a> {
    /// The header up to its source file.
    Klog(&'a [u8]),
    Json(WholeSecond),
    /// The journal's prefix, if it has that, and its own stamp.
    Loose(Option<Prefix<'a>>, Option<WholeSecond>),
}

/// With the offset from UTC.
type WholeSecond = (i64, Option<Nanos>);

fn whole_second(stamp: Stamp) -> Option<WholeSecond> {
    match stamp {
        Stamp::Instant { time, offset } => Some((time / SECOND, offset)),
        _ => None,
    }
}

impl<'a> Model<'a> {
    /// `framed` is of the only frame that the line gave.
    pub fn of(line: &'a str, framed: Framed) -> Option<Model<'a>> {
        let (prefix, written) = line.split_at_checked(line.len().checked_sub(framed.length)?)?;
        if written.as_ptr().addr() != framed.address {
            return None;
        }
        let record = match framed.form {
            Form::Klog => {
                let pid = written.get(MICROSECONDS.end..)?.trim_ascii_start();
                let file = pid
                    .trim_start_matches(|c: char| c.is_ascii_digit())
                    .get(1..)?;
                Shared::Klog(&written.as_bytes()[..written.len() - file.len()])
            }
            Form::Json => Shared::Json(whole_second(json_record(written)?.stamp?)?),
            Form::Loose => {
                let plain = Plain::read(written);
                let own = match plain::syslog_prefix(written) {
                    Some(length) if length != plain.prefix.len() => return None,
                    Some(_) => Some(Prefix::of(plain.prefix)?),
                    None => None,
                };
                Shared::Loose(own, plain.stamp.and_then(whole_second))
            }
        };
        let prefix = Prefix::of(prefix)?;
        Some(Model { prefix, record })
    }

    /// None unless the line is quiet, and of the same writer and second as the model. Otherwise the
    /// bytes in which it must differ from the line before, or be a copy: for klog, the microseconds.
    #[inline(always)]
    pub fn quiet_key<'l>(&self, line: &'l str, sink: &impl FrameSink) -> Option<&'l [u8]> {
        let written = self.prefix.strip(line)?;
        // The blank at the end of a prefix may be the first of a sign.
        let is_simple = || !signs::any(&line.as_bytes()[(line.len() - written.len()).max(1) - 1..]);
        let is_quiet = match &self.record {
            Shared::Klog(header) => {
                let (file, message) = klog_record(header, written)?;
                let has_braces = scan::own_braces(message)?;
                let record = Record::klog_from((file, 0), message, written);
                // A bare record is not searched for signs unless it has an anchor.
                let is_bare = written.len() == line.len() && !has_braces;
                // The header is in klog's own form, so a sign can begin only in its last blank.
                let is_simple = || !signs::any(&line.as_bytes()[line.len() - message.len() - 1..]);
                let is_quiet = sink.is_quiet(&record, Skimmed::Klog) && (is_bare || is_simple());
                return is_quiet.then(|| &written.as_bytes()[MICROSECONDS]);
            }
            Shared::Json(second) => {
                let record = json_record(written)?;
                whole_second(record.stamp?) == Some(*second)
                    && sink.is_quiet(&Record::structured(&record), Skimmed::Structured(&record))
                    && is_simple()
            }
            Shared::Loose(own, second) => {
                let (plain, text) = match own {
                    Some(own) => {
                        let text = own.strip(written)?;
                        let prefix = &written[..written.len() - text.len()];
                        (Plain::behind(prefix, text), text)
                    }
                    None => (Plain::read(written), written),
                };
                plain.stamp.map(whole_second) == second.map(Some)
                    && plain.prefix.len() + text.len() == written.len()
                    && sink.is_quiet(
                        &Record::plain(&plain, written),
                        Skimmed::Loose {
                            line: written,
                            prefix: plain.prefix,
                        },
                    )
                    && !text.trim_ascii().is_empty()
                    && !line.trim_ascii_end().ends_with(['{', '}'])
                    && Member::of(written).is_none()
                    && anchor::next(text, 0).is_none()
                    && is_simple()
            }
        };
        is_quiet.then_some(written.as_bytes())
    }

    /// Whether two lines in a row that `quiet_key` does not tell apart are one record.
    pub fn has_copies(&self) -> bool {
        !matches!(self.record, Shared::Loose(..))
    }
}

/// The file and the message of a klog record that is whole, is not fatal, and has the second and the
/// process of `header`.
#[inline]
fn klog_record<'a>(header: &[u8], written: &'a str) -> Option<(&'a str, &'a str)> {
    const FRONT: usize = MICROSECONDS.start;
    let (own, model) = (written.as_bytes().get(..header.len())?, header);
    let ([level, own_second @ ..], [_, second @ ..]) =
        (own.first_chunk::<FRONT>()?, model.first_chunk::<FRONT>()?);
    let is_alike = matches!(level, b'I' | b'W' | b'E')
        && own_second == second
        && own.get(MICROSECONDS)?.iter().all(u8::is_ascii_digit)
        && own[MICROSECONDS.end..] == model[MICROSECONDS.end..];
    let source = is_alike.then(|| anchor::source(written.get(header.len()..)?))?;
    source.filter(|(_, message)| !Multiline::opens(message))
}

/// One whole record of a logger, which holds no other.
fn json_record(written: &str) -> Option<Structured<'_>> {
    let (fields, length) = is_bare(written).then(|| Object::leading(written).ok())??;
    let message = fields.text("msg")?;
    let is_own = length == written.len()
        && fields.raw("caller").is_some()
        && !search::quotes_logs(&fields)
        && !is_bare(&message);
    is_own.then(|| Structured::new(fields.stamp(), message, fields, written))
}

/// The text before a record. From line to line only the fraction of its second may change.
struct Prefix<'a> {
    front: &'a str,
    /// How many digits the fraction may have.
    digits: std::ops::RangeInclusive<usize>,
    back: &'a str,
}

impl<'a> Prefix<'a> {
    /// None if it could open a string or an object that the record closes.
    fn of(text: &'a str) -> Option<Prefix<'a>> {
        let bytes = text.as_bytes();
        if text.len() > PREFIX_BYTES || memchr::memchr3(b'"', b'\'', b'{', bytes).is_some() {
            return None;
        }
        let is_second = |six: &[u8]| matches!(six, [_, b':', b'0'..=b'5', _, b'.', b'0'..=b'9']);
        let start = bytes.windows(6).position(is_second).map(|at| at + 5);
        let (front, rest) = text.split_at(start.unwrap_or(text.len()));
        let back = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let own = rest.len() - back.len();
        let digits = match back.as_bytes() {
            // Go drops the zeros at the end.
            [b'Z' | b'+' | b'-', ..] => 1..=9,
            [] | [b' ', ..] => own..=own,
            _ => return None,
        };
        Some(Prefix {
            front,
            digits,
            back,
        })
    }

    #[inline]
    fn strip<'l>(&self, line: &'l str) -> Option<&'l str> {
        if self.front.is_empty() {
            return Some(line);
        }
        let rest = line.strip_prefix(self.front)?;
        let digits = rest.bytes().take(*self.digits.end());
        let digits = digits.take_while(u8::is_ascii_digit).count();
        (digits >= *self.digits.start()).then(|| rest[digits..].strip_prefix(self.back))?
    }
}
