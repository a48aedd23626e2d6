//! The kinds of file that name other things without being code: pages, workflows, Dockerfiles and settings.

use super::{FileKind, TestRole};

const SETTINGS: [&str; 13] = [
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "setup.cfg",
    "tox.ini",
    "ruff.toml",
    ".ruff.toml",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "mypy.ini",
    ".mypy.ini",
];
const INSTRUCTIONS: [&str; 5] = ["AGENTS", "AGENT", "CLAUDE", "GEMINI", "copilot-instructions"];
const FOR_CONTRIBUTORS: [&str; 9] = [
    "readme",
    "contributing",
    "development",
    "developing",
    "hacking",
    "architecture",
    "testing",
    "building",
    "conventions",
];
/// Words in the name of a document, or of its folder, that tells of the past or the future.
const CHRONICLES: [&str; 37] = [
    "changelog",
    "changelogs",
    "changes",
    "changeset",
    "changesets",
    "releases",
    "whatsnew",
    "phase",
    "plan",
    "plans",
    "planning",
    "roadmap",
    "todo",
    "todos",
    "backlog",
    "proposal",
    "proposals",
    "rfc",
    "rfcs",
    "adr",
    "adrs",
    "decisions",
    "prd",
    "spec",
    "specs",
    "specification",
    "specifications",
    "migrate",
    "migrating",
    "migration",
    "upgrade",
    "upgrading",
    "archived",
    "versioned",
    "deprecated",
    "postmortem",
    "ideas",
];
/// The same where they are the whole name: `order-history.md` is a manual's page.
const WHOLE_CHRONICLES: [&str; 9] =
    ["history", "news", "blog", "posts", "archive", "reports", "migrations", "tasks", "releasenotes"];

impl FileKind<'_> {
    pub fn may_refer(self) -> bool {
        self.is_page() || self.is_workflow() || self.is_local_action() || self.is_dockerfile() || self.is_settings()
    }

    /// Markdown in any dialect.
    pub fn is_page(self) -> bool {
        self.is_markdown() || matches!(self.suffix, "mdx" | "mdc" | "cursorrules" | "windsurfrules" | "clinerules")
    }

    /// Whether coding agents read it as the project's standing orders.
    pub fn is_instructions(self) -> bool {
        let is_in_rules = self.folders.starts_with('.')
            && self.folders.split('/').any(|folder| matches!(folder, "rules" | "instructions" | ".clinerules"));
        let is_named = INSTRUCTIONS.contains(&self.name.split('.').next().unwrap_or_default());
        self.is_page() && (is_named || is_in_rules || self.suffix == "mdc" || self.stem.is_empty())
    }

    /// Whether a page is about this repository's own files, and so seldom names anyone else's.
    pub fn is_about_the_repository(self) -> bool {
        let first = self.name.split(['.', '-', '_']).next().unwrap_or_default().to_lowercase();
        // Among documents or examples, a README is only the first page about their subject.
        let is_index = first == "readme" && self.is_illustration();
        self.is_instructions() || (self.is_page() && FOR_CONTRIBUTORS.contains(&&*first) && !is_index)
    }

    /// Whether it is part of a skill for the project's users, which may as well teach a sister package.
    pub fn is_shipped_skill(self) -> bool {
        !self.path.starts_with('.') && self.folders.split('/').any(|folder| folder == "skills")
    }

    /// Whether a page is a plan, a changelog, an upgrade guide or a dated note.
    pub fn is_chronicle(self) -> bool {
        let path = format!("{}/{}", self.folders, self.stem).to_lowercase();
        let words: Vec<&str> = path.split(|c: char| !c.is_alphanumeric()).collect();
        let is_date = |pair: &[&str]| {
            let is_number = |word: &str, digits: usize| word.len() == digits && word.parse::<u32>().is_ok();
            (is_number(pair[0], 4) && is_number(pair[1], 2) || is_number(pair[0], 8)) && pair[0].starts_with("20")
        };
        let is_dated = words.windows(2).any(|pair| is_date(pair) || pair == ["release", "notes"]);
        let is_version = |word: &str| word.strip_prefix('v').is_some_and(|it| it.starts_with(char::is_numeric));
        let is_named = words.iter().any(|word| CHRONICLES.contains(word))
            || path.split('/').any(|part| WHOLE_CHRONICLES.contains(&part))
            || words.windows(2).any(|pair| pair[0] == "to" && is_version(pair[1]));
        self.is_page() && !self.is_instructions() && (is_dated || is_named)
    }

    /// Whether it is copied to make another project, an issue or a pull request.
    pub fn is_template(self) -> bool {
        let is_marked = |part: &str| {
            part.contains("{{")
                || part
                    .split(['-', '_', '.'])
                    .any(|word| matches!(&*word.to_lowercase(), "template" | "templates" | "skeleton" | "boilerplate"))
        };
        // `docs/templates.md` is about templates.
        let is_named = is_marked(self.name) && !self.stem.to_lowercase().ends_with("templates");
        !self.is_workflow() && (is_named || self.folders.split('/').any(is_marked))
    }

    /// Whether tests read it. A README at their top is still for people.
    pub fn is_test_input(self) -> bool {
        let is_near_top = self.folders.split('/').count() <= 2;
        let is_input = |role| role == TestRole::Input || !self.is_about_the_repository() || !is_near_top;
        // A model's evaluations are its tests, though no runner knows them.
        let evaluation = || self.folders.split('/').any(|folder| folder == "evals").then_some(TestRole::Support);
        self.test_role().or_else(evaluation).is_some_and(is_input)
    }

    pub fn is_workflow(self) -> bool {
        self.folders == ".github/workflows" && matches!(self.suffix, "yml" | "yaml")
    }

    pub fn is_local_action(self) -> bool {
        self.folders.starts_with(".github/") && matches!(self.name, "action.yml" | "action.yaml")
    }

    pub fn is_dockerfile(self) -> bool {
        let is_named = matches!(self.name.split('.').next(), Some("Dockerfile" | "Containerfile"));
        (is_named && !self.is_page() && self.suffix != "dockerignore") || self.suffix.eq_ignore_ascii_case("dockerfile")
    }

    pub fn is_tsconfig(self) -> bool {
        self.suffix == "json" && matches!(self.name.split('.').next(), Some("tsconfig" | "jsconfig"))
    }

    /// A manifest or a tool's settings whose keys and paths guard knows.
    pub fn is_settings(self) -> bool {
        SETTINGS.contains(&self.name) || self.is_tsconfig()
    }
}

#[cfg(test)]
mod tests {
    use super::FileKind;

    #[test]
    fn a_chronicle_is_known_by_a_whole_word_or_a_date() {
        for path in [
            "CHANGELOG.md",
            "docs/plans/cart.md",
            "docs/UPGRADE-2.0.md",
            "docs/v1-to-v2.md",
            "notes/2025-01-02-cart.md",
        ] {
            assert!(FileKind::of(path).is_chronicle(), "{path}");
        }
        for path in ["docs/planets.md", "docs/order-history.md", "plans/AGENTS.md", "history.py"] {
            assert!(!FileKind::of(path).is_chronicle(), "{path}");
        }
    }
}
