//! What a document's examples take from the project or an installed library.

use std::collections::BTreeMap;

use crate::index::Index;
use crate::lang::facts::Facts;
use crate::project::paths::{folders_above, inside};
use crate::project::text::{find_word, identifiers};
use crate::project::{Lang, Lines};
use crate::references::read::Referrer;
use crate::references::reference::Example;
use crate::references::stance;
use crate::references::survey::Survey;
use crate::report::{Finding, Rule};
use crate::{names, parallel};

/// Examples as one source file.
struct Sheet<'f> {
    file: &'f Referrer,
    lang: Lang,
    text: String,
    /// For each line, where it starts in the document. None in an example that only sets others up.
    origins: Vec<Option<usize>>,
}

impl<'f> Sheet<'f> {
    fn add(&mut self, example: &Example, code: &str) {
        let is_meant = stance::is_meant(self.file, example);
        self.origins.extend(example.lines.iter().map(|(offset, _)| is_meant.then_some(*offset)));
        self.text += code;
    }
}

/// An example less its prompts, its output and its `...`, with each line and column where it was.
fn code_of(example: &Example) -> String {
    let is_session = example.lines.iter().any(|(_, line)| line.starts_with(">>> "));
    let mut code = String::new();
    for (_, line) in &example.lines {
        let line = match (example.lang, line.get(..4)) {
            (Lang::Python, Some(">>> " | "... ")) if is_session => &line[4..],
            (Lang::Python, _) if is_session => "",
            // rustdoc compiles such a line and hides it.
            (Lang::Rust, _) => line.strip_prefix("# ").unwrap_or(line),
            _ => line,
        };
        let mut parts = line.split("...").peekable();
        while let Some(part) = parts.next() {
            code += part;
            let Some(rest) = parts.peek() else { break };
            let is_spread = rest.starts_with(|c: char| c.is_alphanumeric() || "_[({$".contains(c));
            let is_value = example.lang == Lang::Python && !part.trim_end().ends_with(',');
            code += if is_spread || is_value { "..." } else { "   " };
        }
        code.push('\n');
    }
    code
}

impl Survey<'_> {
    /// A place from which the project's own packages can be imported, and nothing by a relative path.
    fn place_for(&self, sheet: &Sheet, number: usize) -> String {
        let above: Vec<String> = folders_above(&sheet.file.path).map(str::to_owned).collect();
        let (folder, name) = match sheet.lang {
            Lang::Python => {
                let imports = sheet.text.lines().filter(|line| is_import(line, Lang::Python));
                let mut roots =
                    imports.filter_map(|line| identifiers(line).nth(1)).flat_map(|it| self.roots_of(it, &above));
                (roots.next(), format!("example_{number}.py"))
            }
            Lang::Rust => {
                let has_manifest = |folder: &String| inside(folder, "Cargo.toml").is_some_and(|it| self.is_file(&it));
                (above.into_iter().find(has_manifest), format!("examples/example_{number}.rs"))
            }
            // TSX takes nearly all TypeScript, and examples seldom say which they are.
            Lang::TypeScript => (above.into_iter().next(), format!("example_{number}/example.tsx")),
            lang => (above.into_iter().next(), format!("example_{number}/example.{}", lang.suffixes()[0])),
        };
        inside(&folder.unwrap_or_default(), &name).unwrap_or(name)
    }

    /// In Python an example goes on from those before it, as at a prompt. Elsewhere it has only their imports.
    fn sheets<'f>(&self, files: &[(&'f Referrer, Vec<&Example>)]) -> Vec<Sheet<'f>> {
        let mut sheets: Vec<Sheet> = Vec::new();
        for (file, wanted) in files.iter().filter(|(_, wanted)| !wanted.is_empty()) {
            let (mut session, mut imports) = (None, BTreeMap::<Lang, Vec<String>>::new());
            for example in file.examples.iter().filter(|it| wanted.iter().any(|wanted| wanted.lang == it.lang)) {
                let code = code_of(example);
                let is_whole = |facts: Facts| {
                    facts.problems.iter().all(|it| it.rule != Rule::SyntaxError) && facts.unparsed.is_empty()
                };
                let goes_on = example.lang == Lang::Python
                    && names::outline("example.py", &code, Lang::Python).is_ok_and(is_whole);
                if let Some(sheet) = session.filter(|_| goes_on) {
                    let sheet: &mut Sheet = &mut sheets[sheet];
                    sheet.add(example, &code);
                    continue;
                }
                session = if goes_on { Some(sheets.len()) } else { session };
                let own: Vec<&str> = code.lines().filter(|line| is_import(line, example.lang)).collect();
                let earlier = imports.entry(example.lang).or_default();
                let lent: Vec<&String> = earlier.iter().filter(|_| own.is_empty() && !goes_on).collect();
                let text = lent.iter().flat_map(|line| [line, "\n"]).collect();
                let mut sheet = Sheet { file, lang: example.lang, text, origins: vec![None; lent.len()] };
                sheet.add(example, &code);
                if !own.is_empty() {
                    *earlier = own.iter().map(|line| (*line).to_owned()).collect();
                }
                if goes_on || wanted.iter().any(|it| it.part == example.part) {
                    sheets.push(sheet);
                }
            }
        }
        sheets
    }

    /// The faults in these examples of each document, and perhaps in others of the same documents.
    pub fn example_findings(&self, files: &[(&Referrer, Vec<&Example>)]) -> Vec<Finding> {
        let mut sheets = self.sheets(files);
        // An example that imports nothing takes nothing that is surely the project's.
        sheets.retain(|sheet| sheet.origins.iter().any(Option::is_some) && names::may_import(&sheet.text));
        if sheets.is_empty() {
            return Vec::new();
        }
        let mut tree = self.tree().clone();
        let sheets: Vec<_> = sheets.iter().enumerate().map(|(number, it)| (self.place_for(it, number), it)).collect();
        sheets.iter().for_each(|(path, sheet)| tree.replace(path, Some((*sheet.text).into())));
        let index = Index::new(self.index.project(), tree);
        let judge = |(path, sheet): &(String, &Sheet)| {
            let (lines, found) = (Lines::new(&sheet.file.text), names::check_example(&index, path));
            let placed = |found: Finding| {
                // `from shop.plugins.example import Plugin` is of a module that the reader has just written.
                let is_written = sheet.file.text.contains(&format!("{}.{}", found.symbol, sheet.lang.suffixes()[0]));
                if found.rule == Rule::UnknownModule && (is_written || self.is_placeholder(&found.symbol)) {
                    return None;
                }
                let start = (*sheet.origins.get(found.line as usize - 1)?)?;
                let line = sheet.file.text.get(start..)?.split('\n').next()?;
                let offset = start + find_word(line, &found.symbol).unwrap_or(0);
                let message = format!("in this example, {}", found.message);
                let at = lines.finding(Rule::UnknownReference, &sheet.file.path, offset, &*found.symbol, message);
                Some(Finding { suggestions: found.suggestions, fix: found.fix, ..at })
            };
            found.into_iter().filter_map(placed).collect::<Vec<_>>()
        };
        parallel::map(&sheets, judge).concat()
    }
}

/// A whole import on one line.
fn is_import(line: &str, lang: Lang) -> bool {
    match lang {
        Lang::Rust => line.starts_with("use ") && line.ends_with(';'),
        Lang::Python => (line.starts_with("import ") || line.starts_with("from ")) && !line.ends_with(['(', '\\']),
        _ => {
            (line.starts_with("import ") || line.contains("= require("))
                && !line.starts_with(' ')
                && !line.ends_with(['{', '('])
        }
    }
}
