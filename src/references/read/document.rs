//! The links, code spans and fenced blocks of a Markdown document.

use super::commands::Shell;
use super::{Referrer, here_document_end, is_plain_path};
use crate::project::text::identifiers;
use crate::project::{FileKind, Lang};
use crate::references::lexicon::{self, is_listed};
use crate::references::reference::{Example, Folder, Position, Target};
use crate::references::stance;
use crate::syntax::markdown::{Page, Piece};

const LONGEST_VARIABLE: usize = 100;

pub fn read(file: &mut Referrer) {
    let page = Page::parse(&file.text);
    if stance::is_plan(&page) && !FileKind::of(&file.path).is_about_the_repository() {
        return;
    }
    for (number, part) in page.parts.iter().enumerate() {
        let position = Position::Part(number, part.bytes.start);
        match &part.piece {
            Piece::Link(destination) => link(file, destination, &position),
            Piece::Import(path) if FileKind::of(&file.path).is_instructions() => {
                if is_plain_path(path) && FileKind::of(path).is_page() {
                    file.add(path, Target::Link(path.clone()), &position);
                }
            }
            Piece::Import(_) => {}
            Piece::Span(code) => span(file, code.trim(), &position),
            Piece::Fence { info, lines } => fence(file, number, info, lines),
        }
    }
    file.page = page;
}

fn link(file: &mut Referrer, destination: &str, position: &Position) {
    // Cursor's rules write `mdc:src/app.ts` for a path from the root.
    let (root, written) = destination.strip_prefix("mdc:").map_or(("", destination), |path| ("/", path));
    let (address, fragment) = written.split_once('#').unwrap_or((written, ""));
    let path = address.split('?').next().unwrap_or(address);
    let is_elsewhere = path.contains(':') || path.starts_with("//") || path.starts_with("www.");
    if is_elsewhere || written.contains(['{', '$', '<', '*', '|']) || path.starts_with(['~', '@']) {
        return;
    }
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    if !path.is_empty() {
        file.add(path, Target::Link(root.to_owned() + &decoded(path)), position);
    }
    if !fragment.is_empty() && (path.is_empty() || FileKind::of(path).is_page()) {
        file.add(
            written,
            Target::Heading { page: root.to_owned() + &decoded(path), fragment: decoded(fragment) },
            position,
        );
    }
}

fn span(file: &mut Referrer, code: &str, position: &Position) {
    // `src/app.py:12`, `tests/test_app.py::test_start`
    let (head, tail) = code.split_once([':', '#']).unwrap_or((code, ""));
    let has_suffix = |path: &str| lexicon::is_file_suffix(FileKind::of(path).suffix());
    let is_path = is_plain_path(head)
        && !tail.starts_with('/')
        && !tail.contains(' ')
        && (has_suffix(head) || (head.contains('/') && tail.is_empty()));
    let variable = code.trim_start_matches(['$', '{']).split(['=', '}']).next().unwrap_or(code);
    // `app/[id]/page.tsx` may be a route's file, or a pattern.
    let may_be_path = is_listed("files with no suffix", code)
        || (code.contains('/') && has_suffix(code) && is_plain_path(&code.replace(['[', ']', '(', ')'], "")));
    if is_path {
        file.add(head, Target::Path(head.to_owned(), Folder::AROUND), position);
    } else if may_be_path {
        file.add_optional(code, Target::Path(code.to_owned(), Folder::AROUND), position);
    } else if is_variable(variable) {
        file.add(variable, Target::Variable, position);
    } else if let Some((mut owners, is_call)) = symbol(code) {
        let name = owners.pop().unwrap_or_default();
        if let Some(class) = owners.last().filter(|owner| is_capitalized(owner)) {
            file.add_optional(class, Target::Symbol { owners: Vec::new(), is_call: false }, position);
        }
        file.add(&name, Target::Symbol { owners, is_call }, position);
    } else if is_capitalized(code) {
        file.add_optional(code, Target::Symbol { owners: Vec::new(), is_call: false }, position);
    } else if code.contains(' ') {
        Shell::in_document(file, true).line(code.strip_prefix("$ ").unwrap_or(code), position);
    }
}

/// `Cart`
fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase) && word.chars().all(char::is_alphanumeric)
}

/// `SHOP_PORT`
fn is_variable(word: &str) -> bool {
    word.len() <= LONGEST_VARIABLE
        && word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.trim_end_matches('_').contains('_')
        && !word.ends_with('_')
        && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// The parts of `Cart.total(tax)` or `open_cart`, and whether it is called. A plain word is no symbol.
fn symbol(code: &str) -> Option<(Vec<String>, bool)> {
    let code = ["await ", "new "].iter().fold(code, |code, word| code.strip_prefix(word).unwrap_or(code));
    let (name, arguments) = code.split_once('(').map_or((code, None), |(name, rest)| (name, Some(rest)));
    let is_closed = |rest: &str| rest.split(" -> ").next().is_some_and(|it| it.trim_end_matches(';').ends_with(')'));
    let parts: Vec<String> = name.replace("::", ".").replace("->", ".").split(['.', '#']).map(str::to_owned).collect();
    let is_name = |part: &String| identifiers(part).next() == Some(part) && !part.starts_with(char::is_numeric);
    let is_marked = arguments.is_some() || parts.len() > 1 || lexicon::words_of(name).len() > 1;
    (parts.iter().all(is_name) && arguments.is_none_or(is_closed) && is_marked).then_some((parts, arguments.is_some()))
}

fn fence(file: &mut Referrer, part: usize, info: &str, lines: &[(usize, String)]) {
    let mut attributes = info.split([' ', ',', '{', '}', ':']).filter(|word| !word.is_empty());
    let language = attributes.next().unwrap_or_default().to_ascii_lowercase();
    // `ts title="src/app.ts"` shows a file that the reader is to write.
    file.made.extend(info.split(['"', '\'', ' ', '=', '/', ':']).skip(1).map(str::to_owned));
    let is_shell = language.is_empty() || is_listed("shells", &language);
    // So does `# scripts/hello.py` on its first line.
    if let Some((_, line)) = lines.first().filter(|_| !is_shell)
        && let ["#" | "//" | "--", path] = line.split_whitespace().collect::<Vec<_>>()[..]
    {
        file.made.insert(FileKind::of(path).name().to_owned());
    }
    if is_shell {
        commands(file, part, lines, language.is_empty());
    } else if let Some(lang) = Lang::named(if language == "pycon" { "python" } else { &language }) {
        if !attributes.any(|word| is_listed("examples that are not meant to work", word)) {
            file.examples.push(Example { lang, part, lines: lines.to_vec() });
        }
        return;
    }
    if is_shell || is_listed("files of variables", &language) {
        for (offset, line) in lines {
            let words = line.split([' ', '"', '\'']).filter_map(|word| word.split_once(['=', ':']));
            for (name, _) in words.filter(|(name, _)| is_variable(name)) {
                file.add(name, Target::Variable, &Position::Part(part, *offset));
            }
        }
    }
}

/// Line by line, since output and remarks may stand between the commands.
fn commands(file: &mut Referrer, part: usize, lines: &[(usize, String)], may_be_prose: bool) {
    let after_prompt =
        |line: &'_ str| ["$ ", "% ", "❯ "].iter().find_map(|it| line.strip_prefix(it).map(str::to_owned));
    let has_prompts = lines.iter().any(|(_, line)| after_prompt(line).is_some());
    let mut shell = Shell::in_document(file, may_be_prose && !has_prompts);
    let mut commands = lines.chunk_by(|(_, line), _| line.ends_with('\\'));
    while let Some(command) = commands.next() {
        let line = command.iter().map(|(_, line)| &**line).collect::<Vec<_>>().join("\n");
        if let Some(end) = here_document_end(&line) {
            commands.find(|body| body[0].1.trim() == end);
        }
        if let Some(line) = if has_prompts { after_prompt(&line) } else { Some(line) } {
            shell.line(&without_placeholders(&line), &Position::Part(part, command[0].0));
        }
    }
}

/// `<file>` as a variable, since a shell would take it for redirections.
fn without_placeholders(line: &str) -> String {
    let word =
        |word: &'_ str| if word.starts_with('<') && word.ends_with('>') { "$value".into() } else { word.to_owned() };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::symbol;

    #[test]
    fn a_symbol_is_qualified_called_or_of_several_words() {
        let parts = |code| symbol(code).map(|(parts, is_call)| (parts.join(" "), is_call));
        assert_eq!(parts("await shop::Cart#total(tax, [a]) -> int"), Some(("shop Cart total".into(), true)));
        assert_eq!(parts("openCart"), Some(("openCart".into(), false)));
        assert_eq!(["total", "a b()", "f(x", "1.2", "--dry-run"].map(parts), [const { None }; 5]);
    }
}
