//! The example logs, and lines made to order.

pub const APISERVER: &str = include_str!("../../examples/cluster-1.29/apiserver.log");
pub const ETCD: &str = include_str!("../../examples/cluster-1.29/etcd.log");

/// `12:00:00.000` plus some milliseconds, on 2 March 2026.
pub fn clock(ms: i64) -> String {
    let time = jiff::civil::time(12, 0, 0, 0) + jiff::SignedDuration::from_millis(ms);
    format!("{time:.3}")
}

pub fn klog(ms: i64, message: &str) -> String {
    format!("I0302 {}000       1 file.go:1] {message}\n", clock(ms))
}

/// A block of today's form. `inner` are its lines without their prefix.
pub fn block(number: i64, head: &str, start: i64, length: i64, inner: &[String]) -> String {
    let header = format!(
        "Trace[{number}]: {head} (02-Mar-2026 {}) (total time: {length}ms):",
        clock(start)
    );
    let end = format!("[{length}ms] [{length}ms] END");
    let lines = inner
        .iter()
        .chain([&end])
        .map(|line| format!("Trace[{number}]: {line}\n"));
    klog(start + length, &header) + &lines.collect::<String>()
}

pub fn get(number: i64, url: &str, start: i64, length: i64) -> String {
    block(
        number,
        &format!("\"Get\" url:{url},user-agent:kubectl/v1.30,verb:GET"),
        start,
        length,
        &[],
    )
}
