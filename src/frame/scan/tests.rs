use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

const KLOG: &str = "I0102 15:04:05.000000    1234 trace.go:56] ";
const PARTS: [&str; 14] = [
    KLOG,
    "Trace[12]:",
    "Trace[]:",
    "Trace[1234567890123456789]:",
    " \"Get\" user-agent:",
    " (total time: 5ms):",
    " [1.5s] [1.5s] END",
    r#"{"level":"info"}"#,
    "{",
    "key=\"",
    "\"",
    "! ",
    "7]",
    "µ",
];

fn describe(frame: &Frame<'_>) -> String {
    match frame {
        Frame::Klog {
            header,
            message,
            written,
        } => format!("{:?}", (header, message, written)),
        Frame::Trace {
            number,
            text,
            header,
            written,
        } => format!("{:?}", (number, text, header, written)),
        _ => "something else".to_owned(),
    }
}

#[test]
fn the_usual_lines_are_lone_records() {
    for line in [
        &format!("{KLOG}ready"),
        &format!("{KLOG}Trace[1]: \"Get\""),
        "Trace[1]: [1s] [1s] END",
    ] {
        assert!(lone_record(line).is_some(), "{line}");
    }
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn a_lone_record_is_all_that_a_scan_finds(
        first in prop::sample::select(&PARTS[..4]),
        rest in prop::collection::vec(prop::sample::select(&PARTS[..]), 0..5),
    ) {
        let line = first.to_owned() + &rest.concat();
        if let Some(lone) = lone_record(&line) {
            let mut all = Vec::new();
            scan(&line, false, &mut |prefix, found| match found {
                Found::Frame(frame) => all.push(prefix.to_owned() + &describe(&frame)),
                _ => all.push("a value".to_owned()),
            });
            assert_eq!(all, [describe(&lone)]);
        }
    }
}
