//! The comparison for a terminal.

use super::Comparison;
use super::prose::Prose;
use super::tables::{Style, Table};
use crate::report::screen::{STRONG, Screen};

impl Comparison<'_> {
    pub fn to_text(&self, screen: Screen) -> String {
        let bullets = |sentences: &[Prose]| -> String {
            sentences
                .iter()
                .map(|sentence| screen.bullet(&sentence.to_string()))
                .collect()
        };
        let under = |heading, sentences: &[Prose]| {
            (!sentences.is_empty())
                .then(|| format!("{}\n{}", screen.styled(STRONG, heading), bullets(sentences)))
        };
        let mut blocks = vec![bullets(&self.findings)];
        blocks.extend(under("Causes", &self.causes));
        blocks.extend(self.tables().iter().map(|table| screen.grid(&cells(table))));
        blocks.extend(
            self.legend()
                .map(|legend| screen.paragraph("", &legend.to_string())),
        );
        blocks.extend(under("Notes", &self.notes));
        blocks.extend(
            self.gate
                .as_ref()
                .map(|gate| screen.clipped("", STRONG, &gate.headline().to_string(), usize::MAX)),
        );
        blocks.join("\n")
    }
}

fn cells(Table(lines): &Table) -> Vec<Vec<String>> {
    Vec::from_iter(lines.iter().map(|line| {
        let mut cells = Vec::from_iter(line.cells.iter().map(Prose::to_string));
        if line.style == Style::Part {
            cells[0].insert_str(0, "  ");
        }
        cells
    }))
}
