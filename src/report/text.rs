//! Reports for people: like a compiler's, with the source line and the fix.

use std::borrow::Cow;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::{Claim, Excused, Finding, Report, Severity, Skipped};

/// Files that were left out, or partly checked, are each listed up to this many. Refused files always are.
const MOST_SKIPPED: usize = 5;
/// Characters of a source line kept on each side of the finding.
const CONTEXT: usize = 200;

/// Text with its control and direction-changing characters made visible, so that it cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.contains(is_hidden) { text.replace(is_hidden, "\u{fffd}").into() } else { text.into() }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A finding and its fix on one line, for places where every token costs.
pub fn one_line(finding: &Finding) -> String {
    let Finding { path, line, severity, rule, message, .. } = finding;
    let advice = finding.advice().map(|advice| format!("; {advice}")).unwrap_or_default();
    printable(&format!("{path}:{line}: {}[{}] {message}{advice}", severity.as_str(), rule.id())).into_owned()
}

pub fn claim_line(claim: &Claim) -> String {
    let settle = claim.command.as_ref().map(|command| format!("; run `{command}`")).unwrap_or_default();
    let Claim { verdict, kind, text, reason, .. } = claim;
    printable(&format!("{}[{}] \"{text}\": {reason}{settle}", verdict.as_str(), kind.as_str())).into_owned()
}

/// The whole report, with ANSI colours that the output stream strips where they are not wanted.
pub fn render(report: &Report) -> String {
    let mut out = String::new();
    for finding in &report.findings {
        let _ = writeln!(out, "{}\n", snippet(finding));
    }
    for claim in &report.claims {
        let _ = writeln!(out, "{}", claim_line(claim));
    }
    for Excused { path, line, symbol, reason } in report.excused.iter().flatten() {
        let _ = writeln!(out, "{}", printable(&format!("excused: {path}:{line}: `{symbol}`: {}", reason.explain())));
    }
    let (listed, more) = foremost_skipped(report);
    for skipped in listed {
        let _ = writeln!(out, "{}", not_checked(skipped, ""));
    }
    if more > 0 {
        let _ = writeln!(out, "not checked: {more} more, listed by --format json");
    }
    for note in &report.notes {
        let _ = writeln!(out, "note: {}", printable(note));
    }
    if let Some(gravest) = report
        .findings
        .iter()
        .rev()
        .max_by_key(|finding| finding.severity)
        .filter(|it| !report.ok && it.rule.can_be_dismissed())
    {
        let _ = writeln!(
            out,
            "{}",
            printable(&format!("if a finding is wrong, dismiss it: here with {}", gravest.dismissal()))
        );
    }
    let _ = writeln!(out, "{}", summary(report));
    out
}

/// `prefix` goes before the path.
pub fn not_checked(Skipped { path, reason, partial, .. }: &Skipped, prefix: &str) -> String {
    printable(&format!("not checked: {prefix}{path}{}: {reason}", if *partial { ", in part" } else { "" })).into_owned()
}

/// The files that a reader must hear of, and how many others there are.
fn foremost_skipped(report: &Report) -> (Vec<&Skipped>, usize) {
    let first = |is_partial: bool| {
        let mut found: Vec<_> = report.skipped.iter().filter(|it| !it.refused && it.partial == is_partial).collect();
        found.sort_by_key(|skipped| skipped.is_expected);
        found.into_iter().take(MOST_SKIPPED)
    };
    let listed: Vec<_> = report.skipped.iter().filter(|it| it.refused).chain(first(true)).chain(first(false)).collect();
    let more = report.skipped.len() - listed.len();
    (listed, more)
}

pub fn summary(report: &Report) -> String {
    let counts = [
        (report.count(Severity::Error), "error"),
        (report.count(Severity::Warning), "warning"),
        (report.claims.iter().filter(|claim| claim.fails(false)).count(), "failing claim"),
        (report.suppressed.len(), "suppressed finding"),
        (report.skipped.iter().filter(|skipped| skipped.refused).count(), "refused file"),
    ];
    let mut parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    let partly = report.skipped.iter().filter(|skipped| skipped.partial).count();
    let left_out = report.skipped.iter().filter(|skipped| !skipped.partial && !skipped.refused).count();
    parts.extend(match (report.checked, report.claims.len()) {
        (0, _) if partly > 0 => None,
        (0, 0) => Some("nothing was checked".to_owned()),
        (0, claims) => Some(format!("{} checked", counted(claims, "claim"))),
        (files, _) => Some(format!("{} checked", counted(files, "file"))),
    });
    parts.extend((partly > 0).then(|| format!("{} partly checked", counted(partly, "file"))));
    parts.extend((left_out > 0).then(|| format!("{} left out", counted(left_out, "file"))));
    format!("{}: {}", if report.ok { "passed" } else { "failed" }, parts.join(", "))
}

fn snippet(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let title = level.primary_title(printable(&finding.message)).id(finding.rule.id());
    let path = printable(&finding.path);
    let line = printable(&finding.source_line);
    let column = (finding.column as usize).saturating_sub(1);
    let group = if line.is_empty() || column > CONTEXT {
        title.element(Origin::path(path).line(finding.line as usize).char_column(finding.column as usize))
    } else {
        let offset = |column: usize| line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
        let marked = offset(column)..offset(column + finding.symbol.chars().count().clamp(1, CONTEXT));
        let shown = Snippet::source(line[..offset(column + CONTEXT)].to_owned());
        title.element(
            shown.path(path).line_start(finding.line as usize).annotation(AnnotationKind::Primary.span(marked)),
        )
    };
    let help = finding.advice().map(|advice| Level::HELP.message(printable(&advice).into_owned()));
    Renderer::styled().render(&[group.elements(help)])
}

/// "a.py, b.py and 3 more files".
pub fn listed(paths: &[String]) -> String {
    const NAMED: usize = 3;
    match paths.len().checked_sub(NAMED) {
        Some(more @ 1..) => {
            format!("{} and {}", paths[..NAMED].join(", "), counted(more, "more file"))
        }
        _ => paths.join(", "),
    }
}
