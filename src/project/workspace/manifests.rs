//! What a manifest says of its own package and of those that it needs.

use serde_json::Value;

use crate::project::text::identifiers;
use crate::project::{FileKind, Tree};

/// The tools whose manifests guard reads. pnpm and Yarn count as npm; uv and Poetry as Python.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Npm,
    Cargo,
    Go,
    Python,
    Maven,
    Gradle,
    DotNet,
}

impl Tool {
    pub fn of(manifest: &str) -> Option<Self> {
        Some(match FileKind::of(manifest).name() {
            "package.json" => Self::Npm,
            "Cargo.toml" => Self::Cargo,
            "go.mod" => Self::Go,
            "pyproject.toml" => Self::Python,
            "pom.xml" => Self::Maven,
            "build.gradle" | "build.gradle.kts" => Self::Gradle,
            name => return matches!(name.rsplit_once('.')?.1, "csproj" | "fsproj" | "vbproj").then_some(Self::DotNet),
        })
    }

    /// One spelling for all that the tool takes as the same name.
    pub(super) fn normal(self, name: &str) -> String {
        match self {
            Self::Cargo | Self::Python => name.to_lowercase().replace(['_', '.'], "-"),
            // `projects.core.uiKit` is `:core:ui-kit`.
            Self::Gradle => name.to_lowercase().replace(['_', '-'], "").replace('.', ":"),
            _ => name.to_owned(),
        }
    }
}

pub struct Manifest {
    pub tool: Tool,
    pub names: Vec<String>,
    /// Dependencies by name, whether or not they are the project's own.
    pub needs: Vec<String>,
    /// Dependencies by their way from the manifest's folder.
    pub paths: Vec<String>,
}

impl Manifest {
    /// None if it is of another tool, or does not parse.
    pub fn read(tree: &Tree, path: &str) -> Option<Self> {
        let (tool, text) = (Tool::of(path)?, tree.read(&tree.root().join(path)).ok()?);
        let mut manifest = Self { tool, names: Vec::new(), needs: Vec::new(), paths: Vec::new() };
        match tool {
            Tool::Npm => manifest.npm(&serde_json::from_str(&text).ok()?),
            Tool::Cargo => manifest.cargo(&toml::from_str(&text).ok()?),
            Tool::Python => manifest.python(&toml::from_str(&text).ok()?),
            Tool::Go => manifest.go(&text),
            Tool::Maven => manifest.maven(&roxmltree::Document::parse(&text).ok()?),
            Tool::DotNet => manifest.dotnet(&roxmltree::Document::parse(&text).ok()?),
            Tool::Gradle => manifest.gradle(tree, path, &text),
        }
        Some(manifest)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| self.tool.normal(own) == self.tool.normal(name))
    }

    fn name_at(&mut self, document: &Value, pointer: &str) {
        self.names.extend(document.pointer(pointer).and_then(Value::as_str).map(str::to_owned));
    }

    fn npm(&mut self, document: &Value) {
        self.name_at(document, "/name");
        for (name, version) in npm_dependencies(document) {
            let way = ["file:", "link:", "portal:"].iter().find_map(|scheme| version.as_str()?.strip_prefix(scheme));
            self.paths.extend(way.map(str::to_owned));
            self.needs.push(name.clone());
        }
    }

    fn cargo(&mut self, document: &Value) {
        self.name_at(document, "/package/name");
        self.in_tables(cargo_dependencies(document));
    }

    fn python(&mut self, document: &Value) {
        self.name_at(document, "/project/name");
        self.name_at(document, "/tool/poetry/name");
        self.needs.extend(python_requirements(document).map(str::to_owned));
        self.in_tables(poetry_dependencies(document).chain(entries(document, "/tool/uv/sources")));
    }

    /// `name = { path = "..", package = "real-name" }`
    fn in_tables<'v>(&mut self, dependencies: impl Iterator<Item = (&'v String, &'v Value)>) {
        for (name, details) in dependencies {
            self.needs.push(details["package"].as_str().unwrap_or(name).to_owned());
            self.paths.extend(details["path"].as_str().map(str::to_owned));
        }
    }

    fn go(&mut self, text: &str) {
        for GoDirective { verb, words, .. } in go_directives(text) {
            match (verb, &words[..]) {
                ("module", [name]) => self.names.push((*name).to_owned()),
                ("require", [name, ..]) => self.needs.push((*name).to_owned()),
                ("replace", [.., "=>", way]) => self.paths.push((*way).to_owned()),
                _ => {}
            }
        }
    }

    fn maven(&mut self, document: &roxmltree::Document) {
        for id in document.descendants().filter(|node| node.tag_name().name() == "artifactId") {
            let above: Vec<&str> = id.ancestors().skip(1).map(|node| node.tag_name().name()).collect();
            let list = match above[..] {
                ["project", ..] => &mut self.names,
                ["dependency" | "parent", ..] if !above.contains(&"dependencyManagement") => &mut self.needs,
                _ => continue,
            };
            list.extend(id.text().map(|text| text.trim().to_owned()));
        }
    }

    fn dotnet(&mut self, document: &roxmltree::Document) {
        let references = document.descendants().filter(|node| node.tag_name().name() == "ProjectReference");
        self.paths.extend(references.filter_map(|node| Some(node.attribute("Include")?.replace('\\', "/"))));
    }

    /// A project's name is its way from the settings file, as in `:core:data`.
    fn gradle(&mut self, tree: &Tree, path: &str, script: &str) {
        let file = tree.root().join(path);
        let has_settings = |folder: &&std::path::Path| {
            ["settings.gradle", "settings.gradle.kts"].iter().any(|it| tree.is_file(&folder.join(it)))
        };
        let top = file.ancestors().skip(1).find(has_settings).unwrap_or(tree.root());
        let way = file.parent().and_then(|folder| crate::project::relative_to(top, folder));
        self.names.extend(way.map(|way| format!(":{}", way.replace('/', ":"))));
        for line in script.lines().filter(|line| !line.trim_start().starts_with("//")) {
            let by_call = line.split("project(").skip(1).filter_map(|rest| rest.split(['"', '\'']).nth(1));
            let by_accessor = line.split("projects.").skip(1).filter_map(|rest| rest.split([')', ' ', ',']).next());
            let project = |name: &str| {
                name.split([':', '.'])
                    .filter(|part| identifiers(part).next().is_some())
                    .flat_map(|part| [":", part])
                    .collect()
            };
            self.needs.extend(by_call.chain(by_accessor).map(project));
        }
    }
}

pub fn entries<'v>(document: &'v Value, pointer: &str) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    document.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
}

pub fn npm_dependencies(document: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let sections = ["/dependencies", "/devDependencies", "/peerDependencies", "/optionalDependencies"];
    sections.into_iter().flat_map(|section| entries(document, section))
}

/// Those of a package, or of a manifest's `[workspace]` table.
pub fn cargo_dependencies(document: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let holders = [document].into_iter().chain(entries(document, "/target").map(|(_, target)| target));
    let sections = ["/dependencies", "/dev-dependencies", "/build-dependencies"];
    holders.flat_map(move |holder| sections.map(|section| entries(holder, section))).flatten()
}

/// The names in the lists of a `pyproject.toml`.
pub fn python_requirements(document: &Value) -> impl Iterator<Item = &str> {
    let lists = ["/project/dependencies", "/build-system/requires", "/tool/uv/dev-dependencies"];
    let groups = ["/project/optional-dependencies", "/dependency-groups", "/tool/pdm/dev-dependencies"];
    let grouped = groups.into_iter().flat_map(|pointer| entries(document, pointer)).map(|(_, list)| list);
    let all = lists.into_iter().filter_map(|pointer| document.pointer(pointer)).chain(grouped);
    all.filter_map(Value::as_array).flatten().filter_map(|line| requirement(line.as_str()?))
}

pub fn poetry_dependencies(document: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let plain =
        ["/tool/poetry/dependencies", "/tool/poetry/dev-dependencies"].map(|pointer| entries(document, pointer));
    let grouped = entries(document, "/tool/poetry/group").flat_map(|(_, group)| entries(group, "/dependencies"));
    plain.into_iter().flatten().chain(grouped).filter(|(name, _)| *name != "python")
}

/// The name in a Python requirement such as `requests[socks]>=2`.
pub fn requirement(line: &str) -> Option<&str> {
    let line = line.split(" #").next()?.trim();
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len()));
    let is_file = [".whl", ".zip", ".gz", ".txt"].iter().any(|suffix| name.ends_with(suffix));
    let is_versioned = rest.trim_start().chars().next().is_none_or(|c| "[<>=!~;(\\".contains(c));
    (name.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_versioned && !rest.contains('@') && !is_file)
        .then_some(name)
}

/// One line of a `go.mod`, with the verb of the block that it stands in.
pub struct GoDirective<'t> {
    pub verb: &'t str,
    pub words: Vec<&'t str>,
    pub is_indirect: bool,
}

pub fn go_directives(text: &str) -> Vec<GoDirective<'_>> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let words: Vec<&str> = code.split_whitespace().map(|word| word.trim_matches(['"', '`'])).collect();
        let is_indirect = comment.trim_start().starts_with("indirect");
        match (block, &words[..]) {
            (_, []) => {}
            (None, [verb, "("]) => block = Some(*verb),
            (_, [")"]) => block = None,
            (Some(verb), _) => found.push(GoDirective { verb, words, is_indirect }),
            (None, [verb, rest @ ..]) => found.push(GoDirective { verb, words: rest.to_vec(), is_indirect }),
        }
    }
    found
}
