//! `guard receipt`, and AgentSeed's `record`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context as _, Result, anyhow};
use clap::ValueEnum;
use serde_json::json;

use super::context::{Context, Exit, Format, print, read_input};
use crate::audit::entry::{Attested, Basis, Status};
use crate::audit::review::{self, Checked};
use crate::audit::statement::{self, Receipt};
use crate::audit::{COMMAND_LINE, dsse};
use crate::compat::agentseed;
use crate::gate::policy::Policy;
use crate::gate::receipt::{self, Issued, Request};
use crate::project::scope::{self, Scope};
use crate::project::{Project, state};
use crate::report::Threshold;
use crate::report::text::{self, counted};

#[derive(clap::Args)]
pub struct Told {
    /// A check that you ran, with pass, fail or skipped. It is stored as asserted; `guard run` makes it observed.
    #[arg(long, value_name = "TOOL=STATUS", value_parser = check)]
    check: Vec<Attested>,
    /// A file that the task is about, whether or not it changed; may be repeated
    #[arg(long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// A remark; may be repeated
    #[arg(long, value_name = "TEXT")]
    note: Vec<String>,
    /// Write below this folder, where AgentSeed would. The chained log stays in .guard/.
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Record {
    /// What the work was
    task: String,
    #[command(flatten)]
    told: Told,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Markdown,
    Trailer,
}

#[derive(clap::Args)]
pub struct Args {
    /// What the work was
    #[arg(required_unless_present_any = ["verify", "keygen"], conflicts_with_all = ["verify", "keygen"])]
    task: Option<String>,
    #[command(flatten)]
    told: Told,
    /// Cover the change from the merge base with REV [default: as `guard gate`]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Cover every file
    #[arg(long, conflicts_with = "base")]
    all: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Take the config and the baseline from REV, as `guard gate` does
    #[arg(long, value_name = "REV", conflicts_with_all = ["config", "verify"])]
    policy_from: Option<String>,
    /// Judge the claims of this completion report too
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Say which changed lines ran, by this LCOV, Cobertura or Go report; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "verify")]
    coverage: Vec<PathBuf>,
    /// Write a DSSE envelope, signed with this Ed25519 private key
    #[arg(long, value_name = "KEY", conflicts_with = "verify")]
    sign: Option<PathBuf>,
    /// Write a copy here
    #[arg(long, short, value_name = "FILE", conflicts_with = "verify")]
    output: Option<PathBuf>,
    /// Print the receipt for a pull request, or for a commit message
    #[arg(long, value_enum, value_name = "FORM")]
    print: Option<Form>,
    /// Check a receipt against the files as they are now
    #[arg(long, value_name = "FILE")]
    verify: Option<PathBuf>,
    /// With --verify: require a signature by this public key
    #[arg(long, value_name = "KEY", requires = "verify")]
    key: Option<PathBuf>,
    /// Make a private key in FILE and its public key in FILE.pub
    #[arg(long, value_name = "FILE", conflicts_with = "verify")]
    keygen: Option<PathBuf>,
}

fn check(text: &str) -> Result<Attested> {
    let (tool, status) = text.rsplit_once('=').unwrap_or((text, "pass"));
    let status = Status::from_str(status, true).map_err(|_| anyhow!("the status must be pass, fail or skipped"))?;
    Ok(Attested { tool: tool.to_owned(), status, basis: Basis::Asserted, summary: None })
}

impl Told {
    fn files(&self, project: &Project) -> Result<Vec<String>> {
        let inside = |file: &PathBuf| {
            let path = if file.exists() { absolute(file)? } else { file.clone() };
            project.relative(&path).with_context(|| format!("{} is outside the project", file.display()))
        };
        self.file.iter().map(inside).collect()
    }
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    if let Some(path) = &args.keygen {
        let public = dsse::generate_key(path)?;
        let said = || {
            let (private, public) = (path.display(), public.display());
            vec![
                format!("wrote the private key {private} and the public key {public}"),
                "keep the private key where no agent can read it".to_owned(),
            ]
        };
        return context.answer(true, &json!({"private_key": path, "public_key": public}), said);
    }
    let project = context.project()?;
    if let Some(file) = &args.verify {
        return verify(context, &project, file, &args);
    }
    let request = Request {
        files: args.told.files(&project)?,
        task: args.task.unwrap_or_default(),
        scope: if args.all { Scope::All } else { Scope::Base(args.base) },
        threshold: Threshold::strict_if(args.strict),
        policy: args.policy_from.map_or(Policy::Own, Policy::AtRevision),
        asserted: args.told.check,
        notes: args.told.note,
        message: args.report.as_deref().map(read_input).transpose()?.map(|text| text.to_string()),
        coverage: args.coverage,
        key: args.sign.as_deref().map(dsse::private_key).transpose()?,
        folder: args.told.data_dir.map(|folder| absolute(folder.join(statement::FOLDER))).transpose()?,
        copy: args.output.map(absolute).transpose()?,
    };
    let Issued { receipt, path, report } = receipt::issue(&project, COMMAND_LINE, request)?;
    let (statement, ok) = (&receipt.statement, receipt.statement.passed());
    if let Some(form) = args.print {
        return show(&receipt, &Checked::default(), form, ok);
    }
    if context.format != Format::Json && (!report.ok || !report.findings.is_empty()) {
        print(&(text::render(&report) + "\n"))?;
    }
    let answer = json!({"path": path, "digest": receipt.digest, "receipt": statement, "assurance": statement.predicate.assurance, "coverage": statement.predicate.coverage, "findings": report.findings, "claims": report.claims, "skipped": report.skipped, "notes": report.notes});
    context.answer(ok, &answer, || {
        let (files, path) =
            (counted(statement.files().len(), "file"), path.strip_prefix(&project.root).unwrap_or(&path));
        let work = if ok { statement.heading() } else { "FAILING" };
        let verdict = format!("receipt for {work} work, {files}: {}", path.display());
        review::plain(&statement.predicate).into_iter().chain([verdict]).collect()
    })
}

fn show(receipt: &Receipt, checked: &Checked, form: Form, ok: bool) -> Result<Exit> {
    print(&match form {
        Form::Markdown => review::markdown(receipt, checked),
        Form::Trailer => receipt.trailer(),
    })?;
    Ok(Exit::from_ok(ok))
}

fn verify(context: &Context, project: &Project, file: &Path, args: &Args) -> Result<Exit> {
    let key = args.key.as_deref().map(dsse::public_key).transpose()?;
    let base = args.base.as_deref().zip(project.git()).map(|(base, git)| scope::base_commit(&git, Some(base)));
    let comparison = receipt::compare(project, file, key.as_ref(), base.transpose()?.flatten().as_deref())?;
    let objections = comparison.objections();
    if let Some(form) = args.print {
        objections.iter().for_each(|line| eprintln!("{}", text::printable(line)));
        let ok = objections.is_empty();
        let checked = Checked { objections, caveats: comparison.caveats };
        return show(&Receipt::read(file)?, &checked, form, ok);
    }
    context.answer(objections.is_empty(), &comparison, || {
        let notes = comparison.notes.iter().map(|note| format!("note: {note}"));
        let verdict = match objections.is_empty() {
            true => format!(
                "passed: the receipt for \"{}\" matches its {}{}",
                comparison.task,
                counted(comparison.files, "file"),
                comparison.assurance.map(|it| format!(", and says the work is {}", it.as_str())).unwrap_or_default()
            ),
            false => format!("failed: the receipt for \"{}\" does not vouch for this code", comparison.task),
        };
        objections.iter().cloned().chain(notes).chain([verdict]).collect()
    })
}

pub fn record(context: &Context, args: Record) -> Result<Exit> {
    let (project, Record { task, told }) = (context.project()?, args);
    let files = told.files(&project)?;
    let entries = receipt::record(&project, COMMAND_LINE, &task, told.check.clone(), files.clone(), &told.note)?;
    let path = match told.data_dir {
        Some(folder) => agentseed::append_record(&folder, &task, told.check, &told.note, &files)?,
        None => project.root.join(state::FOLDER).join("audit.jsonl"),
    };
    let said = || vec![format!("recorded as entry {entries}; it is asserted, so it backs no claim")];
    context.answer(true, &json!({"path": path, "entries": entries}), said)
}
