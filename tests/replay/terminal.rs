//! One screen: its size, its colours, and what it leaves to `--verbose`.

use assert_cmd::Command;
use textwrap::core::display_width;

use crate::harness::{EXAMPLE, assert_says, run, shared, summary};

const FAILED: &str = "examples/disk-full-1.34";

/// Both streams, as they share a screen.
fn shown(variables: &[(&str, &str)], args: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kube-retrace"));
    let output = command
        .env_clear()
        .envs(variables.iter().copied())
        .args(args)
        .output()
        .unwrap();
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

#[track_caller]
fn assert_fits(text: &str, columns: usize, rows: usize) {
    assert!(
        text.lines().all(|line| display_width(line) <= columns) && text.lines().count() <= rows,
        "{text}"
    );
}

#[test]
fn every_real_log_fits_one_screen() {
    let mut seen = 0;
    for folder in ["corpus", "clusters", "startups", "lab/captures"] {
        let Some(folder) = shared(folder) else { return };
        let inputs = std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        for input in inputs.filter(|path| path.is_dir()) {
            let text = shown(&[("COLUMNS", "80")], &[input.to_str().unwrap()]);
            assert_fits(&text, 80, 40);
            assert!(text.ends_with("add --verbose.\n"), "{text}");
            seen += 1;
        }
    }
    assert!(seen >= 38, "{seen}");
}

#[test]
fn the_long_views_fit_any_width() {
    let runs = [
        "compare",
        "examples/kubeadm-1.34",
        "examples/slow-pull-1.34",
        FAILED,
    ];
    for columns in [50, 80] {
        for args in [&["--verbose", "examples/audit-1.31", FAILED][..], &runs] {
            assert_fits(
                &shown(&[("COLUMNS", &columns.to_string())], args),
                columns,
                usize::MAX,
            );
        }
    }
    assert!(
        shown(&[("COLUMNS", "160")], &[EXAMPLE])
            .lines()
            .any(|line| display_width(line) > 100)
    );
}

#[test]
fn a_failure_is_told_once_with_its_cause_and_one_chart() {
    let text = shown(&[], &[FAILED]);
    insta::assert_snapshot!(text);
    assert_eq!(text.matches("no space left on device").count(), 1);
}

#[test]
fn colour_is_only_for_those_who_ask_or_have_a_terminal() {
    let (plain, forced) = (shown(&[], &[FAILED]), ("CLICOLOR_FORCE", "1"));
    let coloured = shown(&[forced], &[FAILED]);
    assert!(!plain.contains('\x1b') && coloured.contains("\x1b[31m"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(shown(&[forced, ("NO_COLOR", "1")], &[FAILED]), plain);
}

#[test]
fn a_short_citation_is_a_pattern_for_its_one_file() {
    let Some(folder) = shared("clusters/kind-1.30-four-nodes") else {
        return;
    };
    let text = shown(&[], &[folder.to_str().unwrap()]);
    let cited = text
        .split(['[', ']'])
        .find(|part| part.starts_with("logs/") && part.contains('*'))
        .unwrap();
    let (pattern, line) = cited.split_once(':').unwrap();
    let files = Vec::from_iter(glob::glob(folder.join(pattern).to_str().unwrap()).unwrap());
    let [Ok(file)] = &files[..] else {
        panic!("{files:?}")
    };
    let log = std::fs::read_to_string(file).unwrap();
    assert!(cited.len() <= 60 && log.lines().count() >= line.parse().unwrap());
}

#[test]
fn a_long_quote_keeps_its_match_and_its_end() {
    let text = shown(&[], &["examples/no-etcd-1.34"]);
    assert_says(&text, "createTransport failed to connect");
    assert_says(&text, "connection refused");
}

#[test]
fn markdown_keeps_a_logs_words_inside_its_block() {
    let log = "F0302 10:00:00.000000 1 server.go:1] no ```` such @user\n";
    let text = run(&["show", "--format", "markdown", "-"], log).stdout;
    let parts = Vec::from_iter(text.split("`````"));
    let [title, block, "\n\n"] = parts[..] else {
        panic!("{text}")
    };
    assert!(
        title.starts_with("**kube-retrace ")
            && block.contains("@user")
            && block.contains("Note: The log names no year"),
        "{text}"
    );
}

#[test]
fn a_length_of_time_counts_back_from_the_end_and_a_quiet_window_points_to_a_stall() {
    let kept = summary(&["--since", "2s", EXAMPLE], "");
    let [start, end] = [&kept["filter"]["start"], &kept["end"]]
        .map(|time| crate::harness::nanos(time.as_str().unwrap()));
    assert_eq!(end - start, 2_000_000_000);
    assert_says(
        &shown(&[], &["--since", "2s", EXAMPLE]),
        "the nearest, of 2.74 s, is at 2026-12-25 11:41:40 UTC",
    );
}

#[test]
fn a_mistyped_command_gets_the_right_one_and_a_missing_file_does_not() {
    let typed = run(&["shwo", EXAMPLE], "");
    assert!(
        typed.code == 2 && typed.stderr.contains("'show'"),
        "{}",
        typed.stderr
    );
    assert_says(&run(&["logs"], "").stderr, "cannot read logs");
}

#[test]
fn k3s_gets_its_own_commands_though_rke2_writes_the_same_lines() {
    let Some(folder) = shared("clusters/k3s-1.31-failed-restart-loop") else {
        return;
    };
    assert_says(
        &shown(&[], &[folder.to_str().unwrap()]),
        "k3s server --cluster-reset",
    );
}

#[test]
fn the_screen_keeps_what_would_mislead_if_it_were_left_out() {
    for (case, said, unsaid) in [
        (
            "causes/etcd-data-corrupt",
            "which loses later writes",
            "restore…",
        ),
        ("causes/disk-full", "is not seen to come back", " ready"),
        (
            "evidence/crash-loop-then-reboot",
            "came up in 20.0 s",
            "This was the last",
        ),
        (
            "startups/minikube-1.33-slow/logs",
            "InvalidImageName",
            "Stalls, in",
        ),
        (
            "startups/k3s-1.32-first-boot/logs",
            "4 stalls",
            "17:29:24 UTC: Requests",
        ),
        (
            "startups/kubeadm-1.27-rootless-pulls",
            "subnet.env: no such file",
            "subnet.en…",
        ),
    ] {
        let Some(case) = shared(case) else { return };
        let text = shown(&[], &[case.to_str().unwrap()]);
        assert_says(&text, said);
        assert!(!text.contains(unsaid), "{text}");
    }
}
