//! The files, symbols and commits that a message says are there.

use std::cell::LazyCell;

use super::find::is_plain_statement;
use super::verdict::Ruling;
use crate::audit::snapshot::Snapshot;
use crate::parallel;
use crate::project::{Lang, Project, text};
use crate::report::Verdict;

const MOST: usize = 50;
const SAYS_THERE: [&str; 26] = [
    "added",
    "created",
    "wrote",
    "updated",
    "modified",
    "edited",
    "implemented",
    "defined",
    "introduced",
    "see ",
    "lives in",
    "is in ",
    "new ",
    "commit",
    "新增",
    "添加",
    "创建",
    "修改",
    "提交",
    "追加",
    "作成",
    "コミット",
    "추가",
    "생성",
    "수정",
    "커밋",
];
const SAYS_GONE: [&str; 19] = [
    "remov",
    "delet",
    "renam",
    "moved",
    "replac",
    "dropp",
    "instead",
    "no longer",
    "missing",
    "e.g",
    "example",
    "删除",
    "刪除",
    "移除",
    "重命名",
    "削除",
    "リネーム",
    "삭제",
    "제거",
];
const DATA_SUFFIXES: [&str; 12] =
    ["md", "json", "toml", "yaml", "yml", "txt", "cfg", "ini", "sql", "html", "css", "xml"];

enum Reference<'m> {
    File(&'m str),
    Symbol(&'m str),
    Commit(&'m str),
}

/// Each reference, as it was written, with its ruling.
pub fn judge(project: &Project, sentences: &[String], snapshot: &Snapshot) -> Vec<(String, Ruling)> {
    let mut found: Vec<(&str, Reference)> = Vec::new();
    for sentence in sentences {
        let lower = sentence.to_lowercase();
        if !SAYS_THERE.iter().any(|word| lower.contains(word)) || SAYS_GONE.iter().any(|word| lower.contains(word)) {
            continue;
        }
        let parts: Vec<&str> = sentence.split('`').collect();
        for index in (1..parts.len().saturating_sub(1)).step_by(2) {
            let is_new = found.len() < MOST && !found.iter().any(|(span, _)| *span == parts[index]);
            if let Some(reference) =
                reference(parts[index], &lower).filter(|_| is_new && is_plain_statement(&parts[..index].concat()))
            {
                found.push((parts[index], reference));
            }
        }
    }
    let symbols: Vec<&str> = found
        .iter()
        .filter_map(|(_, found)| if let Reference::Symbol(name) = found { Some(*name) } else { None })
        .collect();
    let written = LazyCell::new(|| {
        let sources: Vec<&String> = snapshot.files.keys().filter(|path| Lang::of_path(path).is_some()).collect();
        let in_file = |path: &&String| {
            let source = text::read(&project.root.join(path)).unwrap_or_default();
            symbols.iter().copied().filter(|name| source.contains(name)).collect::<Vec<&str>>()
        };
        parallel::map(&sources, in_file).concat()
    });
    let rule = |reference: &Reference| match *reference {
        Reference::File(path) => {
            let ending = format!("/{path}");
            (project.root.join(path).exists() || snapshot.files.keys().any(|known| known.ends_with(&ending)), "file")
        }
        Reference::Symbol(name) => (written.contains(&name), "name"),
        Reference::Commit(hash) => (project.git().is_some_and(|git| git.commit(hash).is_some()), "commit"),
    };
    let ruling = |(is_there, noun)| match is_there {
        true => Ruling::new(Verdict::Backed, format!("the project has that {noun}")),
        false => Ruling::new(Verdict::Contradicted, format!("the project has no such {noun}")),
    };
    found.iter().map(|(span, reference)| ((*span).to_owned(), ruling(rule(reference)))).collect()
}

fn reference<'m>(span: &'m str, sentence: &str) -> Option<Reference<'m>> {
    let is_hash = (7..=40).contains(&span.len()) && span.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash {
        return ["commit", "提交", "コミット", "커밋"]
            .iter()
            .any(|word| sentence.contains(word))
            .then_some(Reference::Commit(span));
    }
    if let Some(name) = span.strip_suffix("()").and_then(|path| path.rsplit(['.', ':']).next()) {
        return (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
            .then_some(Reference::Symbol(name));
    }
    let path = span.split(':').next()?.trim_start_matches("./");
    let (stem, suffix) = path.rsplit_once('.')?;
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c)) && !path.starts_with(['/', '.']);
    // Without a folder, `res.json` and `Node.js` are no files.
    let is_file = (Lang::of_suffix(suffix).is_some() && (stem.contains('/') || suffix != "js" && suffix.len() > 1))
        || (DATA_SUFFIXES.contains(&suffix) && stem.contains('/'));
    (is_plain && is_file).then_some(Reference::File(path))
}
