//! What `show` says of a start-up.

use crate::binary::{EXAMPLE, items, run, summary};
use crate::startups::Logs;

#[track_caller]
fn show(args: &[&str], stdin: &str) -> String {
    let run = run(&[&["show", "--verbose"], args].concat(), stdin);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

fn sentences(path: &str, stdin: &str) -> Vec<String> {
    let summary = summary(&[path], stdin);
    let all = items(&summary["verdict"]).iter();
    all.filter(|finding| finding["topic"] == "startup")
        .map(|finding| finding["text"].as_str().unwrap().to_owned())
        .collect()
}

/// From its title to the next waterfall's.
fn waterfall(text: &str) -> &str {
    let rest = &text[text.find("Start-up at ").expect(text)..];
    rest.split("\nControl plane start at ").next().unwrap()
}

#[test]
fn it_opens_with_the_whole_and_not_with_the_control_plane() {
    let logs = Logs::healthy(3);
    let text = show(&[logs.path()], "");
    assert!(text.lines().next().unwrap().contains("32.9 s"), "{text}");
    assert!(!text.contains("Ready by"), "{text}");
    assert!(text.find("Start-up at").unwrap() < text.find("Control plane start at").unwrap());
    let said = sentences(logs.path(), "");
    let whole = "The start-up took 32.9 s, until all 4 nodes in the logs were Ready.";
    assert_eq!(said[0], whole);
    let longest = "Most of the start-up went to \"start controllers\" on cp-1 (11.0 s, 33%), ";
    assert!(said[1].starts_with(longest), "{said:?}");
    assert!(!said[1].contains("not logged"), "{said:?}");
}

#[test]
fn the_waterfall_of_400_nodes_fits_a_screen() {
    let text = show(&[Logs::healthy(399).path()], "");
    let waterfall = waterfall(&text);
    assert!(waterfall.lines().count() <= 24, "{waterfall}");
    let widest = waterfall.lines().map(|line| line.chars().count()).max();
    assert!(widest <= Some(80), "{waterfall}");
    let (_, nodes) = waterfall.split_once("Node, s from").unwrap();
    let slowest: Vec<_> = nodes.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(slowest, ["worker-399", "0.4", "27.5", "27.8", "33.3"]);
    let others = "and 396 more nodes: 396 Ready after 24.4 s to 33.3 s (median 33.1 s)";
    assert!(nodes.contains(others), "{nodes}");
}

#[test]
fn nodes_that_end_together_still_have_their_work() {
    let summary = summary(&[Logs::in_step(60).path()], "");
    let nodes = items(&summary["clusters"][0]["nodes"]);
    let with_work = nodes.iter().filter(|node| !items(&node["work"]).is_empty());
    assert_eq!((nodes.len(), with_work.count()), (60, 50));
}

#[test]
fn with_one_node_kept_a_stage_still_says_where_it_was() {
    let text = show(&[Logs::healthy(3).path(), "--node", "worker-1"], "");
    let waterfall = waterfall(&text);
    assert!(
        waterfall.contains("on cp-1") && waterfall.contains("on worker-3"),
        "{text}"
    );
}

#[test]
fn a_failure_says_who_failed_how_often_and_with_what_words() {
    let logs = Logs::crash_loop("no cgroup");
    let said = sentences(logs.path(), "");
    let failure = "kubelet on cp-1 failed 5 times, last with \"no cgroup\".";
    assert!(
        said[0].starts_with("The start-up failed after "),
        "{said:?}"
    );
    assert!(said[0].ends_with(failure), "{said:?}");
    assert!(waterfall(&show(&[logs.path()], "")).contains("cp-1 FAILED"));
}

#[test]
fn a_log_that_ends_early_claims_no_outcome() {
    let logs = Logs::cut_short();
    let said = sentences(logs.path(), "");
    assert!(said[0].contains("neither that it finished nor"), "{said:?}");
    assert!(said[0].ends_with("No line shows that node cp-1 was Ready."));
    assert!(said[1].ends_with("3.95 s (45%) is not logged."), "{said:?}");
    assert!(!show(&[logs.path()], "").contains("Started up"));
}

#[test]
fn checks_that_ran_side_by_side_are_not_added_up_or_drawn() {
    let output = "\
[control-plane-check] kube-controller-manager is healthy after 2.1s
[control-plane-check] kube-scheduler is healthy after 3.2s
[control-plane-check] kube-apiserver is healthy after 4.5s
Your Kubernetes control-plane has initialized successfully!
";
    let [said] = &sentences("-", output)[..] else {
        panic!("one sentence")
    };
    let checks = "kube-controller-manager after 2.10 s, kube-scheduler after 3.20 s and kube-apiserver after 4.50 s";
    assert!(
        said.contains("succeeded") && said.contains(checks),
        "{said}"
    );
    let text = show(&["-"], output);
    for invented in ["9.80 s", "Start-up at", "of log", "Trace blocks"] {
        assert!(!text.contains(invented), "{text}");
    }
    let failed = sentences("-", "error execution phase preflight: swap is on\n");
    assert!(failed[0].starts_with("The installer gave up with \"error execution phase preflight"));
}

#[test]
fn a_control_plane_alone_has_no_start_up() {
    assert!(sentences(EXAMPLE, "").is_empty());
    assert!(!show(&[EXAMPLE], "").contains("Start-up"));
}

#[test]
fn a_failures_last_words_are_said_once_above_the_figures() {
    let logs = Logs::crash_loop("nocgroup");
    let shown = show(&[logs.path()], "");
    let (top, _) = shown.split_once("Start-up at ").unwrap();
    assert_eq!(top.matches("nocgroup").count(), 1, "{shown}");
}
