//! Runs the built binary on arguments and standard input.

use assert_cmd::Command;
use serde_json::Value;

pub const EXAMPLE: &str = "examples/cluster-1.29";

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kube-retrace"));
    // The reader's own zone must not matter.
    command.env_clear().env("TZ", "America/Denver").args(args);
    let output = command.write_stdin(stdin.as_ref()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn summary(args: &[&str], stdin: impl AsRef<[u8]>) -> Value {
    let run = run(&[&["show", "--format", "json"], args].concat(), stdin);
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
