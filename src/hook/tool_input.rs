//! The edits that clients' tools make, applied in memory.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::clients::text;
use super::patch::{self, Chunk};
use crate::project::text::MAX_FILE_BYTES;

const TOOLS: [&str; 23] = [
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "StrReplace",
    "Delete",
    "apply_patch",
    "patch",
    "write_file",
    "replace",
    "create",
    "edit",
    "write",
    "multiedit",
    "str_replace_editor",
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
    "write_to_file",
    "replace_in_file",
    "editor",
];

#[derive(Debug, Clone)]
pub struct Edit {
    /// Absolute, or relative to the client's folder.
    pub path: PathBuf,
    pub action: Action,
}

#[derive(Debug, Clone)]
pub enum Action {
    Write(String),
    Replace {
        old: String,
        new: String,
        everywhere: bool,
    },
    Patch {
        chunks: Vec<Chunk>,
        moved_to: Option<PathBuf>,
    },
    Cell {
        id: String,
        source: String,
        kind: String,
        mode: String,
    },
    Delete,
    /// The result can only be seen afterwards.
    Unforeseeable,
}

/// None for a tool that edits no file.
pub fn of_tool(tool: &str, input: &Value) -> Option<Vec<Edit>> {
    let mut edits = of_input(input).filter(|_| TOOLS.contains(&tool) && input["command"] != "view")?;
    if tool == "Delete" {
        edits.iter_mut().for_each(|edit| edit.action = Action::Delete);
    }
    Some(edits)
}

/// Clients spell the same few fields in their own ways.
pub fn of_input(input: &Value) -> Option<Vec<Edit>> {
    let patch = input.as_str().unwrap_or_else(|| text(input, &["patch", "patchText", "command", "input"]));
    if patch.contains(patch::BEGIN) {
        return Some(patch::parse(patch));
    }
    let path_of = |part| text(part, &["file_path", "filePath", "path", "notebook_path"]);
    if let Some(actions) = replacements(text(input, &["diff"])).filter(|_| !path_of(input).is_empty()) {
        return Some(actions.into_iter().map(|action| Edit { path: path_of(input).into(), action }).collect());
    }
    let parts = input["edits"]
        .as_array()
        .or(input["replacements"].as_array())
        .map_or(std::slice::from_ref(input), Vec::as_slice);
    let edit = |part| {
        let path = [path_of(part), path_of(input)].into_iter().find(|path| !path.is_empty())?;
        Some(Edit { path: path.into(), action: action(part) })
    };
    parts.iter().map(edit).collect()
}

fn action(input: &Value) -> Action {
    let field = |names: &[&str]| names.iter().find_map(|name| input[name].as_str()).map(with_plain_line_ends);
    if let Some(content) = field(&["content", "file_text", "contents"]) {
        return Action::Write(content);
    }
    if let Some(old) = field(&["old_string", "old_str", "oldString", "old_text"]) {
        let everywhere = ["replace_all", "replaceAll", "allow_multiple"].iter().any(|flag| input[flag] == true);
        return Action::Replace {
            old,
            new: field(&["new_string", "new_str", "newString", "new_text"]).unwrap_or_default(),
            everywhere,
        };
    }
    // With no old text and no line to insert at, Cline's `editor` makes a file.
    if let Some(new) = field(&["new_text"]).filter(|_| input["insert_line"].is_null()) {
        return Action::Replace { old: String::new(), new, everywhere: false };
    }
    if input["notebook_path"].is_string() {
        let [id, source, kind, mode] =
            ["cell_id", "new_source", "cell_type", "edit_mode"].map(|name| field(&[name]).unwrap_or_default());
        return Action::Cell { id, source, kind, mode };
    }
    Action::Unforeseeable
}

/// Cline's blocks: `------- SEARCH`, the old lines, `=======`, the new lines, `+++++++ REPLACE`.
///
/// None if there is none, or one is out of shape.
fn replacements(diff: &str) -> Option<Vec<Action>> {
    const MARKERS: [(&[char], &str); 3] = [(&['-', '<'], " SEARCH"), (&['='], ""), (&['+', '>'], " REPLACE")];
    let marker_of = |line: &str| {
        let line = line.trim_end();
        MARKERS.iter().position(|(signs, word)| {
            // Cline takes `------- SEARCH>` too.
            let rule = line.strip_suffix('>').filter(|_| !word.is_empty()).unwrap_or(line).strip_suffix(word);
            rule.is_some_and(|rule| rule.len() >= 3 && rule.trim_matches(*signs).is_empty())
        })
    };
    let (mut actions, mut expected, mut old, mut text) = (Vec::new(), 0, String::new(), String::new());
    for line in with_plain_line_ends(diff).split_inclusive('\n') {
        let Some(marker) = marker_of(line) else {
            text.push_str(line);
            continue;
        };
        let above = std::mem::take(&mut text);
        match marker {
            _ if marker != expected => return None,
            0 if !above.trim().is_empty() => return None,
            0 => {}
            1 => old = above,
            _ => actions.push(Action::Replace { old: std::mem::take(&mut old), new: above, everywhere: false }),
        }
        expected = (marker + 1) % MARKERS.len();
    }
    (!actions.is_empty() && expected == 0 && text.trim().is_empty()).then_some(actions)
}

fn with_plain_line_ends(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.to_owned() }
}

impl Action {
    /// The file afterwards, which is None once deleted.
    ///
    /// The outer None means that guard cannot tell. Clients match loosely, so the edit may still land.
    pub fn apply(&self, before: Option<&str>) -> Option<Option<String>> {
        Some(Some(match self {
            Self::Delete => return Some(None),
            Self::Unforeseeable => return None,
            Self::Write(content) => content.clone(),
            Self::Replace { old, new, .. } if old.is_empty() => {
                before.is_none_or(|text| text.trim().is_empty()).then(|| new.clone())?
            }
            Self::Replace { old, new, everywhere } => {
                let count = before?.matches(old).count();
                let fits = count.saturating_mul(new.len()) as u64 <= MAX_FILE_BYTES;
                (fits && (count == 1 || (count > 1 && *everywhere)))
                    .then(|| before.map(|text| text.replace(old, new)))??
            }
            Self::Patch { chunks, .. } => patch::apply(before?, chunks)?,
            Self::Cell { id, source, kind, mode } => with_cell(before?, id, source, kind, mode)?,
        }))
    }

    /// The file as it was, worked out from what it is now.
    pub fn undo(&self, after: &str) -> Option<String> {
        let Self::Replace { old, new, .. } = self else { return None };
        (!new.is_empty() && after.matches(new).count() == 1).then(|| after.replace(new, old))
    }
}

fn with_cell(notebook: &str, id: &str, source: &str, kind: &str, mode: &str) -> Option<String> {
    let mut notebook: Value = serde_json::from_str(notebook).ok()?;
    let cells = notebook.get_mut("cells")?.as_array_mut()?;
    let numbered = || id.strip_prefix("cell-")?.parse().ok().filter(|index| *index < cells.len());
    let place = cells.iter().position(|cell| cell["id"] == id).or_else(numbered);
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    match mode {
        "delete" => drop(cells.remove(place?)),
        "insert" => {
            let kind = if kind.is_empty() { "code" } else { kind };
            cells.insert(
                place.map_or(0, |place| place + 1),
                json!({"cell_type": kind, "metadata": {}, "source": lines}),
            );
        }
        _ => {
            let cell = cells[place?].as_object_mut()?;
            cell.insert("source".to_owned(), lines.into());
            cell.extend((!kind.is_empty()).then(|| ("cell_type".to_owned(), kind.into())));
        }
    }
    serde_json::to_string_pretty(&notebook).ok()
}
