//! The Rust types of the formats in `proto/` are committed, which spares every build the generator.

use std::{env, fs};

#[rustfmt::skip]
const QUOTING: [&str; 20] = [
    "Summary.answer", "Cause.text", "Cause.quote", "Cause.gist", "Finding.text", "Failure.error", "Node.error",
    "Work.error", "Work.subject", "Stage.error", "Stage.subject", "Untimed.error", "Boot.error", "Part.error",
    "Operation.target", "LoggedError.quote", "LoggedError.gist", "Pod.reason", "PodStep.reason", "Saving.text",
];

#[test]
fn the_generated_types_are_those_of_the_proto_files() {
    let mut config = prost_build::Config::new();
    // A summary that an earlier release saved quotes the logs as they were.
    for field in QUOTING {
        config.field_attribute(field, "#[serde(deserialize_with = \"super::redacted\")]");
    }
    let fresh = tempfile::tempdir().unwrap();
    let files = protox::compile(["checkpoint.proto", "summary.proto"], ["proto"]).unwrap();
    config
        .out_dir(fresh.path())
        .btree_map([".kube_retrace.checkpoint"])
        .message_attribute(
            ".kube_retrace.summary",
            "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default)]",
        )
        .type_attribute(
            ".kube_retrace.checkpoint",
            "#[cfg_attr(any(test, fuzzing), derive(serde::Serialize, serde::Deserialize))]",
        )
        .compile_fds(files)
        .unwrap();
    for name in ["kube_retrace.checkpoint.rs", "kube_retrace.summary.rs"] {
        let code = fs::read_to_string(fresh.path().join(name)).unwrap();
        let path = format!("proto/generated/{name}");
        if env::var_os("KUBE_RETRACE_WRITE_TYPES").is_some() {
            fs::write(&path, &code).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == code,
            "{path} is out of date. Run `KUBE_RETRACE_WRITE_TYPES=1 cargo test --test formats`"
        );
    }
}
