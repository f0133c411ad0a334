//! Imports point one way: up the table in `docs/architecture.md`.

use std::fs;

use regex::Regex;

/// The modules that must not reach the world outside.
const CORE: [&str; 8] = [
    "model", "rules", "frame", "parse", "pipeline", "assemble", "layout", "summary",
];

/// The top-level module and the text of each source file that is no module's own tests.
fn sources() -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new("src")
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let module = path
            .iter()
            .nth(1)
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        (module.to_owned(), fs::read_to_string(&path).unwrap())
    };
    let rust =
        files.filter(|path| path.extension() == Some("rs".as_ref()) && !path.ends_with("tests.rs"));
    rust.map(read)
        .filter(|(module, _)| module != "lib" && module != "main")
        .collect()
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let map = fs::read_to_string("docs/architecture.md").unwrap();
    let rows = map
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let order: Vec<&str> = rows.map(|(module, _)| module).collect();
    let rank = |module: &str| {
        order
            .iter()
            .position(|listed| *listed == module)
            .unwrap_or_else(|| panic!("{module} is not on the map"))
    };
    let import = Regex::new(r"\bcrate::([a-z_]+)").unwrap();
    for (module, text) in sources() {
        for found in import.captures_iter(&text) {
            assert!(
                rank(&found[1]) <= rank(&module),
                "{module} imports {}",
                &found[1]
            );
        }
    }
}

#[test]
fn the_core_touches_no_file_clock_thread_or_socket() {
    let outside = Regex::new(r"std::(fs|thread|env|process)|TcpStream|tokio|::now\(\)").unwrap();
    for (module, text) in sources()
        .iter()
        .filter(|(module, _)| CORE.contains(&module.as_str()))
    {
        assert_eq!(
            outside.find(text).map(|found| found.as_str()),
            None,
            "in {module}"
        );
    }
}

#[test]
fn the_engines_name_no_program_and_no_fault() {
    let files = walkdir::WalkDir::new("src/rules/builtin")
        .into_iter()
        .filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    let rules: String = files.collect();
    let defined =
        Regex::new(r#"(?m)^\[fault\.([\w-]+)\]|^\[program\]\nname = "([\w-]+)""#).unwrap();
    // These are also names in the syntax of a prefix, of the journal and of OpenTelemetry.
    let names = defined
        .captures_iter(&rules)
        .map(|found| found.extract::<1>().1[0])
        .filter(|name| !["kernel", "coredns", "etcd"].contains(name));
    let names: Vec<_> = names.collect();
    assert!(names.len() > 60);
    let one = Regex::new(&format!(
        r#"rules::\{{?(APISERVER|ETCD)|"({})""#,
        names.join("|")
    ))
    .unwrap();
    for (module, text) in sources() {
        if ["frame", "parse", "pipeline", "assemble", "layout"].contains(&module.as_str()) {
            assert_eq!(
                one.find(&text).map(|found| found.as_str()),
                None,
                "in {module}"
            );
        }
    }
}
