//! `guard --help`, with the commands grouped by job.

use std::fmt::Write;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["init", "status", "gate", "run", "prove", "receipt"]),
    ("When a finding is wrong", &["rules", "suppress", "allow", "baseline"]),
    ("One check by itself", &["verify", "scan", "imports", "claims", "contract", "schema"]),
    ("Look things up", &["replay", "code", "audit", "verifiers"]),
    ("Set-up", &["doctor", "install", "uninstall", "plugin", "completions"]),
    ("For agents and their clients", &["hook", "mcp", "record"]),
];

pub fn grouped(command: clap::Command) -> clap::Command {
    let (header, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut list = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(list, "{header}{title}:{header:#}");
        for listed in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = listed.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(list, "  {literal}{:<13}{literal:#}{about}", listed.get_name());
        }
        list.push('\n');
    }
    let start = "New here? Run `guard init` in a project. `guard COMMAND --help` explains a command.";
    command.help_template(format!(
        "{{about}}\n{start}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options for every command:{header:#}\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_that_is_not_hidden_is_in_one_group() {
        let command = super::super::Cli::command();
        let mut shown: Vec<&str> =
            command.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name()).collect();
        let mut grouped: Vec<&str> = super::GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(shown, grouped);
    }
}
