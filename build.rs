//! Generates the Rust types of the formats in `proto/`, with no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    prost_build::Config::new()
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
