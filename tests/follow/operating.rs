//! Standard input, metrics, and what it says of its own trouble.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::follower::{BINARY, Follower, LOG, Node, append, exported, requests};
use crate::otlp::{EXAMPLE, assert_same_spans, parse_lines, run};
use crate::server::{Protocol, Reply, Server};
use crate::workload::{SECOND, START, boot, zap};

fn follow(path: impl AsRef<Path>) -> Command {
    let mut command = Command::new(BINARY);
    command.env_clear().arg("follow").arg(path.as_ref());
    command
}

#[test]
fn standard_input_gives_the_spans_of_export_and_ends() {
    let path = Path::new(EXAMPLE).join("apiserver.log");
    let input = File::open(&path).unwrap();
    let run = run(follow("-").args(["--output", "-"]).stdin(input)).succeeded();
    assert_same_spans(&parse_lines(&run.stdout), &exported(&path));
}

#[test]
fn standard_input_with_no_record_or_with_a_checkpoint_is_an_error() {
    let mut command = follow("-");
    command.args(["--output", "-"]).stdin(Stdio::null());
    run(&mut command).failed().saying("ERROR");
    let usage = run(command.args(["--checkpoint", "unused"]));
    assert_eq!(usage.saying("a pipe cannot be read again").code, Some(2));
}

#[test]
fn with_no_checkpoint_a_signal_closes_all_that_is_open() {
    let node = Node::new();
    for entry in fs::read_dir(EXAMPLE).unwrap().map(Result::unwrap) {
        let copy = node.path("logs").join(entry.file_name());
        append(&copy, fs::read(entry.path()).unwrap());
    }
    let mut command = follow(node.path("logs"));
    command.args(["--drain-for", "100s", "--output"]);
    let follower = Follower::start(command.arg(node.path("spans")));
    follower.terminate().succeeded();
    let written = fs::read_to_string(node.path("spans")).unwrap();
    assert_same_spans(&parse_lines(&written), &node.expected());
}

#[test]
fn losses_are_counted_by_reason_and_fail_a_strict_run() {
    let damaged = zap(START, "trace[1] range", r#","duration":"soon""#);
    let node = Node::with_log(&(requests(0..1) + &damaged));
    let follower = Follower::start(node.command().args(["--output", "spans", "--strict"]));
    follower.wait_for("records_dropped_total{reason=\"unreadable_record\"}", 1);
    let first = follower.event("damaged record")["first"].to_string();
    assert!(first.contains("apiserver.log:7"), "{first}");
    fs::write(node.path(LOG), requests(1..2)).unwrap();
    follower.wait_for("gaps_total", 1);
    assert!(follower.get("/other").starts_with("HTTP/1.1 404"));
    follower.terminate().failed().saying("records may be lost");
}

#[test]
fn a_message_that_repeats_is_limited() {
    let node = Node::new();
    for number in 0..50 {
        append(&node.path(&format!("logs/{number}.log")), "");
    }
    let follower = Follower::start(node.command().args(["--output", "spans"]));
    follower.wait_for("logs", 50);
    let log = follower.terminate().succeeded().stderr;
    assert_eq!(log.matches("\"following\"").count(), 20);
}

#[test]
fn an_apiserver_that_hides_its_blocks_is_pointed_out() {
    let lines = boot(START).into_iter().map(|(_, line)| line);
    let node = Node::with_log(&lines.collect::<String>().replace("v1.29.4", "v1.34.3"));
    Follower::start(node.command().args(["--output", "spans"])).event("--vmodule=trace=2");
}

#[test]
fn an_unreadable_folder_is_named_and_tried_again() {
    let node = Node::with_log(&requests(0..1));
    let set_mode = |name, mode| fs::set_permissions(node.path(name), Permissions::from_mode(mode));
    // Root reads anything, and another user may not reach the build folder. A copy made by this
    // process could still be open in a child of another test when it is run.
    let copied = Command::new("cp")
        .arg(BINARY)
        .arg(node.path("binary"))
        .status();
    assert!(copied.unwrap().success());
    let uid = match rustix::process::geteuid().as_raw() {
        0 => 65534,
        own => own,
    };
    for (name, mode) in [("", 0o755), ("binary", 0o755), (LOG, 0o644), ("logs", 0)] {
        set_mode(name, mode).unwrap();
    }
    let mut command = Command::new(node.path("binary"));
    command.env_clear().uid(uid).stdout(Stdio::null());
    command.arg("follow").arg(node.path(LOG));
    let follower = Follower::start(command.args(["--output", "-"]));

    let warning = follower.event("cannot read");
    assert_eq!(warning["path"], node.path("logs").to_str().unwrap());
    assert_eq!(
        (&warning["mode"], &warning["our_uid"]),
        (&"0000".into(), &uid.into())
    );
    follower.wait_for("unreadable_paths", 1);
    set_mode("logs", 0o755).unwrap();
    follower.wait_for("spans_sent_total", 5);
}

#[test]
fn a_path_that_does_not_exist_is_named_and_fails_a_strict_run_unless_it_comes() {
    let node = Node::new();
    let start = || Follower::start(node.command().args(["--output", "spans", "--strict"]));
    let follower = start();
    assert_eq!(follower.event("does not exist")["path"], "logs");
    let log = follower.terminate().failed().stderr;
    assert_eq!(log.matches("does not exist").count(), 1);

    let follower = start();
    follower.event("does not exist");
    node.write(&requests(0..1));
    follower.wait_for("spans_sent_total", 5);
    follower.terminate().succeeded();
}

#[test]
fn a_folder_with_no_log_within_reach_is_named() {
    let node = Node::new();
    append(&node.path("logs/1/2/3/4/5/apiserver.log"), requests(0..1));
    let follower = Follower::start(node.command().args(["--output", "spans"]));
    assert_eq!(follower.event("holds no log")["path"], "logs");
    let first = follower.event("are not searched")["first"].to_string();
    assert!(first.contains("logs/1/2/3/4/5"), "{first}");
}

#[test]
fn a_link_that_loops_is_named_and_its_folder_is_read() {
    let node = Node::with_log(&requests(0..1));
    symlink("loop.log", node.path("logs/loop.log")).unwrap();
    let follower = Follower::start(node.command().args(["--output", "spans"]));
    let path = follower.event("cannot read")["path"].to_string();
    assert!(path.contains("logs/loop.log"), "{path}");
    follower.wait_for("spans_sent_total", 5);
}

#[test]
fn a_stop_in_a_backlog_is_said_and_is_no_damage() {
    let node = Node::with_log(&requests(0..20_000));
    // It can deliver nothing, so it cannot reach the end of the log.
    let server = Server::start(Protocol::Http, |_, _| Reply::Silence);
    let mut command = follow(node.path(LOG));
    command.args(["--endpoint", &server.url, "--drain-for", "300ms"]);
    let follower = Follower::start(&mut command);
    follower.wait_for("spans_pending", 1);
    let log = follower.terminate().saying("the rest was not read").stderr;
    assert!(
        !log.contains("damaged") && !log.contains("cut short"),
        "{log}"
    );
}

#[test]
fn a_second_signal_ends_the_drain_unless_it_comes_at_once() {
    for (pause_ms, drain, is_cut_short) in [(2, "1s", false), (1000, "10m", true)] {
        let node = Node::with_log(&requests(0..10));
        let server = Server::start(Protocol::Http, |_, _| Reply::Silence);
        let mut command = follow(node.path(LOG));
        command.args(["--endpoint", &server.url, "--drain-for", drain]);
        let follower = Follower::start(&mut command);
        follower.wait_for("spans_pending", 1);
        follower.signal();
        std::thread::sleep(std::time::Duration::from_millis(pause_ms));
        let log = follower.terminate().stderr;
        assert_eq!(log.contains("without waiting"), is_cut_short, "{log}");
    }
}

#[test]
fn a_cause_is_logged_and_counted_once() {
    let alarm =
        |later| zap(START + later, "alarm raised", r#","alarm":"NOSPACE""#).replace("info", "warn");
    let node = Node::new();
    append(&node.path("logs/etcd.log"), alarm(0) + &alarm(30 * SECOND));
    let follower = Follower::start(
        follow(node.path("logs"))
            .arg("--output")
            .arg(node.path("spans")),
    );
    follower.wait_for(r#"causes_total{cause="etcd-db-full"}"#, 1);
    assert_eq!(follower.event("reached its quota")["cause"], "etcd-db-full");
    append(&node.path("logs/etcd.log"), alarm(60 * SECOND));
    follower.wait_for("records_read_total", 3);
    let said = follower.terminate().succeeded().stderr;
    assert_eq!(said.matches("reached its quota").count(), 1);
}

#[test]
fn a_kubelet_that_waits_for_kubeadm_is_no_cause_for_five_minutes() {
    let exit = |second: u32| {
        let time = format!("10:{:02}:{:02}.000000", second / 60, second % 60);
        format!(
            "2026-03-04T{time}+00:00 cp-1 kubelet[{pid}]: E0304 {time} {pid} run.go:72] \"command failed\" \
             err=\"failed to load kubelet config file, path: /var/lib/kubelet/config.yaml, error: \
             open /var/lib/kubelet/config.yaml: no such file or directory\"\n",
            pid = 100 + second
        )
    };
    for (seconds, warnings) in [(60, 0), (400, 1)] {
        let node = Node::new();
        let log: String = (0..seconds).step_by(10).map(exit).collect();
        append(&node.path("logs/journal.log"), log);
        let follower = Follower::start(
            follow(node.path("logs"))
                .arg("--output")
                .arg(node.path("spans")),
        );
        follower.wait_for("records_read_total", 5);
        let said = follower.terminate().succeeded().stderr;
        assert_eq!(
            said.lines()
                .filter(|line| line.contains("WARN") && line.contains("bad-config-file"))
                .count(),
            warnings,
            "{said}"
        );
    }
}
