use super::*;

#[test]
fn a_long_path_keeps_what_tells_it_from_its_neighbours() {
    let pod = "run/logs/kind-control-plane/pods/kube-system_etcd-kind-control-plane_05246584d78f5eea24d402081ea496e8/etcd/0.log:48";
    assert_eq!(
        cite(pod, "run/", 56),
        "logs/kind-control-plane/pods/*a496e8/etcd/0.log:48"
    );
    assert_eq!(
        cite(pod, "run/", 40),
        "logs/*-plane/pods/*a496e8/etcd/0.log:48"
    );
    assert_eq!(cite(pod, "", 200), pod);
    let link = format!(
        "containers/etcd-cp-1_kube-system_etcd-{}.log:7",
        "0123456789abcdef".repeat(4)
    );
    assert_eq!(
        cite(&link, "", 56),
        "containers/etcd-cp-1_kube-system_et*89abcdef.log:7"
    );
}
