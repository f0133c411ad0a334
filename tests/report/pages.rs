//! Logs with a story, and their pages.

use std::sync::LazyLock;

use serde_json::Value;

use crate::binary::run;
use crate::logs::{APISERVER, block};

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

/// Markup in every field that reaches the page.
pub fn hostile() -> String {
    let head = format!(
        "\"Get\" resource:<b>\"pods,url:/api/v1/pods/{HOSTILE},user-agent:<i>\"'&amp;\u{202e}x/{HOSTILE},verb:GET"
    );
    let step = format!("---\"{HOSTILE}\" err:{HOSTILE} 600ms (12:00:00.600)");
    crash_loop(HOSTILE) + &block(1, &head, 0, 900, &[step])
}

pub const BLOCKS: i64 = 100_000;

/// The page of a log with a stall in every second. Block `n` takes `length(n)` ms.
pub static LONG: LazyLock<String> = LazyLock::new(|| {
    let one = |n: i64| {
        let head = format!(
            "\"Get\" url:/api/v1/pods/p{n},user-agent:client-{}/v1,verb:GET",
            n % 7
        );
        block(n, &head, n / 20 * 1000 + 900 - length(n), length(n), &[])
    };
    page(&["-"], (0..BLOCKS).map(one).collect::<String>())
});

pub fn length(block: i64) -> i64 {
    500 + block * 7919 % 397
}
