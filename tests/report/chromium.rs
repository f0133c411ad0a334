//! Writes the pages, and runs the scripts in `browser/` that click through them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::binary::EXAMPLE;
use crate::pages::{
    BLOCKS, HOSTILE, LONG, calm, crash_loop, half_ready, hostile, long_log, many_clients, page,
    page_of_a_pod,
};
use crate::shared::shared;
use crate::skip::skip;
use crate::startups::Logs;

const AUDIT: &str = "examples/audit-1.31";
const DISK_FULL: &str = "examples/disk-full-1.34";
const KUBEADM: &str = "examples/kubeadm-1.34";
const SCRIPTS: &str = "tests/report/browser";

/// What the script printed, unless the test is skipped.
fn browse(script: &str, pages: &[(&str, String)]) -> Option<String> {
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("chromium"))
        .find(|path| path.is_file());
    let has_driver = Path::new(SCRIPTS).join("node_modules").exists();
    let Some(chromium) = env::var_os("CHROMIUM")
        .or(on_path.map(Into::into))
        .filter(|_| has_driver)
    else {
        skip(&format!(
            "it needs chromium on PATH or in CHROMIUM, and `npm ci --prefix {SCRIPTS}`"
        ));
        return None;
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, page) in pages {
        fs::write(folder.path().join(format!("{name}.html")), page).unwrap();
    }
    let log = folder.path().join("long.log");
    fs::write(&log, long_log(BLOCKS)).unwrap();
    let mut node = Command::new("node");
    node.arg(Path::new(SCRIPTS).join(script))
        .env("CHROMIUM", chromium)
        .env("KUBE_RETRACE", env!("CARGO_BIN_EXE_kube-retrace"))
        .env("LONG_LOG", log)
        .env("PAGES", folder.path());
    let output = node.output().expect("Node.js");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    Some(printed)
}

/// The page of some real logs, each named as a shell's `*.log` would.
fn real_page(folder: &str) -> Option<String> {
    let files = fs::read_dir(shared(folder)?).unwrap();
    let mut logs: Vec<String> = files
        .map(|entry| entry.unwrap().path().display().to_string())
        .filter(|path| path.ends_with(".log") || path.ends_with(".txt"))
        .collect();
    logs.sort();
    Some(page(&Vec::from_iter(logs.iter().map(String::as_str)), ""))
}

fn pages_of_startups() -> impl Iterator<Item = (&'static str, String)> {
    let made = [
        ("nodes-half", half_ready()),
        ("nodes-4", Logs::healthy(3)),
        ("nodes-400", Logs::healthy(399)),
        (
            "nodes-failed",
            Logs::crash_loop(&format!("no cgroup {HOSTILE}")),
        ),
        ("nodes-unknown", Logs::cut_short()),
    ];
    let real = [
        "kind-1.30-four-nodes",
        "kind-1.36-failed-cgroup-v1",
        "minikube-1.34-slow-download",
    ];
    let real = real.into_iter().filter_map(|name| {
        let logs = shared(&format!("clusters/{name}/logs"))?;
        Some((name, page(&[logs.to_str()?], "")))
    });
    let made = made.map(|(name, logs)| (name, page(&[logs.path()], "")));
    made.into_iter().chain(real)
}

#[test]
fn the_page_works_in_chromium() {
    let made = [
        ("example", page(&[EXAMPLE], "")),
        (
            "filtered",
            page(&[EXAMPLE, "--since=+3s", "--until=+5s"], ""),
        ),
        ("crash", page(&["-"], crash_loop("no storage"))),
        ("hostile", page(&["-"], hostile())),
        ("separate", page(&["--separate", "-", EXAMPLE], hostile())),
        ("clients", page(&["-"], many_clients())),
        ("long", LONG.clone()),
        ("many", page(&["-"], long_log(10_500))),
        ("pods", page_of_a_pod()),
        ("calm", page(&["-"], calm())),
        ("audit", page(&[AUDIT], "")),
        ("window", page(&[AUDIT, "--since=+7s", "--until=+9s"], "")),
        // With its share of the room, the audit log has quick requests without spans.
        (
            "quick",
            page(
                &[
                    "--separate",
                    "--slower-than=0s",
                    EXAMPLE,
                    AUDIT,
                    DISK_FULL,
                    KUBEADM,
                ],
                "",
            ),
        ),
        ("disk-full", page(&[DISK_FULL], "")),
        ("kubeadm", page(&[KUBEADM], "")),
        ("nothing", page(&[KUBEADM, "--client=nobody"], "")),
        ("slow-pods", page(&["examples/slow-pods-1.34"], "")),
        (
            "errors",
            page(&["tests/fixtures/real-node/port-in-use.tar.zst"], ""),
        ),
    ];
    let real = [
        "corpus/apiserver-1.28",
        "lab/captures/k1.29-a",
        "lab/captures/ha-1.29",
        "lab/captures/boot-killed-1.29",
        "lab/captures/boot-hook-fails-1.34",
        "lab/captures/boot-etcd-never-1.34",
    ];
    let real = real
        .into_iter()
        .filter_map(|folder| Some((folder.rsplit('/').next()?, real_page(folder)?)));
    let pages = made.into_iter().chain(real).chain(pages_of_startups());
    browse("all.test.js", &Vec::from_iter(pages));
}

#[test]
#[ignore = "a benchmark"]
fn time_to_open() {
    let page = page(&["-"], long_log(100_000));
    let bytes = page.len();
    if let Some(printed) = browse("open.bench.js", &[("long", page)]) {
        println!("{bytes} bytes\n{printed}");
    }
}
