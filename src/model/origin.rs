//! Where a log, and a line of it, came from.

use std::fmt;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

/// What a path, an envelope or a line prefix says about the writer of a log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub node: Option<String>,
    pub namespace: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
    /// A systemd unit or syslog tag, for a program that runs outside a pod.
    pub program: Option<String>,
    /// The folder of a bundle that holds this machine's logs. It enters no span.
    pub machine: Option<String>,
}

impl Origin {
    /// That of its machine's folder, as in Talos's `192.0.2.1/dmesg.log`.
    pub fn address(&self) -> Option<std::net::IpAddr> {
        self.machine.as_deref()?.rsplit('/').next()?.parse().ok()
    }

    /// Its machine's folder, if that is named after its node: `job-7/kind-control-plane`.
    pub fn own_folder(&self) -> Option<&str> {
        let (folder, node) = (self.machine.as_deref()?, self.node.as_deref()?);
        folder.strip_suffix(node)?.ends_with('/').then_some(folder)
    }

    /// Fills what `self` does not know from `outer`.
    pub fn or(self, outer: &Origin) -> Origin {
        Origin {
            node: self.node.or_else(|| outer.node.clone()),
            namespace: self.namespace.or_else(|| outer.namespace.clone()),
            pod: self.pod.or_else(|| outer.pod.clone()),
            container: self.container.or_else(|| outer.container.clone()),
            program: self.program.or_else(|| outer.program.clone()),
            machine: self.machine.or_else(|| outer.machine.clone()),
        }
    }
}

/// Whether two names are one node's. The journal may give `cp-1.example.com` for the node `cp-1`.
pub(crate) fn is_same_node(one: &str, other: &str) -> bool {
    let adds_domain = |long: &str, short| {
        let domain = long
            .strip_prefix(short)
            .and_then(|rest| rest.strip_prefix('.'));
        domain.is_some_and(|domain| domain.contains(char::is_alphabetic))
    };
    one == other || adds_domain(one, other) || adds_domain(other, one)
}

/// A node's name without its domain. The dots of an address or a version begin none.
pub(crate) fn without_domain(node: &str) -> &str {
    let mut dots = node.match_indices('.').map(|(at, _)| at);
    let domain = dots.find(|at| node[at + 1..].starts_with(char::is_alphabetic));
    &node[..domain.unwrap_or(node.len())]
}

/// A path with `/` between its parts. Windows takes those too, so patterns and citations know only one separator.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A line of an input, for messages and citations. It never enters a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The path as the user would type it; an archive member is `bundle.tar/member`.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A record's place, made precise for logs that have many records on a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub place: Place,
    /// Records before this one on the line.
    pub preceding: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.preceding {
            0 => write!(f, "{}", self.place),
            preceding => write!(f, "{} (record {})", self.place, u64::from(preceding) + 1),
        }
    }
}

#[cfg(test)]
mod tests;
