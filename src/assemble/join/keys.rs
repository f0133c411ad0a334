//! Where the apiserver keeps an object in etcd.

use std::borrow::Cow;

use crate::model::request::ApiPath;

/// Built-in resources that etcd keeps under another name, such as `/registry/minions/cp-1`.
const IRREGULAR: [(&str, &str); 6] = [
    ("nodes", "minions"),
    ("services", "services/specs"),
    ("endpoints", "services/endpoints"),
    ("replicationcontrollers", "controllers"),
    ("ingresses", "ingress"),
    ("podsecuritypolicies", "podsecuritypolicy"),
];

/// The end of an etcd key. What comes before it, usually `/registry`, is in no apiserver log.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyTail<'a> {
    tail: Cow<'a, str>,
    /// The API group, which stands before the tail for a custom resource.
    group: &'a str,
}

impl<'a> KeyTail<'a> {
    /// From the `key` of a storage call, which lacks only the prefix.
    pub fn logged(key: &'a str) -> KeyTail<'a> {
        KeyTail {
            tail: Cow::Borrowed(key.trim_matches('/')),
            group: "",
        }
    }

    pub fn of_path(path: &ApiPath<'a>) -> KeyTail<'a> {
        let is_built_in = matches!(
            path.group,
            "" | "extensions" | "networking.k8s.io" | "policy"
        );
        let irregular = IRREGULAR
            .iter()
            .find(|(resource, _)| is_built_in && *resource == path.resource);
        let resource = irregular.map_or(path.resource, |(_, place)| place);
        let parts: Vec<&str> = [Some(resource), path.namespace, path.name]
            .into_iter()
            .flatten()
            .collect();
        KeyTail {
            tail: Cow::Owned(parts.join("/")),
            group: path.group,
        }
    }

    pub fn last_segment(&self) -> &str {
        last_segment(&self.tail)
    }

    pub fn matches(&self, key: &str) -> bool {
        let front = key.trim_end_matches('/').strip_suffix(self.tail.as_ref());
        let Some(front) = front.and_then(|front| front.strip_suffix('/')) else {
            return false;
        };
        let (prefix, before) = front.rsplit_once('/').unwrap_or_default();
        // `/registry/cilium.io/ciliumnodes/a` has a group before the tail. Built-in resources
        // may go without one, but a custom resource never does.
        if !prefix.is_empty() && before.contains('.') {
            before == self.group
        } else {
            !self.group.contains('.')
                || self.group.ends_with(".k8s.io")
                || self.group.ends_with(".openshift.io")
        }
    }
}

pub(super) fn last_segment(key: &str) -> &str {
    key.trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

/// The collection that holds an object.
pub(super) fn collection_of(key: &str) -> &str {
    key.rsplit_once('/')
        .map_or("", |(collection, _)| collection)
}

#[cfg(test)]
mod tests;
