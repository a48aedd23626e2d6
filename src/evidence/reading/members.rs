//! Which members of a workspace a command worked on.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use serde_json::Value;

use super::observe::Observer;
use super::program::table_name;
use super::rerun::Rerun;
use super::runners::{TABLE, WorkspaceTool};
use super::selection::Part;
use super::tasks::document;
use crate::project::paths::is_within;
use crate::project::workspace::manifests::Manifest;
use crate::project::{FileKind, Lang};
use crate::syntax::shell;

/// What a command says of members.
#[derive(Clone)]
pub struct Picked {
    pub tool: &'static WorkspaceTool,
    /// The place of the tool's own name among the typed words. The other places count from it.
    start: usize,
    picks: Vec<String>,
    omits: Vec<String>,
    takes_all: bool,
    /// It takes members by something that guard cannot see, such as what changed.
    takes_some: bool,
    takes_top: bool,
    /// The words that narrow it, with their places.
    narrowing: Vec<(usize, String)>,
    others: Vec<usize>,
    /// Words that name a member and a task at once, each with its place and the task alone.
    qualified: Vec<(usize, String)>,
}

impl Picked {
    /// None unless `words` start a tool that knows of workspaces.
    pub fn of(words: &[String], start: usize) -> Option<Self> {
        let name = table_name(words.first()?);
        let tool = TABLE.workspace.iter().find(|tool| tool.program == name)?;
        let mut picked = Self {
            tool,
            start,
            picks: Vec::new(),
            omits: Vec::new(),
            takes_all: false,
            takes_some: false,
            takes_top: false,
            narrowing: Vec::new(),
            others: Vec::new(),
            qualified: Vec::new(),
        };
        let words = &words[..words.iter().position(|word| word == "--").unwrap_or(words.len())];
        // In `yarn test --exclude x` the option is the script's.
        let is_wide = tool.spreads || words.iter().any(|word| tool.all.contains(word));
        let mut rest = words.iter().enumerate().skip(1).peekable();
        while let Some((place, word)) = rest.next() {
            let (option, attached) = word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
            let is = |options: &[String]| options.iter().any(|known| known == option);
            if is(&tool.all) || is(&tool.top) {
                picked.takes_all |= is(&tool.all);
                picked.takes_top |= is(&tool.top);
                picked.others.push(place);
            } else if is(&tool.picks) || (is_wide && (is(&tool.omits) || is(&tool.some))) {
                picked.narrowing.push((place, word.clone()));
                picked.takes_some |= is(&tool.some);
                let has_value = attached.is_none() && (!is(&tool.some) || matches!(option, "-rf" | "--resume-from"));
                let next = rest.next_if(|(_, next)| has_value && !next.starts_with('-'));
                picked.narrowing.extend(next.map(|(place, word)| (place, word.clone())));
                let value = attached.or(next.map(|(_, word)| &**word)).filter(|_| !is(&tool.some));
                for name in value.into_iter().flat_map(|value| value.split(',')) {
                    match name.strip_prefix('!') {
                        Some(name) => picked.omits.push(name.to_owned()),
                        None if is(&tool.omits) => picked.omits.push(name.to_owned()),
                        None => picked.picks.push(name.to_owned()),
                    }
                }
            }
        }
        if name == "nx" && !picked.says_any() {
            picked.one_nx_project(words);
        }
        Some(picked)
    }

    /// `nx test cart` and `nx run cart:test`
    fn one_nx_project(&mut self, words: &[String]) {
        match words {
            [_, run, both, ..] if run == "run" => {
                let Some((project, target)) = both.split_once(':') else { return };
                self.qualify(2, both, project, target);
                self.qualified.push((1, String::new()));
            }
            [_, _, project, ..] if !project.starts_with('-') => {
                self.picks.push(project.clone());
                self.narrowing.push((2, project.clone()));
            }
            _ => {}
        }
    }

    /// Adds a word such as `:app:test`, at its place after the tool's name.
    pub fn qualify(&mut self, place: usize, word: &str, member: &str, task: &str) {
        self.picks.push(member.to_owned());
        self.narrowing.push((place, word.to_owned()));
        self.qualified.push((place, task.to_owned()));
    }

    /// The task that the word at this place names, if it names a member too.
    pub fn task_at(&self, place: usize) -> Option<&str> {
        self.qualified.iter().find(|(own, _)| *own == place).map(|(_, task)| &**task)
    }

    /// The places of the words that only speak of members.
    pub fn places(&self) -> Vec<usize> {
        let narrowing = self.narrowing.iter().map(|(place, _)| *place).filter(|place| self.task_at(*place).is_none());
        narrowing.chain(self.others.iter().copied()).collect()
    }

    pub fn says_any(&self) -> bool {
        !self.narrowing.is_empty() || !self.others.is_empty()
    }

    /// Whether it runs a script or a program in each member's own folder.
    pub fn enters_members(&self) -> bool {
        self.tool.manifests.iter().any(|name| name == "package.json")
    }

    /// Makes the command take every member, if the table knows how.
    pub fn widen(&self, rerun: &mut Rerun) {
        let is_cargo = self.tool.program == "cargo";
        if self.tool.widen.is_none() && !is_cargo {
            return;
        }
        self.narrowing.iter().for_each(|(place, _)| rerun.replace_typed(self.start + place, Vec::new()));
        for (place, task) in &self.qualified {
            rerun.replace_typed(self.start + place, task.split_whitespace().map(str::to_owned).collect());
        }
        match &self.tool.widen {
            _ if self.takes_all => {}
            // `nx affected -t test` has its `-t`.
            Some(words) if self.takes_some => rerun.add_after_typed(self.start, words.trim_end_matches(" -t")),
            Some(words) => rerun.add_after_typed(self.start, words),
            None => rerun.add_before_dashes(&self.tool.all[0]),
        }
    }
}

pub struct Members {
    pub root: String,
    pub all: Vec<String>,
    pub chosen: Vec<String>,
    /// Any of the chosen may have been left out.
    pub is_vague: bool,
    /// The words that chose them.
    label: String,
}

impl Members {
    /// The package that holds all that were chosen.
    pub fn package(&self) -> &str {
        match &self.chosen[..] {
            [one] if !self.is_vague => one,
            _ => &self.root,
        }
    }

    fn owner(&self, path: &str) -> Option<&String> {
        self.all.iter().filter(|member| is_within(path, member)).max_by_key(|member| member.len())
    }
}

impl Observer<'_, '_> {
    /// None if it works on the package that it was started in, and on all below it.
    pub(super) fn members(&self, picked: &Picked, folder: &str) -> Option<Members> {
        let is_cargo = picked.tool.program == "cargo";
        let spreads = picked.tool.spreads && picked.enters_members();
        if !picked.says_any() && !is_cargo && !spreads {
            return None;
        }
        let home = self.layout.workspace.package_of(folder);
        let declared = above(folder).find_map(|root| Some((root, self.declared_members(picked.tool, root)?)));
        let (root, listed) = declared.map_or((home, None), |(root, listed)| (root, Some(listed)));
        if picked.takes_top && picked.picks.is_empty() && !picked.takes_all {
            let top = vec![root.to_owned()];
            return Some(Members {
                root: root.to_owned(),
                all: top.clone(),
                chosen: top,
                is_vague: false,
                label: String::new(),
            });
        }
        let all = self.members_below(picked.tool, root, listed.as_ref().map(|listed| &listed.globs[..]));
        let named = |names: &[String]| -> Vec<Option<Vec<String>>> {
            names.iter().map(|name| self.members_named(picked.tool, name, root, &all)).collect()
        };
        let (picks, omits) = (named(&picked.picks), named(&picked.omits));
        let mut chosen: Vec<String> = match &listed {
            _ if !picks.is_empty() => picks.iter().flatten().flatten().cloned().collect(),
            _ if picked.says_any() => all.clone(),
            _ if home != root || all.is_empty() => return None,
            None if is_cargo => return None,
            Some(Listed { defaults: Some(globs), .. }) => {
                all.iter().filter(|it| matches(globs, root, it)).cloned().collect()
            }
            // Cargo takes the root's own package, if it has one.
            _ if is_cargo && all.iter().any(|member| member == root) => vec![root.to_owned()],
            _ => all.clone(),
        };
        chosen.retain(|member| !omits.iter().flatten().flatten().any(|omitted| omitted == member));
        chosen.sort_unstable();
        chosen.dedup();
        let is_vague = picked.takes_some || picks.iter().chain(&omits).any(Option::is_none);
        if picks.iter().any(Option::is_none) {
            chosen.clone_from(&all);
        }
        let label = match &picked.narrowing[..] {
            [] => shell::join(&chosen.iter().map(|it| if it.is_empty() { "." } else { it }).collect::<Vec<_>>()),
            words => shell::join(&words.iter().map(|(_, word)| word).collect::<Vec<_>>()),
        };
        Some(Members { root: root.to_owned(), all, chosen, is_vague, label })
    }

    /// What the choice leaves of the workspace's tests, or of its code. None if it leaves out nothing.
    pub(super) fn part_of(&self, members: &Members, languages: &[Lang], of_tests: bool) -> Option<Part> {
        if members.is_vague {
            return Some(Part { subset: members.label.clone(), reach: Vec::new() });
        }
        // What a member depends on is built with it.
        let needs = |member: &String| self.layout.workspace.dependencies_of(member);
        let built = members.chosen.iter().filter(|_| !of_tests).flat_map(needs);
        let taken: BTreeSet<&str> =
            members.chosen.iter().map(String::as_str).chain(built.map(|it| it as &str)).collect();
        if members.all.iter().all(|member| taken.contains(&**member)) {
            return None;
        }
        // Rust keeps tests beside the code.
        let files = if of_tests && !languages.contains(&Lang::Rust) {
            self.layout.tests_in(&members.root, languages)
        } else {
            self.code_in(&members.root, languages)
        };
        let is_left_out = |path: &&str| members.owner(path).is_some_and(|owner| !taken.contains(&**owner));
        if !files.is_empty() && !files.iter().any(is_left_out) {
            return None;
        }
        let mut reach = BTreeSet::new();
        for member in taken {
            let others: Vec<&String> = members.all.iter().filter(|it| *it != member && is_within(it, member)).collect();
            if others.is_empty() {
                reach.insert(member);
                continue;
            }
            // A member that holds others reaches only the folders and files beside them.
            for path in files.iter().filter(|path| members.owner(path).is_some_and(|owner| owner == member)) {
                let mut ways = path.match_indices('/').map(|(end, _)| &path[..end]);
                reach.insert(ways.find(|way| !others.iter().any(|other| is_within(other, way))).unwrap_or(path));
            }
        }
        Some(Part::new(members.label.clone(), reach))
    }

    /// What the manifest in `root` lists, if it declares a workspace.
    fn declared_members(&self, tool: &WorkspaceTool, root: &str) -> Option<Listed> {
        let read = |name: &str| document(&self.project.root.join(root).join(name));
        let strings = |list: &Value| -> Option<Vec<String>> {
            Some(list.as_array()?.iter().filter_map(Value::as_str).map(str::to_owned).collect())
        };
        match &*tool.manifests[0] {
            "Cargo.toml" => {
                let manifest = read("Cargo.toml")?;
                let workspace = manifest.get("workspace")?;
                let mut globs = strings(&workspace["members"]).unwrap_or_default();
                globs.extend(manifest.get("package").map(|_| ".".to_owned()));
                // A dependency by path is a member without being listed.
                let needed = self.layout.workspace.dependencies_of(root).into_iter();
                globs.extend(needed.filter_map(|it| Some(it.strip_prefix(root)?.trim_start_matches('/').to_owned())));
                globs.extend(strings(&workspace["exclude"]).into_iter().flatten().map(|glob| format!("!{glob}")));
                Some(Listed { globs, defaults: strings(&workspace["default-members"]) })
            }
            // Nx finds its projects wherever they are.
            _ if tool.program == "nx" => {
                read("nx.json").map(|_| Listed { globs: vec!["*/**".into(), "*".into()], defaults: None })
            }
            "package.json" => {
                let by_npm = || {
                    let listed = read("package.json")?["workspaces"].take();
                    strings(&listed).or_else(|| strings(&listed["packages"]))
                };
                let globs = read("pnpm-workspace.yaml").and_then(|it| strings(&it["packages"])).or_else(by_npm)?;
                Some(Listed { globs, defaults: None })
            }
            "pom.xml" => None,
            _ => {
                let has = |name: &&str| self.project.root.join(root).join(name).is_file();
                let globs = vec![".".to_owned(), "**".to_owned(), "!buildSrc".to_owned()];
                ["settings.gradle", "settings.gradle.kts"].iter().any(has).then_some(Listed { globs, defaults: None })
            }
        }
    }

    fn members_below(&self, tool: &WorkspaceTool, root: &str, globs: Option<&[String]>) -> Vec<String> {
        let paths = self.layout.snapshot.files.keys().filter(|path| is_within(path, root));
        let manifests = paths.filter(|path| tool.manifests.iter().any(|name| FileKind::of(path).name() == name));
        let folders = manifests.map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder));
        let is_member = |folder: &&str| match globs {
            Some(globs) => matches(globs, root, folder),
            None => !FileKind::of_folder(folder).is_test() && (*folder != root || tool.manifests[0] != "package.json"),
        };
        folders.filter(is_member).map(str::to_owned).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The members that a name, a path or a glob selects. None if guard cannot tell.
    fn members_named(&self, tool: &WorkspaceTool, name: &str, root: &str, all: &[String]) -> Option<Vec<String>> {
        // pnpm and turbo: `cart...` is with what it needs, and `...cart` with what needs it.
        let (with_needed, with_users) = (name.ends_with("..."), name.starts_with("..."));
        let name = name.trim_end_matches("...").trim_start_matches("...").trim_matches(['{', '}']);
        let way = [name.trim_start_matches(':').replace(':', "/")];
        let glob = GlobBuilder::new(name.trim_start_matches(':')).build().ok()?.compile_matcher();
        let tree = self.project.tree();
        let has_name = |member: &&String| {
            tool.manifests.iter().any(|file| {
                let path = if member.is_empty() { file.clone() } else { format!("{member}/{file}") };
                let names = Manifest::read(&tree, &path)
                    .map(|manifest| manifest.names)
                    .or_else(|| Some(vec![document(&self.project.root.join(&path))?["name"].as_str()?.to_owned()]));
                names.iter().flatten().any(|own| glob.is_match(own))
            })
        };
        let by_way = |member: &&String| matches(&way, root, member);
        let by_last_part = |member: &&String| self.layout.workspace.package_named(name) == Some(member);
        let ways: [&dyn Fn(&&String) -> bool; 3] = [&has_name, &by_way, &by_last_part];
        let found = ways.iter().map(|fits| all.iter().filter(fits).collect::<Vec<_>>()).find(|it| !it.is_empty())?;
        let needs = |user: &str, needed: &str| self.layout.workspace.dependencies_of(user).contains(needed);
        let is_taken = |member: &&String| {
            found
                .iter()
                .any(|one| one == member || (with_needed && needs(one, member)) || (with_users && needs(member, one)))
        };
        Some(all.iter().filter(is_taken).cloned().collect())
    }
}

struct Listed {
    globs: Vec<String>,
    /// Those that a command takes if it names none.
    defaults: Option<Vec<String>>,
}

/// A folder and those above it, up to the root.
pub fn above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| it.rsplit_once('/').map_or("", |(up, _)| up)))
}

/// Whether `folder` is among those that the globs list from `root`. A glob that starts with `!` takes some away.
fn matches(globs: &[String], root: &str, folder: &str) -> bool {
    let way = folder.strip_prefix(root).unwrap_or(folder).trim_start_matches('/');
    let fits = |glob: &str| match glob.trim_start_matches("./").trim_end_matches('/') {
        "" | "." => way.is_empty(),
        glob if !glob.contains(['*', '?', '[', '{']) => glob == way,
        glob => {
            let built = GlobBuilder::new(glob).literal_separator(true).build();
            !way.is_empty() && built.is_ok_and(|glob| glob.compile_matcher().is_match(way))
        }
    };
    globs.iter().any(|glob| !glob.starts_with('!') && fits(glob))
        && !globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(fits)
}
