//! Many runs at once.

use tempfile::TempDir;

use crate::harness::{APISERVER, ETCD, Spans, assert_says, run};

/// Runs that all hold the same logs, so that nothing but their names keeps them apart.
fn fleet(runs: usize) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for run in 0..runs {
        let run = folder.path().join(format!("run-{run}"));
        std::fs::create_dir(&run).unwrap();
        std::fs::write(run.join("apiserver.log"), APISERVER).unwrap();
        std::fs::write(run.join("etcd.log"), ETCD).unwrap();
    }
    folder
}

#[test]
fn the_shards_together_give_exactly_the_spans_of_one_run() {
    let fleet = fleet(9);
    let folder = fleet.path().to_str().unwrap();
    let whole = Spans::of_paths(&["--runs-in", folder]);
    assert_eq!(whole.of_kind("bootstrap").len(), 9);
    let shards = (0..4)
        .map(|index| Spans::of_paths(&["--runs-in", folder, "--shard", &format!("{index}/4")]).all);
    let mut together: Vec<_> = shards.flatten().collect();
    together.sort_by(|a, b| (a.start, &a.id).cmp(&(b.start, &b.id)));
    assert!(together == whole.all);
}

#[test]
fn separate_runs_are_named_and_never_joined() {
    let (apiserver, etcd) = (
        "examples/cluster-1.29/apiserver.log",
        "examples/cluster-1.29/etcd.log",
    );
    let spans = Spans::of_paths(&["--separate", &format!("./{apiserver}"), etcd, etcd]);
    assert_eq!(spans.of_kind("bootstrap").len(), 2);
    for span in &spans.all {
        assert_eq!(
            span.resource["retrace.run"],
            if span.service() == "etcd" {
                etcd
            } else {
                apiserver
            }
        );
        assert_eq!(span.get("retrace.join"), "");
    }
}

#[test]
fn a_bad_run_fails_the_command_and_stops_no_other() {
    let fleet = fleet(2);
    std::fs::write(fleet.path().join("run-0.tar.gz"), b"\x1f\x8b broken").unwrap();
    let folder = fleet.path().to_str().unwrap();
    let exported = run(&["export", "--output", "-", "--runs-in", folder], "");
    assert_eq!(exported.code, 1);
    assert_says(&exported.stderr, "run-0.tar.gz");
    assert_eq!(Spans::read(exported).of_kind("bootstrap").len(), 2);

    let shown = run(&["--format", "json", "--runs-in", folder], "").stdout;
    let inputs = shown
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["inputs"][0].clone());
    assert_eq!(
        inputs.collect::<Vec<_>>(),
        [format!("{folder}/run-0"), format!("{folder}/run-1")]
    );
}

#[test]
fn a_report_keeps_the_order_of_its_runs_past_a_bad_one() {
    let fleet = fleet(5);
    std::fs::write(fleet.path().join("run-1.tar.gz"), b"\x1f\x8b broken").unwrap();
    let folder = fleet.path().to_str().unwrap();
    let report = run(&["report", "--output", "-", "--runs-in", folder], "");
    assert_eq!(report.code, 1);
    assert!(report.stdout.contains("run-1.tar.gz"));
    let place = |run| report.stdout.find(&format!("run-{run}/")).unwrap();
    assert!((0..5).map(place).is_sorted());
}

#[test]
fn a_folder_with_no_runs_is_an_error_and_a_report_names_the_runs_it_lacks() {
    let empty = fleet(0);
    assert_eq!(
        run(&["--runs-in", empty.path().to_str().unwrap()], "").code,
        1
    );
    let report = run(
        &[
            "report",
            "--output",
            "-",
            "--separate",
            crate::harness::EXAMPLE,
            "<absent>.log",
        ],
        "",
    );
    assert!(
        report
            .stdout
            .contains("could be read:</strong> &#60;absent&#62;.log")
    );
}
