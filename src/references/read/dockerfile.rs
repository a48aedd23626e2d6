//! The files that a Dockerfile copies from its build context.

use super::{Referrer, here_document_end, is_plain_path, trail};
use crate::references::reference::{Folder, Target};

pub fn read(file: &mut Referrer) {
    let text = file.text.clone();
    let lines = instruction_lines(&text);
    for instruction in lines.chunk_by(|line, _| line.ends_with('\\')) {
        let words = instruction.iter().flat_map(|line| line.trim_end_matches('\\').split_whitespace());
        let (options, words): (Vec<&str>, Vec<&str>) = words.partition(|word| word.starts_with("--"));
        let Some((verb, operands)) = words.split_first() else { continue };
        let is_copy = ["COPY", "ADD"].iter().any(|it| verb.eq_ignore_ascii_case(it));
        if !is_copy
            || operands.iter().any(|word| word.starts_with("<<"))
            || options.iter().any(|option| option.starts_with("--from"))
        {
            continue;
        }
        let as_list: Option<Vec<String>> = serde_json::from_str(&operands.join(" ")).ok();
        let mut sources = as_list.unwrap_or_else(|| operands.iter().map(|word| (*word).to_owned()).collect());
        sources.pop();
        for source in sources.iter().filter(|source| is_plain_path(source)) {
            // The context is chosen by whoever builds.
            file.add(source, Target::Path(source.clone(), Folder::AROUND), &trail(&[instruction[0]]));
        }
    }
}

/// All but comments, empty lines and the bodies of here-documents.
fn instruction_lines(text: &str) -> Vec<&str> {
    let (mut kept, mut lines) = (Vec::new(), text.lines().map(str::trim));
    while let Some(line) = lines.find(|line| !line.is_empty() && !line.starts_with('#')) {
        kept.push(line);
        if let Some(end) = here_document_end(line) {
            lines.find(|line| *line == end);
        }
    }
    kept
}
