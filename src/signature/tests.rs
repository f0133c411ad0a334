use std::fmt::Write;

use super::writers::assumed;
use super::*;
use crate::model::cause::{Fault, Proof, Sighting};

fn sight(text: &str, row: &Signature) -> Option<Sighting> {
    search(&Line {
        text,
        writer: Some(assumed(&row.writers[..1])),
        presumed: None,
        is_fatal: row.proof == Proof::LastWords,
    })
}

#[test]
fn each_row_wins_its_sample_and_not_its_near_miss() {
    // A row that only shows a line to be fatal leaves it to an earlier one of the same fault.
    let is_its = |text, row: &Signature| {
        let is_alike = |found: &Signature| {
            row.proof == Proof::Fatal && found.proof == Proof::LastWords && found.fault == row.fault
        };
        sight(text, row).is_some_and(|found| found.signature == row || is_alike(found.signature))
    };
    let wrong = rows().filter(|row| !is_its(row.sample, row) || is_its(row.near_miss, row));
    let wrong: Vec<_> = wrong.map(|row| (row, sight(row.sample, row))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_id_that_a_table_names_is_a_fault() {
    let ended = all().flat_map(|row| match row.proof {
        Proof::Success(ended) => ended,
        _ => &[],
    });
    for id in faults::ALL
        .iter()
        .flat_map(|fault| fault.follows)
        .chain(ended)
    {
        assert!(faults::ALL.iter().any(|fault| fault.id == *id), "{id}");
    }
    for row in all().filter(|row| row.fault != &faults::LIFE) {
        assert!(faults::ALL.contains(&row.fault), "{row:?}");
    }
}

#[test]
fn a_long_line_keeps_the_words_that_matched() {
    let mut random = fastrand::Rng::with_seed(7);
    for row in rows().filter(|row| !row.patterns.iter().any(|one| one.starts_with('^'))) {
        let padding = "µ".repeat(random.usize(..5000));
        let found = sight(&format!("{padding} {} {padding}", row.sample), row).unwrap();
        let telling = found.quote[found.focus..].to_lowercase();
        let starts = |needle: &&str| telling.starts_with(&needle.to_lowercase());
        assert!(found.signature.needles.iter().any(starts), "{row:?}");
    }
}

fn entry(fault: &Fault) -> String {
    let mut signs: Vec<String> = Vec::new();
    for row in all().filter(|row| row.fault == fault) {
        let words = row
            .needles
            .iter()
            .map(|needle| format!("`{}`", needle.trim()));
        let described =
            Some(row.sample.to_owned()).filter(|sign| row.needles.is_empty() && !sign.is_empty());
        for sign in words.chain(described) {
            if !signs.contains(&sign) {
                signs.push(sign);
            }
        }
    }
    let (front, rest) = fault.says.split_once('[').unwrap_or((fault.says, "]"));
    let says = [front, rest.split_once(']').unwrap().1].concat();
    let says = crate::summary::causes::sentence(&says.replace("{who}", "a program"));
    format!(
        "\n{says}.\n\n- Shown by: {}.\n- Next: {}\n",
        signs.join(", "),
        fault.next
    )
}

#[test]
fn the_manual_lists_the_tables() {
    const PAGE: &str = "docs/causes.md";
    let mut listed = String::new();
    for alike in faults::ALL.chunk_by(|a, b| a.id == b.id) {
        let entries: String = alike.iter().map(|fault| entry(fault)).collect();
        write!(listed, "\n### {}\n{entries}", alike[0].id).unwrap();
    }
    let page = std::fs::read_to_string(PAGE).unwrap();
    let wanted = page.split("\n### ").next().unwrap().trim_end().to_owned() + "\n" + &listed;
    if std::env::var_os("KUBE_RETRACE_WRITE_MANUAL").is_some() {
        std::fs::write(PAGE, &wanted).unwrap();
    } else {
        assert!(
            page == wanted,
            "set KUBE_RETRACE_WRITE_MANUAL=1 to update {PAGE}"
        );
    }
}
