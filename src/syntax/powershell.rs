//! PowerShell's usual command lines, rewritten as the POSIX lines that do the same.

use super::shell;

/// Cmdlets and their aliases, each with a POSIX command that treats files and output alike.
const COMMANDS: [(&str, &[&str]); 15] = [
    ("cd", &["set-location", "push-location", "sl", "chdir"]),
    ("popd", &["pop-location"]),
    ("echo", &["write-output", "write-host"]),
    ("cat", &["get-content", "gc", "out-string", "out-host", "out-default", "foreach-object"]),
    ("grep", &["select-string", "sls", "where-object", "findstr"]),
    ("ls", &["get-childitem", "gci", "dir", "test-path", "get-item", "get-command", "get-location", "resolve-path"]),
    ("wc", &["measure-object"]),
    ("sort", &["sort-object"]),
    ("sleep", &["start-sleep"]),
    ("tee", &["tee-object"]),
    ("touch", &["new-item", "set-content", "add-content"]),
    ("rm", &["remove-item", "del"]),
    ("cp", &["copy-item"]),
    ("mv", &["move-item", "rename-item"]),
    ("select", &["select-object"]),
];
/// With no blanks, in lower case.
const CONDITIONS: [(&str, &[&str]); 2] = [
    ("&&", &["($?)", "($lastexitcode-eq0)"]),
    ("||", &["(-not$?)", "(!$?)", "($lastexitcode-ne0)", "($lastexitcode)"]),
];

fn posix_name(word: &str) -> Option<&'static str> {
    COMMANDS.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(word))).map(|(name, _)| *name)
}

#[derive(Debug, PartialEq)]
enum Token {
    /// Its value, and whether any of it was quoted.
    Word(String, bool),
    Mark(&'static str),
}

/// None for a line with nothing in it that only PowerShell would write.
pub fn recognised(line: &str) -> Option<String> {
    let is_posix = ["<<", "\\\n", "\\\r\n", "\\\""].iter().any(|mark| line.contains(mark));
    let has_sign = line.contains(['\\', '-', '$', '&']) && !is_posix;
    let tokens = has_sign.then(|| tokens(line))?;
    let is_own = |(number, token): (usize, &Token)| {
        let Token::Word(word, false) = token else { return number == 0 && *token == Token::Mark("&") };
        let lower = word.to_ascii_lowercase();
        let starts_command = number == 0 || matches!(tokens[number - 1], Token::Mark(_));
        let is_cmdlet =
            word.contains('-') && (posix_name(word).is_some() || matches!(&*lower, "out-null" | "out-file"));
        (starts_command && is_cmdlet) || lower.starts_with("$env:") || lower == "$lastexitcode" || is_windows_path(word)
    };
    tokens.iter().enumerate().any(is_own).then(|| rewritten(&tokens))
}

pub fn as_posix(line: &str) -> String {
    rewritten(&tokens(line))
}

/// `tests\unit` or `.\app`, which no one would write for a POSIX shell.
fn is_windows_path(word: &str) -> bool {
    let is_name = |part: &str| part.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
    // In `my\ app` and `a\|b`, a backslash ends the word that PowerShell would see.
    word.trim_end_matches('\\').contains('\\')
        && word.trim_end_matches('\\').split('\\').all(is_name)
        && (word.starts_with('.') || !word.contains("\\.") || word.contains("\\.venv"))
}

fn tokens(line: &str) -> Vec<Token> {
    const MARKS: [&str; 14] = ["2>&1", "*>&1", "2>", "*>", ">>", ">", "&&", "||", "|", "&", ";", "\n", "{", "}"];
    let (mut tokens, mut rest) = (Vec::new(), line);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        if let Some(after) = rest.strip_prefix("`\n").or_else(|| rest.strip_prefix("`\r\n")) {
            rest = after;
        } else if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if let Some(mark) = MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
            tokens.push(Token::Mark(mark));
            rest = &rest[mark.len()..];
        } else if rest.is_empty() {
            return tokens;
        } else {
            let (mut word, mut quote, mut is_quoted, mut end) = (String::new(), None, false, rest.len());
            for (at, c) in rest.char_indices() {
                match (quote, c) {
                    (None, '"' | '\'') => (quote, is_quoted) = (Some(c), true),
                    (Some(open), _) if open == c => quote = None,
                    (None, _) if at > 0 && (c.is_ascii_whitespace() || ";|>}".contains(c)) => {
                        end = at;
                        break;
                    }
                    _ => word.push(c),
                }
            }
            tokens.push(Token::Word(word, is_quoted));
            rest = &rest[end..];
        }
    }
}

fn rewritten(tokens: &[Token]) -> String {
    let ends_command = |token: &Token| matches!(token, Token::Mark("&&" | "||" | "|" | ";" | "\n" | "{" | "}"));
    let (mut line, mut join, mut skipped) = (String::new(), "", 0);
    for command in tokens.split_inclusive(ends_command) {
        let (end, command) = match command.split_last() {
            Some((last @ Token::Mark(mark), command)) if ends_command(last) => (*mark, command),
            _ => (";", command),
        };
        let words: Vec<String> = command.iter().filter_map(text_of).collect();
        let lower = words.concat().to_ascii_lowercase();
        let condition =
            CONDITIONS.iter().find(|(_, tests)| lower.strip_prefix("if").is_some_and(|it| tests.contains(&it)));
        if skipped > 0 {
            // The body of `ForEach-Object { "$_" }`.
            skipped = skipped + usize::from(end == "{") - usize::from(end == "}");
            continue;
        }
        match (condition, &*lower) {
            (Some((operator, _)), _) => join = operator,
            // It only hands on the status that the line would end with anyway.
            (_, "exit$lastexitcode") if join != "||" => {}
            (_, "") if end == "|" => join = end,
            (_, "") => {}
            (_, "out-null") => line += " >/dev/null",
            _ if lower.starts_with("out-file") => line.extend([" >", &shell::join(&file_among(&words[1..]))]),
            _ => {
                skipped = usize::from(end == "{" && join == "|");
                line.extend([if line.is_empty() { "" } else { join }, " ", &simple_command(command), " "]);
                join = if matches!(end, "&&" | "||" | "|") { end } else { ";" };
                continue;
            }
        }
        if condition.is_none() && !lower.is_empty() {
            join = if matches!(end, "&&" | "||") { end } else { ";" };
        }
    }
    line.trim().to_owned()
}

fn text_of(token: &Token) -> Option<String> {
    let Token::Word(word, _) = token else { return None };
    Some(if is_windows_path(word) { word.replace('\\', "/") } else { word.clone() })
}

/// The first of a cmdlet's words that is neither a parameter's name nor an encoding.
fn file_among(words: &[String]) -> Vec<&String> {
    let follows_encoding = |at: usize| at > 0 && words[at - 1].eq_ignore_ascii_case("-encoding");
    (0..words.len())
        .filter(|at| !words[*at].starts_with('-') && !follows_encoding(*at))
        .take(1)
        .map(|at| &words[at])
        .collect()
}

fn simple_command(tokens: &[Token]) -> String {
    let plain: Vec<String> = tokens.iter().filter_map(text_of).collect();
    let has = |parameter: &str| plain.iter().any(|word| word.eq_ignore_ascii_case(parameter));
    let Some(first) = plain.first() else { return String::new() };
    if first.starts_with('$') && (first.contains('=') || plain.get(1).is_some_and(|it| it.starts_with('='))) {
        let whole = plain.concat();
        let (name, value) = whole[1..].split_once('=').unwrap_or_default();
        return match name.split_once(':') {
            Some((_, name)) => format!("export {name}={}", shell::join(&[value])),
            // `$out = pytest -q` runs a command.
            None if plain.len() > 2 && matches!(tokens.get(2), Some(Token::Word(_, false))) => {
                format!("{name}=$({})", shell::join(&plain[2..]))
            }
            None => format!("{name}={}", shell::join(&[value])),
        };
    }
    let name = match posix_name(first).or(first.eq_ignore_ascii_case("select").then_some("select")) {
        Some("select") if has("-last") => return "tail".into(),
        Some("select") if has("-first") => return "head".into(),
        Some("select") => return "sed".into(),
        Some("cat") if has("-tail") => Some("tail"),
        name => name,
    };
    let mut words = tokens.iter().skip_while(|token| **token == Token::Mark("&")).map(|token| match text_of(token) {
        None if *token == Token::Mark("*>&1") => "2>&1".to_owned(),
        None if *token == Token::Mark("*>") => ">".to_owned(),
        None => {
            if let Token::Mark(mark) = token {
                (*mark).to_owned()
            } else {
                String::new()
            }
        }
        Some(word) if word.eq_ignore_ascii_case("$null") => "/dev/null".to_owned(),
        Some(word) if word.contains("$LASTEXITCODE") => {
            format!("\"{}\"", word.replace("$LASTEXITCODE", "$?").replace('"', ""))
        }
        Some(word) => shell::join(&[word]),
    });
    let first = words.next().unwrap_or_default();
    let operands = words.filter(|word| name.is_none() || !word.starts_with('-'));
    [name.map_or(first, str::to_owned)].into_iter().chain(operands).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::recognised;

    #[track_caller]
    fn assert_reads(line: &str, expected: &str) {
        assert_eq!(recognised(line).unwrap().split_whitespace().collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn cmdlets_and_paths() {
        assert_reads("pytest -q 2>&1 | Select-Object -Last 5", "pytest -q 2>&1 | tail");
        assert_reads(
            r"Set-Location -Path C:\app; & '.\.venv\Scripts\python.exe' -m pytest tests\a.py",
            "cd C:/app ; ./.venv/Scripts/python.exe -m pytest tests/a.py",
        );
        assert_reads(
            "$env:CI = '1'; npm test `\n *>&1 | ForEach-Object { \"$_\" } | Out-Null",
            "export CI=1 ; npm test 2>&1 | cat >/dev/null",
        );
        assert_reads(
            "cargo test | Out-File -Encoding utf8 log; Get-Content log -Tail 3",
            "cargo test >log; tail log 3",
        );
    }

    #[test]
    fn the_exit_code() {
        assert_reads(
            "ruff check .; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }; pytest; exit $LASTEXITCODE",
            "ruff check . || exit \"$?\" ; pytest",
        );
        assert_reads(
            "Set-Location web; if ($?) { npm test }; Write-Output \"exit=$LASTEXITCODE\"",
            "cd web && npm test ; echo \"exit=$?\"",
        );
    }

    #[test]
    fn a_posix_line_is_left_alone() {
        for line in [r"cd my\ app", r"grep a\|b c", "pytest tests\\\n -k one", r#"ls a\b; echo "\" ; pytest""#] {
            assert_eq!(recognised(line), None, "{line}");
        }
        for line in [r"grep -r a\.b src", r"printf 'a\nb' | sort-imports", r"find . -exec rm {} \;", "pytest -q &"] {
            assert_eq!(recognised(line), None, "{line}");
        }
    }
}
