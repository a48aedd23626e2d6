//! An answer as rows, each in JSON and in text, so that every question is capped and paged alike.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct Page {
    /// The most results to give [default: 100, and all for `affected`]
    #[arg(long, global = true)]
    pub limit: Option<usize>,
    /// How many results to pass over first
    #[arg(long, global = true, default_value_t = 0)]
    pub offset: usize,
}

#[derive(Debug)]
pub struct Answer {
    pub ok: bool,
    rows: Vec<(Value, Vec<String>)>,
    fields: Map<String, Value>,
    /// For the reader, and kept off standard output so that a list can be piped.
    notes: Vec<String>,
    /// How many rows a page has unless the user says.
    default_limit: usize,
    /// Text that stands for all the rows, such as a graph.
    whole_text: Option<Vec<String>>,
}

impl Default for Answer {
    fn default() -> Self {
        Self { ok: true, rows: Vec::new(), fields: Map::new(), notes: Vec::new(), default_limit: 100, whole_text: None }
    }
}

/// One page of an answer.
#[derive(Debug, Serialize)]
pub struct Paged {
    #[serde(skip)]
    pub ok: bool,
    #[serde(skip)]
    pub lines: Vec<String>,
    pub results: Vec<Value>,
    pub total: usize,
    /// Set if the answer was cut: the offset of the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Answer {
    pub(super) fn row(&mut self, data: impl Serialize, text: String) {
        self.row_of_lines(data, vec![text]);
    }

    pub(super) fn row_of_lines(&mut self, data: impl Serialize, lines: Vec<String>) {
        self.rows.push((serde_json::json!(data), lines));
    }

    pub(super) fn set(&mut self, field: &str, value: impl Serialize) {
        self.fields.insert(field.to_owned(), serde_json::json!(value));
    }

    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub(super) fn or_note(mut self, if_empty: &str) -> Self {
        if self.rows.is_empty() {
            self.note(if_empty);
        }
        self
    }

    pub(super) fn uncapped(self) -> Self {
        Self { default_limit: usize::MAX, ..self }
    }

    pub(super) fn show_as(&mut self, field: &str, lines: Vec<String>) {
        self.set(field, lines.join("\n"));
        self.whole_text = Some(lines);
    }

    pub fn page(self, page: Page) -> Paged {
        let Self { ok, rows, fields, mut notes, default_limit, whole_text } = self;
        let total = rows.len();
        let shown = rows.into_iter().skip(page.offset).take(page.limit.unwrap_or(default_limit));
        let (results, lines): (Vec<Value>, Vec<Vec<String>>) = shown.unzip();
        let next_offset = Some(page.offset.saturating_add(results.len())).filter(|next| *next < total);
        if let Some(next) = next_offset.filter(|_| whole_text.is_none()) {
            notes.push(format!("cut after {next} of {total}; the rest starts at offset {next}"));
        }
        Paged { ok, lines: whole_text.unwrap_or_else(|| lines.concat()), results, total, next_offset, notes, fields }
    }
}
