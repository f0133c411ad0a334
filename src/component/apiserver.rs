//! kube-apiserver.

use crate::model::component::Author::Anyone;
use crate::model::component::{
    BootRules, BootSoFar, Component, Dialect, Line, PhaseRule, Sign, Tier,
};
use crate::model::component::{line, phase, until_ready};
use crate::model::finding::IncidentKind::{EtcdUnreachable, Install, Webhook};
use crate::model::marker::{BEGIN, CACHE_SYNCED, IncidentRule, Marker, Note, SERVING, STOPPING};
use crate::model::operation::Operation;
use crate::model::request::is_storage_call;
use crate::model::signal::{NodeMilestone, Rank};
use crate::model::time::{MINUTE, SECOND};

pub(crate) const NAME: &str = "kube-apiserver";

#[rustfmt::skip]
pub(super) static APISERVER: Component = Component {
    saved_as: Some("Apiserver"),
    mentions: &["apiserver", "api-server"],
    source_files: &["storage_rbac.go", "storage_flowcontrol.go", "available_controller.go"],
    writes,
    rank: Some(Rank::Api),
    started: Some(NodeMilestone::ApiserverStarted),
    lines: LINES,
    boot: Some(BootRules {
        phases: &[
            phase("configure", &RECONCILER),
            PhaseRule { since_minor: 26, is_connecting: true, ..phase("connect to etcd", &GROUP_VERSION) },
            PhaseRule { since_minor: 26, repeats: true, ..phase("install APIs", &GROUP_VERSION) },
            phase("prepare to serve", &SERVING),
            // Some caches sync before the server listens, and say nothing of this phase.
            PhaseRule { repeats: true, is_strictly_next: true, ..phase("sync caches", &CACHE_SYNCED) },
            phase("system priority classes", &PRIORITY_CLASSES),
            until_ready("RBAC and readiness"),
        ],
        needs: "etcd",
        late_line: Some(&PRIORITY_CLASSES),
        readiness,
        // The slowest start-up hook gives up after a minute.
        patience: |boot| if boot.has(&SERVING) { 2 * MINUTE } else { 10 * MINUTE },
    }),
    ..Component::new(NAME, Tier::Api)
};

static RECONCILER: Marker = Marker::new("Reconciler").numbered(2);
static GROUP_VERSION: Marker = (Marker::new("GroupVersion").numbered(3)).incident(IncidentRule {
    applies: |_, moment| moment.is_settling,
    attributes: &[("api-group", "{}")],
    ..IncidentRule::new(Install, "install {}", 30 * SECOND)
});
static PRIORITY_CLASS_CREATED: Marker = Marker::new("PriorityClassCreated").numbered(7);
pub(crate) static PRIORITY_CLASSES: Marker = Marker::new("PriorityClasses").numbered(8);
/// A resource, written for the first time since the apiserver started.
static FIRST_WRITE: Marker = Marker::new("FirstWrite").numbered(9).milestone(first_write);
static CLUSTER_IP: Marker = (Marker::new("ClusterIp").numbered(10))
    .milestone(|service| (service != OWN_SERVICE).then(|| format!("Service {service}")));
/// Its subject is the addresses behind the `kubernetes` Service.
static ENDPOINTS_RESET: Marker = Marker::new("EndpointsReset").numbered(11);
static WEBHOOK_FAILED_OPEN: Marker =
    (Marker::new("WebhookFailedOpen").numbered(12)).incident(webhook(&[
        ("webhook", "{}"),
        ("retrace.webhook.failed", "open"),
    ]));
pub(crate) static WEBHOOK_FAILED_CLOSED: Marker = (Marker::new("WebhookFailedClosed").numbered(13))
    .incident(webhook(&[
        ("webhook", "{}"),
        ("retrace.webhook.failed", "closed"),
    ]));
static ETCD_REFUSED: Marker = no_etcd("EtcdRefused", "etcd refuses connections").numbered(14);
static ETCD_SILENT: Marker = no_etcd("EtcdSilent", "etcd does not answer").numbered(15);
static ETCD_UNUSABLE: Marker = no_etcd("EtcdUnusable", "cannot connect to etcd").numbered(32);

const OWN_SERVICE: &str = "default/kubernetes";
const WEBHOOK: &str = r"^ (?<subject>[\w.-]+): (?<rest>)";
const REFUSED: &str =
    r"createTransport failed.*(?:2379|:400[12]|etcd).*(?<detail>connection refused)";
const SILENT: &str = r"createTransport failed.*(?:2379|:400[12]|etcd).*(?<detail>i/o timeout|context deadline exceeded)";
const UNUSABLE: &str = r#"createTransport failed.*(?:2379|:400[12]|etcd).*?(?<detail>x509: [^":]*|tls: (?:bad|unknown|expired|certificate)[^":]*|no route to host|no such host|network is unreachable)"#;
/// The client repeats the balancer's last error, in quotes.
const CALL_REFUSED: &str =
    r"code = (?:DeadlineExceeded|Unavailable) desc = .*(?<detail>connection refused)";
const CALL_UNUSABLE: &str = r#"code = (?:DeadlineExceeded|Unavailable) desc = .*?(?<detail>x509: [^":\\]*|tls: (?:bad|unknown|expired|certificate)[^":\\]*|no route to host|no such host|network is unreachable)"#;
/// gRPC often changes its words. Only what begins with `et`, as `etcdserver:` does, is an answer.
const UNANSWERED: &str = r#"code = (?:DeadlineExceeded|Unavailable) desc = (?:[^"]*desc = \\?")?(?<detail>(?:[^e"]|e[^t"])[^"\\]*)"#;
/// In JSON a Service is an object, with its name and namespace apart.
const SERVICE: &str =
    r#"service=(?:"|\{"name":"(?<name>[\w-]+)","namespace":")(?<subject>[\w/-]+)"#;

/// Aggregated apiservers write those marked `Anyone` too.
#[rustfmt::skip]
const LINES: &[Line] = &[
    line(&BEGIN, "external host was not specified", r"using (?<instance>[0-9a-f.:]+)", "external host was not specified, using 192.0.2.1"),
    line(&RECONCILER, "Using reconciler", "", "Using reconciler: lease"),
    line(&GROUP_VERSION, "Adding GroupVersion ", r"^(?:(?<subject>\S+) +| )?v\S+ to ", "Adding GroupVersion apps v1 to ResourceManager").by(Anyone),
    line(&PRIORITY_CLASS_CREATED, "created PriorityClass system-", "", "created PriorityClass system-node-critical with value 2000001000"),
    line(&PRIORITY_CLASSES, "all system priority classes are created", "", "all system priority classes are created successfully or already exist."),
    line(&FIRST_WRITE, "quota admission added evaluator for", r"for: (?<subject>[a-z0-9.-]+)", "quota admission added evaluator for: deployments.apps").by(Anyone),
    line(&CLUSTER_IP, "allocated clusterIPs", SERVICE, r#""allocated clusterIPs" service="kube-system/kube-dns""#),
    line(&ENDPOINTS_RESET, "Resetting endpoints for master service", r"to \[(?<subject>[^\]]*)\]", r#"Resetting endpoints for master service "kubernetes" to [192.0.2.1]"#),
    line(&WEBHOOK_FAILED_OPEN, "Failed calling webhook, failing open", WEBHOOK, "Failed calling webhook, failing open a.example: EOF").by(Anyone),
    line(&WEBHOOK_FAILED_CLOSED, "Failed calling webhook, failing closed", WEBHOOK, "Failed calling webhook, failing closed a.example: EOF").by(Anyone),
    line(&ETCD_REFUSED, "[core]", REFUSED, r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. Err: connection refused"#).by(Anyone),
    line(&ETCD_SILENT, "[core]", SILENT, r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. Err: i/o timeout"#).by(Anyone),
    line(&ETCD_UNUSABLE, "[core]", UNUSABLE, r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "etcd:2379"}. Err: no such host"#).by(Anyone),
    line(&ETCD_UNUSABLE, "grpc: addrConn", UNUSABLE, "grpc: addrConn.createTransport failed to connect to {etcd:2379}. Err: no route to host").by(Anyone),
    line(&ETCD_REFUSED, "grpc: addrConn", REFUSED, "grpc: addrConn.createTransport failed to connect to {etcd:2379}. Err: connection refused").by(Anyone),
    line(&ETCD_SILENT, "grpc: addrConn", SILENT, "grpc: addrConn.createTransport failed to connect to {etcd:2379}. Err: i/o timeout").by(Anyone),
    failed_call(&ETCD_REFUSED, CALL_REFUSED, r#""retrying of unary invoker failed" error="rpc error: code = DeadlineExceeded desc = latest balancer error: desc = \"connection refused\"""#),
    failed_call(&ETCD_UNUSABLE, CALL_UNUSABLE, r#""retrying of unary invoker failed" error="rpc error: code = Unavailable desc = connection error: desc = \"no such host\"""#),
    failed_call(&ETCD_SILENT, UNANSWERED, r#""retrying of unary invoker failed" error="rpc error: code = DeadlineExceeded desc = context deadline exceeded""#),
    line(&STOPPING, "Shutting down kubernetes service endpoint reconciler", "", "Shutting down kubernetes service endpoint reconciler"),
];

/// No line says "ready". Each of those taken here follows a passed `/readyz`.
fn readiness(boot: &BootSoFar<'_>, note: &Note) -> Sign {
    let has_run_hooks = boot.has(&PRIORITY_CLASSES);
    // Lines that also have everyday causes show readiness only soon after the boot's last sign.
    let is_soon = boot.silence <= 30 * SECOND;
    if note.is(&CLUSTER_IP) && note.subject == OWN_SERVICE {
        Sign::Ready
    } else if note.is(&ENDPOINTS_RESET) && is_soon && has_run_hooks {
        // The line also reports an apiserver taking itself out, and any peer's start or stop.
        let own = boot.process.instance.as_ref();
        let mut addresses = note.subject.split_ascii_whitespace();
        let is_listed = addresses.any(|address| own.is_none_or(|own| own == address));
        let may_be_peer = note.subject.contains(' ') && boot.silence > 5 * SECOND;
        if is_listed && !may_be_peer {
            Sign::Ready
        } else {
            Sign::Nothing
        }
    } else if note.is(&FIRST_WRITE) && note.subject.starts_with("rolebindings.") {
        // From 1.25, every real log at hand has `allocated clusterIPs`.
        let is_best_sign = boot.process.minor_version().is_some_and(|minor| minor < 25);
        let is_first_boot = boot.has(&PRIORITY_CLASS_CREATED);
        if is_soon && is_first_boot && is_best_sign {
            Sign::ProbablyReady
        } else {
            Sign::Nothing
        }
    } else if note.is_fatal() && has_run_hooks && !note.detail.contains("PostStartHook") {
        // By now it may have been ready unseen, and died of something else.
        Sign::Over
    } else if [&ETCD_REFUSED, &ETCD_SILENT, &ETCD_UNUSABLE].contains(&note.marker) {
        let is_still_booting = !has_run_hooks;
        Sign::CallFailed { is_still_booting }
    } else {
        Sign::Nothing
    }
}

fn writes(block: &Operation) -> bool {
    let verb = block.verb(0);
    is_storage_call(verb) || verb.ends_with(" webhook") || block.url().is_some()
}

/// The first write of these resources shows an add-on or a workload arriving.
fn first_write(resource: &str) -> Option<String> {
    let name = match resource {
        "deployments.apps" => "Deployment",
        "daemonsets.apps" => "DaemonSet",
        "replicasets.apps" => "ReplicaSet",
        "statefulsets.apps" => "StatefulSet",
        "jobs.batch" => "Job",
        custom if custom.matches('.').count() >= 2 && !custom.ends_with(".k8s.io") => custom,
        _ => return None,
    };
    Some(format!("first {name}"))
}

const fn webhook(attributes: &'static [(&'static str, &'static str)]) -> IncidentRule {
    IncidentRule {
        attributes,
        ..IncidentRule::new(Webhook, "webhook {}", 10 * MINUTE)
    }
}

const fn no_etcd(marker: &'static str, span: &'static str) -> Marker {
    Marker::new(marker).incident(IncidentRule::new(EtcdUnreachable, span, MINUTE))
}

/// etcd's client has a logger of its own.
const fn failed_call(marker: &'static Marker, pattern: &'static str, sample: &'static str) -> Line {
    Line {
        also_in: Some(Dialect::Zap),
        ..line(marker, "retrying of unary invoker failed", pattern, sample).by(Anyone)
    }
}
