//! The skill and its references, as a client's skills folder gets them.

use std::path::PathBuf;

use anyhow::Result;

use super::{Plan, Site};

const NAME: &str = "verify-before-code";
const MAIN: &str = "SKILL.md";
/// In the frontmatter. AgentSeed has a skill of the same name.
const OWN_MARK: &str = "author: guard";

macro_rules! with_references {
    ($($name:literal)*) => {
        &[
            (MAIN, include_str!("../../skills/verify-before-code/SKILL.md")),
            $((concat!("references/", $name), include_str!(concat!("../../references/", $name))),)*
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
    Some(site.base.join(site.client.skills_folder(site.is_user)?).join(NAME))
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
    FILES.iter().try_for_each(|(name, text)| plan.edit(&folder.join(name), |_| Ok(Some((*text).to_owned()))))
}

pub fn uninstall(site: &Site, plan: &mut Plan) -> Result<()> {
    let is_own = |folder: &PathBuf| plan.text(&folder.join(MAIN)).is_some_and(|text| text.contains(OWN_MARK));
    let Some(folder) = folder(site).filter(is_own) else { return Ok(()) };
    FILES.iter().try_for_each(|(name, _)| plan.edit(&folder.join(name), |_| Ok(None)))
}
