//! Decides what a file is, from its path and its first bytes. Only a log's records are evidence.
//!
//! A log may hold any text, and a pasted excerpt has no form at all. So it is the other kinds that
//! are recognised, and whatever is left is a log.

use std::io::Read;

use regex::bytes::regex;

use super::packing::Packing;
use super::reshape::has_message_key;
use super::segment::{Label, decoded};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Log,
    /// Kubernetes objects in JSON or YAML.
    Objects,
    /// Objects that logs may follow, as they do in a `cluster-info dump`.
    ObjectsAndLogs,
    /// What `kubectl describe` or `kubectl get` prints. A script may have added logs below it.
    Listing,
    /// The JSON of `show` or `compare`.
    Summary,
    /// Their text or Markdown, which quotes the faults of another run.
    Answer,
    /// Configuration, a script, a document, metrics or a dump of `/proc`.
    Other,
    Tar,
    Zip,
    /// With what to tell a user who expected it to be read.
    Unreadable(&'static str),
}

impl Kind {
    /// `head` is the start of the file, with its compression off.
    pub fn of(label: &Label, head: &[u8]) -> Kind {
        let reason = match (Packing::of(head), head) {
            (Some(Packing::Tar), _) => return Kind::Tar,
            (Some(Packing::Zip), _) => return Kind::Zip,
            (_, [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]) => {
                "it is compressed with bzip2; pipe it through `bzip2 -dc`"
            }
            _ if head.starts_with(b"LPKSHHRH") => {
                "it is a binary journal; pipe `journalctl -o json --file` instead"
            }
            _ if head.starts_with(b"age-encryption.org/v1") => {
                "it is encrypted with age; for Talos, run `talosctl support --no-encryption`"
            }
            _ if is_page(head) => "it is a report, which only quotes logs",
            _ if is_binary(head) => {
                "it is a binary file, not a text log or a gzip, zstd, xz, tar or zip file"
            }
            _ => {
                let mut text = Vec::new();
                // Bytes in memory cannot fail to be read.
                let _ = decoded(head).read_to_end(&mut text);
                return Kind::of_text(label, &text);
            }
        };
        Kind::Unreadable(reason)
    }

    fn of_text(label: &Label, text: &[u8]) -> Kind {
        let path = label.name[label.root..].as_bytes();
        let lines = || text.split(|byte| b"\r\n".contains(byte));
        let filled = lines().filter(|line| !line.trim_ascii().is_empty());
        let stamp_votes = filled.map(|line| if has_stamp(line) { 1 } else { -1 });
        if is_summary(text) {
            Kind::Summary
        } else if is_objects(text) {
            // `kubectl cluster-info dump > cluster.json` begins with the list of nodes.
            let may_hold_logs = label.named
                || !regex!(r"(?-u)\.(json|ya?ml)(\.gz|\.zst|\.xz)?$").is_match(path)
                || regex!(r"(?i-u)(dump|cluster-?info)[^/]*$").is_match(path)
                || regex!(r#""NodeList"|"/api/v1/nodes""#).is_match(text);
            if may_hold_logs {
                Kind::ObjectsAndLogs
            } else {
                Kind::Objects
            }
        } else if stamp_votes.sum::<i32>() > 0 {
            // Whatever it is called: a journal is saved as `kubelet.service`, or pasted in `a.md`.
            Kind::Log
        } else if is_answer(&text[..text.len().min(3 << 10)]) {
            Kind::Answer
        } else if label.named {
            Kind::Log
        } else if has_other_name(path) {
            Kind::Other
        } else if is_listing(text) {
            Kind::Listing
        } else if has_log_name(path) {
            Kind::Log
        } else if is_other(path, text) || is_settings(text) && !lines().any(begins_log) {
            Kind::Other
        } else {
            Kind::Log
        }
    }
}

/// troubleshoot.sh says in `etcd-logs-errors.log` why it could not get a log.
fn has_other_name(path: &[u8]) -> bool {
    regex!(
        r"(?ix-u) ( \.( ya?ml|toml|conf(ig)?|cfg|ini|env|repo|rules|state|dot|tf|j2|tmpl|pem|crt|prom
        | sh|bash|ps1|py|go|rs|js|md|rst|adoc|html?|xml|svg|patch|diff ) | -logs-errors\.log
        | \b(readme|changelog|license)(\.txt)? ) (\.gz|\.zst|\.xz)?$"
    )
    .is_match(path)
}

/// sosreport names a file after its command: `journalctl_--no-pager`, `kubectl_logs_etcd-0`.
fn has_log_name(path: &[u8]) -> bool {
    regex!(r"(?i-u)(\.(log|out|err)\b|\blogs?\.txt|_logs_|\bjournalctl_)[^/\\]*$|\bdmesg$")
        .is_match(path)
}

/// It lies in a copy of a machine's files or commands, or is a script, a page or metrics.
fn is_other(path: &[u8], text: &[u8]) -> bool {
    regex!(r"(^|[/\\])(proc|sys|etc|usr|var[/\\](lib|cache)|sos_commands|systeminfo)[/\\]")
        .is_match(path)
        || regex!(r"(?i-u)\A\s*(#!/|<\?xml|<!doctype|<html|# (HELP|TYPE) \w+ )").is_match(text)
}

/// It begins `Name:   etcd-cp-1`, or with a header such as `NAME   READY   STATUS`.
fn is_listing(text: &[u8]) -> bool {
    regex!(r"(?-u)\A\s*(Name:  +\S+|([A-Z()%/_ -]*[A-Z)]  +){2,}[A-Z()%/_ -]+)\r?\n").is_match(text)
}

fn is_page(head: &[u8]) -> bool {
    let generator = br#"<meta name="generator" content="kube-retrace">"#;
    head.starts_with(b"<!DOCTYPE html>") && memchr::memmem::find(head, generator).is_some()
}

/// One in ten random bytes is a control character that text has no use for. NULs say nothing:
/// a crash or a `copytruncate` leaves runs of them in a text log. In UTF-16 a control byte may be
/// half of any character.
fn is_binary(head: &[u8]) -> bool {
    let filled = head.iter().filter(|&&byte| byte != 0).count();
    let is_control = |byte: &&u8| matches!(byte, 1..=8 | 14..=26 | 28..=31);
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    !is_utf16 && head.iter().filter(is_control).count() * 20 > filled
}

/// The first key is the version, unless some tool has reordered or dropped keys. `start`, `end`
/// and `records` are not among these, because log exports have them too.
fn is_summary(text: &[u8]) -> bool {
    regex!(
        r#"(?x-u) \A\s*\{\s*"( format_version|inputs|verdict|totals|bootstraps|stalls|longest_stall
        | slow_periods|attribution|slowest|clients|resources|incidents|problems|assumptions
        | failures|omissions|answer|causes|unexplained|addons|savings )""#
    )
    .is_match(text)
}

/// `show` soon comes to `Why:  etcd ran out of disk space` or `… and 0 stalls in 84.1 s of log.`
/// `compare` has a title, or bullets and then `disk-full in 1 of 2 runs:` or a table in `ms`.
fn is_answer(text: &[u8]) -> bool {
    regex!(
        r"(?mx-u) ^(Why:\x20|Seen:)\x20.*\n(\x20.*\n)*(Line|Next):\x20
        | \x20etcd\x20records?\x20and\x20[\d,]+\x20stalls?\x20.*\x20of\x20log\.
        | \A\#\#\#\x20(Cluster\x20start-up|Control\x20plane\x20boot)\r?$
        | \A\*\x20(?s:.*)(\x20in\x20\d+\x20of\x20\d+\x20runs?:|^[A-Z][a-z\x20]+,\x20ms\x20\x20)"
    )
    .is_match(text)
}

/// Lists from old servers, and their items, have no `kind`. An audit event is a log's record,
/// though it has both `kind` and `apiVersion`. A prompt or a warning of kubectl's may come first.
fn is_objects(text: &[u8]) -> bool {
    regex!(
        r#"(?sx-u) \A([^\n]*\n){1,4}(\{\r?\n\x20+"apiVersion":\x20"v1",\s*"|apiVersion:\x20v1\r?\n)(items|kind)
        | \A[\s\[]*\{\s*"( apiVersion | selfLink | ListMeta
        | (kind|metadata|items)".*"(apiVersion|resourceVersion|selfLink|creationTimestamp) )"
        | \A(([\x20\#\r]|---|(kind|metadata|items|data|spec):)[^\n]*\n|\n)*(-\x20)?apiVersion:\x20
        | \A(---\r?\n)?(items:\r?\n)?(-\x20)?(metadata:\r?\n|action:\x20|count:\x20\d).*(creationTimestamp|annotations):"#
    )
    .is_match(text)
        && !regex!(r#"(?-u)auditID"?\s*:|apiVersion"?\s*:\s*"?audit\.k8s\.io"#).is_match(text)
}

/// After any comments comes `[Unit]`, `KEY=value`, a metric, a kernel symbol or a certificate. Or
/// it is JSON with nothing in which an export would keep a line.
fn is_settings(text: &[u8]) -> bool {
    let is_json = regex!(r#"(?-u)\A[\s\[]*\{\s*""#).is_match(text);
    is_json && !has_message_key(text)
        || regex!(
            r#"(?x-u) \A(\s*(\#.*)?\n)*( \[[\w."/-]+\]\s*\n | [A-Za-z][\w.-]*\x20?=\x20?(\S*|".*")\s*\n
            | \w+\{\w+=" | [0-9a-f]{8,16}\x20[A-Za-z]\x20\w | -----BEGIN\x20 )"#
        )
        .is_match(text)
}

/// klog's, RFC 3339's, syslog's, the kernel's or zap's, or a line of a `Trace[…]` block.
fn has_stamp(line: &[u8]) -> bool {
    regex!(
        r#"(?x-u) ( [IWEF]\d{4} | \d{4}[-/]\d\d[-/]\d\d | [A-Z][a-z]{2}\x20+\d\d? )[T\x20]\d\d:\d\d:\d\d
        | ^\[\x20*\d+\.\d+\] | "ts\\*" | __REALTIME_TIMESTAMP | Trace\[\d"#
    )
    .is_match(line)
}

/// An object only quotes a log's line, as `lastState` does: indented, or behind a key.
pub(super) fn begins_log(line: &[u8]) -> bool {
    let is_quoted =
        regex!(r#"(?-u)^([\s#-]|[A-Za-z]+:\s|\[?\{"(apiVersion|kind|metadata|items)")"#);
    regex!(r"^(==== START logs |[Ee]rror[: ]|panic: |\[[a-z-]+\] )").is_match(line)
        || has_stamp(line) && !is_quoted.is_match(line)
}

#[cfg(test)]
mod tests;
