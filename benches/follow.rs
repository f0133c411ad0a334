//! Memory and CPU time of `follow`, from `/proc`: `cargo bench --bench follow [-- WORD]`.
//!
//! A word selects the cases whose name has it. The exit status says whether the targets are met.

#[path = "support/follower.rs"]
mod follower;

use std::io::{self, Read};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use follower::{Case, Follower, UNDER_LOAD};

const TARGET_MIB: f64 = 32.0;
const TARGET_IDLE_PERCENT: f64 = 0.3;

const IDLE: Case = ("idle", |endpoint| {
    let mut follower = Follower::on_node(endpoint)?;
    thread::sleep(Duration::from_secs(3));
    follower.since = (Instant::now(), follower.cpu_seconds()?);
    thread::sleep(Duration::from_secs(30));
    Ok(follower)
});

const LONG_LINE: Case = ("a line of 1 GiB", |endpoint| {
    let mut follower = Follower::start(tempfile::tempdir()?, &["-", "--endpoint", endpoint])?;
    if let Some(input) = &mut follower.child.stdin {
        io::copy(&mut io::repeat(b'x').take(1 << 30), input)?;
    }
    Ok(follower)
});

fn main() -> io::Result<ExitCode> {
    let endpoint = follower::back_end()?;
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let mut code = ExitCode::SUCCESS;
    for (name, case) in [IDLE].into_iter().chain(UNDER_LOAD).chain([LONG_LINE]) {
        if word.as_ref().is_some_and(|word| !name.contains(word)) {
            continue;
        }
        let (mib, percent) = case(&endpoint)?.usage()?;
        let is_met = mib <= TARGET_MIB && (name != "idle" || percent < TARGET_IDLE_PERCENT);
        let verdict = if is_met { "" } else { "  MISSED" };
        println!("{name:40} {mib:5.1} MiB at most {percent:6.2}% of a core{verdict}");
        if !is_met {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
