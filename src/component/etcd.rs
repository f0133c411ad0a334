//! etcd.

use crate::model::component::{
    BootRules, BootSoFar, Component, Dialect, Line, PhaseRule, Sign, Tier,
};
use crate::model::component::{line, phase, until_ready};
use crate::model::finding::IncidentKind::{self, Compaction, Defragmentation, Election, SlowSync};
use crate::model::marker::{BEGIN, FATAL, INTRODUCED, IncidentRule, Marker, Note, STOPPING};
use crate::model::operation::Side;
use crate::model::signal::{NodeMilestone, Rank};
use crate::model::time::{HOUR, MINUTE};

pub(crate) const NAME: &str = "etcd";

#[rustfmt::skip]
pub(super) static ETCD: Component = Component {
    saved_as: Some("Etcd"),
    dialect: Dialect::Zap,
    mentions: &["etcd"],
    writes: |record| record.kind.side() == Side::Etcd,
    rank: Some(Rank::Store),
    started: Some(NodeMilestone::EtcdStarted),
    lines: LINES,
    boot: Some(BootRules {
        phases: &[
            phase("configure", &INTRODUCED),
            phase("open backend", &BACKEND_OPENED),
            PhaseRule { proves_boot: true, ..phase("bootstrap raft and store", &RAFT_STARTED) },
            PhaseRule { proves_boot: true, ..phase("start listeners", &LISTENING) },
            phase("leader election", &LEADER_ELECTED),
            phase("publish member", &PUBLISHED),
            until_ready("open client port"),
        ],
        needs: "its peers",
        late_line: Some(&CLIENT_SERVING),
        readiness,
        // Loading a large database is slow and silent.
        patience: |_| HOUR,
    }),
    ..Component::new(NAME, Tier::Store)
};

static BACKEND_OPENED: Marker = Marker::new("BackendOpened").numbered(19);
static RAFT_STARTED: Marker = Marker::new("RaftStarted").numbered(20);
static LISTENING: Marker = Marker::new("Listening").numbered(21);
/// The subject of these three is the member that logged the line.
static ELECTION_STARTED: Marker = (Marker::new("ElectionStarted").numbered(22)).incident(ELECTION);
static LEADER_ELECTED: Marker = (Marker::new("LeaderElected").numbered(23)).incident(elected(true));
static LEADER_ELECTED_ROUGHLY: Marker =
    (Marker::new("LeaderElectedRoughly").numbered(33)).incident(elected(false));
static PUBLISHED: Marker = Marker::new("Published").numbered(24);
static CLIENT_SERVING: Marker = Marker::new("ClientServing").numbered(25);
static SLOW_SYNC: Marker = work("SlowSync", SlowSync, "slow fdatasync").numbered(26);
static COMPACTION: Marker = work("Compaction", Compaction, "compaction").numbered(27);
static DEFRAGMENTATION: Marker =
    work("Defragmentation", Defragmentation, "defragmentation").numbered(28);

const ELECTION: IncidentRule = IncidentRule {
    applies: |note, moment| !moment.is_in_boot && !note.subject.is_empty(),
    ..IncidentRule::new(Election, "leader election", MINUTE)
};

const TOOK: &str = r#"took[ ="]+(?<took>[\d.]+[0-9.a-z[:^ascii:]]*s)"#;
const MEMBER: &str = r#"local-member-id="(?<member>[0-9a-f]+)"|$"#;
const LEADER: &str = r"^(?<member>(?<subject>[0-9a-f]+)) (?:elected leader|changed leader from \w+ to) (?<detail>\w+)";

#[rustfmt::skip]
const LINES: &[Line] = &[
    // Its arguments are in a field. Other programs go on with a word.
    line(&BEGIN, "Running: ", r#"^(?:"|$)"#, r#""Running: ","args":["etcd"]"#),
    line(&BEGIN, "Running http and grpc server on single port", "", r#""Running http and grpc server on single port. This is not recommended for production.""#),
    line(&BEGIN, "recognized and used environment variable", "", r#""recognized and used environment variable","variable-name":"ETCD_NAME""#),
    line(&BEGIN, "configuring peer listeners", "", r#""configuring peer listeners""#),
    line(&BEGIN, "etcd Version:", r"Version: (?<version>\d[\w.+-]*)", r#""etcd Version: 3.3.10""#),
    line(&BEGIN, "starting an etcd server", r#"etcd-version="(?<version>[^"]+)(?:.* name="(?<instance>[^"]+))?"#, r#""starting an etcd server","etcd-version":"3.5.12","name":"cp-1""#),
    // k3s starts a one-member etcd on a copy of the data, to read its own settings.
    line(&BACKEND_OPENED, "opened backend db", "/(?<detail>etcd-tmp)/", r#""opened backend db","path":"/var/lib/rancher/k3s/server/db/etcd-tmp/member/snap/db""#),
    line(&BACKEND_OPENED, "opened backend db", "", r#""opened backend db","took":"2ms""#),
    line(&BACKEND_OPENED, "starting member ", "", r#""starting member 8e9e05c52164694d in cluster cdf818194e3a8c32""#),
    line(&BACKEND_OPENED, "restarting member ", "", r#""restarting member 8e9e05c52164694d in cluster cdf818194e3a8c32 at commit index 9""#),
    line(&RAFT_STARTED, "starting etcd server", MEMBER, r#""starting etcd server","local-server-version":"3.5.12""#),
    line(&RAFT_STARTED, "starting server... [version", "", r#""starting server... [version: 3.3.10, cluster version: 3.3]""#),
    line(&LISTENING, "now serving peer/client/metrics", MEMBER, r#""now serving peer/client/metrics""#),
    line(&ELECTION_STARTED, "is starting a new election", r"(?<member>(?<subject>[0-9a-f]{8,16})) ", r#""8e9e05c52164694d is starting a new election at term 1""#),
    line(&ELECTION_STARTED, "raft.node: ", r"^(?<subject>[0-9a-f]+) lost leader", r#""raft.node: 8e9e05c52164694d lost leader 91bc3c398fb3c146 at term 3""#),
    Line {
        if_rough: Some(&LEADER_ELECTED_ROUGHLY),
        ..line(&LEADER_ELECTED, "raft.node: ", LEADER, r#""raft.node: 8e9e05c52164694d elected leader 8e9e05c52164694d at term 2""#)
    },
    line(&ELECTION_STARTED, "failed to publish local member", "", r#""failed to publish local member to cluster through raft""#),
    line(&ELECTION_STARTED, "publish error: ", "", r#""publish error: etcdserver: request timed out""#),
    line(&PUBLISHED, "ready to serve client requests", "", r#""ready to serve client requests""#),
    line(&CLIENT_SERVING, "serving client traffic", "", r#""serving client traffic securely""#),
    line(&CLIENT_SERVING, "serving client requests on", "", r#""serving client requests on 127.0.0.1:2379""#),
    line(&CLIENT_SERVING, "serving insecure client requests on", "", r#""serving insecure client requests on 127.0.0.1:2379""#),
    line(&SLOW_SYNC, "slow fdatasync", TOOK, r#""slow fdatasync","took":"1.35s""#),
    line(&SLOW_SYNC, "sync duration of", r"of (?<took>[\d.]+[0-9.a-z[:^ascii:]]*s)", r#""sync duration of 1.35s, expected less than 1s""#),
    line(&COMPACTION, "finished scheduled compaction", TOOK, r#""finished scheduled compaction","took":"12ms""#),
    line(&DEFRAGMENTATION, "finished defragmenting directory", TOOK, r#""finished defragmenting directory","took":"2.1s""#),
    line(&DEFRAGMENTATION, "defragmented", TOOK, r#""defragmented","took":"2.1s""#),
    line(&STOPPING, "received signal; shutting down", "", r#""received signal; shutting down","signal":"terminated""#),
    line(&STOPPING, "received terminated signal", "", r#""received terminated signal, shutting down...""#),
    line(&STOPPING, "received interrupt signal", "", r#""received interrupt signal, shutting down...""#),
    line(&FATAL, "failed to start etcd", r#"error="(?<detail>[^"]*)"#, r#""failed to start etcd","error":"bind: address already in use""#),
];

fn readiness(boot: &BootSoFar<'_>, note: &Note) -> Sign {
    match note {
        _ if note.is(&BACKEND_OPENED) && !note.detail.is_empty() => Sign::Temporary,
        _ if note.is(&CLIENT_SERVING) => Sign::Ready,
        _ if note.is(&PUBLISHED) && !boot.has(&PUBLISHED) => Sign::ProbablyReady,
        _ if note.is(&ELECTION_STARTED) => Sign::StillBooting,
        _ => Sign::Nothing,
    }
}

const fn elected(is_exact: bool) -> IncidentRule {
    IncidentRule {
        ends_with: Some("etcd.leader"),
        is_exact,
        ..ELECTION
    }
}

/// A line that ends some work, and says how long it took.
const fn work(marker: &'static str, kind: IncidentKind, span: &'static str) -> Marker {
    Marker::new(marker).incident(IncidentRule::new(kind, span, 0))
}
