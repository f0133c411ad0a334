//! Which program wrote a log, from the names around it.

use crate::component;
use crate::model::component::{Component, Dialect, Tier};
use crate::model::origin::Origin;

/// How a program's name is known. Stronger evidence replaces weaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
pub(super) enum Evidence {
    None,
    /// It is the end of a longer name, as in `cp1-apiserver.log` or `calico-apiserver.log`.
    PartOfName,
    /// A file name or a prefix mentions it.
    Mention,
    /// Its blocks and source files, which other programs may share.
    #[serde(alias = "Habit")]
    Content,
    /// The name of its container or unit.
    Name,
    /// A line that only it writes.
    Statement,
    /// It runs several components in one process.
    #[serde(alias = "Host")]
    Distribution,
}

/// The journal credits these with the output of whatever they run.
#[rustfmt::skip]
const LAUNCHERS: [&str; 17] = [
    "ash", "bash", "dash", "sh", "zsh", "env", "nohup", "sudo", "conmon", "ctr", "docker", "nerdctl",
    "podman", "rkt", "go-runner", "kube-log-runner", "hyperkube",
];

/// The name of the container or unit.
pub(super) fn from_origin(origin: &Origin, dialect: Dialect) -> Option<(&str, Evidence)> {
    let mut names = [&origin.container, &origin.program].into_iter().flatten();
    let name = names.find_map(|name| own_name(name))?;
    match component::find(|one| one.tier == Tier::Distribution && name.contains(one.name)) {
        Some(host) if dialect == Dialect::Plain => Some((host.name, Evidence::Name)),
        // The etcd inside k3s is told apart by its dialect, and keeps its own name.
        Some(host) => (host.dialect == dialect).then_some((host.name, Evidence::Distribution)),
        None => Some((name, Evidence::Name)),
    }
}

/// The program in the name of a container or unit, unless that names only what started it.
pub(super) fn own_name(name: &str) -> Option<&str> {
    let name = name.trim_end_matches(".service").rsplit('/').next()?;
    // dockershim's `k8s_CONTAINER_POD_NAMESPACE_UID_N`.
    let name = name
        .strip_prefix("k8s_")
        .map_or(Some(name), |rest| rest.split('_').next())?;
    let is_id = name.len() >= 12 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    (!is_id && !name.ends_with(".sh") && !LAUNCHERS.contains(&name)).then_some(name)
}

pub(super) fn from_mention(text: &str, dialect: Dialect) -> Option<(&'static str, Evidence)> {
    let mentioned = |component: &&Component| {
        let before = &text[..component.mentions.iter().find_map(|word| text.find(word))?];
        let qualifier = before
            .strip_suffix('-')
            .filter(|word| !word.ends_with("kube"));
        let evidence = qualifier.map_or(Evidence::Mention, |_| Evidence::PartOfName);
        (component.dialect == dialect).then_some((component.name, evidence))
    };
    // An operator is named after what it manages.
    component::ALL
        .iter()
        .find_map(mentioned)
        .filter(|_| !text.contains("-operator"))
}
