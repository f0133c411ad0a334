use super::short;

#[test]
fn names_keep_what_tells_runs_apart() {
    let log = |run: &str| format!("/ci/{run}/control-plane/kube-apiserver.log");
    assert_eq!(
        short(&["/ci/a/x.log", "/ci/b/x.log"]),
        ["a/x.log", "b/x.log"]
    );
    assert_eq!(
        short(&[&log("monday"), &log("friday")]),
        ["monday", "friday"]
    );
    assert_eq!(
        short(&["base.json", &log("friday")]),
        ["base.json", "kube-apiserver.log"]
    );
    assert_eq!(
        short(&["ci/a", "ci/a/", "-"]),
        ["ci/a", "ci/a (2)", "stdin"]
    );
}
