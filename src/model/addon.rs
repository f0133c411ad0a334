//! Names the add-on that a new Service or custom resource belongs to, from its namespace or API group.

use super::finding::Milestone;

/// `cert-manager/cert-manager-webhook` and `issuers.cert-manager.io` are both `cert-manager`.
/// `others` are the other subjects of the same cluster, which tell a shared namespace from an add-on's own.
pub(crate) fn name<'a>(subject: &'a str, others: &[&'a str]) -> &'a str {
    let Some((namespace, object)) = subject.split_once('/') else {
        return of_group(subject, others);
    };
    let own = stem(namespace);
    let is_in_a_group = others
        .iter()
        .any(|other| !other.contains('/') && labels(other).any(|label| label == own));
    if own != "kube"
        && (namespace.ends_with("-system")
            || first_word(object) == first_word(own)
            || is_in_a_group)
    {
        return own;
    }
    // `openstack/keystone-api`. The first word of `kube-dns` names nothing.
    match object.match_indices('-').find(|(at, _)| *at > "kube".len()) {
        Some((at, _)) => &object[..at],
        None => object,
    }
}

/// `podmonitors.monitoring.coreos.com` goes with the namespace `monitoring`, and is otherwise `coreos`.
fn of_group<'a>(resource: &'a str, others: &[&'a str]) -> &'a str {
    let namespaces = || {
        others
            .iter()
            .filter_map(|other| Some(stem(other.split_once('/')?.0)))
    };
    // `gateway.envoyproxy.io` is of `envoy-gateway`.
    let is_named = |own: &&str| {
        *own != "kube"
            && labels(resource).any(|label| {
                label == *own
                    || own.contains('-') && own.split('-').all(|word| resource.contains(word))
            })
    };
    namespaces()
        .find(is_named)
        .or(labels(resource).last())
        .unwrap_or(resource)
}

/// Those of the API group, without its top-level domain.
fn labels(resource: &str) -> impl Iterator<Item = &str> {
    resource
        .rsplit_once('.')
        .map_or("", |(rest, _)| rest)
        .split('.')
        .skip(1)
}

/// `cattle` of `cattle-system`.
pub(crate) fn stem(namespace: &str) -> &str {
    namespace
        .trim_end_matches("-system")
        .trim_end_matches("-operator")
}

fn first_word(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

/// The add-on of each milestone, if it has one.
pub(crate) fn names(milestones: &[Milestone]) -> Vec<Option<&str>> {
    let subjects = Vec::from_iter(milestones.iter().filter_map(|one| one.created.as_deref()));
    milestones
        .iter()
        .map(|one| Some(name(one.created.as_deref()?, &subjects)))
        .collect()
}

#[cfg(test)]
mod tests;
