//! Cited log lines. Whatever part of the page cites a line here gets its text quoted.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use super::words;
use crate::model::excerpt::Excerpt;
use crate::model::harmless::Harmless;

/// Of quoted text, for the lines that were cited first.
const BYTES: usize = 600_000;
/// Of a label. The line that it opens has the whole path.
const LABEL_CHARACTERS: usize = 48;

/// The script makes it a button that opens the line.
#[derive(Template)]
#[template(
    source = r#"<cite data-line="{{ line }}"{% if label != line %} title="{{ line }}"{% endif %}>{{ label }}</cite>"#,
    ext = "html"
)]
pub(super) struct Citation {
    /// What the script knows the line by.
    pub line: String,
    pub label: String,
}

impl Citation {
    pub fn new(line: String) -> Citation {
        let label = label(&line);
        Citation { line, label }
    }
}

pub(super) struct Citations<'a> {
    /// Left off every line.
    pub folder: &'a str,
    cited: Vec<String>,
}

impl<'a> Citations<'a> {
    pub fn new(folder: &'a str) -> Citations<'a> {
        Citations {
            folder,
            cited: Vec::new(),
        }
    }

    pub fn cite(&mut self, line: &str) -> Citation {
        self.cited.push(line.to_owned());
        Citation::new(self.key(line))
    }

    fn key(&self, line: &str) -> String {
        Harmless(line.strip_prefix(self.folder).unwrap_or(line)).to_string()
    }

    /// The text of each cited line, by its key.
    pub fn quotes(
        &self,
        read: impl FnOnce(&BTreeSet<String>) -> Vec<Excerpt>,
    ) -> BTreeMap<String, String> {
        let mut found: BTreeMap<String, Excerpt> = read(&self.cited.iter().cloned().collect())
            .into_iter()
            .map(|excerpt| (excerpt.position.to_string(), excerpt))
            .collect();
        let mut spent = 0;
        self.cited
            .iter()
            .filter_map(|line| {
                let excerpt = found.remove(line)?;
                let ending = if excerpt.is_cut { "…" } else { "" };
                Some((self.key(line), words::lines(&excerpt.text) + ending))
            })
            .take_while(|(_, text)| {
                spent += text.len();
                spent <= BYTES
            })
            .collect()
    }
}

/// A pod's path would fill four lines of a phone. Its end names the container, the file and the line.
fn label(line: &str) -> String {
    let Some((cut, _)) = line.char_indices().nth_back(LABEL_CHARACTERS) else {
        return line.to_owned();
    };
    let end = &line[cut..];
    match (end.find('/'), line.rsplit('/').next()) {
        (Some(folder), _) => format!("…{}", &end[folder..]),
        (None, name) => {
            let start: String = name
                .unwrap_or(line)
                .chars()
                .take(LABEL_CHARACTERS / 2)
                .collect();
            let end: String = end.chars().skip(LABEL_CHARACTERS / 2 + 1).collect();
            format!("{start}…{end}")
        }
    }
}
