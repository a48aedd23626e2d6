//! Which jars a project's build files ask for, worked out without running the build.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use toml::{Table, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::poms::{Artifact, Caches};
use crate::lang::Files;
use crate::project::Text;

const BUILD_FILES: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties", "libs.versions.toml"];
/// A project's dependencies, at any remove, are no more than these.
const MOST_ARTIFACTS: usize = 3000;

type Versions = BTreeMap<(String, String), String>;

#[derive(Default)]
pub struct Resolved {
    pub jars: Vec<PathBuf>,
    pub is_whole: bool,
}

pub fn resolve(files: &dyn Files) -> Resolved {
    let (tree, caches) = (files.tree(), Caches::new(files.tree()));
    if !caches.exist() {
        return Resolved::default();
    }
    let paths = BUILD_FILES.iter().flat_map(|name| files.paths_named(name)).map(|path| tree.root().join(path));
    let texts: Vec<(PathBuf, Text)> = paths.filter_map(|path| tree.read(&path).ok().map(|text| (path, text))).collect();
    let stamp =
        format!("{:x}", texts.iter().fold(0, |sum: u64, (_, text)| sum.rotate_left(1) ^ xxh3_64(text.as_bytes())));
    // Reading the POMs takes far longer than a hook may, so the answer is kept until a build file or a cache changes.
    let is_current = |lines: &[String]| {
        let is_absent = |wanted: &str| {
            wanted
                .rsplit_once(':')
                .and_then(|(artifact, suffix)| caches.find(&Artifact::parse(artifact)?, suffix))
                .is_none()
        };
        lines.first() == Some(&stamp) && lines.iter().filter_map(|line| line.strip_prefix("absent ")).all(is_absent)
    };
    let lines = files.stored("jars", &is_current, &|| {
        let mut search = Search { caches: Caches::new(tree), jars: BTreeSet::new(), is_whole: true };
        search.maven(&texts);
        search.gradle(&texts);
        let is_whole = search.is_whole && search.caches.absent.is_empty() && !texts.is_empty();
        let jars = search.jars.iter().map(|jar| format!("jar {}", jar.display()));
        let absent = search.caches.absent.iter().map(|wanted| format!("absent {wanted}"));
        [stamp.clone()].into_iter().chain(is_whole.then(|| "whole".into())).chain(jars).chain(absent).collect()
    });
    let jars = lines.iter().filter_map(|line| line.strip_prefix("jar ")).map(PathBuf::from).collect();
    Resolved { jars, is_whole: lines.iter().any(|line| line == "whole") }
}

struct Search<'t> {
    caches: Caches<'t>,
    jars: BTreeSet<PathBuf>,
    is_whole: bool,
}

impl Search<'_> {
    fn maven(&mut self, texts: &[(PathBuf, Text)]) {
        let paths = texts.iter().map(|(path, _)| path).filter(|path| path.ends_with("pom.xml"));
        let modules: Vec<_> = paths.map(|path| self.caches.pom_at(path, 0)).collect();
        self.is_whole &= modules.iter().all(Option::is_some);
        let own: BTreeSet<_> = modules.iter().flatten().map(|module| module.own.key()).collect();
        for module in modules.iter().flatten() {
            let outside = module.dependencies.iter().filter(|it| !own.contains(&it.artifact.key()));
            self.is_whole &= outside.clone().all(|it| !it.is_variant);
            let managed = module.managed.iter().map(|(key, it)| (key.clone(), it.artifact.version.clone())).collect();
            self.follow(outside.map(|it| it.artifact.clone()).collect(), &managed, false);
        }
    }

    /// A Gradle build is a program, so what its files spell out is never known to be all.
    fn gradle(&mut self, texts: &[(PathBuf, Text)]) {
        let texts = || texts.iter().filter(|(path, _)| !path.ends_with("pom.xml"));
        self.is_whole &= texts().next().is_none();
        let variables: BTreeMap<&str, &str> =
            texts().flat_map(|(_, text)| text.lines()).filter_map(assignment).collect();
        let mut named: Vec<Artifact> = Vec::new();
        for (path, text) in texts() {
            match path.ends_with("libs.versions.toml") {
                true => named.extend(text.parse().map(|catalogue| in_catalogue(&catalogue)).unwrap_or_default()),
                false => named.extend(text.lines().flat_map(|line| in_script(line, &variables))),
            }
        }
        let boms: Vec<_> = named.iter().filter_map(|it| self.caches.pom_of(it, 0)).filter(|pom| !pom.has_jar).collect();
        let managed = boms.iter().flat_map(|bom| &bom.managed);
        let managed: Versions = managed.map(|(key, it)| (key.clone(), it.artifact.version.clone())).collect();
        for artifact in named.iter_mut().filter(|artifact| artifact.version.is_empty()) {
            artifact.version = managed.get(&artifact.key()).cloned().unwrap_or_default();
        }
        self.follow(named.into(), &managed, true);
    }

    /// Maven takes the version that is nearest to the project. Gradle may raise it to any that it has downloaded.
    fn follow(&mut self, mut pending: VecDeque<Artifact>, managed: &Versions, is_gradle: bool) {
        let mut seen = BTreeSet::new();
        while let Some(artifact) = pending.pop_front() {
            self.is_whole &= seen.len() < MOST_ARTIFACTS;
            if seen.len() >= MOST_ARTIFACTS || !seen.insert(artifact.key()) {
                continue;
            }
            let pom = self.caches.pom_of(&artifact, 0);
            self.is_whole &= pom.is_some();
            // A multiplatform library keeps its classes in an artifact of this name.
            let for_jvm = Artifact { name: format!("{}-jvm", artifact.name), ..artifact.clone() };
            pending.extend(self.caches.find(&for_jvm, "jar").map(|_| for_jvm));
            if pom.as_ref().is_none_or(|pom| pom.has_jar)
                && let Some(jar) = self.caches.require(&artifact, "jar")
            {
                self.jars.insert(jar);
                if is_gradle {
                    self.jars.extend(self.caches.all_versions(&artifact));
                }
            }
            for dependency in pom.iter().flat_map(|pom| &pom.dependencies).filter(|it| it.is_passed_on()) {
                self.is_whole &= !dependency.is_variant;
                let version = managed.get(&dependency.artifact.key()).unwrap_or(&dependency.artifact.version).clone();
                pending.push_back(Artifact { version, ..dependency.artifact.clone() });
            }
        }
    }
}

/// `ktor=2.3.0`, `val ktor = "2.3.0"` or `ext.ktor = '2.3.0'`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (left, right) = line.split_once('=')?;
    let (name, value) = (left.split_whitespace().last()?.rsplit('.').next()?, right.trim().trim_matches(['"', '\'']));
    value.starts_with(char::is_numeric).then_some((name, value))
}

/// Spring Boot's plugin brings the BOM of its own version.
fn bom_of_plugin(id: &str, version: &str) -> Option<Artifact> {
    Artifact::parse(&format!("{id}:spring-boot-dependencies:{version}")).filter(|_| id == "org.springframework.boot")
}

fn in_script(line: &str, variables: &BTreeMap<&str, &str>) -> Vec<Artifact> {
    let strings: Vec<&str> = line.split(['"', '\'']).skip(1).step_by(2).collect();
    let artifact = |text: &&str| match text.split_once(":$") {
        Some((module, variable)) => {
            let name = variable.trim_matches(['{', '}']).rsplit('.').next()?;
            Artifact::parse(&format!("{module}:{}", variables.get(name)?))
        }
        None => Artifact::parse(text),
    };
    let plugin = if let [id, version] = strings[..] { bom_of_plugin(id, version) } else { None };
    strings.iter().filter_map(artifact).chain(plugin).collect()
}

fn in_catalogue(catalogue: &Table) -> Vec<Artifact> {
    let entries = |section: &str| catalogue.get(section).and_then(Value::as_table).into_iter().flat_map(Table::values);
    let version = |entry: &Value| {
        let written = entry.get("version")?;
        let named = || catalogue.get("versions")?.get(written.get("ref")?.as_str()?)?.as_str();
        written.as_str().or_else(named).map(String::from)
    };
    let library = |entry: &Value| {
        let text = |key: &str| entry.get(key).and_then(Value::as_str);
        let module = entry.as_str().or(text("module")).map(String::from);
        let artifact = Artifact::parse(&module.or_else(|| Some(format!("{}:{}", text("group")?, text("name")?)))?)?;
        Some(Artifact { version: version(entry).unwrap_or(artifact.version), ..artifact })
    };
    let plugin = |entry: &Value| bom_of_plugin(entry.get("id")?.as_str()?, &version(entry)?);
    entries("libraries").filter_map(library).chain(entries("plugins").filter_map(plugin)).collect()
}
