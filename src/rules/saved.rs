//! Programs and marks as checkpoints name them, and as ids hash them.

use super::Rules;
use crate::model::cause::FaultRule;
use crate::model::id::{Id, IdBuilder};
use crate::model::marker::Marker;
use crate::model::process::{Membership, Process};
use crate::model::program::Program;
use crate::model::saved::{self, proto};

/// What format 1 calls the control plane.
const FIRST_NAMES: [(&str, &str); 4] = [
    ("Etcd", "etcd"),
    ("Apiserver", "kube-apiserver"),
    ("ControllerManager", "kube-controller-manager"),
    ("Scheduler", "kube-scheduler"),
];

/// Ids hash the place of these marks in place of their name. Boots that a back end holds have such
/// ids, and so do those that are open in a stored checkpoint.
const NUMBERED: &str = "Begin Introduced Reconciler GroupVersion Serving CacheAwaited CacheSynced PriorityClassCreated \
    PriorityClasses FirstWrite ClusterIp EndpointsReset WebhookFailedOpen WebhookFailedClosed EtcdRefused EtcdSilent \
    LeaseWanted LeaseUnreadable LeaseAcquired BackendOpened RaftStarted Listening ElectionStarted LeaderElected Published \
    ClientServing SlowSync Compaction Defragmentation Stopping Fatal UnstampedFatal EtcdUnusable LeaderElectedRoughly";

pub(crate) fn hash_marker(marker: &Marker, id: IdBuilder) -> IdBuilder {
    static NAMES: std::sync::LazyLock<Vec<&str>> =
        std::sync::LazyLock::new(|| NUMBERED.split(' ').collect());
    match NAMES.iter().position(|name| *name == marker.name) {
        Some(number) => id.number(number as i64),
        None => id.exact(marker.name),
    }
}

impl Rules {
    pub fn saved_program(&'static self, name: &str) -> Option<&'static Program> {
        let first = FIRST_NAMES.iter().find(|(first, _)| *first == name);
        let unnamed = || self.unnamed.iter().find(|one| one.called == name);
        self.program(first.map_or(name, |(_, name)| name))
            .or_else(unnamed)
    }

    pub fn saved_rule(&self, saved: &proto::Rule) -> Option<&'static FaultRule> {
        let own = self
            .fault_rules()
            .find(|rule| Some(rule.key) == Id::from_bytes(&saved.key));
        own.or_else(|| self.fault_rules().find(|rule| rule.fault.id == saved.fault))
    }

    pub fn fault_id(&self, saved: &str) -> Option<&'static str> {
        self.faults
            .iter()
            .map(|fault| fault.id)
            .find(|id| *id == saved)
    }

    pub fn saved_marker(&self, name: &str) -> Option<&'static Marker> {
        self.markers
            .iter()
            .copied()
            .find(|marker| marker.name == name)
    }

    pub fn saved_process(&'static self, saved: proto::Process) -> Process {
        Process {
            key: saved.run.unwrap_or_default().into(),
            prefix_hash: saved.prefix_hash,
            service: saved.service,
            component: saved.component.and_then(|name| self.saved_program(&name)),
            version: saved.version,
            instance: saved.instance,
            origin: saved.origin.unwrap_or_default().into(),
            membership: saved::named(&saved.membership).unwrap_or(Membership::Cluster),
        }
    }
}

pub(crate) fn name_of(program: &Program) -> String {
    let first = FIRST_NAMES.iter().find(|(_, name)| *name == program.name);
    let own = if program.name.is_empty() {
        program.called
    } else {
        program.name
    };
    first.map_or(own, |(first, _)| first).to_owned()
}

impl From<&FaultRule> for proto::Rule {
    fn from(rule: &FaultRule) -> Self {
        Self {
            key: rule.key.to_bytes(),
            fault: rule.fault.id.to_owned(),
        }
    }
}

impl From<&Process> for proto::Process {
    fn from(process: &Process) -> Self {
        Self {
            run: Some(process.key.into()),
            prefix_hash: process.prefix_hash,
            service: process.service.clone(),
            component: process.component.map(name_of),
            version: process.version.clone(),
            instance: process.instance.clone(),
            origin: Some((&process.origin).into()),
            membership: saved::name_of(process.membership),
        }
    }
}
