//! What a person reads.

use crate::harness::{EXAMPLE, Spans, block, clock, klog, run, summary};

#[test]
fn the_example_reads_as_it_should() {
    let run = run(&["--verbose", EXAMPLE], "");
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn the_json_follows_its_schema() {
    let schema = protox::compile(["summary.proto"], ["proto"]).unwrap();
    let messages = &schema.file[0].message_type;
    fn check(
        value: &serde_json::Value,
        name: &str,
        messages: &[protox::prost_reflect::prost_types::DescriptorProto],
    ) {
        let fields = &messages
            .iter()
            .find(|message| name.ends_with(&format!(".{}", message.name())))
            .unwrap()
            .field;
        assert_eq!(value.as_object().unwrap().len(), fields.len(), "{name}");
        for field in fields {
            let own = value.get(field.name()).unwrap();
            let inner = own
                .as_array()
                .map_or(std::slice::from_ref(own), Vec::as_slice);
            inner
                .iter()
                .filter(|inner| inner.is_object())
                .for_each(|inner| check(inner, field.type_name(), messages));
        }
    }
    let summary = summary(&[EXAMPLE], "");
    check(&summary, ".Summary", messages);
    assert_eq!(
        (&summary["format_version"], &summary["totals"]["blocks"]),
        (&1.into(), &37.into())
    );
}

#[test]
fn a_log_with_no_blocks_says_why_there_may_be_none() {
    let log =
        klog(0, "external host was not specified, using 192.0.2.1") + &klog(1, "Version: v1.33.0");
    let shown = run(&["-"], &log)
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert!(shown.contains("--v=2 or --vmodule=trace=2"), "{shown}");
    assert!(
        Spans::of_text(&log)
            .stderr
            .contains("--v=2 or --vmodule=trace=2")
    );
}

#[test]
fn log_text_cannot_act_on_the_terminal() {
    let step = format!(
        "---\"a\\u001b[2Jb\" err:c\u{9b}2J\u{7}d 500ms ({})",
        clock(550)
    );
    let shown = run(
        &["-"],
        block(
            1,
            "\"Get\" url:/api/v1/nodes/a,user-agent:\u{202e}x\ry/1,verb:GET",
            0,
            600,
            &[step],
        ),
    )
    .stdout;
    assert!(shown.contains(r"a\u{1b}[2Jb"), "{shown}");
    assert!(
        !shown.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
        "{shown}"
    );
}

#[test]
fn export_ends_with_what_it_wrote_and_where_to_look() {
    let spans = Spans::of_paths(&["--ui", "http://127.0.0.1:16686/", EXAMPLE]);
    assert!(
        spans
            .stderr
            .contains(&format!("Wrote {} spans in 2 traces", spans.all.len())),
        "{}",
        spans.stderr
    );
    assert!(
        spans
            .stderr
            .contains("from 2026-12-25 11:41:24 UTC to 2026-12-25 11:41:52 UTC")
    );
    assert!(spans.stderr.contains(&format!(
        "http://127.0.0.1:16686/trace/{}",
        spans.named("bootstrap").trace
    )));
}

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(&["man", folder.path().to_str().unwrap()], "").code, 0);
    let (help, script) = (
        run(&["--help"], "").stdout,
        run(&["completions", "bash"], "").stdout,
    );
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() >= 4, "{help}");
    for command in commands {
        assert!(
            run(&[command, "--help"], "").stdout.contains("Examples:"),
            "{command}"
        );
        assert!(
            folder
                .path()
                .join(format!("kube-retrace-{command}.1"))
                .exists(),
            "{command}"
        );
        if cfg!(target_os = "linux") {
            assert_eq!(completed(&script, command, "--hel"), "--help", "{command}");
        }
    }
}

/// What bash offers after `kube-retrace COMMAND BEGUN`.
fn completed(script: &str, command: &str, begun: &str) -> String {
    let typing = format!(
        "COMP_WORDS=(kube-retrace {command} {begun}); COMP_CWORD=2
        _kube__retrace kube-retrace {begun} {command}; printf %s \"${{COMPREPLY[*]}}\""
    );
    let mut bash = assert_cmd::Command::new("bash");
    let output = bash.write_stdin(format!("{script}\n{typing}\n")).unwrap();
    String::from_utf8(output.stdout).unwrap()
}
