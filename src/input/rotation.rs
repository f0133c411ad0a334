//! The names that log rotation gives to the older parts of a file.

use crate::model::order::Order;
use std::cmp::Reverse;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Regex, regex};

/// Where a part stands in its log. Older parts sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Age {
    /// `x.log.20260102-150405`, `x.log-20260102`, `x-20260102-150405.log`: the date's numbers.
    Dated(Vec<u64>),
    /// `x.log.2`, `x.log.1`.
    Numbered(Reverse<u32>),
    /// The file that is being written.
    Live,
}

/// A path, taken apart into the log that it belongs to and its place there.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Rotation {
    /// The path that this part had while it was being written.
    pub live_path: String,
    pub age: Age,
    /// The kubelet's half-written compressed copy of a part that is still there.
    pub is_temporary: bool,
}

/// Only a name that is plainly a log's takes a suffix: `apiserver-1.28` and `apiserver-1.29`
/// are two logs.
const LOG: &str = r"(?<log>.*(?:\.(?:log|txt|out|err|json|jsonl)|/syslog|/messages))";
const DATE: &str = r"(?<date>20[0-9]{2}-?[01][0-9]-?[0-3][0-9](?:[-_T.:]?[0-9]+)*)";

static SCHEMES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        // logrotate and Docker.
        format!(r"^{LOG}\.(?<number>[0-9]{{1,5}})$"),
        // The kubelet and logrotate's `dateext`.
        format!(r"^{LOG}[-._]{DATE}(?<temporary>\.tmp)?$"),
        // kube-log-runner, and lumberjack in etcd and k3s.
        format!(r"^(?<log>.*?[^/])-{DATE}(?<extension>\.log)$"),
        // klog's own files, which end in the id of their process.
        format!(r"^(?<log>.*\.log\.[A-Z]+)\.{DATE}(?<extension>\.[0-9]+)$"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
});

/// For `x.1.log`, `x.1` and `x.log.old`, the live log and the age that the name suggests. Such a
/// name may as well number a process, so it holds only if that log exists.
pub(crate) fn suggested(path: &str) -> Option<(String, Age)> {
    let form = regex!(r"^(?<log>.*[^/0-9])\.(?:(?<number>[0-9]{1,2})(?<extension>\.log)?|old)$");
    let parts = form.captures(path)?;
    let part = |name| parts.name(name).map_or("", |part| part.as_str());
    let age = Age::Numbered(Reverse(part("number").parse().unwrap_or(1)));
    Some(([part("log"), part("extension")].concat(), age))
}

/// The stamp with which the runtime, or `kubectl logs`, began the first line:
/// `2026-01-02T15:04:05.000000000Z stderr F ...`.
pub(crate) fn first_stamp(head: &[u8]) -> Option<Timestamp> {
    let first_word = head.split(|&byte| byte == b' ').next()?;
    str::from_utf8(first_word).ok()?.parse().ok()
}

/// Puts the parts of one run, given in the order of their names, in the order of writing. A date in
/// a name is local time, which repeats an hour when clocks go back, so first stamps overrule it.
/// A dated part with no stamp stays behind the one before it.
pub(crate) fn in_written_order<T>(
    parts: impl IntoIterator<Item = (Age, Option<Timestamp>, T)>,
) -> Vec<T> {
    let mut last = None;
    let keyed = parts.into_iter().map(|(age, stamp, part)| {
        let is_dated = matches!(age, Age::Dated(_));
        last = stamp.filter(|_| is_dated).or(last);
        ((!is_dated, last), part)
    });
    let mut keyed: Vec<_> = keyed.collect();
    keyed.order_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, part)| part).collect()
}

impl Rotation {
    pub fn of(path: &str) -> Rotation {
        let path = [".gz", ".zst", ".zstd"]
            .iter()
            .find_map(|suffix| path.strip_suffix(suffix))
            .unwrap_or(path);
        let Some(parts) = SCHEMES.iter().find_map(|scheme| scheme.captures(path)) else {
            return Rotation {
                live_path: path.to_owned(),
                age: Age::Live,
                is_temporary: false,
            };
        };
        let part = |name| parts.name(name).map_or("", |part| part.as_str());
        let age = match part("number").parse() {
            Ok(number) => Age::Numbered(Reverse(number)),
            Err(_) => Age::Dated(
                part("date")
                    .split(['-', '_', 'T', '.', ':'])
                    .flat_map(str::parse)
                    .collect(),
            ),
        };
        Rotation {
            live_path: [part("log"), part("extension")].concat(),
            age,
            is_temporary: !part("temporary").is_empty(),
        }
    }
}

#[cfg(test)]
mod tests;
