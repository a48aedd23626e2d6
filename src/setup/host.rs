//! The clients that guard can be installed in, and where each keeps its MCP servers and skills.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::hook::Client;
use crate::project::environment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Hooked(Client),
    /// The user is shown what to paste.
    Other,
}

impl ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: std::sync::LazyLock<Vec<Host>> =
            std::sync::LazyLock::new(|| Client::ALL.into_iter().map(Host::Hooked).chain([Host::Other]).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Hooked(client) => client.to_possible_value(),
            _ => Some(PossibleValue::new(self.id())),
        }
    }
}

impl Host {
    pub fn id(self) -> &'static str {
        match self {
            Self::Hooked(client) => client.id(),
            Self::Other => "other",
        }
    }

    /// Below the project's root, or the user's home.
    pub fn mcp_file(self, is_user: bool) -> Option<&'static str> {
        let vscode = match std::env::consts::OS {
            "macos" => "Library/Application Support/Code/User/mcp.json",
            "windows" => "AppData/Roaming/Code/User/mcp.json",
            _ => ".config/Code/User/mcp.json",
        };
        let (project, user) = match self {
            Self::Hooked(Client::Claude) => (Some(".mcp.json"), ".claude.json"),
            Self::Hooked(Client::Codex) => (Some(".codex/config.toml"), ".codex/config.toml"),
            Self::Hooked(Client::Gemini) => (Some(".gemini/settings.json"), ".gemini/settings.json"),
            Self::Hooked(Client::Copilot) => (Some(".mcp.json"), ".copilot/mcp-config.json"),
            Self::Hooked(Client::Vscode) => (Some(".vscode/mcp.json"), vscode),
            Self::Hooked(Client::Cursor) => (Some(".cursor/mcp.json"), ".cursor/mcp.json"),
            Self::Hooked(Client::Windsurf) => (None, ".codeium/windsurf/mcp_config.json"),
            Self::Hooked(Client::Opencode) => (Some("opencode.json"), ".config/opencode/opencode.json"),
            Self::Hooked(Client::Cline) => (None, ".cline/data/settings/cline_mcp_settings.json"),
            Self::Other => return None,
        };
        if is_user { Some(user) } else { project }
    }

    pub fn skills_folder(self, is_user: bool) -> Option<&'static str> {
        let folders = match self {
            Self::Hooked(Client::Claude) => [".claude/skills"; 2],
            Self::Hooked(Client::Codex) => [".agents/skills"; 2],
            Self::Hooked(Client::Gemini) => [".gemini/skills"; 2],
            Self::Hooked(Client::Copilot | Client::Vscode) => [".github/skills", ".copilot/skills"],
            Self::Hooked(Client::Cursor) => [".cursor/skills"; 2],
            Self::Hooked(Client::Windsurf) => [".windsurf/skills", ".codeium/windsurf/skills"],
            Self::Hooked(Client::Opencode) => [".opencode/skills", ".config/opencode/skills"],
            Self::Hooked(Client::Cline) => [".cline/skills"; 2],
            Self::Other => return None,
        };
        Some(folders[usize::from(is_user)])
    }

    /// The clients that have left files in the project, or in the user's home folder.
    pub fn in_use(root: &std::path::Path) -> Vec<Self> {
        let has_signs = |host: &Self| {
            let [own, users] = host.signs();
            let mut places =
                own.iter().map(|sign| root.join(sign)).chain(users.iter().copied().filter_map(environment::in_home));
            places.any(|place| place.exists())
        };
        Self::value_variants().iter().copied().filter(has_signs).collect()
    }

    /// In a project, and in the home folder.
    fn signs(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Hooked(Client::Claude) => [&[".claude", "CLAUDE.md"], &[".claude", ".claude.json"]],
            Self::Hooked(Client::Codex) => [&[".codex"], &[".codex"]],
            Self::Hooked(Client::Gemini) => [&[".gemini", "GEMINI.md"], &[".gemini"]],
            Self::Hooked(Client::Copilot) => [&[".github/copilot-instructions.md", ".github/hooks"], &[".copilot"]],
            Self::Hooked(Client::Vscode) => [&[".vscode/mcp.json"], &[]],
            Self::Hooked(Client::Cursor) => [&[".cursor", ".cursorrules"], &[".cursor"]],
            Self::Hooked(Client::Windsurf) => [&[".windsurf", ".windsurfrules"], &[".codeium/windsurf"]],
            Self::Hooked(Client::Opencode) => {
                [&[".opencode", "opencode.json", "opencode.jsonc"], &[".config/opencode"]]
            }
            Self::Hooked(Client::Cline) => [&[".cline", ".clinerules"], &[".cline"]],
            Self::Other => [&[], &[]],
        }
    }
}
