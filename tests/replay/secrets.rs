//! No output holds a secret, wherever in the logs it stands.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::harness::{EXAMPLE, answers, run, summary};

/// Every form holds it, and no fixture does.
const SECRET: &str = "zq7planted";
const FORMS: [&str; 10] = [
    "https://alice:zq7planted@proxy.example.com:3128",
    "https://hooks.svc/check?timeout=10s&code=zq7planted",
    "--oidc-client-secret=zq7planted",
    "--token zq7planted",
    "DB_PASSWORD=zq7planted",
    "Authorization: Bearer zq7planted",
    "abcdef.zq7planted012345",
    "eyJhbGciOiJSUzI1NiJ9.zq7planted.c2ln",
    "-----BEGIN PRIVATE KEY----- zq7planted -----END PRIVATE KEY-----",
    "&Container{Name:a,Env:[]EnvVar{EnvVar{Name:A,Value:zq7planted,},},}",
];

#[test]
fn no_shared_case_leaks() {
    answers("secrets");
}

#[test]
fn a_secret_in_any_quoted_line_reaches_no_output() {
    let mut random = fastrand::Rng::with_seed(22);
    let mut redacted = 0;
    for fixture in fixtures() {
        let scratch = tempfile::tempdir().unwrap();
        let logs = scratch.path().join("logs");
        copy(&fixture, &logs);
        plant(&logs, &mut random);
        let outputs = outputs(&logs);
        redacted += usize::from(outputs.values().any(|output| output.contains("[redacted]")));
        for (name, output) in &outputs {
            let leak = output
                .find(SECRET)
                .map(|at| &output[output.floor_char_boundary(at.saturating_sub(200))..at]);
            assert_eq!(leak, None, "in the {name} of {fixture:?}");
        }
        let folder = scratch.path().to_str().unwrap();
        assert!(
            !outputs["summary"].contains(folder),
            "{}",
            outputs["summary"]
        );
    }
    assert!(
        redacted >= 50,
        "only {redacted} fixtures had a secret where it is kept"
    );
}

#[test]
fn a_saved_summary_names_its_inputs_by_the_ends_of_their_paths() {
    let scratch = tempfile::tempdir().unwrap();
    let paths = ["a/logs", "b/logs", "c/missing.log"].map(|name| scratch.path().join(name));
    paths[..2]
        .iter()
        .for_each(|path| copy(Path::new(EXAMPLE), path));
    let paths = paths.each_ref().map(|path| path.to_str().unwrap());
    let saved = run(&[&["show", "--format", "json"], &paths[..]].concat(), "").stdout;
    let saved: serde_json::Value = saved.parse().unwrap();
    assert_eq!(
        saved["inputs"],
        serde_json::json!(["a/logs", "b/logs", "missing.log"])
    );
    assert!(
        saved["failures"][0]
            .as_str()
            .unwrap()
            .starts_with("cannot read missing.log: ")
    );
    assert_eq!(
        saved["bootstraps"][0]["boots"][0]["first_line"],
        "a/logs/etcd.log:1"
    );
}

#[test]
fn a_body_that_quotes_a_log_is_not_read_as_one() {
    let line =
        "F0302 10:00:01.100000       1 main.go:40] cannot open zq7planted: no space left on device";
    let bodies = [
        format!(
            "kind: Event\nrequestObject:\n  data:\n    a.txt: '{line}'\n\n    b: x\n    c: {line}\nverb: create"
        ),
        format!("- responseObject:\n    items:\n    - {line}"),
        format!("    replicas: 1\n    crash.txt: |-\n      first\n      {line}"),
        format!(r#"xx","crash.txt":"first\n{line}","more":"cut"#),
        format!(r#"      "crash.txt": "{line}","#),
        format!(r#"{line}","password":"x"}}}}"#),
        format!(r#"{}","password":"x"}}}}"#, &line[20..]),
    ];
    for body in bodies {
        let log = format!("{body}\nI0302 10:00:02.000000       1 main.go:1] Version: v1.30.1\n");
        let found = summary(&["-"], &log);
        assert_eq!(found["records"]["used"], 1, "{body}");
        assert!(!found.to_string().contains(SECRET), "{body}");
    }
}

fn fixtures() -> Vec<PathBuf> {
    let folders = [
        "examples",
        "examples/model-written",
        "tests/fixtures/cases",
        "tests/fixtures/real-node",
    ];
    let entries = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let is_logs = |path: &PathBuf| {
        let is_other = path.ends_with("kubernetes") || path.ends_with("model-written");
        path.is_dir() && !is_other || path.extension().is_some_and(|end| end == "zst")
    };
    BTreeSet::from_iter(paths.filter(is_logs))
        .into_iter()
        .collect()
}

fn copy(fixture: &Path, to: &Path) {
    if fixture.is_file() {
        let archive = zstd::Decoder::new(fs::File::open(fixture).unwrap()).unwrap();
        return tar::Archive::new(archive).unpack(to).unwrap();
    }
    for entry in walkdir::WalkDir::new(fixture)
        .into_iter()
        .map(Result::unwrap)
    {
        let copy = to.join(entry.path().strip_prefix(fixture).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy).unwrap();
        } else if entry.file_name() != "expected.json" {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

/// Adds a secret to the last string of each line that the summary cites, or to a block's fields.
fn plant(logs: &Path, random: &mut fastrand::Rng) {
    let saved = run(
        &[
            "show",
            "--format",
            "json",
            "--year",
            "2026",
            logs.to_str().unwrap(),
        ],
        "",
    )
    .stdout;
    let mut cited: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for found in Regex::new(r#""logs/([^":]+):(\d+)"#)
        .unwrap()
        .captures_iter(&saved)
    {
        let (_, [file, line]) = found.extract();
        cited.entry(file).or_default().insert(line.parse().unwrap());
    }
    let place = Regex::new(r#" \((?:\d\d-\w{3}-\d{4}|started)|\\*"[^"]*$|$"#).unwrap();
    for (file, numbers) in cited {
        let Ok(text) = fs::read_to_string(logs.join(file)) else {
            continue;
        };
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        for line in (1..)
            .zip(&mut lines)
            .filter(|(number, _)| numbers.contains(number))
            .map(|(_, line)| line)
        {
            let at = place.find(line).unwrap().start();
            line.insert_str(at, &format!(" {}", random.choice(FORMS).unwrap()));
        }
        fs::write(logs.join(file), lines.join("\n") + "\n").unwrap();
    }
}

fn outputs(logs: &Path) -> BTreeMap<&'static str, String> {
    let path = logs.to_str().unwrap();
    let commands: [(_, &[&str]); 6] = [
        ("verbose", &["show", "--verbose"]),
        ("markdown", &["show", "--format", "markdown"]),
        ("summary", &["show", "--format", "json"]),
        ("spans", &["export", "--output", "-"]),
        ("page", &["report", "--output", "-"]),
        (
            "Markdown",
            &[
                "compare",
                "--format",
                "markdown",
                "--max-regression",
                "5",
                path,
            ],
        ),
    ];
    let output = |(name, command): (_, &[&str])| {
        let run = run(&[command, &["--year", "2026", path]].concat(), "");
        (
            name,
            if name == "summary" {
                run.stdout
            } else {
                run.stdout + &run.stderr
            },
        )
    };
    commands.into_iter().map(output).collect()
}

#[test]
fn a_summary_of_an_earlier_release_is_redacted_as_it_is_loaded() {
    let saved = run(&["show", "--format", "json", "examples/disk-full-1.34"], "").stdout;
    let saved = saved.replace("no space left", &format!("--token={SECRET} no space left"));
    let gate = [
        "compare",
        "--format",
        "markdown",
        "--max-regression",
        "5",
        "examples/kubeadm-1.34",
        "-",
    ];
    let compared = run(&gate, saved).stdout;
    assert!(
        compared.contains("--token=[redacted] no space left"),
        "{compared}"
    );
    assert!(!compared.contains(SECRET), "{compared}");
}
