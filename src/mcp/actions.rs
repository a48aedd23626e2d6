//! The tools that run a command or write a record.
//!
//! A call does not say which conversation made it, so it is logged as the command line's, whose runs count for all.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::Call;
use super::reply;
use crate::audit::COMMAND_LINE;
use crate::audit::entry::{Attested, Basis, Status};
use crate::audit::statement::Receipt;
use crate::evidence;
use crate::gate::policy::Policy;
use crate::gate::receipt::{self, Issued};
use crate::project::scope::Scope;
use crate::project::{Lang, Project, state};
use crate::proof::{self, Concluded};
use crate::report::Threshold;
use crate::run::{NotRun, Request, snippet};

const DEFAULT_SECONDS: f64 = 30.0;
const MOST_SECONDS: f64 = 3600.0;

fn request(call: &Call, project: &Project, command: Vec<String>) -> Result<Request> {
    let seconds = call.optional("timeout")?.or(project.config.timeout.map(|seconds| seconds as f64));
    let mut request = Request::new(project, command);
    request.timeout = Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_SECONDS).clamp(1.0, MOST_SECONDS));
    request.cancel = call.cancel.clone();
    Ok(request)
}

fn not_run(cause: &NotRun) -> Value {
    let reason = match cause {
        NotRun::Malformed => "`command` must be a list of strings: the program, then its arguments".to_owned(),
        cause => cause.to_string(),
    };
    json!({"ok": false, "error": reason, "exit_code": cause.code(), "stdout": "", "stderr": reason, "timed_out": false})
}

pub fn sandbox_run(call: &Call) -> Result<Value> {
    let Ok(command) = call.required("command") else { return Ok(not_run(&NotRun::Malformed)) };
    let project = call.project()?;
    let mut request = request(call, &project, command)?;
    request.folder.extend(call.word("cwd")?);
    request.sought = call.word("expect_output")?;
    Ok(match evidence::run_and_record(&project, COMMAND_LINE, &request, call.optional("expected_exit")?) {
        Ok(recorded) => reply::merged(json!({"ok": recorded.passed(), "root": project.root}), json!(recorded)),
        Err(cause) => not_run(&cause),
    })
}

pub fn prove_change(call: &Call) -> Result<Value> {
    let Ok(command) = call.required("command") else { return Ok(not_run(&NotRun::Malformed)) };
    let project = call.project()?;
    let mut tests = request(call, &project, command)?;
    tests.folder.extend(call.word("cwd")?);
    let (base, tries_each) = (call.word("base")?, call.optional("each")?.unwrap_or_default());
    let request = proof::Request { tests, base, tries_each, on_progress: &|_| {} };
    let Concluded { proof, output } = proof::run(&project, COMMAND_LINE, request)?;
    Ok(json!({"ok": proof.passed(), "root": project.root, "proof": proof, "output": output}))
}

pub fn execute_code(call: &Call) -> Result<Value> {
    let prelude = call.word("prelude")?.map(|prelude| prelude + "\n").unwrap_or_default();
    let (code, lang) = (prelude + &call.text("code")?, call.language()?.unwrap_or(Lang::Python));
    call.with_any_project(|project| {
        let ran = snippet::run(lang.suffixes()[0], &code, request(call, &project, Vec::new())?)?;
        Ok(reply::merged(json!({"ok": ran.exit_code == 0}), json!(ran)))
    })
}

pub fn record_verification(call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    struct Told {
        tool: String,
        status: String,
        summary: Option<String>,
    }
    let asserted = |Told { tool, status, summary }| {
        let status = Status::from_str(&status, true).map_err(|_| anyhow!("a status is pass, fail or skipped"))?;
        Ok(Attested { tool, status, basis: Basis::Asserted, summary })
    };
    let project = call.project()?;
    let checks = call.optional::<Vec<Told>>("checks")?.into_iter().flatten().map(asserted).collect::<Result<_>>()?;
    let inside =
        |file: String| project.relative(file.as_ref()).with_context(|| format!("{file} is outside the project"));
    let files = call.list("files")?.into_iter().flatten().map(inside).collect::<Result<_>>()?;
    let (task, notes): (String, _) = (call.required("task")?, Vec::from_iter(call.word("summary")?));
    let entries = receipt::record(&project, COMMAND_LINE, &task, checks, files, &notes)?;
    let path = project.root.join(state::FOLDER).join("audit.jsonl");
    Ok(json!({"ok": true, "path": path, "entries": entries, "note": "this is asserted, so it backs no claim"}))
}

pub fn finish_task(call: &Call) -> Result<Value> {
    let project = call.project()?;
    let request = receipt::Request {
        task: call.required("task")?,
        scope: Scope::Base(call.word("base")?),
        threshold: Threshold::strict_if(call.optional("strict")?.unwrap_or_default()),
        policy: call.word("policy_from")?.map_or(Policy::Own, Policy::AtRevision),
        message: call.word("report")?,
        asserted: Vec::new(),
        files: Vec::new(),
        notes: Vec::new(),
        coverage: call.list("coverage")?.into_iter().flatten().map(|file| project.root.join(file)).collect(),
        key: None,
        folder: None,
        copy: None,
    };
    let Issued { receipt, path, report } = receipt::issue(&project, COMMAND_LINE, request)?;
    let ok = receipt.statement.passed();
    let assurance = receipt.statement.predicate.assurance.unwrap_or_default();
    let next = match ok {
        true => format!(
            "The work is {}: {}. Report that, what was checked and what was not, and give the receipt's path.",
            assurance.as_str(),
            assurance.meaning()
        ),
        false => {
            "Not done: mend the findings and failed checks, run what a claim needs or withdraw it, and call again."
                .to_owned()
        }
    };
    let Receipt { digest, statement, .. } = receipt;
    let more =
        json!({"ok": ok, "assurance": assurance, "next": next, "path": path, "digest": digest, "receipt": statement});
    Ok(reply::merged(reply::of_report(&project, report)?, more))
}
