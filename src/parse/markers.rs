//! The ordinary lines that mean something, one row a line.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::duration::duration;
use crate::model::event::{Marker, Note};
use crate::model::limits::clip;
use crate::model::process::Component::{self, Apiserver, ControllerManager, Etcd, Scheduler};

/// Who can have written a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Author {
    Anyone,
    Only(Component),
    /// The controller manager or the scheduler.
    Controller,
}

pub(super) struct Row {
    pub prefix: &'static str,
    pub marker: Marker,
    pub author: Author,
    /// Must match too. Its groups are `subject`, `detail`, `took`, `version` and `instance`. An
    /// empty group `rest` makes the rest of the line the detail, without the cost of matching it.
    /// A `^` stands for the end of the prefix.
    pattern: &'static str,
    compiled: OnceLock<Compiled>,
}

struct Compiled {
    regex: Regex,
    /// The index of each of `GROUPS`.
    groups: [Option<usize>; GROUPS.len()],
}

const GROUPS: [&str; 6] = ["subject", "detail", "rest", "took", "version", "instance"];

const fn row(prefix: &'static str, marker: Marker, author: Author, pattern: &'static str) -> Row {
    Row {
        prefix,
        marker,
        author,
        pattern,
        compiled: OnceLock::new(),
    }
}

use Author::{Anyone, Controller, Only};
use Marker::*;

const VERSION: &str = r#"(?i:version)[:= "]+(?<version>v\d[\w.+-]*)"#;
const CACHE: &str = r#"(?:" .*?controller="| for )(?<subject>[\w*:./\[\],-]+(?: controller\b)?)"#;
const LEASE: &str = r#"(?:lease +|lock=")(?<subject>[\w.-]+/[\w-]+(?:\.[\w-]+)*)"#;
const WEBHOOK: &str = r"^ (?<subject>[\w.-]+): (?<rest>)";
const REFUSED: &str =
    r"createTransport failed.*(?:2379|:400[12]|etcd).*(?<detail>connection refused)";
const SILENT: &str = r"createTransport failed.*(?:2379|:400[12]|etcd).*(?<detail>i/o timeout|context deadline exceeded)";
const UNUSABLE: &str = r#"createTransport failed.*(?:2379|:400[12]|etcd).*?(?<detail>x509: [^":]*|tls: (?:bad|unknown|expired|certificate)[^":]*|no route to host|no such host|network is unreachable)"#;
/// An error that begins with `etcdserver:` is an answer.
const UNANSWERED: &str = r#"code = (?:DeadlineExceeded|Unavailable) desc = (?<detail>(?:context|keepalive|connection|latest|error reading|transport)[^"]*)"#;
const TOOK: &str = r#"took[ ="]+(?<took>[\d.]+[0-9.a-z[:^ascii:]]*s)"#;
const MEMBER: &str = r"(?<subject>[0-9a-f]{8,16}) ";
const LEADER: &str =
    r"^(?<subject>[0-9a-f]+) (?:elected leader|changed leader from \w+ to) (?<detail>\w+)";

#[rustfmt::skip]
static KLOG_ROWS: [Row; 37] = [
    row("FLAG: --", Begin, Anyone, ""),
    row("external host was not specified", Begin, Only(Apiserver), r"using (?<instance>[0-9a-f.:]+)"),
    row("Version: v", Begin, Anyone, VERSION),
    row("Generated self-signed cert in-memory", Begin, Controller, ""),
    row("Starting\" version=", Introduced, Only(ControllerManager), VERSION),
    row("Starting Kubernetes Scheduler", Introduced, Only(Scheduler), VERSION),
    row("Using reconciler", Reconciler, Only(Apiserver), ""),
    row("Adding GroupVersion ", GroupVersion, Anyone, r"^(?:(?<subject>\S+) +| )?v\S+ to "),
    row("Serving securely on", Serving, Anyone, ""),
    row("Waiting for caches to sync", CacheAwaited, Anyone, CACHE),
    row("Caches are synced", CacheSynced, Anyone, CACHE),
    row("created PriorityClass system-", PriorityClassCreated, Only(Apiserver), ""),
    row("all system priority classes are created", PriorityClasses, Only(Apiserver), ""),
    row("quota admission added evaluator for", FirstWrite, Anyone, r"for: (?<subject>[a-z0-9.-]+)"),
    row("allocated clusterIPs", ClusterIp, Only(Apiserver), r#"service=(?:"|\{"name":"(?<detail>[\w-]+)","namespace":")(?<subject>[\w/-]+)"#),
    row("Resetting endpoints for master service", EndpointsReset, Only(Apiserver), r"to \[(?<subject>[^\]]*)\]"),
    row("Failed calling webhook, failing open", WebhookFailedOpen, Anyone, WEBHOOK),
    row("Failed calling webhook, failing closed", WebhookFailedClosed, Anyone, WEBHOOK),
    row("[core]", EtcdRefused, Anyone, REFUSED),
    row("[core]", EtcdSilent, Anyone, SILENT),
    row("[core]", EtcdUnusable, Anyone, UNUSABLE),
    row("grpc: addrConn", EtcdUnusable, Anyone, UNUSABLE),
    row("grpc: addrConn", EtcdRefused, Anyone, REFUSED),
    row("grpc: addrConn", EtcdSilent, Anyone, SILENT),
    row("retrying of unary invoker failed", EtcdSilent, Anyone, UNANSWERED),
    row("attempting to acquire leader lease", LeaseWanted, Controller, LEASE),
    row("Attempting to acquire leader lease", LeaseWanted, Controller, LEASE),
    row("error retrieving resource lock", LeaseUnreadable, Controller, ""),
    row("Error retrieving lease lock", LeaseUnreadable, Controller, ""),
    row("successfully acquired lease", LeaseAcquired, Controller, LEASE),
    row("Successfully acquired lease", LeaseAcquired, Controller, LEASE),
    row("Shutting down kubernetes service endpoint reconciler", Stopping, Only(Apiserver), ""),
    row("[graceful-termination] shutdown event", Stopping, Anyone, "ShutdownInitiated"),
    row("Stopped listening on", Stopping, Anyone, ""),
    row("command failed\"", Fatal, Anyone, r#"err="?(?<detail>.*?)"?\s*$"#),
    row("Leaderelection lost", Fatal, Anyone, r"(?<detail>\w+ lost)"),
    row("leaderelection lost", Fatal, Anyone, r"(?<detail>\w+ lost)"),
];

#[rustfmt::skip]
static ETCD_ROWS: [Row; 30] = [
    row("Running: ", Begin, Only(Etcd), ""),
    row("Running http and grpc server on single port", Begin, Only(Etcd), ""),
    row("recognized and used environment variable", Begin, Only(Etcd), ""),
    row("configuring peer listeners", Begin, Only(Etcd), ""),
    row("etcd Version:", Begin, Only(Etcd), r"Version: (?<version>\d[\w.+-]*)"),
    row("starting an etcd server", Begin, Only(Etcd), r#"etcd-version="(?<version>[^"]+)(?:.* name="(?<instance>[^"]+))?"#),
    row("opened backend db", BackendOpened, Only(Etcd), ""),
    row("starting member ", BackendOpened, Only(Etcd), ""),
    row("restarting member ", BackendOpened, Only(Etcd), ""),
    row("starting etcd server", RaftStarted, Only(Etcd), ""),
    row("starting server... [version", RaftStarted, Only(Etcd), ""),
    row("now serving peer/client/metrics", Listening, Only(Etcd), ""),
    row("is starting a new election", ElectionStarted, Only(Etcd), MEMBER),
    row("raft.node: ", ElectionStarted, Only(Etcd), r"^(?<subject>[0-9a-f]+) lost leader"),
    row("raft.node: ", LeaderElected, Only(Etcd), LEADER),
    row("ready to serve client requests", Published, Only(Etcd), ""),
    row("serving client traffic", ClientServing, Only(Etcd), ""),
    row("serving client requests on", ClientServing, Only(Etcd), ""),
    row("serving insecure client requests on", ClientServing, Only(Etcd), ""),
    row("slow fdatasync", SlowSync, Only(Etcd), TOOK),
    row("sync duration of", SlowSync, Only(Etcd), r"of (?<took>[\d.]+[0-9.a-z[:^ascii:]]*s)"),
    row("finished scheduled compaction", Compaction, Only(Etcd), TOOK),
    row("finished defragmenting directory", Defragmentation, Only(Etcd), TOOK),
    row("defragmented", Defragmentation, Only(Etcd), TOOK),
    row("received signal; shutting down", Stopping, Only(Etcd), ""),
    row("received terminated signal", Stopping, Only(Etcd), ""),
    row("received interrupt signal", Stopping, Only(Etcd), ""),
    row("failed to publish local member", ElectionStarted, Only(Etcd), ""),
    row("publish error: ", ElectionStarted, Only(Etcd), ""),
    row("failed to start etcd", Fatal, Only(Etcd), r#"error="(?<detail>[^"]*)"#),
];

/// Rows by the first byte of their prefix, which rules out nearly every line at once.
pub(super) struct Table(Vec<Vec<&'static Row>>);

pub(super) static KLOG: LazyLock<Table> = LazyLock::new(|| Table::new(&KLOG_ROWS));
pub(super) static ETCD: LazyLock<Table> = LazyLock::new(|| Table::new(&ETCD_ROWS));

/// The table's own copy of a row's prefix.
pub(super) fn prefix(text: &str) -> Option<&'static str> {
    let rows = KLOG_ROWS.iter().chain(&ETCD_ROWS);
    rows.map(|row| row.prefix).find(|prefix| *prefix == text)
}

pub(super) struct Match<'a> {
    pub row: &'static Row,
    pub note: Note,
    pub version: Option<&'a str>,
    pub instance: Option<&'a str>,
}

impl Match<'_> {
    /// Whether its detail runs to the end of the message.
    pub fn has_open_end(&self) -> bool {
        matches!(self.row.marker, WebhookFailedOpen | WebhookFailedClosed)
    }
}

impl Table {
    fn new(rows: &'static [Row]) -> Table {
        let starting_with = |byte| {
            rows.iter()
                .filter(|row| row.prefix.as_bytes()[0] == byte)
                .collect()
        };
        Table((0..=u8::MAX).map(starting_with).collect())
    }

    pub fn may_match(&self, message: &str) -> bool {
        self.candidates(message).next().is_some()
    }

    pub fn find<'a>(&self, message: &'a str) -> Option<Match<'a>> {
        self.candidates(message)
            .find_map(|row| row.read(clip(message).trim_start_matches('"')))
    }

    fn candidates(&self, message: &str) -> impl Iterator<Item = &'static Row> {
        let text = subject_of(message).as_bytes();
        let rows = text
            .first()
            .map_or(&[][..], |first| &self.0[usize::from(*first)]);
        rows.iter()
            .copied()
            .filter(move |row| text.starts_with(row.prefix.as_bytes()))
    }
}

/// A message without the quote of a structured one, or the member id that raft puts first.
fn subject_of(message: &str) -> &str {
    let id = message.bytes().take_while(u8::is_ascii_hexdigit).count();
    let after_id = message[id..].strip_prefix(' ').filter(|_| id >= 8);
    after_id
        .or_else(|| message.strip_prefix('"'))
        .unwrap_or(message)
}

impl Row {
    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            // Kubernetes' names are ASCII, and Unicode's `\w` takes a megabyte to compile.
            let pattern = self.pattern.replace(r"\w", "[[:word:]]");
            let regex = Regex::new(&pattern).expect("a valid pattern");
            let index = |group| regex.capture_names().position(|name| name == Some(group));
            let groups = GROUPS.map(index);
            Compiled { regex, groups }
        })
    }

    /// What each of `GROUPS` holds, if the pattern matches.
    fn groups<'a>(&self, mut text: &'a str) -> Option<[Option<&'a str>; GROUPS.len()]> {
        if self.pattern.is_empty() {
            return Some([None; GROUPS.len()]);
        } else if self.pattern.starts_with('^') {
            text = text.strip_prefix(self.prefix)?;
        }
        let Compiled { regex, groups } = self.compiled();
        let captures = regex.captures(text)?;
        Some(std::array::from_fn(|group| {
            let found = captures.get(groups[group]?)?;
            let is_rest = GROUPS[group] == "rest";
            Some(if is_rest {
                &text[found.end()..]
            } else {
                found.as_str()
            })
        }))
    }

    fn read<'a>(&'static self, message: &'a str) -> Option<Match<'a>> {
        let [subject, detail, rest, took, version, instance] = self.groups(message)?;
        let mut subject = subject.unwrap_or_default().to_owned();
        let mut detail = detail.or_else(|| rest?.lines().next());
        // In JSON a Service is an object, with its name and namespace apart.
        if let Some(name) = detail.take_if(|_| self.marker == ClusterIp) {
            subject = format!("{subject}/{name}");
        }
        let took = took.map_or(Some(0), duration)?;
        let note = Note {
            marker: self.marker,
            subject,
            detail: detail.unwrap_or_default().trim().into(),
            took,
        };
        Some(Match {
            row: self,
            note,
            version,
            instance,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for row in KLOG_ROWS.iter().chain(&ETCD_ROWS) {
            row.compiled();
        }
    }

    #[test]
    fn subjects_are_read_from_old_and_new_wording() {
        let cases = [
            (
                "Caches are synced for autoregister controller",
                CacheSynced,
                "autoregister controller",
            ),
            (
                r#""Caches are synced" controller="configmaps""#,
                CacheSynced,
                "configmaps",
            ),
            (
                "Adding GroupVersion  v1 to ResourceManager",
                GroupVersion,
                "",
            ),
            (
                "Adding GroupVersion v1 to ResourceManager",
                GroupVersion,
                "",
            ),
            (
                "Adding GroupVersion cilium.io v2 to ResourceManager",
                GroupVersion,
                "cilium.io",
            ),
            (
                r#""allocated clusterIPs" service="a/b" clusterIPs={}"#,
                ClusterIp,
                "a/b",
            ),
            (
                r#""allocated clusterIPs" service={"name":"b","namespace":"a"}"#,
                ClusterIp,
                "a/b",
            ),
            (
                "attempting to acquire leader lease  kube-system/kube-scheduler...",
                LeaseWanted,
                "kube-system/kube-scheduler",
            ),
        ];
        for (message, marker, subject) in cases {
            let note = KLOG.find(message).expect(message).note;
            assert_eq!((note.marker, note.subject.as_str()), (marker, subject));
        }
    }

    #[test]
    fn a_cancelled_dial_is_no_sign_of_waiting() {
        let dial = r#"[core] [Channel #1]grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. Err: "#;
        assert!(KLOG.find(&format!("{dial}context canceled")).is_none());
        assert!(KLOG.find(&format!("{dial}connection refused")).is_some());
    }
}
