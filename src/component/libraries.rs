//! Lines of the libraries that Kubernetes' servers and controllers are built from.

use crate::model::component::Author::{AnyOf, Anyone};
use crate::model::component::{BootRules, Line, Sign, Tier::Controller, line, phase, until_ready};
use crate::model::marker::{BEGIN, CACHE_AWAITED, CACHE_SYNCED, FATAL, Marker, SERVING, STOPPING};
use crate::model::time::MINUTE;

/// The subject of these is a lease.
static LEASE_WANTED: Marker = Marker::new("LeaseWanted").numbered(16);
static LEASE_UNREADABLE: Marker = Marker::new("LeaseUnreadable").numbered(17);
static LEASE_ACQUIRED: Marker = (Marker::new("LeaseAcquired").numbered(18))
    .milestone(|lease| Some(format!("lease {lease} acquired")));

pub(super) const VERSION: &str = r#"(?i:version)[:= "]+(?<version>v\d[\w.+-]*)"#;
const CACHE: &str = r#"(?:" .*?controller="| for )(?<subject>[\w*:./\[\],-]+(?: controller\b)?)"#;
const DONE_WAITING: &str = r#" for="caches"(?: instance="(?<subject>[^"]*))?"#;
const LEASE: &str = r#"(?:lease +|lock=")(?<subject>[\w.-]+/[\w-]+(?:\.[\w-]+)*)"#;
const LOST: &str = r"(?<detail>\w+ lost)";

#[rustfmt::skip]
pub(super) static LINES: &[Line] = &[
    line(&BEGIN, "FLAG: --", "", r#"FLAG: --v="2""#).by(Anyone),
    line(&BEGIN, "Version: v", VERSION, "Version: v1.29.4").by(Anyone),
    line(&BEGIN, "Generated self-signed cert in-memory", "", "Generated self-signed cert in-memory").by(AnyOf(Controller)),
    line(&SERVING, "Serving securely on", "", "Serving securely on [::]:6443").by(Anyone),
    line(&CACHE_AWAITED, "Waiting for caches to sync", CACHE, "Waiting for caches to sync for autoregister controller").by(Anyone),
    line(&CACHE_SYNCED, "Caches are synced", CACHE, r#""Caches are synced" controller="configmaps""#).by(Anyone),
    // From 1.35, most name no cache.
    line(&CACHE_SYNCED, "Caches are synced", "", r#""Caches are synced""#).by(Anyone),
    line(&CACHE_SYNCED, "Done waiting\"", DONE_WAITING, r#""Done waiting" for="caches" instance="SharedIndexInformer *v1.Pod""#).by(Anyone),
    line(&LEASE_WANTED, "attempting to acquire leader lease", LEASE, "attempting to acquire leader lease  kube-system/kube-scheduler...").by(AnyOf(Controller)),
    line(&LEASE_WANTED, "Attempting to acquire leader lease", LEASE, r#""Attempting to acquire leader lease..." lock="kube-system/kube-scheduler""#).by(AnyOf(Controller)),
    line(&LEASE_UNREADABLE, "error retrieving resource lock", "", "error retrieving resource lock kube-system/kube-scheduler: EOF").by(AnyOf(Controller)),
    line(&LEASE_UNREADABLE, "Error retrieving lease lock", "", r#""Error retrieving lease lock" err="EOF""#).by(AnyOf(Controller)),
    line(&LEASE_ACQUIRED, "successfully acquired lease", LEASE, "successfully acquired lease kube-system/kube-scheduler").by(AnyOf(Controller)),
    line(&LEASE_ACQUIRED, "Successfully acquired lease", LEASE, r#""Successfully acquired lease" lock="kube-system/kube-scheduler""#).by(AnyOf(Controller)),
    line(&STOPPING, "[graceful-termination] shutdown event", "ShutdownInitiated", r#""[graceful-termination] shutdown event" name="ShutdownInitiated""#).by(Anyone),
    line(&STOPPING, "Stopped listening on", "", "Stopped listening on [::]:6443").by(Anyone),
    line(&FATAL, "command failed\"", r#"err="?(?<detail>.*?)"?\s*$"#, r#""command failed" err="context deadline exceeded""#).by(Anyone),
    line(&FATAL, "Leaderelection lost", LOST, r#""Leaderelection lost""#).by(Anyone).unless_stopping(),
    line(&FATAL, "leaderelection lost", LOST, r#""leaderelection lost/stopped""#).by(Anyone).unless_stopping(),
    // The JSON format has no level that would show this to be fatal.
    line(&FATAL, "PostStartHook \"", "(?<rest>)", r#"PostStartHook "rbac/bootstrap-roles" failed: timed out"#).by(Anyone),
];

/// The boot of a controller, which is ready once it holds its lease.
#[rustfmt::skip]
pub(super) const LEADER_ELECTION: BootRules = BootRules {
    phases: &[phase("configure", &SERVING), phase("prepare to lead", &LEASE_WANTED), until_ready("acquire lease")],
    needs: "kube-apiserver",
    late_line: None,
    readiness: |_, note| match note {
        _ if note.is(&LEASE_ACQUIRED) => Sign::Ready,
        _ if note.is(&LEASE_UNREADABLE) => Sign::StillBooting,
        _ => Sign::Nothing,
    },
    // One that cannot reach the API says so every few seconds; a standby says nothing.
    patience: |_| MINUTE,
};
