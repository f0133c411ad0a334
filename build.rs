//! Generates the Rust types of the formats in `proto/`, with no `protoc`.

#[rustfmt::skip]
const QUOTING: [&str; 20] = [
    "Summary.answer", "Cause.text", "Cause.quote", "Cause.gist", "Finding.text", "Failure.error", "Node.error",
    "Work.error", "Work.subject", "Stage.error", "Stage.subject", "Untimed.error", "Boot.error", "Part.error",
    "Operation.target", "LoggedError.quote", "LoggedError.gist", "Pod.reason", "PodStep.reason", "Saving.text",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut config = prost_build::Config::new();
    // A summary that an earlier release saved quotes the logs as they were.
    for field in QUOTING {
        config.field_attribute(field, "#[serde(deserialize_with = \"super::redacted\")]");
    }
    config
        .btree_map([".kube_retrace.checkpoint"])
        .message_attribute(
            ".kube_retrace.summary",
            "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default)]",
        )
        .type_attribute(
            ".kube_retrace.checkpoint",
            "#[cfg_attr(any(test, fuzzing), derive(serde::Serialize, serde::Deserialize))]",
        )
        .compile_fds(protox::compile(
            ["checkpoint.proto", "summary.proto"],
            ["proto"],
        )?)?;
    Ok(())
}
