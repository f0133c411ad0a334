//! The views say what the logs and the JSON say.

use std::io::Cursor;
use std::time::Duration;

use kube_retrace::Summary;
use kube_retrace::view::Outcome;

use crate::{APISERVER, EXAMPLE, replay};

fn summary_of(name: &str, text: String) -> Summary {
    let none = replay(&[]);
    none.reading()
        .reader(name, Cursor::new(text))
        .summary()
        .unwrap()
}

#[test]
fn the_boots_of_the_example_add_up_and_cite_their_lines() {
    let summary = replay(&[EXAMPLE]).summary().unwrap();
    assert_eq!(summary.bootstrap_count(), 1);
    let bootstrap = summary.bootstraps().next().unwrap();
    assert_eq!(bootstrap.time_to_ready.unwrap().as_millis() / 100, 73);
    assert_eq!(bootstrap.boots.len(), 4);
    let mut boots = bootstrap.boots.iter();
    let boot = boots
        .find(|boot| boot.component == "kube-apiserver")
        .unwrap();
    assert_eq!((boot.outcome, boot.error), (Outcome::Ready, None));
    assert!(boot.version.unwrap().starts_with("v1.29"));
    let phases: Duration = boot.phases.iter().map(|phase| phase.duration).sum();
    assert_eq!(phases, boot.duration);

    let line = boot.first_line.unwrap().line as usize;
    let stamp = jiff::Timestamp::try_from(boot.start).unwrap();
    let cited = APISERVER.lines().nth(line - 1).unwrap();
    assert!(
        cited.contains(&stamp.strftime("%m%d %T%.6f").to_string()),
        "{cited}"
    );
}

#[test]
fn stalls_and_citations_are_those_of_the_json_whatever_the_file_is_called() {
    let flattened = APISERVER.replace('\n', " ");
    for (text, is_flattened) in [(APISERVER.to_owned(), false), (flattened, true)] {
        let name = "C:/odd:7 (record 2)";
        let summary = summary_of(name, text);
        let json: serde_json::Value = summary.to_json().parse().unwrap();
        assert_eq!(summary.stall_count(), 2);
        assert_eq!(summary.stalls().count(), 2);
        for (stall, json) in summary.stalls().zip(json["stalls"].as_array().unwrap()) {
            assert_eq!(
                json["duration_ms"],
                stall.duration.as_micros() as f64 / 1000.0
            );
            assert_eq!(json["blocks"], stall.blocks);
            let citation = stall.citation.unwrap();
            assert_eq!(json["line"], citation.to_string());
            assert_eq!((citation.file, citation.record > 1), (name, is_flattened));
        }
    }
}

#[test]
fn a_failed_boot_differs_from_one_whose_end_is_not_in_the_log() {
    let begun = "I0102 03:04:05.000000       1 server.go:148] Version: v1.29.0\n\
        I0102 03:04:05.500000       1 plugins.go:157] Loaded 12 mutating admission controller(s)\n";
    let fatal = "F0102 03:04:07.000000       1 instance.go:290] Error creating leases: timeout\n";
    for (ending, outcome) in [("", Outcome::Unknown), (fatal, Outcome::Failed)] {
        let summary = summary_of("kube-apiserver.log", format!("{begun}{ending}"));
        let bootstrap = summary.bootstraps().next().unwrap();
        assert_eq!(
            (bootstrap.outcome, bootstrap.time_to_ready),
            (outcome, None)
        );
        assert_eq!(bootstrap.boots[0].error.is_some(), !ending.is_empty());
    }
}

#[test]
fn a_cut_block_is_damage_and_is_cited() {
    let before_end = APISERVER
        .split_inclusive('\n')
        .take_while(|line| !line.ends_with("END\n"));
    let summary = summary_of("cut.log", before_end.collect());
    assert!(summary.has_damage());
    let problem = &summary.accounts().problems[0];
    assert_eq!((problem.code, problem.count), ("cut_block", 1));
    assert_eq!(problem.citations[0].file, "cut.log");
}

#[test]
fn a_start_up_has_its_critical_path_and_its_nodes() {
    let logs = crate::startups::Logs::healthy(1);
    let summary = replay(&[logs.path()]).summary().unwrap();
    let startup = summary.startups().next().unwrap();
    assert_eq!((startup.outcome, startup.error), (Outcome::Ready, None));
    assert_eq!(startup.time_to_ready, Some(Duration::from_millis(32_901)));
    let stages = startup.critical_path.iter().map(|stage| stage.duration);
    assert_eq!(stages.sum::<Duration>(), startup.duration);
    let mut nodes = startup.nodes.iter();
    let worker = nodes.find(|node| node.name == "worker-1").unwrap();
    let last = worker.milestones.last().unwrap();
    assert_eq!((last.name, last.citation), ("node_ready", startup.citation));
    assert_eq!(last.time, startup.start + startup.duration);

    let logs = crate::startups::Logs::crash_loop("no cgroup");
    let summary = replay(&[logs.path()]).summary().unwrap();
    let startup = summary.startups().next().unwrap();
    assert_eq!(startup.error, Some("no cgroup"));
    assert_eq!(replay(&[EXAMPLE]).summary().unwrap().startups().count(), 0);
}
