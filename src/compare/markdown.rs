//! The comparison for a job summary or a pull request.

use super::Comparison;
use super::prose::{Piece, Prose};
use super::tables::{Line, Style, Table};
use crate::model::harmless::fence;

impl Comparison<'_> {
    pub fn to_markdown(&self) -> String {
        let title = match self.startup {
            Some(_) => "Cluster start-up",
            None => "Control plane boot",
        };
        let mut blocks = vec![format!("### {title}\n")];
        if let Some(gate) = &self.gate {
            blocks.push(format!("**{}**\n", inline(&gate.headline())));
            if !gate.reasons.is_empty() {
                blocks.extend([bullets(&gate.reasons), "#### Findings\n".to_owned()]);
            }
        }
        blocks.push(bullets(&self.findings));
        if !self.causes.is_empty() {
            blocks.extend(["#### Causes\n".to_owned(), bullets(&self.causes)]);
        }
        blocks.extend(self.tables().iter().map(table));
        blocks.extend(self.legend().map(|legend| inline(&legend) + "\n"));
        if !self.notes.is_empty() {
            blocks.extend(["#### Notes\n".to_owned(), bullets(&self.notes)]);
        }
        blocks.join("\n")
    }
}

fn bullets(sentences: &[Prose]) -> String {
    sentences
        .iter()
        .map(|sentence| format!("- {}\n", inline(sentence)))
        .collect()
}

fn table(Table(lines): &Table) -> String {
    let mut rows: Vec<String> = lines.iter().map(row).collect();
    rows.insert(
        1,
        format!("|---|{}\n", "--:|".repeat(lines[0].cells.len() - 1)),
    );
    rows.concat()
}

fn row(line: &Line) -> String {
    // Parsers disagree on `\|` after a backslash, so a cell holds no bar at all.
    let mut cells: Vec<String> = line
        .cells
        .iter()
        .map(|cell| inline(cell).replace('|', r"\u{7c}"))
        .collect();
    match line.style {
        Style::Plain => {}
        Style::Part => cells[0].insert_str(0, "&emsp;"),
        Style::Strong => cells
            .iter_mut()
            .for_each(|cell| *cell = format!("**{cell}**")),
    }
    format!("| {} |\n", cells.join(" | "))
}

fn inline(prose: &Prose) -> String {
    let piece = |piece| match piece {
        Piece::Own(text) => text.to_owned(),
        Piece::Quoted(text) => inert(text),
    };
    prose.pieces().map(piece).collect()
}

/// Anything but plain words goes in a code span. Backslashes would not do: forges turn `@name`,
/// `#12`, `:emoji:` and bare addresses into links after they have removed them.
fn inert(text: &str) -> String {
    let is_wordy =
        |character: char| character.is_ascii_alphabetic() || matches!(character, ' ' | '+');
    if !text.starts_with([' ', '+']) && text.chars().all(is_wordy) {
        return text.to_owned();
    }
    let fence = fence(text, 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
