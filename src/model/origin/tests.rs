use super::*;

#[test]
fn a_domain_is_no_part_of_a_nodes_name_and_a_number_is() {
    for (one, other, is_same) in [
        ("cp-1", "cp-1.example.com", true),
        ("10.0.0.1", "10.0.0.1.nip.io", true),
        ("cp-1", "cp-10", false),
        ("10.0.0.1", "10.0.0.2", false),
        ("node-10.0.0.1", "node-10.0.0.2", false),
        ("k8s-1.30-control-plane", "k8s-1.30-worker", false),
    ] {
        assert_eq!(is_same_node(one, other), is_same, "{other}");
        assert_eq!(is_same_node(other, one), is_same, "{other}");
        assert_eq!(
            without_domain(one) == without_domain(other),
            is_same,
            "{other}"
        );
    }
}
