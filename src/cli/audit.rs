use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::context::{Context, Exit, print};
use crate::audit::entry::{Entry, Head};
use crate::audit::verify::{self, Consistency};
use crate::audit::{self, log, page, statement, trail};
use crate::gate::finding_outcomes::{self, Fate};
use crate::project::{Project, state};
use crate::report::text::counted;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// Show the conversation whose id starts so, or `cli` [default: the latest]
    #[arg(long, value_name = "ID")]
    actor: Option<String>,
    /// Show every actor
    #[arg(long, conflicts_with = "actor")]
    all: bool,
    /// Show at most this many of the newest entries
    #[arg(long, value_name = "N", default_value_t = 200)]
    limit: usize,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check the hash chain, and name the first broken entry
    Verify {
        /// A head that was noted elsewhere, as in a Guard-Head trailer; may be repeated
        #[arg(long, value_name = "N:HASH", value_parser = head)]
        head: Vec<Head>,
    },
    /// Show what became of each past finding
    Stats,
    /// Write the timeline as one HTML page
    Report {
        /// The file to write, or `-` for standard output [default: .guard/report.html]
        #[arg(long, short, value_name = "FILE", alias = "out")]
        output: Option<PathBuf>,
    },
    /// Remove the oldest segments of the log; what is left still verifies
    Prune {
        /// How many full segments to keep besides the current one
        #[arg(long, value_name = "N", default_value_t = 1)]
        keep: usize,
    },
}

fn head(text: &str) -> Result<Head> {
    let (seq, hash) = text.trim().split_once(':').context("give the entry's number, a colon and its hash")?;
    Ok(Head { seq: seq.parse()?, hash: hash.to_owned() })
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let project = context.project()?;
    match args.command {
        None => timeline(context, &project, &args),
        Some(Command::Verify { head }) => {
            let found = consistency(&project, head)?;
            let torn = found
                .torn
                .iter()
                .map(|place| format!("note: {place} is torn: its writer never finished, and the chain passes it by"));
            context.answer(found.broken.is_none(), &found, || torn.chain([found.summary()]).collect())
        }
        Some(Command::Stats) => stats(context, &project),
        Some(Command::Report { output }) => report(context, &project, output),
        Some(Command::Prune { keep }) => {
            let (segments, snapshots) = audit::prune(&project.root, keep).context("cannot prune the log")?;
            let said =
                || vec![format!("removed {} and {}", counted(segments, "segment"), counted(snapshots, "snapshot"))];
            context.answer(true, &json!({"segments": segments, "snapshots": snapshots}), said)
        }
    }
}

fn entries(project: &Project, events: &[&str]) -> Result<Vec<Entry>> {
    log::read(&project.root, usize::MAX, events).context("cannot read the log")
}

fn consistency(project: &Project, heads: Vec<Head>) -> Result<Consistency> {
    let given = heads.into_iter().map(|head| ("--head".to_owned(), head));
    let anchors: Vec<_> = statement::anchors(&project.root).into_iter().chain(given).collect();
    verify::verify(&project.root, &anchors).context("cannot read the log")
}

fn timeline(context: &Context, project: &Project, args: &Args) -> Result<Exit> {
    let mut entries = entries(project, &[])?;
    match &args.actor {
        Some(actor) => entries.retain(|entry| entry.actor.starts_with(actor)),
        None if args.all => {}
        None => entries = trail::latest_task(entries),
    }
    let earlier = entries.drain(..entries.len().saturating_sub(args.limit)).count();
    context.answer(true, &json!({"entries": entries, "earlier": earlier}), || match earlier {
        _ if entries.is_empty() => vec!["the log holds no such entry".to_owned()],
        0 => trail::render(&trail::rows(&entries)),
        _ => [vec![format!("{earlier} earlier; --limit shows more")], trail::render(&trail::rows(&entries))].concat(),
    })
}

fn stats(context: &Context, project: &Project) -> Result<Exit> {
    let reviewed = finding_outcomes::review(project, &entries(project, &["check"])?);
    let none = || BTreeMap::from(Fate::ALL.map(|fate| (fate, 0)));
    let (mut totals, mut rules) = (none(), BTreeMap::new());
    for one in &reviewed {
        for counts in [&mut totals, rules.entry(&*one.finding.rule).or_insert_with(none)] {
            *counts.entry(one.fate).or_default() += 1;
        }
    }
    context.answer(true, &json!({"totals": totals, "rules": rules, "findings": reviewed}), || {
        if reviewed.is_empty() {
            return vec!["the log holds no finding".to_owned()];
        }
        let line = |name: &str, counts: &BTreeMap<Fate, usize>| {
            format!("{name:<20}{}", counts.values().map(|count| format!("{count:>12}")).collect::<String>())
        };
        let mut lines =
            vec![format!("{:<20}{}", "rule", Fate::ALL.map(|fate| format!("{:>12}", fate.as_str())).concat())];
        lines.extend(rules.iter().map(|(rule, counts)| line(rule, counts)));
        lines.push(line("all", &totals));
        let settled = totals[&Fate::Mended] + totals[&Fate::Early] + totals[&Fate::Suppressed];
        lines.push(format!(
            "mended: {} of {}; --format json lists each",
            totals[&Fate::Mended],
            counted(settled, "settled finding")
        ));
        lines
    })
}

fn report(context: &Context, project: &Project, output: Option<PathBuf>) -> Result<Exit> {
    let name = project.root.file_name().unwrap_or_default().to_string_lossy();
    let html = page::render(&name, &entries(project, &[])?, &consistency(project, Vec::new())?);
    let path = match output {
        Some(path) if path.as_os_str() == "-" => return print(&html).map(|()| Exit::PASSED),
        Some(path) => path,
        None => state::prepare(&project.root, "")
            .context("cannot write the page; --output FILE puts it elsewhere")?
            .join("report.html"),
    };
    state::write_atomically(&path, html.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    context.answer(true, &json!({"path": path}), || vec![format!("wrote {}", path.display())])
}
