//! A follower on a node, its load and its back end. `KUBE_RETRACE_BINARY` measures another binary,
//! by its absolute path.

#[path = "../../tests/support/workload.rs"]
mod workload;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use workload::{APISERVER_FOLDER, MILLISECOND, SECOND, cri, etcd_record, request};

/// 2026-12-25 11:42:00 UTC, just after the example logs end.
const AFTER_BOOT: i64 = 1_798_198_920 * SECOND;
/// `/proc` counts CPU time in these, on every architecture that Kubernetes runs on.
const TICKS_A_SECOND: f64 = 100.0;

static IS_UP: AtomicBool = AtomicBool::new(true);
static HIGHEST_RECEIVED: AtomicU64 = AtomicU64::new(0);

pub struct Follower {
    pub child: Child,
    node: tempfile::TempDir,
    /// The moment and CPU seconds from which its use is counted.
    pub since: (Instant, f64),
}

impl Follower {
    /// On a node with 110 other pods. Each container of the control plane has five files, and has
    /// just booted.
    pub fn on_node(endpoint: &str) -> io::Result<Follower> {
        let node = tempfile::tempdir()?;
        for pod in 0..110 {
            let folder = node
                .path()
                .join(format!("pods/tenant_web-{pod}_{pod:032x}/web"));
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("0.log"), "a line\n")?;
        }
        for (container, example) in [
            ("kube-apiserver", "apiserver"),
            ("etcd", "etcd"),
            ("kube-scheduler", "scheduler"),
            ("kube-controller-manager", "controller-manager"),
        ] {
            let folder = APISERVER_FOLDER.replace("kube-apiserver", container);
            let folder = node.path().join(folder);
            fs::create_dir_all(&folder)?;
            for number in 1..=4 {
                let rotated = folder.join(format!("0.log.20260101-00000{number}"));
                fs::write(rotated, format!("file {number}\n"))?;
            }
            let boot = format!("examples/cluster-1.29/{example}.log");
            fs::copy(boot, folder.join("0.log"))?;
        }
        Follower::start(
            node,
            &["pods", "--checkpoint", "checkpoint", "--endpoint", endpoint],
        )
    }

    pub fn start(node: tempfile::TempDir, arguments: &[&str]) -> io::Result<Follower> {
        let built = env!("CARGO_BIN_EXE_kube-retrace").into();
        let child = Command::new(std::env::var_os("KUBE_RETRACE_BINARY").unwrap_or(built))
            .env_clear()
            .current_dir(node.path())
            .args(["follow", "--listen", "127.0.0.1:0"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let since = (Instant::now(), 0.0);
        Ok(Follower { child, node, since })
    }

    fn log(&self, component: &str) -> io::Result<File> {
        let folder = APISERVER_FOLDER.replace("kube-apiserver", component);
        let path = self.node.path().join(Path::new(&folder).join("0.log"));
        File::options().append(true).open(path)
    }

    /// Writes 1,000 blocks a second. Returns the longest that a block waited, in milliseconds.
    fn load(&self, seconds: u64, with_etcd: bool) -> io::Result<u64> {
        let (mut apiserver, mut etcd) = (self.log("kube-apiserver")?, self.log("etcd")?);
        let (began, mut longest_wait) = (Instant::now(), 0);
        HIGHEST_RECEIVED.store(0, Relaxed);
        for number in 0..seconds * 1000 {
            let end = AFTER_BOOT + number as i64 * MILLISECOND;
            if with_etcd {
                let (time, text) = etcd_record(end, number);
                etcd.write_all(cri(time, &text, usize::MAX).as_bytes())?;
            }
            apiserver.write_all(cri(end, &request(end, number), usize::MAX).as_bytes())?;
            longest_wait = longest_wait.max(number.saturating_sub(HIGHEST_RECEIVED.load(Relaxed)));
            if number % 10 == 0 {
                thread::sleep(Duration::from_millis(number).saturating_sub(began.elapsed()));
            }
        }
        Ok(longest_wait)
    }

    fn proc(&self, name: &str) -> io::Result<String> {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.id()))
    }

    pub fn cpu_seconds(&self) -> io::Result<f64> {
        let stat = self.proc("stat")?;
        let user_and_system = stat.split(' ').skip(13).take(2).flat_map(str::parse::<f64>);
        Ok(user_and_system.sum::<f64>() / TICKS_A_SECOND)
    }

    /// Peak resident MiB, and percent of a core.
    pub fn usage(&self) -> io::Result<(f64, f64)> {
        let status = self.proc("status")?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kib = peak.and_then(|peak| peak.split_whitespace().next()?.parse::<f64>().ok());
        let kib = kib.ok_or_else(|| io::Error::other("the follower has exited"))?;
        let busy = (self.cpu_seconds()? - self.since.1) / self.since.0.elapsed().as_secs_f64();
        Ok((kib / 1024.0, 100.0 * busy))
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// OTLP/HTTP with no decoding, so that the back end takes little of the machine.
fn serve(stream: TcpStream) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let (mut length, mut line) = (0, String::new());
        while line != "\r\n" {
            line.clear();
            if stream.read_line(&mut line)? == 0 {
                return Ok(());
            }
            if let Some(value) = line.strip_prefix("content-length:") {
                length = value.trim().parse().map_err(io::Error::other)?;
            }
        }
        let mut body = vec![0; length];
        stream.read_exact(&mut body)?;
        let status = if IS_UP.load(Relaxed) { 200 } else { 503 };
        if let Some(number) = last_number(&body).filter(|_| status == 200) {
            HIGHEST_RECEIVED.fetch_max(number, Relaxed);
        }
        let headers = "content-type: application/x-protobuf\r\ncontent-length: 0";
        let answer = format!("HTTP/1.1 {status} Status\r\n{headers}\r\n\r\n");
        stream.get_mut().write_all(answer.as_bytes())?;
    }
}

/// A request's number is the end of its audit id.
fn last_number(body: &[u8]) -> Option<u64> {
    let digits = &body[memchr::memmem::rfind(body, b"4490-92b0-0000")? + 10..];
    u64::from_str_radix(str::from_utf8(digits.get(..12)?).ok()?, 16).ok()
}

/// Serves on loopback until this program ends, and returns its endpoint.
pub fn back_end() -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let endpoint = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(|| serve(stream));
        }
    });
    Ok(endpoint)
}

pub type Case = (&'static str, fn(&str) -> io::Result<Follower>);

pub const UNDER_LOAD: [Case; 3] = [
    ("1,000 blocks a second", |endpoint| {
        let follower = Follower::on_node(endpoint)?;
        let wait = follower.load(30, false)?;
        eprintln!("(longest wait of a block: {wait} ms)");
        Ok(follower)
    }),
    ("the same, and an etcd record for each", |endpoint| {
        let follower = Follower::on_node(endpoint)?;
        follower.load(30, true)?;
        Ok(follower)
    }),
    ("back end down, then catching up", |endpoint| {
        IS_UP.store(false, Relaxed);
        let follower = Follower::on_node(endpoint)?;
        follower.load(30, false)?;
        IS_UP.store(true, Relaxed);
        while HIGHEST_RECEIVED.load(Relaxed) < 29_999 {
            follower.usage()?;
            thread::sleep(Duration::from_millis(100));
        }
        Ok(follower)
    }),
];
