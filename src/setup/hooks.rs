//! Each client's registration of `guard hook`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use serde_json::{Value, json};

use super::{Plan, Target, hook_scripts, json, plan};
use crate::hook::{Client, REGISTRATION_MARK};
use crate::project::config::Profile;

const OPENCODE_PLUGIN: &str = include_str!("../../config/opencode-plugin.js");
/// Longer than the hook's own deadline, so that it is guard who gives up, and says so.
const TIMEOUT_SECONDS: u32 = 30;

pub fn install(target: &Target, plan: &mut Plan) -> Result<()> {
    if target.client.has_hook_scripts() {
        return hook_scripts::install(&file(target), &format!("guard {}", arguments(target)), plan);
    }
    plan.edit(&file(target), |text| {
        if target.client == Client::Opencode {
            ensure!(text.is_none_or(|text| text.contains(REGISTRATION_MARK)), "it is not guard's plugin");
            return Ok(Some(OPENCODE_PLUGIN.replace("ARGUMENTS", &arguments(target))));
        }
        json::edit(text, |settings| register(settings, target))
    })
}

pub fn uninstall(target: &Target, plan: &mut Plan) -> Result<()> {
    if target.client.has_hook_scripts() {
        return hook_scripts::uninstall(&file(target), plan);
    }
    plan.edit(&file(target), |text| match text {
        Some(text) if text.contains(REGISTRATION_MARK) && target.client == Client::Opencode => Ok(None),
        Some(text) if text.contains(REGISTRATION_MARK) => json::edit(Some(text), |settings| {
            unregister(settings);
            Ok(())
        }),
        _ => Ok(text.map(str::to_owned)),
    })
}

pub fn file(target: &Target) -> PathBuf {
    let usual = target.path(target.client.hook_files()[usize::from(target.is_user)]);
    let is_script = target.client.has_hook_scripts();
    target
        .settings
        .clone()
        .unwrap_or_else(|| if is_script { usual.with_extension(hook_scripts::SUFFIX) } else { usual })
}

/// What a client's file says of guard.
pub struct Registration {
    pub profile: Option<Profile>,
    /// Installing again would change nothing.
    pub is_complete: bool,
    pub is_switched_off: bool,
}

pub fn registration(target: &Target) -> Option<Registration> {
    let text = plan::read(&file(target)).ok()?.filter(|text| text.contains(REGISTRATION_MARK))?;
    let named =
        text.split_once("--profile ").and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_alphabetic()).next());
    let profile = named.and_then(|name| Profile::from_str(name, false).ok());
    let mut plan = Plan::default();
    let is_complete = install(&Target { profile, ..target.clone() }, &mut plan).is_ok() && plan.steps().is_empty();
    let settings = json::value(&text);
    let is_switched_off = settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false;
    Some(Registration { profile, is_complete, is_switched_off })
}

fn arguments(target: &Target) -> String {
    format!("hook {}", options(target))
}

/// As both `guard hook` and `guard install` take them.
pub fn options(target: &Target) -> String {
    let profile = target.profile.and_then(|profile| profile.to_possible_value());
    format!(
        "--client {}{}",
        target.client.id(),
        profile.map(|name| format!(" --profile {}", name.get_name())).unwrap_or_default()
    )
}

/// Each event, with the tools that it is wanted for.
fn events(client: Client) -> Vec<(&'static str, Option<&'static str>)> {
    let (plain, with_tools, tools): (&[&str], &[&str], _) = match client {
        Client::Claude => (
            &["SessionStart", "UserPromptSubmit", "Stop", "SubagentStop"],
            &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
            "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor",
        ),
        Client::Codex => {
            (&["SessionStart", "UserPromptSubmit", "Stop"], &["PreToolUse", "PostToolUse"], "apply_patch|Bash")
        }
        Client::Gemini => (
            &["SessionStart", "BeforeAgent", "AfterAgent"],
            &["BeforeTool", "AfterTool"],
            "^(write_file|replace|run_shell_command)$",
        ),
        Client::Copilot => (
            &["sessionStart", "userPromptSubmitted", "notification", "agentStop"],
            &["preToolUse", "postToolUse", "postToolUseFailure"],
            "create|edit|apply_patch|str_replace_editor|bash|powershell|read_bash|read_powershell",
        ),
        Client::Vscode => (&["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"], &[], ""),
        Client::Cursor => (
            &["sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "stop"],
            &["preToolUse", "postToolUse", "postToolUseFailure"],
            "Write|StrReplace|Delete|Shell",
        ),
        Client::Windsurf => (
            &[
                "pre_user_prompt",
                "pre_write_code",
                "post_write_code",
                "pre_run_command",
                "post_run_command",
                "post_cascade_response",
            ],
            &[],
            "",
        ),
        Client::Opencode | Client::Cline => (&[], &[], ""),
    };
    plain.iter().map(|event| (*event, None)).chain(with_tools.iter().map(|event| (*event, Some(tools)))).collect()
}

/// Where the client's shell allows, the command hides a crash and a missing guard: some take either for a refusal.
fn entry(target: &Target, event: &str, tools: Option<&str>) -> Value {
    let named = if target.client == Client::Copilot { format!(" --event {event}") } else { String::new() };
    let call = format!("guard {}{named}", arguments(target));
    let command = format!("command -v guard >/dev/null && {call} || true");
    let powershell = format!("if (Get-Command guard -ErrorAction SilentlyContinue) {{ {call} }}; exit 0");
    // For a client with one field for every shell. To PowerShell, all from `<#` to `#>` is a comment; a POSIX shell
    // reads that part, and exits there.
    let either = format!("echo `# <#` >/dev/null; {command}; exit 0 #> | Out-Null; {powershell}");
    let mut entry = match target.client {
        Client::Gemini => {
            json!({"hooks": [{"type": "command", "command": either, "timeout": TIMEOUT_SECONDS * 1000}]})
        }
        Client::Copilot => {
            json!({"type": "command", "bash": command, "powershell": powershell, "timeoutSec": TIMEOUT_SECONDS})
        }
        Client::Vscode => {
            json!({"type": "command", "command": command, "windows": powershell, "timeout": TIMEOUT_SECONDS})
        }
        // On Windows it pipes the event into the line's first command.
        Client::Cursor => json!({"command": format!("{call}; exit 0"), "timeout": TIMEOUT_SECONDS}),
        // Here a refusal is exit 2, which must get through.
        Client::Windsurf => json!({
            "command": format!("command -v guard >/dev/null || exit 0; {call}"),
            "powershell": powershell.replace(" }; exit 0", "; exit $LASTEXITCODE }; exit 0"),
            "show_output": true,
        }),
        // Its shell on Windows may be cmd, so the command stands alone.
        Client::Codex => {
            json!({"hooks": [{"type": "command", "command": command, "commandWindows": call, "timeout": TIMEOUT_SECONDS}]})
        }
        _ => json!({"hooks": [{"type": "command", "command": either, "timeout": TIMEOUT_SECONDS}]}),
    };
    if let Some(tools) = tools {
        entry["matcher"] = tools.into();
    }
    entry
}

fn has_version(client: Client) -> bool {
    matches!(client, Client::Copilot | Client::Cursor)
}

fn register(settings: &CstObject, target: &Target) -> Result<()> {
    if has_version(target.client) && settings.get("version").is_none() {
        settings.append("version", json::input(&1.into()));
    }
    let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
    for (event, tools) in events(target.client) {
        let list = hooks.array_value_or_create(event).with_context(|| format!("its `{event}` is not a list"))?;
        let wanted = entry(target, event, tools);
        let own: Vec<Value> =
            list.elements().iter().filter(|hook| is_own(hook)).map(|hook| json::value(&hook.to_string())).collect();
        if own != [wanted.clone()] {
            remove_own(&list);
            list.append(json::input(&wanted));
        }
    }
    Ok(())
}

fn unregister(settings: &CstObject) {
    let Some(hooks) = settings.object_value("hooks") else { return };
    for event in hooks.properties() {
        if event.array_value().is_some_and(|list| remove_own(&list) && list.elements().is_empty()) {
            event.remove();
        }
    }
    if hooks.properties().is_empty() {
        settings.get("hooks").into_iter().for_each(|hooks| hooks.remove());
        settings
            .get("version")
            .filter(|_| settings.properties().len() == 1)
            .into_iter()
            .for_each(|version| version.remove());
    }
}

fn is_own(hook: &CstNode) -> bool {
    let runs_guard = |text: &str| {
        text.match_indices(REGISTRATION_MARK)
            .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_'))
    };
    runs_guard(&json::value(&hook.to_string()).to_string())
}

/// Whether any went. A group that holds other hooks too keeps those.
fn remove_own(list: &CstArray) -> bool {
    let own: Vec<CstNode> = list.elements().into_iter().filter(is_own).collect();
    let found = !own.is_empty();
    for hook in own {
        let group = hook.as_object().and_then(|group| group.array_value("hooks"));
        if group.is_none_or(|group| remove_own(&group) && group.elements().is_empty()) {
            hook.remove();
        }
    }
    found
}
