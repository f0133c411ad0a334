//! Logs in which no line marks anything, in each usual form.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, civil::date};

const ORDINARY: &str = include_str!("../logs/ordinary.log");
const ETCD: &str = include_str!("../logs/etcd.log");
const CONTAINERD: &str = include_str!("../logs/containerd.log");

pub struct Form {
    pub name: &'static str,
    pub file: &'static str,
    /// The most CPU time, as a multiple of ripgrep's.
    pub limit: f64,
    /// The wrapper's prefix and the front of the record, as patterns for `strftime`.
    head: [&'static str; 2],
    /// What follows that on each line.
    tails: fn() -> Vec<&'static str>,
}

const KLOG: &str = "I%m%d %T%.6f     812 ";

#[rustfmt::skip]
pub const FORMS: [Form; 5] = [
    Form { name: "Calm klog", file: "klog.log", limit: 3.0, head: ["", KLOG], tails: klog },
    Form { name: "Calm klog with a CRI prefix", file: "cri.log", limit: 4.0, head: ["%FT%T%.9fZ stderr F ", KLOG], tails: klog },
    Form { name: "Calm klog in the journal", file: "journal.log", limit: 5.0, head: ["%b %d %T cp-1 kube-apiserver[812]: ", KLOG], tails: klog },
    Form { name: "etcd's JSON, calm", file: "etcd.log", limit: 8.0, head: ["", r#"{"level":"info","ts":"%FT%T%.6fZ"#], tails: etcd },
    Form { name: "containerd in the journal, calm", file: "containerd.log", limit: 8.0, head: ["%b %d %T cp-1 containerd[345]: ", r#"time="%FT%T%.9fZ"#], tails: containerd },
];

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

fn klog() -> Vec<&'static str> {
    let information = ORDINARY.lines().filter(|line| line.starts_with('I'));
    let tails = information.filter_map(|line| line.get("I1225 11:23:14.907260   15477 ".len()..));
    let is_calm = |tail: &&str| {
        let (file, message) = tail.split_once("] ").unwrap_or_default();
        has_any(
            file,
            &["controller.go", "dynamic_", "tlsconfig.go", "cacher.go"],
        ) && !has_any(message, &["quota admission", "Shutting down"])
    };
    tails.filter(is_calm).collect()
}

fn etcd() -> Vec<&'static str> {
    let sources = [
        "/cluster.go",
        "/capability.go",
        "/quota.go",
        "/store.go",
        "etcdmain/main.go",
    ];
    let is_calm = |line: &&str| line.starts_with(r#"{"level":"info""#) && has_any(line, &sources);
    after_stamps(ETCD.lines().filter(is_calm))
}

fn containerd() -> Vec<&'static str> {
    let is_calm = |line: &&str| has_any(line, &["msg=\"loading plugin", "msg=\"Image"]);
    after_stamps(CONTAINERD.lines().filter(is_calm))
}

/// Each from the quote that closes its stamp.
fn after_stamps(lines: impl Iterator<Item = &'static str>) -> Vec<&'static str> {
    let tails = lines.filter_map(|line| Some(&line[line.find("Z\"")? + 1..]));
    tails.collect()
}

impl Form {
    /// Fifty lines a second. Returns how many it wrote.
    pub fn generate(&self, bytes: u64, path: &Path) -> Result<u64> {
        let (mut log, mut written, mut lines) = (BufWriter::new(File::create(path)?), 0, 0);
        let (mut time, head) = (date(2026, 3, 1).at(10, 0, 0, 0), self.head.concat());
        for tail in (self.tails)().iter().cycle() {
            if written >= bytes {
                break;
            }
            let line = format!("{}{tail}\n", time.strftime(&head));
            log.write_all(line.as_bytes())?;
            (written, lines) = (written + line.len() as u64, lines + 1);
            time += SignedDuration::from_micros(20_011);
        }
        log.flush()?;
        Ok(lines)
    }
}

/// A folder of pods, each with one log of 4 kB. Returns how many lines they hold.
pub fn pods(count: usize, folder: &Path) -> Result<u64> {
    let mut lines = 0;
    for pod in 0..count {
        let container = folder.join(format!("pods/tenant_web-{pod}_{pod:032x}/web"));
        std::fs::create_dir_all(&container)?;
        lines += FORMS[1].generate(4000, &container.join("0.log"))?;
    }
    Ok(lines)
}
