//! Reads Go's errors, in which each caller has wrapped the reason in words of its own.

use regex::regex;

/// A shorter reason, such as `EOF`, says little without what failed.
const SHORTEST: usize = 24;
const LONGEST: usize = 160;

/// Of `"Sync failed" err="mounting: open /a: permission denied" pod="b"`, `open /a: permission denied`.
pub(crate) fn innermost(line: &str) -> String {
    let fields = [
        regex!(r#"\b(?:err|error)(?:=|": ?)"((?:[^"\\]|\\.)+)"#),
        regex!(r#"\bmsg(?:=|": ?)"((?:[^"\\]|\\.)+)"#),
        regex!(r"^(?:[IWEF]\d{4} [^\]]*\] )?(.+)"),
    ];
    let found = fields.iter().find_map(|field| field.captures(line)?.get(1));
    let error = found.map_or("", |found| found.as_str()).replace('\\', "");
    let mut starts = error.rmatch_indices(": ").map(|(at, _)| at + ": ".len());
    let start = starts.find(|start| error.len() - start >= SHORTEST);
    super::harmless::shortened(error[start.unwrap_or(0)..].trim(), LONGEST)
}

/// `dial tcp 192.0.2.1:2379: connect: connection refused`
#[derive(Debug, PartialEq)]
pub(crate) struct NetworkError<'a> {
    /// `dial`, `read`, `write` or `lookup`.
    pub call: &'a str,
    pub host: &'a str,
    /// Empty for a lookup or a Unix socket.
    pub port: &'a str,
    pub failure: &'a str,
}

impl NetworkError<'_> {
    /// The last in the line, which is the innermost.
    pub fn of(line: &str) -> Option<NetworkError<'_>> {
        let form = regex!(
            r#"(?x) (?-u:\b)(?<call>dial|read|write|lookup)\x20(?:(?:tcp|udp|unix)[46]?\x20)?(?:\S+->)?
            (?<host>[[:word:]./@-]+|\[[[:word:]:.%]+\])(?::(?<port>[0-9]+))?(?:\x20on\x20\S+)?:\x20
            (?:(?:connect|getsockopt|read|write):\x20)?
            (?<failure>connection\x20re[a-z]+|no\x20(?:route|such\x20host)|network\x20is\x20unreachable|i/o\x20timeout|connection\x20timed\x20out|server\x20misbehaving)"#
        );
        let found = form.captures_iter(line).last()?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        Some(NetworkError {
            call: part("call"),
            host: part("host"),
            port: part("port"),
            failure: part("failure"),
        })
    }
}

#[cfg(test)]
mod tests;
