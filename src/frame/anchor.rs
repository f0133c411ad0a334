//! Where records begin inside a line, whatever stands before or after them.

use std::sync::LazyLock;

use regex::Regex;

use super::stamps;
use crate::model::duration;
use crate::model::fields::name_length;
use crate::model::time::{Stamp, Yearless};

/// The longest source file name that a klog header is looked for behind.
const FILE_NAME_BYTES: usize = 128;
/// Patterns that every CRI tag, and the head of each of etcd's text records, holds. Each begins with
/// a few fixed bytes, which keeps a search for them quick.
pub(super) const CRI_SIGN: &str = " std(?:out|err) [FP]";
pub(super) const ETCD_SIGN: &str = r" \| |\.go:.\d*\s|raft..../";

#[derive(Clone, Copy, Debug)]
pub(crate) struct KlogHeader<'a> {
    pub stamp: Yearless,
    pub pid: i64,
    pub file: &'a str,
    pub line: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind<'a> {
    Klog(KlogHeader<'a>),
    /// `Trace[number]:`
    Trace(i64),
    /// Perhaps a JSON object.
    Brace,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Anchor<'a> {
    pub start: usize,
    /// Where the record's own text begins.
    pub body: usize,
    pub kind: Kind<'a>,
}

/// The first anchor at or after `from`. Both text anchors end in `]`, so look back from there.
#[inline]
pub(super) fn next(text: &str, from: usize) -> Option<Anchor<'_>> {
    let rest = &text[from..];
    let bytes = rest.as_bytes();
    memchr::memchr2_iter(b']', b'{', bytes).find_map(|at| {
        let (start, body, kind) = match (bytes[at], bytes.get(at + 1)) {
            (b'{', _) => {
                let first = bytes[at + 1..].iter().take(8).find(|byte| **byte != b' ');
                let opens_key = matches!(first, Some(b'"' | b'\\'));
                opens_key.then_some((at, at, Kind::Brace))?
            }
            _ if !bytes[..at].last().is_some_and(u8::is_ascii_digit) => return None,
            (_, Some(b':')) => {
                let (before, number) = trailing_number(&bytes[..at])?;
                let start = before.strip_suffix(b"Trace[")?.len();
                (start, at + 2, Kind::Trace(number))
            }
            (_, Some(b' ')) if is_relayed(&bytes[at + 2..]) => return None,
            (_, Some(b' ') | None) => {
                let (start, header) = klog_header(&rest[..at])?;
                (start, (at + 2).min(bytes.len()), Kind::Klog(header))
            }
            _ => return None,
        };
        Some(Anchor {
            start: from + start,
            body: from + body,
            kind,
        })
    })
}

/// The number in a `Trace[number]:` that begins `text`, and what follows it.
pub(super) fn leading_trace(text: &str) -> Option<(i64, &str)> {
    let rest = text.strip_prefix("Trace[")?;
    let (mut number, mut length) = (0, 0);
    for digit in rest
        .bytes()
        .take(duration::MOST_DIGITS)
        .take_while(u8::is_ascii_digit)
    {
        (number, length) = (number * 10 + i64::from(digit - b'0'), length + 1);
    }
    (length > 0).then_some((number, rest[length..].strip_prefix("]:")?))
}

#[inline]
fn trailing_number(bytes: &[u8]) -> Option<(&[u8], i64)> {
    let (mut number, mut scale, mut before) = (0, 1, bytes);
    while let [front @ .., digit @ b'0'..=b'9'] = before {
        if bytes.len() - front.len() > duration::MOST_DIGITS {
            return None;
        }
        (number, scale, before) = (number + i64::from(digit - b'0') * scale, scale * 10, front);
    }
    (scale > 1).then_some((before, number))
}

/// The source file and the message in `file.go:56] message`, if the file has an ordinary name.
#[inline]
pub(super) fn source(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let name = name_length(bytes)?;
    let line = bytes[name..].strip_prefix(b":")?;
    let digits = line.iter().position(|byte| !byte.is_ascii_digit())?;
    let message = line[digits..].strip_prefix(b"] ")?;
    let is_usual = name < FILE_NAME_BYTES && (1..=duration::MOST_DIGITS).contains(&digits);
    (is_usual && !is_relayed(message))
        .then(|| (&text[..name], &text[bytes.len() - message.len()..]))
}

/// minikube relays other programs' lines, and its own header is then only a prefix.
fn is_relayed(message: &[u8]) -> bool {
    matches!(message, [b'!' | b'>', b' ', ..])
}

/// `I0102 15:04:05.000000    1234 file.go:56`, at the end of `text`.
fn klog_header(text: &str) -> Option<(usize, KlogHeader<'_>)> {
    let (before, line) = trailing_number(text.as_bytes())?;
    let before = before.strip_suffix(b":")?;
    let nearest = before.len().saturating_sub(FILE_NAME_BYTES);
    let blank = nearest + memchr::memrchr2(b' ', b'\t', &before[nearest..])?;
    let file = &text[blank + 1..before.len()];
    let (before, pid) = trailing_number(&before[..blank])?;
    before.last().filter(|byte| byte.is_ascii_whitespace())?;
    let before = before.trim_ascii_end();
    let start = before.len().checked_sub("I0102 15:04:05.000000".len())?;
    if !matches!(before[start], b'I' | b'W' | b'E' | b'F') {
        return None;
    }
    let stamp = stamps::klog(&before[start + 1..])?;
    Some((
        start,
        KlogHeader {
            stamp,
            pid,
            file,
            line,
        },
    ))
}

/// The head of one of etcd's text records.
pub(super) struct EtcdHead<'a> {
    pub start: usize,
    pub body: usize,
    pub stamp: Stamp,
    pub level: &'a str,
    /// A source file in the console format; a package in capnslog.
    pub caller: &'a str,
}

pub(super) fn etcd_heads(text: &str) -> impl Iterator<Item = EtcdHead<'_>> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        let capnslog = r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}) ([A-Z]) \| ([\w/.-]+): ";
        let console = concat!(
            r"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d))\s+(debug|info|warn|error|fatal|panic)\s+",
            r"(?:[\w.-]+\s+)?([\w/@.-]+\.go):\d+\s+",
        );
        // etcd 3.4's raft library keeps Go's own logger.
        let raft = r"raft(\d{4}/\d\d/\d\d \d\d:\d\d:\d\d) (INFO|WARN)(): ";
        Regex::new(&format!("(?-u){capnslog}|{console}|{raft}")).expect("a valid pattern")
    });
    // Even a failed search for groups allocates.
    let heads = HEAD.is_match(text).then(|| HEAD.captures_iter(text));
    heads.into_iter().flatten().filter_map(|found| {
        let (_, [stamp, level, caller]) = found.extract();
        let whole = found.get_match();
        Some(EtcdHead {
            start: whole.start(),
            body: whole.end(),
            stamp: stamps::dated(&stamp.replace('/', "-"))?,
            level,
            caller,
        })
    })
}

/// `<stamp> stderr F `, which a container runtime puts before each line or part of one.
pub(super) struct CriTag<'a> {
    pub start: usize,
    pub body: usize,
    pub stamp: &'a str,
    pub stream: &'a str,
    pub is_partial: bool,
}

pub(super) fn cri_tags(text: &str) -> impl Iterator<Item = CriTag<'_>> {
    static STREAM: LazyLock<memchr::memmem::Finder<'_>> =
        LazyLock::new(|| memchr::memmem::Finder::new(" std"));
    let bytes = text.as_bytes();
    STREAM.find_iter(bytes).filter_map(|at| {
        let stream = text
            .get(at + 1..at + 7)
            .filter(|name| matches!(*name, "stdout" | "stderr"))?;
        let more_tags = match &bytes[at + 7..] {
            [b' ', b'F' | b'P'] | [b' ', b'F' | b'P', b' ', ..] => 0,
            // `stderr P:x `: the tag may be the first of a list.
            [b' ', b'F' | b'P', list @ ..] if list.starts_with(b":") => {
                memchr::memchr(b' ', list).unwrap_or(list.len())
            }
            _ => return None,
        };
        let date_length = "2006-01-02".len();
        let nearest = at.saturating_sub(32);
        let time = nearest + memchr::memrchr(b'T', &bytes[nearest..at])?;
        let start = time.checked_sub(date_length)?;
        let stamp = text.get(start..at).filter(|_| bytes[start + 4] == b'-')?;
        Some(CriTag {
            start,
            body: (at + 10 + more_tags).min(text.len()),
            stamp,
            stream,
            is_partial: bytes[at + 8] == b'P',
        })
    })
}
