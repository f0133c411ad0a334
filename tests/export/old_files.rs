//! No command destroys a log, and a write that fails leaves the old output whole.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use crate::otlp::{Run, parse_lines};

const APISERVER: &str = include_str!("../../examples/cluster-1.29/apiserver.log");
const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");

/// A folder with `in.log`.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.log"), APISERVER).unwrap();
    folder
}

/// Runs shell text, in which `$K` is the binary. A follower that should have been refused ends too.
fn shell(folder: impl AsRef<Path>, script: &str) -> Run {
    let mut command = assert_cmd::Command::new("/bin/sh");
    command
        .env_clear()
        .env("K", env!("CARGO_BIN_EXE_kube-retrace"));
    command.current_dir(folder).args(["-c", script]);
    let output = command.timeout(Duration::from_secs(180)).output().unwrap();
    Run {
        code: output.status.code(),
        stdout: String::new(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn no_output_or_checkpoint_replaces_a_log_of_any_form() {
    let mut archive = tar::Builder::new(Vec::new());
    archive
        .append_dir_all("logs", crate::otlp::EXAMPLE)
        .unwrap();
    let logs: [(&str, Vec<u8>); 7] = [
        ("in.log", APISERVER.into()),
        ("etcd.log", ETCD.into()),
        ("evidence", ETCD.into()),
        (
            "evidence.zst",
            zstd::encode_all(ETCD.as_bytes(), 1).unwrap(),
        ),
        ("bundle.tar", archive.into_inner().unwrap()),
        ("shop.log.1", b"a log of another program\n".into()),
        // What `copytruncate` leaves of a file that was not opened to append.
        ("truncated.log", [&[0; 4096], ETCD.as_bytes()].concat()),
    ];
    for (name, bytes) in logs {
        let folder = folder();
        fs::write(folder.path().join(name), &bytes).unwrap();
        symlink(name, folder.path().join("link")).unwrap();
        let before = names_in(&folder);
        for command in [
            "export -o",
            "report -o",
            "follow -o",
            "follow -o - --checkpoint",
        ] {
            for path in [name, "link"] {
                let refusal = shell(&folder, &format!("exec $K {command} {path} in.log"));
                assert_eq!(refusal.saying("would overwrite the").code, Some(2));
                assert!(fs::read(folder.path().join(name)).unwrap() == bytes);
            }
        }
        assert_eq!(names_in(&folder), before);
    }
}

#[test]
fn a_log_that_is_awaited_or_lies_beside_the_checkpoint_is_safe_too() {
    let folder = folder();
    fs::write(folder.path().join("state.new"), ETCD).unwrap();
    for arguments in [
        "later.log -o ./later.log",
        "later -o - --checkpoint later",
        "in.log -o - --checkpoint state",
        "in.log -o both --checkpoint ./both",
    ] {
        let refusal = shell(&folder, &format!("exec $K follow {arguments}"));
        assert_eq!(refusal.saying("would overwrite the").code, Some(2));
    }
    assert_eq!(names_in(&folder), ["in.log", "state.new"]);
}

#[test]
fn an_earlier_output_is_replaced_whatever_its_name() {
    let folder = folder();
    let script = "$K show --format json in.log > out.json && $K export in.log -o out.json &&
        $K export in.log -o out.log && $K report in.log -o out.log && $K export in.log -o out.log";
    shell(&folder, script).succeeded();
    for name in ["out.json", "out.log"] {
        assert!(!parse_lines(&fs::read_to_string(folder.path().join(name)).unwrap()).is_empty());
    }
}

/// Makes a write fail once a file has this many blocks of 512 bytes.
fn disk_of(blocks: usize) -> String {
    format!("trap '' XFSZ; ulimit -f {blocks};")
}

#[test]
fn a_full_disk_leaves_the_old_output_whole_and_nothing_beside_it() {
    for command in ["export", "report"] {
        let (folder, write) = (folder(), format!("$K {command} in.log etcd.log -o out"));
        fs::write(folder.path().join("etcd.log"), ETCD).unwrap();
        shell(&folder, &write).succeeded();
        let old = fs::read(folder.path().join("out")).unwrap();
        let failure = shell(&folder, &(disk_of(old.len() / 512 - 8) + &write));
        let failure = failure.failed().saying("File too large");
        if command == "export" {
            failure
                .saying("the old file is kept")
                .saying(": 0 accepted");
        }
        assert!(fs::read(folder.path().join("out")).unwrap() == old);
        assert_eq!(names_in(&folder), ["etcd.log", "in.log", "out"]);
    }
}

#[test]
fn a_full_disk_leaves_only_whole_lines_in_a_new_file() {
    for command in ["export", "follow"] {
        let folder = folder();
        let script = format!("{} $K {command} - -o out < in.log", disk_of(2));
        shell(&folder, &script).failed().saying("File too large");
        let written = fs::read_to_string(folder.path().join("out")).unwrap();
        assert!(written.is_empty() || written.ends_with('\n'), "{written}");
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_the_link_to_it() {
    for command in ["export", "report"] {
        let folder = folder();
        let (old, link) = (folder.path().join("old"), folder.path().join("link"));
        fs::write(&old, "old").unwrap();
        fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("old", &link).unwrap();
        shell(&folder, &format!("$K {command} in.log -o link")).succeeded();
        let metadata = old.metadata().unwrap();
        assert!(link.is_symlink() && metadata.len() > 1000);
        assert_eq!(metadata.permissions().mode() & 0o777, 0o640);
    }
}
