//! The skill and its references, as a client's skills folder gets them.

use std::path::PathBuf;

use anyhow::Result;

use super::{Plan, Site};
use crate::project::{environment, text};

const NAME: &str = "verify-before-code";
const MAIN: &str = "SKILL.md";
/// In the frontmatter. AgentSeed has a skill of the same name.
const OWN_MARK: &str = "author: guard";

macro_rules! with_references {
    ($($name:literal)*) => {
        &[
            (MAIN, include_str!("../../skills/verify-before-code/SKILL.md")),
            $((concat!("references/", $name), include_str!(concat!("../../skills/verify-before-code/references/", $name))),)*
        ]
    };
}

const FILES: &[(&str, &str)] = with_references! {
    "checklist.md" "checklist.ja.md" "checklist.zh.md"
    "contract.md" "contract.ja.md" "contract.zh.md"
    "patterns.md" "patterns.ja.md" "patterns.zh.md"
    "prompts.md" "prompts.ja.md" "prompts.zh.md"
    "norms.md" "vendors.md"
};

pub fn folder(site: &Site) -> Option<PathBuf> {
    Some(site.path(site.client.skills_folder(site.is_user)?).join(NAME))
}

/// `zh` or `ja`, if the user's locale is one of those.
fn language() -> Option<&'static str> {
    let locale =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(environment::text).or_else(sys_locale::get_locale)?;
    ["zh", "ja"].into_iter().find(|language| locale.split(['_', '-', '.']).next() == Some(language))
}

/// Each file's text, or None for one that is in another language than the user's.
fn wanted() -> impl Iterator<Item = (&'static str, Option<String>)> {
    let translated = |name: &str| {
        let other = name.replace(".md", &format!(".{}.md", language()?));
        FILES.iter().any(|(known, _)| *known == other).then_some(other)
    };
    let linked = move |text: &str| {
        FILES.iter().fold(text.to_owned(), |text, (name, _)| {
            translated(name).map_or(text.clone(), |it| text.replace(name, &it))
        })
    };
    FILES.iter().map(move |&(name, text)| {
        let is_own = match name.split('.').collect::<Vec<_>>()[..] {
            [_, written_in, _] => language() == Some(written_in),
            _ => translated(name).is_none(),
        };
        (name, is_own.then(|| if name == MAIN { linked(text) } else { text.to_owned() }))
    })
}

pub fn install(site: &Site, plan: &mut Plan) -> Result<()> {
    let Some(folder) = folder(site) else { return Ok(()) };
    if plan.text(&folder.join(MAIN)).is_some_and(|text| !text.contains(OWN_MARK)) {
        plan.leave_to_user(format!(
            "{} holds another tool's skill; move it away and install again to get guard's",
            folder.display()
        ));
        return Ok(());
    }
    wanted().try_for_each(|(name, text)| plan.edit(&folder.join(name), |_| Ok(text)))
}

/// Where guard's skill is, and whether it is this version's, in any language.
pub fn registration(site: &Site) -> Option<(PathBuf, bool)> {
    let folder = folder(site)?;
    let text = text::read(&folder.join(MAIN)).ok().filter(|text| text.contains(OWN_MARK))?;
    Some((folder, text.replace(".zh.md", ".md").replace(".ja.md", ".md") == FILES[0].1))
}

pub fn uninstall(site: &Site, plan: &mut Plan) -> Result<()> {
    let is_own = |folder: &PathBuf| plan.text(&folder.join(MAIN)).is_some_and(|text| text.contains(OWN_MARK));
    let Some(folder) = folder(site).filter(is_own) else { return Ok(()) };
    FILES.iter().try_for_each(|(name, _)| plan.edit(&folder.join(name), |_| Ok(None)))
}
