//! The timeline as one HTML page that needs no other file.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::entry::{Check, Entry, Event};
use super::trail::{self, Row};
use super::verify::Consistency;
use crate::report::Severity;
use crate::report::text::printable;

const TEMPLATE: &str = include_str!("../../config/audit-page.html");
/// A browser is slow with more.
const MOST_ROWS: usize = 5000;
const SERIES: [(&str, &str); 3] = [("errors", "errors"), ("warnings", "warnings"), ("claims", "failing claims")];
const BARS: i64 = 48;

pub fn render(project: &str, entries: &[Entry], consistency: &Consistency) -> String {
    let all = trail::rows(entries);
    let rows = &all[all.len().saturating_sub(MOST_ROWS)..];
    let options = |value: fn(&Row) -> &str| {
        let values: BTreeSet<&str> = rows.iter().map(value).collect();
        values.into_iter().map(|value| format!("<option value=\"{0}\">{0}</option>", escape(value))).collect()
    };
    let slot = |name: &str| match name {
        "project" => escape(project),
        "consistency" => format!(
            "<p class=\"{}\">Log: {}</p>",
            if consistency.broken.is_some() { "broken" } else { "" },
            escape(&consistency.summary())
        ),
        "totals" => totals(entries),
        "chart" => chart(entries),
        "actors" => options(|row| &row.actor),
        "kinds" => options(|row| row.kind),
        "cut" if rows.len() < all.len() => format!("<p>The newest {MOST_ROWS} of {} rows.</p>", all.len()),
        "rows" => rows.iter().map(row).collect(),
        _ => String::new(),
    };
    // One pass, so that nothing put into a slot is taken for a slot.
    let filled = |part: &str| part.split_once("-->").map_or(part.to_owned(), |(name, rest)| slot(name) + rest);
    TEMPLATE.split("<!--").map(filled).collect()
}

fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(&text.replace('\n', " "))).into_owned()
}

fn row(row: &Row) -> String {
    let Row { seq, kind, .. } = row;
    let (class, time) = (if row.is_trouble { "trouble" } else { "" }, row.time.strftime("%Y-%m-%d %H:%M:%S"));
    let (actor, short, headline) = (escape(&row.actor), escape(&format!("{:.12}", row.actor)), escape(&row.headline));
    let details: String = row.details.iter().map(|detail| format!("<div>{}</div>", escape(detail))).collect();
    format!(
        "<tr class=\"{class}\" data-actor=\"{actor}\" data-kind=\"{kind}\"><td>{seq}</td><td>{time}</td>\
         <td title=\"{actor}\">{short}</td><td>{kind}</td><td>{headline}{details}</td></tr>\n"
    )
}

fn checks(entries: &[Entry]) -> impl Iterator<Item = (Timestamp, &Check)> {
    entries
        .iter()
        .filter_map(|entry| if let Event::Check(check) = &entry.event { Some((entry.time, check)) } else { None })
}

fn totals(entries: &[Entry]) -> String {
    let count = |is_it: fn(&Event) -> bool| entries.iter().filter(|entry| is_it(&entry.event)).count();
    let totals = [
        ("Edits", count(|event| matches!(event, Event::Edit { .. }))),
        ("Runs", count(|event| matches!(event, Event::Run(_)))),
        ("Findings", checks(entries).map(|(_, check)| check.findings.len() + check.omitted).sum()),
        ("Failing claims", checks(entries).map(|(_, check)| amounts(check)[2]).sum()),
        ("Blocks", checks(entries).filter(|(_, check)| check.blocked).count()),
        ("Receipts", count(|event| matches!(event, Event::Receipt { .. }))),
    ];
    totals.iter().map(|(name, count)| format!("<div><dt>{name}</dt><dd>{count}</dd></div>")).collect()
}

fn amounts(check: &Check) -> [usize; 3] {
    let of = |severity| check.findings.iter().filter(|found| found.severity == severity).count();
    [of(Severity::Error), of(Severity::Warning), check.claims.iter().filter(|claim| claim.fails(false)).count()]
}

/// Stacked bars over equal spans of time.
fn chart(entries: &[Entry]) -> String {
    const LEFT: f64 = 40.0;
    const WIDTH: f64 = 1000.0;
    const TOP: f64 = 10.0;
    const HEIGHT: f64 = 140.0;
    let times = || entries.iter().map(|entry| entry.time);
    let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
    let step = (last.as_millisecond() - first.as_millisecond()) / BARS + 1;
    let mut bars = [[0; 3]; BARS as usize];
    for (time, check) in checks(entries) {
        let bar = &mut bars[((time.as_millisecond() - first.as_millisecond()) / step) as usize];
        bar.iter_mut().zip(amounts(check)).for_each(|(sum, amount)| *sum += amount);
    }
    let Some(most) = bars.iter().map(|bar| bar.iter().sum::<usize>()).max().filter(|most| *most > 0) else {
        return "<p>No check found anything.</p>".to_owned();
    };
    let label = |time: Timestamp| time.strftime("%Y-%m-%d %H:%M:%S").to_string();
    let mut shapes = String::new();
    for (amount, y) in [(most, TOP), (0, TOP + HEIGHT)] {
        shapes += &format!(
            "<line x1=\"{LEFT}\" x2=\"{}\" y1=\"{y}\" y2=\"{y}\"/><text x=\"32\" y=\"{}\" text-anchor=\"end\">{amount}</text>",
            LEFT + WIDTH,
            y + 4.0
        );
    }
    for (index, bar) in bars.iter().enumerate() {
        let (pitch, mut y) = (WIDTH / BARS as f64, TOP + HEIGHT);
        let from = label(Timestamp::from_millisecond(first.as_millisecond() + step * index as i64).unwrap_or(last));
        for ((class, name), amount) in SERIES.iter().zip(bar).filter(|(_, amount)| **amount > 0) {
            let (x, height) = (LEFT + pitch * index as f64, HEIGHT * *amount as f64 / most as f64);
            y -= height;
            shapes += &format!(
                "<rect class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{:.1}\" height=\"{height:.1}\"><title>{name}: {amount}, from {from}</title></rect>",
                pitch - 3.0
            );
        }
    }
    let legend: Vec<String> =
        SERIES.iter().map(|(class, name)| format!("<span class=\"{class}\">&#9632;</span> {name}")).collect();
    format!(
        "<p>{}</p><svg viewBox=\"0 0 1045 175\" role=\"img\" aria-label=\"Findings over time\">{shapes}\
         <text x=\"{LEFT}\" y=\"170\">{}</text><text x=\"{}\" y=\"170\" text-anchor=\"end\">{}</text></svg>",
        legend.join(" &nbsp; "),
        label(first),
        LEFT + WIDTH,
        label(last)
    )
}
