//! The code of a Jupyter notebook, with each line kept on the line of the file that it came from.

use jsonc_parser::ast::{StringLit, Value};

use crate::project::{Lines, Text};
use crate::syntax::Refusal;

/// Cell magics whose body is still Python.
const PYTHON_MAGICS: [&str; 6] = ["%%time", "%%timeit", "%%capture", "%%prun", "%%debug", "%%pypy"];

/// Magics that IPython also runs without their `%`.
const AUTOMAGICS: [&str; 22] = [
    "cat",
    "cd",
    "conda",
    "cp",
    "env",
    "load",
    "load_ext",
    "ls",
    "mamba",
    "matplotlib",
    "mkdir",
    "mv",
    "pip",
    "pwd",
    "reload_ext",
    "rm",
    "run",
    "store",
    "time",
    "timeit",
    "uv",
    "who",
];

/// `pip install pandas`, but not `pip = 1` or `ls(folder)`.
fn is_automagic(cell: &str) -> bool {
    let mut words = cell.lines().next().unwrap_or_default().split_whitespace();
    words.next().is_some_and(|first| AUTOMAGICS.contains(&first) && cell.starts_with(first))
        && words.next().is_none_or(|second| !second.starts_with(['=', '(', '[', ':']) && !second.ends_with('='))
}

pub fn code_of(text: &str) -> Result<Text, Refusal> {
    let malformed = |cause: &dyn std::fmt::Display| Refusal::Malformed(format!("not a notebook: {cause}"));
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| malformed(&error))?;
    let notebook =
        parsed.value.as_ref().and_then(Value::as_object).ok_or_else(|| malformed(&"it is no JSON object"))?;
    let cells = notebook.get_array("cells").ok_or_else(|| malformed(&"it has no cells"))?;
    let language =
        notebook.get_object("metadata").and_then(|metadata| metadata.get_object("kernelspec")?.get_string("language"));
    if language.is_some_and(|language| !language.value.eq_ignore_ascii_case("python")) {
        return Ok(Text::default());
    }
    let lines = Lines::new(text);
    let (mut code, mut line) = (String::new(), 1);
    for cell in cells.elements.iter().filter_map(Value::as_object) {
        let parts: Vec<&StringLit> = match cell.get("source").map(|source| &source.value) {
            Some(Value::Array(parts)) => parts.elements.iter().filter_map(Value::as_string_lit).collect(),
            source => source.and_then(Value::as_string_lit).into_iter().collect(),
        };
        let source: String = parts.iter().map(|part| &*part.value).collect::<String>().replace("\r\n", "\n");
        let magic = source.split_whitespace().next().filter(|word| word.starts_with("%%"));
        let is_code = cell.get_string("cell_type").is_some_and(|kind| kind.value == "code");
        let Some(first) = parts.first().filter(|_| is_code) else { continue };
        let source = if magic.is_none_or(|magic| PYTHON_MAGICS.contains(&magic)) {
            &source
        } else {
            source.lines().next().unwrap_or_default()
        };
        let body = magic.and_then(|_| source.find('\n')).map_or(0, |end| end + 1);
        let mark = if is_automagic(&source[body..]) { "%" } else { "" };
        let source = &*[&source[..body], mark, &source[body..]].concat();
        let padding = lines.line_of(first.range.start).saturating_sub(line);
        code.extend(std::iter::repeat_n('\n', padding as usize));
        code.extend([source, "\n"]);
        line += padding + source.matches('\n').count() as u32 + 1;
    }
    Ok(code.into())
}
