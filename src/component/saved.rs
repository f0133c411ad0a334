//! Components and markers as checkpoints name them.

use crate::model::component::Component;
use crate::model::marker::{self, Marker};
use crate::model::process::{Membership, Process};
use crate::model::saved::{self, proto};

pub(crate) fn name_of(component: &Component) -> String {
    component.saved_as.unwrap_or(component.name).to_owned()
}

pub(crate) fn component(name: &str) -> Option<&'static Component> {
    super::find(|component| component.saved_as.unwrap_or(component.name) == name)
}

pub(crate) fn marker(name: &str) -> Option<&'static Marker> {
    let listed = super::lines().flat_map(|listed| [Some(listed.line.marker), listed.line.if_rough]);
    let mut all = listed.flatten().chain([&marker::UNSTAMPED_FATAL]);
    all.find(|marker| marker.name == name)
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

impl From<proto::Process> for Process {
    fn from(saved: proto::Process) -> Self {
        Self {
            key: saved.run.unwrap_or_default().into(),
            prefix_hash: saved.prefix_hash,
            service: saved.service,
            component: saved.component.as_deref().and_then(component),
            version: saved.version,
            instance: saved.instance,
            origin: saved.origin.unwrap_or_default().into(),
            membership: saved::named(&saved.membership).unwrap_or(Membership::Cluster),
        }
    }
}
