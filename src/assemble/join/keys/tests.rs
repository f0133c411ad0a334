use super::*;

fn matches(url: &str, key: &str) -> bool {
    KeyTail::of_path(&ApiPath::parse(url).expect("an API path")).matches(key)
}

#[test]
fn urls_lead_to_their_keys_under_any_prefix() {
    assert!(matches("/api/v1/nodes/a/status", "/registry/minions/a"));
    assert!(matches(
        "/api/v1/namespaces/a/endpoints/b",
        "/kubernetes.io/services/endpoints/a/b"
    ));
    assert!(matches(
        "/apis/apps/v1/namespaces/a/deployments",
        "/clusters/one/deployments/a/"
    ));
    assert!(matches(
        "/apis/cilium.io/v2/ciliumnodes/a",
        "/registry/cilium.io/ciliumnodes/a"
    ));
    assert!(matches(
        "/apis/longhorn.io/v1/namespaces/a/nodes/b",
        "/registry/longhorn.io/nodes/a/b"
    ));
}

#[test]
fn another_group_or_a_longer_name_is_another_key() {
    assert!(!matches(
        "/api/v1/namespaces/a/secrets/b",
        "/registry/example.com/secrets/a/b"
    ));
    assert!(!matches(
        "/apis/example.com/v1/namespaces/a/secrets/b",
        "/registry/secrets/a/b"
    ));
    assert!(!matches(
        "/apis/rbac.authorization.k8s.io/v1/roles",
        "/registry/clusterroles/"
    ));
}
