//! Columns of text.

use std::fmt::{self, Display};

use clap::builder::styling::Style;
use unicode_width::UnicodeWidthStr;

use super::{style::STRONG, text::printable};

/// Rows under a heading, in columns two spaces apart. Displays with no final line end.
#[derive(Debug)]
pub struct Table {
    rows: Vec<Vec<(String, Style)>>,
    right_aligned: Vec<usize>,
}

impl Table {
    /// A table with these headings.
    pub fn new(headings: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self::without_headings();
        table.styled_row(headings.into_iter().map(|heading| (heading, STRONG)));
        table
    }

    /// A table that starts with its first row.
    pub(crate) fn without_headings() -> Self {
        Self {
            rows: Vec::new(),
            right_aligned: Vec::new(),
        }
    }

    /// Aligns these columns, counted from 0, to the right.
    #[must_use]
    pub fn align_right(mut self, columns: &[usize]) -> Self {
        self.right_aligned = columns.to_vec();
        self
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.styled_row(cells.into_iter().map(|cell| (cell, Style::new())));
    }

    /// Adds a row whose cells have colours.
    pub(crate) fn styled_row(&mut self, cells: impl IntoIterator<Item = (impl Display, Style)>) {
        let cells = cells.into_iter();
        let cells = cells.map(|(text, style)| (printable(&text.to_string()), style));
        self.rows.push(cells.collect());
    }

    /// The rows as they stand under a title: each after a line end and two spaces.
    pub(crate) fn indented(&self) -> String {
        let text = self.to_string();
        text.lines().flat_map(|row| ["\n  ", row]).collect()
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut widths = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            for ((text, _), width) in row.iter().zip(&mut widths) {
                *width = text.width().max(*width);
            }
        }
        let lines = self.rows.iter().map(|row| {
            let mut line = String::new();
            for (column, (text, style)) in row.iter().enumerate() {
                let padding = " ".repeat(widths[column] - text.width());
                line += &if self.right_aligned.contains(&column) {
                    format!("{padding}{style}{text}{style:#}  ")
                } else {
                    format!("{style}{text}{style:#}{padding}  ")
                };
            }
            line.trim_end().to_owned()
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}
