//! Logs with a story, and their pages.

use std::sync::LazyLock;

use serde_json::Value;

use crate::binary::run;
use crate::logs::{APISERVER, block, klog};
use crate::startups::Logs;
use crate::startups::cluster::{Journal, bundle};

pub const HOSTILE: &str = "</script><script>alert(1)</script><img/src=x/onerror=alert(2)><!--";

#[track_caller]
pub fn page(args: &[&str], stdin: impl AsRef<[u8]>) -> String {
    let run = run(&[&["report", "--output", "-"], args].concat(), stdin);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

/// The text of the first element that begins with `opening`.
#[track_caller]
pub fn inside<'a>(page: &'a str, opening: &str) -> &'a str {
    let (_, rest) = page.split_once(opening).expect(opening);
    rest.split_once("</").unwrap().0
}

/// What the script is given.
pub fn data(page: &str) -> Value {
    serde_json::from_str(inside(page, r#"<script type="application/json">"#)).unwrap()
}

/// Those of the operations that come without their spans.
pub fn rows(data: &Value) -> Vec<Value> {
    use base64::Engine;
    let packed = base64::engine::general_purpose::STANDARD.decode(data["rows"].as_str().unwrap());
    serde_json::from_reader(flate2::read::ZlibDecoder::new(&packed.unwrap()[..])).unwrap()
}

/// An apiserver that dies twice with these words.
pub fn crash_loop(words: &str) -> String {
    let attempt = |minute| {
        let start = APISERVER
            .lines()
            .find(|line| line.contains("external host was not specified"))
            .unwrap();
        let (_, message) = start.split_once("] ").unwrap();
        format!(
            "I0302 11:{minute}:00.000000 {minute} options.go:1] {message}\n\
             I0302 11:{minute}:00.300000 {minute} instance.go:1] Using reconciler: lease\n\
             F0302 11:{minute}:20.300000 {minute} instance.go:2] {words}\n"
        )
    };
    attempt(58) + &attempt(59)
}

/// The example's apiserver with nothing slow. A call to a webhook still fails.
pub fn calm() -> String {
    let lines = APISERVER.split_inclusive('\n');
    lines.filter(|line| !line.contains("Trace[")).collect()
}

/// Two nodes with only their runtime's log. DNS runs on one, and nothing shows that the other is Ready.
pub fn half_ready() -> Logs {
    let mut nodes = ["cp-1", "worker-1"].map(Journal::new);
    for node in &mut nodes {
        node.containerd(100, "starting containerd version=v1.7.15");
        node.containerd(150, "containerd successfully booted in 0.05s");
    }
    nodes[0].pod(25_000, "kube-system/coredns-7db6d8ff4d-b5pbp", "coredns", 0);
    Logs::of(bundle(&nodes))
}

/// Markup in every field that reaches the page.
pub fn hostile() -> String {
    let head = format!(
        "\"Get\" resource:<b>\"pods,url:/api/v1/pods/{HOSTILE},user-agent:<i>\"'&amp;\u{202e}x/{HOSTILE},verb:GET"
    );
    let step = format!("---\"{HOSTILE}\" err:{HOSTILE} 600ms (12:00:00.600)");
    crash_loop(HOSTILE) + &block(1, &head, 0, 900, &[step])
}

/// A stall of one request from each of 42 clients, and a second request from the first 30.
pub fn many_clients() -> String {
    let one = |n: i64| {
        let head = format!(
            "\"Get\" url:/api/v1/nodes/n{n},user-agent:client-{}/v1,verb:GET",
            n % 42
        );
        block(n, &head, if n < 42 { 0 } else { n * 1000 }, 600 + n, &[])
    };
    (0..72).map(one).collect()
}

/// A stall in every second. Block `n` takes `length(n)` ms, and has the fields of a real one.
pub fn long_log(blocks: i64) -> String {
    let one = |n: i64| {
        let mut random = fastrand::Rng::with_seed(n as u64);
        let hex = format!("{:032x}", random.u128(..));
        let id = [
            &hex[..8],
            &hex[8..12],
            &hex[12..16],
            &hex[16..20],
            &hex[20..],
        ]
        .join("-");
        let head = format!(
            "\"Get\" audit-id:{id},client:192.0.2.{},url:/api/v1/namespaces/team-{}/pods/web-{n}-{:05x},user-agent:client-{}/v1,verb:GET",
            n % 200,
            n % 50,
            random.u32(..1 << 20),
            n % 7
        );
        let (number, start) = (random.i64(0..1 << 31), n / 20 * 1000 + 900 - length(n));
        block(number, &head, start, length(n), &[])
    };
    (0..blocks).map(one).collect()
}

pub const BLOCKS: i64 = 4000;

/// Shared with so many other clusters that it has no room for all its operations.
pub static LONG: LazyLock<String> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let others: Vec<String> = (1..40)
        .map(|n| folder.path().join(format!("{n}.log")).display().to_string())
        .inspect(|path| std::fs::write(path, klog(0, "nothing of note")).unwrap())
        .collect();
    let mut args = vec!["--separate", "-"];
    args.extend(others.iter().map(String::as_str));
    page(&args, long_log(BLOCKS))
});

pub fn length(block: i64) -> i64 {
    500 + block * 7919 % 397
}

/// The example's apiserver, where `kind export logs` would put it.
pub fn page_of_a_pod() -> String {
    let folder = tempfile::tempdir().unwrap();
    let pod = "node-7/pods/kube-system_kube-apiserver-first_925f0ba72eb5527596f62707d8475f00/kube-apiserver";
    let container = folder.path().join(pod);
    std::fs::create_dir_all(&container).unwrap();
    std::fs::write(container.join("0.log"), APISERVER).unwrap();
    page(&[folder.path().to_str().unwrap()], "")
}
