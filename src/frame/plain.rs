//! Lines that are neither klog's nor zap's: logrus, the journal's own, and bare text.

use std::borrow::Cow;

use regex::bytes::regex;

use super::json::{self, Object};
use super::stamps;
use super::wrapper::Wrapper;
use crate::model::time::Stamp;

/// A line without its prefix.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Plain<'a> {
    /// A pod's name, or the journal's prefix: `Jul 22 02:38:42 cp-1 systemd[1]: `.
    pub prefix: &'a str,
    /// Its own, and not the prefix's.
    pub stamp: Option<Stamp>,
    /// Empty if it has none.
    pub level: Cow<'a, str>,
    /// The message, followed by any fields.
    pub text: Cow<'a, str>,
}

impl<'a> Plain<'a> {
    pub fn read(line: &'a str) -> Plain<'a> {
        let (prefix, rest) = line.split_at(
            viewer_prefix(line)
                .or_else(|| syslog_prefix(line))
                .unwrap_or(0),
        );
        Plain::behind(prefix, rest)
    }

    fn stamped(
        stamp: Stamp,
        level: impl Into<Cow<'a, str>>,
        text: impl Into<Cow<'a, str>>,
    ) -> Option<Plain<'a>> {
        Some(Plain {
            prefix: "",
            stamp: Some(stamp),
            level: level.into(),
            text: text.into(),
        })
    }

    pub(super) fn behind(prefix: &'a str, rest: &'a str) -> Plain<'a> {
        let rest = without_counter(rest.trim_ascii());
        let plain = match rest.as_bytes() {
            [b'{', ..] => logrus_json(rest),
            _ => logrus_text(rest)
                .or_else(|| logrus_terminal(rest))
                .or_else(|| talos_dmesg(rest))
                .or_else(|| talos_container(rest)),
        };
        let bare = || Plain {
            text: rest.into(),
            ..Plain::default()
        };
        let plain = plain.unwrap_or_else(bare);
        match prefix {
            "" => plain,
            _ => Plain { prefix, ..plain },
        }
    }
}

/// The length of what kubectl, stern or Compose put before a program's last words.
fn viewer_prefix(line: &str) -> Option<usize> {
    let prefixed = regex!(
        r"(?x-u) ^( (?:\[pod/\S+\]\ | [\w.-]+\ +\|\ | kube-\S+\ kube-\S+\ | etcd\S*\ etcd\ )? (?:\d{4}-\d\d-\d\dT\S+\ )? )
        (?:Error:\ | error[:\ ] | panic:\ | fatal\ error:\ | flag\ provided\ | failed\ to\ | unable\ to\ )"
    );
    let line = Some(line.as_bytes()).filter(|line| prefixed.is_match(line))?;
    Some(prefixed.captures(line)?.get(1)?.end()).filter(|length| *length > 0)
}

/// The length of `Jul 22 02:38:42 cp-1 systemd[1]: `, whose stamp may be in any form.
pub(super) fn syslog_prefix(line: &str) -> Option<usize> {
    /// `Mon 2026-03-02 12:00:00 UTC`
    const LONGEST_STAMP: usize = 40;
    let bytes = line.as_bytes();
    if (begins_with_counter(bytes) || bytes.get(10) == Some(&b'.'))
        && let Some(end) = seconds_prefix(bytes)
    {
        return Some(end);
    }
    let is_clock = |&at: &usize| {
        matches!(
            bytes[at..],
            [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', ..]
        )
    };
    let mut colons = memchr::memchr_iter(b':', &bytes[..bytes.len().min(LONGEST_STAMP)]);
    let clock = colons.find(is_clock)?;
    let end = clock
        + memchr::memchr_iter(b':', &bytes[clock..])
            .find(|at| bytes.get(clock + at + 1) == Some(&b' '))?;
    // The stamp's end, perhaps a zone, the host and the tag. `--no-hostname` leaves out the host.
    let words = 1 + bytes[clock..end]
        .iter()
        .filter(|byte| **byte == b' ')
        .count();
    let is_field = memchr::memchr2(b'=', b'"', &bytes[..end]).is_some();
    let is_tag = bytes[..end].ends_with(b"]") || bytes[..end].ends_with(b" kernel");
    let fewest = if is_tag { 2 } else { 3 };
    ((fewest..=4).contains(&words) && !is_field).then_some(end + ": ".len())
}

/// `[ 2.500000]`, and not the `[-]etcd failed` of a health check.
fn begins_with_counter(line: &[u8]) -> bool {
    matches!(line, [b'[', b' ' | b'0'..=b'9', ..])
}

/// `syslog_prefix` behind `1775552400.000000`, `[ 2.500000]` or `[ 2.500000 < 0.100000 >]`. With no host, a bracket
/// is that of `dmesg`.
fn seconds_prefix(line: &[u8]) -> Option<usize> {
    regex!(r"(?-u)^(\[ *\d+\.\d{6}[ <>*\d.]*\] [\w.-]+|\d+\.\d{6}( [\w.-]+)?) ([\w./@-]+\[\d+\]|kernel): ")
        .shortest_match(line)
}

/// What to tell the user of a line that a start-up needs, in a form that has no time of day.
pub(super) fn why_timeless(line: &str) -> Option<&'static str> {
    let line = line.as_bytes();
    if matches!(line, [b'S', b't', ..] | [b'a'..=b'z', ..]) {
        let is_systemds =
            regex!(r"(?-u)^(Start(ed|ing) (\S+\.service - |kubelet: )|[\w@-]+\.service: [A-Z])");
        is_systemds.is_match(line).then_some(
            "systemd's lines have no stamps, as in `journalctl -o cat`, so a start-up lacks the machine's boot and its units. Use `-o short-iso-precise`.",
        )
    } else if !begins_with_counter(line) {
        None
    } else if regex!(r"(?-u)^\[ *\d+\.\d+\] \[talos\] ").is_match(line) {
        Some(
            "Talos's console counts seconds since the boot, so its lines give faults but no start-up. Use `talosctl dmesg`.",
        )
    } else {
        seconds_prefix(line).and(Some(
            "The journal counts seconds since the boot, as in `-o short-monotonic`, so a start-up lacks the machine's boot and its units. Use `-o short-iso-precise`.",
        ))
    }
}

/// Without the `[   10.940215] ` of a console or the `[14:02:31] ` of a script. Neither tells a date.
fn without_counter(text: &str) -> &str {
    let inside = text.strip_prefix('[').unwrap_or_default();
    let rest = inside.trim_start_matches(|c| matches!(c, '0'..='9' | ' ' | '.' | ':'));
    let is_time = inside[..inside.len() - rest.len()].contains(['.', ':']);
    rest.strip_prefix("] ").filter(|_| is_time).unwrap_or(text)
}

/// `time="2024-07-22T02:38:42.44Z" level=info msg="starting containerd" version=v1.7.15`
fn logrus_text(line: &str) -> Option<Plain<'_>> {
    // A viewer such as `docker logs --timestamps` may have put a stamp or the pod's name first.
    let (before, rest) = split_at_byte(line, b'"')?;
    let before = before.strip_suffix("time=")?;
    let (stamp, rest) = split_at_byte(rest, b'"')?;
    let (level, rest) = split_at_byte(rest.strip_prefix(" level=")?, b' ')?;
    let message = rest.strip_prefix("msg=")?;
    // One word, a cut line, or one of Go's escapes that JSON lacks.
    let as_written = || message.trim_start_matches('"').replace("\\\"", "\"");
    let text = match json::unquote(message) {
        Some((text, "")) => text,
        Some((text, fields)) => (text.into_owned() + fields).into(),
        None => as_written().into(),
    };
    let prefix = if names_pod(before) { before } else { "" };
    Plain::stamped(stamps::dated(stamp)?, level, text).map(|plain| Plain { prefix, ..plain })
}

/// `split_once` for an ASCII separator, at half the cost.
#[inline]
pub(super) fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = memchr::memchr(separator, text.as_bytes())?;
    Some((&text[..at], &text[at + 1..]))
}

/// `[pod/shop-0/web] `. Without its pod, a workload's line would pass for a node's.
fn names_pod(prefix: &str) -> bool {
    let origin = || Wrapper::default().with_prefix(prefix).origin(|_| false);
    prefix.contains(char::is_lowercase) && origin().pod.is_some()
}

/// `INFO[2024-07-22T02:38:42.44Z] starting containerd`, as logrus writes to a terminal.
fn logrus_terminal(line: &str) -> Option<Plain<'_>> {
    let (level, rest) = line.split_at_checked("INFO[".len())?;
    let level = match level {
        "INFO[" => "info",
        "WARN[" => "warning",
        "ERRO[" => "error",
        "FATA[" => "fatal",
        _ => return None,
    };
    let (stamp, text) = rest.split_once("] ")?;
    Plain::stamped(stamps::dated(stamp)?, level, text)
}

/// `{"level":"info","msg":"starting containerd","time":"2024-07-12T23:22:03.84Z"}`
fn logrus_json(line: &str) -> Option<Plain<'_>> {
    let (object, _) = Object::leading(line).ok()?;
    let mut text = object.text("msg")?;
    for (key, value) in object.scalars() {
        if !matches!(key, "level" | "msg" | "time") {
            text.to_mut().extend([" ", key, "=\"", &value, "\""]);
        }
    }
    Plain::stamped(object.stamp()?, object.text("level")?, text)
}

/// `user: warning: [2024-07-12T23:23:47.118580742Z]: [talos] boot sequence: done: 25.6s`
fn talos_dmesg(line: &str) -> Option<Plain<'_>> {
    /// The node's address, the facility and the level.
    const LONGEST_HEAD: usize = 80;
    let front = &line.as_bytes()[..line.len().min(LONGEST_HEAD)];
    let (head, rest) = line.split_at(memchr::memchr(b'[', front)?);
    let head = head.strip_suffix(": ")?;
    let (stamp, text) = rest.strip_prefix('[')?.split_once("]: ")?;
    Plain::stamped(stamps::dated(stamp)?, head.rsplit(' ').next()?, text)
}

/// `[talos] 2024/07/12 23:23:47 boot sequence: done: 25.6s`, the console of a node in Docker.
fn talos_container(line: &str) -> Option<Plain<'_>> {
    let (stamp, text) = line
        .strip_prefix("[talos] ")?
        .split_at_checked("2024/07/12 23:23:47".len())?;
    let stamp = stamps::dated(&(stamp.replace('/', "-") + "Z"))?;
    Plain::stamped(stamp, "", format!("[talos] {}", text.strip_prefix(' ')?))
}

#[cfg(test)]
mod tests;
