use super::*;

#[test]
fn a_namespace_is_a_scope_or_an_object() {
    let parts = |url| {
        ApiPath::parse(url).map(|path| (path.namespace, path.resource, path.name, path.subresource))
    };
    assert_eq!(
        parts("/api/v1/namespaces/a/pods/b/status"),
        Some((Some("a"), "pods", Some("b"), Some("status")))
    );
    assert_eq!(
        parts("/api/v1/namespaces/a/status"),
        Some((None, "namespaces", Some("a"), Some("status")))
    );
    assert_eq!(
        parts("/apis/cilium.io/v2/ciliumnodes"),
        Some((None, "ciliumnodes", None, None))
    );
    assert_eq!(parts("/openapi/v2"), None);
}
