//! Input made to hurt. Each must take under 10 s and 1 GiB, and end without a panic.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::inputs::Mix;
use crate::table;
use crate::usage::{self, kube_retrace};

const SECONDS: f64 = 10.0;
const MEBIBYTES: f64 = 1024.0;
const LEVELS: u64 = 200_000;

const HEADER: &str = r#"I0101 00:00:02.000000       1 trace.go:236] Trace[1]: "Get" url:/api (01-Jan-2026 00:00:01.000) (total time: 1000ms):"#;
const NESTED: &str = r#"Trace[1]: ["a" 1ms (00:00:01.000)"#;
const ABSURD: &str = r#"I0101 00:00:02.000000 99999999999999999999 trace.go:99999999999999999999] Trace[99999999999999999999999]: "Get" (01-Jan-2026 00:00:01.000) (total time: 1ms):
I0101 00:00:02.000000 1 trace.go:236] Trace[2]: "Get" (31-Dec-9999 23:59:59.999) (total time: 999999999999999999ms):
I0101 00:00:02.000000 1 trace.go:236] Trace[3]: "Get" len:99999999999999999999 (31-Dec-2200 23:59:59.999) (total time: 31536000000ms):
Trace[3]: ---"a" -9223372036854775808ms (99:99:99.999)
Trace[3]: ["b" 9223372036854ms (23:59:60.999)]]]]
Trace[3]: [2562047h47m16.854775807s] [1e999s] END
{"level":"info","ts":1e999,"caller":"a.go:1","msg":"trace[1] range","duration":"1s","start":"0000-01-01T00:00:00Z","steps":[]}
{"level":"info","ts":"2026-01-01T00:00:00Z","caller":"a.go:1","msg":"trace[-9223372036854775808] range","duration":"8760h","start":"1973-01-01T00:00:00+23:59","steps":["trace[1] 'a'  (duration: 9999999999999h)"]}
"#;

/// Texts, each with how many times it is written.
type Recipe<'a> = &'a [(&'a str, u64)];

pub fn run(line_bytes: u64, folder: &Path) -> Result<()> {
    let title = format!("Hostile input, with lines of {} MB", line_bytes / 1_000_000);
    table::heading(&title, &["Input", "`export` to a file", "Result"]);
    let (header, level) = (format!("{HEADER}\n"), format!("{NESTED}\n"));
    // Each is just under the limit for one record, and makes a parser try again and again.
    let false_ends = format!(
        r#"{header}Trace[1]: ---"\t{}"{} "#,
        "a".repeat(400_000),
        " x (00:00:01.000)".repeat(30_000)
    );
    let user_agents = HEADER.replace(
        "url:/api",
        &("user-agent:a,".repeat(60) + &",".repeat(900_000)),
    );
    let line_of = |text| (text, line_bytes / str::len(text) as u64);
    let recipes: [(&str, Recipe<'_>); 12] = [
        ("A line of plain text", &[line_of("lorem ipsum ")]),
        ("A line of nested traces", &[(HEADER, 1), line_of(NESTED)]),
        ("A line of nested JSON", &[line_of(r#"{"a":"#)]),
        ("A line of quotes and brackets", &[line_of(r#""[]{"]:\"="#)]),
        ("A line of block headers", &[line_of(HEADER)]),
        ("A line of bare anchors", &[line_of(r#"="Trace[1]: "#)]),
        ("A line of cut etcd records", &[line_of(r#"{"level":"#)]),
        ("Steps with false ends", &[line_of(&false_ends)]),
        ("A line of user agents and commas", &[line_of(&user_agents)]),
        (
            "200,000 levels of nested traces",
            &[(&header, 1), (&level, LEVELS), ("]", LEVELS)],
        ),
        (
            "200,000 levels of JSON",
            &[(r#"{"log":"#, LEVELS), ("1", 1), ("}", LEVELS)],
        ),
        ("Absurd numbers", &[(ABSURD, 1)]),
    ];
    let path = folder.join("hostile.log");
    for (name, recipe) in recipes {
        write(recipe, &path)?;
        measure(name, &path, 0)?;
    }
    let dense = Mix::Dense.generate(line_bytes, folder)?;
    flatten(&dense.paths[0], &path)?;
    measure("A line of flattened dense log", &path, dense.blocks)
}

fn write(recipe: Recipe<'_>, path: &Path) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for (text, times) in recipe {
        (0..*times).try_for_each(|_| file.write_all(text.as_bytes()))?;
    }
    file.flush()
}

fn flatten(log: &Path, path: &Path) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for line in BufReader::new(File::open(log)?).lines() {
        write!(file, "{} ", line?)?;
    }
    file.flush()
}

fn measure(name: &str, path: &Path, least_spans: u64) -> Result<()> {
    let spans = tempfile::tempdir_in(path.with_file_name(""))?;
    let output = spans.path().join("spans.jsonl");
    let finished = usage::run(
        kube_retrace()
            .args(["export", "--output"])
            .args([&output, path]),
    )?;
    ensure!(
        finished.exported_spans() >= least_spans,
        "too few spans: {}",
        finished.stderr
    );
    // Input with no record in it may be refused, with status 1.
    let has_crashed =
        !matches!(finished.status.code(), Some(0 | 1)) || finished.stderr.contains("panicked");
    let usage = finished.usage;
    let is_met = !has_crashed && usage.seconds < SECONDS && usage.mebibytes < MEBIBYTES;
    let crash = if has_crashed { ", crashed" } else { "" };
    table::row(&[name, &format!("{usage}{crash}"), table::verdict(is_met)]);
    Ok(())
}
