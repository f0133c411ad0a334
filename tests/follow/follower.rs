//! A running `kube-retrace follow`, and the node that it runs on.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::otlp::{self, FlatSpan, Run, parse_lines};
use crate::workload::{SECOND, START, request};

pub const BINARY: &str = env!("CARGO_BIN_EXE_kube-retrace");
pub const LOG: &str = "logs/apiserver.log";

/// Long enough for any machine. It only ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

pub fn requests(numbers: Range<u64>) -> String {
    let one = |number| request(START + number as i64 * 2 * SECOND, number);
    numbers.map(one).collect()
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) -> File {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = File::options().create(true).append(true).open(path);
    let mut file = file.unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

pub fn exported(path: &Path) -> Vec<FlatSpan> {
    let arguments = ["--layout", "requests", "--output", "-"];
    parse_lines(
        &otlp::run(otlp::export(path).args(arguments))
            .succeeded()
            .stdout,
    )
}

/// A folder with `logs/` and a checkpoint.
pub struct Node(TempDir);

impl Node {
    pub fn new() -> Node {
        Node(tempfile::tempdir().unwrap())
    }

    pub fn with_log(text: &str) -> Node {
        let node = Node::new();
        node.write(text);
        node
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Dated back by the time for which a follower would hold it.
    pub fn write(&self, text: &str) {
        let earlier = SystemTime::now() - Duration::from_secs(2);
        append(&self.path(LOG), text).set_modified(earlier).unwrap();
    }

    pub fn expected(&self) -> Vec<FlatSpan> {
        exported(&self.path("logs"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.env_clear().current_dir(self.0.path());
        command.args(["follow", "logs", "--checkpoint", "checkpoint"]);
        command
    }

    pub fn follow(&self, endpoint: &str) -> Follower {
        let arguments = ["--endpoint", endpoint, "--drain-for", "100s"];
        Follower::start(self.command().args(arguments))
    }
}

/// Killed when dropped.
pub struct Follower {
    child: Child,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
}

impl Follower {
    pub fn start(command: &mut Command) -> Follower {
        command.args(["--listen", "127.0.0.1:0", "--log-format", "json"]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let log = Arc::new(Mutex::new(String::new()));
        let written = log.clone();
        let log_reader = Some(thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                eprintln!("{line}");
                *written.lock().unwrap() += &(line + "\n");
            }
        }));
        Follower {
            child,
            log,
            log_reader,
        }
    }

    /// Waits for the first event of its own log whose message has these words.
    #[track_caller]
    pub fn event(&self, words: &str) -> serde_json::Value {
        let find = || {
            let log = self.log.lock().unwrap();
            let mut events = (log.lines()).map(|line| line.parse::<serde_json::Value>().unwrap());
            events.find(|event| event["message"].as_str().unwrap().contains(words))
        };
        wait_until(words, || find().is_some());
        find().unwrap()
    }

    /// The whole answer, with its status line.
    pub fn get(&self, path: &str) -> String {
        let serving = self.event("serving");
        let mut stream = TcpStream::connect(serving["address"].as_str().unwrap()).unwrap();
        let request = format!("GET {path} HTTP/1.1\r\nHost: follower\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        let (metrics, start) = (self.get("/metrics"), format!("kube_retrace_{name} "));
        let value = metrics.lines().find_map(|line| line.strip_prefix(&start));
        let value = value.unwrap_or_else(|| panic!("no {name} in:\n{metrics}"));
        value.parse().unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, metric: &str, least: usize) {
        wait_until(metric, || self.metric(metric) >= least as f64);
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn signal(&self) {
        self.event("started");
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub fn terminate(self) -> Run {
        self.signal();
        self.exit()
    }

    pub fn exit(mut self) -> Run {
        wait_until("the exit", || !self.is_running());
        self.log_reader.take().unwrap().join().unwrap();
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: String::new(),
            stderr: self.log.lock().unwrap().clone(),
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        // It may have exited already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
