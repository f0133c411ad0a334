//! Lays text out for a terminal of any width: paragraphs, charts and grids. Whatever it is given
//! must be harmless already.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table};
use textwrap::core::display_width;

/// For output that goes to no terminal.
pub(crate) const USUAL_WIDTH: usize = 80;
/// Longer lines are hard to read, and narrower ones cannot hold a chart.
const PROSE_WIDTH: usize = 120;
const LEAST_WIDTH: usize = 40;
const BAR_WIDTHS: (usize, usize) = (10, 60);
const LONGEST_HEADING: usize = 10;
/// A remark that is cut to less says nothing.
const LEAST_REMARK: usize = 18;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
const BAR: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy)]
pub(crate) struct Screen {
    pub width: usize,
    has_colour: bool,
}

/// One row of a chart.
#[derive(Default)]
pub(super) struct Row {
    pub name: String,
    pub time: String,
    pub bar: Option<Bar>,
    pub remark: String,
    pub has_failed: bool,
}

/// Its place and length are parts of the chart's width.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    start: f64,
    length: f64,
    fill: char,
}

impl Bar {
    pub fn of(offset: f64, length: f64, whole: f64, fill: char) -> Option<Bar> {
        Some(Bar {
            start: offset / whole,
            length: length / whole,
            fill,
        })
    }

    /// Always at least one cell, so that a short span can be seen.
    fn draw(self, width: usize) -> String {
        let cell = |part: f64| (part * width as f64).round() as usize;
        let start = cell(self.start).min(width - 1);
        let cells = cell(self.start + self.length).clamp(start + 1, width) - start;
        let fill = if self.length * (width as f64) < 0.25 {
            '▏'
        } else {
            self.fill
        };
        " ".repeat(start) + &fill.to_string().repeat(cells)
    }
}

impl Default for Screen {
    fn default() -> Screen {
        Screen::new(USUAL_WIDTH, false)
    }
}

impl Screen {
    pub fn new(width: usize, has_colour: bool) -> Screen {
        Screen {
            width: width.max(LEAST_WIDTH),
            has_colour,
        }
    }

    pub fn styled(self, style: Style, text: &str) -> String {
        match self.has_colour && !text.is_empty() {
            true => format!("{style}{text}{style:#}"),
            false => text.to_owned(),
        }
    }

    /// Text behind a label, in at most `rows` rows.
    pub fn clipped(self, label: &str, style: Style, text: &str, rows: usize) -> String {
        let width = self.width.min(PROSE_WIDTH) - label.len();
        let mut lines = wrap(text, width);
        if lines.len() > rows {
            lines.truncate(rows);
            lines[rows - 1] = format!("{}…", front(&lines[rows - 1], width - 1));
        }
        let labels = std::iter::once(self.styled(STRONG, label))
            .chain(std::iter::repeat(" ".repeat(label.len())));
        labels
            .zip(lines)
            .map(|(label, line)| label + &self.styled(style, &line) + "\n")
            .collect()
    }

    pub fn paragraph(self, label: &str, text: &str) -> String {
        self.clipped(label, PLAIN, text, usize::MAX)
    }

    pub fn bullet(self, text: &str) -> String {
        self.paragraph("* ", text)
    }

    /// With the empty row before it.
    pub fn heading(self, text: &str) -> String {
        "\n".to_owned() + &self.clipped("", STRONG, text, usize::MAX)
    }

    /// With `is_whole`, a name or a remark that does not fit gets rows of its own. Otherwise it is cut.
    pub(super) fn chart(self, rows: impl IntoIterator<Item = Row>, is_whole: bool) -> String {
        let rows = Vec::from_iter(rows);
        let widest = |cell: fn(&Row) -> &str, most: usize| {
            rows.iter()
                .map(|row| display_width(cell(row)).min(most))
                .max()
                .unwrap_or(0)
        };
        let (names, times) = (
            widest(|row| &row.name, self.width * 9 / 20),
            widest(|row| &row.time, 12),
        );
        let rest = self.width - names - times - 6;
        let lengths = rows.iter().map(|row| display_width(&row.remark));
        let remarks = match is_whole {
            true => lengths
                .filter(|length| *length <= rest / 2)
                .max()
                .unwrap_or(0),
            false => lengths
                .max()
                .unwrap_or(0)
                .min(rest.saturating_sub(BAR_WIDTHS.0 + 2).min(rest * 3 / 5)),
        };
        let bars = (rest - remarks)
            .saturating_sub(2 * remarks.min(1))
            .clamp(BAR_WIDTHS.0.min(rest), BAR_WIDTHS.1);
        let room = rest.saturating_sub(bars + 2);
        let mut text = String::new();
        for row in &rows {
            let mut name = cut(&row.name, names);
            if is_whole && name != row.name {
                text += &self.paragraph("  ", &row.name);
                name.clear();
            }
            let style = match row.bar {
                _ if row.has_failed => BAD,
                Some(Bar { fill: '░', .. }) => FAINT,
                _ => BAR,
            };
            let bar = row.bar.map(|bar| bar.draw(bars)).unwrap_or_default();
            let is_below = is_whole && display_width(&row.remark) > room;
            let remark = if is_below || room < display_width(&row.remark).min(LEAST_REMARK) {
                String::new()
            } else {
                cut(&row.remark, room)
            };
            let gaps = [
                names - display_width(&name),
                times.saturating_sub(display_width(&row.time)),
                bars - bar.chars().count(),
            ];
            let [a, b, c] = gaps.map(|gap| " ".repeat(gap));
            let line = format!(
                "  {name}{a}  {b}{}  {}{c}  {remark}",
                row.time,
                self.styled(style, &bar)
            );
            text += line.trim_end();
            text += "\n";
            if is_below {
                text += &self.paragraph("      ", &row.remark);
            }
        }
        text
    }

    /// A label and figures in each row, under a row of headings. Columns that do not fit go on in a grid below.
    pub fn grid(self, rows: &[Vec<String>]) -> String {
        let widest = |column: usize, first: usize| {
            rows[first..]
                .iter()
                .map(|row| display_width(&row[column]))
                .max()
                .unwrap_or(0)
        };
        let mut widths = Vec::from_iter((0..rows[0].len()).map(|column| widest(column, 0)));
        let (mut headings, mut legend) = (rows[0].clone(), Vec::new());
        if widths.iter().map(|width| width + 2).sum::<usize>() > self.width + 2 {
            widths[0] = widths[0].min(self.width / 2);
            for (column, heading) in headings.iter_mut().enumerate().skip(1) {
                let (figures, word) = (
                    widest(column, 1),
                    heading.split(' ').map(display_width).max().unwrap_or(0),
                );
                // A run's name may be a long path, so a number stands for it.
                if word > figures.max(LONGEST_HEADING) {
                    legend.push(format!(
                        "[{column}]={}",
                        std::mem::replace(heading, format!("[{column}]"))
                    ));
                }
                let word = heading.split(' ').map(display_width).max().unwrap_or(0);
                widths[column] = figures
                    .max(word)
                    .max(display_width(heading).min(LONGEST_HEADING))
                    .min(self.width - widths[0] - 2);
            }
        }
        let (mut grids, mut columns) = (Vec::new(), (1..widths.len()).peekable());
        while grids.is_empty() || columns.peek().is_some() {
            let (mut shown, mut used) = (vec![0], widths[0]);
            while let Some(column) =
                columns.next_if(|column| used + 2 + widths[*column] <= self.width)
            {
                used += 2 + widths[column];
                shown.push(column);
            }
            let mut table = Table::new();
            table.load_style(comfy_table::presets::NOTHING);
            for row in [&headings].into_iter().chain(&rows[1..]) {
                table.add_row(
                    shown
                        .iter()
                        .map(|&column| wrap(&row[column], widths[column].max(1)).join("\n")),
                );
            }
            for (index, column) in table.column_iter_mut().enumerate() {
                let (gap, alignment) = if index == 0 {
                    (0, CellAlignment::Left)
                } else {
                    (2, CellAlignment::Right)
                };
                column.set_padding((gap, 0)).set_cell_alignment(alignment);
            }
            grids.push(
                table
                    .lines()
                    .map(|line| line.trim_end().to_owned() + "\n")
                    .collect::<String>(),
            );
        }
        let legend = (!legend.is_empty()).then(|| self.paragraph("", &legend.join("  ")));
        grids.join("\n") + &legend.unwrap_or_default()
    }
}

/// A word is broken only if it is longer than a row, so that a path can be copied.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let options =
        textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
        .into_iter()
        .map(Into::into)
        .collect()
}

/// Names that begin alike differ at their ends, so the middle goes.
fn cut(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let mut starts = text.char_indices().map(|(at, _)| &text[at..]);
    let back = starts
        .find(|back| display_width(back) <= (width - 1) / 2)
        .unwrap_or_default();
    format!("{}…{back}", front(text, width - 1 - display_width(back)))
}

fn front(text: &str, width: usize) -> &str {
    let ends = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    &text[..ends
        .take_while(|end| display_width(&text[..*end]) <= width)
        .last()
        .unwrap_or(0)]
}

#[cfg(test)]
mod tests;
