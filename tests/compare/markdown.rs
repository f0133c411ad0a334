//! Text from a log or a path stays text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use crate::binary::run;
use crate::runs::{boot, compare, of_boots, ready_by, save};

const HOSTILE: &str =
    "EVIL ``` \\| [x](https://a.example) <img src=x> @team #1 :x: **b**\n# h \u{1b}[2J\0";

fn hostile_run() -> Value {
    let mut boot = boot("kube-apiserver", "failed", 0, &[(HOSTILE, 10)]);
    boot["error"] = HOSTILE.into();
    of_boots(&[boot])
}

#[test]
fn markdown_has_foreign_text_only_in_code() {
    let folder = tempfile::tempdir().unwrap();
    let baseline = save(folder.path(), "base", ready_by(4000).to_string());
    let other = save(folder.path(), "`EVIL` @team _x_", hostile_run().to_string());
    let markdown = run(
        &[
            "compare",
            "--format",
            "markdown",
            "--max-regression",
            "5",
            &baseline,
            &other,
        ],
        "",
    )
    .stdout;

    let (mut code, mut text, mut cells) = (Vec::new(), String::new(), 0);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Code(words) => code.push(words.to_string()),
            Event::Text(words) => text += &words,
            Event::Start(Tag::TableCell) => cells += 1,
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis)
            | Event::Html(_)
            | Event::InlineHtml(_) => {
                panic!("{event:?} in\n{markdown}")
            }
            _ => {}
        }
    }
    assert!(
        text.contains("Gate failed.") && text.contains("≥ 10"),
        "{markdown}"
    );
    assert!(
        !text.contains("EVIL") && !text.contains(['@', '#', '|', '`']),
        "{markdown}"
    );
    assert!(
        code.iter().any(|words| words == "`EVIL` @team _x_"),
        "{code:?}"
    );
    let whole = code.iter().filter(|words| {
        words.starts_with("EVIL ```") && words.ends_with(r"**b**\n# h \u{1b}[2J\u{0}")
    });
    assert_eq!(
        whole.count(),
        3,
        "in the gate, the findings and the table: {code:?}"
    );
    assert_eq!(
        cells,
        3 * markdown
            .lines()
            .filter(|line| line.starts_with("| "))
            .count()
    );
}

#[test]
fn a_terminal_gets_no_control_character() {
    let run = compare(&[ready_by(4000), hostile_run()], &["--max-regression", "5"]);
    for output in [run.stdout, run.stderr] {
        assert!(output.contains(r"\u{1b}[2J"), "{output}");
        assert!(!output.contains(|character: char| character.is_control() && character != '\n'));
    }
}
