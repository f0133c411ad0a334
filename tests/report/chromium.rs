//! Writes the pages, and runs the scripts in `browser/` that click through them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::binary::EXAMPLE;
use crate::pages::{LONG, crash_loop, hostile, page};
use crate::skip::skip;

const SCRIPTS: &str = "tests/report/browser";

/// What the script printed, unless the test is skipped.
fn browse(script: &str, pages: &[(&str, &str)]) -> Option<String> {
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("chromium"))
        .find(|path| path.is_file());
    let has_driver = Path::new(SCRIPTS).join("node_modules").exists();
    let Some(chromium) = env::var_os("CHROMIUM")
        .or(on_path.map(Into::into))
        .filter(|_| has_driver)
    else {
        skip(&format!(
            "it needs chromium on PATH or in CHROMIUM, and `npm ci --prefix {SCRIPTS}`"
        ));
        return None;
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, page) in pages {
        fs::write(folder.path().join(format!("{name}.html")), page).unwrap();
    }
    let mut node = Command::new("node");
    node.arg(Path::new(SCRIPTS).join(script))
        .env("CHROMIUM", chromium)
        .env("PAGES", folder.path());
    let output = node.output().expect("Node.js");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    Some(printed)
}

#[test]
fn the_page_works_in_chromium() {
    let pages = [
        ("example", &page(&[EXAMPLE], "")),
        ("crash", &page(&["-"], crash_loop("no storage"))),
        ("hostile", &page(&["-"], hostile())),
        ("separate", &page(&["--separate", "-", EXAMPLE], hostile())),
        ("long", &LONG),
    ];
    browse(
        "page.test.js",
        &pages.map(|(name, page)| (name, page.as_str())),
    );
}

#[test]
#[ignore = "a benchmark"]
fn time_to_open() {
    if let Some(printed) = browse("open.bench.js", &[("long", &LONG)]) {
        println!("{} bytes\n{printed}", LONG.len());
    }
}
