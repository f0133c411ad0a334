#[test]
fn an_addon_is_named_as_a_person_would() {
    let cases = [
        ("kube-system/kube-dns", "kube-dns"),
        ("kube-system/hubble-peer", "hubble"),
        ("ciliumendpoints.cilium.io", "cilium"),
        ("cert-manager/cert-manager-webhook", "cert-manager"),
        ("issuers.cert-manager.io", "cert-manager"),
        ("envoy-gateway-system/envoy-gateway", "envoy-gateway"),
        ("envoyproxies.gateway.envoyproxy.io", "envoy-gateway"),
        ("monitoring/kube-prometheus-stack-grafana", "monitoring"),
        ("podmonitors.monitoring.coreos.com", "monitoring"),
        ("flux-system/source-controller", "flux"),
        ("shop/keystone-api", "keystone"),
        ("shop/percona-xtradb-haproxy", "percona"),
        ("perconaxtradbclusters.pxc.percona.com", "percona"),
    ];
    let all = cases.map(|(subject, _)| subject);
    assert_eq!(
        all.map(|subject| super::name(subject, &all)),
        cases.map(|(_, name)| name)
    );
}
